package rubyfmt

import (
	"math"
	"math/big"
	"strings"
)

// smallInteger converts a width, a precision or a character's code.
func smallInteger(s Scalar) int {
	if s.Kind == KindString {
		s = Scalar{Text: "String"}
	}
	if s.Kind != KindInteger && s.Kind != KindFloat {
		raise("TypeError", "no implicit conversion of %s into Integer", s.Text)
	}
	number := s.toInteger()
	if number.BitLen() > 31 {
		raise("RangeError", "integer %s too big to convert to `int'", number)
	}
	return int(number.Int64())
}

func (s Scalar) toInteger() *big.Int {
	switch s.Kind {
	case KindInteger:
		return s.Integer
	case KindFloat:
		if math.IsNaN(s.Float) || math.IsInf(s.Float, 0) {
			raise("FloatDomainError", "%s", Float(s.Float))
		}
		number, _ := big.NewFloat(s.Float).Int(nil)
		return number
	case KindString:
		number, valid := ParseInteger(s.Text, 0)
		if !valid {
			badFormat("invalid value for Integer(): %s", Inspect(s.Text))
		}
		return number
	}
	raise("TypeError", "can't convert %s into Integer", s.Text)
	return nil
}

func (s Scalar) toFloat() float64 {
	switch s.Kind {
	case KindInteger:
		number, _ := s.Integer.Float64()
		return number
	case KindFloat:
		return s.Float
	case KindString:
		number, valid := ParseFloat(s.Text)
		if !valid {
			badFormat("invalid value for Float(): %s", Inspect(s.Text))
		}
		return number
	}
	raise("TypeError", "can't convert %s into Float", s.Text)
	return 0
}

func (d *directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.plus:
		return "+"
	case d.space:
		return " "
	}
	return ""
}

func fill(with string, count int) string { return strings.Repeat(with, max(count, 0)) }

func (d *directive) integer(number *big.Int, verb byte) string {
	base, prefix := 10, ""
	switch verb | 0x20 {
	case 'x':
		base, prefix = 16, "0"+string(verb)
	case 'b':
		base, prefix = 2, "0"+string(verb)
	case 'o':
		base, prefix = 8, "0"
	}
	if !d.alternate || number.Sign() == 0 {
		prefix = ""
	}
	digits, filler, least := strings.TrimPrefix(number.Text(base), "-"), "0", d.precision
	if number.Sign() < 0 && base != 10 && !d.plus && !d.space {
		digits, least = complement(number, base), least-len("..")
		filler = digits[:1]
		if base == 8 {
			prefix = ""
		}
		prefix += ".."
	} else {
		if base == 8 && least > len(digits) {
			prefix = ""
		}
		if least == 0 && digits == "0" && (base != 8 || !d.alternate) {
			digits = ""
		}
		prefix = d.sign(number.Sign() < 0) + prefix
	}
	if d.zero && !d.left && d.precision < 0 {
		least = d.width - len(prefix)
	}
	digits = fill(filler, least-len(digits)) + digits
	if verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return d.pad(prefix + digits)
}

// complement spells a negative number in two's complement, with one of the endless leading digits.
func complement(number *big.Int, base int) string {
	const wholeDigits = 12 // bits that make whole digits in bases 2, 8 and 16
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(number.BitLen()/wholeDigits+2)*wholeDigits)
	digits := modulus.Add(modulus, number).Text(base)
	return digits[:1] + strings.TrimLeft(digits, digits[:1])
}

func (d *directive) float(arg Scalar, verb byte) string {
	number := arg.toFloat()
	prefix := d.sign(math.Signbit(number) && !math.IsNaN(number))
	var digits string
	switch {
	case verb == 'f' && arg.Kind == KindInteger: // exact, however large
		digits = strings.TrimPrefix(arg.Integer.String(), "-")
		if d.precision < 0 {
			digits += ".000000"
		} else if d.precision > 0 {
			digits += "." + fill("0", d.precision)
		}
	case math.IsNaN(number):
		return d.pad(prefix + "NaN")
	case math.IsInf(number, 0):
		return d.pad(prefix + "Inf")
	default:
		digits = formatMagnitude(math.Abs(number), verb|0x20, d.precision, d.alternate)
	}
	if verb < 'a' {
		digits = strings.ToUpper(digits)
	}
	if verb|0x20 == 'a' {
		prefix, digits = prefix+digits[:len("0x")], digits[len("0x"):]
	}
	if d.zero && !d.left {
		digits = fill("0", d.width-len(prefix)-len(digits)) + digits
	}
	return d.pad(prefix + digits)
}
