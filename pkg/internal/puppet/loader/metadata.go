package loader

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

const metadataFile = "metadata.json"

// harm is what a fault in a metadata.json does to Puppet (module.rb, load_metadata).
type harm uint8

const (
	harmless   harm = iota
	unparsable      // hides the module under strict=error
	incomplete      // hides the module
	nameless        // fails some of the module's calls
	fatal           // fails every compile
)

// metadata is what a compile needs of a metadata.json.
type metadata struct {
	harm         harm
	fault        string
	dependencies []string
}

func readMetadata(r *source.Reader, file string) metadata {
	content, err := r.Read(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && content == "" {
		return metadata{}
	} else if err != nil {
		return metadata{harm: fatal, fault: "it cannot be read"}
	}
	root, err := decode.JSON(content)
	if err != nil {
		return metadata{harm: unparsable, fault: fmt.Sprintf("it is not JSON, from line %d on", diag.From(diag.Compile, err).Pos.Line)}
	}
	switch root := root.(type) {
	case *value.Hash:
		return checkMetadata(root)
	case value.String:
		if root == "" {
			return metadata{}
		}
		return metadata{harm: incomplete, fault: "it holds no object"}
	case *value.Array:
		if len(root.Items) == 0 {
			return metadata{}
		}
	}
	return metadata{harm: fatal, fault: "it holds no object"}
}

func checkMetadata(fields *value.Hash) (m metadata) {
	if fields.Len() == 0 {
		return m
	}
	if name := fields.Field("name"); value.Truthy(name) && !isText(name) {
		return metadata{harm: fatal, fault: "its name is no string"}
	}
	for _, key := range []string{"source", "author", "version", "license", "dependencies"} {
		if value.IsUndef(fields.Field(key)) {
			return metadata{harm: incomplete, fault: "it lacks the key '" + key + "'"}
		}
	}
	dependencies, isArray := fields.Field("dependencies").(*value.Array)
	if !isArray {
		return metadata{harm: incomplete, fault: "its dependencies are no array"}
	}
	for _, item := range dependencies.Items {
		dependency, isHash := item.(*value.Hash)
		switch name := dependency.Field("name"); {
		case isHash && value.IsUndef(name):
			m.harm, m.fault = nameless, "a dependency has no name"
		case !isText(name):
			return metadata{harm: fatal, fault: `each dependency must be an object such as {"name": "owner/module"}`}
		default:
			if parts := strings.Split(strings.ReplaceAll(value.Text(name), "-", "/"), "/"); len(parts) > 1 {
				m.dependencies = append(m.dependencies, parts[1])
			}
		}
	}
	return m
}

func isText(v value.Value) bool {
	text, is := v.(value.String)
	return is && utf8.ValidString(string(text))
}

// judge reads a module's metadata for its fault alone, so that a new version or summary changes no node.
func judge(r *source.Reader, module *function.Module) (m metadata) {
	file := module.Path + "/" + metadataFile
	r.Judge(file, func() { m = readMetadata(r, file) })
	m.dependencies = nil
	return m
}

func (l *Loader) hides(m metadata) bool {
	return m.harm == incomplete || m.harm == unparsable && l.settings.Strict == settings.StrictError
}

// admit returns module, unless its metadata hides it.
func (l *Loader) admit(r *source.Reader, module *function.Module) *function.Module {
	m, at := judge(r, module), diag.Pos{File: module.Path + "/" + metadataFile}
	switch {
	case l.hides(m):
		r.WarnOnce(diag.Warning{Level: diag.Warn, Pos: at, Message: "this file hides the module '" + module.Name + "' from Puppet: " + m.fault})
		return nil
	case m.harm == nameless:
		panic(diag.Decline("a dependency without a name").At(at))
	case m.harm == unparsable && l.settings.Strict == settings.StrictWarning:
		r.WarnOnce(diag.Warning{Level: diag.Warn, Pos: at, Message: "Puppet ignores this file: " + m.fault})
	}
	return module
}

// CheckMetadata unwinds if the metadata of any module, used or not, keeps Puppet from compiling.
func (l *Loader) CheckMetadata(r *source.Reader) {
	l.checked.Get(r, func() struct{} {
		folders := slices.DeleteFunc(slices.Clone(l.settings.ModulePath), func(folder string) bool { return !r.Covers(folder) })
		for i, folder := range folders {
			r.Judge(folder, func() {
				for _, module := range moduleFolders(r, folders[:i+1]) {
					if path.Dir(module.Path) != folder {
						continue
					}
					if fault := fatalFault(r, module); fault != "" {
						at := diag.Pos{File: module.Path + "/" + metadataFile}
						panic(diag.Errorf(diag.Compile, "Puppet compiles nothing while this file is on its module path: %s", fault).At(at))
					}
				}
			})
		}
		return struct{}{}
	})
}

// fatalFault passes over a module that is out of reach, which fails only the nodes that use it.
func fatalFault(r *source.Reader, module *function.Module) string {
	var m metadata
	if diag.Catch(func() { m = readMetadata(r, module.Path+"/"+metadataFile) }) != nil {
		r.Volatile()
	}
	if m.harm != fatal {
		return ""
	}
	return m.fault
}

// Verdict sums up all that a compile learns by source.Reader.Judge of a metadata.json, or of a
// folder of the module path. Where two snapshots give the same, it makes no difference.
func Verdict(r *source.Reader, name string) (verdict string) {
	failure := diag.Catch(func() {
		if path.Base(name) == metadataFile {
			verdict = readMetadata(r, name).fault
			return
		}
		for _, module := range moduleFolders(r, []string{name}) {
			if fault := fatalFault(r, module); fault != "" {
				verdict += fmt.Sprintln(module.Name, fault)
			}
		}
	})
	if failure != nil {
		return failure.Message
	}
	return verdict
}

// dependencies lists the modules that a module's metadata names.
func (l *Loader) dependencies(r *source.Reader, name string) []string {
	module := l.Module(r, name)
	if module == nil {
		return nil
	}
	return readMetadata(r, module.Path+"/"+metadataFile).dependencies
}
