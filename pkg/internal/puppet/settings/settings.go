// Package settings holds Puppet's settings for an environment, and with them
// every difference between the defaults of Puppet 7 and 8.
package settings

import "troupe/pkg/internal/puppet/value"

// Strictness is the setting strict.
type Strictness string

// The levels of strictness.
const (
	StrictOff     Strictness = "off"
	StrictWarning Strictness = "warning"
	StrictError   Strictness = "error"
)

// Settings never change once an environment is open.
type Settings struct {
	Version string // such as "8.11.0"
	Major   int    // 7 or 8

	Environment    string   // its name
	EnvironmentDir string   // its folder
	ModulePath     []string // absolute, with basemodulepath and vendormoduledir
	Manifest       string   // a file or a folder; "" for none
	ConfigVersion  string   // a command, or ""

	Strict          Strictness
	StrictVariables bool
	RichData        bool
	StoreConfigs    bool
	BundledTypes    bool // the core types of Puppet's agent packages are there

	// NoReuse runs every template and Ruby function, though an earlier result would hold.
	NoReuse bool

	// HieraConfig is the global layer's file, or "" for none.
	HieraConfig string
	// EyamlPlaceholder replaces each secret with a stand-in, and needs no keys.
	EyamlPlaceholder bool
	// EyamlPrivateKey and EyamlPublicKey, if set, replace the paths in hiera.yaml.
	EyamlPrivateKey, EyamlPublicKey string

	all *value.Hash
}

// Get returns a setting as Ruby's Puppet[:name] gives it, or nil if there is no such setting.
func (s *Settings) Get(name string) value.Value { return s.all.Field(name) }

// All returns every setting. The caller must not change it.
func (s *Settings) All() *value.Hash { return s.all }
