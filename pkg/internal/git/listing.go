package git

import (
	"context"
	"os"
	"path"
	"strings"
)

// Top returns the working tree that holds a real path, or "". It starts no process.
func Top(name string) string {
	for ; len(name) > 1; name = path.Dir(name) {
		if _, err := os.Lstat(name + "/.git"); err == nil {
			return name
		}
	}
	return ""
}

// A Listing picks some of a working tree's files, by the arguments of ls-files.
type Listing []string

// The listings. In the first two, a folder stands for all in it.
var (
	Ignored   = Listing{"--others", "--directory", "--ignored", "--exclude-standard"}
	Untracked = Listing{"--others", "--directory"}
	// Filtered files are not stored as they are checked out, as with git-crypt. LFS does not count.
	Filtered = Listing{"--", ":(exclude,attr:!filter)", ":(exclude,attr:-filter)", ":(exclude,attr:filter=lfs)"}
)

// List returns the absolute paths that a listing has in a working tree and its submodules.
func List(ctx context.Context, top string, listing Listing) (names []string, err error) {
	listed, err := In(top).Ask(ctx, append([]string{"ls-files", "-z"}, listing...)...)
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(listed, "\x00") {
		if name != "" {
			names = append(names, path.Join(top, name))
		}
	}
	if _, err := os.Stat(top + "/.gitmodules"); err != nil {
		return names, nil //nolint:nilerr // it has no submodules
	}
	staged, err := In(top).Ask(ctx, "ls-files", "-z", "--stage")
	for entry := range strings.SplitSeq(staged, "\x00") {
		_, name, _ := strings.Cut(entry, "\t")
		if submodule := path.Join(top, name); err == nil && strings.HasPrefix(entry, "160000 ") && Top(submodule) == submodule {
			var inner []string
			inner, err = List(ctx, submodule, listing)
			names = append(names, inner...)
		}
	}
	return names, err
}
