package eval

import "hash/maphash"

// hashIndex finds positions in a list by a hash of their keys. A map would keep the keys again,
// and a catalog's names and tags would then take ten times the cache.
type hashIndex struct {
	// slots has open addressing. The bits of a hash that choose its slot make room there for its position, from 1.
	slots  []uint32
	hashes []uint32 // by position
}

var nameSeed = maphash.MakeSeed()

func hashName(name string) uint32 { return uint32(maphash.String(nameSeed, name)) }

// find returns the position with that hash for which is holds, or -1.
func (x *hashIndex) find(hash uint32, is func(position int32) bool) int32 {
	mask := uint32(len(x.slots) - 1)
	for at := hash; len(x.slots) > 0; at++ {
		slot := x.slots[at&mask]
		if position := int32(slot&mask) - 1; slot == 0 || slot^hash <= mask && is(position) {
			return position
		}
	}
	return -1
}

// add files the list's next position.
func (x *hashIndex) add(hash uint32) {
	first := len(x.hashes)
	if x.hashes = append(x.hashes, hash); 3*len(x.hashes) > 2*len(x.slots) {
		x.slots, first = make([]uint32, max(256, 2*len(x.slots))), 0
	}
	mask := uint32(len(x.slots) - 1)
	for position := first; position < len(x.hashes); position++ {
		at := x.hashes[position]
		for x.slots[at&mask] != 0 {
			at++
		}
		x.slots[at&mask] = x.hashes[position]&^mask | uint32(position+1)
	}
}

// reset empties the index. One that a much larger node has left would be slow to clear and to probe.
func (x *hashIndex) reset() {
	if len(x.slots) > max(4096, 16*len(x.hashes)) {
		x.slots = nil
	}
	clear(x.slots)
	x.hashes = x.hashes[:0]
}
