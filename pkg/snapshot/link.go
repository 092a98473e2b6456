package snapshot

import (
	"io/fs"
	"path"
	"time"
)

// Link makes what the snapshot has at target appear at another absolute path as well.
func Link(path, target string) Mount { return Mount{Path: path, FS: link(target)} }

// Target returns where the mount leads, if it is a link.
func (m Mount) Target() (target string, linked bool) {
	links, hasLinks := m.FS.(fs.ReadLinkFS)
	if !hasLinks {
		return "", false
	}
	target, err := links.ReadLink(".")
	return target, err == nil && path.IsAbs(target)
}

// link is a file system whose root is a symbolic link, and that root's description.
type link string

func (link) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }

func (l link) Lstat(name string) (fs.FileInfo, error) {
	_, err := l.ReadLink(name)
	return l, err
}

func (l link) ReadLink(name string) (string, error) {
	if name != "." {
		return "", fs.ErrNotExist
	}
	return string(l), nil
}

func (link) Name() string       { return "." }
func (link) Size() int64        { return 0 }
func (link) Mode() fs.FileMode  { return fs.ModeSymlink | 0o777 }
func (link) ModTime() time.Time { return time.Time{} }
func (link) IsDir() bool        { return false }
func (link) Sys() any           { return nil }
