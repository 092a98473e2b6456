package snapshot

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

// ErrWithheld is the error for reading a file that a snapshot keeps to itself.
var ErrWithheld = errors.New("it may hold a key or credentials")

// Withholding returns a view of s that does not read the files for which secret
// is true. It is asked about a file's path, and about where that is on disk.
func (s *Snapshot) Withholding(secret func(path string) bool) *Snapshot {
	return &Snapshot{mounts: s.mounts, roots: s.roots, confine: s.confine, secret: secret}
}

// withholds reports whether a file that has been located must not be read.
func (s *Snapshot) withholds(name string, fsys fs.FS, inner string) bool {
	if !s.confine && s.secret == nil {
		return false
	}
	real := name
	if root, onDisk := fsys.(disk); onDisk {
		if found, err := filepath.EvalSymlinks(filepath.Join(string(root), inner)); err == nil {
			real = filepath.ToSlash(found)
		}
		// CI systems leave their token in the checkout's configuration.
		if s.confine && isGits(real) && !isGits(filepath.ToSlash(string(root))) {
			return true
		}
	}
	return s.secret != nil && (s.secret(name) || s.secret(real))
}

// isGits ignores case, as macOS does.
func isGits(name string) bool { return strings.Contains(strings.ToLower(name)+"/", "/.git/") }
