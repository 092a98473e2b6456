package syntax

// Op is an operator.
type Op uint8

// The operators of Unary, Binary, Assign and Relationship, in that order.
const (
	Not Op = iota + 1
	Negate
	Splat

	Add
	Subtract
	Multiply
	Divide
	Modulo
	ShiftLeft
	ShiftRight
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	Match
	NoMatch
	In
	And
	Or

	Set
	AddSet
	SubtractSet

	Before    // ->
	Notify    // ~>
	Require   // <-
	Subscribe // <~
)

var opTexts = [...]string{
	Not: "!", Negate: "-", Splat: "*",
	Add: "+", Subtract: "-", Multiply: "*", Divide: "/", Modulo: "%", ShiftLeft: "<<", ShiftRight: ">>",
	Equal: "==", NotEqual: "!=", Less: "<", LessEqual: "<=", Greater: ">", GreaterEqual: ">=",
	Match: "=~", NoMatch: "!~", In: "in", And: "and", Or: "or",
	Set: "=", AddSet: "+=", SubtractSet: "-=",
	Before: "->", Notify: "~>", Require: "<-", Subscribe: "<~",
}

// String returns the operator as it is written.
func (op Op) String() string { return opTexts[op] }
