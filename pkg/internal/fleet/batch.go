package fleet

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"

	"cmp"
	"context"
	"errors"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/report"
	"troupe/proto"
)

// batch is one round of a run: the same work on each of some nodes.
type batch struct {
	verb string // for the progress line, such as "compiling"; without one there is none
	// spec needs its Work, and may have a Format, Classes and a Detail. The run fills in the rest.
	spec  job.Spec
	sides []code.Side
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

// longRun is the number of nodes from which huge pages pay.
const longRun = 200

// sendRound has each node of a batch done once.
func (r *run) sendRound(ctx context.Context, b batch) error {
	b.spec.Engine, b.spec.Timeout, b.spec.Sandbox = cmp.Or(b.spec.Engine, r.request.Engine), r.request.Timeout, r.request.Sandbox
	b.spec.TraceLevel, b.spec.TraceSlow = r.request.TraceLevel, r.request.TraceSlow
	if b.lane == "" && b.spec.Engine == job.Puppet {
		b.lane = proto.Fallback
	}
	for _, side := range b.sides {
		b.spec.Sides = append(b.spec.Sides, side.Options)
	}
	r.standIn(&b.spec, b.sides[0])
	pool, traced, err := r.session.connect(ctx)
	if err != nil {
		return err
	}
	if r.session.own != nil && b.nodes.Len() >= longRun {
		worker.AskForHugePages()
	}
	var attributes []attribute.KeyValue
	if traced {
		attributes = spanAttributes(ctx, b.sides)
	} else if r.request.TraceLevel != job.TracePhases || r.request.TraceSlow > 0 {
		r.Note("--trace-level and --trace-slow do nothing without --trace FILE or OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	var meter Meter = noMeter{}
	if b.verb != "" {
		meter = r.session.config.Progress(b.verb, b.nodes.Len())
	}
	defer meter.Stop()
	handle := func(result *nodeResult) error {
		meter.Add(result.Err != nil)
		result.Err = r.advise(result.Err)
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
	err = pool.Run(ctx, &dispatch.Batch{
		Name: b.spec.Work, Attributes: attributes,
		Spec: job.Encode(&b.spec), Features: b.spec.Features(), Lane: b.lane, Jobs: jobs, Answer: r.site.answer,
		Handle: func(done *dispatch.Job, result *proto.Result) error {
			outcome := outcomeOf(result)
			job.Describe(done.Span(), outcome)
			return handle(&nodeResult{Outcome: outcome, name: done.Node, worker: result.Worker, files: result.Files})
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
		outcome.Err = outcome.Err.Coded(diag.PuppetNotGranted, "")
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
			PuppetMilliseconds: float64(result.PuppetCPU/time.Microsecond) / 1000,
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

// advise adds the caller's advice, and the place in the user's own code, to an error, which may be nil.
func (r *run) advise(failure *diag.Error) *diag.Error {
	return report.Ownership(r.opener.IsOwn).Failing(r.session.advise(failure), nil)
}

func (s *Session) advise(failure *diag.Error) *diag.Error {
	if advise := s.config.Advise; advise != nil && failure != nil {
		return advise(failure)
	}
	return failure
}

func someNodes(names []string) string { return report.List(names, 5) }

// jobFor returns a node's job, in the node's own environment wherever a side has several.
// Shared holds the batch's options for each side.
func jobFor(node *inventory.Node, sides []code.Side, shared []engine.Options) (*dispatch.Job, *diag.Error) {
	if node.Err != nil {
		return nil, node.Err
	}
	next, input := &dispatch.Job{Node: node.Name}, job.Input{Node: *node}
	for i, s := range sides {
		seen := node
		if i < len(sides)-1 {
			seen = node.OnOldSide()
		}
		if s.Environments != nil && seen.Err == nil {
			var failure *diag.Error
			if s, failure = s.Environments.Of(seen); failure != nil {
				return nil, failure
			}
			if input.Sides == nil {
				input.Sides = slices.Clone(shared)
			}
			input.Sides[i], input.Sides[i].StandIns = s.Options, shared[i].StandIns
		}
		next.Code = append(next.Code, s.Snapshot)
	}
	next.Input = job.Encode(&input)
	return next, nil
}
