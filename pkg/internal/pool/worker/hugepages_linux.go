package worker

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// askForHugePages covers the heap that the process is about to use. A compile's reads are scattered over all of it,
// and with small pages each also misses the processor's table of pages. Go has no setting for this,
// but it takes up again the addresses of a block that it has freed, and the advice stays with them.
func askForHugePages(bytes uint64) {
	if int64(bytes) > debug.SetMemoryLimit(-1)/2 {
		return
	}
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // a kernel may have none
	debug.FreeOSMemory()
}
