package types

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

// Access returns t[args]: a type, or for a resource type or Class with several
// titles an array of references. It does not keep args. A reference that has a
// title already reads a parameter from the catalog, which is the caller's job.
func Access(t value.Type, args []value.Value) value.Value {
	if ref, ok := t.(*value.Ref); ok {
		return references(ref, args)
	}
	return measured(of(t).with(args)).public()
}

// arguments are what stands in brackets after a type.
type arguments struct {
	base *dataType
	list []value.Value
}

func (a arguments) need(least, most int) {
	if count := len(a.list); count < least || count > most {
		diag.Failf("%s[] takes %s, got %d", a.base.label(), describeCount(between(int64(least), int64(most)), "parameter"), count)
	}
}

func (a arguments) refuse(v value.Value, wanted string) {
	diag.Failf("%s[] expects %s, got %s", a.base.label(), wanted, value.TypeName(v))
}

func (a arguments) dataType(v value.Value) *dataType {
	t := asType(v)
	if t == nil {
		a.refuse(v, "a type")
	} else if isPlain(v) {
		diag.Failf("%s[] expects a type, which a reference from a parameter no longer is", a.base.label())
	}
	return t
}

func isPlain(v value.Value) bool {
	ref, ok := v.(*value.Ref)
	return ok && ref.Plain
}

func (a arguments) text(v value.Value) string {
	text, ok := v.(value.String)
	if !ok {
		a.refuse(v, "a String")
	}
	return string(text)
}

// bounds reads a minimum and perhaps a maximum, either of which may be default.
func (a arguments) bounds(list []value.Value) bounds {
	b := unbounded
	for i, v := range list {
		switch n, ok := v.(value.Int); {
		case ok && i == 0:
			b.min, b.hasMin = int64(n), true
		case ok:
			b.max, b.hasMax = int64(n), true
		case !value.IsDefault(v):
			a.refuse(v, "an Integer or default")
		}
	}
	a.ordered(b.min <= b.max)
	return b
}

func (a arguments) ordered(holds bool) {
	if !holds {
		diag.Failf("the minimum of %s[] is above its maximum", a.base.label())
	}
}

// limit gives t the size that list holds, if any: two limits, one, or an Integer type.
func (a arguments) limit(t *dataType, list []value.Value) *dataType {
	if len(list) == 0 {
		return t
	}
	if size := asType(list[0]); len(list) == 1 && size != nil && size.kind == kInteger {
		return t.sized(size.bounds)
	}
	return t.sized(a.bounds(list))
}

const many = math.MaxInt

func (t *dataType) with(list []value.Value) *dataType {
	if t.kind != kStruct && t.kind != kCallable && t.kind != kInit {
		list = value.Flatten(list)
	}
	switch a := (arguments{t, list}); t.kind {
	case kInteger:
		a.need(1, 2)
		return integerIn(a.bounds(list))
	case kString, kCollection:
		a.need(1, 2)
		return a.limit(bare[t.kind], list)
	case kFloat:
		return a.float()
	case kBoolean:
		a.need(1, 1)
		if list[0].Kind() != value.KindBool {
			a.refuse(list[0], "true or false")
		}
		return infer(list[0], 0)
	case kEnum:
		return a.enum()
	case kPattern, kRegexp:
		return a.pattern()
	case kArray, kHash:
		return a.container()
	case kTuple:
		tuple := a.tuple(list)
		if len(tuple.parts) == 0 {
			diag.Failf("Tuple[] needs the type of at least one element")
		}
		return tuple
	case kStruct:
		return a.structure()
	case kVariant:
		a.need(1, many)
		return variantOf(mapped(list, a.dataType)...)
	case kOptional, kNotUndef, kSensitive, kType, kIterable, kIterator:
		return a.wrapper()
	case kInit:
		a.need(1, many)
		return &dataType{kind: kInit, elem: a.dataType(list[0]), rare: &rare{args: slices.Clone(list[1:])}}
	case kCallable:
		return a.callable()
	case kRuntime:
		a.need(2, 2)
		return &dataType{kind: kRuntime, name: a.text(list[0]), text: a.text(list[1])}
	case kTimespan, kTimestamp:
		return a.timeRange()
	case kSemVer:
		return a.versions()
	case kURI:
		return a.uri()
	case kObject:
		return a.object()
	case kTypeSet:
		panic(diag.Decline("TypeSet"))
	case kReference:
		diag.Failf("there is no resource type or data type %s", t.text)
	}
	panic(diag.Errorf(diag.Compile, "%s takes no parameters", t.label()))
}

func (a arguments) float() *dataType {
	a.need(1, 2)
	ends := [2]float64{math.Inf(-1), math.Inf(1)}
	for i, v := range a.list {
		if number, ok := value.AsFloat(v); ok {
			ends[i] = number
		} else if !value.IsDefault(v) {
			a.refuse(v, "a number or default")
		}
	}
	a.ordered(ends[0] <= ends[1])
	return floatIn(ends[0], ends[1])
}

func (a arguments) enum() *dataType {
	a.need(1, many)
	ignoreCase, flagged := a.list[len(a.list)-1].(value.Bool)
	if flagged {
		a.list = a.list[:len(a.list)-1]
		a.need(1, many)
	}
	return enumOf(mapped(a.list, a.text), bool(ignoreCase))
}

func (a arguments) pattern() *dataType {
	a.need(1, many)
	if a.base.kind == kRegexp {
		a.need(1, 1)
	}
	var regexps []*value.Regexp
	for _, v := range a.list {
		switch t := asType(v); {
		case v.Kind() == value.KindString:
			regexps = append(regexps, value.NewRegexp(a.text(v)))
		case v.Kind() == value.KindRegexp:
			regexps = append(regexps, v.(*value.Regexp))
		case t == nil || a.base.kind == kRegexp || t.kind != kPattern && t.kind != kRegexp:
			a.refuse(v, "a regular expression or a String")
		case t.kind == kRegexp && t.regexps == nil:
			regexps = append(regexps, value.NewRegexp(""))
		default:
			regexps = append(regexps, t.regexps...)
		}
	}
	t := patternOf(regexps)
	t.kind = a.base.kind
	return t
}

func (a arguments) container() *dataType {
	list := a.list
	switch hash := a.base.kind == kHash; {
	case len(list) == 2 && !hash && asType(list[0]) == nil,
		len(list) == 2 && list[0].Kind() == value.KindInt && list[1].Kind() == value.KindInt:
		return a.limit(bare[a.base.kind], list)
	case hash:
		a.need(2, 4)
		if len(list) == 3 && value.IsUndef(list[2]) {
			list = []value.Value{list[0], list[1], value.Default}
		}
		return a.limit(hashOf(a.dataType(list[0]), a.dataType(list[1])), list[2:])
	}
	a.need(1, 3)
	return a.limit(arrayOf(a.dataType(list[0])), list[1:])
}

// tuple reads types, and after them up to two limits.
func (a arguments) tuple(list []value.Value) *dataType {
	count := len(list)
	for count > 0 && count > len(list)-2 && (list[count-1].Kind() == value.KindInt || value.IsDefault(list[count-1])) {
		count--
	}
	return a.limit(tupleOf(mapped(list[:count], pick(a.base.kind == kCallable, typeFor, a.dataType))...), list[count:])
}

func (a arguments) structure() *dataType {
	a.need(1, 1)
	members, ok := a.list[0].(*value.Hash)
	if !ok {
		a.refuse(a.list[0], "a Hash")
	}
	return &dataType{kind: kStruct, fields: mapped(members.Entries(), func(entry value.Entry) field {
		f := field{value: typeFor(entry.Value)}
		key := asType(entry.Key)
		if name, ok := entry.Key.(value.String); ok && name != "" {
			f.name, f.optional = string(name), f.value.takes(undefType)
			return f
		}
		if key != nil && (key.kind == kOptional || key.kind == kNotUndef) {
			f.optional, key = key.kind == kOptional, key.elem
		}
		if key == nil || key.kind != kString || !key.exact {
			diag.Failf("a key of Struct[] must be a name, Optional[name] or NotUndef[name], got %s", value.Inspect(entry.Key))
		}
		f.name = key.text
		return f
	})}
}

// typeFor is how Puppet reads a value where it does not insist on a type.
func typeFor(v value.Value) *dataType {
	switch v := v.(type) {
	case value.Type:
		if !isPlain(v) {
			return of(v)
		}
	case value.String:
		return &dataType{kind: kRuntime, name: "ruby", text: string(v)}
	}
	return infer(v, 0).generalize()
}

func (a arguments) wrapper() *dataType {
	k := a.base.kind
	if k == kNotUndef && len(a.list) == 0 {
		return bare[k]
	}
	a.need(1, 1)
	if text, ok := a.list[0].(value.String); ok && (k == kOptional || k == kNotUndef) {
		return wrap(k, literal(string(text)))
	}
	return wrap(k, a.dataType(a.list[0]))
}

func (a arguments) callable() *dataType {
	a.need(1, many)
	t, list := &dataType{kind: kCallable, rare: &rare{}}, a.list
	if params, ok := list[0].(*value.Array); ok {
		a.need(2, 2)
		if result := a.dataType(list[1]); result.kind != kAny {
			t.elem = result
		}
		list = params.Items
	}
	if last := len(list) - 1; last >= 0 && asType(list[last]).isCallable(0) {
		t.block, list = asType(list[last]), list[:last]
	}
	if t.params = a.tuple(list); t.params.parts == nil && t.params.bounded && t.params.bounds.max > 0 {
		t.params = tupleOf(bare[kUnit]).sized(t.params.bounds)
	}
	return t
}

// isCallable reports whether t, which may be nil, can be the type of a block.
func (t *dataType) isCallable(depth int) bool {
	switch {
	case t == nil || depth > maxAliasChain:
		return false
	case t.kind == kOptional, t.kind == kAlias:
		return t.elem.isCallable(depth + 1)
	case t.kind == kVariant:
		return every(t.parts, func(part *dataType) bool { return part.isCallable(depth + 1) })
	}
	return t.kind == kCallable
}

// references is Access for Resource, a resource type or Class.
func references(base *value.Ref, args []value.Value) value.Value {
	if len(args) == 0 || base.HasTitle {
		diag.Failf("%s[] needs a title", base)
	}
	typeName := base.Type
	if typeName == "" {
		if ref, ok := args[0].(*value.Ref); ok && len(args) == 1 && ref.HasTitle && !ref.Plain && !ref.IsClass() {
			return ref
		}
		if typeName, args = resourceTypeName(args[0]), args[1:]; len(args) == 0 {
			return &value.Ref{Type: typeName}
		}
	}
	if title, ok := args[0].(value.String); ok && len(args) == 1 {
		return reference(typeName, string(title))
	}
	refs := make([]value.Value, 0, len(args))
	for _, title := range value.Flatten(args) {
		if text, ok := title.(value.String); ok {
			refs = append(refs, reference(typeName, string(text)))
		} else if !value.IsUndef(title) {
			diag.Failf("a title in %s[] must be a String, got %s", typeName, value.TypeName(title))
		}
	}
	if len(args) == 1 && value.IsUndef(args[0]) {
		return value.Undef
	}
	return value.NewArray(refs...)
}

func reference(typeName, title string) *value.Ref {
	if typeName != "Class" {
		return value.NewRef(typeName, title)
	}
	name := strings.TrimPrefix(rubyfmt.Downcase(title), "::")
	if !isQualifiedName(name, 'a') {
		diag.Failf("%s is not a valid name for a class", value.Quote(title))
	}
	return value.NewRef(typeName, name)
}

func resourceTypeName(v value.Value) string {
	name := ""
	switch v := v.(type) {
	case *value.Ref:
		if !v.IsClass() && !v.Plain {
			name = v.Type
		}
	case value.String:
		if name = string(v); name != "" && (name[0] < 'A' || name[0] > 'Z') {
			name = value.Capitalize(name)
		}
	}
	if !isQualifiedName(name, 'A') {
		diag.Failf("Resource[] expects a resource type or its name, got %s", value.Inspect(v))
	}
	return name
}

// isQualifiedName reports whether each segment of name is a word that starts in the case of alphabet.
func isQualifiedName(name string, alphabet byte) bool {
	for segment := range strings.SplitSeq(strings.TrimPrefix(name, "::"), "::") {
		if segment == "" || segment[0] < alphabet || segment[0] > alphabet+25 {
			return false
		}
		for _, c := range []byte(segment) {
			if c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
				return false
			}
		}
	}
	return true
}

func describeCount(b bounds, noun string) string {
	last, text := b.max, fmt.Sprintf("%d to %d", b.min, b.max)
	switch {
	case b.min == b.max:
		text = fmt.Sprint(b.min)
	case b.max == math.MaxInt64:
		last, text = b.min, fmt.Sprint("at least ", b.min)
	case b.min == 0:
		text = fmt.Sprint("at most ", b.max)
	}
	if last != 1 {
		noun += "s"
	}
	return text + " " + noun
}
