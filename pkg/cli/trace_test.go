package cli_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"troupe/pkg/internal/dev/testkit/browser"
	"troupe/pkg/internal/report"
)

// A culprit is slow code in the module "slow", whose class of that name runs it.
type culprit struct {
	kind, name, file string
	files            func(size int) map[string]string
}

// Each takes some tens of milliseconds at size 1, and grows in step with it or faster.
var culprits = []culprit{
	{"function", "slow::pairs", "slow/functions/pairs.pp", func(size int) map[string]string {
		return map[string]string{
			"manifests/init.pp":  fmt.Sprintf("class slow { slow::pairs(Array(Integer[1, %d])) }", 400+200*size),
			"functions/pairs.pp": "function slow::pairs($list) { $list.map |$a| { $list.filter |$b| { $a * 2 == $b }.length } }",
		}
	}},
	{"template", "slow/loop.erb", "slow/templates/loop.erb", func(size int) map[string]string {
		return map[string]string{
			"manifests/init.pp":  "class slow { notify { 'slow': message => template('slow/loop.erb') } }",
			"templates/loop.erb": fmt.Sprintf("<%% sum = 0; %d.times { |i| sum += i.to_s.length } %%><%%= sum %%>", 200_000*size),
		}
	}},
	{"function", "slow::digits", "slow/lib/puppet/functions/slow/digits.rb", func(size int) map[string]string {
		return map[string]string{
			"manifests/init.pp": fmt.Sprintf("class slow { slow::digits(%d) }", 200_000*size),
			"lib/puppet/functions/slow/digits.rb": `Puppet::Functions.create_function(:'slow::digits') do
  def digits(count)
    (1..count).sum { |i| i.to_s.length }
  end
end`,
		}
	}},
	{"lookup", "slow::tree", "slow/manifests/init.pp", func(size int) map[string]string {
		files := map[string]string{
			"manifests/init.pp": "class slow { $tree = lookup('slow::tree', Hash, 'deep') }",
			"hiera.yaml":        "{version: 5, hierarchy: [{name: All, glob: '*.json', data_hash: json_data}]}",
		}
		for level := range 6 {
			var branches []string
			for i := range 2500 * size {
				branches = append(branches, fmt.Sprintf(`"k%d": {"list": [%d], "more": {"v%[2]d": 1}}`, i, level))
			}
			files[fmt.Sprintf("data/%d.json", level)] = `{"slow::tree": {` + strings.Join(branches, ",") + "}}"
		}
		return files
	}},
	{"define", "slow::item", "slow/manifests/item.pp", func(size int) map[string]string {
		return map[string]string{
			"manifests/init.pp": fmt.Sprintf(`class slow { %d.each |$i| { slow::item { "item${i}": } } }`, 5000*size),
			"manifests/item.pp": `define slow::item (String $owner = 'root', Pattern[/\A\d+\z/] $mode = '0644') {
  file { ["/srv/${title}", "/etc/${title}", "/var/${title}"]: owner => $owner, mode => $mode, content => "for ${title}" }
}`,
		}
	}},
	{"host", "generate: run wait", "slow/manifests/init.pp", func(size int) map[string]string {
		return map[string]string{
			"manifests/init.pp": "class slow { generate('$HOME_DIR/files/wait') }",
			"files/wait":        fmt.Sprintf("#!/bin/sh\nsleep %.1f\n", 0.1*float64(size)),
		}
	}},
}

func (c culprit) wantOnTop(t *testing.T, summary *report.Report, nodes int) {
	t.Helper()
	top := summary.Hotspots[0]
	t.Logf("%s %s has %.0f ms, and the next, %s, %.0f", top.Kind, top.Name, top.Self, summary.Hotspots[1].Name, summary.Hotspots[1].Self)
	if top.Kind != c.kind || top.Name != c.name || !strings.HasSuffix(top.File, c.file) || top.Line == 0 || top.Nodes != nodes {
		t.Errorf("the top hot spots are %+v", summary.Hotspots[:2])
	}
}

func decodeReport(t *testing.T, stdout []byte) *report.Report {
	t.Helper()
	var summary report.Report
	if err := json.Unmarshal(stdout, &summary); err != nil {
		t.Fatalf("%v in %.500s", err, stdout)
	}
	return &summary
}

// smallSite has one node that includes the class slow, and two that do not.
func smallSite(t *testing.T, slow map[string]string) string {
	dir := plant(t, t.TempDir(), map[string]string{
		"nodes.jsonl": `{"certname": "db1", "facts": {}}` + "\n" + `{"certname": "db2", "facts": {}}` + "\n" + `{"certname": "web1", "facts": {}}` + "\n",
		"manifests/site.pp": `class base { notify { 'base': message => inline_template('<%= 1 + 1 %>') } }
node /^web/ { include base, slow }
node default { include base }`,
	})
	plant(t, filepath.Join(dir, "modules/slow"), slow)
	return dir
}

func TestTheCulpritIsTheTopHotSpot(t *testing.T) {
	for _, c := range culprits {
		t.Run(c.name, func(t *testing.T) {
			summary := decodeReport(t, dispatchIn(t, smallSite(t, c.files(1)), 0, "trace", "--report", "json"))
			c.wantOnTop(t, summary, 1)
			if web := summary.Nodes[2]; web.Costliest != c.kind+" "+c.name || web.Milliseconds != summary.Profile.Spread.Max {
				t.Errorf("the nodes are %+v", summary.Nodes)
			}
		})
	}
}

func TestTheCulpritIsFoundInTheFleet(t *testing.T) {
	if os.Getenv("TROUPE_LONG_TESTS") == "" {
		t.Skip("this compiles the fleet six times: set TROUPE_LONG_TESTS=1")
	}
	fleet := benchFleet(t, 108)
	for _, c := range culprits {
		t.Run(c.name, func(t *testing.T) {
			planted := fleet
			planted.Code = t.TempDir()
			if err := os.CopyFS(planted.Code, os.DirFS(fleet.Code)); err != nil {
				t.Fatal(err)
			}
			const role = "site-modules/role/manifests/cache.pp"
			source, _ := os.ReadFile(filepath.Join(planted.Code, role))
			plant(t, planted.Code, map[string]string{role: string(source[:bytes.LastIndexByte(source, '}')]) + "include slow }"})
			plant(t, filepath.Join(planted.Code, "site-modules/slow"), c.files(3))
			stdout, err := exec.CommandContext(t.Context(), "dispatcher", append([]string{"trace", "--report", "json"}, planted.Flags()...)...).Output()
			if err != nil {
				t.Fatal(err)
			}
			c.wantOnTop(t, decodeReport(t, stdout), 9)
		})
	}
}

func TestWorkIsTheSameColdOrWarm(t *testing.T) {
	fleet := benchFleet(t, 4)
	trace := func(flags ...string) (nodes map[string][3]int, calls map[report.Code]int) {
		args := append(append([]string{"trace", "--report", "json", "--timeout", "10m"}, fleet.Flags()...), flags...)
		stdout, err := withoutRuby(t, "dispatcher", args...).Output()
		if err != nil {
			t.Fatal(err)
		}
		summary, nodes, calls := decodeReport(t, stdout), map[string][3]int{}, map[report.Code]int{}
		for _, node := range summary.Nodes {
			nodes[node.Name] = [3]int{node.Calls, node.Lookups, node.Resources}
		}
		for _, spot := range summary.Hotspots {
			calls[spot.Code] = spot.Calls
		}
		if first := summary.Profile.FirstUse; len(first.Files) < 100 || summary.Profile.Work.Lookups == 0 {
			t.Errorf("first use is of %d files, and the work is %+v", len(first.Files), summary.Profile.Work)
		}
		return nodes, calls
	}
	nodes, calls := trace("--jobs", "1")
	otherNodes, otherCalls := trace("--jobs", "3", "--cache-size", "24MB")
	if !reflect.DeepEqual(nodes, otherNodes) || !reflect.DeepEqual(calls, otherCalls) {
		t.Errorf("the work differs between two runs:\n%v\n%v", nodes, otherNodes)
	}
}

func TestPprofReadsTheProfile(t *testing.T) {
	dir := smallSite(t, culprits[0].files(1))
	dispatchIn(t, dir, 0, "trace", "--pprof", "profile")
	file, err := os.Open(dir + "/profile")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	parsed, err := pprof.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	top := slices.MaxFunc(parsed.Sample, func(a, b *pprof.Sample) int { return cmp.Compare(a.Value[1], b.Value[1]) })
	var stack []string
	for _, location := range top.Location {
		stack = append(stack, location.Line[0].Function.Name)
	}
	if got, want := strings.Join(stack, ", "), "function slow::pairs, class slow, class node /^web/, phase evaluate"; got != want {
		t.Errorf("the costliest stack is %q, want %q", got, want)
	}
}

func TestTracePageInChromium(t *testing.T) {
	const hostile = "</script><img src=x onerror=alert(1)>"
	files := culprits[0].files(1)
	files["manifests/init.pp"] = "class slow { slow::pairs(Array(Integer[1, 600])) lookup('" + hostile + "', Any, 'first', 1) }"
	b := browser.Start(t)
	b.Open(dispatchIn(t, smallSite(t, files), 0, "trace", "--report", "html"))
	want := func(what, got, part string) {
		t.Helper()
		if !strings.Contains(got, part) {
			t.Errorf("%s: no %q in %q", what, part, got)
		}
	}
	want("the top hot spot", b.Text("#hotspots tbody tr"), "modules/slow/functions/pairs.pp:1")
	want("a key stays text", b.Text("#hotspots"), hostile)
	want("the histogram's nodes", b.Eval(`[...document.querySelectorAll('#histogram div')].reduce((n, bar) => n + parseInt(bar.title), 0)`), "3")

	const box = `#flame [aria-label="function slow::pairs"]`
	b.Click(box)
	want("zoom", b.Eval(`document.querySelector('`+box+`').style.width + document.querySelectorAll('#flame .above').length`), "100%4")
	want("detail", b.Text("#detail"), "pairs.pp:1")
	b.Click("#reset")
	want("reset", b.Eval(`document.querySelectorAll('#flame .above').length`), "0")
	b.Type("#graph input", "PAIRS")
	want("search", b.Eval(`[...document.querySelectorAll('#flame .match')].map(box => box.textContent).join() + '.'`), "slow::pairs.")
	want("search", b.Text("#found"), "of the time matches")

	want("the slowest node", b.Text("#nodes tbody tr"), "web1")
	b.Click("#nodes th:nth-child(5) button")
	want("sorted by name", b.Text("#nodes tbody tr"), "db1")
	b.Click("#nodes th:nth-child(1) button")
	want("sorted by time", b.Text("#nodes tbody tr"), "web1")
	b.Screenshot("trace")
}
