package source

import "sync/atomic"

// Cell holds one answer that follows from the files alone, such as the function that a call
// site names. The zero Cell is empty, and safe for concurrent use.
type Cell[V any] struct {
	// quiet is 0 until answer is set. Then it is the stamp of the latest reader that had nothing
	// to replay. Such a reader need not touch the fact, which would miss the cache.
	quiet  atomic.Uint64
	answer V
	fact   atomic.Pointer[Fact[V]]
}

// The stamps of readers. Each sieve has a further one.
const (
	recording  = 1 // all that it reads, for itself or for a fact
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
	fact := c.fact.Load()
	if fact == nil {
		if fact = Learn(r, work); !fact.Lasting() {
			return fact.Use(r)
		}
		c.keep(fact)
		fact = c.fact.Load()
	}
	if r.stamp >= firstSieve && c.quiet.Load() != 0 && r.reads.sieve.residueOf(&fact.trail) == nil {
		c.quiet.Store(r.stamp)
	}
	return fact.Use(r)
}

// keep sets the answer, unless another compile has.
func (c *Cell[V]) keep(fact *Fact[V]) {
	if c.fact.CompareAndSwap(nil, fact) && fact.silent {
		c.answer = fact.answer
		c.quiet.Store(heedless)
	}
}
