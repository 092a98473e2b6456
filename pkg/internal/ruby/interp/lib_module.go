package interp

import (
	"slices"
	"strings"
)

func selfClass(c Call) *Class { return c.Self.(*Class) }

func init() {
	m := ModuleClass
	m.DefSingleton("new", 0, 0, func(c Call) Value { return withBody(c, c.NewModule()) })
	m.Def("name", 0, 0, func(c Call) Value {
		if selfClass(c).name == "" || selfClass(c).anonymous {
			return nil
		}
		return NewFrozenString(selfClass(c).name)
	})
	m.Def("to_s inspect", 0, 0, func(c Call) Value { return NewString(c.className(selfClass(c))) })
	m.Def("===", 1, 1, func(c Call) Value { return Bool(c.isA(c.Args[0], selfClass(c))) })
	m.Def("< <= > >= <=>", 1, 1, compareModules)
	m.Def("include?", 1, 1, func(c Call) Value {
		return Bool(c.Self != c.Args[0] && c.inherits(selfClass(c), moduleArgument(c.Args[0])))
	})
	m.Def("ancestors", 0, 0, func(c Call) Value {
		list := NewArray()
		for ancestor := range c.ancestry(selfClass(c)) {
			list.Push(ancestor)
		}
		return list
	})
	m.Def("include", 1, Many, func(c Call) Value { return mixInAll(c, "included") })
	m.Def("prepend", 1, Many, func(c Call) Value { return mixInAll(c, "prepended") })
	m.DefPrivate("included extended prepended", 1, 1, returning(nil))
	m.Def("class_eval module_eval", 0, 3, func(c Call) Value {
		if len(c.Args) > 0 {
			return evalIn(c, selfClass(c))
		}
		return c.ClassExec(selfClass(c), evalBlock(c), c.Self)
	})
	m.Def("class_exec module_exec", 0, Many, func(c Call) Value { return c.exec(c.Self, selfClass(c), c.Block, c.Args, c.HasKeywords) })

	ClassClass.DefSingleton("new", 0, 1, func(c Call) Value {
		if len(c.Args) == 0 {
			return withBody(c, c.Subclass(ObjectClass))
		}
		return withBody(c, c.Subclass(c.Args[0]))
	})
	ClassClass.Def("new", 0, Many, classNew)
	ClassClass.Def("allocate", 0, 0, allocate)
	ClassClass.DefPrivate("inherited", 1, 1, returning(nil))
	ClassClass.Def("superclass", 0, 0, func(c Call) Value {
		if super := selfClass(c).super; super != nil {
			return super
		}
		return nil
	})

	defineMethodMethods(m)
	defineVisibilityMethods(m)
	defineConstantMethods(m)
}

func withBody(c Call, class *Class) Value {
	if c.Block != nil {
		c.ClassExec(class, c.Block, class)
	}
	return class
}

func allocate(c Call) Value {
	class := selfClass(c)
	if class.allocate == nil {
		c.Decline("%s.%s", c.className(class), c.Name())
	}
	return class.allocate(c.VM, class)
}

func classNew(c Call) Value {
	object := allocate(c)
	c.send(object, initializeSelector, c.Args, c.Block, c.HasKeywords && len(c.Args) > 0)
	return object
}

func compareModules(c Call) Value {
	other, ok := c.Args[0].(*Class)
	if !ok && c.Name() != "<=>" {
		Raise(TypeError, "compared with non class/module")
	}
	var order Int
	switch self := selfClass(c); {
	case self == other:
	case ok && c.inherits(self, other):
		order = -1
	case ok && c.inherits(other, self):
		order = 1
	default:
		return nil
	}
	if c.Name() == "<=>" {
		return order
	}
	return Bool(strings.Contains(c.Name(), "<=>"[order+1:order+2]))
}

func mixInAll(c Call, hook string) Value {
	for _, module := range slices.Backward(c.Args) {
		c.mixIn(selfClass(c), moduleArgument(module), hook == "prepended")
		c.Send(module, hook, c.Self)
	}
	return c.Self
}

// callerVisibility is the default that a bare `private` has set, if class's own body is running.
func (vm *VM) callerVisibility(class *Class) visibility {
	if f := vm.frame; f != nil && f.scope.class == class && f.self == Value(class) {
		return f.defaultVisibility()
	}
	return public
}

func defineMethod(c Call, class *Class, access visibility) Value {
	name := c.ToName(c.Args[0])
	method := Method{name: name}
	if len(c.Args) == 1 {
		method.proc = requiredBlock(c)
	} else if body, ok := c.Args[1].(*Proc); ok {
		method.proc = body
	} else if bound, ok := DataOf[*boundMethod](c.Args[1]); ok && !bound.method.IsNative() {
		method = *bound.method
		method.name = name
	} else if ok && bound.method == c.InstanceMethod(class, bound.method.name) {
		c.aliasMethod(class, name, bound.method.name)
		return Symbol(name)
	} else {
		return c.Unsupported()
	}
	c.define(class, &method, access)
	return Symbol(name)
}

func defineAttributes(c Call) Value {
	class, defined := selfClass(c), NewArray()
	add := func(name string, count int, fn Func) {
		c.define(class, &Method{name: name, min: count, max: count, fn: fn}, c.callerVisibility(class))
		defined.Push(Symbol(name))
	}
	for _, arg := range c.Args {
		name := c.ToName(arg)
		if !isIdentifier(name) {
			Raise(NameError, "invalid attribute name `%s'", name)
		}
		if c.Name() != "attr_writer" {
			add(name, 0, attributeReader(name))
		}
		if c.Name() == "attr_writer" || c.Name() == "attr_accessor" {
			add(name+"=", 1, attributeWriter(name))
		}
	}
	return defined
}

func attributeReader(name string) Func {
	ivar := "@" + name
	return func(c Call) Value {
		value, _ := c.Ivar(c.Self, ivar)
		return value
	}
}

func attributeWriter(name string) Func {
	ivar := "@" + name
	return func(c Call) Value {
		c.SetIvar(c.Self, ivar, c.Args[0])
		return c.Args[0]
	}
}

func defineMethodMethods(m *Class) {
	m.Def("attr attr_reader attr_writer attr_accessor", 0, Many, defineAttributes)
	m.Def("define_method", 1, 2, func(c Call) Value { return defineMethod(c, selfClass(c), c.callerVisibility(selfClass(c))) })
	m.Def("alias_method", 2, 2, func(c Call) Value {
		c.aliasMethod(selfClass(c), c.ToName(c.Args[0]), c.ToName(c.Args[1]))
		return Symbol(c.ToName(c.Args[0]))
	})
	m.Def("undef_method", 0, Many, func(c Call) Value {
		for _, name := range c.Args {
			c.undefMethod(selfClass(c), c.ToName(name))
		}
		return c.Self
	})
	m.Def("remove_method", 0, Many, func(c Call) Value {
		for _, arg := range c.Args {
			name, methods := c.ToName(arg), c.editable(selfClass(c)).methods
			if methods[name] == nil && selfClass(c).native {
				c.Unsupported()
			} else if methods[name] == nil {
				Raise(NameError, "method `%s' not defined in %s", name, c.className(selfClass(c)))
			}
			delete(methods, name)
			c.patched = c.patched || selfClass(c).settled
		}
		return c.Self
	})
	definedAs := func(wanted ...visibility) Func {
		return func(c Call) Value {
			class, name := selfClass(c), c.ToName(c.Args[0])
			method, inherit := c.InstanceMethod(class, name), len(c.Args) == 1 || Truthy(c.Args[1])
			if method == nil {
				c.declineIfReal(class, name)
			}
			return Bool(method != nil && !method.isAbsent(c.VM) && slices.Contains(wanted, method.visibility) && (inherit || method.owner == class))
		}
	}
	m.Def("method_defined?", 1, 2, definedAs(public, protected))
	m.Def("public_method_defined?", 1, 2, definedAs(public))
	m.Def("protected_method_defined?", 1, 2, definedAs(protected))
	m.Def("private_method_defined?", 1, 2, definedAs(private))
}

func (vm *VM) setVisibility(class *Class, names []Value, access visibility) {
	if len(names) == 1 {
		names = vm.Splat(names[0])
	}
	for _, v := range names {
		name := vm.ToName(v)
		method := *vm.mustFindMethod(class, name)
		if access == moduleFunction {
			vm.define(class, &method, access)
		} else if method.visibility != access {
			method.visibility = access
			vm.addMethod(class, name, &method)
		}
	}
}

func defineVisibilityMethods(m *Class) {
	for name, access := range map[string]visibility{"public": public, "protected": protected, "private": private, "module_function": moduleFunction} {
		m.DefPrivate(name, 0, Many, func(c Call) Value {
			c.Entangle()
			if len(c.Args) == 0 && c.frame != nil {
				c.frame.scope.visibility = access
			}
			c.setVisibility(selfClass(c), c.Args, access)
			if len(c.Args) > 1 {
				return ArrayOf(c.Args...)
			}
			return c.Arg(0)
		})
	}
	for name, access := range map[string]visibility{"public_class_method": public, "private_class_method": private} {
		m.Def(name, 0, Many, func(c Call) Value {
			c.setVisibility(c.SingletonClass(c.Self), c.Args, access)
			return c.Self
		})
	}
	m.Def("private_constant public_constant", 0, Many, setConstantVisibility)
	m.Def("deprecate_constant", 0, Many, returnSelf)
}

func defineConstantMethods(m *Class) {
	m.Def("const_get", 1, 2, func(c Call) Value {
		if len(c.Args) == 2 && !Truthy(c.Args[1]) && !Truthy(constDefined(c)) {
			return c.constMissing(selfClass(c), c.ToName(c.Args[0]))
		}
		return c.Const(selfClass(c), c.ToName(c.Args[0]))
	})
	m.Def("const_defined?", 1, 2, constDefined)
	m.Def("const_set", 2, 2, func(c Call) Value {
		name := c.ToName(c.Args[0])
		checkConstantName(name)
		c.SetConst(selfClass(c), name, c.Args[1])
		return c.Args[1]
	})
	m.Def("const_missing", 1, 1, func(c Call) Value {
		name := c.ToName(c.Args[0])
		if class := selfClass(c); class != ObjectClass {
			name = c.className(class) + "::" + name
		}
		panic(NewException(NameError, "uninitialized constant %s", name).With("name", c.Args[0]).With("receiver", c.Self))
	})
	m.DefPrivate("remove_const", 1, 1, func(c Call) Value {
		constants := &c.editable(selfClass(c)).constants
		value, ok := constants.get(c.ToName(c.Args[0]))
		if _, pending := value.(*autoloaded); !ok || pending {
			return c.Unsupported()
		}
		constants.remove(c.ToName(c.Args[0]))
		return value
	})
	m.Def("class_variable_get", 1, 1, func(c Call) Value { return c.mustClassVar(selfClass(c), c.ToName(c.Args[0])) })
	m.Def("class_variable_defined?", 1, 1, func(c Call) Value { return Bool(found(c.classVar(selfClass(c), c.ToName(c.Args[0])))) })
	m.Def("class_variable_set", 2, 2, func(c Call) Value {
		c.setClassVar(selfClass(c), c.ToName(c.Args[0]), c.Args[1])
		return c.Args[1]
	})
}

func constDefined(c Call) Value {
	class, path, inherit := selfClass(c), c.ToName(c.Args[0]), len(c.Args) == 1 || Truthy(c.Args[1])
	if rest, ok := strings.CutPrefix(path, "::"); ok {
		class, path = ObjectClass, rest
	}
	value, first := Value(class), true
	for name := range strings.SplitSeq(path, "::") {
		checkConstantName(name)
		outer, ok := c.toModule(value), false
		if inherit {
			value, ok = c.scopedConstant(outer, name, first)
		} else if value, ok = c.ownConstant(outer, name); !ok && outer.native {
			c.declineIfRealConstant(outer, name, false)
		}
		first = false
		if !ok {
			return False
		}
	}
	return True
}
