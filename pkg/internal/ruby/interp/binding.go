package interp

import "slices"

// bindingClass holds a *frame. It serves only to run templates in.
var bindingClass = DefineClass(ObjectClass, "Binding", ObjectClass)

func init() {
	KernelModule.DefPrivate("binding", 0, 0, func(c Call) Value {
		if c.frame == nil || !c.frame.code.captured || c.frame.self != c.Self {
			return c.Unsupported()
		}
		return c.NewObject(bindingClass, c.frame)
	})
}

// Eval runs code as Ruby's eval does with a binding. compile gets the names of the
// binding's local variables, for syntax.Options.Locals.
func (vm *VM) Eval(binding Value, file string, compile func(locals []string) *Program) Value {
	outer, ok := DataOf[*frame](binding)
	if vm.Entangle(); !ok {
		Raise(TypeError, "wrong argument type %s (expected binding)", ClassOf(binding).name)
	}
	var names []string
	var slots []*Value
	for f := outer; f != nil; f = f.parent {
		for i, name := range f.code.names {
			if isIdentifier(name) && !slices.Contains(names, name) {
				names, slots = append(names, name), append(slots, &f.locals[i])
			}
		}
	}
	scope := *outer.scope
	scope.file = file
	f := vm.newFrame(compile(names).code, outer.self, &scope)
	locals := f.locals
	for i, slot := range slots {
		locals[i] = *slot
	}
	before := slices.Clone(locals[:len(slots)])
	f.code.captured = true // it is this call's own, and its variables are needed afterwards
	result := vm.enter(f, nil, nil, false)
	for i, slot := range slots {
		if locals[i] != before[i] {
			*slot = locals[i]
		}
	}
	return result
}
