package core

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

func init() {
	def := interp.EnumerableModule.Def
	def("group_by", 0, 0, Enumerating(groupBy))
	def("partition", 0, 0, Enumerating(partition))
	def("tally", 0, 1, tally)
	def("zip", 0, many, zip)
	def("each_slice", 1, 1, sized("invalid slice size", eachSlice))
	def("each_cons", 1, 1, sized("invalid size", eachCons))
	def("chunk", 0, 0, Enumerating(chunk))
	def("chunk_while", 0, 0, func(c Call) Value { return sliceBetween(c, false) })
	def("slice_when", 0, 0, func(c Call) Value { return sliceBetween(c, true) })
	def("slice_before", 0, 1, func(c Call) Value { return sliceAround(c, false) })
	def("slice_after", 0, 1, func(c Call) Value { return sliceAround(c, true) })
	def("chain", 0, many, chain)
}

func groupBy(c Call) Value {
	groups := interp.NewHash(0)
	for element := range elements(c) {
		key := c.Yield(element)
		if group, known := groups.Get(key); known {
			push(c.VM, group.(*Array), element)
		} else {
			store(c.VM, groups, key, interp.NewArray(element))
		}
	}
	return groups
}

func partition(c Call) Value {
	accepted, rejected := interp.NewArray(), interp.NewArray()
	for element := range elements(c) {
		if truthy(c.Yield(element)) {
			push(c.VM, accepted, element)
		} else {
			push(c.VM, rejected, element)
		}
	}
	return pair(accepted, rejected)
}

func tally(c Call) Value {
	counts := interp.NewHash(0)
	if len(c.Args) == 1 {
		counts = c.ToHash(c.Args[0])
	}
	for element := range elements(c) {
		before, known := counts.Get(element)
		seen, isInt := before.(Int)
		if known && !isInt {
			badType("wrong argument type %s (expected Integer)", interp.Describe(before))
		}
		store(c.VM, counts, element, seen+1)
	}
	return counts
}

func zip(c Call) Value {
	rows := collect(c)
	columns := make([]*Array, len(c.Args))
	for i, arg := range c.Args {
		var isArray bool
		if columns[i], isArray = c.TryAry(arg); !isArray {
			if !c.RespondTo(arg, "each") {
				badType("wrong argument type %s (must respond to :each)", className(arg))
			}
			columns[i] = interp.NewArray(take(c.VM, arg, len(rows))...)
		}
	}
	c.Budget.Collection(product(len(rows), len(columns)+1))
	for i, element := range rows {
		row := append(make([]Value, 0, len(columns)+1), element)
		for _, column := range columns {
			row = append(row, column.At(i))
		}
		rows[i] = interp.NewArray(row...)
		if _, isArray := c.Self.(*Array); c.Block != nil && isArray && c.Block.Arity() < 2 {
			c.Yield(rows[i])
		} else if c.Block != nil && isArray {
			c.Yield(row...)
		} else if c.Block != nil {
			c.Yield(packed(row))
		}
	}
	if c.Block != nil {
		return nil
	}
	return interp.NewArray(rows...)
}

// sized wraps a method whose argument is checked even when it only makes an Enumerator.
func sized(complaint string, walk func(c Call, size int)) interp.Func {
	return func(c Call) Value {
		size := c.Int(0)
		if size <= 0 {
			badArgument("%s", complaint)
		}
		if c.Block == nil {
			return enumeratorFor(c)
		}
		walk(c, size)
		return c.Self
	}
}

func eachSlice(c Call, size int) {
	current := run{Call: c}
	for element := range elements(c) {
		current.add(element)
		if len(current.members) == size {
			current.flush()
		}
	}
	current.flush()
}

func eachCons(c Call, size int) {
	var recent []Value
	for element := range elements(c) {
		if recent = grow(c.VM, recent, element); len(recent) == size {
			c.Yield(interp.NewArray(slices.Clone(recent)...))
			recent = recent[1:]
		}
	}
}

// A run gathers neighbouring elements, to yield them as one array.
type run struct {
	Call
	members []Value
	key     Value // if it is not nil, it is yielded with them
}

func (r *run) add(element Value) { r.members = grow(r.VM, r.members, element) }

func (r *run) flush() {
	members := interp.NewArray(r.members...)
	switch r.members = nil; {
	case members.Len() == 0:
	case r.key != nil:
		r.Yield(pair(r.key, members))
	default:
		r.Yield(members)
	}
}

// runs returns an Enumerator over the runs that place makes of the receiver's elements.
func runs(c Call, place func(current *run, element Value)) Value {
	return generated(c.VM, func(consumer Call) Value {
		current := run{Call: consumer}
		for element := range elements(c) {
			place(&current, element)
		}
		current.flush()
		return nil
	})
}

func chunk(c Call) Value {
	return runs(c, func(current *run, element Value) {
		key := c.Yield(element)
		if key == nil || key == Symbol("_separator") {
			current.flush()
			return
		}
		name, _ := key.(Symbol)
		if name != "_alone" && strings.HasPrefix(string(name), "_") {
			interp.Raise(interp.RuntimeError, "symbols beginning with an underscore are reserved")
		}
		if name == "_alone" || !c.Equal(current.key, key) {
			current.flush()
			current.key = key
		}
		current.add(element)
	})
}

func sliceBetween(c Call, cutsOn bool) Value {
	if c.Block == nil {
		badArgument("tried to create Proc object without a block")
	}
	return runs(c, func(current *run, element Value) {
		if size := len(current.members); size > 0 && truthy(c.Yield(current.members[size-1], element)) == cutsOn {
			current.flush()
		}
		current.add(element)
	})
}

func sliceAround(c Call, after bool) Value {
	if (c.Block == nil) == (len(c.Args) == 0) {
		badArgument("either a pattern or a block must be given")
	}
	if c.Block == nil && c.Args[0] == nil {
		return c.Unsupported()
	}
	c.Args = slices.Clone(c.Args)
	return runs(c, func(current *run, element Value) {
		cuts := c.Block != nil && truthy(c.Yield(element)) || c.Block == nil && c.CaseEqual(c.Args[0], element)
		if cuts && !after {
			current.flush()
		}
		current.add(element)
		if cuts && after {
			current.flush()
		}
	})
}

func chain(c Call) Value {
	sources := append([]Value{c.Self}, c.Args...)
	return generated(c.VM, func(consumer Call) Value {
		for _, source := range sources {
			c.SendBlock(source, "each", consumer.Block)
		}
		return nil
	})
}
