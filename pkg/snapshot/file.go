package snapshot

import (
	"bytes"
	"io/fs"
	"time"
)

// File mounts a single file, with the given content, at an absolute path.
func File(path string, content []byte) Mount { return Mount{Path: path, FS: &memoryFile{content}} }

// memoryFile is a file system whose root is a file, and that file's description.
type memoryFile struct{ content []byte }

func (m *memoryFile) Open(name string) (fs.File, error) {
	if name != "." {
		return nil, fs.ErrNotExist
	}
	return openMemoryFile{bytes.NewReader(m.content), m}, nil
}

func (*memoryFile) Name() string       { return "." }
func (m *memoryFile) Size() int64      { return int64(len(m.content)) }
func (*memoryFile) Mode() fs.FileMode  { return 0o644 }
func (*memoryFile) ModTime() time.Time { return time.Time{} }
func (*memoryFile) IsDir() bool        { return false }
func (*memoryFile) Sys() any           { return nil }

type openMemoryFile struct {
	*bytes.Reader
	file *memoryFile
}

func (o openMemoryFile) Stat() (fs.FileInfo, error) { return o.file, nil }
func (openMemoryFile) Close() error                 { return nil }
