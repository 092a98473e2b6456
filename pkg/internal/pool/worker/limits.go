package worker

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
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

// limitMemory makes the garbage collector work harder before the container's limit is reached.
func limitMemory() {
	if limit := containerMemory() / 10 * 8; limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(min(limit, debug.SetMemoryLimit(-1)))
	}
}

var containerMemory = sync.OnceValue(func() int64 { return memoryLimit(os.DirFS("/")) })

// memoryLimit returns the lowest limit of this process's control groups, or 0 if there is none.
func memoryLimit(root fs.FS) (lowest int64) {
	// There is no such file outside Linux.
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		var mount, file string
		switch {
		case len(fields) < 3 || !path.IsAbs(fields[2]):
			continue
		case fields[1] == "":
			mount, file = "sys/fs/cgroup", "memory.max"
		case fields[1] == "memory":
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		default:
			continue
		}
		for group := path.Clean(fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			// The first version of control groups writes "no limit" as a huge number.
			limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
			if err == nil && limit < 1<<60 && (lowest == 0 || limit < lowest) {
				lowest = limit
			}
			if group == "/" {
				break
			}
		}
	}
	return lowest
}
