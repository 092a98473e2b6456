package function

import (
	"iter"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Compile is the compile of one node. Only its own goroutine may use it.
type Compile interface {
	Sessions

	Settings() *settings.Settings
	Budget() *budget.Budget
	Host() host.Host
	Files() *source.Reader
	Observer() observe.Observer // or nil
	Secrets() *secret.Watch     // or nil

	Recording() Recording // or nil
	// Getenv returns a variable of the host's.
	Getenv(name string) (text string, set bool)

	NodeName() string
	TopScope() Scope
	// GivenNames yields those of the top scope's variables that no manifest assigns, such as facts. A Recording does not hear of them.
	GivenNames() iter.Seq[string]

	// Module returns the module of that name on the module path, or nil.
	Module(name string) *Module
	// Modules lists the module path's modules, the first of each name, in its order.
	Modules() []*Module
	// LibFolders lists the lib folders in which Puppet's autoloader looks for types, providers
	// and legacy functions, in its order. They include those of what is no module, or a hidden one.
	LibFolders() []string
	// FindFile and FindTemplate turn an absolute path, or "module/name", into
	// the path of something that exists; or else into "".
	FindFile(name string) string
	FindTemplate(name string) string

	// Function returns the function of that name, or nil.
	Function(name string) Function
	// Stub returns what answers some calls of a function in its place, or nil. That gives nil for the other calls.
	Stub(name string) func(*Call) value.Value
	// CallFunction calls a function by name, from scope. Block may be nil.
	CallFunction(scope Scope, name string, args []value.Value, block Block) value.Value
	// Type returns the data type, alias or resource type of that name, or nil.
	Type(name string) value.Type

	// Lookup answers a key as lookup(key) would, or gives nil when it is not found.
	Lookup(scope Scope, key string) value.Value

	// StandIn is asked before a lookup fails for want of a value, and may give one. Wanted may be nil.
	StandIn(names []string, wanted value.Type) value.Value
	// NoteAbsent tells the compile's Gaps, if it has any, that the code found no key in a hash.
	NoteAbsent(in *value.Hash, key value.Value)
	// NoteUndef is NoteAbsent for a lookup that has come to undef. It returns the value to go on with. Wanted may be nil.
	NoteUndef(key string, wanted value.Type) value.Value
	// NoteBlank is NoteUndef for a key that data interpolates in vain. It may return nil.
	NoteBlank(key string) value.Value
	// NoteAbsentVariable is NoteAbsent for a variable, with dots for what is inside it.
	NoteAbsentVariable(name string)

	// Resource returns the catalog's resource with that title or alias, or nil.
	Resource(typeName, title string) Resource
	// Resources yields the catalog's resources so far, virtual ones too.
	Resources() iter.Seq[Resource]
	// ResourceCount is how many those are, and DeclaredSince whether r is not among the first so many.
	ResourceCount() int
	DeclaredSince(count int, r Resource) bool
	// Classes lists the classes evaluated so far, and Tags the catalog's tags.
	Classes() []string
	Tags() []string

	// Position is the place of the call being made, and Stack those of all the
	// calls in Puppet code that led to it, innermost first.
	Position() diag.Pos
	Stack() []diag.Pos
	// Log adds a message to the node's log, at Position. LogOnce drops one whose key was seen.
	Log(level diag.Level, message string)
	LogOnce(key string, level diag.Level, message string)

	// Try runs body, and returns the error of kind Compile that it failed with,
	// or nil. The compile can then go on. Other kinds of error pass through.
	Try(body func()) *diag.Error
	// Whoever else catches a panic and goes on must Restore a Mark from before it, which drops the frames that it left.
	Mark() Mark
	Restore(Mark)
}

// Mark is how far a compile's stacks reach.
type Mark struct{ Calls, Frames, Stack, Text, Depth int }

// Module is a folder on the module path.
type Module struct {
	Name string
	Path string
}

// Scope is where variables are looked up from.
type Scope interface {
	// Lookup returns a variable, or nil if there is none. The name may be
	// qualified, start with "::", or be the number of a regex group.
	Lookup(name string) value.Value
	// Variable is Lookup as $name does it: an unknown variable fails, warns or
	// is undef, by the settings.
	Variable(name string) value.Value
	// Visible returns what Ruby's scope.to_hash holds under name, or nil: an
	// unqualified variable that is not undef. Templates see these as @name.
	Visible(name string) value.Value
	// Variables returns all of scope.to_hash.
	Variables() *value.Hash
	// Locals is Variables without those of other scopes.
	Locals() *value.Hash
	// Bound reports whether the innermost lambda or body has assigned name.
	Bound(name string) bool
	// Global returns the nearest scope that is the node's or the top one.
	Global() Scope
	// Parent is the scope that gives this one its resource defaults, Enclosing the node's or the
	// top one, and Inherited that of the class's parent. Each may be nil.
	Parent() Scope
	Enclosing() Scope
	Inherited() Scope
	// OfClass returns the scope of a class that has been evaluated, or nil.
	OfClass(name string) Scope
	// Local is Lookup without the variables of other scopes.
	Local(name string) value.Value
	// With runs body with more variables or, if they are nil, without those of lambdas and matches.
	With(variables *value.Hash, body func())
	// Defaults yields the resource defaults that this scope itself sets for a type, such as "File".
	Defaults(typeName string) iter.Seq[Attribute]
	// DefaultsInForce returns those that a resource would get if it were declared here.
	DefaultsInForce(typeName string) *value.Hash
	// Set assigns a variable, and fails if it has a value.
	Set(name string, v value.Value)

	// Compile is the compile that the scope belongs to.
	Compile() Compile
	// Resource is the class, node or defined resource being evaluated.
	Resource() Resource
	// ModuleName is the module of that class or defined type, or "".
	ModuleName() string
}

// Attribute is one `name => value`, with its place.
type Attribute struct {
	Name  string
	Value value.Value
	Pos   diag.Pos
}

// Resource is a resource of the catalog being built.
type Resource interface {
	TypeName() string // capitalized
	Title() string
	Pos() diag.Pos
	Virtual() bool
	Exported() bool
	Tags() []string
	AddTag(tag string)
	// Param returns an attribute's value, or nil. As in Puppet, "name" stands for the namevar.
	Param(name string) value.Value
	SetParam(name string, v value.Value)
	// Params returns the attributes that are set, in order.
	Params() *value.Hash
}
