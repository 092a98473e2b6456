package code

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/report"
	"troupe/pkg/snapshot"
)

// Pair makes two origins the sides of a diff, each of which holds what a deploy of it would.
// ControlBranch, if set, is the new side's, and the old side's too unless that is a branch.
func Pair(ctx context.Context, from, to *Origin, controlBranch string) error {
	from.other, to.other = to, from
	own := from.branch(ctx)
	to.Branch = cmp.Or(controlBranch, to.branch(ctx), own)
	from.Branch = own
	if own == "" && from.IsRevision() {
		from.Branch = to.Branch
	}
	if to.repository == nil || to.IsRevision() {
		return nil
	}
	var touched []string
	var search errgroup.Group
	search.Go(func() (err error) {
		touched, err = to.repository.tree.Touched(from.commit)
		return err
	})
	// The working tree is read where it lies, unless a checkout of it would hold something else.
	_, untracked := to.outsideGit()
	converts, err := to.repository.tree.Converts()
	if search.Wait() == nil { // or else every file is compared
		to.touched = newTouchedPaths(touched)
	}
	if err == nil && (untracked || converts) {
		to.revision, err = snapshot.WorkingTree(ctx, to.repository.top)
	}
	return err
}

// branch names the one that the origin is or has checked out, or gives "".
func (o *Origin) branch(ctx context.Context) string {
	switch {
	case o.IsRevision():
		return o.named
	case o.repository != nil:
		return o.repository.branchOf(ctx, "HEAD")
	case paths.Exists(path.Join(o.Folder, ".git")):
		return (&repository{top: o.Folder}).branchOf(ctx, "HEAD")
	}
	return ""
}

// tracks reports whether the origin is a revision that has a path.
func (o *Origin) tracks(name string) bool {
	if o == nil || !o.IsRevision() {
		return false
	}
	inner, inside := o.repository.nameOf(name)
	return inside && o.revision.Has(inner)
}

// outsideGit lists the working tree's ignored paths that neither side has in git. Both take those from the disk.
// Untracked says that one side has some other, which the working tree keeps only because git ignores it now.
func (o *Origin) outsideGit() (shared []string, untracked bool) {
	var visit func(name string)
	visit = func(name string) {
		if !o.tracks(name) && !o.other.tracks(name) {
			shared = append(shared, name)
			return
		}
		untracked = true
		// A module is one version or the other, and never a mixture.
		if info, err := os.Lstat(name); err == nil && info.IsDir() && !isModule(name) {
			entries, _ := os.ReadDir(name) // what cannot be listed has nothing to give
			for _, entry := range entries {
				visit(path.Join(name, entry.Name()))
			}
		}
	}
	for _, ignored := range o.repository.ignored {
		visit(o.repository.pathOf(ignored))
	}
	return shared, untracked
}

// addIgnored gives a revision that is mounted at a folder the files in it that git ignores.
func (m *mounter) addIgnored(folder string) {
	if m.origin == nil || m.origin.revision == nil || !m.origin.Holds(folder) || m.origin.Ignores(folder) && !m.origin.tracks(folder) {
		return
	}
	shared, _ := m.origin.outsideGit()
	for _, name := range shared {
		switch target, err := os.Readlink(name); {
		case name == folder || !paths.Within(folder, name):
		case err != nil || !m.sandbox:
			m.put(snapshot.Dir(name))
		case !paths.Exists(name):
		// The root of a mount would be followed anywhere.
		case path.IsAbs(target):
			m.put(snapshot.Link(name, target))
		default:
			m.put(snapshot.Link(name, path.Join(path.Dir(name), target)))
		}
	}
}

// separateModules takes from a side the installed modules that only the other side's Puppetfile lists, and names those that are in neither.
func (o *Opener) separateModules(ctx context.Context, m *mounter, root string, known *settings.Settings) {
	at := m.origin
	if at == nil || at.repository == nil || len(at.repository.ignored) == 0 || known == nil || m.err != nil {
		return
	}
	own, others := o.listedModules(ctx, m.code, root), map[string]bool{}
	if at.other != nil {
		theirs := &mounter{origin: at.other, sandbox: m.sandbox, isKey: m.isKey}
		theirs.add(root)
		if theirs.err == nil {
			others = o.listedModules(ctx, theirs.code, root)
		}
	}
	var outside []string
	for _, folder := range known.ModulePath {
		entries, _ := m.code.ReadDir(folder) // Puppet passes over a folder that is not there
		for _, entry := range entries {
			switch name := path.Join(folder, entry.Name()); {
			case !entry.IsDir() || own[name] || !at.Ignores(name) || at.tracks(name):
			case others[name]:
				m.put(snapshot.Mount{Path: name, FS: nothing{}})
			case !at.other.tracks(name):
				outside = append(outside, entry.Name())
			}
		}
	}
	m.build()
	if len(outside) > 0 {
		m.note("modules that git ignores are taken from the working tree for both sides, so no change to them is seen: " + report.List(outside, 10))
	}
}

// listedModules returns the folders to which a Puppetfile deploys. One that is broken is reported when its own side is opened.
func (o *Opener) listedModules(ctx context.Context, code *snapshot.Snapshot, root string) map[string]bool {
	modules, _ := o.readPuppetfile(ctx, code, root)
	folders := map[string]bool{}
	for _, module := range modules {
		folders[module.In(root)] = module.Kind != puppetfile.Local
	}
	return folders
}

// noteUnreadable names the files of a revision that no filter can give.
func (o *Opener) noteUnreadable(at *Origin) {
	if at == nil || at.revision == nil {
		return
	}
	byFilter := map[string][]string{}
	for _, file := range at.revision.Filtered() {
		if file.Unreadable != nil {
			byFilter[file.Unreadable.Error()] = append(byFilter[file.Unreadable.Error()], file.Name)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(byFilter)) {
		o.Note(fmt.Sprintf("%s; until then, no node is compared that needs %s", cause, report.Names(byFilter[cause])))
	}
}

// UnseenSubmodules lists those that were never fetched, and that the other side has at another commit.
func (o *Origin) UnseenSubmodules(ctx context.Context) (unseen []string) {
	if !o.IsRevision() {
		return nil
	}
	commits := []string{o.commit}
	if o.other != nil && o.other.IsRevision() {
		commits = append(commits, o.other.commit)
	}
	return slices.DeleteFunc(o.revision.EmptySubmodules(), func(inner string) bool { return !o.repository.differs(ctx, commits, inner) })
}

// IsAltered reports whether the change since an origin may have written what the disk has at a path.
func (o *Origin) IsAltered(ctx context.Context, name string) bool {
	if !o.IsRevision() {
		return o.Has(name)
	}
	inner, inside := o.repository.nameOf(name)
	return inside && o.repository.differs(ctx, []string{o.commit}, inner)
}
