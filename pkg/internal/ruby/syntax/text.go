package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// text collects the parts of a string.
type text struct {
	line    Pos
	parts   []Node
	pending []byte
}

func (t *text) flush() {
	if len(t.pending) > 0 {
		t.parts = append(t.parts, &Str{Pos: t.line, Value: string(t.pending)})
		t.pending = t.pending[:0]
	}
}

func (t *text) addAll(parts []Node) {
	for _, part := range parts {
		if str, ok := part.(*Str); ok {
			t.pending = append(t.pending, str.Value...)
		} else {
			t.flush()
			t.parts = append(t.parts, part)
		}
	}
}

// finish returns at least one part.
func (t *text) finish() []Node {
	t.flush()
	if t.parts == nil {
		return []Node{&Str{Pos: t.line}}
	}
	return t.parts
}

type textMode uint8

const (
	rawText     textMode = iota // a backslash escapes only the delimiters and itself
	escapedText                 // escapes and interpolation
	regexpText                  // interpolation; escapes are left to the regexp
)

// quote is the state of reading one literal.
type quote struct {
	line        Pos
	mode        textMode
	open, close byte // the same, unless they are brackets
	nesting     int
	isList      bool // a space ends each word
	isHeredoc   bool // a backslash before the newline ends the line too
}

func (p *parser) openQuote(mode textMode) quote {
	q := quote{line: p.line(), mode: mode, open: p.peek(), close: p.peek()}
	if index := strings.IndexByte("([{<", q.open); index >= 0 {
		q.close = ")]}>"[index]
	}
	p.step()
	return q
}

// step passes over one byte of text.
func (p *parser) step() {
	if p.peek() == '\n' {
		p.pos = p.nextLine(p.pos)
	} else {
		p.pos++
	}
}

// quoted reads the rest of a literal, with its closing delimiter.
func (p *parser) quoted(q quote) []Node {
	out := text{line: q.line}
	p.content(&q, &out)
	p.advance(1)
	return out.finish()
}

func (p *parser) copyText(out *text, size int) {
	piece := p.src[p.pos : p.pos+size]
	p.checkUTF8(piece)
	p.checkEncoding(piece)
	out.pending = append(out.pending, piece...)
	p.pos += size
}

// content reads up to the closing delimiter, or in a list up to a space.
func (p *parser) content(q *quote, out *text) {
	for {
		end := p.pos
		for ; end < len(p.src); end++ {
			if c := p.src[end]; c == q.open || c == q.close || c == '\\' || c == '#' || c == '\n' || q.isList && isSpace(c) {
				break
			}
		}
		p.copyText(out, end-p.pos)
		if end == len(p.src) {
			p.failAt(q.line, "the text that starts here is never closed")
		}
		switch c := p.peek(); {
		case c == q.close && q.nesting == 0, q.isList && isSpace(c), q.isHeredoc && p.at("\\\n"):
			return
		case c == q.close:
			q.nesting--
		case c == q.open:
			q.nesting++
		case c == '\\' && p.pos+1 < len(p.src):
			p.backslash(q, out)
			continue
		case c == '#' && q.mode != rawText && p.interpolation(out):
			continue
		}
		out.pending = append(out.pending, p.peek())
		p.step()
	}
}

func (p *parser) interpolation(out *text) bool {
	var node Node
	switch {
	case p.ahead(1) == '{':
		line := p.line()
		p.advance(2)
		p.deeper()
		node = orNil(line, p.statements())
		p.depth--
		if p.peek() != '}' {
			p.unexpected(`"}"`)
		}
		p.pos++
	case p.variableEnd(p.pos+1) > 0 && (p.ahead(2) != '-' || isNameStart(p.ahead(3))):
		p.pos++
		node = p.takeVariable()
	default:
		return false
	}
	if str, ok := node.(*Str); ok {
		// "#{'a'}" is still a new, unfrozen string.
		node = &Interp{Pos: str.Pos, Parts: []Node{str}}
	}
	out.flush()
	out.parts = append(out.parts, node)
	return true
}

func (p *parser) backslash(q *quote, out *text) {
	c := p.ahead(1)
	switch {
	case q.isList && isSpace(c), q.mode == rawText && (c == '\\' || c == q.open || c == q.close):
	case q.mode == regexpText && c == q.close && !isOneOf(c, "$*+.?^|)]}>"):
	case q.mode == regexpText && isOneOf(c, "cCM"):
		out.pending = fmt.Appendf(out.pending, `\x%02X`, p.escapedByte())
		return
	case q.mode != rawText && c == '\n':
		p.pos = p.nextLine(p.pos + 1)
		return
	case q.mode == escapedText:
		p.escape(out)
		return
	default:
		out.pending = append(out.pending, '\\')
		if c >= utf8.RuneSelf {
			p.pos++
			return
		}
	}
	out.pending = append(out.pending, c)
	p.pos++
	p.step()
}

// escape reads a backslash and what it introduces.
func (p *parser) escape(out *text) {
	switch c := p.ahead(1); {
	case c >= utf8.RuneSelf:
		_, size := utf8.DecodeRuneInString(p.src[p.pos+1:])
		p.pos++
		p.copyText(out, size)
	case c == 'u' && p.ahead(2) == '{':
		for p.pos += 3; p.peek() != '}'; {
			if p.peek() == ' ' || p.peek() == '\t' {
				p.pos++
			} else {
				p.codePoint(out, 1, 7)
			}
		}
		p.pos++
	case c == 'u':
		p.pos += 2
		p.codePoint(out, 4, 4)
	default:
		value := p.escapedByte()
		if value >= utf8.RuneSelf && !p.inBytes {
			p.checkEncoding("é")
		}
		out.pending = append(out.pending, value)
	}
}

func (p *parser) codePoint(out *text, fewest, most int) {
	start := p.pos
	point := rune(p.escapeDigits(16, fewest, most))
	if !utf8.ValidRune(point) || p.pos-start > 6 {
		p.fail("this is not a Unicode character")
	}
	out.pending = utf8.AppendRune(out.pending, point)
}

func (p *parser) escapeDigits(base, fewest, most int) (value int) {
	count := 0
	for ; count < most && digitValue(p.peek()) < base; count++ {
		value = value*base + digitValue(p.peek())
		p.pos++
	}
	if count < fewest {
		p.fail("an escape lacks its digits")
	}
	return value
}

func (p *parser) escapedByte() byte {
	p.pos++
	c := p.peek()
	if digitValue(c) < 8 {
		return byte(p.escapeDigits(8, 1, 3))
	}
	p.takeEscapeByte()
	if index := strings.IndexByte("ntrfvaebs", c); index >= 0 {
		return "\n\t\r\f\v\a\x1b\b "[index]
	}
	if c == 'x' {
		return byte(p.escapeDigits(16, 1, 2))
	}
	if !isOneOf(c, "cCM") {
		return c
	}
	if c != 'c' && p.takeEscapeByte() != '-' {
		p.fail(`\%c must be followed by -`, c)
	}
	var inner byte
	if p.peek() == '\\' {
		p.deeper()
		inner = p.escapedByte()
		p.depth--
	} else {
		inner = p.takeEscapeByte()
	}
	switch {
	case c == 'M':
		return inner | 0x80
	case inner == '?':
		return 0x7f
	}
	return inner & 0x9f
}

func (p *parser) takeEscapeByte() byte {
	c := p.peek()
	if p.pos == len(p.src) || c >= utf8.RuneSelf {
		p.fail("an escape is not complete")
	}
	p.step()
	return c
}
