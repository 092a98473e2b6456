package source

import (
	"hash/maphash"
	"sync/atomic"
)

// Sightings keeps what is one node's own out of memory that all share: a key is worth keeping
// when it comes a second time. Its size is fixed, so it may forget a key. The zero value is ready.
type Sightings[K comparable] struct {
	marks [1 << 16]atomic.Uint32
}

// Again notes key, and reports whether it came before.
func (s *Sightings[K]) Again(key K) bool { return s.AgainFrom(key, "") }

// AgainFrom is Again where a key that last came from the same source, unless that is "", counts as new.
func (s *Sightings[K]) AgainFrom(key K, source string) bool {
	const sourceBits = 1<<12 - 1
	hash := maphash.Comparable(tableSeed, key)
	mark := uint32(hash>>32)&^sourceBits | 1
	if source != "" {
		mark |= uint32(maphash.String(tableSeed, source)) & sourceBits
	}
	before := s.marks[hash%uint64(len(s.marks))].Swap(mark)
	return before&^sourceBits == mark&^sourceBits && (source == "" || before != mark)
}
