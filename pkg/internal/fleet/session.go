// Package fleet does a job for every node of a fleet, and sums the results up in a report.
//
// A Session owns what outlives a run: the pool, the tracer and real Puppet. Each of its
// methods makes one run, which opens the code and the nodes and sends batches to the pool.
// A method that returns both a report and an error has finished, but could not write a file.
//
// Requests mirror the documented options, and errors name a field by its option.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/embedded"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/internal/report/output"
	"troupe/pkg/internal/telemetry/export"
)

// DefaultPuppetJobs is the most Puppet processes that start unasked: each takes some 300 MB.
const DefaultPuppetJobs = 4

// Config says where nodes are compiled, and how the caller is kept informed. The zero
// Config is a quiet pool inside this process.
type Config struct {
	// Server is a pool's. Without a URL the session has a worker of its own, of this Capacity.
	Server   queue.Options
	Wait     time.Duration
	Capacity job.Capacity
	// LongestCompile is the longest Timeout that a request will have, if that is over some minutes.
	LongestCompile time.Duration
	// TraceFile receives spans, as does the endpoint that the OTEL_* variables name.
	TraceFile string
	// LiveTrace is for a server: spans leave as they end, and never hold up a request.
	LiveTrace bool
	Product   string

	// The rest are optional, and are called from any goroutine.
	Log func(message string)
	// Progress starts a meter for so many nodes, or -1 if that is not known.
	Progress func(verb string, nodes int) Meter
	// Advise returns a node's error with what the caller's users can do about it.
	Advise func(*diag.Error) *diag.Error
}

// Meter shows how far a batch has come.
type Meter interface {
	Add(failed bool)
	Stop()
}

type noMeter struct{}

func (noMeter) Add(bool) {}
func (noMeter) Stop()    {}

// A Session makes any number of runs, one after another or at the same time.
type Session struct {
	config  Config
	puppets *realpuppet.Pool // those of the embedded worker, if there is one
	keys    code.Keys        // of all the runs, as they share the pool's uploads

	mu     sync.Mutex
	pool   *dispatch.Pool // nil until the first batch, so that bad input needs no server
	tracer *export.Tracer
	own    *job.Executor // the embedded worker's, or nil
}

// Open checks the config. Nothing starts until a run needs it. The caller must close the session.
func Open(config Config) (*Session, error) {
	if err := config.Capacity.Check(); err != nil {
		return nil, err
	}
	if config.Log == nil {
		config.Log = func(string) {}
	}
	if config.Progress == nil {
		config.Progress = func(string, int) Meter { return noMeter{} }
	}
	s := &Session{config: config}
	if err := s.claim("--trace", config.TraceFile, output.Trace); err != nil {
		return nil, err
	}
	if size := config.Capacity; config.Server.URL == "" {
		size.PuppetJobs = cmp.Or(size.PuppetJobs, min(size.Slots(), DefaultPuppetJobs))
		s.puppets = size.Puppets()
		worker.PaceGC(size.Slots()) // or Go would collect ten times while the code is opened
	}
	return s, nil
}

// connect joins the pool, or starts one, unless that is done. It reports whether spans are recorded.
func (s *Session) connect(ctx context.Context) (pool *dispatch.Pool, traced bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pool != nil {
		return s.pool, s.tracer != nil, nil
	}
	if s.tracer == nil {
		if s.tracer, err = export.Open(ctx, export.Config{File: s.config.TraceFile, Product: s.config.Product, Live: s.config.LiveTrace, Warn: s.config.Log}); err != nil {
			return nil, false, err
		}
	}
	config := dispatch.Config{
		Server: s.config.Server, Wait: s.config.Wait, Product: s.config.Product, Notify: s.config.Log, Tracer: s.tracer, Secret: s.keys.Has,
	}
	if config.Server.URL != "" {
		s.pool, err = dispatch.Connect(ctx, config)
	} else {
		own := s.config.Capacity.Worker(local.User(), s.puppets, s.config.Product)
		// A job may hold several compiles, and the start of a Puppet.
		own.Name, own.JobTimeout = "embedded", worker.DefaultJobTimeout+4*min(max(s.config.LongestCompile, 0), 24*time.Hour)
		s.own, _ = own.Executor.(*job.Executor)
		s.pool, err = embedded.Start(config, own)
	}
	return s.pool, s.tracer != nil, err
}

// Close stops all that the session started, and writes the last spans. No run may be under way.
// The notes belong in the last report.
func (s *Session) Close() (notes []string, err error) {
	if s.pool != nil {
		s.pool.Close()
	}
	if s.puppets != nil {
		s.puppets.Close()
	}
	spans := s.tracer.Close()
	if spans.ExportErr != nil {
		s.config.Log(fmt.Sprintf("cannot send spans to the collector: %v", spans.ExportErr))
	}
	if spans.Dropped > 0 {
		notes = []string{fmt.Sprintf("%d of %d spans were dropped", spans.Dropped, spans.Spans)}
	}
	return notes, spans.FileErr
}
