package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/ruby/interp"
)

// An attribute of a resource keeps its state where modules read it: in @resource, @value, @should and @shouldorig.

// The classes of Puppet's that attributes build on, and that judge values.
var (
	booleanParameterClass = interp.DefineClass(parameterClass, "Boolean", parameterClass)
	pathParameterClass    = interp.DefineClass(parameterClass, "Path", parameterClass)
	booleanPropertyClass  = interp.DefineClass(propertyClass, "Boolean", propertyClass)
	keyValueClass         = interp.DefineClass(propertyClass, "KeyValue", propertyClass)
	listClass             = interp.DefineClass(propertyClass, "List", propertyClass)
	orderedListClass      = interp.DefineClass(propertyClass, "OrderedList", listClass)
	fileTypeClass         = interp.DefineClass(resourceTypeClass, "File", resourceTypeClass)
	fileGroupClass        = interp.DefineClass(fileTypeClass, "Group", propertyClass)
	fileModeClass         = interp.DefineClass(fileTypeClass, "Mode", propertyClass)
)

// misfit is the Payload of an exception for a value that breaks what a type declares.
type misfit struct {
	value interp.Value
	wants string // completes "must"
}

func refuseValue(v interp.Value, wants string) {
	raised := interp.Paraphrase(interp.ArgumentError, "the value must %s", wants)
	// Puppet changes the class on the way up.
	raised.Payload, raised.Vague = &misfit{v, wants}, true
	panic(raised)
}

func ivar(c interp.Call, name string) interp.Value {
	v, _ := c.Ivar(c.Self, name)
	return v
}

func ownRules(c interp.Call) *attributeRules { return rulesOf(interp.ClassOf(c.Self)) }

func firstArgument(c interp.Call) interp.Value { return c.Args[0] }

// delegate defines a method as another one of the same object.
func delegate(class *interp.Class, name, to string) {
	class.Def(name, 0, interp.Many, func(c interp.Call) interp.Value { return c.Forward(c.Self, to, c.Args) })
}

func init() {
	for _, class := range []*interp.Class{parameterClass, resourceTypeClass} {
		defineErrorMethods(class)
		class.Def("respond_to?", 1, 2, respondsAsOnAgent)
	}
	defineParameterMethods()
	definePropertyMethods()
	defineParentMethods()
	defineListMethods()
}

// respondsAsOnAgent declines only for a method that the real object may have.
func respondsAsOnAgent(c interp.Call) interp.Value {
	name := c.ToName(c.Args[0])
	if c.MethodOf(c.Self, name) != nil || slices.Contains(agentMethods, name) || c.InstanceMethod(interp.EnumerableModule, name) != nil {
		return c.Super()
	}
	return interp.Bool(c.RespondTo(c.NewObject(interp.ObjectClass, nil), name))
}

// defineErrorMethods gives a class Puppet's own fail, and a log that nobody reads.
func defineErrorMethods(class *interp.Class) {
	logs := strings.Join(logLevels, " ")
	class.Def(logs, 0, 1, constant(nil))
	class.Def("file line", 0, 0, constant(nil)) // equal resources share a verdict, wherever they stand
	class.Def("fail devfail", 0, interp.Many, func(c interp.Call) interp.Value {
		kind, words := interp.Value(puppetError), c.Args
		if given, ok := c.Arg(0).(*interp.Class); ok {
			kind, words = given, words[1:]
		}
		if len(words) > 1 { // the last is the cause
			words = words[:len(words)-1]
		}
		return c.Send(c.Self, "raise", kind, c.Send(interp.NewArray(words...), "join", interp.NewString(" ")))
	})
	class.Quoting(logs + " fail")
}

func defineParameterMethods() {
	class := parameterClass
	class.DefAttributes("resource sensitive")
	class.Def("initialize", 1, 1, func(c interp.Call) interp.Value {
		agentOf(c).vm.SetIvar(c.Self, "@resource", option(c.ToHash(c.Args[0]), "resource"))
		return nil
	})
	class.Def("name", 0, 0, func(c interp.Call) interp.Value { return c.Send(interp.ClassOf(c.Self), "name") })
	class.Def("to_s", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(c.ToS(c.Send(c.Self, "name"))) })
	class.Def("provider", 0, 0, func(c interp.Call) interp.Value { return c.Send(ivar(c, "@resource"), "provider") })
	class.Def("isnamevar? required?", 0, 0, func(c interp.Call) interp.Value {
		draft, ok := classData[*attributeDraft](interp.ClassOf(c.Self))
		return interp.Bool(ok && (draft.namevar || c.Name() == "required?" && draft.rules.required))
	})
	class.Def("value=", 1, 1, func(c interp.Call) interp.Value {
		c.Send(c.Self, "validate", c.Args[0])
		c.SetIvar(c.Self, "@value", c.Send(c.Self, "munge", c.Args[0]))
		return ivar(c, "@value") // a caller of super gets it
	})
	class.Def("value", 0, 0, func(c interp.Call) interp.Value {
		if v := ivar(c, "@value"); v != nil {
			return c.Send(c.Self, "unmunge", v)
		}
		return nil
	})
	for _, name := range []string{"validate", "munge", "unmunge"} { // a module overrides either, or gives a block for the second
		delegate(class, name, "unsafe_"+name)
	}
	class.Def("unsafe_unmunge", 1, 1, firstArgument)
	class.Def("unsafe_validate", 1, 1, validateAllowed)
	class.Def("unsafe_munge", 1, 1, func(c interp.Call) interp.Value {
		if allowed := ownRules(c).match(c.VM, c.Args[0]); allowed != nil && allowed.pattern == nil && allowed.words[0] != "" {
			return interp.Symbol(allowed.words[0])
		}
		return c.Args[0]
	})
}

func validateAllowed(c interp.Call) interp.Value {
	rules := ownRules(c)
	if len(rules.allowed) == 0 {
		return nil
	}
	allowed := rules.match(c.VM, c.Args[0])
	if allowed == nil {
		refuseValue(c.Args[0], rules.wanted(c.VM))
	}
	if r, ok := interp.DataOf[*agentResource](ivar(c, "@resource")); ok && r.supports(allowed.features) == never {
		refuseValue(c.Args[0], "have a provider with the feature "+strings.Join(allowed.features, " and "))
	}
	return nil
}

func definePropertyMethods() {
	class := propertyClass
	class.DefAttributes("shouldorig")
	delegate(class, "value", "should")
	delegate(class, "value=", "should=")
	class.Def("match_all?", 0, 0, func(c interp.Call) interp.Value { return interp.Bool(ownRules(c).matchAll) })
	each := func(c interp.Call, list *interp.Array, method string) *interp.Array {
		results := make([]interp.Value, list.Len())
		for i := range results {
			results[i] = c.Send(c.Self, method, list.At(i))
		}
		return interp.NewArray(results...)
	}
	class.Def("should=", 1, 1, func(c interp.Call) interp.Value {
		list, ok := c.Args[0].(*interp.Array)
		if !ok {
			list = interp.NewArray(c.Args[0])
		}
		c.SetIvar(c.Self, "@shouldorig", list)
		each(c, list, "validate")
		c.SetIvar(c.Self, "@should", each(c, list, "munge"))
		return ivar(c, "@should")
	})
	class.Def("should", 0, 0, func(c interp.Call) interp.Value {
		should, set := c.Ivar(c.Self, "@should")
		list, ok := should.(*interp.Array)
		switch {
		case !set:
			return nil
		case !ok:
			return c.Unsupported()
		case interp.Truthy(c.Send(c.Self, "match_all?")):
			return each(c, list, "unmunge")
		}
		return c.Send(c.Self, "unmunge", list.At(0))
	})
	ensureClass.Def("default", 0, 0, func(c interp.Call) interp.Value {
		if interp.Truthy(c.Send(ivar(c, "@resource"), "managed?")) {
			return interp.Symbol("present")
		}
		return nil
	})
}

func mungeBoolean(c interp.Call) interp.Value {
	switch c.Args[0].(type) {
	case interp.Bool, interp.Symbol, *interp.String:
		switch strings.ToLower(c.ToS(c.Args[0])) {
		case "true", "yes":
			return interp.True
		case "false", "no":
			return interp.False
		}
	}
	refuseValue(c.Args[0], "be true, false, yes or no")
	return nil
}

func defineParentMethods() {
	booleanParameterClass.Def("unsafe_munge", 1, 1, mungeBoolean)
	booleanPropertyClass.Def("unsafe_munge", 1, 1, mungeBoolean)

	delegate(pathParameterClass, "unsafe_validate", "validate_path")
	pathParameterClass.Def("unsafe_munge", 1, 1, firstArgument)
	pathParameterClass.Def("validate_path", 1, 1, func(c interp.Call) interp.Value {
		if _, several := c.Args[0].(*interp.Array); several && !ownRules(c).acceptsArrays {
			refuseValue(c.Args[0], "be one path")
		}
		for _, name := range c.Splat(c.Args[0]) {
			if !interp.Truthy(c.Send(utilModule, "absolute_path?", name)) && !interp.Truthy(c.Send(utilModule, "absolute_path?", name, interp.Symbol("windows"))) {
				refuseValue(name, "be an absolute path")
			}
		}
		return c.Args[0]
	})

	fileGroupClass.Def("unsafe_validate", 1, 1, func(c interp.Call) interp.Value {
		if !interp.Truthy(c.Args[0]) || c.ToS(c.Args[0]) == "" {
			refuseValue(c.Args[0], "be a name or a number")
		}
		return nil
	})
	fileModeClass.Def("unsafe_validate", 1, 1, func(c interp.Call) interp.Value {
		if mode, ok := c.Args[0].(*interp.String); !ok || !restype.IsFileMode(mode.Text()) {
			refuseValue(c.Args[0], restype.FileModeWanted)
		}
		return nil
	})
}

// defineListMethods covers the properties whose wanted value may include what is on the machine.
func defineListMethods() {
	listClass.Def("delimiter", 0, 0, func(interp.Call) interp.Value { return interp.NewString(",") })
	listClass.Def("membership", 0, 0, constant(interp.Symbol("membership")))
	listClass.Def("inclusive?", 0, 0, func(c interp.Call) interp.Value {
		return interp.Bool(c.Send(ivar(c, "@resource"), "[]", c.Send(c.Self, "membership")) == interp.Symbol("inclusive"))
	})
	join := func(c interp.Call, list interp.Value) interp.Value {
		return c.Send(list, "join", c.Send(c.Self, "delimiter"))
	}
	listClass.Def("dearrayify", 1, 1, func(c interp.Call) interp.Value { return join(c, c.Send(c.Args[0], "sort")) })
	orderedListClass.Def("dearrayify", 1, 1, func(c interp.Call) interp.Value { return join(c, c.Args[0]) })
	should := func(c interp.Call) interp.Value {
		members := ivar(c, "@should")
		if members == nil {
			return nil
		}
		if !interp.IsA(c.Self, listClass) || !interp.Truthy(c.Send(c.Self, "inclusive?")) {
			panic(passOver(needsMachine))
		}
		return c.Send(c.Self, "dearrayify", members)
	}
	listClass.Def("should", 0, 0, should)
	keyValueClass.Def("should", 0, 0, should)
	keyValueClass.Def("unsafe_validate unsafe_munge", 1, 1, firstArgument)
}
