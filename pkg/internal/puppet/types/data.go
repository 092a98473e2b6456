package types

import (
	"fmt"
	"math"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/value"
)

// The keys by which a hash in a catalog stands for a value that JSON lacks.
const (
	typeKey  = "__ptype"
	valueKey = "__pvalue"
)

// ToData returns v as a catalog carries it: only undef, booleans, numbers,
// strings, arrays, and hashes with string keys. With rich set, other values
// become tagged hashes; without it they become strings. Each value that loses
// its type that way is reported to lossy, which may be nil.
func ToData(v value.Value, rich bool, lossy func(message string)) value.Value {
	return encoder{rich: rich, lossy: lossy, written: new(int)}.encode(v, 0)
}

type encoder struct {
	rich  bool
	lossy func(string)
	// written counts the bytes of new text, since one long value may stand many times in a short one.
	written *int
	// wrapped is set inside a Sensitive or an object, where Puppet does not turn references into text.
	wrapped bool
}

func (e encoder) text(text string) value.Value {
	*e.written += len(text)
	budget.CheckCatalog(*e.written)
	return value.String(text)
}

func tagged(typeName string, content value.Value) *value.Hash {
	hash := value.NewHash(2)
	hash.PutField(typeKey, value.String(typeName))
	if content != nil {
		hash.PutField(valueKey, content)
	}
	return hash
}

func (e encoder) encode(v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.String, value.Int, value.Bool, value.Float, value.UndefValue:
		return v
	case *value.Array:
		return value.NewArray(mapped(v.Items, func(item value.Value) value.Value { return e.encode(item, depth+1) })...)
	case *value.Hash:
		return e.hash(v, depth+1)
	case *value.Sensitive:
		e.wrapped = true
		return tagged("Sensitive", e.encode(v.Value, depth+1))
	case *value.Ref:
		if v.Plain && e.wrapped {
			panic(diag.Decline("a reference from a parameter inside a Sensitive or an object in a catalog"))
		} else if v.Plain {
			return value.String(v.String())
		}
	case *value.Opaque:
		if hugeInteger(v) != nil {
			return v
		} else if v.Class == "Symbol" {
			return value.String(v.Text)
		}
		declineRubyClass(v)
		return e.stringify(v)
	}
	if !e.rich {
		return e.stringify(v)
	}
	return e.tag(v, depth+1)
}

func (e encoder) stringify(v value.Value) value.Value {
	if e.lossy != nil {
		e.lossy(fmt.Sprintf("a catalog cannot carry this %s, so it becomes a String", value.TypeName(v)))
	}
	if v.Kind() == value.KindRegexp {
		return e.text(value.Text(v))
	}
	return e.text(value.RubyText(v))
}

func (e encoder) hash(hash *value.Hash, depth int) value.Value {
	entries := mapped(hash.Entries(), func(entry value.Entry) value.Entry {
		if ref, ok := entry.Key.(*value.Ref); ok && ref.Plain {
			entry.Key = value.String(ref.String())
		}
		return value.Entry{Key: entry.Key, Value: e.encode(entry.Value, depth)}
	})
	if e.rich && !every(entries, func(entry value.Entry) bool {
		return entry.Key.Kind() == value.KindString && entry.Key != value.String(typeKey)
	}) {
		var flat []value.Value
		for _, entry := range entries {
			flat = append(flat, e.encode(entry.Key, depth), entry.Value)
		}
		return tagged("Hash", value.NewArray(flat...))
	}
	plain := value.NewHash(len(entries))
	for _, entry := range entries {
		if entry.Key.Kind() != value.KindString {
			entry.Key = e.stringify(entry.Key)
		}
		plain.Put(entry.Key, entry.Value)
	}
	return plain
}

func (e encoder) tag(v value.Value, depth int) value.Value {
	switch v := v.(type) {
	case value.DefaultValue:
		return tagged("Default", nil)
	case *value.Regexp:
		return tagged("Regexp", value.String(regexpSource(v)))
	case *value.Iterator:
		diag.Failf("a catalog cannot carry an Iterator; turn it into an Array first")
	case value.Type:
		return e.record(of(v).record(), depth)
	case record:
		return e.record(v, depth)
	case *Instance, *value.Deferred:
		e.wrapped = true
		object := asInstance(v)
		attributes, _ := object.of.object.positional()
		return e.record(record{object.of.name, mapped(attributes, func(a attribute) slot {
			return slot{a.name, object.attribute(a.name), a.fallback}
		})}, depth)
	}
	return tagged(value.TypeName(v), e.text(value.Text(v)))
}

// record is an object, or a type seen as one, with its attributes in the order of its constructor.
type record struct {
	typeName string
	slots    []slot
}

type slot struct {
	name            string
	value, fallback value.Value
}

func (record) Kind() value.Kind { return value.KindOpaque }

func (e encoder) record(r record, depth int) value.Value {
	slots := r.slots
	for len(slots) > 0 && slots[len(slots)-1].fallback != nil && value.RubyEqual(slots[len(slots)-1].fallback, slots[len(slots)-1].value) {
		slots = slots[:len(slots)-1]
	}
	hash := tagged(r.typeName, nil)
	for _, s := range slots {
		hash.PutField(s.name, e.encode(s.value, depth))
	}
	return hash
}

func (t *dataType) record() record {
	r := record{typeName: "Pcore::" + kindNames[t.kind] + "Type"}
	always := func(name string, v value.Value) { r.slots = append(r.slots, slot{name, v, nil}) }
	maybe := func(name string, present bool, v value.Value) {
		r.slots = append(r.slots, slot{name, pick(present, v, value.Undef), value.Undef})
	}
	unlessAny := func(name string, part *dataType) { r.slots = append(r.slots, slot{name, part, anyType}) }
	size := func() { maybe("size_type", t.bounded, integerIn(t.bounds)) }
	switch t.kind {
	case kInteger:
		maybe("from", t.bounds.hasMin, value.Int(t.bounds.min))
		maybe("to", t.bounds.hasMax, value.Int(t.bounds.max))
	case kFloat:
		maybe("from", !math.IsInf(t.min, -1), value.Float(t.min))
		maybe("to", !math.IsInf(t.max, 1), value.Float(t.max))
	case kTimespan, kTimestamp:
		for i, end := range []*span.Span{t.from, t.to} {
			at := *pick(end == nil, &span.Span{}, end)
			maybe(pick(i == 0, "from", "to"), end != nil, pick[value.Value](t.kind == kTimespan, Timespan{at}, Timestamp{at}))
		}
	case kString:
		maybe("size_type_or_value", t.exact || t.bounded, pick[value.Value](t.exact, value.String(t.text), integerIn(t.bounds)))
	case kEnum:
		always("values", value.Strings(t.words))
		maybe("case_insensitive", t.flag, value.Bool(true))
	case kRegexp:
		maybe("pattern", t.regexps != nil, value.String(strings.Join(mapped(t.regexps, regexpSource), "")))
	case kPattern:
		always("patterns", value.NewArray(mapped(t.regexps, func(re *value.Regexp) value.Value { return infer(re, 0) })...))
	case kSemVer:
		maybe("ranges", t.ranges != nil, value.NewArray(t.parameters()...))
	case kURI:
		maybe("parameters", t.uri != nil, t.uri)
	case kCollection:
		size()
	case kArray:
		unlessAny("element_type", t.elem)
		size()
	case kHash:
		unlessAny("key_type", t.key)
		unlessAny("value_type", t.elem)
		size()
	case kTuple, kVariant:
		always("types", value.NewArray(asValues(t.parts)...))
		size()
	case kStruct:
		always("elements", value.NewArray(mapped(t.fields, func(f field) value.Value {
			return record{"Pcore::StructElement", []slot{{"key_type", f.keyType(), nil}, {"value_type", f.value, nil}}}
		})...))
	case kOptional, kNotUndef, kType, kIterable, kIterator:
		maybe("type", t.elem != nil, t.elem)
	case kClass:
		maybe("class_name", t.exact, value.String(t.text))
	case kResource:
		maybe("type_name", t.name != "", value.String(t.name))
		maybe("title", t.exact, value.String(t.text))
	case kReference:
		always("type_string", value.String(t.text))
	case kAlias:
		if t.elem.contains(t) {
			diag.Failf("a catalog cannot carry the type %s, which refers to itself", t.name)
		}
		always("name", value.String(t.name))
		always("type_expr", value.Undef)
		always("resolved_type", t.elem)
	case kInit, kCallable, kRuntime, kObject, kTypeSet:
		panic(diag.Decline("the type %s as a value in a catalog", kindNames[t.kind]))
	}
	return r
}

func (t *dataType) contains(part *dataType) bool {
	seen := map[*dataType]bool{}
	t.walk(seen, func(*dataType) {})
	return seen[part]
}

// FromData undoes ToData for rich data.
func FromData(env Env, v value.Value) value.Value { return env.decode(v, 0) }

func (e Env) decode(v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *value.Array:
		return value.NewArray(mapped(v.Items, func(item value.Value) value.Value { return e.decode(item, depth+1) })...)
	case *value.Hash:
		decoded := v.WithValues(func(entry value.Entry) value.Value { return e.decode(entry.Value, depth+1) })
		if typeName, ok := v.Field(typeKey).(value.String); ok {
			decoded.Delete(value.String(typeKey))
			return e.untag(string(typeName), decoded)
		}
		return decoded
	}
	return v
}

func (e Env) untag(typeName string, attributes *value.Hash) value.Value {
	content := attributes.Field(valueKey)
	switch {
	case typeName == "Default":
		return value.Default
	case typeName == "Sensitive":
		return &value.Sensitive{Value: value.OrUndef(content)}
	case typeName == "Hash":
		return hashFromList(e, []value.Value{value.OrUndef(content)})
	case typeName == "LocalRef", typeName == "Symbol", strings.HasPrefix(typeName, "Pcore::"):
		panic(diag.Decline("reading a %s from rich data", typeName))
	case content == nil:
		content = attributes
	}
	return New(e, must(Parse(typeName, e.Resolve)), []value.Value{content})
}
