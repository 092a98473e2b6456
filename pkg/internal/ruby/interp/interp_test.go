package interp_test

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	_ "troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/rubytest"
)

// The names follow the gems that are installed, so they are not recorded along with the snippets.
var updateNames = flag.Bool("update-names", false, "write realnames.txt anew, from the installed Ruby")

func TestCases(t *testing.T) { rubytest.Run(t, "testdata/*.rb", rubytest.Options{}) }

func TestRecordRealNames(t *testing.T) {
	if !*updateNames {
		t.Skip("records only with -update-names")
	}
	names, err := exec.Command(testkit.Need(t, "ruby"), "testdata/realnames.ruby").Output()
	if err == nil {
		err = os.WriteFile("realnames.txt", names, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
