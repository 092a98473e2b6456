package stdlib

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/ruby/interp"
)

func getenv(vm *interp.VM, name string) (text string, set bool) {
	// An embedder may want to know which variable it is.
	if embedder, ok := vm.Embedder.(interface{ Getenv(string) (string, bool) }); ok {
		return embedder.Getenv(name)
	}
	text, set, err := hostOf(vm).Getenv(name)
	diag.Check(err)
	return text, set
}

// The host answers for one variable at a time, so whatever lists ENV declines.
func init() {
	interp.ObjectClass.DefConst("ENV", interp.NewSharedObject(envClass, nil))
	lookup := func(c call, name value) value {
		if text, set := getenv(c.VM, c.ToStr(name).Text()); set {
			return interp.NewFrozenString(text)
		}
		return nil
	}
	envClass.Def("[]", 1, 1, func(c call) value { return lookup(c, c.Args[0]) })
	envClass.Def("[]= store", 2, 2, func(c call) value {
		if !c.OnlyLoads { // where it prepares for commands that are never run
			c.Decline("changing ENV")
		}
		return c.Args[1]
	})
	envClass.Def("key? has_key? include? member?", 1, 1, func(c call) value { return interp.Bool(lookup(c, c.Args[0]) != nil) })
	envClass.Def("to_s", 0, 0, func(call) value { return str("ENV") })
	envClass.Def("inspect class frozen?", 0, 0, call.Unsupported)
	envClass.Def("values_at", 0, many, func(c call) value {
		found := interp.NewArray()
		for _, name := range c.Args {
			found.Push(lookup(c, name))
		}
		return found
	})
	envClass.Def("fetch", 1, 2, func(c call) value {
		switch found := lookup(c, c.Args[0]); {
		case found != nil:
			return found
		case c.Block != nil:
			return c.Yield(c.Args[0])
		case len(c.Args) > 1:
			return c.Args[1]
		}
		panic(interp.Paraphrase(interp.KeyError, "key not found: \"%s\"", c.Str(0)).With("key", c.Args[0]))
	})
}

// In Ruby, ENV is an Object with methods of its own.
var envClass = interp.DefineClass(ioClass, "ENV", interp.ObjectClass)
