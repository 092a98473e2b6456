package types

import "troupe/pkg/internal/puppet/value"

// Regexps returns the expressions of a Regexp or Pattern type, or of a Variant
// of these, in order. It stops at any other type, and then reports false.
func Regexps(t value.Type) (all []*value.Regexp, complete bool) {
	d, ok := Unalias(t).(*dataType)
	switch {
	case !ok:
		return nil, false
	case d.kind == kPattern, d.kind == kRegexp && d.regexps != nil:
		return d.regexps, true
	case d.kind != kVariant:
		return nil, false
	}
	for _, part := range d.parts {
		if part.tangled {
			return all, false
		}
		more, complete := Regexps(part)
		all = append(all, more...)
		if !complete {
			return all, false
		}
	}
	return all, true
}
