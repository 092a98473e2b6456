// Package syntax parses Ruby 3.1 into a tree that is ready to be compiled.
//
// The parser resolves local variables to slots, and removes sugar that has no
// meaning of its own: unless, until and the ternary operator, statement
// modifiers, operators (which are calls), word lists, character literals,
// heredocs, adjacent strings and parentheses. A tree holds no path and is never
// changed once it is returned, so goroutines can share it.
package syntax

import "math/big"

// Node is an expression. Where a field of this type is documented as optional,
// and in every Body, Then and Else, nil stands for an absent part, whose value
// is Ruby's nil.
type Node interface {
	// Line is the line, from 1, to which Ruby attributes the node.
	Line() int
}

// Pos is a line number. Every node embeds one.
type Pos int32

// Line implements Node.
func (p Pos) Line() int { return int(p) }

// File is a whole program.
type File struct {
	Body  Node
	Scope *Scope
	// FrozenStrings reports the comment `frozen_string_literal: true`.
	FrozenStrings bool
	// OtherEncoding is what a comment names, unless that is UTF-8 or binary. The source is then all ASCII.
	OtherEncoding string
	// Binary reports an encoding comment that makes the literals strings of bytes.
	Binary bool
}

// Scope lists the local variables of a file, class body, method or block.
type Scope struct {
	// Names gives the name of each slot. Parameters come first, in the order in
	// which they are written. A slot that code cannot name (an anonymous `*`,
	// `**` or `&`, a repeated `_`) has a name that starts with punctuation.
	Names []string
	// Parent is the enclosing scope of a block, and nil for any other scope.
	Parent *Scope
	// HasBlocks reports that some block has this scope as its Parent.
	HasBlocks bool
}

// Literals.
type (
	// Nil is `nil`, or `()`.
	Nil struct{ Pos }
	// Self is `self`.
	Self struct{ Pos }
	// Bool is `true` or `false`.
	Bool struct {
		Pos
		Value bool
	}
	// Int is an integer, with its sign. Big is set only if Value cannot hold it.
	Int struct {
		Pos
		Value int64
		Big   *big.Int
	}
	// Float is a floating-point number.
	Float struct {
		Pos
		Value float64
	}
	// Rational is a number with the suffix r.
	Rational struct {
		Pos
		Value *big.Rat
	}
	// Imaginary is a number with the suffix i.
	Imaginary struct {
		Pos
		Value Node
	}
	// Str is a string with no interpolation. Value may be invalid UTF-8.
	Str struct {
		Pos
		Value string
	}
	// Interp is a string with interpolation: each part is a *Str, or an
	// expression to convert with to_s. It is never frozen.
	Interp struct {
		Pos
		Parts []Node
	}
	// XStr is a command in backticks or %x(); Parts is as in Interp.
	XStr struct {
		Pos
		Parts []Node
	}
	// Sym is a symbol.
	Sym struct {
		Pos
		Name string
	}
	// InterpSym is :"a#{b}"; Parts is as in Interp.
	InterpSym struct {
		Pos
		Parts []Node
	}
	// Regexp is a regular expression. Parts is as in Interp, and its *Str parts
	// hold what Regexp#source gives. Without interpolation there is exactly one.
	Regexp struct {
		Pos
		Parts []Node
		Flags string // the letters as written, from imxonesu
	}
	// Array is [a, *b], a word list, or the right side of `a = 1, 2`.
	Array struct {
		Pos
		Elems []Node // may hold *Splat
	}
	// Hash is a hash literal, or the keywords that end a list of arguments.
	Hash struct {
		Pos
		Pairs []Pair
		// Keywords reports that it was written without braces.
		Keywords bool
	}
	// Range is a..b or a...b. Either end is optional.
	Range struct {
		Pos
		From, To  Node
		Exclusive bool
	}
	// CurrentFile is __FILE__. (__LINE__ is an Int, and __dir__ a Call.)
	CurrentFile struct{ Pos }
	// CurrentEncoding is __ENCODING__.
	CurrentEncoding struct{ Pos }
)

// Pair is an entry of a Hash. Key is nil for `**Value`.
type Pair struct{ Key, Value Node }

// Variables. The name of each keeps its sigil: "@a", "@@a", "$a".
type (
	// LocalVar is slot Index of the scope that is Depth blocks out from here.
	LocalVar struct {
		Pos
		Name         string
		Depth, Index int
	}
	// InstanceVar is @name.
	InstanceVar struct {
		Pos
		Name string
	}
	// ClassVar is @@name.
	ClassVar struct {
		Pos
		Name string
	}
	// GlobalVar is $name, and special variables such as $~, $&, $! and $0.
	GlobalVar struct {
		Pos
		Name string
	}
	// NthRef is $1, $2 and so on.
	NthRef struct {
		Pos
		N int
	}
	// Const is Name, Scope::Name, or (with Top) ::Name.
	Const struct {
		Pos
		Scope Node // optional
		Top   bool
		Name  string
	}
)

// Assignments. A target is a *LocalVar, *InstanceVar, *ClassVar, *GlobalVar,
// *Const, *Targets, or a *Call with a receiver that reads the place: named
// "attr" for `x.attr`, or "[]" for `x[args]`. Its writer's name has "=" added.
type (
	// Assign is Target = Value. If Target is *Targets, Value is spread over it.
	Assign struct {
		Pos
		Target, Value Node
	}
	// OpAssign is Target Op= Value. Op is "||", "&&" or a method such as "+".
	OpAssign struct {
		Pos
		Target Node
		Op     string
		Value  Node
	}
	// Targets is `a, (b, c), *d`. At most one of List is a *Splat, which holds a
	// target or nil.
	Targets struct {
		Pos
		List []Node
	}
	// MatchAssign is `/(?<name>.)/ =~ s`: after Call, each of Vars is set to the
	// group of its name, or to nil.
	MatchAssign struct {
		Pos
		Call *Call
		Vars []*LocalVar
	}
)

// Calls. In a list of arguments, *Splat may be anywhere and a *Hash with
// Keywords is last.
type (
	// Call is a method call. Operators are calls too: "+", "-@", "[]", "!=",
	// "!~", and "!" for both `!` and `not`.
	Call struct {
		Pos
		Recv     Node // optional
		Name     string
		Args     []Node
		Block    *Block // optional
		BlockArg Node   // optional: &expr
		// Safe reports `&.`.
		Safe bool
		// Bare reports a lone identifier, which could have been a variable.
		Bare bool
	}
	// Super is `super`. Implicit reports that it has no list of arguments, and
	// so passes on those of the method.
	Super struct {
		Pos
		Args     []Node
		Block    *Block // optional
		BlockArg Node   // optional
		Implicit bool
	}
	// Yield is `yield`.
	Yield struct {
		Pos
		Args []Node
	}
	// Splat is *Value.
	Splat struct {
		Pos
		Value Node
	}
	// Lambda is ->(params) { body }.
	Lambda struct {
		Pos
		Block *Block
	}
	// Defined is defined?(Expr).
	Defined struct {
		Pos
		Expr Node
	}
	// Emit appends to the output of a template: `Buffer.<<(Text)` if Value is
	// nil, or else `Buffer.<<((Value).to_s)`. Only Options.Buffer produces it.
	Emit struct {
		Pos
		Buffer *LocalVar
		Text   string
		Value  Node
	}
)

// Block is the block of a call or a lambda.
type Block struct {
	Pos
	Params Params
	Scope  *Scope
	Body   Node
}

// Params are the parameters of a method or block. Every variable has Depth 0.
// Numbered parameters (_1, _2) are given as Required; `...` as a Rest, a
// KeywordRest and a BlockParam, which the forwarding call then spreads.
type Params struct {
	Required    []Node // each a *LocalVar or *Targets
	Optional    []Default
	Rest        *LocalVar // optional
	Post        []Node    // as Required, after Optional and Rest
	Keywords    []Default
	KeywordRest *LocalVar // optional
	BlockParam  *LocalVar // optional
	// NoKeywords reports `**nil`.
	NoKeywords bool
	// TrailingComma reports `|a,|`, which spreads an array over one parameter.
	TrailingComma bool
}

// Default is a parameter and its default. Value is nil for a required keyword.
type Default struct {
	Var   *LocalVar
	Value Node
}

// Control flow.
type (
	// Seq is two or more statements. Its value is that of the last.
	Seq struct {
		Pos
		List []Node
	}
	// And is `&&` or `and`.
	And struct {
		Pos
		Left, Right Node
	}
	// Or is `||` or `or`.
	Or struct {
		Pos
		Left, Right Node
	}
	// If is if, unless (with the branches swapped) or ?:. A regexp literal as a
	// condition has become a match against $_.
	If struct {
		Pos
		Cond, Then, Else Node
	}
	// FlipFlop is a range used as a condition.
	FlipFlop struct {
		Pos
		From, To  Node
		Exclusive bool
	}
	// While is a loop that runs while Cond is true, or with Until, false.
	// BodyFirst reports `begin ... end while`.
	While struct {
		Pos
		Cond, Body       Node
		Until, BodyFirst bool
	}
	// For is `for Target in Iter`. It opens no scope.
	For struct {
		Pos
		Target, Iter, Body Node
	}
	// Case is case/when. Subject is optional.
	Case struct {
		Pos
		Subject Node
		Whens   []When
		Else    Node
	}
	// Begin is a body with rescue, else or ensure clauses, or `a rescue b`.
	Begin struct {
		Pos
		Body    Node
		Rescues []Rescue
		Else    Node // optional; an empty clause is a *Nil
		Ensure  Node // optional
	}
	// Return is `return`. Value is optional; several values are an *Array.
	Return struct {
		Pos
		Value Node
	}
	// Break is `break`; Value is as in Return.
	Break struct {
		Pos
		Value Node
	}
	// Next is `next`; Value is as in Return.
	Next struct {
		Pos
		Value Node
	}
	// Redo is `redo`.
	Redo struct{ Pos }
	// Retry is `retry`.
	Retry struct{ Pos }
	// Hook is BEGIN { } or, with AtExit, END { }. It opens no scope.
	Hook struct {
		Pos
		AtExit bool
		Body   Node
	}
)

// When is a clause of a Case.
type When struct {
	Tests []Node // may hold *Splat
	Body  Node
}

// Rescue is a clause of a Begin.
type Rescue struct {
	Pos
	Classes []Node // may hold *Splat; none means StandardError
	Target  Node   // optional
	Body    Node
}

// Definitions.
type (
	// Def defines a method, on Singleton if that is set.
	Def struct {
		Pos
		Singleton Node // optional
		Name      string
		Params    Params
		Scope     *Scope
		Body      Node
	}
	// Class is `class Path < Super`.
	Class struct {
		Pos
		Path  *Const
		Super Node // optional
		Scope *Scope
		Body  Node
	}
	// SingletonClass is `class << Object`.
	SingletonClass struct {
		Pos
		Object Node
		Scope  *Scope
		Body   Node
	}
	// Module is `module Path`.
	Module struct {
		Pos
		Path  *Const
		Scope *Scope
		Body  Node
	}
	// Alias is `alias New Old`: two of *Sym and *InterpSym, or two *GlobalVar.
	Alias struct {
		Pos
		New, Old Node
	}
	// Undef is `undef a, b`; each name is a *Sym or *InterpSym.
	Undef struct {
		Pos
		Names []Node
	}
)

// Pattern matching. A pattern is one of the nodes named Pattern... below, or
// any other expression (a pinned one included), which is tested with ===.
type (
	// CaseIn is case/in. With no Else (an empty one is a *Nil), a subject that
	// matches nothing raises NoMatchingPatternError. `x => p` is a CaseIn with one
	// clause, and `x in p` one whose Body is true and whose Else is false.
	CaseIn struct {
		Pos
		Subject Node
		Clauses []In
		Else    Node
	}
	// PatternBind matches Pattern, or anything if that is nil, and sets Var.
	PatternBind struct {
		Pos
		Pattern Node
		Var     *LocalVar
	}
	// PatternAlt is Left | Right.
	PatternAlt struct {
		Pos
		Left, Right Node
	}
	// PatternArray is Const[a, *b, c]. Elems holds patterns and up to two *Splat,
	// each of a *LocalVar or nil. With two, they are first and last: a find pattern.
	PatternArray struct {
		Pos
		Const Node // optional
		Elems []Node
	}
	// PatternHash is Const(key: pattern, **Rest). Each key is a *Sym, and `key:`
	// alone has a *PatternBind. Exact reports `**nil` or `{}`.
	PatternHash struct {
		Pos
		Const Node // optional
		Pairs []Pair
		Rest  *LocalVar // optional
		Exact bool
	}
)

// In is a clause of a CaseIn. Guard is optional; `unless g` has become `!g`.
type In struct{ Pattern, Guard, Body Node }
