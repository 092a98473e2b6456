package proto

// WorkerStatus is a worker's answer to a roll call.
type WorkerStatus struct {
	Name string `msgpack:"name"`
	// Instance tells apart workers of one name.
	Instance int64 `msgpack:"instance"`
	// Product is the release of troupe, and Protocol its wire version.
	Product  string   `msgpack:"product"`
	Protocol int      `msgpack:"protocol"`
	Features []string `msgpack:"features,omitempty"`
	// Slots says how many jobs of each lane the worker runs at once.
	Slots map[Lane]int `msgpack:"slots"`
	Busy  int          `msgpack:"busy"`
	// Draining says that the worker takes no new job.
	Draining bool `msgpack:"draining,omitempty"`
	// Jobs counts those answered since the start, and Rate those a second in the last ten seconds.
	Jobs          uint64       `msgpack:"jobs"`
	Rate          float64      `msgpack:"rate"`
	UptimeSeconds int64        `msgpack:"uptime_seconds"`
	Caches        []CacheStats `msgpack:"caches,omitempty"`
}

// CacheStats describes one of a worker's caches.
type CacheStats struct {
	Name   string `msgpack:"name"`
	Hits   uint64 `msgpack:"hits"`
	Misses uint64 `msgpack:"misses"`
	Bytes  int64  `msgpack:"bytes"`
}
