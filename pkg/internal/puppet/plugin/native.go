package plugin

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// self returns the Data of a native method's receiver. An object that Ruby code
// made for itself has none, and declines.
func self[T any](c interp.Call) T {
	c.Entangle()
	return selfForReading[T](c)
}

// selfForReading is self for a method whose trace has all that it reads and does.
func selfForReading[T any](c interp.Call) T {
	data, ok := interp.DataOf[T](c.Self)
	if !ok {
		c.Unsupported()
	}
	return data
}

// argument is self for argument i.
func argument[T any](c interp.Call, i int) T {
	c.Entangle()
	return argumentForReading[T](c, i)
}

func argumentForReading[T any](c interp.Call, i int) T {
	data, ok := interp.DataOf[T](c.Arg(i))
	if !ok {
		c.Unsupported()
	}
	return data
}

func classData[T any](v interp.Value) (data T, ok bool) {
	if class, _ := v.(*interp.Class); class != nil {
		data, ok = class.Data.(T)
	}
	return data, ok
}

// singleton defines a class and returns its one object, whose methods find their state in the session.
func singleton(outer *interp.Class, name string) *interp.Object {
	return interp.NewSharedObject(interp.DefineClass(outer, name, interp.ObjectClass).Driven(), nil)
}

func constant(v interp.Value) interp.Func { return func(interp.Call) interp.Value { return v } }

// option reads a symbol's value from a hash that may be nil.
func option(options *interp.Hash, name string) interp.Value {
	if options == nil {
		return nil
	}
	v, _ := options.Get(interp.Symbol(name))
	return v
}

func stringOf(v value.Value) string {
	text, _ := v.(value.String)
	return string(text)
}

func stringOrNil(text string) interp.Value {
	if text == "" {
		return nil
	}
	return interp.NewString(text)
}

// refuse raises what Puppet does, in other words.
func refuse(class *interp.Class, format string, args ...any) {
	panic(interp.Paraphrase(class, format, args...))
}

// raiseFrom raises err in Ruby, unless it is one that Ruby must not catch.
func raiseFrom(class *interp.Class, err error) {
	if failure := diag.From(diag.Compile, err); failure.Kind != diag.Compile {
		panic(failure)
	}
	refuse(class, "%s", err)
}
