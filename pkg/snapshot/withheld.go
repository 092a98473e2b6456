package snapshot

import (
	"errors"
	"io/fs"
	"path/filepath"

	"troupe/pkg/internal/paths"
)

// ErrWithheld is the error for reading a file that a snapshot keeps to itself.
var ErrWithheld = errors.New("it may hold a key or credentials")

// Withholding returns a view of s that does not read the files for which secret
// is true. It is asked about a file's path, and about where that is on disk.
func (s *Snapshot) Withholding(secret func(path string) bool) *Snapshot {
	view := s.view()
	view.isKey = secret
	return view
}

// withholds reports whether a file that has been located must not be read.
func (s *Snapshot) withholds(name, onDisk string, fsys fs.FS) bool {
	// CI systems leave their token in the checkout's configuration.
	if root, isDisk := fsys.(disk); isDisk && s.confine && paths.InGit(onDisk) && !paths.InGit(filepath.ToSlash(string(root))) {
		return true
	}
	return s.isKey != nil && (s.isKey(name) || onDisk != "" && s.isKey(onDisk))
}
