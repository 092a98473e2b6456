package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// typeDraft is the Data of the class of a resource type.
type typeDraft struct {
	name       string
	attributes []*attributeDraft
	builtin    bool
	patterns   *interp.Array // the title patterns of a type of the Resource API
}

// attributeDraft is the Data of the class of a parameter or a property.
type attributeDraft struct {
	name              string
	class             *interp.Class
	property, namevar bool
}

// LoadType allows for types that ask Facter about the server while they load.
// That is normally to choose how values are checked, which a compile never does.
func (p *plugins) LoadType(c function.Compile, name, path string) *restype.Type {
	server := debianServer()
	loaded := p.loadTypeOn(server, c, name, path)
	if loaded != nil && server.asked {
		var other *restype.Type
		if diag.Catch(func() { other = p.loadTypeOn(redHatServer(), c, name, path) }) != nil || !sameType(loaded, other) {
			loaded.Unsupported = "a resource type that depends on the server's facts"
		}
	}
	return loaded
}

func (p *plugins) loadTypeOn(server *serverFacts, c function.Compile, name, path string) (loaded *restype.Type) {
	p.learn(c, path, func(s *session, parsed *script) {
		s.server, s.types = server, map[string]*interp.Class{name: nil}
		s.vm.Run(parsed.program, path)
		if class := s.types[name]; class != nil {
			loaded = s.describeType(class)
		}
	})
	return loaded
}

func sameType(a, b *restype.Type) bool {
	return b != nil && slices.Equal(a.Attributes, b.Attributes) && slices.Equal(a.Namevars, b.Namevars) &&
		a.NotIsomorphic == b.NotIsomorphic && slices.EqualFunc(a.TitlePatterns, b.TitlePatterns, func(x, y restype.TitlePattern) bool {
		return x.Regexp.String() == y.Regexp.String() && slices.Equal(x.Attributes, y.Attributes)
	})
}

func (d *typeDraft) attribute(name string) *attributeDraft {
	if at := slices.IndexFunc(d.attributes, func(a *attributeDraft) bool { return a.name == name }); at >= 0 {
		return d.attributes[at]
	}
	return nil
}

func (d *typeDraft) names(keep func(*attributeDraft) bool) (names []string) {
	for _, a := range d.attributes {
		if keep(a) {
			names = append(names, a.name)
		}
	}
	return names
}

func isKey(a *attributeDraft) bool { return !a.property && (a.namevar || a.name == "name") }

func (s *session) describeType(class *interp.Class) *restype.Type {
	draft := class.Data.(*typeDraft)
	t := &restype.Type{
		Name:          draft.name,
		Attributes:    draft.names(func(*attributeDraft) bool { return true }),
		Namevars:      draft.names(isKey),
		NotIsomorphic: !interp.Truthy(s.vm.Send(class, "isomorphic?")),
	}
	if !t.Has("provider") && s.hasProviderFile(t.Name) {
		t.Attributes = append(t.Attributes, "provider")
	}
	for _, method := range []string{"valid_parameter?", "validattr?", "key_attributes", "key_attribute_parameters"} {
		if m := s.vm.MethodOf(class, method); m != nil && !m.IsNative() {
			t.Unsupported = "a resource type with its own " + method
		}
	}
	switch {
	case draft.patterns != nil:
		s.readTitlePatterns(t, draft.patterns)
	case !s.vm.MethodOf(class, "title_patterns").IsNative():
		s.readTitlePatterns(t, s.vm.Send(class, "title_patterns"))
	case len(t.Namevars) == 0:
		t.TitlePatterns = []restype.TitlePattern{}
	}
	return t
}

func (s *session) readTitlePatterns(t *restype.Type, patterns interp.Value) {
	if patterns == nil {
		t.Unsupported = "title_patterns that are nil"
		return
	}
	t.TitlePatterns = []restype.TitlePattern{}
	for _, entry := range s.vm.ToAry(patterns).Elems() {
		pair := s.vm.ToAry(entry)
		re, ok := s.toPuppet(pair.At(0)).(*value.Regexp)
		if !ok {
			t.Unsupported = "a title pattern that is not a Regexp"
			return
		}
		pattern := restype.TitlePattern{Regexp: re.Regexp}
		for _, group := range s.vm.ToAry(pair.At(1)).Elems() {
			parts := interp.NewArray(s.vm.Splat(group)...)
			if parts.At(1) != nil && !s.isIdentity(parts.At(1)) {
				t.Unsupported = "a title pattern that changes what it captures"
			}
			pattern.Attributes = append(pattern.Attributes, s.vm.ToS(parts.At(0)))
		}
		t.TitlePatterns = append(t.TitlePatterns, pattern)
	}
}

// isIdentity reports whether a proc returns its argument without using it.
func (s *session) isIdentity(proc interp.Value) (same bool) {
	failed := diag.Catch(func() {
		s.vm.Rescue(func() { same = s.vm.Send(proc, "call", unavailable) == unavailable })
	})
	return same && failed == nil
}

// hasProviderFile looks for providers without running them: all that a compile
// sees of them is the attribute provider.
func (s *session) hasProviderFile(typeName string) bool {
	files := s.compile.Files()
	for _, library := range s.LoadPath() {
		folder := library + "/puppet/provider/" + typeName
		if files.Kind(folder) != source.Folder {
			continue
		}
		entries, _ := files.List(folder)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name, ".rb") {
				if content, _ := files.Read(folder + "/" + entry.Name); strings.Contains(content, ".provide") {
					return true
				}
			}
		}
	}
	return false
}

// resourceType is Puppet::Type.type(name).
func (s *session) resourceType(name string) interp.Value {
	if s.types == nil {
		s.types = map[string]*interp.Class{}
	}
	if _, tried := s.types[name]; !tried && !strings.ContainsAny(name, ":/") {
		s.types[name] = nil
		known, path := restype.Builtin(name, s.settings.Release), s.Find("puppet/type/"+name+".rb")
		if known == nil && path == "" && s.settings.BundledTypes {
			known = restype.Bundled(name, s.settings.Major)
		}
		if known != nil {
			s.newTypeClass(name).builtin = true
		} else if path != "" {
			s.vm.Run(s.Load(path), path)
		}
	}
	if class := s.types[name]; class != nil {
		return class
	}
	return nil
}

func (s *session) newTypeClass(name string) *typeDraft {
	class, draft := s.vm.NewClass(resourceTypeClass), &typeDraft{name: name}
	class.Data = draft
	if s.types == nil {
		s.types = map[string]*interp.Class{}
	}
	s.types[name] = class
	if name != "file" { // Puppet::Type::File is there already
		s.vm.SetConst(resourceTypeClass, constantName(name), class)
	}
	return draft
}

func constantName(name string) string {
	if name == "" {
		return name
	}
	return strings.ToUpper(name[:1]) + strings.ToLower(name[1:])
}
