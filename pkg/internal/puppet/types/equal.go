package types

import (
	"slices"

	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/value"
)

// EqualType reports whether two types are written alike. That is how they compare
// inside collections and as keys. The operator == is looser: see Compare.
func (t *dataType) EqualType(other value.Type) bool {
	o, ok := other.(*dataType)
	return ok && t.equal(o)
}

func (t *dataType) among(list []*dataType) bool { return slices.ContainsFunc(list, t.equal) }

// equal allows nil on either side.
func (t *dataType) equal(o *dataType) bool {
	if t == o || t == nil || o == nil {
		return t == o
	}
	if t.kind != o.kind || t.exact != o.exact || t.flag != o.flag || t.bounded != o.bounded || t.text != o.text {
		return false
	}
	switch t.kind {
	case kAlias:
		return t.name == o.name
	case kResource, kRuntime:
		return value.EqualFold(t.name, o.name)
	case kInteger, kString, kCollection, kArray, kHash, kTuple:
		return t.bounds == o.bounds && t.elem.equal(o.elem) && t.key.equal(o.key) && slices.EqualFunc(t.parts, o.parts, (*dataType).equal)
	case kFloat:
		return t.min == o.min && t.max == o.max
	case kEnum:
		return slices.Equal(t.words, o.words)
	case kPattern, kRegexp:
		return len(t.regexps) == len(o.regexps) && every(t.regexps, func(re *value.Regexp) bool { return hasRegexp(o.regexps, re) })
	case kVariant:
		return len(t.parts) == len(o.parts) && every(t.parts, func(part *dataType) bool { return part.among(o.parts) })
	case kStruct:
		return slices.EqualFunc(t.fields, o.fields, func(f, g field) bool {
			return f.name == g.name && f.optional == g.optional && f.value.equal(g.value)
		})
	case kCallable:
		return t.params.equal(o.params) && t.block.equal(o.block) && t.elem.equal(o.elem)
	case kInit:
		return t.elem.equal(o.elem) && slices.EqualFunc(t.args, o.args, value.RubyEqual)
	case kTimespan, kTimestamp:
		return sameLimit(t.from, o.from) && sameLimit(t.to, o.to)
	case kSemVer:
		return slices.EqualFunc(t.ranges, o.ranges, func(r, s semver.Range) bool { return r.Canonical() == s.Canonical() })
	case kURI:
		return t.uri.Len() == o.uri.Len() && (t.uri.Len() == 0 || value.RubyEqual(t.uri, o.uri))
	case kObject:
		return t.sameObject(o) && slices.EqualFunc(t.args, o.args, value.RubyEqual)
	}
	return t.elem.equal(o.elem)
}

func sameLimit(a, b *span.Span) bool { return a == b || a != nil && b != nil && *a == *b }

func hasRegexp(list []*value.Regexp, re *value.Regexp) bool {
	return slices.ContainsFunc(list, func(other *value.Regexp) bool { return value.Same(other, re) })
}
