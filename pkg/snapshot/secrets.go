package snapshot

import (
	"io/fs"
	"path/filepath"
)

// A Rule picks files. It gets a file's path, with the snapshot's links followed, and
// where the file really is on this machine, or "" if it is not from a folder there.
type Rule func(name, onDisk string) bool

// Has reports whether the rule, which may be nil, picks a file.
func (r Rule) Has(name, onDisk string) bool { return r != nil && r(name, onDisk) }

// Privacy says which files need care.
type Privacy struct {
	// Secret files can be read, but no report may show what comes of them.
	Secret Rule
	// Withheld files cannot be read.
	Withheld Rule
	// OnRequest files leave this machine only when a compile reads them.
	OnRequest Rule
}

// WithPrivacy returns a view of s with those rules.
func (s *Snapshot) WithPrivacy(privacy Privacy) *Snapshot {
	view := s.view()
	view.privacy = privacy
	return view
}

// Privacy returns the snapshot's rules.
func (s *Snapshot) Privacy() Privacy { return s.privacy }

// Disguised returns a view of s in which each secret file has the content that disguise makes of its own.
func (s *Snapshot) Disguised(disguise func(name string, content []byte) []byte) *Snapshot {
	view := s.view()
	view.disguise = disguise
	return view
}

// IsSecret reports whether the file at a clean path is a secret one.
func (s *Snapshot) IsSecret(name string) bool {
	if s.privacy.Secret == nil {
		return false
	}
	name, fsys, inner, err := s.resolve(name)
	return err == nil && s.privacy.Secret(name, realPath(fsys, inner))
}

// SecretWasRead reports whether any secret file has been read through s. Compiles share what
// they make of a file, so from then on any of them may rest on it.
func (s *Snapshot) SecretWasRead() bool { return s.secretRead.Load() }

func (s *Snapshot) view() *Snapshot {
	return &Snapshot{mounts: s.mounts, roots: s.roots, confine: s.confine, isKey: s.isKey, privacy: s.privacy, disguise: s.disguise}
}

// realPath returns where a file is on this machine, or "".
func realPath(fsys fs.FS, inner string) string {
	root, onDisk := fsys.(disk)
	if !onDisk {
		return ""
	}
	real, _ := filepath.EvalSymlinks(filepath.Join(string(root), inner)) // a missing file has no place
	return filepath.ToSlash(real)
}
