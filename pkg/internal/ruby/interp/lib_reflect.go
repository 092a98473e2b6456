package interp

import (
	"maps"
	"slices"
)

// Lists of members are given only for classes that Ruby code made: those of native
// classes are not the real ones. Ruby leaves their order open, and we sort them.
func init() {
	listing := func(wanted ...visibility) Func {
		return func(c Call) Value {
			class := selfClass(c)
			inherit := len(c.Args) == 0 || Truthy(c.Args[0])
			if class.native || inherit && (!class.module || len(class.includes) > 0) {
				return c.Unsupported()
			}
			return ownMethodNames(class, wanted)
		}
	}
	ModuleClass.Def("instance_methods", 0, 1, listing(public, protected))
	ModuleClass.Def("public_instance_methods", 0, 1, listing(public))
	ModuleClass.Def("private_instance_methods", 0, 1, listing(private))
	ModuleClass.Def("constants", 0, 0, func(c Call) Value {
		c.Entangle()
		var names []string
		for ancestor := range selfClass(c).ancestors {
			if ancestor == ObjectClass && c.Self != Value(ObjectClass) {
				break
			}
			if ancestor.native {
				return c.Unsupported()
			}
			names = append(names, slices.DeleteFunc(ancestor.constants.names(), func(name string) bool { return ancestor.privateConstants[name] })...)
		}
		slices.Sort(names)
		return symbols(slices.Compact(names))
	})
	ModuleClass.Def("singleton_class?", 0, 0, func(c Call) Value { return Bool(selfClass(c).attached != nil) })
	KernelModule.Def("singleton_methods", 0, 0, func(c Call) Value {
		class := c.classOf(c.Self)
		switch {
		case class.attached == nil:
			return NewArray()
		case class.native || len(class.includes) > 0 || class.super.attached != nil && class.super != ObjectClass.meta:
			return c.Unsupported()
		}
		return ownMethodNames(class, []visibility{public, protected})
	})
}

func ownMethodNames(class *Class, wanted []visibility) *Array {
	return symbols(slices.DeleteFunc(slices.Sorted(maps.Keys(class.methods)), func(name string) bool {
		method := class.methods[name]
		return method.undefined || !slices.Contains(wanted, method.visibility)
	}))
}
