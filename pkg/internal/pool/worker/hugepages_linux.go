package worker

import (
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"
)

// AskForHugePages is for a process that will compile hundreds of nodes; fewer do not repay the first touch of each page.
// A compile's reads are scattered over the whole heap, and with small pages most also miss the processor's table of pages.
//
// Go has no setting for this. But it uses the addresses of a freed block again, and the advice stays with them.
var AskForHugePages = sync.OnceFunc(func() {
	const usualHeap = 3 * leastGarbage
	if debug.SetMemoryLimit(-1) >= 2*usualHeap {
		_ = unix.Madvise(make([]byte, usualHeap), unix.MADV_HUGEPAGE) // a kernel may have none
		debug.FreeOSMemory()
	}
})
