// Package paths answers what several layers ask about the names of files.
package paths

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Below returns name relative to folder, if it is folder or lies in it. Both are clean, and no link is followed.
func Below(folder, name string) (inner string, found bool) {
	rest, found := strings.CutPrefix(name, folder)
	switch {
	case !found:
		return "", false
	case rest == "":
		return ".", true
	case folder == "/":
		return rest, true
	}
	return strings.CutPrefix(rest, "/")
}

// Within is Below without the name.
func Within(folder, name string) bool {
	_, found := Below(folder, name)
	return found
}

// Inside reports whether name is place or lies below it, once the links in both
// are followed, and returns where it really is. Neither has to exist.
func Inside(place, name string) (real string, inside bool) {
	real, known := follow(Absolute(cmp.Or(name, ".")))
	root, rootKnown := follow(Absolute(cmp.Or(place, ".")))
	return real, known && rootKnown && Within(root, real)
}

// Real follows the links in as much of an absolute path as exists.
func Real(name string) string {
	real, _ := follow(name)
	return real
}

// follow is Real. Where a link leads nowhere the result is not known, since a write would create its target.
func follow(name string) (real string, known bool) {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return filepath.ToSlash(real), true
	}
	if name == filepath.Dir(name) {
		return name, false
	}
	_, absent := os.Lstat(name)
	parent, known := follow(filepath.Dir(name))
	return path.Join(parent, filepath.Base(name)), known && absent != nil
}

// InGit reports whether a path leads through a repository's own folder, with its hooks and its
// credentials. Letter case does not count, as on macOS it does not for the file system.
func InGit(name string) bool { return strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") }

// IsData reports whether a file is named as Hiera's data files are.
func IsData(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".eyaml", ".json"}, path.Ext(name))
}

// StaysIn is Inside without the place.
func StaysIn(folder, name string) bool {
	_, inside := Inside(folder, name)
	return inside
}

// Absolute leaves an empty path empty.
func Absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return filepath.ToSlash(full)
	}
	return path
}

// Shown returns a path as a message has it: relative, if it lies in the current folder.
func Shown(name string) string { return strings.TrimPrefix(name, Absolute(".")+"/") }

// Exists reports whether a path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsFile reports whether a path leads to anything but a folder.
func IsFile(path string) bool { return WantFile("", path) == nil }

// Same reports whether two paths lead to one file.
func Same(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// WantFolder says why a path is no folder. The option is what named it.
func WantFolder(option, path string) error { return want(option, path, true) }

// WantFile says why a path is no file.
func WantFile(option, path string) error { return want(option, path, false) }

func want(option, path string, wantFolder bool) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %s does not exist", option, path)
	case err != nil:
		return fmt.Errorf("%s: %w", option, err)
	case wantFolder && !info.IsDir():
		return fmt.Errorf("%s: %s is not a folder", option, path)
	case !wantFolder && info.IsDir():
		return fmt.Errorf("%s: %s is a folder, not a file", option, path)
	}
	return nil
}
