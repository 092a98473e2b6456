// Package rubyfmt prints and reads plain values exactly as Ruby does. Puppet's
// language leans on Ruby for these, so both interpreters share them.
package rubyfmt

import (
	"math"
	"strconv"
	"strings"
)

// Float is Ruby's Float#to_s.
func Float(f float64) string {
	switch magnitude := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case f == 0 || magnitude >= 1e-4 && magnitude < 1e15 || magnitude > 1 && f != math.Trunc(f):
		return withFraction(strconv.FormatFloat(f, 'f', -1, 64))
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	return withFraction(mantissa) + "e" + exponent
}

func withFraction(number string) string {
	if strings.Contains(number, ".") {
		return number
	}
	return number + ".0"
}

// formatMagnitude is C's %f, %e, %g or %a of a finite number without its sign.
func formatMagnitude(f float64, verb byte, precision int, alternate bool) string {
	if precision < 0 && verb != 'a' {
		precision = 6
	}
	var text string
	switch verb {
	case 'f':
		text = strconv.FormatFloat(breakTie(f, decimalExponent(f, -1)+1+precision), 'f', precision, 64)
	case 'e':
		text = strconv.FormatFloat(breakTie(f, precision+1), 'e', precision, 64)
	case 'g':
		text = formatGeneral(f, max(precision, 1), alternate)
	default:
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'x', precision, 64), "p")
		text = mantissa + "p" + exponent[:1] + strings.TrimPrefix(exponent[1:], "0")
	}
	if alternate && !strings.Contains(text, ".") {
		end := len(text)
		if sign := strings.IndexAny(text, "+-"); sign > 0 {
			end = sign - 1
		}
		text = text[:end] + "." + text[end:]
	}
	return text
}

func formatGeneral(f float64, digits int, keepZeros bool) string {
	even := breakTie(f, digits)
	text := strconv.FormatFloat(even, 'e', digits-1, 64)
	// Ruby forgets to drop zeros after a near tie that it rounds down.
	keepZeros = keepZeros || even < f && text != strconv.FormatFloat(f, 'e', digits-1, 64)
	f = even
	if exponent := decimalExponent(f, digits-1); exponent >= -4 && exponent < digits {
		text = strconv.FormatFloat(f, 'f', digits-1-exponent, 64)
	}
	mantissa, _, _ := strings.Cut(text, "e")
	if keepZeros || !strings.Contains(mantissa, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".") + text[len(mantissa):]
}

func decimalExponent(f float64, precision int) int {
	_, text, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision, 64), "e")
	exponent, _ := strconv.Atoi(text)
	return exponent
}

// breakTie moves f off a near tie at the given number of significant digits.
// Up to 14 digits, Ruby rounds to even whatever floating-point arithmetic cannot
// tell from a half, so that "%.2f" of 5.015 is 5.02, where C prints 5.01.
func breakTie(f float64, digits int) float64 {
	if digits < 1 || digits > 14 || f < 1e-290 {
		return f
	}
	exponent := decimalExponent(f, -1)
	scaled := f / math.Pow10(exponent)
	if exponent < 0 {
		scaled = f * math.Pow10(-exponent)
	}
	doubt := (float64(2*scaled) + 7) * 0x1p-52 * math.Pow10(digits-1)
	kept := 0
	for i := range digits {
		if i > 0 {
			scaled = float64(scaled * 10) // the conversion forbids a fused multiply-add
		}
		kept = kept*10 + int(scaled)
		scaled -= math.Floor(scaled)
	}
	if scaled > 0.5+doubt || scaled < 0.5-doubt {
		return f
	}
	even, _ := strconv.ParseFloat(strconv.Itoa(kept+kept%2)+"e"+strconv.Itoa(exponent+1-digits), 64)
	return min(even, math.MaxFloat64)
}
