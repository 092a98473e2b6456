package interp_test

import (
	"os"
	"os/exec"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	_ "troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/rubytest"
)

func TestCases(t *testing.T) {
	if *rubytest.Update {
		recordRealNames(t)
	}
	rubytest.Run(t, "testdata/*.rb", rubytest.Options{})
}

func recordRealNames(t *testing.T) {
	names, err := exec.Command(testkit.Need(t, "ruby"), "testdata/realnames.ruby").Output()
	if err == nil {
		err = os.WriteFile("realnames.txt", names, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
