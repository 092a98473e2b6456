package value

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"troupe/pkg/internal/budget"
)

// Code builds a value by adding to it again and again, as in reduce, and a copy at each step would
// cost the square of its size. So the types here remember the storage of their latest large results,
// and add to one of those in place. The earlier value ends where it did, and sees nothing of that.
//
// Each belongs to one compile. Its results are ordinary values, which others may share.

const (
	// Less than this is copied faster than it is remembered.
	longList, longText = 64, 1024
	// remembered is how many values may grow side by side.
	remembered = 4
	// heavy is the size of which only one is remembered, as it may be garbage.
	heavy = 16 << 20
)

// recent holds the latest few of something.
type recent[T any] struct {
	slots [remembered]T
	next  uint8
}

// keep takes another, which holds so many bytes, in place of the oldest.
func (r *recent[T]) keep(latest T, bytes int) {
	if bytes > heavy {
		clear(r.slots[:])
	}
	r.next = (r.next + 1) % remembered
	r.slots[r.next] = latest
}

func sizeOf[T any](list []T) int { return len(list) * int(unsafe.Sizeof(list[0])) }

func sameStorage[T any](a, b []T) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}

// tails joins slices.
type tails[T any] struct{ recent[[]T] }

func (t *tails[T]) find(list []T) *[]T {
	for i := range t.slots {
		if len(list) > 0 && sameStorage(t.slots[i], list) {
			return &t.slots[i]
		}
	}
	return nil
}

func (t *tails[T]) join(head, tail []T, long int) []T {
	if len(head) >= long {
		if slot := t.find(head); slot != nil {
			*slot = append(*slot, tail...)
			return slices.Clip(*slot)
		}
	}
	joined := make([]T, len(head)+len(tail))
	copy(joined[copy(joined, head):], tail)
	if len(head) >= long {
		t.keep(joined, sizeOf(joined))
	}
	return joined
}

// ArrayJoiner joins arrays. The zero value is ready.
type ArrayJoiner struct{ tails tails[Value] }

// Join returns a new array with the elements of head, and then tail.
func (j *ArrayJoiner) Join(head *Array, tail []Value) *Array {
	joined := &Array{Items: j.tails.join(head.Items, tail, longList)}
	if head.weight != 0 {
		joined.weight = heavier(head.weight, &Array{Items: tail})
	}
	return joined
}

// Made reports whether v has the elements of one of the latest results. For a short array it may say no.
func (j *ArrayJoiner) Made(v Value) bool {
	array, ok := v.(*Array)
	return ok && j.tails.find(array.Items) != nil
}

// heavier spares Bounded a walk through all of a value that has grown.
func heavier(weight uint32, added Value) uint32 {
	total := int(weight) + weigh(added, 0) - containerWeight
	budget.CheckCollection(total)
	return uint32(total)
}

// TextJoiner joins strings. The zero value is ready.
type TextJoiner struct{ tails tails[byte] }

// Suits reports whether head is worth keeping apart for Join.
func (*TextJoiner) Suits(head String) bool { return len(head) >= longText }

// Join returns head followed by tail. The result is not bytes.
func (j *TextJoiner) Join(head String, tail []byte) String {
	joined := j.tails.join(unsafe.Slice(unsafe.StringData(string(head)), len(head)), tail, longText)
	return String(unsafe.String(unsafe.SliceData(joined), len(joined)))
}

// HashJoiner merges hashes. The zero value is ready.
type HashJoiner struct{ growing recent[*Hash] }

// Join is head.Merge(tail). Only new keys are added in place.
func (j *HashJoiner) Join(head, tail *Hash) *Hash {
	if head.Len() < longList {
		return head.Merge(tail)
	}
	at := slices.IndexFunc(j.growing.slots[:], func(h *Hash) bool { return h != nil && sameStorage(h.entries, head.Entries()) })
	isNew := !slices.ContainsFunc(tail.Entries(), func(entry Entry) bool { return head.Find(entry.Key) >= 0 })
	var all *Hash
	if at >= 0 && isNew {
		all = j.growing.slots[at]
		for _, entry := range tail.Entries() {
			all.extend(entry)
		}
	} else {
		all = head.Merge(tail)
		j.growing.keep(all, sizeOf(all.entries))
	}
	joined := &Hash{entries: slices.Clip(all.entries), index: all.index, HasDefault: head.HasDefault}
	if head.weight != 0 && isNew {
		joined.weight = heavier(head.weight, &Hash{entries: tail.Entries()})
	}
	return joined
}

// extend adds a new key, while hashes with fewer of the entries may be reading the index.
func (h *Hash) extend(entry Entry) {
	if h.entries = append(h.entries, entry); len(h.entries)*2 > len(h.index) {
		h.reindex()
	} else {
		atomic.StoreInt32(h.freeSlot(entry.Key), int32(len(h.entries)))
	}
}
