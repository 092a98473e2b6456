package types

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// Instance is a value of an Object type, such as an Error. A Deferred is not one: it has its own Go type.
type Instance struct {
	of     *dataType
	values []value.Value // one for each attribute

	annotations *value.Hash // by their types; the only part that changes
}

// Kind makes an Instance a value.
func (*Instance) Kind() value.Kind { return value.KindRich }

// TypeName returns the name of the Object type.
func (i *Instance) TypeName() string { return i.of.label() }

// Equal reports whether other has the same type, and agrees in the attributes that count.
func (i *Instance) Equal(other value.Value) bool {
	j, ok := other.(*Instance)
	if !ok || !i.of.sameObject(j.of) {
		return false
	}
	for at, a := range i.of.object.attributes {
		if i.of.compares(a.name) && !value.Same(i.values[at], j.values[at]) {
			return false
		}
	}
	return true
}

func (i *Instance) String() string { return Literal(i) }

// Literal returns v as Puppet shows the attribute of an object.
func Literal(v value.Value) string {
	var p printer
	p.value(v)
	return p.String()
}

func (i *Instance) dataType() *dataType {
	if i.of != errorType {
		return i.of
	}
	return &dataType{kind: kObject, name: i.of.name, rare: &rare{object: i.of.object, args: mapped(errorParameters, i.attribute)}}
}

// asInstance returns nil for a value that is no object.
func asInstance(v value.Value) *Instance {
	if call, ok := v.(*value.Deferred); ok {
		if call.Args == nil {
			return &Instance{of: deferredType, values: []value.Value{value.String(call.Name), value.Undef}}
		}
		return &Instance{of: deferredType, values: []value.Value{value.String(call.Name), call.Args}}
	}
	object, _ := v.(*Instance)
	return object
}

func (i *Instance) attribute(name string) value.Value {
	if name == "message" && i.of == errorType {
		name = "msg"
	}
	if at := i.of.object.find(name); at >= 0 {
		return i.values[at]
	}
	return nil
}

// givenAttributes returns the attributes that differ from their defaults.
func (i *Instance) givenAttributes() *value.Hash {
	given := value.NewHash(len(i.values))
	for at, a := range i.of.object.attributes {
		if a.fallback == nil || !value.RubyEqual(a.fallback, i.values[at]) {
			given.PutField(a.name, i.values[at])
		}
	}
	return given
}

// Children returns the attributes that an object's own type declares, which is
// what tree_each visits. It returns nil if v is no object, or an Error, which Puppet cannot look into.
func Children(v value.Value, withReferences bool) *value.Hash {
	object := asInstance(v)
	if object == nil || object.of == errorType {
		return nil
	}
	children := value.NewHash(0)
	for _, a := range object.of.object.own {
		if withReferences || a.kind != "reference" {
			children.PutField(a.name, object.attribute(a.name))
		}
	}
	return children
}

// Member answers v.name(args) if that names an attribute of an object or a part
// of a URI. Otherwise it reports false, and the name is that of a function.
func Member(v value.Value, name string, args []value.Value) (member value.Value, ok bool) {
	switch v := v.(type) {
	case URI:
		member = v.part(name)
		return member, member != nil
	case *Instance, *value.Deferred:
		member = asInstance(v).attribute(name)
	}
	if member != nil && len(args) > 0 {
		diag.Failf("the attribute %s of %s takes no arguments", name, value.TypeName(v))
	}
	return member, member != nil
}

// positional returns the attributes that new takes, in its order, and how many of them it needs.
func (o *objectType) positional() (attributes []attribute, required int) {
	for _, a := range o.attributes {
		if a.fallback == nil {
			attributes = slices.Insert(attributes, required, a)
			required++
		} else if !a.constant() {
			attributes = append(attributes, a)
		}
	}
	return attributes, required
}

func (t *dataType) objectConstructors() []constructor {
	if t.object == errorType.object {
		t = errorType
	}
	attributes, required := t.object.positional()
	byName := &dataType{kind: kStruct, fields: mapped(attributes, func(a attribute) field {
		return field{a.name, a.fallback != nil || a.of.takes(undefType), a.of}
	})}
	inOrder := tupleOf(mapped(attributes, func(a attribute) *dataType { return a.of })...)
	return []constructor{
		{tupleOf(byName), func(_ Env, args []value.Value) value.Value { return t.instantiate(args[0].(*value.Hash)) }},
		{inOrder.sized(between(int64(required), int64(len(attributes)))), func(_ Env, args []value.Value) value.Value {
			given := value.NewHash(len(args))
			for i, v := range args {
				given.PutField(attributes[i].name, v)
			}
			return t.instantiate(given)
		}},
	}
}

func (t *dataType) instantiate(given *value.Hash) value.Value {
	Depth(given)
	switch {
	case t == deferredType:
		args, _ := given.Field("arguments").(*value.Array)
		return &value.Deferred{Name: value.Text(given.Field("name")), Args: args}
	case t == annotationType:
		panic(diag.Decline("instances of Annotation itself"))
	case t.name == "":
		panic(diag.Decline("instances of an Object type without a name"))
	}
	return &Instance{of: t, values: mapped(t.object.attributes, func(a attribute) value.Value {
		if v := given.Field(a.name); v != nil {
			return v
		}
		return value.OrUndef(value.Clone(a.fallback))
	})}
}
