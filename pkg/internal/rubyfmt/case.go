package rubyfmt

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/rangetable"
)

// IsASCII reports whether s has no byte above 127.
func IsASCII(s string) bool {
	for ; len(s) >= 8; s = s[8:] {
		word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56 // one load
		if word&0x8080808080808080 != 0 {
			return false
		}
	}
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Characters holds those of the Unicode that Ruby 3.1 has. Go's tables are newer.
var Characters = rangetable.Assigned("13.0.0")

func hasNewCharacter(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf && !unicode.Is(Characters, r) })
}

// recase leaves a letter as it is if Ruby lacks it, or its other case.
func recase(caser cases.Caser, s string) string {
	changed := caser.String(s)
	if !hasNewCharacter(s) && !hasNewCharacter(changed) {
		return changed
	}
	var out strings.Builder
	for _, letter := range strings.Split(s, "") {
		if other := caser.String(letter); !hasNewCharacter(letter + other) {
			letter = other
		}
		out.WriteString(letter)
	}
	return out.String()
}

// Upcase is Ruby's String#upcase, with Unicode's full mappings.
func Upcase(s string) string {
	if IsASCII(s) {
		return strings.ToUpper(s)
	}
	return recase(cases.Upper(language.Und), s)
}

// Downcase is Ruby's String#downcase, which has no rule for a final sigma.
func Downcase(s string) string {
	if IsASCII(s) {
		return strings.ToLower(s)
	}
	return recase(cases.Lower(language.Und, cases.HandleFinalSigma(false)), s)
}

// Fold is Ruby's downcase(:fold), for comparing without regard to case.
func Fold(s string) string {
	if IsASCII(s) {
		return strings.ToLower(s)
	}
	return recase(cases.Fold(), s)
}

// Capitalize is Ruby's String#capitalize.
func Capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	if size <= 1 {
		return Upcase(s[:size]) + Downcase(s[size:])
	}
	return recase(cases.Title(language.Und), s[:size]) + Downcase(s[size:])
}

// Swapcase is Ruby's String#swapcase.
func Swapcase(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.ToLower(r) != r {
			out.WriteString(Downcase(string(r)))
		} else {
			out.WriteString(Upcase(string(r)))
		}
	}
	return out.String()
}

// Strip is Ruby's String#strip.
func Strip(s string) string { return LeftStrip(RightStrip(s)) }

// LeftStrip is Ruby's String#lstrip.
func LeftStrip(s string) string { return strings.TrimLeft(s, whiteSpace+"\x00") }

// RightStrip is Ruby's String#rstrip.
func RightStrip(s string) string { return strings.TrimRight(s, whiteSpace+"\x00") }

// Succ is Ruby's String#succ. The answer is known only for ASCII.
func Succ(s string) (next string, known bool) {
	if !IsASCII(s) || s == "" {
		return "", s == ""
	}
	text := []byte(s)
	carried := -1 // the leftmost letter or digit that wrapped around
	for i := len(text) - 1; i >= 0; i-- {
		r := rune(text[i])
		if !isLetter(r) && !isDigit(r) {
			continue
		}
		if carried > i+1 && isDigit(r) != isDigit(rune(text[carried])) {
			break // a carry crosses punctuation only between two of a kind
		}
		wraps := strings.IndexByte("9zZ", text[i])
		if wraps < 0 {
			text[i]++
			return string(text), true
		}
		text[i], carried = "0aA"[wraps], i
	}
	if carried >= 0 {
		return string(slices.Insert(text, carried, max(text[carried], '1'))), true
	}
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] = (text[i] + 1) % utf8.RuneSelf; text[i] != 0 {
			return string(text), true
		}
	}
	return "\x01" + string(text), true
}
