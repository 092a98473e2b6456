package snapshot_test

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/snapshot"
)

func TestAPartialCloneIsFetchedInBatches(t *testing.T) {
	testkit.Need(t, "git")
	for filter, want := range map[string]int{"blob:none": 1, "tree:0": 2} {
		home := t.TempDir()
		setup := exec.CommandContext(t.Context(), "sh", "-ec", `
			for i in 1 2 3 4 5; do mkdir -p origin/$i; echo $i > origin/$i/file; done
			cd origin; git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm one
			git config uploadpack.allowFilter true; git clone -q --no-checkout --filter=`+filter+` "file://$PWD" ../clone`)
		setup.Dir = home
		if output, err := setup.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		t.Setenv("GIT_TRACE", home+"/trace")
		revision, err := snapshot.Git(t.Context(), home+"/clone", "HEAD")
		if err != nil {
			t.Fatal(err)
		}
		whole, _ := revision.Mount(".", "/code")
		content, err := fs.ReadFile(whole.FS, "4/file")
		revision.Close()
		trace, _ := os.ReadFile(home + "/trace")
		if got := strings.Count(string(trace), "built-in: git fetch"); string(content) != "4\n" || got != want {
			t.Errorf("%s: read %q (%v) after %d fetches, want %d", filter, content, err, got, want)
		}
	}
}
