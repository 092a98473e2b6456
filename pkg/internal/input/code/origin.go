package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/snapshot"
)

// Origin is a version of the code: a git revision, or a folder. Either is mounted
// at --code, so that catalogs see the same paths. The nil origin is the disk as it is.
type Origin struct {
	Label string
	Code  string
	// Trusted says that the origin is not the change under review.
	Trusted bool
	// IsNew says that it is the new side of a diff.
	IsNew bool
	// Branch, if set, is what :control_branch stands for on this side.
	Branch string
	// repository holds code, or is nil if no side is a revision.
	repository *repository
	// Either commit is set, or Folder. A working tree has a revision too, if it is read as git would check it out.
	revision       *snapshot.Revision
	commit, Folder string
	named          string  // the branch by which the commit was found, or ""
	copied         string  // the folder that OnDisk has made
	other          *Origin // the other side of a diff, or nil
	// touched is where a working tree may differ from the other side's revision. It is nil if that is not known.
	touched *touchedPaths
}

// A Finder finds the origins of one run, which share what git says of their repository.
type Finder struct {
	Sandbox bool
	// ForWorkingTree says that a revision will be paired with one. It only lets git begin sooner.
	ForWorkingTree bool

	repository *repository // the latest
}

// Find finds what an option names, which the caller must close. A revision ranks above a folder of the
// same name, which the change under review could add. A branch is taken from its merge base with base, if that is given.
func (f *Finder) Find(ctx context.Context, option, name, code, base string) (*Origin, error) {
	var commit string
	var gitErr error
	if f.repository == nil || f.repository.code != code {
		f.repository, gitErr = findRepository(ctx, code)
	}
	repo := f.repository
	isPath := filepath.IsAbs(name) || strings.HasPrefix(name, ".")
	if gitErr == nil && !isPath {
		commit = repo.commit(ctx, name)
	}
	switch {
	case commit != "":
	case paths.Exists(name) && gitErr == nil && f.Sandbox && !isPath && repo.commitHas(ctx, paths.Absolute(name)):
		return nil, fmt.Errorf("%s: %s is no revision here, and a folder that the change may have added; write ./%s for the folder, or %s", option, name, name, repo.fetchAdvice(ctx, name))
	case paths.Exists(name):
		return &Origin{Label: name, Code: code, Folder: paths.Absolute(name)}, nil
	case isPath:
		return nil, paths.WantFolder(option, name)
	case gitErr != nil:
		return nil, fmt.Errorf("%s: %s is no folder, and cannot be a revision of %s: %w", option, name, code, gitErr)
	default:
		return nil, fmt.Errorf("%s: %s is no folder and no revision; %s", option, name, repo.fetchAdvice(ctx, name))
	}
	o := &Origin{Label: fmt.Sprintf("%s (%.7s)", name, commit), Code: code, repository: repo, commit: commit}
	if !strings.HasPrefix(name, "HEAD") && !strings.HasPrefix(name, "@") {
		o.named = repo.branchOf(ctx, name)
	}
	var err error
	if base != "" && repo.isBranch(ctx, name) {
		if o.commit, err = repo.mergeBase(ctx, name, base); err != nil {
			return nil, fmt.Errorf("%s: %w", option, err)
		}
		o.Label = fmt.Sprintf("%s (merge base %.7s)", name, o.commit)
	}
	if f.ForWorkingTree {
		go func() { _, _ = repo.tree.Converts() }() // it keeps its answer
	}
	if o.revision, err = repo.open(ctx, o.commit); err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return o, nil
}

// Folder returns the origin that is a folder on the disk, to be mounted at code.
func Folder(label, folder, code string) *Origin {
	return &Origin{Label: label, Code: code, Folder: folder}
}

// IsRevision tells a git revision from a folder.
func (o *Origin) IsRevision() bool { return o.commit != "" }

// MakeWorkingTreeOf says that a folder is the checkout of a revision's repository.
func (o *Origin) MakeWorkingTreeOf(revision *Origin) { o.repository = revision.repository }

// Ignores reports whether the origin's repository, if it has one, ignores a path.
func (o *Origin) Ignores(name string) bool {
	return o != nil && o.repository != nil && o.repository.ignores(name)
}

// Has reports whether the origin has its own file or folder at a path.
func (o *Origin) Has(name string) bool {
	if !o.Holds(name) || o.Ignores(name) && !o.tracks(name) {
		return false
	}
	mount, _ := o.mount(name) // what cannot be mounted is reported when the side is opened
	return mount.FS != nil && mount.FS != nothing{}
}

// IsAdded reports whether the working tree has a path that a revision lacks, and git does not ignore.
func (o *Origin) IsAdded(name string) bool {
	return o.Holds(name) && o.IsRevision() && paths.Exists(name) && !o.tracks(name) && !o.Ignores(name)
}

// ReadFile returns the origin's own version of a file. The error matches fs.ErrNotExist if it has none.
func (o *Origin) ReadFile(name string) ([]byte, error) {
	if !o.Holds(name) {
		return nil, fs.ErrNotExist
	}
	mount, err := o.mount(name)
	if mount.FS == nil {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return fs.ReadFile(mount.FS, ".")
}

// OnDisk returns where the origin's version of a path lies on this machine, for a program that is
// to run among its files. A revision is copied to a folder that Close removes.
func (o *Origin) OnDisk() (place func(name string) string, err error) {
	if !o.IsRevision() {
		return func(name string) string {
			if inner, found := paths.Below(o.Code, name); found {
				return path.Join(o.Folder, inner)
			}
			return name
		}, nil
	}
	place = func(name string) string {
		inner, _ := o.repository.nameOf(name)
		return path.Join(o.copied, inner)
	}
	if o.copied != "" {
		return place, nil
	}
	whole, err := o.revision.Mount(".", "/")
	if err != nil {
		return nil, err
	}
	if o.copied, err = os.MkdirTemp("", "troupe-revision-"); err != nil {
		return nil, err
	}
	return place, os.CopyFS(o.copied, whole.FS)
}

// Close ends the processes that read a revision, and removes its copies.
func (o *Origin) Close() {
	if o != nil && o.revision != nil {
		o.revision.Close()
		_ = os.RemoveAll(o.copied) // it is in the system's own folder for such
	}
}

// Holds reports whether the origin has its own version of a path, even if that is an absence.
func (o *Origin) Holds(name string) bool {
	if o == nil {
		return false
	}
	if o.repository == nil {
		return paths.Within(o.Code, name)
	}
	_, inside := o.repository.nameOf(name)
	return inside
}

// mount returns what the origin has at a path. It has no FS if there is nothing to mount.
func (o *Origin) mount(name string) (snapshot.Mount, error) {
	onDisk := name
	switch {
	case !o.Holds(name):
	case o.revision != nil:
		inner, _ := o.repository.nameOf(name)
		switch mount, err := o.revision.Mount(inner, name); {
		case err == nil:
			return mount, nil
		case !errors.Is(err, fs.ErrNotExist):
			return mount, fmt.Errorf("%s: %w", o.Label, err)
		case name == o.Code:
			return mount, fmt.Errorf("%s has no folder %s, which --code names", o.Label, inner)
		case paths.Exists(name) && (!o.repository.ignores(name) || o.other.tracks(name) && isModule(name)):
			return snapshot.Mount{Path: name, FS: nothing{}}, nil // or the host would serve the working tree's
		}
	case paths.Within(o.Code, name):
		onDisk = path.Join(o.Folder, strings.TrimPrefix(name, o.Code))
	}
	if !paths.Exists(onDisk) {
		return snapshot.Mount{}, nil
	}
	return snapshot.Mount{Path: name, FS: snapshot.Dir(onDisk).FS}, nil
}

// nothing is a file system without even a root.
type nothing struct{}

func (nothing) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// addRestOfRepository mounts the Hiera data that lies in the repository beside the code.
func (m *mounter) addRestOfRepository(options *engine.Options, known *settings.Settings) {
	o := m.origin
	if o == nil || o.repository == nil || known == nil || m.err != nil {
		return
	}
	for _, data := range m.findStrayData(path.Join(options.Code, "hiera.yaml"), options) {
		if !m.sandbox && o.Holds(data.Folder) && !paths.Within(data.Folder, options.Code) {
			m.add(data.Folder)
		}
	}
}
