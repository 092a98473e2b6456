package interp

import "troupe/pkg/internal/diag"

// Proc is a block, a proc or a lambda.
type Proc struct {
	// Data is for whoever made a native Proc.
	Data any

	code   *code
	parent *frame // where the block was written
	fn     Func   // the body, if it is native
	arity  int32
	lambda bool
	// breakable reports that the call which was given this block is still running.
	breakable bool
}

func (*Proc) dispatchClass() *Class { return ProcClass }

var nativeBlock = &Method{name: "call", owner: ProcClass}

// NewProc returns a native block, which gets its arguments just as they are yielded.
// arity is what Proc#arity gives, and is not checked.
func NewProc(arity int, fn Func) *Proc { return &Proc{fn: fn, arity: int32(arity)} }

// NewLambda is NewProc for a Proc whose lambda? is true.
func NewLambda(arity int, fn Func) *Proc { return &Proc{fn: fn, arity: int32(arity), lambda: true} }

// SymbolProc is Ruby's name.to_proc.
func SymbolProc(name string) *Proc {
	sel := newSelector(name)
	return NewLambda(-2, func(c Call) Value {
		if len(c.Args) == 0 {
			Raise(ArgumentError, "no receiver given")
		}
		return c.sendPublic(c.Args[0], sel, c.Args[1:], c.Block, c.HasKeywords)
	})
}

// IsLambda is Ruby's lambda?.
func (p *Proc) IsLambda() bool { return p.lambda }

// Arity is Ruby's arity.
func (p *Proc) Arity() int {
	if p.code == nil {
		return int(p.arity)
	}
	return p.code.params.arity(p.lambda)
}

// Pos returns where the block was written. It is empty for a native one.
func (p *Proc) Pos() diag.Pos {
	if p.code == nil {
		return diag.Pos{}
	}
	return diag.Pos{File: p.parent.scope.file, Line: int(p.code.line)}
}

// CallProc is Ruby's yield: a block with several parameters spreads a lone array
// over them. It raises LocalJumpError if p is nil.
func (vm *VM) CallProc(p *Proc, args ...Value) Value { return vm.callProc(p, args, nil, false) }

// callProc does not keep args.
func (vm *VM) callProc(p *Proc, args []Value, block *Proc, keywords bool) Value {
	if p == nil {
		Raise(LocalJumpError, "no block given (yield)")
	}
	if p.code == nil {
		return vm.callNativeProc(p, nil, args, block, keywords)
	}
	return vm.enter(vm.blockFrame(p), args, block, keywords)
}

func (vm *VM) callNativeProc(p *Proc, self Value, args []Value, block *Proc, keywords bool) Value {
	vm.Budget.Enter()
	mark := vm.top
	result := p.fn(Call{VM: vm, Self: self, Args: vm.pushAll(args), Block: block, HasKeywords: keywords, method: nativeBlock})
	vm.Budget.Leave()
	return vm.release(mark, result)
}

// InstanceExec is Ruby's self.instance_exec(*args, &p).
func (vm *VM) InstanceExec(self Value, p *Proc, args ...Value) Value {
	return vm.exec(self, nil, p, args, false)
}

// ClassExec is Ruby's class.class_exec(*args, &p).
func (vm *VM) ClassExec(class *Class, p *Proc, args ...Value) Value {
	return vm.exec(class, class, p, args, false)
}

// exec runs p with another self. Its `def` adds to definee, or if that is nil, to self alone.
func (vm *VM) exec(self Value, definee *Class, p *Proc, args []Value, keywords bool) Value {
	if p == nil || p.code == nil {
		return vm.callProc(p, args, nil, keywords)
	}
	f := vm.blockFrame(p)
	f.self = self
	f.scope = &lexicalScope{class: definee, self: self, parent: f.scope, file: f.scope.file, borrowed: true}
	return vm.enter(f, args, nil, keywords)
}

// ToProc converts v as `&v` does. It gives nil for nil.
func (vm *VM) ToProc(v Value) *Proc {
	switch v := v.(type) {
	case nil:
		return nil
	case Symbol:
		return SymbolProc(string(v))
	}
	p, ok := tryConvert[*Proc](vm, v, "to_proc", ProcClass)
	if !ok {
		vm.declineIfReal(dispatchClass(v), "to_proc")
		Raise(TypeError, "wrong argument type %s (expected Proc)", ClassOf(v).name)
	}
	return p
}

// procValue keeps a nil *Proc from becoming a Value that is not nil.
func procValue(p *Proc) Value {
	if p == nil {
		return nil
	}
	return p
}
