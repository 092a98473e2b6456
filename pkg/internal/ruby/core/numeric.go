package core

import (
	"cmp"
	"math"
	"math/big"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func isInteger(v Value) bool {
	switch v.(type) {
	case Int, *interp.Bignum:
		return true
	}
	return false
}

func isFloat(v Value) bool {
	_, is := v.(Float)
	return is
}

func isNumber(v Value) bool   { return isInteger(v) || isFloat(v) }
func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// toBig returns an integer for reading only.
func toBig(integer Value) *big.Int {
	if small, isInt := integer.(Int); isInt {
		return big.NewInt(int64(small))
	}
	return integer.(*interp.Bignum).Big
}

func toFloat(number Value) float64 {
	switch number := number.(type) {
	case Int:
		return float64(number)
	case Float:
		return float64(number)
	}
	nearest, _ := toBig(number).Float64()
	return nearest
}

// truncate is Float#to_i.
func truncate(f float64) Value {
	if !isFinite(f) {
		interp.Raise(interp.FloatDomainError, "%s", rubyfmt.Float(f))
	}
	if math.Abs(f) < math.MaxInt64 {
		return Int(f)
	}
	whole, _ := big.NewFloat(f).Int(nil)
	return interp.NewInteger(whole)
}

// maxBits bounds an integer, since arithmetic cannot be interrupted.
const maxBits = 1 << 22

func checkBits(vm *VM, bits int) {
	if bits < 0 || bits > maxBits {
		panic(diag.Errorf(diag.Limit, "an integer grew beyond %d bits", maxBits))
	}
	vm.Budget.String(bits / 8)
}

// An operator is arithmetic on each kind of number. small reports false on overflow.
type operator struct {
	small   func(a, b Int) (Int, bool)
	large   func(result, a, b *big.Int) *big.Int
	float   func(a, b float64) float64
	divides bool
}

var (
	addition = operator{
		small: func(a, b Int) (Int, bool) { return a + b, (a+b > a) == (b > 0) },
		large: (*big.Int).Add,
		float: func(a, b float64) float64 { return a + b },
	}
	subtraction = operator{
		small: func(a, b Int) (Int, bool) { return a - b, (a-b < a) == (b > 0) },
		large: (*big.Int).Sub,
		float: func(a, b float64) float64 { return a - b },
	}
	multiplication = operator{
		small: func(a, b Int) (Int, bool) { return a * b, a == 0 || a != -1 && a*b/a == b },
		large: (*big.Int).Mul,
		float: func(a, b float64) float64 { return a * b },
	}
	division = operator{
		small: func(a, b Int) (Int, bool) { return a / b, a >= 0 && b > 0 },
		large: func(result, a, b *big.Int) *big.Int {
			return result.Quo(result.Sub(a, floorMod(result, a, b)), b)
		},
		float:   func(a, b float64) float64 { return a / b },
		divides: true,
	}
	modulo = operator{
		small:   func(a, b Int) (Int, bool) { return a % b, a >= 0 && b > 0 },
		large:   floorMod,
		float:   floatMod,
		divides: true,
	}
	remainder = operator{
		small:   func(a, b Int) (Int, bool) { return a % b, true },
		large:   (*big.Int).Rem,
		float:   floatRemainder,
		divides: true,
	}
)

func floorMod(result, a, b *big.Int) *big.Int {
	result.Mod(a, b)
	if result.Sign() != 0 && b.Sign() < 0 {
		result.Add(result, b)
	}
	return result
}

func floatMod(a, b float64) float64 {
	if b == 0 {
		dividedByZero()
	}
	rest := math.Mod(a, b)
	if rest*b < 0 {
		rest += b
	}
	return rest
}

// floatRemainder goes by way of the modulus, and so rounds as Ruby does.
func floatRemainder(a, b float64) float64 {
	if math.IsInf(b, 0) && isFinite(a) {
		return a
	}
	rest := floatMod(a, b)
	if rest != 0 && a*b < 0 {
		rest -= b
	}
	return rest
}

func dividedByZero() { interp.Raise(interp.ZeroDivisionError, "divided by 0") }

func (op *operator) apply(vm *VM, a, b Value) Value {
	if isFloat(a) || isFloat(b) {
		return Float(op.float(toFloat(a), toFloat(b)))
	}
	if op.divides && b == Int(0) {
		dividedByZero()
	}
	if x, isInt := a.(Int); isInt {
		if y, isInt := b.(Int); isInt {
			if result, fits := op.small(x, y); fits {
				return result
			}
		}
	}
	result := op.large(new(big.Int), toBig(a), toBig(b))
	checkBits(vm, result.BitLen())
	return interp.NewInteger(result)
}

func (op *operator) method() interp.Func {
	return arithmetic(func(c Call) Value { return op.apply(c.VM, c.Self, c.Args[0]) })
}

// arithmetic wraps a method of two numbers, and asks any other operand to coerce.
func arithmetic(fn interp.Func) interp.Func {
	return func(c Call) Value {
		if isNumber(c.Args[0]) {
			return fn(c)
		}
		result, coerced := coercing(c)
		if !coerced {
			badType("%s can't be coerced into %s", operandName(c.VM, c.Args[0]), className(c.Self))
		}
		return result
	}
}

func coercing(c Call) (result Value, coerced bool) {
	if c.MethodOf(c.Args[0], "coerce") == nil {
		return nil, false
	}
	operands, isArray := c.Send(c.Args[0], "coerce", c.Self).(*Array)
	if !isArray || operands.Len() != 2 {
		badType("coerce must return [x, y]")
	}
	return c.Send(operands.At(0), c.Name(), operands.At(1)), true
}

// compareNumbers is exact even between a float and a large integer.
func compareNumbers(a, b Value) (order int, ordered bool) {
	x, y := toFloat(a), toFloat(b)
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return 0, false
	case x != y || math.Abs(x) < 1<<53:
		return cmp.Compare(x, y), true
	}
	exact := func(number Value) *big.Float {
		if isFloat(number) {
			return big.NewFloat(toFloat(number))
		}
		return new(big.Float).SetInt(toBig(number))
	}
	return exact(a).Cmp(exact(b)), true
}

func init() {
	for _, class := range []*interp.Class{interp.IntegerClass, interp.FloatClass} {
		class.UndefSingleton("new")
		defineArithmetic(class)
		defineRounding(class)
		def := class.Def
		def("== ===", 1, 1, equals)
		def("<=>", 1, 1, func(c Call) Value {
			if isNumber(c.Args[0]) {
				return orderValue(compareNumbers(c.Self, c.Args[0]))
			}
			order, _ := coercing(c)
			return order
		})
		defineOrdering(class, func(c Call) (int, bool) {
			if isNumber(c.Args[0]) {
				return compareNumbers(c.Self, c.Args[0])
			}
			return Compare(c.VM, c.Self, c.Args[0]), true
		})
		def("coerce", 1, 1, func(c Call) Value {
			if isInteger(c.Self) && isInteger(c.Args[0]) {
				return pair(c.Args[0], c.Self)
			}
			return pair(convertToFloat(c.VM, c.Args[0]), Float(toFloat(c.Self)))
		})
		def("to_f", 0, 0, func(c Call) Value { return Float(toFloat(c.Self)) })
		def("+@ real conj conjugate", 0, 0, itself)
		def("imag imaginary", 0, 0, constantly(Int(0)))
		def("real?", 0, 0, constantly(interp.True))
		def("integer?", 0, 0, constantly(Bool(class == interp.IntegerClass)))
		def("zero?", 0, 0, func(c Call) Value { return Bool(toFloat(c.Self) == 0) })
		def("nonzero?", 0, 0, func(c Call) Value { return selfIf(c, toFloat(c.Self) != 0) })
		def("positive?", 0, 0, func(c Call) Value { return Bool(toFloat(c.Self) > 0) })
		def("negative?", 0, 0, func(c Call) Value { return Bool(toFloat(c.Self) < 0) })
		def("finite?", 0, 0, func(c Call) Value { return Bool(isInteger(c.Self) || isFinite(toFloat(c.Self))) })
		def("infinite?", 0, 0, func(c Call) Value {
			if f, is := c.Self.(Float); is && math.IsInf(float64(f), 0) {
				return Int(cmp.Compare(f, 0))
			}
			return nil
		})
		def("step", 0, 3, Enumerating(numericStep))
	}
}

func defineArithmetic(class *interp.Class) {
	def := class.Def
	def("+", 1, 1, addition.method())
	def("-", 1, 1, subtraction.method())
	def("*", 1, 1, multiplication.method())
	def("/", 1, 1, division.method())
	def("% modulo", 1, 1, modulo.method())
	def("remainder", 1, 1, remainder.method())
	def("**", 1, 1, arithmetic(power))
	def("-@", 0, 0, func(c Call) Value { return multiplication.apply(c.VM, c.Self, Int(-1)) })
	def("abs magnitude", 0, 0, func(c Call) Value {
		if math.Signbit(toFloat(c.Self)) {
			return multiplication.apply(c.VM, c.Self, Int(-1))
		}
		return c.Self
	})
	def("abs2", 0, 0, func(c Call) Value { return multiplication.apply(c.VM, c.Self, c.Self) })
	def("fdiv", 1, 1, arithmetic(func(c Call) Value {
		a, b := toFloat(c.Self), toFloat(c.Args[0])
		if isInteger(c.Self) && isInteger(c.Args[0]) && max(math.Abs(a), math.Abs(b)) > 1<<53 {
			return c.Unsupported()
		}
		return Float(a / b)
	}))
	def("div", 1, 1, arithmetic(func(c Call) Value {
		if toFloat(c.Args[0]) == 0 {
			dividedByZero()
		}
		return c.Send(division.apply(c.VM, c.Self, c.Args[0]), "floor")
	}))
	def("divmod", 1, 1, arithmetic(func(c Call) Value {
		if toFloat(c.Args[0]) == 0 {
			dividedByZero()
		}
		rest := modulo.apply(c.VM, c.Self, c.Args[0])
		return pair(c.Send(division.apply(c.VM, subtraction.apply(c.VM, c.Self, rest), c.Args[0]), "round"), rest)
	}))
}

func power(c Call) Value {
	if isFloat(c.Self) || isFloat(c.Args[0]) {
		base, exponent := toFloat(c.Self), toFloat(c.Args[0])
		if base < 0 && exponent != math.Round(exponent) {
			c.Decline("Complex")
		}
		return Float(roundedPow(base, exponent))
	}
	base, exponent := toBig(c.Self), toBig(c.Args[0])
	if exponent.Sign() < 0 {
		c.Decline("Rational")
	}
	if base.BitLen() > 1 {
		checkBits(c.VM, product(base.BitLen()-1, c.Int(0)))
	}
	return interp.NewInteger(new(big.Int).Exp(base, exponent, nil))
}

func numericStep(c Call) Value {
	options := c.Options("to", "by")
	limit, step := cmp.Or(c.Arg(0), options["to"]), cmp.Or(c.Arg(1), options["by"], Value(Int(1)))
	if !isNumber(step) || limit != nil && !isNumber(limit) || len(c.Args) > 2 {
		return c.Unsupported()
	}
	if toFloat(step) == 0 {
		badArgument("step can't be 0")
	}
	walkNumbers(c.VM, &Range{From: c.Self, To: limit}, step, yielding(c))
	return c.Self
}

// yielding passes every element of a walk to the block.
func yielding(c Call) func(Value) bool {
	return func(element Value) bool {
		c.Yield(element)
		return true
	}
}

// walkNumbers counts through a range of numbers, up or down by the sign of step.
func walkNumbers(vm *VM, r *Range, step Value, next func(Value) bool) {
	if isFloat(r.From) || isFloat(r.To) || isFloat(step) {
		walkFloats(vm, r, toFloat(step), next)
	} else {
		walkIntegers(vm, r, step, next)
	}
}

func walkIntegers(vm *VM, r *Range, step Value, next func(Value) bool) {
	beyond := toBig(step).Sign()
	for current := r.From; ; current = addition.apply(vm, current, step) {
		vm.Budget.Tick()
		if r.To != nil {
			if order := Compare(vm, current, r.To); order == beyond || order == 0 && r.Exclusive {
				return
			}
		}
		if !next(current) {
			return
		}
	}
}

// walkFloats counts the steps first, with Ruby's allowance for rounding, so that errors do not add up.
func walkFloats(vm *VM, r *Range, step float64, next func(Value) bool) {
	from, to := toFloat(r.From), math.Copysign(math.Inf(1), step)
	if r.To != nil {
		to = toFloat(r.To)
	}
	if !isFinite(step) {
		vm.Decline("an infinite step")
	}
	steps := (to - from) / step
	slack := min((math.Abs(from)+math.Abs(to)+math.Abs(to-from))/math.Abs(step)*0x1p-52, 0.5)
	for i := 0.0; i <= math.Floor(steps+slack); i++ {
		current := float64(i*step) + from
		if (current-to)*step >= 0 {
			current = to
			if r.Exclusive {
				return
			}
		}
		vm.Budget.Tick()
		if !next(Float(current)) {
			return
		}
	}
}
