// Package snapshot holds the code that catalogs are compiled from: a set of
// file systems, each mounted at an absolute path. Manifests, functions and
// catalogs see those paths, on whichever machine the compile runs.
//
// Paths are separated by slashes. The files must not change while a snapshot
// is in use. A snapshot is safe for concurrent use.
package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"troupe/pkg/internal/paths"
)

// Mount places a file system at an absolute path.
type Mount struct {
	Path string
	FS   fs.FS
}

// Snapshot is a tree of mounts. A mount inside another hides what the outer
// one has at that place. The folders above a mount exist, and hold only the
// way down to it.
type Snapshot struct {
	mounts   []Mount  // sorted by path, so that inner mounts follow outer ones
	roots    []string // when confined: where on disk the mounted folders really are
	confine  bool
	isKey    func(path string) bool // or nil
	privacy  Privacy
	disguise func(name string, content []byte) []byte // or nil
	digests  sync.Map                                 // path → Digest

	secretRead atomic.Bool
}

var errNotFile = errors.New("not a regular file")

// New returns the snapshot of the given mounts. Of two at one path, the later wins.
func New(mounts ...Mount) (*Snapshot, error) {
	s := &Snapshot{}
	for _, mount := range mounts {
		if !path.IsAbs(mount.Path) {
			return nil, fmt.Errorf("cannot mount at %q: the path is not absolute", mount.Path)
		}
		if mount.FS == nil {
			return nil, fmt.Errorf("cannot mount at %q: there is no file system", mount.Path)
		}
		mount.Path = path.Clean(mount.Path)
		s.mounts = append(s.mounts, mount)
	}
	slices.Reverse(s.mounts)
	slices.SortStableFunc(s.mounts, func(a, b Mount) int { return strings.Compare(a.Path, b.Path) })
	s.mounts = slices.CompactFunc(s.mounts, func(a, b Mount) bool { return a.Path == b.Path })
	return s, nil
}

// Mounts returns the mounts, sorted by path.
func (s *Snapshot) Mounts() []Mount { return slices.Clone(s.mounts) }

// Covers reports whether name is a mount's path or lies below one, whether or
// not a file is there.
func (s *Snapshot) Covers(name string) bool {
	_, _, found := s.MountOf(path.Clean(name))
	return found
}

// Stat describes the file or folder at name, following symbolic links. Here and
// in the other methods, the error for a missing file matches [fs.ErrNotExist].
func (s *Snapshot) Stat(name string) (fs.FileInfo, error) {
	name = path.Clean(name)
	fsys, inner, err := s.locate(name)
	var info fs.FileInfo
	if err == nil {
		info, err = fs.Stat(fsys, inner)
	}
	switch {
	case err == nil:
		return renamed{info, path.Base(name)}, nil
	case len(s.waysThroughLinks(name)) > 0:
		return emptyFolder(path.Base(name)), nil
	}
	return nil, pathError("stat", name, err)
}

// ReadDir lists a folder, sorted by name. An entry for a symbolic link describes
// its target; only a link that cannot be followed has the type [fs.ModeSymlink].
func (s *Snapshot) ReadDir(name string) ([]fs.DirEntry, error) {
	name = path.Clean(name)
	fsys, inner, err := s.locate(name)
	var listed []fs.DirEntry
	if err == nil {
		listed, err = fs.ReadDir(fsys, inner)
	}
	below := s.waysThroughLinks(name)
	if err != nil && len(below) == 0 {
		return nil, pathError("readdir", name, err)
	}
	entries := make([]fs.DirEntry, 0, len(listed)+len(below))
	for _, entry := range listed {
		if _, hidden := slices.BinarySearch(below, entry.Name()); hidden {
			continue
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			if info, err := s.Stat(path.Join(name, entry.Name())); err == nil {
				entry = fs.FileInfoToDirEntry(info)
			}
		}
		entries = append(entries, entry)
	}
	for _, child := range below {
		if info, err := s.Stat(path.Join(name, child)); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// ReadFile returns the content of a regular file.
func (s *Snapshot) ReadFile(name string) ([]byte, error) {
	name = path.Clean(name)
	resolved, fsys, inner, err := s.resolve(name)
	var onDisk string
	if err == nil && (s.confine || s.isKey != nil || s.privacy.Secret != nil || s.privacy.Withheld != nil) {
		onDisk = realPath(fsys, inner)
	}
	if err == nil && (s.withholds(name, onDisk, fsys) || s.privacy.Withheld.Has(resolved, onDisk)) {
		err = ErrWithheld
	}
	if err != nil {
		return nil, pathError("read", name, err)
	}
	content, err := fs.ReadFile(fsys, inner)
	if err != nil {
		return nil, pathError("read", name, err)
	}
	if s.privacy.Secret.Has(resolved, onDisk) {
		s.secretRead.Store(true)
		if s.disguise != nil {
			content = s.disguise(name, content)
		}
	}
	return content, nil
}

// MountOf finds the innermost mount over a clean path, and the path's name in it.
func (s *Snapshot) MountOf(name string) (mount Mount, inner string, found bool) {
	for at := name; at != ""; at = at[:max(strings.LastIndexByte(at, '/'), min(1, len(at)-1))] {
		if index, found := s.search(at); found {
			inner, found = paths.Below(at, name)
			return s.mounts[index], inner, found
		}
	}
	return Mount{}, "", false
}

// search finds the first mount that does not sort before a path. There may be thousands, one for each file that git ignores.
func (s *Snapshot) search(name string) (index int, found bool) {
	return slices.BinarySearchFunc(s.mounts, name, func(mount Mount, name string) int { return strings.Compare(mount.Path, name) })
}

// waysDown lists, sorted, the children of a folder that are mounts or lead to one.
func (s *Snapshot) waysDown(folder string) (children []string) {
	prefix := strings.TrimSuffix(folder, "/") + "/"
	first, _ := s.search(prefix)
	for _, mount := range s.mounts[first:] {
		inner, below := strings.CutPrefix(mount.Path, prefix)
		if !below {
			break
		}
		if child, _, _ := strings.Cut(inner, "/"); child != "" {
			children = append(children, child)
		}
	}
	slices.Sort(children)
	return slices.Compact(children)
}

// LeadsToMount reports whether a mount lies below name, which is then a folder.
func (s *Snapshot) LeadsToMount(name string) bool { return len(s.waysDown(path.Clean(name))) > 0 }

// waysThroughLinks is waysDown for a folder and for each other name that a [Link] gives it.
func (s *Snapshot) waysThroughLinks(folder string) []string {
	children := s.waysDown(folder)
	for range maxLinks {
		mount, inner, _ := s.MountOf(folder)
		target, linked := mount.Target()
		if !linked {
			break
		}
		folder = path.Join(target, inner)
		children = append(children, s.waysDown(folder)...)
	}
	slices.Sort(children)
	return slices.Compact(children)
}

// pathError names the snapshot's path, never the mounted file system's own.
func pathError(op, name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		err = fs.ErrNotExist
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
