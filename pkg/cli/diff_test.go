package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/report"
)

// diffReport returns a diff's report without its times, and its exit status.
func diffReport(t *testing.T, flags ...string) (*report.Report, int) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := cli.Dispatcher(append([]string{"diff", "--engine", "native", "--timeout", "10m", "--quiet", "--report", "json"}, flags...), &stdout, &stderr)
	var summary report.Report
	if err := json.Unmarshal(stdout.Bytes(), &summary); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	summary.Seconds = 0
	for i := range summary.Nodes {
		summary.Nodes[i].Milliseconds = 0
	}
	return &summary, status
}

func writeTree(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// skipVersions lists the versions that each file may have; "" is its absence. Each role reads in another way.
var skipVersions = map[string][]string{
	"hiera.yaml": {`{version: 5, hierarchy: [{name: a, path: "%{facts.role}.yaml"}, {name: b, glob: "%{facts.role}.d/*.yaml"}, {name: c, path: common.yaml}]}`},
	"manifests/site.pp": {`case $facts['role'] {
		'class':    { include m }
		'key':      { notify { 'x': message => lookup('key', undef, undef, 'none') } }
		'merge':    { notify { 'x': message => String(lookup('hash', undef, undef, {})) } }
		'find':     { notify { 'x': message => String(find_file('m/optional')) } }
		'defined':  { notify { 'x': message => String(defined('other')) } }
		'template': { notify { 'x': message => template('m/a.erb') } }
		'size':     { notify { 'x': message => inline_template('<%= File.size(@f) %>'.regsubst('@f', "'${find_file('m/sized')}'")) } }
		'function': { notify { 'x': message => m::f() } }
		'source':   { file { '/x': source => ['puppet:///modules/m/optional', 'puppet:///modules/m/sized'] } }
	}`},
	"manifests/more.pp": {"", "", "", "notify { 'more': }"},
	"data/common.yaml": {
		"key: 1\nhash: {a: 1, b: 2}", "# moved\nkey: 1\nhash: {a: 1, b: 2}", "key: '1'\nhash: {a: 1, b: 2}", "key: 1\nhash: {b: 2, a: 1}",
		"hash: {a: 1, b: 2}\nm::p: 3", "key: '%{lookup(\"far\")}'\nfar: a", "key: '%{lookup(\"far\")}'\nfar: b", "key: 1\nday: 2020-01-01", "key: [",
		"key: 1\nhash: {a: 1, b: 2}\nlookup_options: {hash: {merge: deep}}", "",
	},
	"data/merge.yaml":                       {"", "hash: {c: 3}", "idle: 1"},
	"data/key.d/a.yaml":                     {"", "key: 5", "idle: 1"},
	"modules/m/hiera.yaml":                  {"version: 5", ""},
	"modules/m/data/common.yaml":            {"m::p: 1", "m::p: 2", "m::p: 1\nforeign: 1", "m::p: 1\nm::idle: 1"},
	"modules/m/manifests/init.pp":           {"class m($p = 0) { notify { 'x': message => $p } }", "class m($p = 0) { notify { 'y': message => $p } }"},
	"modules/m/files/optional":              {"", "here"},
	"modules/m/files/sized":                 {"one", "three", "two"},
	"modules/m/templates/a.erb":             {"a", "b", ""},
	"modules/m/lib/puppet/functions/m/f.rb": {"require_relative '../../../helper'\nPuppet::Functions.create_function(:'m::f') { def f; Helper::V; end }"},
	"modules/m/lib/helper.rb":               {"module Helper; V = 1; end", "module Helper; V = 2; end"},
	"modules/other/manifests/init.pp":       {"", "class other {}"},
}

func TestSkippingNeverChangesADiff(t *testing.T) {
	t.Parallel()
	nodes := map[string]string{}
	for role := range strings.FieldsSeq("class key merge find defined template size function source") {
		// The second node of a role gets its answers from the first one's.
		nodes[role+"1.json"], nodes[role+"2.json"] = fmt.Sprintf(`{"role": %q}`, role), fmt.Sprintf(`{"role": %q}`, role)
	}
	facts, random := writeTree(t, nodes), rand.New(rand.NewPCG(6, 1))
	version := func(name string) string { return skipVersions[name][random.IntN(len(skipVersions[name]))] }
	names := slices.Sorted(maps.Keys(skipVersions))
	saved, changed := 0, 0
	for round := range 2 * len(names) {
		before := map[string]string{}
		for _, name := range names {
			before[name] = skipVersions[name][0]
			if random.IntN(3) == 0 {
				before[name] = version(name)
			}
		}
		after := maps.Clone(before)
		for _, name := range []string{names[round%len(names)], "data/common.yaml"}[:1+round%3/2] {
			for try := 0; try < 9 && after[name] == before[name]; try++ {
				after[name] = version(name)
			}
		}
		absent := func(_, content string) bool { return content == "" }
		maps.DeleteFunc(before, absent)
		maps.DeleteFunc(after, absent)
		flags := []string{"--from", writeTree(t, before), "--to", writeTree(t, after), "--facts", facts}
		got, gotStatus := diffReport(t, flags...)
		want, wantStatus := diffReport(t, append(flags, "--no-skip")...)
		saved, changed = saved+want.Compiles-got.Compiles, changed+len(want.Changes)
		got.Compiles = want.Compiles
		if gotStatus != wantStatus || !reflect.DeepEqual(got, want) {
			gotText, _ := json.Marshal(got)
			wantText, _ := json.Marshal(want)
			t.Fatalf("from %q\nto %q\ngave %s\nwant %s", before, after, gotText, wantText)
		}
	}
	if saved < 150 || changed < 5 {
		t.Errorf("only %d compiles were saved and %d changes seen, so this shows little", saved, changed)
	}
}

func patched(t *testing.T, code, prefix string) string {
	folder := t.TempDir()
	patches, _ := filepath.Glob(filepath.Join(code, "..", "changes", prefix+"*.patch"))
	if err := os.CopyFS(folder, os.DirFS(code)); err != nil || len(patches) != 1 {
		t.Fatal(err, patches)
	}
	apply := exec.CommandContext(t.Context(), testkit.Need(t, "git"), "apply", patches[0])
	apply.Dir, apply.Env = folder, append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(folder))
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return folder
}

func TestDiffOfTheFleetsChanges(t *testing.T) {
	t.Parallel()
	fleet := benchFleet(t, 36)
	for _, want := range []struct {
		patch                                     string
		changed, failed, compiles, cycles, status int
	}{
		{patch: "01", compiles: 72},
		{patch: "02", changed: 12, compiles: 48},
		{patch: "03", changed: 3, compiles: 39},
		{patch: "04", changed: 36, compiles: 72},
		{patch: "05", changed: 11, failed: 12, compiles: 72, status: 1},
		{patch: "06", changed: 25, compiles: 72, cycles: 25, status: 1},
	} {
		// One that skips and one that checks are enough for every run.
		if want.patch != "03" && want.patch != "06" && os.Getenv("TROUPE_LONG_TESTS") == "" {
			continue
		}
		summary, status := diffReport(t, append(fleet.Flags(), "--from", fleet.Code, "--to", patched(t, fleet.Code, want.patch))...)
		got := want
		got.changed, got.failed, got.compiles, got.cycles, got.status = summary.Count(report.Changed), summary.Count(report.Failed), summary.Compiles, 0, status
		for _, finding := range summary.Findings {
			if finding.Fails() {
				got.cycles += len(finding.Nodes)
			}
		}
		if got != want || len(summary.Diff.Unread) > 0 {
			t.Errorf("got %+v, want %+v; unread: %v", got, want, summary.Diff.Unread)
		}
	}
}

// TestDiffAgreesWithPuppet sets each node's changed parameters beside those of real Puppet's two
// catalogs. Puppet needs a minute for each patch on all 36 nodes, so that takes TROUPE_LONG_TESTS=1.
func TestDiffAgreesWithPuppet(t *testing.T) {
	if testing.Short() {
		t.Skip("real Puppet is slow")
	}
	t.Parallel()
	nodes, patches := 3, []string{"04"}
	if os.Getenv("TROUPE_LONG_TESTS") != "" {
		nodes, patches = 36, []string{"01", "02", "03", "04", "05", "06"}
	}
	fleet := benchFleet(t, nodes)
	fleet.Puppet = needPuppet(t, "7")
	peer := conformance.NewPuppets(1)
	defer peer.Close()
	before, err := fleet.Real(t.Context(), peer)
	if err != nil {
		t.Fatal(err)
	}
	for _, patch := range patches {
		other := fleet
		other.Code = patched(t, fleet.Code, patch)
		after, err := other.Real(t.Context(), peer)
		if err != nil {
			t.Fatal(err)
		}
		summary, _ := diffReport(t, append(fleet.Flags(), "--from", fleet.Code, "--to", other.Code)...)
		for _, node := range summary.Nodes {
			if failed := after[node.Name].Error != ""; failed || node.Status == report.Failed {
				if failed != (node.Status == report.Failed) {
					t.Errorf("%s on %s: %s, and Puppet says %q", patch, node.Name, node.Status, after[node.Name].Error)
				}
				continue
			}
			var got []string
			for _, change := range summary.Changes {
				if slices.Contains(change.Nodes, node.Name) {
					got = append(got, change.Resource+" "+change.Parameter)
				}
			}
			slices.Sort(got)
			if want := plainDiff(t, before[node.Name].Catalog, after[node.Name].Catalog); !slices.Equal(got, want) {
				t.Errorf("%s on %s:\n got %q\nwant %q", patch, node.Name, got, want)
			}
		}
	}
}

// plainDiff lists the real resources that only one catalog has, and the parameters that differ.
func plainDiff(t *testing.T, documents ...[]byte) (places []string) {
	var sides [2]map[string]map[string]string
	for i, document := range documents {
		decoded, err := catalog.Decode(document)
		if err != nil {
			t.Fatal(err)
		}
		sides[i] = map[string]map[string]string{}
		for _, r := range decoded.Resources {
			if r.Kind == "defined_type" || r.Type == "Class" {
				continue
			}
			sides[i][r.Ref()] = map[string]string{}
			for _, p := range r.Parameters {
				sides[i][r.Ref()][p.Key] = fmt.Sprintf("%#v", p.Value)
			}
		}
	}
	for i, side := range sides {
		for ref, parameters := range side {
			if sides[1-i][ref] == nil {
				places = append(places, ref+" ")
				continue
			}
			for name, text := range parameters {
				if sides[1-i][ref][name] != text && name != "tag" {
					places = append(places, ref+" "+name)
				}
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}
