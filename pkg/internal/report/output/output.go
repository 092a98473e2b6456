// Package output keeps the files of a run: for each node its catalog and
// exports, or else its error.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"troupe/pkg/internal/input/inventory"
)

// ErrorFile names the file of a node that failed.
const ErrorFile = "error"

var extensions = []string{"exports", "msgpack", "json", ErrorFile}

// File is one of a node's files.
type File struct {
	Extension string
	Data      []byte
}

// Folder is where the files go. It is safe for concurrent use, for different nodes.
type Folder struct {
	path    string
	earlier map[string]bool // what was there at the start
	nodes   sync.Map        // those that have been written

	written, direct atomic.Int64 // bytes so far, and writes under way
}

// A large run's catalogs go past the page cache, which takes a third of the CPU and leaves
// the cache to others. Few writes wait for the disk at once, so a slow one holds nothing up.
const (
	cachedBytes  = 32 << 20
	directWrites = 2
)

// Open makes the folder if need be, and checks that it can be written.
func Open(path string) (*Folder, error) {
	folder := &Folder{path: path, earlier: map[string]bool{}}
	if err := folder.prepare(); err != nil {
		return nil, fmt.Errorf("cannot write catalogs to %s: %w", path, cause(err))
	}
	return folder, nil
}

func (f *Folder) prepare() error {
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		f.earlier[entry.Name()] = true
	}
	probe, err := os.CreateTemp(f.path, temporary)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Owns reports whether a file of the folder is one that troupe wrote for a node.
func (f *Folder) Owns(name string) bool {
	kind, file := kinds[strings.TrimPrefix(filepath.Ext(name), ".")], filepath.Join(f.path, name)
	return kind != nil && isRegular(file) && holds(file, kind)
}

// Others lists the nodes that have files of an earlier run, and none of this one.
func (f *Folder) Others() (nodes []string) {
	for name := range f.earlier {
		node := strings.TrimSuffix(name, filepath.Ext(name))
		if _, written := f.nodes.Load(node); !written && f.Owns(name) {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Write stores a node's files, and removes what an earlier run left for that node. If a file of
// the user's is in the way, it changes nothing. A node whose name is no file's name gets none.
func (f *Folder) Write(node string, files []File) error {
	if inventory.CheckName(node) != nil {
		return nil
	}
	f.nodes.Store(node, true)
	for _, file := range files {
		name := node + "." + file.Extension
		if f.earlier[name] && !f.Owns(name) && !isVoid(filepath.Join(f.path, name)) {
			return notOurs(filepath.Join(f.path, name))
		}
	}
	// In this order the exports are there once the catalog is.
	for _, extension := range extensions {
		name := node + "." + extension
		var err error
		if index := slices.IndexFunc(files, func(file File) bool { return file.Extension == extension }); index >= 0 {
			err = f.write(filepath.Join(f.path, name), files[index].Data)
		} else if f.earlier[name] && f.Owns(name) {
			if err = os.Remove(filepath.Join(f.path, name)); errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", filepath.Join(f.path, name), cause(err))
		}
	}
	return nil
}

func (f *Folder) write(name string, content []byte) error {
	defer f.direct.Add(-1)
	waiting, written := f.direct.Add(1), f.written.Add(int64(len(content)))
	return writeFile(name, content, waiting <= directWrites && written > cachedBytes)
}

const temporary = ".troupe-*.tmp"

// WriteFile makes a file that appears whole or not at all, and that only its owner can read.
func WriteFile(name string, content []byte) error { return writeFile(name, content, false) }

func writeFile(name string, content []byte, direct bool) error {
	file, err := os.CreateTemp(filepath.Dir(name), temporary)
	if err != nil {
		return err
	}
	written := 0
	if direct {
		written, err = writeDirect(file, content)
	}
	if err == nil {
		_, err = file.Write(content[written:])
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to tell
	}
	return err
}

// cause drops the name of a temporary file from an error.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
