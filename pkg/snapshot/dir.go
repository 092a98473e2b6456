package snapshot

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Dir mounts a folder of this machine, or a single file, at its own absolute
// path. Change the result's Path to make it appear elsewhere.
func Dir(path string) Mount {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return Mount{Path: filepath.ToSlash(path), FS: disk(path)}
}

// disk is a folder or file of this machine. The system follows its links.
type disk string

func (d disk) join(name string) (string, error) {
	if !fs.ValidPath(name) {
		return "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return filepath.Join(string(d), filepath.FromSlash(name)), nil
}

// Open refuses pipes and devices, which could block or never end.
func (d disk) Open(name string) (fs.File, error) {
	full, err := d.join(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(full); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errNotFile}
	}
	// Without the flag, Go would spend four system calls on setting it and taking it back.
	file, err := os.OpenFile(full, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (d disk) Stat(name string) (fs.FileInfo, error) {
	full, err := d.join(name)
	if err != nil {
		return nil, err
	}
	return os.Stat(full)
}

// OnDisk returns the folder or file of this machine that the mount shows, if it was made by [Dir].
func (m Mount) OnDisk() (path string, found bool) {
	root, found := m.FS.(disk)
	return filepath.ToSlash(string(root)), found
}
