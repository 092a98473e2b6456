package value

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"troupe/pkg/internal/diag"
)

// Hash maps keys to values and keeps their order. Keys are compared with Same.
// Put and Delete are only for whoever is building the hash; after that it never
// changes but by Replace, and goroutines may share it. A nil *Hash reads as empty.
type Hash struct {
	entries []Entry
	index   []int32 // open addressing over entries, from 1; nil while the hash is small. See filed.
	Frozen  bool    // Ruby may not change it, as with facts
	// HasDefault marks a hash that Ruby made with an answer for absent keys, which is lost.
	HasDefault bool
	standing   standing
	folded     bool // see model.go
	weight     uint32
	from       descent[Hash]
}

// Entry is one key of a Hash, with its value.
type Entry struct{ Key, Value Value }

// Up to this size a scan beats hashing the key.
const smallHash = 8

var seed = maphash.MakeSeed()

func (*Hash) Kind() Kind { return KindHash }

// NewHash returns an empty hash with room for capacity entries.
func NewHash(capacity int) *Hash {
	if capacity == 0 {
		return &Hash{}
	}
	return &Hash{entries: make([]Entry, 0, capacity)}
}

// HashOf returns a hash that takes over entries, whose keys must all differ.
func HashOf(entries []Entry) *Hash {
	h := &Hash{entries: entries}
	h.reindex()
	return h
}

// Len returns the number of entries.
func (h *Hash) Len() int { return len(h.Content()) }

// Entries returns the entries in order. The caller must not change them.
func (h *Hash) Entries() []Entry {
	if h == nil {
		return nil
	}
	if h.folded {
		h.unfold()
	}
	return h.entries
}

func (h *Hash) valueAt(at int) Value {
	if at < 0 {
		return nil
	}
	if h.folded && isContainer(h.entries[at].Value) {
		return h.giveOut(at)
	}
	return h.entries[at].Value
}

// Get returns the value of key, or nil.
func (h *Hash) Get(key Value) Value { return h.valueAt(h.Find(key)) }

// Field returns the value of the string key, or nil. It does not allocate.
func (h *Hash) Field(key string) Value { return h.valueAt(h.findString(key)) }

// Find returns the position of key in Entries, or -1.
func (h *Hash) Find(key Value) int {
	if text, ok := key.(String); ok {
		return h.findString(string(text))
	}
	at := h.findOther(key)
	if rich, ok := key.(Rich); ok && at >= 0 && isTime(rich) {
		panic(diag.Decline("finding a %s among keys, which Ruby does by its address", rich.TypeName()))
	}
	return at
}

func isTime(v Rich) bool { return v.TypeName() == "Timespan" || v.TypeName() == "Timestamp" }

// filed returns the position in a slot of the index, or -1 if it is free. A HashJoiner
// may fill further slots for a longer hash, at any time, and to this one they are still free.
func (h *Hash) filed(slot uint64) int {
	if at := int(atomic.LoadInt32(&h.index[slot])) - 1; at < len(h.entries) {
		return at
	}
	return -1
}

func (h *Hash) copyIndex() []int32 {
	if len(h.entries) < longList {
		return slices.Clone(h.index)
	}
	index := make([]int32, len(h.index))
	for slot := range index {
		index[slot] = int32(h.filed(uint64(slot)) + 1)
	}
	return index
}

func (h *Hash) findOther(key Value) int {
	if h == nil || h.index == nil {
		return slices.IndexFunc(h.Content(), func(entry Entry) bool { return Same(entry.Key, key) })
	}
	mask := uint64(len(h.index) - 1)
	for slot := hashCode(key, 0) & mask; ; slot = (slot + 1) & mask {
		if at := h.filed(slot); at < 0 || Same(h.entries[at].Key, key) {
			return at
		}
	}
}

func (h *Hash) findString(key string) int {
	if h == nil {
		return -1
	}
	if h.index == nil {
		for at := range h.entries {
			if text, ok := h.entries[at].Key.(String); ok && string(text) == key {
				return at
			}
		}
		return -1
	}
	mask := uint64(len(h.index) - 1)
	for slot := maphash.String(seed, key) & mask; ; slot = (slot + 1) & mask {
		at := h.filed(slot)
		if at < 0 {
			return -1
		}
		if text, ok := h.entries[at].Key.(String); ok && string(text) == key {
			return at
		}
	}
}

// Put sets key to v. A key that is there already keeps its place.
func (h *Hash) Put(key, v Value) {
	if at := h.Find(key); at >= 0 {
		h.entries[at].Value = v
		return
	}
	h.entries = append(h.entries, Entry{key, v})
	if len(h.entries)*2 > len(h.index) {
		h.reindex()
	} else {
		h.insert(len(h.entries) - 1)
	}
}

// PutField is Put for a string key.
func (h *Hash) PutField(key string, v Value) { h.Put(String(key), v) }

// Delete removes key, if it is there.
func (h *Hash) Delete(key Value) {
	if at := h.Find(key); at >= 0 {
		h.entries = slices.Delete(h.entries, at, at+1)
		h.reindex()
	}
}

// Copy returns a shallow copy to build on, with room for extra more entries.
func (h *Hash) Copy(extra int) *Hash {
	if h == nil {
		return NewHash(extra)
	}
	entries := append(make([]Entry, 0, len(h.entries)+extra), h.Entries()...)
	return &Hash{entries: entries, index: h.copyIndex(), HasDefault: h.HasDefault}
}

// WithValues returns a hash with the same keys, and the values that convert gives.
func (h *Hash) WithValues(convert func(Entry) Value) *Hash {
	entries := make([]Entry, len(h.entries))
	for i, entry := range h.Entries() {
		entries[i] = Entry{entry.Key, convert(entry)}
	}
	return &Hash{entries: entries, index: h.copyIndex()}
}

// Merge returns a new hash with the entries of h, and then those of other.
func (h *Hash) Merge(other *Hash) *Hash {
	merged := h.Copy(other.Len())
	for _, entry := range other.Entries() {
		merged.Put(entry.Key, entry.Value)
	}
	return merged
}

// Replace gives h the entries of other. This is how a change made in Ruby shows.
func (h *Hash) Replace(other *Hash) {
	h.from.detach()
	h.entries, h.index, h.folded, h.weight = other.Entries(), other.index, false, 0
}

func (h *Hash) reindex() {
	if len(h.entries) <= smallHash {
		h.index = nil
		return
	}
	h.index = make([]int32, 1<<bits.Len(uint(2*max(cap(h.entries), len(h.entries))-1)))
	for at := range h.entries {
		h.insert(at)
	}
}

func (h *Hash) insert(at int) { *h.freeSlot(h.entries[at].Key) = int32(at + 1) }

func (h *Hash) freeSlot(key Value) *int32 {
	mask := uint64(len(h.index) - 1)
	slot := hashCode(key, 0) & mask
	for h.index[slot] != 0 {
		slot = (slot + 1) & mask
	}
	return &h.index[slot]
}

// hashDepth is how far hashCode looks into a value.
const hashDepth = 16

// hashCode is equal for values that are the Same, and, but for times, for those that are RubyEqual.
func hashCode(v Value, depth int) uint64 {
	switch v := v.(type) {
	case String:
		return maphash.String(seed, string(v))
	case Int:
		return maphash.Comparable(seed, v)
	case Float:
		if sameNumber(Int(v), v) {
			return maphash.Comparable(seed, Int(v))
		}
		return maphash.Comparable(seed, math.Float64bits(float64(v)))
	case Bool:
		return maphash.Comparable(seed, v)
	case Binary:
		return maphash.String(seed, string(v))
	case *Regexp:
		return maphash.String(seed, v.Source())
	case *Opaque:
		if !v.Incomparable {
			return maphash.String(seed, v.Text)
		}
	case *Sensitive:
		return hashCode(v.Value, depth+1)
	case *Deferred:
		return hashCode(&Array{Items: v.Arguments()}, depth+1)
	case *Ref:
		return maphash.String(seed, v.Title)
	case *Array:
		code := uint64(len(v.Items))
		for i := 0; depth < hashDepth && i < len(v.Items); i++ {
			code = code*31 + hashCode(v.Items[i], depth+1)
		}
		return code
	case *Hash:
		code := uint64(v.Len())
		for i := 0; depth < hashDepth && i < len(v.entries); i++ {
			code += hashCode(v.entries[i].Key, depth+1)*31 ^ hashCode(v.entries[i].Value, depth+1)
		}
		return code
	}
	return uint64(v.Kind())
}

// Missed must follow where code has asked for the value of a key that is absent.
func (h *Hash) Missed() {
	if h.HasDefault {
		panic(diag.Decline("an absent key of a hash that Ruby gave a default"))
	}
}
