package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/bench/synth"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

const publicModules = "/usr/share/puppet/modules"

// benchFleet returns the first so many nodes of the fleet under bench.
func benchFleet(t testing.TB, nodes int) conformance.Fleet {
	if _, err := os.Stat(publicModules + "/nova"); err != nil {
		testkit.Missing(t, "Debian's puppet-module-* packages")
	}
	home := filepath.Join(testkit.Root(t), "bench", "fleet")
	fleet := conformance.Fleet{Code: filepath.Join(home, "code"), Facts: t.TempDir(), BaseModulePath: []string{publicModules}, Puppet: "7"}
	maker, err := synth.NewFleet(filepath.Join(home, "base-facts"))
	if err == nil {
		err = maker.WriteFacts(fleet.Facts, 0, nodes)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fleet
}

// withoutRuby prepares one of the programs with nothing on its PATH.
func withoutRuby(t *testing.T, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Dir = append(os.Environ(), "PATH="), t.TempDir()
	return command
}

// compileFleet returns the folder of catalogs and the report, without its times.
func compileFleet(t *testing.T, fleet conformance.Fleet, flags ...string) (string, *report.Report) {
	t.Helper()
	out := t.TempDir()
	args := append([]string{"compile", "--engine", "native", "--timeout", "10m", "--report", "json", "--out", out}, fleet.Flags()...)
	command := withoutRuby(t, "dispatcher", append(args, flags...)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	var summary report.Report
	if parseErr := json.Unmarshal(stdout, &summary); err != nil || parseErr != nil {
		t.Fatalf("%v, %v: %s%+v", err, parseErr, &stderr, summary.Errors)
	}
	summary.Seconds = 0
	for i := range summary.Nodes {
		summary.Nodes[i].Milliseconds = 0
	}
	return out, &summary
}

func answersIn(t *testing.T, folder string, summary *report.Report) conformance.Answers {
	answers := conformance.Answers{}
	for _, node := range summary.Nodes {
		answer, err := conformance.ReadAnswer(folder, node.Name)
		if err != nil {
			t.Fatal(err)
		}
		answers[node.Name] = answer
	}
	return answers
}

func wantAgreement(t *testing.T, how string, want, got conformance.Answers) {
	t.Helper()
	var tally conformance.Tally
	for node, answer := range want {
		tally.Add(node, answer, got[node])
	}
	if !tally.Agreed() {
		var text strings.Builder
		tally.Write(&text, 5, 4)
		t.Errorf("%s:\n%s", how, &text)
	}
}

// TestFleetAgreesWithPuppet takes a minute or more, nearly all of it Puppet's.
func TestFleetAgreesWithPuppet(t *testing.T) {
	if testing.Short() {
		t.Skip("real Puppet is slow")
	}
	t.Parallel()
	fleet := benchFleet(t, 36)
	fleet.Puppet = needPuppet(t, "7")
	defer puppets.Close()
	want, err := fleet.Real(t.Context(), puppets)
	if err != nil || len(want) != 36 {
		t.Fatal(len(want), err)
	}
	out, summary := compileFleet(t, fleet, "--format", "json")
	wantAgreement(t, "embedded", want, answersIn(t, out, summary))

	// The worker is granted no file, so all that it reads has come through the server.
	url := pooltest.Server(t).ClientURL()
	worker := withoutRuby(t, "worker", "--nats", url, "--name", "apart")
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = worker.Wait() }) // the end of the test kills it
	out, summary = compileFleet(t, fleet, "--nats", url)
	wantAgreement(t, "through a server", want, answersIn(t, out, summary))
	if got := summary.Nodes[0].Worker; got != "apart" {
		t.Errorf("the worker was %q", got)
	}
}

// The example fleet is for Puppet 8, which is used where it is at hand.
func TestExampleAgreesWithPuppet(t *testing.T) {
	t.Parallel()
	fleet := exampleFleet(t)
	own := conformance.NewPuppets(1)
	defer own.Close()
	if install, err := own.Find("8"); err == nil {
		fleet.Puppet = install.Version
	} else {
		fleet.Puppet = needPuppet(t, "7")
	}
	want, err := fleet.Real(t.Context(), own)
	if err != nil {
		t.Fatal(err)
	}
	out, summary := compileFleet(t, fleet)
	wantAgreement(t, "the example", want, answersIn(t, out, summary))
}

func exampleFleet(t *testing.T) conformance.Fleet {
	home := filepath.Join(testkit.Root(t), "examples", "fleet")
	return conformance.Fleet{Code: home, Facts: filepath.Join(home, "facts"), Puppet: "8"}
}

func TestSlotsCacheAndCompanyChangeNothing(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) conformance.Fleet{
		"example": exampleFleet,
		"bench":   func(t *testing.T) conformance.Fleet { return benchFleet(t, 12) },
	} {
		t.Run(name, func(t *testing.T) {
			fleet := open(t)
			out, whole := compileFleet(t, fleet, "--jobs", "1")
			want := answersIn(t, out, whole)
			for _, flags := range [][]string{{"--jobs", "7"}, {"--jobs", "3", "--cache-size", "2MB"}, {"--jobs", "2", "--cache-size", "0"}} {
				out, summary := compileFleet(t, fleet, flags...)
				wantAgreement(t, fmt.Sprint(flags), want, answersIn(t, out, summary))
				if !reflect.DeepEqual(summary, whole) {
					t.Errorf("%v: the report changed from\n%+v\nto\n%+v", flags, whole, summary)
				}
			}
		})
	}
}

// The dispatcher always goes by name, so other orders are tried straight on the engine.
func TestOrderOfNodesChangesNothing(t *testing.T) {
	t.Parallel()
	fleet := benchFleet(t, 12)
	listed, err := fleet.Nodes()
	if err != nil {
		t.Fatal(err)
	}
	var nodes []*inventory.Node
	for node, err := range listed.Nodes(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		nodes = append(nodes, node)
	}
	random, want, warnings := rand.New(rand.NewPCG(3, 4)), conformance.Answers{}, map[string][]diag.Warning{}
	for round := range 3 {
		environment, err := fleet.Open(source.NewCache(1 << 30))
		if err != nil {
			t.Fatal(err)
		}
		got := conformance.Answers{}
		for _, i := range random.Perm(len(nodes)) {
			name, result := nodes[i].Name, conformance.Compile(t.Context(), environment, nodes[i], nil)
			if result.Err != nil {
				t.Fatal(result.Err)
			}
			got[name] = conformance.AnswerOf(result)
			if round == 0 {
				want[name], warnings[name] = got[name], result.Warnings
			}
			if !reflect.DeepEqual(result.Warnings, warnings[name]) {
				t.Errorf("%s: the warnings changed from\n%v\nto\n%v", name, warnings[name], result.Warnings)
			}
		}
		wantAgreement(t, "in another order", want, got)
	}
}
