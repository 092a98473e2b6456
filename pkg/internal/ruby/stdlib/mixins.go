package stdlib

import (
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

func init() {
	module("Singleton").DefSingleton("included", 1, 1, includeSingleton)

	forwardable := module("Forwardable")
	forwardable.Def("def_delegator def_instance_delegator", 2, 3, func(c call) value {
		return delegate(c, c.Args[0], c.Args[1], c.Args[len(c.Args)-1])
	})
	forwardable.Def("def_delegators def_instance_delegators", 1, many, func(c call) value {
		for _, method := range c.Args[1:] {
			delegate(c, c.Args[0], method, method)
		}
		return interp.ArrayOf(c.Args[1:]...)
	})
}

func includeSingleton(c call) value {
	class, ok := c.Args[0].(*interp.Class)
	if !ok || class.Super() == nil {
		return c.Unsupported()
	}
	instances := map[value]value{} // a subclass has its own
	c.DefineMethod(c.SingletonClass(class), "instance", 0, 0, func(c call) value {
		if instances[c.Self] == nil {
			instance := c.Send(c.Self, "new")
			if object, ok := instance.(*interp.Object); ok {
				object.Outlive()
			}
			instances[c.Self] = instance
		}
		return instances[c.Self]
	})
	c.Send(class, "private_class_method", interp.Symbol("new"), interp.Symbol("allocate"))
	return nil
}

func delegate(c call, accessor, method, alias value) value {
	class, ok := c.Self.(*interp.Class)
	holder, name := c.ToS(accessor), c.ToName(method)
	if !ok || holder == "" || strings.ContainsAny(holder[1:], "@.:([") || holder[0] == '$' || 'A' <= holder[0] && holder[0] <= 'Z' {
		return c.Unsupported()
	}
	c.DefineMethod(class, c.ToName(alias), 0, many, func(c call) value {
		if holder[0] != '@' {
			return c.Forward(c.Send(c.Self, holder), name, c.Args)
		}
		target, _ := c.Ivar(c.Self, holder)
		return c.Forward(target, name, c.Args)
	})
	return interp.Symbol(c.ToName(alias))
}
