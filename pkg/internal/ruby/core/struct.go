package core

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

var structClass = interp.DefineClass(interp.ObjectClass, "Struct", interp.ObjectClass).Include(interp.EnumerableModule)

// A shape is the Data of a class that Struct.new made.
type shape struct {
	members   []Value
	byKeyword Value
}

// fields are the Data of a Struct.
type fields []Value

func (f fields) Copy() any { return slices.Clone(f) }

func shapeOf(class *interp.Class) *shape {
	for ; class != nil; class = class.Super() {
		if found, made := class.Data.(*shape); made {
			return found
		}
	}
	badType("uninitialized struct")
	return nil
}

func members(c Call) []Value { return shapeOf(interp.ClassOf(c.Self)).members }

func init() {
	structClass.DefSingleton("new", 0, many, func(c Call) Value {
		class := c.Self.(*interp.Class)
		if class == structClass {
			return defineStruct(c)
		}
		instance := c.NewObject(class, make(fields, len(shapeOf(class).members)))
		c.Forward(instance, "initialize", c.Args)
		return instance
	})
	def := structClass.Def
	def("initialize", 0, many, initializeStruct)
	def("members", 0, 0, func(c Call) Value { return interp.NewArray(slices.Clone(members(c))...) })
	def("to_a values deconstruct", 0, 0, func(c Call) Value { return structValues(c.Self) })
	def("to_h", 0, 0, structToHash)
	def("size length", 0, 0, func(c Call) Value { return Int(len(members(c))) })
	def("[]", 1, 1, func(c Call) Value { return dataOf[fields](c)[fieldIndex(c, c.Args[0])] })
	def("[]=", 2, 2, func(c Call) Value { return setField(c, fieldIndex(c, c.Args[0]), c.Args[1]) })
	def("dig", 1, many, func(c Call) Value {
		if isName(c.Args[0]) {
			return dig(c, c.Index(structHash(c), Symbol(c.ToName(c.Args[0]))))
		}
		return dig(c, at(structValues(c.Self), c.Int(0)))
	})
	def("values_at", 0, many, func(c Call) Value {
		for _, selector := range c.Args {
			if isNumber(selector) {
				fieldIndex(c, selector) // raises if there is no such field
			}
		}
		return valuesAt(c.VM, structValues(c.Self), c.Args)
	})
	def("deconstruct_keys", 1, 1, func(c Call) Value {
		if c.Args[0] == nil {
			return structToHash(c)
		}
		keys := c.ToAry(c.Args[0]).Elems()
		if slices.ContainsFunc(keys, func(key Value) bool { _, isSymbol := key.(Symbol); return !isSymbol }) {
			return c.Unsupported()
		}
		return c.Send(structHash(c), "slice", keys...)
	})
	def("each", 0, 0, Enumerating(func(c Call) Value { return listOrYield(c, structValues(c.Self)) }))
	def("each_pair", 0, 0, Enumerating(func(c Call) Value {
		c.Forward(structHash(c), "each_pair", nil)
		return c.Self
	}))
	def("== eql?", 1, 1, func(c Call) Value {
		return Bool(interp.ClassOf(c.Self) == interp.ClassOf(c.Args[0]) && truthy(c.Send(structValues(c.Self), c.Name(), structValues(c.Args[0]))))
	})
	def("hash", 0, 0, func(c Call) (code Value) {
		code = Int(0)
		c.Visit("hash", c.Self, func() { code = c.Send(structValues(c.Self), "hash") })
		return code
	})
	def("inspect to_s", 0, 0, inBuffer(inspectStruct))
}

func defineStruct(c Call) Value {
	made := &shape{byKeyword: c.Options("keyword_init")["keyword_init"]}
	if len(c.Args) == 0 {
		interp.RaiseArity(0, 1, many)
	}
	if _, named := c.Args[0].(Symbol); !named {
		return c.Unsupported() // a constant under Struct, which would outlive the compile
	}
	class := c.NewClass(structClass)
	class.Data = made
	for i, arg := range c.Args {
		name := c.ToName(arg)
		if slices.Contains(made.members, Value(Symbol(name))) {
			badArgument("duplicate member: %s", name)
		}
		made.members = append(made.members, Symbol(name))
		c.DefineMethod(class, name, 0, 0, func(c Call) Value { return dataOf[fields](c)[i] })
		c.DefineMethod(class, name+"=", 1, 1, func(c Call) Value { return setField(c, i, c.Args[0]) })
	}
	singleton := c.SingletonClass(class)
	c.DefineMethod(singleton, "members", 0, 0, func(Call) Value { return interp.NewArray(slices.Clone(made.members)...) })
	c.DefineMethod(singleton, "keyword_init?", 0, 0, constantly(made.byKeyword))
	c.DefineMethod(singleton, "[]", 0, many, func(c Call) Value { return c.Forward(c.Self, "new", c.Args) })
	if c.Block != nil {
		c.ClassExec(class, c.Block, class)
	}
	return class
}

func initializeStruct(c Call) Value {
	made := shapeOf(interp.ClassOf(c.Self))
	if !truthy(made.byKeyword) || len(c.Args) == 0 {
		if len(c.Args) > len(made.members) {
			badArgument("struct size differs")
		}
		for i := range made.members {
			setField(c, i, c.Arg(i))
		}
		return nil
	}
	keywords, isHash := c.Args[0].(*Hash)
	if !isHash || len(c.Args) > 1 {
		interp.RaiseArity(len(c.Args), 0, 0)
	}
	var unknown []string
	for key, value := range keywords.All() {
		if i := slices.Index(made.members, Value(Symbol(c.ToS(key)))); i >= 0 {
			setField(c, i, value)
		} else {
			unknown = append(unknown, c.ToS(key))
		}
	}
	if unknown != nil {
		badArgument("unknown keywords: %s", strings.Join(unknown, ", "))
	}
	return nil
}

func setField(c Call, i int, value Value) Value {
	c.Self.(*interp.Object).CheckFrozen()
	dataOf[fields](c)[i] = value
	return value
}

func fieldIndex(c Call, selector Value) int {
	names := members(c)
	if isName(selector) {
		name := Symbol(c.ToName(selector))
		if i := slices.Index(names, Value(name)); i >= 0 {
			return i
		}
		panic(interp.NewException(interp.NameError, "no member '%s' in struct", name).With("name", name))
	}
	i := c.ToInt(selector)
	if i < -len(names) {
		badIndex("offset %d too small for struct(size:%d)", i, len(names))
	}
	if i >= len(names) {
		badIndex("offset %d too large for struct(size:%d)", i, len(names))
	}
	return (i + len(names)) % len(names)
}

func structValues(instance Value) *Array {
	values, _ := interp.DataOf[fields](instance)
	return interp.ArrayOf(values...)
}

func structHash(c Call) *Hash {
	hash := interp.NewHash(len(members(c)))
	for i, member := range members(c) {
		hash.Set(member, dataOf[fields](c)[i])
	}
	return hash
}

func structToHash(c Call) Value { return c.Forward(structHash(c), "to_h", nil) }

func inspectStruct(c Call) Value {
	name, body := className(c.Self), ":..."
	c.Visit("inspect", c.Self, func() {
		var shown []string
		for member, value := range structHash(c).All() {
			shown = append(shown, c.ToS(member)+"="+c.Inspect(value))
		}
		body = strings.Join(shown, ", ")
		if name != "" {
			name += " "
		}
	})
	return interp.NewString("#<struct " + name + body + ">")
}
