package realpuppet

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
)

// A world is this machine's files with a snapshot laid over them, as the native engine sees
// them. Puppet gets it as the root of a private mount namespace, so that no way of reaching
// a file, in Ruby or in a command, can pass it by.
//
// What is the same on the disk is bound in place, and all else is copied. The disk never
// changes: a folder that lacks a mount point is replaced by one of ours, into which each of
// its entries is bound.
type world struct {
	code   *snapshot.Snapshot
	mounts map[string]snapshot.Mount // those that the disk does not show already
	ways   map[string][]string       // for each folder above one of them, the entries that lead there
	shared map[string]string         // paths that show a folder on the disk itself, not a copy
	pieces string                    // the folder for what is made
	binds  []bind                    // a folder's before those inside it
}

// bind shows what the disk has at Source at the world's path Target.
type bind struct {
	Source, Target string
	ReadOnly       bool
}

var wholeDisk = snapshot.Dir("/")

func newWorld(code *snapshot.Snapshot, pieces string) *world {
	w := &world{code: code, mounts: map[string]snapshot.Mount{}, ways: map[string][]string{}, shared: map[string]string{}, pieces: pieces}
	for _, mount := range code.Mounts() {
		if w.hides(mount.Path) || !isOnDisk(mount) {
			w.add(mount)
		}
	}
	return w
}

// atOwnPath reports whether a mount is the disk's folder of that very name.
func atOwnPath(mount snapshot.Mount) bool {
	folder, _ := mount.OnDisk()
	return folder == mount.Path
}

// isOnDisk reports whether the disk shows what the mount does.
func isOnDisk(mount snapshot.Mount) bool {
	if target, linked := mount.Target(); linked {
		here, err := filepath.EvalSymlinks(mount.Path)
		there, _ := filepath.EvalSymlinks(target)
		return err == nil && here == there
	}
	return atOwnPath(mount)
}

// hides reports whether the world has something else than the disk at a path.
func (w *world) hides(name string) bool {
	for ; name != "/"; name = path.Dir(name) {
		if _, mounted := w.mounts[name]; mounted {
			return true
		}
	}
	return false
}

func (w *world) add(mount snapshot.Mount) {
	w.mounts[mount.Path] = mount
	for name := mount.Path; name != "/"; name = path.Dir(name) {
		if folder := path.Dir(name); !slices.Contains(w.ways[folder], path.Base(name)) {
			w.ways[folder] = append(w.ways[folder], path.Base(name))
		}
	}
}

// share shows a folder of the disk at a path, in the place of all that the snapshot has there.
func (w *world) share(name, folder string) {
	maps.DeleteFunc(w.ways, func(at string, _ []string) bool { return paths.Within(name, at) })
	maps.DeleteFunc(w.mounts, func(at string, _ snapshot.Mount) bool { return paths.Within(name, at) })
	w.add(snapshot.Mount{Path: name, FS: snapshot.Dir(folder).FS})
	w.shared[name] = folder
}

// differences lists where the world has other files than the disk, and where only a link to some.
func (w *world) differences() (files, links []string) {
	for _, name := range slices.Sorted(maps.Keys(w.mounts)) {
		if _, linked := w.mounts[name].Target(); linked {
			links = append(links, name)
		} else {
			files = append(files, name)
		}
	}
	return files, links
}

// build makes what the disk lacks, and returns the binds that put it all together.
func (w *world) build() ([]bind, error) {
	if err := os.Mkdir(w.pieces, 0o700); err != nil {
		return nil, err
	}
	err := w.replace("/")
	return w.binds, err
}

// replace makes what the world has at name, and binds it over what the disk has there.
func (w *world) replace(name string) error {
	piece := filepath.Join(w.pieces, strconv.Itoa(len(w.binds)))
	w.binds = append(w.binds, bind{Source: piece, Target: name})
	return w.make(piece, name, wholeDisk)
}

// make creates, at a place of ours, what the world has at name. The mount is the one around it.
func (w *world) make(place, name string, mount snapshot.Mount) error {
	if inner, mounted := w.mounts[name]; mounted {
		mount = inner
	}
	switch isLeaf := len(w.ways[name]) == 0; {
	case w.shared[name] != "":
		return w.bind(place, name, w.shared[name])
	case isLeaf && atOwnPath(mount):
		return w.show(place, name, mount)
	case isLeaf:
		return w.copy(place, name, mount)
	case atOwnPath(mount) && w.hasMountPoints(name):
		return errors.Join(w.bind(place, name, name), w.cover(name))
	}
	return w.makeFolder(place, name, mount)
}

// hasMountPoints reports whether the disk's folder has an entry of the right kind for each way down.
func (w *world) hasMountPoints(folder string) bool {
	return !slices.ContainsFunc(w.ways[folder], func(child string) bool {
		name := path.Join(folder, child)
		present, err := os.Lstat(name)
		if err != nil || present.Mode()&fs.ModeSymlink != 0 {
			return true
		}
		if len(w.ways[name]) > 0 || w.shared[name] != "" {
			return !present.IsDir()
		}
		_, linked := w.mounts[name].Target()
		wanted, err := w.code.Stat(name)
		return linked || err != nil || wanted.IsDir() != present.IsDir()
	})
}

// cover lays the mounts over a folder of the disk that has mount points.
func (w *world) cover(folder string) error {
	for _, child := range w.ways[folder] {
		name, next := path.Join(folder, child), w.replace
		if _, mounted := w.mounts[name]; !mounted && w.hasMountPoints(name) {
			next = w.cover
		}
		if err := next(name); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) makeFolder(place, name string, mount snapshot.Mount) error {
	list := w.code.ReadDir
	if atOwnPath(mount) {
		list = os.ReadDir
	}
	entries, _ := list(name) // it may exist only for the mounts below it, or be closed to us
	children := slices.Clone(w.ways[name])
	for _, entry := range entries {
		if !slices.Contains(w.ways[name], entry.Name()) {
			children = append(children, entry.Name())
		}
	}
	if err := os.Mkdir(place, 0o755); err != nil {
		return err
	}
	for _, child := range children {
		if err := w.make(filepath.Join(place, child), path.Join(name, child), mount); err != nil {
			return err
		}
	}
	return nil
}

// bind leaves a mount point at place, for the file or folder at source.
func (w *world) bind(place, name, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return nil // what we cannot reach, the native engine cannot either
	}
	w.binds = append(w.binds, bind{Source: source, Target: name})
	return makeMountPoint(place, info.IsDir())
}

func makeMountPoint(place string, folder bool) error {
	if folder {
		return os.Mkdir(place, 0o700)
	}
	return os.WriteFile(place, nil, 0o600)
}

// show puts the disk's own entry at place.
func (w *world) show(place, name string, mount snapshot.Mount) error {
	target, err := os.Readlink(name)
	if err != nil || name == mount.Path {
		return w.bind(place, name, name)
	}
	// A relative link must lead on from where its folder really is.
	if folder, err := filepath.EvalSymlinks(path.Dir(name)); err == nil && folder != path.Dir(name) {
		target = path.Join(folder, path.Base(name))
	}
	return os.Symlink(target, place)
}

// copy writes the snapshot's entry to place. Links stay links.
func (w *world) copy(place, name string, mount snapshot.Mount) error {
	inner := path.Join(".", strings.TrimPrefix(name, mount.Path))
	if target, linked := mount.Target(); linked {
		return os.Symlink(path.Join(target, inner), place)
	}
	if root, moved := mount.OnDisk(); moved && inner != "." {
		if target, err := os.Readlink(filepath.Join(root, inner)); err == nil {
			return w.copyMovedLink(place, name, mount, target)
		}
	} else if target, err := fs.ReadLink(mount.FS, inner); err == nil {
		return os.Symlink(target, place)
	}
	info, err := w.code.Stat(name)
	switch {
	case err != nil:
		return nil
	case info.IsDir() && path.Base(name) == ".git":
		if root, moved := mount.OnDisk(); moved { // too large to copy
			w.binds = append(w.binds, bind{Source: filepath.Join(root, inner), Target: name, ReadOnly: true})
			return makeMountPoint(place, true)
		}
		return nil
	case info.IsDir():
		return w.makeFolder(place, name, mount)
	}
	content, err := w.code.ReadFile(name)
	if err != nil {
		return w.withhold(place, name, err)
	}
	if err := os.WriteFile(place, content, info.Mode().Perm()|0o400); err != nil {
		return err
	}
	return os.Chtimes(place, info.ModTime(), info.ModTime())
}

// copyMovedLink copies a link of a folder that is mounted elsewhere. It leads on from where the folder really is.
func (w *world) copyMovedLink(place, name string, mount snapshot.Mount, target string) error {
	folder, _ := mount.OnDisk()
	root, _ := filepath.EvalSymlinks(folder)
	real, err := filepath.EvalSymlinks(folder + strings.TrimPrefix(name, mount.Path))
	switch {
	case err != nil:
		return os.Symlink(target, place)
	case paths.Within(root, real):
		return os.Symlink(mount.Path+strings.TrimPrefix(real, root), place)
	}
	return w.bind(place, name, real)
}

// withhold stands in for a file whose content the snapshot cannot give. A key is never sent,
// so the worker has its own. Any other becomes a folder, which exists and which not even root can read.
func (w *world) withhold(place, name string, cause error) error {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && errors.Is(cause, fs.ErrPermission) {
		return w.bind(place, name, name)
	}
	return os.Mkdir(place, 0o700)
}
