package snapshot

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
)

// maxKept is the size of the largest converted file that stays in memory.
const maxKept = 1 << 20

// conversion makes a file of its blob, as a checkout would. It runs when the
// file is first needed, so nothing is decrypted or downloaded that nobody reads.
type conversion struct {
	git.Conversion
	name string // in its own repository
	// runner is that of a checkout. Without a driver for the filter there is none.
	runner *git.Runner

	once    sync.Once
	size    int64
	content []byte // nil if it is large
	err     error
}

// filterError matches [fs.ErrPermission]: the file is there, and cannot be had.
type filterError struct{ error }

func (filterError) Is(target error) bool { return target == fs.ErrPermission }

func (n *gitNode) converted() (*conversion, error) {
	c := n.conversion
	c.once.Do(func() {
		var content []byte
		content, c.err = n.convert()
		if len(content) <= maxKept {
			c.content = append([]byte{}, content...)
		}
		c.size = int64(len(content))
	})
	return c, c.err
}

func (n *gitNode) convert() ([]byte, error) {
	c := n.conversion
	if err := c.obstacle(); err != nil {
		return nil, err
	}
	content, err := git.Output(c.runner.Command(n.store.ctx, "cat-file", "--filters", "--path="+c.name, n.object))
	switch {
	case err != nil:
		return nil, filterError{fmt.Errorf("it cannot be checked out: %w", err)}
	case c.Filter == "lfs" && bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")):
		return nil, filterError{fmt.Errorf("git's filter %s gives only its pointer: run `git lfs install --local --force`", c.Filter)}
	}
	return content, nil
}

func (c *conversion) obstacle() error {
	if c.runner != nil {
		return nil
	}
	return filterError{fmt.Errorf("git's filter %s is not set up here: %s", c.Filter, filterAdvice(c.Filter))}
}

func filterAdvice(filter string) string {
	switch {
	case strings.HasPrefix(filter, "git-crypt"):
		return "run `git-crypt unlock`"
	case filter == "lfs":
		return "run `git lfs install`"
	}
	return "if a deploy does without it, run `git config filter." + filter + ".smudge cat`"
}

// sameBlob reports whether two nodes give the same file for certain.
func sameBlob(a, b *gitNode) bool {
	return a.object == b.object && (a.conversion == nil) == (b.conversion == nil) && (a.conversion == nil || a.conversion.Conversion == b.conversion.Conversion)
}

// markConverted applies a commit's own attributes to its files, and returns the conversions.
// Git reads attributes only from a working tree, so it gets one that holds nothing else. Filters run there too,
// where no program of the commit's is to be found.
func (s *objectStore) markConverted(files map[string]*gitNode) (all []*conversion, err error) {
	places, err := s.ask("rev-parse", "--path-format=absolute", "--git-dir", "--git-path", "info/attributes")
	if err != nil {
		return nil, err
	}
	home, ownRules, _ := strings.Cut(places, "\n")
	rules, mayConvert := map[string][]byte{}, paths.Exists(ownRules)
	for name, file := range files {
		if file.name == ".gitattributes" {
			if rules[name], err = file.content(); err != nil {
				return nil, err
			}
			mayConvert = mayConvert || git.MayConvert(rules[name])
		}
	}
	if !mayConvert {
		return nil, nil
	}
	tree, err := s.newFolder()
	if err != nil {
		return nil, err
	}
	for name, content := range rules {
		if err := writeFile(filepath.Join(tree, name), content); err != nil {
			return nil, err
		}
	}
	runner := git.Runner{
		Options:   []string{"-C", tree, "--git-dir", home, "--work-tree", tree},
		Variables: append(slices.Clip(s.git.Variables), "GIT_INDEX_FILE="+filepath.Join(tree, ".git-index")),
	}.AsDeployed()
	conversions, err := runner.Conversions(s.ctx, slices.Sorted(maps.Keys(files)))
	if err != nil {
		return nil, err
	}
	runners := map[string]*git.Runner{"": &runner}
	for name, found := range conversions {
		if _, known := runners[found.Filter]; !known {
			runners[found.Filter] = s.withFilter(runner, found.Filter)
		}
		files[name].conversion = &conversion{Conversion: found, name: name, runner: runners[found.Filter]}
		all = append(all, files[name].conversion)
	}
	return all, nil
}

// withFilter returns nil if the user's configuration has no such filter. Unless one is required, git passes over its failure.
func (s *objectStore) withFilter(runner git.Runner, filter string) *git.Runner {
	has := func(key string) bool {
		program, _ := s.ask("config", "--get", "filter."+filter+"."+key) // it fails if there is none
		return program != ""
	}
	switch {
	case has("smudge") || has("process"):
		runner.Options = append(slices.Clip(runner.Options), "-c", "filter."+filter+".required=true")
	case !has("clean"):
		return nil
	}
	return &runner
}

func writeFile(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}

// newFolder makes one that lasts until the store is closed.
func (s *objectStore) newFolder() (string, error) {
	folder, err := os.MkdirTemp("", "troupe-git-")
	if err == nil {
		s.folders = append(s.folders, folder)
	}
	return folder, err
}

// stage writes the tree that a commit of all the working tree's changes would have. The
// index and the objects for that are the store's own, so the repository stays as it is.
func (s *objectStore) stage() (tree string, err error) {
	places, err := s.ask("rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "objects")
	if err != nil {
		return "", err
	}
	index, objects, _ := strings.Cut(places, "\n")
	own, err := s.newFolder()
	if err != nil {
		return "", err
	}
	if err := copyIndex(index, filepath.Join(own, "index")); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Join(own, "objects", "info"), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(own, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600); err != nil {
		return "", err
	}
	s.staged, s.git.Variables = true, []string{"GIT_INDEX_FILE=" + filepath.Join(own, "index"), "GIT_OBJECT_DIRECTORY=" + filepath.Join(own, "objects")}
	for _, setting := range []string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false", "core.compression=0"} {
		s.git.Options = append(s.git.Options, "-c", setting)
	}
	if _, err := s.ask("add", "--all"); err != nil {
		return "", err
	}
	return s.ask("write-tree")
}

// copyIndex keeps the time, by which git knows the files that may have changed without a trace in theirs.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return nil // git starts a new one
	}
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, content, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
