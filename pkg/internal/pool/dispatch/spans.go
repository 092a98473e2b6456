package dispatch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/internal/telemetry"
	"troupe/proto"
)

// No span holds an error's text, which could quote a secret.

func (r *run) spanName() string { return cmp.Or(r.batch.Name, "job") }

func (r *run) beginTrace() {
	r.span = r.config.Tracer.StartBatch(r.ctx, r.spanName()+" batch", r.batch.Attributes...)
}

func (r *run) endTrace(jobs uint64, err error) {
	r.span.SetAttributes(attribute.String("troupe.batch", r.id), attribute.Int64("messaging.batch.message_count", int64(jobs)))
	if err != nil {
		r.span.SetStatus(codes.Error, "")
	}
	r.span.End()
}

func (f *flight) beginTrace() {
	r := f.run
	f.job.span = nil
	if r.config.Tracer == nil {
		return
	}
	f.job.span = r.config.Tracer.StartNode(r.span, r.batch.Nested, r.spanName()+" node", slices.Concat(r.batch.Attributes, []attribute.KeyValue{
		attribute.String("troupe.node", f.job.Node),
		attribute.String("troupe.batch", r.id),
		attribute.String("messaging.system", "nats"),
		attribute.String("messaging.operation.name", "publish"),
		attribute.String("messaging.operation.type", "send"),
		attribute.String("messaging.destination.name", proto.JobSubject(r.lane, r.id)),
	})...)
	f.wire.Traceparent = telemetry.Traceparent(f.job.span)
}

func (f *flight) traced() bool { return f.wire.Traceparent != "" }

// traceAttempt records the way to the worker and the way back, and passes on the worker's spans.
func (f *flight) traceAttempt(began time.Time, result *proto.Result, verdict verdict) {
	if !f.traced() {
		return
	}
	now := time.Now()
	attributes := []attribute.KeyValue{attribute.String("troupe.lane", string(f.wire.Lane)), attribute.Int("troupe.attempt", f.wire.Attempt)}
	ending := cmp.Or(string(verdict), "cancelled")
	if result != nil {
		ending = result.Ending()
		attributes = append(attributes, attribute.Int("troupe.deliveries", result.Deliveries), attribute.String("troupe.worker", result.Worker))
		f.run.config.Tracer.Forward(result.Spans, result.DroppedSpans)
	}
	attributes = append(attributes, attribute.String("troupe.ending", ending))
	if result == nil || result.Started == 0 {
		f.child("queue", began, now, attributes)
		return
	}
	// The worker's clock may differ from ours.
	within := func(nanoseconds int64) time.Time {
		return time.Unix(0, min(max(nanoseconds, began.UnixNano()), now.UnixNano()))
	}
	f.child("queue", began, within(result.Started), attributes)
	f.child("return", within(result.Finished), now, nil)
}

func (f *flight) child(name string, from, to time.Time, attributes []attribute.KeyValue) {
	_, span := telemetry.Start(trace.ContextWithSpan(context.Background(), f.job.span), name,
		trace.WithTimestamp(from), trace.WithAttributes(attributes...))
	span.End(trace.WithTimestamp(to))
}

func (f *flight) traceHandover() {
	if f.traced() {
		f.job.span.AddEvent("handed over to Puppet")
	}
}

func (f *flight) traceEnd(result *proto.Result) {
	if !f.traced() {
		return
	}
	f.job.span.SetAttributes(attribute.String("troupe.worker", result.Worker), attribute.Int("troupe.attempts", f.wire.Attempt))
	if result.Failure != nil {
		f.traceError(result.Ending())
	}
	f.job.span.End()
}

func (f *flight) traceCancelled() {
	if f.traced() {
		f.traceError("cancelled")
		f.job.span.End()
	}
}

func (f *flight) traceError(kind string) {
	f.job.span.SetStatus(codes.Error, "")
	f.job.span.SetAttributes(attribute.String("error.type", kind))
}
