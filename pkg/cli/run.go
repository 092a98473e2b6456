package cli

import (
	"errors"
	"fmt"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/render"
)

// runner holds the flags that say where a run takes place and how it is shown, and makes the run.
type runner struct {
	config  fleet.Config
	reports reports
	quiet   bool
}

// define declares the flags of a command that compiles. It ends within the group "Output", where a command may add its own.
func (r *runner) define(f *command.Flags, request *fleet.Request) {
	defineStandIns(f, request)

	f.Group("Compiling")
	f.BoolVar(&request.Sandbox, "sandbox", false, "for code that is not trusted: no other files, commands, variables, DNS or real Puppet")
	r.defineCompiling(f, request)

	f.Group("Output")
	r.defineReport(f)
	f.BoolVar(&request.ShowValues, "show-values", false, "show what depends on a secret, Sensitive values too")
	f.Mark(command.Privileged, "show-values")
	r.defineTracing(f, request)
}

func (r *runner) defineCompiling(f *command.Flags, request *fleet.Request) {
	command.Choice(f, &request.Engine, "engine", "auto sends declined nodes to real Puppet, and native fails them", job.Auto, job.Native, job.Puppet)
	f.DurationVar(&request.Timeout, "timeout", request.Timeout, "how long one compile may take")
	f.Capacity(&r.config.Capacity, fmt.Sprintf("run `N` processes of real Puppet at most (default --jobs, up to %d)", fleet.DefaultPuppetJobs))
	f.FindsConfig()

	f.Server(&r.config.Server, "use the workers at this NATS `URL`, not one of its own")
	defineWait(f, &r.config.Wait, dispatch.DefaultWait, "a server, or a worker that fits,")
}

func (r *runner) defineTracing(f *command.Flags, request *fleet.Request) {
	f.StringVar(&r.config.TraceFile, "trace", "", "write spans to this `FILE`, as OTLP JSON lines")
	command.Choice(f, &request.TraceLevel, "trace-level", "which steps of a compile become spans", job.TracePhases, job.TraceClasses, job.TraceAll)
	f.DurationVar(&request.TraceSlow, "trace-slow", 0, "compile the nodes that take longer than this again, with all their spans")
	f.Mark(command.WritesPath, "trace")
}

func (r *runner) defineReport(f *command.Flags) {
	r.reports.format = "text"
	f.Var(&r.reports, "report", "write the report as "+strings.Join(render.Formats(), ", ")+", to standard output or to a file; repeatable")
	f.Mark(command.WritesPath|command.PairPath, "report")
	f.BoolVar(&r.quiet, "quiet", false, "show no progress")
}

func defineOut(f *command.Flags, out *fleet.Out) {
	out.Format, out.ErrorText = catalog.Msgpack, render.ErrorFile
	f.StringVar(&out.Folder, "out", "", "keep each node's catalog, or its error, in this `DIR`")
	command.Choice(f, &out.Format, "format", "the format of the catalogs", catalog.Msgpack, catalog.JSON)
	f.Mark(command.WritesPath, "out")
}

func (r *runner) open(request *fleet.Request, log func(string)) (*fleet.Session, error) {
	config := r.config
	config.Server, config.Product, config.LongestCompile = command.WithNATSVariables(config.Server), command.Product(), request.Timeout
	config.Log, config.Advise = log, withHint
	return fleet.Open(config)
}

// run has a session do the work of a request, and writes the report. Its error is the command's.
func (r *runner) run(call *command.Call, request *fleet.Request, work func(*fleet.Session) (*report.Report, error)) error {
	if err := r.reports.prepare(call.Flags.Written("report")...); err != nil {
		return err
	}
	screen := &screen{call: call}
	if !r.quiet {
		r.config.Progress = screen.startMeter
	}
	session, err := r.open(request, screen.log)
	if err != nil {
		return err
	}
	summary, err := work(session)
	notes, closeErr := session.Close()
	if summary == nil {
		return err
	}
	summary.Notes = append(summary.Notes, notes...)
	err = errors.Join(r.reports.write(summary, call.Stdout), err, closeErr)
	if err == nil && summary.Fails() {
		return command.ExitFailed
	}
	return err
}
