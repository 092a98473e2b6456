package interp

import (
	"slices"
	"strings"
)

// Driven declares that a native class stands for one that the real embedder itself
// calls and keeps state in. Code that overrides one of the real class's methods, or
// reaches for its instance variables, would change nothing here, and so declines.
func (c *Class) Driven() *Class {
	c.driven = true
	return c
}

// Internals is for a native class whose real one is written in Ruby. It names the instance variables
// of that, and the methods that its other methods call. Code that reads or replaces one declines.
func (c *Class) Internals(names string) *Class {
	c.internals = strings.Fields(names)
	return c
}

// checkDriven declines if a method or instance variable is internal, or the real class is driven and may have it.
func (vm *VM) checkDriven(class *Class, name string) {
	for class.attached != nil {
		class = class.super
	}
	if class.driven && (class.methods[name] != nil || class.mayHave("#", name)) {
		vm.Decline("reaching into %s (%s)", class.name, name)
	}
	for ; class != nil; class = class.super {
		if slices.Contains(class.internals, name) {
			vm.Decline("reaching into %s (%s)", class.name, name)
		}
	}
}
