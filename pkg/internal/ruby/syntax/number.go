package syntax

import (
	"math/big"
	"strconv"
	"strings"
)

// maxDigits keeps the conversion of a literal, which is quadratic, short.
const maxDigits = 100_000

func digitValue(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return 16
}

// number reads a numeric literal, with any sign.
func (p *parser) number() Node {
	line, sign := p.line(), ""
	if c := p.peek(); !isDigit(c) {
		p.pos++
		if c == '-' {
			sign = "-"
		}
	}
	base, isDecimal := p.numberBase()
	text, isFloat, hasExponent := sign+p.digits(base), false, false
	if isDecimal && p.peek() == '.' && isDigit(p.ahead(1)) {
		p.pos++
		text, isFloat = text+"."+p.digits(10), true
	}
	if isDecimal && p.peek()|0x20 == 'e' {
		start, size := p.pos, 1
		if isOneOf(p.ahead(1), "+-") {
			size++
		}
		if isDigit(p.ahead(size)) {
			p.pos += size
			text, isFloat, hasExponent = text+p.src[start:start+size]+p.digits(10), true, true
		}
	}
	suffix := p.src[p.pos:p.nameEnd(p.pos)]
	if suffix != "i" && (hasExponent || suffix != "r" && suffix != "ri") {
		suffix = ""
	}
	p.advance(len(suffix))
	var node Node
	switch {
	case strings.HasPrefix(suffix, "r"):
		ratio := new(big.Rat)
		if isFloat {
			ratio.SetString(text)
		} else {
			whole, _ := new(big.Int).SetString(text, base)
			ratio.SetInt(whole)
		}
		node = &Rational{Pos: line, Value: ratio}
	case isFloat:
		value, _ := strconv.ParseFloat(text, 64) // out of range gives infinity, as in Ruby
		node = &Float{Pos: line, Value: value}
	default:
		node = integer(line, text, base)
	}
	if strings.HasSuffix(suffix, "i") {
		return &Imaginary{Pos: line, Value: node}
	}
	return node
}

func integer(line Pos, text string, base int) *Int {
	if value, err := strconv.ParseInt(text, base, 64); err == nil {
		return &Int{Pos: line, Value: value}
	}
	value, _ := new(big.Int).SetString(text, base)
	return &Int{Pos: line, Big: value}
}

// numberBase takes a prefix such as 0x. Only a number with none can be a float.
func (p *parser) numberBase() (base int, plain bool) {
	if p.peek() != '0' {
		return 10, true
	}
	next := p.ahead(1)
	if index := strings.IndexByte("xXbBoOdD", next); index >= 0 {
		p.pos += 2
		return [...]int{16, 2, 8, 10}[index/2], false
	}
	if isDigit(next) || next == '_' {
		return 8, false
	}
	return 10, true
}

func (p *parser) digits(base int) string {
	start := p.pos
	for digitValue(p.peek()) < base || p.peek() == '_' && p.pos > start && digitValue(p.ahead(1)) < base {
		p.pos++
	}
	if p.pos == start || p.peek() == '_' || isDigit(p.peek()) {
		p.fail("this is not a number in base %d", base)
	}
	if p.pos-start > maxDigits {
		panic(&Error{Line: int(p.line()), Message: "a number has more than " + strconv.Itoa(maxDigits) + " digits", Limit: true})
	}
	return strings.ReplaceAll(p.src[start:p.pos], "_", "")
}
