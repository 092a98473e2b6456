package realpuppet

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/snapshot"
)

// stage is the scratch folder of one process. Puppet wants an environment to be
// a folder of that name, and its code on disk: so the stage holds a link, and a
// copy of the code unless that is on this machine's disk already.
type stage struct {
	scratch  string
	settings map[string]string
	places   map[string]string // where on disk the snapshot's paths are, if not at their own
	renames  [][2]string       // from Puppet's paths to the snapshot's, in order
}

// maxFolderDepth stops the copy of a folder that links to itself.
const maxFolderDepth = 40

func newStage(environment Environment) (*stage, error) {
	scratch, err := os.MkdirTemp("", "troupe-puppet-")
	if err != nil {
		return nil, err
	}
	s := &stage{scratch: scratch, places: map[string]string{}}
	if err := s.fill(environment); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *stage) fill(environment Environment) error {
	if environment.Name != filepath.Base(environment.Name) || !filepath.IsLocal(environment.Name) {
		return errors.New("the environment's name is no folder's name")
	}
	environments := filepath.Join(s.scratch, "environments")
	link := filepath.Join(environments, environment.Name)
	s.renames = [][2]string{{link, environment.Dir}, {environments, path.Dir(environment.Dir)}}
	s.settings = serverSettings(environment)
	if environment.TemporaryVardir {
		s.settings["vardir"] = filepath.Join(s.scratch, "vardir")
	}
	maps.Copy(s.settings, environment.Settings)
	if folder, given := s.settings["vendormoduledir"]; given && folder == "" {
		s.settings["vendormoduledir"] = filepath.Join(s.scratch, "vendor") // Puppet takes an empty one for the current folder
		s.renames = append(s.renames, [2]string{s.settings["vendormoduledir"], ""})
	}

	root := ""
	if slices.ContainsFunc(environment.Code.Mounts(), needsCopy) {
		root = filepath.Join(s.scratch, "code")
		s.renames = append(s.renames, [2]string{root, ""})
		if err := copyTree(environment.Code, "/", root, 0); err != nil {
			return err
		}
	}
	for _, mount := range environment.Code.Mounts() {
		if target, linked := mount.Target(); linked && root == "" {
			s.places[mount.Path] = target
		} else if root != "" {
			s.places[mount.Path] = root + mount.Path
		}
	}
	for _, name := range []string{"basemodulepath", "modulepath", "manifest", "hiera_config", "vendormoduledir"} {
		if value, given := s.settings[name]; given {
			s.settings[name] = relocate(value, environment.Code, root)
		}
	}
	s.settings["environmentpath"], s.settings["environment"] = environments, environment.Name
	if err := os.Mkdir(environments, 0o700); err != nil {
		return err
	}
	return os.Symlink(root+environment.Dir, link)
}

// machineSettings have defaults that Puppet would take from this machine, or from its packager.
var machineSettings = []string{"confdir", "codedir", "vardir", "logdir", "rundir", "publicdir", "ssldir", "cadir",
	"hiera_config", "pidfile", "certname", "http_user_agent"}

// serverSettings makes Puppet the server that the native engine imagines.
func serverSettings(environment Environment) map[string]string {
	chosen, defaults := map[string]string{"basemodulepath": ""}, settings.Defaults(8)
	for _, name := range machineSettings {
		chosen[name] = value.Text(defaults.Field(name))
	}
	chosen["certname"] = cmp.Or(environment.ServerFacts["servername"], chosen["certname"])
	return chosen
}

func needsCopy(mount snapshot.Mount) bool {
	_, linked := mount.Target()
	return !linked && mount.FS != snapshot.Dir(mount.Path).FS
}

// linkAt returns the target of the mount at a path, if that is a link.
func linkAt(code *snapshot.Snapshot, name string) string {
	for _, mount := range code.Mounts() {
		if mount.Path == name {
			target, _ := mount.Target()
			return target
		}
	}
	return ""
}

func relocate(list string, code *snapshot.Snapshot, root string) string {
	paths := strings.Split(list, ":")
	for i, name := range paths {
		if code.Covers(name) {
			paths[i] = root + name
		}
	}
	return strings.Join(paths, ":")
}

func copyTree(code *snapshot.Snapshot, folder, root string, depth int) error {
	entries, err := code.ReadDir(folder)
	if err == nil {
		err = os.MkdirAll(root+folder, 0o700)
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch {
		case err != nil:
			return err
		case linkAt(code, name) != "":
			err = os.Symlink(root+linkAt(code, name), root+name)
		case entry.IsDir() && entry.Name() != ".git" && depth < maxFolderDepth:
			err = copyTree(code, name, root, depth+1)
		case entry.Type().IsRegular():
			err = copyFile(code, name, entry, root)
		}
	}
	return err
}

func copyFile(code *snapshot.Snapshot, name string, entry fs.DirEntry, root string) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	content, err := code.ReadFile(name)
	if err != nil {
		return nil // a file that the snapshot cannot give is one that the compile lacks
	}
	return os.WriteFile(root+name, content, 0o600|info.Mode().Perm()&0o100)
}

// restore puts the snapshot's paths into what Puppet wrote.
func (s *stage) restore(text []byte) []byte {
	for _, rename := range s.renames {
		text = bytes.ReplaceAll(text, []byte(rename[0]), []byte(rename[1]))
	}
	return text
}

func (s *stage) remove() { _ = os.RemoveAll(s.scratch) }
