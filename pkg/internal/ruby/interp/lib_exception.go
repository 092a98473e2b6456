package interp

import "strconv"

func init() {
	for _, name := range []string{"NoMemoryError", "SecurityError", "SystemExit", "SystemStackError"} {
		DefineClass(ObjectClass, name, ExceptionClass)
	}
	DefineClass(ObjectClass, "Interrupt", DefineClass(ObjectClass, "SignalException", ExceptionClass))
	DefineClass(ObjectClass, "ThreadError", StandardError)

	exception := func(c Call) *Exception { return c.Self.(*Object).Data.(*Exception) }
	class := ExceptionClass
	class.DefSingleton("exception", 0, Many, classNew)
	class.Def("initialize", 0, 1, func(c Call) Value {
		exception(c).message = c.Arg(0)
		return nil
	})
	class.Def("exception", 0, 1, func(c Call) Value {
		if len(c.Args) == 0 || c.Args[0] == c.Self {
			return c.Self
		}
		copied := c.duplicate(c.Self, false).(*Object)
		e := copied.Data.(*Exception)
		e.message, e.describe, e.Paraphrased = c.Args[0], nil, false
		return copied
	})
	class.Def("to_s", 0, 0, func(c Call) Value {
		e := exception(c)
		c.readMessage(e)
		if e.message == nil && e.describe != nil {
			e.message = ClassOf(c.Self).message(e.describe(c.VM))
		}
		if e.message == nil {
			return NewString(c.className(ClassOf(c.Self)))
		}
		return c.Send(KernelModule, "String", e.message)
	})
	class.Def("message", 0, 0, func(c Call) Value { return c.Send(KernelModule, "String", c.Send(c.Self, "to_s")) })
	class.Def("inspect", 0, 0, func(c Call) Value {
		name, message := c.className(ClassOf(c.Self)), c.ToS(c.Self)
		if message == "" {
			return NewString(name)
		}
		return InBuffer("#<" + name + ": " + message + ">")
	})
	class.Def("==", 1, 1, func(c Call) Value {
		other, ok := DataOf[*Exception](c.Args[0])
		e := exception(c)
		return Bool(ok && ClassOf(c.Self) == ClassOf(other.Object) && c.Message(e) == c.Message(other) && e.Pos == other.Pos)
	})
	class.Def("cause", 0, 0, func(c Call) Value { return exception(c).cause.value() })
	// Code may only log a backtrace or hand it on, so its first line stands for it.
	class.Def("backtrace", 0, 0, func(c Call) Value {
		e := exception(c)
		lines, given := e.details.get("backtrace")
		if lines != nil || e.raised {
			c.Quote("a backtrace")
		}
		if given || !e.raised {
			return lines
		}
		return NewArray(NewString(e.Pos.File + ":" + strconv.Itoa(e.Pos.Line)))
	})
	class.Def("set_backtrace", 1, 1, func(c Call) Value {
		if line, ok := c.Args[0].(*String); ok {
			c.Args[0] = NewArray(line)
		}
		exception(c).With("backtrace", c.Args[0])
		return c.Args[0]
	})
	class.Quoting("set_backtrace")

	detail := func(c Call) Value {
		value, ok := exception(c).details.get(c.Name())
		if !ok {
			return c.Unsupported()
		}
		return value
	}
	NameError.Def("name receiver", 0, 0, detail)
	LoadError.Def("path", 0, 0, func(c Call) Value { return exception(c).Detail("path") })
	KeyError.Def("key receiver", 0, 0, detail)
	FrozenError.Def("receiver", 0, 0, detail)
	StopIteration.Def("result", 0, 0, func(c Call) Value {
		result, _ := exception(c).details.get("result")
		return result
	})
	NameError.Def("initialize", 0, 3, func(c Call) Value {
		exception(c).With("name", c.Arg(1)).message = c.Arg(0)
		return nil
	})
	for _, class := range []*Class{KeyError, FrozenError} {
		class.Def("initialize", 0, 2, func(c Call) Value {
			for name, value := range c.Options("key", "receiver") {
				exception(c).With(name, value)
			}
			exception(c).message = c.Arg(0)
			return nil
		})
	}
}
