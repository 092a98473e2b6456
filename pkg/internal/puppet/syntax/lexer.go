package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

// lexer turns a file, or the text of one heredoc, into tokens.
type lexer struct {
	*tokenList
	src    string
	at     int
	locate func(int) Pos // maps a heredoc's offsets to the file's; nil for the file itself

	previous   tokenKind
	braces     int
	lineStart  int
	heredocEnd int // where to go on after this line, if it opened a heredoc
	tag        tagKind
}

// tokenList is what a file's lexer shares with those of its heredocs.
type tokenList struct {
	file   *File
	tokens []token
	depth  int
}

// tokenize reads the whole file. A fault ends the tokens with tFault, so that
// an earlier syntax error is still the one reported.
func tokenize(file *File) ([]token, *diag.Error) {
	list := &tokenList{file: file, tokens: make([]token, 0, min(len(file.Source)/12+8, budget.MaxParts))}
	l := &lexer{tokenList: list, src: file.Source}
	complete := 0
	fault := diag.Catch(func() {
		if file.template {
			l.templateText(false)
		}
		for l.at < len(l.src) {
			complete = len(l.tokens)
			l.next()
			if len(l.tokens) > complete {
				l.previous = l.tokens[len(l.tokens)-1].kind
			}
		}
		complete = len(l.tokens)
		if l.tag != noTag {
			l.failf(l.at, "this template ends inside a tag")
		}
	})
	end := token{kind: tEOF, pos: Pos(len(l.src))}
	if fault != nil {
		end.kind = tFault
	}
	return append(l.tokens[:complete], end), fault
}

func (l *lexer) pos(offset int) Pos {
	if l.locate != nil {
		return l.locate(offset)
	}
	return Pos(offset)
}

func (l *lexer) failf(offset int, format string, args ...any) {
	panic(l.file.errorAt(l.pos(offset), diag.Compile, format, args...))
}

func (l *lexer) warnf(format string, args ...any) {
	l.file.warnings = append(l.file.warnings, diag.Warning{
		Level: diag.Warn, Pos: l.file.Position(l.pos(l.at)), Message: fmt.Sprintf(format, args...),
	})
}

func (l *lexer) emit(kind tokenKind, start int, text string) {
	if len(l.tokens) >= budget.MaxParts {
		panic(l.file.errorAt(l.pos(start), diag.Limit, "this file has more than %d tokens", budget.MaxParts))
	}
	l.tokens = append(l.tokens, token{kind: kind, pos: l.pos(start), text: text})
}

// take emits the source up to end as one token.
func (l *lexer) take(kind tokenKind, end int) {
	l.emit(kind, l.at, l.src[l.at:end])
	l.at = end
}

func (l *lexer) byteAt(offset int) byte {
	if offset < len(l.src) {
		return l.src[offset]
	}
	return 0
}

func (l *lexer) has(offset int, text string) bool { return strings.HasPrefix(l.src[offset:], text) }

// next reads white space, a comment, or one token or construct.
func (l *lexer) next() {
	switch c := l.src[l.at]; {
	case c == ' ' || c == '\t' || c == '\r':
		for l.at++; l.byteAt(l.at) == ' '; l.at++ {
		}
	case c == '\n':
		l.at = max(l.at+1, l.heredocEnd)
		l.lineStart, l.heredocEnd = l.at, 0
	case c == '#':
		l.at = l.lineEnd(l.at)
	case startsWord(c):
		l.word()
	case isUpper(c):
		l.typeName()
	case isDigit(c):
		l.number()
	case c == '$':
		end := l.variableEnd(l.at + 1)
		l.emit(tVariable, l.at, l.src[l.at+1:end])
		l.at = end
	case c == '\'':
		l.singleQuoted()
	case c == '"':
		l.doubleQuoted()
	default:
		if !l.contextual(c) {
			l.punctuation()
		}
	}
}

// contextual reads the tokens that depend on what surrounds them.
func (l *lexer) contextual(c byte) bool {
	switch {
	case c == '[':
		before, _ := utf8.DecodeLastRuneInString(l.src[:l.at])
		l.take(choose(l.at == 0 || before == '\n' || isSpace(before), tListStart, tLBracket), l.at+1)
	case c == '(':
		first := len(strings.TrimRightFunc(l.src[l.lineStart:l.at], isSpace)) == 0
		l.take(choose(first, tLineParen, tLParen), l.at+1)
	case c == '{':
		l.braces++
		l.take(choose(l.previous == tQuestion, tSelectorBrace, tLBrace), l.at+1)
	case c == '}':
		l.braces--
		l.take(tRBrace, l.at+1)
	case c == '/':
		return l.comment() || l.regexp()
	case c == '@' && l.byteAt(l.at+1) == '(':
		l.heredoc()
	case c == ':' && l.byteAt(l.at+1) == ':':
		if isUpper(l.byteAt(l.at + 2)) {
			l.typeName()
		} else {
			l.word()
		}
	case l.tag != noTag && (l.has(l.at, "%>") || l.has(l.at, "-%>")):
		l.closeTag(c == '-')
	default:
		return false
	}
	return true
}

func (l *lexer) punctuation() {
	r, size := utf8.DecodeRuneInString(l.src[l.at:])
	if r < utf8.RuneSelf {
		for _, t := range punctuation[r] {
			if l.has(l.at, t.text) {
				t.pos = l.pos(l.at)
				l.tokens = append(l.tokens, t)
				l.at += len(t.text)
				return
			}
		}
	}
	if isSpace(r) {
		l.at += size
		return
	}
	l.take(tOther, l.at+size)
}

func (l *lexer) lineEnd(from int) int {
	if length := strings.IndexByte(l.src[from:], '\n'); length >= 0 {
		return from + length
	}
	return len(l.src)
}

func (l *lexer) comment() bool {
	if l.byteAt(l.at+1) != '*' {
		return false
	}
	length := strings.Index(l.src[l.at+2:], "*/")
	if length < 0 {
		l.failf(l.at, "this comment has no closing '*/'")
	}
	l.at += length + 4
	return true
}

func (l *lexer) regexp() bool {
	switch l.previous {
	case tRParen, tRBracket, tRCollect, tRExport, tName, tTypeName, tNumber, tString, tBool,
		tStringEnd, tRegexp, tVariable, tWord:
		return false
	}
	for end := l.at + 1; end < len(l.src); end++ {
		switch l.src[end] {
		case '\\':
			end++
		case '/':
			l.emit(tRegexp, l.at, strings.ReplaceAll(l.src[l.at+1:end], `\/`, "/"))
			l.at = end + 1
			return true
		}
	}
	return false
}

func (l *lexer) span(from int, accept func(byte) bool) int {
	for from < len(l.src) && accept(l.src[from]) {
		from++
	}
	return from
}

// segmentStart skips a "::" at from, and reports whether a segment begins there.
func (l *lexer) segmentStart(from int, first func(byte) bool) (int, bool) {
	if l.has(from, "::") {
		from += 2
	}
	return from, first(l.byteAt(from))
}

func (l *lexer) word() {
	end, kind := l.at, tName
	for {
		start, found := l.segmentStart(end, startsWord)
		if !found {
			break
		}
		end = l.span(start, func(c byte) bool { return isWord(c) || c == '-' })
		for l.src[end-1] == '-' {
			end--
		}
		if l.src[start] == '_' || strings.IndexByte(l.src[start:end], '-') >= 0 {
			kind = tWord
		}
	}
	if end == l.at {
		l.failf(l.at+2, "a name must follow '::'")
	}
	if keyword, found := keywords[l.src[l.at:end]]; found {
		l.take(keyword.kind, end)
		l.tokens[len(l.tokens)-1].op = keyword.op
		return
	}
	l.take(kind, end)
}

func (l *lexer) typeName() {
	end := l.at
	for {
		start, found := l.segmentStart(end, isUpper)
		if !found {
			break
		}
		end = l.span(start, isWord)
	}
	if l.has(end, "::") {
		l.failf(end+1, "every part of a type's name must start with a capital letter")
	}
	l.take(tTypeName, end)
}

// variableEnd returns the end of the variable name at from, or from if there is none.
func (l *lexer) variableEnd(from int) int {
	for {
		start, found := l.segmentStart(from, isWord)
		if !found {
			return from
		}
		from = l.span(start, isWord)
	}
}

func (l *lexer) number() {
	end := l.numberEnd()
	if isWord(l.byteAt(end)) {
		l.failf(l.at, "'%s' is not a number", l.src[l.at:l.span(end, isWord)])
	}
	text := l.src[l.at:end]
	if len(text) > 1 && text[0] == '0' && text[1] != '.' && text[1]|0x20 != 'x' && strings.Trim(text, "01234567") != "" {
		l.failf(l.at, "'%s' starts with 0 but is not an octal number", text)
	}
	l.take(tNumber, end)
}

func (l *lexer) numberEnd() int {
	if l.src[l.at] == '0' && l.byteAt(l.at+1)|0x20 == 'x' && isHex(l.byteAt(l.at+2)) {
		return l.span(l.at+2, isHex)
	}
	whole := l.span(l.at, isDigit)
	end := whole
	if l.byteAt(end) == '.' && isDigit(l.byteAt(end+1)) {
		end = l.span(end+1, isDigit)
	}
	if l.byteAt(end)|0x20 == 'e' {
		digits := end + 1
		if l.byteAt(digits) == '-' {
			digits++
		}
		if isDigit(l.byteAt(digits)) {
			end = l.span(digits, isDigit)
		}
	}
	if isWord(l.byteAt(end)) {
		return whole
	}
	return end
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isHex(c byte) bool      { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func startsWord(c byte) bool { return isLower(c) || c == '_' }
func isWord(c byte) bool     { return startsWord(c) || isUpper(c) || isDigit(c) }
func isSpace(r rune) bool    { return r == '\r' || isBlank(r) }

func isBlank(r rune) bool {
	return r == ' ' || r == '\t' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r)
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
