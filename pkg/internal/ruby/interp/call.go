package interp

// Call is one call of a native method or block.
type Call struct {
	*VM
	Self Value
	// Args is lent until the callee returns: it may change it, but must copy it to keep it.
	// Keywords are a *Hash at its end.
	Args  []Value
	Block *Proc // nil if none is given
	// HasKeywords reports that the last argument was written as keywords.
	HasKeywords bool

	method *Method
}

// Name returns the name by which the method was defined. Each alias in Def has its own.
func (c Call) Name() string { return c.method.name }

// Arg returns argument i, or nil if there are fewer.
func (c Call) Arg(i int) Value {
	if i < len(c.Args) {
		return c.Args[i]
	}
	return nil
}

// Str returns argument i, converted as by ToStr.
func (c Call) Str(i int) string { return c.ToStr(c.positional(i)).text }

// Int returns argument i, converted as by ToInt.
func (c Call) Int(i int) int { return c.ToInt(c.positional(i)) }

// positional returns argument i. If that is keywords, they may be options that we lack.
func (c Call) positional(i int) Value {
	if _, isHash := c.Args[i].(*Hash); isHash && c.HasKeywords && i == len(c.Args)-1 {
		c.Unsupported()
	}
	return c.Args[i]
}

// Options removes the keywords from c.Args and returns them by name. A keyword that
// is not among known declines. The result is nil if there are none.
func (c *Call) Options(known ...string) map[string]Value {
	if !c.HasKeywords {
		return nil
	}
	last := len(c.Args) - 1
	keywords := c.Args[last].(*Hash)
	c.Args, c.HasKeywords = c.Args[:last], false
	options := make(map[string]Value, keywords.Len())
	for _, name := range known {
		if value, ok := keywords.Get(Symbol(name)); ok {
			options[name] = value
		}
	}
	if len(options) < keywords.Len() {
		c.Unsupported()
	}
	return options
}

// Yield calls the block, or raises LocalJumpError if there is none.
func (c Call) Yield(args ...Value) Value { return c.CallProc(c.Block, args...) }

// Unsupported declines this form of the method's arguments.
func (c Call) Unsupported() Value {
	panic(c.Declined("this form of %s", methodLabel(c.method.owner, c.method.name)))
}

// Super calls the method that this one overrides, with the same arguments.
func (c Call) Super() Value { return c.callSuper(c.method, c.Self, c.Args, c.Block, c.HasKeywords) }

// Forward calls a method of recv with args, and with this call's block. If this
// call has keywords, args must end with them.
func (c Call) Forward(recv Value, name string, args []Value) Value {
	return c.send(recv, newSelector(name), args, c.Block, c.HasKeywords && len(args) > 0)
}

// Send calls a method of any visibility.
func (vm *VM) Send(recv Value, name string, args ...Value) Value {
	return vm.sendCopy(recv, newSelector(name), args, nil, false)
}

// SendBlock is Send with a block, which may be nil.
func (vm *VM) SendBlock(recv Value, name string, block *Proc, args ...Value) Value {
	return vm.sendCopy(recv, newSelector(name), args, block, false)
}

// SendKeywords is SendBlock where the last argument is a *Hash of keywords.
func (vm *VM) SendKeywords(recv Value, name string, block *Proc, args ...Value) Value {
	return vm.sendCopy(recv, newSelector(name), args, block, true)
}

// Invoke calls a method that MethodOf or InstanceMethod found.
func (vm *VM) Invoke(method *Method, self Value, block *Proc, args ...Value) Value {
	mark := vm.top
	return vm.release(mark, vm.invokeCounted(method, self, vm.pushAll(args), block, false))
}

// sendCopy lets a caller's variadic arguments stay on Go's stack.
func (vm *VM) sendCopy(recv Value, sel selector, args []Value, block *Proc, keywords bool) Value {
	mark := vm.top
	return vm.release(mark, vm.send(recv, sel, vm.pushAll(args), block, keywords))
}

func (vm *VM) send(recv Value, sel selector, args []Value, block *Proc, keywords bool) Value {
	method := vm.findMethod(vm.classOf(recv), sel)
	if method == nil {
		return vm.methodMissing(recv, sel.name, args, block, keywords, missingMethod)
	}
	return vm.invokeCounted(method, recv, args, block, keywords)
}

// invokeCounted is invoke for native code, whose methods can call each other without end, as through a collection that holds itself.
func (vm *VM) invokeCounted(method *Method, self Value, args []Value, block *Proc, keywords bool) Value {
	vm.Budget.Enter()
	result := vm.invoke(method, self, args, block, keywords)
	vm.Budget.Leave()
	return result
}

func (vm *VM) invoke(method *Method, self Value, args []Value, block *Proc, keywords bool) Value {
	if method.fn == nil {
		return vm.invokeRuby(method, self, args, block, keywords)
	}
	if !method.takes(len(args)) {
		vm.refuseArity(method, len(args), keywords)
	}
	return method.fn(Call{VM: vm, Self: self, Args: args, Block: block, HasKeywords: keywords, method: method})
}

func (m *Method) takes(count int) bool { return count >= m.min && uint(count) <= uint(m.max) }

// refuseArity raises only where Ruby is known to. Our method may lack some of the real one's forms.
func (vm *VM) refuseArity(method *Method, given int, keywords bool) {
	if keywords && method.max > 0 || !method.hasRealArity() {
		Call{VM: vm, method: method}.Unsupported()
	}
	RaiseArity(given, method.min, method.max)
}

// hasRealArity reports whether m was made at run time, or belongs to a class whose arities a test compares with Ruby's.
func (m *Method) hasRealArity() bool {
	if !m.owner.native || m.owner.methods[m.name] != m {
		return true
	}
	switch m.name {
	case "each_entry", "each_line", "last", "each_with_index", "reverse_each", "permutation", "match", "chomp!", "delete", "delete!":
		return false // Ruby passes their arguments on, or does not always count them
	}
	switch m.owner.name {
	case "String", "Symbol", "Array", "Hash", "Integer", "Float", "Numeric", "Range", "Regexp", "MatchData", "Struct", "Enumerator",
		"NilClass", "TrueClass", "FalseClass", "Comparable", "Enumerable":
		return true
	case "BasicObject":
		return m.name == "initialize"
	}
	return m.owner == KernelModule && m.visibility == public
}

func (vm *VM) callSuper(current *Method, self Value, args []Value, block *Proc, keywords bool) Value {
	method := vm.findSuper(vm.classOf(self), current.owner, current.name)
	if method == nil {
		return vm.methodMissing(self, current.name, args, block, keywords, missingSuper)
	}
	return vm.invokeCounted(method, self, args, block, keywords)
}
