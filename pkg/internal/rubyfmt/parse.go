package rubyfmt

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
)

const whiteSpace = " \t\n\v\f\r"

// maxDigits bounds a number read from text, whose cost grows faster than its length.
const maxDigits = 1 << 18

// ParseInteger is Ruby's Integer(s, base). Base 0 lets a prefix choose: 0x, 0b, 0o, 0d or 0.
func ParseInteger(s string, base int) (*big.Int, bool) {
	number, rest, found := leadingInteger(s, base)
	return number, found && strings.TrimLeft(rest, whiteSpace) == ""
}

// ToI is Ruby's String#to_i: it reads what it can, and gives 0 for nothing. The base is as for ParseInteger.
func ToI(s string, base int) *big.Int {
	number, _, _ := leadingInteger(s, base)
	return number
}

var basePrefixes = map[byte]int{'x': 16, 'b': 2, 'o': 8, 'd': 10}

func leadingInteger(s string, base int) (number *big.Int, rest string, found bool) {
	sign, s := cutSign(strings.TrimLeft(s, whiteSpace))
	if len(s) > 1 && s[0] == '0' {
		if named := basePrefixes[s[1]|0x20]; named != 0 && (base == 0 || base == named) {
			base, s = named, s[2:]
		} else if base == 0 {
			base = 8
		}
	}
	if base == 0 {
		base = 10
	}
	digits, rest := cutDigits(s, base)
	if len(digits) > maxDigits {
		panic(diag.Errorf(diag.Limit, "a number has more than %d digits", maxDigits))
	}
	if small, err := strconv.ParseInt(sign+digits, base, 64); err == nil || digits == "" {
		return big.NewInt(small), rest, digits != ""
	}
	number, found = new(big.Int).SetString(sign+digits, base)
	return number, rest, found
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return s[:1], s[1:]
	}
	return "", s
}

func digitValue(b byte) int {
	switch {
	case isDigit(rune(b)):
		return int(b - '0')
	case isLetter(rune(b)):
		return int(b|0x20-'a') + 10
	}
	return 36
}

// cutDigits takes digits, with single underscores between them, and drops the underscores.
func cutDigits(s string, base int) (digits, rest string) {
	end := 0
	for end < len(s) && (digitValue(s[end]) < base || s[end] == '_' && end > 0 && end+1 < len(s) && digitValue(s[end+1]) < base) {
		end++
	}
	return strings.ReplaceAll(s[:end], "_", ""), s[end:]
}

// ParseFloat is Ruby's Float(s).
func ParseFloat(s string) (float64, bool) {
	number, rest, found := leadingFloat(strings.TrimLeft(s, whiteSpace), true)
	return number, found && strings.TrimLeft(rest, whiteSpace) == ""
}

// ToF is Ruby's String#to_f: it reads what it can, and gives 0 for nothing.
func ToF(s string) float64 {
	number, _, _ := leadingFloat(strings.TrimLeft(s, whiteSpace), false)
	return number
}

func leadingFloat(s string, strict bool) (number float64, rest string, found bool) {
	text, rest := cutSign(s)
	// to_f refuses hexadecimal only when it has no sign.
	if len(rest) > 1 && rest[0] == '0' && rest[1]|0x20 == 'x' && (strict || text != "") {
		return leadingHexFloat(s)
	}
	whole, rest := cutDigits(rest, 10)
	fraction, exponent := "", "0"
	if after, dotted := strings.CutPrefix(rest, "."); dotted {
		if fraction, after = cutDigits(after, 10); fraction != "" {
			rest = after
		}
	}
	if whole == "" && fraction == "" {
		return 0, s, false
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		sign, after := cutSign(rest[1:])
		if digits, after := cutDigits(after, 10); digits != "" {
			exponent, rest = sign+digits, after
		}
	}
	number, _ = strconv.ParseFloat(text+whole+"."+fraction+"e"+exponent, 64) // out of range gives infinity, as in Ruby
	return number, rest, true
}

var hexFloat = regexp.MustCompile(`(?i)^[-+]?0x([0-9](_[0-9])*|[a-f])+((\.[0-9a-f]+)?p[-+]?[0-9]+)?`)

func leadingHexFloat(s string) (number float64, rest string, found bool) {
	text := hexFloat.FindString(s)
	rest = s[len(text):]
	if !strings.ContainsAny(text, "pP") {
		if text == "" || strings.HasPrefix(rest, ".") {
			return 0, s, false
		}
		text += "p0"
	}
	number, _ = strconv.ParseFloat(text, 64)
	return number, rest, true
}
