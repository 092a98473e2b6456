package interp

import (
	"slices"

	"troupe/pkg/internal/ruby/syntax"
)

// arguments is list for arguments, and says whether it ends with keywords.
func (c *compiler) arguments(nodes []syntax.Node) func(f *frame) ([]Value, bool) {
	if len(nodes) == 0 {
		return func(*frame) ([]Value, bool) { return nil, false }
	}
	list := c.list(nodes)
	if !endsWithKeywords(nodes) {
		return func(f *frame) ([]Value, bool) { return list(f), false }
	}
	return func(f *frame) ([]Value, bool) {
		args := list(f)
		if last := len(args) - 1; args[last].(*Hash).Len() == 0 {
			return args[:last], false
		}
		return args, true
	}
}

func endsWithKeywords(nodes []syntax.Node) bool {
	if len(nodes) == 0 {
		return false
	}
	hash, ok := nodes[len(nodes)-1].(*syntax.Hash)
	return ok && hash.Keywords
}

// invocation is a call whose receiver, arguments and block have been evaluated.
type invocation func(f *frame, recv Value, args []Value, block *Proc, keywords bool) Value

// withBlock compiles the arguments and block of a call to invoke. site is nil for super.
func (c *compiler) withBlock(site *callSite, nodes []syntax.Node, literal *syntax.Block, passed syntax.Node, invoke invocation) func(f *frame, recv Value) Value {
	arguments := c.arguments(nodes)
	if literal == nil {
		block := c.blockArgument(passed)
		return func(f *frame, recv Value) Value {
			mark := f.vm.top
			args, keywords := arguments(f)
			return f.vm.release(mark, invoke(f, recv, args, block(f), keywords))
		}
	}
	u := c.block(literal)
	code := u.code
	if !u.breaks {
		return func(f *frame, recv Value) Value {
			mark := f.vm.top
			args, keywords := arguments(f)
			var block *Proc
			if _, isObject := recv.(*Object); !isObject && site != nil && site.mayLend(f.vm, recv, borrowsBlock) {
				block = f.lendBlock(code)
			} else {
				block = &Proc{code: code, parent: f.keep()}
			}
			return f.vm.release(mark, invoke(f, recv, args, block, keywords))
		}
	}
	return func(f *frame, recv Value) Value {
		mark := f.vm.top
		args, keywords := arguments(f)
		block := &Proc{code: code, parent: f.keep(), breakable: true}
		defer func() { block.breakable = false }()
		return f.vm.release(mark, f.vm.catch(block, func() Value { return invoke(f, recv, args, block, keywords) }))
	}
}

func (c *compiler) blockArgument(node syntax.Node) func(f *frame) *Proc {
	switch n := node.(type) {
	case nil:
		return func(*frame) *Proc { return nil }
	case *syntax.Sym:
		block := SymbolProc(n.Name)
		return func(*frame) *Proc { return block }
	}
	value := c.value(node)
	return func(f *frame) *Proc { return f.vm.ToProc(value(f)) }
}

func (c *compiler) call(n *syntax.Call) expr {
	site := newCallSite(n, n.Name)
	site.passes = c.unit.values == 0
	recv := func(f *frame) Value { return f.self }
	if n.Recv != nil {
		recv = c.value(n.Recv)
	}
	quotes := quotingNames[n.Name] && len(n.Args) > 0
	if isPlainCall(n) && !quotes {
		return c.plainCall(site, recv, n)
	}
	if text, ok := onlyText(n); ok && discardingNames[n.Name] {
		return c.logCall(site, recv, text)
	}
	invoke := site.call
	if endsWithKeywords(n.Args) && slices.Contains([]string{"call", "yield", "instance_exec", "class_exec"}, n.Name) {
		invoke = func(f *frame, recv Value, args []Value, block *Proc, keywords bool) Value {
			f.vm.checkEmptyKeywords(args)
			return site.call(f, recv, args, block, keywords)
		}
	}
	rest, safe := c.withBlock(site, n.Args, n.Block, n.BlockArg, invoke), n.Safe
	if quotes {
		rest = site.quoting(rest)
	}
	return func(f *frame) Value {
		if self := recv(f); self != nil || !safe {
			return rest(f, self)
		}
		return nil
	}
}

func isPlainCall(n *syntax.Call) bool {
	for _, arg := range n.Args {
		if _, ok := arg.(*syntax.Splat); ok {
			return false
		}
	}
	return n.Block == nil && n.BlockArg == nil && !n.Safe && !endsWithKeywords(n.Args)
}

func (c *compiler) plainCall(site *callSite, recv expr, n *syntax.Call) expr {
	switch len(n.Args) {
	case 0:
		if literal, ok := n.Recv.(*syntax.Str); ok && n.Name == "freeze" {
			return constant(NewFrozenString(literal.Value))
		}
		if n.Name == "!" || n.Name == "nil?" {
			return falseness(site, recv)
		}
		return func(f *frame) Value { return site.call(f, recv(f), nil, nil, false) }
	case 1:
		if shortcut := c.shortcut(site, recv, n.Args[0]); shortcut != nil {
			return shortcut
		}
		if site.name == "is_a?" || site.name == "kind_of?" {
			return typeTest(site, recv, c.value(n.Args[0]))
		}
		arg, lent := c.operand(n.Args, 0)
		return binaryCall(site, recv, arg, lent)
	}
	args, lent, lends := make([]expr, len(n.Args)), make([]expr, len(n.Args)), false
	for i := range n.Args {
		args[i], lent[i] = c.operand(n.Args, i)
		if lent[i] == nil {
			lent[i] = args[i]
		} else {
			lends = true
		}
	}
	return func(f *frame) Value {
		self, items, mark := recv(f), args, f.vm.top
		if lends && site.mayLend(f.vm, self, borrowsArguments) {
			items = lent
		}
		return f.vm.release(mark, site.judged(f, self, f.pushEvaluated(items)))
	}
}

func binaryCall(site *callSite, recv, arg, lent expr) expr {
	if lent != nil {
		return func(f *frame) Value {
			self := recv(f)
			if site.mayLend(f.vm, self, borrowsArgument) {
				return site.binary(f, self, lent(f))
			}
			return site.binary(f, self, arg(f))
		}
	}
	if op := operators[site.name]; op != 0 {
		return func(f *frame) Value { return site.operate(f, op, recv(f), arg(f)) }
	}
	return func(f *frame) Value { return site.binary(f, recv(f), arg(f)) }
}

func (c *compiler) yield(n *syntax.Yield) expr {
	arguments, written, line := c.arguments(n.Args), endsWithKeywords(n.Args), int32(n.Pos)
	return func(f *frame) Value {
		mark := f.vm.top
		args, keywords := arguments(f)
		f.line = line
		if written {
			f.vm.checkEmptyKeywords(args)
		}
		return f.vm.release(mark, f.vm.callProc(f.home.block, args, nil, keywords))
	}
}

// checkEmptyKeywords declines calling a block with (array, **{}), where Ruby does not
// spread the array. No call carries the fact that it was written with keywords.
func (vm *VM) checkEmptyKeywords(args []Value) {
	if len(args) == 1 && IsA(args[0], ArrayClass) {
		vm.Decline("calling a block with an array and empty keywords")
	}
}

func (c *compiler) super(n *syntax.Super) expr {
	args, line, ownBlock := n.Args, int32(n.Pos), n.Block != nil || n.BlockArg != nil
	if n.Implicit && c.inString() {
		return declining(n, "a bare super in a string of code")
	} else if n.Implicit {
		args = c.implicitArguments(n.Pos)
	}
	call := c.withBlock(nil, args, n.Block, n.BlockArg, func(f *frame, self Value, args []Value, block *Proc, keywords bool) Value {
		switch f.line = line; {
		case f.method == nil:
			Raise(RuntimeError, "super called outside of method")
		case n.Implicit && f.method.proc != nil:
			Raise(RuntimeError, "implicit argument passing of super from method defined by define_method() is not supported. Specify all arguments explicitly.")
		case !ownBlock:
			block = f.home.block
		}
		return f.vm.callSuper(f.method, self, args, block, keywords)
	})
	return func(f *frame) Value { return call(f, f.self) }
}

// implicitArguments spells out the arguments that a bare `super` passes on.
func (c *compiler) implicitArguments(pos syntax.Pos) (args []syntax.Node) {
	u, depth := c.unit, 0
	for ; u.outer != nil; u = u.outer {
		depth++
	}
	if u.params == nil {
		return nil
	}
	read := func(node syntax.Node) syntax.Node {
		if v, ok := node.(*syntax.LocalVar); ok {
			return &syntax.LocalVar{Pos: pos, Name: v.Name, Depth: depth, Index: v.Index}
		}
		return node // a pattern, which declines
	}
	for _, required := range u.params.Required {
		args = append(args, read(required))
	}
	for _, optional := range u.params.Optional {
		args = append(args, read(optional.Var))
	}
	if u.params.Rest != nil {
		args = append(args, &syntax.Splat{Pos: pos, Value: read(u.params.Rest)})
	}
	for _, post := range u.params.Post {
		args = append(args, read(post))
	}
	keywords := &syntax.Hash{Pos: pos, Keywords: true}
	if u.params.KeywordRest != nil {
		keywords.Pairs = append(keywords.Pairs, syntax.Pair{Value: read(u.params.KeywordRest)})
	}
	for _, keyword := range u.params.Keywords {
		keywords.Pairs = append(keywords.Pairs, syntax.Pair{Key: &syntax.Sym{Pos: pos, Name: keyword.Var.Name}, Value: read(keyword.Var)})
	}
	if len(keywords.Pairs) > 0 {
		args = append(args, keywords)
	}
	return args
}
