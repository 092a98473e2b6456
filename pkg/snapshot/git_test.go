package snapshot_test

import (
	"errors"
	"io/fs"
	"os/exec"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/snapshot"
)

func TestGitRevision(t *testing.T) {
	testkit.Need(t, "git")
	home := t.TempDir()
	setup := exec.CommandContext(t.Context(), "sh", "-ec", `
		echo beyond > outside; mkdir -p repo/code/a repo/lib; cd repo
		echo old > "code/a/one two"; echo shared > lib/file; ln -s a code/near; ln -s ../lib code/far
		ln -s ../outside out; ln -s loop loop
		git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm one
		echo new > "code/a/one two"`)
	setup.Dir = home
	if output, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if _, err := snapshot.Git(t.Context(), home+"/repo", "nowhere"); err == nil {
		t.Error("opened a revision that is not there")
	}
	revision, err := snapshot.Git(t.Context(), home+"/repo/code", "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer revision.Close()
	if _, err := revision.Mount("absent", "/x"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("mounting what is absent gave %v", err)
	}
	part, partErr := revision.Mount("code", "/code")
	whole, wholeErr := revision.Mount(".", "/whole")
	code, err := snapshot.New(part, whole)
	if err := errors.Join(partErr, wholeErr, err, fstest.TestFS(part.FS, "a/one two")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"/code/near/one two": "old\n", "/code/far/file": "shared\n", "/whole/out": "beyond\n"} {
		if got, err := code.ReadFile(name); string(got) != want {
			t.Errorf("%s has %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"/code/far/file", "/whole/out"} {
		if _, err := code.Confined().ReadFile(name); !errors.Is(err, snapshot.ErrOutside) {
			t.Errorf("confined, %s gave %v", name, err)
		}
	}
	if _, err := code.ReadFile("/whole/loop"); err == nil {
		t.Error("read a loop of links")
	}
}

func TestAFileIsComparedWithItsBlob(t *testing.T) {
	testkit.Need(t, "git")
	for _, format := range []string{"sha1", "sha256"} {
		repo := t.TempDir()
		setup := exec.CommandContext(t.Context(), "sh", "-ec", `
			echo old > kept; echo old > edited
			git init -q --object-format=`+format+`; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm one
			echo new > edited`)
		setup.Dir = repo
		if output, err := setup.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		revision, err := snapshot.Git(t.Context(), repo, "HEAD")
		if err != nil {
			t.Fatal(err)
		}
		defer revision.Close()
		committed, mountErr := revision.Mount(".", "/old")
		code, err := snapshot.New(committed, snapshot.Dir(repo))
		if err := errors.Join(mountErr, err); err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]bool{"/kept": true, "/edited": false} {
			forth, forthErr := snapshot.SameContent(code, "/old"+name, code, repo+name)
			back, backErr := snapshot.SameContent(code, repo+name, code, "/old"+name)
			if err := errors.Join(forthErr, backErr); err != nil || forth != want || back != want {
				t.Errorf("%s with %s: %v and %v, %v", name, format, forth, back, err)
			}
		}
	}
}
