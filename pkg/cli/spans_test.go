package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/pooltest"
)

// tracedSite has a step of each kind, and values that no span may hold.
var tracedSite = map[string]string{
	"nodes.jsonl": `{"certname": "good", "facts": {"token": "SECRET-fact"}}` + "\n" + `{"certname": "bad", "facts": {"token": "SECRET-fact"}}` + "\n",
	"manifests/site.pp": `include app
if $trusted['certname'] == 'bad' {
  fail("SECRET-error ${facts['token']}")
}`,
	"hiera.yaml":       "{version: 5, hierarchy: [{name: Common, path: common.yaml}]}",
	"data/common.yaml": "app::password: SECRET-data",
	"modules/app/manifests/init.pp": `# A comment.
class app (
  $password,
) {
  app::part { 'first': text => app::double($password) }
  @notify { 'later': message => inline_template('SECRET-template') }
  Notify <| |>
  notify { 'stamp': message => generate('$HOME_DIR/stamp', 'SECRET-argument') }
}`,
	"modules/app/manifests/part.pp":   "define app::part ($text) { notify { $title: message => template('app/part.erb') } }",
	"modules/app/functions/double.pp": `function app::double($text) { "${text}${text}" }`,
	"modules/app/templates/part.erb":  "<%= @text %>",
	"stamp":                           "#!/bin/sh\necho ran >> \"$0.log\"\necho SECRET-output\n",
}

// plant writes files into dir. $HOME_DIR in them stands for it.
func plant(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.ReplaceAll(content, "$HOME_DIR", dir)), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// dispatchIn runs the dispatcher on the code and the nodes.jsonl in dir.
func dispatchIn(t testing.TB, dir string, status int, args ...string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), "dispatcher", append(args, "--facts", "nodes.jsonl", "--quiet")...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	stdout, err := command.Output()
	if command.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want status %d\n%s%.3000s", args, err, status, &stderr, stdout)
	}
	return stdout
}

type fileSpan struct {
	TraceID, SpanID, ParentSpanID, Name string
	Status                              struct{ Code int }
	Attributes                          spanAttributes
	service                             string
}

type spanAttributes []struct {
	Key   string
	Value map[string]any
}

func (list spanAttributes) get(key string) string {
	for _, attribute := range list {
		for _, value := range attribute.Value {
			if attribute.Key == key {
				return fmt.Sprint(value)
			}
		}
	}
	return ""
}

// spansOf returns the spans of one node's trace, by their paths of names from its root.
func spansOf(t *testing.T, file, node string) map[string]fileSpan {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(content, []byte("SECRET")) {
		t.Errorf("a span holds a value: %.60s", content[bytes.Index(content, []byte("SECRET")):])
	}
	byID, trace := map[string]fileSpan{}, ""
	for line := range bytes.Lines(content) {
		var data struct {
			ResourceSpans []struct {
				Resource   struct{ Attributes spanAttributes }
				ScopeSpans []struct{ Spans []fileSpan }
			}
		}
		if err := json.Unmarshal(line, &data); err != nil {
			t.Fatal(err)
		}
		for _, group := range data.ResourceSpans {
			for _, span := range group.ScopeSpans[0].Spans {
				span.service = group.Resource.Attributes.get("service.name")
				byID[span.SpanID] = span
				if span.Attributes.get("troupe.node") == node {
					trace = span.TraceID
				}
			}
		}
	}
	byPath := map[string]fileSpan{}
	for _, span := range byID {
		path := span.Name
		for above := span; above.ParentSpanID != ""; path = above.Name + " > " + path {
			above = byID[above.ParentSpanID]
		}
		if span.TraceID == trace {
			byPath[path] = span
		}
	}
	return byPath
}

const compileSpan = "compile node > process native > compile"

func TestTraceLevels(t *testing.T) {
	const app = compileSpan + " > evaluate > class main > class app"
	wanted := []struct{ level, path, place string }{
		{"phases", "compile node > queue", ""},
		{"phases", "compile node > return", ""},
		{"phases", compileSpan + " > facts", ""},
		{"phases", compileSpan + " > encode", ""},
		{"classes", app, "init.pp:2"},
		{"classes", compileSpan + " > generate > define app::part", "part.pp:1"},
		{"all", app + " > lookup app::password", "init.pp:3"},
		{"all", app + " > function app::double", "double.pp:1"},
		{"all", app + " > template inline_template", "init.pp:6"},
		{"all", app + " > host generate: run stamp", "init.pp:8"},
		{"all", app + " > first use", ""},
		{"all", compileSpan + " > generate > collector Notify", "init.pp:7"},
		{"all", compileSpan + " > generate > define app::part > template app/part.erb", "part.erb:1"},
	}
	dir, levels := plant(t, t.TempDir(), tracedSite), []string{"phases", "classes", "all"}
	for rank, level := range levels {
		dispatchIn(t, dir, 0, "compile", "--node", "good", "--trace", "spans", "--trace-level", level)
		spans := spansOf(t, dir+"/spans", "good")
		for _, want := range wanted {
			span, found := spans[want.path]
			place := filepath.Base(span.Attributes.get("code.file.path")) + ":" + span.Attributes.get("code.line.number")
			if found != (slices.Index(levels, want.level) <= rank) || found && want.place != "" && place != want.place {
				t.Errorf("at %s, %q is there: %v, at %s", level, want.path, found, place)
			}
		}
		if span, found := spans[wanted[5].path]; found && span.Attributes.get("puppet.title") != "first" {
			t.Errorf("the defined resource has the attributes %v", span.Attributes)
		}
	}
}

func TestSpansDescribeTheNode(t *testing.T) {
	dir := plant(t, t.TempDir(), tracedSite)
	dispatchIn(t, dir, 1, "compile", "--trace", "spans", "--trace-level", "all", "--environment", "staging")
	good, bad := spansOf(t, dir+"/spans", "good"), spansOf(t, dir+"/spans", "bad")
	root, compile := good["compile node"], good[compileSpan]
	if root.service != "troupe-dispatcher" || compile.service != "troupe-worker" || compile.Attributes.get("troupe.cache.hits") == "" {
		t.Errorf("got %+v and %+v", root, compile)
	}
	for key, want := range map[string]string{"puppet.environment": "staging", "troupe.worker": "embedded", "troupe.engine": "native", "puppet.resources": "8"} {
		if got := root.Attributes.get(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	for _, path := range []string{"compile node", compileSpan} {
		if span := bad[path]; span.Status.Code != 2 || span.Attributes.get("code.line.number") != "3" || good[path].Status.Code != 0 {
			t.Errorf("the failed node has %+v, and the other %+v", span, good[path])
		}
	}
}

func TestASlowNodeIsReplayedInDetail(t *testing.T) {
	const detail = "compile node > process native > replay > evaluate > class main > class app > function app::double"
	dir := plant(t, t.TempDir(), tracedSite)
	for runs, slow := range []string{"1h", "1ns"} {
		dispatchIn(t, dir, 0, "compile", "--node", "good", "--trace", "spans", "--trace-slow", slow)
		spans := spansOf(t, dir+"/spans", "good")
		_, replayed := spans[detail]
		_, timed := spans[compileSpan+" > evaluate > host generate: run stamp"]
		if log, _ := os.ReadFile(dir + "/stamp.log"); replayed != (slow == "1ns") || !timed || bytes.Count(log, []byte("ran")) != runs+1 {
			t.Errorf("with --trace-slow %s: replayed %v, host call timed %v, and the command's log is %q", slow, replayed, timed, log)
		}
		if status := spans["compile node > process native > replay"].Status; status.Code != 0 {
			t.Errorf("the replay has the status %+v", status)
		}
	}
}

func TestSpansBeyondTheLimitAreCounted(t *testing.T) {
	dir := plant(t, t.TempDir(), map[string]string{
		"nodes.jsonl": tracedSite["nodes.jsonl"], "manifests/site.pp": "function f() {} 50100.each |$i| { f() }",
	})
	url := pooltest.Server(t).ClientURL()
	worker := exec.CommandContext(t.Context(), "worker", "--nats", url)
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = worker.Wait() }) // the test's context has ended it
	stdout := dispatchIn(t, dir, 0, "compile", "--nats", url, "--node", "good", "--trace", "spans", "--trace-level", "all")
	var dropped, all int
	_, note, _ := strings.Cut(string(stdout), "note: ")
	_, err := fmt.Sscanf(note, "%d of %d spans were dropped", &dropped, &all)
	content, _ := os.ReadFile(dir + "/spans")
	if written := bytes.Count(content, []byte(`"startTimeUnixNano"`)); err != nil || dropped < 100 || written < 50_000 || written != all-dropped {
		t.Errorf("%d spans were written, and the report is %q", written, stdout)
	}
}

func TestAHandOverShowsInTheTrace(t *testing.T) {
	dir := plant(t, t.TempDir(), map[string]string{
		"nodes.jsonl": tracedSite["nodes.jsonl"], "manifests/site.pp": `inline_template('<%= RubyVM::InstructionSequence.compile("1").eval %>')`,
	})
	dispatchIn(t, dir, 0, "compile", "--puppet", needPuppet(t, "7"), "--node", "good", "--trace", "spans")
	spans := spansOf(t, dir+"/spans", "good")
	if spans[compileSpan].Attributes.get("error.type") != "declined" || spans["compile node"].Attributes.get("troupe.engine") != "puppet" ||
		spans["compile node > process fallback > puppet"].Attributes.get("troupe.engine") != "puppet" {
		t.Errorf("got %+v", spans)
	}
}

// BenchmarkSpans compiles a thousand empty catalogs, so that what the spans of phases cost stands out.
func BenchmarkSpans(b *testing.B) {
	var nodes strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&nodes, `{"certname": "node%d", "facts": {}}`+"\n", i)
	}
	dir := plant(b, b.TempDir(), map[string]string{"nodes.jsonl": nodes.String(), "manifests/site.pp": ""})
	for _, file := range []string{"", dir + "/spans"} {
		b.Run(fmt.Sprint("traced=", file != ""), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if cli.Dispatcher([]string{"compile", "--quiet", "--code", dir, "--facts", dir + "/nodes.jsonl", "--trace", file}, io.Discard, io.Discard) != 0 {
					b.Fatal("the run failed")
				}
			}
		})
	}
}
