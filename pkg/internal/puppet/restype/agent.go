package restype

import (
	"iter"
	"regexp"
	"strings"

	"troupe/pkg/internal/diag"
)

// Agent stands for one node's agent, as far as it loads a catalog. It is not safe for concurrent use.
type Agent interface {
	// Judge returns nil unless a module has the type, which is spelt as in a catalog.
	Judge(typeName string) Judge
	// MayHaveProvider is asked about a type of Puppet's, or of the agent's packages.
	MayHaveProvider(typeName, provider string) bool
}

// Judge runs the Ruby of one type. A verdict is shared, and must not be changed.
type Judge interface {
	// Examine sets the resource's attributes, validates it, and finds its automatic relationships.
	Examine(r Resource) *Verdict
	// Search is Examine with the catalog at hand, for a resource whose verdict Searches.
	// It gets the resource's parameters once more, each with its msgpack.
	Search(r Resource, parameters iter.Seq2[string, string], in Catalog) *Verdict
	// Has reports whether the type has an attribute of its own.
	Has(attribute string) bool
}

// Resource is a resource of a catalog. Nothing keeps its strings beyond the Agent's use.
type Resource struct {
	Type, Title string
	// Name is the namevar, for a type that no module has; "" if only the agent knows.
	Name string
	// Parameters is a hash in msgpack, and Sensitive an array of its keys. Each may be empty.
	Parameters, Sensitive string
}

// Catalog is what a type may search for automatic relationships.
type Catalog interface {
	// Types lists those that have resources. Classes and defined types count as Component.
	Types() []string
	All(typeName string) []Resource
	Find(typeName, name string) (Resource, bool)
}

// Component is the agent's type for classes, nodes and the resources of defined types.
const Component = "Component"

// Verdict is what an agent makes of a resource.
type Verdict struct {
	Refusal *Refusal // or nil
	// Key is the name that its namevars give it, which no other resource of the type may have; or "".
	Key string
	// LosesTitle says that the agent knows it by its Key alone.
	LosesTitle bool
	// Lacks names a property without which the agent can neither make nor change it; or is "".
	Lacks     string
	Relations []Relation
	// Searches says that further Relations depend on the catalog.
	Searches bool
	// Needs names what it would take to judge all of the resource, such as "the fact kernel"; or is "".
	Needs string
	// Unjudged says that nothing of it was.
	Unjudged bool
}

// Refusal says why an agent would stop at a resource.
type Refusal struct {
	// Message may quote values, and Discreet does not.
	Message, Discreet string
	// Revealing says that Message depends on a value that is, or is likely to be, a secret.
	Revealing bool
	Pos       diag.Pos // in the type's Ruby, if that raised the error
}

// Relation is an automatic relationship with the resource that goes by a name, if there is one.
type Relation struct {
	Type, Name string
	Before     bool // the other comes later
	Refreshes  bool // the earlier one refreshes the later
}

// StandIn starts what replaces a secret that was not decrypted.
const StandIn = "eyaml-placeholder-"

var (
	octalMode    = regexp.MustCompile(`(?m)^0?[0-7]{1,4}$`)
	symbolicMode = regexp.MustCompile(`(?m)^([ugoa]*[-=+][-=+rstwxXugo]*)(,[ugoa]*[-=+][-=+rstwxXugo]*)*$`)
)

// IsOctalMode reports whether the agent takes a text for a mode or a umask in octal.
func IsOctalMode(mode string) bool {
	return mode != "" && len(mode) <= 4 && strings.Trim(mode, "01234567") == "" || octalMode.MatchString(mode)
}

// IsFileMode reports whether the agent takes a text for a file's mode.
func IsFileMode(mode string) bool { return IsOctalMode(mode) || symbolicMode.MatchString(mode) }

// FileModeWanted completes "must".
const FileModeWanted = "be a string, in octal as '0644' or symbolic as 'u=rw,go=r'"
