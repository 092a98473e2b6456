package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/report"
)

func TestTheFleetHasACycleOnlyWithThePatch(t *testing.T) {
	fleet := benchFleet(t, 36)
	findings := func(status int) []report.Finding {
		command := withoutRuby(t, "dispatcher", append([]string{"check", "--engine", "native", "--timeout", "10m", "--report", "json"}, fleet.Flags()...)...)
		stdout, runErr := command.Output()
		var summary report.Report
		if err := json.Unmarshal(stdout, &summary); err != nil || command.ProcessState.ExitCode() != status || summary.Count(report.Compiled) != 36 {
			t.Fatalf("%v, %v: %+v %+v", runErr, err, summary.Errors, summary.Findings)
		}
		return summary.Findings
	}
	if found := findings(0); len(found) > 0 {
		t.Errorf("the unchanged fleet has %+v", found)
	}

	patches, _ := filepath.Glob(filepath.Join(fleet.Code, "..", "changes", "06*"))
	apply := exec.CommandContext(t.Context(), testkit.Need(t, "git"), append([]string{"apply"}, patches...)...)
	apply.Dir = t.TempDir()
	if err := os.CopyFS(apply.Dir, os.DirFS(fleet.Code)); err != nil {
		t.Fatal(err)
	}
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	fleet.Code = apply.Dir
	found := findings(1)
	if len(found) != 1 || found[0].Check != report.CycleCheck || len(found[0].Nodes) != 25 || !strings.HasSuffix(found[0].File, "repos.pp") ||
		!strings.Contains(found[0].Message, "Exec[apt_update]") || !strings.Contains(found[0].Message, "Package[ca-certificates]") {
		t.Errorf("%+v", found)
	}
}
