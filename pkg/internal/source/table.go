package source

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

// Table is a map that only grows, for compiles to share. The zero Table is ready.
//
// A compile makes thousands of lookups in such maps, each from a cold cache. Here a hit reads a
// slot and its entry, and takes a third of the time of one in a sync.Map.
type Table[K comparable, V any] struct {
	slots atomic.Pointer[[]atomic.Pointer[tableEntry[K, V]]] // open addressing, at most half full
	mu    sync.Mutex
	count int
}

type tableEntry[K comparable, V any] struct {
	hash  uint64
	key   K
	value V
}

var tableSeed = maphash.MakeSeed()

// Load returns the value of key.
func (t *Table[K, V]) Load(key K) (value V, found bool) {
	if slots := t.slots.Load(); slots != nil {
		if _, entry := probe(*slots, maphash.Comparable(tableSeed, key), key); entry != nil {
			return entry.value, true
		}
	}
	return value, false
}

// LoadOrStore returns the value of key, which is the given one if it had none.
func (t *Table[K, V]) LoadOrStore(key K, value V) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	slots := t.slots.Load()
	if slots == nil || 2*t.count >= len(*slots) {
		slots = grown(slots)
		t.slots.Store(slots)
	}
	hash := maphash.Comparable(tableSeed, key)
	slot, entry := probe(*slots, hash, key)
	if entry != nil {
		return entry.value
	}
	slot.Store(&tableEntry[K, V]{hash, key, value})
	t.count++
	return value
}

// probe returns the slot of a key, and its entry if it has one.
func probe[K comparable, V any](slots []atomic.Pointer[tableEntry[K, V]], hash uint64, key K) (*atomic.Pointer[tableEntry[K, V]], *tableEntry[K, V]) {
	for at := hash; ; at++ {
		slot := &slots[at&uint64(len(slots)-1)]
		if entry := slot.Load(); entry == nil || entry.hash == hash && entry.key == key {
			return slot, entry
		}
	}
}

func grown[K comparable, V any](old *[]atomic.Pointer[tableEntry[K, V]]) *[]atomic.Pointer[tableEntry[K, V]] {
	if old == nil {
		old = &[]atomic.Pointer[tableEntry[K, V]]{}
	}
	slots := make([]atomic.Pointer[tableEntry[K, V]], max(16, 2*len(*old)))
	for i := range *old {
		if entry := (*old)[i].Load(); entry != nil {
			slot, _ := probe(slots, entry.hash, entry.key)
			slot.Store(entry)
		}
	}
	return &slots
}
