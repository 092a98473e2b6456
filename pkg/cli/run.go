package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/render"
	"troupe/pkg/internal/telemetry"
)

// defaultPuppetJobs is the most Puppet processes that start unasked: each takes some 300 MB.
const defaultPuppetJobs = 4

// runFlags say where and how nodes are compiled, and how the run is reported.
type runFlags struct {
	engine   job.Engine
	sandbox  bool
	timeout  time.Duration
	server   serverFlags
	worker   workerFlags
	standIns standInFlags

	report, trace string
	traceLevel    job.TraceLevel
	traceSlow     time.Duration
	quiet         bool
}

// define declares the flags. It ends within the group "Output", where a command may add its own.
func (r *runFlags) define(f *flagSet) {
	r.standIns.define(f)

	f.group("Compiling")
	r.engine = job.Auto
	choice(f, &r.engine, "engine", "auto sends declined nodes to real Puppet, and native fails them", job.Auto, job.Native, job.Puppet)
	f.BoolVar(&r.sandbox, "sandbox", false, "for code that is not trusted: no other files, commands, variables, DNS or real Puppet")
	f.DurationVar(&r.timeout, "timeout", time.Minute, "how long one compile may take")
	r.worker.define(f, fmt.Sprintf("run `N` processes of real Puppet at most (default --jobs, up to %d)", defaultPuppetJobs))
	f.configurable()

	r.server.define(f, "use the workers at this NATS `URL`, not one of its own")
	r.server.defineWait(f, dispatch.DefaultWait, "a server, or a worker that fits,")

	f.group("Output")
	r.report = "text"
	choice(f, &r.report, "report", "what goes to standard output", render.Formats()...)
	f.StringVar(&r.trace, "trace", "", "write spans to this `FILE`, as OTLP JSON lines")
	r.traceLevel = job.TracePhases
	choice(f, &r.traceLevel, "trace-level", "which steps of a compile become spans", job.TracePhases, job.TraceClasses, job.TraceAll)
	f.DurationVar(&r.traceSlow, "trace-slow", 0, "compile the nodes that take longer than this again, with all their spans")
	f.BoolVar(&r.quiet, "quiet", false, "show no progress")
	f.mark(writesPath, "trace")
}

// run is a command's use of a pool: any number of batches, then one report.
type run struct {
	*session
	report.Collector
	flags    *runFlags
	site     site
	standIns standInState

	pool    *dispatch.Pool   // nil until the first batch
	puppets *realpuppet.Pool // those of the embedded worker, if it may have any
	tracer  *telemetry.Tracer
	keys    sync.Map // the paths of eyaml keys
	meter   atomic.Pointer[render.Meter]
}

// newRun checks the flags. The caller must close the run.
func (s *session) newRun(flags *runFlags) (*run, error) {
	switch {
	case flags.timeout <= 0:
		return nil, errors.New("--timeout must be positive")
	case flags.traceSlow < 0:
		return nil, errors.New("--trace-slow cannot be negative")
	case flags.sandbox && flags.engine == job.Puppet:
		return nil, errors.New("--sandbox rules out --engine puppet: real Puppet has no sandbox")
	}
	r := &run{session: s, flags: flags}
	if flags.server.URL == "" && !flags.sandbox {
		r.puppets = flags.worker.puppets(cmp.Or(flags.worker.puppetJobs, min(flags.worker.slots(), defaultPuppetJobs)))
	}
	return r, errors.Join(flags.worker.check(), r.readRecording())
}

// connect joins the pool, or starts one, unless that is done.
func (r *run) connect(ctx context.Context) (err error) {
	if r.pool != nil {
		return nil
	}
	if r.tracer, err = telemetry.Open(ctx, telemetry.Config{File: r.flags.trace, Product: productVersion()}); err != nil {
		return err
	}
	if r.tracer == nil && (r.flags.traceLevel != job.TracePhases || r.flags.traceSlow > 0) {
		r.Note("--trace-level and --trace-slow do nothing without --trace FILE or OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	config, err := r.flags.server.dispatcher(r.log)
	if err != nil {
		return err
	}
	config.Tracer, config.Secret = r.tracer, r.isKey
	if config.Server.URL != "" {
		r.pool, err = dispatch.Connect(ctx, config)
		return err
	}
	embedded := r.flags.worker.config(local.User(), r.puppets)
	// A job may hold several compiles, and the start of a Puppet.
	embedded.Name, embedded.JobTimeout = "embedded", worker.DefaultJobTimeout+min(r.flags.timeout, 24*time.Hour)*4
	r.pool, err = dispatch.Embed(config, embedded)
	return err
}

// log writes a line to stderr. It may be called from any goroutine.
func (r *run) log(message string) {
	line := r.program + ": " + report.Printable(message)
	if meter := r.meter.Load(); meter != nil {
		meter.Print(line)
	} else {
		fmt.Fprintln(r.stderr, line)
	}
}

// close stops all that the run started. It may be called again.
func (r *run) close() error {
	if r.pool != nil {
		r.pool.Close()
		r.pool = nil
	}
	if r.site.puppetDB != nil {
		r.site.puppetDB.Close()
	}
	if r.puppets != nil {
		r.puppets.Close()
	}
	if r.tracer == nil {
		return nil
	}
	spans := r.tracer.Close()
	r.tracer = nil
	if spans.ExportErr != nil {
		r.log(fmt.Sprintf("cannot send spans to the collector: %v", spans.ExportErr))
	}
	if spans.Dropped > 0 {
		r.Note(fmt.Sprintf("%d of %d spans were dropped", spans.Dropped, spans.Spans))
	}
	return spans.FileErr
}

// finish closes the run and writes its report, to which complete may add. It
// returns the body's error: complete says whether anything failed.
func (r *run) finish(complete func(*report.Report) (failed bool)) error {
	closeErr := errors.Join(r.close(), r.saveRecording())
	summary := r.Report(r.command.name)
	collectBeforeReport(len(summary.Nodes))
	summary.Seconds = time.Since(r.started).Round(time.Millisecond).Seconds()
	failed := complete(summary)
	r.describeStandIns(summary)
	if err := render.Write(summary, r.stdout, r.flags.report, r.style()); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	if closeErr == nil && failed {
		return exitFailed
	}
	return closeErr
}
