package eval

import (
	"slices"
	"strings"
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

func (t *translator) variable(node *syntax.Variable) expr {
	byName := t.variableByName(node)
	if depth, slot := t.slotOf(node.Name); depth >= 0 {
		return slotReader(depth, slot, byName)
	}
	return byName
}

// slotOf returns how many lambdas out a variable has its slot, or -1 if it has none.
func (t *translator) slotOf(name string) (depth, slot int) {
	if _, numeric := groupNumber(name); !numeric && name != "facts" && !strings.Contains(name, "::") {
		for i, layout := range slices.Backward(t.layouts) {
			if slot, known := layout.slots[name]; known {
				return len(t.layouts) - 1 - i, slot
			}
		}
	}
	return -1, 0
}

func (t *translator) variableByName(node *syntax.Variable) expr {
	at, name := t.place(node), t.texts.text(node.Name)
	if number, numeric := groupNumber(name); numeric {
		return func(f *frame) value.Value { return value.OrUndef(f.scope.group(number)) }
	}
	class, leaf, qualified := splitQualified(name)
	switch {
	case class == "" && leaf == "facts":
		return func(f *frame) value.Value {
			if f.c.record != nil {
				f.c.record.hear(question{kind: askFacts}, subject{}, f.c.facts)
			}
			return f.c.facts
		}
	case qualified:
		return (&qualifiedVariable{class: t.texts.text(class), leaf: t.texts.text(leaf), name: name, place: at}).read
	}
	return func(f *frame) value.Value {
		f.c.at = at
		if v := f.scope.unqualified(name); v != nil {
			return v
		}
		return f.unknown(name)
	}
}

// qualifiedVariable is $class::leaf.
type qualifiedVariable struct {
	guess       atomic.Int32 // the slot that it had last time
	class, leaf string
	place       *place
	name        string
}

func (q *qualifiedVariable) read(f *frame) value.Value {
	c := f.c
	c.at = q.place
	if s := c.classScope(q.class); s != nil && c.record == nil {
		slot, layout := int(q.guess.Load()), s.base.layout
		if slot >= len(layout.names) || layout.names[slot] != q.leaf {
			var known bool
			if slot, known = layout.slot(q.leaf); !known {
				return q.search(f)
			}
			q.guess.Store(int32(slot))
		}
		if v := s.base.vars[slot]; v != nil && s.source != settingsClass {
			return v
		}
	}
	return q.search(f)
}

func (q *qualifiedVariable) search(f *frame) value.Value {
	if v := f.c.qualified(q.class, q.leaf); v != nil {
		return v
	}
	return f.unknown(q.name)
}

// classScope returns the scope of a class that has its parameters, or nil. Code tends to read one class many times over.
func (c *compile) classScope(class string) *scope {
	if class == "" {
		return c.top
	}
	if c.lastRead == nil || c.lastRead.source.name != class {
		c.lastRead = c.classScopes[class]
	}
	return c.lastRead
}

// slotReader reads a slot of the frame that is depth lambdas out. An empty slot
// means that the variable belongs to an outer scope, or to none.
func slotReader(depth, slot int, byName expr) expr {
	if depth == 0 {
		return func(f *frame) value.Value {
			if v := f.vars[slot]; v != nil {
				if f.c.record != nil {
					f.c.record.readSlot(f, slot)
				}
				return v
			}
			return byName(f)
		}
	}
	return func(f *frame) value.Value {
		outer := f
		for range depth {
			outer = outer.up
		}
		if v := outer.vars[slot]; v != nil && !f.c.shadowed {
			if f.c.record != nil {
				f.c.record.readSlot(outer, slot)
			}
			return v
		}
		return byName(f)
	}
}

func (f *frame) unknown(name string) value.Value {
	strictness := f.c.settings.Strict
	if f.c.settings.StrictVariables {
		strictness = settings.StrictError
	}
	return f.c.unknownVariable(f.scope, name, strictness)
}

func (t *translator) assignment(node *syntax.Assign) expr {
	at, source := t.place(node), t.term(node.Value)
	variable, single := node.Target.(*syntax.Variable)
	if single && len(t.layouts) > 0 && !isReserved(variable.Name) {
		if slot, known := t.layouts[len(t.layouts)-1].slots[variable.Name]; known {
			return func(f *frame) value.Value {
				v := f.c.secrets.Bind(source.evaluate(f))
				if f.vars[slot] == nil && f.extra == nil && !f.binding {
					f.vars[slot] = v
				} else {
					f.c.at = at
					f.assign(variable.Name, v)
				}
				return v
			}
		}
	}
	return func(f *frame) value.Value {
		v := f.c.secrets.Bind(source.evaluate(f))
		f.c.at = at
		f.destructure(node.Target, v)
		return v
	}
}

func (f *frame) destructure(target syntax.Node, v value.Value) {
	if variable, ok := target.(*syntax.Variable); ok {
		if _, hasSlot := f.layout.slot(variable.Name); !hasSlot {
			f.c.spoil()
		}
		f.assign(variable.Name, v)
		return
	}
	targets := target.(*syntax.Array).Elements
	items := []value.Value{v}
	switch v := v.(type) {
	case *value.Array:
		items = v.Items
	case *value.Hash:
		for _, inner := range targets {
			found := v.Get(namesOf(inner))
			if found == nil {
				diag.Failf("the hash has no key '%s'", value.Text(namesOf(inner)))
			}
			f.destructure(inner, found)
		}
		return
	case *value.Ref:
		if v.IsClass() && !v.Plain {
			if f.c.unheard().find(classType, value.ClassTitle(v.Title)) == nil {
				diag.Failf("%s is not in the catalog", v)
			}
			f.assignFromClass(targets, v.Title)
			return
		}
	}
	if len(items) != len(targets) {
		diag.Failf("cannot assign %d values to %d variables", len(items), len(targets))
	}
	for i, inner := range targets {
		f.destructure(inner, items[i])
	}
}

// namesOf returns the key under which a hash holds the value for a variable, or for a list of them.
func namesOf(target syntax.Node) value.Value {
	if variable, ok := target.(*syntax.Variable); ok {
		return value.String(variable.Name)
	}
	var names []value.Value
	for _, inner := range target.(*syntax.Array).Elements {
		names = append(names, namesOf(inner))
	}
	return value.NewArray(names...)
}

func (f *frame) assignFromClass(targets []syntax.Node, class string) {
	for _, target := range targets {
		variable, ok := target.(*syntax.Variable)
		if !ok {
			diag.Failf("a nested list of variables cannot be assigned from a class")
		}
		v := f.c.qualified(class, variable.Name)
		if v == nil {
			diag.Failf("the class has no variable $%s", variable.Name)
		}
		f.assign(variable.Name, v)
	}
}
