// Package doctor finds what stands between a repository and a clean compile, and what would mend it.
//
// It reads the repository first, for the fleet and for Hiera's data. Then it treats the nodes that
// fail, a few at first and more as they recover. A compile shows its first fault and all the keys
// that it lacked. For each fault one node tries remedies, causes before stand-ins, and keeps the
// first that takes it further; the nodes that have the same fault wait for that.
package doctor

import (
	"context"
	"maps"
	"slices"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/puppetfile"
)

// Clinic compiles for the doctor.
type Clinic interface {
	// Open opens the code and the nodes with some mends in force, and no others.
	Open(ctx context.Context, mends []Mend) (Site, error)
	// Examine compiles nodes of the site that was opened last.
	Examine(ctx context.Context, visit Visit) (map[string]*Result, error)
	// Tell reports progress.
	Tell(message string)
}

// Site is opened code.
type Site struct {
	code.Side
	Unavailable []puppetfile.Got // sorted by name
}

// Visit is one round of compiles.
type Visit struct {
	gaps.Request
	// Cases are the nodes to compile. Without any, all are, as they are; but those in Seen have a nil result.
	Cases map[string]Case
	Seen  map[string]*Result
	// Fallback lets real Puppet compile what is declined, as it would for the user.
	Fallback bool
}

// Case is what one node is given beyond the mends.
type Case struct {
	System    string // in place of its own, or ""
	Amendment string // see inventory.Amendment.JSON
}

// Given is what the user has settled.
type Given struct {
	// Facts says that something gives the nodes' facts or their system, and MadeUp that those facts are not real.
	Facts, MadeUp bool
	// Fleet says that the user has chosen the nodes or their classes, and Part that others are left out.
	Fleet, Part bool
	Puppet      bool // the version
	Replay      bool
	// Amendments are what the user adds to nodes, each as inventory.Amendment.JSON.
	Amendments []string
	// Packaged are the folders in which this machine's packages install modules.
	Packaged []string
}

// Outcome is what the doctor found.
type Outcome struct {
	// Nodes are the names of the fleet. Each has had a visit without Cases.
	Nodes     []string
	Obstacles []Obstacle
	Mends     []Mend
	// Mended counts the nodes that compile with the mends, and Alike those that were left to another's example.
	Mended, Alike int
}

type doctor struct {
	clinic Clinic
	given  Given
	site   Site
	index  *index

	setup   []Mend // in force for all nodes
	opened  []Mend // those that site was opened with
	banned  []Mend // each would change the healthy node that harmed has at its index
	harmed  []string
	asIs    map[string]*Result
	healthy map[string]*Result // they compiled before the doctor came
	fleet   fleet
	found   []*Obstacle

	ward
}

// Examine finds a repository's obstacles.
func Examine(ctx context.Context, clinic Clinic, given Given) (*Outcome, error) {
	d := &doctor{clinic: clinic, given: given, healthy: map[string]*Result{}}
	if err := d.receive(ctx); err != nil {
		return nil, err
	}
	// Nothing is left of a treatment that has changed a healthy node.
	setup, found := slices.Clone(d.setup), len(d.found)
	for harmful := true; harmful; {
		d.setup, d.found, d.ward = slices.Clone(setup), d.found[:found], ward{}
		var err error
		if harmful, err = d.attempt(ctx, len(setup)); err != nil {
			return nil, err
		}
	}
	return d.conclude(), nil
}

// receive finds the code and the fleet, and compiles each node as it is.
func (d *doctor) receive(ctx context.Context) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	for _, find := range []func(){d.findCode, d.findModulePath, d.findManifest, d.findModules} {
		find()
		if err := d.open(ctx); err != nil {
			return err
		}
	}
	if d.given.Facts {
		if err := d.seeAll(ctx); err != nil {
			return err
		}
		for name, result := range d.asIs {
			if result.Err == nil {
				d.healthy[name] = result
			}
		}
		if len(d.healthy) == len(d.asIs) {
			return nil
		}
	}
	if !d.given.MadeUp {
		return nil
	}
	// The hierarchy tells of the fleet, so it is read as it will be.
	before, found := len(d.setup), len(d.found)
	if err := d.findData(ctx); err != nil {
		return err
	}
	d.setup, d.found = d.setup[:before], d.found[:found]
	d.findFleet()
	if len(d.setup) == before {
		return nil
	}
	return d.seeAll(ctx)
}

func (d *doctor) seeAll(ctx context.Context) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	results, err := d.clinic.Examine(ctx, Visit{Seen: d.asIs, Fallback: d.given.Facts && d.asIs == nil})
	for name, result := range results {
		if result == nil {
			results[name] = d.asIs[name]
		}
	}
	d.asIs = results
	maps.DeleteFunc(d.healthy, func(name string, _ *Result) bool { return results[name] == nil })
	return err
}

// attempt treats all the nodes. It reports whether it had to ban one of the mends after the first kept.
func (d *doctor) attempt(ctx context.Context, kept int) (harmful bool, err error) {
	if len(d.healthy) == len(d.asIs) {
		return false, nil
	}
	if err := d.findData(ctx); err != nil {
		return false, err
	}
	if harmful, err := d.guard(ctx, kept); harmful || err != nil {
		return harmful, err
	}
	checked := len(d.setup)
	d.register(checked > kept)
	if err := d.treat(ctx); err != nil {
		return false, err
	}
	for _, p := range d.patients {
		for _, file := range p.best.Files {
			d.setup = enforce(d.setup, []Mend{d.fileMend(file)})
		}
	}
	if len(d.setup) == checked {
		return false, nil
	}
	return d.guard(ctx, kept)
}

// open brings the site up to date with the mends.
func (d *doctor) open(ctx context.Context) (err error) {
	if d.site.Snapshot != nil && slices.Equal(d.opened, d.setup) {
		return nil
	}
	earlier := d.site
	if d.site, err = d.clinic.Open(ctx, d.setup); err != nil {
		return err
	}
	if d.index == nil || d.site.Options.Code != earlier.Options.Code {
		d.index = &index{}
	}
	d.opened = slices.Clone(d.setup)
	d.index.use(d.site.Side)
	return nil
}

// prescribe notes an obstacle of the whole repository, and puts its mends in force. It reports whether any is new.
func (d *doctor) prescribe(obstacle Obstacle) (changed bool) {
	if slices.ContainsFunc(d.found, func(o *Obstacle) bool { return o.Kind == obstacle.Kind && o.Name == obstacle.Name }) {
		return false
	}
	d.found = append(d.found, &obstacle)
	if d.withhold(&obstacle) {
		return false
	}
	for _, mend := range obstacle.Mends {
		if !mend.Untried && !slices.Contains(d.setup, mend) {
			d.setup, changed = append(d.setup, mend), true
		}
	}
	return changed
}
