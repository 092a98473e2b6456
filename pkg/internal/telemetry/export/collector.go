package export

import (
	"cmp"
	"context"
	"errors"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
)

const (
	// absentPatience is all the time that a run may lose to a collector that takes no connection.
	absentPatience = 1800 * time.Millisecond
	// A request of maxUpload spans stays well below the 4 MB that gRPC servers take by default.
	maxUpload  = 4096
	maxWaiting = 16 * maxUpload
)

var errNoAnswer = errors.New("the collector does not answer")

// An exporter uploads spans in the background. A collector that is slow holds up the run, so that
// no span is lost. One that takes nothing does so only until the patience is spent.
// A live exporter holds up nothing, and drops what it has no room for.
type exporter struct {
	settings
	live   bool
	client otlptrace.Client
	// absent says that the last try made no connection.
	absent atomic.Bool
	cancel context.CancelFunc
	done   chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	waiting []*tracepb.ResourceSpans
	// unsent counts the spans that wait or are on their way.
	unsent, dropped int
	// lost is the time spent in waiting since the last upload that succeeded.
	lost    time.Duration
	uploads int
	err     error
	closing bool
}

func newExporter(wanted settings, live bool) (*exporter, error) {
	ctx, cancel := context.WithCancel(context.Background())
	e := &exporter{settings: wanted, live: live, cancel: cancel, done: make(chan struct{})}
	e.client, e.changed = e.newClient(), sync.NewCond(&e.mu)
	if err := e.client.Start(ctx); err != nil {
		cancel()
		return nil, err
	}
	go e.upload(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		ConnectDone: func(_, _ string, err error) { e.absent.Store(err != nil) },
		GotConn:     func(httptrace.GotConnInfo) { e.absent.Store(false) },
	}))
	return e, nil
}

func (e *exporter) newClient() otlptrace.Client {
	// The default first pause would take half of the timeout.
	retry := otlptracehttp.RetryConfig{Enabled: true, InitialInterval: 200 * time.Millisecond, MaxInterval: 2 * time.Second}
	encoding := otlptracehttp.EncodingProtobuf
	switch e.protocol {
	case "grpc":
		return otlptracegrpc.NewClient(otlptracegrpc.WithTimeout(e.timeout), otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig(retry)),
			otlptracegrpc.WithDialOption(grpc.WithUnaryInterceptor(e.watchCall)))
	case "http/json":
		encoding = otlptracehttp.EncodingJSON
	}
	return otlptracehttp.NewClient(otlptracehttp.WithTimeout(e.timeout), otlptracehttp.WithRetry(retry), otlptracehttp.WithEncoding(encoding))
}

// watchCall learns whether a call of gRPC had a connection.
func (e *exporter) watchCall(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
	e.absent.Store(conn.GetState() == connectivity.TransientFailure)
	return call(ctx, method, request, reply, conn, options...)
}

// patience is how long to wait for an upload to succeed. One that is merely slow ends within its timeout.
func (e *exporter) patience() time.Duration {
	if e.absent.Load() {
		return absentPatience
	}
	return e.timeout + e.timeout/10
}

func (e *exporter) add(groups []*tracepb.ResourceSpans) {
	e.mu.Lock()
	defer e.mu.Unlock()
	hasRoom := func() bool { return e.unsent < maxWaiting }
	if e.live && !hasRoom() || !e.waitFor(hasRoom) {
		e.dropped += countSpans(groups)
		e.err = cmp.Or(e.err, errNoAnswer)
		return
	}
	for _, group := range groups {
		for _, scope := range group.ScopeSpans {
			for spans := range slices.Chunk(scope.Spans, e.batch) {
				e.waiting = append(e.waiting, &tracepb.ResourceSpans{
					Resource: group.Resource, ScopeSpans: []*tracepb.ScopeSpans{{Scope: scope.Scope, Spans: spans}},
				})
				e.unsent += len(spans)
			}
		}
	}
	e.changed.Broadcast()
}

// waitFor waits, with the lock held, until ready or out of patience.
func (e *exporter) waitFor(ready func() bool) bool {
	for !ready() {
		left := e.patience() - e.lost
		if left <= 0 {
			return false
		}
		started, uploads := time.Now(), e.uploads
		timer := time.AfterFunc(min(left, absentPatience), func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.changed.Broadcast()
		})
		e.changed.Wait()
		timer.Stop()
		if e.uploads == uploads {
			e.lost += time.Since(started)
		}
	}
	return true
}

func (e *exporter) upload(ctx context.Context) {
	defer close(e.done)
	for {
		batch := e.take()
		if batch == nil {
			return
		}
		err := e.client.UploadTraces(ctx, batch)
		e.mu.Lock()
		e.unsent -= countSpans(batch)
		if err == nil {
			e.lost, e.uploads = 0, e.uploads+1
		} else {
			e.dropped += countSpans(batch)
			e.err = cmp.Or(e.err, withoutURL(err))
		}
		e.changed.Broadcast()
		e.mu.Unlock()
	}
}

func (e *exporter) take() []*tracepb.ResourceSpans {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.waiting) == 0 && !e.closing {
		e.changed.Wait()
	}
	var batch []*tracepb.ResourceSpans
	for count := 0; len(e.waiting) > 0 && count+countSpans(e.waiting[:1]) <= e.batch; e.waiting = e.waiting[1:] {
		count += countSpans(e.waiting[:1])
		batch, e.waiting[0] = append(batch, e.waiting[0]), nil
	}
	return batch
}

// losses returns how many spans have been dropped, and the first cause.
func (e *exporter) losses() (dropped int, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.dropped, e.err
}

func (e *exporter) close() (dropped int, err error) {
	e.mu.Lock()
	if !e.waitFor(func() bool { return e.unsent == 0 }) {
		e.err = cmp.Or(e.err, errNoAnswer)
	}
	dropped, err = e.dropped+e.unsent, e.err
	e.waiting, e.closing = nil, true
	e.changed.Broadcast()
	e.mu.Unlock()
	e.cancel()
	<-e.done
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	// All is sent or counted by now.
	_ = e.client.Stop(ctx)
	return dropped, err
}

// withoutURL keeps the endpoint, which may hold a token, out of an error.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	words := strings.Fields(err.Error())
	for i, word := range words {
		if strings.Contains(word, "://") {
			words[i] = "the collector"
		}
	}
	return errors.New(strings.Join(words, " "))
}

func countSpans(groups []*tracepb.ResourceSpans) (count int) {
	for _, group := range groups {
		for _, scope := range group.ScopeSpans {
			count += len(scope.Spans)
		}
	}
	return count
}
