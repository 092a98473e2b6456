package function

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
)

// Plugins runs the Ruby of one environment. All its compiles share it.
//
// The loader finds the files and remembers each answer in a source.Memo, so the
// Load methods must depend on the files alone, not on the node of the compile
// that happens to ask first.
type Plugins interface {
	// LoadFunction loads lib/puppet/functions/….rb, or with legacy set
	// lib/puppet/parser/functions/….rb, which must define the function name.
	LoadFunction(c Compile, name, path string, legacy bool) Function
	// LoadType loads lib/puppet/type/NAME.rb and its providers. With no path, it adds the modules'
	// providers to a type of Puppet's. It returns nil if there is no such type.
	LoadType(c Compile, name, path string) *restype.Type
	// LoadDataType loads lib/puppet/datatypes/….rb.
	LoadDataType(c Compile, name, path string) value.Type
	// Start returns the state of one compile. It is called on first need. The node's name only tells
	// compiles apart: code must get it from NodeName, which a record of a statement hears.
	Start(c Compile, node string) PluginSession
}

// PluginSession is the Ruby side of one compile.
type PluginSession interface {
	// RenderFile renders the ERB template at path, and RenderText an inline one.
	RenderFile(scope Scope, path string) string
	RenderText(scope Scope, text string) string
	// Defined returns a legacy function that the Ruby of this compile has defined
	// along the way, in a file of another name; or nil.
	Defined(name string) Function
}

// Data answers the Hiera lookups of one environment. All its compiles share it.
type Data interface {
	// Start returns the state of one compile. It is called on first need.
	Start(c Compile) DataSession
}

// DataSession is the Hiera side of one compile.
type DataSession interface {
	// Lookup answers key with its configured merge, or gives nil when it is not found.
	Lookup(scope Scope, key string) value.Value
	// Parameter is Lookup for the automatic lookup of a class's parameter, by its position.
	Parameter(scope Scope, keys *ClassKeys, position int) value.Value
}

// ClassKeys are the keys under which the parameters of a class are looked up.
type ClassKeys struct {
	Module     string
	Prefix     string // "class::"
	PrefixHash uint64
	Keys       []string
	Hashes     []uint64
}

// NewClassKeys returns the keys of a class.
func NewClassKeys(class string, parameters []string) *ClassKeys {
	k := &ClassKeys{Prefix: class + "::", Keys: make([]string, len(parameters)), Hashes: make([]uint64, len(parameters))}
	k.Module, _, _ = strings.Cut(class, "::")
	k.PrefixHash = HashKey(k.Prefix)
	for i, name := range parameters {
		k.Keys[i] = k.Prefix + name
		k.Hashes[i] = HashKey(k.Keys[i])
	}
	return k
}

// HashKey has no random seed, so that the same lookups pass Hiera's filters, and show in a profile, in every process.
func HashKey(key string) uint64 { return xxhash.Sum64String(key) }

// Sessions gives the functions of a service their own state in a compile.
type Sessions interface {
	PluginSession() PluginSession
	DataSession() DataSession
}
