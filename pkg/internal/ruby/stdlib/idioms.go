package stdlib

import (
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
)

var (
	marshalModule = module("Marshal")
	// dumpClass stands in for the string that Marshal.dump gives. Its Data is a copy of the
	// value, so Marshal.load(Marshal.dump(x)) works, and any other use declines.
	dumpClass = interp.DefineClass(marshalModule, "Dump", interp.BasicObjectClass)
)

type dump struct{ held value }

func init() {
	dumpClass.Def("to_str", 0, 0, call.Unsupported)
	marshalModule.DefSingleton("dump", 1, 1, func(c call) value {
		c.Entangle() // the copy shows which collections are one and the same
		return c.NewObject(dumpClass, dump{deepCopy(c, c.Args[0], map[value]value{}, 0)})
	})
	marshalModule.DefSingleton("load", 1, 1, func(c call) value {
		dumped, ok := interp.DataOf[dump](c.Args[0])
		if !ok {
			return c.Unsupported()
		}
		return deepCopy(c, dumped.held, map[value]value{}, 0)
	})

	// There is one thread.
	class("Mutex").Def("synchronize", 0, 0, func(c call) value { return c.Yield() })
}

// deepCopy copies plain data. What is held twice is so in the copy too.
func deepCopy(c call, v value, copies map[value]value, depth int) value {
	budget.CheckNesting(depth)
	c.Budget.Tick()
	if copies[v] != nil {
		return copies[v]
	}
	switch v := v.(type) {
	case nil, interp.Bool, interp.Int, *interp.Bignum, interp.Float, interp.Symbol:
		return v
	case *interp.String:
		copies[v] = interp.NewEncoded(v.Text(), v.Encoding())
	case *interp.Array:
		array := interp.NewArray()
		copies[v] = array
		for _, item := range v.Elems() {
			array.Push(deepCopy(c, item, copies, depth+1))
		}
	case *interp.Hash:
		if v.KnownDefaultProc() != nil {
			interp.Raise(interp.TypeError, "can't dump hash with default proc")
		}
		hash := interp.NewHash(v.Len())
		copies[v], hash.Default = hash, deepCopy(c, v.Default, copies, depth+1)
		for key, item := range v.All() {
			hash.Set(deepCopy(c, key, copies, depth+1), deepCopy(c, item, copies, depth+1))
		}
	default:
		c.Decline("Marshal of a %s", interp.ClassOf(v).Name())
	}
	return copies[v]
}
