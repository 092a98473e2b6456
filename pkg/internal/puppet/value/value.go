// Package value holds the values of the Puppet language.
//
// Manifests never change a value, but Ruby can change an array or a hash, and
// the change shows wherever that same value is held. So an *Array or *Hash is a
// header with an identity, over storage that never changes once it is built:
// a change replaces the header's storage. What compiles share, such as Hiera
// data, reaches each of them through Clone.
package value

import "troupe/pkg/internal/diag"

// Value is any Puppet value. A nil Value means "not set", and is never Undef.
type Value interface{ Kind() Kind }

// Kind tells the sorts of value apart.
type Kind uint8

// The kinds. Each but the last two has one Go type, of the same name.
const (
	KindUndef Kind = iota
	KindDefault
	KindBool
	KindInt
	KindFloat
	KindString
	KindArray
	KindHash
	KindRegexp
	KindSensitive
	KindBinary
	KindDeferred
	KindIterator
	KindOpaque
	KindType // a Type, which includes *Ref
	KindRich // a Rich
)

type (
	// UndefValue is the Go type of Undef and UndefSymbol.
	UndefValue bool
	// DefaultValue is the Go type of Default.
	DefaultValue struct{}
	// Bool is true or false.
	Bool bool
	// Int is an integer.
	Int int64
	// Float is a floating-point number.
	Float float64
	// String is text, normally in UTF-8.
	String string
	// Binary is a run of bytes.
	Binary string
)

// The values of the keywords.
var (
	Undef   Value = UndefValue(false)
	Default Value = DefaultValue{}
)

// UndefSymbol is Ruby's :undef. Puppet mostly takes it for undef, and turns it into that on the way
// through a variable or a parameter. We do not follow which it is by now, so what tells them apart declines.
const UndefSymbol UndefValue = true

// Sensitive hides a value from logs and reports.
type Sensitive struct{ Value Value }

// Deferred is a call that the agent will make.
type Deferred struct {
	Name string
	Args *Array // nil when none were given
}

// Iterator yields values lazily, as step and reverse_each do.
type Iterator struct {
	Element   Type // nil when unknown
	Each      func(yield func(Value) bool)
	HashStyle bool // the elements are the [key, value] pairs of a hash
	Depth     int  // how deeply what it goes through nests: see types.Depth
	Stepping  bool // it stops at break() by itself, whatever function goes through it
}

// Opaque is a Ruby object that has no Puppet counterpart, such as a Symbol or an
// integer beyond 64 bits. Code may hold it and pass it on.
type Opaque struct {
	Class string // Ruby's name for its class
	Text  string // its to_s
	// Incomparable is set unless Text identifies it. Only its own methods know what it equals, besides itself.
	Incomparable bool
	IsBytes      bool // Text is a string of bytes, as a Struct's is
	Payload      any  // for whoever made it
}

// Type is a data type. Package types implements all but *Ref.
type Type interface {
	Value
	// Instance reports whether v is of this type.
	Instance(v Value) bool
	// EqualType is Puppet's == between types.
	EqualType(other Type) bool
	// String is the type as interpolation shows it.
	String() string
}

// Rich is a value of a type that package types defines, such as a Timestamp, a
// SemVer or an instance of an Object type.
type Rich interface {
	Value
	// TypeName is the name of the value's type.
	TypeName() string
	// Equal is Puppet's ==.
	Equal(other Value) bool
	// String is the value as interpolation shows it.
	String() string
}

func (UndefValue) Kind() Kind   { return KindUndef }
func (DefaultValue) Kind() Kind { return KindDefault }
func (Bool) Kind() Kind         { return KindBool }
func (Int) Kind() Kind          { return KindInt }
func (Float) Kind() Kind        { return KindFloat }
func (String) Kind() Kind       { return KindString }
func (Binary) Kind() Kind       { return KindBinary }
func (*Sensitive) Kind() Kind   { return KindSensitive }
func (*Deferred) Kind() Kind    { return KindDeferred }
func (*Iterator) Kind() Kind    { return KindIterator }
func (*Opaque) Kind() Kind      { return KindOpaque }

// IsUndef reports whether v is undef, or not set at all.
func IsUndef(v Value) bool {
	_, undef := v.(UndefValue)
	return undef || v == nil
}

// IsNil is IsUndef for a place where Puppet does not take Ruby's :undef for undef.
func IsNil(v Value) bool {
	symbol, undef := v.(UndefValue)
	symbol.WantNil()
	return undef || v == nil
}

// WantNil declines for UndefSymbol.
func (u UndefValue) WantNil() {
	if u == UndefSymbol {
		declineUndefSymbol()
	}
}

func declineUndefSymbol() {
	panic(diag.Decline("this use of the symbol :undef, which Ruby gave in place of nil"))
}

// IsDefault reports whether v is the keyword default.
func IsDefault(v Value) bool {
	_, is := v.(DefaultValue)
	return is
}

// OrUndef returns v, or Undef if v is not set.
func OrUndef(v Value) Value {
	if v == nil {
		return Undef
	}
	return v
}

// Truthy reports whether a condition takes v for true: all but undef and false.
func Truthy(v Value) bool {
	switch v := v.(type) {
	case Bool:
		return bool(v)
	case UndefValue, nil:
		return false
	}
	return true
}

var kindNames = [...]string{
	KindUndef: "Undef", KindDefault: "Default", KindBool: "Boolean", KindInt: "Integer", KindFloat: "Float",
	KindString: "String", KindArray: "Array", KindHash: "Hash", KindRegexp: "Regexp", KindSensitive: "Sensitive",
	KindBinary: "Binary", KindDeferred: "Deferred", KindIterator: "Iterator", KindOpaque: "Runtime", KindType: "Type",
}

// TypeName names v's type without parameters, for messages.
func TypeName(v Value) string {
	if v.Kind() == KindRich {
		return v.(Rich).TypeName()
	}
	return kindNames[v.Kind()]
}

// AsFloat returns an Int or a Float as a float.
func AsFloat(v Value) (float64, bool) {
	switch v := v.(type) {
	case Int:
		return float64(v), true
	case Float:
		return float64(v), true
	}
	return 0, false
}
