package types

// Values that are made up to fit a type, to stand in for data that is not at hand.

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

// MadeUp is part of each text that Example gives, unless the type leaves no room for it.
const MadeUp = "standin"

const (
	maxExampleDepth = 12
	maxExampleSize  = 1024
)

// Marks finds what Mark gives.
var Marks = regexp.MustCompile(MadeUp + `0[0-9a-f]{8}`)

// Mark returns the word of its own that the examples for a name hold. It is long enough for a password.
func Mark(name string) string {
	return fmt.Sprintf("%s0%08x", MadeUp, crc32.ChecksumIEEE([]byte(name)))
}

// Example makes up a value of all the types, or gives nil. The name, such as a key, chooses among those that fit.
func Example(name string, wanted ...value.Type) (found value.Value) {
	_ = diag.Catch(func() { // a type that cannot be asked has no example
		for _, t := range append(slices.Clip(wanted), Any) {
			if v := of(t).example(name, 0); v != nil && !slices.ContainsFunc(wanted, func(t value.Type) bool { return !t.Instance(v) }) {
				found = v
				return
			}
		}
	})
	return found
}

// textForms are what texts are often checked for, with % for the mark. Each has the last words of the names that suggest it.
var textForms = []struct{ text, words string }{
	{"%", ""},
	{"/srv/%", "path dir directory file home"},
	{"%.example.com", "host hostname fqdn server domain"},
	{"https://%.example.com", "url uri endpoint"},
	{"192.0.2.1", "ip ipv4 ip4 ipaddress address gateway iphostnumber"},
	{"2001:db8::1", "ipv6 ip6 ipaddress6 ip6hostnumber"},
	{"192.0.2.0/24", "cidr subnet network"},
	{"2001:db8::/64", ""},
	{"%@example.com", "email mail"},
	{"1.0.0", "version"},
	{"02:00:00:00:00:01", "mac macaddress"},
	{`C:\%`, ""},
	{"eth0", "interface iface nic primary"},
	{"1", "count cores"},
	{"%%%%", "sha2 sha256 checksum"},
}

func lastWord(name string) string {
	return strings.ToLower(name[strings.LastIndexAny(name, ":._-")+1:])
}

// ExampleTexts lists texts of many forms, with the one that a name suggests first.
func ExampleTexts(name string) (texts []string) {
	word := lastWord(name)
	for _, form := range textForms {
		if text := strings.ReplaceAll(form.text, "%", Mark(name)); slices.Contains(strings.Fields(form.words), word) {
			texts = slices.Insert(texts, 0, text)
		} else {
			texts = append(texts, text)
		}
	}
	return texts
}

// example is a best guess: the caller checks it.
func (t *dataType) example(name string, depth int) value.Value {
	if t == nil {
		t = anyType
	}
	depth++
	if depth > maxExampleDepth {
		return nil
	}
	switch t.kind {
	case kUndef:
		return value.Undef
	case kAny, kScalar, kScalarData:
		if slices.Contains([]string{"port", "uid", "gid"}, lastWord(name)) {
			return bare[kInteger].example(name, depth)
		}
		return t.exampleText(name)
	case kString, kEnum, kPattern:
		return t.exampleText(name)
	case kInteger, kNumeric:
		usual := int64(1)
		if lastWord(name) == "port" {
			usual = 8080
		}
		if t.kind == kInteger {
			usual = min(max(usual, t.bounds.min), t.bounds.max)
		}
		return value.Int(usual)
	case kFloat:
		return value.Float(min(max(1, t.min), t.max))
	case kBoolean:
		return value.Bool(t.exact && t.flag)
	case kSensitive:
		if inner := t.elem.example(name, depth); inner != nil {
			return &value.Sensitive{Value: inner}
		}
	case kAlias, kNotUndef:
		return t.elem.example(name, depth)
	case kOptional, kVariant:
		return t.exampleOfAny(name, depth)
	case kArray, kTuple, kCollection, kIterable:
		return t.exampleArray(name, depth)
	case kHash, kStruct:
		return t.exampleHash(name, depth)
	}
	return nil
}

// exampleOfAny takes undef last, as code seldom expects it of a key that must be there.
func (t *dataType) exampleOfAny(name string, depth int) (found value.Value) {
	parts := t.parts
	if t.kind == kOptional {
		parts = []*dataType{t.elem, undefType}
	}
	for _, part := range parts {
		if v := part.example(name, depth); v != nil && t.has(v, 0) {
			found = v
			if !value.IsUndef(v) {
				break
			}
		}
	}
	return found
}

func (t *dataType) exampleText(name string) value.Value {
	texts := slices.Concat(ExampleTexts(name), []string{MadeUp, t.text})
	if t.kind == kEnum && slices.Contains(t.words, "present") {
		texts = append(texts, "present")
	}
	texts = append(texts, t.words...)
	for _, pattern := range t.regexps {
		texts = append(texts, regex.Example(pattern.Source()))
	}
	if size := t.bounds.min; t.kind == kString && size <= maxExampleSize {
		texts = append(texts, strings.Repeat(Mark(name), maxExampleSize/len(MadeUp))[:min(max(size, 1), t.bounds.max)])
	}
	for _, text := range texts {
		if t.has(value.String(text), 0) {
			return value.String(text)
		}
	}
	return nil
}

func (t *dataType) exampleArray(name string, depth int) value.Value {
	var items []value.Value
	for i := range int(min(t.bounds.min, maxExampleSize>>depth+1)) {
		elem := t.elem
		if len(t.parts) > 0 {
			elem = t.at(i)
		}
		item := elem.example(strings.Repeat("_", i)+name, depth)
		if item == nil {
			return nil
		}
		items = append(items, item)
	}
	return value.NewArray(items...)
}

func (t *dataType) exampleHash(name string, depth int) value.Value {
	hash := value.NewHash(0)
	put := func(key, v value.Value) {
		if _, plain := key.(value.String); plain && v != nil {
			hash.Put(key, v)
		}
	}
	for _, f := range t.fields {
		if !f.optional {
			put(value.String(f.name), f.value.example(name+"."+f.name, depth))
		}
	}
	for i := range int(min(t.bounds.min, maxExampleSize>>depth+1)) {
		if t.kind == kHash {
			put(t.key.example(strings.Repeat("_", i)+name, depth), t.elem.example(name, depth))
		}
	}
	return hash
}

// ExampleJSON writes an example, or plain data. A Sensitive is written as in a catalog.
func ExampleJSON(v value.Value) string {
	var parts []string
	switch v := v.(type) {
	case value.Int, value.Float, value.Bool:
		return value.RubyText(v)
	case value.String:
		text, _ := json.Marshal(string(v)) // a string always can be
		return string(text)
	case *value.Sensitive:
		return `{"__ptype": "Sensitive", "__pvalue": ` + ExampleJSON(v.Value) + "}"
	case *value.Array:
		for _, item := range v.Items {
			parts = append(parts, ExampleJSON(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Hash:
		for _, entry := range v.Entries() {
			parts = append(parts, ExampleJSON(value.String(value.Text(entry.Key)))+": "+ExampleJSON(entry.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}

// FromExample restores the Sensitives of a value that was read from ExampleJSON.
func FromExample(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Array:
		return value.NewArray(mapped(v.Items, FromExample)...)
	case *value.Hash:
		if inner := v.Field("__pvalue"); inner != nil && v.Field("__ptype") == value.String("Sensitive") {
			return &value.Sensitive{Value: FromExample(inner)}
		}
		return v.WithValues(func(entry value.Entry) value.Value { return FromExample(entry.Value) })
	}
	return v
}

// Wanting returns a copy of err that is coded WrongType, for a value that is no instance of t.
func Wanting(err *diag.Error, t value.Type, v value.Value) *diag.Error {
	wanted, got := of(t).innermostMisfit(value.OrUndef(v), 0)
	coded := err.Coded(diag.WrongType, "")
	if text, ok := got.(value.String); ok {
		coded.Subject = Marks.FindString(string(text))
	} else if value.IsUndef(got) {
		coded.Subject = diag.GotUndef
	}
	if example := Example("", wanted.public()); example != nil {
		coded.Wanted = ExampleJSON(example)
	}
	return coded
}

// innermostMisfit follows the fault into v, as long as one entry of it is to blame.
func (t *dataType) innermostMisfit(v value.Value, depth int) (*dataType, value.Value) {
	meant := t.alternativesFor(v)
	if len(meant) != 1 || depth > maxExampleDepth {
		return t, v
	}
	switch outer := meant[0]; v := v.(type) {
	case *value.Array:
		for _, item := range v.Items {
			if outer.elem != nil && !outer.elem.has(item, 0) {
				return outer.elem.innermostMisfit(item, depth+1)
			}
		}
	case *value.Hash:
		for _, entry := range v.Entries() {
			elem := outer.elem
			if name, ok := entry.Key.(value.String); ok && outer.field(string(name)) != nil {
				elem = outer.field(string(name)).value
			}
			if elem != nil && !elem.has(entry.Value, 0) {
				return elem.innermostMisfit(entry.Value, depth+1)
			}
		}
	}
	return t, v
}
