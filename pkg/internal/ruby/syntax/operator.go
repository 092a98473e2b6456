package syntax

import "strings"

// How tightly operators bind, loosest first.
const (
	bindsRange = iota + 1
	bindsOr
	bindsAnd
	bindsEquality
	bindsOrder
	bindsBitOr
	bindsBitAnd
	bindsShift
	bindsSum
	bindsProduct
	bindsPower
)

// argument reads an expression with no `and`, `or` or `not`.
func (p *parser) argument() Node {
	node := p.binary(bindsRange)
	if p.peek() != '?' {
		return node
	}
	choice := &If{Pos: p.line(), Cond: asCondition(node)}
	p.advanceLines(1)
	p.deeper()
	choice.Then = p.argument()
	p.skipNewlines()
	p.expect(":")
	p.skipNewlines()
	choice.Else = p.argument()
	p.depth--
	return choice
}

// value reads an argument whose value is used.
func (p *parser) value() Node { return p.used(p.argument()) }

func (p *parser) used(node Node) Node {
	switch node.(type) {
	case *Targets:
		p.failAt(Pos(node.Line()), "a list of variables needs an =")
	case *Return, *Break, *Next, *Redo, *Retry:
		p.failAt(Pos(node.Line()), "this expression jumps away, so it has no value to use")
	}
	return node
}

// binaryOperator returns the operator that comes next, or a strength of 0.
func (p *parser) binaryOperator() (op string, strength int) {
	c, next, size := p.peek(), p.ahead(1), 1
	switch {
	case c == '.' && next == '.', c == '=' && next == '=':
		size, strength = 2, bindsRange
		if c == '=' {
			strength = bindsEquality
		}
		if p.ahead(2) == c {
			size = 3
		}
	case c == '=' && next == '~', c == '!' && (next == '=' || next == '~'):
		size, strength = 2, bindsEquality
	case c == '<' && p.at("<=>"):
		size, strength = 3, bindsEquality
	case c == '<' || c == '>':
		switch strength = bindsOrder; next {
		case c:
			size, strength = 2, bindsShift
		case '=':
			size = 2
		}
	case c == '|' && next == '|':
		size, strength = 2, bindsOr
	case c == '&' && next == '&':
		size, strength = 2, bindsAnd
	case c == '*' && next == '*':
		size, strength = 2, bindsPower
	case c == '|' || c == '^':
		strength = bindsBitOr
	case c == '&':
		strength = bindsBitAnd
	case c == '+' || c == '-':
		strength = bindsSum
	case c == '*' || c == '/' || c == '%':
		strength = bindsProduct
	default:
		return "", 0
	}
	return p.src[p.pos : p.pos+size], strength
}

// binary reads operands joined by operators of at least the given strength.
func (p *parser) binary(weakest int) Node {
	depth := p.depth
	p.deeper()
	var left Node
	if !p.at("..") {
		left = p.unary()
	} else {
		op, _ := p.binaryOperator()
		line := p.line()
		p.advanceLines(len(op))
		left = &Range{Pos: line, To: p.binary(bindsOr), Exclusive: len(op) == 3}
	}
	for previous := 0; ; {
		op, strength := p.binaryOperator()
		if strength < weakest {
			p.depth = depth
			return left
		}
		if strength == previous && (strength == bindsEquality || strength == bindsRange) {
			p.fail("%s cannot follow another operator of its kind without parentheses", op)
		}
		previous = strength
		line := p.line()
		p.advanceLines(len(op))
		left = p.joined(line, p.used(left), op, strength)
		p.deeper()
	}
}

// joined reads the right side of an operator.
func (p *parser) joined(line Pos, left Node, op string, strength int) Node {
	switch strength {
	case bindsRange:
		span := &Range{Pos: line, From: left, Exclusive: len(op) == 3}
		if p.atOperand() {
			span.To = p.binary(bindsOr)
		}
		return span
	case bindsOr:
		return &Or{Pos: line, Left: left, Right: p.binary(bindsAnd)}
	case bindsAnd:
		return &And{Pos: line, Left: left, Right: p.binary(bindsEquality)}
	}
	call := &Call{Pos: line, Recv: left, Name: op, Args: []Node{p.used(p.binary(min(strength+1, bindsPower)))}}
	if pattern, ok := left.(*Regexp); ok && op == "=~" && len(pattern.Parts) == 1 {
		if source, ok := pattern.Parts[0].(*Str); ok {
			return p.withCaptures(call, source.Value, strings.Contains(pattern.Flags, "x"))
		}
	}
	return call
}

// withCaptures declares a variable for each named group of a regexp.
func (p *parser) withCaptures(call *Call, source string, extended bool) Node {
	var variables []*LocalVar
	for i, classes := 0, 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == '[':
			classes++
		case classes > 0:
			if c == ']' {
				classes--
			}
		case c == '#' && extended:
			for i < len(source) && source[i] != '\n' {
				i++
			}
		case strings.HasPrefix(source[i:], "(?<"), strings.HasPrefix(source[i:], "(?'"):
			end := i + 3
			for end < len(source) && isNamePart(source[end]) {
				end++
			}
			if name := source[i+3 : end]; isLocalName(name) && roleOf(name) == notKeyword {
				variables = append(variables, p.declare(call.Pos, name))
			}
		}
	}
	if variables == nil {
		return call
	}
	return &MatchAssign{Pos: call.Pos, Call: call, Vars: variables}
}

func (p *parser) unary() Node {
	p.countOperand()
	c := p.peek()
	switch {
	case c == 'd' && p.atWord("defined?") && p.ahead(len("defined?")) != '(':
		line, jumps := p.line(), len(p.strayJumps)
		p.advanceLines(len("defined?"))
		node := &Defined{Pos: line, Expr: p.argument()}
		p.strayJumps = p.strayJumps[:jumps]
		return node
	case c == '-' && p.ahead(1) == '>', c == '+' && isDigit(p.ahead(1)), !isOneOf(c, "!~+-"):
		return p.operand()
	case c == '-' && isDigit(p.ahead(1)) && !p.atNegatedPower():
		return p.operand()
	}
	line, takesCommand := p.line(), p.pos == p.commandAt
	p.advanceLines(1)
	if c == '-' {
		return &Call{Pos: line, Recv: p.binary(bindsPower), Name: "-@"}
	}
	if c == '!' && takesCommand {
		p.commandAt = p.pos
	}
	p.deeper()
	operand := p.used(p.unary())
	p.depth--
	switch c {
	case '!':
		return not(line, operand)
	case '+':
		return &Call{Pos: line, Recv: operand, Name: "+@"}
	}
	return &Call{Pos: line, Recv: operand, Name: "~"}
}

// atNegatedPower reports `-2 ** n`, where the sign is not part of the number.
func (p *parser) atNegatedPower() bool {
	pos, end := p.pos, p.end
	p.number()
	found := p.at("**")
	p.pos, p.end = pos, end
	return found
}
