package types

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// Mismatch says why v is not an instance of t, as the end of a sentence about
// v: "expects an Integer, got String". It never shows what a Sensitive holds.
func Mismatch(t value.Type, v value.Value) string {
	return of(t).mismatch(value.OrUndef(v), "", 0)
}

// Assert unwinds unless v is an instance of t. Subject says what v is.
func Assert(subject string, t value.Type, v value.Value) {
	if !t.Instance(v) {
		panic(Wanting(diag.Errorf(diag.Compile, "%s %s", subject, Mismatch(t, v)).Raising("Puppet::Pops::Types::TypeAssertionError"), t, v))
	}
}

// mismatch follows the fault into v. Path is the way there, such as ['a'][0].
func (t *dataType) mismatch(v value.Value, path string, depth int) string {
	at := ""
	if path != "" {
		at = " at " + path
	}
	meant := t.alternativesFor(v)
	if len(meant) == 1 && depth < maxAliasChain {
		if text := meant[0].mismatchInside(v, path, at, depth+1); text != "" {
			return text
		}
	}
	if name := Unresolved(t); name != "" {
		return fmt.Sprintf("expects %s%s, but there is no type %s", t.expectation(), at, name)
	}
	got, hint := value.TypeName(v), ""
	if len(meant) > 0 {
		got = show(v)
	}
	if text, ok := v.(value.String); ok && len(meant) == 1 && meant[0].kind == kEnum {
		hint = suggestion(string(text), meant[0].words)
	}
	return fmt.Sprintf("expects %s%s, got %s%s", t.expectation(), at, got, hint)
}

// alternativesFor returns the branches of t that are about values of v's sort.
func (t *dataType) alternativesFor(v value.Value) (found []*dataType) {
	sort := t.kind
	switch t.kind {
	case kAlias, kOptional, kNotUndef, kVariant:
		if t.tangled {
			return nil
		}
		for _, part := range append(slices.Clip(t.parts), t.elem) {
			if part != nil {
				found = append(found, part.alternativesFor(v)...)
			}
		}
		return found
	case kEnum, kPattern:
		sort = kString
	case kStruct:
		sort = kHash
	}
	if bare[sort].has(v, 0) {
		return []*dataType{t}
	}
	return nil
}

func (t *dataType) mismatchInside(v value.Value, path, at string, depth int) string {
	wrongSize := func(count int, noun string) string {
		if !t.bounded && t.kind != kTuple || t.bounds.has(count) {
			return ""
		}
		return fmt.Sprintf("expects %s%s, got %d", describeCount(t.bounds, noun), at, count)
	}
	switch v := v.(type) {
	case value.String:
		if t.kind == kString {
			return wrongSize(utf8.RuneCountInString(string(v)), "character")
		}
	case *value.Array:
		for i, item := range v.Items {
			elem := t.elem
			if len(t.parts) > 0 {
				elem = t.at(i)
			}
			if elem != nil && t.bounds.has(len(v.Items)) && !elem.has(item, 0) {
				return elem.mismatch(item, fmt.Sprintf("%s[%d]", path, i), depth)
			}
		}
		return wrongSize(len(v.Items), "element")
	case *value.Hash:
		if text := t.mismatchEntries(v, path, at, depth); text != "" {
			return text
		}
		return wrongSize(v.Len(), "key")
	}
	return ""
}

func (t *dataType) mismatchEntries(hash *value.Hash, path, at string, depth int) string {
	for _, entry := range hash.Entries() {
		elem := t.elem
		if name, _ := entry.Key.(value.String); t.kind == kStruct {
			f := t.field(string(name))
			if f == nil {
				names := mapped(t.fields, func(f field) string { return f.name })
				return fmt.Sprintf("does not allow the key %s%s%s", show(entry.Key), at, suggestion(string(name), names))
			}
			elem = f.value
		}
		if t.key != nil && !t.key.has(entry.Key, 0) {
			return fmt.Sprintf("expects each key%s to be %s, got %s", at, t.key.expectation(), show(entry.Key))
		}
		if elem != nil && !elem.has(entry.Value, 0) {
			return elem.mismatch(entry.Value, path+"["+show(entry.Key)+"]", depth)
		}
	}
	for _, f := range t.fields {
		if !f.optional && hash.Field(f.name) == nil {
			return "needs the key " + value.Quote(f.name) + at
		}
	}
	return ""
}

func (t *dataType) expectation() string {
	text := shorten(t.brief(), 200)
	if t.kind == kAlias && Named(t.name) == nil {
		text += " (" + shorten(t.elem.brief(), 200) + ")"
	}
	if strings.IndexByte("AEIO", text[0]) >= 0 || t.kind == kUndef {
		return "an " + text
	}
	return "a " + text
}

// show returns a scalar or a type in short, and only the type of anything else.
func show(v value.Value) string {
	switch v := v.(type) {
	case value.String:
		return value.Quote(shorten(string(v), 80))
	case value.Int, value.Float, value.Bool, value.Type, *value.Regexp, Timespan, Timestamp, SemVer:
		return shorten(value.Text(v), 80)
	case *value.Sensitive:
		return "Sensitive[" + value.TypeName(v.Value) + "]"
	}
	return value.TypeName(v)
}

func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func suggestion(word string, known []string) string {
	if nearest := diag.Nearest(word, slices.Values(known)); nearest != "" {
		return "; did you mean " + value.Quote(nearest) + "?"
	}
	return ""
}
