package job

import (
	"context"

	"github.com/cespare/xxhash/v2"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
)

// ExamineWork compiles each node for the doctor. Its spec's Detail is a gaps.Request, and its outcome's
// a gaps.Trail. A worker that has it also gives errors the codes from diag.MissingKey to diag.Strict.
const ExamineWork = "examine"

func init() { works[ExamineWork] = examineNode }

func examineNode(ctx context.Context, job *Job) error {
	request, err := Decode[gaps.Request](job.Spec.Detail)
	if err != nil {
		job.Outcome.Err = diag.Errorf(diag.Internal, "the worker cannot read the job: %v", err)
		return nil
	}
	side := job.Side(0)
	recorder := gaps.Watch(&side.Run, request, job.Node.Name)
	compiled := job.Compile(ctx, side)
	job.Keep(compiled)
	job.Outcome.Warnings = nil // they stop no compile
	trail := recorder.Trail(compiled.Err)
	trail.Declared, trail.Locations = compiled.Declared, compiled.Locations
	if catalog, err := packed.Index(compiled.Catalog); compiled.Err == nil && err == nil {
		whole, outline := xxhash.New(), xxhash.New()
		for i := range catalog.Resources {
			r := &catalog.Resources[i]
			_, _ = outline.WriteString(r.Ref()) // a digest takes all
			_, _ = whole.WriteString(r.Ref() + string(r.Tags) + string(r.Parameters))
		}
		trail.Whole, trail.Outline = whole.Sum64(), outline.Sum64()
	}
	if request.Brief {
		job.Outcome.AbsentFacts = nil
	}
	if request.Brief && job.metSecret() && job.Outcome.Err != nil && job.Outcome.Err.Kind == diag.Compile {
		job.Outcome.Err, trail.Wordless = gaps.Wordless(job.Outcome.Err), true
	}
	job.Detail = trail
	return nil
}
