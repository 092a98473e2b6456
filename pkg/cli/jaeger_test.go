package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/pooltest"
)

const jaegerConfig = `
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines: {traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}}
  telemetry: {metrics: {level: none}}
extensions:
  jaeger_storage: {backends: {kept: {memory: {max_traces: 100}}}}
  jaeger_query: {enable_tracing: false, storage: {traces: kept}, http: {endpoint: %q}, grpc: {endpoint: %q}}
receivers:
  otlp: {protocols: {http: {endpoint: %q}, grpc: {endpoint: %q}}}
exporters:
  jaeger_storage_exporter: {trace_storage: kept}
`

type jaegerTrace struct {
	Spans []struct {
		OperationName, ProcessID string
		References               []struct{ TraceID string }
		Tags                     []struct {
			Key   string
			Value any
		}
	}
	Processes map[string]struct{ ServiceName string }
}

// String gives a line for each span: its service, its name, its tags and the traces that it refers to.
func (j jaegerTrace) String() string {
	var text strings.Builder
	for _, span := range j.Spans {
		fmt.Fprintf(&text, "%s: %s: %v %v\n", j.Processes[span.ProcessID].ServiceName, span.OperationName, span.Tags, span.References)
	}
	return text.String()
}

func askJaeger(url string) (traces []jaegerTrace, answered bool) {
	response, err := http.Get(url)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	var answer struct{ Data []jaegerTrace }
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Data, err == nil && response.StatusCode == http.StatusOK
}

// No package of a Jaeger that takes OTLP can be had in CI, and building one takes minutes. See docs/tracing.md.
func TestRoundTripThroughJaeger(t *testing.T) {
	program, err := exec.LookPath("jaeger")
	if err != nil {
		t.Skip("this test needs Jaeger 2 on the PATH")
	}
	api, overHTTP, overGRPC := pooltest.FreeAddress(t), pooltest.FreeAddress(t), pooltest.FreeAddress(t)
	dir := plant(t, t.TempDir(), tracedSite)
	plant(t, dir, map[string]string{"jaeger.yaml": fmt.Sprintf(jaegerConfig, api, pooltest.FreeAddress(t), overHTTP, overGRPC)})
	jaeger := pooltest.Start(t, exec.CommandContext(t.Context(), program, "--config", dir+"/jaeger.yaml"))
	pooltest.Eventually(t, "Jaeger's start", func() bool { return strings.Contains(jaeger.Output(), "Everything is ready") })

	for i, way := range []struct{ protocol, address, node, want string }{
		{"http/protobuf", overHTTP, "good", "{puppet.resources 8}"},
		{"grpc", overGRPC, "bad", "{error true}"},
	} {
		pipeline := fmt.Sprintf("4bf92f3577b34da6a3ce929d0e0e473%d", i)
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+way.address)
		t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", way.protocol)
		t.Setenv("TRACEPARENT", "00-"+pipeline+"-00f067aa0ba902b7-01")
		dispatchIn(t, dir, i, "compile", "--node", way.node, "--trace-level", "all")

		nodes, _ := askJaeger("http://" + api + "/api/traces?service=troupe-dispatcher&tag=troupe.node:" + way.node)
		batches, _ := askJaeger("http://" + api + "/api/traces/" + pipeline)
		if len(nodes) != 1 || len(batches) != 1 || !strings.Contains(batches[0].String(), "troupe-dispatcher: compile batch") {
			t.Fatalf("over %s, Jaeger has %v for the node and %v for the pipeline", way.protocol, nodes, batches)
		}
		for _, want := range []string{
			way.want, "{" + pipeline + "}", "troupe-dispatcher: queue", "troupe-worker: evaluate", "troupe-worker: function app::double", "troupe-dispatcher: return",
		} {
			if !strings.Contains(nodes[0].String(), want) {
				t.Errorf("over %s, there is no %q in\n%v", way.protocol, want, nodes[0])
			}
		}
	}
}
