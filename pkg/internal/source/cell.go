package source

import "sync/atomic"

// Cell holds one answer that follows from the files alone, such as the function that a call
// site names. The zero Cell is empty, and safe for concurrent use.
type Cell[V any] struct {
	// quiet is 0 until answer is set. Then it is the stamp of the latest reader that had nothing
	// to replay. Such a reader need not touch the entry, which would miss the cache.
	quiet  atomic.Uint64
	answer V
	entry  atomic.Pointer[Entry[V]]
}

// The stamps of readers. Each sieve has a further one.
const (
	recording  = 1 // all that it reads, for itself or for a entry
	heedless   = 2 // it wants nothing but warnings
	firstSieve = 3
)

// Get returns the answer, from work if there is none yet. See Memo.Get.
func (c *Cell[V]) Get(r *Reader, work func() V) V {
	if quiet := c.quiet.Load(); quiet == r.stamp || quiet != 0 && r.stamp == heedless {
		return c.answer
	}
	return c.fill(r, work)
}

func (c *Cell[V]) fill(r *Reader, work func() V) V {
	entry := c.entry.Load()
	if entry == nil {
		if entry = Learn(r, work); !entry.Lasting() {
			return entry.Use(r)
		}
		c.keep(entry)
		entry = c.entry.Load()
	}
	if r.stamp >= firstSieve && c.quiet.Load() != 0 && r.reads.sieve.residueOf(&entry.trail) == nil {
		c.quiet.Store(r.stamp)
	}
	return entry.Use(r)
}

// keep sets the answer, unless another compile has.
func (c *Cell[V]) keep(entry *Entry[V]) {
	if c.entry.CompareAndSwap(nil, entry) && entry.silent {
		c.answer = entry.answer
		c.quiet.Store(heedless)
	}
}
