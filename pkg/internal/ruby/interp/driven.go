package interp

// Driven declares that a native class stands for one that the real embedder itself
// calls and keeps state in. Code that overrides one of the real class's methods, or
// reaches for its instance variables, would change nothing here, and so declines.
func (c *Class) Driven() *Class {
	c.driven = true
	return c
}

// checkDriven declines if class is driven, and the real one may have the method or instance variable.
func (vm *VM) checkDriven(class *Class, name string) {
	for class.attached != nil {
		class = class.super
	}
	if class.driven && (class.methods[name] != nil || class.mayHave("#", name)) {
		vm.Decline("reaching into %s (%s)", class.name, name)
	}
}
