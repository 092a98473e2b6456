// Package loader finds an environment's code by name, as Puppet's autoloaders
// do. It knows where things are and parses them; it evaluates nothing.
//
// Puppet's loaders remember what earlier nodes loaded. This one answers from
// the files alone, so that a node's catalog never depends on the others.
package loader

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/glob"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/source"
)

// Loader is shared by all the compiles of one environment.
type Loader struct {
	settings   *settings.Settings
	modules    source.Memo[struct{}, []*function.Module]
	named      source.Memo[string, *function.Module]
	plugins    source.Memo[string, map[string][]*function.Module]
	libFolders source.Memo[struct{}, []string]
	autoloads  source.Memo[string, map[string]string]
	checked    source.Cell[struct{}]
	manifests  source.Memo[string, *Manifest]
}

// New returns the loader for an environment.
func New(s *settings.Settings) *Loader { return &Loader{settings: s} }

var moduleName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Module returns the first module of that name on the module path. It gives nil if there
// is none, or if that one's metadata hides it.
func (l *Loader) Module(r *source.Reader, name string) *function.Module {
	return l.named.Get(r, name, func() *function.Module {
		if !moduleName.MatchString(name) {
			return nil
		}
		for _, folder := range l.settings.ModulePath {
			if dir := path.Join(folder, name); r.Kind(dir) == source.Folder {
				return l.admit(r, &function.Module{Name: name, Path: dir})
			}
		}
		return nil
	})
}

// Modules lists the modules in the order of the module path, the first of each name.
func (l *Loader) Modules(r *source.Reader) []*function.Module {
	return l.modules.Get(r, struct{}{}, func() []*function.Module {
		return slices.DeleteFunc(moduleFolders(r, l.settings.ModulePath), func(module *function.Module) bool {
			return l.hides(judge(r, module))
		})
	})
}

// moduleFolders lists the first folder of each name that a module may have.
func moduleFolders(r *source.Reader, modulePath []string) (modules []*function.Module) {
	seen := map[string]bool{}
	for _, folder := range modulePath {
		entries, _ := r.List(folder) // Puppet passes over a folder that is not there
		for _, entry := range entries {
			if entry.Kind == source.Folder && !seen[entry.Name] && moduleName.MatchString(entry.Name) {
				seen[entry.Name] = true
				modules = append(modules, &function.Module{Name: entry.Name, Path: path.Join(folder, entry.Name)})
			}
		}
	}
	return modules
}

// LibFolders lists where Puppet's autoloader looks (util/autoload.rb). It heeds neither
// the names of the module path's folders nor their metadata, and none shadows another.
func (l *Loader) LibFolders(r *source.Reader) []string {
	return l.libFolders.Get(r, struct{}{}, func() (folders []string) {
		for _, folder := range l.settings.ModulePath {
			folders = append(folders, find(r, folder, "*/lib")...)
		}
		return folders
	})
}

// find is for patterns of our own, whose work the size of the code bounds.
func find(r *source.Reader, folder, pattern string) []string {
	return glob.Find(r, budget.New(context.Background()), strings.TrimSuffix(folder, "/")+"/", pattern)
}

// FindInModule resolves "module/name" to an existing path under that module's
// folder, such as "templates". An absolute path stands for itself. It gives ""
// when there is nothing.
func (l *Loader) FindInModule(r *source.Reader, folder, reference string) string {
	if !path.IsAbs(reference) {
		name, rest, qualified := strings.Cut(reference, "/")
		if !qualified {
			return ""
		}
		module := l.Module(r, name)
		if module == nil {
			return ""
		}
		reference = module.Path + "/" + folder + "/" + strings.TrimLeft(rest, "/")
	}
	if r.Kind(reference) == source.Absent {
		return ""
	}
	return reference
}

// holders lists the modules that have the Ruby file NAME.rb directly in folder.
func (l *Loader) holders(r *source.Reader, folder, name string) []*function.Module {
	return l.plugins.Get(r, folder, func() map[string][]*function.Module {
		index := map[string][]*function.Module{}
		for _, module := range l.Modules(r) {
			entries, _ := r.List(module.Path + "/" + folder)
			for _, entry := range entries {
				if name, ruby := strings.CutSuffix(entry.Name, ".rb"); ruby && entry.Kind == source.File {
					index[name] = append(index[name], module)
				}
			}
		}
		return index
	})[name]
}

// autoloaded returns the file NAME.rb that Puppet's autoloader finds in a folder below lib, or "".
func (l *Loader) autoloaded(r *source.Reader, folder, name string) string {
	return l.autoloads.Get(r, folder, func() map[string]string {
		index := map[string]string{}
		for _, lib := range slices.Backward(l.LibFolders(r)) {
			holder := path.Dir(lib) + "/" + folder
			entries, _ := r.List(holder)
			for _, entry := range entries {
				if name, ruby := strings.CutSuffix(entry.Name, ".rb"); ruby && entry.Kind == source.File {
					index[name] = holder + "/" + entry.Name
				}
			}
		}
		return index
	})[name]
}

// MainFiles lists the files of the environment's main manifest, in Puppet's order.
func (l *Loader) MainFiles(r *source.Reader) []string {
	switch main := l.settings.Manifest; {
	case main == "":
		return nil
	case r.Kind(main) == source.File:
		return []string{main}
	case r.Kind(main) == source.Absent:
		return []string{strings.TrimSuffix(main, ".pp") + ".pp"}
	default:
		files := find(r, main, "**/*.pp")
		slices.Sort(files)
		for _, file := range files {
			if r.Kind(file) == source.Folder {
				diag.Failf("%s is a folder, which Puppet tries to read as a manifest", file)
			}
		}
		return files
	}
}
