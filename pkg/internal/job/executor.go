// Package job gives the pool's jobs their meaning: it is what a worker does with one node.
//
// Each kind of work has a file of its own, which registers a function over a Job.
package job

import (
	"cmp"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"context"
	"time"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

// A work fills in the job's Outcome and Files. An error is a passing fault, and the job is tried again.
type work func(ctx context.Context, job *Job) error

var works = map[string]work{}

// Config is what an Executor may use.
type Config struct {
	Host       host.Host
	Puppets    *realpuppet.Pool // nil if real Puppet is not allowed
	CacheBytes int64
	// CollectGarbage, if set, is called between jobs, and now and then within a long one.
	CollectGarbage func()
}

// Executor does the jobs of a worker.
type Executor struct {
	config       Config
	files        *source.Cache
	environments *environments
	site         siteCaches
	deltas       deltas
	disguises    *lru.Cache[disguise, *snapshot.Snapshot]
	shown        *lru.Cache[statement, struct{}]
}

// New returns an executor. Half of its cache is for parsed files, and half for
// what each environment has resolved.
func New(config Config) *Executor {
	files := source.NewCache(config.CacheBytes / 2)
	disguises, _ := lru.New[disguise, *snapshot.Snapshot](maxDisguises)
	shown, _ := lru.New[statement, struct{}](maxStatements)
	return &Executor{config: config, disguises: disguises, shown: shown, site: newSiteCaches(), files: files, environments: newEnvironments(files, config.CacheBytes/2)}
}

// Job is one node's work in progress.
type Job struct {
	Spec *Spec
	Node *inventory.Node
	// Host is what the job's compiles may reach. A work may wrap it before it compiles.
	Host    host.Host
	Outcome Outcome
	// Detail, a pointer, becomes the outcome's once its secrets are hidden.
	Detail any
	Files  []proto.File

	task     *worker.Task
	executor *Executor
	machine  host.Host      // what Host was before anything wrapped it
	scratch  *local.Scratch // the node's vardir, or nil if it has the real one
	reroute  bool
	shared   []sharedCompile
	borrowed [][]byte // buffers, which other jobs get once this one has ended

	secrets     *secret.Watch // nil if values are shown
	gate        *queryGate
	witness     *witness
	logs        []*stepLog
	logsSteps   bool // though it makes no spans
	hasMasked   bool
	afterHiding []func()
}

// Execute implements worker.Executor.
func (e *Executor) Execute(ctx context.Context, task *worker.Task) (output worker.Output, err error) {
	switch collect := e.config.CollectGarbage; {
	case collect == nil:
	case slices.Contains(task.Features, ServeWork):
		// An agent is waiting, and a collection takes longer than many compiles.
		defer func() { go collect() }()
	default:
		collect()
		ctx = budget.Pausing(ctx, collect)
	}
	interrupted := budget.Guard(ctx, func(ctx context.Context) { output, err = e.execute(ctx, task) })
	return output, cmp.Or(interrupted, err)
}

func (e *Executor) execute(ctx context.Context, task *worker.Task) (worker.Output, error) {
	started := time.Now()
	job := &Job{Host: e.config.Host, Outcome: Outcome{Engine: Native}, task: task, executor: e}
	if job.Outcome.Err = job.read(); job.Outcome.Err == nil {
		end := job.useStandIns()
		err := job.workInSecret(ctx)
		end()
		if err != nil {
			return worker.Output{}, err
		}
	}
	job.Outcome.Elapsed = time.Since(started)
	output := worker.Output{Outcome: Encode(&job.Outcome), Files: job.Files, Reroute: job.reroute}
	job.returnBuffers()
	return output, nil
}

func (j *Job) read() *diag.Error {
	input, err := Decode[Input](j.task.Input)
	j.Node = &input.Node
	if err == nil {
		j.Spec, err = Decode[Spec](j.task.Spec)
	}
	if err == nil && input.Sides != nil {
		j.Spec.Sides = input.Sides
	}
	switch {
	case err != nil:
		return diag.Errorf(diag.Internal, "the worker cannot read the job: %v", err)
	case works[j.Spec.Work] == nil || len(j.Spec.Sides) == 0 || len(j.Spec.Sides) != len(j.task.Code):
		return diag.Errorf(diag.Internal, "the worker does not know how to do %q with %d snapshots", j.Spec.Work, len(j.task.Code))
	case j.Spec.Sandbox:
		j.Host = local.Sandbox()
	}
	j.machine = j.Host
	if j.Spec.Site != nil && j.Spec.Site.PuppetDB {
		j.Host = puppetDBHost{j.Host, j}
		if j.Spec.Sandbox {
			j.gate = &queryGate{asked: map[Question]bool{}}
		}
	}
	return nil
}

// Caches implements worker.Executor.
func (e *Executor) Caches() []proto.CacheStats {
	files := e.files.Stats()
	return []proto.CacheStats{
		{Name: "files", Bytes: files.Bytes, Hits: uint64(files.Hits), Misses: uint64(files.Misses)},
		e.environments.stats(),
	}
}
