package laxjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// scanner reads tokens. It unwinds with an *Error.
type scanner struct {
	text string
	at   int
}

func (s *scanner) fail(expected string) {
	panic(&Error{Offset: min(s.at, len(s.text)), Expected: expected})
}

func (s *scanner) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

// next passes space and comments, and returns the byte after them, or 0.
func (s *scanner) next() byte {
	for ; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; c {
		case ' ', '\n', '\t', '\r':
		case '/':
			s.skipComment()
		default:
			return c
		}
	}
	return 0
}

// skipComment stops at the comment's last byte.
func (s *scanner) skipComment() {
	rest, closer := s.text[s.at:], "\n"
	if strings.HasPrefix(rest, "/*") {
		closer = "*/"
	} else if !strings.HasPrefix(rest, "//") {
		s.fail("a comment")
	}
	length := strings.Index(rest[2:], closer)
	if length < 0 {
		s.fail("a comment that ends")
	}
	s.at += 1 + length + len(closer)
}

func (s *scanner) word(word string) bool {
	found := strings.HasPrefix(s.text[s.at:], word)
	if found {
		s.at += len(word)
	}
	return found
}

// more passes the opening bracket or a comma and reports true, or passes the closer.
func (s *scanner) more(first bool, closer byte) bool {
	if first {
		s.at++
	}
	switch c := s.next(); {
	case c == closer:
		s.at++
		return false
	case first:
	case c == ',':
		s.at++
	default:
		s.fail("',' or '" + string(closer) + "'")
	}
	return true
}

func (s *scanner) digits() {
	start := s.at
	for c := s.peek(); c >= '0' && c <= '9'; c = s.peek() {
		s.at++
	}
	if s.at == start {
		s.fail("a digit")
	}
}

func (s *scanner) string() string {
	var unescaped []byte
	for s.at++; ; {
		text, start, end := s.text, s.at, s.at
		for end < len(text) && text[end] >= ' ' && text[end] != '"' && text[end] != '\\' {
			end++
		}
		switch s.at = end; s.peek() {
		case '"':
			s.at++
			if unescaped == nil {
				return text[start:end]
			}
			return string(unescaped) + text[start:end]
		case '\\':
			unescaped = s.escape(append(unescaped, text[start:end]...))
		default:
			s.fail("the closing quote")
		}
	}
}

func (s *scanner) escape(to []byte) []byte {
	s.at++
	c := s.peek()
	if c < ' ' {
		s.fail("an escape")
	}
	s.at++
	if known := strings.IndexByte("bfnrt", c); known >= 0 {
		return append(to, "\b\f\n\r\t"[known])
	}
	if c != 'u' {
		return append(to, c)
	}
	code := s.hex()
	if code&0xfc00 == 0xd800 && s.word(`\u`) {
		code = utf16.DecodeRune(code, 0xdc00|s.hex()&0x3ff)
	}
	if utf16.IsSurrogate(code) { // Ruby encodes a lone one like any other character
		return append(to, 0xed, 0x80|byte(code>>6)&0x3f, 0x80|byte(code)&0x3f)
	}
	return utf8.AppendRune(to, code)
}

func (s *scanner) hex() rune {
	code, err := strconv.ParseUint(s.text[s.at:min(s.at+4, len(s.text))], 16, 16)
	if err != nil {
		s.fail("four hexadecimal digits")
	}
	s.at = min(s.at+4, len(s.text))
	return rune(code)
}
