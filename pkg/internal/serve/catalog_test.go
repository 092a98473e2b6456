package serve_test

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
)

const classifier = "#!/bin/sh\ncase $1 in canary) echo '{environment: next, parameters: {role: web}}';; lost) echo 'environment: gone';; bad) exit 1;; *) echo '{}';; esac"

func TestTheClassifierChoosesTheEnvironment(t *testing.T) {
	s := newSite(t, "../next/manifests/site.pp", `notify { "${role} in ${environment}": }`, "../../enc", classifier)
	s.start("--enc", filepath.Join(s.dir, "enc"), "--allow-v4", "tool")
	canary := s.agent("canary")
	canary.get("node/canary", "").is(200, `"environment":"next"`)
	canary.catalog("{}").is(200, `"environment":"next"`, `"resources":[]`)
	canary.Environment = "deleted"
	canary.get("file_metadatas/plugins", "").is(404)
	canary.catalog("{}").is(200, `"environment":"next"`, `"resources":[]`)
	canary.Environment = "next"
	s.equal(canary.catalog("{}").notices(), "web in next")
	s.equal(canary.catalog("{}", "Accept", "application/vnd.puppet.rich+msgpack").notices(), "web in next")
	canary.catalog("{}", "Accept", "text/html").is(406)
	canary.Environment = "../next"
	canary.catalog("{}").is(400)

	lost := s.agent("lost")
	lost.Environment = "gone"
	lost.catalog("{}").is(500, "environment gone")
	s.agent("bad").catalog("{}").is(500, "classifier failed")

	const request = `{"certname": "canary", "environment": "production", "persistence": {"facts": false, "catalog": false}, "facts": {"values": {}}%s}`
	s.agent("tool").do("POST", "/puppet/v4/catalog", fmt.Sprintf(request, "")).is(200, "web in next")
	s.agent("tool").do("POST", "/puppet/v4/catalog", fmt.Sprintf(request, `, "options": {"prefer_requested_environment": true}`)).is(200, `"environment":"production"`)
}

func TestAToolGetsAnyCatalogWithItsExports(t *testing.T) {
	s := newSite(t, "manifests/site.pp", `warning('mind') @@notify { "${trusted['extensions']['pp_role']} ${facts['a']}": }`).start("--allow-v4", "tool")
	const request = `{"certname": "web", "environment": "production", "persistence": {"facts": false, "catalog": false}, "options": {"capture_logs": true}, %s}`
	ask := func(fields string) answer {
		return s.agent("tool").do("POST", "/puppet/v4/catalog", fmt.Sprintf(request, fields), "Content-Type", "text/json")
	}
	ask(`"facts": {"values": {"a": 1}}, "trusted_facts": {"values": {"extensions": {"pp_role": "db"}}}`).is(200, `"title":"db 1"`, `"exported":true`, `"message":"mind"`)
	ask(`"facts": {"values": {"a": 2, "trusted": {"extensions": {"pp_role": "lb"}}}}`).is(200, `"title":"lb 2"`)
	ask(`"fax": {}`).is(400, "fax")
	ask(`"job_id": "1"`).is(501, "--puppetdb")
}

const declining = `case $trusted['certname'] {
  'gem': { notify { inline_template('<%= require "socket"; Socket.respond_to?(:tcp) %> <%= @trusted["extensions"].size %>'): } }
  'collector': { File <<| |>> }
  'broken': { fail('no such role') }
}`

func TestTheRestGoesUpstream(t *testing.T) {
	s := newSite(t, "manifests/site.pp", declining)
	const query = "?environment=production"
	requests := []struct{ client, method, target string }{
		{"", "GET", "/puppet-ca/v1/certificate/ca"},
		{"", "PUT", "/puppet-ca/v1/certificate_request/new"},
		{"web", "PUT", "/puppet/v3/file_bucket_file/sha256/abc/etc/a%20b" + query},
		{"web", "GET", "/puppet/v3/file_content/private/key" + query},
		{"web", "GET", "/puppet/v3/catalog/web" + query},
		{"other", "GET", "/puppet/v3/file_metadatas/plugins" + query},
		{"other", "POST", "/puppet/v3/catalog/other" + query},
		{"web", "GET", "//elsewhere.example.com/"},
	}
	served := []string{"--node", "[^o]*"}
	s.start(served...)
	for _, r := range requests {
		s.agent(r.client).do(r.method, r.target, "").is(501, "no --upstream")
	}
	s.agent("gem").catalog("{}").is(500, "does not implement", "Socket")
	s.agent("collector").catalog("{}").is(200)
	web := s.agent("web")
	web.got(web.Report(t.Context(), agent.QuietReport("web", "production", 1))).is(200)

	s.start(append(served, "--upstream", upstream+"/")...)
	for _, r := range requests {
		s.agent(r.client).do(r.method, r.target, "").goesUpstream(r.target)
	}
	s.agent("gem").catalog("{}").goesUpstream("/puppet/v3/catalog/gem" + query)
	s.agent("collector").catalog("{}").goesUpstream("/puppet/v3/catalog/collector" + query)
	s.agent("broken").catalog("{}").is(500, "no such role")
	web = s.agent("web")
	web.got(web.Report(t.Context(), agent.QuietReport("web", "production", 2000))).goesUpstream("/puppet/v3/report/web" + query)
}

func TestRealPuppetTakesADeclinedNodeWithoutItsForgery(t *testing.T) {
	testkit.Need(t, "puppet")
	s := newSite(t, "manifests/site.pp", declining).start("--engine", "auto", "--puppet", "7")
	s.equal(s.agent("gem").catalog(`{"trusted": {"extensions": {"pp_role": "db"}}}`).notices(), "true 0")
}

func TestOneTraceRunsFromTheRequestToTheWorkerAndHoldsNoSecret(t *testing.T) {
	s := newSite(t, "manifests/site.pp", `notify { $facts['token']: } warning($facts['token']) if $facts['fail'] { fail($facts['token']) }`)
	spans := filepath.Join(s.dir, "spans")
	s.start("--trace", spans, "--log-level", "debug")
	s.equal(s.agent("web").catalog(`{"token": "hunter2"}`).notices(), "hunter2")
	s.agent("web").catalog(`{"token": "hunter2", "fail": true}`).is(500, "hunter2")
	s.agent("web").catalog(`{"token": hunter2}`).is(400)
	s.server.Signal(syscall.SIGTERM)
	s.server.Wait()
	text, err := os.ReadFile(spans)
	s.check(err)
	if strings.Contains(string(text)+s.server.Output(), "hunter2") {
		t.Errorf("the secret is in:\n%s\n%s", text, s.server.Output())
	}
	traces := map[string]string{}
	for line := range strings.Lines(string(text)) {
		var batch struct {
			ResourceSpans []struct {
				ScopeSpans []struct {
					Spans []struct{ TraceID, Name string }
				}
			}
		}
		s.check(json.Unmarshal([]byte(line), &batch))
		for _, resource := range batch.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					traces[span.TraceID] += span.Name + "; "
				}
			}
		}
	}
	whole := 0
	for _, names := range traces {
		if strings.Contains(names, "catalog request") && strings.Contains(names, "facts; ") {
			whole++
		}
	}
	if len(traces) != 3 || whole != 2 {
		t.Errorf("three requests, of which two were compiled, gave %q", traces)
	}
}

func TestAFullQueueSaysWhenToComeBackAndAStopFinishesIt(t *testing.T) {
	s := newSite(t, "../../enc", "#!/bin/sh\nwhile [ ! -e \"$0.go\" ]; do sleep 0.05; done; echo {}")
	s.start("--enc", filepath.Join(s.dir, "enc"), "--enc-jobs", "4")
	var waiting sync.WaitGroup
	fill := func(name string) {
		c := s.agent(name)
		for range 64 {
			waiting.Go(func() {
				if answer, err := c.Catalog(t.Context(), agent.CatalogForm(name, "production", []byte("{}"))); err != nil || answer.Status != http.StatusOK {
					t.Errorf("a request in hand ended with %v %v", answer, err)
				}
			})
		}
	}
	turnedAway := func(name string, inHand float64) {
		pooltest.Eventually(t, "the queue fills", func() bool { return s.metric("troupe_serve_queue") == inHand })
		if s.agent(name).catalog("{}").is(503).Header.Get("Retry-After") == "" {
			t.Error("an agent would not ask again")
		}
	}
	fill("greedy")
	turnedAway("greedy", 64)
	for _, name := range []string{"a", "b", "c"} {
		fill(name)
	}
	turnedAway("late", 256)

	s.server.Signal(syscall.SIGTERM)
	pooltest.Eventually(t, "the server drains", func() bool { return strings.Contains(s.server.Output(), "finishing") })
	s.write("../../enc.go", "")
	waiting.Wait()
	if status := s.server.Wait(); status != 0 {
		t.Errorf("the server ended with %d", status)
	}
}

func TestWhatIsTooLargeIsRefused(t *testing.T) {
	s := newSite(t).start()
	web := s.agent("web")
	web.do("GET", "/puppet/v3/node/web", "", "X-Ballast", strings.Repeat("x", 300<<10)).is(431)
	connection, err := tls.Dial("tcp", s.address, s.ca.Client(web.identity))
	s.check(err)
	defer connection.Close()
	fmt.Fprint(connection, "POST /puppet/v3/catalog/web HTTP/1.1\r\nHost: puppet\r\nContent-Length: 70000000\r\n\r\n")
	if response, err := http.ReadResponse(bufio.NewReader(connection), nil); err != nil || response.StatusCode != 413 {
		t.Errorf("before any of the body was sent, got %v %v", response, err)
	}
}
