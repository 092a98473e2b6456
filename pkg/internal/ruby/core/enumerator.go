package core

import (
	"math"
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

var (
	enumeratorClass = interp.DefineClass(interp.ObjectClass, "Enumerator", interp.ObjectClass).Include(interp.EnumerableModule)
	yielderClass    = interp.DefineClass(enumeratorClass, "Yielder", interp.ObjectClass)
)

// An enumerator is a call that waits for its block: of a method, or else of generate.
type enumerator struct {
	receiver Value
	method   string
	args     []Value
	keywords bool
	generate interp.Func

	ahead    []Value // what next has read so far
	position int
}

func (e *enumerator) Copy() any {
	copied := *e
	return &copied
}

func enumeratorFor(c Call) Value {
	return c.NewObject(enumeratorClass, &enumerator{receiver: c.Self, method: c.Name(), args: slices.Clone(c.Args), keywords: c.HasKeywords})
}

// generated returns an Enumerator whose each is generate.
func generated(vm *VM, generate interp.Func) Value {
	return vm.NewObject(enumeratorClass, &enumerator{generate: generate})
}

// dataOf returns the state of a receiver of a native class.
func dataOf[T any](c Call) T {
	data, made := interp.DataOf[T](c.Self)
	if !made {
		c.Decline("an uninitialized %s", className(c.Self))
	}
	return data
}

func init() {
	interp.KernelModule.Def("to_enum enum_for", 0, many, func(c Call) Value {
		made := &enumerator{receiver: c.Self, method: "each", keywords: c.HasKeywords}
		if len(c.Args) > 0 {
			made.method, made.args = c.ToName(c.Args[0]), slices.Clone(c.Args[1:])
		}
		return c.NewObject(enumeratorClass, made)
	})
	enumeratorClass.DefSingleton("new", 0, 1, func(c Call) Value {
		builtinOnly(c)
		if c.Block == nil {
			badArgument("no block given")
		}
		return generated(c.VM, func(consumer Call) Value { return c.Yield(c.NewObject(yielderClass, consumer.Block)) })
	})
	enumeratorClass.DefSingleton("produce", 0, 1, produce)
	yielderClass.Def("yield", 0, many, func(c Call) Value { return c.CallProc(dataOf[*interp.Proc](c), c.Args...) })
	yielderClass.Def("<<", 1, 1, func(c Call) Value {
		c.CallProc(dataOf[*interp.Proc](c), c.Args[0])
		return c.Self
	})
	yielderClass.Def("to_proc", 0, 0, func(c Call) Value { return dataOf[*interp.Proc](c) })

	def := enumeratorClass.Def
	def("each", 0, many, func(c Call) Value {
		if len(c.Args) > 0 {
			return c.Unsupported()
		}
		if c.Block == nil {
			return c.Self
		}
		return dataOf[*enumerator](c).run(c, c.Block)
	})
	def("with_index", 0, 1, Enumerating(withIndex))
	def("each_with_index", 0, 0, Enumerating(withIndex))
	def("with_object each_with_object", 1, 1, Enumerating(func(c Call) Value {
		dataOf[*enumerator](c).run(c, interp.NewProc(-1, func(inner Call) Value { return c.Yield(packed(inner.Args), c.Args[0]) }))
		return c.Args[0]
	}))
	def("+", 1, 1, chain)
	def("peek", 0, 0, peek)
	def("next", 0, 0, func(c Call) Value {
		element := peek(c)
		dataOf[*enumerator](c).position++
		return element
	})
	def("rewind", 0, 0, func(c Call) Value {
		e := dataOf[*enumerator](c)
		e.ahead, e.position = nil, 0
		return c.Self
	})
	def("size", 0, 0, enumeratorSize)
	def("inspect", 0, 0, inBuffer(inspectEnumerator))
}

func (e *enumerator) run(c Call, block *interp.Proc) Value {
	switch {
	case e.generate != nil:
		c.Block = block
		return e.generate(c)
	case e.keywords:
		return c.SendKeywords(e.receiver, e.method, block, e.args...)
	}
	return c.SendBlock(e.receiver, e.method, block, e.args...)
}

func withIndex(c Call) Value {
	index := -1
	if c.Arg(0) != nil {
		index += c.Int(0)
	}
	return dataOf[*enumerator](c).run(c, interp.NewProc(-1, func(inner Call) Value {
		index++
		return c.Yield(packed(inner.Args), Int(index))
	}))
}

func produce(c Call) Value {
	if c.Block == nil {
		badArgument("no block given")
	}
	c.Args = slices.Clone(c.Args)
	return generated(c.VM, func(consumer Call) Value {
		element := c.Arg(0)
		stopped := c.Rescue(func() {
			if len(c.Args) == 0 {
				element = c.Yield()
			}
			for ; ; element = c.Yield(element) {
				consumer.Yield(element)
			}
		})
		if !stopped.Is(interp.StopIteration) {
			panic(stopped)
		}
		return element
	})
}

var repeatableMethods = strings.Fields(`each each_with_index with_index each_index each_slice each_cons each_entry reverse_each cycle map
	each_pair each_key each_value each_char each_line each_byte each_codepoint times upto downto step combination permutation`)

// repeatable reports whether running e again, or further than asked, can have no effect.
func (e *enumerator) repeatable() bool {
	if inner, nested := interp.DataOf[*enumerator](e.receiver); nested {
		return slices.Contains(repeatableMethods, e.method) && inner.repeatable()
	}
	_, isObject := e.receiver.(*interp.Object)
	return !isObject && interp.ClassOf(e.receiver) != interp.ClassClass && slices.Contains(repeatableMethods, e.method)
}

// peek reads ahead by running the enumerator again, since we have no fibers to pause it in.
func peek(c Call) Value {
	e := dataOf[*enumerator](c)
	if !e.repeatable() {
		c.Decline("Enumerator#%s over Ruby code", c.Name())
	}
	if array, isArray := e.receiver.(*Array); isArray && e.method == "each" {
		e.ahead = array.Elems() // so that changes to the array show
	} else if e.position >= len(e.ahead) {
		e.ahead = take(c.VM, c.Self, 2*e.position+1)
	}
	if e.position >= len(e.ahead) {
		result := e.run(c, interp.NewProc(-1, func(Call) Value { return nil }))
		panic(interp.NewException(interp.StopIteration, "iteration reached an end").With("result", result))
	}
	return e.ahead[e.position]
}

func enumeratorSize(c Call) Value {
	e := dataOf[*enumerator](c)
	r, isRange := e.receiver.(*Range)
	_, isString := e.receiver.(*String)
	switch {
	case !e.repeatable() || isRange && !isNumber(r.From) || isString && e.method == "each_line":
		c.Decline("the size of this Enumerator")
	case e.method == "cycle" && len(e.args) == 0 && len(take(c.VM, c.Self, 1)) > 0, isRange && r.To == nil:
		return Float(math.Inf(1))
	}
	c.Block = nil
	return count(c)
}

func inspectEnumerator(c Call) Value {
	e := dataOf[*enumerator](c)
	if e.generate != nil || e.keywords || e.method == "step" || e.method == "%" {
		c.Decline("inspecting this Enumerator")
	}
	args := ""
	if len(e.args) > 0 {
		args = "(" + inspectAll(c.VM, e.args).String() + ")"
	}
	return interp.NewString("#<Enumerator: " + c.Inspect(e.receiver) + ":" + e.method + args + ">")
}
