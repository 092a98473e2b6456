package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// garbageAllowed is how much garbage may gather before a collection.
const garbageAllowed = 112 << 20

// paceCollector trades some memory for CPU. A compile leaves little but garbage,
// and each collection marks all the parsed code again. With much code, the usual
// pace holds. GOGC overrides this, and a memory limit bounds it.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		repace(struct{}{})
	}
})

// repace sets the pace from the live heap, and does so again after the next collection.
func repace(struct{}) {
	const usual, fastest, smallHeap = 100, 1000, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(min(max(int(100*garbageAllowed/max(live[0].Value.Uint64(), smallHeap)), usual), fastest))
	runtime.AddCleanup(new(*byte), repace, struct{}{})
}

// collectBeforeReport lets a large report be written in the memory that the compiles have left.
func collectBeforeReport(nodes int) {
	const many = 5000
	if nodes > many {
		runtime.GC()
	}
}
