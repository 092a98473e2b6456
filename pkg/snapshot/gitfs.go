package snapshot

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"troupe/pkg/internal/paths"
)

const folderMode = fs.ModeDir | 0o755

// gitNode is a file, a link or a folder of a revision, and its own fs.FileInfo.
type gitNode struct {
	name     string
	mode     fs.FileMode
	size     int64
	object   string
	store    *objectStore
	children map[string]*gitNode
	// conversion is nil if a checkout writes the blob as it is.
	conversion *conversion
	// irregular says that it is or holds a link, a submodule or a converted file, of which the object's name does not tell all.
	irregular bool
}

func (n *gitNode) Name() string       { return n.name }
func (n *gitNode) Mode() fs.FileMode  { return n.mode }
func (n *gitNode) ModTime() time.Time { return time.Time{} }
func (n *gitNode) IsDir() bool        { return n.mode.IsDir() }

// Sys is equal for two names of one file.
func (n *gitNode) Sys() any { return n }

// Size is the blob's if the file cannot be had.
func (n *gitNode) Size() int64 {
	if n.conversion != nil {
		if c, err := n.converted(); err == nil {
			return c.size
		}
	}
	return n.size
}

func (n *gitNode) content() ([]byte, error) {
	if n.conversion == nil {
		return n.store.read(n.object, n.size)
	}
	if c, err := n.converted(); err != nil || c.content != nil {
		return c.content, err
	}
	return n.convert()
}

// gitFS is what a revision has at one path.
type gitFS struct {
	revision *Revision
	base     string
}

// withoutLinks is the quick way to most nodes. It is not sure if it meets a link. Otherwise nil means that there is none.
func (g *gitFS) withoutLinks(name string) (node *gitNode, sure bool) {
	node = g.revision.root
	for _, part := range [...]string{g.base, name} {
		for step := range strings.SplitSeq(part, "/") {
			if step != "." {
				node = node.children[step]
			}
			if node == nil || node.mode&fs.ModeSymlink != 0 {
				return nil, node == nil && step != ".." && step != ""
			}
		}
	}
	return node, true
}

func (g *gitFS) object(name string) string {
	if node, _ := g.withoutLinks(name); node != nil && !node.irregular {
		return node.object
	}
	return ""
}

// find follows links as the system would in a checkout. One that leaves the
// repository gives the path that it leads to on the disk, and no node.
func (g *gitFS) find(op, name string, followLast bool) (node *gitNode, outside disk, err error) {
	fail := func(err error) (*gitNode, disk, error) { return nil, "", &fs.PathError{Op: op, Path: name, Err: err} }
	if !fs.ValidPath(name) {
		return fail(fs.ErrInvalid)
	}
	if node, sure := g.withoutLinks(name); node != nil {
		return node, "", nil
	} else if sure {
		return fail(fs.ErrNotExist)
	}
	trail, rest := []*gitNode{g.revision.root}, strings.Split(path.Join(g.base, name), "/")
	for links := 0; len(rest) > 0; {
		step, here := rest[0], trail[len(trail)-1]
		rest = rest[1:]
		switch next := here.children[step]; {
		case step == "" || step == ".":
		case step == ".." && len(trail) > 1:
			trail = trail[:len(trail)-1]
		case step == ".." && g.revision.top != "":
			return nil, disk(filepath.Join(g.revision.top, "..", path.Join(rest...))), nil
		case next == nil:
			return fail(fs.ErrNotExist)
		case next.mode&fs.ModeSymlink == 0 || len(rest) == 0 && !followLast:
			trail = append(trail, next)
		default:
			target, err := next.content()
			links++
			if err != nil {
				return fail(err)
			} else if links > maxLinks {
				return fail(syscall.ELOOP)
			}
			inner := string(target)
			if path.IsAbs(inner) {
				var inside bool
				if inner, inside = paths.Below(g.revision.top, path.Clean(inner)); !inside || g.revision.top == "" {
					return nil, disk(filepath.Join(string(target), path.Join(rest...))), nil
				}
				trail = trail[:1]
			}
			rest = append(strings.Split(inner, "/"), rest...)
		}
	}
	return trail[len(trail)-1], "", nil
}

func (g *gitFS) stat(name string, followLast bool) (fs.FileInfo, error) {
	switch node, outside, err := g.find("stat", name, followLast); {
	case err != nil:
		return nil, err
	case node == nil:
		return outside.Stat(".")
	default:
		return renamed{node, path.Base(name)}, nil
	}
}

func (g *gitFS) Stat(name string) (fs.FileInfo, error)  { return g.stat(name, true) }
func (g *gitFS) Lstat(name string) (fs.FileInfo, error) { return g.stat(name, name == ".") }

func (g *gitFS) ReadLink(name string) (string, error) {
	node, _, err := g.find("readlink", name, name == ".")
	if err != nil {
		return "", err
	}
	if node == nil || node.mode&fs.ModeSymlink == 0 {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := node.content()
	return string(target), err
}

func (g *gitFS) Open(name string) (fs.File, error) {
	node, outside, err := g.find("open", name, true)
	switch {
	case err != nil:
		return nil, err
	case node == nil:
		return outside.Open(".")
	case node.IsDir():
		return &gitFolder{info: renamed{node, path.Base(name)}, node: node, names: slices.Sorted(maps.Keys(node.children))}, nil
	}
	content, err := node.content()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return gitFile{bytes.NewReader(content), renamed{node, path.Base(name)}}, nil
}

type gitFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f gitFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (gitFile) Close() error                 { return nil }

type gitFolder struct {
	info  fs.FileInfo
	node  *gitNode
	names []string // those not yet listed
}

func (f *gitFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*gitFolder) Close() error                 { return nil }
func (*gitFolder) Read([]byte) (int, error)     { return 0, syscall.EISDIR }

func (f *gitFolder) ReadDir(most int) ([]fs.DirEntry, error) {
	if most > 0 && len(f.names) == 0 {
		return nil, io.EOF
	}
	if most <= 0 || most > len(f.names) {
		most = len(f.names)
	}
	entries := make([]fs.DirEntry, most)
	for i, name := range f.names[:most] {
		entries[i] = fs.FileInfoToDirEntry(f.node.children[name])
	}
	f.names = f.names[most:]
	return entries, nil
}
