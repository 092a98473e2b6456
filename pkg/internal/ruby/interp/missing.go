package interp

import (
	_ "embed"
	"strings"
	"sync"
)

// realNames lists what real Ruby has, so that we can tell what is missing here from
// what does not exist. Each line is a subject and its names: "String#" for instance
// methods, "String." for singleton methods, "String::" for constants, "$" for
// global variables and "require" for the standard library.
//
//go:embed realnames.txt
var realNames string

// realNamesBySubject splits a line only when it is first needed, to keep starting cheap.
var realNamesBySubject = sync.OnceValue(func() map[string]func() map[string]bool {
	subjects := map[string]func() map[string]bool{}
	for line := range strings.Lines(realNames) {
		subject, names, _ := strings.Cut(strings.TrimSpace(line), " ")
		subjects[subject] = sync.OnceValue(func() map[string]bool {
			set := map[string]bool{}
			for name := range strings.FieldsSeq(names) {
				set[name] = true
			}
			return set
		})
	}
	return subjects
})

// realNamesOf returns nil for a subject that is not recorded.
func realNamesOf(subject string) map[string]bool {
	if names := realNamesBySubject()[subject]; names != nil {
		return names()
	}
	return nil
}

func isRealName(subject, name string) (real, recorded bool) {
	names := realNamesOf(subject)
	return names[name], names != nil
}

// mayHave reports whether the real class that native c stands for may have a method
// or constant. separator is "#" or "::".
func (c *Class) mayHave(separator, name string) bool {
	if attached, ok := c.attached.(*Class); ok {
		if separator == "::" {
			return false
		}
		c, separator = attached, "."
	}
	if c.lacks[name] || c.complete {
		return c.lacks[name]
	}
	real, recorded := isRealName(c.name+separator, name)
	return real || !recorded
}

// declineIfReal declines if real Ruby may have a method that class lacks here.
func (vm *VM) declineIfReal(class *Class, name string) {
	if vm.searchMethod(class, newSelector(name)) != nil {
		return // it is private or undefined, so we know of it
	}
	for ancestor := range vm.ancestry(class) {
		if ancestor.native && ancestor.mayHave("#", name) {
			vm.Decline("%s", methodLabel(ancestor, name))
		}
	}
}

// missingKind is why a method could not be called.
type missingKind uint8

const (
	missingMethod missingKind = iota
	missingVariable
	missingPrivate
	missingProtected
	missingSuper
)

func (vm *VM) customMethodMissing(recv Value) *Method {
	if method := vm.findMethod(vm.classOf(recv), missingSelector); method != nil && method.owner != BasicObjectClass {
		return method
	}
	return nil
}

// methodMissing calls recv's method_missing. A native one is asked before we
// decline, and ends with Call.Super if it has no answer.
func (vm *VM) methodMissing(recv Value, name string, args []Value, block *Proc, keywords bool, kind missingKind) Value {
	handler := vm.customMethodMissing(recv)
	if handler == nil {
		panic(vm.noMethod(recv, name, kind))
	}
	if !handler.IsNative() {
		vm.declineIfReal(dispatchClass(recv), name)
	} else if real, _ := isRealName("Object#", name); real {
		vm.declineIfReal(ObjectClass, name)
	}
	vm.lastMissed = kind
	mark := vm.top
	named := vm.push(1 + len(args))
	named[0] = Symbol(name)
	copy(named[1:], args)
	return vm.release(mark, vm.invokeCounted(handler, recv, named, block, keywords))
}

func (vm *VM) noMethod(recv Value, name string, kind missingKind) *Exception {
	vm.declineIfReal(dispatchClass(recv), name)
	class, text := NoMethodError, "undefined method `"+name+"' for "
	switch kind {
	case missingVariable:
		class, text = NameError, "undefined local variable or method `"+name+"' for "
	case missingPrivate:
		text = "private method `" + name + "' called for "
	case missingProtected:
		text = "protected method `" + name + "' called for "
	case missingSuper:
		for ancestor := range dispatchClass(recv).ancestors {
			if ancestor.native && ancestor.mayHave("#", name) {
				vm.Decline("%s", methodLabel(ancestor, name))
			}
		}
		text = "super: no superclass method `" + name + "' for "
	}
	e := newException(class, nil).With("name", Symbol(name)).With("receiver", recv)
	e.describe = func(vm *VM) string { return text + vm.describeReceiver(recv) }
	return e
}

func (vm *VM) describeReceiver(recv Value) string {
	if object, ok := recv.(*Object); ok && object.Data != nil && vm.MethodOf(recv, "inspect").isKernel() {
		return vm.defaultToS(recv)
	}
	var text string
	if vm.Rescue(func() { text = vm.Inspect(recv) }) != nil {
		return vm.defaultToS(recv)
	}
	if strings.HasPrefix(text, "#") {
		return text
	}
	return text + ":" + vm.className(ClassOf(recv))
}

func (m *Method) isKernel() bool { return m == nil || m.owner == KernelModule }

// RespondTo is Ruby's recv.respond_to?(name). It declines if we do not know the answer.
func (vm *VM) RespondTo(recv Value, name string) bool {
	if custom := vm.MethodOf(recv, "respond_to?"); !custom.isKernel() {
		return Truthy(vm.Invoke(custom, recv, nil, Symbol(name)))
	}
	return vm.responds(recv, name, false)
}

func (vm *VM) responds(recv Value, name string, includePrivate bool) bool {
	if method := vm.MethodOf(recv, name); method != nil {
		return (includePrivate || method.visibility == public) && !method.isAbsent(vm)
	}
	custom := vm.MethodOf(recv, "respond_to_missing?")
	if !custom.isKernel() && Truthy(vm.Invoke(custom, recv, nil, Symbol(name), Bool(includePrivate))) {
		return true
	}
	vm.declineIfReal(dispatchClass(recv), name)
	return false
}

// sendPublic is send as from outside the receiver.
func (vm *VM) sendPublic(recv Value, sel selector, args []Value, block *Proc, keywords bool) Value {
	method := vm.findMethod(vm.classOf(recv), sel)
	switch {
	case method == nil:
		return vm.methodMissing(recv, sel.name, args, block, keywords, missingMethod)
	case method.visibility == private:
		return vm.methodMissing(recv, sel.name, args, block, keywords, missingPrivate)
	case method.visibility == protected && (vm.frame == nil || !vm.isA(vm.frame.self, method.owner)):
		return vm.methodMissing(recv, sel.name, args, block, keywords, missingProtected)
	}
	return vm.invokeCounted(method, recv, args, block, keywords)
}
