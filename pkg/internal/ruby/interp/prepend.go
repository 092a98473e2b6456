package interp

// Prependable lets Ruby code prepend modules to a native class, before the class has
// an instance. It is for classes whose native methods do not call each other.
func (c *Class) Prependable() *Class {
	c.prependable = true
	return c
}

// withPrepended returns the class in which the search starts for a new instance.
func (vm *VM) withPrepended(class *Class) *Class {
	if vm.prepended == nil {
		vm.prepended = map[*Class]*Class{}
	}
	vm.Entangle()
	if vm.prepended[class] == nil {
		vm.prepended[class] = class
	}
	return vm.prepended[class]
}

// prependToNative puts the module in a hidden class of this VM's, below the native one.
func (vm *VM) prependToNative(class, module *Class) {
	vm.Entangle()
	if vm.prepended[class] == class {
		vm.Decline("prepending a module to %s, which has instances", class.name)
	}
	if vm.withPrepended(class) == class {
		vm.prepended[class] = &Class{super: class, attached: vm.Main()}
	}
	patched := vm.patched // no isolated code makes an instance
	vm.Include(vm.prepended[class], module)
	vm.patched = patched
}
