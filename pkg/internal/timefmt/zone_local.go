package timefmt

import (
	"errors"
	"time"
)

// Local is the zone of a server that has been given none: UTC, but not marked as such. The
// zone of the machine that compiles must not show in a catalog.
var Local = time.FixedZone("UTC", 0)

// LoadLocal returns the zone of a server, by its IANA name or by "".
func LoadLocal(name string) (*time.Location, error) {
	switch name {
	case "", "UTC":
		return Local, nil
	case "Local", "localtime":
		return nil, errors.New("that is the zone of whichever machine compiles")
	}
	return time.LoadLocation(name)
}
