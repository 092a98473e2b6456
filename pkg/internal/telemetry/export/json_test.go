package export

import (
	"encoding/json"
	"testing"

	"troupe/pkg/internal/telemetry"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	protobuf "google.golang.org/protobuf/proto"
)

func someSpans(t testing.TB) []byte {
	ctx, recording := telemetry.Record(t.Context(), telemetry.WorkerResource("w", "1"), "", "process")
	_, span := telemetry.Start(ctx, "a \"name\"\n", trace.WithAttributes(attribute.String("title", "\xff"), attribute.Int("below", -3), attribute.Int("zero", 0),
		attribute.Bool("no", false), attribute.Float64("half", 0.5), attribute.StringSlice("list", []string{"a", ""})))
	span.AddEvent("event")
	span.End()
	encoded, dropped := recording.Finish()
	if dropped > 0 {
		t.Fatalf("%d spans were dropped", dropped)
	}
	return encoded
}

func TestALineSaysWhatItsSpansDo(t *testing.T) {
	var line jsonLine
	var want, got tracepb.TracesData
	encoded := someSpans(t)
	for _, err := range []error{line.set(encoded), protobuf.Unmarshal(encoded, &want), protojson.Unmarshal(line.text, &got)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	// Protobuf's own reader takes the hexadecimal identifiers for base64.
	for _, data := range []*tracepb.TracesData{&want, &got} {
		for _, span := range data.ResourceSpans[0].ScopeSpans[0].Spans {
			span.TraceId, span.SpanId, span.ParentSpanId = nil, nil, nil
		}
	}
	if !protobuf.Equal(&want, &got) || line.spans != 2 {
		t.Errorf("%d spans in %s, want %v", line.spans, line.text, &want)
	}
}

func FuzzLine(f *testing.F) {
	f.Add(someSpans(f))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var line jsonLine
		if line.set(encoded) == nil && !json.Valid(line.text) {
			t.Errorf("not JSON: %s", line.text)
		}
	})
}
