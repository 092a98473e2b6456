package types

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// objectType is the definition of an Object type.
type objectType struct {
	parent      *dataType   // as it was written, so perhaps an alias
	own         []attribute // those that this type declares
	attributes  []attribute // inherited ones first
	equality    []string    // nil for all of own
	annotations *value.Hash // the attributes of each, by its type
	anonymous   bool
}

type attribute struct {
	name            string
	of              *dataType
	fallback        value.Value // nil if a value must be given
	kind            string      // "", "constant" or "reference"
	final, override bool
}

func (a attribute) constant() bool { return a.kind == "constant" }

func builtInObject(name string, attributes ...attribute) *dataType {
	return &dataType{kind: kObject, name: name, rare: &rare{object: &objectType{own: attributes, attributes: attributes}}}
}

func optionalAttribute(name string, t *dataType) attribute {
	return attribute{name: name, of: wrap(kOptional, t), fallback: value.Undef}
}

var (
	deferredType = builtInObject("Deferred",
		attribute{name: "name", of: &dataType{kind: kPattern, regexps: []*value.Regexp{value.NewRegexp(`\A[$]?[a-z][a-z0-9_]*(?:::[a-z][a-z0-9_]*)*\z`)}}},
		optionalAttribute("arguments", bare[kArray]))
	errorType = builtInObject("Error", attribute{name: "msg", of: filledText}, optionalAttribute("kind", filledText),
		optionalAttribute("details", hashOf(filledText, dataAlias)), optionalAttribute("issue_code", filledText))
	errorParameters = []string{"kind", "issue_code"}
)

func (o *objectType) find(name string) int {
	return slices.IndexFunc(o.attributes, func(a attribute) bool { return a.name == name })
}

func (t *dataType) parentObject() *dataType {
	if t.object.parent == nil {
		return nil
	}
	return t.object.parent.unalias()
}

// object is Object[{...}], or Error[kind, issue_code].
func (a arguments) object() *dataType {
	if a.base.object == errorType.object {
		a.need(1, many)
		return errorMatching(a.list)
	} else if a.base.name != "" {
		diag.Failf("%s takes no parameters", a.base.name)
	}
	a.need(1, 1)
	if spec, ok := a.list[0].(*value.Hash); !ok {
		panic(diag.Decline("Object[] of what is no Hash"))
	} else if spec.Len() == 0 {
		return bare[kObject]
	}
	t := &dataType{kind: kObject, rare: &rare{object: &objectType{anonymous: true}}}
	t.defineObject(a.list[0])
	return t
}

func errorMatching(list []value.Value) *dataType {
	if byName, ok := list[0].(*value.Hash); ok && len(list) == 1 {
		list = []value.Value{value.Default, value.Default}
		for _, entry := range byName.Entries() {
			at := slices.Index(errorParameters, value.Text(entry.Key))
			if at < 0 {
				diag.Failf("Error[] has no parameter %s", show(entry.Key))
			}
			list[at] = entry.Value
		}
	}
	list = slices.Clone(list[:min(len(list), len(errorParameters))])
	for len(list) > 0 && value.IsDefault(list[len(list)-1]) {
		list = list[:len(list)-1]
	}
	if len(list) == 0 {
		diag.Failf("Error[] needs a kind or an issue code")
	}
	for _, v := range list {
		Assert("a parameter of Error[]", variantOf(partPattern, bare[kDefault]), v)
	}
	return &dataType{kind: kObject, name: errorType.name, rare: &rare{object: errorType.object, args: list}}
}

func (t *dataType) defineObject(definition value.Value) {
	Assert("Object[]", objectDefinition(), definition)
	spec, o := definition.(*value.Hash), t.object
	for _, key := range []string{"type_parameters", "functions", "checks", "equality_include_type"} {
		if v := spec.Field(key); v != nil && v != value.Bool(true) {
			panic(diag.Decline("%s in an Object type", key))
		}
	}
	o.annotations, _ = spec.Field("annotations").(*value.Hash)
	if name := spec.Field("name"); name != nil && t.name == "" {
		t.name = value.Text(name)
	}
	if parent := asType(spec.Field("parent")); parent != nil {
		t.inherit(parent)
	}
	attributes, _ := spec.Field("attributes").(*value.Hash)
	for _, entry := range attributes.Entries() {
		o.declare(attributeFrom(value.Text(entry.Key), entry.Value))
	}
	constants, _ := spec.Field("constants").(*value.Hash)
	for _, entry := range constants.Entries() {
		name := value.Text(entry.Key)
		if attributes.Field(name) != nil {
			diag.Failf("%s is both an attribute and a constant", name)
		}
		o.declare(attribute{name, infer(entry.Value, 0).generalize(), entry.Value, "constant", true, o.find(name) >= 0})
	}
	if equality := spec.Field("equality"); equality != nil {
		o.equality = append([]string{}, mapped(value.AppendFlat(nil, equality), value.Text)...)
	}
	for _, name := range o.equality {
		if at := o.find(name); at < 0 || o.attributes[at].constant() || t.parentObject().compares(name) {
			diag.Failf("the equality of %s cannot use %s: it is unknown, constant or compared by a parent", t.label(), name)
		}
	}
}

func (t *dataType) inherit(parent *dataType) {
	for above := parent.unalias(); above != nil; above = above.parentObject() {
		switch {
		case above == t:
			diag.Failf("%s inherits from itself", t.label())
		case above.kind == kReference:
			diag.Failf("the parent of %s is not known: %s", t.label(), above.text)
		case above.kind != kObject || above.object == errorType.object || above == deferredType:
			panic(diag.Decline("an Object type whose parent is %s", above.label()))
		}
	}
	t.object.parent, t.object.attributes = parent, slices.Clone(parent.unalias().object.attributes)
}

func attributeFrom(name string, definition value.Value) attribute {
	if t := asType(definition); t != nil {
		if t.kind == kOptional {
			return attribute{name: name, of: t, fallback: value.Undef}
		}
		return attribute{name: name, of: t}
	}
	Assert("the attribute "+name, attributeDefinition(), definition)
	spec := definition.(*value.Hash)
	a := attribute{
		name: name, of: asType(spec.Field("type")), fallback: spec.Field("value"), kind: value.Text(value.OrUndef(spec.Field("kind"))),
		final: value.Truthy(spec.Field("final")), override: value.Truthy(spec.Field("override")),
	}
	switch {
	case strings.HasSuffix(a.kind, "derived") || spec.Field("annotations") != nil:
		panic(diag.Decline("derived or annotated attributes in an Object type"))
	case a.constant() && (a.fallback == nil || spec.Field("final") == value.Bool(false)):
		diag.Failf("the constant %s must have a value and be final", name)
	case a.fallback != nil && !value.IsDefault(a.fallback):
		Assert("the value of the attribute "+name, a.of, a.fallback)
	}
	a.final = a.final || a.constant()
	return a
}

func (o *objectType) declare(a attribute) {
	o.own = append(o.own, a)
	at := o.find(a.name)
	switch {
	case at < 0 && !a.override:
		o.attributes = append(o.attributes, a)
		return
	case at < 0:
		diag.Failf("the attribute %s has nothing to override", a.name)
	case !a.override:
		diag.Failf("the attribute %s is inherited, so it needs override => true", a.name)
	case o.attributes[at].final && (!a.constant() || !o.attributes[at].constant()):
		diag.Failf("the attribute %s is final in the parent", a.name)
	case !o.attributes[at].of.takes(a.of):
		diag.Failf("the attribute %s must stay within its inherited type %s", a.name, o.attributes[at].of.brief())
	}
	o.attributes[at] = a
}

// compares reports whether an attribute counts in the equality of t, which may be nil.
func (t *dataType) compares(name string) bool {
	if t == nil {
		return false
	}
	own := slices.ContainsFunc(t.object.own, func(a attribute) bool { return a.name == name && !a.constant() })
	return own && t.object.equality == nil || slices.Contains(t.object.equality, name) || t.parentObject().compares(name)
}

// definition returns the hash that Object[] would make t from.
func (t *dataType) definition() *value.Hash {
	spec, attributes, constants := value.NewHash(0), value.NewHash(0), value.NewHash(0)
	if t.object == errorType.object || t.object.annotations != nil {
		panic(diag.Decline("the text of the type Error, or of an annotated type"))
	}
	if t.name != "" {
		spec.Put(bareWord("name"), value.String(t.name))
	}
	if t.object.parent != nil {
		spec.Put(bareWord("parent"), t.object.parent)
	}
	for _, a := range t.object.own {
		if a.constant() && a.of.equal(infer(a.fallback, 0).generalize()) {
			constants.PutField(a.name, a.fallback)
		} else {
			attributes.PutField(a.name, a.definition())
		}
	}
	if attributes.Len() > 0 {
		spec.Put(bareWord("attributes"), attributes)
	}
	if constants.Len() > 0 {
		spec.Put(bareWord("constants"), constants)
	}
	if t.object.equality != nil {
		spec.Put(bareWord("equality"), value.Strings(t.object.equality))
	}
	return spec
}

func (a attribute) definition() value.Value {
	spec := []value.Entry{{Key: bareWord("type"), Value: a.of}}
	add := func(wanted bool, key bareWord, v value.Value) {
		if wanted {
			spec = append(spec, value.Entry{Key: key, Value: v})
		}
	}
	add(a.final && !a.constant(), "final", value.Bool(true))
	add(a.override, "override", value.Bool(true))
	add(a.kind != "", "kind", bareWord(a.kind))
	add(a.fallback != nil, "value", a.fallback)
	if len(spec) == 1 {
		return a.of
	}
	return value.HashOf(spec)
}

func (t *dataType) sameObject(o *dataType) bool {
	if t.object == o.object || t.name != o.name {
		return t.object == o.object
	}
	// A declared name has one definition, which may have been loaded twice.
	return !t.object.anonymous && !o.object.anonymous || t.object.parent.equal(o.object.parent) &&
		slices.Equal(t.object.equality, o.object.equality) && slices.EqualFunc(t.object.own, o.object.own, func(a, b attribute) bool {
		return a.name == b.name && a.kind == b.kind && a.of.equal(b.of) && (a.fallback == nil && b.fallback == nil || value.RubyEqual(a.fallback, b.fallback))
	})
}

func (t *dataType) takesObject(o *dataType) bool {
	for i, pattern := range t.args {
		if !value.IsDefault(pattern) && (i >= len(o.args) || value.IsDefault(o.args[i]) || !narrows(o.args[i], pattern)) {
			return false
		}
	}
	for ; o != nil; o = o.parentObject() {
		if t == bare[kObject] || t.sameObject(o) {
			return true
		}
	}
	return false
}

func (t *dataType) hasObject(v value.Value) bool {
	switch v := v.(type) {
	case *Instance:
		return t.takesObject(v.dataType())
	case *value.Deferred:
		return t == bare[kObject] || t == deferredType
	case *value.Ref:
		return t == bare[kObject] && !v.Plain
	}
	return t == bare[kObject] && v.Kind() == value.KindType
}
