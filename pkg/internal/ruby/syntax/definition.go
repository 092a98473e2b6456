package syntax

import "strings"

func (p *parser) def(line Pos) Node {
	node := &Def{Pos: line}
	p.skipNewlines()
	if node.Singleton = p.singleton(); node.Singleton != nil {
		if !p.acceptLines(".") && !p.acceptLines("::") {
			p.unexpected(`"."`)
		}
	}
	if node.Name = p.methodName(true); node.Name == "" {
		p.unexpected("the name of a method")
	}
	p.openScope(methodScope)
	outer := p.shield()
	switch {
	case p.peek() == '(':
		node.Params = p.enclosedParams(")")
	case !p.atEquals():
		if !p.atTerminator() {
			node.Params = p.params("")
		}
		if !p.atTerminator() {
			p.unexpected("a new line")
		}
	}
	p.context = outer
	p.skipNewlines()
	if p.atEquals() {
		if isNameStart(node.Name[0]) && strings.HasSuffix(node.Name, "=") || node.Name == "[]=" {
			p.fail("a setter cannot be defined with =")
		}
		p.advanceLines(1)
		p.commandAt = p.pos
		node.Body = p.withRescue(p.argument())
	} else {
		node.Body = p.guardedBody("def", line)
	}
	node.Scope = p.closeScope()
	return node
}

// singleton reads the `x` of `def x.name`, or returns nil.
func (p *parser) singleton() Node {
	switch p.peek() {
	case '(':
		return p.used(p.parenthesized())
	case '@', '$':
		return p.variable()
	}
	line, word := p.line(), p.word()
	rest := strings.TrimLeft(p.src[p.pos+len(word):], " \t")
	if word == "" || strings.HasPrefix(rest, "..") || !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "::") {
		return nil
	}
	if roleOf(word) != notKeyword {
		return p.keyword(word, false)
	}
	p.advance(len(word))
	return p.omittedValue(line, word)
}

func (p *parser) class(line Pos) Node {
	p.skipNewlines()
	if p.accept("<<") {
		node := &SingletonClass{Pos: line, Object: p.header(context{})}
		node.Scope, node.Body = p.classBody(singletonScope, "class", line)
		return node
	}
	node := &Class{Pos: line, Path: p.classPath()}
	if p.accept("<") {
		node.Super = p.header(context{})
		if !p.atTerminator() {
			p.unexpected("a new line")
		}
	}
	node.Scope, node.Body = p.classBody(classScope, "class", line)
	return node
}

func (p *parser) module(line Pos) Node {
	p.skipNewlines()
	node := &Module{Pos: line, Path: p.classPath()}
	node.Scope, node.Body = p.classBody(classScope, "module", line)
	return node
}

func (p *parser) classPath() *Const {
	if p.scope.home().kind == methodScope {
		p.fail("a method cannot define a class or a module")
	}
	if isConstantName(p.word()) || p.at("::") {
		return p.constantPath()
	}
	p.deeper()
	node, _ := p.postfix()
	p.depth--
	path, ok := node.(*Const)
	if !ok {
		p.fail("the name of a class or a module must be a constant")
	}
	return path
}

// constantPath reads A::B::C, which here is never a call.
func (p *parser) constantPath() *Const {
	depth := p.depth
	path := &Const{Pos: p.line(), Top: p.accept("::")}
	for path.Name = p.constantName(); p.acceptLines("::"); p.deeper() {
		path = &Const{Pos: path.Pos, Scope: path, Name: p.constantName()}
	}
	p.depth = depth
	return path
}

func (p *parser) classBody(kind scopeKind, construct string, line Pos) (*Scope, Node) {
	p.openScope(kind)
	body := p.guardedBody(construct, line)
	return p.closeScope(), body
}

// block reads { |params| body } or do |params| body end.
func (p *parser) block() *Block {
	block := &Block{Pos: p.line()}
	p.openScope(blockScope)
	braces := p.openBlock()
	if p.peek() == '|' {
		outer := p.shield()
		block.Params = p.enclosedParams("|")
		p.context = outer
	} else {
		p.scope.mayNumber = true
	}
	return p.finishBlock(block, braces)
}

func (p *parser) lambda() Node {
	block := &Block{Pos: p.line()}
	p.advance(len("->"))
	p.openScope(blockScope)
	outer := p.shield()
	switch {
	case p.peek() == '(':
		block.Params = p.enclosedParams(")")
	case p.peek() == '{' || p.atWord("do"):
		p.scope.mayNumber = true
	default:
		p.noDo = true
		block.Params = p.params("")
	}
	p.context = outer
	return &Lambda{Pos: block.Pos, Block: p.finishBlock(block, p.openBlock())}
}

func (p *parser) openBlock() (braces bool) {
	if braces = p.accept("{"); !braces && !p.acceptWord("do") {
		p.unexpected("a block")
	}
	p.skipNewlines()
	return braces
}

func (p *parser) finishBlock(block *Block, braces bool) *Block {
	if braces {
		block.Body = p.statements()
		if p.atEOF() {
			p.failAt(block.Pos, `this "{" has no "}"`)
		}
		p.expect("}")
	} else {
		block.Body = p.guardedBody("do", block.Pos)
	}
	if p.scope.numbered > 0 {
		block.Params.Required = p.numberedParams(block.Pos)
	}
	block.Scope = p.closeScope()
	return block
}
