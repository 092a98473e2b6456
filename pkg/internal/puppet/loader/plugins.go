package loader

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/source"
)

// Language is what a function or a data type is written in.
type Language uint8

// The languages.
const (
	Puppet Language = iota
	Ruby
	LegacyRuby
)

// Origin is the file that defines a function or a data type.
type Origin struct {
	Place
	Language Language
	// Autoloaded marks a legacy function of no module, which Puppet loads without its usual checks.
	Autoloaded bool
}

const (
	rubyFunctions   = "lib/puppet/functions"
	legacyFunctions = "lib/puppet/parser/functions"
	rubyTypes       = "lib/puppet/type"
	rubyDataTypes   = "lib/puppet/datatypes"
	generatedTypes  = "/.resource_types/"
)

// FindFunction returns the file of a function, for a call from the module
// caller, or from outside modules if that is "".
func (l *Loader) FindFunction(r *source.Reader, name, caller string) (Origin, bool) {
	if origin, found := l.findNamespaced(r, name, rubyFunctions, "functions"); found || strings.Contains(name, "::") {
		return origin, found
	}
	if file := l.settings.EnvironmentDir + "/" + legacyFunctions + "/" + name + ".rb"; r.Kind(file) == source.File {
		return Origin{Place: Place{Path: file}, Language: LegacyRuby}, true
	}
	modern, legacy := l.holders(r, rubyFunctions, name), l.holders(r, legacyFunctions, name)
	module := l.choose(r, slices.Concat(modern, legacy), caller)
	switch {
	case module == nil:
		file := l.autoloaded(r, legacyFunctions, name)
		return Origin{Place: Place{Path: file}, Language: LegacyRuby, Autoloaded: true}, file != ""
	case slices.Contains(modern, module):
		return Origin{Place: Place{Path: module.Path + "/" + rubyFunctions + "/" + name + ".rb", Module: module.Name}, Language: Ruby}, true
	}
	return Origin{Place: Place{Path: module.Path + "/" + legacyFunctions + "/" + name + ".rb", Module: module.Name}, Language: LegacyRuby}, true
}

// FindDataType returns the file of a type alias or a data type. The name is in lower case.
func (l *Loader) FindDataType(r *source.Reader, name string) (Origin, bool) {
	if origin, found := l.findNamespaced(r, name, rubyDataTypes, "types"); found || strings.Contains(name, "::") {
		return origin, found
	}
	if module := l.choose(r, l.holders(r, rubyDataTypes, name), ""); module != nil {
		return Origin{Place: Place{Path: module.Path + "/" + rubyDataTypes + "/" + name + ".rb", Module: module.Name}, Language: Ruby}, true
	}
	if module := l.Module(r, name); module != nil && r.Kind(module.Path+"/types/init_typeset.pp") == source.File {
		return Origin{Place: Place{Path: module.Path + "/types/init_typeset.pp", Module: module.Name}, Language: Puppet}, true
	}
	return Origin{}, false
}

// findNamespaced looks in the environment for a global name or one under
// "environment::", and in its module for any other.
func (l *Loader) findNamespaced(r *source.Reader, name, rubyFolder, puppetFolder string) (Origin, bool) {
	segments := strings.Split(name, "::")
	if !validSegments(segments) {
		return Origin{}, false
	}
	root, moduleName, inPuppet := l.settings.EnvironmentDir, "", segments
	if len(segments) > 1 && segments[0] != "environment" {
		module := l.Module(r, segments[0])
		if module == nil {
			return Origin{}, false
		}
		root, moduleName, inPuppet = module.Path, module.Name, segments[1:]
	}
	if file := indexedFile(r, root+"/"+rubyFolder, segments, ".rb"); file != "" {
		return Origin{Place: Place{Path: file, Module: moduleName}, Language: Ruby}, true
	}
	file := indexedFile(r, root+"/"+puppetFolder, inPuppet, ".pp")
	return Origin{Place: Place{Path: file, Module: moduleName}, Language: Puppet}, file != ""
}

// indexedFile returns the file for a name's segments, or "". Puppet indexes the folder
// with **, so it sees nothing behind a link to another folder.
func indexedFile(r *source.Reader, folder string, segments []string, extension string) string {
	file := folder + "/" + strings.Join(segments, "/") + extension
	if r.Kind(file) != source.File {
		return ""
	}
	for _, segment := range segments[:len(segments)-1] {
		folder += "/" + segment
		if r.IsLink(folder) {
			return ""
		}
	}
	return file
}

// choose picks, of the modules that have a global name, the one that caller
// sees: itself, then one that it depends on, then the first on the module path.
func (l *Loader) choose(r *source.Reader, holders []*function.Module, caller string) *function.Module {
	switch len(holders) {
	case 0:
		return nil
	case 1:
		return holders[0]
	}
	preferred := append([]string{caller}, l.dependencies(r, caller)...)
	for _, module := range l.Modules(r) {
		preferred = append(preferred, module.Name)
	}
	return slices.MinFunc(holders, func(a, b *function.Module) int {
		return slices.Index(preferred, a.Name) - slices.Index(preferred, b.Name)
	})
}

// FindResourceType returns the Ruby file of a resource type, or "".
func (l *Loader) FindResourceType(r *source.Reader, name string) string {
	return l.autoloaded(r, rubyTypes, name)
}

// FindGeneratedType returns what `puppet generate types` wrote for a resource type, or nil.
func (l *Loader) FindGeneratedType(r *source.Reader, name string) *Manifest {
	if !validSegments([]string{name}) {
		return nil
	}
	return l.Manifest(r, Place{Path: l.settings.EnvironmentDir + generatedTypes + name + ".pp"})
}

// PluginNames lists the global names of the modules' functions, for suggestions.
func (l *Loader) PluginNames(r *source.Reader) []string {
	var names []string
	for _, module := range l.Modules(r) {
		for _, folder := range []string{rubyFunctions, legacyFunctions} {
			entries, _ := r.List(module.Path + "/" + folder)
			for _, entry := range entries {
				names = append(names, strings.TrimSuffix(entry.Name, ".rb"))
			}
		}
	}
	return names
}

// ManifestNames lists the names that the manifests of name's module should define, for suggestions.
func (l *Loader) ManifestNames(r *source.Reader, name string) []string {
	first, rest, qualified := strings.Cut(name, "::")
	module := l.Module(r, first)
	var names []string
	if module == nil {
		for _, module := range l.Modules(r) {
			if qualified {
				names = append(names, module.Name+"::"+rest)
			} else {
				names = append(names, module.Name)
			}
		}
		return names
	}
	folder := module.Path + "/manifests"
	for _, file := range find(r, folder, "**/*.pp") {
		if inner := strings.TrimSuffix(file[len(folder):], ".pp"); inner != "/init" {
			names = append(names, first+strings.ReplaceAll(inner, "/", "::"))
		}
	}
	return names
}
