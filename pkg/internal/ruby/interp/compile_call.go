package interp

import (
	"slices"

	"troupe/pkg/internal/ruby/syntax"
)

// callSite is what is known of a call before it runs. It needs no cache: a native
// class finds a method by the selector's number.
type callSite struct {
	selector
	line int32
	// onSelf reports a receiver that is absent or `self`, which may call private methods.
	onSelf  bool
	passes  bool // it stands as a statement, so it may return jumpThrow
	missing missingKind
}

func newCallSite(n *syntax.Call, name string) *callSite {
	_, self := n.Recv.(*syntax.Self)
	site := &callSite{selector: newSelector(name), line: int32(n.Pos), onSelf: self || n.Recv == nil}
	if n.Bare {
		site.missing = missingVariable
	}
	return site
}

func (s *callSite) call(f *frame, recv Value, args []Value, block *Proc, keywords bool) Value {
	vm := f.vm
	f.line = s.line
	switch method := vm.findMethod(vm.classOf(recv), s.selector); {
	case method == nil:
		return vm.methodMissing(recv, s.name, args, block, keywords, s.missing)
	case method.visibility != public && !s.onSelf:
		return vm.sendPublic(recv, s.selector, args, block, keywords)
	case s.passes:
		return vm.invokePassing(method, recv, args, block, keywords)
	default:
		return vm.invoke(method, recv, args, block, keywords)
	}
}

func (s *callSite) binary(f *frame, recv, arg Value) Value {
	args := f.vm.newValues(1)
	args[0] = arg
	return s.call(f, recv, args, nil, false)
}

// arguments compiles a list of arguments, and says whether it ends with keywords.
func (c *compiler) arguments(nodes []syntax.Node) func(f *frame) ([]Value, bool) {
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

// withBlock compiles the arguments and block of a call to invoke.
func (c *compiler) withBlock(nodes []syntax.Node, literal *syntax.Block, passed syntax.Node, invoke invocation) func(f *frame, recv Value) Value {
	arguments := c.arguments(nodes)
	if literal == nil {
		block := c.blockArgument(passed)
		return func(f *frame, recv Value) Value {
			args, keywords := arguments(f)
			return invoke(f, recv, args, block(f), keywords)
		}
	}
	u := c.block(literal)
	code := u.code
	if !u.breaks {
		return func(f *frame, recv Value) Value {
			args, keywords := arguments(f)
			return invoke(f, recv, args, &Proc{code: code, parent: f}, keywords)
		}
	}
	return func(f *frame, recv Value) Value {
		args, keywords := arguments(f)
		block := &Proc{code: code, parent: f, breakable: true}
		defer func() { block.breakable = false }()
		return f.vm.catch(block, func() Value { return invoke(f, recv, args, block, keywords) })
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
	if takesFrame(n) {
		c.unit.code.captured = true
	}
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
	rest, safe := c.withBlock(n.Args, n.Block, n.BlockArg, invoke), n.Safe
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
		return func(f *frame) Value { return site.call(f, recv(f), nil, nil, false) }
	case 1:
		if shortcut := c.shortcut(site, recv, n.Args[0]); shortcut != nil {
			return shortcut
		}
		if site.name == "is_a?" || site.name == "kind_of?" {
			return typeTest(site, recv, c.value(n.Args[0]))
		}
		arg := c.unbroken(n.Args[0], c.value)
		return func(f *frame) Value {
			self, given := recv(f), arg(f)
			args := f.vm.newValues(1)
			args[0] = given
			return site.judged(f, self, args)
		}
	}
	args := make([]expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = c.unbroken(arg, c.value)
	}
	return func(f *frame) Value { return site.judged(f, recv(f), evaluateAll(f, args)) }
}

// shortcut compiles hash['key'], hash[:key] and text == 'literal', the commonest calls in templates,
// so that they make no string and no arguments.
func (c *compiler) shortcut(site *callSite, recv expr, arg syntax.Node) expr {
	if symbol, ok := arg.(*syntax.Sym); ok && site.name == "[]" {
		key := Value(Symbol(symbol.Name))
		return func(f *frame) Value {
			self := recv(f)
			if hash, ok := self.(*Hash); ok && hash.DefaultProc == nil {
				return f.vm.Index(hash, key)
			}
			return site.binary(f, self, key)
		}
	}
	literal, ok := arg.(*syntax.Str)
	if !ok {
		return nil
	}
	text, fresh := literal.Value, c.str(literal)
	switch site.name {
	case "[]":
		return func(f *frame) Value {
			self := recv(f)
			if hash, ok := self.(*Hash); ok && hash.DefaultProc == nil {
				if value, found := hash.GetString(text); found {
					return value
				}
				return hash.Default
			}
			return site.binary(f, self, fresh(f))
		}
	case "==", "!=":
		wanted := site.name == "=="
		return func(f *frame) Value {
			self := recv(f)
			if s, ok := self.(*String); ok && s.enc == UTF8 {
				return Bool(s.text == text == wanted)
			}
			return site.binary(f, self, fresh(f))
		}
	}
	return nil
}

func typeTest(site *callSite, recv, arg expr) expr {
	return func(f *frame) Value {
		self, tested := recv(f), arg(f)
		if class, ok := tested.(*Class); ok {
			switch self.(type) {
			case nil, Bool, Int, *String, *Array, *Hash: // these cannot override it
				return Bool(f.vm.isA(self, class))
			}
		}
		return site.binary(f, self, tested)
	}
}

func (c *compiler) yield(n *syntax.Yield) expr {
	arguments, written, line := c.arguments(n.Args), endsWithKeywords(n.Args), int32(n.Pos)
	return func(f *frame) Value {
		args, keywords := arguments(f)
		f.line = line
		if written {
			f.vm.checkEmptyKeywords(args)
		}
		return f.vm.callProc(f.home.block, args, nil, keywords)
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
	call := c.withBlock(args, n.Block, n.BlockArg, func(f *frame, self Value, args []Value, block *Proc, keywords bool) Value {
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
