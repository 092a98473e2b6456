package syntax

// operand reads a primary with its calls, and an assignment to it if one
// follows: in Ruby, `a + b = c` is `a + (b = c)`.
func (p *parser) operand() Node {
	isStatement, isGroup := p.pos == p.statementAt, p.pos == p.groupAt
	takesCommand := isStatement || p.pos == p.chainAt
	node, assignable := p.postfix()
	if targets, ok := node.(*Targets); ok {
		if !isStatement {
			p.failAt(targets.Pos, "a list of variables must start a statement")
		}
		return p.multipleAssignment(node, isGroup)
	}
	if !assignable {
		return node
	}
	if isStatement && p.peek() == ',' {
		return p.multipleAssignment(p.target(node), isGroup)
	}
	if p.atEquals() {
		assign := &Assign{Pos: Pos(node.Line()), Target: p.target(node)}
		p.advanceLines(1)
		assign.Value = p.assignedValue(takesCommand, isStatement)
		return assign
	}
	if op := p.assignmentOperator(); op != "" {
		assign := &OpAssign{Pos: Pos(node.Line()), Target: p.target(node), Op: op}
		p.advanceLines(len(op) + 1)
		assign.Value = p.assignedValue(takesCommand, false)
		return assign
	}
	return node
}

// assignmentOperator returns the `op` of `op=` if that comes next, or "".
func (p *parser) assignmentOperator() string {
	c, size := p.peek(), 1
	if p.ahead(1) == c && isOneOf(c, "*&|<>") {
		size = 2
	} else if !isOneOf(c, "+-*/%&|^") {
		return ""
	}
	if p.ahead(size) != '=' {
		return ""
	}
	return p.src[p.pos : p.pos+size]
}

func (p *parser) assignedValue(takesCommand, takesList bool) Node {
	if takesCommand {
		p.commandAt, p.chainAt = p.pos, p.pos
	}
	var value Node
	if takesList {
		var isList bool
		if value, isList = p.values(); isList {
			return value
		}
	} else {
		value = p.value()
	}
	return p.withRescue(value)
}

func (p *parser) withRescue(value Node) Node {
	if !p.atWord("rescue") {
		return value
	}
	line := p.line()
	p.advanceLines(len("rescue"))
	p.commandAt = p.pos
	return rescued(line, value, p.argument())
}

// values reads one value, or several as an array.
func (p *parser) values() (node Node, isList bool) {
	first := p.valueOrSplat()
	if _, isSplat := first.(*Splat); !isSplat && p.peek() != ',' {
		return first, false
	}
	list := &Array{Pos: Pos(first.Line()), Elems: []Node{first}}
	for p.acceptLines(",") {
		list.Elems = append(list.Elems, p.valueOrSplat())
	}
	return list, true
}

func (p *parser) valueOrSplat() Node {
	if p.peek() != '*' {
		return p.value()
	}
	line := p.line()
	p.advanceLines(1)
	return &Splat{Pos: line, Value: p.value()}
}

// target turns what postfix called assignable into a target, declaring a new variable.
func (p *parser) target(node Node) Node {
	switch n := node.(type) {
	case *LocalVar:
		p.checkVariableName(n.Pos, n.Name)
	case *Call:
		if n.Recv == nil {
			return p.declare(n.Pos, n.Name)
		}
	case *Const:
		if p.scope.home().kind == methodScope && (p.assignmentOperator() == "" || n.Scope == nil && !n.Top) {
			p.failAt(n.Pos, "a method cannot assign the constant %s", n.Name)
		}
	case *GlobalVar:
		if isOneOf(n.Name[1], "&`'+") {
			p.failAt(n.Pos, "%s cannot be assigned", n.Name)
		}
	}
	return node
}

// multipleAssignment reads `a, b = c`, given its first target if that has been
// read. At the start of parentheses, the targets may stand alone.
func (p *parser) multipleAssignment(first Node, isGroup bool) Node {
	targets, isList := p.targets(first)
	if isGroup && p.peek() == ')' {
		if !isList {
			return &Targets{Pos: Pos(targets.Line()), List: []Node{targets}}
		}
		return targets
	}
	if !p.atEquals() {
		p.unexpected(`"="`)
	}
	p.advanceLines(1)
	p.commandAt, p.chainAt = p.pos, p.pos
	value, _ := p.values()
	return &Assign{Pos: Pos(targets.Line()), Target: targets, Value: p.withRescue(value)}
}

// targets reads one target, or several as a *Targets.
func (p *parser) targets(first Node) (node Node, isList bool) {
	if first == nil {
		first = p.targetOrSplat()
	}
	_, hasSplat := first.(*Splat)
	if !hasSplat && p.peek() != ',' {
		return first, false
	}
	targets := &Targets{Pos: Pos(first.Line()), List: []Node{first}}
	for p.acceptLines(",") && (hasSplat || !p.atTargetsEnd()) {
		next := p.targetOrSplat()
		if _, isSplat := next.(*Splat); isSplat {
			if hasSplat {
				p.fail("only one variable in a list can have a *")
			}
			hasSplat = true
		}
		targets.List = append(targets.List, next)
	}
	return targets, true
}

func (p *parser) atTargetsEnd() bool { return isOneOf(p.peek(), "=)") || p.atWord("in") }

func (p *parser) targetOrSplat() Node {
	if p.peek() != '*' {
		return p.singleTarget()
	}
	splat := &Splat{Pos: p.line()}
	p.advance(1)
	if p.peek() != ',' && !p.atTargetsEnd() {
		splat.Value = p.singleTarget()
	}
	return splat
}

func (p *parser) singleTarget() Node {
	node, assignable := p.postfix()
	if _, isGroup := node.(*Targets); !assignable && !isGroup {
		p.failAt(Pos(node.Line()), "this cannot be assigned to")
	}
	return p.target(node)
}
