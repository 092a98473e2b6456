package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
)

// openNodes lists the nodes, each with what the old side has of its own.
func (c *differ) openNodes(ctx context.Context, r *run, d *diffSides) (inventory.Source, error) {
	wanted := c.Nodes
	own := slices.ContainsFunc(strings.Fields(wanted.Classifier.Command), d.isInCode)
	if own && d.from == nil && r.request.Sandbox {
		return nil, errors.New("--enc lies in the code, so under --sandbox it comes from --from, and saved catalogs have none")
	}
	own = own && d.from != nil
	if own {
		wanted.Classifier.Command = ""
	}
	nodes, err := r.openNodes(ctx, &wanted, d.opened...)
	switch {
	case err != nil:
		return nil, err
	case d.saved != "" && c.From != fromPuppetDB:
		return withSaved{nodes, d.saved}, nil
	case !own:
		return nodes, nil
	}
	from, err := c.classifierOf(d, d.from)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	if r.request.Sandbox {
		r.Note("under --sandbox, both sides are classified by the old side's " + c.Nodes.Classifier.Command)
		d.oldClassifier = true
		d.classifierAltered = d.from.IsRevision() && slices.ContainsFunc(strings.Fields(c.Nodes.Classifier.Command), func(word string) bool {
			return d.isInCode(word) && d.from.IsAltered(ctx, paths.Absolute(word))
		})
		return from.Over(nodes), nil
	}
	to, err := c.classifierOf(d, d.to)
	if err != nil {
		return nil, err
	}
	return inventory.Between(from, to, nodes, func(name string) { c.unclassified.Store(name, true) }), nil
}

// isInCode reports whether a word of a command names a file of which some side has its own version.
func (d *diffSides) isInCode(word string) bool {
	return d.from.Has(paths.Absolute(word)) || d.to.Has(paths.Absolute(word)) || d.from.IsAdded(paths.Absolute(word))
}

// classifierOf returns a side's own classifier. It runs in a copy of a revision, since it may read the files around it.
func (c *differ) classifierOf(d *diffSides, o *code.Origin) (*inventory.Classifier, error) {
	place, err := o.OnDisk()
	if err != nil {
		return nil, fmt.Errorf("cannot copy %s for its classifier: %w", o.Label, err)
	}
	words := strings.Fields(c.Nodes.Classifier.Command)
	for i, word := range words {
		// A program's name without a slash is looked for on the PATH.
		if d.isInCode(word) && (i > 0 || strings.Contains(word, "/")) {
			words[i] = place(paths.Absolute(word))
		} else if strings.Contains(word, "/") && paths.Exists(word) {
			words[i] = paths.Absolute(word)
		}
	}
	own := c.Nodes.Classifier
	own.Command = strings.Join(words, " ")
	classifier, err := own.open()
	if here := paths.Absolute("."); err == nil && o.Holds(here) && paths.Exists(place(here)) {
		classifier.Dir = place(here)
	}
	return classifier, err
}

// savedExtensions are those of the files that compile, or Puppet, leaves for a node.
var savedExtensions = []string{".msgpack", ".json", ".yaml", ".error"}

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
	if paths.IsFile(s.place) {
		folder, only = filepath.Split(s.place)
	}
	return func(yield func(*inventory.Node, error) bool) {
		for node, err := range s.Source.Nodes(ctx) {
			if err == nil && node.Err == nil {
				// One file is one node's, whatever its name.
				if stem := strings.TrimSuffix(only, filepath.Ext(only)); only == "" || stem == node.Name {
					node.Before = readSaved(filepath.Join(folder, node.Name))
				} else if s.Len() == 1 {
					node.Before = readSaved(filepath.Join(folder, stem))
				}
			}
			if !yield(node, err) {
				return
			}
		}
	}
}

func readSaved(stem string) *inventory.Before {
	for _, extension := range savedExtensions {
		content, err := os.ReadFile(stem + extension)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return &inventory.Before{Err: diag.Errorf(diag.Input, "cannot read the saved catalog: %v", err)}
		case extension == ".error":
			first, _, _ := strings.Cut(string(inventory.ToUTF8(content)), "\n")
			if message, refused := strings.CutPrefix(strings.TrimSpace(first), string(diag.Compile)+" "); refused {
				return &inventory.Before{Err: diag.Errorf(diag.Compile, "%s", message)}
			}
			return &inventory.Before{Err: diag.Errorf(diag.Input, "an error was saved in place of the catalog: %s", strings.TrimSpace(first))}
		case len(content) == 0:
			return &inventory.Before{Err: diag.Errorf(diag.Input, "the saved catalog is an empty file")}
		}
		exports, _ := os.ReadFile(stem + ".exports") // most nodes have none
		return &inventory.Before{Catalog: content, Exports: exports}
	}
	return nil
}
