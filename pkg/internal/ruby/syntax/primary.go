package syntax

import (
	"math"
	"slices"
	"strconv"
)

func (p *parser) primary(takesCommand bool) (node Node, assignable bool) {
	c := p.peek()
	switch {
	case isNameStart(c):
		word := p.word()
		if roleOf(word) == notKeyword {
			return p.identifier(word, takesCommand)
		}
		return p.keyword(word, takesCommand), false
	case c == '@' || c == '$':
		node = p.variable()
		_, isGroup := node.(*NthRef)
		return node, !isGroup
	case p.at("::"):
		line := p.line()
		p.advanceLines(2)
		return &Const{Pos: line, Top: true, Name: p.constantName()}, true
	case c == '(':
		return p.parenthesized(), false
	case c == '[':
		return p.array(), false
	case c == '{':
		return p.hash(), false
	}
	return p.literal(), false
}

func (p *parser) constantName() string {
	name := p.word()
	if !isConstantName(name) {
		p.unexpected("the name of a constant")
	}
	p.advance(len(name))
	return name
}

func (p *parser) keyword(word string, takesCommand bool) Node {
	if role := roleOf(word); role != opener && role != modifier {
		p.unexpected("")
	}
	start, line := p.pos, p.line()
	p.advance(len(word))
	switch word {
	case "nil":
		return &Nil{line}
	case "self":
		return &Self{line}
	case "true", "false":
		return &Bool{Pos: line, Value: word == "true"}
	case "__FILE__":
		return &CurrentFile{line}
	case "__LINE__":
		return &Int{Pos: line, Value: int64(line)}
	case "__ENCODING__":
		p.checkEncoding("é")
		return &CurrentEncoding{line}
	case "if", "unless":
		return p.ifBlock(line, word)
	case "while", "until":
		return p.whileLoop(line, word)
	case "for":
		return p.forLoop(line)
	case "case":
		return p.caseBlock(line)
	case "begin":
		body := orNil(line, p.guardedBody(word, line))
		p.beginAt, p.beginEnd = start, p.end
		return body
	case "def":
		return p.def(line)
	case "class":
		return p.class(line)
	case "module":
		return p.module(line)
	case "yield":
		return p.yield(line, takesCommand)
	case "super":
		return p.super(line, takesCommand)
	case "defined?":
		jumps := len(p.strayJumps)
		node := &Defined{Pos: line, Expr: p.keywordOperand()}
		p.strayJumps = p.strayJumps[:jumps]
		return node
	case "not":
		return not(line, p.keywordOperand())
	}
	return p.jump(line, word)
}

func (p *parser) keywordOperand() Node {
	if !p.touching('(') {
		p.unexpected(`"("`)
	}
	return p.parenthesized()
}

func (p *parser) jump(line Pos, word string) (node Node) {
	switch word {
	case "return":
		if p.scope.kind == classScope {
			p.failAt(line, "a class body cannot return")
		}
		return &Return{Pos: line, Value: p.jumpValue(line)}
	case "retry":
		return &Retry{line}
	case "break":
		node = &Break{Pos: line, Value: p.jumpValue(line)}
	case "next":
		node = &Next{Pos: line, Value: p.jumpValue(line)}
	default:
		node = &Redo{line}
	}
	p.strayJumps = append(p.strayJumps, node)
	return node
}

func orNil(line Pos, node Node) Node {
	if node == nil {
		return &Nil{line}
	}
	return node
}

func (p *parser) parenthesized() Node {
	line := p.line()
	p.advanceLines(1)
	p.groupAt = p.pos
	body := p.statements()
	p.expect(")")
	return orNil(line, body)
}

func (p *parser) array() Node {
	line := p.line()
	p.advanceLines(1)
	elements, block := p.argumentsUpTo("]")
	if block != nil {
		p.failAt(line, "an array cannot hold a & argument")
	}
	return &Array{Pos: line, Elems: elements}
}

func (p *parser) hash() Node {
	hash, outer := &Hash{Pos: p.line()}, p.shield()
	for p.advanceLines(1); p.peek() != '}'; {
		pair, lone := p.pairOrValue()
		if lone != nil {
			p.unexpected(`"=>"`)
		}
		hash.Pairs = append(hash.Pairs, pair)
		if !p.acceptLines(",") {
			break
		}
	}
	p.skipNewlines()
	p.context = outer
	p.expect("}")
	dropRepeatedKeys(hash)
	return hash
}

// dropRepeatedKeys gives a literal key that is written twice the later place, as Ruby's parser does.
func dropRepeatedKeys(hash *Hash) {
	if len(hash.Pairs) < 2 {
		return
	}
	type literal struct {
		kind byte
		text string
		bits uint64
	}
	places, repeated := map[literal]int{}, false
	for i, pair := range hash.Pairs {
		var key literal
		switch n := pair.Key.(type) {
		case *Str:
			key = literal{kind: '"', text: n.Value}
		case *Sym:
			key = literal{kind: ':', text: n.Name}
		case *Float:
			key = literal{kind: '.', bits: math.Float64bits(n.Value)}
		case *Int:
			if n.Big != nil {
				continue
			}
			key = literal{kind: '0', bits: uint64(n.Value)}
		default:
			continue
		}
		if earlier, seen := places[key]; seen {
			// The earlier value is still evaluated.
			both, isSeq := hash.Pairs[earlier].Value.(*Seq)
			if !isSeq {
				both = &Seq{Pos: Pos(pair.Key.Line()), List: []Node{hash.Pairs[earlier].Value}}
			}
			both.List = append(both.List, pair.Value)
			hash.Pairs[i].Value, hash.Pairs[earlier], repeated = both, Pair{}, true
		}
		places[key] = i
	}
	if repeated {
		hash.Pairs = slices.DeleteFunc(hash.Pairs, func(pair Pair) bool { return pair.Value == nil })
	}
}

// variableEnd returns the end of the variable with a sigil at offset, or 0.
func (p *parser) variableEnd(offset int) int {
	sigil, c := p.byteAt(offset), p.byteAt(offset+1)
	switch {
	case sigil != '@' && sigil != '$':
	case isNameStart(c):
		return p.nameEnd(offset + 1)
	case sigil == '@':
		if c == '@' && isNameStart(p.byteAt(offset+2)) {
			return p.nameEnd(offset + 2)
		}
	case isDigit(c):
		end := offset + 2
		for isDigit(p.byteAt(end)) {
			end++
		}
		return end
	case c == '-' && isNamePart(p.byteAt(offset+2)):
		return offset + 3
	case isOneOf(c, "~*$?!@/\\;,.=:<>\"&`'+"):
		return offset + 2
	}
	return 0
}

func (p *parser) variable() Node {
	node := p.takeVariable()
	p.advance(0)
	return node
}

// takeVariable reads a variable with a sigil, but not the space after it.
func (p *parser) takeVariable() Node {
	line, end := p.line(), p.variableEnd(p.pos)
	if end == 0 {
		p.fail("%c must be followed by the name of a variable", p.peek())
	}
	name := p.src[p.pos:end]
	p.pos = end
	switch {
	case name[0] == '@' && name[1] == '@':
		return &ClassVar{Pos: line, Name: name}
	case name[0] == '@':
		return &InstanceVar{Pos: line, Name: name}
	case isDigit(name[1]) && name[1] != '0':
		number, _ := strconv.ParseInt(name[1:], 10, 32) // too large is just a group that never matches
		return &NthRef{Pos: line, N: int(number)}
	}
	return &GlobalVar{Pos: line, Name: name}
}
