package interp

import (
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
	lazy   bool // the elements are still in origin
	mutable
}

func (*Array) dispatchClass() *Class { return ArrayClass }

// NewArray returns an array that owns elems: NewArray(a, b) or NewArray(slice...).
func NewArray(elems ...Value) *Array { return &Array{elems: elems} }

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
	return a.elems
}

// Replace makes elems, which the array then owns, its elements.
func (a *Array) Replace(elems []Value) {
	a.Edit()
	a.elems = elems
}

// Push appends values.
func (a *Array) Push(values ...Value) {
	checkCount(len(a.Edit()) + len(values))
	a.elems = append(a.elems, values...)
}

// Set stores element i, which is not negative, and fills any gap with nil.
func (a *Array) Set(i int, v Value) {
	if size := len(a.Edit()); i >= size {
		checkCount(i)
		a.elems = append(a.elems, make([]Value, i+1-size)...)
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
