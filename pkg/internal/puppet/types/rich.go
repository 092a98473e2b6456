package types

import (
	"cmp"
	"math/big"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/types/uri"
	"troupe/pkg/internal/puppet/value"
)

// rich is a value of a type that this package defines.
type rich interface {
	value.Rich
	dataType() *dataType
}

type (
	// SemVer is a semantic version.
	SemVer struct{ semver.Version }
	// SemVerRange is a set of versions.
	SemVerRange struct{ semver.Range }
	// URI is a parsed URI.
	URI struct{ uri.URI }
)

// Kind makes a SemVer a value.
func (SemVer) Kind() value.Kind { return value.KindRich }

// Kind makes a SemVerRange a value.
func (SemVerRange) Kind() value.Kind { return value.KindRich }

// Kind makes a URI a value.
func (URI) Kind() value.Kind { return value.KindRich }

// TypeName returns "SemVer".
func (SemVer) TypeName() string { return "SemVer" }

// TypeName returns "SemVerRange".
func (SemVerRange) TypeName() string { return "SemVerRange" }

// TypeName returns "URI".
func (URI) TypeName() string { return "URI" }

// Equal reports whether other is the same version, with the same build.
func (v SemVer) Equal(other value.Value) bool {
	w, ok := other.(SemVer)
	return ok && v.Version.Equal(w.Version)
}

// Equal reports whether other holds the same versions.
func (r SemVerRange) Equal(other value.Value) bool {
	s, ok := other.(SemVerRange)
	return ok && r.Canonical() == s.Canonical()
}

// Equal reports whether other is the same URI, but for the case of its host.
func (u URI) Equal(other value.Value) bool {
	v, ok := other.(URI)
	return ok && u.Normal() == v.Normal()
}

func (SemVer) dataType() *dataType      { return bare[kSemVer] }
func (SemVerRange) dataType() *dataType { return bare[kSemVerRange] }

func (u URI) dataType() *dataType {
	pattern := value.NewHash(0)
	for _, name := range uriParts {
		switch part := u.part(name); {
		case value.IsUndef(part), part == value.String("") && (name == "host" || name == "path"):
		case name == "host":
			pattern.PutField(name, value.String(u.Normal().Host.Text))
		case name != "port":
			pattern.PutField(name, part)
		case !u.HasDefaultPort() || u.Scheme.Text != "http" && u.Scheme.Text != "https":
			pattern.PutField(name, value.String(value.Text(part)))
		}
	}
	return uriMatching(pattern)
}

var uriParts = []string{"scheme", "userinfo", "host", "port", "path", "query", "fragment", "opaque"}

// part returns nil for a name that is not in uriParts.
func (u URI) part(name string) value.Value {
	part, known := map[string]uri.Part{
		"scheme": u.Scheme, "userinfo": u.Userinfo, "host": u.Host, "port": {}, "path": u.VisiblePath(),
		"query": u.Query, "fragment": u.Fragment, "opaque": u.Opaque,
	}[name]
	switch {
	case !known:
		return nil
	case name == "port" && u.Port != uri.NoPort:
		return value.Int(u.Port)
	case !part.Present:
		return value.Undef
	}
	return value.String(part.Text)
}

func uriMatching(pattern *value.Hash) *dataType {
	if pattern.Len() == 0 {
		return bare[kURI]
	}
	return &dataType{kind: kURI, rare: &rare{uri: pattern}}
}

// must returns result, unless err unwinds the compile.
func must[T any](result T, err error) T {
	diag.Check(err)
	return result
}

func (a arguments) uri() *dataType {
	a.need(1, 1)
	if text, ok := a.list[0].(value.String); ok {
		parsed := must(uri.Parse(string(text)))
		if !parsed.Scheme.Present {
			diag.Failf("URI[] expects a URI with a scheme, got %s", show(text))
		}
		return URI{parsed}.dataType()
	}
	pattern, ok := a.list[0].(*value.Hash)
	if !ok {
		a.refuse(a.list[0], "a String or a Hash")
	}
	for _, entry := range pattern.Entries() {
		name, allowed := a.text(entry.Key), partPattern
		if name == "port" {
			allowed = portPattern
		}
		if (URI{}).part(name) == nil {
			diag.Failf("a URI has no part %s", show(entry.Key))
		}
		Assert("the "+name+" of URI[]", allowed, entry.Value)
	}
	return uriMatching(pattern)
}

// What may stand for a part of a URI or an Error, in the parameters of its type.
var (
	portPattern = variantOf(undefType, integerIn(anySize), wrap(kType, bare[kNotUndef]), wrap(kType, undefType))
	partPattern = variantOf(undefType, bare[kString], bare[kRegexp], wrap(kType, bare[kNotUndef]), wrap(kType, undefType))
)

func (a arguments) versions() *dataType {
	a.need(1, many)
	return semVerIn(mapped(a.list, func(v value.Value) semver.Range {
		if r, ok := v.(SemVerRange); ok {
			return r.Range
		}
		return must(semver.ParseRange(a.text(v)))
	}))
}

func semVerIn(ranges []semver.Range) *dataType {
	if len(ranges) > 1 {
		ranges = semver.Merge(contiguous(ranges))
	}
	return &dataType{kind: kSemVer, rare: &rare{ranges: ranges}}
}

func contiguous(ranges []semver.Range) []semver.Range {
	if !every(ranges, semver.Range.Contiguous) {
		panic(diag.Decline("comparing or joining SemVer types whose ranges have gaps"))
	}
	return ranges
}

func (t *dataType) hasRich(v value.Value) bool {
	switch v := v.(type) {
	case Timespan:
		return t.kind == kTimespan && t.spans(&v.Span, &v.Span)
	case Timestamp:
		return t.kind == kTimestamp && t.spans(&v.Since, &v.Since)
	case SemVerRange:
		return t.kind == kSemVerRange
	case SemVer:
		return t.kind == kSemVer && (t.ranges == nil || !every(t.ranges, func(r semver.Range) bool { return !r.Contains(v.Version) }))
	case URI:
		return t.kind == kURI && every(t.uri.Entries(), func(part value.Entry) bool { return fits(v.part(value.Text(part.Key)), part.Value) })
	}
	return false
}

func (t *dataType) takesRich(o *dataType) bool {
	switch t.kind {
	case kSemVer:
		return t.ranges == nil || o.ranges != nil && every(contiguous(o.ranges), func(inner semver.Range) bool {
			return !every(contiguous(t.ranges), func(outer semver.Range) bool { return !outer.Covers(inner) })
		})
	case kURI:
		return every(t.uri.Entries(), func(part value.Entry) bool { return narrows(o.uri.Get(part.Key), part.Value) })
	}
	return t.spans(o.from, o.to)
}

func (t *dataType) spans(from, to *span.Span) bool {
	return (t.from == nil || from != nil && t.from.Compare(*from) <= 0) && (t.to == nil || to != nil && t.to.Compare(*to) >= 0)
}

// fits is how a case option matches, for the patterns that a type's parameter can hold.
func fits(v, pattern value.Value) bool {
	switch pattern := pattern.(type) {
	case *value.Regexp:
		text, ok := v.(value.String)
		return ok && pattern.Match(string(text))
	case value.Type:
		return pattern.Instance(v)
	}
	return value.Equal(v, pattern)
}

// narrows reports whether one type's parameter, which may be nil, lies within another's.
func narrows(inner, outer value.Value) bool {
	in, out := asType(inner), asType(outer)
	return inner != nil && (fits(inner, outer) || in != nil && out != nil && out.takes(in))
}

// Matches reports whether v matches a rich value that is an option of a case or
// a selector. For a SemVerRange it also answers "v in pattern" and "v =~ pattern".
func Matches(v value.Value, pattern value.Rich) bool {
	version, ok := v.(SemVer)
	if text, isText := v.(value.String); isText {
		parsed, err := semver.Parse(string(text))
		version, ok = SemVer{parsed}, err == nil
	}
	switch pattern := pattern.(type) {
	case SemVer:
		return ok && pattern.Equal(version)
	case SemVerRange:
		return ok && pattern.Contains(version.Version)
	}
	return value.Equal(v, pattern)
}

// Order compares numbers, versions and times. It reports false if they have no order.
func Order(a, b value.Value) (order int, ok bool) {
	switch a := a.(type) {
	case SemVer:
		b, ok := b.(SemVer)
		return a.Compare(b.Version), ok
	case Timespan:
		if b, ok := b.(Timespan); ok {
			return a.Compare(b.Span), true
		}
		return orderBySeconds(a.Span, b)
	case Timestamp:
		if b, ok := b.(Timestamp); ok {
			return a.Since.Compare(b.Since), true
		}
		return orderBySeconds(a.Since, b)
	case value.Int, value.Float:
		if length, ok := lengthOf(b); ok {
			order, ok := orderBySeconds(length, a)
			return -order, ok
		}
	}
	if !isNumber(a) || !isNumber(b) {
		return 0, false
	}
	m, smallLeft := a.(value.Int)
	if n, small := b.(value.Int); small && smallLeft {
		return cmp.Compare(m, n), true
	}
	return exactNumber(a).Cmp(exactNumber(b)), true
}

func exactNumber(number value.Value) *big.Float {
	if x, ok := number.(value.Float); ok {
		return big.NewFloat(float64(x))
	}
	return new(big.Float).SetInt(BigInteger(number))
}

func (u URI) join(relative value.Value) value.Value {
	if v := relative.Kind(); v != value.KindString && !bare[kURI].Instance(relative) {
		diag.Failf("only a URI or a String can be added to a URI, not %s", value.TypeName(relative))
	}
	if u.Scheme.Text == "ftp" { // Ruby mangles its path
		panic(diag.Decline("adding to a URI of the scheme ftp"))
	}
	return URI{must(u.Resolve(must(uri.Parse(value.Text(relative)))))}
}
