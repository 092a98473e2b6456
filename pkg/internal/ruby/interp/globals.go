package interp

import "strings"

var (
	nativeGlobals = map[string]func(vm *VM) Value{}
	mainClass     = newClass(ObjectClass, true)
)

// DefGlobal defines a global variable that Ruby code can only read, such as "$stderr".
// It is for the initialisation of a package.
func DefGlobal(name string, read func(vm *VM) Value) { nativeGlobals[name] = read }

func init() {
	fromMatch := func(method string, args ...Value) func(vm *VM) Value {
		return func(vm *VM) Value {
			if vm.LastMatch() == nil {
				return nil
			}
			return vm.Send(vm.LastMatch(), method, args...)
		}
	}
	DefGlobal("$~", (*VM).LastMatch)
	DefGlobal("$&", fromMatch("[]", Int(0)))
	DefGlobal("$`", fromMatch("pre_match"))
	DefGlobal("$'", fromMatch("post_match"))
	DefGlobal("$+", func(vm *VM) (last Value) {
		for _, group := range vm.Splat(fromMatch("captures")(vm)) {
			if group != nil {
				last = group
			}
		}
		return last
	})
	DefGlobal("$!", func(vm *VM) Value { return vm.handling.value() })
	DefGlobal("$LOAD_PATH", func(vm *VM) Value { return vm.LoadPath() })
	DefGlobal("$:", nativeGlobals["$LOAD_PATH"])
	DefGlobal("$/", func(*VM) Value { return NewFrozenString("\n") })
	DefGlobal("$VERBOSE", func(vm *VM) Value {
		if value, ok := vm.globals.get("$VERBOSE"); ok {
			return value
		}
		return False
	})
	DefGlobal("$DEBUG", func(*VM) Value { return False })
	for _, name := range []string{"$,", "$;", "$\\", "$_"} {
		DefGlobal(name, func(*VM) Value { return nil })
	}
}

func (e *Exception) value() Value {
	if e == nil {
		return nil
	}
	return e.Object
}

// lastingVariable is a global or class variable. In real Ruby it outlives the run, so
// code that reads and then writes it could behave differently the next time. That declines.
type lastingVariable struct {
	owner *Class
	name  string
}

func (vm *VM) readLasting(v lastingVariable, table variables) (Value, bool) {
	vm.Entangle()
	if vm.observed == nil {
		vm.observed = map[lastingVariable]bool{}
	}
	value, ok := table.get(v.name)
	if vm.renewed[v] || vm.OnlyLoads {
		return value, ok
	}
	vm.observed[v] = true
	if held, isMutable := value.(interface{ makeLasting() }); isMutable && !Frozen(value) {
		held.makeLasting()
	}
	return value, ok
}

func (m *mutable) makeLasting() { m.lasting = true }

func (vm *VM) checkWrite(v lastingVariable) {
	if vm.observed[v] {
		vm.Decline("state that outlives a compile (%s)", v.name)
	}
}

func (vm *VM) global(name string) (Value, bool) {
	if !strings.Contains("~&`'+", name[1:]) {
		vm.Entangle()
	}
	if read := nativeGlobals[name]; read != nil {
		return read(vm), true
	}
	if real, _ := isRealName("$", name); real {
		vm.Decline("%s", name)
	}
	return vm.readLasting(lastingVariable{name: name}, vm.globals)
}

func (vm *VM) setGlobal(name string, value Value) {
	if name == "$~" && (value == nil || IsA(value, MatchDataClass)) {
		vm.SetLastMatch(value)
		return
	}
	vm.Entangle()
	if name == "$VERBOSE" { // it only silences warnings
		vm.globals.set(name, value)
		return
	}
	if real, _ := isRealName("$", name); real || nativeGlobals[name] != nil {
		vm.Decline("assigning to %s", name)
	}
	v := lastingVariable{name: name}
	vm.checkWrite(v)
	// A library's top level runs once in a process, but a template runs each time.
	if !strings.HasSuffix(vm.Pos().File, ".rb") {
		if vm.renewed == nil {
			vm.renewed = map[lastingVariable]bool{}
		}
		vm.renewed[v] = true
	}
	vm.globals.set(name, value)
}

// classVarOwner returns the ancestor of class that has the variable, or else class.
func (vm *VM) classVarOwner(class *Class, name string) *Class {
	for ancestor := range vm.ancestry(class) {
		if _, ok := vm.additions(ancestor).classVars.get(name); ok {
			return ancestor
		}
	}
	return class
}

func (vm *VM) classVar(class *Class, name string) (Value, bool) {
	owner := vm.classVarOwner(class, name)
	return vm.readLasting(lastingVariable{owner, name}, vm.additions(owner).classVars)
}

func (vm *VM) mustClassVar(class *Class, name string) Value {
	value, ok := vm.classVar(class, name)
	if !ok {
		Raise(NameError, "uninitialized class variable %s in %s", name, vm.className(class))
	}
	return value
}

func (vm *VM) setClassVar(class *Class, name string, value Value) {
	owner := vm.classVarOwner(class, name)
	vm.checkWrite(lastingVariable{owner, name})
	vm.editable(owner).classVars.set(name, value)
}

// classVarScope returns the class whose class variables code in s sees.
func (s *lexicalScope) classVarScope() *Class {
	for s.parent != nil && (s.borrowed || s.class.attached != nil) {
		s = s.parent
	}
	if s.parent == nil {
		Raise(RuntimeError, "class variable access from toplevel")
	}
	return s.class
}
