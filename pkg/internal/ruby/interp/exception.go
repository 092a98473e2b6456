package interp

import (
	"fmt"
	"strconv"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/rubyfmt"
)

// Ruby's exception classes.
var (
	ExceptionClass            = defineException()
	ScriptError               = DefineClass(ObjectClass, "ScriptError", ExceptionClass)
	LoadError                 = DefineClass(ObjectClass, "LoadError", ScriptError).RaisedByC()
	NotImplementedError       = DefineClass(ObjectClass, "NotImplementedError", ScriptError)
	SyntaxError               = DefineClass(ObjectClass, "SyntaxError", ScriptError)
	StandardError             = DefineClass(ObjectClass, "StandardError", ExceptionClass)
	ArgumentError             = DefineClass(ObjectClass, "ArgumentError", StandardError).RaisedByC()
	UncaughtThrowError        = DefineClass(ObjectClass, "UncaughtThrowError", ArgumentError).RaisedByC()
	EncodingError             = DefineClass(ObjectClass, "EncodingError", StandardError)
	IOError                   = DefineClass(ObjectClass, "IOError", StandardError).RaisedByC()
	EOFError                  = DefineClass(ObjectClass, "EOFError", IOError).RaisedByC()
	IndexError                = DefineClass(ObjectClass, "IndexError", StandardError).RaisedByC()
	KeyError                  = DefineClass(ObjectClass, "KeyError", IndexError).RaisedByC()
	StopIteration             = DefineClass(ObjectClass, "StopIteration", IndexError).RaisedByC()
	LocalJumpError            = DefineClass(ObjectClass, "LocalJumpError", StandardError).RaisedByC()
	NameError                 = DefineClass(ObjectClass, "NameError", StandardError)
	NoMethodError             = DefineClass(ObjectClass, "NoMethodError", NameError)
	NoMatchingPatternError    = DefineClass(ObjectClass, "NoMatchingPatternError", StandardError)
	NoMatchingPatternKeyError = DefineClass(ObjectClass, "NoMatchingPatternKeyError", NoMatchingPatternError)
	RangeError                = DefineClass(ObjectClass, "RangeError", StandardError).RaisedByC()
	FloatDomainError          = DefineClass(ObjectClass, "FloatDomainError", RangeError).RaisedByC()
	RegexpError               = DefineClass(ObjectClass, "RegexpError", StandardError)
	RuntimeError              = DefineClass(ObjectClass, "RuntimeError", StandardError)
	FrozenError               = DefineClass(ObjectClass, "FrozenError", RuntimeError).RaisedByC()
	SystemCallError           = DefineClass(ObjectClass, "SystemCallError", StandardError)
	TypeError                 = DefineClass(ObjectClass, "TypeError", StandardError).RaisedByC()
	ZeroDivisionError         = DefineClass(ObjectClass, "ZeroDivisionError", StandardError).RaisedByC()
)

func defineException() *Class {
	class := DefineClass(ObjectClass, "Exception", ObjectClass)
	class.allocate = func(_ *VM, class *Class) Value { return newException(class, nil).Object }
	return class
}

// Exception is the Data of an instance of Ruby's Exception, and what raising it panics with.
type Exception struct {
	Object *Object
	// Pos is where it was first raised. Rescue sets it.
	Pos diag.Pos
	// Payload is for the embedder, such as the foreign error that this one wraps.
	Payload any

	message Value
	// describe makes the message on demand, because that can be costly and needs a VM.
	describe func(vm *VM) string
	details  variables // what readers such as KeyError#key give
	cause    *Exception
	raised   bool
	// Vague marks a StandardError whose class is a guess, so that a rescue which is more choosy declines.
	Vague bool
	// Paraphrased marks a message that is not the real program's: see Paraphrase.
	Paraphrased bool
}

func newException(class *Class, message Value) *Exception {
	e := &Exception{message: message}
	e.Object = &Object{Data: e, class: class}
	return e
}

// NewException returns an exception to panic with. It does not call initialize.
func NewException(class *Class, format string, args ...any) *Exception {
	return newException(class, class.message(fmt.Sprintf(format, args...)))
}

// InBuffer is text as Ruby's C code collects it: in a string of bytes, which only text beyond ASCII changes.
func InBuffer(text string) *String {
	if rubyfmt.IsASCII(text) {
		return NewEncoded(text, Binary)
	}
	return NewString(text)
}

// RaisedByC declares that C code raises c, and so with a message that is InBuffer.
func (c *Class) RaisedByC() *Class {
	c.raisedByC = true
	return c
}

func (c *Class) message(text string) *String {
	if c.raisedByC {
		return InBuffer(text)
	}
	return NewString(text)
}

// FromRuby is NewException for a library that is written in Ruby, whose messages are text whatever their class.
func FromRuby(class *Class, format string, args ...any) *Exception {
	return newException(class, NewString(fmt.Sprintf(format, args...)))
}

// With sets what a reader gives: "key", "receiver", "name", "path" or "result".
func (e *Exception) With(reader string, value Value) *Exception {
	e.details.set(reader, value)
	return e
}

// Detail returns what With has set, or nil.
func (e *Exception) Detail(reader string) Value {
	value, _ := e.details.get(reader)
	return value
}

// Cause returns the exception that was being handled when e was raised, or nil.
func (e *Exception) Cause() *Exception { return e.cause }

// Is reports whether `rescue class` would catch e.
func (e *Exception) Is(class *Class) bool { return IsA(e.Object, class) }

// Raise raises a Ruby exception.
func Raise(class *Class, format string, args ...any) { panic(NewException(class, format, args...)) }

// RaiseFrozen raises the FrozenError for a change to v.
func RaiseFrozen(v Value) {
	e := newException(FrozenError, nil).With("receiver", v)
	e.describe = func(vm *VM) string {
		return "can't modify frozen " + vm.className(dispatchClass(v)) + ": " + vm.Inspect(v)
	}
	panic(e)
}

// RaiseArity raises the ArgumentError for a wrong number of arguments.
func RaiseArity(given, min, max int) {
	Raise(ArgumentError, "wrong number of arguments (given %d, expected %s)", given, arityText(min, max))
}

func arityText(min, max int) string {
	switch max {
	case min:
		return strconv.Itoa(min)
	case Many:
		return strconv.Itoa(min) + "+"
	}
	return strconv.Itoa(min) + ".." + strconv.Itoa(max)
}

// Rescue runs body and returns the exception, of any class, that it raised, or nil.
// Panic with the result to raise it again. Every call into a VM from outside must be
// under Rescue or Protect, which mend the VM's state and give errors their place.
func (vm *VM) Rescue(body func()) *Exception {
	cause := vm.attempt(body)
	e, ok := cause.(*Exception)
	if !ok && cause != nil {
		panic(cause)
	}
	return e
}

// Protect is Rescue that turns an exception into a panic with a diag.Compile error.
func (vm *VM) Protect(body func()) {
	if e := vm.Rescue(body); e != nil {
		message := ClassOf(e.Object).name
		vm.Rescue(func() { message = vm.Message(e) })
		panic(&diag.Error{Kind: diag.Compile, Pos: e.Pos, Message: message})
	}
}

// Ensure runs body and then cleanup, as Ruby's ensure does: not after a *diag.Error.
func (vm *VM) Ensure(body, cleanup func()) {
	cause := vm.attempt(body)
	if _, fatal := cause.(*diag.Error); !fatal {
		cleanup()
	}
	if cause != nil {
		panic(cause)
	}
}

// Departure is a panic of the embedder's that leaves Ruby code, and is no failure.
type Departure interface{ AllowsEnsure() bool }

// attempt runs body and returns what it unwound with. The caller passes that on by
// panicking anew, which unlike a panic in a deferred call is cheap in a deep stack.
func (vm *VM) attempt(body func()) (cause any) {
	frame, depth, visits, tags, handling := vm.frame, vm.Budget.Depth(), len(vm.visits), len(vm.catchTags), vm.handling
	top, finished := vm.top, false
	vm.attempts++
	defer func() {
		vm.attempts--
		if finished {
			return
		}
		cause = vm.locate(recover())
		for f := vm.frame; f != frame && f != nil; f = f.caller {
			f.done = true
		}
		vm.frame, vm.visits, vm.catchTags, vm.handling = frame, vm.visits[:visits], vm.catchTags[:tags], handling
		vm.top = top
		vm.Budget.Unwind(depth)
		switch cause.(type) {
		case nil, *Exception, *diag.Error, *unwind, Departure:
		default:
			panic(cause) // from here, so that a bug's stack trace survives
		}
	}()
	body()
	finished = true
	return nil
}

func (vm *VM) locate(cause any) any {
	switch cause := cause.(type) {
	case *Exception:
		cause.Paraphrased, vm.quoted = cause.Paraphrased || vm.quoted, vm.quoted && vm.quoting
		if !cause.raised {
			cause.raised, cause.Object.vm = true, vm
			cause.Paraphrased = cause.Paraphrased || cause.Is(NameError) // Ruby adds hints, and a line of the code
			if !cause.Pos.Known() {
				cause.Pos = vm.Pos()
			}
			if cause.cause == nil && vm.handling != cause {
				cause.cause = vm.handling
			}
		}
	case *diag.Error:
		if !cause.Pos.Known() {
			return cause.At(vm.Pos())
		}
	}
	return cause
}
