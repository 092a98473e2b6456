package value

import (
	"cmp"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

// Equal is Puppet's ==: strings are compared without regard to ASCII case, and
// 1 equals 1.0.
func Equal(a, b Value) bool { return equal(a, b, puppetEquality, 0) }

// RubyEqual is Ruby's ==: case matters, and 1 equals 1.0.
func RubyEqual(a, b Value) bool { return equal(a, b, rubyEquality, 0) }

// Same is Ruby's eql?, by which hash keys and unique compare: case matters, and
// 1 is not 1.0.
func Same(a, b Value) bool { return equal(a, b, keyEquality, 0) }

type equality uint8

const (
	puppetEquality equality = iota
	rubyEquality
	keyEquality
)

func equal(a, b Value, how equality, depth int) bool {
	switch a := a.(type) {
	case String:
		b, ok := b.(String)
		return ok && (a == b || how == puppetEquality && EqualFold(string(a), string(b)))
	case UndefValue:
		b, ok := b.(UndefValue)
		if ok && how != puppetEquality {
			(a || b).WantNil()
		}
		return ok
	case DefaultValue, Bool, Binary, *Iterator:
		return a == b
	case Int:
		if b, ok := b.(Rich); ok {
			return how != keyEquality && b.Equal(a)
		}
		if b, ok := b.(Float); ok {
			return how != keyEquality && sameNumber(a, b)
		}
		return Value(a) == b
	case Float:
		if b, ok := b.(Rich); ok {
			return how != keyEquality && b.Equal(a)
		}
		if b, ok := b.(Int); ok {
			return how != keyEquality && sameNumber(b, a)
		}
		if b, ok := b.(*Opaque); ok && b.Class == "Integer" {
			return equalOpaque(b, a)
		}
		return Value(a) == b
	case *Array:
		b, ok := b.(*Array)
		return ok && (a == b || equalItems(a.Items, b.Items, how, depth))
	case *Hash:
		b, ok := b.(*Hash)
		return ok && (a == b || equalHashes(a, b, how, depth))
	case *Regexp:
		b, ok := b.(*Regexp)
		return ok && a.Source() == b.Source() && a.Flags() == b.Flags()
	case *Sensitive:
		b, ok := b.(*Sensitive)
		return ok && equal(a.Value, b.Value, keyEquality, depth+1)
	case *Deferred:
		b, ok := b.(*Deferred)
		return ok && a.Name == b.Name && (a.Args == nil) == (b.Args == nil) && equalItems(a.Arguments(), b.Arguments(), keyEquality, depth)
	case *Opaque:
		return equalOpaque(a, b)
	case Type:
		b, ok := b.(Type)
		return ok && a.EqualType(b)
	case Rich:
		return a.Equal(b) && (how != keyEquality || b.Kind() == KindRich)
	}
	return false
}

func equalOpaque(a *Opaque, b Value) bool {
	other, ok := b.(*Opaque)
	if a.Incomparable && !IsUndef(b) && (!ok || a.Payload != other.Payload) || a.Class == "Integer" && isHugeFloat(b) {
		panic(diag.Decline("comparing a Ruby %s with another value", cmp.Or(a.Class, "object")))
	}
	return ok && a.Class == other.Class && a.Text == other.Text
}

func isHugeFloat(v Value) bool {
	x, ok := v.(Float)
	return ok && (x >= 1<<63 || x <= -1<<63)
}

func sameNumber(i Int, f Float) bool { return Float(i) == f && f < 1<<63 && Int(f) == i }

func equalItems(a, b []Value, how equality, depth int) bool {
	if len(a) != len(b) {
		return false
	}
	budget.CheckNesting(depth)
	for i := range a {
		if !equal(a[i], b[i], how, depth+1) {
			return false
		}
	}
	return true
}

func equalHashes(a, b *Hash, how equality, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	budget.CheckNesting(depth)
	for _, entry := range a.entries {
		other := b.Get(entry.Key)
		// Puppet only indexes the other hash, so there an absent key equals undef.
		if other == nil && how != puppetEquality || !equal(entry.Value, OrUndef(other), how, depth+1) {
			return false
		}
	}
	return true
}

// Arguments returns the arguments of the call, if it has any.
func (d *Deferred) Arguments() []Value {
	if d.Args == nil {
		return nil
	}
	return d.Args.Items
}

// EqualFold reports whether two strings are equal but for the case of ASCII letters.
func EqualFold(a, b string) bool { return len(a) == len(b) && CompareFold(a, b) == 0 }

// CompareFold orders two strings by their bytes, with ASCII letters in lower case.
func CompareFold(a, b string) int {
	for i := range min(len(a), len(b)) {
		if x, y := lower(a[i]), lower(b[i]); x != y {
			return int(x) - int(y)
		}
	}
	return len(a) - len(b)
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c | 0x20
	}
	return c
}
