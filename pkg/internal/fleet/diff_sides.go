package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/paths"
)

// diffSides is what a diff compares.
type diffSides struct {
	finder   code.Finder
	from, to *code.Origin
	// saved names the catalogs that stand for the old side. Then from is nil, and opened has only the new side.
	saved     string
	opened    []code.Side
	unfetched []string // submodules that changed, and whose files are not here
	// oldClassifier says that the old side's classifies both, and classifierAltered that the change is known to touch it.
	oldClassifier, classifierAltered bool
	// served holds a delta for each pair of environments whose files a worker has asked about.
	served  sync.Map
	ignorer code.Ignorer
}

func (d *diffSides) close() {
	d.from.Close()
	d.to.Close()
}

// findSides opens no side yet.
func (c *differ) findSides(ctx context.Context, d *diffSides) error {
	if c.From == "" && c.ToPuppet == "" && c.ToEnvironment == "" && len(c.ToFacts)+len(c.StandIns.ToMounts) == 0 {
		return errors.New("--from is missing: name a git revision, a folder of code or saved catalogs, as in --from origin/production")
	}
	if err := c.prepareSite(); err != nil {
		return err
	}
	return c.findOrigins(ctx, d)
}

func (c *differ) openSides(ctx context.Context, r *run, d *diffSides) error {
	if err := c.StandIns.CheckToMounts(d.from != nil); err != nil {
		return err
	}
	d.to.IsNew = true
	if d.from != nil && c.From != "" {
		if err := code.Pair(ctx, d.from, d.to, c.StandIns.ControlBranch); err != nil {
			return err
		}
		if c.Code.EnvironmentPath != "" {
			d.from.Branch, d.to.Branch = "", "" // each environment has its own
		}
		d.unfetched = d.from.UnseenSubmodules(ctx)
		for _, submodule := range d.unfetched {
			r.Note("the submodule " + submodule + " changed and was never fetched: git submodule update --init --recursive")
		}
	}
	options := c.Code.Engine()
	options.Code = d.to.Code
	// Its output would only be a difference, and a revision has no script to run.
	options.Settings = with(options.Settings, "config_version", "")
	if d.from != nil {
		d.from.Trusted = c.From != ""
		old, err := c.openSideAt(ctx, r, d.from, options)
		if err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		d.opened = append(d.opened, old)
	}
	options.Puppet, options.Environment = cmp.Or(c.ToPuppet, options.Puppet), cmp.Or(c.ToEnvironment, options.Environment)
	latest, err := c.openSideAt(ctx, r, d.to, options)
	if err != nil {
		return err
	}
	d.opened = append(d.opened, latest)
	for _, folder := range options.BaseModulePath {
		if _, err := latest.Snapshot.Stat(folder); err != nil {
			r.Note("--basemodulepath: " + folder + " does not exist")
		}
	}
	return r.requireCode(&c.Nodes, latest)
}

func (c *differ) findOrigins(ctx context.Context, d *diffSides) (err error) {
	root, base := paths.Absolute(filepath.Clean(c.Code.Folder)), "HEAD"
	d.finder.Sandbox = c.Sandbox
	if c.To == "" {
		if err := paths.WantFolder("--code", root); err != nil {
			return err
		}
		d.to = code.Folder(c.Code.Folder, root, root)
	} else if d.to, err = d.finder.Find(ctx, "--to", c.To, root, ""); err != nil {
		return err
	}
	if d.to.IsRevision() {
		base = c.To
	} else if err := paths.WantFolder("--to", d.to.Folder); err != nil {
		return err
	} else if c.CodeImplied && c.Code.EnvironmentPath == "" && (paths.Exists(c.From) || c.From == "" || paths.Exists(d.to.Folder+"/.git") || !code.IsEnvironment(root)) {
		root, d.to.Code = d.to.Folder, d.to.Folder // the current folder is only where the command was given
	}
	switch c.From {
	case "":
		d.from = new(*d.to)
		return nil
	case fromPuppetDB:
		d.saved = "PuppetDB"
		return nil
	}
	if d.from, err = d.finder.Find(ctx, "--from", c.From, root, base); err != nil {
		return err
	}
	switch {
	case d.from.IsRevision() && d.to.Folder == root:
		d.to.MakeWorkingTreeOf(d.from)
		if c.To == "" {
			d.to.Label = "the working tree"
		}
	case d.from.IsRevision() || code.IsEnvironment(d.from.Folder) || c.holdsEnvironments(d.from.Folder):
	case holdsCatalogs(d.from.Folder):
		d.saved, d.from = c.From, nil
	default:
		return fmt.Errorf("--from: %s holds no code (manifests, modules or environment.conf) and no catalogs", c.From)
	}
	return nil
}

// changedFiles leaves out what is no part of a change: the facts, the other side, and what git ignores.
// It gives no delta if the old side has no code.
func (d *diffSides) changedFiles(facts string) (*diff.Delta, []string) {
	if d.from == nil {
		return nil, nil
	}
	both := [2]diff.Code{codeOf(d.opened[0]), codeOf(d.opened[1])}
	apart := []string{paths.Absolute(facts), d.from.Folder, d.to.Folder}
	delta := diff.NewDelta(both[0], both[1], nil)
	return delta, delta.ChangedFiles(func(name string) bool {
		if code.Alike(&d.opened[0], &d.opened[1], name) {
			return true
		}
		inModules := slices.ContainsFunc(both[1].ModulePath, func(folder string) bool { return paths.Within(folder, name) || paths.Within(name, folder) })
		return name != d.to.Code && slices.Contains(apart, name) || !inModules && (d.from.Ignores(name) || d.to.Ignores(name)) || strings.HasSuffix(name, "/.git")
	})
}

func codeOf(side code.Side) diff.Code {
	own := diff.Code{Snapshot: side.Snapshot, InGit: side.Origin.IsRevision()}
	if side.Settings != nil {
		own.ModulePath = side.Settings.ModulePath
	}
	return own
}

// answerServed compares served files for a worker.
func (d *diffSides) answerServed(subject string) ([]byte, error) {
	question, err := job.Decode[job.ServedQuestion]([]byte(subject))
	if err != nil || d.from == nil {
		return nil, errors.New("the question about served files makes no sense")
	}
	names := [2]string{question.From, question.To}
	delta, known := d.served.Load(names)
	if !known {
		var both [2]diff.Code
		for i, side := range d.opened {
			if side.Environments != nil {
				if side, err = side.Environments.Named(names[i]); err != nil {
					return nil, err
				}
			}
			both[i] = codeOf(side)
		}
		delta, _ = d.served.LoadOrStore(names, diff.NewDelta(both[0], both[1], nil))
	}
	changes, err := delta.(*diff.Delta).Served(question.Sources)
	return job.Encode(changes), err
}

// standInPaths lists where the sides hold stand-in data and files.
func (d *diffSides) standInPaths() (all []string) {
	for _, side := range d.opened {
		all = append(all, side.StandInPaths...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
