package stdlib

import (
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
)

var setClass = class("Set").Include(interp.EnumerableModule).Internals("@hash add delete each include? merge")

// set is the Data of a Set: its members are the keys.
type set struct{ *interp.Hash }

func (s set) Copy() any { return set{s.Hash.Copy()} }

func (s set) add(vm *interp.VM, member value) {
	vm.Budget.GrowCollection(s.Len()+1, 1)
	s.Set(member, interp.True)
}

func (s set) within(other set) bool {
	for member := range s.All() {
		if !other.Has(member) {
			return false
		}
	}
	return true
}

// filtered returns the members for which keep is true.
func (s set) filtered(keep func(value) bool) set {
	kept := set{interp.NewHash(0)}
	for _, member := range s.Keys() {
		if keep(member) {
			kept.Set(member, interp.True)
		}
	}
	return kept
}

func setOf(vm *interp.VM, lists ...value) set {
	s := set{interp.NewHash(0)}
	for _, list := range lists {
		if !vm.RespondTo(list, "each") {
			panic(interp.FromRuby(interp.ArgumentError, "value must be enumerable"))
		}
		each(vm, list, func(member value) { s.add(vm, member) })
	}
	return s
}

// mapped returns what the call's block makes of the elements of list.
func mapped(c call, list value) set {
	s := set{interp.NewHash(0)}
	each(c.VM, list, func(member value) { s.add(c.VM, c.Yield(member)) })
	return s
}

func editableSet(c call) set {
	c.Self.(*interp.Object).CheckFrozen()
	return state[set](c)
}

func selfIf(c call, condition bool) value {
	if condition {
		return c.Self
	}
	return nil
}

func init() {
	setClass.DefPrivate("initialize", 0, 1, func(c call) value {
		switch {
		case c.Arg(0) == nil:
			return setState(c, setOf(c.VM))
		case c.Block != nil:
			return setState(c, mapped(c, c.Args[0]))
		}
		return setState(c, setOf(c.VM, c.Args[0]))
	})
	setClass.DefSingleton("[]", 0, many, func(c call) value { return c.Send(c.Self, "new", interp.ArrayOf(c.Args...)) })
	interp.EnumerableModule.Def("to_set", 0, 0, func(c call) value {
		if interp.ClassOf(c.Self) == setClass && c.Block == nil {
			return c.Self
		}
		return c.Forward(setClass, "new", []value{c.Self})
	})
	reader(setClass, "size length", func(s set) value { return interp.Int(s.Len()) })
	reader(setClass, "empty?", func(s set) value { return interp.Bool(s.Len() == 0) })
	reader(setClass, "to_a", func(s set) value { return interp.NewArray(s.Keys()...) })
	reader(setClass, "hash", func(s set) value { return interp.Int(interp.HashCode(s.Hash) >> 2) })
	setClass.Def("include? member? ===", 1, 1, func(c call) value { return interp.Bool(state[set](c).Has(c.Args[0])) })
	setClass.Def("join", 0, 1, func(c call) value { return c.Send(interp.NewArray(state[set](c).Keys()...), "join", c.Args...) })
	setClass.Def("each", 0, 0, func(c call) value {
		if c.Block == nil {
			return enumerator(c)
		}
		for member := range state[set](c).All() {
			c.Yield(member)
		}
		return c.Self
	})
	setClass.Def("inspect to_s", 0, 0, func(c call) value {
		members := "..."
		c.Visit("inspect", c.Self, func() {
			members = strings.TrimSuffix(c.Inspect(interp.NewArray(state[set](c).Keys()...))[1:], "]")
		})
		return str("#<" + interp.ClassOf(c.Self).Name() + ": {" + members + "}>")
	})
	defineSetChanges()
	defineSetAlgebra()
	defineSetComparisons()
}

func defineSetChanges() {
	setClass.Def("add << add?", 1, 1, func(c call) value {
		s := editableSet(c)
		before := s.Len()
		s.add(c.VM, c.Args[0])
		return selfIf(c, c.Name() != "add?" || s.Len() > before)
	})
	setClass.Def("delete delete?", 1, 1, func(c call) value {
		_, found := editableSet(c).Delete(c.Args[0])
		return selfIf(c, found || c.Name() == "delete")
	})
	setClass.Def("clear", 0, 0, func(c call) value { editableSet(c).Clear(); return c.Self })
	setClass.Def("replace", 1, 1, func(c call) value { setState(c, setOf(c.VM, c.Args[0])); return c.Self })
	setClass.Def("merge subtract", 1, 1, func(c call) value {
		s := editableSet(c)
		for member := range setOf(c.VM, c.Args[0]).All() {
			if c.Name() == "merge" {
				s.add(c.VM, member)
			} else {
				s.Delete(member)
			}
		}
		return c.Self
	})
	setClass.Def("delete_if reject! keep_if select! filter!", 0, 0, func(c call) value {
		if c.Block == nil {
			return enumerator(c)
		}
		s, rejects := editableSet(c), c.Name() == "delete_if" || c.Name() == "reject!"
		kept := s.filtered(func(member value) bool { return interp.Truthy(c.Yield(member)) != rejects })
		setState(c, kept)
		return selfIf(c, kept.Len() < s.Len() || strings.HasSuffix(c.Name(), "_if"))
	})
	setClass.Def("map! collect!", 0, 0, func(c call) value {
		if c.Block == nil {
			return enumerator(c)
		}
		setState(c, mapped(c, c.Self))
		return c.Self
	})
}

func defineSetAlgebra() {
	derive := func(names string, count int, build func(c call, s set) set) {
		setClass.Def(names, count, count, func(c call) value { return c.NewObject(interp.ClassOf(c.Self), build(c, state[set](c))) })
	}
	outside := func(s set) func(value) bool { return func(member value) bool { return !s.Has(member) } }
	derive("| + union", 1, func(c call, _ set) set { return setOf(c.VM, c.Self, c.Args[0]) })
	derive("- difference", 1, func(c call, s set) set { return s.filtered(outside(setOf(c.VM, c.Args[0]))) })
	derive("& intersection", 1, func(c call, s set) set {
		other := setOf(c.VM, c.Args[0])
		// The order is the argument's, unless that is the larger of two sets.
		if interp.IsA(c.Args[0], setClass) && other.Len() > s.Len() {
			return s.filtered(other.Has)
		}
		return other.filtered(s.Has)
	})
	derive("^", 1, func(c call, s set) set {
		if c.Args[0] == nil {
			c.Unsupported()
		}
		other := setOf(c.VM, c.Args[0])
		return setOf(c.VM, interp.NewArray(other.filtered(outside(s)).Keys()...), interp.NewArray(s.filtered(outside(other)).Keys()...))
	})
	derive("flatten", 0, func(c call, s set) set {
		flat := setOf(c.VM)
		flat.addFlattened(c.VM, s, 0)
		return flat
	})
}

func (s set) addFlattened(vm *interp.VM, other set, depth int) {
	budget.CheckNesting(depth)
	for member := range other.All() {
		vm.Budget.Tick()
		if inner, ok := interp.DataOf[set](member); ok {
			s.addFlattened(vm, inner, depth+1)
		} else {
			s.add(vm, member)
		}
	}
}

func defineSetComparisons() {
	for names, test := range map[string]func(a, b set) bool{
		"subset? <=":         func(a, b set) bool { return a.within(b) },
		"superset? >=":       func(a, b set) bool { return b.within(a) },
		"proper_subset? <":   func(a, b set) bool { return a.Len() < b.Len() && a.within(b) },
		"proper_superset? >": func(a, b set) bool { return b.Len() < a.Len() && b.within(a) },
	} {
		setClass.Def(names, 1, 1, func(c call) value {
			other, ok := interp.DataOf[set](c.Args[0])
			if !ok {
				panic(interp.FromRuby(interp.ArgumentError, "value must be a set"))
			}
			return interp.Bool(test(state[set](c), other))
		})
	}
	setClass.Def("== eql?", 1, 1, func(c call) value {
		s := state[set](c)
		other, ok := interp.DataOf[set](c.Args[0])
		return interp.Bool(ok && s.Len() == other.Len() && s.within(other))
	})
	setClass.Def("<=>", 1, 1, func(c call) value {
		s := state[set](c)
		if other, ok := interp.DataOf[set](c.Args[0]); ok && (s.within(other) || other.within(s)) {
			return interp.Int(max(-1, min(1, s.Len()-other.Len())))
		}
		return nil
	})
	setClass.Def("intersect? disjoint?", 1, 1, func(c call) value {
		shared := setOf(c.VM, c.Args[0]).filtered(state[set](c).Has).Len() > 0
		return interp.Bool(shared == (c.Name() == "intersect?"))
	})
}
