package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

const (
	// exportPatience is all the time that a run may lose to a collector that takes nothing.
	exportPatience = 1800 * time.Millisecond
	// A request of maxUpload spans stays well below the 4 MB that gRPC servers take by default.
	maxUpload  = 4096
	maxWaiting = 16 * maxUpload
)

var errNoAnswer = errors.New("the collector does not answer")

// collectorClient returns the client that the OTEL_* variables ask for, or nil if they ask for none.
// Unlike the SDK's default it sends nothing unless they name an endpoint or an exporter.
func collectorClient() (otlptrace.Client, error) {
	otlp := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporters := os.Getenv("OTEL_TRACES_EXPORTER")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporters == "none", exporters == "" && otlp("ENDPOINT") == "":
		return nil, nil
	case exporters != "" && !slices.Contains(strings.Split(exporters, ","), "otlp"):
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and only otlp is supported", exporters)
	}
	switch protocol := otlp("PROTOCOL"); protocol {
	case "", "http/protobuf", "http/json":
		return otlptracehttp.NewClient(), nil
	case "grpc":
		return otlptracegrpc.NewClient(), nil
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q, and not grpc or http/protobuf", protocol)
	}
}

// An exporter uploads spans in the background. A collector that is slow holds up the run, so that
// no span is lost; one that is dead does so only until exportPatience is spent.
type exporter struct {
	client otlptrace.Client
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

func newExporter(client otlptrace.Client) (*exporter, error) {
	ctx, cancel := context.WithCancel(context.Background())
	if err := client.Start(ctx); err != nil {
		cancel()
		return nil, err
	}
	e := &exporter{client: client, cancel: cancel, done: make(chan struct{})}
	e.changed = sync.NewCond(&e.mu)
	go e.upload(ctx)
	return e, nil
}

func (e *exporter) add(groups []*tracepb.ResourceSpans) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.waitFor(func() bool { return e.unsent < maxWaiting }) {
		e.dropped += countSpans(groups)
		e.err = cmp.Or(e.err, errNoAnswer)
		return
	}
	for _, group := range groups {
		for _, scope := range group.ScopeSpans {
			for spans := range slices.Chunk(scope.Spans, maxUpload) {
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
		if e.lost >= exportPatience {
			return false
		}
		started, uploads := time.Now(), e.uploads
		timer := time.AfterFunc(exportPatience-e.lost, func() {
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
	for count := 0; len(e.waiting) > 0 && count < maxUpload; e.waiting = e.waiting[1:] {
		count += countSpans(e.waiting[:1])
		batch, e.waiting[0] = append(batch, e.waiting[0]), nil
	}
	return batch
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
