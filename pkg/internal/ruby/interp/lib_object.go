package interp

import (
	"slices"
	"strings"
)

func returnSelf(c Call) Value { return c.Self }

func returning(v Value) Func { return func(Call) Value { return v } }

func init() {
	basic := BasicObjectClass
	basic.Def("initialize", 0, 0, returning(nil))
	basic.Def("==", 1, 1, func(c Call) Value { return Bool(c.Self == c.Args[0]) })
	basic.Def("equal?", 1, 1, func(c Call) Value {
		if class := ClassOf(c.Self); class == ClassOf(c.Args[0]) && (class == StringClass || class.Inherits(EnumerableModule)) {
			c.Entangle()
			if mayBeSame(c.Self, c.Args[0]) {
				c.Decline("asking whether two equal strings are one")
			}
		}
		return Bool(c.Self == c.Args[0])
	})
	basic.Def("!", 0, 0, func(c Call) Value { return Bool(!Truthy(c.Self)) })
	equals := newSelector("==")
	basic.Def("!=", 1, 1, func(c Call) Value { return Bool(!Truthy(c.send(c.Self, equals, c.Args, nil, false))) })
	basic.Def("__id__", 0, 0, objectID)
	basic.Def("__send__", 0, Many, objectSend)
	basic.Def("instance_exec", 0, Many, func(c Call) Value { return c.exec(c.Self, nil, c.Block, c.Args, c.HasKeywords) })
	basic.Def("instance_eval", 0, 3, func(c Call) Value {
		if len(c.Args) > 0 {
			return evalIn(c, nil)
		}
		return c.InstanceExec(c.Self, evalBlock(c), c.Self)
	})
	basic.DefPrivate("method_missing", 1, Many, func(c Call) Value {
		panic(c.noMethod(c.Self, c.ToName(c.Args[0]), c.lastMissed))
	})

	ObjectClass.Include(KernelModule)
	k := KernelModule
	k.Def("class", 0, 0, func(c Call) Value { return ClassOf(c.Self) })
	k.Def("singleton_class", 0, 0, func(c Call) Value { return c.SingletonClass(c.Self) })
	k.Def("is_a? kind_of?", 1, 1, func(c Call) Value { return Bool(c.isA(c.Self, classArgument(c))) })
	k.Def("instance_of?", 1, 1, func(c Call) Value { return Bool(ClassOf(c.Self) == classArgument(c)) })
	k.Def("nil?", 0, 0, func(c Call) Value { return Bool(c.Self == nil) })
	k.Def("itself", 0, 0, returnSelf)
	k.Def("object_id", 0, 0, objectID)
	k.Def("hash", 0, 0, objectHash)
	k.Def("eql?", 1, 1, func(c Call) Value {
		if _, ok := c.Self.(*Object); ok {
			return Bool(c.Self == c.Args[0])
		}
		return Bool(Eql(c.Self, c.Args[0]))
	})
	k.Def("===", 1, 1, func(c Call) Value { return Bool(c.Equal(c.Self, c.Args[0])) })
	k.Def("<=>", 1, 1, func(c Call) Value {
		if c.Equal(c.Self, c.Args[0]) {
			return Int(0)
		}
		return nil
	})
	k.Def("=~", 1, 1, returning(nil))
	k.Def("!~", 1, 1, func(c Call) Value { return Bool(!Truthy(c.Send(c.Self, "=~", c.Args[0]))) })
	k.Def("to_s", 0, 0, func(c Call) Value { return NewString(c.defaultToS(plainSelf(c))) })
	k.Def("inspect", 0, 0, objectInspect)
	k.Def("freeze", 0, 0, func(c Call) Value { return c.freeze(c.Self) })
	k.Def("frozen?", 0, 0, askFrozen)
	k.Def("untaint taint", 0, 0, returnSelf)
	k.Def("tainted?", 0, 0, returning(False))
	k.Def("dup", 0, 0, func(c Call) Value { return c.duplicate(c.Self, false) })
	k.Def("clone", 0, 1, objectClone)
	k.Def("initialize_copy", 1, 1, returnSelf)
	k.Def("tap", 0, 0, func(c Call) Value {
		c.Yield(c.Self)
		return c.Self
	})
	k.Def("then yield_self", 0, 0, func(c Call) Value {
		if c.Block == nil {
			return c.Unsupported()
		}
		return c.Yield(c.Self)
	})
	k.Def("send", 0, Many, objectSend)
	k.Def("public_send", 0, Many, func(c Call) Value {
		return c.sendPublic(c.Self, sentSelector(c), c.Args[1:], c.Block, c.HasKeywords)
	})
	k.Def("respond_to?", 1, 2, func(c Call) Value { return Bool(c.responds(c.Self, c.ToName(c.Args[0]), Truthy(c.Arg(1)))) })
	k.Def("respond_to_missing?", 2, 2, returning(False))
	k.Def("extend", 1, Many, func(c Call) Value {
		for _, v := range slices.Backward(c.Args) {
			c.Include(c.SingletonClass(c.Self), moduleArgument(v))
			c.Send(v, "extended", c.Self)
		}
		return c.Self
	})
	k.Def("define_singleton_method", 1, 2, func(c Call) Value { return defineMethod(c, c.SingletonClass(c.Self), public) })
	defineIvarMethods(k)

	mainClass.attached = NewSharedObject(mainClass, nil)
	mainClass.Complete("using", "define_method", "ruby2_keywords")
	mainClass.Def("to_s inspect", 0, 0, func(Call) Value { return NewString("main") })
	mainClass.DefPrivate("include public private", 0, Many, func(c Call) Value { return c.Forward(ObjectClass, c.Name(), c.Args) })
}

func defineIvarMethods(k *Class) {
	name := func(c Call) string {
		name := c.ToName(c.Args[0])
		if rest, ok := strings.CutPrefix(name, "@"); !ok || !isIdentifier(rest) {
			Raise(NameError, "`%s' is not allowed as an instance variable name", name)
		}
		return name
	}
	k.Def("instance_variables", 0, 0, func(c Call) Value { return symbols(c.IvarNames(c.Self)) })
	k.Def("instance_variable_defined?", 1, 1, func(c Call) Value { return Bool(found(c.Ivar(c.Self, name(c)))) })
	k.Def("instance_variable_get", 1, 1, func(c Call) Value {
		value, _ := c.Ivar(c.Self, name(c))
		return value
	})
	k.Def("instance_variable_set", 2, 2, func(c Call) Value {
		c.SetIvar(c.Self, name(c), c.Args[1])
		return c.Args[1]
	})
	k.Def("remove_instance_variable", 1, 1, func(c Call) Value {
		value, ok := c.Ivar(plainSelf(c), name(c))
		if !ok {
			Raise(NameError, "instance variable %s not defined for %s", name(c), c.defaultToS(c.Self))
		}
		c.SetIvar(c.Self, name(c), nil)
		c.ivarTable(c.Self).remove(name(c))
		return value
	})
}

func symbols(names []string) *Array {
	elems := make([]Value, len(names))
	for i, name := range names {
		elems[i] = Symbol(name)
	}
	return NewArray(elems...)
}

// plainSelf declines for a receiver with native state, of which a generic method knows nothing.
func plainSelf(c Call) Value {
	if object, ok := c.Self.(*Object); !ok || object.Data != nil {
		c.Decline("%s", methodLabel(ClassOf(c.Self), c.Name()))
	}
	return c.Self
}

func evalBlock(c Call) *Proc {
	if c.Block == nil {
		RaiseArity(0, 1, 3)
	}
	return c.Block
}

func classArgument(c Call) *Class {
	class, ok := c.Args[0].(*Class)
	if !ok {
		Raise(TypeError, "class or module required")
	}
	return class
}

func moduleArgument(v Value) *Class {
	module, ok := v.(*Class)
	if !ok || !module.module {
		Raise(TypeError, "wrong argument type %s (expected module)", Describe(v))
	}
	return module
}

func objectID(c Call) Value {
	switch self := c.Self.(type) {
	case nil:
		return Int(8)
	case Bool:
		if self {
			return Int(20)
		}
		return Int(0)
	case Int:
		return 2*self + 1
	}
	return c.objectID(c.Self)
}

func objectHash(c Call) Value {
	if _, ok := c.Self.(*Object); ok {
		return c.objectID(c.Self)
	}
	return Int(HashCode(c.Self) >> 2)
}

func sentSelector(c Call) selector {
	if len(c.Args) == 0 {
		Raise(ArgumentError, "no method name given")
	}
	return newSelector(c.ToName(c.Args[0]))
}

func objectSend(c Call) Value {
	return c.send(c.Self, sentSelector(c), c.Args[1:], c.Block, c.HasKeywords)
}

func objectInspect(c Call) Value {
	self := plainSelf(c).(*Object)
	text := strings.TrimSuffix(c.defaultToS(self), ">")
	fresh := c.Visit("inspect", self, func() {
		for i, v := range self.ivars {
			if i > 0 {
				text += ","
			}
			text += " " + v.name + "=" + c.Inspect(v.value)
		}
	})
	if !fresh {
		text += " ..."
	}
	return NewString(text + ">")
}

func objectClone(c Call) Value {
	freeze := c.Options("freeze")["freeze"]
	if len(c.Args) > 0 {
		RaiseArity(len(c.Args), 0, 0)
	}
	copied := c.duplicate(c.Self, true)
	if Truthy(freeze) || freeze == nil && Frozen(c.Self) {
		Freeze(copied)
	} else if s, ok := c.Self.(*String); ok && freeze == nil && s.mayBeFrozen() {
		copied.(*String).Adopt(s.origin)
	}
	return copied
}

func (vm *VM) duplicate(v Value, withSingleton bool) Value {
	if withSingleton && vm.HasSingleton(v) {
		vm.Decline("cloning an object with singleton methods")
	}
	switch v := v.(type) {
	case *String:
		return NewEncoded(v.text, v.enc)
	case *Array:
		vm.Budget.Collection(v.Len())
		return NewArray(slices.Clone(v.Elems())...)
	case *Hash:
		vm.Budget.Collection(v.Len())
		return v.Copy()
	case *Range:
		return &Range{v.From, v.To, v.Exclusive}
	case *Proc:
		copied := *v
		return &copied
	case *Class:
		vm.Decline("copying a class")
	case *Object:
		copied := &Object{Data: v.Data, class: ClassOf(v), vm: vm, ivars: slices.Clone(v.ivars)}
		switch data := v.Data.(type) {
		case *Exception:
			exception := *data
			exception.Object, copied.Data = copied, &exception
		case Copier:
			copied.Data = data.Copy()
		}
		if withSingleton && v.class.attached != nil {
			vm.Decline("cloning an object with singleton methods")
		}
		vm.Send(copied, "initialize_copy", v)
		return copied
	}
	return v
}
