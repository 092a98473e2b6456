package restype

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/puppet/settings"
)

// Debian has no package of the yumrepo, zfs, zone or scheduled_task modules.
var moreModules = flag.String("modules", "", "a folder with more of the bundled modules")

func TestTablesAgreeWithPuppet(t *testing.T) {
	testkit.Need(t, "puppet")
	modules, _ := filepath.Glob("/usr/share/puppet/modules/*_core")
	if *moreModules != "" {
		more, _ := filepath.Glob(filepath.Join(*moreModules, "*"))
		modules = append(modules, more...)
	}
	command := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), append([]string{"-W0", "testdata/describe.rb"}, modules...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var puppet struct {
		Version string
		Types   []struct {
			Name                 string
			Attributes, Namevars []string
			Isomorphic           bool
			Patterns             [][]string
		}
	}
	if err := json.Unmarshal(output, &puppet); err != nil {
		t.Fatal(err)
	}
	release, _ := settings.ParseRelease(puppet.Version)
	builtins := 0
	for _, want := range puppet.Types {
		got := Builtin(want.Name, release)
		if got != nil {
			builtins++
		} else if got = Bundled(want.Name, release.Major); got == nil {
			t.Errorf("%s is missing", want.Name)
			continue
		}
		var patterns [][]string
		for _, pattern := range got.TitlePatterns {
			patterns = append(patterns, append([]string{pattern.Regexp.String()}, pattern.Attributes...))
		}
		if !slices.Equal(got.Attributes, want.Attributes) || !slices.Equal(got.Namevars, want.Namevars) ||
			got.NotIsomorphic == want.Isomorphic || !slices.EqualFunc(patterns, want.Patterns, slices.Equal) {
			t.Errorf("got %+v %v\nwant %+v", got, patterns, want)
		}
	}
	if builtins != len(builtin) {
		t.Errorf("Puppet has %d of our %d built-in types", builtins, len(builtin))
	}
}
