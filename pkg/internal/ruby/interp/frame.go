package interp

import "troupe/pkg/internal/diag"

// expr is a compiled expression. Where a statement may stand, it can return a *jump.
type expr func(f *frame) Value

// code is the compiled body of a file, class, method or block.
type code struct {
	body  expr
	slots int
	line  int32
	// innerReturn reports a `return` in a nested block, which gets here by unwinding.
	innerReturn bool
	params      params
	names       []string // of the slots
}

// lexicalScope is a class body or file: it says where constants are sought and where
// `def` adds methods.
type lexicalScope struct {
	class   *Class // nil under instance_eval
	self    Value  // under instance_eval, the object that gets singleton methods
	parent  *lexicalScope
	file    string
	boundIn string // see Binding.Method
	// borrowed marks a block under instance_eval or class_eval, which does not affect constants.
	borrowed   bool
	visibility visibility
}

// frame is one run of a code.
type frame struct {
	vm        *VM
	code      *code
	self      Value
	locals    []Value
	scope     *lexicalScope
	method    *Method    // for super
	block     *Proc      // for yield; set in home
	match     *matchSlot // $~, if matched; set in home
	lent      *Proc      // see lendBlock
	proc      *Proc      // the block that is running
	parent    *frame     // where that block was written
	home      *frame     // the end of the chain of parents
	caller    *frame
	line      int32
	lambda    bool // `return` ends this frame, though it is a block's
	passes    bool // its caller passes jumpThrow on
	done      bool
	kept      bool // see keep
	matched   bool
	matchedAt uint32 // the moment of match
}

func (f *frame) pos() diag.Pos { return diag.Pos{File: f.scope.file, Line: int(f.line)} }

// jump is returned through the enclosing statements in place of a value, which is in
// VM.jumpValue. That keeps panics out of return, next, and a loop's break.
type jump struct{ keyword string }

func (*jump) dispatchClass() *Class { return nil }

var (
	jumpReturn = &jump{"return"}
	jumpNext   = &jump{"next"}
	jumpBreak  = &jump{"break"}
	jumpRedo   = &jump{"redo"}
	jumpRetry  = &jump{"retry"}
)

func isJump(v Value) bool {
	_, ok := v.(*jump)
	return ok
}

// unwind is the panic for an exit that has to pass through native methods or
// through the middle of an expression.
type unwind struct {
	target any   // the *frame to return from, the *Proc to break from, or a throw's tag
	jump   *jump // if set, the jump to resume in the frame
	value  Value
}

// catch runs body, and returns the value of any unwind that is aimed at target.
func (vm *VM) catch(target any, body func() Value) (result Value) {
	cause := vm.attempt(func() { result = body() })
	if exit, ok := cause.(*unwind); ok && exit.target == target {
		if exit.jump != nil {
			vm.jumpValue = exit.value
			return exit.jump
		}
		return exit.value
	}
	if cause != nil {
		panic(cause)
	}
	return result
}

// keep returns f, which something may now use after it is done. Other frames are used again.
func (f *frame) keep() *frame {
	for outer := f; outer != nil && !outer.kept; outer = outer.parent {
		outer.kept = true
	}
	return f
}

// minLocals lets a frame fit most code that gets it later.
const minLocals = 4

func (vm *VM) newFrame(code *code, self Value, scope *lexicalScope) *frame {
	f := vm.spareFrames
	if f == nil {
		f = &frame{vm: vm}
	} else {
		vm.spareFrames = f.caller
		f.method, f.block, f.proc, f.parent = nil, nil, nil, nil
		f.lambda, f.passes, f.done, f.matched, f.matchedAt = false, false, false, false, 0
	}
	if code.slots <= cap(f.locals) {
		f.locals = f.locals[:code.slots]
		clear(f.locals)
	} else {
		f.locals = make([]Value, code.slots, max(code.slots, minLocals))
	}
	f.code, f.self, f.scope, f.home, f.line = code, self, scope, f, code.line
	return f
}

func (vm *VM) blockFrame(p *Proc) *frame {
	parent := p.parent
	f := vm.newFrame(p.code, parent.self, parent.scope)
	f.method, f.proc, f.parent, f.home, f.lambda = parent.method, p, parent, parent.home, p.lambda
	return f
}

func (vm *VM) invokeRuby(method *Method, self Value, args []Value, block *Proc, keywords bool) Value {
	var f *frame
	switch {
	case method.code != nil:
		f = vm.newFrame(method.code, self, method.scope)
		f.block = block
	case method.proc.code != nil:
		f = vm.blockFrame(method.proc)
		f.self, f.lambda = self, true
	default:
		return vm.callNativeProc(method.proc, self, args, block, keywords)
	}
	f.method = method
	return vm.enter(f, args, block, keywords)
}

// endsOnReturn reports whether `return` ends f itself, and not a frame around it.
func (f *frame) endsOnReturn() bool { return f.parent == nil || f.lambda }

// enter binds the arguments and runs the frame's code.
func (vm *VM) enter(f *frame, args []Value, block *Proc, keywords bool) Value {
	code := f.code
	vm.Budget.Enter()
	f.caller, vm.frame = vm.frame, f
	if code.params.plain && len(args) == code.params.required {
		copy(f.locals, args)
	} else {
		code.params.bind(f, args, block, keywords)
	}
	var result Value
	if code.innerReturn && f.endsOnReturn() {
		result = vm.catch(f, func() Value { return code.body(f) })
	} else {
		result = code.body(f)
	}
	if jump, ok := result.(*jump); ok {
		result = vm.finishJump(f, jump)
	}
	vm.frame, f.done = f.caller, true
	if f.kept {
		f.caller = nil
	} else {
		f.caller, vm.spareFrames = vm.spareFrames, f
	}
	vm.Budget.Leave()
	return result
}

// finishJump handles a jump that has reached the top of f's code.
func (vm *VM) finishJump(f *frame, jump *jump) Value {
	switch {
	case jump == jumpThrow && f.passes:
		return jump
	case jump == jumpThrow:
		panic(&unwind{target: catchTag{vm.jumpValue}})
	case jump == jumpRedo || jump == jumpRetry:
		vm.Decline("%s in this place", jump.keyword)
	case jump == jumpNext || f.endsOnReturn():
		return vm.jumpValue
	case jump == jumpBreak && !f.proc.breakable:
		Raise(LocalJumpError, "break from proc-closure")
	case jump == jumpBreak:
		panic(&unwind{target: f.proc, value: vm.jumpValue})
	}
	target := f
	for !target.endsOnReturn() {
		target = target.parent
	}
	if target.done {
		Raise(LocalJumpError, "unexpected return")
	}
	panic(&unwind{target: target, value: vm.jumpValue})
}
