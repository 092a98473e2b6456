package types

import (
	"slices"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// Instance reports whether v is of this type. For the types that parameters
// commonly have, it does not allocate.
func (t *dataType) Instance(v value.Value) bool { return t.has(v, 0) }

// has is Instance. Depth counts the aliases passed, as only they can recur.
func (t *dataType) has(v value.Value, depth int) bool {
	switch t.kind {
	case kAny, kUnit:
		return true
	case kUndef:
		return value.IsUndef(v)
	case kString:
		text, ok := v.(value.String)
		return ok && t.hasText(string(text))
	case kEnum:
		text, ok := v.(value.String)
		return ok && t.hasWord(string(text))
	case kPattern:
		text, ok := v.(value.String)
		return ok && t.matches(string(text))
	case kInteger:
		if n, ok := v.(value.Int); ok {
			return t.bounds.min <= int64(n) && int64(n) <= t.bounds.max
		}
		return t.hasHuge(v)
	case kFloat:
		x, ok := v.(value.Float)
		return ok && t.min <= float64(x) && float64(x) <= t.max
	case kBoolean:
		b, ok := v.(value.Bool)
		return ok && (!t.exact || t.flag == bool(b))
	case kOptional:
		return value.IsUndef(v) || t.elem != nil && t.elem.has(v, depth)
	case kNotUndef:
		return !value.IsUndef(v) && (t.elem == nil || t.elem.has(v, depth))
	case kVariant:
		for _, part := range t.parts {
			if part.has(v, depth) {
				return true
			}
		}
		return false
	case kAlias:
		budget.CheckNesting(depth)
		if t.tangled {
			return new(guard).has(t, v, 0)
		}
		return t.elem.has(v, depth+1)
	case kArray, kTuple:
		array, ok := v.(*value.Array)
		if ok && len(array.Items) >= worthRemembering {
			return t.hasLarge(v, depth)
		}
		return ok && t.hasItems(array.Items, depth)
	case kHash:
		hash, ok := v.(*value.Hash)
		if ok && hash.Len() >= worthRemembering {
			return t.hasLarge(v, depth)
		}
		return ok && t.hasEntries(hash.Content(), depth)
	case kStruct:
		hash, ok := v.(*value.Hash)
		return ok && t.hasFields(hash, depth)
	}
	return t.hasOther(value.OrUndef(v), depth)
}

func (t *dataType) hasOther(v value.Value, depth int) bool {
	switch t.kind {
	case kDefault:
		return value.IsDefault(v)
	case kNumeric:
		return isNumber(v)
	case kScalarData:
		return isScalarData(v)
	case kScalar:
		switch v.(type) {
		case *value.Regexp, Timespan, Timestamp, SemVer, SemVerRange:
			return true
		}
		return isScalarData(v)
	case kCollection:
		switch v := v.(type) {
		case *value.Array:
			return t.bounds.has(len(v.Items))
		case *value.Hash:
			return t.bounds.has(v.Len())
		}
	case kRegexp:
		re, ok := v.(*value.Regexp)
		return ok && (t.regexps == nil || value.Same(t.regexps[0], re))
	case kBinary:
		return v.Kind() == value.KindBinary
	case kSensitive:
		secret, ok := v.(*value.Sensitive)
		return ok && t.elem.has(secret.Value, depth)
	case kType:
		return t.hasType(v)
	case kIterable:
		if t.elem == nil || t.elem.kind == kAny || t.elem.takes(anyType) {
			return canIterate(v)
		}
		return t.takes(infer(v, depth))
	case kIterator:
		iterator, ok := v.(*value.Iterator)
		return ok && (t.elem == nil || iterator.Element != nil && t.elem.takes(of(iterator.Element)))
	case kInit:
		return t.canInitialize(v)
	case kRuntime:
		opaque, ok := v.(*value.Opaque)
		return ok && (t.isLookupContext() && t.name == "ruby" && opaque.Class == t.text || t.takes(infer(v, depth)))
	case kObject:
		return t.hasObject(v)
	case kTimespan, kTimestamp, kSemVer, kSemVerRange, kURI:
		return t.hasRich(v)
	}
	return false
}

func isNumber(v value.Value) bool {
	switch v := v.(type) {
	case value.Int:
		return true
	case value.Float:
		return v <= 0 || v > 0 // NaN lies in no range
	}
	return hugeInteger(v) != nil
}

func isScalarData(v value.Value) bool {
	switch v.(type) {
	case value.String, value.Int, value.Bool, value.Float:
		return true
	}
	return hugeInteger(v) != nil
}

// hugeInteger returns v if it is an integer beyond 64 bits, which Ruby and data files can make.
func hugeInteger(v value.Value) *value.Opaque {
	if opaque, ok := v.(*value.Opaque); ok && opaque.Class == "Integer" {
		return opaque
	}
	return nil
}

func (t *dataType) hasHuge(v value.Value) bool {
	huge := hugeInteger(v)
	if huge != nil && huge.Text[0] == '-' {
		return !t.bounds.hasMin
	}
	return huge != nil && !t.bounds.hasMax
}

func (t *dataType) hasText(text string) bool {
	switch {
	case t.exact:
		return text == t.text
	case t.bounds.min <= 1 && t.bounds.has(len(text)): // no need to count characters
		return true
	}
	return t.bounds.has(utf8.RuneCountInString(text))
}

func (t *dataType) hasWord(text string) bool {
	if !t.flag && len(t.words) > 16 {
		_, found := slices.BinarySearch(t.words, text)
		return found
	}
	for _, word := range t.words {
		if word == text || t.flag && value.EqualFold(word, text) {
			return true
		}
	}
	return false
}

func (t *dataType) matches(text string) bool {
	for _, re := range t.regexps {
		value.String(text).RequireText()
		if re.Match(text) {
			return true
		}
	}
	return len(t.regexps) == 0
}

func (t *dataType) hasItems(items []value.Value, depth int) bool {
	switch {
	case !t.bounds.has(len(items)):
		return false
	case t.kind == kTuple:
		for i := 0; i < len(items) && t.parts != nil; i++ {
			if !t.at(i).has(items[i], depth) {
				return false
			}
		}
	case t.elem.kind != kAny:
		for _, item := range items {
			if !t.elem.has(item, depth) {
				return false
			}
		}
	}
	return true
}

func (t *dataType) hasEntries(entries []value.Entry, depth int) bool {
	if !t.bounds.has(len(entries)) {
		return false
	}
	if t.key.kind != kAny || t.elem.kind != kAny {
		for _, entry := range entries {
			if !t.key.has(entry.Key, depth) || !t.elem.has(entry.Value, depth) {
				return false
			}
		}
	}
	return true
}

func (t *dataType) hasFields(hash *value.Hash, depth int) bool {
	if model, _ := value.ModelOf(hash); model != nil {
		hash = model.(*value.Hash) // which spares it its unfolding
	}
	found := 0
	for _, f := range t.fields {
		switch v := hash.Field(f.name); {
		case v == nil && f.optional:
		case v == nil || !f.value.has(v, depth):
			return false
		default:
			found++
		}
	}
	return found == hash.Len()
}

func (t *dataType) hasType(v value.Value) bool {
	declineRubyClass(v)
	other, ok := v.(value.Type)
	if !ok || t.elem == nil {
		return ok
	}
	if ref, ok := other.(*value.Ref); ok {
		switch class := ref.IsClass() && !ref.Plain; t.elem.kind {
		case kCatalogEntry:
			return true
		case kClass, kResource:
			return class == (t.elem.kind == kClass) && t.elem.names(ref.Type, ref.Title, ref.HasTitle)
		}
	}
	return t.elem.takes(of(other))
}

// declineRubyClass is for where Puppet takes a class or a module of Ruby's for a type. Elsewhere it is
// harmless, and many a function ends with one by chance.
func declineRubyClass(v value.Value) {
	if opaque, ok := v.(*value.Opaque); ok && (opaque.Class == "Class" || opaque.Class == "Module") {
		panic(diag.Decline("a class or module of Ruby's as a type"))
	}
}

// names reports whether a Class or Resource type covers another of its own kind.
func (t *dataType) names(typeName, title string, titled bool) bool {
	return (t.name == "" || value.EqualFold(t.name, typeName)) && (!t.exact || titled && t.text == title)
}
