// Package frozen keeps folders as they were at one moment, while a deploy rewrites them.
//
// Scan notes what is there, and Read then takes the contents. A tree that a later scan finds
// the Same was not written to in between, and so is of one moment. It never changes afterwards.
package frozen

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/paths"
)

// Tree is some folders and files, with what their links lead to.
type Tree struct {
	Places []string // as Scan was given them
	roots  []root
	rootAt map[string]int // by path; each link that leads outside makes a root
	// outward are the links that lead out of the places that were scanned.
	outward []link
	// Changed is the time of the latest change of any kind, and Modified that of the latest content.
	Changed, Modified time.Time
	empty             map[stamp]bool // its files without content
}

type root struct {
	path  string // where the tree shows it
	real  string // where the disk has it, without links
	entry *Entry // nil if nothing is there
}

// link has the real paths of both its ends.
type link struct{ real, target string }

// Entry is a file, a folder or a link.
type Entry struct {
	name string
	stamp
	children []*Entry // sorted by name
	hasGit   bool     // a folder's .git is not among them
	// text is a link's own, and target the real path that it leads to, if any.
	text, target string
	content      *Content
	err          error // why the content or the children are missing
}

// stamp changes by the end of any write, since no program can set an inode's time of change.
type stamp struct {
	mode              fs.FileMode
	owner, group      uint32
	inode             uint64
	size              int64
	modified, changed int64 // in nanoseconds
}

// Scan lists the trees at some absolute paths. It reads no content.
func Scan(places []string) *Tree {
	s := &scanner{Tree: &Tree{Places: places, rootAt: map[string]int{}, empty: map[stamp]bool{}}}
	for _, place := range places {
		real, _ := filepath.EvalSymlinks(place) // "" if it is not there
		s.add(place, real)
	}
	named := Tree{roots: s.roots}
	for i := 0; i < len(s.leads); i++ {
		lead := s.leads[i]
		if _, held := named.shown(lead.target); !held {
			s.outward = append(s.outward, lead)
		}
		if _, held := s.shown(lead.target); !held {
			s.add(lead.target, lead.target)
		}
	}
	return s.Tree
}

type scanner struct {
	*Tree
	leads []link // their targets are taken in too
}

func (s *scanner) add(place, real string) {
	added := root{path: place, real: real}
	if info, err := os.Lstat(real); err == nil {
		added.entry = s.entry(real, info, true)
	}
	s.rootAt[place], s.roots = len(s.roots), append(s.roots, added)
}

// leaves are the folders of a module whose links to other folders are not followed. Such a link
// is for an agent or a test, and may lead to any part of this machine.
var leaves = []string{"files", "spec"}

func (s *scanner) entry(real string, info fs.FileInfo, follow bool) *Entry {
	e := &Entry{name: info.Name(), stamp: stampOf(info)}
	switch {
	case info.IsDir():
		s.list(e, real, follow)
	case info.Mode().IsRegular() && e.size == 0:
		s.empty[e.stamp] = true
	case info.Mode()&fs.ModeSymlink != 0:
		e.text, _ = os.Readlink(real)
		e.target, _ = filepath.EvalSymlinks(real)
		intoGit := paths.InGit(e.target) && !paths.InGit(real)
		if e.target != "" && !intoGit && !paths.Within(e.target, real) && (follow || paths.IsFile(e.target)) {
			s.leads = append(s.leads, link{real, e.target})
		}
	}
	if changed := time.Unix(0, e.changed); changed.After(s.Changed) {
		s.Changed = changed
	}
	if modified := e.ModTime(); modified.After(s.Modified) {
		s.Modified = modified
	}
	return e
}

func (s *scanner) list(folder *Entry, real string, follow bool) {
	listed, err := os.ReadDir(real)
	folder.children, folder.err = make([]*Entry, 0, len(listed)), err
	for _, child := range listed {
		if child.Name() == ".git" {
			folder.hasGit = true
			continue
		}
		switch info, err := child.Info(); {
		case err == nil:
			below := follow && (!info.IsDir() || !slices.Contains(leaves, child.Name()))
			folder.children = append(folder.children, s.entry(real+"/"+child.Name(), info, below))
		case !errors.Is(err, fs.ErrNotExist): // what has just gone will show in the folder's next stamp
			folder.err = err
		}
	}
}

// shown returns where the tree has a real path.
func (t *Tree) shown(real string) (string, bool) {
	for _, r := range t.roots {
		if inner, below := paths.Below(r.real, real); r.real != "" && below {
			return path.Join(r.path, inner), true
		}
	}
	return "", false
}

// Aliases returns the other paths of a file that lies outside the places: those through the links that lead to it.
func (t *Tree) Aliases(name string) []string {
	if len(t.outward) == 0 {
		return nil
	}
	// Each link is taken once, as two may lead to each other's folders.
	names, left := []string{name}, slices.Clone(t.outward)
	for i := 0; i < len(names); i++ {
		left = slices.DeleteFunc(left, func(l link) bool {
			inner, below := paths.Below(l.target, names[i])
			if below {
				at, _ := t.shown(l.real)
				names = append(names, path.Join(at, inner))
			}
			return below
		})
	}
	return names[1:]
}

// Same reports whether two scans found the same files, unchanged.
func (t *Tree) Same(other *Tree) bool {
	return slices.EqualFunc(t.roots, other.roots, func(a, b root) bool { return a.path == b.path && a.real == b.real && a.entry.same(b.entry) })
}

// HasEmptied reports whether a file is empty that was not so in an earlier tree, which may be nil.
func (t *Tree) HasEmptied(earlier *Tree) bool {
	for file := range t.empty {
		if earlier == nil || !earlier.empty[file] {
			return true
		}
	}
	return false
}

func (e *Entry) same(other *Entry) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.name == other.name && e.stamp == other.stamp && e.target == other.target && slices.EqualFunc(e.children, other.children, (*Entry).same)
}

// ErrOutside is the error for what lies in a .git, or behind a link that Scan did not follow.
var ErrOutside = errors.New("it lies in .git, or behind a link that leads out of the code")

// Find returns the entry at a path, and its real path. It follows links, the last one only if asked to.
func (t *Tree) Find(name string, follow bool) (entry *Entry, real string, err error) {
	within := t.rootOf(name)
	if within == nil || within.entry == nil {
		return nil, "", fs.ErrNotExist
	}
	inner, _ := paths.Below(within.path, name)
	entry, real = within.entry, within.real
	for element := range strings.SplitSeq(inner, "/") {
		if element == "." {
			continue
		}
		if entry, real, err = t.Follow(entry, real); err != nil {
			return nil, "", err
		}
		if entry, err = entry.child(element); err != nil {
			return nil, "", err
		}
		real += "/" + element
	}
	if follow {
		return t.Follow(entry, real)
	}
	return entry, real, nil
}

// rootOf returns the nearest root at or above a path, or nil.
func (t *Tree) rootOf(name string) *root {
	for {
		if at, found := t.rootAt[name]; found {
			return &t.roots[at]
		}
		end := strings.LastIndexByte(name, '/')
		if end < 0 || name == "/" {
			return nil
		}
		name = name[:max(end, 1)]
	}
}

// Follow returns what a link leads to, with its real path, and any other entry as it is.
func (t *Tree) Follow(entry *Entry, real string) (*Entry, string, error) {
	if !entry.IsLink() {
		return entry, real, nil
	}
	if entry.target == "" {
		return nil, "", fs.ErrNotExist
	}
	shown, held := t.shown(entry.target)
	if !held {
		return nil, "", ErrOutside
	}
	return t.Find(shown, false) // a real path has no links
}

func (e *Entry) child(name string) (*Entry, error) {
	at, found := slices.BinarySearchFunc(e.children, name, func(child *Entry, name string) int { return strings.Compare(child.name, name) })
	switch {
	case found:
		return e.children[at], nil
	case name == ".git" && e.hasGit:
		return nil, ErrOutside
	case e.err != nil && e.IsDir():
		return nil, e.err
	}
	return nil, fs.ErrNotExist
}

// Children lists a folder, by name. The result is shared.
func (e *Entry) Children() ([]*Entry, error) { return e.children, e.err }

// IsLink reports whether e is a symbolic link.
func (e *Entry) IsLink() bool { return e.mode&fs.ModeSymlink != 0 }

// LinkText returns a link's target as it is written.
func (e *Entry) LinkText() string { return e.text }

// Owner returns the numbers of e's user and group.
func (e *Entry) Owner() (user, group uint32) { return e.owner, e.group }

// ChangeTime returns when e last changed in any way.
func (e *Entry) ChangeTime() time.Time { return time.Unix(0, e.changed) }
