package realpuppet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/process"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/timefmt"
	"troupe/pkg/snapshot"
)

// stage is the scratch folder of one process, and what the process is told of its surroundings.
type stage struct {
	scratch  string
	settings map[string]string
	vardir   *vardir     // nil if Puppet has the real one
	renames  [][2]string // from the paths of Puppet's settings to those that the native engine has
	// unseen are the paths at which a process without a namespace misses what the snapshot has.
	unseen []string
}

func newStage(environment Environment) (*stage, error) {
	if environment.Name != filepath.Base(environment.Name) || !filepath.IsLocal(environment.Name) {
		return nil, errors.New("the environment's name is no folder's name")
	}
	if _, err := timefmt.LoadLocal(environment.TimeZone); err != nil { // Ruby would take it for UTC
		return nil, fmt.Errorf("the server's time zone: %w", err)
	}
	scratch, err := os.MkdirTemp("", "troupe-puppet-")
	if err != nil {
		return nil, err
	}
	s := &stage{scratch: scratch, settings: serverSettings(environment)}
	maps.Copy(s.settings, environment.Settings)
	s.settings["environmentpath"], s.settings["environment"] = path.Dir(environment.Dir), environment.Name
	if folder, given := s.settings["vendormoduledir"]; given && folder == "" {
		s.move("vendormoduledir", filepath.Join(scratch, "vendor")) // Puppet takes an empty one for the current folder
	}
	if real := s.settings["vardir"]; environment.TemporaryVardir && path.IsAbs(real) {
		if s.vardir, err = newVardir(path.Clean(real), filepath.Join(scratch, "vardir"), environment.Code); err != nil {
			s.remove()
			return nil, err
		}
	}
	return s, nil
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

// move gives a setting a folder of the stage, whose name does not show in Puppet's answers.
func (s *stage) move(setting, folder string) {
	s.renames = append(s.renames, [2]string{folder, s.settings[setting]})
	s.settings[setting] = folder
}

// inWorld returns the command that runs a program of the installation with the snapshot over the machine's files.
func (s *stage) inWorld(ctx context.Context, way namespaces, code *snapshot.Snapshot, install Install, program []string) (*exec.Cmd, error) {
	w := newWorld(code, filepath.Join(s.scratch, "pieces"))
	// Bundler and CI systems put gems and temporary files into a checkout, where a revision has none.
	for _, folder := range append(slices.Clip(install.folders), s.scratch) {
		_, inSnapshot := code.Stat(folder)
		if _, onDisk := os.Stat(folder); onDisk == nil && inSnapshot != nil && w.hides(folder) {
			w.add(snapshot.Dir(folder))
		}
	}
	var late []bind
	if s.vardir != nil {
		w.share(s.vardir.real, s.vardir.scratch)
		late = s.vardir.binds()
	}
	binds, err := w.build()
	if err != nil {
		return nil, err
	}
	return way.command(ctx, s.scratch, append(binds, late...), program...)
}

// onDisk is inWorld for a system that allows no namespace, for the given reason. The disk must have the
// snapshot's files. It never has the links at a server's paths, so a compile fails if it may have followed one.
func (s *stage) onDisk(ctx context.Context, reason error, code *snapshot.Snapshot, program []string) (*exec.Cmd, error) {
	files, links := newWorld(code, "").differences()
	if s.vardir != nil {
		for _, bulky := range s.vardir.binds() {
			files = append(files, bulky.Target)
		}
		links = append(links, s.vardir.real)
		s.move("vardir", s.vardir.scratch)
	}
	if len(files) > 0 {
		return nil, &unseenError{"would not see " + files[0] + " as troupe does", reason}
	}
	s.unseen = links
	return process.Command(ctx, program[0], program[1:]...), nil
}

// unseenError says that Puppet cannot be shown the snapshot.
type unseenError struct {
	what   string
	reason error
}

func (e *unseenError) Error() string {
	return fmt.Sprintf("real Puppet %s: that takes a mount namespace, which this system does not allow (%v); see docs/stand-ins.md", e.what, e.reason)
}

// restore takes the stage's paths out of what Puppet wrote.
func (s *stage) restore(text []byte) []byte {
	for _, rename := range s.renames {
		text = bytes.ReplaceAll(text, []byte(rename[0]), []byte(rename[1]))
	}
	return text
}

func (s *stage) remove() { removeScratch(s.scratch) }

// rootFolder is the entry of a scratch folder below which a namespace has all its mounts.
const rootFolder = "root"

// removeScratch never reaches through a mount: it goes on only if the root is empty and no mount point here.
func removeScratch(scratch string) {
	if err := os.Remove(filepath.Join(scratch, rootFolder)); err == nil || errors.Is(err, os.ErrNotExist) {
		_ = os.RemoveAll(scratch) // what stays lies in the temporary folder
	}
}
