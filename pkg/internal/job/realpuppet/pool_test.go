package realpuppet

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/snapshot"
)

const site = `
case $facts['act'] {
  'die':  { inline_template('<% Process.exit!(9) %>') }
  'hang': { inline_template('<% sleep %>') }
  'fail': { fail('as told') }
  default: {
    warning('mind this')
    include m
    notify { 'facts': message => [$facts['act'], $trusted['extensions'], lookup('secret')] }
    notify { 'process': message => inline_template('<% puts "noise" %><%= Process.pid %>') }
    @@notify { 'exported': }
  }
}`

// One test covers it all, as each start of Puppet takes seconds.
func TestPuppetProcesses(t *testing.T) {
	pool := New(1)
	defer pool.Close()
	if !pool.Installed() {
		testkit.Missing(t, "Puppet")
	}
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	code, err := snapshot.New(
		snapshot.Mount{Path: "/srv/my code", FS: fstest.MapFS{
			"manifests/site.pp": file(site), "data/secrets.yaml": file("secret: 'is ENC[PKCS7,YW Jj]'"),
			"hiera.yaml": file("version: 5\nhierarchy: [{name: secrets, lookup_key: eyaml_lookup_key, path: secrets.yaml}]"),
		}},
		snapshot.Mount{Path: "/srv/modules", FS: fstest.MapFS{"m/manifests/init.pp": file("class m { notify { 'm': } }")}},
	)
	if err != nil {
		t.Fatal(err)
	}
	environment := Environment{Code: code, Dir: "/srv/my code", Name: "test", Version: pool.installs()[0].Version,
		Settings: map[string]string{"basemodulepath": "/srv/modules"}, Eyaml: Eyaml{Placeholder: true}}
	compile := func(facts string, limit time.Duration) *Result {
		t.Helper()
		result, err := pool.Compile(t.Context(), environment, &inventory.Node{Name: "n", Facts: []byte(facts)}, limit)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	process := func(facts string) any {
		t.Helper()
		result := compile(facts, time.Minute)
		compiled, err := catalog.Decode(result.Catalog)
		if err != nil {
			t.Fatal(err, result.Err)
		}
		message, _ := catalog.Encode(compiled.Resource("Notify", "facts").Parameters[0].Value, catalog.JSON)
		if want := `["ok",{"pp_role":"web"},"is eyaml-placeholder-35d95694d3f16021"]`; string(message) != want || !result.StandInSecrets {
			t.Errorf("got %s, want %s", message, want)
		}
		if got := compiled.Resource("Notify", "m").File + " " + compiled.Resource("Notify", "facts").File; got != "/srv/modules/m/manifests/init.pp /srv/my code/manifests/site.pp" {
			t.Errorf("the files are %s", got)
		}
		if exports, err := catalog.DecodeResources(result.Exports); err != nil || len(exports) != 1 || exports[0].Title != "exported" {
			t.Errorf("the exports are %v, %v", exports, err)
		}
		if !slices.ContainsFunc(result.Warnings, func(w diag.Warning) bool { return strings.Contains(w.Message, "mind this") }) {
			t.Errorf("the warnings are %v", result.Warnings)
		}
		return compiled.Resource("Notify", "process").Parameters[0].Value
	}

	const trusted = `"trusted": {"extensions": {"pp_role": "web"}}`
	first := process(`{"act": "ok", ` + trusted + `}`)
	if failure := compile(`{"act": "fail"}`, time.Minute).Err; failure.Kind != diag.Compile || failure.Pos.String() != "/srv/my code/manifests/site.pp:5:13" {
		t.Errorf("got %v", failure)
	}
	if again := process(`[{"certname": "n", "facts": {"data": [{"name": "act", "value": "ok"}]}, ` + trusted + `}]`); again != first {
		t.Errorf("process %v was replaced by %v for no reason", first, again)
	}
	if failure := compile(`{"act": "hang"}`, 200*time.Millisecond).Err; failure.Kind != diag.Limit {
		t.Errorf("got %v", failure)
	}
	if failure := compile(`{"act": "die"}`, time.Minute).Err; failure.Kind != diag.Internal || !strings.Contains(failure.Message, "status 9") {
		t.Errorf("got %v", failure)
	}
	if last := process(`{"name": "n", "values": {"act": "ok", ` + trusted + `}}`); last == first {
		t.Error("the process was not replaced")
	}
	pool.Close()
	if left, _ := filepath.Glob(filepath.Join(scratch, "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestMissingPuppetSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := New(1).Find("9.1.0")
	if _, missing := errors.AsType[*NotInstalledError](err); !missing || !strings.Contains(err.Error(), "install Puppet 9 ") {
		t.Errorf("got %v", err)
	}
}
