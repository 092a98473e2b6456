package syntax

import (
	"strconv"
	"strings"
)

// How tightly operators bind. Calls, indexes and collectors bind tighter than all.
const (
	selectorLevel = 3
	unaryLevel    = 10
)

var binaryLevels = [Subscribe + 1]int{
	Or: 1, And: 2,
	Less: 4, LessEqual: 4, Greater: 4, GreaterEqual: 4,
	Equal: 5, NotEqual: 5,
	ShiftLeft: 6, ShiftRight: 6,
	Add: 7, Subtract: 7,
	Multiply: 8, Divide: 8, Modulo: 8,
	Match: 9, NoMatch: 9,
	In: unaryLevel,
}

func (p *parser) assignment() Node {
	depth := p.depth
	left := p.resource()
	for p.op >= Before {
		p.deepen()
		arrow := p.advance()
		left = &Relationship{Pos: arrow.pos, Op: arrow.op, Left: left, Right: p.resource()}
	}
	if p.op >= Set {
		p.deepen()
		operator := p.advance()
		left = &Assign{Pos: operator.pos, Op: operator.op, Target: left, Value: p.assignment()}
	}
	p.depth = depth
	return left
}

func (p *parser) expression() Node { return p.above(0) }

// above reads an expression whose operators bind tighter than level.
func (p *parser) above(level int) Node {
	depth := p.depth
	p.deepen()
	for left := p.primary(); ; p.deepen() {
		switch {
		case p.kind == tLBracket:
			left = p.access(left, true)
		case p.kind == tLParen:
			p.advance()
			left = &Call{Pos: left.Offset(), Func: left, Args: p.list(tRParen, argumentList, true), Lambda: p.lambda()}
		case p.kind == tDot:
			left = p.methodCall(left)
		case p.kind == tLCollect || p.kind == tLExport:
			left = p.collector(left)
		case p.kind == tQuestion && selectorLevel > level:
			left = p.selector(left)
		case binaryLevels[p.op] > level:
			operator := p.advance()
			left = &Binary{Pos: operator.pos, Op: operator.op, Left: left, Right: p.above(binaryLevels[operator.op])}
		default:
			p.depth = depth
			return left
		}
	}
}

func (p *parser) primary() Node {
	switch p.kind {
	case tString, tWord, tStringStart, tHeredoc:
		return p.text()
	case tVariable:
		return &Variable{Pos: p.Offset(), Name: p.advance().text}
	case tName:
		return &Name{Pos: p.Offset(), Value: p.advance().text}
	case tTypeName:
		return p.typeName()
	case tNumber:
		return p.number(p.advance())
	case tBool:
		return &Bool{Pos: p.Offset(), Value: p.advance().text == "true"}
	case tUndef:
		return &Undef{p.advance().pos}
	case tDefault:
		return &Default{p.advance().pos}
	case tRegexp:
		return &Regexp{Pos: p.Offset(), Source: p.advance().text}
	case tReserved:
		return &Reserved{Pos: p.Offset(), Word: p.advance().text}
	case tListStart, tLBracket:
		return &Array{Pos: p.advance().Offset(), Elements: p.list(tRBracket, elementList, true)}
	case tLBrace:
		return p.hash()
	case tLParen, tLineParen:
		paren := &Paren{Pos: p.advance().Offset(), X: p.assignment()}
		p.expect(tRParen, "')'")
		return paren
	case tRenderText:
		return &RenderText{Pos: p.Offset(), Text: p.advance().text}
	case tRenderStart:
		return p.renderExpr()
	case tNot:
		return p.unary(Not)
	case tOperator:
		if p.op == Subtract || p.op == Multiply {
			return p.unary(choose(p.op == Subtract, Negate, Splat))
		}
	}
	return p.keywordExpression()
}

func (p *parser) unary(op Op) Node {
	return &Unary{Pos: p.advance().Offset(), Op: op, X: p.above(unaryLevel)}
}

func (p *parser) typeName() *TypeName {
	name := p.expect(tTypeName, "a type")
	return &TypeName{Pos: name.pos, Value: name.text}
}

func (p *parser) number(t token) Node {
	digits, radix := t.text, 10
	switch {
	case len(digits) > 1 && digits[1]|0x20 == 'x':
		digits, radix = digits[2:], 16
	case strings.ContainsAny(digits, ".eE"):
		value, err := strconv.ParseFloat(digits, 64)
		zeroWithExponent := strings.HasPrefix(strings.ToLower(strings.TrimLeft(digits, "0.")), "e")
		if err != nil || zeroWithExponent {
			p.failf(t.pos, "Puppet cannot read '%s' as a number", t.text)
		}
		return &Float{Pos: t.pos, Value: value}
	case len(digits) > 1 && digits[0] == '0':
		radix = 8
	}
	value, err := strconv.ParseInt(digits, radix, 64)
	return &Int{Pos: t.pos, Value: value, Radix: int8(radix), TooBig: err != nil}
}

func (p *parser) text() Node {
	part := p.advance()
	switch part.kind {
	case tHeredoc:
		heredoc := &Heredoc{Pos: part.pos, Syntax: part.text, Text: p.text()}
		p.file.heredocs = append(p.file.heredocs, heredoc)
		return heredoc
	case tString, tWord:
		return &String{Pos: part.pos, Value: part.text}
	}
	whole := &Interpolation{Pos: part.pos}
	for ; ; part = p.advance() {
		if part.text != "" {
			whole.Parts = append(whole.Parts, &String{Pos: part.pos, Value: part.text})
		}
		if part.kind == tStringEnd {
			return whole
		}
		whole.Parts = append(whole.Parts, p.assignment())
		if p.kind != tStringMid && p.kind != tStringEnd {
			p.unexpected("'}'")
		}
	}
}

// listKind says what a list may hold besides expressions and key => value.
type listKind uint8

const (
	keyList      listKind = iota // nothing
	argumentList                 // assignments, relationships and resources
	elementList                  // those, and the words type and function
)

// list reads through end. A run of key => value becomes one hash.
func (p *parser) list(end tokenKind, kind listKind, trailingComma bool) []Node {
	if kind != keyList && p.accept(end) {
		return nil
	}
	var items []Node
	var run *Hash
	for {
		keyword := p.atBareKeyword()
		item := p.hashPart()
		switch {
		case p.kind == tArrow:
			entry := &Entry{Pos: p.advance().Offset(), Key: item, Value: p.hashPart()}
			if run == nil {
				run = &Hash{Pos: entry.Pos}
				items = append(items, run)
			}
			run.Entries = append(run.Entries, entry)
		case keyword && kind != elementList, kind == keyList && isStatement(item):
			p.unexpected("'=>'")
		default:
			items, run = append(items, item), nil
		}
		if !p.accept(tComma) || trailingComma && p.kind == end {
			p.expect(end, choose(end == tRParen, "',' or ')'", "',' or ']'"))
			return items
		}
	}
}

func isStatement(node Node) bool {
	switch node.(type) {
	case *Assign, *Relationship, *Resource, *ResourceDefaults, *ResourceOverride, *Block:
		return true
	}
	return false
}

// atBareKeyword reports whether the next token is type or function, and starts nothing.
func (p *parser) atBareKeyword() bool {
	switch p.kind {
	case tType:
		return p.following() != tLParen && p.following() != tTypeName
	case tFunction:
		next := p.following()
		return next != tName && next != tWord && next != tTypeName && next != tClass && next != tString
	}
	return false
}

func (p *parser) hashPart() Node {
	if p.atBareKeyword() {
		return &String{Pos: p.Offset(), Value: p.advance().text}
	}
	return p.assignment()
}

func (p *parser) hash() *Hash {
	hash := &Hash{Pos: p.advance().pos}
	for p.kind != tRBrace {
		hash.Entries = append(hash.Entries, p.entry(p.hashPart))
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(tRBrace, "',' or '}'")
	return hash
}

func (p *parser) entry(part func() Node) *Entry {
	key := part()
	return &Entry{Pos: p.expect(tArrow, "'=>'").Offset(), Key: key, Value: part()}
}

func (p *parser) access(x Node, trailingComma bool) *Access {
	p.advance()
	return &Access{Pos: x.Offset(), X: x, Keys: p.list(tRBracket, keyList, trailingComma)}
}

func (p *parser) methodCall(receiver Node) Node {
	call := &MethodCall{Pos: p.advance().pos, Receiver: receiver}
	if p.kind != tName && p.kind != tType {
		p.unexpected("a function's name")
	}
	call.Name = p.advance().text
	if p.kind == tLParen {
		call.Pos = p.advance().pos
		call.Args = p.list(tRParen, argumentList, false)
	}
	call.Lambda = p.lambda()
	return call
}

func (p *parser) lambda() *Lambda {
	if p.kind != tPipe {
		return nil
	}
	return &Lambda{Pos: p.advance().Offset(), Params: p.params(tPipe, "',' or '|'"), ReturnType: p.returnType(), Body: p.block()}
}

func (p *parser) selector(test Node) Node {
	p.advance()
	selector := &Selector{Pos: test.Offset(), Test: test}
	braced := p.accept(tSelectorBrace)
	for {
		selector.Options = append(selector.Options, p.entry(p.expression))
		if !braced {
			return selector
		}
		if !p.accept(tComma) || p.kind == tRBrace {
			p.expect(tRBrace, "',' or '}'")
			return selector
		}
	}
}

func (p *parser) renderExpr() Node {
	render := &RenderExpr{Pos: p.advance().pos}
	if p.kind == tLBrace && !p.atHash() {
		block := &Block{Pos: p.Offset(), Body: p.block()}
		render.X = choose[Node](len(block.Body) == 1, block.Body[0], block)
	} else {
		render.X = p.expression()
	}
	p.expect(tRenderEnd, "'%>'")
	return render
}

// atHash looks ahead to tell a hash from a block.
func (p *parser) atHash() bool {
	if p.lookingAhead {
		p.unexpected("'%>' before the next '<%='")
	}
	index, definitions := p.index, p.file.Definitions
	p.advance()
	isHash := p.kind == tRBrace
	if !isHash {
		p.lookingAhead = true
		p.hashPart()
		isHash, p.lookingAhead = p.kind == tArrow, false
	}
	p.seek(index)
	p.file.Definitions = definitions
	return isHash
}
