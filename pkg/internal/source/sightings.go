package source

import (
	"hash/maphash"
	"sync/atomic"
)

// Sightings keeps what is one node's own out of memory that all share: a key is worth keeping
// when it comes a second time. Its size is fixed, so it may forget a key. The zero value is ready.
type Sightings[K comparable] struct {
	marks [1 << 14]atomic.Uint32
}

// Again notes key, and reports whether it came before.
func (s *Sightings[K]) Again(key K) bool {
	hash := maphash.Comparable(tableSeed, key)
	mark := uint32(hash>>32) | 1
	return s.marks[hash%uint64(len(s.marks))].Swap(mark) == mark
}
