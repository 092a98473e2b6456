package regex

import (
	"fmt"
	"strings"
)

const flagLetters = "mix"

func (f Flags) letters() string {
	return strings.Map(func(letter rune) rune {
		if f&flagOf(letter) == 0 {
			return -1
		}
		return letter
	}, flagLetters)
}

// Inspect returns re as Ruby's Regexp#inspect does: /source/flags.
func (re *Regexp) Inspect() string {
	text := "/" + printable(re.source) + "/" + re.flags.letters()
	if re.flags&NoEncoding != 0 {
		text += "n"
	}
	return text
}

// String returns re as Ruby's Regexp#to_s does: (?flags-flags:source).
func (re *Regexp) String() string {
	source, flags := re.unwrapped()
	off := (^flags).letters()
	if off != "" {
		off = "-" + off
	}
	return "(?" + flags.letters() + off + ":" + printable(source) + ")"
}

// unwrapped moves options that span the whole source into the flags.
func (re *Regexp) unwrapped() (string, Flags) {
	source, flags := re.source, re.flags
	for len(source) >= len("(?:)") && strings.HasPrefix(source, "(?") {
		rest := source[len("(?"):]
		for ; rest != "" && flagOf(rune(rest[0])) != 0; rest = rest[1:] {
			flags |= flagOf(rune(rest[0]))
		}
		if len(rest) > 1 && rest[0] == '-' {
			for rest = rest[1:]; rest != "" && flagOf(rune(rest[0])) != 0; rest = rest[1:] {
				flags &^= flagOf(rune(rest[0]))
			}
		}
		if after, found := strings.CutPrefix(rest, ")"); found {
			source = after
			continue
		}
		if strings.HasPrefix(rest, ":") && strings.HasSuffix(rest, ")") {
			if _, err := Compile(rest[1:len(rest)-1], flags); err == nil {
				return rest[1 : len(rest)-1], flags
			}
		}
		return re.source, re.flags
	}
	return source, flags
}

func printable(source string) string {
	var out strings.Builder
	for i := 0; i < len(source); i++ {
		switch b := source[i]; {
		case b == '\\' && i+1 < len(source):
			out.WriteString(source[i : i+2])
			i++
		case b == '/':
			out.WriteString(`\/`)
		case b < '\t' || b > '\r' && b < ' ' || b == 0x7f:
			fmt.Fprintf(&out, `\x%02X`, b)
		default:
			out.WriteByte(b)
		}
	}
	return out.String()
}

// Escape returns an expression that matches just s, as Ruby's Regexp.escape does.
func Escape(s string) string {
	var out strings.Builder
	out.Grow(len(s) + len(s)/4 + 1)
	for i := range len(s) {
		b := s[i]
		if b >= '\t' && b <= '\r' {
			out.WriteByte('\\')
			b = "tnvfr"[b-'\t']
		} else if strings.IndexByte(`[]{}()|-*.\?+^$# `, b) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(b)
	}
	return out.String()
}
