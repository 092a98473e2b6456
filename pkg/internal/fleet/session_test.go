package fleet_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

// site returns a request for two nodes, web and db, and one manifest.
func site(t *testing.T, manifest string) fleet.Request {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"code/manifests/site.pp": manifest, "facts/web.json": `{"role": "web"}`, "facts/db.json": `{"role": "db"}`} {
		name = filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		check(t, os.WriteFile(name, []byte(text), 0o600))
	}
	request := fleet.Defaults()
	request.Code.Folder, request.Nodes.Facts, request.Engine = filepath.Join(dir, "code"), filepath.Join(dir, "facts"), job.Native
	return request
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, config fleet.Config) *fleet.Session {
	t.Helper()
	session, err := fleet.Open(config)
	check(t, err)
	t.Cleanup(func() {
		_, err := session.Close()
		check(t, err)
	})
	return session
}

func wantStatuses(t *testing.T, summary *report.Report, want string) {
	t.Helper()
	var got []string
	for _, node := range summary.Nodes {
		got = append(got, node.Name+" "+string(node.Status))
	}
	slices.Sort(got)
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestCompileKeepsCatalogsAndSettlesExports(t *testing.T) {
	request := fleet.CompileRequest{Request: site(t, `@@notify { $facts['role']: } Notify <<| |>>`), Out: fleet.Out{Folder: t.TempDir()}}
	request.Nodes.Site.Exports = fleet.FleetExports
	summary, err := open(t, fleet.Config{}).Compile(t.Context(), request)
	check(t, err)
	wantStatuses(t, summary, "db compiled, web compiled")
	kept, err := os.ReadFile(filepath.Join(request.Out.Folder, "web.msgpack"))
	check(t, err)
	decoded, err := catalog.Decode(kept)
	check(t, err)
	if decoded.Resource("Notify", "db") == nil {
		t.Error("web has not collected what db exports")
	}
}

func TestCheckFindsACycle(t *testing.T) {
	request := fleet.CheckRequest{Request: site(t, `notify { 'a': } -> notify { 'b': } -> Notify['a']`)}
	request.Checks.Checks = []report.Check{"cycle"}
	summary, err := open(t, fleet.Config{}).Check(t.Context(), request)
	check(t, err)
	if !summary.Fails() || len(summary.Findings) != 1 || len(summary.Findings[0].Nodes) != 2 {
		t.Errorf("found %+v", summary.Findings)
	}
}

func TestDiffTellsWhichNodeChanges(t *testing.T) {
	request := fleet.DiffRequest{Request: site(t, `if $facts['role'] == 'web' { notify { 'new': } }`), From: site(t, "").Code.Folder}
	summary, err := open(t, fleet.Config{}).Diff(t.Context(), request)
	check(t, err)
	wantStatuses(t, summary, "db unchanged, web changed")
}

func TestTraceProfilesEveryNode(t *testing.T) {
	summary, err := open(t, fleet.Config{}).Trace(t.Context(), fleet.TraceRequest{Request: site(t, `class slow { notify { 'a': } } include slow`)})
	check(t, err)
	wantStatuses(t, summary, "db compiled, web compiled")
	if text, _ := json.Marshal(summary); !strings.Contains(string(text), `"slow"`) {
		t.Errorf("the class is not in %s", text)
	}
}

func TestDoctorNamesWhatIsMissing(t *testing.T) {
	summary, _, err := open(t, fleet.Config{}).Doctor(t.Context(), fleet.DoctorRequest{Request: site(t, `notify { lookup('greeting'): }`)})
	check(t, err)
	if text, _ := json.Marshal(summary.Doctor); !strings.Contains(string(text), "greeting") {
		t.Errorf("the key is not in %s", text)
	}
}

func TestErrorsNameNoFlagUnlessTheCallerAddsOne(t *testing.T) {
	request := site(t, `notify { file('/etc/passwd'): }`)
	request.Sandbox = true
	advise := func(failure *diag.Error) *diag.Error {
		if failure.Code != diag.Sandboxed || failure.Subject != "/etc/passwd" || strings.Contains(failure.Message, "--") {
			t.Errorf("the worker says %+v", failure)
		}
		return diag.Errorf(failure.Kind, "advice")
	}
	summary, err := open(t, fleet.Config{Advise: advise}).Compile(t.Context(), fleet.CompileRequest{Request: request})
	check(t, err)
	if len(summary.Errors) != 1 || summary.Errors[0].Message != "advice" {
		t.Errorf("got %+v", summary.Errors)
	}
}

func TestRunsShareASessionAndNothingElse(t *testing.T) {
	session := open(t, fleet.Config{})
	var runs sync.WaitGroup
	for role, want := range map[string]string{"web": "db compiled, web failed", "db": "db failed, web compiled", "none": "db compiled, web compiled"} {
		request := fleet.CompileRequest{Request: site(t, `if $facts['role'] == '`+role+`' { fail('no') }`)}
		runs.Go(func() {
			if summary, err := session.Compile(t.Context(), request); err != nil {
				t.Error(err)
			} else {
				wantStatuses(t, summary, want)
			}
		})
	}
	runs.Wait()
}
