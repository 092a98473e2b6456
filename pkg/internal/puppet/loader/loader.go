// Package loader finds an environment's code by name, as Puppet's autoloaders
// do. It knows where things are and parses them; it evaluates nothing.
//
// Puppet's loaders remember what earlier nodes loaded. This one answers from
// the files alone, so that a node's catalog never depends on the others.
package loader

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/source"
)

// Loader is shared by all the compiles of one environment.
type Loader struct {
	settings  *settings.Settings
	modules   source.Memo[struct{}, []*function.Module]
	named     source.Memo[string, *function.Module]
	plugins   source.Memo[string, map[string][]*function.Module]
	manifests source.Memo[string, *Manifest]
}

// New returns the loader for an environment.
func New(s *settings.Settings) *Loader { return &Loader{settings: s} }

var moduleName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Module returns the first module of that name on the module path, or nil.
func (l *Loader) Module(r *source.Reader, name string) *function.Module {
	return l.named.Get(r, name, func() *function.Module {
		if !moduleName.MatchString(name) {
			return nil
		}
		for _, folder := range l.settings.ModulePath {
			if dir := path.Join(folder, name); r.Kind(dir) == source.Folder {
				return &function.Module{Name: name, Path: dir}
			}
		}
		return nil
	})
}

// Modules lists the modules in the order of the module path, the first of each name.
func (l *Loader) Modules(r *source.Reader) []*function.Module {
	return l.modules.Get(r, struct{}{}, func() []*function.Module {
		var modules []*function.Module
		seen := map[string]bool{}
		for _, folder := range l.settings.ModulePath {
			entries, _ := r.List(folder) // Puppet passes over a folder that is not there
			for _, entry := range entries {
				if entry.Kind == source.Folder && !seen[entry.Name] && moduleName.MatchString(entry.Name) {
					seen[entry.Name] = true
					modules = append(modules, &function.Module{Name: entry.Name, Path: path.Join(folder, entry.Name)})
				}
			}
		}
		return modules
	})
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
		files := manifestsBelow(r, main, 0)
		slices.Sort(files)
		return files
	}
}

// maxFolderDepth ends a walk that a symbolic link leads in circles.
const maxFolderDepth = 40

func manifestsBelow(r *source.Reader, folder string, depth int) []string {
	var files []string
	entries, _ := r.List(folder)
	for _, entry := range entries {
		switch name := folder + "/" + entry.Name; {
		case strings.HasPrefix(entry.Name, "."):
		case entry.Kind == source.Folder && depth < maxFolderDepth:
			files = append(files, manifestsBelow(r, name, depth+1)...)
		case strings.HasSuffix(entry.Name, ".pp"):
			files = append(files, name)
		}
	}
	return files
}
