// Package core adds the methods of Ruby's core classes to the interpreter: strings,
// symbols, numbers, collections, ranges, regular expressions and structs. Importing it is enough.
//
// Exceptions keep Ruby's wording, because code that rescues them can read it.
package core

import (
	"troupe/pkg/internal/ruby/interp"
)

// The interpreter's types, which nearly every line here names.
type (
	Value  = interp.Value
	Call   = interp.Call
	VM     = interp.VM
	Bool   = interp.Bool
	Int    = interp.Int
	Float  = interp.Float
	Symbol = interp.Symbol
	String = interp.String
	Array  = interp.Array
	Hash   = interp.Hash
	Range  = interp.Range
)

const many = interp.Many

func truthy(v Value) bool { return interp.Truthy(v) }

func badArgument(format string, args ...any) { interp.Raise(interp.ArgumentError, format, args...) }
func badType(format string, args ...any)     { interp.Raise(interp.TypeError, format, args...) }
func badIndex(format string, args ...any)    { interp.Raise(interp.IndexError, format, args...) }
func badRange(format string, args ...any)    { interp.Raise(interp.RangeError, format, args...) }

func className(v Value) string { return interp.ClassOf(v).Name() }

func itself(c Call) Value { return c.Self }

// constantly makes a method with a fixed answer.
func constantly(v Value) interp.Func { return func(Call) Value { return v } }

func asciiString(text string) *String { return interp.NewEncoded(text, interp.ASCII) }

func pair(a, b Value) *Array { return interp.ArrayOf(a, b) }

// orNil keeps a nil pointer from becoming a Value that is not nil.
func orNil[V interface {
	comparable
	Value
}](v V) Value {
	var none V
	if v == none {
		return nil
	}
	return v
}

// indexOrNil turns the -1 of a search into nil.
func indexOrNil(index int) Value {
	if index < 0 {
		return nil
	}
	return Int(index)
}

// selfIf is the result of the methods that give nil when they change nothing.
func selfIf(c Call, changed bool) Value {
	if changed {
		return c.Self
	}
	return nil
}

// intOr returns argument i as an int, or otherwise if there is none.
func intOr(c Call, i, otherwise int) int {
	if i < len(c.Args) {
		return c.Int(i)
	}
	return otherwise
}

// countArg returns the first argument, which must not be negative.
func countArg(c Call, complaint string) int {
	count := c.Int(0)
	if count < 0 {
		badArgument("%s", complaint)
	}
	return count
}

// grow appends to a result under construction, within the budget.
func grow(vm *VM, list []Value, more ...Value) []Value {
	vm.Budget.GrowCollection(len(list)+len(more), len(more))
	return append(list, more...)
}

// store is grow for a hash.
func store(vm *VM, hash *Hash, key, value Value) {
	vm.Budget.GrowCollection(hash.Len()+1, 2)
	hash.Set(key, value)
}

// product multiplies sizes. It gives -1, which no budget allows, on overflow.
func product(a, b int) int {
	if a != 0 && a*b/a != b {
		return -1
	}
	return a * b
}

// builtinOnly declines the subclasses of a class whose instances have a Go type of their own.
func builtinOnly(c Call) {
	if class := c.Self.(*interp.Class); !class.IsNative() {
		for !class.IsNative() {
			class = class.Super()
		}
		c.Decline("a subclass of %s", class.Name())
	}
}

// dig continues a dig at v, which the first key found.
func dig(c Call, v Value) Value {
	if v == nil || len(c.Args) == 1 {
		return v
	}
	if !c.RespondTo(v, "dig") {
		badType("%s does not have #dig method", className(v))
	}
	return c.Send(v, "dig", c.Args[1:]...)
}

// A window is the part of a string or an array that an index means.
type window struct{ start, count int }

func (w window) end() int { return w.start + w.count }

// clip resolves a start and a count in a sequence of the given size.
func clip(start, count, size int) (window, bool) {
	if start < 0 {
		start += size
	}
	if start < 0 || start > size || count < 0 {
		return window{}, false
	}
	return window{start, min(count, size-start)}, true
}

// unclipped resolves a range in a sequence, but lets it reach beyond the end.
func unclipped(vm *VM, r *Range, size int) (window, bool) {
	start, end := 0, size
	if r.From != nil {
		if start = vm.ToInt(r.From); start < 0 {
			start += size
		}
	}
	if r.To != nil {
		if end = vm.ToInt(r.To); end < 0 {
			end += size
		}
		if !r.Exclusive {
			end = max(end, end+1)
		}
	}
	return window{start, max(end-start, 0)}, start >= 0
}

func clipRange(vm *VM, r *Range, size int) (window, bool) {
	w, valid := unclipped(vm, r, size)
	if !valid {
		return w, false
	}
	return clip(w.start, w.count, size)
}

// windowOf resolves the arguments (index), (start, count) or (range). A lone index must name an element.
func windowOf(vm *VM, args []Value, size int) (w window, single, valid bool) {
	if len(args) == 2 {
		w, valid = clip(vm.ToInt(args[0]), vm.ToInt(args[1]), size)
		return w, false, valid
	}
	if r, isRange := args[0].(*Range); isRange {
		w, valid = clipRange(vm, r, size)
		return w, false, valid
	}
	if _, isEnumerator := interp.DataOf[*enumerator](args[0]); isEnumerator {
		vm.Decline("an arithmetic sequence as an index")
	}
	w, valid = clip(vm.ToInt(args[0]), 1, size)
	return w, true, valid && w.count == 1
}
