package value

import (
	"strings"
	"unsafe"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/rubyfmt"
)

// RawStrings remembers which of a compile's strings are in Ruby's binary
// encoding, as the result of Base64.decode64 is. To a manifest they are strings
// like any other, but a catalog shows them as Binary. They are known by the
// address of their bytes, so a String needs no room for the mark.
type RawStrings struct{ lengths map[*byte]int }

// Any reports whether there is such a string at all, which is rare.
func (r *RawStrings) Any() bool { return r.lengths != nil }

// New returns a raw copy of text, which must not be empty.
func (r *RawStrings) New(text string) String {
	if r.lengths == nil {
		r.lengths = map[*byte]int{}
	}
	text = strings.Clone(text)
	r.lengths[unsafe.StringData(text)] = len(text)
	return String(text)
}

// Has reports whether s came from New.
func (r *RawStrings) Has(s String) bool {
	return s != "" && r.lengths[unsafe.StringData(string(s))] == len(s)
}

// After reports whether a string that is being joined is raw once it has part.
// Ruby takes the encoding of a part that is not ASCII, or else of the first.
func (r *RawStrings) After(raw, first bool, part Value) bool {
	if text, ok := part.(String); ok && (first || !rubyfmt.IsASCII(string(text))) {
		return r.Has(text)
	}
	return raw
}

// AsBinary returns v with a Binary in place of each raw string.
func (r *RawStrings) AsBinary(v Value) Value { return r.asBinary(v, 0) }

func (r *RawStrings) asBinary(v Value, depth int) Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case String:
		if r.Has(v) {
			return Binary(v)
		}
	case *Sensitive:
		return &Sensitive{r.asBinary(v.Value, depth+1)}
	case *Array:
		items := make([]Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = r.asBinary(item, depth+1)
		}
		return &Array{Items: items}
	case *Hash:
		return v.WithValues(func(entry Entry) Value { return r.asBinary(entry.Value, depth+1) })
	}
	return v
}
