package snapshot

import (
	"io/fs"
	"time"
)

// renamed describes a file by the name that the snapshot has for it.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

// emptyFolder describes a folder that exists only because a mount is below it.
type emptyFolder string

func (f emptyFolder) Name() string     { return string(f) }
func (emptyFolder) Size() int64        { return 0 }
func (emptyFolder) Mode() fs.FileMode  { return fs.ModeDir | 0o555 }
func (emptyFolder) ModTime() time.Time { return time.Time{} }
func (emptyFolder) IsDir() bool        { return true }
func (emptyFolder) Sys() any           { return nil }

// unnamed returns the description that a file's own file system gave.
func unnamed(info fs.FileInfo) fs.FileInfo {
	if r, isRenamed := info.(renamed); isRenamed {
		return unnamed(r.FileInfo)
	}
	return info
}
