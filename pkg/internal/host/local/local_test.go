package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

var _ host.Host = User()

func wantKind(t *testing.T, err error, kind diag.Kind, code diag.Code) {
	t.Helper()
	if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Kind != kind || failure.Code != code {
		t.Errorf("got %v, want an error of kind %s with the code %q", err, kind, code)
	}
}

func second[T any](_ T, err error) error { return err }

func TestRefusalsNameTheGrantThatTheyLack(t *testing.T) {
	t.Setenv("SITE_NAME", "")
	file := filepath.Join(t.TempDir(), "file")
	for code, attempt := range map[diag.Code]func(*Host) error{
		diag.ReadNotGranted: func(h *Host) error { return second(h.ReadFile(file)) },
		diag.KeyNotGranted:  func(h *Host) error { return second(h.ReadKey(file)) },
		diag.CommandNotGranted: func(h *Host) error {
			return second(h.Run(t.Context(), host.Command{Args: []string{"true"}}))
		},
		diag.WriteNotGranted: func(h *Host) error { return h.Change(host.Change{Op: host.Write, Path: file}) },
		diag.DNSNotGranted:   func(h *Host) error { return second(h.Resolve(t.Context(), host.A, "127.0.0.1")) },
		diag.VariableNotGranted: func(h *Host) error {
			_, _, err := h.Getenv("SITE_NAME")
			return err
		},
	} {
		wantKind(t, attempt(New(Grants{})), diag.Refused, code)
		wantKind(t, attempt(Sandbox()), diag.Refused, diag.Sandboxed)
		if _, refused := errors.AsType[*diag.Error](attempt(User())); refused {
			t.Errorf("the user needs %s", code)
		}
	}
}

func TestAVariableThatIsNotSetNeedsNoGrant(t *testing.T) {
	if text, set, err := Sandbox().Getenv("NOBODY_SETS_THIS"); text != "" || set || err != nil {
		t.Errorf("got %q, %v, %v", text, set, err)
	}
}

func TestGrantedFoldersHoldTheirLinks(t *testing.T) {
	root := t.TempDir()
	at := func(name string) string { return root + "/" + name }
	if err := errors.Join(os.Mkdir(at("open"), 0o700), os.Mkdir(at("open2"), 0o700), os.WriteFile(at("key"), []byte("k"), 0o600),
		os.Symlink("../key", at("open/link")), os.Symlink("../absent", at("open/dangling"))); err != nil {
		t.Fatal(err)
	}
	h := New(Grants{Write: []string{at("open")}, Keys: []string{at("key")}})
	for _, change := range []host.Change{
		{Op: host.Mkdir, Path: at("open/a/b")}, {Op: host.Write, Path: at("open/a/b/c"), Content: []byte("1")}, {Op: host.Append, Path: at("open/a/b/c"), Content: []byte("2")},
	} {
		if err := h.Change(change); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := h.ReadFile(at("open/a/b/c")); string(got) != "12" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := h.ReadKey(at("key")); string(got) != "k" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := h.Stat(at("open/absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{"key", "absent", "open2/x", "open/../key", "open/link", "open/dangling"} {
		wantKind(t, second(h.ReadFile(at(name))), diag.Refused, diag.ReadNotGranted)
		wantKind(t, h.Change(host.Change{Op: host.Write, Path: at(name)}), diag.Refused, diag.WriteNotGranted)
	}
}

func TestGrantedCommandsSeeOnlyGrantedVariables(t *testing.T) {
	t.Setenv("SITE_NAME", "open")
	t.Setenv("WORKER_PASSWORD", "hidden")
	h := New(Grants{Commands: []string{"/bin/sh"}, Variables: []string{"SITE_*"}})
	command := host.Command{Args: []string{"/bin/sh", "-c", `echo "$SITE_NAME/$WORKER_PASSWORD/$(cat)"; echo no >&2; exit 3`}, Stdin: []byte("in")}
	if got, err := h.Run(t.Context(), command); err != nil || string(got.Stdout) != "open//in\n" || string(got.Stderr) != "no\n" || got.Status != 3 {
		t.Errorf("got %q, %q, %d, %v", got.Stdout, got.Stderr, got.Status, err)
	}
	command.Env = []string{"OTHER=1"}
	wantKind(t, second(h.Run(t.Context(), command)), diag.Refused, diag.VariableNotGranted)
}

func TestCommandsAreBounded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantKind(t, second(User().Run(ctx, host.Command{Args: []string{"/bin/sh", "-c", "sleep 600; true"}})), diag.Limit, diag.OutOfTime)
	if err := second(User().Run(t.Context(), host.Command{Args: []string{"yes"}})); err == nil || !strings.Contains(err.Error(), "printed more") {
		t.Errorf("endless output gave %v", err)
	}
}

func TestAnAddressResolvesToItself(t *testing.T) {
	for record, want := range map[host.Record][]string{host.Addresses: {"127.0.0.1"}, host.A: {"127.0.0.1"}, host.AAAA: nil} {
		if got, err := New(Grants{DNS: true}).Resolve(t.Context(), record, "127.0.0.1"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", record, got, err)
		}
	}
}
