package eval

import "hash/maphash"

// hashIndex finds positions in a list by a hash of their keys. A map would keep the keys again,
// and a catalog's names and tags would then take five times the cache.
type hashIndex struct {
	slots []indexSlot // open addressing, at most half full
	count int
}

type indexSlot struct {
	hash     uint32
	position int32 // from 1
}

var nameSeed = maphash.MakeSeed()

func hashName(name string) uint32 { return uint32(maphash.String(nameSeed, name)) }

// find returns the position with that hash for which is holds, or -1.
func (x *hashIndex) find(hash uint32, is func(position int32) bool) int32 {
	for at := hash; x.count > 0; at++ {
		slot := x.slots[at&uint32(len(x.slots)-1)]
		if slot.position == 0 || slot.hash == hash && is(slot.position-1) {
			return slot.position - 1
		}
	}
	return -1
}

func (x *hashIndex) add(hash uint32, position int) {
	if x.count++; 2*x.count > len(x.slots) {
		x.grow()
	}
	x.place(indexSlot{hash, int32(position) + 1})
}

func (x *hashIndex) grow() {
	old := x.slots
	x.slots = make([]indexSlot, max(256, 2*len(old)))
	for _, slot := range old {
		if slot.position != 0 {
			x.place(slot)
		}
	}
}

func (x *hashIndex) place(slot indexSlot) {
	at, mask := slot.hash, uint32(len(x.slots)-1)
	for x.slots[at&mask].position != 0 {
		at++
	}
	x.slots[at&mask] = slot
}

// reset empties the index. One that a much larger node has left would be slow to clear and to probe.
func (x *hashIndex) reset() {
	if len(x.slots) > max(4096, 16*x.count) {
		x.slots = nil
	}
	clear(x.slots)
	x.count = 0
}
