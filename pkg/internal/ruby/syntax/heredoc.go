package syntax

import (
	"math"
	"strings"
)

func (p *parser) atHeredoc() bool {
	c := p.ahead(2)
	if c == '-' || c == '~' {
		c = p.ahead(3)
	}
	return p.at("<<") && (isNamePart(c) || isOneOf(c, "\"'`"))
}

// heredocLine is a line of a heredoc. Escapes and interpolation are never indentation.
type heredocLine struct {
	indent string
	parts  []Node
	blank  bool
}

// heredoc reads the tag and at once the body, and arranges for the end of the
// tag's line to lead past the body.
func (p *parser) heredoc() Node {
	line := p.line()
	p.pos += 2
	style := p.peek()
	if style == '-' || style == '~' {
		p.pos++
	}
	mark, tag := p.heredocTag()
	back, newline := p.pos, p.endOfLine(p.pos)
	var lines []heredocLine
	for p.pos = p.nextLine(newline); ; p.step() {
		if p.pos >= len(p.src) {
			p.failAt(line, "the heredoc has no line that ends it with %s", tag)
		}
		whole := p.src[p.pos:p.endOfLine(p.pos)]
		if whole == tag || (style == '-' || style == '~') && strings.TrimLeft(whole, " \t\r\f\v") == tag {
			break
		}
		lines = append(lines, p.heredocLine(line, whole, mark == '\''))
	}
	if p.afterHeredocs == nil {
		p.afterHeredocs = make(map[int]int)
	}
	p.afterHeredocs[newline] = p.nextLine(p.endOfLine(p.pos))
	p.pos = back
	p.advance(0)
	parts := joinLines(line, lines, style == '~')
	if mark == '`' {
		return &XStr{Pos: line, Parts: parts}
	}
	return p.adjacent(line, parts)
}

func (p *parser) heredocTag() (mark byte, tag string) {
	if mark = p.peek(); isNamePart(mark) {
		tag = p.src[p.pos:p.nameEnd(p.pos)]
		p.pos += len(tag)
		return 0, tag
	}
	tag, _, closed := strings.Cut(p.src[p.pos+1:p.endOfLine(p.pos)], string(rune(mark)))
	if !closed {
		p.fail("the quote around the heredoc's tag is never closed")
	}
	p.pos += len(tag) + 2
	return mark, tag
}

func (p *parser) heredocLine(start Pos, whole string, raw bool) heredocLine {
	rest := strings.TrimLeft(whole, " \t")
	indent, out := whole[:len(whole)-len(rest)], text{line: start}
	if p.pos += len(indent); raw {
		p.copyText(&out, len(rest))
	} else {
		p.content(&quote{line: start, mode: escapedText, open: '\n', close: '\n'}, &out)
	}
	out.pending = append(out.pending, '\n')
	return heredocLine{indent: indent, parts: out.finish(), blank: rest == ""}
}

func joinLines(line Pos, lines []heredocLine, dedent bool) []Node {
	margin := math.MaxInt
	for _, each := range lines {
		if _, width := cutIndent(each.indent, math.MaxInt); !each.blank {
			margin = min(margin, width)
		}
	}
	if !dedent || margin == math.MaxInt {
		margin = 0
	}
	out := text{line: line}
	for _, each := range lines {
		indent, _ := cutIndent(each.indent, margin)
		out.pending = append(out.pending, indent...)
		out.addAll(each.parts)
	}
	return out.finish()
}

// cutIndent removes up to limit columns, and says how many it removed.
func cutIndent(indent string, limit int) (rest string, width int) {
	const tabStop = 8
	for ; indent != ""; indent = indent[1:] {
		next := width + 1
		if indent[0] == '\t' {
			next = (width/tabStop + 1) * tabStop
		}
		if next > limit {
			break
		}
		width = next
	}
	return indent, width
}
