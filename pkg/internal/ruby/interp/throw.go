package interp

import "slices"

// A panic costs microseconds, and some code throws thousands of times in a run. So a throw is a jump
// for as long as each call that it leaves stands as a statement, and becomes a panic at the first that does not.
// Only a site that passes jumps on ever sees jumpThrow.

// jumpThrow carries its tag in VM.jumpValue.
var jumpThrow = &jump{"throw"}

type catchTag struct{ tag Value }

// Thrown returns the name of the symbol that a throw seeks, for an embedder that catches it.
func (u *unwind) Thrown() string {
	target, _ := u.target.(catchTag)
	name, _ := target.tag.(Symbol)
	return string(name)
}

// Catches reports whether a throw of tag would be caught.
func (vm *VM) Catches(tag Value) bool { return slices.Contains(vm.catchTags, tag) }

// DefThrowing defines a method without arguments that throws the tag which body returns. The VM must catch that tag.
func (c *Class) DefThrowing(name string, body func(c Call) (tag Value)) {
	c.Def(name, 0, 0, func(c Call) Value { panic(&unwind{target: catchTag{body(c)}}) })
	c.methods[name].throws = body
}

// SendCatching is SendBlock within catch(tag). It reports whether the tag was thrown.
func (vm *VM) SendCatching(tag, recv Value, name string, block *Proc, args ...Value) (result Value, thrown bool) {
	thrown = true
	vm.catch(catchTag{tag}, func() Value {
		vm.catchTags = append(vm.catchTags, tag)
		method := vm.MethodOf(recv, name)
		vm.judge(method, recv, args)
		if method != nil {
			result = vm.invokePassing(method, recv, args, block, false)
		} else {
			result = vm.SendBlock(recv, name, block, args...)
		}
		vm.catchTags = vm.catchTags[:len(vm.catchTags)-1]
		if thrown = result == Value(jumpThrow); thrown && vm.jumpValue != tag {
			panic(&unwind{target: catchTag{vm.jumpValue}})
		}
		return nil
	})
	if thrown {
		return nil, true
	}
	return result, false
}

// invokePassing is invoke for a caller that passes jumpThrow on.
func (vm *VM) invokePassing(method *Method, self Value, args []Value, block *Proc, keywords bool) Value {
	switch {
	case method.code != nil:
		f := vm.newFrame(method.code, self, method.scope)
		f.method, f.block, f.passes = method, block, true
		return vm.enter(f, args, block, keywords)
	case method.throws != nil && len(args) == 0:
		vm.jumpValue = method.throws(Call{VM: vm, Self: self, method: method})
		return jumpThrow
	}
	return vm.invoke(method, self, args, block, keywords)
}
