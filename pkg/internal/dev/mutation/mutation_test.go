package mutation

import (
	"cmp"
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/dev/bench/synth"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

const publicModules = "/usr/share/puppet/modules"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// answer is what agent.rb prints.
type answer struct {
	Resources, Relations, Served string // digests
	Count                        int
	Error, Refusal               string // of the compiler, and of the agent
}

type puppet struct {
	questions io.Writer
	answers   *json.Decoder
}

func startPuppet(t *testing.T, code, facts string) puppet {
	testkit.Need(t, "puppet")
	command := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), "-W0", "-Eutf-8", "testdata/agent.rb", t.TempDir(), code, publicModules, facts)
	command.Stderr = os.Stderr
	questions, err := command.StdinPipe()
	must(t, err)
	answers, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the end of the test kills it
	return puppet{questions, json.NewDecoder(answers)}
}

func (p puppet) ask(t *testing.T, changed ...string) (a answer) {
	must(t, json.NewEncoder(p.questions).Encode(append([]string{}, changed...)))
	must(t, p.answers.Decode(&a))
	return a
}

// newSite copies the fleet's code, with that of testdata over it.
func newSite(t *testing.T) string {
	code := filepath.Join(t.TempDir(), "production")
	must(t, os.CopyFS(code, os.DirFS(filepath.Join(testkit.Root(t), "bench", "fleet", "code"))))
	must(t, os.Remove(filepath.Join(code, "manifests", "site.pp")))
	must(t, os.CopyFS(code, os.DirFS("testdata/code")))
	must(t, os.Symlink("/opt/one", filepath.Join(code, "site-modules/edge/files/tree/link")))
	return code
}

func factsOfOneNode(t *testing.T) string {
	folder := t.TempDir()
	maker, err := synth.NewFleet(filepath.Join(testkit.Root(t), "bench", "fleet", "base-facts"))
	must(t, err)
	must(t, maker.WriteFacts(folder, 0, 1))
	files, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	return files[0]
}

// TestTheDiffSaysChangedExactlyWhenPuppetDiffers tries TROUPE_MUTATIONS edits, each with its own number as its seed.
func TestTheDiffSaysChangedExactlyWhenPuppetDiffers(t *testing.T) {
	if _, err := os.Stat(publicModules + "/chrony"); err != nil {
		testkit.Missing(t, "Debian's puppet-module-* packages")
	}
	count, err := strconv.Atoi(cmp.Or(os.Getenv("TROUPE_MUTATIONS"), "12"))
	must(t, err)
	request := fleet.DiffRequest{Request: fleet.Defaults(), From: newSite(t), Checks: check.Options{Checks: []report.Check{report.CycleCheck}}}
	request.Code.Folder, request.Code.BaseModulePath, request.Code.Puppet = newSite(t), publicModules, "7"
	request.Nodes.Facts, request.Engine = factsOfOneNode(t), job.Native
	session, err := fleet.Open(fleet.Config{})
	must(t, err)
	defer session.Close()
	peer := startPuppet(t, request.Code.Folder, request.Nodes.Facts)
	before := peer.ask(t)
	if before.Error+before.Refusal != "" {
		t.Fatalf("%+v", before)
	}
	tally, last := map[string]int{}, ""
	for number := range count {
		m := mutate(t, request.Code.Folder, rand.New(rand.NewPCG(15, uint64(number))))
		after := peer.ask(t, last, m.file)
		summary, err := session.Diff(t.Context(), request)
		must(t, err)
		got := summary.Nodes[0].Status
		if got == report.Unchanged && summary.ChecksFail() {
			got = report.Changed // a cycle of classes that hold no resources
		}
		want, why := expected(before, after)
		if got != want {
			why = "disagreements"
			t.Errorf("%d: %s\nis %s, and Puppet has %s: %+v\n%+v %+v", number, m.what, got, want, after, summary.Changes, summary.Errors)
		}
		tally[why]++
		m.undo()
		last = m.file
		if number%50 == 49 || number == count-1 {
			t.Logf("after %d mutations of a catalog of %d resources: %v", number+1, before.Count, tally)
		}
	}
	if again := peer.ask(t, last); again != before {
		t.Errorf("Puppet kept something of a mutation: %+v", again)
	}
}

func expected(before, after answer) (_ report.Status, why string) {
	switch {
	case after.Error != "":
		return report.Failed, "errors"
	case after.Resources != before.Resources:
		return report.Changed, "resources"
	case after.Relations != before.Relations:
		return report.Changed, "relations"
	case after.Served != before.Served:
		return report.Changed, "served"
	}
	return report.Unchanged, "no difference"
}
