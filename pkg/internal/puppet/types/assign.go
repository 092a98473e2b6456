package types

import (
	"math"
	"slices"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// Assignable reports whether every instance of from is one of to.
func Assignable(to, from value.Type) bool { return of(to).takes(of(from)) }

// Compare applies one of == != < <= > >= to a type and any value. Types are
// equal when each is assignable to the other, and the narrower is the lesser.
func Compare(operator string, left value.Type, right value.Value) bool {
	a, b := of(left), asType(right)
	if ref, ok := right.(*value.Ref); ok && ref.Plain {
		b = nil
	}
	equal := b != nil && (a.equal(b) || a.takes(b) && b.takes(a))
	switch operator {
	case "==":
		return equal
	case "!=":
		return !equal
	case "<", "<=":
		return b != nil && b.takes(a) && (operator == "<=" || !equal)
	case ">", ">=":
		return b != nil && a.takes(b) && (operator == ">=" || !equal)
	}
	panic(diag.Errorf(diag.Internal, "%q compares no types", operator))
}

func (t *dataType) takes(o *dataType) bool { return assumptions(nil).takes(t, o) }

// assumptions are the questions about aliases that are being answered. One that
// comes up again is taken to hold, which is how recursive types compare.
type assumptions [][2]*dataType

func (a assumptions) takes(t, o *dataType) bool {
	if t.kind == kAlias || o.kind == kAlias {
		pair := [2]*dataType{t, o}
		if t == o {
			return true
		} else if at := slices.Index(a, pair); at >= 0 {
			// If only t went round in a circle, nothing was learned about o.
			return o.kind == kAlias || !every(a[at:], func(asked [2]*dataType) bool { return asked[1] == o })
		}
		budget.CheckNesting(len(a))
		a = append(a, pair)
	}
	switch {
	case t.kind == kUnit || o.kind == kUnit:
		return true
	case t.kind == kVariant && len(t.parts) == 0 && (o.kind == kVariant || o.kind == kUndef):
		return o.kind == kVariant
	case o.kind == kAlias:
		return a.takes(t, o.elem)
	case o.kind == kVariant && t.kind != kAny && (t.kind != kNotUndef || len(o.parts) > 0):
		return len(o.parts) > 0 && every(o.parts, func(part *dataType) bool { return a.takes(t, part) })
	case o.kind == kOptional:
		return a.takes(t, undefType) && (o.elem == nil || a.takes(t, o.elem))
	case o.kind == kNotUndef && o.elem != nil && !a.takes(o.elem, undefType):
		return a.takes(t, o.elem)
	}
	return a.takesPlain(t, o)
}

// takesPlain is takes for an o that is no union.
func (a assumptions) takesPlain(t, o *dataType) bool {
	switch t.kind {
	case kAny:
		return true
	case kAlias:
		return a.takes(t.elem, o)
	case kVariant:
		return slices.ContainsFunc(t.parts, func(part *dataType) bool { return a.takes(part, o) })
	case kOptional:
		return o.kind == kUndef || t.elem == nil || a.takes(t.elem, o)
	case kNotUndef:
		return !a.takes(o, undefType) && (t.elem == nil || a.takes(t.elem, o))
	case kScalar:
		return kScalar <= o.kind && o.kind <= kSemVerRange
	case kScalarData:
		return kScalarData <= o.kind && o.kind <= kBoolean
	case kNumeric:
		return kNumeric <= o.kind && o.kind <= kFloat
	case kString, kEnum, kPattern:
		return kString <= o.kind && o.kind <= kPattern && t.takesText(o)
	case kCollection:
		return kCollection <= o.kind && o.kind <= kStruct && t.bounds.covers(o.count())
	case kArray:
		return a.arrayTakes(t, o)
	case kTuple:
		return a.tupleTakes(t, o)
	case kHash:
		return a.hashTakes(t, o)
	case kStruct:
		return a.structTakes(t, o)
	case kIterable:
		if o.kind == kObject && t.elem != nil && !a.takes(t.elem, anyType) {
			panic(diag.Decline("asking whether an object is an %s, which crashes Puppet", t.brief()))
		}
		elem, iterable := o.iterated()
		return iterable && (t.elem == nil || a.takes(t.elem, anyType) || elem != nil && a.takes(t.elem, elem))
	case kInit:
		return a.initTakes(t, o)
	case kCatalogEntry:
		return kCatalogEntry <= o.kind && o.kind <= kResource
	case kObject:
		if t == bare[kObject] && o.isLookupContext() {
			return true
		}
	}
	return t.kind == o.kind && a.takesSameKind(t, o)
}

func (a assumptions) takesSameKind(t, o *dataType) bool {
	switch t.kind {
	case kInteger:
		return t.bounds.covers(o.bounds)
	case kFloat:
		return t.min <= o.min && o.max <= t.max
	case kBoolean:
		return !t.exact || t.equal(o)
	case kRegexp:
		return t.regexps == nil || t.equal(o)
	case kType, kIterator, kSensitive:
		return t.elem == nil || o.elem != nil && a.takes(t.elem, o.elem)
	case kClass, kResource:
		return t.names(o.name, o.text, o.exact)
	case kRuntime:
		if t.namesRubyClass() && o.namesRubyClass() && t.text != o.text {
			panic(diag.Decline("asking whether the Ruby class %s descends from %s", o.text, t.text))
		}
		return (t.name == "" || t.name == o.name) && (t.text == "" || t.text == o.text)
	case kReference:
		return t.text == o.text
	case kCallable:
		return (t.elem == nil || a.takes(t.elem, orElse(o.elem, anyType))) && (t.params == nil ||
			o.params != nil && a.takes(o.params, t.params) && a.takes(orElse(o.block, undefType), orElse(t.block, undefType)))
	case kObject:
		return t.takesObject(o)
	case kTimespan, kTimestamp, kSemVer, kURI:
		return t.takesRich(o)
	}
	return true
}

// namesRubyClass reports whether Puppet would load a class to answer for a Runtime type.
func (t *dataType) namesRubyClass() bool {
	return t.name == "ruby" && !t.isLookupContext() && isQualifiedName(t.text, 'A')
}

// isLookupContext reports whether t stands for Puppet::LookupContext, which in Puppet is an Object type.
func (t *dataType) isLookupContext() bool { return t.kind == kRuntime && t.text == LookupContextClass }

// takesText compares String, Enum and Pattern types.
func (t *dataType) takesText(o *dataType) bool {
	switch {
	case t.equal(o):
		return true
	case t.kind == kEnum && len(t.words) > 0:
		return o.exact && t.hasWord(o.text) || len(o.words) > 0 && (t.flag || !o.flag) && every(o.words, t.hasWord)
	case t.kind == kPattern && len(t.regexps) > 0:
		return o.exact && t.matches(o.text) || len(o.words) > 0 && every(o.words, t.matches)
	case t.exact:
		return len(o.words) == 1 && !o.flag
	case t.bounded:
		return t.bounds.covers(o.length())
	}
	return true
}

// length returns the sizes of the strings that a String, Enum or Pattern type allows.
func (t *dataType) length() bounds {
	switch {
	case t.exact:
		return exactly(utf8.RuneCountInString(t.text))
	case t.kind == kString:
		return t.bounds
	case len(t.words) == 0:
		return anySize
	}
	sizes := between(math.MaxInt64, 0)
	for _, word := range t.words {
		sizes = sizes.join(exactly(utf8.RuneCountInString(word)))
	}
	return sizes
}

// count returns the sizes that Collection and Array see in a collection type.
func (t *dataType) count() bounds {
	switch {
	case t.kind == kStruct:
		return exactly(len(t.fields))
	case t.kind == kTuple && !t.bounded:
		return exactly(len(t.parts))
	}
	return t.bounds
}

func (a assumptions) arrayTakes(t, o *dataType) bool {
	switch o.kind {
	case kArray:
		return t.bounds.covers(o.bounds) && a.takes(t.elem, o.elem)
	case kTuple:
		return t.bounds.covers(o.count()) && every(o.parts, func(part *dataType) bool { return a.takes(t.elem, part) })
	}
	return false
}

func (a assumptions) tupleTakes(t, o *dataType) bool {
	switch {
	case o.kind != kTuple && o.kind != kArray, !t.bounds.covers(o.bounds):
		return false
	case len(t.parts) == 0:
		return true
	case o.kind == kArray:
		return every(t.parts[:min(int64(len(t.parts)), o.bounds.max)], func(part *dataType) bool { return a.takes(part, o.elem) })
	case len(o.parts) == 0:
		return t.bounds.min == 0
	}
	for i, part := range o.parts {
		if !a.takes(t.at(i), part) {
			return false
		}
	}
	return true
}

func (a assumptions) hashTakes(t, o *dataType) bool {
	switch o.kind {
	case kHash:
		return t.bounds.covers(o.bounds) && a.takes(t.key, o.key) && a.takes(t.elem, o.elem)
	case kStruct:
		return t.bounds.has(len(o.fields)) &&
			every(o.fields, func(f field) bool { return t.key.has(value.String(f.name), 0) && a.takes(t.elem, f.value) })
	}
	return false
}

func (a assumptions) structTakes(t, o *dataType) bool {
	counted := 0
	switch o.kind {
	case kStruct:
		return every(t.fields, func(f field) bool {
			other := o.field(f.name)
			if other == nil {
				return f.optional
			}
			counted++
			return (f.optional || !other.optional) && a.takes(f.value, other.value)
		}) && counted == len(o.fields)
	case kHash:
		return every(t.fields, func(f field) bool {
			if f.optional {
				return true
			}
			counted++
			return a.takes(f.value, o.elem) && a.takes(bare[kString], o.key)
		}) && between(int64(counted), int64(len(t.fields))).covers(o.bounds)
	}
	return false
}

func every[T any](items []T, holds func(T) bool) bool {
	for _, item := range items {
		if !holds(item) {
			return false
		}
	}
	return true
}

func orElse(t, fallback *dataType) *dataType {
	if t == nil {
		return fallback
	}
	return t
}
