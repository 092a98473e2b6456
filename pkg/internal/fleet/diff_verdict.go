package fleet

import (
	"context"
	"fmt"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
)

// Quorum is a number of nodes, or a share of them.
type Quorum struct {
	Number  int
	Percent bool
}

func (q *Quorum) of(nodes int) int {
	if q.Percent {
		return (nodes*q.Number + 99) / 100
	}
	return q.Number
}

// judge adds the problems of the run as a whole.
func (c *differ) judge(summary *report.Report) {
	d := summary.Diff
	problem := func(format string, args ...any) { d.Problems = append(d.Problems, fmt.Sprintf(format, args...)) }
	quorate := c.MinCompared != nil && d.Compared >= c.MinCompared.of(len(summary.Nodes))
	var refused []string
	for _, node := range summary.Nodes {
		switch {
		case node.Status != report.NotCompared:
		case quorate || len(c.Accepted) > 0 && c.Accepted.Matches(node.Name):
			d.Accepted = append(d.Accepted, node.Name)
		default:
			refused = append(refused, node.Name)
		}
	}
	switch {
	case c.MinCompared != nil && !quorate:
		problem("--min-compared asks for %s, and only %d could be compared", report.Count(c.MinCompared.of(len(summary.Nodes)), "node"), d.Compared)
	case len(refused) > 0:
		problem("%s could not be compared, so the change may do anything there: %s; mend the cause, or accept that with --accept-uncompared",
			report.Count(len(refused), "node"), report.Names(refused))
	case d.Compared == 0 && summary.Count(report.StillFailing)+len(d.Accepted) > 0:
		problem("no node could be compared")
	}
}

// unseen lists what the sides cannot show of the nodes that were compared. Delta is nil if the old side has no code.
func (c *differ) unseen(sides *diffSides, delta *diff.Delta, changed, unread []string) []string {
	unseen := c.fleet.Unseen(unread)
	if c.From == fromPuppetDB {
		unseen = append(unseen, "Sensitive values and the order of resources, which PuppetDB does not keep")
	}
	if len(sides.unfetched) > 0 {
		unseen = append(unseen, "the files of "+report.Count(len(sides.unfetched), "changed submodule")+" that this clone lacks")
	}
	if sides.classifierAltered || sides.oldClassifier && len(unread) > 0 {
		unseen = append(unseen, "what the new side's classifier would say, as it may read changed files and is not run")
	}
	if delta == nil {
		return unseen
	}
	if synced := delta.Synced(changed, c.fleet.Defers()); len(synced) > 0 {
		unseen = append(unseen, "what agents do with "+report.Count(len(synced), "changed file")+" of custom facts or libraries")
	}
	return unseen
}

// noteKeptOut counts as a stand-in the lack of a file that git keeps out of every clone.
func (d *diffSides) noteKeptOut(ctx context.Context, node *diff.Node) {
	note := func(standIn *string, absent []diff.Absence) {
		for _, file := range absent {
			if *standIn == "" && d.ignorer.KeepsOut(ctx, file.Name, file.Folder) {
				*standIn = "the lack of " + paths.Shown(file.Name) + ", which git ignores"
			}
		}
	}
	note(&node.FromStandIn, node.FromAbsent)
	note(&node.ToStandIn, node.ToAbsent)
}
