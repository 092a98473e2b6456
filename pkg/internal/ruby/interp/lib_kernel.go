package interp

import (
	"slices"
)

func init() {
	for name, text := range map[string]string{"RUBY_VERSION": "3.1.2", "RUBY_ENGINE": "ruby", "RUBY_PLATFORM": "x86_64-linux-gnu"} {
		ObjectClass.DefConst(name, NewEncoded(text, ASCII))
	}
	ObjectClass.DefConst("Fixnum", IntegerClass)
	ObjectClass.DefConst("Bignum", IntegerClass)

	k := KernelModule
	k.DefFunction("raise fail", 0, 4, kernelRaise)
	k.DefFunction("block_given?", 0, 0, func(c Call) Value { return Bool(c.frame != nil && c.frame.home.block != nil) })
	k.DefFunction("__method__", 0, 0, func(c Call) Value {
		switch {
		case c.frame == nil:
		case c.frame.method != nil:
			return Symbol(c.frame.method.name)
		case c.frame.scope.own().boundIn != "":
			return Symbol(c.frame.scope.own().boundIn)
		}
		return nil
	})
	k.DefFunction("proc", 0, 0, func(c Call) Value { return requiredBlock(c) })
	k.DefFunction("lambda", 0, 0, func(c Call) Value {
		lambda := *requiredBlock(c)
		if lambda.lambda || lambda.parent != c.frame {
			return c.Block // it was passed with &, and stays as it is
		}
		lambda.lambda = true
		return &lambda
	})
	k.DefFunction("loop", 0, 0, kernelLoop)
	k.DefFunction("catch", 0, 1, kernelCatch)
	k.DefFunction("throw", 1, 2, func(c Call) Value {
		c.Entangle()
		if !c.Catches(c.Args[0]) {
			Raise(UncaughtThrowError, "uncaught throw %s", c.Inspect(c.Args[0]))
		}
		panic(&unwind{target: catchTag{c.Args[0]}, value: c.Arg(1)})
	})
	k.DefFunction("Array", 1, 1, kernelArray)
	k.DefFunction("String", 1, 1, func(c Call) Value {
		if s, ok := c.TryStr(c.Args[0]); ok {
			return s
		}
		return mustConvert[*String](c.VM, c.Args[0], "to_s", StringClass)
	})
	k.DefFunction("Hash", 1, 1, func(c Call) Value {
		if hash, ok := c.TryHash(c.Args[0]); ok {
			return hash
		}
		if array, ok := c.Args[0].(*Array); c.Args[0] != nil && (!ok || array.Len() > 0) {
			Raise(TypeError, "can't convert %s into Hash", ClassOf(c.Args[0]).name)
		}
		return new(Hash)
	})

	// What code prints is no part of its result, and so is dropped.
	k.DefFunction("puts print warn", 0, Many, returning(nil))
	k.DefFunction("p pp", 0, Many, func(c Call) Value {
		if len(c.Args) > 1 {
			return ArrayOf(c.Args...)
		}
		return c.Arg(0)
	})
	k.Quoting("raise fail puts print warn")
}

func requiredBlock(c Call) *Proc {
	if c.Block == nil {
		Raise(ArgumentError, "tried to create Proc object without a block")
	}
	return c.Block
}

func kernelArray(c Call) Value {
	v := c.Args[0]
	if array, ok := c.TryAry(v); ok {
		return array
	}
	if _, ok := v.(*String); ok {
		return ArrayOf(c.Args...)
	}
	return NewArray(slices.Clone(c.Splat(v))...)
}

func kernelLoop(c Call) Value {
	if c.Block == nil {
		return c.Send(c.Self, "enum_for", Symbol("loop"))
	}
	e := c.Rescue(func() {
		for {
			c.Yield()
		}
	})
	if !e.Is(StopIteration) {
		panic(e)
	}
	return c.Send(e.Object, "result")
}

func kernelCatch(c Call) Value {
	tag := c.Arg(0)
	if len(c.Args) == 0 {
		tag = c.NewObject(ObjectClass, nil)
	}
	return c.catch(catchTag{tag}, func() Value {
		c.catchTags = append(c.catchTags, tag)
		result := c.Yield(tag)
		c.catchTags = c.catchTags[:len(c.catchTags)-1]
		return result
	})
}

func kernelRaise(c Call) Value {
	var cause Value
	hasCause := false
	if last := len(c.Args) - 1; c.HasKeywords {
		keywords := c.Args[last].(*Hash)
		cause, hasCause = keywords.Delete(Symbol("cause"))
		if keywords.Len() == 0 {
			c.Args, c.HasKeywords = c.Args[:last], false
		}
	}
	e := exceptionToRaise(c)
	if hasCause {
		e.cause, _ = DataOf[*Exception](cause)
		e.Pos, e.raised = c.Pos(), true
	}
	panic(e)
}

func exceptionToRaise(c Call) *Exception {
	switch {
	case len(c.Args) > 3:
		RaiseArity(len(c.Args), 0, 3)
	case len(c.Args) == 0 && c.handling != nil:
		c.Entangle()
		return c.handling
	case len(c.Args) == 0:
		return NewException(RuntimeError, "")
	}
	if message, ok := c.TryStr(c.Args[0]); ok && len(c.Args) == 1 {
		return newException(RuntimeError, message)
	}
	if c.MethodOf(c.Args[0], "exception") == nil {
		Raise(TypeError, "exception class/object expected")
	}
	c.HasKeywords = c.HasKeywords && len(c.Args) == 2
	e, ok := DataOf[*Exception](c.Forward(c.Args[0], "exception", c.Args[1:min(2, len(c.Args))]))
	if !ok {
		Raise(TypeError, "exception object expected")
	}
	return e
}
