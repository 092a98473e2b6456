package eval

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

func (t *translator) unary(node *syntax.Unary) expr {
	at, operand := t.place(node), t.term(node.X)
	switch node.Op {
	case syntax.Not:
		return func(f *frame) value.Value { return value.Bool(!value.Truthy(operand.evaluate(f))) }
	case syntax.Negate:
		return func(f *frame) value.Value {
			v := operand.evaluate(f)
			f.c.at = at
			return negate(f.c.number(v, at))
		}
	}
	return func(f *frame) value.Value {
		v := operand.evaluate(f)
		f.c.at = at
		return f.c.unfold(v)
	}
}

func (c *compile) unfold(v value.Value) *value.Array {
	switch v := v.(type) {
	case value.UndefValue:
		v.WantNil()
		return value.NewArray()
	case *value.Array:
		return v
	case *value.Hash:
		return value.NewArray(pairs(v)...)
	case *value.Iterator:
		var items []value.Value
		for item := range v.Each {
			c.budget.GrowCollection(len(items)+1, 1)
			items = append(items, item)
		}
		return value.NewArray(slices.Clip(items)...)
	}
	return value.NewArray(v)
}

func pairs(hash *value.Hash) []value.Value {
	items := make([]value.Value, hash.Len())
	for i, entry := range hash.Entries() {
		items[i] = value.NewArray(entry.Key, entry.Value)
	}
	return items
}

// operation is a binary operator at its place.
type operation struct {
	op              syntax.Op
	at, left, right *place
}

func (t *translator) binary(node *syntax.Binary) expr {
	left, right := t.term(node.Left), t.term(node.Right)
	o := &operation{node.Op, t.place(node), t.place(node.Left), t.place(node.Right)}
	var apply func(f *frame, a, b value.Value) value.Value
	switch node.Op {
	case syntax.And:
		return func(f *frame) value.Value {
			return value.Bool(value.Truthy(left.evaluate(f)) && value.Truthy(right.evaluate(f)))
		}
	case syntax.Or:
		return func(f *frame) value.Value {
			return value.Bool(value.Truthy(left.evaluate(f)) || value.Truthy(right.evaluate(f)))
		}
	case syntax.Equal, syntax.NotEqual:
		if wanted := node.Op == syntax.Equal; right.literal != nil {
			return func(f *frame) value.Value {
				a := left.evaluate(f)
				f.c.at = o.at
				if a.Kind() == value.KindType {
					return o.equality(f, a, right.literal)
				}
				return value.Bool(value.Equal(a, right.literal) == wanted)
			}
		}
		apply = o.equality
	case syntax.Less, syntax.LessEqual, syntax.Greater, syntax.GreaterEqual:
		apply = o.comparison
	case syntax.Match, syntax.NoMatch:
		apply = func(f *frame, a, b value.Value) value.Value {
			return value.Bool(o.matches(f, a, b) == (o.op == syntax.Match))
		}
	case syntax.In:
		apply = func(f *frame, a, b value.Value) value.Value { return value.Bool(f.scope.includes(b, a)) }
	default:
		apply = o.calculate
	}
	return func(f *frame) value.Value {
		a := left.evaluate(f)
		b := right.evaluate(f)
		f.c.at = o.at
		return apply(f, a, b)
	}
}

// asType returns v as a type. A reference that a parameter has held no longer is one.
func asType(v value.Value) (value.Type, bool) {
	if v.Kind() != value.KindType || isPlainRef(v) {
		return nil, false
	}
	return v.(value.Type), true
}

func (o *operation) equality(_ *frame, a, b value.Value) value.Value {
	if t, ok := asType(a); ok {
		return value.Bool(types.Compare(o.op.String(), t, b))
	}
	if ref, ok := b.(*value.Ref); ok && isPlainRef(a) && !ref.Plain && !ref.IsClass() {
		o.at.failf("Puppet cannot compare a reference from a parameter with %s; swap the sides, or compare their text", ref)
	}
	return value.Bool(value.Equal(a, b) == (o.op == syntax.Equal))
}

func (o *operation) comparison(_ *frame, a, b value.Value) value.Value {
	if t, ok := asType(a); ok {
		return value.Bool(types.Compare(o.op.String(), t, b))
	}
	order, ok := compare(a, b)
	if !ok {
		o.at.failf("'%s' cannot compare %s with %s", o.op, value.TypeName(a), value.TypeName(b))
	}
	switch o.op {
	case syntax.Less:
		return value.Bool(order < 0)
	case syntax.LessEqual:
		return value.Bool(order <= 0)
	case syntax.Greater:
		return value.Bool(order > 0)
	}
	return value.Bool(order >= 0)
}

func compare(a, b value.Value) (order int, ok bool) {
	declineOpaque(a, b)
	switch a := a.(type) {
	case value.String:
		b, ok := b.(value.String)
		return value.CompareFold(string(a), string(b)), ok
	case value.DefaultValue:
		return 0, value.IsDefault(b)
	case value.Int:
		if b, ok := b.(value.Int); ok {
			return cmp.Compare(a, b), true
		}
	}
	x, aNumeric := value.AsFloat(a)
	y, bNumeric := value.AsFloat(b)
	if aNumeric && bNumeric {
		if x != y || a.Kind() == b.Kind() {
			return cmp.Compare(x, y), true
		}
		// An integer may have more digits than the float that it rounds to.
		return exactly(a).Cmp(exactly(b)), true
	}
	return types.Order(a, b)
}

func exactly(number value.Value) *big.Float {
	if whole, ok := number.(value.Int); ok {
		return new(big.Float).SetInt64(int64(whole))
	}
	return big.NewFloat(float64(number.(value.Float)))
}

// declineOpaque refuses to guess what an operator does with an object of Ruby's.
func declineOpaque(operands ...value.Value) {
	for _, v := range operands {
		if opaque, ok := v.(*value.Opaque); ok {
			panic(diag.Decline("operators on a Ruby %s", opaque.Class))
		}
	}
}

func (o *operation) matches(f *frame, subject, pattern value.Value) bool {
	if t, ok := asType(pattern); ok {
		return t.Instance(subject)
	}
	var compiled *value.Regexp
	switch pattern := pattern.(type) {
	case *value.Regexp:
		compiled = pattern
	case value.String:
		f.c.at = o.right
		compiled = value.NewRegexp(string(pattern))
	case value.Rich:
		if pattern.TypeName() == "SemVerRange" {
			return types.Matches(subject, pattern)
		}
	}
	if compiled == nil {
		o.right.failf("'%s' needs a Regexp, a String or a Type on its right, got %s", o.op, value.TypeName(pattern))
	}
	text, ok := subject.(value.String)
	if !ok {
		o.left.failf("'%s' needs a String to match, got %s", o.op, value.TypeName(subject))
	}
	return f.scope.search(compiled.Regexp, string(text))
}

// includes is "sought in whole".
func (s *scope) includes(whole, sought value.Value) bool {
	if found, known := s.base.c.growing.members.Has(whole, sought); known {
		return found
	}
	switch whole := whole.(type) {
	case value.String:
		switch sought := sought.(type) {
		case value.String:
			whole.RequireText()
			sought.RequireText()
			return strings.Contains(rubyfmt.Downcase(string(whole)), rubyfmt.Downcase(string(sought)))
		case *value.Regexp:
			return s.search(sought.Regexp, string(whole))
		}
	case value.Binary:
		switch sought := sought.(type) {
		case value.Binary, value.String:
			return strings.Contains(string(whole), rawText(sought))
		case value.Int:
			return sought >= 0 && sought < 256 && strings.IndexByte(string(whole), byte(sought)) >= 0
		}
	case *value.Array:
		return slices.ContainsFunc(whole.Items, func(item value.Value) bool { return s.isSought(item, sought) })
	case *value.Hash:
		return slices.ContainsFunc(whole.Entries(), func(entry value.Entry) bool { return s.isSought(entry.Key, sought) })
	case value.Rich:
		return whole.TypeName() == "SemVerRange" && types.Matches(sought, whole)
	}
	return false
}

func rawText(v value.Value) string {
	if bytes, ok := v.(value.Binary); ok {
		return string(bytes)
	}
	return value.Text(v)
}

func (s *scope) isSought(element, sought value.Value) bool {
	switch kind := sought.(type) {
	case value.String:
		return s.matches(sought, element)
	case *value.Regexp, value.Type:
		return s.matches(element, sought)
	case value.Rich:
		if kind.TypeName() == "SemVer" {
			return s.matches(sought, element)
		}
	}
	return value.Equal(element, sought)
}
