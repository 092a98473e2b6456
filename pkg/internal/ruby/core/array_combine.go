package core

import (
	"slices"

	"troupe/pkg/internal/ruby/interp"
)

func init() {
	def := interp.ArrayClass.Def
	def("product", 0, many, arrayProduct)
	def("combination", 1, 1, arranging(func(chosen []int, next int) bool { return len(chosen) == 0 || next > chosen[len(chosen)-1] }))
	def("repeated_combination", 1, 1, arranging(func(chosen []int, next int) bool { return len(chosen) == 0 || next >= chosen[len(chosen)-1] }))
	def("permutation", 0, 1, arranging(func(chosen []int, next int) bool { return !slices.Contains(chosen, next) }))
	def("repeated_permutation", 1, 1, arranging(func([]int, int) bool { return true }))
}

// arranging makes a method that yields, in order, each list of elements whose indexes are allowed.
func arranging(allowed func(chosen []int, next int) bool) interp.Func {
	return Enumerating(func(c Call) Value {
		list := collect(c)
		size := len(list)
		if c.Arg(0) != nil || c.Name() != "permutation" {
			size = c.Int(0)
		}
		if size >= 0 {
			c.Budget.Collection(size)
			choose(c.VM, slices.Repeat([][]Value{list}, size), nil, allowed, func(row *Array) { c.Yield(row) })
		}
		return c.Self
	})
}

// choose emits every allowed way to take one element from each column.
func choose(vm *VM, columns [][]Value, chosen []int, allowed func(chosen []int, next int) bool, emit func(row *Array)) {
	if len(chosen) == len(columns) {
		row := make([]Value, len(chosen))
		for i, index := range chosen {
			row[i] = columns[i][index]
		}
		emit(interp.NewArray(row...))
		return
	}
	vm.Budget.Enter()
	for next := range columns[len(chosen)] {
		if allowed(chosen, next) {
			choose(vm, columns, append(chosen, next), allowed, emit)
		}
	}
	vm.Budget.Leave()
}

func arrayProduct(c Call) Value {
	columns := [][]Value{collect(c)}
	for _, other := range c.Args {
		columns = append(columns, slices.Clone(c.ToAry(other).Elems()))
	}
	var rows []Value
	choose(c.VM, columns, nil, func([]int, int) bool { return true }, func(row *Array) {
		if c.Block != nil {
			c.Yield(row)
			return
		}
		c.Budget.GrowCollection(len(rows), len(columns)+1)
		rows = append(rows, row)
	})
	if c.Block != nil {
		return c.Self
	}
	return interp.NewArray(rows...)
}
