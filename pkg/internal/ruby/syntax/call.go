package syntax

// postfix reads a primary and the calls and indexes that follow it.
func (p *parser) postfix() (node Node, assignable bool) {
	depth, takesCommand := p.depth, p.pos == p.commandAt
	node, assignable = p.primary(takesCommand)
	for {
		p.joinLeadingDot()
		switch c := p.peek(); {
		case c == '.' && p.ahead(1) != '.', c == '&' && p.ahead(1) == '.', c == ':' && p.ahead(1) == ':':
			node, assignable = p.member(p.used(node), takesCommand)
		case c == '[':
			node, assignable = p.index(p.used(node))
		default:
			p.depth = depth
			return node, assignable
		}
		p.deeper()
	}
}

// joinLeadingDot moves to the next line of code if that starts with `.` or `&.`.
func (p *parser) joinLeadingDot() {
	for offset := p.pos; p.byteAt(offset) == '\n'; offset = p.endOfLine(offset) {
		offset = p.nextLine(offset)
		for isSpace(p.byteAt(offset)) && p.src[offset] != '\n' {
			offset++
		}
		c, next := p.byteAt(offset), p.byteAt(offset+1)
		if c == '.' && next != '.' || c == '&' && next == '.' {
			p.pos = offset
		}
		if c != '#' {
			return
		}
	}
}

func (p *parser) index(receiver Node) (node Node, assignable bool) {
	call := &Call{Pos: Pos(receiver.Line()), Recv: receiver, Name: "[]"}
	call.Args, call.BlockArg = p.bracketedArguments("]")
	p.attachBlock(call, true)
	return call, call.Block == nil
}

// member reads `.name`, `&.name` or `::name`, with any arguments.
func (p *parser) member(receiver Node, takesCommand bool) (node Node, assignable bool) {
	separator := p.peek()
	if separator == '.' {
		p.advanceLines(1)
	} else {
		p.advanceLines(2)
	}
	call := &Call{Pos: p.line(), Recv: receiver, Name: "call", Safe: separator == '&'}
	if p.peek() == '(' {
		p.end = p.pos
	} else if call.Name = p.methodName(false); call.Name == "" {
		p.unexpected("the name of a method")
	}
	if p.callTail(call, takesCommand, false) {
		return p.asEmit(call), false
	}
	if separator == ':' && isConstantName(call.Name) {
		return &Const{Pos: call.Pos, Scope: receiver, Name: call.Name}, true
	}
	return call, isNamePart(call.Name[len(call.Name)-1])
}

// asEmit recognizes the two ways in which ERB appends to its buffer.
func (p *parser) asEmit(call *Call) Node {
	buffer, ok := call.Recv.(*LocalVar)
	if !ok || buffer.Name != p.opts.Buffer || call.Name != "<<" || len(call.Args) != 1 || !isPlain(call) {
		return call
	}
	inner, ok := call.Args[0].(*Call)
	if !ok || inner.Recv == nil || len(inner.Args) > 0 || !isPlain(inner) {
		return call
	}
	if inner.Name == "to_s" {
		return &Emit{Pos: call.Pos, Buffer: buffer, Value: inner.Recv}
	}
	if text, ok := inner.Recv.(*Str); ok && inner.Name == "freeze" {
		return &Emit{Pos: call.Pos, Buffer: buffer, Text: text.Value}
	}
	return call
}

func isPlain(call *Call) bool { return !call.Safe && call.Block == nil && call.BlockArg == nil }

// identifier reads a variable, a constant or a call with no receiver.
func (p *parser) identifier(name string, takesCommand bool) (node Node, assignable bool) {
	line := p.line()
	p.advance(len(name))
	variable := p.lookup(line, name)
	call := Call{Pos: line, Name: name}
	switch {
	case p.callTail(&call, takesCommand, variable != nil):
	case variable != nil:
		return variable, true
	case isConstantName(name):
		return &Const{Pos: line, Name: name}, true
	default:
		call.Bare = isLocalName(name)
	}
	kept := call // so that variables and constants allocate no Call
	return &kept, call.Bare
}

// callTail reads the arguments and block that follow a method's name, and
// reports whether there were any.
func (p *parser) callTail(call *Call, takesCommand, isVariable bool) bool {
	hasArguments, takesBraces := true, true
	switch {
	case p.touching('('):
		call.Args, call.BlockArg = p.bracketedArguments(")")
	case p.atCommandArgument(isVariable) && (takesCommand || p.peek() != ':'):
		if !takesCommand {
			p.unexpected("parentheses around the arguments of " + call.Name)
		}
		takesBraces = p.peek() == '('
		call.Args, call.BlockArg = p.commandArguments()
	default:
		hasArguments = false
	}
	p.attachBlock(call, takesBraces)
	return hasArguments || call.Block != nil
}

// atCommandArgument reports whether what follows a name is an argument without
// parentheses. `a -1` and `a [1]` are, unless a is a variable.
func (p *parser) atCommandArgument(isVariable bool) bool {
	c, next := p.peek(), p.ahead(1)
	switch {
	case isNameStart(c):
		return roleOf(p.word()) <= opener || p.label() != ""
	case isDigit(c), isOneOf(c, "\"'`@$~("), c == '-' && next == '>':
		return true
	case c == '!':
		return next != '=' && next != '~'
	case isVariable:
		return false
	case c == ':' && next != ':':
		return !isSpace(next) && next != '#'
	case c == '?':
		return p.atCharacter()
	case !p.spaced():
		return false
	case c == '[':
		return true
	case c == '<':
		return p.atHeredoc()
	case c == ':', c == '*' && next == '*':
		return !isSpace(p.ahead(2)) && p.ahead(2) != '='
	case c == '&' && (next == '&' || next == '.'):
		return false
	}
	return isOneOf(c, "-+*/%&") && !isSpace(next) && next != '='
}

func (p *parser) attachBlock(call *Call, takesBraces bool) {
	switch {
	case takesBraces && p.peek() == '{':
	case !p.noDo && p.atWord("do"):
	default:
		return
	}
	if call.BlockArg != nil {
		p.fail("a call cannot have both a block and a & argument")
	}
	call.Block = p.block()
}

// arguments collects a list of arguments.
type arguments struct {
	list     []Node
	keywords *Hash
	block    Node
}

func (a *arguments) finish() (list []Node, block Node) {
	if a.keywords != nil {
		dropRepeatedKeys(a.keywords)
	}
	return a.list, a.block
}

func (p *parser) commandArguments() (list []Node, block Node) {
	outer := p.context
	p.noDo = true
	list, block = p.openArguments()
	p.context = outer
	return list, block
}

// openArguments reads arguments that no bracket ends.
func (p *parser) openArguments() (list []Node, block Node) {
	var args arguments
	p.commandAt = p.pos
	for more := true; more; more = args.block == nil && p.acceptLines(",") {
		p.addArgument(&args)
	}
	return args.finish()
}

func (p *parser) bracketedArguments(closer string) (list []Node, block Node) {
	p.advanceLines(1)
	p.commandAt = p.pos
	return p.argumentsUpTo(closer)
}

func (p *parser) argumentsUpTo(closer string) (list []Node, block Node) {
	outer := p.shield()
	var args arguments
	for !p.at(closer) {
		p.addArgument(&args)
		if args.block != nil || !p.acceptLines(",") {
			break
		}
	}
	p.skipNewlines()
	p.context = outer
	p.expect(closer)
	return args.finish()
}

func (p *parser) addArgument(args *arguments) {
	line := p.line()
	switch {
	case p.peek() == '&':
		p.advanceLines(1)
		if p.peek() == ')' {
			args.block = p.forwarded(line, anonymousBlock)
		} else {
			args.block = p.value()
		}
	case p.at("...)") && p.scope.home().forwards:
		p.advance(3)
		rest := Pair{Value: p.forwarded(line, anonymousKeywords)}
		args.list = append(args.list, &Splat{Pos: line, Value: p.forwarded(line, anonymousRest)},
			&Hash{Pos: line, Pairs: []Pair{rest}, Keywords: true})
		args.block = p.forwarded(line, anonymousBlock)
	default:
		pair, lone := p.pairOrValue()
		switch {
		case lone != nil && args.keywords != nil:
			p.failAt(line, "a plain argument cannot follow keywords")
		case lone != nil:
			args.list = append(args.list, lone)
		case args.keywords == nil:
			args.keywords = &Hash{Pos: line, Pairs: []Pair{pair}, Keywords: true}
			args.list = append(args.list, args.keywords)
		default:
			args.keywords.Pairs = append(args.keywords.Pairs, pair)
		}
	}
}

func (p *parser) forwarded(line Pos, name string) Node {
	variable := p.lookup(line, name)
	if variable == nil {
		p.failAt(line, "the method has no anonymous %s parameter to pass on", name)
	}
	return variable
}

// pairOrValue reads `k: v`, `"k": v`, `k => v` or `**h`, or else a lone value or splat.
func (p *parser) pairOrValue() (pair Pair, lone Node) {
	line := p.line()
	if name := p.label(); name != "" {
		p.advanceLines(len(name) + 1)
		key := &Sym{Pos: line, Name: name}
		if !p.atOperand() && roleOf(p.word()) != modifier {
			return Pair{key, p.omittedValue(line, name)}, nil
		}
		return Pair{key, p.value()}, nil
	}
	if p.acceptLines("**") {
		return Pair{Value: p.value()}, nil
	}
	outer := p.labelAt
	p.labelAt = p.pos
	key := p.valueOrSplat()
	p.labelAt = outer
	if _, isSplat := key.(*Splat); isSplat {
		return Pair{}, key
	}
	if key == p.quotedLabel && p.acceptLines(":") || p.acceptLines("=>") {
		return Pair{key, p.value()}, nil
	}
	return Pair{}, key
}

// omittedValue returns the value of `name:` alone.
func (p *parser) omittedValue(line Pos, name string) Node {
	if isConstantName(name) {
		return &Const{Pos: line, Name: name}
	}
	if variable := p.lookup(line, name); variable != nil {
		return variable
	}
	p.checkVariableName(line, name)
	return &Call{Pos: line, Name: name, Bare: true}
}

func (p *parser) super(line Pos, takesCommand bool) Node {
	call := Call{Pos: line, Name: "super"}
	implicit := !p.touching('(') && !p.atCommandArgument(false)
	p.callTail(&call, takesCommand, false)
	return &Super{Pos: line, Args: call.Args, Block: call.Block, BlockArg: call.BlockArg, Implicit: implicit}
}

func (p *parser) yield(line Pos, takesCommand bool) Node {
	call := Call{Pos: line, Name: "yield"}
	if p.touching('(') || p.atCommandArgument(false) {
		p.callTail(&call, takesCommand, false)
	}
	if call.Block != nil || call.BlockArg != nil {
		p.failAt(line, "yield cannot be given a block")
	}
	if kind := p.scope.home().kind; kind == classScope || kind == singletonScope {
		p.failAt(line, "a class body cannot yield")
	}
	return &Yield{Pos: line, Args: call.Args}
}

// jumpValue reads what return, break or next hands on.
func (p *parser) jumpValue(line Pos) Node {
	if !p.atOperand() {
		return nil
	}
	if p.label() != "" {
		p.unexpected("braces around the hash")
	}
	list, block := p.openArguments()
	if block != nil {
		p.failAt(line, "a jump cannot be given a block")
	}
	if hash, ok := list[len(list)-1].(*Hash); ok {
		hash.Keywords = false
	}
	if _, isSplat := list[0].(*Splat); len(list) == 1 && !isSplat {
		return list[0]
	}
	return &Array{Pos: line, Elems: list}
}
