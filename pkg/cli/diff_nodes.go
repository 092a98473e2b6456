package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
)

// openNodes lists the nodes, each with what the old side has of its own.
func (c *diffCommand) openNodes(ctx context.Context, r *run, d *diffSides) (inventory.Source, error) {
	flags := c.nodes
	own := slices.ContainsFunc(strings.Fields(flags.enc), func(word string) bool { return d.fileInCode(word) != "" })
	if own && d.from == nil && r.flags.sandbox {
		return nil, errors.New("--enc lies in the code, so under --sandbox it comes from --from, and saved catalogs have none")
	}
	if own = own && d.from != nil; own {
		flags.enc = ""
	}
	nodes, err := r.openNodes(ctx, &flags, d.opened...)
	switch {
	case err != nil:
		return nil, err
	case d.saved != "" && c.from != fromPuppetDB:
		return withSaved{nodes, d.saved}, nil
	case !own:
		return nodes, nil
	}
	from, err := c.classifierOf(d, d.from)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	if r.flags.sandbox {
		r.Note("under --sandbox, both sides are classified by the old side's " + c.nodes.enc)
		return from.Over(nodes), nil
	}
	to, err := c.classifierOf(d, d.to)
	if err != nil {
		return nil, err
	}
	return inventory.Between(from, to, nodes, func(name string) { c.unclassified.Store(name, true) }), nil
}

// fileInCode returns the absolute path that a word of a command stands for, if some side has its own version of that.
func (d *diffSides) fileInCode(word string) string {
	name := absolute(word)
	for _, o := range []*origin{d.from, d.to} {
		if !o.holds(name) || o.repository != nil && o.repository.ignores(name) {
			continue
		}
		if mount, _ := o.mount(name); mount.FS != nil {
			return name
		}
	}
	return ""
}

// classifierOf returns a side's own classifier. It runs in a copy of a revision, since it may read the files around it.
func (c *diffCommand) classifierOf(d *diffSides, o *origin) (*inventory.Classifier, error) {
	if c.nodes.encTimeout <= 0 || c.nodes.encJobs < 0 {
		return nil, errors.New("--enc-timeout and --enc-jobs must be positive")
	}
	place := func(name string) string {
		if !isWithin(o.code, name) {
			return name
		}
		return path.Join(o.folder, strings.TrimPrefix(name, o.code))
	}
	if o.revision != nil {
		folder, err := d.checkOut(o)
		if err != nil {
			return nil, fmt.Errorf("cannot copy %s for its classifier: %w", o.label, err)
		}
		place = func(name string) string {
			inner, _ := o.repository.nameOf(name)
			return path.Join(folder, inner)
		}
	}
	words := strings.Fields(c.nodes.enc)
	for i, word := range words {
		// A program's name without a slash is looked for on the PATH.
		if name := d.fileInCode(word); name != "" && (i > 0 || strings.Contains(word, "/")) {
			words[i] = place(name)
		} else if strings.Contains(word, "/") && exists(word) {
			words[i] = absolute(word)
		}
	}
	classifier, err := inventory.NewClassifier(strings.Join(words, " "), c.nodes.encTimeout, cmp.Or(c.nodes.encJobs, 2*runtime.GOMAXPROCS(0)))
	if here := absolute("."); err == nil && o.holds(here) && exists(place(here)) {
		classifier.Dir = place(here)
	}
	return classifier, err
}

func (d *diffSides) checkOut(o *origin) (folder string, err error) {
	whole, err := o.revision.Mount(".", "/")
	if err != nil {
		return "", err
	}
	if folder, err = os.MkdirTemp("", "troupe-revision-"); err != nil {
		return "", err
	}
	d.scratch = append(d.scratch, folder)
	return folder, os.CopyFS(folder, whole.FS)
}

// savedExtensions are those of the files that compile leaves for a node.
var savedExtensions = []string{".msgpack", ".json", ".error"}

// holdsCatalogs also takes one catalog's file.
func holdsCatalogs(name string) bool {
	isSaved := func(name string) bool { return slices.Contains(savedExtensions, filepath.Ext(name)) }
	entries, err := os.ReadDir(name)
	return err != nil && isSaved(name) || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isSaved(entry.Name()) })
}

// withSaved gives each node its saved catalog.
type withSaved struct {
	inventory.Source
	place string
}

func (s withSaved) Nodes(ctx context.Context) iter.Seq2[*inventory.Node, error] {
	folder, only := s.place, ""
	if checkPath("", s.place, false) == nil {
		folder, only = filepath.Split(s.place)
	}
	return func(yield func(*inventory.Node, error) bool) {
		for node, err := range s.Source.Nodes(ctx) {
			if err == nil && node.Err == nil {
				// One file is one node's, whatever its name.
				if stem := strings.TrimSuffix(only, filepath.Ext(only)); only == "" || stem == node.Name {
					node.Before, err = readSaved(filepath.Join(folder, node.Name))
				} else if s.Len() == 1 {
					node.Before, err = readSaved(filepath.Join(folder, stem))
				}
			}
			if !yield(node, err) {
				return
			}
		}
	}
}

func readSaved(stem string) (*inventory.Before, error) {
	for _, extension := range savedExtensions {
		content, err := os.ReadFile(stem + extension)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, fmt.Errorf("--from: %w", err)
		case extension == ".error":
			first, _, _ := strings.Cut(string(content), "\n")
			kind, message, _ := strings.Cut(first, " ")
			return &inventory.Before{Err: diag.Errorf(diag.Kind(kind), "%s", message)}, nil
		case len(content) == 0:
			return &inventory.Before{Err: diag.Errorf(diag.Input, "the saved catalog is an empty file")}, nil
		}
		exports, _ := os.ReadFile(stem + ".exports") // most nodes have none
		return &inventory.Before{Catalog: content, Exports: exports}, nil
	}
	return nil, nil
}
