package snapshot_test

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"troupe/pkg/snapshot"
)

func mounted(t *testing.T, mounts ...snapshot.Mount) *snapshot.Snapshot {
	t.Helper()
	s, err := snapshot.New(mounts...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func text(content string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(content)} }

func link(target string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
}

func TestMountsFormOneTree(t *testing.T) {
	s := mounted(t,
		snapshot.Mount{Path: "/etc/code/", FS: fstest.MapFS{"site.pp": text("outer"), "modules/hidden.pp": text("hidden"), "shared": link("/usr/modules")}},
		snapshot.Mount{Path: "/etc/code/modules", FS: fstest.MapFS{"init.pp": text("inner")}},
		snapshot.Mount{Path: "/usr/modules", FS: fstest.MapFS{"a.pp": text("linked")}},
	)
	for name, want := range map[string]string{
		"/etc/code/site.pp": "outer", "/etc/code/modules/../site.pp": "outer",
		"/etc/code/modules/init.pp": "inner", "/etc/code/shared/a.pp": "linked",
	} {
		if got, err := s.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("ReadFile(%s) = %q, %v; want %q", name, got, err, want)
		}
		if got, err := s.Digest(name); err != nil || got != sha256.Sum256([]byte(want)) {
			t.Errorf("Digest(%s) = %v, %v", name, got, err)
		}
	}
	for _, name := range []string{"/etc/code/modules/hidden.pp", "/etc/codex/site.pp", "/etc/passwd", "/etc/code/site.pp/below"} {
		if _, err := s.ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("ReadFile(%s): %v; want that it does not exist", name, err)
		}
	}
	for folder, want := range map[string][]string{"/": {"etc/", "usr/"}, "/etc": {"code/"}, "/etc/code": {"modules/", "shared/", "site.pp"}} {
		entries, err := s.ReadDir(folder)
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Name()+map[bool]string{true: "/"}[entry.IsDir()])
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("ReadDir(%s) = %v, %v; want %v", folder, got, err, want)
		}
	}
	if s.Covers("/etc") || !s.Covers("/etc/code/absent") {
		t.Error("a mount covers what lies below it, and nothing above")
	}
}

func TestBadMounts(t *testing.T) {
	for _, mount := range []snapshot.Mount{{Path: "code", FS: fstest.MapFS{}}, {Path: "/code"}} {
		if _, err := snapshot.New(mount); err == nil {
			t.Errorf("%+v was accepted", mount)
		}
	}
}

func TestLinksThatLoopFail(t *testing.T) {
	s := mounted(t, snapshot.Mount{Path: "/code", FS: fstest.MapFS{"a": link("b"), "b": link("a")}})
	if _, err := s.ReadFile("/code/a"); err == nil {
		t.Error("a loop of links was read")
	}
}

func TestConfinedLinksStayInside(t *testing.T) {
	code, outside := t.TempDir(), t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(outside, "secret"), []byte("secret"), 0o600),
		os.WriteFile(filepath.Join(code, "real"), []byte("real"), 0o600),
		os.Symlink(outside, filepath.Join(code, "out")),
		os.Symlink("real", filepath.Join(code, "in")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	open := mounted(t, snapshot.Dir(code), snapshot.Mount{Path: "/memory", FS: fstest.MapFS{"out": link(outside)}})
	if got, err := open.ReadFile(code + "/out/secret"); err != nil || string(got) != "secret" {
		t.Errorf("an open snapshot gave %q, %v", got, err)
	}
	confined := open.Confined()
	if got, err := confined.ReadFile(code + "/in"); err != nil || string(got) != "real" {
		t.Errorf("a link inside gave %q, %v", got, err)
	}
	for _, name := range []string{code + "/out/secret", code + "/out/absent", "/memory/out/secret"} {
		_, readErr := confined.ReadFile(name)
		_, statErr := confined.Stat(name)
		if !errors.Is(readErr, snapshot.ErrOutside) || !errors.Is(statErr, snapshot.ErrOutside) {
			t.Errorf("%s: %v and %v; want ErrOutside", name, readErr, statErr)
		}
	}
}
