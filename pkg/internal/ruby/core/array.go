package core

import (
	"cmp"
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
)

func arr(c Call) *Array { return c.Self.(*Array) }

func init() {
	class := interp.ArrayClass
	class.DefSingleton("new", 0, 2, newArray)
	class.DefSingleton("[]", 0, many, func(c Call) Value {
		builtinOnly(c)
		return interp.ArrayOf(c.Args...)
	})
	class.DefSingleton("try_convert", 1, 1, func(c Call) Value {
		array, _ := c.TryAry(c.Args[0])
		return orNil(array)
	})

	def := class.Def
	def("to_a to_ary deconstruct", 0, 0, itself)
	def("length size", 0, 0, func(c Call) Value { return Int(arr(c).Len()) })
	def("empty?", 0, 0, func(c Call) Value { return Bool(arr(c).Len() == 0) })
	def("==", 1, 1, equals)
	def("<=>", 1, 1, compareArrays)
	def("inspect to_s", 0, 0, inspectArray)
	def("join", 0, 1, func(c Call) Value { return join(c.VM, arr(c), c.Arg(0)) })

	def("[] slice", 1, 2, arrayIndex)
	def("at", 1, 1, func(c Call) Value { return at(arr(c), c.Int(0)) })
	def("dig", 1, many, func(c Call) Value { return dig(c, at(arr(c), c.Int(0))) })
	def("fetch", 1, 2, arrayFetch)
	def("values_at", 0, many, func(c Call) Value { return valuesAt(c.VM, arr(c), c.Args) })
	def("first", 0, 1, func(c Call) Value { return edge(c, false) })
	def("last", 0, 1, func(c Call) Value { return edge(c, true) })
	def("index", 0, 1, findIndex)
	def("rindex", 0, 1, lastIndex)
	def("assoc", 1, 1, func(c Call) Value { return assoc(c, 0) })
	def("rassoc", 1, 1, func(c Call) Value { return assoc(c, 1) })
	def("bsearch", 0, 0, Enumerating(func(c Call) Value { return arr(c).At(searchArray(c)) }))
	def("bsearch_index", 0, 0, Enumerating(func(c Call) Value { return indexOrNil(searchArray(c)) }))

	def("each", 0, 0, Enumerating(func(c Call) Value {
		for array, i := arr(c), 0; i < array.Len(); i++ {
			c.Yield(array.At(i))
		}
		return c.Self
	}))
	def("each_index", 0, 0, Enumerating(func(c Call) Value {
		for i := 0; i < arr(c).Len(); i++ {
			c.Yield(Int(i))
		}
		return c.Self
	}))

	def("+", 1, 1, func(c Call) Value {
		other := c.ToAry(c.Args[0])
		c.Budget.Collection(arr(c).Len() + other.Len())
		return arr(c).Plus(other.Elems())
	})
	def("*", 1, 1, repeatArray)
	def("-", 1, 1, difference)
	def("difference", 0, many, difference)
	def("&", 1, 1, intersection)
	def("intersection", 0, many, intersection)
	def("intersect?", 1, 1, func(c Call) Value { return Bool(intersection(c).(*Array).Len() > 0) })
	def("|", 1, 1, union)
	def("union", 0, many, union)
	def("reverse", 0, 0, func(c Call) Value { return interp.NewArray(reversed(c)...) })
	def("rotate", 0, 1, func(c Call) Value { return interp.NewArray(rotated(c)...) })
	def("flatten", 0, 1, func(c Call) Value {
		list, _ := flattened(c)
		return interp.NewArray(list...)
	})
	def("transpose", 0, 0, transpose)
}

func equals(c Call) Value { return Bool(c.Equal(c.Self, c.Args[0])) }

func newArray(c Call) Value {
	builtinOnly(c)
	if len(c.Args) == 0 {
		return interp.NewArray()
	}
	if model, isArray := c.TryAry(c.Args[0]); isArray && len(c.Args) == 1 {
		return interp.NewArray(grow(c.VM, nil, model.Elems()...)...)
	}
	size := countArg(c, "negative array size")
	c.Budget.Collection(size)
	list := slices.Repeat([]Value{c.Arg(1)}, size)
	for i := 0; c.Block != nil && i < size; i++ {
		list[i] = c.Yield(Int(i))
	}
	return interp.NewArray(list...)
}

// at is array[index], where a negative index counts from the end.
func at(array *Array, index int) Value {
	if index < 0 {
		index += array.Len()
	}
	return array.At(index)
}

func subarray(vm *VM, array *Array, w window) *Array {
	return interp.NewArray(grow(vm, nil, array.Elems()[w.start:w.end()]...)...)
}

func arrayIndex(c Call) Value { return indexArray(c.VM, arr(c), c.Args) }

func indexArray(vm *VM, array *Array, args []Value) Value {
	switch w, single, valid := windowOf(vm, args, array.Len()); {
	case !valid:
		return nil
	case single:
		return array.At(w.start)
	default:
		return subarray(vm, array, w)
	}
}

func arrayFetch(c Call) Value {
	switch index, size := c.Int(0), arr(c).Len(); {
	case index >= -size && index < size:
		return at(arr(c), index)
	case c.Block != nil:
		return c.Yield(c.Args[0])
	case len(c.Args) == 1:
		badIndex("index %d outside of array bounds: %d...%d", index, -size, size)
	}
	return c.Args[1]
}

func valuesAt(vm *VM, array *Array, selectors []Value) Value {
	var list []Value
	for _, selector := range selectors {
		r, isRange := selector.(*Range)
		if !isRange {
			list = append(list, at(array, vm.ToInt(selector)))
			continue
		}
		w := mustUnclipped(vm, r, array.Len())
		vm.Budget.Collection(len(list) + w.count)
		for i := range w.count {
			list = append(list, array.At(w.start+i))
		}
	}
	return interp.NewArray(list...)
}

func mustUnclipped(vm *VM, r *Range, size int) window {
	w, valid := unclipped(vm, r, size)
	if !valid {
		badRange("%s out of range", vm.Inspect(r))
	}
	return w
}

// edgeWindow is the part that first, last, shift and pop mean.
func edgeWindow(c Call, atEnd bool) window {
	size, count := arr(c).Len(), 1
	if len(c.Args) == 1 {
		count = countArg(c, "negative array size")
	}
	count = min(count, size)
	if atEnd {
		return window{size - count, count}
	}
	return window{0, count}
}

func edge(c Call, atEnd bool) Value {
	w := edgeWindow(c, atEnd)
	if len(c.Args) == 0 {
		return arr(c).At(w.start)
	}
	return subarray(c.VM, arr(c), w)
}

func lastIndex(c Call) Value {
	if len(c.Args) == 0 && c.Block == nil {
		return enumeratorFor(c)
	}
	for i := arr(c).Len() - 1; i >= 0; i = min(i, arr(c).Len()) - 1 {
		if element := arr(c).At(i); len(c.Args) == 1 && c.Equal(element, c.Args[0]) || len(c.Args) == 0 && truthy(c.Yield(element)) {
			return Int(i)
		}
	}
	return nil
}

// assoc finds the first element that is an array with the argument in the given column.
func assoc(c Call, column int) Value {
	for element := range elements(c) {
		if row, isArray := element.(*Array); isArray && row.Len() > column && c.Equal(row.At(column), c.Args[0]) {
			return row
		}
	}
	return nil
}

func searchArray(c Call) int {
	found := -1
	for low, high := 0, arr(c).Len(); low < high; {
		middle := low + (high-low)/2
		verdict := c.Yield(arr(c).At(middle))
		direction := 1
		switch {
		case verdict == interp.True:
			found, direction = middle, -1
		case isNumber(verdict):
			direction = signOf(c.VM, verdict)
		case truthy(verdict):
			badType("wrong argument type %s (must be numeric, true, false or nil)", className(verdict))
		}
		switch direction {
		case 0:
			return middle
		case 1:
			low = middle + 1
		default:
			high = middle
		}
	}
	return found
}

func compareArrays(c Call) Value {
	array := arr(c)
	other, isArray := c.TryAry(c.Args[0])
	if !isArray {
		return nil
	}
	for i := 0; array != other && i < array.Len() && i < other.Len(); i++ {
		if order, known := compareAlike(array.At(i), other.At(i)); known {
			if order != 0 {
				return Int(order)
			}
		} else if order := c.Send(array.At(i), "<=>", other.At(i)); order != Int(0) {
			return order
		}
	}
	return Int(cmp.Compare(array.Len(), other.Len()))
}

func repeatArray(c Call) Value {
	if separator, isString := c.TryStr(c.Args[0]); isString {
		return join(c.VM, arr(c), separator)
	}
	times := countArg(c, "negative argument")
	c.Budget.Collection(product(arr(c).Len(), times))
	return interp.NewArray(slices.Repeat(arr(c).Elems(), times)...)
}

// keepMembers keeps the elements of list that are in other, or those that are not.
func keepMembers(vm *VM, list []Value, other Value, wanted bool) []Value {
	members := vm.ToAry(other).Elems()
	vm.Budget.Collection(len(members))
	set := interp.NewHash(len(members))
	for _, member := range members {
		set.Set(member, nil)
	}
	return slices.DeleteFunc(list, func(v Value) bool { return set.Has(v) != wanted })
}

func difference(c Call) Value {
	list := collect(c)
	for _, other := range c.Args {
		list = keepMembers(c.VM, list, other, false)
	}
	return interp.NewArray(list...)
}

func intersection(c Call) Value {
	c.Block = nil
	if len(c.Args) == 0 {
		return interp.NewArray(collect(c)...)
	}
	list := distinct(c)
	for _, other := range c.Args {
		list = keepMembers(c.VM, list, other, true)
	}
	return interp.NewArray(list...)
}

func union(c Call) Value {
	list := collect(c)
	for _, other := range c.Args {
		list = grow(c.VM, list, c.ToAry(other).Elems()...)
	}
	c.Self, c.Block = interp.NewArray(list...), nil
	return interp.NewArray(distinct(c)...)
}

func reversed(c Call) []Value {
	list := collect(c)
	slices.Reverse(list)
	return list
}

func rotated(c Call) []Value {
	by, list := intOr(c, 0, 1), arr(c).Elems()
	if len(list) == 0 {
		return nil
	}
	by = (by%len(list) + len(list)) % len(list)
	c.Budget.Collection(len(list))
	return slices.Concat(list[by:], list[:by])
}

func flattened(c Call) (list []Value, changed bool) {
	levels := -1
	if c.Arg(0) != nil {
		levels = c.Int(0)
	}
	list = roomFor(c)
	var walk func(array *Array, open []*Array)
	walk = func(array *Array, open []*Array) {
		if levels < 0 && slices.Contains(open, array) {
			badArgument("tried to flatten recursive array")
		}
		budget.CheckNesting(len(open))
		for _, element := range array.Elems() {
			c.Budget.Tick()
			if len(open) != levels {
				if nested, isArray := c.TryAry(element); isArray {
					changed = true
					walk(nested, append(open, array))
					continue
				}
			}
			list = grow(c.VM, list, element)
		}
	}
	walk(arr(c), nil)
	return list, changed
}

func transpose(c Call) Value {
	var columns []Value
	for i, element := range arr(c).Elems() {
		row := c.ToAry(element).Elems()
		if i == 0 {
			c.Budget.Collection(product(len(row), arr(c).Len()))
			for range row {
				columns = append(columns, interp.NewArray())
			}
		}
		if len(row) != len(columns) {
			badIndex("element size differs (%d should be %d)", len(row), len(columns))
		}
		for j, cell := range row {
			columns[j].(*Array).Push(cell)
		}
	}
	return interp.NewArray(columns...)
}
