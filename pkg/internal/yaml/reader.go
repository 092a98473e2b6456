package yaml

import (
	"unicode/utf8"

	"troupe/pkg/internal/diag"
)

// mark is a place in the source. Line and column count from 0, in characters.
type mark struct{ offset, line, column int }

func (m mark) pos() diag.Pos { return diag.Pos{Line: m.line + 1, Column: m.column + 1} }

func malformed(at mark, format string, args ...any) {
	panic(&Error{Class: "Psych::SyntaxError", Cause: diag.Errorf(diag.Compile, format, args...).At(at.pos())})
}

// reader steps through text that checkCharacters has accepted.
type reader struct {
	text string
	mark
}

func checkCharacters(text string) {
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f || c == '\n' || c == '\t' || c == '\r' {
			i++
			continue
		}
		c, size := utf8.DecodeRuneInString(text[i:])
		if invalid := c == utf8.RuneError && size == 1; invalid || c < 0xa0 && c != 0x85 || c == 0xfffe || c == 0xffff {
			r := reader{text: text}
			for r.offset < i {
				if r.takeBreak() == "" {
					r.advance()
				}
			}
			if invalid {
				malformed(r.mark, "the text is not UTF-8")
			}
			malformed(r.mark, "the control character %U is not allowed", c)
		}
		i += size
	}
}

// at returns the byte that lies ahead by so many, or 0 beyond the end.
func (r *reader) at(ahead int) byte {
	if i := r.offset + ahead; i < len(r.text) {
		return r.text[i]
	}
	return 0
}

func (r *reader) advance() {
	r.column++
	for r.offset++; r.at(0)&0xc0 == 0x80; {
		r.offset++
	}
}

// skip passes count ASCII characters.
func (r *reader) skip(count int) {
	r.offset += count
	r.column += count
}

// breakSize returns the length of the line break that lies ahead, or 0.
func (r *reader) breakSize(ahead int) int {
	switch c := r.at(ahead); {
	case c == '\r' && r.at(ahead+1) == '\n', c == 0xc2 && r.at(ahead+1) == 0x85:
		return 2
	case c == '\n' || c == '\r':
		return 1
	case c == 0xe2 && r.at(ahead+1) == 0x80 && r.at(ahead+2)&^1 == 0xa8:
		return 3
	}
	return 0
}

// takeBreak passes a line break, if one is next, and returns what it stands for in a scalar.
func (r *reader) takeBreak() string {
	size := r.breakSize(0)
	if size == 0 {
		return ""
	}
	r.mark = mark{r.offset + size, r.line + 1, 0}
	if size == 3 {
		return r.text[r.offset-size : r.offset]
	}
	return "\n"
}

func (r *reader) blank() bool { return r.at(0) == ' ' || r.at(0) == '\t' }

func (r *reader) lineEnds() bool { return r.at(0) == 0 || r.breakSize(0) > 0 }

// separates reports whether a blank, a line break or the end lies ahead.
func (r *reader) separates(ahead int) bool {
	c := r.at(ahead)
	return c <= ' ' || c >= 0xc2 && r.breakSize(ahead) > 0
}

func (r *reader) skipBlanks() {
	for r.blank() {
		r.skip(1)
	}
}

func (r *reader) restOfLine() string {
	start := r.offset
	for !r.lineEnds() {
		r.advance()
	}
	return r.text[start:r.offset]
}

// finishLine passes blanks, a comment and the line break after what.
func (r *reader) finishLine(what string) {
	r.skipBlanks()
	if r.at(0) == '#' {
		r.restOfLine()
	}
	if !r.lineEnds() {
		malformed(r.mark, "only a comment may follow %s", what)
	}
	r.takeBreak()
}

// documentMarker reports whether --- or ... starts the line.
func (r *reader) documentMarker() bool {
	c := r.at(0)
	return r.column == 0 && (c == '-' || c == '.') && r.at(1) == c && r.at(2) == c && r.separates(3)
}

func isWordByte(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '-'
}

func (r *reader) word() string {
	start := r.offset
	for isWordByte(r.at(0)) {
		r.skip(1)
	}
	return r.text[start:r.offset]
}
