package fleet

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
)

// fromPuppetDB is the value of --from for the catalogs that the nodes last got.
const fromPuppetDB = "puppetdb"

// prepareSite checks what is asked of the site. Under --environmentpath, it makes that folder the code of which the sides are versions.
func (c *differ) prepareSite() error {
	if c.From == fromPuppetDB {
		if c.Nodes.Site.PuppetDB.URL == "" {
			return errors.New("--from puppetdb needs --puppetdb; a folder of that name is ./puppetdb")
		}
	}
	switch folders := filepath.SplitList(c.Code.EnvironmentPath); {
	case len(folders) == 0:
	case c.ToEnvironment != "":
		return errors.New("--to-environment is for one environment: name the two folders with --from and --to, in place of --environmentpath")
	case len(folders) > 1:
		return errors.New("in a diff, --environmentpath must be one folder")
	case filepath.Clean(c.Code.Folder) != ".":
		return errors.New("--environmentpath rules out --code")
	default:
		c.Code.Folder = folders[0]
	}
	return nil
}

// holdsEnvironments reports whether a folder is a version of --environmentpath.
func (c *differ) holdsEnvironments(folder string) bool {
	inner, _ := filepath.Glob(filepath.Join(folder, "*"))
	return c.Code.EnvironmentPath != "" && slices.ContainsFunc(inner, code.IsEnvironment)
}

// openSideAt opens one environment of an origin, or all of them.
func (c *differ) openSideAt(ctx context.Context, r *run, o *code.Origin, options engine.Options) (code.Side, error) {
	if c.Code.EnvironmentPath == "" {
		return r.opener.OpenAt(ctx, o, options)
	}
	return r.opener.OpenEnvironmentsAt(ctx, o, options)
}

// inEnvironments is nodes whose environment may be on one side of a diff only.
type inEnvironments struct {
	inventory.Source
	from, to *code.Environments
	onlyNew  func(name string) // is told of the nodes that only the new side fails
}

func (s inEnvironments) Narrow(wanted map[string]bool) inventory.Source {
	s.Source = inventory.Narrow(s.Source, wanted)
	return s
}

func (s inEnvironments) Nodes(ctx context.Context) iter.Seq2[*inventory.Node, error] {
	return func(yield func(*inventory.Node, error) bool) {
		for node, err := range s.Source.Nodes(ctx) {
			if err == nil && node.Err == nil {
				s.place(node)
			}
			if !yield(node, err) {
				return
			}
		}
	}
}

func (s inEnvironments) place(node *inventory.Node) {
	var fromErr *diag.Error
	if node.Before != nil {
		fromErr = node.Before.Err
	}
	if fromErr == nil && s.from != nil {
		if _, fromErr = s.from.Of(node.OnOldSide()); fromErr != nil {
			node.Before = &inventory.Before{Err: fromErr}
		}
	}
	if _, node.Err = s.to.Of(node); node.Err != nil && fromErr == nil {
		s.onlyNew(node.Name)
	}
}

// placeNodes leaves the nodes as they are without --environmentpath.
func (c *differ) placeNodes(nodes inventory.Source, sides []code.Side) inventory.Source {
	placed := inEnvironments{Source: nodes, to: sides[len(sides)-1].Environments, onlyNew: func(name string) { c.unclassified.Store(name, true) }}
	if placed.to == nil {
		return nodes
	}
	if len(sides) > 1 {
		placed.from = sides[0].Environments
	}
	return placed
}
