package interp

import (
	"slices"
	"unsafe"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

// ArrayOrigin is a foreign array.
type ArrayOrigin interface {
	Origin
	Len() int
	// Elems converts the elements into a new slice. It is called at most once.
	Elems() []Value
}

// Array is a Ruby array.
type Array struct {
	elems  []Value
	origin ArrayOrigin
	front  uint32 // unused slots before elems that this Array alone may prepend into
	lazy   bool   // the elements are still in origin
	shared bool   // another Array has the same storage, so only the room after elems may be written
	mutable
}

func (*Array) dispatchClass() *Class { return ArrayClass }

// NewArray returns an array that owns elems: NewArray(a, b) or NewArray(slice...).
func NewArray(elems ...Value) *Array { return &Array{elems: elems} }

// ArrayOf returns an array of a copy of elems.
func ArrayOf(elems ...Value) *Array {
	if len(elems) == 0 || len(elems) > 2 {
		return &Array{elems: append([]Value(nil), elems...)}
	}
	small := new(struct { // one allocation, for a pair above all
		Array
		room [2]Value
	})
	small.elems = small.room[:copy(small.room[:], elems)]
	return &small.Array
}

// NewStrings returns an array of new strings.
func NewStrings(texts []string) *Array {
	strs, elems := make([]String, len(texts)), make([]Value, len(texts))
	for i, text := range texts {
		strs[i].text = text
		elems[i] = &strs[i]
	}
	return &Array{elems: elems}
}

// NewForeignArray returns an array that reads origin when its elements are first needed.
func NewForeignArray(origin ArrayOrigin) *Array { return &Array{origin: origin, lazy: true} }

// Origin returns what NewForeignArray was given, or nil.
func (a *Array) Origin() ArrayOrigin { return a.origin }

// Len returns the number of elements.
func (a *Array) Len() int {
	if a.lazy {
		return a.origin.Len()
	}
	return len(a.elems)
}

// Elems returns the elements, for reading only. A loop that runs Ruby code should
// use Len and At, because that code may change the array.
func (a *Array) Elems() []Value {
	if a.lazy {
		a.load()
	}
	return a.elems[:len(a.elems):len(a.elems)]
}

func (a *Array) load() { a.elems, a.lazy = a.origin.Elems(), false }

// At returns element i, or nil if i is negative or beyond the end.
func (a *Array) At(i int) Value {
	if elems := a.Elems(); uint(i) < uint(len(elems)) {
		return elems[i]
	}
	return nil
}

// CheckFrozen raises FrozenError if a is frozen, as every method below does.
func (a *Array) CheckFrozen() {
	if a.frozen {
		RaiseFrozen(a)
	}
}

// Edit returns the elements for changing in place. Pass a slice of another length to Replace.
func (a *Array) Edit() []Value {
	if a.lazy {
		a.load()
	}
	a.willChange(a, a.origin)
	if a.shared {
		a.elems, a.front, a.shared = slices.Clone(a.elems), 0, false
	}
	return a.elems
}

// longArray is the size from which it pays not to copy a whole array for each step of a loop.
const longArray = 32

// Plus returns a new array of a and tail. A loop of += costs no more than one of <<.
func (a *Array) Plus(tail []Value) *Array {
	head := a.Elems()
	if len(head) < longArray || a.frozen { // a frozen array may be shared
		return &Array{elems: slices.Concat(head, tail)}
	}
	joined := &Array{elems: append(a.elems, tail...)}
	if unsafe.SliceData(joined.elems) == unsafe.SliceData(head) {
		a.elems, a.shared, joined.shared = head, true, true
	}
	return joined
}

// Replace makes elems, which the array then owns, its elements.
func (a *Array) Replace(elems []Value) {
	a.Edit()
	a.hold(elems)
}

func (a *Array) hold(elems []Value) {
	if unsafe.SliceData(elems) != unsafe.SliceData(a.elems) {
		a.front, a.shared = 0, false
	}
	a.elems = elems
}

// Shift removes the first count elements, in constant time.
func (a *Array) Shift(count int) {
	if count == len(a.Edit()) { // Go does not point past the end of a buffer
		a.elems, a.front = nil, 0
		return
	}
	a.elems, a.front = a.elems[count:], a.front+uint32(count)
}

// Prepend puts values first, in amortised constant time for each.
func (a *Array) Prepend(values []Value) {
	size, added := len(a.Edit()), len(values)
	checkCount(size + added)
	if added > int(a.front) {
		room := added + size/4
		buffer := make([]Value, room+size+1+size/4) // never empty after room, so that elems points there
		a.elems, a.front = append(buffer[room:room], a.elems...), uint32(room)
	}
	start := unsafe.Add(unsafe.Pointer(unsafe.SliceData(a.elems)), -added*int(unsafe.Sizeof(Value(nil))))
	a.elems, a.front = unsafe.Slice((*Value)(start), added+cap(a.elems))[:added+size], a.front-uint32(added)
	copy(a.elems, values)
}

// Push appends values.
func (a *Array) Push(values ...Value) {
	checkCount(len(a.Elems()) + len(values))
	a.willChange(a, a.origin)
	a.hold(append(a.elems, values...))
}

// Set stores element i, which is not negative, and fills any gap with nil.
func (a *Array) Set(i int, v Value) {
	if size := len(a.Edit()); i >= size {
		checkCount(i)
		a.hold(append(a.elems, make([]Value, i+1-size)...))
	}
	a.elems[i] = v
}

func checkCount(count int) {
	if count > budget.MaxCollection {
		panic(diag.Errorf(diag.Limit, "a collection grew beyond %d elements", budget.MaxCollection))
	}
}

// Adopt makes origin the foreign array of one that has none, so that it hears of later changes.
func (a *Array) Adopt(origin ArrayOrigin) { a.origin, a.changed = origin, false }
