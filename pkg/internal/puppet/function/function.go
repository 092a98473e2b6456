// Package function defines what a function is to the evaluator, and what the
// evaluator is to a function. Built-in functions, Hiera and Ruby plugins all
// see a compile through these interfaces.
//
// Everything here fails by unwinding with a *diag.Error. One without a place
// gets that of the call.
package function

import (
	"troupe/pkg/internal/puppet/value"
)

// Function is anything that a manifest can call. All compiles share it.
type Function interface {
	// Call returns the result, which is never nil.
	Call(call *Call) value.Value
}

// Typed is a Function that can say, without being called, what a call would give.
// Puppet asks that when a Deferred is given for a parameter.
type Typed interface {
	// ResultType reports whether the function takes args. The type is nil if it declares none.
	ResultType(c Compile, args []value.Value) (result value.Type, accepted bool)
}

// Declared is a Function of a site's own. Puppet checks what it says of its results before Hiera may call it.
type Declared interface {
	// ResultTypes has an entry for each signature, which is nil if that declares no type.
	ResultTypes(c Compile) []value.Type
}

// Call is one call of a function. It and Args are reused after the function
// returns: copy Args to keep them.
type Call struct {
	Compile Compile
	Scope   Scope // the caller's
	Name    string
	Args    []value.Value
	Block   Block // or nil
}

// Arg returns argument i, or Undef if there are not so many.
func (c *Call) Arg(i int) value.Value {
	if i < len(c.Args) {
		return c.Args[i]
	}
	return value.Undef
}

// String returns argument i, which the signature has shown to be a String.
func (c *Call) String(i int) string { return string(c.Args[i].(value.String)) }

// Int returns argument i, which the signature has shown to be an Integer.
func (c *Call) Int(i int) int64 { return int64(c.Args[i].(value.Int)) }

// Array returns the elements of argument i, which the signature has shown to be an Array.
func (c *Call) Array(i int) []value.Value { return c.Args[i].(*value.Array).Items }

// Hash returns argument i, which the signature has shown to be a Hash.
func (c *Call) Hash(i int) *value.Hash { return c.Args[i].(*value.Hash) }

// Block is a lambda, or a Ruby block, given to a function.
type Block interface {
	// Call does not keep args. Call1 and Call2 do the same without allocating.
	Call(args []value.Value) value.Value
	Call1(a value.Value) value.Value
	Call2(a, b value.Value) value.Value
	// Arity gives the least and the most arguments; most is -1 with a *$rest parameter.
	Arity() (least, most int)
	// ParamCount is the number of parameters, a *$rest one included.
	ParamCount() int
	// ParamType gives the type that argument i must have, or nil if none is declared.
	ParamType(i int) value.Type
}

// Break is the panic with which break() leaves a lambda. To Ruby it is a StopIteration.
type Break struct{}

// Iterate runs a loop that calls a block, and reports whether break() ended it.
func Iterate(loop func()) (broken bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Break:
			broken = true
		default:
			panic(cause)
		}
	}()
	loop()
	return false
}

// Conduct is what a call of a function does besides giving a result, if it gets no block.
type Conduct uint8

// The conducts.
const (
	Unknown Conduct = iota
	// Pure does nothing else, and its result follows from its arguments and the settings.
	Pure
	// Declaring adds resources to the catalog. It gives undef, runs no code, and keeps none of its arguments.
	Declaring
)

// ConductOf returns what f says of a call.
func ConductOf(f Function, args []value.Value) Conduct {
	if known, ok := f.(interface{ Conduct([]value.Value) Conduct }); ok {
		return known.Conduct(args)
	}
	return Unknown
}
