package interp

var (
	methodClass        = defineBuiltin("Method", ObjectClass)
	unboundMethodClass = defineBuiltin("UnboundMethod", ObjectClass)
)

// boundMethod is the Data of a Method, and without self, of an UnboundMethod.
type boundMethod struct {
	method *Method
	self   Value
	name   string
}

func selfProc(c Call) *Proc { return c.Self.(*Proc) }

func selfMethod(c Call) *boundMethod { return c.Self.(*Object).Data.(*boundMethod) }

func init() {
	p := ProcClass
	p.DefSingleton("new", 0, 0, func(c Call) Value { return requiredBlock(c) })
	p.Def("call [] yield ===", 0, Many, func(c Call) Value { return c.callProc(selfProc(c), c.Args, c.Block, c.HasKeywords) })
	p.Def("to_proc", 0, 0, returnSelf)
	p.Def("lambda?", 0, 0, func(c Call) Value { return Bool(selfProc(c).lambda) })
	p.Def("arity", 0, 0, func(c Call) Value { return Int(selfProc(c).Arity()) })
	p.Def("parameters", 0, 0, func(c Call) Value {
		if selfProc(c).code == nil {
			return c.Unsupported()
		}
		return selfProc(c).code.params.describe(selfProc(c).lambda)
	})
	p.Def("source_location", 0, 0, func(c Call) Value {
		if pos := selfProc(c).Pos(); pos.Known() {
			return NewArray(NewString(pos.File), Int(pos.Line))
		}
		return nil
	})
	for _, class := range []*Class{ProcClass, methodClass} {
		class.Def(">>", 1, 1, func(c Call) Value { return compose(c.Self, c.Args[0]) })
		class.Def("<<", 1, 1, func(c Call) Value { return compose(c.Args[0], c.Self) })
		class.Def("curry", 0, 1, func(c Call) Value {
			target := c.ToProc(c.Self)
			count := max(target.Arity(), -target.Arity()-1)
			if c.Arg(0) != nil {
				count = c.Int(0)
			}
			return curry(c.VM, target, count, nil)
		})
	}
	p.Def("== eql?", 1, 1, func(c Call) Value {
		self := selfProc(c)
		other, ok := c.Args[0].(*Proc)
		return Bool(ok && (self == other || self.code != nil && self.code == other.code && self.parent == other.parent && self.lambda == other.lambda))
	})
	defineMethodClasses()
}

func compose(first, second Value) *Proc {
	return NewLambda(-1, func(c Call) Value { return c.Send(second, "call", c.Forward(first, "call", c.Args)) })
}

func curry(vm *VM, target *Proc, count int, given []Value) Value {
	if len(given) >= count {
		return vm.CallProc(target, given...)
	}
	return NewLambda(1, func(c Call) Value {
		return curry(c.VM, target, count, append(given[:len(given):len(given)], c.Args...))
	})
}

// rubyParams returns the parameters of a method. Those of a native one are not Ruby's own, so it declines.
func (m *Method) rubyParams(vm *VM) *params {
	switch {
	case m.code != nil:
		return &m.code.params
	case m.proc != nil && m.proc.code != nil:
		return &m.proc.code.params
	}
	panic(vm.Declined("the parameters of %s", methodLabel(m.owner, m.name)))
}

// Arity is Ruby's Method#arity.
func (m *Method) Arity(vm *VM) int {
	switch {
	case m.fn == nil:
		return m.rubyParams(vm).arity(true)
	case m.min == m.max:
		return m.min
	}
	return -1
}

// Parameters is Ruby's Method#parameters.
func (m *Method) Parameters(vm *VM) *Array { return m.rubyParams(vm).describe(true) }

func defineMethodClasses() {
	KernelModule.Def("method", 1, 1, func(c Call) Value {
		name := c.ToName(c.Args[0])
		if c.MethodOf(c.Self, name) == nil && c.responds(c.Self, name, true) {
			return c.Unsupported()
		}
		return c.NewObject(methodClass, &boundMethod{c.mustFindMethod(c.classOf(c.Self), name), c.Self, name})
	})
	ModuleClass.Def("instance_method", 1, 1, func(c Call) Value {
		name := c.ToName(c.Args[0])
		return c.NewObject(unboundMethodClass, &boundMethod{method: c.mustFindMethod(selfClass(c), name), name: name})
	})
	for _, class := range []*Class{methodClass, unboundMethodClass} {
		class.Def("name", 0, 0, func(c Call) Value { return Symbol(selfMethod(c).name) })
		class.Def("owner", 0, 0, func(c Call) Value { return selfMethod(c).method.owner })
		class.Def("arity", 0, 0, func(c Call) Value { return Int(selfMethod(c).method.Arity(c.VM)) })
		class.Def("parameters", 0, 0, func(c Call) Value { return selfMethod(c).method.Parameters(c.VM) })
		class.Def("== eql?", 1, 1, func(c Call) Value {
			other, ok := DataOf[*boundMethod](c.Args[0])
			return Bool(ok && other.method == selfMethod(c).method && other.self == selfMethod(c).self)
		})
	}
	methodClass.Def("receiver", 0, 0, func(c Call) Value { return selfMethod(c).self })
	methodClass.Def("unbind", 0, 0, func(c Call) Value {
		return c.NewObject(unboundMethodClass, &boundMethod{method: selfMethod(c).method, name: selfMethod(c).name})
	})
	methodClass.Def("call [] ===", 0, Many, func(c Call) Value { return selfMethod(c).call(c) })
	methodClass.Def("to_proc", 0, 0, func(c Call) Value { return NewLambda(selfMethod(c).method.Arity(c.VM), selfMethod(c).call) })
	unboundMethodClass.Def("bind", 1, 1, func(c Call) Value { return c.NewObject(methodClass, bind(c)) })
	unboundMethodClass.Def("bind_call", 1, Many, func(c Call) Value {
		bound := bind(c)
		c.Args = c.Args[1:]
		return bound.call(c)
	})
}

func (b *boundMethod) call(c Call) Value {
	return c.invokeCounted(b.method, b.self, c.Args, c.Block, c.HasKeywords)
}

func bind(c Call) *boundMethod {
	bound := *selfMethod(c)
	if owner := bound.method.owner; !owner.module && !IsA(c.Args[0], owner) {
		Raise(TypeError, "bind argument must be an instance of %s", c.className(owner))
	}
	bound.self = c.Args[0]
	return &bound
}
