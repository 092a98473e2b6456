package syntax

// then takes what separates a test from its body.
func (p *parser) then() {
	if separated := p.skipTerminators(); !p.acceptWord("then") && !separated {
		p.unexpected(`"then" or a new line`)
	}
}

// header reads the expression after a keyword, in a context of its own.
func (p *parser) header(inner context) Node {
	outer := p.context
	p.context = inner
	p.skipNewlines()
	node := p.used(p.expression())
	p.context = outer
	return node
}

func (p *parser) ifBlock(line Pos, word string) Node {
	branch := func(line Pos) *If {
		node := &If{Pos: line, Cond: asCondition(p.header(context{}))}
		p.then()
		node.Then = p.statements()
		return node
	}
	first, depth := branch(line), p.depth
	last := first
	for word == "if" && p.atWord("elsif") {
		line := p.line()
		p.advance(len("elsif"))
		p.deeper()
		next := branch(line)
		last.Else, last = next, next
	}
	if p.acceptWord("else") {
		last.Else = p.statements()
	}
	p.depth = depth
	p.expectEnd(word, line)
	if word == "unless" {
		first.Then, first.Else = first.Else, first.Then
	}
	return first
}

func (p *parser) whileLoop(line Pos, word string) Node {
	jumps := len(p.strayJumps)
	loop := &While{Pos: line, Cond: asCondition(p.header(context{noDo: true})), Until: word == "until"}
	loop.Body = p.loopBody(word, line)
	p.strayJumps = p.strayJumps[:jumps]
	return loop
}

func (p *parser) forLoop(line Pos) Node {
	loop := &For{Pos: line}
	p.skipNewlines()
	p.deeper()
	loop.Target, _ = p.targets(nil)
	p.depth--
	if !p.acceptWord("in") {
		p.unexpected(`"in"`)
	}
	loop.Iter = p.header(context{noDo: true})
	jumps := len(p.strayJumps)
	loop.Body = p.loopBody("for", line)
	p.strayJumps = p.strayJumps[:jumps]
	return loop
}

func (p *parser) loopBody(word string, line Pos) Node {
	if !p.acceptWord("do") && !p.skipTerminators() {
		p.unexpected(`"do" or a new line`)
	}
	body := p.statements()
	p.expectEnd(word, line)
	return body
}

func (p *parser) caseBlock(line Pos) Node {
	node, outer := &Case{Pos: line}, p.shield()
	p.skipNewlines()
	if p.peek() != ';' && !p.atWord("when") {
		node.Subject = p.header(context{noIn: true})
	}
	p.skipTerminators()
	if node.Subject != nil && p.atWord("in") {
		matching := p.caseIn(line, node.Subject)
		p.context = outer
		return matching
	}
	if !p.atWord("when") {
		p.unexpected(`"when"`)
	}
	for p.acceptWord("when") {
		p.skipNewlines()
		tests := p.valueList()
		p.then()
		node.Whens = append(node.Whens, When{Tests: tests, Body: p.statements()})
	}
	if p.acceptWord("else") {
		node.Else = p.statements()
	}
	p.context = outer
	p.expectEnd("case", line)
	return node
}

func (p *parser) valueList() (list []Node) {
	for more := true; more; more = p.acceptLines(",") {
		list = append(list, p.valueOrSplat())
	}
	return list
}

// guardedBody reads statements, their rescue, else and ensure clauses, and the `end`.
func (p *parser) guardedBody(construct string, line Pos) Node {
	body := p.statements()
	if p.acceptWord("end") {
		return body
	}
	node, outer := &Begin{Pos: line, Body: body}, p.shield()
	for p.atWord("rescue") {
		node.Rescues = append(node.Rescues, p.rescue())
	}
	if node.Rescues != nil && p.acceptWord("else") {
		node.Else = orNil(p.line(), p.statements())
	}
	if p.acceptWord("ensure") {
		node.Ensure = p.statements()
	}
	p.context = outer
	p.expectEnd(construct, line)
	return node
}

func (p *parser) rescue() Rescue {
	clause := Rescue{Pos: p.line()}
	p.advance(len("rescue"))
	if p.atOperand() {
		clause.Classes = p.valueList()
	}
	if p.acceptLines("=>") {
		p.deeper()
		clause.Target = p.singleTarget()
		p.depth--
	}
	p.then()
	clause.Body = p.statements()
	return clause
}
