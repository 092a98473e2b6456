package frozen

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Unchanged reports that a new scan would be the Same, at a third of the cost: a folder that has its
// stamp still has its names, so none is listed. False may also mean that it cannot tell.
// A later scan must have confirmed the tree, since two changes in one tick of the clock leave one stamp.
func (t *Tree) Unchanged() bool {
	for _, r := range t.roots {
		if real, _ := filepath.EvalSymlinks(r.path); real != r.real || r.entry == nil && real != "" {
			return false
		} else if r.entry != nil && !r.entry.unchanged(unix.AT_FDCWD, real, filepath.Dir(real)) {
			return false
		}
	}
	return true
}

// unchanged finds e by its name in an open folder, whose real path is above.
func (e *Entry) unchanged(folder int, name, above string) bool {
	var now unix.Stat_t
	if unix.Fstatat(folder, name, &now, unix.AT_SYMLINK_NOFOLLOW) != nil ||
		now.Ino != e.inode || now.Size != e.size || now.Mtim.Nano() != e.modified || now.Ctim.Nano() != e.changed {
		return false
	}
	switch {
	case e.IsLink():
		target, _ := filepath.EvalSymlinks(filepath.Join(above, e.name))
		return target == e.target
	case !e.IsDir():
		return true
	case e.err != nil:
		return false
	}
	own, err := unix.Openat(folder, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(own)
	real := above + "/" + e.name
	for _, child := range e.children {
		if !child.unchanged(own, child.name, real) {
			return false
		}
	}
	return true
}
