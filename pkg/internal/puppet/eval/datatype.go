package eval

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// Type returns the data type, alias or resource type of that name, or nil.
func (c *compile) Type(name string) value.Type {
	name = className(name)
	if builtin := types.Named(name); builtin != nil {
		return builtin
	}
	// Aliases may refer to each other, and none may be shared before all are
	// whole. So those that one alias needs stay private to it.
	if c.defining != nil {
		if declared, found := c.defining[name]; found {
			return declared
		}
		return c.loadType(name)
	}
	return c.program.dataTypes.Get(c.files, name, func() value.Type {
		c.defining, c.definingHeight = map[string]value.Type{}, 0
		defer func() { c.defining = nil }()
		return c.loadType(name)
	})
}

func (c *compile) loadType(name string) value.Type {
	if isPuppetsOwnType(name) {
		panic(diag.Decline("the data type %s", value.Capitalize(name)))
	}
	if alias, found := c.mainManifest().aliases[name]; found {
		return c.defineAlias(name, alias)
	}
	origin, found := c.program.loader.FindDataType(c.files, name)
	// Resource types rank above the modules' data types, but loading one costs more than looking.
	if c.isResourceType(name) {
		return &value.Ref{Type: value.Capitalize(name)}
	}
	switch {
	case !found:
		return c.typeDeclaredElsewhere(name)
	case origin.Language != loader.Puppet:
		return c.program.services.Plugins.LoadDataType(c, name, origin.Path)
	}
	manifest := c.program.loader.Manifest(c.files, origin.Place)
	alias, ok := onlyDefinition(manifest).(*syntax.TypeAlias)
	if !ok || className(alias.Name) != name {
		diag.Failf("%s must define the type %s, and nothing else", origin.Path, value.Capitalize(name))
	}
	return c.defineAlias(name, declaration[*syntax.TypeAlias]{alias, manifest})
}

// typeDeclaredElsewhere finds a type in its module's manifests, or in a type set.
func (c *compile) typeDeclaredElsewhere(name string) value.Type {
	for node, manifest := range c.declaredInManifests(name) {
		if alias, ok := node.(*syntax.TypeAlias); ok && className(alias.Name) == name {
			return c.defineAlias(name, declaration[*syntax.TypeAlias]{alias, manifest})
		}
	}
	for outer := name; strings.Contains(outer, "::"); {
		outer = outer[:strings.LastIndex(outer, "::")]
		_, inMain := c.mainManifest().aliases[outer]
		if _, inFile := c.program.loader.FindDataType(c.files, outer); inMain || inFile {
			if set := c.Type(outer); set != nil && types.Name(set) == "TypeSet" {
				panic(diag.Decline("the members of a TypeSet"))
			}
		}
	}
	return nil
}

func (c *compile) defineAlias(name string, alias declaration[*syntax.TypeAlias]) value.Type {
	declared := types.Declare(alias.node)
	c.defining[name] = declared
	at := newPlace(alias.file, alias.node).pos()
	c.definingHeight += heightOf(alias.node.Type)
	if c.definingHeight > maxAliasHeights {
		panic(diag.Errorf(diag.Limit, "type aliases that refer to each other nest more than %d deep in all", maxAliasHeights).At(at))
	}
	if err := types.Define(declared, c.Type); err != nil {
		failure := diag.From(diag.Compile, err)
		if failure.Kind == diag.Compile && !failure.Pos.Known() { // Puppet blames the code that first uses the type
			panic(failure.WithNote(at, "%s is defined here", alias.node.Name))
		}
		panic(failure.At(at))
	}
	return declared
}

// maxAliasHeights bounds the sum of the heights of the aliases that one alias needs, and so each walk through them.
const maxAliasHeights = 20_000

func heightOf(node syntax.Node) (height int) {
	syntax.EachChild(node, func(child syntax.Node) { height = max(height, heightOf(child)) })
	return height + 1
}

// onlyDefinition returns the one thing in a file, if that is a definition.
func onlyDefinition(manifest *loader.Manifest) syntax.Node {
	if len(manifest.Definitions) != 1 || len(manifest.Body) != 1 {
		return nil
	}
	return manifest.Definitions[0]
}

// declaredInManifests yields the definitions of the manifests whose namespace holds name.
func (c *compile) declaredInManifests(name string) func(yield func(syntax.Node, *loader.Manifest) bool) {
	return func(yield func(syntax.Node, *loader.Manifest) bool) {
		if !strings.Contains(name, "::") {
			return
		}
		for _, home := range c.program.loader.ManifestPlaces(c.files, name) {
			if manifest := c.program.loader.Manifest(c.files, home); manifest != nil {
				for _, node := range manifest.Definitions {
					if !yield(node, manifest) {
						return
					}
				}
			}
		}
	}
}

// isPuppetsOwnType reports whether name is one of the types with which Puppet describes itself.
func isPuppetsOwnType(name string) bool {
	return name == "pcore" || strings.HasPrefix(name, "pcore::") || name == "puppet::ast" || strings.HasPrefix(name, "puppet::ast::") ||
		name == "puppet::resource::param" || name == "puppet::resource::resourcetype3"
}
