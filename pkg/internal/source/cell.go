package source

import "sync/atomic"

// Cell holds one answer that follows from the files alone, such as the function that a call
// site names. It is a Memo of one entry, whose hit is a single load for a reader that needs no
// replay. The zero Cell is empty, and safe for concurrent use.
//
// Only the compile that sets entry writes answer, and it does so before quiet first leaves 0. So
// whoever sees a quiet other than 0 may read answer. Quiet is only ever the stamp of readers for
// whom a replay would do nothing: it stays 0 for an entry with warnings or effects, and is never
// recording, as such a reader needs every read. Losing a race for it merely costs a replay.
type Cell[V any] struct {
	quiet  atomic.Uint64
	answer V
	entry  atomic.Pointer[Entry[V]]
}

// The stamps of readers. Each sieve has a further one.
const (
	recording  = 1 // all that it reads, for itself or for an entry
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
	if r.stamp >= firstSieve && c.quiet.Load() != 0 && r.reads.sieve.residueOf(entry.trail) == nil {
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
