package diff

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/source"
)

// ChangedFiles lists, sorted, the files that differ between the sides or that only one has.
// It passes over the paths for which skip is true, which several goroutines ask at once.
func (d *Delta) ChangedFiles(skip func(name string) bool) []string {
	var roots []string
	for _, mount := range slices.Concat(d.from.Mounts(), d.to.Mounts()) {
		if _, isLink := mount.Target(); !isLink || d.leadsApart(mount.Path) {
			roots = append(roots, mount.Path)
		}
	}
	roots = sortedSet(roots)
	w := &treeWalk{Delta: d, roots: roots, skip: skip}
	w.walkers.SetLimit(runtime.GOMAXPROCS(0))
	for _, root := range roots {
		if !d.shared(root) {
			w.walk(root, 0)
		}
	}
	_ = w.walkers.Wait() // none fails
	return sortedSet(w.changed)
}

// treeWalk is a search for changed files. No job can start before it ends, so it takes all cores.
type treeWalk struct {
	*Delta
	roots   []string // each has a walk of its own
	skip    func(name string) bool
	walkers errgroup.Group

	mu      sync.Mutex
	changed []string
}

func (w *treeWalk) found(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changed = append(w.changed, name)
}

// leadsApart reports whether both sides have a link at a path, each to another place.
func (d *Delta) leadsApart(name string) bool {
	before, after := d.from.realName(name), d.to.realName(name)
	return before != after && before != name && after != name
}

// maxWalkDepth ends a walk through links that form a loop.
const maxWalkDepth = 40

// walk reports the files that differ in two trees. Of the links to folders it follows only those
// that are modules: a module's tests often link to the module itself.
func (w *treeWalk) walk(name string, depth int) {
	if _, isRoot := slices.BinarySearch(w.roots, name); depth > maxWalkDepth || depth > 0 && isRoot || w.skip(name) {
		return
	}
	before, beforeErr := statOf(w.from.Snapshot, name)
	after, afterErr := statOf(w.to.Snapshot, name)
	wasFile, isFile := before != nil && !before.IsDir(), after != nil && !after.IsDir()
	if wasFile && isFile {
		if differ, _ := w.contentsDiffer(name, name); differ {
			w.found(name)
		}
		return
	}
	if wasFile || isFile || (beforeErr == nil) != (afterErr == nil) {
		w.found(name)
	}
	walkChildren := func() error {
		for _, child := range sortedSet(append(w.from.children(name), w.to.children(name)...)) {
			w.walk(path.Join(name, child), depth+1)
		}
		return nil
	}
	if handedOn := w.walkers.TryGo(walkChildren); !handedOn {
		_ = walkChildren()
	}
}

func (c Code) children(folder string) (names []string) {
	entries, _ := c.ReadDir(folder) // what cannot be listed holds nothing to compare
	mount, inner, _ := c.MountOf(folder)
	var links []fs.DirEntry
	if len(entries) > 0 && mount.FS != nil && !slices.Contains(c.ModulePath, folder) {
		links, _ = fs.ReadDir(mount.FS, inner)
		links = slices.DeleteFunc(links, func(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink == 0 })
	}
	for _, entry := range withoutGit(entries) {
		if !entry.IsDir() || !slices.ContainsFunc(links, func(link fs.DirEntry) bool { return link.Name() == entry.Name() }) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Unread returns the changed files that are none of those that were read, under any of their names.
func (d *Delta) Unread(changed, read []string) []string {
	unread := slices.DeleteFunc(append([]string{}, changed...), func(name string) bool {
		_, found := slices.BinarySearch(read, name)
		return found
	})
	for _, code := range []Code{d.from, d.to} {
		bySize := map[int64][]fs.FileInfo{}
		for _, name := range read {
			if info := code.identity(name); info != nil {
				bySize[info.Size()] = append(bySize[info.Size()], info)
			}
		}
		unread = slices.DeleteFunc(unread, func(name string) bool {
			info := code.identity(name)
			return info != nil && slices.ContainsFunc(bySize[info.Size()], func(other fs.FileInfo) bool {
				return os.SameFile(info, other) || info.Sys() != nil && info.Sys() == other.Sys()
			})
		})
	}
	return unread
}

// identity describes a file as its own file system does.
func (c Code) identity(name string) fs.FileInfo {
	mount, inner, _ := c.MountOf(c.realName(name))
	if mount.FS == nil {
		return nil
	}
	info, err := fs.Stat(mount.FS, inner)
	if err != nil {
		return nil
	}
	return info
}

// Plugins finds the Ruby types and providers among changed files, by the name of their type.
func (d *Delta) Plugins(changed []string) map[string][]string {
	plugins := map[string][]string{}
	for _, name := range changed {
		module, plugin, found := strings.Cut(name, "/lib/puppet/")
		if !found || path.Ext(name) != ".rb" || !d.isModule(module) {
			continue
		}
		if parts := strings.Split(strings.TrimSuffix(plugin, ".rb"), "/"); len(parts) > 1 && (parts[0] == "type" || parts[0] == "provider") {
			plugins[parts[1]] = append(plugins[parts[1]], name)
		}
	}
	return plugins
}

// Synced lists the other changed files that agents get from the modules, such as custom facts. Only an agent can tell what they do.
// Functions count if some agent calls one, for a Deferred value.
func (d *Delta) Synced(changed []string, deferred bool) []string {
	notSynced := []string{"hiera/", "puppet/datatypes/", "puppet/reports/", "puppet/type/", "puppet/provider/"}
	if !deferred {
		notSynced = append(notSynced, "puppet/functions/", "puppet/parser/")
	}
	return slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		for folder := path.Dir(name); folder != "/"; folder = path.Dir(folder) {
			if part := path.Base(folder); (part == "lib" || part == "facts.d") && d.isModule(path.Dir(folder)) {
				return slices.ContainsFunc(notSynced, func(inner string) bool { return strings.HasPrefix(name, folder+"/"+inner) })
			}
		}
		return true
	})
}

func (d *Delta) isModule(folder string) bool {
	return d.from.module(path.Base(folder)) == folder || d.to.module(path.Base(folder)) == folder
}

// module returns the folder of a module, or "".
func (c Code) module(name string) string {
	for _, folder := range c.ModulePath {
		if folder = path.Join(folder, name); isFolder(c.Snapshot, folder) {
			return c.realName(folder)
		}
	}
	return ""
}

// maxKeys bounds ChangedKeys, which every job carries.
const maxKeys = 2000

// ChangedKeys lists the top-level keys whose values differ in some changed files.
func (d *Delta) ChangedKeys(changed []string) (all []string) {
	for _, name := range changed {
		if !paths.IsData(name) {
			continue
		}
		keys, unsure := d.changedKeys(name)
		if unsure && keys == nil {
			keys = d.keysOfLoneFile(name, source.Data)
		}
		if len(all)+len(keys) <= maxKeys {
			all = sortedSet(append(all, keys...))
		}
	}
	return all
}
