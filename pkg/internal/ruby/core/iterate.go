package core

import (
	"iter"

	"troupe/pkg/internal/ruby/interp"
)

// yields iterates over what source.each yields. Several values at once come
// packed in an array, with spread set.
func yields(vm *VM, source Value, args ...Value) iter.Seq2[Value, bool] {
	return func(next func(element Value, spread bool) bool) {
		switch source := source.(type) {
		case *Array:
			for i := 0; i < source.Len() && next(source.At(i), false); i++ {
				vm.Budget.Tick()
			}
		case *Hash:
			for key, value := range source.All() {
				vm.Budget.Tick()
				if !next(pair(key, value), false) {
					return
				}
			}
		case *Range:
			walkRange(vm, source, func(element Value) bool { return next(element, false) })
		default:
			callEach(vm, source, args, next)
		}
	}
}

// callEach leaves each early by a throw, so that its ensure clauses run.
func callEach(vm *VM, source Value, args []Value, next func(element Value, spread bool) bool) {
	vm.SendBlock(vm.Main(), "catch", interp.NewProc(1, func(caught Call) Value {
		return vm.SendBlock(source, "each", interp.NewProc(-1, func(c Call) Value {
			if !next(packed(c.Args), len(c.Args) > 1) {
				vm.Send(vm.Main(), "throw", caught.Args[0])
			}
			return nil
		}), args...)
	}))
}

func packed(values []Value) Value {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	}
	return interp.ArrayOf(values...)
}

// Each iterates over the elements of any Enumerable.
func Each(vm *VM, source Value) iter.Seq[Value] {
	return func(next func(Value) bool) {
		yields(vm, source)(func(element Value, _ bool) bool { return next(element) })
	}
}

func elements(c Call) iter.Seq[Value] { return Each(c.VM, c.Self) }

// results pairs each element with what the block gives for it, or with itself
// if there is no block. Values that were yielded together reach the block apart.
func results(c Call) iter.Seq2[Value, Value] {
	return func(next func(element, result Value) bool) {
		_, isHash := c.Self.(*Hash)
		takesPairs := isHash && c.Block != nil && c.Block.Arity() > 1
		yields(c.VM, c.Self)(func(element Value, spread bool) bool {
			switch {
			case c.Block == nil:
				return next(element, element)
			case spread || takesPairs:
				return next(element, c.Yield(element.(*Array).Elems()...))
			}
			return next(element, c.Yield(element))
		})
	}
}

// collect returns the receiver's elements in a new slice.
func collect(c Call) []Value {
	if array, isArray := c.Self.(*Array); isArray {
		return grow(c.VM, nil, array.Elems()...)
	}
	list := roomFor(c)
	for element := range elements(c) {
		list = grow(c.VM, list, element)
	}
	return list
}

// roomFor returns an empty slice that fits the receiver's elements, if their number is known.
func roomFor(c Call) []Value {
	return make([]Value, 0, sizeOf(c))
}

// sizeOf returns the number of the receiver's elements, or 0 if that is unknown.
func sizeOf(c Call) int {
	switch self := c.Self.(type) {
	case *Array:
		return self.Len()
	case *Hash:
		return self.Len()
	}
	return 0
}

// take returns the first count elements of source, and reads no more.
func take(vm *VM, source Value, count int) (list []Value) {
	if count == 0 {
		return nil
	}
	for element := range Each(vm, source) {
		if list = grow(vm, list, element); len(list) == count {
			break
		}
	}
	return list
}

// Enumerating wraps a method that gives an Enumerator when it is called without a block.
func Enumerating(fn interp.Func) interp.Func {
	return func(c Call) Value {
		if c.Block == nil {
			return enumeratorFor(c)
		}
		return fn(c)
	}
}

// listing wraps a method that builds a new array under a block.
func listing(fn func(c Call) []Value) interp.Func {
	return Enumerating(func(c Call) Value { return interp.NewArray(fn(c)...) })
}
