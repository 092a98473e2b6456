package frozen

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"syscall"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/snapshot"
)

// Mounts returns the tree, once it is read, as a snapshot takes it.
func (t *Tree) Mounts() (mounts []snapshot.Mount) {
	for _, r := range t.roots {
		if r.entry != nil {
			mounts = append(mounts, snapshot.Mount{Path: r.path, FS: &mount{t, r.path}})
		}
	}
	return mounts
}

// mount is one root of a tree. Its links lead to where the tree shows their targets.
type mount struct {
	tree *Tree
	path string
}

var _ interface {
	fs.ReadLinkFS
	fs.ReadDirFS
	fs.StatFS
	snapshot.DigestFS
} = (*mount)(nil)

func (m *mount) find(name string, follow bool) (*Entry, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	entry, _, err := m.tree.Find(path.Join(m.path, name), follow)
	if errors.Is(err, ErrOutside) {
		return nil, diag.Decline("serving a catalog that reads .git, or through a module's link to a folder outside the code")
	}
	return entry, err
}

func (m *mount) info(name string, follow bool) (fs.FileInfo, error) {
	entry, err := m.find(name, follow)
	if err != nil {
		return nil, err
	}
	return entry, nil
}

func (m *mount) Stat(name string) (fs.FileInfo, error)  { return m.info(name, true) }
func (m *mount) Lstat(name string) (fs.FileInfo, error) { return m.info(name, false) }

func (m *mount) ReadLink(name string) (string, error) {
	entry, err := m.find(name, false)
	if err != nil {
		return "", err
	}
	if shown, held := m.tree.shown(entry.target); entry.IsLink() && held {
		return shown, nil
	}
	return "", fs.ErrInvalid // a snapshot then leaves the link to us
}

func (m *mount) ReadDir(name string) ([]fs.DirEntry, error) {
	folder, err := m.find(name, true)
	if err != nil {
		return nil, err
	} else if !folder.IsDir() {
		return nil, syscall.ENOTDIR
	}
	entries := make([]fs.DirEntry, len(folder.children))
	for i, child := range folder.children {
		entries[i] = fs.FileInfoToDirEntry(child)
	}
	return entries, folder.err
}

func (m *mount) content(name string) (*Entry, *Content, error) {
	entry, err := m.find(name, true)
	if err != nil {
		return nil, nil, err
	}
	content, err := entry.Content()
	return entry, content, err
}

func (m *mount) Digest(name string) (snapshot.Digest, error) {
	_, content, err := m.content(name)
	if err != nil {
		return snapshot.Digest{}, err
	}
	return content.Digest, nil
}

func (m *mount) Open(name string) (fs.File, error) {
	entry, content, err := m.content(name)
	if err != nil {
		return nil, err
	}
	return openFile{content.Reader(), entry}, nil
}

type openFile struct {
	*io.SectionReader
	entry *Entry
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.entry, nil }
func (openFile) Close() error                 { return nil }

// Name and the methods below make an entry its own fs.FileInfo.
func (e *Entry) Name() string       { return e.name }
func (e *Entry) Size() int64        { return e.size }
func (e *Entry) Mode() fs.FileMode  { return e.mode }
func (e *Entry) ModTime() time.Time { return time.Unix(0, e.modified) }
func (e *Entry) IsDir() bool        { return e.mode.IsDir() }
func (e *Entry) Sys() any           { return nil }
