package semver

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Range is a set of versions. It remembers the text that it was written as.
type Range struct {
	spans []span // never empty
	text  string
}

// span is a run of versions. Min and Max stand for the open ends.
type span struct {
	low, high         Version
	skipLow, skipHigh bool
	exact             bool // only low itself, with the same build
	all               bool // "*", which admits prereleases too
}

var (
	everything = span{low: Min, high: Max, all: true}
	nothing    = below(Min)
)

func atLeast(v Version) span       { return span{low: v, high: Max} }
func below(v Version) span         { return span{low: Min, high: v, skipHigh: true} }
func atMost(v Version) span        { return span{low: Min, high: v} }
func exactly(v Version) span       { return span{low: v, high: v, exact: true} }
func until(low, high Version) span { return span{low: low, high: high, skipHigh: true} }

const (
	wildSyntax    = `([xX*]|` + numberSyntax + `)`
	partialSyntax = wildSyntax + `(?:\.` + wildSyntax + `(?:\.` + wildSyntax + qualifierSyntax + `)?)?`
)

var (
	operatorGap  = regexp.MustCompile(`([><=~^])(?:\s+|v)`)
	alternatives = regexp.MustCompile(`\s*\|\|\s*`)
	blanks       = regexp.MustCompile(`\s+`)
	hyphenated   = regexp.MustCompile(`^(` + partialSyntax + `)\s+-\s+(` + partialSyntax + `)$`)
	comparison   = regexp.MustCompile(`^(<=|>=|~>|~=|[<>=~^])?` + partialSyntax + `$`)
)

// ParseRange reads a range, such as ">=1.2 <2 || ^3.1.0".
func ParseRange(text string) (Range, error) {
	parts := split(alternatives, operatorGap.ReplaceAllString(text, "$1"))
	if len(parts) == 0 {
		return Range{[]span{everything}, "*"}, nil
	}
	var spans []span
	for _, part := range parts {
		s, inhabited, err := parseSpan(part)
		if err != nil {
			return Range{}, fmt.Errorf("%q is not a version range: %w", text, err)
		}
		if inhabited {
			spans = append(spans, s)
		}
	}
	return newRange(spans, text), nil
}

// split is Ruby's split, which drops empty fields at the end.
func split(separator *regexp.Regexp, text string) []string {
	fields := separator.Split(text, -1)
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

func parseSpan(text string) (s span, inhabited bool, err error) {
	if match := hyphenated.FindStringSubmatch(text); match != nil {
		low, _, err := fromMatch(match[1:])
		if err != nil {
			return s, false, err
		}
		high, _, err := fromMatch(match[7:])
		s, inhabited = atLeast(low).intersect(atMost(high))
		return s, inhabited, err
	}
	for i, word := range split(blanks, text) {
		next, err := parseComparison(word)
		switch {
		case err != nil:
			return s, false, err
		case i == 0:
			s, inhabited = next, true
		case inhabited:
			s, inhabited = s.intersect(next)
		}
	}
	return s, inhabited, nil
}

func parseComparison(word string) (span, error) {
	match := comparison.FindStringSubmatch(word)
	if match == nil {
		return span{}, fmt.Errorf("cannot read %q", word)
	}
	operator := match[1]
	v, given, err := fromMatch(match[1:])
	switch {
	case err != nil:
		return span{}, err
	case operator == ">=":
		return atLeast(v), nil
	case operator == "<":
		return below(v), nil
	case given == 0 && operator == ">":
		return nothing, nil
	case given == 0 && (operator == "<=" || operator == "^"):
		return span{}, fmt.Errorf("%q needs a major version", word)
	case given == 0:
		return everything, nil
	}
	next := v.nextMinor()
	switch given {
	case 1:
		v, next = Version{Major: v.Major}, v.nextMajor()
	case 2:
		v = Version{Major: v.Major, Minor: v.Minor}
	}
	switch complete := given == 3; {
	case operator == ">" && complete:
		return span{low: v, high: Max, skipLow: true}, nil
	case operator == ">":
		return atLeast(next), nil
	case operator == "<=" && complete:
		return atMost(v), nil
	case operator == "<=":
		return below(next), nil
	case operator == "^" && v.Major > 0:
		return until(v, v.nextMajor()), nil
	case complete && (operator == "" || operator == "="):
		return exactly(v), nil
	}
	return until(v, next), nil
}

// Between returns the range from low to high. Its text has the ends the wrong
// way round, as Puppet's has.
func Between(low, high Version, excludeHigh bool) Range {
	upper, text := atMost(high), fmt.Sprintf("%s - %s", high, low)
	if excludeHigh {
		upper, text = below(high), fmt.Sprintf(">=%s <%s", high, low)
	}
	if s, inhabited := atLeast(low).intersect(upper); inhabited {
		return newRange([]span{s}, text)
	}
	return newRange(nil, text)
}

func newRange(spans []span, text string) Range {
	for count := 0; count != len(spans); {
		count, spans = len(spans), coalesce(spans, span.union)
	}
	if len(spans) == 0 {
		spans = []span{nothing}
	}
	return Range{spans, text}
}

// coalesce joins, from the last item backwards, each item with all that it touches.
func coalesce[T any](items []T, join func(a, b T) (T, bool)) []T {
	var joined []T
	for len(items) > 0 {
		last, rest := items[len(items)-1], items[:len(items)-1]
		items = nil
		for _, item := range rest {
			if both, ok := join(last, item); ok {
				last = both
			} else {
				items = append(items, item)
			}
		}
		joined = append(joined, last)
	}
	slices.Reverse(joined)
	return joined
}

func (s span) holds(v Version) bool {
	if s.exact {
		return v.Equal(s.low)
	}
	low, high := v.Compare(s.low), v.Compare(s.high)
	return (low > 0 || low == 0 && !s.skipLow) && (high < 0 || high == 0 && !s.skipHigh)
}

// admits is holds, but a prerelease counts only if an end is a prerelease of the same version.
func (s span) admits(v Version) bool {
	names := func(end Version) bool { return !end.stable() && end.compareNumbers(v) == 0 }
	return s.holds(v) && (v.stable() || s.all || names(s.low) || names(s.high))
}

func (s span) intersect(t span) (span, bool) {
	if s.all {
		return t, true
	}
	for _, pair := range [][2]span{{s, t}, {t, s}} {
		if order := pair[0].low.Compare(pair[1].high); order >= 0 {
			return exactly(pair[0].low), order == 0 && !pair[0].skipLow && !pair[1].skipHigh
		}
	}
	first, last := t, t
	if order := s.low.Compare(t.low); order > 0 || order == 0 && s.skipLow {
		first = s
	}
	if order := s.high.Compare(t.high); order < 0 || order == 0 && s.skipHigh {
		last = s
	}
	return spanning(first, last), true
}

func (s span) union(t span) (span, bool) {
	switch {
	case s.all:
		return s, true
	case s.holds(t.low) || t.holds(s.low):
		first, last := t, t
		if order := s.low.Compare(t.low); order < 0 || order == 0 && !s.skipLow {
			first = s
		}
		if order := s.high.Compare(t.high); order > 0 || order == 0 && !s.skipHigh {
			last = s
		}
		return spanning(first, last), true
	case s.adjoins(t):
		return spanning(s, t), true
	case t.adjoins(s):
		return spanning(t, s), true
	}
	return s, false
}

func (s span) adjoins(next span) bool {
	if s.skipHigh {
		return !next.skipLow && s.high.Equal(next.low)
	}
	return !next.skipLow && s.high.nextPatch().Equal(next.low)
}

func spanning(first, last span) span {
	return span{low: first.low, skipLow: first.skipLow, high: last.high, skipHigh: last.skipHigh, exact: first.exact && last.exact && first.low.Equal(last.low)}
}

func (s span) String() string {
	switch {
	case s.all:
		return "*"
	case s.exact:
		return s.low.String()
	case s.skipHigh && s.high.Equal(Min):
		return "<0.0.0"
	}
	low, high := ">=", "<="
	if s.skipLow {
		low = ">"
	}
	if s.skipHigh {
		high = "<"
	}
	low, high = low+s.low.String(), high+s.high.String()
	switch {
	case s.high.Equal(Max):
		return low
	case s.low.Equal(Min):
		return high
	}
	return low + " " + high
}

// String returns the text that the range was made from.
func (r Range) String() string { return r.text }

// Canonical returns the range in plain comparisons. Equal ranges give the same text.
func (r Range) Canonical() string {
	parts := make([]string, len(r.spans))
	for i, s := range r.spans {
		parts[i] = s.String()
	}
	return strings.Join(parts, " || ")
}

// Contains reports whether v is in the range.
func (r Range) Contains(v Version) bool {
	return slices.ContainsFunc(r.spans, func(s span) bool { return s.admits(v) })
}

// Contiguous reports whether the range has no gaps. Covers and Merge need such ranges.
func (r Range) Contiguous() bool { return len(r.spans) == 1 }

// Covers reports whether the ends of inner lie within those of r.
func (r Range) Covers(inner Range) bool {
	out, in := r.spans[0], inner.spans[0]
	return out.low.Compare(in.low) <= 0 &&
		(out.high.Compare(in.high) > 0 || out.high.Equal(in.high) && (!out.skipHigh || in.skipHigh))
}

// Merge joins the ranges that overlap or touch, as the type SemVer[...] does.
func Merge(ranges []Range) []Range {
	return coalesce(ranges, func(a, b Range) (Range, bool) {
		s, t := a.spans[0], b.spans[0]
		touch := s.skipHigh && s.high.Equal(t.low) || t.skipHigh && t.high.Equal(s.low)
		if !touch && !a.Contains(t.low) && !b.Contains(s.low) {
			return a, false
		}
		low, last := s.low, t
		if t.low.Compare(low) < 0 {
			low = t.low
		}
		if order := s.high.Compare(t.high); order > 0 || order == 0 && !s.skipHigh {
			last = s
		}
		// When both ends are open, Puppet forgets that unless the first range reaches as far.
		forgotten := !touch && s.skipHigh && s.high.Compare(t.high) < 0
		return Between(low, last.high, last.skipHigh && !forgotten), true
	})
}
