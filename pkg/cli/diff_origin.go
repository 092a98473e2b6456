package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/snapshot"
)

// origin is a version of the code: a git revision, or a folder. Either is mounted
// at --code, so that catalogs see the same paths. The nil origin is the disk as it is.
type origin struct {
	label string
	code  string
	// repository holds code, or is nil if no side is a revision.
	repository *repository
	// Either revision is set, with its commit, or folder.
	revision       *snapshot.Revision
	commit, folder string
}

// originOf finds what a flag names, which the caller must close. A revision ranks above a folder of the
// same name, which the change under review could add. A branch is taken from its merge base with base, if that is given.
func (r *run) originOf(ctx context.Context, flag, name, code, base string) (*origin, error) {
	var commit string
	git, gitErr := findRepository(ctx, code)
	isPath := filepath.IsAbs(name) || strings.HasPrefix(name, ".")
	if gitErr == nil && !isPath {
		commit = git.commit(ctx, name)
	}
	switch {
	case commit != "":
	case exists(name) && gitErr == nil && r.flags.sandbox && !isPath && git.commitHas(ctx, absolute(name)):
		return nil, fmt.Errorf("%s: %s is no revision here, and a folder that the change may have added; write ./%s for the folder, or %s", flag, name, name, git.fetchAdvice(ctx, name))
	case exists(name):
		return &origin{label: name, code: code, folder: absolute(name)}, nil
	case isPath:
		return nil, checkPath(flag, name, true)
	case gitErr != nil:
		return nil, fmt.Errorf("%s: %s is no folder, and cannot be a revision of %s: %w", flag, name, code, gitErr)
	default:
		return nil, fmt.Errorf("%s: %s is no folder and no revision; %s", flag, name, git.fetchAdvice(ctx, name))
	}
	o := &origin{label: fmt.Sprintf("%s (%.7s)", name, commit), code: code, repository: git, commit: commit}
	var err error
	if base != "" && git.isBranch(ctx, name) {
		if o.commit, err = git.mergeBase(ctx, name, base); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		o.label = fmt.Sprintf("%s (merge base %.7s)", name, o.commit)
	}
	if o.revision, err = snapshot.Git(ctx, git.top, o.commit); err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return o, nil
}

func (o *origin) close() {
	if o != nil && o.revision != nil {
		o.revision.Close()
	}
}

// holds reports whether the origin has its own version of a path, even if that is an absence.
func (o *origin) holds(name string) bool {
	if o == nil {
		return false
	}
	if o.repository == nil {
		return isWithin(o.code, name)
	}
	_, inside := o.repository.nameOf(name)
	return inside
}

// mount returns what the origin has at a path. It has no FS if there is nothing to mount.
func (o *origin) mount(name string) (snapshot.Mount, error) {
	onDisk := name
	switch {
	case !o.holds(name):
	case o.revision != nil:
		inner, _ := o.repository.nameOf(name)
		switch mount, err := o.revision.Mount(inner, name); {
		case err == nil:
			return mount, nil
		case !errors.Is(err, fs.ErrNotExist):
			return mount, fmt.Errorf("%s: %w", o.label, err)
		case name == o.code:
			return mount, fmt.Errorf("%s has no folder %s, which --code names", o.label, inner)
		case exists(name) && !o.repository.ignores(name):
			return snapshot.Mount{Path: name, FS: nothing{}}, nil // or the host would serve the working tree's
		}
	case isWithin(o.code, name):
		onDisk = path.Join(o.folder, strings.TrimPrefix(name, o.code))
	}
	if !exists(onDisk) {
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
		if !m.sandbox && o.holds(data.folder) && !isWithin(data.folder, options.Code) {
			m.add(data.folder)
		}
	}
	if o.revision == nil {
		return
	}
	listed := usesPuppetfile && m.has(path.Join(options.Code, "Puppetfile"))
	for _, ignored := range o.repository.ignored {
		rest, err := filepath.Rel(o.repository.inner, ignored)
		name := path.Join(o.code, filepath.ToSlash(rest))
		holdsModules := slices.ContainsFunc(known.ModulePath, func(folder string) bool { return isWithin(name, folder) || path.Dir(name) == folder })
		if err != nil || !holdsModules || !m.code.Covers(name) || m.has(name) || m.sandbox && !strings.HasSuffix(ignored, "/") {
			continue // git ends a folder with a slash, and not a link, which could lead anywhere
		}
		if m.put(snapshot.Dir(name)); !listed {
			m.note("modules that git ignores are taken from the working tree for both sides")
		}
	}
	m.build()
}
