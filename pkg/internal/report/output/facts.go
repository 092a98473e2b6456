package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// Commit replaces the files of the nodes that were added. It returns the names of the folder's other nodes.
func (f *Facts) Commit() (others []string, err error) {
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
