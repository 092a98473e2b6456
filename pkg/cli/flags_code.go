package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/puppet/engine"
)

// codeFlags say what code is compiled, and as which Puppet.
type codeFlags struct {
	code, baseModulePath, environment, puppet string
	settings, serverFacts                     pairs
	hieraConfig, environmentPath              string
	eyaml, eyamlPrivateKey, eyamlPublicKey    string
	noReuse                                   bool
}

// The values of --eyaml.
const (
	eyamlDecrypt     = "decrypt"
	eyamlPlaceholder = "placeholder"
)

// define declares the flags. A command with another default for --eyaml sets it first.
func (c *codeFlags) define(f *flagSet) {
	f.group("Code")
	f.StringVar(&c.code, "code", ".", "the environment's `DIR`, such as a control repo")
	f.StringVar(&c.baseModulePath, "basemodulepath", "", "more folders of modules, as a `PATH` with colons between")
	f.StringVar(&c.environment, "environment", "production", "the environment's `NAME`")
	f.StringVar(&c.environmentPath, "environmentpath", "", "in place of --code, a `PATH` of folders of environments: each node is compiled in its own")
	f.StringVar(&c.puppet, "puppet", "8", "the language's `VERSION`: 7, 8 or X.Y.Z")
	f.Var(&c.settings, "set", "a setting of Puppet's; repeatable")
	f.Var(&c.serverFacts, "server-fact", "a fact of the server's; repeatable")
	f.StringVar(&c.hieraConfig, "hiera-config", "", "the `FILE` of Hiera's global layer")
	if c.eyaml == "" {
		c.eyaml = eyamlDecrypt
	}
	choice(f, &c.eyaml, "eyaml", "decrypt secrets, or put stand-ins in their place", eyamlDecrypt, eyamlPlaceholder)
	f.StringVar(&c.eyamlPrivateKey, "eyaml-private-key", "", "use this `FILE` of the worker's in place of the key that hiera.yaml names")
	f.StringVar(&c.eyamlPublicKey, "eyaml-public-key", "", "the `FILE` with that key's certificate")
	f.BoolVar(&c.noReuse, "no-reuse", false, "run every template and Ruby function, even with inputs seen before")
	f.mark(readsPath, "code", "basemodulepath", "hiera-config", "eyaml-private-key", "eyaml-public-key")
	f.mark(readsPath|pathList, "basemodulepath", "environmentpath")
	f.mark(privileged, "eyaml-private-key", "eyaml-public-key")
}

// options returns the flags as the engine takes them, with absolute paths. It does not look at the disk.
func (c *codeFlags) options() engine.Options {
	options := engine.Options{
		Code: absolute(filepath.Clean(c.code)), Environment: c.environment, Puppet: c.puppet, Settings: c.settings, ServerFacts: c.serverFacts,
		HieraConfig: absolute(c.hieraConfig), EyamlPlaceholder: c.eyaml == eyamlPlaceholder,
		EyamlPrivateKey: absolute(c.eyamlPrivateKey), EyamlPublicKey: absolute(c.eyamlPublicKey), NoReuse: c.noReuse,
	}
	for _, folder := range filepath.SplitList(c.baseModulePath) {
		if folder != "" {
			options.BaseModulePath = append(options.BaseModulePath, absolute(folder))
		}
	}
	return options
}

// absolute leaves an empty path empty.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return filepath.ToSlash(full)
	}
	return path
}

// openCode returns the side that the flags describe, read from this machine's disk.
func (r *run) openCode(flags *codeFlags) (side, error) {
	if flags.environmentPath != "" {
		return r.openEnvironments(flags)
	}
	options := flags.options()
	if err := checkPath("--code", options.Code, true); err != nil {
		return side{}, err
	}
	if options.HieraConfig != "" && !r.flags.standIns.movesFiles() {
		if err := checkPath("--hiera-config", options.HieraConfig, false); err != nil {
			return side{}, err
		}
	}
	for _, folder := range options.BaseModulePath {
		// Puppet passes over a folder that is not there.
		if err := checkPath("--basemodulepath", folder, true); err != nil {
			r.Note(err.Error())
		}
	}
	if !slices.ContainsFunc([]string{"environment.conf", "manifests", "modules"}, func(name string) bool { return exists(filepath.Join(options.Code, name)) }) {
		r.Note(fmt.Sprintf("%s has no manifests, modules or environment.conf: is --code right?", options.Code))
	}
	return r.openSide(options)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func checkPath(flag, path string, wantFolder bool) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %s does not exist", flag, path)
	case err != nil:
		return fmt.Errorf("%s: %w", flag, err)
	case wantFolder && !info.IsDir():
		return fmt.Errorf("%s: %s is not a folder", flag, path)
	case !wantFolder && info.IsDir():
		return fmt.Errorf("%s: %s is a folder, not a file", flag, path)
	}
	return nil
}
