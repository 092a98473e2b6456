package syntax

func (p *parser) caseIn(line Pos, subject Node) Node {
	node := &CaseIn{Pos: line, Subject: subject}
	for p.acceptWord("in") {
		p.skipNewlines()
		clause := In{Pattern: p.topPattern()}
		if p.acceptWord("if") {
			clause.Guard = asCondition(p.header(context{}))
		} else if p.acceptWord("unless") {
			clause.Guard = not(p.line(), p.header(context{}))
		}
		p.then()
		clause.Body = p.statements()
		node.Clauses = append(node.Clauses, clause)
	}
	if p.acceptWord("else") {
		node.Else = orNil(p.line(), p.statements())
	}
	p.expectEnd("case", line)
	return node
}

// topPattern reads a pattern whose brackets or braces may be left out.
func (p *parser) topPattern() Node {
	line := p.line()
	if p.atPatternKey() {
		return p.hashPattern(line, false)
	}
	first := p.elementPattern()
	if _, isSplat := first.(*Splat); !isSplat && p.peek() != ',' {
		return first
	}
	return p.arrayPattern(line, first)
}

func (p *parser) atPattern() bool { return p.atOperand() || p.peek() == '^' }

func (p *parser) atPatternKey() bool {
	if quote := p.peek(); quote == '"' || quote == '\'' {
		end := p.pos + 1
		for end < len(p.src) && p.src[end] != quote {
			if p.src[end] == '\\' {
				end++
			}
			end++
		}
		return p.byteAt(end+1) == ':' && p.byteAt(end+2) != ':'
	}
	return p.label() != "" || p.at("**")
}

func (p *parser) elementPattern() Node {
	line := p.line()
	if !p.accept("*") {
		return p.pattern()
	}
	if roleOf(p.word()) != notKeyword || p.word() == "" {
		return &Splat{Pos: line}
	}
	return &Splat{Pos: line, Value: p.patternVariable()}
}

func (p *parser) patternVariable() *LocalVar {
	line, name := p.line(), p.word()
	if name == "" || roleOf(name) != notKeyword {
		p.unexpected("the name of a variable")
	}
	p.advance(len(name))
	return p.declare(line, name)
}

func (p *parser) arrayPattern(line Pos, first Node) *PatternArray {
	elements, splats := []Node{first}, 0
	for p.acceptLines(",") {
		if !p.atPattern() {
			elements = append(elements, &Splat{Pos: line})
			break
		}
		elements = append(elements, p.elementPattern())
	}
	isSplat := func(node Node) bool { _, ok := node.(*Splat); return ok }
	for _, element := range elements {
		if isSplat(element) {
			splats++
		}
	}
	if isFind := splats == 2 && len(elements) > 2 && isSplat(first) && isSplat(elements[len(elements)-1]); splats > 1 && !isFind {
		p.failAt(line, "a pattern can have one *, or one at each end")
	}
	return &PatternArray{Pos: line, Elems: elements}
}

func (p *parser) hashPattern(line Pos, enclosed bool) *PatternHash {
	hash := &PatternHash{Pos: line}
	for more := true; more && p.atPatternKey(); more = p.acceptLines(",") {
		if p.accept("**") {
			if hash.Exact = p.acceptWord("nil"); !hash.Exact {
				hash.Rest = p.patternVariable()
			}
			break
		}
		key := p.patternKey()
		p.expect(":")
		if enclosed {
			p.skipNewlines()
		}
		if p.atPattern() {
			hash.Pairs = append(hash.Pairs, Pair{key, p.pattern()})
		} else {
			hash.Pairs = append(hash.Pairs, Pair{key, &PatternBind{Pos: key.Pos, Var: p.declare(key.Pos, key.Name)}})
		}
	}
	return hash
}

func (p *parser) patternKey() *Sym {
	line := p.line()
	if name := p.label(); name != "" {
		p.advance(len(name))
		return &Sym{Pos: line, Name: name}
	}
	p.labelAt = p.pos
	key, ok := p.literal().(*Sym)
	if !ok {
		p.failAt(line, "a key in a pattern must be a plain symbol")
	}
	return key
}

func (p *parser) pattern() Node {
	depth := p.depth
	p.deeper()
	node := p.basicPattern()
	for ; p.acceptLines("|"); p.deeper() {
		node = &PatternAlt{Pos: Pos(node.Line()), Left: node, Right: p.basicPattern()}
	}
	for ; p.acceptLines("=>"); p.deeper() {
		node = &PatternBind{Pos: Pos(node.Line()), Pattern: node, Var: p.patternVariable()}
	}
	p.depth = depth
	return node
}

func (p *parser) basicPattern() Node {
	line, word := p.line(), p.word()
	switch {
	case p.acceptLines("("):
		inner := p.pattern()
		p.skipNewlines()
		p.expect(")")
		return inner
	case p.peek() == '[':
		return p.enclosedPattern(nil, "]")
	case p.acceptLines("{"):
		hash := p.hashPattern(line, true)
		hash.Exact = hash.Exact || hash.Pairs == nil && hash.Rest == nil
		p.skipNewlines()
		p.expect("}")
		return hash
	case p.accept("^"):
		return p.pinned()
	case isConstantName(word) || p.at("::"):
		constant := p.constantPath()
		if p.touching('(') {
			return p.enclosedPattern(constant, ")")
		} else if p.touching('[') {
			return p.enclosedPattern(constant, "]")
		}
		return constant
	case word != "" && roleOf(word) == notKeyword:
		return &PatternBind{Pos: line, Var: p.patternVariable()}
	}
	span := &Range{Pos: line}
	if !p.at("..") {
		span.From = p.patternLiteral()
		if !p.at("..") {
			return span.From
		}
	}
	if span.Exclusive = p.acceptLines("..."); !span.Exclusive {
		p.advanceLines(2)
	}
	if span.From == nil || p.atOperand() {
		span.To = p.patternLiteral()
	}
	return span
}

func (p *parser) patternLiteral() Node {
	switch word := p.word(); word {
	case "nil", "true", "false", "self", "__FILE__", "__LINE__", "__ENCODING__":
		return p.keyword(word, false)
	}
	return p.literal()
}

func (p *parser) enclosedPattern(constant Node, closer string) (node Node) {
	line := p.line()
	switch p.advanceLines(1); {
	case p.at(closer):
		node = &PatternArray{Pos: line, Const: constant}
	case constant != nil && p.atPatternKey():
		hash := p.hashPattern(line, true)
		hash.Const, node = constant, hash
	default:
		array := p.arrayPattern(line, p.elementPattern())
		array.Const, node = constant, array
	}
	p.skipNewlines()
	p.expect(closer)
	return node
}

func (p *parser) pinned() Node {
	switch p.peek() {
	case '(':
		return p.parenthesized()
	case '@', '$':
		return p.variable()
	}
	variable := p.lookup(p.line(), p.word())
	if variable == nil {
		p.unexpected("a variable that is already set")
	}
	p.advance(len(variable.Name))
	return variable
}
