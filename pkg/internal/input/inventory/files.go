package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// MaxFacts is the most bytes that one node's facts may have.
const MaxFacts = 16 << 20

// Files is the nodes of a folder of facts, or of one file. A node's own file is read
// again when the node is asked for, so memory does not grow with such a fleet's facts.
type Files struct {
	// Notes is what a reader of the results must know of how the files were taken.
	Notes   []string
	entries []entry // sorted by name
}

type entry struct {
	name, file  string
	environment string
	// alias is the file's name for a node that is called by the certname inside.
	alias string
	// inner is the certname inside a file whose own name counts instead.
	inner string
	rows  *packedRows // if the node is one of an export or of an archive
	err   *diag.Error
}

func (e *entry) names() []string {
	if e.alias == "" {
		return []string{e.name}
	}
	return []string{e.name, e.alias}
}

// Open lists the chosen nodes at path: a folder with a file for each node, or one such
// file. Any file may instead be an export or an archive of PuppetDB, which names its
// own nodes. Finding no node is an error.
func Open(path string, selection Selection) (*Files, error) {
	if err := selection.Check(); err != nil {
		return nil, err
	}
	files, others, err := factFiles(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts: %w", err)
	}
	entries, err := entriesOfAll(files)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		expected := "expected NODE.json, NODE.yaml, NODE.facts, or an export or an archive of PuppetDB"
		if len(others) > 0 {
			expected += ", but found " + report.List(others, namesShown)
		}
		return nil, fmt.Errorf("%s holds no facts: %s", path, expected)
	}
	nameByCertname(entries)
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	entries = mergeDuplicates(entries)
	f := &Files{}
	f.note(path+" holds what is not read as facts", unanswered(others, entries))
	chosen := selection.Matcher()
	f.entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !slices.ContainsFunc(e.names(), chosen) })
	if len(f.entries) == 0 {
		return nil, fmt.Errorf("none of the %d nodes in %s, such as %q, matches %s", len(entries), path, entries[0].name, report.List(selection, namesShown))
	}
	var differing []string
	for _, e := range f.entries {
		if e.inner != "" {
			differing = append(differing, fmt.Sprintf("%s (%q)", filepath.Base(e.file), e.inner))
		}
	}
	f.note("these nodes are compiled under the name of their file, not the certname inside it", differing)
	f.note(path+" has no facts for", selection.Missing(f.Names()))
	return f, nil
}

// Names returns all the names by which the nodes can be chosen.
func (f *Files) Names() (names []string) {
	for _, e := range f.entries {
		names = append(names, e.names()...)
	}
	return names
}

const namesShown = 5

func (f *Files) note(text string, names []string) {
	if len(names) > 0 {
		f.Notes = append(f.Notes, text+": "+report.List(names, namesShown))
	}
}

// unanswered drops the classifier's answers that belong to a node.
func unanswered(others []string, entries []entry) []string {
	answers := map[string]bool{}
	for _, e := range entries {
		for _, name := range e.names() {
			answers[name+AnswerExtension] = true
		}
	}
	return slices.DeleteFunc(others, func(name string) bool { return answers[name] })
}

var factExtensions = []string{".json", ".jsonl", ".ndjson", ".facts", ".yaml", ".yml"}

// factFiles returns the paths of the files to read, and the names of all else in the folder.
func factFiles(path string) (files, others []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.Mode().IsRegular():
		return []string{path}, nil, nil
	case !info.IsDir():
		return nil, nil, fmt.Errorf("%s is neither a file nor a folder", path)
	}
	if _, err := os.Stat(filepath.Join(path, archiveMark)); err == nil {
		path = filepath.Join(path, archiveFacts)
	}
	listed, err := os.ReadDir(path)
	for _, file := range listed {
		switch name := file.Name(); {
		case file.IsDir():
			others = append(others, name+"/")
		case slices.Contains(factExtensions, extension(name)) && !strings.HasPrefix(name, "."):
			files = append(files, filepath.Join(path, name))
		default:
			others = append(others, name)
		}
	}
	return files, others, err
}

func extension(file string) string { return strings.ToLower(filepath.Ext(file)) }

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// IsYAML reports whether a file of facts is read as YAML, and not as JSON.
func IsYAML(file string) bool { return extension(file) == ".yaml" || extension(file) == ".yml" }

func entriesOfAll(files []string) ([]entry, error) {
	found, faults := make([][]entry, len(files)), make([]error, len(files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		readers.Go(func() error {
			if found[i], faults[i] = entriesOf(file); len(found[i]) == 0 && len(files) > 1 { // or the fleet would silently shrink
				found[i] = []entry{{name: stem(file), file: file, err: inputError(file, "the file holds no facts")}}
			}
			return nil
		})
	}
	_ = readers.Wait() // the fault to report is the first file's, not the quickest's
	return slices.Concat(found...), cmp.Or(faults...)
}

func entriesOf(file string) ([]entry, error) {
	if isArchive(file) {
		return indexArchive(file)
	}
	text, err := readText(file)
	if !IsYAML(file) && (errors.Is(err, errTooLarge) || mayBeExport(file, text) || err == nil && isArchived(text)) {
		entries, err := indexExport(file)
		if !errors.Is(err, errNoExport) {
			return entries, err
		}
	}
	// What cannot be read is reported as the node's own fault, when it is read again.
	return []entry{{name: stem(file), file: file, inner: otherCertname(text, stem(file), IsYAML(file))}}, nil
}

// mergeDuplicates leaves one failed entry for a node that is given twice.
func mergeDuplicates(sorted []entry) []entry {
	merged := sorted[:1]
	for _, next := range sorted[1:] {
		switch last := &merged[len(merged)-1]; {
		case last.name != next.name:
			merged = append(merged, next)
		case last.file == next.file:
			last.err = inputError(last.file, "the export holds the facts of %s twice", last.name)
		default:
			last.err = inputError(last.file, "%s has facts in two files: this one and %s", last.name, next.file)
		}
	}
	return merged
}

// Len returns the number of nodes.
func (f *Files) Len() int { return len(f.entries) }

// Nodes reads the nodes in the order of their names.
func (f *Files) Nodes(ctx context.Context) iter.Seq2[*Node, error] {
	return func(yield func(*Node, error) bool) {
		for i := range f.entries {
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			}
			if !yield(f.entries[i].read(), nil) {
				return
			}
		}
	}
}

func (e *entry) read() *Node {
	node := &Node{Name: e.name, Alias: e.alias, YAML: IsYAML(e.file), Origin: e.file, Environment: e.environment}
	if node.Err = cmp.Or(CheckName(e.name), e.err); node.Err != nil {
		return node
	}
	var err error
	if e.rows != nil {
		node.Facts, err = e.rows.unpack()
	} else {
		node.Facts, err = readText(e.file)
	}
	if err != nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		node.Err = inputError(e.file, "cannot read the facts: %v", err)
	} else {
		e.readAnswer(node)
	}
	return node
}

var errTooLarge = fmt.Errorf("they are larger than %d MiB", MaxFacts>>20)

// openRegular refuses pipes and devices, which could block or never end.
func openRegular(file string) (*os.File, int64, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("not a regular file")
	}
	opened, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0) // the flag spares Go four system calls
	return opened, info.Size(), err
}

func readText(file string) ([]byte, error) {
	opened, size, err := openRegular(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if size > MaxFacts {
		return nil, errTooLarge
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(opened, content); err != nil {
		return nil, err
	}
	return ToUTF8(content), nil
}

// ToUTF8 obeys a byte-order mark, and leaves other text as it is.
func ToUTF8(content []byte) []byte {
	text, _, _ := transform.Bytes(byMark(), content) // the parser reports what is cut short
	return text
}

func byMark() transform.Transformer { return unicode.BOMOverride(transform.Nop) }
