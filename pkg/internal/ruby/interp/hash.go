package interp

import (
	"iter"
	"math/bits"
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/rubyfmt"
)

// HashOrigin is a foreign hash, whose entries are numbered in order from 0.
type HashOrigin interface {
	Origin
	Len() int
	// Lookup converts the value of a key that is a string. The hash keeps the result.
	Lookup(key string) (Value, bool)
	// Key and Value convert half an entry. No value is asked for twice, in either way.
	Key(i int) Value
	Value(i int) Value
}

// Hash is a Ruby hash: it keeps the order of insertion, and compares keys with eql?.
type Hash struct {
	// All that a search reads comes first, in one line of the processor's cache.
	entries []hashEntry
	index   []uint32 // open addressing over entries; nil while the hash is small. See link
	lazy    bool
	mutable
	removed int32

	// DefaultProc and Default answer for absent keys in Hash#[] and VM.Index.
	DefaultProc *Proc
	Default     Value

	origin    HashOrigin
	peeked    variables // the values taken from origin while lazy
	front     int32     // all entries before this one are removed
	iterating int32
}

type hashEntry struct{ key, value Value }

const (
	smallHash   = 8 // up to here a scan beats hashing
	usualPeeked = 4
	maxPeeked   = 16 // beyond this many reads, a foreign hash is converted whole
)

// removedKey marks a deleted entry, so that deleting does not disturb a loop.
var removedKey = &Object{}

func (*Hash) dispatchClass() *Class { return HashClass }

// NewHash returns an empty hash with room for capacity entries.
func NewHash(capacity int) *Hash { return &Hash{entries: make([]hashEntry, 0, capacity)} }

// NewForeignHash returns a hash that converts only what is read from origin.
func NewForeignHash(origin HashOrigin) *Hash { return &Hash{origin: origin, lazy: true} }

// Origin returns what NewForeignHash was given, or nil.
func (h *Hash) Origin() HashOrigin { return h.origin }

// Len returns the number of entries.
func (h *Hash) Len() int {
	if h.lazy {
		return h.origin.Len()
	}
	return len(h.entries) - int(h.removed)
}

// Get returns the value of key, ignoring the default.
func (h *Hash) Get(key Value) (Value, bool) {
	if s, ok := key.(*String); ok && s.enc == UTF8 {
		return h.GetString(s.text)
	}
	return h.valueAt(h.find(key))
}

// GetString is Get for a key that is a string.
func (h *Hash) GetString(key string) (Value, bool) {
	if h.lazy && len(h.peeked) < maxPeeked {
		return h.peek(key)
	}
	return h.valueAt(h.findString(key, UTF8))
}

// Has reports whether key is present.
func (h *Hash) Has(key Value) bool {
	return found(h.Get(key))
}

// All iterates over the entries. The loop may delete entries and change values,
// but adding a key raises, as in Ruby.
func (h *Hash) All() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		h.load()
		if !h.frozen { // a frozen hash may be shared
			h.iterating++
			defer func() { h.iterating-- }()
		}
		for i := int(h.front); i < len(h.entries); i++ {
			if entry := h.entries[i]; !entry.isRemoved() && !yield(entry.key, entry.value) {
				return
			}
		}
	}
}

// Keys returns the keys, in a new slice.
func (h *Hash) Keys() []Value {
	h.load()
	keys := make([]Value, 0, h.Len())
	for _, entry := range h.entries {
		if !entry.isRemoved() {
			keys = append(keys, entry.key)
		}
	}
	return keys
}

// Copy is Ruby's dup: it keeps the default, and is neither frozen nor foreign.
func (h *Hash) Copy() *Hash {
	h.load()
	return &Hash{
		Default: h.Default, DefaultProc: h.DefaultProc,
		entries: slices.Clone(h.entries), index: slices.Clone(h.index), removed: h.removed,
	}
}

// CheckFrozen raises FrozenError if h is frozen, as every method below does.
func (h *Hash) CheckFrozen() {
	if h.frozen {
		RaiseFrozen(h)
	}
}

// SetDefault is Ruby's default= and default_proc=.
func (h *Hash) SetDefault(value Value, compute *Proc) {
	h.load()
	h.willChange(h, h.origin)
	h.Default, h.DefaultProc = value, compute
}

// HasDefault reports whether something answers for absent keys.
func (h *Hash) HasDefault() bool { return h.Default != nil || h.DefaultProc != nil }

// lostDefault marks the DefaultProc of a hash whose real default is unknown.
type lostDefault func()

// LoseDefault makes any use of the default call fail, which must unwind.
func (h *Hash) LoseDefault(fail func()) {
	h.DefaultProc = NewProc(2, func(Call) Value { fail(); return nil })
	h.DefaultProc.Data = lostDefault(fail)
}

// KnownDefaultProc is DefaultProc for code that does more than call it.
func (h *Hash) KnownDefaultProc() *Proc {
	if h.DefaultProc != nil {
		if fail, lost := h.DefaultProc.Data.(lostDefault); lost {
			fail()
		}
	}
	return h.DefaultProc
}

// Set stores value. A new key that is a string is copied and frozen.
func (h *Hash) Set(key, value Value) {
	at := h.find(key)
	h.willChange(h, h.origin)
	if at >= 0 {
		h.entries[at].value = value
		return
	}
	if h.iterating > 0 {
		Raise(RuntimeError, "can't add a new key into hash during iteration")
	}
	checkCount(len(h.entries))
	h.entries = append(h.entries, hashEntry{frozenKey(key), value})
	switch count := len(h.entries); {
	case count > smallHash && count*2 > len(h.index):
		h.reindex()
	case h.index != nil:
		h.link(count - 1)
	}
}

// SetString is Set for a key that is a string.
func (h *Hash) SetString(key string, value Value) { h.Set(NewFrozenString(key), value) }

// Delete removes key, and returns the value that it had.
func (h *Hash) Delete(key Value) (Value, bool) {
	h.CheckFrozen()
	at := h.find(key)
	if at < 0 {
		return nil, false
	}
	h.willChange(h, h.origin)
	value := h.entries[at].value
	h.entries[at] = hashEntry{key: removedKey}
	h.removed++
	for int(h.front) < len(h.entries) && h.entries[h.front].isRemoved() {
		h.front++
	}
	return value, true
}

// Clear removes every entry.
func (h *Hash) Clear() {
	h.load()
	h.willChange(h, h.origin)
	h.entries, h.index, h.removed, h.front = nil, nil, 0, 0
}

func (e hashEntry) isRemoved() bool {
	object, ok := e.key.(*Object)
	return ok && object == removedKey
}

func frozenKey(key Value) Value {
	if s, ok := key.(*String); ok && !s.frozen {
		return Freeze(NewEncoded(s.text, s.enc))
	}
	return key
}

func (h *Hash) valueAt(at int) (Value, bool) {
	if at < 0 {
		return nil, false
	}
	return h.entries[at].value, true
}

func (h *Hash) peek(key string) (Value, bool) {
	value, ok := h.peeked.get(key)
	if !ok {
		if value, ok = h.origin.Lookup(key); ok {
			if h.peeked == nil {
				h.peeked = make(variables, 0, usualPeeked)
			}
			h.peeked = append(h.peeked, variable{key, value})
		}
	}
	return value, ok
}

func (h *Hash) load() {
	if h.lazy {
		h.loadOrigin()
	}
}

func (h *Hash) loadOrigin() {
	entries := make([]hashEntry, h.origin.Len())
	for i := range entries {
		entry, seen := &entries[i], false
		entry.key = frozenKey(h.origin.Key(i))
		if s, ok := entry.key.(*String); ok {
			entry.value, seen = h.peeked.get(s.text)
		}
		if !seen {
			entry.value = h.origin.Value(i)
		}
	}
	h.entries, h.peeked, h.lazy = entries, nil, false
	if len(entries) > smallHash {
		h.reindex()
	}
}

func (h *Hash) reindex() {
	if h.removed > 0 {
		h.entries, h.removed, h.front = slices.DeleteFunc(h.entries, hashEntry.isRemoved), 0, 0
	}
	h.index = make([]uint32, 2<<bits.Len(uint(len(h.entries))))
	for at := range h.entries {
		h.link(at)
	}
}

// placeMask covers a place among the entries, counted from 1. The other bits of a slot
// come from the key's hash code, so that a search seldom looks at a wrong key.
const placeMask = 1<<24 - 1

const _ = uint(placeMask - budget.MaxCollection - 1)

func markOf(code uint64) uint32 { return uint32(code>>32) &^ placeMask }

func (h *Hash) link(at int) {
	code, mask := HashCode(h.entries[at].key), uint64(len(h.index)-1)
	slot := code & mask
	for h.index[slot] != 0 {
		slot = (slot + 1) & mask
	}
	h.index[slot] = markOf(code) | uint32(at+1)
}

func (h *Hash) find(key Value) int {
	if s, ok := key.(*String); ok {
		return h.findString(s.text, s.enc)
	}
	h.load()
	if symbol, ok := key.(Symbol); ok && h.index == nil {
		for at := range h.entries {
			if other, ok := h.entries[at].key.(Symbol); ok && other == symbol {
				return at
			}
		}
		return -1
	}
	matches := func(entry hashEntry) bool { return !entry.isRemoved() && Eql(key, entry.key) }
	if h.index == nil {
		return slices.IndexFunc(h.entries, matches)
	}
	return h.probe(HashCode(key), matches)
}

func (h *Hash) findString(text string, enc Encoding) int {
	h.load()
	matches := func(entry hashEntry) bool {
		s, ok := entry.key.(*String)
		return ok && s.text == text && (s.enc == enc || rubyfmt.IsASCII(text))
	}
	if h.index == nil {
		return slices.IndexFunc(h.entries, matches)
	}
	return h.probe(hashText(text), matches)
}

func (h *Hash) probe(code uint64, matches func(hashEntry) bool) int {
	mask := uint64(len(h.index) - 1)
	for slot := code & mask; h.index[slot] != 0; slot = (slot + 1) & mask {
		if at := int(h.index[slot]&placeMask) - 1; h.index[slot]&^placeMask == markOf(code) && matches(h.entries[at]) {
			return at
		}
	}
	return -1
}

// Adopt makes origin the foreign hash of one that has none, so that it hears of later changes.
func (h *Hash) Adopt(origin HashOrigin) { h.origin, h.changed = origin, false }
