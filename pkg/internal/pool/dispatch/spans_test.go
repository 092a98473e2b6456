package dispatch_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/internal/telemetry/export"
)

type span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Links                               []struct{ TraceID, SpanID string }
	Attributes                          attributes
	Status                              struct{ Code int }
	service                             string
}

type attributes []struct {
	Key   string
	Value struct{ StringValue string }
}

func (a attributes) get(key string) string {
	for _, attribute := range a {
		if attribute.Key == key {
			return attribute.Value.StringValue
		}
	}
	return ""
}

func readSpans(t *testing.T, text string) (spans []span) {
	for line := range strings.Lines(text) {
		var data struct {
			ResourceSpans []struct {
				Resource   struct{ Attributes attributes }
				ScopeSpans []struct{ Spans []span }
			}
		}
		if err := json.Unmarshal([]byte(line), &data); err != nil {
			t.Fatal(err)
		}
		for _, group := range data.ResourceSpans {
			for _, s := range group.ScopeSpans[0].Spans {
				s.service = strings.TrimPrefix(group.Resource.Attributes.get("service.name"), "troupe-")
				spans = append(spans, s)
			}
		}
	}
	return spans
}

// outline writes a span and all below it.
func outline(spans []span, root span) string {
	var children []string
	for _, s := range spans {
		if s.TraceID == root.TraceID && s.ParentSpanID == root.SpanID {
			children = append(children, outline(spans, s))
		}
	}
	slices.Sort(children)
	text := root.service[:1] + ":" + root.Name + strings.Repeat("!", root.Status.Code/2)
	if len(children) > 0 {
		text += "(" + strings.Join(children, ", ") + ")"
	}
	return text
}

func TestOneTraceForEachNode(t *testing.T) {
	t.Setenv("TRACEPARENT", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
	t.Setenv("OTEL_TRACES_EXPORTER", "none")
	file := filepath.Join(t.TempDir(), "trace.jsonl")
	tracer, err := export.Open(t.Context(), export.Config{File: file})
	if err != nil {
		t.Fatal(err)
	}
	pool := embed(t, dispatch.Config{Tracer: tracer}, worker.Config{Executor: pooltest.Executor{}, Slots: bothLanes})
	run(t, pool, dispatch.Batch{Name: "compile", Jobs: scripts(nil, "span phase", "decline", "panic")})
	summary := tracer.Close()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	spans := readSpans(t, string(text))
	if summary != (export.Summary{Spans: len(spans)}) || strings.Contains(string(text), "as the script says") {
		t.Errorf("the summary is %+v for %d spans, or they hold an error's text", summary, len(spans))
	}
	batch := spans[slices.IndexFunc(spans, func(s span) bool { return s.Name == "compile batch" })]
	if batch.TraceID != "0af7651916cd43dd8448eb211c80319c" || batch.ParentSpanID != "b7ad6b7169203331" {
		t.Errorf("the batch is not below TRACEPARENT: %+v", batch)
	}
	want := map[string]string{
		"n0": "d:compile node(d:queue, d:return, w:process native(w:phase))",
		"n1": "d:compile node(d:queue, d:queue, d:return, d:return, w:process fallback, w:process native)",
		"n2": "d:compile node!(d:queue, d:return, w:process native!)",
	}
	for _, s := range spans {
		if s.ParentSpanID != "" {
			continue
		}
		node := s.Attributes.get("troupe.node")
		if got := outline(spans, s); got != want[node] || len(s.Links) != 1 || s.Links[0].SpanID != batch.SpanID {
			t.Errorf("%s has the trace %s, with the links %v", node, got, s.Links)
		}
		delete(want, node)
	}
	if len(want) > 0 {
		t.Errorf("these have no trace: %v", want)
	}
}
