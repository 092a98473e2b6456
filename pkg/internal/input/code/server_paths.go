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

// redirectLinks has the links in the code and the mounted folders lead where they would on the server, as those of a git revision do.
func (m *mounter) redirectLinks(code string) {
	var links []diskLink
	for _, mount := range m.mounts {
		if folder, onDisk := mount.OnDisk(); onDisk && (mount.Path == code || slices.Contains(m.placed, mount.Path)) {
			links = append(links, m.linksIn(mount, folder)...)
		}
	}
	// A link to one that has been redirected must follow it.
	for redirected := true; redirected && m.err == nil; m.build() {
		before := len(links)
		links = slices.DeleteFunc(links, m.redirect)
		redirected = len(links) < before
	}
}

// diskLink is a symbolic link that the system would follow.
type diskLink struct{ at, file, text string }

func (m *mounter) linksIn(mount snapshot.Mount, folder string) (links []diskLink) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error { // a compile reports what it cannot read
		link := diskLink{at: path.Join(mount.Path, name), file: path.Join(folder, name)}
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || link.at == link.file && m.origin.isUntouched(link.at)) {
			return fs.SkipDir
		}
		if err == nil && entry.Type() == fs.ModeSymlink {
			link.text, _ = os.Readlink(link.file)
			links = append(links, link)
		}
		return nil
	})
	return links
}

// redirect mounts a link whose target the snapshot has otherwise than the disk, and reports whether it did.
func (m *mounter) redirect(link diskLink) bool {
	target, onDisk := path.Clean(link.text), path.Clean(link.text)
	if !path.IsAbs(target) {
		target, onDisk = path.Join(path.Dir(link.at), target), path.Join(path.Dir(link.file), target)
	}
	if m.diskPath(link.at) != link.file || !m.code.Covers(target) || m.diskPath(target) == onDisk {
		return false
	}
	m.put(snapshot.Link(link.at, target))
	return true
}

// diskPath returns the file of this machine that the snapshot shows at a path, or "".
func (m *mounter) diskPath(name string) string {
	mount, inner, _ := m.code.MountOf(name)
	if folder, onDisk := mount.OnDisk(); onDisk {
		return path.Join(folder, inner)
	}
	return ""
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
