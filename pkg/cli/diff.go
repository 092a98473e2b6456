package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

const exitChanged exitStatus = 3 // with --exit-code

func init() {
	register(&command{name: "diff", summary: "show what a change does to every node", define: func(f *flagSet) body {
		c := &diffCommand{}
		f.group("Sides")
		f.StringVar(&c.from, "from", "", "the old side: a git `REVISION`, a folder of code, saved catalogs, or puppetdb")
		f.StringVar(&c.to, "to", "", "the new side: a git `REVISION` or a folder (default --code)")
		f.StringVar(&c.toPuppet, "to-puppet", "", "the language's `VERSION` on the new side")
		f.Var(&c.toFacts, "to-fact", "a fact on the new side, such as os.release.major=13; repeatable")
		f.BoolVar(&c.noSkip, "no-skip", false, "compile the new side even where the old one read nothing that changed")
		c.code.eyaml = eyamlPlaceholder
		c.code.define(f)
		c.nodes.define(f)
		c.checks.define(f)
		c.how.define(f)
		f.BoolVar(&c.showValues, "show-values", false, "show values even with real eyaml keys or saved catalogs; Sensitive ones never")
		f.Var(&c.minCompared, "min-compared", "fail unless so many nodes are compared, such as 400 or 95%")
		f.BoolVar(&c.exitCode, "exit-code", false, "exit with 3 if there are changes and nothing failed")
		f.mark(privileged, "show-values")
		return c.run
	}})
}

type diffCommand struct {
	from, to, toPuppet           string
	toFacts                      pairs
	noSkip, showValues, exitCode bool
	minCompared                  quorum

	code   codeFlags
	nodes  nodeFlags
	checks checkFlags
	how    runFlags

	fleet *diff.Fleet
	// unclassified names the nodes that only the new side's classifier fails on.
	unclassified sync.Map
}

func (c *diffCommand) run(ctx context.Context, s *session) error {
	checks, err := c.checks.options()
	if err != nil {
		return err
	}
	r, err := s.newRun(&c.how)
	if err != nil {
		return err
	}
	defer r.close() //nolint:errcheck // finish reports it
	sides := &diffSides{}
	defer sides.close()
	if err := c.openSides(ctx, r, sides); err != nil {
		return err
	}
	spec := job.DiffSpec{Now: time.Now(), ToFacts: c.toFacts, NoSkip: c.noSkip, Checks: checks, FromPuppetDB: c.from == fromPuppetDB}
	if spec.Rules, err = c.rules(r, sides); err != nil {
		return err
	}
	nodes, err := c.openNodes(ctx, r, sides)
	if err != nil {
		return err
	}
	spec.Withhold = c.withholds(r, sides)
	spec.Checks.HideValues = spec.Withhold

	delta, changed := sides.changedFiles(c.nodes.facts)
	var plugins map[string][]string
	if delta != nil {
		plugins, spec.Keys = delta.Plugins(changed), delta.ChangedKeys(changed)
	}
	spec.Types, c.fleet = slices.Sorted(maps.Keys(plugins)), diff.NewFleet(spec.Rules, plugins)
	err = r.send(ctx, batch{
		verb: "comparing", spec: job.Spec{Work: job.DiffWork, Detail: job.Encode(&spec)},
		sides: sides.opened, nodes: c.placeNodes(nodes, sides.opened), handle: func(result *nodeResult) error { return c.take(r, result) },
	})
	if err != nil {
		return err
	}
	differs := false
	err = r.finish(func(summary *report.Report) bool {
		c.fleet.Complete(summary)
		summary.Diff.From, summary.Diff.To = c.labels(sides)
		if delta != nil {
			summary.Diff.Unread = delta.Unread(changed, c.fleet.Seen())
		}
		c.judge(summary)
		differs = summary.Count(report.Changed)+summary.Count(report.Fixed) > 0
		return summary.Count(report.Failed) > 0 || summary.ChecksFail() || len(summary.Diff.Problems) > 0
	})
	if err == nil && differs && c.exitCode {
		return exitChanged
	}
	return err
}

// withholds reports whether any value may be a secret that nothing marks as one.
func (c *diffCommand) withholds(r *run, sides *diffSides) bool {
	if c.showValues || sides.saved == "" && c.code.eyaml == eyamlPlaceholder {
		return false
	}
	r.Note("values are not shown, as real eyaml keys or saved catalogs may put secrets in them; --show-values shows them")
	return true
}

func (c *diffCommand) take(r *run, result *nodeResult) error {
	found := &job.Diffed{}
	if result.Detail != nil {
		var err error
		if found, err = job.Decode[job.Diffed](result.Detail); err != nil {
			return fmt.Errorf("cannot read the diff of %s: %w", result.name, err)
		}
	} else if _, onlyNew := c.unclassified.Load(result.name); !onlyNew && result.Err != nil && result.Err.Kind == diag.Input {
		found.Node.FromErr = result.Err // both sides have the same facts
	}
	if found.Node.Unknown && result.Err == nil {
		result.Warnings = append(result.Warnings, diag.Warning{Level: diag.Warn, Message: "the old side has no catalog of this node, so it is not compared"})
	}
	if result.Engine == job.Puppet {
		r.Note("real Puppet does not say what it reads: for its nodes no cause is named, and their files may be listed as unread")
	}
	r.record(result, c.fleet.Add(result.name, &found.Node, result.Err))
	r.AddFindings(result.name, found.Findings)
	return nil
}

// judge adds the problems of the run as a whole.
func (c *diffCommand) judge(summary *report.Report) {
	d := summary.Diff
	switch least := c.minCompared.of(len(summary.Nodes)); {
	case d.Compared < least:
		d.Problems = append(d.Problems, fmt.Sprintf("--min-compared asks for %s, and only %d could be compared", report.Count(least, "node"), d.Compared))
	case d.Compared == 0 && summary.Count(report.StillFailing) > 0:
		d.Problems = append(d.Problems, "no node could be compared, and some fail on both sides")
	case d.Compared == 0 && summary.Count(report.Changed) > 0:
		d.Problems = append(d.Problems, "no node could be compared: the old side has a catalog of none")
	}
}

func (c *diffCommand) labels(sides *diffSides) (from, to string) {
	from, to = sides.saved, sides.to.label
	if from == "" {
		from = sides.from.label
	} else {
		from = "the catalogs in " + from
	}
	if c.toPuppet != "" {
		from, to = from+" as Puppet "+c.code.puppet, to+" as Puppet "+c.toPuppet
	}
	if len(c.toFacts) > 0 {
		to += " with " + c.toFacts.String()
	}
	return from, to
}

// quorum is a flag such as 400 or 95%.
type quorum struct {
	number  int
	percent bool
}

func (q *quorum) Type() string { return "N" }

func (q *quorum) String() string {
	if q.percent {
		return strconv.Itoa(q.number) + "%"
	}
	return strconv.Itoa(q.number)
}

func (q *quorum) Set(text string) (err error) {
	text, q.percent = strings.CutSuffix(text, "%")
	if q.number, err = strconv.Atoi(text); err != nil || q.number < 0 || q.percent && q.number > 100 {
		return errors.New("expected a number of nodes, or a share such as 95%")
	}
	return nil
}

func (q *quorum) of(nodes int) int {
	if q.percent {
		return (nodes*q.number + 99) / 100
	}
	return q.number
}
