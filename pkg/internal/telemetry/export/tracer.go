// Package export writes a dispatcher's spans to a file, and sends them to an OTLP endpoint. No other package links gRPC.
package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"troupe/pkg/internal/telemetry"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	protobuf "google.golang.org/protobuf/proto"
)

// Config says where spans go, beside the collector that the OTEL_* variables name.
type Config struct {
	// File receives OTLP JSON lines.
	File string
	// Product is the release of troupe.
	Product string
	// Live is for a server. Its spans leave within a second or so, and are dropped where they would hold it up.
	Live bool
	// Warn, if set, is told of variables that are ignored, and of the spans that a live tracer drops.
	Warn func(string)
}

// A Summary accounts for a run's spans.
type Summary struct {
	// Spans counts those recorded. Dropped counts those beyond a job's limit, and those that did
	// not reach the collector.
	Spans, Dropped int
	// ExportErr is the collector's first failure. It should not fail the run.
	ExportErr error
	// FileErr says that the file is incomplete.
	FileErr error
}

// A Tracer makes a dispatcher's spans and passes on its workers'. A nil Tracer is one that is off.
type Tracer struct {
	tracer   trace.Tracer
	exporter *exporter
	stopLive func() // or nil

	mu      sync.Mutex
	file    *os.File
	writer  *bufio.Writer
	line    jsonLine
	ended   []sdktrace.ReadOnlySpan
	summary Summary
}

// ownBatch is how many of the dispatcher's own spans share a line or a request.
const ownBatch = 256

// Open returns nil if spans have nowhere to go.
func Open(ctx context.Context, config Config) (*Tracer, error) {
	if config.Warn == nil {
		config.Warn = func(string) {}
	}
	collector := readSettings(config.Warn)
	if collector == nil && config.File == "" {
		return nil, nil
	}
	t := &Tracer{}
	if config.File != "" {
		var err error
		if t.file, err = os.OpenFile(config.File, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return nil, fmt.Errorf("cannot write the trace: %w", err)
		}
		t.writer = bufio.NewWriterSize(t.file, 64<<10)
	}
	if collector != nil {
		t.exporter, t.summary.ExportErr = newExporter(*collector, config.Live)
	}
	// Attributes that cannot be read are left out, and the rest still serve.
	source, _ := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "troupe-dispatcher"), attribute.String("service.version", config.Product),
	), resource.WithFromEnv())
	options := []sdktrace.TracerProviderOption{sdktrace.WithResource(source), sdktrace.WithSpanProcessor(telemetry.OnEnd(t.keep))}
	if config.File != "" {
		// Who asks for a file wants it whole, whatever the pipeline's own trace samples.
		options = append(options, sdktrace.WithSampler(sdktrace.AlwaysSample()))
	}
	t.tracer = sdktrace.NewTracerProvider(options...).Tracer(telemetry.Scope)
	if config.Live {
		t.stopLive = t.keepFlushing(config.Warn)
	}
	return t, nil
}

const (
	flushEvery = time.Second
	warnEvery  = time.Minute
)

// keepFlushing does, for a tracer that may never be closed, what Close would.
func (t *Tracer) keepFlushing(warn func(string)) (stop func()) {
	if t.summary.ExportErr != nil {
		warn(fmt.Sprintf("cannot send spans to the collector: %v", t.summary.ExportErr))
	}
	ticks, stopped := time.NewTicker(flushEvery), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer ticks.Stop()
		for told, next := 0, time.Now(); ; {
			select {
			case <-stopped:
				return
			case <-ticks.C:
			}
			if dropped, err := t.flush(); dropped > told && time.Now().After(next) {
				warn(fmt.Sprintf("%d spans did not reach the collector: %v", dropped-told, err))
				told, next = dropped, time.Now().Add(warnEvery)
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		running.Wait()
	})
}

// flush returns what has not reached the collector so far.
func (t *Tracer) flush() (dropped int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.ended) > 0 {
		t.flushOwn()
	}
	if t.writer != nil {
		_ = t.writer.Flush() // the writer keeps its error for Close
	}
	if t.exporter == nil {
		return 0, nil
	}
	return t.exporter.losses()
}

// StartBatch begins the span of a batch, below the span in ctx or else the one in TRACEPARENT.
func (t *Tracer) StartBatch(ctx context.Context, name string, attributes ...attribute.KeyValue) trace.Span {
	if t == nil {
		return trace.SpanFromContext(context.Background())
	}
	if !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = telemetry.WithParent(ctx, os.Getenv("TRACEPARENT"), os.Getenv("TRACESTATE"))
	}
	_, span := t.tracer.Start(ctx, name, trace.WithAttributes(attributes...))
	return span
}

// StartNode begins a node's span: below its batch's if it is nested, and else a trace of its own with a link to that.
func (t *Tracer) StartNode(batch trace.Span, nested bool, name string, attributes ...attribute.KeyValue) trace.Span {
	parent, options := context.Background(), []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindProducer), trace.WithAttributes(attributes...)}
	if nested {
		parent = trace.ContextWithSpan(parent, batch)
	} else {
		options = append(options, trace.WithLinks(trace.Link{SpanContext: batch.SpanContext()}))
	}
	_, span := t.tracer.Start(parent, name, options...)
	return span
}

// StartRequest begins the trace of a request that a server answers.
func (t *Tracer) StartRequest(ctx context.Context, name string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	if t == nil {
		return ctx, trace.SpanFromContext(context.Background())
	}
	return t.tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(attributes...))
}

func (t *Tracer) keep(span sdktrace.ReadOnlySpan) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended = append(t.ended, span); len(t.ended) >= ownBatch {
		t.flushOwn()
	}
}

func (t *Tracer) flushOwn() {
	t.emit(telemetry.Encode(t.ended))
	t.ended = nil
}

// Forward passes on what a Recording returned.
func (t *Tracer) Forward(encoded []byte, dropped int) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emit(encoded, dropped)
}

func (t *Tracer) emit(encoded []byte, dropped int) {
	spans, err := t.deliver(encoded)
	if err != nil {
		spans, dropped = 0, dropped+1
	}
	t.summary.Spans += spans + dropped
	t.summary.Dropped += dropped
}

func (t *Tracer) deliver(encoded []byte) (spans int, err error) {
	if len(encoded) == 0 {
		return 0, nil
	}
	if t.writer != nil {
		if err := t.line.set(encoded); err != nil {
			return 0, err
		}
		// The writer keeps its error until Flush.
		_, _ = t.writer.Write(t.line.text)
		if t.exporter == nil {
			return t.line.spans, nil
		}
	}
	var data tracepb.TracesData
	if err := protobuf.Unmarshal(encoded, &data); err != nil {
		return 0, err
	}
	spans = countSpans(data.ResourceSpans)
	if t.exporter != nil {
		t.exporter.add(data.ResourceSpans)
	}
	return spans, nil
}

// Close sends what is left.
func (t *Tracer) Close() Summary {
	if t == nil {
		return Summary{}
	}
	if t.stopLive != nil {
		t.stopLive()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flushOwn()
	if t.writer != nil {
		if err := cmp.Or(t.writer.Flush(), t.file.Close()); err != nil {
			t.summary.FileErr = fmt.Errorf("cannot write the trace: %w", err)
		}
	}
	if t.exporter != nil {
		dropped, err := t.exporter.close()
		t.summary.Dropped += dropped
		t.summary.ExportErr = err
	} else if t.summary.ExportErr != nil {
		t.summary.Dropped = t.summary.Spans
	}
	t.writer, t.exporter = nil, nil
	return t.summary
}
