package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
)

// quoting describes a kind of interpolated text.
type quoting struct {
	quote   byte   // 0 for a heredoc, which ends with its text
	escapes string // the characters that a backslash changes
}

var doubleQuotes = quoting{quote: '"', escapes: "\\$'\"rntsu\n"}

var singleQuoteEscapes = strings.NewReplacer(`\\`, `\`, `\'`, `'`)

func (l *lexer) singleQuoted() {
	start := l.at
	end := l.findUnescaped(start+1, '\'', '\'')
	if end >= len(l.src) {
		l.failf(start+1, "this string has no closing quote")
	}
	text := l.src[start+1 : end]
	if strings.IndexByte(text, '\\') >= 0 {
		text = singleQuoteEscapes.Replace(text)
	}
	l.emit(tString, start, text)
	l.at = end + 1
}

// findUnescaped returns the offset of the first a or b that no backslash
// escapes. Puppet's pattern (slurp_support.rb) takes the very first character
// as text if another terminator follows it, so that ”' is a string of one quote.
func (l *lexer) findUnescaped(from int, a, b byte) int {
	if c := l.byteAt(from); c == a || c == b {
		next := from + 1
		for next < len(l.src) && l.has(next, `\\`) {
			next += 2
		}
		if c := l.byteAt(next); c == a || c == b {
			return next
		}
	}
	for ; from < len(l.src); from++ {
		switch l.src[from] {
		case '\\':
			from++
		case a, b:
			return from
		}
	}
	return from
}

func (l *lexer) doubleQuoted() {
	l.at++
	l.interpolated(l.at-1, doubleQuotes)
}

// interpolated reads text and the expressions in it, up to the closing quote.
func (l *lexer) interpolated(start int, q quoting) {
	l.depth++
	if l.depth > maxDepth {
		panic(l.file.errorAt(l.pos(start), diag.Limit, "strings are nested too deeply"))
	}
	for first := true; ; first, start = false, l.at {
		text, more := l.textPart(q)
		if !more {
			l.emit(choose(first, tString, tStringEnd), start, text)
			break
		}
		l.emit(choose(first, tStringStart, tStringMid), start, text)
		if l.src[l.at] == '{' {
			l.at++
			l.embedded()
			continue
		}
		end := l.variableEnd(l.at)
		l.emit(tVariable, l.at-1, l.src[l.at:end])
		l.at = end
	}
	l.depth--
}

// textPart reads to the end of the string, or through the $ of an interpolation.
func (l *lexer) textPart(q quoting) (text string, more bool) {
	var earlier strings.Builder
	for {
		from := l.at
		end := l.textEnd(q)
		l.at = min(end+1, len(l.src))
		text = l.unescape(l.src[from:end], q)
		more = l.byteAt(end) == '$'
		if more && l.byteAt(l.at) != '{' && l.variableEnd(l.at) == l.at {
			earlier.WriteString(text)
			earlier.WriteByte('$')
			continue
		}
		return earlier.String() + text, more
	}
}

func (l *lexer) textEnd(q quoting) int {
	switch {
	case q.quote != 0:
		end := l.findUnescaped(l.at, '$', q.quote)
		if end >= len(l.src) {
			l.failf(l.at, "this string has no closing quote")
		}
		return end
	case strings.Contains(q.escapes, "$"):
		end := l.findUnescaped(l.at, '$', '$')
		if end > len(l.src) {
			l.failf(len(l.src), "this heredoc ends in the middle of an escape")
		}
		return end
	}
	return l.span(l.at, func(c byte) bool { return c != '$' })
}

// embedded reads the tokens of ${...}, where a leading word names a variable.
func (l *lexer) embedded() {
	outer, first := l.braces, len(l.tokens)
	l.braces++
	for l.at < len(l.src) {
		count := len(l.tokens)
		l.next()
		if len(l.tokens) != count+1 {
			continue
		}
		l.previous = l.tokens[count].kind
		if l.previous != tRBrace || l.braces != outer {
			continue
		}
		l.tokens = l.tokens[:count]
		inner := l.tokens[first:]
		if len(inner) == 1 || len(inner) > 1 && (inner[1].kind == tDot || inner[1].kind == tLBracket) {
			l.makeVariable(&inner[0])
		}
		return
	}
}

func (l *lexer) makeVariable(t *token) {
	switch {
	case t.kind == tBool:
		panic(l.file.errorAt(t.pos, diag.Compile, "'%s' cannot name a variable in a string: write $%[1]s", t.text))
	case t.kind == tNumber, t.kind == tName, t.kind == tWord, t.kind.isKeyword():
		t.kind, t.op = tVariable, 0
	}
}

func (l *lexer) unescape(text string, q quoting) string {
	if q.escapes == "" || strings.IndexByte(text, '\\') < 0 {
		return text
	}
	if strings.Contains(q.escapes, "u") {
		text = l.expandUnicode(text)
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' || i+1 == len(text) {
			out = append(out, text[i])
			continue
		}
		i++
		if strings.HasPrefix(text[i:], "\r\n") && strings.Contains(q.escapes, "\n") {
			i++
		}
		switch c := text[i]; {
		case strings.IndexByte(q.escapes, c) < 0:
			if q.quote != 0 && c != '\r' {
				r, _ := utf8.DecodeRuneInString(text[i:])
				l.warnf(`'\%c' is not an escape, so the backslash stays`, r)
			}
			out = append(out, '\\', c)
		case c == 'u':
			l.warnf(`'\u' needs four hexadecimal digits, or one to six in braces`)
			out = append(out, '\\', c)
		case c != '\n':
			if known := strings.IndexByte("rnts", c); known >= 0 {
				c = "\r\n\t "[known]
			}
			out = append(out, c)
		}
	}
	return string(out)
}

// expandUnicode replaces \u escapes. Puppet does that before all others, so a
// backslash that one produces starts a new escape.
func (l *lexer) expandUnicode(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i, escaped := 0, false; i < len(text); i++ {
		c := text[i]
		if digits, length := unicodeDigits(text[i:]); escaped && length > 0 {
			code, _ := strconv.ParseInt(digits, 16, 32)
			if !utf8.ValidRune(rune(code)) {
				l.failf(l.at, `'\%s' is not a Unicode character`, text[i:i+length])
			}
			out = utf8.AppendRune(out[:len(out)-1], rune(code))
			i, escaped = i+length-1, code == '\\'
			continue
		}
		out = append(out, c)
		escaped = c == '\\' && !escaped
	}
	return string(out)
}

// unicodeDigits reads uXXXX or u{X...}. The length is 0 if text starts with neither.
func unicodeDigits(text string) (digits string, length int) {
	if len(text) < 4 || text[0] != 'u' {
		return "", 0
	}
	start := choose(text[1] == '{', 2, 1)
	end := start
	for end < len(text) && end-start < 6 && isHex(text[end]) {
		end++
	}
	switch {
	case start == 1 && end >= 5:
		return text[1:5], 5
	case start == 2 && end > 2 && strings.HasPrefix(text[end:], "}"):
		return text[2:end], end + 1
	}
	return "", 0
}
