package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
)

// Revision is a commit of a git repository, with its submodules. It is read with
// the program git, and without touching the working tree. Files are as a checkout on a
// server writes them: the commit's attributes apply, with the filters of the user's git.
type Revision struct {
	top    string // the working tree, from which links that leave the repository start
	root   *gitNode
	stores []*objectStore
	// lacking holds the submodules that could not be read, by path.
	lacking  map[string]error
	empty    []string
	filtered []FilteredFile
}

// FilteredFile is one that a checkout passes through a filter, such as git-crypt or LFS.
type FilteredFile struct {
	Name, Filter string
	// Unreadable is set if the user's git lacks the filter.
	Unreadable error
}

// Git opens a revision, such as "origin/production", of the repository that holds
// a folder. It can be read until ctx ends or it is closed.
func Git(ctx context.Context, folder, revision string) (*Revision, error) {
	if strings.HasPrefix(revision, "-") {
		return nil, fmt.Errorf("%q is no revision", revision)
	}
	store := &objectStore{ctx: ctx, git: git.In(folder)}
	commit, err := store.ask("rev-parse", "--verify", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("cannot find the revision %s: %w", revision, err)
	}
	r := &Revision{root: &gitNode{name: ".", mode: folderMode}, lacking: map[string]error{}}
	r.top, _ = store.ask("rev-parse", "--show-toplevel") // a bare repository has none
	if err := r.load(store, commit, r.root, "."); err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot read the revision %s: %w", revision, err)
	}
	return r, nil
}

// WorkingTree opens the revision that a commit of all the changes in a working tree, and in its
// submodules, would make. Top is the working tree's own folder. Nothing is committed.
func WorkingTree(ctx context.Context, top string) (*Revision, error) {
	r := &Revision{top: top, root: &gitNode{name: ".", mode: folderMode}, lacking: map[string]error{}}
	if err := r.loadWorkingTree(ctx, r.root, "."); err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot read the working tree: %w", err)
	}
	return r, nil
}

func (r *Revision) loadWorkingTree(ctx context.Context, into *gitNode, at string) error {
	store := &objectStore{ctx: ctx, git: git.In(filepath.Join(r.top, at))}
	tree, err := store.stage()
	if err != nil {
		store.close()
		return err
	}
	return r.load(store, tree, into, at)
}

// Has reports whether the revision has a file, a link or a folder, named from the repository's top. It follows no link.
func (r *Revision) Has(name string) bool {
	node := r.root
	for step := range strings.SplitSeq(path.Clean(name), "/") {
		if node != nil && step != "." {
			node = node.children[step]
		}
	}
	return node != nil
}

// Object returns git's name for the content of a file or folder, named from the repository's top. It gives
// "" if there is none, or if a link, a submodule or a checkout's conversion has a say in that content.
func (r *Revision) Object(name string) string { return (&gitFS{r, "."}).object(path.Clean(name)) }

// GitObject is [Revision.Object] for a path at which the snapshot has a revision's file or folder, and no other mount in it.
func (s *Snapshot) GitObject(name string) string {
	name = path.Clean(name)
	mount, inner, _ := s.MountOf(name)
	if revision, inGit := mount.FS.(*gitFS); inGit && !s.LeadsToMount(name) {
		return revision.object(inner)
	}
	return ""
}

// Filtered lists such files, sorted by their names from the repository's top.
func (r *Revision) Filtered() []FilteredFile {
	return slices.SortedFunc(slices.Values(r.filtered), func(a, b FilteredFile) int { return strings.Compare(a.Name, b.Name) })
}

// EmptySubmodules lists those that the clone never fetched and that hold no code, as
// they lie in a module's files or tests. They are empty folders, as in the working tree.
func (r *Revision) EmptySubmodules() []string { return slices.Clone(r.empty) }

// Mount places a folder or file of the revision, named from the repository's top,
// at an absolute path. The error matches [fs.ErrNotExist] if the revision has
// none such; another says which submodule must be fetched first.
func (r *Revision) Mount(name, at string) (Mount, error) {
	name = path.Clean(name)
	var faults []error
	for submodule, err := range r.lacking {
		_, below := paths.Below(name, submodule)
		if _, above := paths.Below(submodule, name); below || above || name == "." {
			faults = append(faults, err)
		}
	}
	slices.SortFunc(faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	if len(faults) > 0 {
		return Mount{}, errors.Join(faults...)
	}
	fsys := &gitFS{r, name}
	if _, err := fsys.Stat("."); err != nil {
		return Mount{}, err
	}
	return Mount{Path: at, FS: fsys}, nil
}

// Close ends the revision's git processes.
func (r *Revision) Close() {
	for _, store := range r.stores {
		store.close()
	}
}

// load lists a commit into the folder that stands at a path of the revision.
func (r *Revision) load(store *objectStore, commit string, into *gitNode, at string) error {
	if err := store.fetchPromised(commit); err != nil {
		return err
	}
	r.stores = append(r.stores, store)
	listing, err := store.ask("ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	folders, files := map[string]*gitNode{".": into}, make(map[string]*gitNode, strings.Count(listing, "\x00"))
	markIrregular := func(node *gitNode, name string) {
		for node.irregular = true; name != "."; folders[name].irregular = true {
			name = path.Dir(name)
		}
	}
	for line := range strings.SplitSeq(listing, "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		fields, parent := strings.Fields(head), folders[path.Dir(name)]
		if len(fields) != 4 || parent == nil || !fs.ValidPath(name) || name == "." || strings.EqualFold(path.Base(name), ".git") {
			continue // git would not check it out
		}
		node := &gitNode{name: path.Base(name), mode: 0o644, object: fields[2], store: store}
		node.size, _ = strconv.ParseInt(fields[3], 10, 64) // a folder has none
		switch fields[0] {
		case "040000":
			node.mode, folders[name] = folderMode, node
		case "100755":
			node.mode = 0o755
		case "120000":
			node.mode = fs.ModeSymlink | 0o777
		case "160000":
			node.mode = folderMode
			r.loadSubmodule(store, commit, name, node, path.Join(at, name))
		}
		if parent.children == nil {
			parent.children = map[string]*gitNode{}
		}
		parent.children[node.name] = node
		if node.mode.IsRegular() {
			files[name] = node
		} else if fields[0] != "040000" {
			markIrregular(node, name)
		}
	}
	converted, err := store.markConverted(files)
	for _, c := range converted {
		markIrregular(files[c.name], c.name)
		if c.Filter != "" {
			r.filtered = append(r.filtered, FilteredFile{path.Join(at, c.name), c.Filter, c.obstacle()})
		}
	}
	return err
}

// loadSubmodule tries the submodule's checkout, then the repository that git keeps under its name.
func (r *Revision) loadSubmodule(outer *objectStore, commit, inner string, node *gitNode, at string) {
	places := []string{filepath.Join(r.top, at, ".git")}
	if outer.staged && paths.Exists(places[0]) {
		if err := r.loadWorkingTree(outer.ctx, node, at); err != nil {
			r.lacking[at] = fmt.Errorf("cannot read the submodule %s: %w", at, err)
		}
		return
	}
	declared, _ := outer.ask("config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for entry := range strings.SplitSeq(declared, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		if name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"); value == inner && filepath.IsLocal(name) {
			if home, err := outer.ask("rev-parse", "--path-format=absolute", "--git-common-dir"); err == nil {
				places = append(places, filepath.Join(home, "modules", name))
			}
		}
	}
	advice, fetched := "git submodule update --init --recursive", false
	for _, place := range places {
		if _, err := os.Stat(place); err != nil || !filepath.IsAbs(place) {
			continue
		}
		// The working tree is named because that of a submodule which was removed is gone.
		if r.load(&objectStore{ctx: outer.ctx, git: git.Runner{Options: []string{"--git-dir", place, "--work-tree", "."}}}, node.object, node, at) == nil {
			return
		}
		advice, fetched = fmt.Sprintf("git --git-dir %s fetch origin %s", place, node.object), true
	}
	if !fetched && (strings.Contains(at, "/files/") || strings.Contains(at, "/spec/")) {
		r.empty = append(r.empty, at)
		return
	}
	r.lacking[at] = fmt.Errorf("the commit %.12s of the submodule %s is not here; fetch it with: %s", node.object, at, advice)
}
