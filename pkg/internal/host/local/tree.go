package local

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Files is what a small folder holds, by relative path.
type Files map[string]File

// File is a file, a folder or a link, whose content is its target.
type File struct {
	Mode    fs.FileMode
	Content string
}

// ReadFiles returns what can be read of a folder, but for the named entries.
func ReadFiles(folder string, except ...string) Files {
	files, tree := Files{}, os.DirFS(folder)
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error { // it passes over every fault
		if err != nil || name == "." {
			return nil
		}
		info, err := entry.Info()
		var content []byte
		switch skipped := err != nil || slices.Contains(except, name); {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case skipped:
			return nil
		case entry.Type() == fs.ModeSymlink:
			var target string
			target, err = fs.ReadLink(tree, name)
			content = []byte(target)
		case entry.Type().IsRegular():
			content, err = fs.ReadFile(tree, name)
		case !entry.IsDir():
			return nil
		}
		if err == nil {
			files[name] = File{info.Mode(), string(content)}
		}
		return nil
	})
	return files
}

// Write creates the files below a folder, and follows no link out of it.
func (f Files) Write(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		switch file := f[name]; file.Mode.Type() {
		case fs.ModeDir:
			err = root.MkdirAll(name, file.Mode.Perm()|0o700)
		case fs.ModeSymlink:
			err = root.Symlink(file.Content, name)
		default:
			if err = root.WriteFile(name, []byte(file.Content), 0o600); err == nil {
				err = root.Chmod(name, file.Mode.Perm())
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
