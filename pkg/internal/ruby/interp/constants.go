package interp

import "strings"

// autoloaded is a constant that requiring a file will define.
type autoloaded struct{ feature string }

func (*autoloaded) dispatchClass() *Class { return nil }

// ownConstant returns a constant of class itself.
func (vm *VM) ownConstant(class *Class, name string) (Value, bool) {
	if value, ok := class.nativeConstants[name]; ok {
		if optional, isOptional := value.(*optionalConstant); isOptional {
			return optional.value, optional.present(vm)
		}
		lazy, isLazy := value.(*lazyConstant)
		if !isLazy {
			return value, true
		}
		vm.Entangle()
		if value, ok = vm.additions(class).constants.get(name); !ok {
			value = lazy.build(vm)
			vm.editable(class).constants.set(name, value)
		}
		return value, true
	}
	value, ok := vm.additions(class).constants.get(name)
	if ok || !class.native { // in another VM, a file may have added it
		vm.Entangle()
	}
	if pending, isPending := value.(*autoloaded); isPending {
		vm.editable(class).constants.remove(name)
		vm.Require(pending.feature)
		return vm.ownConstant(class, name)
	}
	if !ok && class.lacks[name] {
		vm.Decline("%s", qualified(class, name))
	}
	return value, ok
}

// HasOwnConst reports whether class itself has a constant here.
func (vm *VM) HasOwnConst(class *Class, name string) bool { return found(vm.ownConstant(class, name)) }

// inheritedConstant searches class and its ancestors, and Object only if asked to.
func (vm *VM) inheritedConstant(class *Class, name string, withObject bool) (Value, bool) {
	for ancestor := range vm.ancestry(class) {
		if ancestor == ObjectClass && class != ObjectClass {
			break
		}
		if value, ok := vm.ownConstant(ancestor, name); ok {
			return value, true
		}
	}
	if attached, ok := class.attached.(*Class); ok {
		if value, ok := vm.inheritedConstant(attached, name, withObject); ok || attached.seesObject() {
			return value, ok
		}
	}
	if withObject && class != ObjectClass && class.seesObject() {
		if value, ok := vm.ownConstant(ObjectClass, name); ok || vm.mixedInto == nil {
			return value, ok
		}
		return vm.inheritedConstant(ObjectClass, name, false)
	}
	return nil, false
}

// own returns the scope in which the code of s was written.
func (s *lexicalScope) own() *lexicalScope {
	for s.borrowed {
		s = s.parent
	}
	return s
}

// innermost returns the class that holds the constants which are assigned in s.
func (s *lexicalScope) innermost() *Class { return s.own().class }

// seesObject reports whether the search for a constant of c ends in Object, as it does outside BasicObject's other heirs.
func (c *Class) seesObject() bool { return c.module || c.Inherits(ObjectClass) }

// enterBody is for the body of a class, in which a native constant of Object may be hidden or out of reach.
func (vm *VM) enterBody(class *Class) {
	if !class.seesObject() || class.native && realNamesOf(class.name+"::") != nil {
		vm.shadows = true
	}
}

// nestedConstants holds the names that native classes other than Object have or lack. Only initialisation writes it.
var nestedConstants = map[string]bool{}

// reachesObject reports whether lexicalConstant would come to a native constant of Object, in a VM that shadows none.
// hidable says that its name is among nestedConstants.
func (vm *VM) reachesObject(scope *lexicalScope, hidable bool) bool {
	for s := scope; s.parent != nil; s = s.parent {
		switch {
		case s.borrowed:
		case hidable:
			return false
		case !s.class.native:
			vm.Entangle() // as ownConstant does
		}
	}
	return true
}

// addConstant is for all that Ruby code defines.
func (vm *VM) addConstant(class *Class, name string, value Value) {
	if _, shadows := ObjectClass.nativeConstants[name]; shadows {
		vm.shadows, vm.patched = true, vm.patched || class.native
	}
	vm.editable(class).constants.set(name, value)
}

func (vm *VM) lexicalConstant(scope *lexicalScope, name string) (Value, bool) {
	for s := scope; s.parent != nil; s = s.parent {
		if s.borrowed {
			continue
		}
		if value, ok := vm.ownConstant(s.class, name); ok {
			return value, true
		}
		if vm.shadows && s.class.native && realNamesOf(s.class.name + "::")[name] {
			vm.Decline("%s", qualified(s.class, name))
		}
	}
	if value, ok := vm.inheritedConstant(scope.innermost(), name, true); ok {
		return value, true
	}
	for s := scope; s != nil; s = s.parent {
		if !s.borrowed {
			vm.declineIfRealConstant(s.class, name, false)
		}
	}
	return nil, false
}

func (vm *VM) declineIfRealConstant(class *Class, name string, withObject bool) {
	vm.Entangle() // another VM may have it
	for ancestor := range vm.ancestry(class) {
		if ancestor == ObjectClass && class != ObjectClass {
			break
		}
		if _, known := ancestor.nativeConstants[name]; !known && ancestor.native && ancestor.mayHave("::", name) {
			vm.Decline("%s", qualified(ancestor, name))
		}
	}
	if withObject {
		vm.declineIfRealConstant(ObjectClass, name, false)
	}
}

// scopedConstant is class::name. It declines if only real Ruby may have it.
func (vm *VM) scopedConstant(class *Class, name string, withObject bool) (Value, bool) {
	value, ok := vm.inheritedConstant(class, name, withObject)
	if !ok {
		vm.declineIfRealConstant(class, name, withObject)
	}
	return value, ok
}

// isPrivateConstant judges a constant that class::name has found.
func (vm *VM) isPrivateConstant(class *Class, name string) bool {
	if !vm.hidesConstants {
		return false
	}
	for ancestor := range vm.ancestry(class) {
		if _, found := vm.ownConstant(ancestor, name); found {
			return vm.additions(ancestor).privateConstants[name]
		}
	}
	return false
}

func (vm *VM) checkPublicConstant(class *Class, name string) {
	if !vm.isPrivateConstant(class, name) {
		return
	}
	if !vm.MethodOf(class, "const_missing").IsNative() {
		vm.Decline("const_missing for a private constant")
	}
	panic(NewException(NameError, "private constant %s::%s referenced", vm.className(class), name).With("name", Symbol(name)))
}

func setConstantVisibility(c Call) Value {
	class := selfClass(c)
	added := c.editable(class)
	for _, arg := range c.Args {
		name := c.ToName(arg)
		if _, own := added.constants.get(name); !own && class.native {
			return c.Unsupported()
		} else if !own {
			Raise(NameError, "constant %s::%s not defined", c.className(class), name)
		}
		if added.privateConstants == nil {
			added.privateConstants = map[string]bool{}
		}
		added.privateConstants[name], c.hidesConstants = c.Name() == "private_constant", true
	}
	return class
}

func (vm *VM) constMissing(class *Class, name string) Value {
	return vm.Send(class, "const_missing", Symbol(name))
}

// Const is Ruby's class.const_get(path), where path may hold "::".
func (vm *VM) Const(class *Class, path string) Value {
	if rest, ok := strings.CutPrefix(path, "::"); ok {
		class, path = ObjectClass, rest
	}
	value, first := Value(class), true
	for name := range strings.SplitSeq(path, "::") {
		checkConstantName(name)
		outer, ok := vm.toModule(value), false
		if value, ok = vm.scopedConstant(outer, name, first); !ok {
			value = vm.constMissing(outer, name)
		}
		first = false
	}
	return value
}

func checkConstantName(name string) {
	if !isIdentifier(name) || name[0] < 'A' || name[0] > 'Z' {
		Raise(NameError, "wrong constant name %s", name)
	}
}

func (vm *VM) toModule(v Value) *Class {
	class, ok := v.(*Class)
	if !ok {
		Raise(TypeError, "%s is not a class/module", vm.Inspect(v))
	}
	return class
}

// SetConst is Ruby's class.const_set(name, value). It names an anonymous class.
func (vm *VM) SetConst(class *Class, name string, value Value) {
	if class.native {
		_, exists := class.nativeConstants[name]
		if real, _ := isRealName(class.name+"::", name); exists || real || class.lacks[name] {
			vm.Decline("redefining %s", qualified(class, name))
		}
	}
	if named, ok := value.(*Class); ok && named.name == "" && !named.native {
		named.name = name
		if class != ObjectClass {
			named.name = vm.className(class) + "::" + name
		}
	}
	vm.addConstant(class, name, value)
}
