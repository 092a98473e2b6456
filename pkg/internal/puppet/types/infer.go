package types

import (
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/puppet/value"
)

// Infer returns v's type, with one common type for the elements of a collection.
func Infer(v value.Value) value.Type { return measured(infer(nameable(v), 0)).public() }

// InferDetailed returns v's type, with a Tuple for an array and a Struct for a hash.
func InferDetailed(v value.Value) value.Type { return measured(inferDetailed(nameable(v), 0)).public() }

// Generalize returns t without its limits on values and sizes.
func Generalize(t value.Type) value.Type { return of(t).generalize().public() }

// nameable returns v, or declines if it holds something of Ruby's whose type only serves for a mismatch here.
func nameable(v value.Value) value.Value {
	var check func(v value.Value, depth int)
	check = func(v value.Value, depth int) {
		budget.CheckNesting(depth)
		switch v := v.(type) {
		case *value.Opaque:
			if hugeInteger(v) != nil || v.Class == "" || v.Class == LookupContextClass {
				panic(diag.Decline("the type of a lookup context, an integer beyond 64 bits or an object of a class without a name"))
			}
		case *value.Sensitive:
			check(v.Value, depth+1)
		case *value.Array:
			for _, item := range v.Items {
				check(item, depth+1)
			}
		case *value.Hash:
			for _, entry := range v.Content() {
				check(entry.Key, depth+1)
				check(entry.Value, depth+1)
			}
		}
	}
	check(v, 0)
	return v
}

func infer(v value.Value, depth int) *dataType {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.String:
		return literal(string(v))
	case value.Int:
		return integerIn(between(int64(v), int64(v)))
	case value.Float:
		return floatIn(float64(v), float64(v))
	case value.Bool:
		return &dataType{kind: kBoolean, exact: true, flag: bool(v)}
	case value.DefaultValue:
		return bare[kDefault]
	case value.Binary:
		return bare[kBinary]
	case *value.Regexp:
		return &dataType{kind: kRegexp, regexps: []*value.Regexp{v}}
	case *value.Sensitive:
		return wrap(kSensitive, infer(v.Value, depth+1))
	case *value.Deferred:
		return deferredType
	case *value.Iterator:
		return wrap(kIterator, asType(v.Element))
	case *value.Opaque:
		if hugeInteger(v) != nil {
			return bare[kInteger]
		}
		declineRubyClass(v)
		return &dataType{kind: kRuntime, name: "ruby", text: v.Class}
	case *value.Array:
		return arrayOf(commonOf(v.Items, depth)).sized(exactly(len(v.Items)))
	case *value.Hash:
		keys, values := columns(v)
		return hashOf(commonOf(keys, depth), commonOf(values, depth)).sized(exactly(v.Len()))
	case value.Type:
		return wrap(kType, of(v))
	case rich:
		return v.dataType()
	}
	return undefType
}

func inferDetailed(v value.Value, depth int) *dataType {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *value.Array:
		if len(v.Items) > 0 {
			return tupleOf(detailsOf(v.Items, depth)...)
		}
	case *value.Hash:
		keys, values := columns(v)
		if len(keys) == 0 {
			break
		}
		details := detailsOf(values, depth)
		if !every(keys, filledText.Instance) {
			return hashOf(variantOf(detailsOf(keys, depth)...), variantOf(details...)).sized(exactly(len(keys)))
		}
		fields := make([]field, len(keys))
		for i, key := range keys {
			fields[i] = field{name: string(key.(value.String)), value: details[i]}
		}
		return &dataType{kind: kStruct, fields: fields}
	case SemVer:
		return &dataType{kind: kSemVer, rare: &rare{ranges: []semver.Range{semver.Between(v.Version, v.Version, false)}}}
	}
	return infer(v, depth)
}

func columns(hash *value.Hash) (keys, values []value.Value) {
	for _, entry := range hash.Entries() {
		keys, values = append(keys, entry.Key), append(values, entry.Value)
	}
	return keys, values
}

func detailsOf(items []value.Value, depth int) []*dataType {
	return mapped(items, func(item value.Value) *dataType { return inferDetailed(item, depth+1) })
}

func commonOf(items []value.Value, depth int) *dataType {
	t := undefType
	for i := 0; i < len(items); {
		// An Enum takes a row of strings in one step.
		var words []string
		for ; i < len(items) && len(t.words) > 1 && items[i].Kind() == value.KindString; i++ {
			words = append(words, string(items[i].(value.String)))
		}
		if words != nil {
			t = enumOf(append(words, t.words...), false)
		} else {
			t, i = common(t, infer(items[i], depth+1)), i+1
		}
	}
	return t
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// common returns a type that covers a and b, except that it overlooks Undef.
func common(a, b *dataType) *dataType {
	switch {
	case a == nil || a.kind == kUndef:
		return b
	case b == nil || b.kind == kUndef:
		return a
	case a.kind == kUnit:
		return b
	case b.kind == kUnit, a.takes(b):
		return a
	case b.takes(a):
		return b
	}
	if t := commonOfKin(a, b); t != nil {
		return t
	}
	for _, wide := range []*dataType{bare[kNumeric], bare[kScalarData], bare[kScalar], dataAlias, richData} {
		if wide.takes(a) && wide.takes(b) {
			return wide
		}
	}
	return anyType
}

// commonOfKin returns nil unless a and b are related closely.
func commonOfKin(a, b *dataType) *dataType {
	switch {
	case a.kind == kString && b.kind == kEnum:
		a, b = b, a
		fallthrough
	case a.kind == kEnum && b.kind == kString:
		if !b.exact {
			return bare[kEnum]
		}
		return enumOf(append(slices.Clone(a.words), b.text), false)
	case a.kind != b.kind:
		return nil
	}
	switch a.kind {
	case kArray:
		return arrayOf(common(a.elem, b.elem))
	case kHash:
		return hashOf(common(a.key, b.key), common(a.elem, b.elem))
	case kInteger:
		return integerIn(a.bounds.join(b.bounds))
	case kFloat:
		return floatIn(min(a.min, b.min), max(a.max, b.max))
	case kString:
		if a.exact && b.exact {
			return enumOf([]string{a.text, b.text}, false)
		} else if a.bounded && b.bounded {
			return a.sized(a.bounds.join(b.bounds))
		}
		return bare[kString]
	case kEnum:
		return enumOf(slices.Concat(a.words, b.words), false)
	case kPattern:
		return patternOf(slices.Concat(a.regexps, b.regexps))
	case kVariant:
		return variantOf(a, b)
	case kType:
		return wrap(kType, common(a.elem, b.elem))
	case kResource:
		if a.name == b.name {
			return &dataType{kind: kResource, name: a.name}
		}
		return bare[kResource]
	case kClass, kRegexp, kCallable:
		return bare[a.kind]
	}
	return nil
}

// enumOf takes over words.
func enumOf(words []string, ignoreCase bool) *dataType {
	slices.Sort(words)
	return &dataType{kind: kEnum, words: slices.Compact(words), flag: ignoreCase}
}

func patternOf(regexps []*value.Regexp) *dataType {
	t := &dataType{kind: kPattern}
	for _, re := range regexps {
		if !hasRegexp(t.regexps, re) {
			t.regexps = append(t.regexps, re)
		}
	}
	return t
}

func (t *dataType) generalize() *dataType {
	switch t.kind {
	case kInteger, kFloat, kString, kBoolean, kCollection, kTimespan, kTimestamp, kURI:
		return bare[t.kind]
	case kEnum:
		if len(t.words) == 0 {
			return bare[kString]
		}
		return bare[kString].sized(t.length())
	case kArray:
		return arrayOf(t.elem.generalize())
	case kHash:
		if t.equal(emptyHash) {
			return t
		}
		return hashOf(t.key.generalize(), t.elem.generalize())
	case kVariant:
		return variantOf(mapped(t.parts, (*dataType).generalize)...)
	}
	return t.rebuild((*dataType).generalize)
}

// rebuild returns t with change applied to each type directly in it. Aliases and objects stay as they are.
func (t *dataType) rebuild(change func(*dataType) *dataType) *dataType {
	if t.kind == kAlias || t.kind == kObject {
		return t
	}
	apply := func(part *dataType) *dataType {
		if part == nil {
			return nil
		}
		return change(part)
	}
	changed := *t
	changed.elem, changed.key, changed.parts = apply(t.elem), apply(t.key), mapped(t.parts, change)
	changed.fields = mapped(t.fields, func(f field) field { return field{f.name, f.optional, change(f.value)} })
	if t.kind == kCallable {
		changed.rare = &rare{params: apply(t.params), block: apply(t.block)}
	}
	return &changed
}
