package proto

// WorkerStatus is a worker's answer to a roll call.
type WorkerStatus struct {
	Name string `msgpack:"name" json:"name"`
	// Instance tells apart workers of one name.
	Instance int64 `msgpack:"instance" json:"-"`
	// Product is the release of troupe, and Protocol its wire version.
	Product  string   `msgpack:"product" json:"product"`
	Protocol int      `msgpack:"protocol" json:"protocol"`
	Features []string `msgpack:"features,omitempty" json:"features"`
	// Slots says how many jobs of each lane the worker runs at once.
	Slots map[Lane]int `msgpack:"slots" json:"slots"`
	Busy  int          `msgpack:"busy" json:"busy"`
	// Draining says that the worker takes no new job.
	Draining bool `msgpack:"draining,omitempty" json:"draining"`
	// Jobs counts those answered since the start, and Rate those a second in the last ten seconds.
	Jobs          uint64       `msgpack:"jobs" json:"jobs"`
	Rate          float64      `msgpack:"rate" json:"rate"`
	UptimeSeconds int64        `msgpack:"uptime_seconds" json:"uptime_seconds"`
	Caches        []CacheStats `msgpack:"caches,omitempty" json:"caches"`
}

// CacheStats describes one of a worker's caches.
type CacheStats struct {
	Name   string `msgpack:"name" json:"name"`
	Hits   uint64 `msgpack:"hits" json:"hits"`
	Misses uint64 `msgpack:"misses" json:"misses"`
	Bytes  int64  `msgpack:"bytes" json:"bytes"`
}
