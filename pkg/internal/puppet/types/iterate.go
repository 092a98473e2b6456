package types

import (
	"slices"
	"sync"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// elementType is the type of an iterator's elements. Hardly any code asks for
// it, so it is inferred on demand. It prints generalized, as an iterator does.
type elementType struct{ get func() *dataType }

func (*elementType) Kind() value.Kind                  { return value.KindType }
func (e *elementType) Instance(v value.Value) bool     { return e.get().Instance(v) }
func (e *elementType) EqualType(other value.Type) bool { return e.get().equal(of(other)) }
func (e *elementType) String() string                  { return e.get().generalize().String() }

var character = bare[kString].sized(exactly(1))

func canIterate(v value.Value) bool {
	switch v := v.(type) {
	case *value.Array, *value.Hash, value.String, *value.Iterator:
		return true
	case value.Int:
		return v >= 0
	case *dataType:
		t := v.unalias()
		return t.kind == kEnum || t.kind == kInteger && t.bounds.finite()
	case *value.Opaque:
		if v.Class == "Range" || v.Class == "Integer" {
			panic(diag.Decline("iterating over a Ruby %s", v.Class))
		}
	}
	return false
}

// Iterate returns an iterator over v, or nil if v is not Iterable.
func Iterate(v value.Value) *value.Iterator {
	if !canIterate(v) {
		return nil
	}
	switch v := v.(type) {
	case *value.Array:
		items := v.Items
		return &value.Iterator{Each: slices.Values(items), Element: &elementType{sync.OnceValue(func() *dataType { return unionOf(items) })}}
	case *value.Hash:
		return &value.Iterator{Each: pairsOf(v), HashStyle: true, Element: &elementType{sync.OnceValue(func() *dataType {
			keys, values := columns(v)
			return pairOf(unionOf(keys), unionOf(values))
		})}}
	case value.String:
		return typedIterator(character, charactersOf(string(v)))
	case value.Int:
		if v == 0 {
			return typedIterator(bare[kUnit], slices.Values([]value.Value(nil)))
		}
		return Iterate(integerIn(between(0, int64(v)-1)))
	case *dataType:
		t := v.unalias()
		if t.kind == kEnum {
			return typedIterator(t, slices.Values(value.Strings(t.words).Items))
		}
		return typedIterator(t, func(yield func(value.Value) bool) {
			for n := t.bounds.min; yield(value.Int(n)) && n < t.bounds.max; {
				n++
			}
		})
	}
	return v.(*value.Iterator)
}

func typedIterator(element *dataType, each func(func(value.Value) bool)) *value.Iterator {
	return &value.Iterator{Each: each, Element: &elementType{func() *dataType { return element }}}
}

func unionOf(items []value.Value) *dataType {
	if len(items) == 0 {
		return bare[kUnit]
	}
	return variantOf(detailsOf(items, 0)...)
}

func pairOf(key, elem *dataType) *dataType { return tupleOf(key, elem).sized(exactly(2)) }

func pairsOf(hash *value.Hash) func(func(value.Value) bool) {
	entries := hash.Entries()
	return func(yield func(value.Value) bool) {
		for _, entry := range entries {
			if !yield(value.NewArray(entry.Key, entry.Value)) {
				return
			}
		}
	}
}

func charactersOf(text string) func(func(value.Value) bool) {
	return func(yield func(value.Value) bool) {
		for rest := text; rest != ""; {
			_, size := utf8.DecodeRuneInString(rest)
			if value.String(text).IsBytes() {
				size = 1
			}
			if !yield(value.String(text).Derived(rest[:size])) {
				return
			}
			rest = rest[size:]
		}
	}
}

// iterated returns what iterating over an instance of t yields, or nil if that is not known.
func (t *dataType) iterated() (element *dataType, iterable bool) {
	switch t = t.unalias(); t.kind {
	case kString, kEnum:
		return character, true
	case kInteger:
		return bare[kInteger], true
	case kCollection:
		return nil, true
	case kArray, kIterable, kIterator:
		return t.elem, true
	case kTuple:
		return variantOf(t.parts...), true
	case kHash:
		if t.equal(bare[kHash]) {
			t = emptyHash
		}
		return pairOf(t.key, t.elem), true
	case kStruct:
		if len(t.fields) == 0 {
			return emptyHash.iterated()
		}
		values := mapped(t.fields, func(f field) *dataType { return f.value })
		return pairOf(variantOf(mapped(t.fields, field.keyType)...), variantOf(values...)), true
	case kRuntime:
		if t.namesRubyClass() {
			panic(diag.Decline("asking whether the Ruby class %s is Iterable", t.text))
		}
	case kType:
		return t.elem, t.elem != nil && t.elem.kind != kAlias && canIterate(t.elem)
	}
	return nil, false
}
