package source

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"troupe/pkg/snapshot"
)

// Cache holds parsed files by their content, up to a size. Trees share it, so
// two revisions parse what they have in common once. It is safe for concurrent use.
type Cache struct {
	mu           sync.Mutex
	entries      *simplelru.LRU[cacheKey, *parsed]
	size, limit  int64
	hits, misses atomic.Int64
}

type cacheKey struct {
	digest snapshot.Digest
	parser int
}

// parsed is what a parser made of some content. The first user fills it.
type parsed struct {
	once   sync.Once
	result any
	err    error
	size   int64
}

// Stats describes a cache.
type Stats struct {
	Hits, Misses int64
	Files        int
	Bytes        int64 // an estimate
}

// NewCache returns a cache of about limit bytes.
func NewCache(limit int64) *Cache {
	c := &Cache{limit: limit}
	// The count is unbounded, which cannot fail: entries leave by size.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, entry *parsed) { c.size -= entry.size })
	return c
}

// Limit returns the size that the cache was made with.
func (c *Cache) Limit() int64 { return c.limit }

// Stats returns the current figures.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{Hits: c.hits.Load(), Misses: c.misses.Load(), Files: c.entries.Len(), Bytes: c.size}
}

func (c *Cache) entry(key cacheKey, size int64) (entry *parsed, hit bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, found := c.entries.Get(key); found {
		c.hits.Add(1)
		return entry, true
	}
	c.misses.Add(1)
	entry = &parsed{size: size}
	c.size += size
	c.entries.Add(key, entry)
	for c.size > c.limit && c.entries.Len() > 0 {
		c.entries.RemoveOldest()
	}
	return entry, false
}
