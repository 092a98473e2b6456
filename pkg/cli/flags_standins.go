package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"troupe/pkg/internal/yaml"
)

// standInFlags supply what a server has and a clone lacks. They apply to each side alike.
type standInFlags struct {
	puppetfile, offline               bool
	modules                           pairs
	forge, moduleCache, controlBranch string

	mounts            pairs
	overlays, private []string
	data, stubs       valuePairs
	files             pairs
	record, replay    string
}

// skipModule is the value of --module that leaves a module out.
const skipModule = "skip"

func (s *standInFlags) define(f *flagSet) {
	f.group("Modules")
	f.BoolVar(&s.puppetfile, "puppetfile", true, "get the modules that the Puppetfile lists")
	f.Var(&s.modules, "module", "take a module from a folder, or leave it out, as `NAME=DIR|skip`; repeatable")
	f.StringVar(&s.forge, "forge", "", "the `URL` of the Forge, whichever the Puppetfile names")
	f.StringVar(&s.moduleCache, "module-cache", "", "keep downloads in this `DIR` (default troupe/modules in the user's cache)")
	f.StringVar(&s.controlBranch, "control-branch", "", "the `NAME` that :control_branch stands for (default the environment's)")
	f.BoolVar(&s.offline, "offline", false, "download nothing")
	f.mark(pairPath, "module", "mount")
	f.mark(privileged, "forge", "module-cache")
	f.mark(writesPath, "module-cache", "record")

	f.group("Stand-ins for the server")
	f.Var(&s.mounts, "mount", "put a folder of the code where the server has it, as `SERVER_PATH=FOLDER`; repeatable")
	f.StringArrayVar(&s.overlays, "overlay", nil, "a `DIR` of stand-in Hiera data and files; repeatable")
	f.Var(&s.data, "stand-in-data", "a Hiera key with its value, as `KEY=YAML`; repeatable")
	f.Var(&s.files, "stand-in-file", "a file with its content, as `PATH=TEXT`; repeatable")
	f.StringArrayVar(&s.private, "private", nil, "hide in reports the values of this file or folder, a `PATH`; repeatable")
	f.Var(&s.stubs, "stub", "a function that only gives a value, as `NAME=YAML`; repeatable")
	f.StringVar(&s.record, "record", "", "write the answers of commands, DNS and PuppetDB to this `FILE`")
	f.StringVar(&s.replay, "replay", "", "take those answers from this `FILE`")
	f.mark(readsPath, "overlay", "private", "replay")
}

// movesFiles reports whether the snapshot has files at paths where this machine has not.
func (s *standInFlags) movesFiles() bool { return len(s.mounts)+len(s.overlays)+len(s.files) > 0 }

func (s *standInFlags) cacheFolder() string {
	if s.moduleCache != "" {
		return absolute(s.moduleCache)
	}
	if home, err := os.UserCacheDir(); err == nil {
		return filepath.Join(home, "troupe", "modules")
	}
	return ""
}

// valuePairs is a repeatable flag of NAME=YAML, which holds each value as JSON.
// A configuration file gives it as a hash.
type valuePairs struct{ pairs }

func (v *valuePairs) Set(text string) error {
	name, given, found := strings.Cut(text, "=")
	if !found {
		return errors.New("expected NAME=VALUE")
	}
	value, err := yaml.Parse([]byte(given), yaml.Options{})
	if err != nil {
		return fmt.Errorf("the value of %s is not YAML: %w", name, err)
	}
	return v.pairs.Set(name + "=" + value.JSON())
}
