package code

import (
	"os"
	"path/filepath"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
)

// Options say what code is compiled, and as which Puppet. Paths may be relative to the current folder.
type Options struct {
	Folder         string
	BaseModulePath string // with colons between, as is EnvironmentPath
	Environment    string
	// EnvironmentPath, in place of Folder, has each node compiled in its own environment.
	EnvironmentPath       string
	Puppet                string
	Settings, ServerFacts map[string]string
	Gems                  []string
	TimeZone              string
	IPv6                  bool
	HieraConfig           string
	Eyaml                 Eyaml
	// EyamlPrivateKey and EyamlPublicKey are the worker's files, in place of those that hiera.yaml names.
	EyamlPrivateKey, EyamlPublicKey string
	NoReuse                         bool
}

// Eyaml says what becomes of encrypted data.
type Eyaml string

// The values of Eyaml.
const (
	Decrypt     Eyaml = "decrypt"
	Placeholder Eyaml = "placeholder"
)

// Engine returns the options as the engine takes them, with absolute paths. It does not look at the disk.
func (o Options) Engine() engine.Options {
	options := engine.Options{
		Code: paths.Absolute(filepath.Clean(o.Folder)), Environment: o.Environment, Puppet: o.Puppet, Settings: o.Settings, ServerFacts: o.ServerFacts,
		Gems:     o.Gems,
		TimeZone: o.TimeZone, IPv6: o.IPv6,
		HieraConfig: paths.Absolute(o.HieraConfig), EyamlPlaceholder: o.Eyaml == Placeholder,
		EyamlPrivateKey: paths.Absolute(o.EyamlPrivateKey), EyamlPublicKey: paths.Absolute(o.EyamlPublicKey), NoReuse: o.NoReuse,
	}
	for _, folder := range filepath.SplitList(o.BaseModulePath) {
		if folder != "" {
			options.BaseModulePath = append(options.BaseModulePath, paths.Absolute(folder))
		}
	}
	return options
}

// StandIns supply what a server has and a clone lacks. But for ToMounts, they apply to each side alike.
type StandIns struct {
	Puppetfile, Offline            bool
	Modules                        map[string]string // a folder, or SkipModule
	Forge, ForgeToken, ModuleCache string
	ControlBranch                  string

	// TrustedSources are globs of the git addresses that a sandbox fetches with the user's credentials.
	TrustedSources []string

	Mounts            map[string]string // by the server's path
	ToMounts          map[string]string // in place of those, on the new side of a diff
	Overlays, Private []string
	// Data, MissingData and Stubs have values in JSON.
	Data, MissingData, Stubs map[string]string
	Files                    map[string]string
}

// SkipModule in place of a folder leaves a module out.
const SkipModule = "skip"

// MovesFiles reports whether the snapshot has files at paths where this machine has not.
func (s *StandIns) MovesFiles() bool {
	return len(s.Mounts)+len(s.ToMounts)+len(s.Overlays)+len(s.Files) > 0
}

func (s *StandIns) cacheFolder() string {
	if s.ModuleCache != "" {
		return paths.Absolute(s.ModuleCache)
	}
	if home, err := os.UserCacheDir(); err == nil {
		return filepath.Join(home, "troupe", "modules")
	}
	return ""
}
