package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/diff"
)

// diffSides is what a diff compares.
type diffSides struct {
	from, to *origin
	// saved names the catalogs that stand for the old side. Then from is nil, and opened has only the new side.
	saved   string
	opened  []side
	scratch []string // folders to remove
}

func (d *diffSides) close() {
	d.from.close()
	d.to.close()
	for _, folder := range d.scratch {
		_ = os.RemoveAll(folder) // it is in the system's own folder for such
	}
}

func (c *diffCommand) openSides(ctx context.Context, r *run, d *diffSides) error {
	if c.from == "" && c.toPuppet == "" && len(c.toFacts) == 0 {
		return errors.New("--from is missing: name a git revision, a folder of code or saved catalogs, as in --from origin/production")
	}
	if err := c.prepareSite(r); err != nil {
		return err
	}
	if err := c.findOrigins(ctx, r, d); err != nil {
		return err
	}
	options := c.code.options()
	options.Code = d.to.code
	// Its output would only be a difference, and a revision has no script to run.
	options.Settings = maps.Clone(options.Settings)
	if options.Settings == nil {
		options.Settings = map[string]string{}
	}
	options.Settings["config_version"] = ""
	if d.from != nil {
		old, err := c.openSideAt(r, d.from, options)
		if err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		d.opened = append(d.opened, old)
	}
	options.Puppet = cmp.Or(c.toPuppet, options.Puppet)
	latest, err := c.openSideAt(r, d.to, options)
	if err != nil {
		return err
	}
	d.opened = append(d.opened, latest)
	for _, folder := range options.BaseModulePath {
		if _, err := latest.code.Stat(folder); err != nil {
			r.Note("--basemodulepath: " + folder + " does not exist")
		}
	}
	return nil
}

func (c *diffCommand) findOrigins(ctx context.Context, r *run, d *diffSides) (err error) {
	code, base := absolute(filepath.Clean(c.code.code)), "HEAD"
	if c.to == "" {
		if err := checkPath("--code", code, true); err != nil {
			return err
		}
		d.to = &origin{label: c.code.code, code: code, folder: code}
	} else if d.to, err = r.originOf(ctx, "--to", c.to, code, ""); err != nil {
		return err
	}
	if d.to.revision != nil {
		base = c.to
	} else if err := checkPath("--to", d.to.folder, true); err != nil {
		return err
	} else if !r.session.flags.Changed("code") && c.code.environmentPath == "" && (exists(c.from) || c.from == "" || exists(d.to.folder+"/.git") || !holdsCode(code)) {
		code, d.to.code = d.to.folder, d.to.folder // the current folder is only where the command was given
	}
	switch c.from {
	case "":
		d.from = new(*d.to)
		return nil
	case fromPuppetDB:
		d.saved = "PuppetDB"
		return nil
	}
	if d.from, err = r.originOf(ctx, "--from", c.from, code, base); err != nil {
		return err
	}
	switch {
	case d.from.revision != nil && d.to.folder == code:
		d.to.repository = d.from.repository
		if c.to == "" {
			d.to.label = "the working tree"
		}
	case d.from.revision != nil || holdsCode(d.from.folder) || c.holdsEnvironments(d.from.folder):
	case holdsCatalogs(d.from.folder):
		d.saved, d.from = c.from, nil
	default:
		return fmt.Errorf("--from: %s holds no code (manifests, modules or environment.conf) and no catalogs", c.from)
	}
	return nil
}

func holdsCode(folder string) bool {
	return slices.ContainsFunc([]string{"environment.conf", "manifests", "modules"}, func(name string) bool { return exists(filepath.Join(folder, name)) })
}

// changedFiles leaves out what is no part of a change: the facts, the other side, and what git ignores.
// It gives no delta if the old side has no code.
func (d *diffSides) changedFiles(facts string) (*diff.Delta, []string) {
	if d.from == nil {
		return nil, nil
	}
	var code [2]diff.Code
	for i, side := range d.opened {
		if code[i].Snapshot = side.code; side.settings != nil {
			code[i].ModulePath = side.settings.ModulePath
		}
	}
	apart := []string{absolute(facts), d.from.folder, d.to.folder}
	git := cmp.Or(d.from.repository, d.to.repository)
	delta := diff.NewDelta(code[0], code[1], nil)
	return delta, delta.ChangedFiles(func(name string) bool {
		inModules := slices.ContainsFunc(code[1].ModulePath, func(folder string) bool { return isWithin(folder, name) || isWithin(name, folder) })
		return name != d.to.code && slices.Contains(apart, name) || git != nil && !inModules && git.ignores(name) || strings.HasSuffix(name, "/.git")
	})
}
