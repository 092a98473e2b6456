package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/render"
	"troupe/proto"
)

// batch is one round of a run: the same work on each of some nodes.
type batch struct {
	verb string // for the progress line, such as "compiling"
	// spec needs its Work, and may have a Format, Classes and a Detail. The run fills in the rest.
	spec  job.Spec
	sides []side
	nodes inventory.Source
	lane  proto.Lane // where the jobs start, if --engine is not to decide
	// handle gets each node exactly once, from several goroutines. An error ends the run.
	handle func(*nodeResult) error
}

// nodeResult is what became of a node. One that never reached a worker, or
// whose job crashed, has an Err and no Detail.
type nodeResult struct {
	*job.Outcome
	name, worker string
	files        []proto.File
}

// sendRound has each node of a batch done once.
func (r *run) sendRound(ctx context.Context, b batch) error {
	b.spec.Engine, b.spec.Timeout, b.spec.Sandbox = cmp.Or(b.spec.Engine, r.flags.engine), r.flags.timeout, r.flags.sandbox
	b.spec.TraceLevel, b.spec.TraceSlow = r.flags.traceLevel, r.flags.traceSlow
	if b.lane == "" && b.spec.Engine == job.Puppet {
		b.lane = proto.Fallback
	}
	for _, side := range b.sides {
		b.spec.Sides = append(b.spec.Sides, side.options)
	}
	r.standIn(&b.spec, b.sides[0])
	if err := r.connect(ctx); err != nil {
		return err
	}
	if !r.flags.quiet {
		meter := render.StartMeter(r.stderr, columnsOf(r.stderr), b.verb, b.nodes.Len())
		r.meter.Store(meter)
		defer meter.Stop()
		defer r.meter.Store(nil)
	}
	handle := func(result *nodeResult) error {
		if meter := r.meter.Load(); meter != nil {
			meter.Add(result.Err != nil)
		}
		r.learn(result)
		return b.handle(result)
	}
	jobs := func(yield func(*dispatch.Job, error) bool) {
		for node, err := range b.nodes.Nodes(ctx) {
			var next *dispatch.Job
			if err == nil {
				next, node.Err = jobFor(node, b.sides, b.spec.Sides)
			}
			if err == nil && node.Err != nil {
				if err = handle(&nodeResult{Outcome: &job.Outcome{Engine: job.Native, Err: node.Err}, name: node.Name}); err == nil {
					continue
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(next, nil) {
				return
			}
		}
	}
	err := r.pool.Run(ctx, &dispatch.Batch{
		Name: b.spec.Work, Attributes: r.spanAttributes(ctx, b.sides),
		Spec: job.Encode(&b.spec), Features: b.spec.Features(), Lane: b.lane, Jobs: jobs, Answer: r.site.answer,
		Handle: func(next *dispatch.Job, result *proto.Result) error {
			outcome := outcomeOf(result)
			job.Describe(next.Span(), outcome)
			return handle(&nodeResult{Outcome: outcome, name: next.Node, worker: result.Worker, files: result.Files})
		},
	})
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

func outcomeOf(result *proto.Result) *job.Outcome {
	failed := func(kind diag.Kind, message string) *job.Outcome {
		return &job.Outcome{Engine: job.Native, Compiles: 1, Err: diag.Errorf(kind, "%s", message)}
	}
	if failure := result.Failure; failure != nil {
		if failure.Kind == proto.Timeout || failure.Kind == proto.Oversized {
			return failed(diag.Limit, failure.Message)
		}
		return failed(diag.Internal, failure.Message)
	}
	outcome, err := job.Decode[job.Outcome](result.Outcome)
	if err != nil {
		return failed(diag.Internal, "cannot read the worker's answer: "+err.Error())
	}
	if result.Reroute && outcome.Err != nil {
		outcome.Err = outcome.Err.WithNote(diag.Pos{}, "to have real Puppet compile it, install Puppet or OpenVox on a worker, and start that with --puppet-jobs")
	}
	return outcome
}

// record adds a node to the run's report.
func (r *run) record(result *nodeResult, status report.Status) { r.Add(r.entry(result, status)) }

func (r *run) entry(result *nodeResult, status report.Status) report.Entry {
	if result.NoPuppetDB {
		r.Note("some nodes collect exported resources or query PuppetDB, and there was no source for either (see --puppetdb and --exports)")
	}
	return report.Entry{
		Node: report.Node{
			Name: result.name, Status: status, Engine: string(result.Engine), Worker: result.worker,
			Resources: result.Resources, Milliseconds: float64(result.Elapsed/time.Microsecond) / 1000,
		},
		Compiles: result.Compiles, Err: result.Err, Declined: result.Declined, Warnings: result.Warnings,
	}
}

// status is that of a plain compile.
func (n *nodeResult) status() report.Status {
	if n.Err != nil {
		return report.Failed
	}
	return report.Compiled
}
