package inventory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"troupe/pkg/internal/diag"
)

// MaxFacts is the most bytes that one node's facts may have.
const MaxFacts = 16 << 20

// Files is the nodes of a folder of facts, or of one file. It holds only their
// names and places; the facts are read as they are asked for.
type Files struct {
	entries []entry // sorted by name
}

type entry struct {
	name, file  string
	environment string
	export      *export // nil if the whole file is this node's
	rows        []span
	err         *diag.Error
}

// Open lists the chosen nodes at path: a folder of NODE.json, NODE.yaml and
// NODE.yml, or one such file. Any of the JSON files may be an export from
// PuppetDB, which names its own nodes. Finding no node is an error.
func Open(path string, selection Selection) (*Files, error) {
	if err := selection.Check(); err != nil {
		return nil, err
	}
	files, err := factFiles(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts: %w", err)
	}
	var entries []entry
	for _, file := range files {
		found, err := entriesOf(file)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && len(files) > 1 { // or the fleet would silently shrink
			found = []entry{{name: stem(file), file: file, err: inputError(file, "the file holds no facts")}}
		}
		entries = append(entries, found...)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s holds no facts: expected NODE.json, NODE.yaml or an export from PuppetDB", path)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	entries = mergeDuplicates(entries)
	total, example := len(entries), entries[0].name
	if entries = slices.DeleteFunc(entries, func(e entry) bool { return !selection.Matches(e.name) }); len(entries) == 0 {
		return nil, fmt.Errorf("none of the %d nodes in %s, such as %q, matches %q", total, path, example, []string(selection))
	}
	return &Files{entries}, nil
}

func factFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []string{path}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is neither a file nor a folder", path)
	}
	listed, err := os.ReadDir(path)
	var files []string
	for _, file := range listed {
		known := slices.Contains([]string{".json", ".jsonl", ".ndjson", ".yaml", ".yml"}, extension(file.Name()))
		if known && !file.IsDir() && !strings.HasPrefix(file.Name(), ".") {
			files = append(files, filepath.Join(path, file.Name()))
		}
	}
	return files, err
}

func extension(file string) string { return strings.ToLower(filepath.Ext(file)) }

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

func isYAML(file string) bool { return extension(file) == ".yaml" || extension(file) == ".yml" }

func entriesOf(file string) ([]entry, error) {
	whole := []entry{{name: stem(file), file: file}}
	if isYAML(file) || !mayBeExport(file) {
		return whole, nil
	}
	entries, err := indexExport(file)
	if errors.Is(err, errNoExport) {
		return whole, nil
	}
	return entries, err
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
	node := &Node{Name: e.name, YAML: isYAML(e.file), Origin: e.file, Environment: e.environment}
	if node.Err = cmp.Or(CheckName(e.name), e.err); node.Err != nil {
		return node
	}
	var err error
	if e.export != nil {
		node.Facts, err = e.export.read(e.rows)
	} else {
		node.Facts, err = readText(e.file)
	}
	if err != nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		node.Err = inputError(e.file, "cannot read the facts: %v", err)
	} else {
		readAnswer(node, e.file)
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
	opened, err := os.Open(file)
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

func hasByteOrderMark(content []byte) bool {
	return bytes.HasPrefix(content, []byte("\xef\xbb\xbf")) || bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
}

// ToUTF8 obeys a byte-order mark, and leaves other text as it is.
func ToUTF8(content []byte) []byte {
	if !hasByteOrderMark(content) {
		return content
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content) // the parser reports what is cut short
	return text
}
