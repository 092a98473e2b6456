package interp

import (
	"errors"
	"slices"

	"troupe/pkg/internal/ruby/syntax"
)

// bindingClass holds a *frame.
var bindingClass = DefineClass(ObjectClass, "Binding", ObjectClass)

func init() {
	ObjectClass.DefLazyConst("TOPLEVEL_BINDING", (*VM).TopBinding)
	KernelModule.DefPrivate("binding", 0, 0, func(c Call) Value {
		if callingFrame(c).self != c.Self {
			return c.Unsupported()
		}
		return c.NewObject(bindingClass, c.frame)
	})
	KernelModule.DefFunction("eval", 1, 4, func(c Call) Value {
		binding := c.Arg(1)
		if binding == nil {
			binding = c.NewObject(bindingClass, callingFrame(c))
		}
		return c.Eval(binding, textOf(c, 2))
	})
	bindingClass.Def("eval", 1, 3, func(c Call) Value { return c.Eval(c.Self, textOf(c, 1)) })
	bindingClass.Def("receiver", 0, 0, func(c Call) Value { return c.boundFrame(c.Self).self })
	bindingClass.Def("local_variable_defined?", 1, 1, func(c Call) Value { return Bool(boundVariable(c) != nil) })
	bindingClass.Def("local_variable_get", 1, 1, func(c Call) Value {
		slot := boundVariable(c)
		if slot == nil {
			Raise(NameError, "local variable `%s' is not defined for %s", c.ToName(c.Args[0]), c.defaultToS(c.Self))
		}
		return *slot
	})
	bindingClass.Def("local_variable_set", 2, 2, func(c Call) Value {
		if slot := boundVariable(c); slot != nil {
			*slot = c.Args[1]
			return c.Args[1]
		}
		added := c.frameWithin(c.boundFrame(c.Self), &code{names: []string{c.ToName(c.Args[0])}, slots: 1})
		added.locals[0], c.Self.(*Object).Data = c.Args[1], added
		return c.Args[1]
	})
}

func callingFrame(c Call) *frame {
	if c.frame == nil {
		c.Unsupported()
	}
	return c.frame.keep()
}

func (vm *VM) boundFrame(binding Value) *frame {
	vm.Entangle()
	f, ok := DataOf[*frame](binding)
	if !ok {
		Raise(TypeError, "wrong argument type %s (expected binding)", ClassOf(binding).name)
	}
	return f
}

// boundVariable returns the slot of the variable that the first argument names, or nil.
func boundVariable(c Call) *Value {
	name := c.ToName(c.Args[0])
	if !isIdentifier(name) || 'A' <= name[0] && name[0] <= 'Z' {
		Raise(NameError, "`%s' is not allowed as a local variable name", name)
	}
	for f := c.boundFrame(c.Self); f != nil; f = f.parent {
		if at := slices.Index(f.code.names, name); at >= 0 {
			return &f.locals[at]
		}
	}
	return nil
}

// Text is code that is made at run time.
type Text struct {
	Source string
	File   string
	Line   int // the number of its first line
}

// textOf reads the code from the first argument, and its file and line from those that start at place.
func textOf(c Call, place int) Text {
	text := Text{Source: c.Str(0), File: "(eval)", Line: 1}
	if c.Arg(place) != nil {
		text.File = c.Str(place)
	}
	if c.Arg(place+1) != nil {
		text.Line = c.Int(place + 1)
	}
	return text
}

// TopBinding returns a new binding at the top level, with no variables.
func (vm *VM) TopBinding() Value {
	scope := &lexicalScope{class: ObjectClass, visibility: private}
	return vm.NewObject(bindingClass, vm.newFrame(new(code), vm.Main(), scope).keep())
}

// Eval is Ruby's eval with a binding, which keeps the variables that the code adds.
func (vm *VM) Eval(binding Value, text Text) Value {
	f := vm.evalFrame(vm.boundFrame(binding), text)
	if f.code.slots > 0 {
		binding.(*Object).Data = f
	}
	return vm.enter(f, nil, nil, false)
}

// evalIn is class_eval or, if definee is nil, instance_eval of a string. Unlike a block, a string
// finds the constants of the class.
func evalIn(c Call, definee *Class) Value {
	if c.Block != nil {
		RaiseArity(len(c.Args), 0, 0)
	}
	f := c.evalFrame(callingFrame(c), textOf(c, 1))
	if _, isObject := c.Self.(*Object); definee == nil && (isObject && !Frozen(c.Self) || IsA(c.Self, ModuleClass)) {
		definee = c.SingletonClass(c.Self)
	}
	if definee != nil {
		c.enterBody(definee)
	}
	f.self = c.Self
	f.scope = &lexicalScope{class: definee, self: c.Self, parent: f.scope, file: f.scope.file, borrowed: definee == nil}
	return c.enter(f, nil, nil, false)
}

// evalFrame compiles text as a block within outer, so that the two share their variables.
func (vm *VM) evalFrame(outer *frame, text Text) *frame {
	const treeBytesPerByte = 20
	vm.Entangle()
	vm.Budget.String(len(text.Source) * treeBytesPerByte)
	options := syntax.Options{LineOffset: text.Line - 1}
	for f := outer; f != nil; f = f.parent {
		options.Outer = append(options.Outer, f.code.names)
	}
	file, err := syntax.ParseWith(text.Source, options)
	if err != nil {
		fault, _ := errors.AsType[*syntax.Error](err)
		if fault == nil || fault.Unsupported || fault.Limit {
			vm.Decline("code in a string with %v", err)
		}
		panic(Paraphrase(SyntaxError, "%s:%d: %s", text.File, fault.Line, fault.Message))
	}
	c := newCompiler(file)
	code := inEncoding(file, c.compileUnit(&unit{evaluated: true}, text.Line, file.Scope, nil, file.Body))
	f, scope := vm.frameWithin(outer, code), *outer.scope
	scope.file, scope.visibility, f.scope = text.File, outer.defaultVisibility(), &scope
	return f
}

func (vm *VM) frameWithin(outer *frame, code *code) *frame {
	return vm.blockFrame(&Proc{code: code, parent: outer}).keep()
}

// inString reports whether the code being compiled is that of a string, outside any def of its own.
func (c *compiler) inString() bool {
	u := c.unit
	for u.outer != nil {
		u = u.outer
	}
	return u.evaluated
}
