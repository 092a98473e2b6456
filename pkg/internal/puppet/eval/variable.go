package eval

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

func (t *translator) variable(node *syntax.Variable) expr {
	at, name := t.site(node), node.Name
	if number, numeric := groupNumber(name); numeric {
		return func(f *frame) value.Value { return value.OrUndef(f.scope.group(number)) }
	}
	class, leaf, qualified := splitQualified(name)
	switch {
	case class == "" && leaf == "facts":
		return func(f *frame) value.Value { return f.c.facts }
	case qualified:
		return func(f *frame) value.Value {
			f.c.at = at
			if v := f.c.qualified(class, leaf); v != nil {
				return v
			}
			return f.unknown(name)
		}
	}
	byName := func(f *frame) value.Value {
		f.c.at = at
		if v := f.scope.unqualified(name); v != nil {
			return v
		}
		return f.unknown(name)
	}
	for i, layout := range slices.Backward(t.layouts) {
		if slot, known := layout.slots[name]; known {
			return slotReader(len(t.layouts)-1-i, slot, byName)
		}
	}
	return byName
}

// slotReader reads a slot of the frame that is depth lambdas out. An empty slot
// means that the variable belongs to an outer scope, or to none.
func slotReader(depth, slot int, byName expr) expr {
	if depth == 0 {
		return func(f *frame) value.Value {
			if v := f.vars[slot]; v != nil {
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
	at, source := t.site(node), t.expr(node.Value)
	variable, single := node.Target.(*syntax.Variable)
	if single && len(t.layouts) > 0 && !isReserved(variable.Name) {
		if slot, known := t.layouts[len(t.layouts)-1].slots[variable.Name]; known {
			return func(f *frame) value.Value {
				v := source(f)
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
		v := source(f)
		f.c.at = at
		f.destructure(node.Target, v)
		return v
	}
}

func (f *frame) destructure(target syntax.Node, v value.Value) {
	if variable, ok := target.(*syntax.Variable); ok {
		f.assign(variable.Name, v)
		return
	}
	targets := target.(*syntax.Array).Elements
	items := []value.Value{v}
	switch v := v.(type) {
	case *value.Array:
		items = v.Items
	case *value.Hash:
		f.assignByName(targets, "the hash has no key '%s'", v.Field)
		return
	case *value.Ref:
		if v.IsClass() && !v.Plain {
			if f.c.find(classType, value.ClassTitle(v.Title)) == nil {
				diag.Failf("%s is not in the catalog", v)
			}
			f.assignByName(targets, "the class has no variable $%s", func(name string) value.Value {
				return f.c.qualified(v.Title, name)
			})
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

func (f *frame) assignByName(targets []syntax.Node, complaint string, get func(name string) value.Value) {
	for _, target := range targets {
		variable, ok := target.(*syntax.Variable)
		if !ok {
			diag.Failf("a nested list of variables cannot be assigned by name")
		}
		v := get(variable.Name)
		if v == nil {
			diag.Failf(complaint, variable.Name)
		}
		f.assign(variable.Name, v)
	}
}
