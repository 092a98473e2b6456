package loader

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/source"
)

// treeWeight is about how many bytes a byte of source takes as a syntax tree and its translation.
const treeWeight = 12

var (
	manifestParser = source.NewParser(treeWeight, syntax.Parse)
	templateParser = source.NewParser(treeWeight, syntax.ParseEPP)
)

// Manifest is a valid file of Puppet code, or a template, at its place.
type Manifest struct {
	*syntax.File
	Path   string
	Module string // "" outside modules
}

// Place says where Puppet looks for something.
type Place struct {
	Path   string
	Module string
}

// Manifest loads and validates a file. It returns nil if there is none, and
// unwinds if Puppet would refuse it.
func (l *Loader) Manifest(r *source.Reader, place Place) *Manifest {
	return l.manifests.Get(r, place.Path, func() *Manifest {
		file, err := manifestParser.Parse(r, place.Path)
		if errors.Is(err, fs.ErrNotExist) || err != nil && r.Kind(place.Path) == source.Folder {
			return nil
		}
		return l.validated(r, file, err, place)
	})
}

// Template loads and validates the EPP template at path.
func (l *Loader) Template(r *source.Reader, path string) *Manifest {
	file, err := templateParser.Parse(r, path)
	return l.validated(r, file, err, Place{Path: path})
}

// InlineTemplate parses and validates the text of a template.
func (l *Loader) InlineTemplate(r *source.Reader, text string) *Manifest {
	const name = "inlined-epp-text"
	file, err := templateParser.ParseText(r, text)
	if err != nil {
		err = diag.From(diag.Compile, err).At(diag.Pos{File: name})
	}
	return l.validated(r, file, err, Place{Path: name})
}

func (l *Loader) validated(r *source.Reader, file *syntax.File, err error, place Place) *Manifest {
	diag.Check(err)
	warnings, failure := file.Validate(syntax.Rules{
		Puppet7: l.settings.Major == 7, Strict: string(l.settings.Strict), Namespace: l.namespace(place.Path),
	})
	for _, warning := range warnings {
		warning.Pos.File = place.Path
		r.WarnOnce(warning)
	}
	if failure != nil {
		panic(failure.At(diag.Pos{File: place.Path}))
	}
	return &Manifest{File: file, Path: place.Path, Module: place.Module}
}

// namespace returns the name that a file's definitions must be under, or "". Puppet reads it off the
// path below the first folder of the module path that holds the file, which need not be the module's own.
func (l *Loader) namespace(file string) string {
	if main := l.settings.Manifest; !strings.HasSuffix(file, ".pp") || main != "" && strings.HasPrefix(file, main) || strings.Contains(file, generatedTypes) {
		return ""
	}
	for _, folder := range l.settings.ModulePath {
		inner, below := strings.CutPrefix(file, folder+"/")
		if !below {
			continue
		}
		parts := strings.Split(strings.ToLower(strings.TrimSuffix(inner, ".pp")), "/")
		switch {
		case len(parts) < 3 || !slices.Contains([]string{"manifests", "functions", "types", "plans"}, parts[1]):
			return syntax.NoNamespace
		case len(parts) == 3 && parts[2] == "init":
			return parts[0]
		}
		return strings.Join(slices.Delete(parts, 1, 2), "::")
	}
	return ""
}

// ManifestPlaces lists the files that may define a class or a defined type, in
// the order in which Puppet loads them: the module's init.pp, then the file of
// that name, then those of the names around it. The name is in lower case.
func (l *Loader) ManifestPlaces(r *source.Reader, name string) []Place {
	segments := strings.Split(name, "::")
	module := l.Module(r, segments[0])
	if module == nil || !validSegments(segments) {
		return nil
	}
	places := []Place{{module.Path + "/manifests/init.pp", module.Name}}
	for end := len(segments); end > 1; end-- {
		file := module.Path + "/manifests/" + strings.Join(segments[1:end], "/") + ".pp"
		if file != places[0].Path {
			places = append(places, Place{file, module.Name})
		}
	}
	return places
}

// validSegments keeps a name that code computed from leading out of its folder.
func validSegments(segments []string) bool {
	for _, segment := range segments {
		if segment == "" || strings.ContainsAny(segment, "/.\x00") {
			return false
		}
	}
	return true
}
