package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/snapshot"
)

// codeFolders are where servers keep their code: Puppet's own packages, Debian's, and older ones.
var codeFolders = []string{"/etc/puppetlabs/code", "/etc/puppet/code", "/etc/puppet"}

func isWithin(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

// put adds a mount, which the next build takes in.
func (m *mounter) put(mount snapshot.Mount) { m.mounts = append(m.mounts, mount) }

func (m *mounter) has(name string) bool {
	_, err := m.code.Stat(name)
	return err == nil
}

// fromDisk reports whether a path is a mount of this machine's folder of that name.
func (m *mounter) fromDisk(name string) bool {
	return slices.ContainsFunc(m.mounts, func(mount snapshot.Mount) bool { return mount.Path == name && mount.FS == snapshot.Dir(name).FS })
}

// place puts a folder or a file at a path. One that lies in the code is each side's own.
func (m *mounter) place(flag, at, given, code string) error {
	target := absolute(given)
	if own := path.Join(code, given); !path.IsAbs(given) && (m.has(own) || !exists(given)) {
		target = own
	}
	switch {
	case target == at:
	case isWithin(code, target):
		if !m.has(target) && m.fromDisk(code) {
			m.note(fmt.Sprintf("%s: %s does not exist", flag, target))
		}
		m.put(snapshot.Link(at, target))
	case !exists(target):
		return fmt.Errorf("%s: %s does not exist", flag, target)
	case m.sandbox && !path.IsAbs(given) && !strings.HasPrefix(given, "..") && !staysIn(".", given):
		return fmt.Errorf("%s: --sandbox does not follow the link at %s", flag, given)
	default:
		m.put(snapshot.Mount{Path: at, FS: snapshot.Dir(target).FS})
	}
	return nil
}

// mountServerPaths puts the side where a server would have the environment, and applies --mount.
func (r *run) mountServerPaths(m *mounter, options *engine.Options) error {
	folders := slices.Clone(codeFolders)
	if named := options.Settings["codedir"]; path.IsAbs(named) {
		folders = append(folders, named)
	}
	for _, folder := range folders {
		if at := path.Join(folder, "environments", options.Environment); !isWithin(at, options.Code) && !isWithin(options.Code, at) && options.Environment != "" {
			m.put(snapshot.Link(at, options.Code))
		}
	}
	mounts := r.flags.standIns.mounts
	for _, at := range slices.Sorted(maps.Keys(mounts)) {
		if !path.IsAbs(at) || isWithin(path.Clean(at), options.Code) {
			return fmt.Errorf("--mount: %s must be an absolute path that does not hold the code itself", at)
		}
		if err := m.place("--mount "+at, path.Clean(at), mounts[at], options.Code); err != nil {
			return err
		}
	}
	m.build()
	return m.err
}

// mountCodeFolders serves a repository that is deployed as the server's whole code folder.
// What this machine really has there is the server's own, and stays.
func (m *mounter) mountCodeFolders(code string) {
	for _, folder := range codeFolders {
		for _, name := range []string{"data", "files", "hiera", "hieradata", "manifests", "modules", "templates"} {
			if at := path.Join(folder, name); m.has(path.Join(code, name)) && !m.code.Covers(at) && !m.has(at) && (m.sandbox || !exists(at)) {
				m.put(snapshot.Link(at, path.Join(code, name)))
			}
		}
	}
	m.build()
}

// redirectLinks has the code's links to the server's paths lead into the snapshot, as those of a git revision do.
func (m *mounter) redirectLinks(code string) {
	_ = fs.WalkDir(os.DirFS(code), ".", func(name string, entry fs.DirEntry, err error) error { // a compile reports what it cannot read
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if at := path.Join(code, name); err == nil && entry.Type() == fs.ModeSymlink {
			target, _ := os.Readlink(at)
			if !isWithin(code, target) && m.code.Covers(target) && !slices.ContainsFunc(m.mounts, func(mount snapshot.Mount) bool { return mount.Path == at }) {
				m.put(snapshot.Link(at, target))
			}
		}
		return nil
	})
	m.build()
}

// follow returns a path with the link over it, if there is one, followed.
func follow(code *snapshot.Snapshot, name string) string {
	for _, mount := range slices.Backward(code.Mounts()) {
		if target, linked := mount.Target(); linked && isWithin(mount.Path, name) {
			return path.Join(target, strings.TrimPrefix(name, mount.Path))
		} else if isWithin(mount.Path, name) {
			break
		}
	}
	return name
}

// strayData is a datadir that a side does not hold.
type strayData struct {
	config, folder string
	missing        bool // or else it is outside the code
}

// inEnvironment fills the environment's name into a path of a hiera.yaml.
func inEnvironment(name, environment string) string {
	return strings.NewReplacer("%{environment}", environment, "%{::environment}", environment, "%{server_facts.environment}", environment).Replace(name)
}

// findStrayData checks the folders that a hiera.yaml names, as far as they are the same for all nodes.
func (m *mounter) findStrayData(config string, options *engine.Options) (stray []strayData) {
	for _, folder := range hieraOption(m.code, config, "datadir") {
		folder = inEnvironment(folder, options.Environment)
		if fixed, _, varies := strings.Cut(folder, "%{"); varies {
			folder, _ = path.Split(fixed)
		}
		if !path.IsAbs(folder) {
			folder = path.Join(path.Dir(config), folder)
		}
		found := strayData{config, path.Clean(folder), !m.has(folder) && (m.sandbox || m.code.Covers(folder) || !exists(folder))}
		if (found.missing || !isWithin(options.Code, follow(m.code, found.folder))) && !slices.Contains(stray, found) {
			stray = append(stray, found)
		}
	}
	return stray
}

func (s strayData) String() string {
	if s.missing {
		return fmt.Sprintf("warning: the datadir %s of %s does not exist; --mount or --overlay can supply it", s.folder, s.config)
	}
	return fmt.Sprintf("warning: the datadir %s of %s lies outside the revision, so a diff sees no change to it; see --mount", s.folder, s.config)
}
