package syntax

import (
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/regex"
)

// literal reads a number, a lambda, or any kind of text.
func (p *parser) literal() Node {
	line := p.line()
	switch c := p.peek(); {
	case isDigit(c), (c == '-' || c == '+') && isDigit(p.ahead(1)):
		return p.number()
	case c == '"' || c == '\'':
		return p.quotedString()
	case c == ':':
		return p.symbol()
	case c == '/':
		return p.regexp(line, p.openQuote(regexpText))
	case c == '`':
		return &XStr{Pos: line, Parts: p.quoted(p.openQuote(escapedText))}
	case c == '%':
		return p.percent()
	case p.at("->"):
		return p.lambda()
	case c == '?' && p.atCharacter():
		return p.adjacent(line, p.character())
	case c == '<' && p.atHeredoc():
		return p.heredoc()
	}
	p.unexpected("")
	return nil
}

// plainString reads a string in quotes.
func (p *parser) plainString() []Node {
	if p.peek() == '"' {
		return p.quoted(p.openQuote(escapedText))
	}
	return p.quoted(p.openQuote(rawText))
}

func (p *parser) quotedString() Node {
	line, mayBeLabel := p.line(), p.pos == p.labelAt
	parts := p.plainString()
	if mayBeLabel && p.touching(':') && p.ahead(1) != ':' {
		p.quotedLabel = p.asSymbol(line, parts)
		return p.quotedLabel
	}
	return p.adjacent(line, parts)
}

// adjacent makes a string of parts and of the quoted strings that follow.
func (p *parser) adjacent(line Pos, parts []Node) Node {
	if p.peek() != '"' && p.peek() != '\'' {
		return asString(line, parts)
	}
	all := text{line: line}
	for all.addAll(parts); p.peek() == '"' || p.peek() == '\''; {
		all.addAll(p.plainString())
	}
	return asString(line, all.finish())
}

// constantText returns the one *Str that parts holds, if there is no interpolation.
func constantText(parts []Node) *Str {
	if str, ok := parts[0].(*Str); ok && len(parts) == 1 {
		return str
	}
	return nil
}

func asString(line Pos, parts []Node) Node {
	if str := constantText(parts); str != nil {
		return str
	}
	return &Interp{Pos: line, Parts: parts}
}

func (p *parser) asSymbol(line Pos, parts []Node) Node {
	str := constantText(parts)
	if str == nil {
		return &InterpSym{Pos: line, Parts: parts}
	}
	if !utf8.ValidString(str.Value) {
		p.failAt(line, "a symbol must be valid UTF-8")
	}
	return &Sym{Pos: line, Name: str.Value}
}

func (p *parser) symbol() Node {
	line := p.line()
	p.pos++
	if p.peek() == '"' || p.peek() == '\'' {
		return p.asSymbol(line, p.plainString())
	}
	var name string
	if end := p.variableEnd(p.pos); end > 0 {
		name = p.src[p.pos:end]
		p.advance(len(name))
	} else if name = p.methodName(true); name == "" {
		p.pos--
		p.unexpected("")
	}
	return &Sym{Pos: line, Name: name}
}

// atCharacter reports whether the next `?` can start a literal such as ?a.
func (p *parser) atCharacter() bool {
	c := p.ahead(1)
	return c != 0 && !isSpace(c) && (c >= utf8.RuneSelf || !isNamePart(c) || !isNamePart(p.ahead(2)))
}

func (p *parser) character() []Node {
	out := text{line: p.line()}
	p.pos++
	if p.peek() == '\\' {
		p.escape(&out)
	} else {
		_, size := utf8.DecodeRuneInString(p.src[p.pos:])
		p.copyText(&out, size)
	}
	p.advance(0)
	return out.finish()
}

func (p *parser) regexp(line Pos, q quote) Node {
	parts := p.quoted(q)
	p.pos = p.end
	for 'a' <= p.peek()|0x20 && p.peek()|0x20 <= 'z' {
		p.pos++
	}
	flags := p.src[p.end:p.pos]
	if strings.Trim(flags, "imxonesu") != "" {
		p.fail("%s is not a set of options for a regexp", flags)
	}
	p.advance(0)
	checkRegexp(line, parts, flags)
	return &Regexp{Pos: line, Parts: parts, Flags: flags}
}

// checkRegexp declines a file that Ruby may refuse for a fixed expression, whether or not that is reached.
func checkRegexp(line Pos, parts []Node, letters string) {
	if len(parts) != 1 || strings.ContainsAny(letters, "nes") {
		return
	}
	var flags regex.Flags
	if strings.Contains(letters, "x") {
		flags = regex.Extended
	}
	if source, fixed := parts[0].(*Str); fixed {
		if fault := regex.Check(source.Value, flags); fault != nil && fault.Kind == diag.Compile {
			panic(&Error{Line: int(line), Message: "a file with a faulty regular expression (" + fault.Message + ")", Unsupported: true})
		}
	}
}

func (p *parser) percent() Node {
	line, kind := p.line(), byte('Q')
	p.pos++
	if isNamePart(p.peek()) && p.peek() != '_' {
		kind = p.peek()
		p.pos++
	}
	if c := p.peek(); p.atEOF() || isNamePart(c) && c != '_' || !isOneOf(kind, "QqwWiIrsx") {
		p.fail("this is not a kind of %% literal")
	}
	mode := escapedText
	if isOneOf(kind, "qwis") {
		mode = rawText
	}
	switch kind {
	case 'Q', 'q':
		return p.adjacent(line, p.quoted(p.openQuote(mode)))
	case 's':
		return p.asSymbol(line, p.quoted(p.openQuote(mode)))
	case 'x':
		return &XStr{Pos: line, Parts: p.quoted(p.openQuote(mode))}
	case 'r':
		return p.regexp(line, p.openQuote(regexpText))
	case 'w', 'W':
		return p.words(line, p.openQuote(mode), asString)
	}
	return p.words(line, p.openQuote(mode), p.asSymbol)
}

func (p *parser) words(line Pos, q quote, convert func(Pos, []Node) Node) Node {
	list := &Array{Pos: line}
	for q.isList = true; ; {
		for isSpace(p.peek()) && p.peek() != q.close {
			p.step()
		}
		if p.peek() == q.close && q.nesting == 0 {
			p.advance(1)
			return list
		}
		word := text{line: p.line()}
		p.content(&q, &word)
		list.Elems = append(list.Elems, convert(word.line, word.finish()))
	}
}
