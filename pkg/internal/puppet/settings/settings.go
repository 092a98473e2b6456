// Package settings holds Puppet's settings for an environment, and with them
// every difference between the defaults of its versions.
package settings

import (
	"time"

	"troupe/pkg/internal/puppet/value"
)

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
	Release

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

	// Gems names, as `require` does, the libraries that the server has beyond its package's.
	Gems     []string
	TimeZone *time.Location // the server's; nil stands for timefmt.Local
	IPv6     bool           // the server has a global address of that kind

	// NoReuse runs every template and Ruby function, though an earlier result would hold.
	NoReuse bool

	// HieraConfig is the global layer's file, or "" for none.
	HieraConfig string
	// EyamlPlaceholder replaces each secret with a stand-in, and needs no keys.
	EyamlPlaceholder bool
	// EyamlPrivateKey, if set, replaces the key that hiera.yaml names.
	EyamlPrivateKey string

	server, all *value.Hash // without environment.conf, and with it
}

// Get returns a setting as Ruby's Puppet[:name] gives it, which heeds no environment.conf.
// It gives nil if there is no such setting.
func (s *Settings) Get(name string) value.Value { return s.server.Field(name) }

// All returns every setting as $settings has it, with those of environment.conf. The caller must not change it.
func (s *Settings) All() *value.Hash { return s.all }
