package code

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/snapshot"
)

// ServerFolders are where servers keep their code: Puppet's own packages, Debian's, and older ones.
var ServerFolders = []string{"/etc/puppetlabs/code", "/etc/puppet/code", "/etc/puppet"}

// mountServerPaths puts the side where a server would have the environment, and applies --mount.
func (o *Opener) mountServerPaths(m *mounter, options *engine.Options) error {
	folders := slices.Clone(ServerFolders)
	if named := options.Settings["codedir"]; path.IsAbs(named) {
		folders = append(folders, named)
	}
	for _, folder := range folders {
		if at := path.Join(folder, "environments", options.Environment); !paths.Within(at, options.Code) && !paths.Within(options.Code, at) && options.Environment != "" {
			m.put(snapshot.Link(at, options.Code))
		}
	}
	return o.mountFolders(m, options.Code)
}

// mountCodeFolders serves a repository that is deployed as the server's whole code folder.
// What this machine really has there is the server's own, and stays.
func (m *mounter) mountCodeFolders(code string) {
	for _, folder := range ServerFolders {
		for _, name := range []string{"data", "files", "hiera", "hieradata", "manifests", "modules", "templates"} {
			if at := path.Join(folder, name); m.has(path.Join(code, name)) && !m.code.Covers(at) && !m.has(at) && (m.sandbox || !paths.Exists(at)) {
				m.put(snapshot.Link(at, path.Join(code, name)))
			}
		}
	}
	m.build()
}

// redirectLinks has the code's links to the server's paths lead into the snapshot, as those of a git revision do.
func (m *mounter) redirectLinks(code string) {
	_ = fs.WalkDir(os.DirFS(code), ".", func(name string, entry fs.DirEntry, err error) error { // a compile reports what it cannot read
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || m.origin.isUntouched(path.Join(code, name))) {
			return fs.SkipDir
		}
		if at := path.Join(code, name); err == nil && entry.Type() == fs.ModeSymlink {
			target, _ := os.Readlink(at)
			if !paths.Within(code, target) && m.code.Covers(target) && !slices.ContainsFunc(m.mounts, func(mount snapshot.Mount) bool { return mount.Path == at }) {
				m.put(snapshot.Link(at, target))
			}
		}
		return nil
	})
	m.build()
}

// Follow returns a path with the link over it, if there is one, followed.
func Follow(code *snapshot.Snapshot, name string) string {
	for _, mount := range slices.Backward(code.Mounts()) {
		if target, linked := mount.Target(); linked && paths.Within(mount.Path, name) {
			return path.Join(target, strings.TrimPrefix(name, mount.Path))
		} else if paths.Within(mount.Path, name) {
			break
		}
	}
	return name
}
