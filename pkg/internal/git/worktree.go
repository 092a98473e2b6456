package git

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// Top returns the working tree that holds a real path, or "". It starts no process.
func Top(name string) string {
	for ; len(name) > 1; name = path.Dir(name) {
		if _, err := os.Lstat(name + "/.git"); err == nil {
			return name
		}
	}
	return ""
}

// A WorkingTree puts each question about one to git only once, as most make git visit every folder.
// It is safe for concurrent use.
type WorkingTree struct {
	Top string
	// Ignored and Untracked list a folder for all in it.
	Ignored, Untracked Listing
	// Filtered files are not stored as they are checked out, as with git-crypt. LFS does not count.
	Filtered Listing
	// Converts reports whether a checkout of the working tree's files might not give them as they are.
	Converts func() (bool, error)

	ctx   context.Context
	index func() ([]entry, error)
	added func() ([]entry, error) // what is neither tracked nor ignored, with its line ends
}

// A Listing returns absolute paths in a working tree and its submodules. The caller must not change them.
type Listing func() ([]string, error)

// entry is a line of ls-files: what it says of a file, and the file's name from the top.
type entry struct{ facts, name string }

func (e entry) isSubmodule() bool { return strings.Contains(e.facts, " 160000 ") }

// NewWorkingTree asks nothing yet. It can answer until ctx ends.
func NewWorkingTree(ctx context.Context, top string) *WorkingTree {
	t := &WorkingTree{Top: top, ctx: ctx}
	t.index = sync.OnceValues(func() ([]entry, error) { return t.entries("-v", "--stage") })
	t.added = sync.OnceValues(func() ([]entry, error) { return t.entries("--eol", "--others", "--exclude-standard") })
	t.Converts = sync.OnceValues(t.converts)
	submodules := sync.OnceValues(t.submodules)
	listing := func(own func(*WorkingTree) ([]string, error)) Listing {
		return sync.OnceValues(func() (all []string, err error) {
			names, err := own(t)
			if err != nil {
				return nil, err
			}
			all = t.absolute(names)
			inner, err := submodules()
			for _, submodule := range inner {
				names, failure := own(submodule)
				all, err = append(all, submodule.absolute(names)...), errors.Join(err, failure)
			}
			return all, err
		})
	}
	t.Ignored, t.Untracked, t.Filtered = listing((*WorkingTree).ignored), listing((*WorkingTree).untracked), listing((*WorkingTree).filtered)
	return t
}

func (t *WorkingTree) ignored() ([]string, error) {
	return t.list("ls-files", "-z", "--others", "--directory", "--ignored", "--exclude-standard")
}

func (t *WorkingTree) untracked() ([]string, error) {
	return t.list("ls-files", "-z", "--others", "--directory")
}

func (t *WorkingTree) filtered() (names []string, err error) {
	tracked, err := t.index()
	if err != nil {
		return nil, err
	}
	attributes, err := In(t.Top).attributes(t.ctx, namesOf(tracked))
	for name, own := range attributes {
		if filter := own["filter"]; filter != "" && filter != "unset" && filter != "lfs" {
			names = append(names, name)
		}
	}
	return names, err
}

// submodules returns those that are checked out, at any depth.
func (t *WorkingTree) submodules() (all []*WorkingTree, err error) {
	if _, err := os.Stat(t.Top + "/.gitmodules"); err != nil {
		return nil, nil //nolint:nilerr // it has none
	}
	tracked, err := t.index()
	for _, e := range tracked {
		if !e.isSubmodule() {
			continue
		}
		if top := path.Join(t.Top, e.name); Top(top) == top {
			submodule := NewWorkingTree(t.ctx, top)
			inner, failure := submodule.submodules()
			all, err = append(append(all, submodule), inner...), errors.Join(err, failure)
		}
	}
	return all, err
}

// Touched lists the absolute paths at which the working tree may not be as a commit is. A folder stands for all in it.
// Elsewhere git vouches for each file, as it would to a commit of all changes, by the sizes and times in its index.
func (t *WorkingTree) Touched(commit string) ([]string, error) {
	// Unlike diff and status, this never reads a file that looks changed, and never writes the index.
	names, err := t.list("-c", "core.fsmonitor=false", "-c", "core.trustctime=true", "-c", "core.checkStat=default",
		"diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", commit, "--")
	tracked, indexErr := t.index()
	for _, e := range tracked {
		// Any other tag says that git has been told not to look at the file, or that it is in conflict.
		if !strings.HasPrefix(e.facts, "H ") || e.isSubmodule() {
			names = append(names, e.name)
		}
	}
	added, addedErr := t.added()
	ignored, ignoredErr := t.Ignored()
	return slices.Concat(t.absolute(names), t.absolute(namesOf(added)), ignored), errors.Join(err, indexErr, addedErr, ignoredErr)
}

func (t *WorkingTree) list(args ...string) ([]string, error) {
	listed, err := In(t.Top).Ask(t.ctx, args...)
	if listed == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00"), err
}

func (t *WorkingTree) entries(options ...string) ([]entry, error) {
	lines, err := t.list(append([]string{"--no-literal-pathspecs", "ls-files", "-z"}, options...)...)
	entries := make([]entry, len(lines))
	for i, line := range lines {
		entries[i].facts, entries[i].name, _ = strings.Cut(line, "\t")
	}
	return entries, err
}

func namesOf(entries []entry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.name
	}
	return names
}

func (t *WorkingTree) absolute(names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = path.Join(t.Top, name)
	}
	return all
}
