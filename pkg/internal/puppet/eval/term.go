package eval

import (
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// term is a part of a larger expression. Most are a literal or a local variable, and then need
// no closure, whose call would miss the cache.
type term struct {
	literal value.Value
	code    expr  // for a variable, what to do if its slot is empty
	slot    int32 // or -1
}

func (t *translator) term(node syntax.Node) term {
	node = unwrap(node)
	if v := t.literal(node); v != nil {
		return term{literal: v}
	}
	if variable, ok := node.(*syntax.Variable); ok {
		if depth, slot := t.slotOf(variable.Name); depth == 0 {
			return term{code: t.variableByName(variable), slot: int32(slot)}
		}
	}
	return termOf(t.expr(node))
}

func termOf(code expr) term { return term{code: code, slot: -1} }

func (t *translator) terms(nodes []syntax.Node) []term {
	translated := make([]term, len(nodes))
	for i, node := range nodes {
		translated[i] = t.term(node)
	}
	return translated
}

func (t *term) exists() bool { return t.literal != nil || t.code != nil }

func (t *term) evaluate(f *frame) value.Value {
	if t.code == nil {
		return t.literal
	}
	if t.slot >= 0 {
		if v := f.vars[t.slot]; v != nil {
			if f.c.record != nil {
				f.c.record.readSlot(f, int(t.slot))
			}
			return v
		}
	}
	return t.code(f)
}

// literal is types.Scalar, with one copy of each short string for all of a program's code.
// Strings that point into their files would each take a line of the cache.
func (t *translator) literal(node syntax.Node) value.Value {
	v := types.Scalar(node)
	if text, ok := v.(value.String); ok {
		return t.texts.value(text)
	}
	return v
}
