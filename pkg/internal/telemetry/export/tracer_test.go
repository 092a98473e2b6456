package export

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"troupe/pkg/internal/telemetry"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	protobuf "google.golang.org/protobuf/proto"
)

// TestMain keeps the tests' spans from a collector that the machine is set up for.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") || name == "TRACEPARENT" {
			os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// traceNodes makes 1 + nodes * (2 + each) spans.
func traceNodes(t testing.TB, config Config, nodes, each int, options ...trace.SpanStartOption) Summary {
	t.Helper()
	tracer, err := Open(t.Context(), config)
	if err != nil || tracer == nil {
		t.Fatalf("got the tracer %v, %v", tracer, err)
	}
	batch := tracer.StartBatch(t.Context(), "batch")
	for range nodes {
		node := tracer.StartNode(batch, false, "node")
		ctx, recording := telemetry.Record(t.Context(), telemetry.WorkerResource("w", "1"), telemetry.Traceparent(node), "process")
		for range each {
			_, span := telemetry.Start(ctx, "class \xff", options...)
			span.End()
		}
		tracer.Forward(recording.Finish())
		node.End()
	}
	batch.End()
	return tracer.Close()
}

type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	spans atomic.Int64
}

func (c *collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.spans.Add(int64(countSpans(request.ResourceSpans)))
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func (c *collector) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	var export collectorpb.ExportTraceServiceRequest
	body, _ := io.ReadAll(request.Body)
	if request.URL.Path != "/v1/traces" || request.Header.Get("Team") != "ops" || protobuf.Unmarshal(body, &export) != nil {
		response.WriteHeader(http.StatusBadRequest)
		return
	}
	c.spans.Add(int64(countSpans(export.ResourceSpans)))
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+listener.Addr().String())
	return listener
}

func TestABurstReachesTheCollector(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
			t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "team=ops")
			c, listener := &collector{}, listen(t)
			if protocol == "grpc" {
				server := grpc.NewServer()
				collectorpb.RegisterTraceServiceServer(server, c)
				defer server.Stop()
				go func() { _ = server.Serve(listener) }()
			} else {
				go func() { _ = http.Serve(listener, c) }()
			}
			const want = 1 + 5*(2+5000)
			if summary := traceNodes(t, Config{}, 5, 5000); summary != (Summary{Spans: want}) || c.spans.Load() != want {
				t.Errorf("the collector has %d of %d spans, and the summary is %+v", c.spans.Load(), want, summary)
			}
		})
	}
}

func TestADeadCollectorsSpansAreCounted(t *testing.T) {
	for name, fail := range map[string]func(*testing.T){
		"silent": func(t *testing.T) {
			listen(t)
			t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "100")
		},
		"closed": func(t *testing.T) {
			listen(t).Close()
			t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
			t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0")
		},
		"refusing": func(t *testing.T) {
			server := httptest.NewServer(http.NotFoundHandler())
			t.Cleanup(server.Close)
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL+"/hunter2")
		},
		"closed to HTTP": func(t *testing.T) {
			listen(t).Close()
			t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			fail(t)
			summary := traceNodes(t, Config{}, 3, 1)
			if summary.Spans != 10 || summary.Dropped != 10 || summary.ExportErr == nil || strings.Contains(summary.ExportErr.Error(), "hunter2") {
				t.Errorf("got %+v", summary)
			}
		})
	}
}

func TestASlowCollectorLosesNoSpan(t *testing.T) {
	var requests atomic.Int32
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		switch requests.Add(1) {
		case 1:
			response.WriteHeader(http.StatusServiceUnavailable)
			return
		case 2:
			time.Sleep(absentPatience)
		}
		c.ServeHTTP(response, request)
	}))
	defer server.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "team=ops")
	t.Setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "2")
	if summary := traceNodes(t, Config{}, 3, 1); summary != (Summary{Spans: 10}) || c.spans.Load() != 10 || requests.Load() != 6 {
		t.Errorf("the collector has %d spans from %d requests, and the summary is %+v", c.spans.Load(), requests.Load(), summary)
	}
}

// The collector takes no request until the test ends, and has an hour for each.
func TestALiveTracerNeitherWaitsNorGrows(t *testing.T) {
	listen(t)
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
	warnings := make(chan string, 1)
	tracer, err := Open(t.Context(), Config{Live: true, Warn: func(message string) { warnings <- message }})
	if err != nil {
		t.Fatal(err)
	}
	defer tracer.exporter.cancel()
	defer tracer.stopLive()
	for range 3 {
		tracer.exporter.add([]*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{{Spans: slices.Repeat([]*tracepb.Span{{}}, maxWaiting)}}}})
	}
	if got, want := <-warnings, fmt.Sprint(2*maxWaiting, " spans did not reach"); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALiveTracerHoldsNoSpanBack(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "team=ops")
	c, listener, file := &collector{}, listen(t), filepath.Join(t.TempDir(), "trace")
	go func() { _ = http.Serve(listener, c) }()
	tracer, err := Open(t.Context(), Config{Live: true, File: file})
	if err != nil {
		t.Fatal(err)
	}
	defer tracer.Close()
	_, span := tracer.StartRequest(t.Context(), "request")
	span.End()
	for until := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(file); len(text) > 0 && c.spans.Load() == 1 {
			return
		} else if time.Now().After(until) {
			t.Fatalf("the collector has %d spans, and the file %q", c.spans.Load(), text)
		}
	}
}

func TestVariables(t *testing.T) {
	for variables, want := range map[string]string{
		"TRACES_EXPORTER=OTLP": "&{ 10000000000 4096} 0",
		"TRACES_EXPORTER=console, otlp;EXPORTER_OTLP_PROTOCOL=GRPC":                                                     "&{grpc 10000000000 4096} 0",
		"TRACES_EXPORTER=None;EXPORTER_OTLP_ENDPOINT=x":                                                                 "<nil> 0",
		"TRACES_EXPORTER=zipkin":                                                                                        "<nil> 1",
		"SDK_DISABLED=TRUE;EXPORTER_OTLP_ENDPOINT=x":                                                                    "<nil> 0",
		"EXPORTER_OTLP_TRACES_ENDPOINT=x;EXPORTER_OTLP_TIMEOUT=soon":                                                    "&{ 10000000000 4096} 1",
		"EXPORTER_OTLP_ENDPOINT=x;EXPORTER_OTLP_PROTOCOL=pigeon;EXPORTER_OTLP_TIMEOUT=1;EXPORTER_OTLP_TRACES_TIMEOUT=2": "&{pigeon 2000000 4096} 1",
	} {
		t.Run(variables, func(t *testing.T) {
			for variable := range strings.SplitSeq(variables, ";") {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OTEL_"+name, value)
			}
			warnings := 0
			read := readSettings(func(string) { warnings++ })
			if got := fmt.Sprintf("%v %d", read, warnings); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestFileIsOTLPJSON(t *testing.T) {
	file := filepath.Join(t.TempDir(), "trace")
	summary := traceNodes(t, Config{File: file}, 1, 1, trace.WithAttributes(
		attribute.String("title", "a\"\\\n<"), attribute.String("binary", "\xff"), attribute.Int("line", 7), attribute.Bool("hit", false),
		attribute.Float64Slice("numbers", []float64{0.5, math.Inf(1)})))
	text, err := os.ReadFile(file)
	if err != nil || summary != (Summary{Spans: 4}) {
		t.Fatal(summary, err)
	}
	for line := range strings.Lines(string(text)) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	for _, want := range []string{
		`"kind":4`, `{"stringValue":"a\"\\\u000a<"}`, `{"bytesValue":"/w=="}`, `{"intValue":"7"}`, `{"boolValue":false}`, `"startTimeUnixNano":"1`,
		`{"arrayValue":{"values":[{"doubleValue":0.5},{"doubleValue":"Infinity"}]}}`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the file lacks %s:\n%s", want, text)
		}
	}
}

func TestOffCostsNothing(t *testing.T) {
	ctx := t.Context()
	tracer, err := Open(ctx, Config{})
	if tracer != nil || err != nil {
		t.Fatalf("got the tracer %v, %v", tracer, err)
	}
	if allocations := testing.AllocsPerRun(100, func() {
		_, span := telemetry.Start(ctx, "phase")
		span.End()
		tracer.Forward(nil, len(telemetry.Traceparent(span)))
	}); allocations != 0 {
		t.Errorf("a span costs %v allocations", allocations)
	}
}

// BenchmarkPhases measures the spans of one node, from the worker to the file.
func BenchmarkPhases(b *testing.B) {
	b.ReportAllocs()
	traceNodes(b, Config{File: os.DevNull}, b.N, 8, trace.WithAttributes(attribute.Int("count", 1)))
}
