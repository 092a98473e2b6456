package puppetdb_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"troupe/pkg/internal/diag"
)

// watcher stands before the real PuppetDB, and notes each request.
type watcher struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

// watch starts a watcher. If fault returns true, it has answered in PuppetDB's place.
func watch(t *testing.T, db *server, fault func(w http.ResponseWriter, body string) bool) *watcher {
	target, _ := url.Parse(db.URL)
	proxy, w := httputil.NewSingleHostReverseProxy(target), &watcher{}
	w.Server = httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		equal(t, "the path of a request", request.URL.Path, "/pdb/query/v4")
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		w.mu.Lock()
		w.bodies = append(w.bodies, string(body))
		w.mu.Unlock()
		if fault == nil || !fault(response, string(body)) {
			proxy.ServeHTTP(response, request)
		}
	}))
	t.Cleanup(w.Close)
	return w
}

func (w *watcher) count(part string) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, body := range w.bodies {
		if strings.Contains(body, part) {
			n++
		}
	}
	return n
}

func (s *server) storeResources(t *testing.T, certname string, resources ...object) {
	t.Helper()
	s.command(t, "replace_catalog", 9, object{
		"certname": certname, "environment": "production", "producer": "test", "version": "1", "transaction_uuid": nil,
		"catalog_uuid": nil, "code_id": nil, "job_id": nil, "edges": []any{}, "resources": resources,
	})
}

func resource(typeName, title string, exported bool, tag string) object {
	return object{"type": typeName, "title": title, "exported": exported, "tags": []string{tag}, "file": "site.pp", "line": 1, "parameters": object{}}
}

func TestChoosesNodes(t *testing.T) {
	db := realPuppetDB(t)
	for name, family := range map[string]string{"a.choice": "Debian", "b.choice": "Debian", "c.choice": "RedHat", "gone.choice": "Debian"} {
		db.storeFacts(t, name, "production", object{"os": object{"family": family}, "trusted": object{"extensions": object{"pp_role": "web"}, "external": object{"cmdb": 1}}})
	}
	db.storeResources(t, "b.choice", resource("Class", "Role::Web_server", false, "class"))
	db.storeResources(t, "c.choice", resource("Class", "Ntp", false, "class"))
	db.command(t, "deactivate_node", 3, object{"certname": "gone.choice"})
	code := folder(t, "manifests/site.pp", `notify { "${facts['os']['family']} ${trusted['extensions']} ${trusted['external']} ${facts['trusted']}.": }`)
	files := folder(t, "a.choice.json", "{}", "c.choice.json", `{"os": {"family": "Own"}}`)
	for want, choices := range map[string][][]string{
		"a.choice b.choice c.choice": {{}},
		"a.choice b.choice": {
			{"--query", `facts.os.family = "Debian"`}, {"--query", `inventory { facts.os.family ~ "^D" }`},
			{"--query", `["from", "fact_contents", ["=", "value", "Debian"]]`},
			{"--query", `["=", "facts.os.family", "Debian"]`}, {"--query", `["extract", "certname", ["=", "facts.os.family", "Debian"]]`},
			{"--query", `!(facts.os.family = "RedHat") and certname != "} {"`}, {"--query", `certname in fact_contents[certname] { value = "Debian" }`},
			{"--query", `resources { title = "Role::Web_server" } or certname = "a.choice"`},
			{"--query", `resources { title = "Role::Web_server" } or fact_contents { value = "Debian" }`},
		},
		"b.choice c.choice": {{"--class", "::role::web_server", "--class", "NTP"}},
		"b.choice":          {{"--class", "role::web_server", "--class", "ntp", "--query", `facts.os.family = "Debian"`}},
		"c.choice":          {{"--class", "role::web_server", "--class", "ntp", "--facts", files}},
	} {
		for _, flags := range choices {
			summary, _ := dispatch(t, 0, append([]string{"compile", "--code", code, "--puppetdb", db.URL, "--node", "*.choice"}, flags...)...)
			equal(t, fmt.Sprint(flags), names(summary), want)
		}
	}
	out := t.TempDir()
	dispatch(t, 0, "compile", "--code", code, "--puppetdb", db.URL+"/pdb/query/v4/", "--node", "c.choice", "--out", out)
	equal(t, "facts", notices(t, out, "c.choice"), "RedHat {pp_role => web} {cmdb => 1} .")
	for _, command := range []string{"check", "trace"} {
		summary, _ := dispatch(t, 0, command, "--code", code, "--puppetdb", db.URL, "--node", "a.choice")
		equal(t, command, names(summary), "a.choice")
	}
	for want, flags := range map[string][]string{
		"PuppetDB refuses the query": {"--query", "nodes {"},
		"have no certname":           {"--query", "environments {}"},
		"choose none":                {"--class", `no"such`},
		"matches":                    {"--node", "gone.choice"},
	} {
		_, said := dispatch(t, 2, append([]string{"compile", "--code", code, "--puppetdb", db.URL}, flags...)...)
		contains(t, said, want)
	}
	_, said := dispatch(t, 2, "compile", "--code", code, "--puppetdb", db.TLSURL)
	contains(t, said, "certificate")
}

func TestAPageThatFailsEndsTheRun(t *testing.T) {
	db := realPuppetDB(t)
	const count = 101
	for i := range count {
		db.storeFacts(t, fmt.Sprintf("n%03d.paged", i), "production", object{"number": i})
	}
	out, whole := t.TempDir(), watch(t, db, nil)
	summary, _ := dispatch(t, 0, "facts", "--puppetdb", whole.URL, "--node", "*.paged", "--out", out)
	equal(t, "nodes", len(summary.Nodes), count)
	equal(t, "pages", whole.count(".paged"), 2)
	contains(t, read(t, out, "n100.paged.json"), `"number": 100`)

	for want, answer := range map[string]func(http.ResponseWriter){
		"403 Forbidden":        func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
		"gave no facts for it": func(w http.ResponseWriter) { fmt.Fprint(w, "[]") },
	} {
		broken := watch(t, db, func(w http.ResponseWriter, body string) bool {
			last := strings.Contains(body, "n100.paged")
			if last {
				answer(w)
			}
			return last
		})
		out := t.TempDir()
		_, said := dispatch(t, 2, "facts", "--puppetdb", broken.URL, "--node", "*.paged", "--out", out)
		contains(t, said, want)
		left, _ := os.ReadDir(out)
		equal(t, "files left", len(left), 0)
		_, said = dispatch(t, 2, "compile", "--puppetdb", broken.URL, "--node", "*.paged", "--code", folder(t, "manifests/site.pp", ""))
		contains(t, said, want)
	}
}

func TestAsksOnceAndReplays(t *testing.T) {
	db := realPuppetDB(t)
	for _, name := range []string{"a.once", "b.once", "c.once"} {
		db.storeFacts(t, name, "production", object{"a": 1})
		db.storeResources(t, name, resource("Notify", "from "+name, true, "once"))
	}
	code := folder(t, "manifests/site.pp", `
		Notify <<| tag == 'once' |>>
		notify { String(puppetdb_query('nodes[count()] { certname ~ "once$" }')[0]['count']): }`)
	facts, recording, w := t.TempDir(), filepath.Join(t.TempDir(), "reads.yaml"), watch(t, db, nil)
	dispatch(t, 0, "facts", "--puppetdb", db.URL, "--node", "*.once", "--out", facts)
	for _, flags := range [][]string{{"--puppetdb", w.URL, "--record", recording}, {"--replay", recording}, {"--replay", recording, "--sandbox"}} {
		out := t.TempDir()
		summary, _ := dispatch(t, 0, append([]string{"compile", "--code", code, "--facts", facts, "--out", out}, flags...)...)
		equal(t, "b", notices(t, out, "b.once"), "3, from a.once, from c.once")
		equal(t, "c", notices(t, out, "c.once"), "3, from a.once, from b.once")
		equal(t, "warnings", len(summary.Warnings), 0)
	}
	equal(t, "requests", w.count(""), 2)

	down := watch(t, db, func(w http.ResponseWriter, _ string) bool { w.WriteHeader(http.StatusForbidden); return true })
	summary, _ := dispatch(t, 1, "compile", "--code", code, "--facts", facts, "--puppetdb", down.URL)
	equal(t, "kind", summary.Nodes[2].Error.Kind, diag.Input)
	equal(t, "requests", down.count(""), 1)
}

func TestNodesOutsideTheBatchKeepTheirExports(t *testing.T) {
	db := realPuppetDB(t)
	for _, name := range []string{"changed", "silent", "broken", "outside", "lb"} {
		db.storeFacts(t, name+".mixed", "production", object{"role": name})
		db.storeResources(t, name+".mixed", resource("Notify", "old "+name, true, "mixed"))
	}
	code, out := folder(t, "manifests/site.pp", `case $role {
		'changed': { @@notify { 'new changed': tag => 'mixed' } }
		'broken':  { fail('no') }
		'lb':      { Notify <<| tag == 'mixed' |>> }
	}`), t.TempDir()
	summary, _ := dispatch(t, 1, "compile", "--code", code, "--out", out, "--puppetdb", db.URL, "--exports", "fleet", "--node", "[^o]*.mixed")
	equal(t, "collected", notices(t, out, "lb.mixed"), "old broken, new changed, old outside")
	equal(t, "compiles", summary.Compiles, 5)
	equal(t, "flagged", flagged(summary, "broken.mixed"), "lb.mixed")
}

func TestEnvironments(t *testing.T) {
	db := realPuppetDB(t)
	for name, environment := range map[string]string{"a": "production", "b": "staging", "c": "staging", "d": "deleted", "e": "production", "f": "production"} {
		db.storeFacts(t, name+".env", environment, object{"a": 1})
	}
	manifest := `notify { "%s ${environment} ${getvar('colour')}": } @@notify { "${clientcert}": tag => 'env' } Notify <<| title == 'c.env' |>>`
	dir := folder(t,
		"first/production/manifests/site.pp", fmt.Sprintf(manifest, "P"), "first/staging/manifests/site.pp", fmt.Sprintf(manifest, "S"),
		"second/staging/manifests/site.pp", "fail('hidden')", "second/feature/manifests/site.pp", fmt.Sprintf(manifest, "F"),
		"enc", `#!/bin/sh
			case $1 in
			c.env) echo '{environment: feature, parameters: {colour: red}}' ;;
			e.env) echo 'environment: ../first/staging' ;;
			f.env) exit 1 ;;
			*) echo '{}' ;;
			esac`)
	live, saved := []string{"--puppetdb", db.URL, "--node", "*.env", "--enc", filepath.Join(dir, "enc")}, t.TempDir()
	summary, _ := dispatch(t, 1, append([]string{"facts", "--out", saved}, live...)...)
	equal(t, "not saved", fmt.Sprint(summary.Errors[0].Nodes), "[f.env]")
	for _, flags := range [][]string{live, {"--facts", saved}} {
		out := t.TempDir()
		summary, _ := dispatch(t, 1, append([]string{"compile", "--environmentpath", dir + "/first:" + dir + "/second", "--exports", "fleet", "--out", out}, flags...)...)
		equal(t, "a", notices(t, out, "a.env"), "P production , c.env")
		equal(t, "b", notices(t, out, "b.env"), "S staging , c.env")
		equal(t, "c", notices(t, out, "c.env"), "F feature red, c.env")
		contains(t, summary.Nodes[3].Error.Message, `"deleted", which is not in`)
		equal(t, "a name that is a path", summary.Nodes[4].Error.Kind, diag.Input)
	}
}
