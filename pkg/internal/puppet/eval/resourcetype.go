package eval

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/source"
)

// resourceType is what resources are declared of: a type of the agent's, a
// defined type, or one of Class and Node.
type resourceType struct {
	name       string // capitalized
	lower      string
	native     *restype.Type
	number     uint32 // within its program
	attributes []attr // of a native type; a search of so few misses the cache less than a map
	namevar    attr   // what "name" stands for
	namevars   []attr
	wholeTitle *attr // the attribute to which the first title pattern gives any title, if it does
	defined    *definition
}

var (
	classType = &resourceType{name: "Class", lower: "class", namevar: nameAttr}
	nodeType  = &resourceType{name: "Node", lower: "node", namevar: nameAttr, number: 1}
)

// resourceType returns the native or defined type of that name, or nil.
func (c *compile) resourceType(name string) *resourceType {
	return once(c, &c.program.resourceTypes, &c.ownResourceTypes, name, func() *resourceType {
		lower := className(name)
		if lower != name {
			return c.resourceType(lower)
		}
		if native := c.nativeType(name); native != nil {
			return c.program.numbered(newNativeType(native))
		}
		if d := c.findDefinition(definitionKey{defineKind, name}); d != nil {
			return c.program.numbered(&resourceType{name: d.title, lower: d.name, namevar: nameAttr, defined: d})
		}
		return nil
	})
}

// once is Memo.Get that keeps in own, for this compile, an answer that the memo cannot keep.
// A type whose Ruby asks the host must still be one type.
func once[V any](c *compile, memo *source.Memo[string, V], own *map[string]*source.Entry[V], name string, work func() V) V {
	entry := (*own)[name]
	if entry == nil {
		entry = memo.Entry(c.files, name, work)
	}
	if !entry.Lasting() {
		if *own == nil {
			*own = map[string]*source.Entry[V]{}
		}
		(*own)[name] = entry
	}
	return entry.Use(c.files)
}

func (p *Program) numbered(t *resourceType) *resourceType {
	t.name, t.number = p.texts.text(t.name), nodeType.number+p.typeCount.Add(1)
	return t
}

// isResourceType is resourceType without the types of parameters, which may lead back here.
func (c *compile) isResourceType(name string) bool {
	if c.nativeType(name) != nil {
		return true
	}
	d, _ := c.search(definitionKey{defineKind, name})
	return d != nil
}

func (c *compile) nativeType(name string) *restype.Type {
	for _, added := range c.program.services.ResourceTypes {
		if added.Name == name {
			return added
		}
	}
	if strings.Contains(name, ":") {
		return nil
	}
	return once(c, &c.program.nativeTypes, &c.ownNativeTypes, name, func() *restype.Type {
		var path string
		if restype.Builtin(name, c.settings.Release) == nil {
			if manifest := c.program.loader.FindGeneratedType(c.files, name); manifest != nil {
				return generatedType(manifest, name)
			}
			path = c.program.loader.FindResourceType(c.files, name)
		} else if file := c.program.loader.FindResourceType(c.files, name); file != "" {
			panic(diag.Decline("a module's type in the place of Puppet's own '%s'", name).At(diag.Pos{File: file, Line: 1}))
		}
		return c.program.services.Plugins.LoadType(c, name, path)
	})
}

func newNativeType(native *restype.Type) *resourceType {
	t := &resourceType{
		name: value.Capitalize(native.Name), lower: native.Name, native: native,
		namevar: nameAttr,
	}
	for _, attribute := range native.Attributes {
		t.attributes = append(t.attributes, newAttr(attribute))
	}
	if !native.Generated {
		t.attributes = append(t.attributes, nameAttr)
	}
	if len(native.TitlePatterns) > 0 {
		if first := native.TitlePatterns[0]; first.Regexp.Source() == "(.*)" && first.Regexp.Flags() == regex.Multiline && len(first.Attributes) == 1 {
			t.wholeTitle = new(newAttr(first.Attributes[0]))
		}
	}
	for _, namevar := range native.Namevars {
		t.namevars = append(t.namevars, newAttr(namevar))
	}
	if len(t.namevars) == 1 {
		t.namevar = t.namevars[0]
	}
	return t
}

func (t *resourceType) accepts(attribute attr) bool {
	return attribute.is(metaparameter) || slices.Contains(t.attributes, attribute)
}

// generatedType reads a file of `puppet generate types`: one call of
// Puppet::Resource::ResourceType3.new(name, properties, parameters, title patterns, isomorphic).
func generatedType(manifest *loader.Manifest, name string) *restype.Type {
	unreadable := func() {
		panic(diag.Decline("this form of a generated resource type").At(diag.Pos{File: manifest.Path, Line: 1}))
	}
	if len(manifest.Body) != 1 {
		unreadable()
	}
	call, ok := manifest.Body[0].(*syntax.MethodCall)
	if !ok || call.Name != "new" || len(call.Args) == 0 {
		unreadable()
	}
	if declared, ok := call.Args[0].(*syntax.String); !ok || declared.Value != name {
		diag.Failf("%s does not define the resource type '%s'", manifest.Path, name)
	}
	t := &restype.Type{Name: name, Generated: true}
	for i, arg := range call.Args[1:] {
		switch arg := arg.(type) {
		case *syntax.Array:
			ok = i < 2 && addGeneratedAttributes(t, arg)
		case *syntax.Hash:
			ok = i == 2 && addGeneratedPatterns(t, arg)
		case *syntax.Bool:
			t.NotIsomorphic = t.NotIsomorphic || i == 3 && !arg.Value
		default:
			_, ok = arg.(*syntax.Undef)
		}
		if !ok {
			unreadable()
		}
	}
	if len(t.Namevars) == 0 {
		t.TitlePatterns = nil
	}
	return t
}

// addGeneratedAttributes reads a list of Puppet::Resource::Param(type, name, is namevar).
func addGeneratedAttributes(t *restype.Type, list *syntax.Array) bool {
	for _, element := range list.Elements {
		param, ok := element.(*syntax.Call)
		if !ok || len(param.Args) < 2 {
			return false
		}
		name, ok := param.Args[1].(*syntax.String)
		if !ok {
			return false
		}
		t.Attributes = append(t.Attributes, name.Value)
		if flag, ok := param.Args[len(param.Args)-1].(*syntax.Bool); ok && flag.Value {
			t.Namevars = append(t.Namevars, name.Value)
		}
	}
	return true
}

func addGeneratedPatterns(t *restype.Type, patterns *syntax.Hash) bool {
	t.TitlePatterns = []restype.TitlePattern{}
	for _, entry := range patterns.Entries {
		key, isRegexp := entry.Key.(*syntax.Regexp)
		names, isArray := entry.Value.(*syntax.Array)
		if !isRegexp || !isArray {
			return false
		}
		compiled, err := regex.Compile(key.Source, 0)
		diag.Check(err)
		pattern := restype.TitlePattern{Regexp: compiled}
		for _, element := range names.Elements {
			name, ok := element.(*syntax.String)
			if !ok {
				return false
			}
			pattern.Attributes = append(pattern.Attributes, name.Value)
		}
		t.TitlePatterns = append(t.TitlePatterns, pattern)
	}
	return true
}
