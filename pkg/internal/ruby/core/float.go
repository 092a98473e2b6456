package core

import (
	"math"
	"math/big"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	class := interp.FloatClass
	class.DefConst("INFINITY", Float(math.Inf(1)))
	class.DefConst("NAN", Float(math.NaN()))
	class.DefConst("EPSILON", Float(0x1p-52))
	class.DefConst("MAX", Float(math.MaxFloat64))
	class.DefConst("MIN", Float(0x1p-1022))
	class.DefConst("DIG", Int(15))
	class.DefConst("MANT_DIG", Int(53))
	def := class.Def
	def("to_s inspect", 0, 0, func(c Call) Value { return asciiString(rubyfmt.Float(toFloat(c.Self))) })
	def("to_i to_int", 0, 0, func(c Call) Value { return truncate(toFloat(c.Self)) })
	def("quo", 1, 1, division.method())
	def("nan?", 0, 0, func(c Call) Value { return Bool(math.IsNaN(toFloat(c.Self))) })
	def("next_float", 0, 0, func(c Call) Value { return Float(math.Nextafter(toFloat(c.Self), math.Inf(1))) })
	def("prev_float", 0, 0, func(c Call) Value { return Float(math.Nextafter(toFloat(c.Self), math.Inf(-1))) })
}

type rounding uint8

const (
	towardZero rounding = iota
	downward
	upward
	halfUp
	halfEven
	halfDown
)

func defineRounding(class *interp.Class) {
	class.Def("truncate", 0, 1, func(c Call) Value { return round(c, towardZero) })
	class.Def("floor", 0, 1, func(c Call) Value { return round(c, downward) })
	class.Def("ceil", 0, 1, func(c Call) Value { return round(c, upward) })
	class.Def("round", 0, 2, func(c Call) Value {
		half := c.Options("half")["half"]
		if len(c.Args) > 1 {
			interp.RaiseArity(2, 0, 1)
		}
		if half == nil {
			return round(c, halfUp)
		}
		mode, known := map[string]rounding{"up": halfUp, "even": halfEven, "down": halfDown}[c.ToS(half)]
		if !known {
			badArgument("invalid rounding mode: %s", c.ToS(half))
		}
		return round(c, mode)
	})
}

func round(c Call, mode rounding) Value {
	places := intOr(c, 0, 0)
	f, isFloat := c.Self.(Float)
	switch number := float64(f); {
	case !isFloat:
		return roundInteger(c.VM, c.Self, places, mode)
	case places > 0:
		return Float(roundFloat(number, places, mode))
	case places < 0 && mode >= halfUp:
		return roundInteger(c.VM, truncate(number), places, mode)
	default:
		return roundInteger(c.VM, truncate(roundScaled(number, 1, mode)), places, mode)
	}
}

func roundInteger(vm *VM, n Value, places int, mode rounding) Value {
	if places >= 0 {
		return n
	}
	checkBits(vm, product(4, -places))
	return interp.NewInteger(roundToMultiple(toBig(n), powerOfTen(-places), mode))
}

func powerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

func roundToMultiple(n, unit *big.Int, mode rounding) *big.Int {
	units, rest := new(big.Int).QuoRem(n, unit, new(big.Int))
	sign := rest.Sign()
	half := rest.Lsh(rest, 1).CmpAbs(unit)
	if mode == downward && sign < 0 || mode == upward && sign > 0 ||
		mode >= halfUp && half > 0 || half == 0 && (mode == halfUp || mode == halfEven && units.Bit(0) == 1) {
		units.Add(units, big.NewInt(int64(sign)))
	}
	return units.Mul(units, unit)
}

func roundFloat(f float64, places int, mode rounding) float64 {
	const significantDigits, mostScaledPlaces = 17, 14
	_, exponent := math.Frexp(f)
	leastDigits := exponent/3 - 1 // a bound on the digits before the point
	if exponent > 0 {
		leastDigits = exponent / 4
	}
	switch {
	case f == 0 || !isFinite(f) || places >= significantDigits-leastDigits:
		return f
	case places < -exponent/4 && (mode != upward || f < 0) && (mode != downward || f > 0):
		return 0
	case places <= mostScaledPlaces || mode < halfUp:
		scale := math.Pow10(places)
		return roundScaled(f, scale, mode) / scale
	}
	exact, scale := new(big.Rat).SetFloat64(f), powerOfTen(places)
	scaled := roundToMultiple(new(big.Int).Mul(exact.Num(), scale), exact.Denom(), mode)
	exact.SetFrac(scaled, scale.Mul(scale, exact.Denom()))
	return toFloat(interp.NewInteger(exact.Num())) / toFloat(interp.NewInteger(exact.Denom())) // rounds thrice, as Ruby does
}

// roundScaled rounds f*scale. Where Ruby does, it mends a product that was itself rounded across a limit.
func roundScaled(f, scale float64, mode rounding) float64 {
	scaled := float64(f * scale)
	switch {
	case scale == 1 && math.Abs(f) >= 1<<52:
		return f
	case mode == upward, mode == towardZero && f < 0:
		return math.Ceil(scaled)
	case mode >= halfUp && f < 0:
		return -roundScaled(-f, scale, mode)
	}
	below, nearest := math.Floor(scaled), math.Round(scaled)
	switch {
	case mode < halfUp && (below+1)/scale <= f:
		return below + 1
	case mode < halfUp:
		return below
	case mode == halfUp && (nearest+0.5)/scale <= f:
		return nearest + 1
	case mode == halfDown && (nearest-0.5)/scale >= f:
		return nearest - 1
	case mode == halfEven && scaled-below <= 0.5 && (scaled-below == 0.5 || (below+0.5)/scale <= f):
		return below + math.Mod(below, 2)
	}
	return nearest
}
