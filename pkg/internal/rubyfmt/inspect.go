package rubyfmt

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Inspect is Ruby's String#inspect for a UTF-8 string.
func Inspect(s string) string { return quote(s, true, false) }

// InspectBytes is String#inspect for a binary or US-ASCII string.
func InspectBytes(s string) string { return quote(s, false, false) }

// Dump is String#dump for a UTF-8 string. For other strings it equals InspectBytes.
func Dump(s string) string { return quote(s, true, true) }

func quote(s string, isUTF8, asciiOnly bool) string {
	out := append(make([]byte, 0, len(s)+2), '"')
	for i := 0; i < len(s); {
		r, size := rune(s[i]), 1
		valid := r < utf8.RuneSelf
		if !valid && isUTF8 {
			r, size = utf8.DecodeRuneInString(s[i:])
			valid = size > 1
		}
		switch {
		case r == '"', r == '\\', r == '#' && i+1 < len(s) && strings.IndexByte("{$@", s[i+1]) >= 0:
			out = append(out, '\\', s[i])
		case r >= ' ' && r <= '~', size > 1 && !asciiOnly && isPrintable(r):
			out = append(out, s[i:i+size]...)
		case r >= '\a' && r <= '\r':
			out = append(out, '\\', "abtnvfr"[r-'\a'])
		case r == 0x1b:
			out = append(out, `\e`...)
		case !valid, !isUTF8, size == 1 && asciiOnly:
			out = fmt.Appendf(out, `\x%02X`, s[i])
		case r > 0xffff:
			out = fmt.Appendf(out, `\u{%X}`, r)
		default:
			out = fmt.Appendf(out, `\u%04X`, r)
		}
		i += size
	}
	return string(append(out, '"'))
}

func isPrintable(r rune) bool {
	return r == 0x85 || unicode.Is(Characters, r) &&
		unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Zs, unicode.Cf, unicode.Co)
}

var operatorSymbols = strings.Fields("+ - * / % ** +@ -@ ~ ! != !~ & | ^ < <= <=> << > >= >> == === =~ [] []= `")

// InspectSymbol is Ruby's Symbol#inspect.
func InspectSymbol(name string) string {
	if isPlainSymbol(name) {
		return ":" + name
	}
	return ":" + quote(name, !IsASCII(name), false)
}

func isPlainSymbol(name string) bool {
	for _, operator := range operatorSymbols {
		if name == operator {
			return true
		}
	}
	switch {
	case name == "":
		return false
	case len(name) > 1 && strings.IndexByte(name[len(name)-2:], '=') == 1 && startsNoName(name): // a quirk of Ruby 3.1
		return !strings.ContainsFunc(name, func(r rune) bool { return !isPrintable(r) })
	case name[0] == '@':
		return isIdentifier(strings.TrimPrefix(name[1:], "@"))
	case name[0] == '$':
		name = name[1:]
		return isIdentifier(name) ||
			len(name) == 1 && strings.Contains("~*$?!@/\\;,.=:<>\"&`'+0", name) ||
			len(name) == 2 && name[0] == '-' && isIdentifier("_"+name[1:]) ||
			name != "" && name[0] != '0' && strings.Trim(name, "0123456789") == ""
	case strings.ContainsAny(name[len(name)-1:], "?!="):
		return isIdentifier(name[:len(name)-1])
	}
	return isIdentifier(name)
}

func startsNoName(name string) bool {
	return name[0] < utf8.RuneSelf && !isLetter(rune(name[0])) && strings.IndexByte("_@<>=*+-|^&/%~`[!", name[0]) < 0
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && !isLetter(r) && (i == 0 || !isDigit(r)) && (r < utf8.RuneSelf || !isPrintable(r)) {
			return false
		}
	}
	return name != ""
}

func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
func isDigit(r rune) bool  { return r >= '0' && r <= '9' }
