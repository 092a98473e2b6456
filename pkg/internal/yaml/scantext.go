package yaml

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// scanGap passes the white space inside a plain or quoted scalar. It returns
// what that folds to, and whether it held a line break. No tab may come
// before the column indent.
func (s *scanner) scanGap(indent int) (folded string, broken bool) {
	start := s.offset
	s.skipBlanks()
	first := s.takeBreak()
	if first == "" {
		return s.text[start:s.offset], false
	}
	switch rest := s.scanEmptyLines(indent); {
	case first != "\n":
		return first + rest, true
	case rest != "":
		return rest, true
	}
	return " ", true
}

func (s *scanner) scanEmptyLines(indent int) string {
	var breaks strings.Builder
	for {
		for ; s.blank(); s.skip(1) {
			if s.at(0) == '\t' && s.column < indent {
				malformed(s.mark, "a tab cannot indent YAML")
			}
		}
		next := s.takeBreak()
		if next == "" {
			return breaks.String()
		}
		breaks.WriteString(next)
	}
}

// scanPlain returns a part of the source unless the scalar spans lines.
func (s *scanner) scanPlain() string {
	var earlierLines []byte
	start, end := s.offset, s.offset
	gap, broken := "", false
	for !s.documentMarker() && s.at(0) != '#' {
		wordStart := s.offset
		s.skipPlainWord()
		if s.offset == wordStart {
			break
		}
		if broken {
			earlierLines = append(append(earlierLines, s.text[start:end]...), gap...)
			start = wordStart
		}
		end = s.offset
		if gap, broken = s.scanGap(s.indent + 1); gap == "" || !s.inFlow() && s.column <= s.indent {
			break
		}
	}
	s.keyAllowed = broken
	if earlierLines == nil {
		return s.text[start:end]
	}
	return string(earlierLines) + s.text[start:end]
}

func (s *scanner) skipPlainWord() {
	for inFlow := s.inFlow(); !s.separates(0); s.advance() {
		switch s.at(0) {
		case ':':
			if inFlow && strings.IndexByte(",?[]{}", s.at(1)) >= 0 {
				malformed(s.mark, "inside brackets, a ':' cannot come just before '%c'", s.at(1))
			}
			if s.separates(1) {
				return
			}
		case ',', '[', ']', '{', '}':
			if inFlow {
				return
			}
		}
	}
}

func (s *scanner) scanQuoted() string {
	opening, quote := s.mark, s.at(0)
	s.skip(1)
	var text []byte // what came before start, if that is not as written
	for start := s.offset; ; {
		before := s.text[start:s.offset]
		var replacement string
		switch c := s.at(0); {
		case c == 0 || s.documentMarker():
			malformed(opening, "this quote is never closed")
		case c == '\'' && quote == c && s.at(1) == c:
			s.skip(2)
			replacement = "'"
		case c == quote:
			s.skip(1)
			if text == nil {
				return before
			}
			return string(text) + before
		case c == '\\' && quote == '"':
			replacement = s.scanEscape()
		case s.separates(0):
			var broken bool
			if replacement, broken = s.scanGap(0); !broken {
				continue
			}
		default:
			s.advance()
			continue
		}
		text, start = append(append(text, before...), replacement...), s.offset
	}
}

var escapes = map[byte]string{
	'0': "\x00", 'a': "\a", 'b': "\b", 't': "\t", '\t': "\t", 'n': "\n", 'v': "\v", 'f': "\f", 'r': "\r", 'e': "\x1b",
	' ': " ", '"': `"`, '/': "/", '\\': `\`, 'N': "\u0085", '_': "\u00a0", 'L': "\u2028", 'P': "\u2029",
}

func (s *scanner) scanEscape() string {
	start := s.mark
	s.skip(1)
	if s.takeBreak() != "" {
		return s.scanEmptyLines(0)
	}
	if meaning, known := escapes[s.at(0)]; known {
		s.skip(1)
		return meaning
	}
	if size := strings.IndexByte("xuU", s.at(0)); size >= 0 && s.offset+2<<size < len(s.text) {
		digits := s.text[s.offset+1:][:2<<size]
		if code, err := strconv.ParseInt("+"+digits, 16, 32); err == nil && utf8.ValidRune(rune(code)) {
			s.skip(1 + len(digits))
			return string(rune(code))
		}
	}
	malformed(start, "this is no valid escape; for a backslash, double it or use single quotes")
	return ""
}

// scanBlockHeader returns the chomping sign and the indentation, or zeros.
func (s *scanner) scanBlockHeader() (chomping byte, indent int) {
	for {
		s.skip(1)
		switch c := s.at(0); {
		case (c == '+' || c == '-') && chomping == 0:
			chomping = c
		case c >= '1' && c <= '9' && indent == 0:
			indent = max(s.indent, 0) + int(c-'0')
		default:
			s.finishLine("the head of a block of text")
			return chomping, indent
		}
	}
}

func (s *scanner) scanBlockScalar() string {
	folding := s.at(0) == '>'
	chomping, indent := s.scanBlockHeader()
	emptyLines, deepest := s.scanBlockIndent(indent)
	if indent == 0 {
		indent = max(deepest, s.indent+1, 1)
	}
	var text strings.Builder
	lineEnd, wasIndented := "", false
	for s.column == indent && s.at(0) != 0 {
		if !folding || lineEnd != "\n" || wasIndented || s.blank() {
			text.WriteString(lineEnd)
		} else if emptyLines == "" {
			text.WriteByte(' ')
		}
		text.WriteString(emptyLines)
		wasIndented = s.blank()
		text.WriteString(s.restOfLine())
		lineEnd = s.takeBreak()
		emptyLines, _ = s.scanBlockIndent(indent)
	}
	if chomping != '-' {
		text.WriteString(lineEnd)
	}
	if chomping == '+' {
		text.WriteString(emptyLines)
	}
	return text.String()
}

// scanBlockIndent passes empty lines and then indent spaces, or all spaces if indent is 0.
func (s *scanner) scanBlockIndent(indent int) (emptyLines string, deepest int) {
	var breaks strings.Builder
	for {
		for ; s.blank() && (indent == 0 || s.column < indent); s.skip(1) {
			if s.at(0) == '\t' {
				malformed(s.mark, "a tab cannot indent YAML")
			}
		}
		deepest = max(deepest, s.column)
		next := s.takeBreak()
		if next == "" {
			return breaks.String(), deepest
		}
		breaks.WriteString(next)
	}
}
