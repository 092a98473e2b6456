package timefmt

import "time"

// Local is the zone of the imagined server: UTC, but not marked as such. The
// zone of the machine that compiles must not show in a catalog.
var Local = time.FixedZone("UTC", 0)
