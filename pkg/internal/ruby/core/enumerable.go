package core

import (
	"iter"
	"math"
	"slices"

	"troupe/pkg/internal/ruby/interp"
)

// Arrays, hashes and ranges inherit most of these: yields walks them without calling each.
func init() {
	def := interp.EnumerableModule.Def
	def("to_a entries", 0, many, func(c Call) Value {
		if len(c.Args) > 0 {
			return c.Unsupported()
		}
		return interp.NewArray(collect(c)...)
	})
	def("to_h", 0, 0, toHash)
	def("map collect", 0, 0, listing(mapped))
	def("flat_map collect_concat", 0, 0, listing(flatMap))
	def("select filter find_all", 0, 0, listing(func(c Call) []Value { return filtered(c, true) }))
	def("reject", 0, 0, listing(func(c Call) []Value { return filtered(c, false) }))
	def("filter_map", 0, 0, listing(func(c Call) []Value {
		return slices.DeleteFunc(mapped(c), func(v Value) bool { return !truthy(v) })
	}))
	def("compact", 0, 0, func(c Call) Value { return interp.NewArray(compacted(c)...) })
	def("uniq", 0, 0, func(c Call) Value { return interp.NewArray(distinct(c)...) })
	def("grep", 1, 1, func(c Call) Value { return grep(c, true) })
	def("grep_v", 1, 1, func(c Call) Value { return grep(c, false) })
	def("find detect", 0, 1, Enumerating(find))
	def("find_index", 0, 1, findIndex)
	def("include? member?", 1, 1, func(c Call) Value { return Bool(indexOf(c.VM, c.Self, c.Args[0]) >= 0) })
	def("count", 0, 1, count)
	def("all?", 0, 1, func(c Call) Value { return Bool(countUpTo(c, false, 1) == 0) })
	def("any?", 0, 1, func(c Call) Value { return Bool(countUpTo(c, true, 1) == 1) })
	def("none?", 0, 1, func(c Call) Value { return Bool(countUpTo(c, true, 1) == 0) })
	def("one?", 0, 1, func(c Call) Value { return Bool(countUpTo(c, true, 2) == 1) })
	def("inject reduce", 0, 2, inject)
	def("sum", 0, 1, sum)

	def("first", 0, 1, first)
	def("take", 1, 1, first)
	def("drop", 1, 1, func(c Call) Value {
		dropped, list := countArg(c, "attempt to drop negative size"), collect(c)
		return interp.NewArray(list[min(dropped, len(list)):]...)
	})
	def("take_while", 0, 0, listing(takeWhile))
	def("drop_while", 0, 0, listing(dropWhile))

	def("sort", 0, 0, func(c Call) Value { return interp.NewArray(sorted(c)...) })
	def("sort_by", 0, 0, listing(sortedBy))
	def("min", 0, 1, func(c Call) Value { return extreme(c, least, false) })
	def("max", 0, 1, func(c Call) Value { return extreme(c, greatest, false) })
	def("min_by", 0, 1, Enumerating(func(c Call) Value { return extreme(c, least, true) }))
	def("max_by", 0, 1, Enumerating(func(c Call) Value { return extreme(c, greatest, true) }))
	def("minmax", 0, 0, minmax)
	def("minmax_by", 0, 0, Enumerating(minmaxBy))

	def("each_with_index", 0, 0, Enumerating(eachWithIndex))
	def("each_with_object", 1, 1, Enumerating(eachWithObject))
	def("each_entry", 0, 0, Enumerating(each))
	def("reverse_each", 0, 0, Enumerating(func(c Call) Value {
		for _, element := range slices.Backward(collect(c)) {
			c.Yield(element)
		}
		return c.Self
	}))
	def("cycle", 0, 1, Enumerating(cycle))
}

func each(c Call) Value {
	for element := range elements(c) {
		c.Yield(element)
	}
	return c.Self
}

func eachWithIndex(c Call) Value {
	index := 0
	for element := range elements(c) {
		c.Yield(element, Int(index))
		index++
	}
	return c.Self
}

func eachWithObject(c Call) Value {
	for element := range elements(c) {
		c.Yield(element, c.Args[0])
	}
	return c.Args[0]
}

func cycle(c Call) Value {
	rounds := math.MaxInt
	if c.Arg(0) != nil {
		rounds = c.Int(0)
	}
	list, isArray := c.Self.(*Array)
	if !isArray && rounds > 0 {
		list = interp.NewArray()
		for element := range elements(c) {
			list.Push(element)
			c.Yield(element)
		}
		rounds--
	}
	for c.Self = list; rounds > 0 && list.Len() > 0; rounds-- {
		each(c)
	}
	return nil
}

func mapped(c Call) []Value {
	list := roomFor(c)
	for _, result := range results(c) {
		list = grow(c.VM, list, result)
	}
	return list
}

func flatMap(c Call) (list []Value) {
	for _, result := range results(c) {
		if array, isArray := c.TryAry(result); isArray {
			list = grow(c.VM, list, array.Elems()...)
		} else {
			list = grow(c.VM, list, result)
		}
	}
	return list
}

func filtered(c Call, wanted bool) (list []Value) {
	for element := range elements(c) {
		if truthy(c.Yield(element)) == wanted {
			list = grow(c.VM, list, element)
		}
	}
	return list
}

func compacted(c Call) []Value {
	return slices.DeleteFunc(collect(c), func(v Value) bool { return v == nil })
}

func distinct(c Call) []Value {
	if array, isArray := c.Self.(*Array); isArray && array.Len() < 2 {
		return collect(c)
	}
	list := roomFor(c)
	seen := interp.NewHash(cap(list))
	for element, key := range results(c) {
		if !seen.Has(key) {
			store(c.VM, seen, key, nil)
			list = append(list, element)
		}
	}
	return list
}

func grep(c Call, wanted bool) Value {
	var list []Value
	if c.Block == nil {
		defer c.SaveLastMatch()()
	}
	for element := range elements(c) {
		if c.CaseEqual(c.Args[0], element) != wanted {
			continue
		}
		if c.Block != nil {
			element = c.Yield(element)
		}
		list = grow(c.VM, list, element)
	}
	return interp.NewArray(list...)
}

func find(c Call) Value {
	for element := range elements(c) {
		if truthy(c.Yield(element)) {
			return element
		}
	}
	if c.Arg(0) != nil {
		return c.Send(c.Args[0], "call")
	}
	return nil
}

func indexOf(vm *VM, source, wanted Value) int {
	index := 0
	for element := range Each(vm, source) {
		if vm.Equal(element, wanted) {
			return index
		}
		index++
	}
	return -1
}

func findIndex(c Call) Value {
	if len(c.Args) == 1 {
		return indexOrNil(indexOf(c.VM, c.Self, c.Args[0]))
	}
	if c.Block == nil {
		return enumeratorFor(c)
	}
	index := 0
	for _, result := range results(c) {
		if truthy(result) {
			return Int(index)
		}
		index++
	}
	return nil
}

func count(c Call) Value {
	if len(c.Args) == 0 && c.Block != nil {
		return Int(countUpTo(c, true, math.MaxInt))
	}
	if sized, known := c.Self.(interface{ Len() int }); known && len(c.Args) == 0 {
		return Int(sized.Len())
	}
	total := 0
	for element := range elements(c) {
		if len(c.Args) == 0 || c.Equal(element, c.Args[0]) {
			total++
		}
	}
	return Int(total)
}

// countUpTo counts the elements whose test, by pattern, block or truth, comes out as wanted.
func countUpTo(c Call, wanted bool, enough int) (total int) {
	if len(c.Args) == 1 {
		c.Block = nil
	}
	for element, result := range results(c) {
		if len(c.Args) == 1 {
			result = Bool(c.CaseEqual(c.Args[0], element))
		}
		if truthy(result) == wanted {
			total++
			if total == enough {
				break
			}
		}
	}
	return total
}

func inject(c Call) Value {
	combine := func(total, element Value) Value { return c.Yield(total, element) }
	initial := c.Args
	if len(initial) == 2 || len(initial) == 1 && c.Block == nil {
		operator := interp.SymbolProc(c.ToName(initial[len(initial)-1]))
		combine = func(total, element Value) Value { return c.CallProc(operator, total, element) }
		initial = initial[:len(initial)-1]
	}
	total, started := packed(initial), len(initial) == 1
	for element := range elements(c) {
		if started {
			element = combine(total, element)
		}
		total, started = element, true
	}
	return total
}

// sum compensates for the rounding of floats, by Kahan and Babuška's method, as Ruby does.
func sum(c Call) Value {
	var total Value = Int(0)
	if len(c.Args) == 1 {
		total = c.Args[0]
	}
	lost := 0.0
	for element := range elements(c) {
		if c.Block != nil {
			element = c.Yield(element)
		}
		next := c.Send(total, "+", element)
		if rounded, isFloat := next.(Float); isFloat && isNumber(total) && isNumber(element) && isFinite(float64(rounded)) {
			larger, smaller := toFloat(total), toFloat(element)
			if math.Abs(larger) < math.Abs(smaller) {
				larger, smaller = smaller, larger
			}
			lost += larger - float64(rounded) + smaller
		}
		total = next
	}
	if rounded, isFloat := total.(Float); isFloat {
		return rounded + Float(lost)
	}
	return total
}

func first(c Call) Value {
	if len(c.Args) == 0 {
		return packed(take(c.VM, c.Self, 1))
	}
	return interp.NewArray(take(c.VM, c.Self, countArg(c, "attempt to take negative size"))...)
}

func takeWhile(c Call) (list []Value) {
	for element, result := range results(c) {
		if !truthy(result) {
			break
		}
		list = grow(c.VM, list, element)
	}
	return list
}

func dropWhile(c Call) (list []Value) {
	for element := range elements(c) {
		if list != nil || !truthy(c.Yield(element)) {
			list = grow(c.VM, list, element)
		}
	}
	return list
}

func minmaxBy(c Call) Value {
	var low, high *ranked
	for element := range elements(c) {
		next := &ranked{element, c.Yield(element)}
		if low == nil || Compare(c.VM, next.key, low.key) < 0 {
			low = next
		}
		if high == nil || Compare(c.VM, next.key, high.key) > 0 {
			high = next
		}
	}
	if low == nil {
		return pair(nil, nil)
	}
	return pair(low.element, high.element)
}

func toHash(c Call) Value {
	return hashOfPairs(c, results(c))
}

func hashOfPairs(c Call, pairs iter.Seq2[Value, Value]) *Hash {
	_, numbered := c.Self.(*Array)
	hash, index := interp.NewHash(0), 0
	for _, result := range pairs {
		switch entry, isArray := c.TryAry(result); {
		case !isArray && numbered:
			badType("wrong element type %s at %d (expected array)", className(result), index)
		case !isArray:
			badType("wrong element type %s (expected array)", className(result))
		case entry.Len() != 2 && numbered:
			badArgument("wrong array length at %d (expected 2, was %d)", index, entry.Len())
		case entry.Len() != 2:
			badArgument("element has wrong array length (expected 2, was %d)", entry.Len())
		default:
			store(c.VM, hash, entry.At(0), entry.At(1))
		}
		index++
	}
	return hash
}
