package types

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// Resolver returns the alias, Object type or resource type of a name that is
// not built in, or nil. A nil Resolver knows none.
type Resolver func(name string) value.Type

// Parse reads a type, such as "Optional[String[1]]". An unknown name gives a
// TypeReference, of which nothing is an instance: see Unresolved.
func Parse(text string, resolve Resolver) (value.Type, error) {
	if t := named[text]; t != nil && text[0] <= 'Z' {
		return t, nil
	}
	node, err := syntax.ParseExpression(text)
	if err != nil {
		return nil, diag.Errorf(diag.Compile, "%s is not a type", value.Quote(text))
	}
	return FromSyntax(node, resolve)
}

// MustParse is Parse for the types that are part of troupe.
func MustParse(text string) value.Type {
	t, err := Parse(text, nil)
	if err != nil || Unresolved(t) != "" {
		panic(diag.Errorf(diag.Internal, "the built-in type %s is not valid: %v", text, err))
	}
	return t
}

// FromSyntax is Parse for text that is parsed already. As in the body of an
// alias, only literals may stand between the brackets.
func FromSyntax(node syntax.Node, resolve Resolver) (t value.Type, err error) {
	if failure := diag.Catch(func() { t = resolve.dataType(node).public() }); failure != nil {
		return nil, failure
	}
	return t, nil
}

func (r Resolver) dataType(node syntax.Node) *dataType {
	v := r.literal(node)
	t := asType(v)
	if t == nil {
		diag.Failf("a type is expected here, not %s", value.Inspect(v))
	}
	return t
}

func (r Resolver) named(name string) value.Type {
	name = strings.TrimPrefix(name, "::")
	t := Named(name)
	if t == nil && r != nil {
		t = r(name)
	}
	if t == nil {
		return &dataType{kind: kReference, text: name}
	}
	return t
}

// Scalar returns the value of a simple literal, or nil.
func Scalar(node syntax.Node) value.Value {
	switch node := node.(type) {
	case *syntax.Undef:
		return value.Undef
	case *syntax.Default:
		return value.Default
	case *syntax.Bool:
		return value.Bool(node.Value)
	case *syntax.Int:
		return value.Int(node.Value)
	case *syntax.Float:
		return value.Float(node.Value)
	case *syntax.String:
		return value.String(node.Value)
	case *syntax.Name:
		return value.String(node.Value)
	}
	return nil
}

func (r Resolver) literal(node syntax.Node) value.Value {
	if v := Scalar(node); v != nil {
		return v
	}
	switch node := node.(type) {
	case *syntax.TypeName:
		return r.named(node.Value)
	case *syntax.Access:
		if name, ok := node.X.(*syntax.TypeName); ok {
			base := r.named(name.Value)
			if base == value.Type(bare[kTypeSet]) { // its members have a syntax and names of their own
				panic(diag.Decline("TypeSet"))
			}
			return parameterized(base, mapped(node.Keys, r.literal))
		}
	case *syntax.Heredoc:
		return r.literal(node.Text)
	case *syntax.Regexp:
		return value.NewRegexp(node.Source)
	case *syntax.Array:
		return value.NewArray(mapped(node.Elements, r.literal)...)
	case *syntax.Hash:
		hash := value.NewHash(len(node.Entries))
		for _, entry := range node.Entries {
			hash.Put(r.literal(entry.Key), r.literal(entry.Value))
		}
		return hash
	case *syntax.Unary:
		switch number := r.literal(node.X).(type) {
		case value.Int:
			if node.Op == syntax.Negate {
				return -number
			}
		case value.Float:
			if node.Op == syntax.Negate {
				return -number
			}
		}
	}
	panic(diag.Errorf(diag.Compile, "only types and literal values may stand in this type, since it is not evaluated"))
}

// parameterized is Access as Puppet's type parser does it, which differs from its evaluator.
func parameterized(base value.Type, args []value.Value) value.Value {
	t := of(base)
	a := arguments{t, args}
	a.need(1, many)
	isArray := func(v value.Value) bool { return v.Kind() == value.KindArray }
	switch first := asType(args[0]); {
	case t.kind == kReference:
		var p printer
		p.list(args, false)
		return &dataType{kind: kReference, text: t.text + p.String()}
	case t.kind == kCallable, t.kind == kInit, t.kind == kObject:
	case slices.ContainsFunc(args, isArray):
		diag.Failf("%s[] cannot take an Array where it is not evaluated", t.label())
	case t.kind == kResource && t.name == "":
		a.need(1, 2)
		if first != nil && first.kind == kReference {
			args[0] = value.String(first.text)
		}
	case t.kind == kResource, t.kind == kClass:
		a.need(1, 1)
	case (t.kind == kArray || t.kind == kHash) && len(args) == 2 && first == nil:
		elements := bare[kDefault] // a slip of Puppet's
		if t.kind == kArray {
			return a.limit(arrayOf(elements), args)
		}
		return a.limit(hashOf(elements, elements), args)
	case t.kind == kTuple && first == nil:
		return a.tuple(args)
	}
	return Access(base, args)
}

// Unresolved returns the first unknown name in t, or "".
func Unresolved(t value.Type) (name string) {
	of(t).walk(map[*dataType]bool{}, func(part *dataType) {
		if part.kind == kReference && name == "" {
			name = part.text
		}
	})
	return name
}

// HoldsRecursiveAlias reports whether t has an alias in it that refers to itself, as Data does.
func HoldsRecursiveAlias(t value.Type) (found bool) {
	of(t).walk(map[*dataType]bool{}, func(part *dataType) { found = found || part.recursive })
	return found
}

// walk visits t and the types in it, those behind aliases too.
func (t *dataType) walk(seen map[*dataType]bool, visit func(*dataType)) {
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	visit(t)
	t.key.walk(seen, visit)
	t.elem.walk(seen, visit)
	for _, part := range t.parts {
		part.walk(seen, visit)
	}
	for _, f := range t.fields {
		f.value.walk(seen, visit)
	}
}
