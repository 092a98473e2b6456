package core

import (
	"slices"

	"troupe/pkg/internal/ruby/interp"
)

func init() {
	def := interp.ArrayClass.Def
	def("<<", 1, 1, pushArguments)
	def("push append", 0, many, pushArguments)
	def("unshift prepend", 0, many, func(c Call) Value { return splice(c, window{}, c.Args) })
	def("insert", 1, many, insert)
	def("concat", 0, many, func(c Call) Value {
		var added []Value
		for _, other := range c.Args {
			added = grow(c.VM, added, c.ToAry(other).Elems()...)
		}
		return splice(c, window{start: arr(c).Len()}, added)
	})
	def("[]=", 2, 3, assignElements)
	def("fill", 0, 3, fill)
	def("pop", 0, 1, func(c Call) Value { return removeEdge(c, true) })
	def("shift", 0, 1, func(c Call) Value { return removeEdge(c, false) })
	def("slice!", 1, 2, removeSlice)
	def("delete_at", 1, 1, func(c Call) Value {
		c.Args[0] = Int(c.Int(0))
		if c.Int(0) >= arr(c).Len() || c.Int(0) < -arr(c).Len() {
			return nil
		}
		return removeSlice(c)
	})
	def("delete", 1, 1, deleteEqual)

	def("clear", 0, 0, rewriting(func(Call) []Value { return nil }))
	def("replace", 1, 1, rewriting(func(c Call) []Value { return grow(c.VM, nil, c.ToAry(c.Args[0]).Elems()...) }))
	def("reverse!", 0, 0, rewriting(reversed))
	def("rotate!", 0, 1, rewriting(rotated))
	def("sort!", 0, 0, rewriting(sorted))
	def("sort_by!", 0, 0, Enumerating(rewriting(sortedBy)))
	def("map! collect!", 0, 0, Enumerating(mapInPlace))
	def("compact!", 0, 0, shrinking(rewriting(compacted)))
	def("uniq!", 0, 0, shrinking(rewriting(distinct)))
	def("keep_if", 0, 0, Enumerating(filterInPlace(true)))
	def("delete_if", 0, 0, Enumerating(filterInPlace(false)))
	def("select! filter!", 0, 0, Enumerating(shrinking(filterInPlace(true))))
	def("reject!", 0, 0, Enumerating(shrinking(filterInPlace(false))))
	def("flatten!", 0, 1, func(c Call) Value {
		arr(c).CheckFrozen()
		list, changed := flattened(c)
		if changed {
			arr(c).Replace(list)
		}
		return selfIf(c, changed)
	})
}

func push(vm *VM, array *Array, values ...Value) {
	vm.Budget.GrowCollection(array.Len()+len(values), len(values))
	array.Push(values...)
}

func pushArguments(c Call) Value {
	arr(c).CheckFrozen()
	if len(c.Args) > 0 {
		push(c.VM, arr(c), c.Args...)
	}
	return c.Self
}

// rewriting makes a method that replaces the elements. An array that ends up
// the same is not marked as changed, which spares its origin a copy.
func rewriting(elements func(c Call) []Value) interp.Func {
	return func(c Call) Value {
		arr(c).CheckFrozen()
		if list := elements(c); !slices.Equal(list, arr(c).Elems()) {
			arr(c).Replace(list)
		}
		return c.Self
	}
}

// shrinking makes a method of an array or a hash give nil if it removes nothing.
func shrinking(method interp.Func) interp.Func {
	return func(c Call) Value {
		collection := c.Self.(interface{ Len() int })
		before := collection.Len()
		method(c)
		return selfIf(c, collection.Len() != before)
	}
}

// splice puts values in the place of w, which may reach or start beyond the end.
func splice(c Call, w window, values []Value) Value {
	array := arr(c)
	array.CheckFrozen()
	gap := max(w.start-array.Len(), 0)
	removed := min(w.count, array.Len()+gap-w.start)
	if gap == 0 && removed == 0 && len(values) == 0 {
		return array
	}
	c.Budget.GrowCollection(array.Len()+gap+len(values), gap+len(values))
	list := append(array.Edit(), make([]Value, gap)...)
	switch {
	case w.start == 0 && len(values) == 0:
		array.Shift(removed)
	case w.start == 0 && removed == 0:
		array.Prepend(values)
	default:
		array.Replace(slices.Replace(list, w.start, w.start+removed, values...))
	}
	return array
}

// fromStart resolves an index that may be negative, for a change. reach is 1 if -1 means the end itself.
func fromStart(index, size, reach int) int {
	if index >= 0 {
		return index
	}
	if index < -size-reach {
		badIndex("index %d too small for array; minimum: -%d", index, size+reach)
	}
	return index + size + reach
}

func insert(c Call) Value {
	index := c.Int(0)
	if len(c.Args) == 1 {
		index = 0
	}
	return splice(c, window{start: fromStart(index, arr(c).Len(), 1)}, c.Args[1:])
}

func assignElements(c Call) Value {
	array, assigned := arr(c), c.Args[len(c.Args)-1]
	array.CheckFrozen()
	var w window
	if r, isRange := c.Args[0].(*Range); isRange && len(c.Args) == 2 {
		w = mustUnclipped(c.VM, r, array.Len())
	} else if start := fromStart(c.Int(0), array.Len(), 0); len(c.Args) == 2 {
		c.Budget.GrowCollection(start, max(start+1-array.Len(), 0))
		array.Set(start, assigned)
		return assigned
	} else if w = (window{start: start, count: c.Int(1)}); w.count < 0 {
		badIndex("negative length (%d)", w.count)
	}
	values := []Value{assigned}
	if several, isArray := c.TryAry(assigned); isArray {
		values = slices.Clone(several.Elems())
	}
	splice(c, w, values)
	return assigned
}

func fill(c Call) Value {
	array, filler := arr(c), c.Arg(0)
	if c.Block == nil {
		if len(c.Args) == 0 {
			interp.RaiseArity(0, 1, 3)
		}
		c.Args = c.Args[1:]
	} else if len(c.Args) == 3 {
		interp.RaiseArity(3, 0, 2)
	}
	array.CheckFrozen()
	w := fillWindow(c, array.Len())
	if w.count < 0 || w.count == 0 && w.start <= array.Len() {
		return array
	}
	if w.count == 0 {
		return c.Unsupported() // Ruby pads the array for some forms of this
	}
	c.Budget.Collection(w.end())
	if w.end() > array.Len() {
		array.Set(w.end()-1, nil)
	}
	for i := w.start; i < w.end(); i++ {
		if c.Block != nil {
			filler = c.Yield(Int(i))
		}
		array.Set(i, filler)
	}
	return array
}

func fillWindow(c Call, size int) (w window) {
	if r, isRange := c.Arg(0).(*Range); isRange && len(c.Args) == 1 {
		return mustUnclipped(c.VM, r, size)
	}
	if c.Arg(0) != nil {
		if w.start = c.Int(0); w.start < 0 {
			w.start = max(w.start+size, 0)
		}
	}
	w.count = size - w.start
	if c.Arg(1) != nil {
		w.count = c.Int(1)
	}
	return w
}

func removeEdge(c Call, atEnd bool) Value {
	removed := edge(c, atEnd)
	splice(c, edgeWindow(c, atEnd), nil)
	return removed
}

func removeSlice(c Call) Value {
	removed := arrayIndex(c)
	w, _, valid := windowOf(c.VM, c.Args, arr(c).Len())
	if !valid {
		w = window{}
	}
	splice(c, w, nil)
	return removed
}

func deleteEqual(c Call) (found Value) {
	kept := slices.DeleteFunc(collect(c), func(element Value) bool {
		equal := c.Equal(element, c.Args[0])
		if equal {
			found = element
		}
		return equal
	})
	if len(kept) < arr(c).Len() {
		arr(c).Replace(kept)
	} else if c.Block != nil {
		return c.Yield(c.Args[0])
	}
	return found
}

func mapInPlace(c Call) Value {
	array := arr(c)
	array.CheckFrozen()
	for i := 0; i < array.Len(); i++ {
		if result := c.Yield(array.At(i)); result != array.At(i) {
			array.Set(i, result)
		}
	}
	return array
}

// filterInPlace keeps the verdicts so far even if the block breaks or raises, as Ruby does.
func filterInPlace(wanted bool) interp.Func {
	return func(c Call) Value {
		array := arr(c)
		array.CheckFrozen()
		judged, kept := 0, 0
		c.Ensure(func() {
			for ; judged < array.Len(); judged++ {
				if element := array.At(judged); truthy(c.Yield(element)) == wanted {
					if kept < judged {
						array.Set(kept, element)
					}
					kept++
				}
			}
		}, func() { splice(c, window{min(kept, array.Len()), judged - kept}, nil) })
		return array
	}
}
