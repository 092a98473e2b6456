// Package syntax parses and validates Puppet manifests and EPP templates.
//
// The tree is close to Puppet's own Pops model. It holds no path and never
// changes after parsing, so one tree serves every compile and every revision
// that has the same text.
package syntax

// Pos is a byte offset in a File's Source. Every node embeds the offset that
// Puppet reports for it, which is not always its first character: see each kind.
type Pos int32

// Offset returns p, and so makes whatever embeds a Pos a Node.
func (p Pos) Offset() Pos { return p }

// Node is a pointer to one of the structs of this file. The language makes no
// difference between statements and expressions.
type Node interface{ Offset() Pos }

// Literals and names.
type (
	// Undef is the keyword undef.
	Undef struct{ Pos }

	// Default is the keyword default.
	Default struct{ Pos }

	// Bool is true or false.
	Bool struct {
		Pos
		Value bool
	}

	// Int is an integer without a sign. Validation refuses one beyond 64 bits.
	Int struct {
		Pos
		Value  int64
		Radix  int8 // 8, 10 or 16
		TooBig bool // Value is meaningless
	}

	// Float is a number with a fraction or an exponent, without a sign.
	Float struct {
		Pos
		Value float64
	}

	// String is a string without interpolation, or a word such as _private or a-b.
	String struct {
		Pos
		Value string
	}

	// Regexp is /Source/, in Ruby's syntax.
	Regexp struct {
		Pos
		Source string // \/ has become /
	}

	// Name is a bare word in lower case, which may start with "::".
	Name struct {
		Pos
		Value string
	}

	// TypeName is a capitalized name as it was written, such as ::Foo::Bar.
	TypeName struct {
		Pos
		Value string
	}

	// Reserved is attr or private used as a value. Validation refuses it.
	Reserved struct {
		Pos
		Word string
	}

	// Variable is $Name. Name may be qualified, start with "::" or be a number.
	Variable struct {
		Pos
		Name string
	}

	// Interpolation is a string with expressions in it. Its literal parts are
	// *String and never empty; in the others, bare words have become variables.
	Interpolation struct {
		Pos
		Parts []Node
	}

	// Heredoc is @(TAG:Syntax). Text is a *String or an *Interpolation, with
	// margin, escapes and trimming applied.
	Heredoc struct {
		Pos
		Syntax string // in lower case, or ""
		Text   Node
	}

	// Array is [Elements].
	Array struct {
		Pos
		Elements []Node
	}

	// Hash is {Entries}, or a run of key => value in a list of arguments or elements.
	Hash struct {
		Pos
		Entries []*Entry
	}

	// Entry is Key => Value in a Hash or a Selector. Its place is the arrow's.
	Entry struct {
		Pos
		Key, Value Node
	}
)

// Operators.
type (
	// Paren is (X).
	Paren struct {
		Pos
		X Node
	}

	// Unary is !X, -X or *X: Op is Not, Negate or Splat.
	Unary struct {
		Pos
		Op Op
		X  Node
	}

	// Binary is Left Op Right, with an Op from Add to Or. Its place is the operator's.
	Binary struct {
		Pos
		Op          Op
		Left, Right Node
	}

	// Assign is Target = Value; validation refuses the Ops other than Set.
	// Target is a *Variable or an *Array of targets. Its place is the operator's.
	Assign struct {
		Pos
		Op            Op
		Target, Value Node
	}

	// Relationship is Left Op Right, with an Op from Before to Subscribe. Its
	// place is the arrow's.
	Relationship struct {
		Pos
		Op          Op
		Left, Right Node
	}

	// Access is X[Keys]. Its place is X's.
	Access struct {
		Pos
		X    Node
		Keys []Node
	}
)

// Calls and control.
type (
	// Call is Func(Args) Lambda, or a statement such as include a, b. After
	// validation Func is a *Name, or else a type, which the call makes an
	// instance of: a *TypeName or an *Access. Its place is Func's.
	Call struct {
		Pos
		Func   Node
		Args   []Node
		Lambda *Lambda // or nil
	}

	// MethodCall is Receiver.Name(Args) Lambda. Its place is that of the
	// opening parenthesis, or else of the dot.
	MethodCall struct {
		Pos
		Receiver Node
		Name     string
		Args     []Node
		Lambda   *Lambda // or nil
	}

	// Lambda is |Params| >> ReturnType { Body }.
	Lambda struct {
		Pos
		Params     []*Param
		ReturnType Node // or nil
		Body       []Node
	}

	// Param is Type *$Name = Default. Its place is the variable's.
	Param struct {
		Pos
		Name    string
		Type    Node // or nil
		Default Node // or nil
		Rest    bool
	}

	// Block is the statements of <%= { ... } %>.
	Block struct {
		Pos
		Body []Node
	}

	// If is if or unless. An elsif is an *If alone in Else.
	If struct {
		Pos
		Unless     bool
		Test       Node
		Then, Else []Node
	}

	// Case is case Test { Options }.
	Case struct {
		Pos
		Test    Node
		Options []*CaseOption
	}

	// CaseOption is Values: { Body }. Its place is the colon's.
	CaseOption struct {
		Pos
		Values []Node
		Body   []Node
	}

	// Selector is Test ? { Options }. Its place is Test's.
	Selector struct {
		Pos
		Test    Node
		Options []*Entry
	}
)

// Form says whether a resource is virtual or exported.
type Form uint8

// The forms.
const (
	Regular  Form = iota
	Virtual       // @
	Exported      // @@
)

// Resources.
type (
	// Resource is Type { Bodies }. For class { ... }, Type is the *Name "class".
	// Its place is that of the @ or @@, or else Type's.
	Resource struct {
		Pos
		Form   Form
		Type   Node
		Bodies []*ResourceBody
	}

	// ResourceBody is Title: Attributes. It has the place of its Resource.
	ResourceBody struct {
		Pos
		Title      Node
		Attributes []*Attribute
	}

	// Attribute is Name => Value or Name +> Value. For * => Value, Name is "*".
	Attribute struct {
		Pos
		Name   string
		Append bool
		Value  Node
	}

	// ResourceDefaults is Type { Attributes }, where Type is a *TypeName.
	// Validation refuses the Forms other than Regular.
	ResourceDefaults struct {
		Pos
		Form       Form
		Type       *TypeName
		Attributes []*Attribute
	}

	// ResourceOverride is Resources { Attributes }. As in Puppet, that includes
	// Resource[type] { ... }. Validation refuses the Forms other than Regular.
	ResourceOverride struct {
		Pos
		Form       Form
		Resources  *Access
		Attributes []*Attribute
	}

	// Collect is Type <| Query |> { Attributes }. After validation Type is a
	// *TypeName, and Query is made of Equal, NotEqual, And, Or and *Paren.
	Collect struct {
		Pos
		Type       Node
		Exported   bool
		Query      Node // or nil
		Attributes []*Attribute
	}
)

// Definitions. Their place is their keyword's.
type (
	// Class is class Name (Params) inherits Parent { Body }.
	Class struct {
		Pos
		Name   string // in full: the names of enclosing classes come first
		Params []*Param
		Parent string // as written, or ""
		Body   []Node
	}

	// Define is define Name (Params) { Body }.
	Define struct {
		Pos
		Name   string // in full, as for a Class
		Params []*Param
		Body   []Node
	}

	// NodeDef is node Hosts { Body }. After validation each host is a *String,
	// a *Regexp or a *Default, and Parent is nil.
	NodeDef struct {
		Pos
		Hosts  []Node
		Parent Node
		Body   []Node
	}

	// Function is function Name (Params) >> ReturnType { Body }.
	Function struct {
		Pos
		Name       string
		Params     []*Param
		ReturnType Node // or nil
		Body       []Node
	}

	// TypeAlias is type Name = Type. The short forms of object types, {...} and
	// Parent {...}, have become Object[{...}].
	TypeAlias struct {
		Pos
		Name string
		Type Node
	}

	// TypeMapping is type Runtime[...] = Mapping.
	TypeMapping struct {
		Pos
		Type    *Access
		Mapping Node
	}

	// TypeDefinition is type Name inherits Parent { Body }, which Puppet parses
	// and validation refuses.
	TypeDefinition struct {
		Pos
		Name, Parent string
		Body         []Node
	}
)

// Templates.
type (
	// RenderText is text between the tags of a template.
	RenderText struct {
		Pos
		Text string
	}

	// RenderExpr is <%= X %>.
	RenderExpr struct {
		Pos
		X Node
	}
)
