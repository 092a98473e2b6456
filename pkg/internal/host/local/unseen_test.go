package local

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/host"
	"troupe/pkg/snapshot"
)

func TestCommandsMayNameOnlyWhatTheMachineHasAlike(t *testing.T) {
	own, revised := t.TempDir(), t.TempDir()
	for _, file := range []string{own + "/tool", revised + "/kept", revised + "/edited", revised + "/added"} {
		if err := os.WriteFile(file, []byte("now"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	revision := fstest.MapFS{"kept": {Data: []byte("now")}, "edited": {Data: []byte("then")}, "removed": {}}
	code, err := snapshot.New(snapshot.Dir(own), snapshot.Mount{Path: revised, FS: revision}, snapshot.Link("/srv/nowhere", own))
	if err != nil {
		t.Fatal(err)
	}
	for arg, want := range map[string]string{
		own: "", own + "/tool": "", own + "/absent": "", revised + "/kept": "", filepath.Dir(own): "", "a/srv/nowhere": "",
		revised: revised, revised + "/edited": revised + "/edited", revised + "/added": revised + "/added",
		"--from=" + revised + "/removed": revised + "/removed", "cat '/srv/nowhere/tool'|wc": "/srv/nowhere/tool",
	} {
		if got := unseenFile(host.Command{Args: []string{"program", arg}, Code: code}); got != want {
			t.Errorf("%s: got %q, want %q", arg, got, want)
		}
	}
}
