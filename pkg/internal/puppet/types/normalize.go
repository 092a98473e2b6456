package types

import (
	"slices"

	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/rubyfmt"
)

// normalize simplifies the body of an alias, as Puppet does. It can change the
// meaning: Array[Any, 1] and Collection[1] lose their sizes.
func (t *dataType) normalize() *dataType {
	if t.kind == kCollection || t.kind == kArray && t.elem.kind == kAny {
		return bare[t.kind]
	}
	n := t.rebuild((*dataType).normalize)
	switch {
	case n.kind == kVariant:
		return normalVariant(n)
	case n.kind != kOptional && n.kind != kNotUndef, n.elem == nil:
		return n
	case n.elem.kind != n.kind && (n.elem.kind == kOptional || n.elem.kind == kNotUndef):
		return wrap(n.kind, n.elem.elem).normalize()
	case n.elem.takes(undefType) == (n.kind == kOptional):
		return n.elem
	}
	return n
}

func normalVariant(t *dataType) *dataType {
	optional := false
	var parts []*dataType
	for _, part := range t.parts {
		if part.kind == kOptional || part.kind == kUndef {
			optional, part = true, part.elem
		}
		if part != nil {
			parts = append(parts, part)
		}
	}
	if optional {
		return wrap(kOptional, variantOf(parts...)).normalize()
	}
	flat := variantOf(parts...)
	if flat.kind != kVariant {
		return flat
	}
	parts = flat.parts
	merge := func(chosen func(*dataType) bool, first bool, join func([]*dataType) []*dataType) {
		others := slices.DeleteFunc(slices.Clone(parts), chosen)
		if len(parts)-len(others) < 2 {
			return
		}
		joined := join(slices.DeleteFunc(slices.Clone(parts), func(part *dataType) bool { return !chosen(part) }))
		parts = slices.Concat(others, joined)
		if first {
			parts = slices.Concat(joined, others)
		}
	}
	is := func(k kind) func(*dataType) bool { return func(part *dataType) bool { return part.kind == k } }
	merge(is(kNotUndef), false, joinNotUndefs)
	merge(func(part *dataType) bool {
		return part.kind == kString && part.exact || len(part.words) > 0 && !part.flag
	}, false, joinEnums)
	merge(func(part *dataType) bool { return len(part.words) > 0 && part.flag }, false, joinEnums)
	merge(is(kPattern), false, joinPatterns)
	merge(is(kSemVer), true, joinVersions)
	merge(is(kInteger), true, joinRanges)
	merge(is(kFloat), true, joinRanges)
	if len(parts) == len(flat.parts) {
		return flat
	}
	return variantOf(parts...)
}

func joinNotUndefs(parts []*dataType) []*dataType {
	inner := mapped(parts, func(part *dataType) *dataType { return orElse(part.elem, anyType) })
	return []*dataType{wrap(kNotUndef, variantOf(inner...).normalize())}
}

func joinEnums(parts []*dataType) []*dataType {
	var words []string
	for _, part := range parts {
		words = append(words, part.words...)
		if part.exact {
			words = append(words, part.text)
		}
	}
	if parts[0].flag {
		words = mapped(words, rubyfmt.Downcase)
	}
	return []*dataType{enumOf(words, parts[0].flag)}
}

func joinPatterns(parts []*dataType) []*dataType {
	joined := parts[0]
	for _, part := range parts[1:] {
		joined = patternOf(slices.Concat(joined.regexps, part.regexps))
	}
	return []*dataType{joined}
}

func joinVersions(parts []*dataType) []*dataType {
	var ranges []semver.Range
	for _, part := range parts {
		ranges = append(ranges, part.ranges...)
	}
	return []*dataType{semVerIn(ranges)}
}

// joinRanges merges Integer or Float types that touch, starting from the last.
func joinRanges(parts []*dataType) (joined []*dataType) {
	for len(parts) > 0 {
		last, rest := parts[len(parts)-1], parts[:len(parts)-1]
		parts = nil
		for _, part := range rest {
			if last.touches(part) {
				last = commonOfKin(last, part)
			} else {
				parts = append(parts, part)
			}
		}
		joined = append(joined, last)
	}
	return joined
}

func (t *dataType) touches(o *dataType) bool {
	if t.kind == kFloat {
		return t.max >= o.min && o.max >= t.min
	}
	low, high := max(t.bounds.min, o.bounds.min), min(t.bounds.max, o.bounds.max)
	return low <= high || low-1 == high
}
