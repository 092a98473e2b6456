package eval

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

type definitionKind uint8

const (
	classKind definitionKind = iota
	defineKind
	nodeKind
)

func (k definitionKind) String() string { return [...]string{"class", "defined type", "node"}[k] }

// definition is a class, a defined type or a node block.
type definition struct {
	kind    definitionKind
	name    string // in lower case; "" for the main manifest
	title   string // of its resource in a catalog; for a defined type, the type's name
	parent  string
	pattern *regex.Regexp // of a node block
	file    *file
	place   *place
	params  []*syntax.Param
	body    []syntax.Node

	translated  sync.Once
	ready       atomic.Bool // it is translated
	unit        *unit
	lookupKeys  *function.ClassKeys
	nameValue   value.Value
	ref         *value.Ref // Class[name]
	titleValue  value.Value
	parentClass cached[*definition]
}

type definitionKey struct {
	kind definitionKind
	name string
}

// file is a manifest with its definitions.
type file struct {
	*loader.Manifest
	program     *Program
	module      value.Value
	definitions []*definition
	named       map[definitionKey]*definition
	// Each search that passes a file asks for these checks, which walk all of it, so each is done once.
	fitsMain, hasNoNamesakes, typesKnown cached[struct{}]
}

// code returns the translated parameters and body.
func (d *definition) code() *unit {
	if !d.ready.Load() {
		d.translate()
	}
	return d.unit
}

func (d *definition) translate() {
	d.translated.Do(func() {
		d.unit = translateDefinition(d)
		if d.kind == classKind {
			d.lookupKeys = function.NewClassKeys(d.name, d.unit.layout.names[:len(d.params)])
		}
		d.ready.Store(true)
	})
}

func (d *definition) moduleName() string {
	if d.file == nil {
		return ""
	}
	return d.file.Module
}

func (d *definition) moduleValue() value.Value {
	if d.file == nil {
		return value.String("")
	}
	return d.file.module
}

// accepts reports whether a resource of this definition may have the attribute.
func (d *definition) accepts(name attr) bool {
	return name == nameAttr || name.is(metaparameter) || d.code().layout.paramSlot(name) >= 0
}

func (p *Program) newFile(manifest *loader.Manifest) *file {
	f := &file{Manifest: manifest, program: p, module: value.String(manifest.Module)}
	for _, node := range manifest.Definitions {
		switch node := node.(type) {
		case *syntax.Class:
			f.define(classKind, node.Name, node, node.Params, node.Body).parent = className(node.Parent)
		case *syntax.Define:
			f.define(defineKind, node.Name, node, node.Params, node.Body)
		case *syntax.NodeDef:
			for _, host := range node.Hosts {
				f.defineNode(node, host, p.settings.Release)
			}
		case *syntax.TypeMapping:
			newPlace(manifest, node).decline("type mappings")
		}
	}
	f.named = make(map[definitionKey]*definition, len(f.definitions))
	for _, d := range f.definitions {
		f.named[definitionKey{d.kind, d.name}] = d
	}
	return f
}

func (f *file) define(kind definitionKind, name string, node syntax.Node, params []*syntax.Param, body []syntax.Node) *definition {
	if kind != nodeKind {
		name = className(name)
	}
	d := newDefinition(kind, f.program.texts.text(name))
	d.file, d.place, d.params, d.body = f, newPlace(f.Manifest, node), params, body
	for _, param := range params {
		if restype.IsMetaparameter(param.Name) && param.Default == nil {
			d.place.failf("$%s is a metaparameter, so %s %s must give it a default or use another name", param.Name, kind, name)
		}
	}
	f.definitions = append(f.definitions, d)
	return d
}

func newDefinition(kind definitionKind, name string) *definition {
	d := &definition{kind: kind, name: name, title: name, nameValue: value.String(name), ref: value.NewRef("Class", name)}
	if kind != nodeKind {
		d.title = value.ClassTitle(name)
	}
	d.titleValue = value.String(d.title)
	return d
}

// className is how Puppet files a name: in lower case, without a leading "::".
func className(name string) string { return strings.ToLower(strings.TrimPrefix(name, "::")) }

// checkDuplicates fails if two definitions of a set of files share a name.
func checkDuplicates(definitions []*definition) {
	seen := map[string][]*definition{}
	for _, d := range definitions {
		for _, earlier := range seen[d.name] {
			if earlier.kind == d.kind || earlier.kind == classKind || d.kind == classKind {
				panic(d.place.errorf("%s '%s' has the name of an earlier %s", d.kind, d.name, earlier.kind).
					WithNote(earlier.place.pos(), "it is first defined here"))
			}
		}
		seen[d.name] = append(seen[d.name], d)
	}
}

// checkAgainstMain fails at a definition whose name the main manifest has taken.
func (f *file) checkAgainstMain(c *compile) {
	f.fitsMain.Get(c.files, func() struct{} {
		taken := c.mainManifest().named
		for _, d := range f.definitions {
			for _, kind := range []definitionKind{classKind, defineKind, nodeKind} {
				if earlier := taken[definitionKey{kind, d.name}]; earlier != nil {
					checkDuplicates([]*definition{earlier, d})
				}
			}
		}
		return struct{}{}
	})
}

// checkTypes resolves the parameters' types of all that the file defines, as
// Puppet does on loading it.
func (f *file) checkTypes(c *compile) {
	f.typesKnown.Get(c.files, func() struct{} {
		at := c.at
		for _, d := range f.definitions {
			for _, param := range d.params {
				if param.Type != nil && isConstant(param.Type) {
					f.translator().expr(param.Type)(&c.top.base)
				}
			}
		}
		c.at = at
		return struct{}{}
	})
}

// declineNamesakes stops at a function or an alias that a class's file defines, and a file of its own as well.
// Puppet takes whichever it happens to load first.
func (f *file) declineNamesakes(c *compile) {
	f.hasNoNamesakes.Get(c.files, func() struct{} {
		for _, node := range f.Definitions {
			var own loader.Origin
			switch node := node.(type) {
			case *syntax.Function:
				own, _ = c.program.loader.FindFunction(c.files, className(node.Name), "")
			case *syntax.TypeAlias:
				own, _ = c.program.loader.FindDataType(c.files, className(node.Name))
			}
			if own.Path != "" {
				newPlace(f.Manifest, node).decline("a definition that %s has too", own.Path)
			}
		}
		return struct{}{}
	})
}

func (c *compile) loadFile(home loader.Place) *file {
	return c.program.files.Get(c.files, home.Path, func() *file {
		manifest := c.program.loader.Manifest(c.files, home)
		if manifest == nil {
			return nil
		}
		f := c.program.newFile(manifest)
		checkDuplicates(f.definitions)
		return f
	})
}

// findClass returns the class of that name, or nil.
func (c *compile) findClass(written string) *definition {
	return c.program.classes.Get(c.files, written, func() *definition {
		switch name := className(written); name {
		case "":
			return c.mainManifest().class
		case settingsClass.name:
			return settingsClass
		default:
			return c.findDefinition(definitionKey{classKind, name})
		}
	})
}

var settingsClass = newDefinition(classKind, "settings")

func (c *compile) findDefinition(key definitionKey) *definition {
	return c.program.definitions.Get(c.files, key, func() *definition {
		d, loaded := c.search(key)
		for _, f := range loaded {
			f.declineNamesakes(c)
			f.checkTypes(c)
		}
		return d
	})
}

// search looks for a definition, and also returns the files that Puppet would
// have loaded for it. It resolves no types, so that types can use it.
func (c *compile) search(key definitionKey) (found *definition, loaded []*file) {
	if d := c.mainManifest().named[key]; d != nil {
		return d, nil
	}
	for i, home := range c.program.loader.ManifestPlaces(c.files, key.name) {
		if found != nil && i > 1 {
			break
		}
		f := c.loadFile(home)
		if f == nil {
			continue
		}
		loaded = append(loaded, f)
		if d := f.named[key]; d != nil && found != nil {
			// Puppet refuses this only if init.pp was not loaded before, which depends on other nodes.
			d.place.decline("a %s that two files of its module define", key.kind)
		} else if d != nil {
			found = d
		}
	}
	for _, f := range loaded {
		f.checkAgainstMain(c)
	}
	return found, loaded
}

// unknown returns the error for a class or a type that is not there.
func (c *compile) unknown(what, name string) *diag.Error {
	name = className(name)
	err := diag.Errorf(diag.Compile, "unknown %s '%s'", what, name).Coded(unknownCode(what), name)
	candidates := c.program.loader.ManifestNames(c.files, name)
	for key := range c.main.named {
		candidates = append(candidates, key.name)
	}
	if what != "class" {
		own, added := restype.Names()
		candidates = slices.Concat(candidates, own, added)
	}
	slices.Sort(candidates)
	if module, _, _ := strings.Cut(name, "::"); c.Module(module) == nil && (what == "class" || module != name) {
		err = err.WithNote(diag.Pos{}, "there is no module '%s' on the module path", module)
	}
	return suggest(err, name, candidates)
}

func suggest(err *diag.Error, name string, candidates []string) *diag.Error {
	if near := diag.Nearest(name, slices.Values(candidates)); near != "" && near != name {
		return err.WithNote(diag.Pos{}, "did you mean '%s'?", near)
	}
	return err
}
