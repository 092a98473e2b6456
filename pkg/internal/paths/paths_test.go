package paths

import (
	"os"
	"testing"
)

func TestInGit(t *testing.T) {
	for name, want := range map[string]bool{
		".git": true, "/code/.git": true, "/code/.GIT/config": true, "module/.Git/hooks": true,
		"/code/.github/ci.yml": false, "/srv/code.git/config": false, "": false,
	} {
		if InGit(name) != want {
			t.Errorf("InGit(%q) is not %v", name, want)
		}
	}
}

func TestLinksAreFollowedAsFarAsTheyExist(t *testing.T) {
	top := Real(t.TempDir())
	for _, err := range []error{os.Mkdir(top+"/in", 0o700), os.Symlink("in", top+"/link"), os.Symlink("../nowhere", top+"/in/broken")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]struct {
		real   string
		inside bool
	}{
		"/link":            {"/in", true},
		"/link/new/file":   {"/in/new/file", true},
		"/link/broken":     {"/in/broken", false}, // a write would create its target
		"/link/broken/new": {"/in/broken/new", false},
		"/inner":           {"/inner", false},
	} {
		if real, inside := Real(top+name), StaysIn(top+"/in", top+name); real != top+want.real || inside != want.inside {
			t.Errorf("%s is %s, inside: %v", name, real, inside)
		}
	}
}
