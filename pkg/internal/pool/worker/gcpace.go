package worker

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// gcPacer paces Go's garbage collector for a worker. A compile leaves little but garbage, and
// each collection marks all the parsed code again, so it trades some memory for CPU. And jobs
// wait for a collection: beside them it takes four times as long, and slows each of their writes.
type gcPacer struct {
	started sync.Once
	least   atomic.Uint64 // see allowed

	mu      sync.Mutex
	cycles  uint64 // the collections so far
	counted uint64 // the bytes allocated up to the latest
}

var pacer gcPacer

const (
	leastGarbage   = 128 << 20
	garbagePerCore = 32 << 20
)

// PaceGC returns what a slot is to call between jobs and now and then within one, or nil if GOGC is set.
// A memory limit brings collections forward, as ever.
func PaceGC(slots int) func() {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	pacer.least.Store(max(leastGarbage, garbagePerCore*uint64(min(slots, runtime.GOMAXPROCS(0)))))
	pacer.started.Do(func() { leaveRoom(struct{}{}) })
	return pacer.collectIfDue
}

// allowed is how much garbage may gather. It grows with the code, since the cost of a collection does,
// but gives way again where the two together would pass 2.75 times the least.
func (c *gcPacer) allowed(live uint64) uint64 {
	least := c.least.Load()
	together := 11 * least / 4
	return max(least, min(2*live, together-min(live, together)), live/2)
}

func (c *gcPacer) collectIfDue() {
	c.mu.Lock()
	defer c.mu.Unlock()
	cycles, allocated, live := heapFigures()
	if cycles != c.cycles {
		c.cycles, c.counted = cycles, allocated
	}
	if allocated-c.counted < c.allowed(live) {
		return
	}
	// Setting the pace waits for a collection that Go has begun, after which GC would start a second.
	setPace()
	if now, _, _ := heapFigures(); now == cycles {
		// GC would also wait for the sweep, which can go on beside the jobs.
		go runtime.GC()
	}
	for cycles == c.cycles {
		time.Sleep(time.Millisecond)
		cycles, allocated, _ = heapFigures()
	}
	c.cycles, c.counted = cycles, allocated
}

// leaveRoom sets Go's own pace so that it only steps in where no job calls, and does so again after the next collection.
// Go may begin at seven tenths of its goal, and that must lie beyond what is allowed, or two collections come in a row.
func leaveRoom(struct{}) {
	setPace()
	runtime.AddCleanup(new(*byte), leaveRoom, struct{}{})
}

func setPace() {
	const smallHeap = 4 << 20 // Go counts from no less
	_, _, live := heapFigures()
	debug.SetGCPercent(int(170 * pacer.allowed(live) / max(live, smallHeap)))
}

func heapFigures() (cycles, allocated, live uint64) {
	figures := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(figures)
	return figures[0].Value.Uint64(), figures[1].Value.Uint64(), figures[2].Value.Uint64()
}
