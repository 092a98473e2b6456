package realpuppet

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/host/local"
	"troupe/pkg/snapshot"
)

// vardir is a process's scratch vardir. Each compile finds in it what the real one
// holds, under the changes of its own node, and nothing that another node wrote.
type vardir struct {
	real, scratch string
	code          *snapshot.Snapshot
	// bulky entries of the real folder, such as a server's reports, are not copied, but shown read-only.
	bulky []string
	clean local.Files // what the running compile would find without its node's changes
}

// maxCopied bounds an entry of the real folder that is copied for each compile. A file counts as at least a block.
const maxCopied, block = 8 << 20, 4 << 10

func newVardir(real, scratch string, code *snapshot.Snapshot) (*vardir, error) {
	v := &vardir{real: real, scratch: scratch, code: code}
	if err := os.Mkdir(scratch, 0o700); err != nil || code.Covers(real) {
		return v, err
	}
	entries, _ := os.ReadDir(real) // most machines have none
	for _, entry := range entries {
		if isBulky(filepath.Join(real, entry.Name())) {
			v.bulky = append(v.bulky, entry.Name())
			if err := makeMountPoint(filepath.Join(scratch, entry.Name()), entry.IsDir()); err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

func isBulky(name string) bool {
	var size int64
	_ = filepath.WalkDir(name, func(_ string, entry fs.DirEntry, err error) error { // what is closed to us has no size
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += max(block, info.Size())
		}
		if size > maxCopied {
			return fs.SkipAll
		}
		return nil
	})
	return size > maxCopied
}

func (v *vardir) binds() (binds []bind) {
	for _, name := range v.bulky {
		binds = append(binds, bind{Source: filepath.Join(v.real, name), Target: path.Join(v.real, name), ReadOnly: true})
	}
	return binds
}

// fill readies the folder for a compile whose node has made these changes.
func (v *vardir) fill(changes local.Files) error {
	left, err := os.ReadDir(v.scratch)
	for _, entry := range left {
		if !slices.Contains(v.bulky, entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(v.scratch, entry.Name())))
		}
	}
	v.clean = local.Files{}
	if !v.code.Covers(v.real) {
		v.clean = local.ReadFiles(v.real, v.bulky...)
	}
	v.addMounted(".", 0)
	files := maps.Clone(v.clean)
	maps.Copy(files, changes)
	return errors.Join(err, files.Write(v.scratch))
}

// maxFolderDepth stops the walk of a folder that links to itself.
const maxFolderDepth = 40

// addMounted takes in what the snapshot has below the folder, such as an overlay's stand-in for a password.
func (v *vardir) addMounted(folder string, depth int) {
	entries, _ := v.code.ReadDir(path.Join(v.real, folder)) // it seldom has anything
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if entry.IsDir() && depth < maxFolderDepth {
			v.clean[name] = local.File{Mode: fs.ModeDir | 0o755}
			v.addMounted(name, depth+1)
		} else if content, err := v.code.ReadFile(path.Join(v.real, name)); err == nil {
			v.clean[name] = local.File{Mode: 0o644, Content: string(content)}
		}
	}
}

// changes returns what the node has changed, now that its compile has ended.
func (v *vardir) changes() local.Files {
	files := local.ReadFiles(v.scratch, v.bulky...)
	maps.DeleteFunc(files, func(name string, file local.File) bool {
		clean, known := v.clean[name]
		return known && (clean == file || file.Mode.IsDir())
	})
	return files
}
