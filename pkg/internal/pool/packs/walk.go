package packs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

// gitFolder is never sent, nor listed.
const gitFolder = ".git"

// A walker lists one snapshot in a fixed order.
type walker struct {
	snapshot *snapshot.Snapshot
	mounts   []snapshot.Mount
	// firstSeen maps a folder on disk to its first path in the snapshot. Any other path becomes a
	// link to that, because modules often link to themselves from their test fixtures.
	firstSeen map[string]string
	secret    func(path string) bool
	visit     func(entry proto.Entry, content *body) error
}

// A body is a file's content, not yet read.
type body struct {
	size      int64
	open      opener
	onRequest bool
}

type opener func() (io.ReadCloser, error)

// A place is a path in a mount, and on disk if the mount is there.
type place struct {
	mount  snapshot.Mount
	inner  string
	onDisk string
	// leftRevision says that a link of a git revision has led to this machine's files.
	leftRevision bool
	isLink       bool
}

func (p place) path() string { return path.Join(p.mount.Path, p.inner) }

func (w *walker) walk() error {
	for _, mount := range w.mounts {
		root := place{mount: mount, inner: "."}
		if file, err := mount.FS.Open("."); err == nil {
			if real, ok := file.(*os.File); ok {
				root.onDisk, _ = filepath.EvalSymlinks(real.Name())
			}
			file.Close()
		}
		if _, err := w.snapshot.Stat(mount.Path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := w.entry(root, nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) entry(at place, rules ignoreRules) error {
	entry := proto.Entry{Path: at.path(), Kind: proto.FileEntry, WasLink: at.isLink}
	if target, linked := w.linkInside(at); linked {
		entry.Kind, entry.Target = proto.LinkEntry, target
		return w.visit(entry, nil)
	}
	at.leftRevision = at.leftRevision || at.isLink && at.onDisk == ""
	info, err := w.snapshot.Stat(entry.Path)
	if err != nil {
		entry.Kind, entry.Withheld = proto.LinkEntry, withholding(err)
		return w.visit(entry, nil)
	}
	if info.IsDir() {
		entry.Kind = proto.FolderEntry
	}
	privacy, onDisk := w.snapshot.Privacy(), filepath.ToSlash(at.onDisk)
	switch {
	case rules.ignore(entry.Path, info.IsDir()):
		entry.Withheld = proto.Ignored
	case info.IsDir():
		return w.folder(at, entry, rules)
	case w.secret != nil && (w.secret(entry.Path) || onDisk != "" && w.secret(onDisk)), privacy.Withheld.Has(entry.Path, onDisk):
		entry.Withheld = proto.Kept
	case info.Mode().IsRegular():
		entry.Executable, entry.Secret = info.Mode()&0o100 != 0, privacy.Secret.Has(entry.Path, onDisk)
		open := func() (io.ReadCloser, error) { return at.mount.FS.Open(at.inner) }
		return w.visit(entry, &body{info.Size(), open, at.leftRevision || privacy.OnRequest.Has(entry.Path, onDisk)})
	default:
		entry.Withheld = proto.Denied
	}
	return w.visit(entry, nil)
}

func (w *walker) folder(at place, entry proto.Entry, rules ignoreRules) error {
	if first, seen := w.firstSeen[at.onDisk]; seen && at.inner != "." {
		entry.Kind, entry.Target = proto.LinkEntry, first
		return w.visit(entry, nil)
	} else if at.onDisk != "" && !seen {
		w.firstSeen[at.onDisk] = entry.Path
	}
	children, err := fs.ReadDir(at.mount.FS, at.inner)
	switch {
	case errors.Is(err, fs.ErrPermission):
		entry.Withheld = proto.Denied
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := w.visit(entry, nil); err != nil || entry.Withheld != "" {
		return err
	}
	if slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == IgnoreFile }) {
		text, err := w.snapshot.ReadFile(path.Join(entry.Path, IgnoreFile))
		if err != nil {
			return err
		}
		if rules, err = rules.with(entry.Path, string(text)); err != nil {
			return err
		}
	}
	for _, child := range children {
		var err error
		switch below := at.child(child); {
		case child.Name() == gitFolder || w.isMount(below.path()):
		case below.isLink && paths.InGit(below.onDisk) && !paths.InGit(at.onDisk):
			err = w.visit(proto.Entry{Path: below.path(), Kind: proto.LinkEntry, Withheld: proto.Kept}, nil)
		default:
			err = w.entry(below, rules)
		}
		if err != nil {
			return err
		}
	}
	return w.git(at)
}

// git tells that a folder has a .git, so that a file in it does not pass for absent. Not all mounts list it.
func (w *walker) git(at place) error {
	entry := proto.Entry{Path: path.Join(at.path(), gitFolder), Kind: proto.LinkEntry, Withheld: proto.Kept}
	switch info, err := fs.Stat(at.mount.FS, path.Join(at.inner, gitFolder)); {
	case errors.Is(err, fs.ErrNotExist) || w.isMount(entry.Path):
		return nil
	case err != nil:
	case info.IsDir():
		entry.Kind = proto.FolderEntry
	default:
		entry.Kind = proto.FileEntry
	}
	return w.visit(entry, nil)
}

func (w *walker) isMount(name string) bool {
	return slices.ContainsFunc(w.mounts, func(m snapshot.Mount) bool { return m.Path == name })
}

// child returns the place of a folder's entry.
func (p place) child(entry fs.DirEntry) place {
	below := place{mount: p.mount, leftRevision: p.leftRevision, inner: path.Join(p.inner, entry.Name()), isLink: entry.Type()&fs.ModeSymlink != 0}
	if p.onDisk != "" {
		below.onDisk = filepath.Join(p.onDisk, entry.Name())
		if below.isLink {
			below.onDisk, _ = filepath.EvalSymlinks(below.onDisk)
		}
	}
	return below
}

// linkInside returns the target of a link that the snapshot itself follows.
func (w *walker) linkInside(at place) (target string, linked bool) {
	links, hasLinks := at.mount.FS.(fs.ReadLinkFS)
	if !hasLinks {
		return "", false
	}
	target, err := links.ReadLink(at.inner)
	if err != nil {
		return "", false
	}
	if !path.IsAbs(target) {
		target = path.Join(path.Dir(at.path()), target)
	}
	target = path.Clean(target)
	return target, w.snapshot.Covers(target)
}

func withholding(err error) proto.Withholding {
	switch {
	case errors.Is(err, snapshot.ErrOutside):
		return proto.Outside
	case errors.Is(err, fs.ErrNotExist):
		return proto.Dangling
	}
	return proto.Denied
}
