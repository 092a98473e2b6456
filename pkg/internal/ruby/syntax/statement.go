package syntax

// statements reads up to whatever closes a body. It returns nil if there are none.
func (p *parser) statements() Node {
	outer := p.shield()
	var first Node
	var list []Node
	for p.skipTerminators(); !p.atBodyEnd(); {
		switch next := p.statement(); {
		case first == nil:
			first = next
		case list == nil:
			list = append(make([]Node, 0, 4), first, next)
		default:
			list = append(list, next)
		}
		if !p.skipTerminators() {
			break
		}
	}
	p.context = outer
	if list == nil {
		return first
	}
	return &Seq{Pos: Pos(first.Line()), List: list}
}

func (p *parser) atBodyEnd() bool {
	return p.peek() == '}' || p.peek() == ')' || p.atEOF() || roleOf(p.word()) == closer
}

// statement reads a statement and its modifiers.
func (p *parser) statement() Node {
	start, depth, jumps := p.pos, p.depth, len(p.strayJumps)
	node := p.plainStatement()
	for {
		isBegin := p.beginAt == start && p.beginEnd == p.end
		word := p.word()
		if roleOf(word) != modifier && word != "rescue" {
			p.depth = depth
			return node
		}
		line := p.line()
		p.advanceLines(len(word))
		p.deeper()
		switch word {
		case "if":
			node = &If{Pos: line, Cond: p.condition(), Then: node}
		case "unless":
			node = &If{Pos: line, Cond: p.condition(), Else: node}
		case "rescue":
			node = rescued(line, node, p.plainStatement())
		default:
			node = &While{Pos: line, Cond: p.condition(), Body: node, Until: word == "until", BodyFirst: isBegin}
			p.strayJumps = p.strayJumps[:jumps]
		}
	}
}

func rescued(line Pos, body, fallback Node) Node {
	return &Begin{Pos: Pos(body.Line()), Body: body, Rescues: []Rescue{{Pos: line, Body: fallback}}}
}

func (p *parser) plainStatement() Node {
	switch word := p.word(); word {
	case "alias":
		return p.alias()
	case "undef":
		return p.undef()
	case "BEGIN", "END":
		return p.hook(word)
	}
	if p.peek() == '*' {
		return p.multipleAssignment(nil, p.pos == p.groupAt)
	}
	p.statementAt = p.pos
	return p.expression()
}

func (p *parser) alias() Node {
	node := &Alias{Pos: p.line()}
	p.advanceLines(len("alias"))
	item := p.methodSymbol
	if p.peek() == '$' {
		item = func() Node {
			if p.peek() == '$' {
				if variable, ok := p.variable().(*GlobalVar); ok {
					return variable
				}
			}
			p.failAt(node.Pos, "alias needs two global variables, or two methods")
			return nil
		}
	}
	node.New = item()
	p.skipNewlines()
	node.Old = item()
	return node
}

func (p *parser) undef() Node {
	node := &Undef{Pos: p.line()}
	p.advanceLines(len("undef"))
	for more := true; more; more = p.acceptLines(",") {
		node.Names = append(node.Names, p.methodSymbol())
	}
	return node
}

func (p *parser) methodSymbol() Node {
	if p.peek() == ':' {
		return p.symbol()
	}
	line, name := p.line(), p.methodName(true)
	if name == "" {
		p.unexpected("the name of a method")
	}
	return &Sym{Pos: line, Name: name}
}

func (p *parser) hook(word string) Node {
	node, jumps := &Hook{Pos: p.line(), AtExit: word == "END"}, len(p.strayJumps)
	if !node.AtExit && p.depth > 0 {
		p.fail("BEGIN is allowed only at the top of a file")
	}
	p.advance(len(word))
	p.expect("{")
	p.deeper()
	node.Body = p.statements()
	p.depth--
	p.strayJumps = p.strayJumps[:jumps]
	p.expect("}")
	return node
}

// expression reads operands joined by `and` and `or`.
func (p *parser) expression() Node {
	depth := p.depth
	node := p.negation()
	for p.atWord("and") || p.atWord("or") {
		line, word := p.line(), p.word()
		p.advanceLines(len(word))
		p.deeper()
		p.used(node)
		if word == "and" {
			node = &And{Pos: line, Left: node, Right: p.negation()}
		} else {
			node = &Or{Pos: line, Left: node, Right: p.negation()}
		}
	}
	p.depth = depth
	return node
}

func (p *parser) negation() Node {
	if p.atWord("not") && p.ahead(len("not")) != '(' {
		line := p.line()
		p.advanceLines(len("not"))
		p.deeper()
		operand := p.negation()
		p.depth--
		return not(line, operand)
	}
	p.commandAt = p.pos
	node := p.argument()
	switch {
	case p.at("=>"):
		line := p.line()
		p.advanceLines(2)
		return &CaseIn{Pos: line, Subject: node, Clauses: []In{{Pattern: p.topPattern()}}}
	case !p.noIn && p.atWord("in"):
		line := p.line()
		p.advanceLines(2)
		clause := In{Pattern: p.topPattern(), Body: &Bool{Pos: line, Value: true}}
		return &CaseIn{Pos: line, Subject: node, Clauses: []In{clause}, Else: &Bool{Pos: line}}
	}
	return node
}

func not(line Pos, operand Node) Node { return &Call{Pos: line, Recv: asCondition(operand), Name: "!"} }

func (p *parser) condition() Node { return asCondition(p.expression()) }

// asCondition gives regexps and ranges the meaning that they have in a test.
func asCondition(node Node) Node {
	switch n := node.(type) {
	case *Regexp:
		return &Call{Pos: n.Pos, Recv: n, Name: "=~", Args: []Node{&GlobalVar{Pos: n.Pos, Name: "$_"}}}
	case *Range:
		if n.From != nil && n.To != nil {
			return &FlipFlop{Pos: n.Pos, From: asSwitch(n.From), To: asSwitch(n.To), Exclusive: n.Exclusive}
		}
	case *And:
		n.Left, n.Right = asCondition(n.Left), asCondition(n.Right)
	case *Or:
		n.Left, n.Right = asCondition(n.Left), asCondition(n.Right)
	}
	return node
}

// asSwitch converts one end of a flip-flop, where an integer is a line of input.
func asSwitch(node Node) Node {
	if n, ok := node.(*Int); ok {
		return &Call{Pos: n.Pos, Recv: n, Name: "==", Args: []Node{&GlobalVar{Pos: n.Pos, Name: "$."}}}
	}
	return asCondition(node)
}
