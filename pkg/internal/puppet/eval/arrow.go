package eval

import (
	"slices"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// arrow is ->, ~> or one of their reverses.
type arrow struct {
	left, right side
	attribute   attr
	backward    bool
	place       place
	// ownPlace is place again, for a list of references that only arrows have made. Those need no check.
	ownPlace place
}

// side is the code at one end of an arrow. Only one of its first three fields is set.
type side struct {
	declaration *resourceExpr
	chain       *arrow
	code        expr
	constant    bool
	known       cached[[]operand]
}

// operand is one end of an arrow: a collector, a reference, or a resource that was declared there.
type operand struct {
	end
	collector *collector
	value     value.Value // nil for a declared resource
}

func (t *translator) relationship(node *syntax.Relationship) expr {
	a, unused := t.arrow(node), t.unused[node]
	return func(f *frame) value.Value {
		rights := a.evaluate(f)
		if unused {
			return value.Undef
		}
		result := make([]value.Value, len(rights))
		for i, end := range rights {
			result[i] = end.value
			if end.value == nil {
				result[i] = end.resource.ref()
			}
		}
		return &value.Array{Items: result}
	}
}

func (t *translator) arrow(node *syntax.Relationship) *arrow {
	a := &arrow{place: *newPlace(t.file, node), attribute: beforeAttr, backward: node.Op == syntax.Require || node.Op == syntax.Subscribe}
	if node.Op == syntax.Notify || node.Op == syntax.Subscribe {
		a.attribute = notifyAttr
	}
	a.ownPlace, a.ownPlace.resolved = a.place, true
	t.side(&a.left, node.Left)
	t.side(&a.right, node.Right)
	return a
}

func (t *translator) side(s *side, node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Resource:
		s.declaration = t.declaration(node)
	case *syntax.Relationship:
		s.chain = t.arrow(node)
	default:
		s.code, s.constant = t.expr(node), isConstant(node) && isTypeReference(node)
	}
}

// evaluate returns the operands from which a chain of arrows goes on.
func (a *arrow) evaluate(f *frame) []operand {
	c := f.c
	lefts, left := a.left.evaluate(f, &a.place)
	rights, right := a.right.evaluate(f, &a.place)
	c.at = &a.place
	if left != nil {
		lefts = c.operands(left)
	}
	if right != nil {
		rights = c.operands(right)
	}
	if a.backward {
		c.relationships = append(c.relationships, relationship{rights, lefts, a})
	} else {
		c.relationships = append(c.relationships, relationship{lefts, rights, a})
	}
	if len(rights) == 0 {
		return lefts
	}
	if len(rights) == 1 && rights[0].collector != nil {
		rights[0].collector.whenEmpty = lefts
	}
	return rights
}

// evaluate gives a side's operands, or else a value to take them from once both sides have run.
func (s *side) evaluate(f *frame, at *place) (ends []operand, v value.Value) {
	c := f.c
	switch {
	case s.chain != nil:
		return s.chain.evaluate(f), nil
	case s.declaration != nil:
		for _, r := range s.declaration.declare(f, true) {
			ends = c.operandArena.append(ends, operand{end: end{resource: r}})
		}
		return ends, nil
	case s.constant:
		return s.known.Get(c.files, func() []operand {
			v := s.code(f)
			c.at = at
			ends := slices.Clone(c.operands(v))
			for i := range ends {
				ends[i].ref = c.program.texts.reference(ends[i].ref)
			}
			return ends
		}), nil
	}
	return nil, s.code(f)
}

func (c *compile) operands(v value.Value) []operand {
	var room [4]value.Value
	flat := value.AppendFlat(room[:0], v)
	ends := c.operandArena.make(len(flat))[:0]
	var seen map[value.Ref]bool
	if len(flat) > 1 {
		seen = make(map[value.Ref]bool, len(flat))
	}
	for _, item := range flat {
		end := c.operand(item)
		if end.ref != nil && seen != nil {
			if seen[*end.ref] {
				continue
			}
			seen[*end.ref] = true
		}
		ends = append(ends, end)
	}
	return ends
}

func (c *compile) operand(v value.Value) operand {
	given := v
	switch end := v.(type) {
	case *value.Opaque:
		if k, ok := end.Payload.(*collector); ok {
			return operand{collector: k, value: v}
		}
	case value.String:
		v, _ = types.Parse(string(end), c.Type)
	}
	if t, ok := v.(value.Type); ok {
		if _, isRef := v.(*value.Ref); !isRef {
			v = types.Described(t)
		}
	}
	ref, ok := v.(*value.Ref)
	if !ok {
		c.at.failf("an arrow needs resources or a collector on each side, got %s", describe(given))
	}
	plain := ref.AsPlain()
	if ref.Plain {
		ref = value.NewRef(ref.Type, ref.Title)
	}
	return operand{end: end{ref: plain}, value: ref}
}
