package snapshot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
)

// Revision is a commit of a git repository, with its submodules. It is read with
// the program git, and without touching the working tree. Files are as they
// were committed: no filter or conversion of line endings applies.
type Revision struct {
	top    string // the working tree, from which links that leave the repository start
	root   *gitNode
	stores []*objectStore
	// lacking holds the submodules that could not be read, by path.
	lacking map[string]error
	empty   []string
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
		return nil, fmt.Errorf("cannot read the revision %s: %w", revision, err)
	}
	return r, nil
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
	listing, err := store.ask("ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	r.stores = append(r.stores, store)
	folders := map[string]*gitNode{".": into}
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
	}
	return nil
}

// loadSubmodule tries the submodule's checkout, then the repository that git keeps under its name.
func (r *Revision) loadSubmodule(outer *objectStore, commit, inner string, node *gitNode, at string) {
	places := []string{filepath.Join(r.top, at, ".git")}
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

// objectStore is one repository. Its blobs come from one process, which starts at the first read.
type objectStore struct {
	ctx context.Context
	git git.Runner

	mu        sync.Mutex
	closed    bool
	process   *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

func (s *objectStore) ask(args ...string) (string, error) { return s.git.Ask(s.ctx, args...) }

func (s *objectStore) read(object string, size int64) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.start(); err != nil {
		return nil, err
	}
	fmt.Fprintln(s.questions, object) // a fault shows in the answer
	header, err := s.answers.ReadString('\n')
	if err == nil && header != fmt.Sprintf("%s blob %d\n", object, size) {
		err = fmt.Errorf("it answered %q", header)
	}
	var content []byte
	if err == nil {
		content = make([]byte, size+1) // a newline follows
		_, err = io.ReadFull(s.answers, content)
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("git cannot read the object %s: %w", object, err)
	}
	return content[:size], nil
}

func (s *objectStore) start() (err error) {
	if s.closed {
		return fs.ErrClosed
	}
	if s.process != nil {
		return nil
	}
	process := s.git.Command(s.ctx, "cat-file", "--batch")
	if s.questions, err = process.StdinPipe(); err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err == nil {
		s.process, s.answers = process, bufio.NewReaderSize(answers, 64<<10)
	}
	return err
}

func (s *objectStore) stop() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it only reads, and may be gone already
		_ = s.process.Wait()
		s.process = nil
	}
}

func (s *objectStore) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.stop()
}
