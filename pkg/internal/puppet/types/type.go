// Package types is Puppet's type system: the data types, the values that only
// they can make, and the conversions between values.
//
// A type never changes once it is defined, so goroutines may share it. Functions
// that return no error unwind with a *diag.Error, as the evaluator does. Where
// an answer looks odd, it is Puppet's: see pops/types in its source.
package types

import (
	"maps"
	"math"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/value"
)

type kind uint8

// The kinds of type. Those from kScalar to kSemVer are scalar, and those from
// kScalarData to kBoolean are scalar data.
const (
	kAny kind = iota
	kUnit
	kUndef
	kDefault
	kScalar
	kScalarData
	kNumeric
	kInteger
	kFloat
	kString
	kEnum
	kPattern
	kBoolean
	kRegexp
	kTimespan
	kTimestamp
	kSemVer
	kSemVerRange
	kBinary
	kURI
	kCollection
	kArray
	kHash
	kTuple
	kStruct
	kVariant
	kOptional
	kNotUndef
	kSensitive
	kType
	kIterable
	kIterator
	kInit
	kCallable
	kCatalogEntry
	kClass
	kResource
	kRuntime
	kTypeSet
	kReference
	kAlias
	kObject
	kindCount
)

var kindNames = [kindCount]string{
	"Any", "Unit", "Undef", "Default", "Scalar", "ScalarData", "Numeric", "Integer", "Float", "String", "Enum", "Pattern",
	"Boolean", "Regexp", "Timespan", "Timestamp", "SemVer", "SemVerRange", "Binary", "URI", "Collection", "Array", "Hash",
	"Tuple", "Struct", "Variant", "Optional", "NotUndef", "Sensitive", "Type", "Iterable", "Iterator", "Init", "Callable",
	"CatalogEntry", "Class", "Resource", "Runtime", "TypeSet", "TypeReference", "TypeAlias", "Object",
}

// dataType is any type. One struct for all kinds keeps an instance check to a
// switch over concrete pointers, and each operation on types in one place.
type dataType struct {
	kind    kind
	bounded bool // a size was given, even if it rules nothing out
	exact   bool // String: only text. Boolean: only flag. Class, Resource: there is a title
	flag    bool // Boolean: the value. Enum: case is ignored

	recursive bool // alias: it refers to itself
	tangled   bool // alias: an instance check needs a guard

	bounds  bounds          // Integer: the values. String and collections: the size
	text    string          // String: the value. Class, Resource: the title. TypeReference, Runtime: what is named
	name    string          // alias, Object, Resource. Runtime: the language
	elem    *dataType       // what a container or wrapper holds; an alias's meaning; a Callable's result
	key     *dataType       // Hash
	parts   []*dataType     // Variant, Tuple
	fields  []field         // Struct
	words   []string        // Enum, sorted
	regexps []*value.Regexp // Pattern; at most one for Regexp
	*rare                   // set for the kinds that it names
}

// rare holds what few types need.
type rare struct {
	min, max      float64        // Float
	from, to      *span.Span     // Timespan, Timestamp; nil for no limit
	ranges        []semver.Range // SemVer
	uri           *value.Hash    // URI: what each part must match
	args          []value.Value  // Init: further arguments. Object: type parameters
	params, block *dataType      // Callable
	object        *objectType    // Object
	pending       *declaration   // alias and Object, until they are defined
}

// field is a member of a Struct.
type field struct {
	name     string
	optional bool
	value    *dataType
}

// bounds is a range of integers.
type bounds struct {
	min, max       int64 // the extremes of int64 where there is no limit
	hasMin, hasMax bool
}

var (
	unbounded = bounds{min: math.MinInt64, max: math.MaxInt64}
	anySize   = atLeast(0)
)

func atLeast(low int64) bounds       { return bounds{min: low, max: math.MaxInt64, hasMin: true} }
func between(low, high int64) bounds { return bounds{low, high, true, true} }
func exactly(count int) bounds       { return between(int64(count), int64(count)) }

func (b bounds) has(n int) bool       { return b.min <= int64(n) && int64(n) <= b.max }
func (b bounds) covers(c bounds) bool { return b.min <= c.min && c.max <= b.max }
func (b bounds) finite() bool         { return b.hasMin && b.hasMax }

func (b bounds) join(c bounds) bounds {
	return bounds{min(b.min, c.min), max(b.max, c.max), b.hasMin && c.hasMin, b.hasMax && c.hasMax}
}

// asSize raises negative limits to zero.
func (b bounds) asSize() bounds { return bounds{max(b.min, 0), max(b.max, 0), true, b.hasMax} }

// bare holds each kind's type without parameters.
var bare = func() (all [kindCount]*dataType) {
	for k := range kindCount {
		all[k] = &dataType{kind: k, bounds: anySize, rare: &rare{min: math.Inf(-1), max: math.Inf(1)}}
	}
	all[kInteger].bounds = unbounded
	all[kArray].elem, all[kSensitive].elem = all[kAny], all[kAny]
	all[kHash].key, all[kHash].elem = all[kAny], all[kAny]
	all[kReference].text = "UnresolvedReference"
	all[kAlias].name, all[kAlias].elem = "UnresolvedAlias", all[kReference]
	all[kObject].object = &objectType{}
	return all
}()

var (
	anyType     = bare[kAny]
	undefType   = bare[kUndef]
	emptyHash   = hashOf(anyType, anyType).sized(exactly(0))
	filledText  = bare[kString].sized(atLeast(1))
	dataAlias   = collectionAlias("Data", bare[kString], bare[kScalarData], undefType)
	richDataKey = &dataType{kind: kAlias, name: "RichDataKey", elem: variantOf(bare[kString], bare[kNumeric])}
	richData    = collectionAlias("RichData", richDataKey, bare[kScalar], bare[kSemVerRange], bare[kBinary],
		bare[kSensitive], bare[kType], bare[kTypeSet], bare[kURI], bare[kObject], undefType, bare[kDefault])
)

// The types that other packages most often need.
var (
	Any      value.Type = anyType
	Data     value.Type = dataAlias
	RichData value.Type = richData
)

// collectionAlias returns the alias for the leaves, and for hashes and arrays of them at any depth.
func collectionAlias(name string, key *dataType, leaves ...*dataType) *dataType {
	alias := &dataType{kind: kAlias, name: name, recursive: true}
	alias.elem = &dataType{kind: kVariant, parts: append(leaves, hashOf(key, alias), arrayOf(alias))}
	return alias
}

// named holds the built-in types, by their usual spelling and in lower case.
var named = func() map[string]value.Type {
	all := map[string]value.Type{}
	add := func(name string, t *dataType) { all[name], all[strings.ToLower(name)] = t.public(), t.public() }
	for k, t := range bare {
		if kind(k) != kUnit {
			add(kindNames[k], t)
		}
	}
	for _, t := range []*dataType{
		dataAlias, richData, richDataKey, deferredType, errorType, annotationType,
		{kind: kAlias, name: "Puppet::LookupKey", elem: richDataKey},
		{kind: kAlias, name: "Puppet::LookupValue", elem: richData},
		{kind: kAlias, name: "Puppet::LookupContext", elem: &dataType{kind: kRuntime, name: "ruby", text: LookupContextClass}},
	} {
		add(t.name, t)
	}
	return all
}()

// LookupContextClass is the Class of the value.Opaque that is a Puppet::LookupContext.
const LookupContextClass = "Puppet::Pops::Lookup::Context"

// Named returns the built-in type of that name, in any case, or nil.
func Named(name string) value.Type {
	if t := named[name]; t != nil {
		return t
	}
	return named[strings.ToLower(strings.TrimPrefix(name, "::"))]
}

// Names lists the types that Named knows, sorted.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(named)), func(name string) bool { return name == strings.ToLower(name) })
}

// Kind makes a type a value.
func (*dataType) Kind() value.Kind { return value.KindType }

// of returns the inner form of a type. Resource and class types are *value.Ref outside this package.
func of(t value.Type) *dataType {
	switch t := t.(type) {
	case *dataType:
		return t
	case *elementType:
		return t.get()
	case *value.Ref:
		if t.IsClass() && !t.Plain {
			return &dataType{kind: kClass, text: t.Title, exact: t.HasTitle}
		}
		return &dataType{kind: kResource, name: t.Type, text: t.Title, exact: t.HasTitle || t.Plain}
	}
	panic(diag.Errorf(diag.Internal, "%T is not a type that package types knows", t))
}

// asType is of for any value. It returns nil for one that is no type.
func asType(v value.Value) *dataType {
	if t, ok := v.(value.Type); ok {
		return of(t)
	}
	return nil
}

// public undoes of.
func (t *dataType) public() value.Type {
	switch t.kind {
	case kClass:
		return &value.Ref{Type: "Class", Title: t.text, HasTitle: t.exact}
	case kResource:
		return &value.Ref{Type: t.name, Title: t.text, HasTitle: t.exact, Declared: t.name == "Class" && t.exact}
	}
	return t
}

func integerIn(b bounds) *dataType { return &dataType{kind: kInteger, bounds: b} }

func floatIn(low, high float64) *dataType {
	return &dataType{kind: kFloat, rare: &rare{min: low, max: high}}
}

func literal(text string) *dataType {
	return &dataType{kind: kString, exact: true, text: text, bounds: anySize}
}

func arrayOf(elem *dataType) *dataType { return &dataType{kind: kArray, elem: elem, bounds: anySize} }

func hashOf(key, elem *dataType) *dataType {
	return &dataType{kind: kHash, key: key, elem: elem, bounds: anySize}
}

func tupleOf(parts ...*dataType) *dataType {
	if len(parts) == 0 {
		return bare[kTuple]
	}
	return &dataType{kind: kTuple, parts: parts, bounds: exactly(len(parts))}
}

// wrap returns Optional[elem], Type[elem] and the like.
func wrap(k kind, elem *dataType) *dataType {
	switch {
	case elem == nil, k == kNotUndef && elem.kind == kAny:
		return bare[k]
	case k == kSensitive:
		elem = elem.generalize()
	}
	return &dataType{kind: k, elem: elem}
}

// sized returns t with a limit on its size. What must be empty forgets its elements.
func (t *dataType) sized(size bounds) *dataType {
	limited := *t
	limited.bounded, limited.bounds = true, size.asSize()
	if size == exactly(0) && (t.kind == kArray || t.kind == kHash) {
		limited.elem = bare[kUnit]
		if t.kind == kHash {
			limited.key = bare[kUnit]
		}
	}
	return &limited
}

// variantOf returns the union of parts, flat and without repeats.
func variantOf(parts ...*dataType) *dataType {
	var flat []*dataType
	for _, part := range parts {
		members := []*dataType{part}
		if part.kind == kVariant {
			members = part.parts
		}
		for _, member := range members {
			if !member.among(flat) {
				flat = append(flat, member)
			}
		}
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return &dataType{kind: kVariant, parts: flat}
}

// at returns the type of a Tuple's element. The last one repeats.
func (t *dataType) at(index int) *dataType { return t.parts[min(index, len(t.parts)-1)] }

func (t *dataType) field(name string) *field {
	for i := range t.fields {
		if t.fields[i].name == name {
			return &t.fields[i]
		}
	}
	return nil
}

func (f field) keyType() *dataType {
	if f.optional {
		return wrap(kOptional, literal(f.name))
	}
	return literal(f.name)
}

func (t *dataType) unalias() *dataType {
	for t.kind == kAlias {
		t = t.elem
	}
	return t
}

// Unalias returns what an alias stands for, and any other type as it is.
func Unalias(t value.Type) value.Type {
	if alias, ok := t.(*dataType); ok {
		return alias.unalias().public()
	}
	return t
}

// Name returns the name of an alias or an Object type, or else that of t's kind, such as "Array".
func Name(t value.Type) string { return of(t).label() }

func (t *dataType) label() string {
	if t.name != "" && (t.kind == kAlias || t.kind == kObject) {
		return t.name
	}
	return kindNames[t.kind]
}

// ElementOf returns the type of the elements of an Array type.
func ElementOf(array value.Type) value.Type { return orElse(of(array).elem, anyType).public() }

// ParamsOf returns the types of the arguments that a Callable is called with, if it names any.
func ParamsOf(callable value.Type) (params []value.Type) {
	if t := of(callable); t.params != nil {
		for _, part := range t.params.parts {
			if part.kind != kUnit {
				params = append(params, part.public())
			}
		}
	}
	return params
}

// Arity returns how many arguments a Callable, or an Optional one, is called
// with. For no upper limit, most is -1.
func Arity(callable value.Type) (least, most int) {
	t := of(callable).unalias()
	if t.kind == kOptional && t.elem != nil {
		t = t.elem.unalias()
	}
	switch {
	case t.kind != kCallable || t.params == nil:
		return 0, -1
	case !t.params.bounds.hasMax:
		return int(t.params.bounds.min), -1
	}
	return int(t.params.bounds.min), int(t.params.bounds.max)
}
