package output

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/input/inventory"
)

var factExtensions = []string{inventory.AnswerExtension, ".json", ".yaml", ".yml", ".facts"}

// Facts saves nodes in the form that inventory.Open reads. They stay out of sight
// until Commit, so a run that breaks off leaves no part of a fleet to be taken for the whole.
type Facts struct {
	path, staging string
	saved         map[string]bool
}

// OpenFacts makes the folder if need be. The caller must call Close.
func OpenFacts(path string) (*Facts, error) {
	facts := &Facts{path: path, saved: map[string]bool{}}
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		facts.staging, err = os.MkdirTemp(path, temporary)
	}
	return facts, facts.explain(err)
}

func (f *Facts) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write facts to %s: %w", f.path, cause(err))
}

// Add saves a node that has no Err.
func (f *Facts) Add(node *inventory.Node) error {
	base, extension := filepath.Join(f.staging, node.Name), ".json"
	if node.YAML {
		extension = ".yaml"
	}
	f.saved[node.Name] = true
	err := os.WriteFile(base+extension, node.Facts, 0o600)
	if err == nil && node.Classification != nil {
		err = os.WriteFile(base+inventory.AnswerExtension, node.Classification, 0o600)
	}
	return f.explain(err)
}

// owns reports whether a file holds saved facts, or a classifier's answer. Those are kept as their source gave them, so
// they are known by our permissions, by naming their node as PuppetDB does, or by being what would take their place.
func (f *Facts) owns(node, extension string) bool {
	file := filepath.Join(f.path, node+extension)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, err := os.ReadFile(file)
	fresh, _ := os.ReadFile(filepath.Join(f.staging, node+extension)) // it need not be there
	switch {
	case err != nil:
		return false
	case bytes.Equal(content, fresh):
		return true
	case extension == inventory.AnswerExtension:
		return info.Mode().Perm() == 0o600 || slices.ContainsFunc(factExtensions[1:], func(other string) bool { return f.owns(node, other) })
	}
	mayBeFacts := !hieraKey.Match(content) && (extension == ".json" || extension == ".yaml" && coreFact.Match(content))
	return mayBeFacts && info.Mode().Perm() == 0o600 || bytes.Contains(content, []byte(`"certname"`)) && bytes.Contains(content, []byte(strconv.Quote(node)))
}

// hieraKey is the start of a class's parameter, at the top of a node's data.
var hieraKey = regexp.MustCompile(`(?m)^(\{| {0,2}"|')?"?[a-z]\w*::\w`)

// coreFact is one that a node's facts have, and its data has not.
var coreFact = regexp.MustCompile(`(?m)^ {0,4}"?(clientcert|facterversion|kernel|operatingsystem|os)"?:`)

// Commit replaces the files of the nodes that were added, unless one of the user's is in the
// way. It returns the names of the folder's other nodes.
func (f *Facts) Commit() (others []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(f.saved)) {
		for _, extension := range factExtensions {
			// Even one that would not be replaced would make the node's facts ambiguous.
			if file := filepath.Join(f.path, name+extension); !isVoid(file) && !f.owns(name, extension) {
				return nil, notOurs(file)
			}
		}
	}
	for name := range f.saved {
		for _, extension := range factExtensions {
			target := filepath.Join(f.path, name+extension)
			if err = os.Rename(filepath.Join(f.staging, name+extension), target); errors.Is(err, fs.ErrNotExist) {
				err = os.Remove(target)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, f.explain(err)
			}
		}
	}
	entries, err := os.ReadDir(f.path)
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if name := strings.TrimSuffix(entry.Name(), extension); slices.Contains(factExtensions[1:], extension) && !f.saved[name] {
			others = append(others, name)
		}
	}
	return others, f.explain(err)
}

// Close drops what was not committed.
func (f *Facts) Close() { _ = os.RemoveAll(f.staging) }
