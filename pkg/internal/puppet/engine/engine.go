// Package engine is the whole compiler as its callers see it: open an environment,
// then compile nodes in it, from any number of goroutines.
package engine

import (
	"crypto/sha256"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Options say how to read a snapshot as an environment. They are plain data,
// and all paths in them are the snapshot's, and absolute.
type Options struct {
	Code           string            `msgpack:"code"`
	Environment    string            `msgpack:"environment,omitempty"` // default "production"
	BaseModulePath []string          `msgpack:"basemodulepath,omitempty"`
	Puppet         string            `msgpack:"puppet,omitempty"` // see settings.ParseRelease; default "8"
	Settings       map[string]string `msgpack:"settings,omitempty"`
	ServerFacts    map[string]string `msgpack:"server_facts,omitempty"`
	Gems           []string          `msgpack:"gems,omitempty"`      // see settings.Settings
	TimeZone       string            `msgpack:"time_zone,omitempty"` // the server's, by its IANA name; default UTC
	IPv6           bool              `msgpack:"ipv6,omitempty"`      // the server has a global address of that kind

	HieraConfig      string `msgpack:"hiera_config,omitempty"`
	EyamlPlaceholder bool   `msgpack:"eyaml_placeholder,omitempty"`
	EyamlPrivateKey  string `msgpack:"eyaml_private_key,omitempty"` // a path on the host
	EyamlPublicKey   string `msgpack:"eyaml_public_key,omitempty"`  // only real Puppet may need it, for a hiera-eyaml before 4.1

	// NoReuse runs every statement, template, Ruby function and merge of Hiera's, though an earlier result would hold.
	NoReuse bool `msgpack:"no_reuse,omitempty"`

	// Version, if set, is the output of config_version, which the compile then does not run.
	Version string `msgpack:"version,omitempty"`
	// Stubs give functions a fixed result in JSON. A key is NAME or NAME(ARGUMENTS), and each part a glob.
	Stubs map[string]string `msgpack:"stubs,omitempty"`
	// MissingData holds, in JSON, the values of keys whose lookup would otherwise fail the compile.
	MissingData map[string]string `msgpack:"missing_data,omitempty"`
	// StandIns names what is not real, such as "facts", for the catalog's version to say.
	StandIns []string `msgpack:"stand_ins,omitempty"`
}

// Extensions are what a Go program adds to the language.
type Extensions struct {
	Functions map[string]function.Function // rank above all others
	Types     []*restype.Type              // rank above all others
	// Renderer, if set, renders ERB. Path is "" for an inline template.
	Renderer  func(scope function.Scope, path, text string) string
	NoPlugins bool // loading a module's Ruby declines
}

// Node is what is known of a node before its compile. The compile freezes its facts, and may change its other values.
type Node struct {
	Name string
	// Facts are as the node sent them. The compile adds clientcert, clientversion
	// and clientnoop if they are absent, and takes the extensions and the external
	// data of $trusted from a fact called trusted.
	Facts *value.Hash
	// Trusted, if set, holds entries that replace those of $trusted.
	Trusted *value.Hash

	// Classes is the classifier's: each name with a *value.Hash of parameters, or Undef.
	// A name may stand twice, as in the classifier's list.
	Classes []value.Entry
	// Parameters are the classifier's top-scope variables.
	Parameters *value.Hash
	// SkipNodeBlocks compiles as if the main manifest had none.
	SkipNodeBlocks bool
}

// Run is how one compile is made and watched.
type Run struct {
	Host          host.Host        // nil grants nothing
	Observer      observe.Observer // or nil
	Secrets       *secret.Watch    // or nil
	PhasesOnly    bool             // the observer gets no finer steps
	RecordReads   bool             // fill Result.Reads
	Sieve         *source.Sieve    // unless nil, Result.Reads holds only what it wants
	StoreConfigs  bool             // collect exports through Host, whatever the setting says
	Store         Storing          // fill Result.Stored
	StoreOnly     []string         // unless nil, the parameters that count for StoreAltered
	Relationships bool             // fill Result.Relationships
	Explain       string           // a Hiera key whose lookup Result.Explanation is to show
	Buffer        []byte           // if set, Result.Catalog is appended to Buffer[:0]
	// Gaps, if set, gets the node's facts and trusted data, and gives those who hear what the compile lacks. MissingKey may be nil.
	Gaps func(facts, trusted *value.Hash) (function.Gaps, function.MissingKey)
}

// Result is the outcome of a compile: a catalog or an error, and the warnings either way.
type Result struct {
	Catalog    []byte   // msgpack
	Exports    []byte   // a msgpack array of resources; nil if there are none
	ExportedIn []string // the container of each, as a reference
	Stored     []byte   // such an array of those that Run.Store asks for, as PuppetDB would keep them
	Resources  int
	Classes    []string
	Err        *diag.Error
	Warnings   []diag.Warning

	Relationships []Relationship
	Explanation   string
	Placeholders  bool // it read one in place of an eyaml secret
	Stubbed       bool // a stub answered for a function
	Reads         *source.Reads
	AbsentFacts   []string // facts that were read and are not there
	MissingData   []string // the keys of Options.MissingData that were used
	// Declared counts the resources that there were at Err. Locations, under Run.Gaps, are Hiera's paths, with whether each exists.
	Declared  int
	Locations map[string]bool
	Used      HostUse
	Collected []string // the types whose exported resources it asked for
	// FilesParsed and FilesReused count the cache's misses and hits.
	FilesParsed, FilesReused int
	// StatementsReused counts those for which an earlier compile's record stood in.
	StatementsReused int
}

// HostUse says what a compile asked of its host.
type HostUse struct {
	Outside  bool // files, commands, variables, DNS, keys or PuppetDB
	Clock    bool
	Random   bool
	PuppetDB bool     // it collected exports or made a query, and there was no source
	Changed  []string // files
	Ran      []Ran
}

// Ran is a command, with a digest of all that it gave.
type Ran struct {
	Command host.Command
	Output  [sha256.Size]byte
}

// Relationship is a place where the code puts one resource before another.
type Relationship = eval.Relationship

// Storing says how much of a catalog is also given in the form that PuppetDB keeps.
type Storing = eval.Storing

// The values of Storing.
const (
	StoreNothing = eval.StoreNothing
	StoreExports = eval.StoreExports
	StoreAll     = eval.StoreAll
	StoreAltered = eval.StoreAltered
)
