package code

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
)

// CheckToMounts refuses a mount of the new side that has no counterpart, if the old side has code.
func (s *StandIns) CheckToMounts(oldSideHasCode bool) error {
	for _, at := range slices.Sorted(maps.Keys(s.ToMounts)) {
		if s.ToMounts[at] == "" {
			return fmt.Errorf("--to-mount %s: expected a folder after the =", at)
		}
		if oldSideHasCode && folderAt(s.Mounts, at) == "" {
			return fmt.Errorf("--to-mount %s: name the old side's folder too, as in --mount %s=FOLDER", at, at)
		}
	}
	return nil
}

// folderAt finds a server's path among some mounts, however it is spelled. It gives "" if it is not there.
func folderAt(mounts map[string]string, at string) string {
	for other, folder := range mounts {
		if path.Clean(other) == path.Clean(at) {
			return folder
		}
	}
	return ""
}

// mountFolders applies the mounts of a side.
func (o *Opener) mountFolders(m *mounter, code string) error {
	mounts, own := map[string]string{}, map[string]string{}
	if m.origin != nil && m.origin.IsNew {
		own = o.StandIns.ToMounts
	}
	maps.Copy(mounts, o.StandIns.Mounts)
	maps.DeleteFunc(mounts, func(at, _ string) bool { return folderAt(own, at) != "" })
	maps.Copy(mounts, own)
	for _, at := range slices.Sorted(maps.Keys(mounts)) {
		option, given := "--mount", mounts[at]
		if _, replaces := own[at]; replaces {
			option = "--to-mount"
		}
		differs := folderAt(o.StandIns.ToMounts, path.Clean(at)) != ""
		if filepath.IsLocal(at) && !differs {
			at = path.Join(code, at)
		}
		if !path.IsAbs(at) || paths.Within(path.Clean(at), code) {
			return fmt.Errorf("%s: %s must be an absolute path that does not hold the code itself", option, at)
		}
		at = path.Clean(at)
		if differs {
			if err := m.checkCompared(option+" "+at, given, code); err != nil {
				return err
			}
			if paths.Absolute(given) == at {
				m.put(snapshot.Dir(at)) // what only the host has cannot be compared
			}
		}
		if err := m.place(option+" "+at, at, given, code); err != nil {
			return err
		}
	}
	m.build()
	return m.err
}

// checkCompared is strict with a folder that differs by side, as a wrong one would be reported as a change.
func (m *mounter) checkCompared(option, given, code string) error {
	own, here := path.Join(code, given), paths.Absolute(given)
	switch inCode := !path.IsAbs(given) && paths.Within(code, own) && m.has(own); {
	case inCode && own != here && paths.Exists(here):
		return fmt.Errorf("%s: %s may be %s or %s; name the one that you mean", option, given, own, here)
	case inCode:
	case paths.Within(code, here) && !m.has(here):
		return fmt.Errorf("%s: %s lies in the code, and this side does not have it", option, given)
	case !paths.Within(code, here) && !paths.Exists(here):
		return fmt.Errorf("%s: %s does not exist", option, here)
	}
	return nil
}

// differsBySide reports whether a path lies in a mount that does, or holds one.
func (s *StandIns) differsBySide(name string) bool {
	for at := range s.ToMounts {
		if at = path.Clean(at); paths.Within(at, name) || paths.Within(name, at) {
			return true
		}
	}
	return false
}

// markMountedSecrets asks git about the mounted folders, which may be another repository's.
// Where a folder differs by side, a file that is secret in one is so in both.
func (o *Opener) markMountedSecrets(ctx context.Context, l *layout) {
	for _, given := range o.StandIns.mountedFolders() {
		folder := l.mountedFolder(given)
		if tree := o.workingTree(ctx, folder); tree != nil && !slices.Contains(l.trees, tree) && !tree.ignored.has(folder) {
			maps.Copy(l.private, tree.filtered)
			maps.Copy(l.outside, tree.ignored)
		}
	}
	private := maps.Clone(l.private)
	for at, newer := range o.StandIns.ToMounts {
		for _, given := range []string{cmp.Or(folderAt(o.StandIns.Mounts, at), newer), newer} {
			l.markAt(path.Clean(at), l.mountedFolder(given), private)
			if l.moduleOf(path.Join(at, "module", "file")) == "" { // that git ignores a module makes no secret of it
				l.markAt(path.Clean(at), l.mountedFolder(given), l.outside)
			}
		}
	}
}

func (s *StandIns) mountedFolders() []string {
	return slices.AppendSeq(slices.Collect(maps.Values(s.Mounts)), maps.Values(s.ToMounts))
}

// mountedFolder returns the real path of a mount's folder.
func (l *layout) mountedFolder(given string) string {
	if inCode := path.Join(l.realRoot, given); !path.IsAbs(given) && paths.Within(l.realRoot, inCode) && paths.Exists(inCode) {
		return paths.Real(inCode)
	}
	return paths.Real(paths.Absolute(given))
}

// markAt takes the secrets in a folder of the disk for secrets at a server's path.
func (l *layout) markAt(at, folder string, secrets pathSet) {
	if secrets.has(folder) {
		l.private.add(at, Follow(l.code, at))
	}
	for name := range secrets {
		if inner, below := paths.Below(folder, name); below {
			l.private.add(path.Join(at, inner), Follow(l.code, path.Join(at, inner)))
		}
	}
}
