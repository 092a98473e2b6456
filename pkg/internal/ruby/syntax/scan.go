package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isNameStart(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf
}

func isNamePart(c byte) bool { return isNameStart(c) || isDigit(c) }

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isConstantName(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return (unicode.IsUpper(first) || unicode.IsTitle(first)) && isNamePart(name[len(name)-1])
}

func isLocalName(name string) bool {
	return name != "" && isNameStart(name[0]) && isNamePart(name[len(name)-1]) && !isConstantName(name)
}

// role says where a keyword can stand.
type role uint8

const (
	notKeyword role = iota
	opener          // starts an expression
	modifier        // starts an expression, or follows a statement
	closer          // ends a list of statements
	joiner          // none of these
)

func roleOf(word string) role {
	switch word {
	case "nil", "true", "false", "self", "__FILE__", "__LINE__", "__ENCODING__", "begin", "case", "for", "def", "class",
		"module", "yield", "super", "return", "break", "next", "redo", "retry", "defined?", "not":
		return opener
	case "if", "unless", "while", "until":
		return modifier
	case "end", "else", "elsif", "when", "in", "rescue", "ensure":
		return closer
	case "and", "or", "do", "then", "alias", "undef", "BEGIN", "END":
		return joiner
	}
	return notKeyword
}

// byteAt returns the byte at offset, or 0 beyond the end.
func (p *parser) byteAt(offset int) byte {
	if offset < len(p.src) {
		return p.src[offset]
	}
	return 0
}

func (p *parser) peek() byte           { return p.byteAt(p.pos) }
func (p *parser) ahead(count int) byte { return p.byteAt(p.pos + count) }
func (p *parser) at(text string) bool  { return strings.HasPrefix(p.src[p.pos:], text) }

// atEOF includes the control characters at which Ruby stops reading.
func (p *parser) atEOF() bool { c := p.peek(); return c == 0 || c == 4 || c == 26 }

// spaced reports whether space lies between the last thing read and the next.
func (p *parser) spaced() bool { return p.pos > p.end }

// touching reports whether c comes next, with no space before it.
func (p *parser) touching(c byte) bool { return p.peek() == c && !p.spaced() }

func (p *parser) line() Pos { return p.lineAt(p.pos) }

func (p *parser) lineAt(offset int) Pos {
	if offset >= p.linePos {
		p.lineNumber += strings.Count(p.src[p.linePos:offset], "\n")
	} else {
		p.lineNumber -= strings.Count(p.src[offset:p.linePos], "\n")
	}
	p.linePos = offset
	return Pos(p.lineNumber)
}

// endOfLine returns the offset of the next newline, or of the end of the source.
func (p *parser) endOfLine(from int) int {
	if length := strings.IndexByte(p.src[from:], '\n'); length >= 0 {
		return from + length
	}
	return len(p.src)
}

// nextLine returns where reading goes on after the newline at offset.
func (p *parser) nextLine(offset int) int {
	if resume, ok := p.afterHeredocs[offset]; ok {
		return resume
	}
	return min(offset+1, len(p.src))
}

// advance takes count bytes, and the space after them.
func (p *parser) advance(count int) {
	p.pos += count
	p.end = p.pos
	p.skipSpace()
}

// advanceLines is advance for something that a newline cannot end.
func (p *parser) advanceLines(count int) {
	p.advance(count)
	p.skipNewlines()
}

func (p *parser) skipSpace() {
	for {
		switch p.peek() {
		case ' ', '\t', '\r', '\f', '\v':
			p.pos++
		case '#':
			p.pos = p.endOfLine(p.pos)
		case '\\':
			if p.ahead(1) != '\n' {
				return
			}
			p.pos = p.nextLine(p.pos + 1)
		default:
			return
		}
	}
}

func (p *parser) skipNewline() {
	p.pos = p.nextLine(p.pos)
	p.skipDocuments()
	p.skipSpace()
}

func (p *parser) skipNewlines() {
	for p.peek() == '\n' {
		p.skipNewline()
	}
}

// skipDocuments passes over =begin...=end and __END__, at the start of a line.
func (p *parser) skipDocuments() {
	marker := func(text string) bool {
		return p.at(text) && (isSpace(p.ahead(len(text))) || p.ahead(len(text)) == 0)
	}
	for marker("=begin") {
		line := p.line()
		for !marker("=end") {
			if p.pos = p.nextLine(p.endOfLine(p.pos)); p.pos == len(p.src) {
				p.failAt(line, "=begin has no =end")
			}
		}
		p.pos = p.nextLine(p.endOfLine(p.pos))
	}
	if p.at("__END__") && p.endOfLine(p.pos) == p.pos+len("__END__") {
		p.pos = len(p.src)
	}
}

func (p *parser) atTerminator() bool { return p.peek() == '\n' || p.peek() == ';' }

// skipTerminators passes over newlines and semicolons, and reports whether there were any.
func (p *parser) skipTerminators() bool {
	found := p.atTerminator()
	for p.skipNewlines(); p.peek() == ';'; {
		p.advanceLines(1)
	}
	return found
}

func (p *parser) accept(text string) bool {
	if !p.at(text) {
		return false
	}
	p.advance(len(text))
	return true
}

// acceptLines is accept for something that a newline cannot end.
func (p *parser) acceptLines(text string) bool {
	if !p.at(text) {
		return false
	}
	p.advanceLines(len(text))
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(`"` + text + `"`)
	}
}

// nameEnd returns the end of the letters, digits and underscores at offset.
func (p *parser) nameEnd(offset int) int {
	start, bits := offset, byte(0)
	for offset < len(p.src) && isNamePart(p.src[offset]) {
		bits |= p.src[offset]
		offset++
	}
	if bits >= utf8.RuneSelf {
		p.checkEncoding(p.src[start:offset])
		p.checkUTF8(p.src[start:offset])
	}
	return offset
}

func (p *parser) checkUTF8(text string) {
	if p.encoding == "" && !utf8.ValidString(text) {
		p.fail("the source is not valid UTF-8")
	}
}

// checkEncoding declines text whose meaning depends on a magic encoding comment.
func (p *parser) checkEncoding(text string) {
	if p.encoding != "" && strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		panic(&Error{Line: int(p.line()), Message: "source in the encoding " + p.encoding, Unsupported: true})
	}
}

// word returns the identifier or keyword that comes next, or "".
func (p *parser) word() string {
	if !isNameStart(p.peek()) {
		return ""
	}
	end := p.nameEnd(p.pos)
	if c := p.byteAt(end); (c == '?' || c == '!') && p.byteAt(end+1) != '=' {
		end++
	}
	return p.src[p.pos:end]
}

func (p *parser) atWord(word string) bool { return p.at(word) && len(p.word()) == len(word) }

func (p *parser) acceptWord(word string) bool {
	if !p.atWord(word) {
		return false
	}
	p.advance(len(word))
	return true
}

// expectEnd takes the `end` of the construct that began on the given line.
func (p *parser) expectEnd(construct string, line Pos) {
	if p.acceptWord("end") {
		return
	}
	if p.atEOF() {
		p.failAt(line, "this %q has no \"end\"", construct)
	}
	p.unexpected(`"end"`)
}

// label returns the name in `name:` if that comes next, or "".
func (p *parser) label() string {
	word := p.word()
	if word != "" && p.ahead(len(word)) == ':' && p.ahead(len(word)+1) != ':' {
		return word
	}
	return ""
}

// atEquals reports a lone `=`.
func (p *parser) atEquals() bool { return p.peek() == '=' && !isOneOf(p.ahead(1), "=~>") }

// atOperand reports whether an expression can start here, where one is optional.
func (p *parser) atOperand() bool {
	if word := p.word(); word != "" {
		return roleOf(word) <= opener || p.label() != ""
	}
	switch c := p.peek(); c {
	case ':', '?':
		return !isSpace(p.ahead(1))
	case '&':
		return !isOneOf(p.ahead(1), "&.")
	case '<':
		return p.atHeredoc()
	case '!':
		return !isOneOf(p.ahead(1), "=~")
	case '.':
		return p.ahead(1) == '.'
	default:
		return isDigit(c) || isOneOf(c, "\"'`@$([{-+*/%~")
	}
}

// operatorNames are the operators that can name a method, longest first.
var operatorNames = [...]string{
	"[]=", "===", "<=>", "[]", "==", "=~", "!=", "!~", "!@", "~@", "+@", "-@", "**", "<<", ">>", "<=", ">=",
	"+", "-", "*", "/", "%", "&", "|", "^", "<", ">", "~", "!", "`",
}

// methodName takes the name of a method, or returns "". With setter, a final
// `=` is part of it, as after `def` or in a symbol.
func (p *parser) methodName(setter bool) string {
	if name := p.word(); name != "" {
		size := len(name)
		if setter && isNamePart(name[size-1]) && p.ahead(size) == '=' {
			if next := p.ahead(size + 1); next != '~' && next != '>' && (next != '=' || p.ahead(size+2) == '>') {
				name = p.src[p.pos : p.pos+size+1]
			}
		}
		p.advance(len(name))
		return name
	}
	for _, name := range operatorNames {
		if p.accept(name) {
			if name == "!@" || name == "~@" {
				return name[:1]
			}
			return name
		}
	}
	return ""
}
