package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/report"
)

// verdict is the first thing that a real agent refuses in a catalog.
type verdict struct {
	Check   report.Check
	Message string
	Cycles  int
}

// compare checks each manifest's catalog, and has a real agent load it too.
func compare(t *testing.T, manifests []string) (ours [][]Finding, agents []verdict) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), "testdata/agent.rb", t.TempDir(), modules(t))
	testkit.Need(t, "puppet")
	for _, module := range []string{"concat", "cron_core", "mount_core", "selinux_core", "sshkeys_core"} {
		lib := publicModules + "/" + module + "/lib"
		if _, err := os.Stat(lib); err != nil {
			testkit.Missing(t, lib)
		}
		command.Args = append(command.Args, lib)
	}
	var catalogs, complaints bytes.Buffer
	for _, manifest := range manifests {
		data := compile(t, manifest)
		text, err := catalog.AppendJSON(nil, data)
		must(t, err)
		catalogs.Write(append(text, '\n'))
		ours = append(ours, run(t, data, Options{Checks: []report.Check{report.ValueCheck, report.CycleCheck, report.SourceCheck}}))
	}
	command.Stdin, command.Stderr = &catalogs, &complaints
	answers, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	agents, decoder := make([]verdict, len(manifests)), json.NewDecoder(bytes.NewReader(answers))
	for i := range agents {
		must(t, decoder.Decode(&agents[i]))
	}
	return ours, agents
}

func firstCheck(findings []Finding) report.Check {
	if len(findings) == 0 {
		return ""
	}
	return findings[0].Check
}

func TestCasesAgreeWithTheAgent(t *testing.T) {
	cases, err := os.ReadFile("testdata/cases.txt")
	must(t, err)
	var wants, manifests []string
	for line := range strings.Lines(string(cases)) {
		if want, manifest, found := strings.Cut(line, " "); found && want != "#" {
			wants, manifests = append(wants, strings.TrimPrefix(want, "ok")), append(manifests, strings.TrimSpace(manifest))
		}
	}
	ours, agents := compare(t, manifests)
	for i, want := range wants {
		if firstCheck(ours[i]) != report.Check(want) || agents[i].Check != report.Check(want) {
			t.Errorf("%s\nwant %q, found %v; the agent: %+v", manifests[i], want, messages(ours[i]), agents[i])
		}
	}
}

// Each rule meets many values. The agent must refuse all that it refuses.
func TestTheAgentRefusesWhatARuleRefuses(t *testing.T) {
	values := strings.Fields(`true false 'true' 'True' 'yes' '' 0 7 (-1) 1.5 '7' '-1' '1.5' '.5' '1e2' '0644' '00644' '99' 'g+w' 'x' 'a,b' 'A=b' '/n/a' '~/a'
		'2d' '2K' '2y' '1-2' 'Mon' 'thur' 'ftp://n/a' 'file:/n/a' 'inf' ['x'] [7] ['/n/a'] ['true']`)
	var manifests, subjects []string
	for _, typeName := range slices.Sorted(maps.Keys(rules)) {
		if packagedRules[typeName] != nil { // see TestPackagedRulesAgreeWithTheirModules
			continue
		}
		title := map[string]string{"Resources": "user"}[typeName]
		if title == "" {
			title = "/n"
		}
		for _, parameter := range slices.Sorted(maps.Keys(rules[typeName])) {
			for _, value := range values {
				manifest := fmt.Sprintf("%s { '%s': %s => %s }", strings.ToLower(typeName), title, parameter, value)
				if len(run(t, compile(t, manifest), Options{Checks: []report.Check{report.ValueCheck}})) > 0 {
					manifests, subjects = append(manifests, manifest), append(subjects, typeName+" "+parameter)
				}
			}
			if !slices.Contains(subjects, typeName+" "+parameter) {
				t.Errorf("the rule for %s of %s refused nothing", parameter, typeName)
			}
		}
	}
	ours, agents := compare(t, manifests)
	for i, manifest := range manifests {
		if agents[i].Check != report.ValueCheck {
			t.Errorf("the agent takes %s, but: %v", manifest, messages(ours[i]))
		}
	}
	t.Log(len(manifests), "refusals")
}

// randomManifest spreads resources with automatic relationships over classes, and draws some arrows.
func randomManifest(random *rand.Rand) string {
	declarations := []string{
		"file { '/n': }", "file { '/n/a': owner => u }", "file { '/n/a/b': group => g }", "file { '/n/l': target => '/n/a/b' }",
		"user { 'u': gid => g }", "group { 'g': }", "exec { '/n/a/b': user => u }", "notify { 'n': }", "d { 'd': }",
	}
	refs := strings.Fields("File['/n'] File['/n/a'] File['/n/a/b'] File['/n/l'] User[u] Group[g] Exec['/n/a/b'] Notify[n] D[d] Notify[d] Class[c0] Class[c1] Class[c2] Class[c3]")
	var bodies [5]string
	for _, declaration := range declarations {
		bodies[random.IntN(len(bodies))] += declaration + " "
	}
	manifest := "define d { notify { $title: } } include c0, c1, c2, c3 " + bodies[4]
	for i, body := range bodies[:4] {
		if inner := random.IntN(8); inner > i && inner < 4 {
			body += fmt.Sprintf("contain c%d", inner)
		}
		manifest += fmt.Sprintf("class c%d { %s } ", i, body)
	}
	for range 1 + random.IntN(3) {
		manifest += refs[random.IntN(len(refs))] + []string{" -> ", " ~> "}[random.IntN(2)] + refs[random.IntN(len(refs))] + " "
	}
	return manifest
}

func TestRandomGraphsHaveTheAgentsCycles(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 1))
	manifests := make([]string, 200)
	for i := range manifests {
		manifests[i] = randomManifest(random)
	}
	ours, agents := compare(t, manifests)
	cyclic := 0
	for i, manifest := range manifests {
		if len(ours[i]) != agents[i].Cycles || firstCheck(ours[i]) != agents[i].Check {
			t.Errorf("%s\nfound %v; the agent: %+v", manifest, messages(ours[i]), agents[i])
		}
		cyclic += min(1, len(ours[i]))
	}
	if cyclic < 40 || cyclic > 160 {
		t.Errorf("%d of the graphs have a cycle, which tests too little", cyclic)
	}
}
