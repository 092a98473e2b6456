package packs

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"troupe/proto"
)

// A cache keeps the values last used, up to a number of bytes, and always the very last.
type cache[V any] struct {
	limit   int64
	loading singleflight.Group

	mu     sync.Mutex
	values *simplelru.LRU[string, sized[V]]
	stats  proto.CacheStats
}

type sized[V any] struct {
	value V
	bytes int64
}

func newCache[V any](name string, limit int64) *cache[V] {
	c := &cache[V]{limit: limit, stats: proto.CacheStats{Name: name}}
	// It fails only for a size below 1.
	c.values, _ = simplelru.NewLRU(math.MaxInt32, func(_ string, evicted sized[V]) { c.stats.Bytes -= evicted.bytes })
	return c
}

// get returns a value. Those who miss at the same time wait for one load.
func (c *cache[V]) get(key string, load func() (V, int64, error)) (V, error) {
	if value, found := c.lookup(key); found {
		return value, nil
	}
	loaded, err, _ := c.loading.Do(key, func() (any, error) {
		if value, found := c.lookup(key); found {
			return value, nil
		}
		value, bytes, err := load()
		if err == nil {
			c.add(key, sized[V]{value, bytes})
		}
		return value, err
	})
	return loaded.(V), err
}

func (c *cache[V]) lookup(key string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.values.Get(key)
	if found {
		c.stats.Hits++
	}
	return entry.value, found
}

func (c *cache[V]) add(key string, entry sized[V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values.Add(key, entry)
	c.stats.Misses++
	c.stats.Bytes += entry.bytes
	for c.stats.Bytes > c.limit && c.values.Len() > 1 {
		c.values.RemoveOldest()
	}
}

// removeIf forgets a key's value if it is the one meant.
func (c *cache[V]) removeIf(key string, meant func(V) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, found := c.values.Peek(key); found && meant(entry.value) {
		c.values.Remove(key)
	}
}

func (c *cache[V]) describe() proto.CacheStats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stats
}
