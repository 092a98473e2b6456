package interp

import (
	"iter"
	"maps"
	"slices"
)

// Native classes are shared, and strings, arrays and hashes have no room for a class of their own.
// So what Ruby code mixes into them is kept in the VM. It may add methods, but not hide a native
// one: native code and the compiler's shortcuts would go on using that.

// ancestry is class.ancestors with the modules that this VM has mixed into native classes.
func (vm *VM) ancestry(class *Class) iter.Seq[*Class] {
	return func(yield func(*Class) bool) {
		for ancestor := range class.ancestors {
			added := &noMembers
			if vm.mixedInto != nil && ancestor.native {
				added = vm.additions(ancestor)
			}
			for _, module := range added.prepends {
				if !yield(module) {
					return
				}
			}
			if !yield(ancestor) {
				return
			}
			for _, module := range added.includes {
				if !yield(module) {
					return
				}
			}
		}
	}
}

// inherits is Ruby's class <= other.
func (vm *VM) inherits(class, other *Class) bool {
	if inherits := class.Inherits(other); inherits || vm.mixedInto == nil {
		return inherits
	}
	for ancestor := range vm.ancestry(class) {
		if ancestor == other {
			return true
		}
	}
	return false
}

// classOf is dispatchClass with the singleton classes of strings, arrays and hashes.
func (vm *VM) classOf(v Value) *Class {
	if vm.singletons != nil {
		if class := vm.singletons[v]; class != nil {
			return class
		}
	}
	return dispatchClass(v)
}

func (vm *VM) isA(v Value, class *Class) bool { return vm.inherits(vm.classOf(v), class) }

// Include is Ruby's class.include(module), without the call of `included`.
func (vm *VM) Include(class, module *Class) { vm.mixIn(class, module, false) }

func (vm *VM) mixIn(class, module *Class, prepend bool) {
	switch {
	case !module.module:
		Raise(TypeError, "wrong argument type Class (expected module)")
	case vm.inherits(module, class):
		Raise(ArgumentError, "cyclic include detected")
	case vm.inherits(class, module):
		return
	case class.prependable && prepend:
		vm.prependToNative(class, module)
		return
	}
	added := vm.editable(class)
	vm.patched = vm.patched || class.native || class.settled || vm.frame != nil && vm.frame.method != nil
	var fresh []*Class
	for ancestor := range vm.ancestry(module) {
		if !vm.inherits(class, ancestor) {
			vm.admit(host{class, prepend}, ancestor)
			fresh = append(fresh, ancestor)
		}
	}
	if prepend {
		added.prepends = slices.Concat(fresh, added.prepends)
	} else {
		added.includes = slices.Concat(fresh, added.includes)
	}
}

// host is a class that has taken in a module.
type host struct {
	class     *Class
	prepended bool
}

// admit checks the methods of a module, and has those that it gains later checked too.
func (vm *VM) admit(h host, module *Class) {
	for _, methods := range []map[string]*Method{module.methods, vm.additions(module).methods} {
		for _, name := range slices.Sorted(maps.Keys(methods)) {
			vm.checkMixedMethod(h, name)
		}
	}
	if h.class.native || isCollection(h.class.attached) {
		if vm.mixedInto == nil {
			vm.mixedInto = map[*Class][]host{}
		}
		vm.mixedInto[module] = append(vm.mixedInto[module], h)
	}
}

func (vm *VM) checkMixedMethod(h host, name string) {
	switch class := h.class; {
	case class.native && class.methods[name] != nil && !h.prepended: // the class's own comes first
	case class.native && class.mayHave("#", name) && class.nativeMethod(newSelector(name)) == nil && !h.prepended:
		vm.Decline("%s", methodLabel(class, name))
	default:
		vm.checkHiding(class, name)
	}
}

// checkHiding declines if a new method of class would have to take the place of a native one.
func (vm *VM) checkHiding(class *Class, name string) {
	if class.super != nil {
		vm.checkDriven(class, name)
	}
	if isCollection(class.attached) {
		if class = class.super; class == HashClass && name == "each_pair" { // see IteratesPlainly
			return
		}
	}
	if class.native {
		sel := newSelector(name)
		if class.nativeMethod(sel) != nil || class.module && ObjectClass.nativeMethod(sel) != nil {
			vm.Decline("redefining %s", methodLabel(class, name))
		}
	}
}

func isCollection(v Value) bool {
	switch v.(type) {
	case *String, *Array, *Hash:
		return true
	}
	return false
}

// ExtensibleOrigin is the Origin of a foreign value that may get a singleton class.
type ExtensibleOrigin interface {
	// Extended is told of it, since later stand-ins for the same value need ShareSingleton.
	Extended(v Value)
}

func (vm *VM) collectionSingleton(v Value) *Class {
	if class := vm.singletons[v]; class != nil {
		return class
	}
	if Frozen(v) {
		RaiseFrozen(v)
	}
	if origin := originOf(v); origin != nil {
		extensible, ok := origin.(ExtensibleOrigin)
		if !ok {
			vm.Decline("the singleton class of a %s that Ruby did not make", ClassOf(v).name)
		}
		extensible.Extended(v)
		vm.patched = true
	}
	if vm.singletons == nil {
		vm.singletons = map[Value]*Class{}
	}
	vm.singletons[v] = &Class{super: ClassOf(v), attached: v}
	return vm.singletons[v]
}

// HasSingleton reports whether a string, array or hash has a singleton class.
func (vm *VM) HasSingleton(v Value) bool { return vm.singletons != nil && vm.singletons[v] != nil }

// ShareSingleton gives a new stand-in for a foreign value the singleton class of an earlier one.
func (vm *VM) ShareSingleton(earlier, v Value) { vm.singletons[v] = vm.singletons[earlier] }

// IteratesPlainly reports whether each_pair yields just the entries of a hash, in their order.
// Modules override it to sort. Ruby's libraries never call it, but an embedder's real code may.
func (vm *VM) IteratesPlainly(hash *Hash) bool {
	if vm.MethodOf(hash, "each_pair").IsNative() {
		return true
	}
	yielded := NewArray()
	collect := NewProc(-1, func(c Call) Value {
		if len(c.Args) == 1 {
			yielded.Push(c.Args[0])
		} else {
			yielded.Push(ArrayOf(c.Args...))
		}
		return nil
	})
	return vm.Rescue(func() { vm.SendBlock(hash, "each_pair", collect) }) == nil && vm.Equal(yielded, vm.Send(hash, "to_a"))
}
