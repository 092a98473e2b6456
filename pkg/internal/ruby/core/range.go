package core

import (
	"math"
	"strconv"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

func rng(c Call) *Range { return c.Self.(*Range) }

func init() {
	interp.RangeClass.DefSingleton("new", 2, 3, func(c Call) Value {
		builtinOnly(c)
		if c.Args[0] != nil && c.Args[1] != nil {
			if _, ordered := tryCompare(c.VM, c.Args[0], c.Args[1]); !ordered {
				badArgument("bad value for range")
			}
		}
		return &Range{From: c.Args[0], To: c.Args[1], Exclusive: truthy(c.Arg(2))}
	})
	def := interp.RangeClass.Def
	def("begin", 0, 0, func(c Call) Value { return rng(c).From })
	def("end", 0, 0, func(c Call) Value { return rng(c).To })
	def("exclude_end?", 0, 0, func(c Call) Value { return Bool(rng(c).Exclusive) })
	def("==", 1, 1, equals)
	def("to_s", 0, 0, func(c Call) Value {
		return interp.NewEncoded(c.ToS(showRange(rng(c), c.ToS)), interp.EncodingOf(rng(c).From))
	})
	def("inspect", 0, 0, func(c Call) Value {
		return showRange(rng(c), func(end Value) string {
			if end == nil && rng(c).From != rng(c).To {
				return ""
			}
			return c.Inspect(end)
		})
	})
	def("each", 0, 0, Enumerating(each))
	def("step", 0, 1, Enumerating(rangeStep))
	def("%", 1, 1, Enumerating(rangeStep))
	def("to_a entries", 0, 0, func(c Call) Value {
		needEnd(rng(c).To, "convert endless range to an array")
		return interp.NewArray(collect(c)...)
	})
	def("first", 0, 1, func(c Call) Value {
		needEnd(rng(c).From, "get the first element of beginless range")
		if len(c.Args) == 0 {
			return rng(c).From
		}
		return interp.NewArray(take(c.VM, c.Self, countArg(c, "negative array size (or size too big)"))...)
	})
	def("last", 0, 1, func(c Call) Value {
		needEnd(rng(c).To, "get the last element of endless range")
		if len(c.Args) == 0 {
			return rng(c).To
		}
		c.Self = interp.NewArray(collect(c)...)
		if arr(c).Len() == 0 {
			return c.Self
		}
		return edge(c, true)
	})
	def("min", 0, 1, rangeMin)
	def("max", 0, 1, rangeMax)
	def("minmax", 0, 0, func(c Call) Value {
		if c.Block != nil {
			return minmax(c)
		}
		return pair(rangeMin(c), rangeMax(c))
	})
	def("size", 0, 0, rangeSize)
	def("count", 0, 1, func(c Call) Value {
		switch r := rng(c); {
		case len(c.Args) > 0 || c.Block != nil:
		case r.From == nil || r.To == nil:
			return Float(math.Inf(1))
		case isInteger(r.From) && isInteger(r.To):
			return rangeSize(c)
		}
		return count(c)
	})
	def("===", 1, 1, func(c Call) Value { return Bool(covers(c.VM, rng(c), c.Args[0])) })
	def("cover?", 1, 1, func(c Call) Value {
		if inner, isRange := c.Args[0].(*Range); isRange {
			return Bool(coversRange(c, inner))
		}
		return Bool(covers(c.VM, rng(c), c.Args[0]))
	})
	def("include? member?", 1, 1, func(c Call) Value {
		r := rng(c)
		if isNumber(r.From) || isNumber(r.To) || r.From == nil || r.To == nil || className(r.From) == "Time" {
			return Bool(covers(c.VM, r, c.Args[0]))
		}
		return Bool(indexOf(c.VM, r, c.Args[0]) >= 0)
	})
}

func needEnd(end Value, action string) {
	if end == nil {
		badRange("cannot %s", action)
	}
}

func showRange(r *Range, show func(Value) string) Value {
	dots := ".."
	if r.Exclusive {
		dots = "..."
	}
	return interp.NewString(show(r.From) + dots + show(r.To))
}

// reaches reports whether v comes no later than the end of r.
func reaches(vm *VM, r *Range, v Value) bool {
	if r.To == nil {
		return true
	}
	order, ordered := tryCompare(vm, v, r.To)
	return ordered && (order < 0 || order == 0 && !r.Exclusive)
}

func covers(vm *VM, r *Range, v Value) bool {
	return (r.From == nil || reaches(vm, &Range{To: v}, r.From) && v != nil) && reaches(vm, r, v)
}

func coversRange(c Call, inner *Range) bool {
	switch r := rng(c); {
	case r.To != nil && inner.To == nil, r.From != nil && inner.From == nil:
		return false
	case inner.From != nil && (!reaches(c.VM, inner, inner.From) || !covers(c.VM, r, inner.From)):
		return false
	case reaches(c.VM, &Range{To: r.To, Exclusive: r.Exclusive && !inner.Exclusive}, inner.To):
		return true
	case !inner.Exclusive || r.Exclusive || isFloat(inner.From) || isFloat(inner.To):
		return false
	default:
		return reaches(c.VM, r, c.Send(inner, "max"))
	}
}

func rangeMin(c Call) Value {
	r := rng(c)
	needEnd(r.From, "get the minimum of beginless range")
	switch {
	case c.Block != nil:
		needEnd(r.To, "get the minimum of endless range with custom comparison method")
		return extreme(c, least, false)
	case len(c.Args) == 1:
		return first(c)
	case reaches(c.VM, r, r.From):
		return r.From
	}
	return nil
}

func rangeMax(c Call) Value {
	r := rng(c)
	needEnd(r.To, "get the maximum of endless range")
	switch {
	case c.Block != nil || len(c.Args) == 1 || r.Exclusive && !isNumber(r.To):
		needEnd(r.From, "get the maximum of beginless range with custom comparison method")
		return extreme(c, greatest, false)
	case r.From != nil && Compare(c.VM, r.From, r.To) > 0:
		return nil
	case !r.Exclusive:
		return r.To
	case !isInteger(r.To):
		badType("cannot exclude non Integer end value")
	case c.Equal(r.From, r.To):
		return nil
	case !isInteger(r.From):
		badType("cannot exclude end value with non Integer begin value")
	}
	return subtraction.apply(c.VM, r.To, Int(1))
}

func rangeSize(c Call) Value {
	switch r := rng(c); {
	case r.From == nil, isNumber(r.From) && (r.To == nil || r.To == Float(math.Inf(1))):
		return Float(math.Inf(1))
	case !isNumber(r.From) || !isNumber(r.To):
		return nil
	case isFloat(r.From) || isFloat(r.To):
		size := 0
		walkFloats(c.VM, r, 1, func(Value) bool { size++; return true })
		return Int(size)
	case !reaches(c.VM, r, r.From):
		return Int(0)
	case r.Exclusive:
		return subtraction.apply(c.VM, r.To, r.From)
	default:
		return addition.apply(c.VM, subtraction.apply(c.VM, r.To, r.From), Int(1))
	}
}

func rangeStep(c Call) Value {
	var step Value = Int(1)
	if len(c.Args) == 1 {
		step = c.Args[0]
	}
	r := rng(c)
	switch {
	case !isNumber(step) || toFloat(step) < 0: // Ruby refuses a negative step with a block, and allows it without
		return c.Unsupported()
	case toFloat(step) == 0:
		badArgument("step can't be 0")
	case isNumber(r.From) && (r.To == nil || isNumber(r.To)):
		walkNumbers(c.VM, r, step, yielding(c))
		return c.Self
	}
	if isFloat(step) {
		return c.Unsupported()
	}
	every, index := c.ToInt(step), 0
	for element := range elements(c) {
		if index%every == 0 {
			c.Yield(element)
		}
		index++
	}
	return c.Self
}

func walkRange(vm *VM, r *Range, next func(Value) bool) {
	switch from := r.From.(type) {
	case Int, *interp.Bignum:
		walkIntegers(vm, r, Int(1), next)
		return
	case *String:
		if to, isString := r.To.(*String); isString {
			walkStrings(vm, from, to.Text(), r.Exclusive, next)
			return
		}
	case Symbol:
		if to, isSymbol := r.To.(Symbol); isSymbol {
			walkStrings(vm, asciiString(string(from)), string(to), r.Exclusive, func(name Value) bool { return next(Symbol(vm.ToS(name))) })
			return
		}
	}
	if !vm.RespondTo(r.From, "succ") {
		badType("can't iterate from %s", className(r.From))
	}
	for current := r.From; reaches(vm, r, current) && next(current); current = vm.Send(current, "succ") {
		if r.To != nil && Compare(vm, current, r.To) == 0 {
			return // the last value may have no successor
		}
	}
}

// walkStrings is String#upto, which counts single characters by code and plain numbers by value.
func walkStrings(vm *VM, start *String, to string, exclusive bool, next func(Value) bool) {
	from := start.Text()
	if len(from) == 1 && len(to) == 1 && from[0] < 0x80 && to[0] < 0x80 {
		codes := &Range{From: Int(from[0]), To: Int(to[0]), Exclusive: exclusive}
		walkIntegers(vm, codes, Int(1), func(code Value) bool { return next(character(code, start.Encoding())) })
		return
	}
	if low, high := plainNumber(from), plainNumber(to); low != nil && high != nil {
		numbers := &Range{From: low, To: high, Exclusive: exclusive}
		walkIntegers(vm, numbers, Int(1), func(n Value) bool { return next(like(start, vm.ToS(n))) })
		return
	}
	if order := strings.Compare(from, to); order > 0 || order == 0 && exclusive {
		return
	}
	for current, after := from, successor(vm, to); current != after; {
		vm.Budget.Tick()
		if !next(like(start, current)) || current == to {
			return
		}
		if current = successor(vm, current); exclusive && current == to || len(current) > len(to) || current == "" {
			return
		}
	}
}

// plainNumber returns the number that text spells without sign or leading zeros, or nil.
func plainNumber(text string) Value {
	if n, err := strconv.Atoi(text); err == nil && n >= 0 && strconv.Itoa(n) == text {
		return Int(n)
	}
	return nil
}
