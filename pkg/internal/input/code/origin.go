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
	"slices"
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
	// Branch, if set, is what :control_branch stands for on this side.
	Branch string
	// repository holds code, or is nil if no side is a revision.
	repository *repository
	// Either revision is set, with its commit, or Folder.
	revision       *snapshot.Revision
	commit, Folder string
	copies         []string // folders to remove
}

// Find finds what an option names, which the caller must close. A revision ranks above a folder of the
// same name, which the change under review could add. A branch is taken from its merge base with base, if that is given.
func Find(ctx context.Context, option, name, code, base string, sandbox bool) (*Origin, error) {
	var commit string
	repo, gitErr := findRepository(ctx, code)
	isPath := filepath.IsAbs(name) || strings.HasPrefix(name, ".")
	if gitErr == nil && !isPath {
		commit = repo.commit(ctx, name)
	}
	switch {
	case commit != "":
	case paths.Exists(name) && gitErr == nil && sandbox && !isPath && repo.commitHas(ctx, paths.Absolute(name)):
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
	var err error
	if base != "" && repo.isBranch(ctx, name) {
		if o.commit, err = repo.mergeBase(ctx, name, base); err != nil {
			return nil, fmt.Errorf("%s: %w", option, err)
		}
		o.Label = fmt.Sprintf("%s (merge base %.7s)", name, o.commit)
	}
	if o.revision, err = snapshot.Git(ctx, repo.top, o.commit); err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return o, nil
}

// Folder returns the origin that is a folder on the disk, to be mounted at code.
func Folder(label, folder, code string) *Origin {
	return &Origin{Label: label, Code: code, Folder: folder}
}

// IsRevision tells a git revision from a folder.
func (o *Origin) IsRevision() bool { return o.revision != nil }

// MakeWorkingTreeOf says that a folder is the checkout of a revision's repository.
func (o *Origin) MakeWorkingTreeOf(revision *Origin) { o.repository = revision.repository }

// Ignores reports whether the origin's repository, if it has one, ignores a path.
func (o *Origin) Ignores(name string) bool {
	return o != nil && o.repository != nil && o.repository.ignores(name)
}

// Has reports whether the origin has its own file or folder at a path.
func (o *Origin) Has(name string) bool {
	if !o.Holds(name) || o.Ignores(name) {
		return false
	}
	mount, _ := o.mount(name) // what cannot be mounted is reported when the side is opened
	return mount.FS != nil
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
	if o.revision == nil {
		return func(name string) string {
			if inner, found := paths.Below(o.Code, name); found {
				return path.Join(o.Folder, inner)
			}
			return name
		}, nil
	}
	whole, err := o.revision.Mount(".", "/")
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "troupe-revision-")
	if err != nil {
		return nil, err
	}
	o.copies = append(o.copies, folder)
	return func(name string) string {
		inner, _ := o.repository.nameOf(name)
		return path.Join(folder, inner)
	}, os.CopyFS(folder, whole.FS)
}

// Close ends the processes that read a revision, and removes its copies.
func (o *Origin) Close() {
	if o != nil && o.revision != nil {
		o.revision.Close()
		for _, folder := range o.copies {
			_ = os.RemoveAll(folder) // it is in the system's own folder for such
		}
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
		case paths.Exists(name) && !o.repository.ignores(name):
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

// addRestOfRepository mounts the Hiera data that lies in the repository beside the code. It gives a
// revision the modules that git ignores, such as those that r10k has installed: no revision has them.
func (m *mounter) addRestOfRepository(options *engine.Options, known *settings.Settings, usesPuppetfile bool) {
	o := m.origin
	if o == nil || o.repository == nil || known == nil || m.err != nil {
		return
	}
	for _, data := range m.findStrayData(path.Join(options.Code, "hiera.yaml"), options) {
		if !m.sandbox && o.Holds(data.Folder) && !paths.Within(data.Folder, options.Code) {
			m.add(data.Folder)
		}
	}
	if o.revision == nil {
		return
	}
	listed := usesPuppetfile && m.has(path.Join(options.Code, "Puppetfile"))
	for _, ignored := range o.repository.ignored {
		rest, err := filepath.Rel(o.repository.inner, ignored)
		name := path.Join(o.Code, filepath.ToSlash(rest))
		holdsModules := slices.ContainsFunc(known.ModulePath, func(folder string) bool { return paths.Within(name, folder) || path.Dir(name) == folder })
		if err != nil || !holdsModules || !m.code.Covers(name) || m.has(name) || m.sandbox && !strings.HasSuffix(ignored, "/") {
			continue // git ends a folder with a slash, and not a link, which could lead anywhere
		}
		if m.put(snapshot.Dir(name)); !listed {
			m.note("modules that git ignores are taken from the working tree for both sides")
		}
	}
	m.build()
}
