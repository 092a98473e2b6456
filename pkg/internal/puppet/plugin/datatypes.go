package plugin

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

var (
	typesModule  = interp.DefineModule(popsModule, "Types")
	anyTypeClass = valueClass(typesModule, "PAnyType")
	typeClasses  = defineTypeClasses()

	calculatorObject = singleton(typesModule, "TypeCalculator")
	parserObject     = singleton(typesModule, "TypeParser")
	describerObject  = singleton(typesModule, "TypeMismatchDescriber")
)

// defineTypeClasses makes PStringType and its kin, and returns them by the type's name.
func defineTypeClasses() map[string]*interp.Class {
	classes := map[string]*interp.Class{"Any": anyTypeClass}
	for _, family := range [][2]string{
		{"Any", `Undef NotUndef Default Scalar Collection Tuple Struct Variant Optional Type Callable CatalogEntry
			Iterable Iterator Runtime Sensitive Binary Object Init URI SemVerRange Unit TypeAlias TypeReference`},
		{"Scalar", "ScalarData Regexp SemVer Timestamp Timespan"},
		{"ScalarData", "String Numeric Boolean Enum Pattern"},
		{"Numeric", "Integer Float"},
		{"Collection", "Array Hash"},
		{"CatalogEntry", "Class Resource"},
	} {
		for name := range strings.FieldsSeq(family[1]) {
			classes[name] = interp.DefineClass(typesModule, "P"+name+"Type", classes[family[0]])
		}
	}
	return classes
}

func classOfType(t value.Type) *interp.Class {
	ref, isRef := t.(*value.Ref)
	switch {
	case isRef && ref.Plain:
		return referenceClass
	case isRef && ref.IsClass():
		return typeClasses["Class"]
	case isRef:
		return typeClasses["Resource"]
	case types.Unalias(t) != t:
		return typeClasses["TypeAlias"]
	}
	if class := typeClasses[types.Name(t)]; class != nil {
		return class
	}
	return typeClasses["Object"]
}

func init() {
	defineTypeMethods()
	defineTypeTools()
	for name, class := range typeClasses {
		if t := types.Named(name); t != nil {
			class.DefLazyConst("DEFAULT", func(vm *interp.VM) interp.Value { return vm.NewObject(class, t) })
		}
	}
	defineDataConverter()
}

// current is toPuppet for a value that Puppet is about to look into.
func (s *session) current(v interp.Value) value.Value {
	s.writeThrough()
	return s.toPuppet(v)
}

func defineTypeMethods() {
	anyTypeClass.Def("instance?", 1, 1, func(c interp.Call) interp.Value {
		return interp.Bool(selfForReading[value.Type](c).Instance(sessionForReading(c).current(c.Args[0])))
	})
	anyTypeClass.Def("assignable?", 1, 1, func(c interp.Call) interp.Value {
		return interp.Bool(types.Assignable(self[value.Type](c), argument[value.Type](c, 0)))
	})
	anyTypeClass.Def("generalize", 0, 0, func(c interp.Call) interp.Value { return sessionOf(c).toRuby(types.Generalize(self[value.Type](c))) })
	anyTypeClass.Def("name simple_name", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(types.Name(self[value.Type](c))) })
	anyTypeClass.Def("create", 0, interp.Many, func(c interp.Call) interp.Value { return sessionOf(c).construct(self[value.Type](c), c.Args) })
	typeClasses["TypeAlias"].Def("resolved_type", 0, 0, func(c interp.Call) interp.Value {
		return sessionOf(c).toRuby(types.Unalias(self[value.Type](c)))
	})
	for _, name := range []string{"Enum", "Integer", "TypeAlias"} {
		typeClasses[name].Def("each", 0, 0, func(c interp.Call) interp.Value {
			iterator := types.Iterate(self[value.Type](c))
			if iterator == nil {
				return c.Unsupported()
			}
			return c.SendBlock(c.NewObject(iteratorClass, iterator), "each", c.Block)
		})
	}
	typeClasses["Enum"].Def("values", 0, 0, func(c interp.Call) interp.Value { return c.Send(c.Send(c.Self, "each"), "to_a") })
	title := func(c interp.Call) interp.Value { return stringOrNil(self[*value.Ref](c).Title) }
	typeClasses["Class"].Def("class_name", 0, 0, title)
	typeClasses["Resource"].Def("title", 0, 0, title)
	typeClasses["Resource"].Def("type_name", 0, 0, func(c interp.Call) interp.Value { return stringOrNil(self[*value.Ref](c).Type) })
}

// inferredFrom is where an inferred type remembers its value,
// so that a mismatch can be described.
const inferredFrom = "@inferred_from"

func defineTypeTools() {
	// Each tool has the same methods on its class and on its one object.
	define := func(tool *interp.Object, names string, least, most int, body interp.Func) {
		interp.ClassOf(tool).Def(names, least, most, body)
		interp.ClassOf(tool).DefSingleton(names, least, most, body)
	}
	for _, tool := range []*interp.Object{calculatorObject, parserObject, describerObject} {
		interp.ClassOf(tool).DefSingleton("new singleton", 0, 0, constant(tool))
	}
	for name, infer := range map[string]func(value.Value) value.Type{"infer": types.Infer, "infer_set": types.InferDetailed} {
		define(calculatorObject, name, 1, 1, func(c interp.Call) interp.Value {
			s := sessionOf(c)
			inferred := s.toRuby(infer(s.current(c.Args[0])))
			c.SetIvar(inferred, inferredFrom, c.Args[0])
			return inferred
		})
	}
	define(calculatorObject, "instance? assignable? generalize", 1, 2, func(c interp.Call) interp.Value {
		return c.Send(c.Args[0], c.Name(), c.Args[1:]...)
	})
	define(parserObject, "parse", 1, 2, parseType)
	define(describerObject, "describe_mismatch", 3, 3, func(c interp.Call) interp.Value {
		v, inferred := c.Ivar(c.Args[2], inferredFrom)
		if !inferred {
			return c.Unsupported()
		}
		return interp.NewString(c.ToS(c.Args[0]) + " " + types.Mismatch(argument[value.Type](c, 1), sessionOf(c).toPuppet(v)))
	})
	asserter := interp.DefineModule(typesModule, "TypeAsserter")
	asserter.DefSingleton("assert_instance_of", 3, 3, func(c interp.Call) interp.Value {
		if t, v := argument[value.Type](c, 1), sessionOf(c).current(c.Args[2]); !t.Instance(v) {
			refuse(typeAssertionError, "%s %s", c.ToS(c.Args[0]), types.Mismatch(t, v))
		}
		return c.Args[2]
	})
}

// parseType knows the environment's aliases only if it is given a scope or a loader.
func parseType(c interp.Call) interp.Value {
	s, text := sessionOf(c), c.Str(0)
	var t value.Type
	s.inPuppet(func() {
		parse := func(resolve types.Resolver) value.Type {
			parsed, err := types.Parse(text, resolve)
			diag.Check(err)
			return parsed
		}
		if c.Arg(1) == nil {
			t = parse(nil)
		} else {
			t = s.dataTypes.Get(s.compile.Files(), text, func() value.Type { return parse(s.compile.Type) })
		}
	})
	return s.toRuby(t)
}
