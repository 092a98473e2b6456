package plugin

import (
	"strings"

	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// The classes of Puppet's values that Ruby has no class of its own for. The
// Data of each of their objects is the value.Value.
var (
	timeModule     = interp.DefineModule(popsModule, "Time")
	semanticModule = interp.DefineModule(interp.ObjectClass, "SemanticPuppet")

	timeDataClass = interp.DefineClass(timeModule, "TimeData", interp.NumericClass)

	sensitiveClass     = valueClass(typeClasses["Sensitive"], "Sensitive")
	binaryClass        = valueClass(typeClasses["Binary"], "Binary")
	iteratorClass      = valueClass(typesModule, "Iterator")
	errorValueClass    = valueClass(interp.DefineModule(puppetModule, "DataTypes"), "Error")
	deferredClass      = holdingValues(interp.DefineAnonymous("Deferred", interp.ObjectClass))
	objectValueClass   = holdingValues(interp.DefineAnonymous("Object", interp.ObjectClass))
	lookupContextClass = interp.DefineClass(interp.DefineModule(popsModule, "Lookup"), "Context", interp.ObjectClass)

	richClasses = map[string]*interp.Class{
		"Timestamp":   holdingValues(interp.DefineClass(timeModule, "Timestamp", timeDataClass)),
		"Timespan":    holdingValues(interp.DefineClass(timeModule, "Timespan", timeDataClass)),
		"SemVer":      holdingValues(interp.DefineClass(semanticModule, "Version", interp.NumericClass)),
		"SemVerRange": valueClass(semanticModule, "VersionRange"),
		"Error":       errorValueClass,
	}
)

func valueClass(outer *interp.Class, name string) *interp.Class {
	return holdingValues(interp.DefineClass(outer, name, interp.ObjectClass))
}

func holdingValues(class *interp.Class) *interp.Class {
	class.Driven()
	class.Def("to_s", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(value.RubyText(self[value.Value](c))) })
	class.Def("inspect", 0, 0, func(c interp.Call) interp.Value {
		held := self[value.Value](c)
		if name := value.TypeName(held); name != "Sensitive" && !isVersion(held) {
			c.Quote("the inspection of a " + name + ", which shows an address in memory")
		}
		return interp.NewString(value.Inspect(held))
	})
	class.Def("== eql?", 1, 1, func(c interp.Call) interp.Value {
		other, ok := interp.DataOf[value.Value](c.Args[0])
		return interp.Bool(ok && value.RubyEqual(self[value.Value](c), other))
	})
	class.Def("hash", 0, 0, func(c interp.Call) interp.Value {
		return interp.Int(interp.HashCode(interp.NewString(value.Text(self[value.Value](c)))) >> 1)
	})
	return class
}

func isVersion(v value.Value) bool {
	switch v.(type) {
	case types.SemVer, types.SemVerRange:
		return true
	}
	return false
}

func rubyClassOf(v value.Value) *interp.Class {
	switch v := v.(type) {
	case *value.Sensitive:
		return sensitiveClass
	case value.Binary:
		return binaryClass
	case *value.Deferred:
		return deferredClass
	case *value.Iterator:
		return iteratorClass
	case value.Type:
		return classOfType(v)
	}
	if class := richClasses[value.TypeName(v)]; class != nil {
		return class
	}
	return objectValueClass
}

// construct is Puppet's TypeName.new(args).
func (s *session) construct(t value.Type, args []interp.Value) interp.Value {
	return s.callFunction(s.compile.TopScope(), "new", append([]interp.Value{s.toRuby(t)}, args...), nil)
}

func init() {
	sensitiveClass.DefSingleton("new", 1, 1, func(c interp.Call) interp.Value {
		s := sessionOf(c)
		return c.NewObject(sensitiveClass, &value.Sensitive{Value: s.compile.Secrets().Wrap(s.toPuppet(c.Args[0]))})
	})
	sensitiveClass.Def("unwrap", 0, 0, func(c interp.Call) interp.Value { return sessionOf(c).toRuby(self[*value.Sensitive](c).Value) })
	sensitiveClass.Complete("@value")

	binaryClass.Def("binary_buffer", 0, 0, func(c interp.Call) interp.Value {
		return interp.NewEncoded(string(self[value.Binary](c)), interp.Binary)
	})
	binaryClass.Def("length", 0, 0, func(c interp.Call) interp.Value { return interp.Int(len(self[value.Binary](c))) })
	binaryClass.DefSingleton("from_binary_string from_string", 1, 1, func(c interp.Call) interp.Value {
		return c.NewObject(binaryClass, value.Binary(c.Str(0)))
	})
	for name, format := range map[string]string{"from_base64": "%b", "from_base64_strict": "%B", "from_base64_urlsafe": "%u"} {
		binaryClass.DefSingleton(name, 1, 1, func(c interp.Call) interp.Value {
			return sessionOf(c).construct(types.Named("Binary"), []interp.Value{c.Args[0], interp.NewString(format)})
		})
	}

	for _, class := range []*interp.Class{deferredClass, errorValueClass, objectValueClass} {
		class.Def("method_missing", 1, interp.Many, readMember)
	}
	deferredClass.Complete("name", "arguments", "_pcore_type", "_pcore_init_hash")

	defineIterators()
	defineVersions()
	defineTimes()
}

func readMember(c interp.Call) interp.Value {
	s, name := sessionOf(c), c.ToName(c.Args[0])
	var member value.Value
	var found bool
	s.inPuppet(func() { member, found = types.Member(self[value.Value](c), name, s.allToPuppet(c.Args[1:])) })
	if !found {
		c.Decline("the method %s of a %s", name, value.TypeName(self[value.Value](c)))
	}
	return s.toRuby(member)
}

// iteratorRests holds, for each iterator that next has started, an array of what is left.
type iteratorRests map[*value.Iterator]interp.Value

func defineIterators() {
	iterable := interp.DefineModule(typesModule, "Iterable")
	iteratorClass.Include(iterable)
	iterable.DefSingleton("on", 1, 1, func(c interp.Call) interp.Value {
		if iterator := types.Iterate(sessionOf(c).toPuppet(c.Args[0])); iterator != nil {
			return c.NewObject(iteratorClass, iterator)
		}
		return nil
	})
	iterable.DefSingleton("asserted_iterable", 2, 3, func(c interp.Call) interp.Value {
		iterator := c.Send(iterable, "on", c.Args[1])
		if iterator == nil {
			refuse(interp.ArgumentError, "%s cannot be iterated over", interp.Describe(c.Args[1]))
		}
		return iterator
	})
	iteratorClass.Def("hash_style?", 0, 0, func(c interp.Call) interp.Value { return interp.Bool(self[*value.Iterator](c).HashStyle) })
	iteratorClass.Def("each", 0, 0, func(c interp.Call) interp.Value {
		if c.Block == nil {
			return c.Self
		}
		for v := range self[*value.Iterator](c).Each {
			c.Budget.Tick()
			c.Yield(sessionOf(c).toRuby(v))
		}
		return c.Self
	})
	// It is no Enumerable, but passes what it lacks on to an Enumerator.
	isEnumerable := func(c interp.Call) bool { return c.InstanceMethod(interp.EnumerableModule, c.ToName(c.Args[0])) != nil }
	iteratorClass.Def("respond_to_missing?", 2, 2, func(c interp.Call) interp.Value { return interp.Bool(isEnumerable(c)) })
	iteratorClass.Def("method_missing", 1, interp.Many, func(c interp.Call) interp.Value {
		if !isEnumerable(c) {
			return c.Super()
		}
		return c.Forward(c.Send(c.Self, "to_enum"), c.ToName(c.Args[0]), c.Args[1:])
	})
	iteratorClass.Def("to_a", 0, 0, func(c interp.Call) interp.Value { return c.Send(c.Send(c.Self, "to_enum"), "to_a") })
	iteratorClass.Def("next", 0, 0, func(c interp.Call) interp.Value {
		iterator, rests := self[*value.Iterator](c), interp.State[iteratorRests](c.VM)
		if *rests == nil {
			*rests = iteratorRests{}
		}
		rest, started := (*rests)[iterator]
		if !started {
			rest = c.Send(c.Self, "to_a")
			(*rests)[iterator] = rest
		}
		if c.ToAry(rest).Len() == 0 {
			refuse(interp.StopIteration, "iteration reached an end")
		}
		return c.Send(rest, "shift")
	})
}

func compareRich(c interp.Call) interp.Value {
	if order, ok := types.Order(self[value.Value](c), sessionOf(c).toPuppet(c.Args[0])); ok {
		return interp.Int(order)
	}
	return nil
}

func defineVersions() {
	version, versionRange := richClasses["SemVer"], richClasses["SemVerRange"]
	invalid := interp.DefineClass(version, "ValidationFailure", interp.ArgumentError)
	parse := func(c interp.Call, typeName string, failure *interp.Class) (parsed interp.Value) {
		text := c.ToStr(c.Args[0])
		if c.Rescue(func() { parsed = sessionOf(c).construct(types.Named(typeName), []interp.Value{text}) }) != nil {
			refuse(failure, "'%s' is not a valid %s", text.Text(), typeName)
		}
		return parsed
	}
	version.DefSingleton("parse", 1, 1, func(c interp.Call) interp.Value { return parse(c, "SemVer", invalid) })
	version.DefSingleton("valid?", 1, 1, func(c interp.Call) interp.Value {
		return interp.Bool(c.Rescue(func() { parse(c, "SemVer", invalid) }) == nil)
	})
	version.Def("<=>", 1, 1, compareRich)
	version.Def("coerce", 1, 1, interp.Call.Unsupported)
	for _, class := range []*interp.Class{version, versionRange} {
		class.Def("frozen?", 0, 0, interp.Call.Unsupported) // that depends on how it was made
	}
	version.Def("major minor patch prerelease build stable?", 0, 0, func(c interp.Call) interp.Value {
		rest, build, _ := strings.Cut(self[value.Rich](c).String(), "+")
		numbers, prerelease, _ := strings.Cut(rest, "-")
		switch c.Name() {
		case "build":
			return stringOrNil(build)
		case "prerelease":
			return stringOrNil(prerelease)
		case "stable?":
			return interp.Bool(prerelease == "")
		}
		at := strings.Index("major minor patch", c.Name()) / len("major ")
		return c.Send(interp.NewString(strings.Split(numbers, ".")[at]), "to_i")
	})
	versionRange.DefSingleton("parse", 1, 1, func(c interp.Call) interp.Value { return parse(c, "SemVerRange", interp.ArgumentError) })
	versionRange.Def("include? member? cover? ===", 1, 1, func(c interp.Call) interp.Value {
		return interp.Bool(types.Matches(argument[value.Rich](c, 0), self[value.Rich](c)))
	})
}

// compareTimes drops the fraction of a second beside an integer, as Puppet does.
func compareTimes(c interp.Call) interp.Value {
	switch other := c.Args[0]; {
	case interp.IsA(other, interp.IntegerClass):
		return c.Send(c.Send(c.Self, "to_i"), "<=>", other)
	case interp.IsA(other, interp.FloatClass):
		return c.Send(c.Send(c.Self, "to_f"), "<=>", other)
	case interp.ClassOf(other) == interp.ClassOf(c.Self):
		return compareRich(c)
	}
	return nil
}

func defineTimes() {
	for _, name := range []string{"Timestamp", "Timespan"} {
		class := richClasses[name]
		class.Def("<=>", 1, 1, compareTimes)
		class.Def("==", 1, 1, func(c interp.Call) interp.Value { return interp.Bool(compareTimes(c) == interp.Int(0)) })
		class.Def("coerce", 1, 1, func(c interp.Call) interp.Value {
			return interp.NewArray(c.Send(c.Self, "Float", c.Args[0]), c.Send(c.Self, "to_f"))
		})
		class.Def("strftime format", 1, 2, func(c interp.Call) interp.Value {
			s := sessionOf(c)
			return s.callFunction(s.compile.TopScope(), "strftime", append([]interp.Value{c.Self}, c.Args...), nil)
		})
		for method, target := range map[string]string{"to_i to_int": "Integer", "to_f": "Float"} {
			class.Def(method, 0, 0, func(c interp.Call) interp.Value {
				return sessionOf(c).construct(types.Named(target), []interp.Value{c.Self})
			})
		}
		class.Def("+ - * / %", 1, 1, func(c interp.Call) interp.Value {
			s := sessionOf(c)
			var result value.Value
			var ok bool
			s.inPuppet(func() { result, ok = types.Arithmetic(c.Name(), self[value.Value](c), s.toPuppet(c.Args[0])) })
			if !ok {
				return c.Unsupported()
			}
			return s.toRuby(result)
		})
	}
	richClasses["Timestamp"].DefSingleton("now", 0, 0, func(c interp.Call) interp.Value {
		return sessionOf(c).construct(types.Named("Timestamp"), nil)
	})
	richClasses["Timestamp"].DefSingleton("parse", 1, 1, func(c interp.Call) interp.Value {
		return sessionOf(c).construct(types.Named("Timestamp"), c.Args)
	})
}
