package engine

import (
	"slices"
	"strings"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/source"
)

// Lacks reports whether the code has no class, or else no resource type, of a name in lower case. It runs
// no code, and is false where a file cannot be read. Similar holds names that may have been meant.
func (e *Environment) Lacks(name string, isClass bool) (lacks bool, similar []string) {
	implicit := []string{"class", "node"}
	if isClass {
		implicit = []string{"main", "settings"}
	}
	if slices.Contains(implicit, name) {
		return false, nil
	}
	_ = e.Inspect(host.None{}, func(modules *loader.Loader, files *source.Reader) { // a compile reports such a failure
		if !isClass && e.hasNativeType(name, modules, files) {
			return
		}
		places := modules.ManifestPlaces(files, name)
		for _, path := range modules.MainFiles(files) {
			places = append(places, loader.Place{Path: path})
		}
		for _, place := range places {
			if manifest := modules.Manifest(files, place); manifest != nil {
				similar = append(similar, definedNames(manifest, isClass)...)
			}
		}
		lacks = !slices.Contains(similar, name)
		similar = append(similar, modules.ManifestNames(files, name)...)
		if !isClass {
			own, added := restype.Names()
			similar = slices.Concat(similar, own, added)
		}
	})
	return lacks, slices.DeleteFunc(similar, func(other string) bool { return other == name })
}

func (e *Environment) hasNativeType(name string, modules *loader.Loader, files *source.Reader) bool {
	if name == "" || strings.ContainsAny(name, ":/.\x00") {
		return false
	}
	return restype.Builtin(name, e.settings.Release) != nil || e.settings.BundledTypes && restype.Bundled(name, e.settings.Major) != nil ||
		modules.FindResourceType(files, name) != "" || modules.FindGeneratedType(files, name) != nil
}

func definedNames(manifest *loader.Manifest, ofClasses bool) (names []string) {
	for _, definition := range manifest.Definitions {
		if class, ok := definition.(*syntax.Class); ok && ofClasses {
			names = append(names, strings.ToLower(strings.TrimPrefix(class.Name, "::")))
		} else if define, ok := definition.(*syntax.Define); ok && !ofClasses {
			names = append(names, strings.ToLower(strings.TrimPrefix(define.Name, "::")))
		}
	}
	return names
}
