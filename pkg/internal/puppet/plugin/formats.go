package plugin

import (
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
)

// Puppet's wrappers around JSON and YAML.
func init() {
	library := func(c interp.Call, name string) interp.Value { return c.Const(interp.ObjectClass, name) }
	json := interp.DefineModule(utilModule, "Json")
	jsonError := interp.DefineClass(json, "ParseError", interp.StandardError)
	json.DefSingleton("load", 1, 1, func(c interp.Call) interp.Value {
		return translating(c, jsonError, func() interp.Value { return c.Send(library(c, "JSON"), "parse", c.Args[0]) })
	})
	json.DefSingleton("dump", 1, 2, func(c interp.Call) interp.Value {
		pretty := interp.Truthy(c.Options("pretty")["pretty"])
		switch {
		case len(c.Args) > 1:
			return c.Unsupported()
		case pretty:
			return c.Send(library(c, "JSON"), "pretty_generate", c.Args[0])
		}
		return c.Send(c.Args[0], "to_json")
	})

	yaml := interp.DefineModule(utilModule, "Yaml")
	yamlError := interp.DefineClass(yaml, "YamlLoadError", puppetError)
	yaml.DefSingleton("safe_load safe_load_file", 1, 3, func(c interp.Call) interp.Value {
		text, options := c.Args[0], interp.NewHash(2)
		if c.Name() == "safe_load_file" {
			text = c.Send(library(c, "File"), "read", text)
		}
		options.Set(interp.Symbol("permitted_classes"), interp.NewArray(c.Splat(c.Arg(1))...))
		options.Set(interp.Symbol("aliases"), interp.True)
		data := translating(c, yamlError, func() interp.Value { return c.SendKeywords(library(c, "YAML"), "safe_load", nil, text, options) })
		if data == nil {
			return interp.False
		}
		return data
	})
	hieraConfig := interp.DefineClass(interp.DefineModule(popsModule, "Lookup"), "HieraConfig", interp.ObjectClass)
	hieraConfig.DefSingleton("symkeys_to_string", 1, 1, func(c interp.Call) interp.Value { return withStringKeys(c.Args[0], 0) })
	definePSON()
}

// translating raises class in place of any error of body's.
func translating(c interp.Call, class *interp.Class, body func() interp.Value) (result interp.Value) {
	if raised := c.Rescue(func() { result = body() }); raised != nil {
		refuse(class, "%s", c.Message(raised))
	}
	return result
}

func withStringKeys(v interp.Value, depth int) interp.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *interp.Array:
		list := interp.NewArray()
		for _, elem := range v.Elems() {
			list.Push(withStringKeys(elem, depth+1))
		}
		return list
	case *interp.Hash:
		hash := interp.NewHash(v.Len())
		for key, held := range v.All() {
			if symbol, ok := key.(interp.Symbol); ok {
				key = interp.NewString(string(symbol))
			}
			hash.Set(key, withStringKeys(held, depth+1))
		}
		return hash
	}
	return v
}

// definePSON gives Puppet 7's dialect of JSON, where it agrees with JSON.
func definePSON() {
	pson := interp.DefineModule(interp.ObjectClass, "PSON")
	parserError := interp.DefineClass(pson, "ParserError", interp.DefineClass(pson, "PSONError", interp.StandardError))
	pson.DefSingleton("load parse", 1, 1, func(c interp.Call) interp.Value {
		if text := strings.TrimSpace(c.Str(0)); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
			return c.Unsupported()
		}
		return translating(c, parserError, func() interp.Value { return c.Send(c.Const(interp.ObjectClass, "JSON"), "parse", c.Args[0]) })
	})
	interp.ObjectClass.Def("to_pson", 0, 0, func(c interp.Call) interp.Value {
		text := c.ToS(c.Send(c.Self, "to_json"))
		if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
			return c.Unsupported()
		}
		return interp.NewString(text)
	})
	interp.ObjectClass.ConstOnlyIf("PSON", hasPSON)
	interp.ObjectClass.MethodOnlyIf("to_pson", hasPSON)
}

const psonLibrary = "puppet/external/pson"

// hasPSON declines for a server that has it as a gem, since code may or may not have loaded that.
func hasPSON(vm *interp.VM) bool {
	s := vm.Embedder.(*session)
	if s.settings.Major > 7 && within(s.settings.Gems, psonLibrary) {
		vm.Decline("the gem puppet-pson")
	}
	return s.settings.Major == 7
}
