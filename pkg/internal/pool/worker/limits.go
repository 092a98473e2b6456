package worker

import (
	"troupe/pkg/internal/budget"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// slotBytes is the memory that one compile is expected to need, with room for its garbage.
const slotBytes = 128 << 20

// DefaultSlots is one for each core that the process may use, if its memory allows as many.
func DefaultSlots() int { return slotsFor(runtime.GOMAXPROCS(0), containerMemory()) }

func slotsFor(cores int, memory int64) int {
	if memory == 0 {
		return cores
	}
	return max(1, min(cores, int(memory/slotBytes)))
}

// DefaultCacheBytes is what all of a worker's caches should hold together: a quarter of its
// container's memory, and at most 512 MB.
func DefaultCacheBytes() int64 { return cacheFor(containerMemory()) }

func cacheFor(memory int64) int64 {
	const most = 512 << 20
	if memory == 0 {
		return most
	}
	return min(memory/4, most)
}

// fitNodes keeps one node from filling a small container.
func fitNodes() {
	if share := containerMemory() / 8 * 3; 0 < share && share < budget.MaxMemory {
		budget.LimitMemory(share)
	}
}

// limitMemory makes the garbage collector work harder before the container's limit is reached.
func limitMemory() {
	if limit := containerMemory() / 10 * 8; limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(min(limit, debug.SetMemoryLimit(-1)))
	}
}

// containerMemory is the limit of this process's control groups, or 0 if there is none.
var containerMemory = sync.OnceValue(func() int64 {
	limit, _ := memlimit.FromCgroup() // an error means no limit, or no control groups
	return int64(limit)
})
