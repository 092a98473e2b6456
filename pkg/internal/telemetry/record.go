// Package telemetry records spans, which a worker sends back with its result.
package telemetry

import (
	"context"
	"strings"
	"sync"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	protobuf "google.golang.org/protobuf/proto"
)

// Scope is the instrumentation scope of every span.
const Scope = "troupe"

// maxJobSpans bounds the memory of one job's trace. Spans beyond it are counted.
const maxJobSpans = 200_000

// Start begins a child of the span in ctx. If there is none, it costs no allocation.
func Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, parent
	}
	return parent.TracerProvider().Tracer(Scope).Start(ctx, name, options...)
}

// Traceparent returns the W3C trace context of a span, or "" if the span is not recorded.
func Traceparent(span trace.Span) string {
	if !span.IsRecording() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), span), carrier)
	return carrier["traceparent"]
}

// WithParent returns a context below a W3C trace context.
func WithParent(ctx context.Context, traceparent, tracestate string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent, "tracestate": tracestate})
}

// WorkerResource describes a worker, as the source of spans. OTEL_RESOURCE_ATTRIBUTES and OTEL_SERVICE_NAME win.
func WorkerResource(name, product string) *resource.Resource {
	own := resource.NewSchemaless(
		attribute.String("service.name", "troupe-worker"),
		attribute.String("service.instance.id", name),
		attribute.String("service.version", product))
	merged, _ := resource.Merge(own, resource.Environment()) // only schemas can conflict
	return merged
}

// A Recording keeps the spans of one job, to be sent with its result.
type Recording struct {
	root trace.Span

	mu      sync.Mutex
	spans   []sdktrace.ReadOnlySpan
	dropped int
}

// Record begins a job's span, as a child of traceparent. Every span started below the returned
// context belongs to the recording.
func Record(ctx context.Context, source *resource.Resource, traceparent, name string, options ...trace.SpanStartOption) (context.Context, *Recording) {
	r := &Recording{}
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(source), sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithSpanProcessor(OnEnd(r.keep)))
	ctx, r.root = provider.Tracer(Scope).Start(WithParent(ctx, traceparent, ""), name, options...)
	return context.WithValue(ctx, recordingKey{}, r), r
}

type recordingKey struct{}

// CountDropped tells the recording in ctx, if any, of spans that were never made.
func CountDropped(ctx context.Context, spans int) {
	if r, ok := ctx.Value(recordingKey{}).(*Recording); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.dropped += spans
	}
}

func (r *Recording) keep(span sdktrace.ReadOnlySpan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.spans) < maxJobSpans || span.SpanContext().Equal(r.root.SpanContext()) {
		r.spans = append(r.spans, span)
	} else {
		r.dropped++
	}
}

// Finish ends the job's span, and returns all spans as an OTLP TracesData message.
func (r *Recording) Finish() (encoded []byte, dropped int) {
	r.root.End()
	r.mu.Lock()
	defer r.mu.Unlock()
	encoded, dropped = Encode(r.spans)
	return encoded, dropped + r.dropped
}

// Encode returns spans as an OTLP TracesData message.
func Encode(spans []sdktrace.ReadOnlySpan) (encoded []byte, dropped int) {
	encoded, err := protobuf.Marshal(&tracepb.TracesData{ResourceSpans: toOTLP(spans)})
	if err != nil {
		return nil, len(spans)
	}
	return encoded, 0
}

// OnEnd is a span processor that passes on each span as it ends.
type OnEnd func(sdktrace.ReadOnlySpan)

func (f OnEnd) OnEnd(span sdktrace.ReadOnlySpan)              { f(span) }
func (OnEnd) OnStart(context.Context, sdktrace.ReadWriteSpan) {}
func (OnEnd) Shutdown(context.Context) error                  { return nil }
func (OnEnd) ForceFlush(context.Context) error                { return nil }

// toOTLP converts spans by way of an exporter, as the SDK offers its conversion in no other way.
func toOTLP(spans []sdktrace.ReadOnlySpan) []*tracepb.ResourceSpans {
	var converted capture
	// Only the client could fail.
	_ = otlptrace.NewUnstarted(&converted).ExportSpans(context.Background(), spans)
	for _, group := range converted {
		for _, scope := range group.ScopeSpans {
			for _, span := range scope.Spans {
				// A title may hold any bytes, and protobuf would refuse the whole message for one.
				span.Name = strings.ToValidUTF8(span.Name, "\uFFFD")
				for _, pair := range span.Attributes {
					if text, ok := pair.Value.Value.(*commonpb.AnyValue_StringValue); ok && !utf8.ValidString(text.StringValue) {
						text.StringValue = strings.ToValidUTF8(text.StringValue, "\uFFFD")
					}
				}
			}
		}
	}
	return converted
}

type capture []*tracepb.ResourceSpans

func (*capture) Start(context.Context) error { return nil }
func (*capture) Stop(context.Context) error  { return nil }

func (c *capture) UploadTraces(_ context.Context, spans []*tracepb.ResourceSpans) error {
	*c = spans
	return nil
}
