package loader

import (
	"errors"
	"io/fs"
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

// Place says where Puppet looks for something, and what it expects of the file.
type Place struct {
	Path      string
	Module    string
	Namespace string // for a module's manifest: the name that its definitions must be under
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
		Puppet7: l.settings.Major == 7, Strict: string(l.settings.Strict), Namespace: place.Namespace,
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

// ManifestPlaces lists the files that may define a class or a defined type, in
// the order in which Puppet loads them: the module's init.pp, then the file of
// that name, then those of the names around it. The name is in lower case.
func (l *Loader) ManifestPlaces(r *source.Reader, name string) []Place {
	segments := strings.Split(name, "::")
	module := l.Module(r, segments[0])
	if module == nil || !validSegments(segments) {
		return nil
	}
	places := []Place{{module.Path + "/manifests/init.pp", module.Name, module.Name}}
	for end := len(segments); end > 1; end-- {
		file := module.Path + "/manifests/" + strings.Join(segments[1:end], "/") + ".pp"
		if file != places[0].Path {
			places = append(places, Place{file, module.Name, strings.Join(segments[:end], "::")})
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
