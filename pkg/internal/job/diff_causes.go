package job

import (
	"bytes"
	"context"
	"slices"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/report"
)

// CausesWork compiles a node with parts of a diff's change. Its spec's Detail is the diff's
// DiffSpec with Assignments, and its outcome's a diff.Traced. The outcome holds no text.
const CausesWork = "causes"

func init() {
	works[CausesWork] = func(ctx context.Context, job *Job) error {
		spec, err := Decode[DiffSpec](job.Spec.Detail)
		if err != nil || spec.Assignments[job.Node.Name] == nil || len(job.Spec.Sides) != 2 {
			job.Outcome.Err = diag.Errorf(diag.Internal, "the worker cannot read the job: %v", err)
			return nil
		}
		d := &differ{Job: job, spec: spec, seed: newSeed()}
		job.Detail = d.trace(untraced(ctx), spec.Assignments[job.Node.Name])
		job.Outcome = Outcome{Engine: Native, Compiles: job.Outcome.Compiles}
		return nil
	}
}

// trace compiles both sides again, for the host's answers. Those are all that a trial gets
// of the world: no mixture of the sides, which nobody wrote, may act on it.
func (d *differ) trace(ctx context.Context, assignment *diff.Assignment) *diff.Traced {
	tape := host.NewTape(d.Host)
	d.Host = tape
	d.compileBoth(ctx)
	whole := d.signsOf(ctx, &d.to, func(before, after *packed.Catalog) []report.Fault {
		d.check(ctx, before, after)
		return slices.DeleteFunc(d.found.Findings, func(f report.Fault) bool { return f.Existing })
	})
	if whole == nil || d.from.side.Code == nil {
		return &diff.Traced{}
	}
	overran := false
	return assignment.Trace(whole, d.from.asked || d.to.asked, func(part []diff.Edit) diff.Signs {
		code := d.delta.Mix(assignment.Edits, part)
		if code == nil || overran {
			return nil
		}
		d.Host = tape.Sealed()
		trial, inputs := version{side: d.Side(0)}, &d.from.side
		if slices.Contains(part, diff.Edit{Other: report.OtherNodes}) {
			trial.side = d.Side(1)
		}
		if slices.Contains(part, diff.Edit{Other: report.NodeInputs}) {
			inputs = &d.to.side
		}
		trial.side.Code, trial.side.trusted = code, false
		trial.side.Options, trial.side.Node, trial.side.former = inputs.Options, inputs.Node, inputs.former
		d.compile(ctx, &trial, nil)
		overran = trial.Err != nil && trial.Err.Code == diag.OutOfTime
		return d.signsOf(ctx, &trial, func(_, after *packed.Catalog) []report.Fault {
			if len(d.found.Findings) == 0 {
				return nil
			}
			findings, _ := d.Check(ctx, trial.side, Puppet, after, &d.spec.Checks, nil)
			return check.Faults(findings)
		})
	})
}

// signsOf gives nil if the compile says nothing of the code, as when it was refused what the new side was not.
func (d *differ) signsOf(ctx context.Context, v *version, findings func(before, after *packed.Catalog) []report.Fault) diff.Signs {
	if v.Err != nil && v.Err.Kind != diag.Compile && (d.to.Err == nil || d.to.Err.Message != v.Err.Message) {
		return nil
	}
	if v.Err != nil || d.from.Err != nil {
		return diff.SignsOf(v.Err, nil, nil)
	}
	before, err := packed.Index(d.from.Catalog)
	if err != nil {
		return nil
	}
	after, err := packed.IndexBeside(v.Catalog, before)
	if err != nil {
		return nil
	}
	var result diff.Result
	comparison := diff.Comparison{From: before, To: after, Arrows: d.arrows(ctx, before, v), Rules: d.spec.Rules, Untrusted: d.Spec.Sandbox, ShowValues: true}
	if err = result.Add(&comparison); err == nil && !bytes.Equal(d.from.Exports, v.Exports) {
		err = addExports(&result, comparison, d.from.Result, v.Result)
	}
	if err != nil {
		return nil
	}
	return diff.SignsOf(nil, result.Differences, findings(before, after))
}
