package core

import (
	"math"
	"math/big"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/ruby/interp"
)

var (
	mathModule  = interp.DefineModule(interp.ObjectClass, "Math")
	domainError = interp.DefineClass(mathModule, "DomainError", interp.ArgumentError).RaisedByC()
)

// Ruby's C library rounds logarithms and powers correctly in all but rare cases,
// which decline. Go's often misses the last digit, so these work with more bits. The
// trigonometric functions are left out for the same reason, and decline.
func init() {
	mathModule.DefConst("PI", Float(math.Pi))
	mathModule.DefConst("E", Float(math.E))
	def := mathModule.DefFunction
	def("sqrt", 1, 1, func(c Call) Value { return Float(math.Sqrt(math.Abs(nonNegativeArg(c, 0)))) })
	def("log", 1, 2, func(c Call) Value {
		result := roundedLog(nonNegativeArg(c, 0))
		if len(c.Args) == 2 {
			result /= roundedLog(nonNegativeArg(c, 1))
		}
		return Float(result)
	})
	def("log2", 1, 1, func(c Call) Value {
		x := nonNegativeArg(c, 0)
		if x == 0 || !isFinite(x) {
			return Float(math.Log2(x))
		}
		return Float(nearest(wide(0).Quo(wideLog(x), wideLog(2)), 0.05/max(1, math.Abs(math.Log2(x)))))
	})
	def("log10", 1, 1, func(c Call) Value { return Float(log10(nonNegativeArg(c, 0))) })
	def("exp", 1, 1, func(c Call) Value {
		x := floatArg(c, 0)
		if rough := math.Exp(x); rough == 0 || !isFinite(rough) {
			return Float(rough)
		}
		return Float(nearest(wideExp(wide(x)), expDoubt))
	})
	def("ldexp", 2, 2, func(c Call) Value { return Float(math.Ldexp(floatArg(c, 0), c.Int(1))) })
	def("frexp", 1, 1, func(c Call) Value {
		fraction, exponent := math.Frexp(floatArg(c, 0))
		return pair(Float(fraction), Int(exponent))
	})
}

func floatArg(c Call, i int) float64 {
	if !isNumber(c.Args[i]) {
		badType("can't convert %s into Float", interp.Describe(c.Args[i]))
	}
	x := toFloat(c.Args[i])
	if isInteger(c.Args[i]) && !isFinite(x) {
		c.Unsupported()
	}
	return x
}

func nonNegativeArg(c Call, i int) float64 {
	x := floatArg(c, i)
	checkDomain(x >= 0 || math.IsNaN(x), c.Name())
	return x
}

func checkDomain(inside bool, function string) {
	if !inside {
		interp.Raise(domainError, `Numerical argument is out of domain - "%s"`, function)
	}
}

func wide(x float64) *big.Float { return new(big.Float).SetPrec(160).SetFloat64(x) }

// expDoubt is how far the C library's exp can be off before it rounds, in units of the last digit.
const expDoubt = 0.012

// nearest rounds x. It declines if an error of doubt, in units of the last digit, could make that come out otherwise.
func nearest(x *big.Float, doubt float64) float64 {
	rounded, _ := x.Float64()
	rest, _ := wide(0).Sub(x, wide(rounded)).Float64()
	if unit := math.Nextafter(rounded, math.Copysign(math.Inf(1), rest)) - rounded; rest/unit > 0.5-doubt {
		panic(diag.Decline("Ruby: a power or logarithm whose last digit depends on the C library"))
	}
	return rounded
}

// wideExp sums the series for a small fraction of x, and squares the result back up.
func wideExp(x *big.Float) *big.Float {
	const halvings, terms = 20, 14
	small := wide(0).SetMantExp(x, -halvings)
	total := wide(1)
	for n := terms; n > 0; n-- {
		total.Mul(total, small).Quo(total, wide(float64(n))).Add(total, wide(1))
	}
	for range halvings {
		total.Mul(total, total)
	}
	return total
}

// wideLog refines Go's logarithm by Newton's method.
func wideLog(x float64) *big.Float {
	result := wide(math.Log(x))
	for range 2 {
		ratio := wideExp(result)
		result.Add(result, ratio.Quo(wide(x), ratio).Sub(ratio, wide(1)))
	}
	return result
}

func roundedLog(x float64) float64 {
	if x == 0 || !isFinite(x) {
		return math.Log(x)
	}
	return nearest(wideLog(x), 0.025/max(1, math.Abs(math.Log(x))))
}

// log10 rounds where the C library does, which splits log10(2) in two.
func log10(x float64) float64 {
	const high, low = 0x1.34413509f6p-2, 0x1.9fef311f12b36p-42
	if x == 0 || !isFinite(x) {
		return math.Log10(x)
	}
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	twos := float64(exponent)
	return float64(twos*low) + float64(math.Log10E*roundedLog(fraction)) + float64(twos*high)
}

func roundedPow(base, exponent float64) float64 {
	rough := math.Pow(base, exponent)
	if rough == 0 || !isFinite(rough) || !isFinite(base) || !isFinite(exponent) || exponent == 0 {
		return rough
	}
	logarithm := wideLog(math.Abs(base))
	doubt := expDoubt + 4e-5*math.Abs(math.Log(math.Abs(rough)))
	return math.Copysign(nearest(wideExp(logarithm.Mul(logarithm, wide(exponent))), doubt), rough)
}
