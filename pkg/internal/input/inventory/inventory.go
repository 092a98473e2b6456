// Package inventory finds a fleet's nodes, and reads their facts and their
// classifier's answers.
//
// The work is split as the pool is. The dispatcher lists nodes and passes their
// facts on as text (Open, Classifier); a worker turns that text into values (Parse).
package inventory

import (
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
)

// Node is one node's input, not yet parsed. It travels in a job.
type Node struct {
	Name string `msgpack:"name"`
	// Alias is another name that amendments may use: that of the node's file, or a made-up node's with its variant.
	Alias string `msgpack:"-"`
	// Facts is UTF-8 text in one of the forms that Parse knows.
	Facts []byte `msgpack:"facts"`
	YAML  bool   `msgpack:"yaml,omitempty"` // or else JSON
	// Origin names the place that the facts came from, for errors.
	Origin string `msgpack:"origin,omitempty"`
	// Environment is the one that PuppetDB has for the node, if any.
	Environment string `msgpack:"environment,omitempty"`
	// Classification is the classifier's YAML, or nil without a classifier.
	Classification []byte `msgpack:"classification,omitempty"`
	// Certname, if set, is the name that the node is compiled under.
	Certname string `msgpack:"certname,omitempty"`
	// Amendments are applied in their order, after the classifier's answer. See Amendment.JSON.
	Amendments []string `msgpack:"amendments,omitempty"`
	// Trusted, if set, is a JSON hash of entries of $trusted. The fact of that name then counts for nothing.
	Trusted []byte `msgpack:"trusted,omitempty"`
	// SkipNodeBlocks leaves the node to its classes.
	SkipNodeBlocks bool `msgpack:"skip_node_blocks,omitempty"`
	// Before is what the old side of a diff has of its own, or nil.
	Before *Before `msgpack:"before,omitempty"`
	// Err says why the node cannot be compiled. Such a node needs no job.
	Err *diag.Error `msgpack:"-"`
}

// Before is a node as the old side of a diff knows it.
type Before struct {
	// Classification replaces the node's.
	Classification []byte `msgpack:"classification,omitempty"`
	// Catalog is a saved one, in either format.
	Catalog []byte `msgpack:"catalog,omitempty"`
	Exports []byte `msgpack:"exports,omitempty"`
	// Err says why that side has no catalog.
	Err *diag.Error `msgpack:"error,omitempty"`
}

// Source is a list of nodes, which can be read more than once.
type Source interface {
	// Len returns the number of nodes, or -1 if it is not known in advance.
	Len() int
	// Nodes reads one node at a time. A fault of one node is in its Err; an
	// error beside it means that the list is incomplete, and ends the run.
	Nodes(ctx context.Context) iter.Seq2[*Node, error]
}

// Selection chooses nodes by globs over their names. An empty one chooses all.
type Selection []string

// Check reports a glob that is malformed.
func (s Selection) Check() error {
	for _, glob := range s {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("%q is no valid pattern for node names", glob)
		}
	}
	return nil
}

// Matches reports whether the node is chosen.
func (s Selection) Matches(name string) bool {
	for _, glob := range s {
		if matched, _ := path.Match(glob, name); matched {
			return true
		}
	}
	return len(s) == 0
}

// Matcher is Matches for many nodes. Its time does not grow with the number of plain names.
func (s Selection) Matcher() func(name string) bool {
	plain, globs := map[string]bool{}, Selection{}
	for _, pattern := range s {
		if IsGlob(pattern) {
			globs = append(globs, pattern)
		} else {
			plain[pattern] = true
		}
	}
	return func(name string) bool { return len(s) == 0 || plain[name] || len(globs) > 0 && globs.Matches(name) }
}

// Missing returns the selection's plain names that are not among the given ones.
func (s Selection) Missing(names []string) []string {
	names = slices.Sorted(slices.Values(names))
	return slices.DeleteFunc(slices.Clone(s), func(pattern string) bool {
		_, found := slices.BinarySearch(names, pattern)
		return found || IsGlob(pattern)
	})
}

// IsGlob reports whether a pattern can match more than itself.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }

// maxName leaves room for an extension within the usual 255 bytes of a file's name.
const maxName = 240

// CheckName refuses a name that could not safely name a file or be passed to a command.
func CheckName(name string) *diag.Error {
	var problem string
	switch {
	case name == "":
		problem = "is empty"
	case len(name) > maxName:
		problem = fmt.Sprintf("is longer than %d bytes", maxName)
	case strings.ContainsAny(name, `/\`):
		problem = "holds a slash"
	case name[0] == '.' || name[0] == '-':
		problem = fmt.Sprintf("begins with %q", name[0])
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		problem = "holds a character that is not text"
	default:
		return nil
	}
	return diag.Errorf(diag.Input, "the node name %q %s", name, problem)
}

func inputError(file string, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Input, format, args...).At(diag.Pos{File: file})
}
