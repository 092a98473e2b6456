package core

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	module := interp.ComparableModule
	defineOrdering(module, func(c Call) (int, bool) { return Compare(c.VM, c.Self, c.Args[0]), true })
	module.Def("==", 1, 1, func(c Call) Value {
		equal := c.Self == c.Args[0]
		if !equal {
			c.Visit("==", c.Self, func() {
				order, ordered := tryCompare(c.VM, c.Self, c.Args[0])
				equal = ordered && order == 0
			})
		}
		return Bool(equal)
	})
	module.Def("between?", 2, 2, func(c Call) Value {
		return Bool(Compare(c.VM, c.Self, c.Args[0]) >= 0 && Compare(c.VM, c.Self, c.Args[1]) <= 0)
	})
	module.Def("clamp", 1, 2, clamp)
}

// defineOrdering defines < and its kin, which are all false if order has no answer.
func defineOrdering(class *interp.Class, order func(c Call) (int, bool)) {
	for name, accepted := range map[string][2]int{"<": {-1, -1}, "<=": {-1, 0}, ">=": {0, 1}, ">": {1, 1}} {
		class.Def(name, 1, 1, func(c Call) Value {
			sign, ordered := order(c)
			return Bool(ordered && (sign == accepted[0] || sign == accepted[1]))
		})
	}
}

func clamp(c Call) Value {
	low, high := c.Args[0], c.Arg(1)
	if len(c.Args) == 1 {
		r, isRange := low.(*Range)
		if !isRange {
			badType("wrong argument type %s (expected Range)", interp.Describe(low))
		}
		if low, high = r.From, r.To; r.Exclusive && high != nil {
			badArgument("cannot clamp with an exclusive range")
		}
	}
	switch {
	case low != nil && high != nil && Compare(c.VM, low, high) > 0:
		badArgument("min argument must be smaller than max argument")
	case low != nil && Compare(c.VM, c.Self, low) < 0:
		return low
	case high != nil && Compare(c.VM, c.Self, high) > 0:
		return high
	}
	return c.Self
}

// Compare is Ruby's a <=> b as -1, 0 or 1. It raises if the two have no order.
func Compare(vm *VM, a, b Value) int {
	order, ordered := tryCompare(vm, a, b)
	if !ordered {
		comparisonFailed(vm, a, b)
	}
	return order
}

// compareAlike orders two integers or two strings.
func compareAlike(a, b Value) (order int, known bool) {
	switch a := a.(type) {
	case Int:
		if b, same := b.(Int); same {
			return cmp.Compare(a, b), true
		}
	case *String:
		if b, same := b.(*String); same {
			return compareStrings(a, b), true
		}
	}
	return 0, false
}

// compareStrings orders by bytes. The same bytes differ by their encodings, in Ruby's order of those.
func compareStrings(a, b *String) int {
	if order := strings.Compare(a.Text(), b.Text()); order != 0 || compatible(a, b) {
		return order
	}
	rank := [...]int{interp.Binary: 0, interp.UTF8: 1, interp.ASCII: 2}
	return cmp.Compare(rank[a.Encoding()], rank[b.Encoding()])
}

func tryCompare(vm *VM, a, b Value) (order int, ordered bool) {
	if order, known := compareAlike(a, b); known {
		return order, true
	}
	result := vm.Send(a, "<=>", b)
	if result == nil {
		return 0, false
	}
	return signOf(vm, result), true
}

// signOf reads the result of a comparison.
func signOf(vm *VM, result Value) int {
	if small, isInt := result.(Int); isInt {
		return cmp.Compare(small, 0)
	}
	if truthy(vm.Send(result, ">", Int(0))) {
		return 1
	}
	if truthy(vm.Send(result, "<", Int(0))) {
		return -1
	}
	return 0
}

func orderValue(order int, ordered bool) Value {
	if !ordered {
		return nil
	}
	return Int(order)
}

// operandName shows an immediate value itself, and anything else by its class.
func operandName(vm *VM, v Value) string {
	switch v.(type) {
	case nil, Bool, Int, Float, Symbol:
		return vm.Inspect(v)
	}
	return className(v)
}

func comparisonFailed(vm *VM, a, b Value) {
	badArgument("comparison of %s with %s failed", className(a), operandName(vm, b))
}

// comparator orders by the block of c if it has one, and else by <=>.
func comparator(c Call) func(a, b Value) int {
	return func(a, b Value) int {
		if c.Block == nil {
			c.Budget.Tick()
			return Compare(c.VM, a, b)
		}
		result := c.Yield(a, b)
		if result == nil {
			comparisonFailed(c.VM, a, b)
		}
		return signOf(c.VM, result)
	}
}

// A ranked element carries the key that it is ordered by.
type ranked struct{ element, key Value }

func sorted(c Call) []Value {
	list := collect(c)
	rubyfmt.Sort(list, comparator(c))
	return list
}

func sortedBy(c Call) []Value {
	ranking := make([]ranked, 0, sizeOf(c))
	for element := range elements(c) {
		c.Budget.GrowCollection(len(ranking), 2)
		ranking = append(ranking, ranked{element, c.Yield(element)})
	}
	rubyfmt.Sort(ranking, func(a, b ranked) int {
		c.Budget.Tick()
		return Compare(c.VM, a.key, b.key)
	})
	return elementsOf(ranking)
}

func elementsOf(ranking []ranked) []Value {
	list := make([]Value, len(ranking))
	for i := range ranking {
		list[i] = ranking[i].element
	}
	return list
}

// The directions in which extreme looks.
const (
	least    = -1
	greatest = 1
)

// extreme is min, max, min_by and max_by.
func extreme(c Call, direction int, byKey bool) Value {
	rank, compare := func(element Value) ranked { return ranked{element, element} }, comparator(c)
	if byKey {
		rank = func(element Value) ranked { return ranked{element, c.Yield(element)} }
		compare = func(a, b Value) int { return Compare(c.VM, a, b) }
	}
	if c.Arg(0) != nil {
		return extremes(c, c.Int(0), direction, rank, compare)
	}
	if _, isArray := c.Self.(*Array); isArray && c.Block == nil {
		compare = func(a, b Value) int { return -Compare(c.VM, b, a) } // shows in the message of a failure
	}
	var best ranked
	seen := false
	for element := range elements(c) {
		if next := rank(element); !seen || compare(next.key, best.key) == direction {
			best, seen = next, true
		}
	}
	return best.element
}

// extremes picks as Ruby does, by a quickselect whenever four times too many
// have gathered, because that decides which of several equals are chosen.
func extremes(c Call, count, direction int, rank func(Value) ranked, compare func(a, b Value) int) Value {
	if count < 0 {
		badArgument("negative size (%d)", count)
	}
	if count == 0 {
		return interp.NewArray()
	}
	before := func(a, b ranked) int { return -direction * compare(a.key, b.key) }
	var kept []ranked
	var limit *ranked
	for element := range elements(c) {
		if next := rank(element); limit == nil || before(next, *limit) < 0 {
			c.Budget.GrowCollection(len(kept), 2)
			if kept = append(kept, next); len(kept) == product(4, count) {
				limit, kept = new(quickselect(kept, count, before)), kept[:count]
			}
		}
	}
	if len(kept) > count {
		quickselect(kept, count, before)
		kept = kept[:count]
	}
	rubyfmt.Sort(kept, func(a, b ranked) int { return compare(a.key, b.key) })
	if direction == greatest {
		slices.Reverse(kept)
	}
	return interp.NewArray(elementsOf(kept)...)
}

// quickselect moves the first count elements, by the given order, to the front. It returns its last pivot.
func quickselect(list []ranked, count int, compare func(a, b ranked) int) ranked {
	swap := func(i, j int) { list[i], list[j] = list[j], list[i] }
	for left, right := 0, len(list)-1; ; {
		swap(left+(right-left)/2, right)
		smaller, equal := left, 1
		for i := left; i <= right-equal; {
			switch compare(list[i], list[right]) {
			case 0:
				swap(i, right-equal)
				equal++
				continue
			case -1:
				swap(i, smaller)
				smaller++
			}
			i++
		}
		for i := 0; i < equal && right-i > smaller+i; i++ {
			swap(smaller+i, right-i)
		}
		switch {
		case count < smaller:
			right = smaller - 1
		case count > smaller+equal:
			left = smaller + equal
		default:
			return list[smaller]
		}
	}
}

// minmax orders the elements in pairs first, as Ruby does.
func minmax(c Call) Value {
	if _, isArray := c.Self.(*Array); isArray && c.Block == nil {
		return pair(extreme(c, least, false), extreme(c, greatest, false))
	}
	compare := comparator(c)
	var low, high Value
	seen := false
	for couple := range slices.Chunk(collect(c), 2) {
		small, large := couple[0], couple[0]
		if len(couple) == 2 {
			switch compare(couple[0], couple[1]) {
			case least:
				large = couple[1]
			case greatest:
				small = couple[1]
			}
		}
		if !seen || compare(small, low) == least {
			low = small
		}
		if !seen || compare(large, high) == greatest {
			high = large
		}
		seen = true
	}
	return pair(low, high)
}
