package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"troupe/pkg/internal/paths"
)

// ErrOutside is the error for a symbolic link that leads out of a confined snapshot.
var ErrOutside = errors.New("a symbolic link leads outside the mounted folders")

const maxLinks = 40

// Confined returns a view of s in which symbolic links must lead to a place
// inside one of the mounts, and which withholds what is in .git. Use it for code
// that is not trusted.
func (s *Snapshot) Confined() *Snapshot {
	confined := s.view()
	confined.confine, confined.roots = true, nil
	for _, mount := range s.mounts {
		if root, onDisk := mount.FS.(disk); onDisk {
			if real, err := filepath.EvalSymlinks(string(root)); err == nil {
				confined.roots = append(confined.roots, filepath.ToSlash(real))
			}
		}
	}
	return confined
}

// LinkMarker is the [fs.FileInfo] of a file system that was copied from another, and
// whose own links therefore need not be those of the code.
type LinkMarker interface{ WasLink() bool }

// IsLink reports whether the last element of name is a symbolic link in the code. A mount
// stands for what a server has at that path, so it is one only if it lies over a link that leads to the same place.
func (s *Snapshot) IsLink(name string) bool {
	name = path.Clean(name)
	if mount, inner, found := s.MountOf(name); !found {
		return false
	} else if inner == "." {
		target, linked := mount.Target()
		if !linked {
			return false
		}
		text := s.linkInFolder(name)
		return text != "" && (target == path.Clean(text) || target == path.Join(path.Dir(name), text))
	}
	fsys, folder, err := s.locate(path.Dir(name))
	if err != nil {
		return false
	}
	var info fs.FileInfo
	inner := path.Join(folder, path.Base(name))
	if root, onDisk := fsys.(disk); onDisk {
		info, err = os.Lstat(filepath.Join(string(root), filepath.FromSlash(inner)))
	} else {
		info, err = fs.Lstat(fsys, inner)
	}
	if marker, copied := info.(LinkMarker); copied {
		return marker.WasLink()
	}
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// LinkTarget returns the text of the symbolic link at name, or "". A pool's workers do not know all of them.
func (s *Snapshot) LinkTarget(name string) (target string) {
	name = path.Clean(name)
	if mount, inner, _ := s.MountOf(name); inner == "." {
		target, _ = mount.Target()
		if mount.FS == disk(name) {
			target, _ = os.Readlink(name) // what is no link has no target
		}
		return target
	}
	return s.linkInFolder(name)
}

// linkInFolder is LinkTarget for what the folder of name holds, whatever is mounted over that.
func (s *Snapshot) linkInFolder(name string) (target string) {
	fsys, folder, err := s.locate(path.Dir(name))
	if err != nil {
		return ""
	}
	inner := path.Join(folder, path.Base(name))
	if root, onDisk := fsys.(disk); onDisk {
		target, _ = os.Readlink(filepath.Join(string(root), filepath.FromSlash(inner)))
	} else {
		target, _ = fs.ReadLink(fsys, inner)
	}
	return target
}

// locate finds the file system that holds a clean path, and the path's name in it.
// The links of an [fs.ReadLinkFS] are followed here, as they may lead into another mount.
func (s *Snapshot) locate(name string) (fs.FS, string, error) {
	_, fsys, inner, err := s.resolve(name)
	return fsys, inner, err
}

// resolve is locate, and also gives the path that those links lead to.
func (s *Snapshot) resolve(name string) (string, fs.FS, string, error) {
	for range maxLinks {
		mount, inner, found := s.MountOf(name)
		if !found {
			return name, nil, "", fs.ErrNotExist
		}
		if root, onDisk := mount.FS.(disk); onDisk && s.confine {
			return name, root, inner, s.checkInside(root, inner)
		}
		target, linked := followFirstLink(mount, inner)
		switch {
		case linked && s.Covers(target):
			name = target
		case linked && s.confine && dangles(mount, inner):
			return name, nil, "", fs.ErrNotExist
		case linked && s.confine:
			return name, nil, "", ErrOutside
		default:
			return name, mount.FS, inner, nil
		}
	}
	return name, nil, "", syscall.ELOOP
}

// followFirstLink returns the absolute path of inner with its first link replaced.
func followFirstLink(mount Mount, inner string) (target string, linked bool) {
	links, hasLinks := mount.FS.(fs.ReadLinkFS)
	if target, linked := mount.Target(); linked {
		return path.Join(target, inner), true
	}
	if !hasLinks || inner == "." {
		return "", false
	}
	if revision, inGit := mount.FS.(*gitFS); inGit {
		if _, sure := revision.withoutLinks(inner); sure {
			return "", false
		}
	}
	end := -1
	for element := range strings.SplitSeq(inner, "/") {
		end += 1 + len(element)
		info, err := links.Lstat(inner[:end])
		if err != nil {
			break
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if target, err = links.ReadLink(inner[:end]); err != nil {
			break
		}
		if !path.IsAbs(target) {
			target = path.Join(mount.Path, path.Dir(inner[:end]), target)
		}
		return path.Join(target, inner[end:]), true
	}
	return "", false
}

// dangles reports whether the first link on a path of a git revision leads to nothing on
// this machine. Such a path is missing, as it is in a working tree, so that the two agree.
func dangles(mount Mount, inner string) bool {
	if _, isRevision := mount.FS.(*gitFS); !isRevision {
		return false
	}
	var first string
	for ; inner != "."; inner = path.Dir(inner) {
		if _, linked := followFirstLink(mount, inner); linked {
			first = inner
		}
	}
	_, err := fs.Stat(mount.FS, first)
	return errors.Is(err, fs.ErrNotExist)
}

// checkInside judges a missing file by its nearest ancestor that exists, so that
// the answer tells nothing about what is outside.
func (s *Snapshot) checkInside(root disk, inner string) error {
	real, err := filepath.EvalSymlinks(filepath.Join(string(root), filepath.FromSlash(inner)))
	if err != nil {
		if inner != "." && errors.Is(s.checkInside(root, path.Dir(inner)), ErrOutside) {
			return ErrOutside
		}
		return err
	}
	for _, allowed := range s.roots {
		if _, inside := paths.Below(allowed, filepath.ToSlash(real)); inside {
			return nil
		}
	}
	return ErrOutside
}
