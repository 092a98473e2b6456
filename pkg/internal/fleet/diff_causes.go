package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

// findCauses tries parts of the change on a few nodes of the batch that has compared them all. It returns how many compiles that took.
func (c *differ) findCauses(ctx context.Context, r *run, compared batch, spec job.DiffSpec) (compiles int, err error) {
	seesOthers := func(string) bool { return false }
	if r.site.ledger != nil {
		seesOthers = r.site.ledger.SidesDiffer()
	}
	before := r.Compiles()
	search := c.fleet.Search(before, seesOthers)
	if c.NoSearch {
		return 0, nil
	}
	for spec.Assignments = search.Next(); len(spec.Assignments) > 0; spec.Assignments = search.Next() {
		err = r.send(ctx, batch{
			spec:  job.Spec{Work: job.CausesWork, Engine: job.Native, Detail: job.Encode(&spec), FormerEnvironment: compared.spec.FormerEnvironment},
			sides: compared.sides, nodes: inventory.Only(compared.nodes, slices.Collect(maps.Keys(spec.Assignments))),
			handle: func(result *nodeResult) error {
				r.AddCompiles(result.Compiles)
				// A job that fails leaves the causes open, and the verdict as it is.
				if traced, err := job.Decode[diff.Traced](result.Detail); err == nil {
					search.Take(result.name, spec.Assignments[result.name], traced)
				}
				return nil
			},
		})
		if err != nil {
			return 0, err
		}
	}
	return r.Compiles() - before, nil
}

// noteUnsure says where the search gave up.
func (c *differ) noteUnsure(summary *report.Report) {
	var causes []report.Cause
	for _, change := range slices.Concat(summary.Changes, summary.Diff.Exports) {
		causes = append(causes, change.Cause)
	}
	for _, group := range slices.Concat(summary.Errors, summary.Diff.Fixed) {
		causes = append(causes, group.Cause)
	}
	for _, finding := range summary.Findings {
		causes = append(causes, finding.Cause)
	}
	if unsure := slices.DeleteFunc(causes, func(cause report.Cause) bool { return !cause.Unsure }); len(unsure) > 0 && !c.NoSearch {
		summary.Notes = append(summary.Notes, fmt.Sprintf("the search for causes gave up on %d of the changes and failures, after %s: "+
			"it ran out of trials or time, or a trial would have acted outside; a diff of a few nodes gets more trials",
			len(unsure), report.Count(summary.Diff.SearchCompiles, "compile")))
	}
}
