package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

// DiffRequest asks what a change does to every node.
type DiffRequest struct {
	Request
	// From is a revision, a folder of code, saved catalogs or "puppetdb". To is one of the first two, by default the code's folder.
	From, To string
	// CodeImplied says that the code's folder is only where the caller happens to be, so To may take its place.
	CodeImplied bool
	// ToPuppet, ToEnvironment and ToFacts hold for the new side only, as does StandIns.ToMounts.
	ToPuppet, ToEnvironment string
	ToFacts                 map[string]string
	Checks                  check.Options
	// Assertions are the rules whose new rows are findings.
	Assertions []Rule
	Rules      []diff.Rule
	Notes      []string // for the report
	NoSkip     bool
	// NoSearch tries no part of the change, so a cause is sure only where a node read one edit.
	NoSearch bool
	// A node that cannot be compared fails the run, unless it is among the Accepted or MinCompared is set and met.
	MinCompared *Quorum
	Accepted    inventory.Selection
}

// differ gathers the results of a diff.
type differ struct {
	DiffRequest
	fleet *diff.Fleet
	// unclassified names the nodes that only the new side's classifier fails on.
	unclassified sync.Map
}

// Diff compares every node's catalogs on two sides.
func (s *Session) Diff(ctx context.Context, request DiffRequest) (*report.Report, error) {
	if err := request.Accepted.Check(); err != nil {
		return nil, fmt.Errorf("--accept-uncompared: %w", err)
	}
	c, sides := &differ{DiffRequest: request}, &diffSides{finder: code.Finder{ForWorkingTree: request.To == ""}}
	defer sides.close()
	if err := c.findSides(ctx, sides); err != nil {
		return nil, err
	}
	if err := c.takeInputsFromOldSide(ctx, sides); err != nil {
		return nil, err
	}
	c.Nodes.readAhead()
	r, err := s.newRun(c.Request)
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.opener.Compared = true
	r.rules = newRuling(request.Assertions, true)
	for _, note := range c.Notes {
		r.Note(note)
	}
	if err := c.openSides(ctx, r, sides); err != nil {
		return nil, err
	}
	spec := job.DiffSpec{Now: time.Now(), ToFacts: c.ToFacts, Rules: c.Rules, NoSkip: c.NoSkip, Checks: c.Checks, FromPuppetDB: c.From == fromPuppetDB}
	var delta *diff.Delta
	var changed []string
	var walk sync.WaitGroup
	walk.Go(func() { delta, changed = sides.changedFiles(c.Nodes.Facts) })
	nodes, err := c.openNodes(ctx, r, sides)
	walk.Wait()
	if err != nil {
		return nil, err
	}
	spec.StandInPaths, spec.SkipsModules = sides.standInPaths(), slices.Contains(slices.Collect(maps.Values(c.StandIns.Modules)), code.SkipModule)
	spec.SkipsPuppetfile = !c.StandIns.Puppetfile
	r.site.served = sides.answerServed

	r.site.trustsFirst = sides.from != nil && sides.from.Trusted
	var plugins map[string][]string
	if delta != nil {
		plugins, spec.Keys, spec.NewKeys = delta.Plugins(changed), delta.ChangedKeys(changed), delta.NewKeys(changed)
		spec.AgentRuby = len(plugins)+len(delta.Synced(changed, false)) > 0
	}
	spec.Types, c.fleet = slices.Sorted(maps.Keys(plugins)), diff.NewFleet(spec.Rules, plugins, spec.Keys)
	compared := batch{
		verb: "comparing", spec: job.Spec{Work: job.DiffWork, Detail: job.Encode(&spec), FormerEnvironment: c.formerEnvironment()},
		sides: sides.opened, nodes: c.placeNodes(nodes, sides.opened), handle: func(result *nodeResult) error { return c.take(ctx, r, sides, result) },
	}
	if err := r.send(ctx, compared); err != nil {
		return nil, err
	}
	searched, err := c.findCauses(ctx, r, compared, spec)
	if err != nil {
		return nil, err
	}
	return r.finish("diff", func(summary *report.Report) {
		c.fleet.Complete(summary, delta)
		summary.Diff.SearchCompiles = searched
		c.noteUnsure(summary)
		summary.Diff.From, summary.Diff.To = c.labels(sides)
		if delta != nil {
			summary.Diff.Unread = delta.Unread(changed, c.fleet.Seen())
		}
		summary.Diff.Unseen = append(summary.Diff.Unseen, c.unseen(sides, delta, changed, summary.Diff.Unread)...)
		c.judge(summary)
	})
}

func (c *differ) take(ctx context.Context, r *run, sides *diffSides, result *nodeResult) error {
	found := &job.Diffed{}
	if result.Detail != nil {
		var err error
		if found, err = job.Decode[job.Diffed](result.Detail); err != nil {
			return fmt.Errorf("cannot read the diff of %s: %w", result.name, err)
		}
		found.Node.FromErr = r.advise(found.Node.FromErr)
		sides.noteKeptOut(ctx, &found.Node)
	} else {
		_, found.Node.ToFailed = c.unclassified.Load(result.name)
	}
	if result.Engine == job.Puppet {
		r.Note("real Puppet does not say what it reads: for its nodes no cause is named, and their files may be listed as unread")
	}
	status, cause := c.fleet.Add(result.name, &found.Node, found.Findings, result.Err)
	if status == report.NotCompared {
		result.Err = cause
	}
	r.record(result, status)
	r.AddFindings(result.name, found.Findings)
	r.noteGaps(found.Gaps)
	return nil
}

func (c *differ) labels(sides *diffSides) (from, to string) {
	from, to = sides.saved, sides.to.Label
	if from == "" {
		from = sides.from.Label
	} else {
		from = "the catalogs in " + from
	}
	if c.ToPuppet != "" {
		from, to = from+" as Puppet "+c.Code.Puppet, to+" as Puppet "+c.ToPuppet
	}
	if c.ToEnvironment != "" {
		from, to = from+" in "+c.Code.Environment, to+" in "+c.ToEnvironment
	}
	var with []string
	for _, pairs := range []map[string]string{c.ToFacts, c.StandIns.ToMounts} {
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			with = append(with, name+"="+pairs[name])
		}
	}
	if len(with) > 0 {
		to += " with " + strings.Join(with, " ")
	}
	return from, to
}

// formerEnvironment is the old side's name, if the new side has another.
func (c *differ) formerEnvironment() string {
	if c.ToEnvironment == "" {
		return ""
	}
	return c.Code.Environment
}
