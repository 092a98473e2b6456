package interp

// isolation tracks whether a piece of code depends on, or changes, anything that lasts
// in its VM. Code that does neither gives the same result in any VM, given the same
// answers from the embedder.
type isolation struct {
	isolated bool
	own      Value // the object whose instance variables end with that code
	// attempts counts what is waiting to catch an exception or a jump, and outer those of them that are older than the code.
	attempts, outer int
	// patched reports definitions that can change what code does without its naming
	// them, such as a method added to String.
	patched bool
	altered bool // in its current call, code has frozen one of the embedder's values
}

// Isolate starts to watch the code that runs next. own may be nil.
func (vm *VM) Isolate(own Value) {
	vm.isolated, vm.own, vm.outer = true, own, vm.attempts
	vm.moment++
}

// Apart runs work that is not to count as the isolated code's. An exception ends only the work.
func (vm *VM) Apart(work func()) {
	isolated := vm.isolated
	vm.isolated = false
	_ = vm.Rescue(work)
	vm.isolated = isolated
}

// Guards counts the places within the isolated code that would see an exception that is raised now. Each Rescue is one.
func (vm *VM) Guards() int { return vm.attempts - vm.outer }

// Isolated reports whether, since Isolate, no code has used a variable or constant that
// outlives it, defined or loaded anything, or asked which of two equal collections it has.
func (vm *VM) Isolated() bool { return vm.isolated && !vm.patched }

// Pristine reports whether code that starts now, if it stays isolated, runs as in a new VM.
func (vm *VM) Pristine() bool { return !vm.patched && !vm.altered && vm.handling == nil }

// freeze is Ruby's v.freeze.
func (vm *VM) freeze(v Value) Value {
	if originOf(v) != nil && !Frozen(v) {
		vm.altered, vm.isolated = true, false
	}
	return Freeze(v)
}

// Entangle ends isolation. A native method calls it if its result rests on more than
// the content of its receiver and arguments, or if it has any other effect.
func (vm *VM) Entangle() { vm.isolated = false }

// Scratch declares that Ruby code commonly adds methods to a native class that has no
// subclass. That then entangles only code which looks for such a method.
func (c *Class) Scratch() *Class {
	c.scratch = true
	return c
}

func (vm *VM) touchIvars(self Value) {
	if object, ok := self.(*Object); !ok || Value(object) != vm.own {
		vm.Entangle()
	}
}
