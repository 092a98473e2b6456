package core

import (
	"math/big"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"troupe/pkg/internal/ruby/interp"
)

func init() {
	class := interp.IntegerClass
	class.DefSingleton("sqrt", 1, 1, func(c Call) Value {
		n := toBig(toInteger(c.VM, c.Args[0]))
		checkDomain(n.Sign() >= 0, "isqrt")
		return interp.NewInteger(new(big.Int).Sqrt(n))
	})
	def := class.Def
	def("to_i to_int ord numerator", 0, 0, itself)
	def("denominator", 0, 0, constantly(Int(1)))
	def("to_s inspect", 0, 1, func(c Call) Value {
		base := radixArg(c)
		if small, isInt := c.Self.(Int); isInt {
			return asciiString(strconv.FormatInt(int64(small), base))
		}
		return asciiString(toBig(c.Self).Text(base))
	})
	def("chr", 0, 1, func(c Call) Value {
		if len(c.Args) == 1 {
			return character(c.Self, encodingArg(c, 0))
		}
		if toFloat(c.Self) < utf8.RuneSelf {
			return character(c.Self, interp.ASCII)
		}
		return character(c.Self, interp.Binary)
	})
	def("succ next", 0, 0, func(c Call) Value { return addition.apply(c.VM, c.Self, Int(1)) })
	def("pred", 0, 0, func(c Call) Value { return addition.apply(c.VM, c.Self, Int(-1)) })
	def("even?", 0, 0, func(c Call) Value { return Bool(toBig(c.Self).Bit(0) == 0) })
	def("odd?", 0, 0, func(c Call) Value { return Bool(toBig(c.Self).Bit(0) == 1) })
	def("size", 0, 0, func(c Call) Value { return Int(max((toBig(c.Self).BitLen()+7)/8, 8)) })
	def("digits", 0, 1, digits)
	def("pow", 1, 2, modularPower)
	def("gcd", 1, 1, gcd)
	def("lcm", 1, 1, lcm)
	def("gcdlcm", 1, 1, func(c Call) Value { return pair(gcd(c), lcm(c)) })

	def("times", 0, 0, Enumerating(func(c Call) Value { return countThrough(c, &Range{From: Int(0), To: c.Self, Exclusive: true}, 1) }))
	def("upto", 1, 1, Enumerating(func(c Call) Value { return countThrough(c, &Range{From: c.Self, To: c.Args[0]}, 1) }))
	def("downto", 1, 1, Enumerating(func(c Call) Value { return countThrough(c, &Range{From: c.Self, To: c.Args[0]}, -1) }))

	and := operator{small: func(a, b Int) (Int, bool) { return a & b, true }, large: (*big.Int).And}
	or := operator{small: func(a, b Int) (Int, bool) { return a | b, true }, large: (*big.Int).Or}
	xor := operator{small: func(a, b Int) (Int, bool) { return a ^ b, true }, large: (*big.Int).Xor}
	for name, op := range map[string]*operator{"&": &and, "|": &or, "^": &xor} {
		def(name, 1, 1, arithmetic(func(c Call) Value {
			if isFloat(c.Args[0]) {
				badType("%s can't be coerced into Integer", c.Inspect(c.Args[0]))
			}
			return op.apply(c.VM, c.Self, c.Args[0])
		}))
	}
	masked := func(c Call) Value { return and.apply(c.VM, c.Self, toInteger(c.VM, c.Args[0])) }
	def("allbits?", 1, 1, func(c Call) Value { return Bool(c.Equal(masked(c), toInteger(c.VM, c.Args[0]))) })
	def("anybits?", 1, 1, func(c Call) Value { return Bool(masked(c) != Int(0)) })
	def("nobits?", 1, 1, func(c Call) Value { return Bool(masked(c) == Int(0)) })
	def("~", 0, 0, func(c Call) Value { return subtraction.apply(c.VM, Int(-1), c.Self) })
	def("<<", 1, 1, func(c Call) Value { return shiftLeft(c.VM, c.Self, c.Int(0)) })
	def(">>", 1, 1, func(c Call) Value { return shiftLeft(c.VM, c.Self, -c.Int(0)) })
	def("[]", 1, 2, func(c Call) Value {
		if len(c.Args) == 2 || !isNumber(c.Args[0]) {
			return c.Unsupported()
		}
		if c.Int(0) < 0 {
			return Int(0)
		}
		return Int(toBig(c.Self).Bit(c.Int(0)))
	})
	def("bit_length", 0, 0, func(c Call) Value {
		if n := toBig(c.Self); n.Sign() < 0 {
			return Int(new(big.Int).Not(n).BitLen())
		}
		return Int(toBig(c.Self).BitLen())
	})
}

// toInteger is VM.ToInt for any size.
func toInteger(vm *VM, v Value) Value {
	switch v := v.(type) {
	case *interp.Bignum:
		return v
	case Float:
		return truncate(float64(v))
	case nil:
		badType("no implicit conversion from nil to integer")
	}
	return Int(vm.ToInt(v))
}

func radixArg(c Call) int {
	base := intOr(c, 0, 10)
	if base < 2 || base > 36 {
		badArgument("invalid radix %d", base)
	}
	return base
}

// character returns the string of one character with the given code.
func character(code Value, encoding interp.Encoding) *String {
	n, isInt := code.(Int)
	switch {
	case !isInt:
		badRange("bignum out of char range")
	case n < 0, encoding == interp.Binary && n > 0xff, n > 0xffffffff:
		badRange("%d out of char range", n)
	case encoding == interp.Binary || n < utf8.RuneSelf:
		return interp.NewEncoded(string([]byte{byte(n)}), encoding)
	case encoding == interp.ASCII || !utf8.ValidRune(rune(n)):
		badRange("invalid codepoint 0x%X in %s", int(n), encodingNames[encoding][0])
	}
	return interp.NewString(string(rune(n)))
}

func countThrough(c Call, r *Range, step Int) Value {
	if r.To == nil {
		comparisonFailed(c.VM, r.From, nil)
	}
	walkIntegers(c.VM, r, step, yielding(c))
	return c.Self
}

func shiftLeft(vm *VM, n Value, by int) Value {
	small, isInt := n.(Int)
	switch {
	case isInt && (by <= 0 || small == 0):
		return small >> uint(-by)
	case isInt && by < bits.LeadingZeros64(uint64(small)):
		return small << by
	case by <= 0:
		return interp.NewInteger(new(big.Int).Rsh(toBig(n), uint(-by)))
	}
	checkBits(vm, toBig(n).BitLen()+by)
	return interp.NewInteger(new(big.Int).Lsh(toBig(n), uint(by)))
}

func digits(c Call) Value {
	base := Int(intOr(c, 0, 10))
	switch {
	case toFloat(c.Self) < 0:
		interp.Raise(domainError, "out of domain")
	case base < 0:
		badArgument("negative radix")
	case base < 2:
		badArgument("invalid radix %d", base)
	}
	var list []Value
	for n := c.Self; n != Int(0) || list == nil; n = division.apply(c.VM, n, base) {
		list = grow(c.VM, list, modulo.apply(c.VM, n, base))
	}
	return interp.NewArray(list...)
}

func modularPower(c Call) Value {
	const longestOperand = 1 << 13 // bits; the work grows as their cube
	switch {
	case len(c.Args) == 1:
		return c.Send(c.Self, "**", c.Args[0])
	case !isInteger(c.Args[0]) || !isInteger(c.Args[1]) || toFloat(c.Args[0]) < 0:
		return c.Unsupported()
	case c.Args[1] == Int(0):
		dividedByZero()
	}
	exponent, modulus := toBig(c.Args[0]), toBig(c.Args[1])
	if max(exponent.BitLen(), modulus.BitLen()) > longestOperand {
		return c.Unsupported()
	}
	result := new(big.Int).Exp(toBig(c.Self), exponent, modulus)
	return interp.NewInteger(floorMod(result, result, modulus))
}

func gcd(c Call) Value {
	if !isInteger(c.Args[0]) {
		badType("not an integer")
	}
	return interp.NewInteger(new(big.Int).GCD(nil, nil, toBig(c.Self), toBig(c.Args[0])))
}

func lcm(c Call) Value {
	divisor := gcd(c)
	if divisor == Int(0) {
		return divisor
	}
	return c.Send(multiplication.apply(c.VM, division.apply(c.VM, c.Self, divisor), c.Args[0]), "abs")
}
