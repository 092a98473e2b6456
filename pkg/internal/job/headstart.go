package job

import (
	"context"
	"io/fs"
	"runtime"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/internal/awake"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/secret"
)

// A headStart is a compile that begins on another core, before its turn in the job. That is worth it while the
// code is cold. It shares nothing of the job's, and stops at its first question to the host until its turn has come.
// So the world sees the job's compiles one after the other, and one that turns out needless has done nothing.
type headStart struct {
	host       waitingHost
	secrets    *secret.Watch // or nil
	startClock func()
	cancel     context.CancelFunc

	running sync.WaitGroup
	result  *engine.Result
	crash   any
}

// giveHeadStart returns nil if it cannot. Otherwise the result goes into the side when that is compiled, and must be dropped in the end.
func (j *Job) giveHeadStart(ctx context.Context, side Side) *headStart {
	// Two compiles at once would muddle a trace.
	if runtime.GOMAXPROCS(0) < 2 || j.Spec.Engine == Puppet || j.secrets.Shape() != 0 || trace.SpanFromContext(ctx).IsRecording() {
		return nil
	}
	environment, err := j.executor.environments.get(side.Code, &side.Options)
	node, failure := parseNode(&side)
	if err != nil || failure != nil {
		return nil // it will be reported in its turn
	}
	h := &headStart{host: waitingHost{machine: j.machine, turn: make(chan struct{})}}
	if j.secrets != nil {
		h.secrets = &secret.Watch{}
	}
	ctx, h.startClock, h.cancel = awake.WithLaterTimeout(ctx, j.Spec.Timeout)
	side.Run.Host, side.Run.Secrets = &h.host, h.secrets
	h.running.Go(func() {
		defer func() { h.crash = recover() }()
		h.result = environment.Compile(ctx, node, side.Run)
	})
	return h
}

// finish gives the compile its turn, with the host and the secrets of a run.
func (h *headStart) finish(run *engine.Run) *engine.Result {
	h.startClock()
	h.proceed(run.Host)
	if h.crash != nil {
		panic(h.crash)
	}
	run.Secrets.Join(h.secrets)
	return h.result
}

// drop ends the compile, unless it has had its turn. The head start may be nil.
func (h *headStart) drop() {
	if h == nil {
		return
	}
	h.cancel()
	if h.host.own == nil {
		h.proceed(host.None{})
	}
}

func (h *headStart) proceed(with host.Host) {
	h.host.own = with
	close(h.host.turn)
	h.running.Wait()
}

// waitingHost answers only once its turn has come. Variables are exempt: no code can change one, and most compiles ask for some.
type waitingHost struct {
	machine, own host.Host
	turn         chan struct{}
}

func (w *waitingHost) wait() host.Host {
	<-w.turn
	return w.own
}

func (w *waitingHost) Getenv(name string) (string, bool, error)   { return w.machine.Getenv(name) }
func (w *waitingHost) Stat(path string) (fs.FileInfo, error)      { return w.wait().Stat(path) }
func (w *waitingHost) ReadFile(path string) ([]byte, error)       { return w.wait().ReadFile(path) }
func (w *waitingHost) ReadDir(path string) ([]fs.DirEntry, error) { return w.wait().ReadDir(path) }
func (w *waitingHost) Change(change host.Change) error            { return w.wait().Change(change) }
func (w *waitingHost) ReadKey(path string) ([]byte, error)        { return w.wait().ReadKey(path) }
func (w *waitingHost) Now() time.Time                             { return w.wait().Now() }
func (w *waitingHost) Random(buffer []byte)                       { w.wait().Random(buffer) }

func (w *waitingHost) Run(ctx context.Context, command host.Command) (host.Output, error) {
	return w.wait().Run(ctx, command)
}

func (w *waitingHost) Resolve(ctx context.Context, record host.Record, name string) ([]string, error) {
	return w.wait().Resolve(ctx, record, name)
}

func (w *waitingHost) Query(ctx context.Context, query string) ([]byte, error) {
	return w.wait().Query(ctx, query)
}

func (w *waitingHost) Exports(ctx context.Context, typeName, exceptNode string) (*host.ExportList, error) {
	return w.wait().Exports(ctx, typeName, exceptNode)
}
