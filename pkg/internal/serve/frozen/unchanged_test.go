package frozen

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestUnchangedSeesWhatAScanSees(t *testing.T) {
	write := func(name, text string) error { return os.WriteFile(name, []byte(text), 0o600) }
	relink := func(target, name string) error { return errors.Join(os.Remove(name), os.Symlink(target, name)) }
	for name, change := range map[string]func() error{
		"nothing":                   nil,
		"a file rewritten":          func() error { return write("a/deep/file", "two") },
		"a file added":              func() error { return write("a/deep/new", "") },
		"a file removed":            func() error { return os.Remove("a/deep/file") },
		"a mode":                    func() error { return os.Chmod("a/deep/file", 0o700) },
		"a file behind a link":      func() error { return write("b/file", "two") },
		"a link's further link":     func() error { return relink("a", "hop") },
		"a broken link's target":    func() error { return write("lacking", "") },
		"the link that is the root": func() error { return relink("b", "code") },
		"a place that was absent":   func() error { return os.Mkdir("absent", 0o700) },
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			t.Chdir(folder)
			if err := errors.Join(os.MkdirAll("a/deep", 0o700), os.Mkdir("b", 0o700), write("a/deep/file", "one"), write("b/file", "one"),
				os.Symlink("a", "code"), os.Symlink("b", "hop"), os.Symlink("../../hop", "a/deep/out"), os.Symlink("../lacking", "a/broken")); err != nil {
				t.Fatal(err)
			}
			tree := Scan([]string{folder + "/code", folder + "/absent"})
			if change != nil {
				time.Sleep(20 * time.Millisecond) // a tick of the files' clock
				if err := change(); err != nil {
					t.Fatal(err)
				}
			}
			if unchanged, same := tree.Unchanged(), Scan(tree.Places).Same(tree); unchanged != same || same != (change == nil) {
				t.Errorf("Unchanged is %v, and Same %v", unchanged, same)
			}
		})
	}
}
