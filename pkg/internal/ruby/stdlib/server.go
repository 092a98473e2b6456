package stdlib

import (
	"cmp"
	"time"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/timefmt"
)

// Server is what Ruby asks of the machine that it runs on. An Embedder may give
// one through a method of that name. The zero value is a packaged Puppet Server's.
type Server struct {
	Zone *time.Location
	IPv6 bool
}

func serverOf(vm *interp.VM) Server {
	if embedder, ok := vm.Embedder.(interface{ Server() Server }); ok {
		return embedder.Server()
	}
	return Server{}
}

func localZone(vm *interp.VM) *time.Location { return cmp.Or(serverOf(vm).Zone, timefmt.Local) }

// onClock returns the moment at which a zone's clocks show what those of UTC do at shown.
// It declines where the clocks are changed, and show that twice or never.
func onClock(vm *interp.VM, shown time.Time, zone *time.Location) time.Time {
	var found []time.Time
	for _, days := range [...]int{-1, 1} {
		_, offset := shown.AddDate(0, 0, days).In(zone).Zone()
		moment := shown.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, then := moment.Zone(); then == offset {
			found = append(found, moment)
		}
	}
	if len(found) == 0 || !found[0].Equal(found[len(found)-1]) {
		vm.Decline("a local time at which the clocks are changed")
	}
	return found[0]
}
