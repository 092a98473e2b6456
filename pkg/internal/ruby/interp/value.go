// Package interp runs Ruby 3.1. It holds the values, the object model, the
// evaluator, and the classes that the language itself needs. Other packages add
// native classes and methods while they are initialised.
//
// Native classes and compiled programs never change, and all goroutines share
// them. All else belongs to one VM, which is cheap to make and serves one goroutine.
//
// Ruby's exceptions unwind as panics, which VM.Rescue catches. A *diag.Error (a
// decline, a limit or a refusal) unwinds through Ruby code unseen.
package interp

import (
	"math/big"

	"troupe/pkg/internal/diag"
)

// Value is a Ruby object. Go's nil is Ruby's nil, and == is Ruby's equal?. The
// other kinds are Bool, Int, *Bignum, Float, Symbol, *String, *Array, *Hash,
// *Range, *Proc, *Class, and *Object for all else.
type Value interface {
	// dispatchClass is where the search for a method starts.
	dispatchClass() *Class
}

type (
	// Bool is true or false.
	Bool bool
	// Int is an Integer that fits 64 bits.
	Int int64
	// Bignum is an Integer that does not fit Int. It never changes.
	Bignum struct{ Big *big.Int }
	// Float is a Float.
	Float float64
	// Symbol is a Symbol.
	Symbol string
	// Range is a Range. It never changes. An open end is nil.
	Range struct {
		From, To  Value
		Exclusive bool
	}
)

// True and False are Ruby's.
const (
	True  = Bool(true)
	False = Bool(false)
)

func (b Bool) dispatchClass() *Class {
	if b {
		return TrueClass
	}
	return FalseClass
}
func (Int) dispatchClass() *Class     { return IntegerClass }
func (*Bignum) dispatchClass() *Class { return IntegerClass }
func (Float) dispatchClass() *Class   { return FloatClass }
func (Symbol) dispatchClass() *Class  { return SymbolClass }
func (*Range) dispatchClass() *Class  { return RangeClass }

func dispatchClass(v Value) *Class {
	if v == nil {
		return NilClass
	}
	return v.dispatchClass()
}

// NewInteger returns n as an Int if it fits, and else as a *Bignum that owns n.
func NewInteger(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return &Bignum{n}
}

// Truthy reports whether v is neither nil nor false.
func Truthy(v Value) bool {
	if b, ok := v.(Bool); ok {
		return bool(b)
	}
	return v != nil
}

// ClassOf is Ruby's v.class.
func ClassOf(v Value) *Class {
	class := dispatchClass(v)
	for class.attached != nil {
		class = class.super
	}
	return class
}

// IsA is Ruby's v.is_a?(class).
func IsA(v Value, class *Class) bool { return dispatchClass(v).Inherits(class) }

// Frozen is Ruby's v.frozen?.
func Frozen(v Value) bool {
	switch v := v.(type) {
	case *String:
		return v.frozen
	case *Array:
		return v.frozen
	case *Hash:
		return v.frozen
	case *Object:
		return v.frozen
	case *Class:
		return v.frozen
	case *Proc:
		return false
	}
	return true
}

// Freeze is Ruby's v.freeze. It does not reach into collections.
func Freeze[V Value](v V) V {
	if Frozen(v) { // v may be shared, and then must not be written to
		return v
	}
	switch v := Value(v).(type) {
	case *String:
		v.frozen = true
	case *Array:
		v.frozen = true
	case *Hash:
		v.frozen = true
	case *Object:
		v.frozen = true
	case *Class:
		v.frozen = !v.native
	}
	return v
}

// Origin is the foreign value that a string, array or hash stands for.
type Origin interface {
	// WillChange is called before v first changes, and again before the first
	// change after each call of its Synced method. It may unwind.
	WillChange(v Value)
}

func originOf(v Value) Origin {
	switch v := v.(type) {
	case *String:
		return v.Origin()
	case *Array:
		return v.origin
	case *Hash:
		return v.origin
	}
	return nil
}

// mutable is the state that strings, arrays and hashes have in common.
type mutable struct {
	frozen, changed bool
	lasting         bool // it was read from a lastingVariable
}

// Changed reports whether the value has changed since it was made or Synced.
// A change inside one of its elements does not count.
func (m *mutable) Changed() bool { return m.changed }

// Synced records that the value's origin has caught up with it.
func (m *mutable) Synced() { m.changed = false }

func (m *mutable) willChange(v Value, origin Origin) {
	if m.frozen {
		RaiseFrozen(v)
	}
	if m.lasting {
		panic(diag.Decline("Ruby: state that outlives a compile (a change to what a global or class variable holds)"))
	}
	if origin != nil && !m.changed {
		origin.WillChange(v)
	}
	m.changed = true
}
