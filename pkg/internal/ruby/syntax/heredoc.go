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

// heredocLine is a line of a heredoc.
type heredocLine struct {
	indent string // as written; parts holds it too
	parts  []Node
	blank  bool
	// continued reports a backslash at the end. The next line loses its indentation all the same.
	continued bool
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
		isTag := whole == tag || (style == '-' || style == '~') && strings.TrimLeft(whole, " \t\r\f\v") == tag
		if isTag && (lines == nil || !lines[len(lines)-1].continued) {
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
	margin := 0
	if style == '~' {
		margin = marginOf(lines, mark == '\'')
	}
	parts := joinLines(line, lines, margin)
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
	if raw {
		p.copyText(&out, len(whole))
	} else {
		p.content(&quote{line: start, mode: escapedText, open: '\n', close: '\n', isHeredoc: true}, &out)
	}
	continued := p.peek() == '\\'
	if continued {
		p.pos++
	} else {
		out.pending = append(out.pending, '\n')
	}
	return heredocLine{indent: indent, parts: out.finish(), blank: rest == "", continued: continued}
}

// marginOf returns the least indentation. As in Ruby 3.1, that of a blank line is
// added to the next line's, unless the heredoc is raw.
func marginOf(lines []heredocLine, raw bool) int {
	margin, width := math.MaxInt, 0
	for _, each := range lines {
		_, width = cutIndent(each.indent, width, math.MaxInt)
		if !each.blank {
			margin = min(margin, width)
		}
		if raw || !each.blank {
			width = 0
		}
	}
	return margin
}

func joinLines(line Pos, lines []heredocLine, margin int) []Node {
	out := text{line: line}
	for _, each := range lines {
		if start, ok := each.parts[0].(*Str); ok {
			start.Value, _ = cutIndent(start.Value, 0, margin)
		}
		out.addAll(each.parts)
	}
	return out.finish()
}

// cutIndent removes spaces and tabs from text, which starts at column, up to the column limit.
func cutIndent(text string, column, limit int) (rest string, reached int) {
	const tabStop = 8
	for ; text != "" && isOneOf(text[0], " \t"); text = text[1:] {
		next := column + 1
		if text[0] == '\t' {
			next = (column/tabStop + 1) * tabStop
		}
		if next > limit {
			break
		}
		column = next
	}
	return text, column
}
