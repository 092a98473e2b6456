package plugin

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// typeDraft is the Data of the class of a resource type.
type typeDraft struct {
	name       string
	own        *restype.Type // if the type is Puppet's, to which attributes adds
	attributes []*attributeDraft
	features   []string
	providers  *interp.Hash  // classes by their symbol, or nil
	patterns   *interp.Array // the title patterns of a type of the Resource API
	loaded     bool          // its file and its providers' have ended
	rules      typeRules
}

// attributeDraft is the Data of the class of a parameter or a property.
type attributeDraft struct {
	name              string
	class             *interp.Class
	property, namevar bool
	rules             attributeRules
}

// LoadType loads a type for two imagined servers, if it or a provider asks about its machine.
func (p *plugins) LoadType(c function.Compile, name, path string) *restype.Type {
	if s := p.newSession(c); path == "" {
		if own := restype.Own(name, s.settings); own == nil || s.providerFiles(name) == nil {
			return own
		}
	}
	server := bareServer()
	loaded, err := p.loadTypeOn(server, c, name, path)
	if server.asked && (err == nil || err.Kind == diag.Compile) {
		other, otherErr := p.loadTypeOn(equippedServer(), c, name, path)
		switch {
		case otherErr != nil && otherErr.Kind != diag.Compile:
			err = otherErr
		case (err == nil) != (otherErr == nil) || err == nil && !sameType(loaded, other):
			declined := diag.Decline("a resource type that depends on the server's machine")
			if cause := cmp.Or(err, otherErr); cause != nil {
				declined.Notes = cause.Notes
			}
			err = declined
		}
	}
	if err != nil {
		panic(err)
	}
	return loaded
}

func (p *plugins) loadTypeOn(server *imaginedServer, c function.Compile, name, path string) (loaded *restype.Type, err *diag.Error) {
	err = p.apart(c, func(s *session) {
		s.server, s.vm.OnlyLoads = server, true
		if class := s.loadResourceType(name, path); class != nil {
			loaded = s.describeType(class)
		}
	})
	switch {
	case err == nil || err.Kind != diag.Compile:
		return loaded, err
	case server.library != "" && err.Code == "":
		declined := diag.Decline("Ruby: the library '%s'", server.library).Coded(diag.MissingLibrary, server.library)
		declined.Notes = err.Notes
		return nil, declined
	}
	// Puppet names the place that needed the type.
	failure := *err
	failure.Message, failure.Pos = "the resource type "+name+" cannot be loaded: "+err.Message, diag.Pos{}
	if err.Pos.Known() {
		return nil, failure.WithNote(err.Pos, "Ruby stopped here")
	}
	return nil, &failure
}

// typeFile returns the module's file that defines a type, or "".
func (s *session) typeFile(name string) string {
	if restype.Builtin(name, s.settings.Release) != nil {
		return ""
	}
	return s.Find("puppet/type/" + name + ".rb")
}

func sameType(a, b *restype.Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	return slices.Equal(a.Attributes, b.Attributes) && slices.Equal(a.Namevars, b.Namevars) &&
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

func (d *typeDraft) attributeNames() []string {
	added := d.names(func(*attributeDraft) bool { return true })
	if d.own != nil {
		return slices.Concat(d.own.Attributes, added)
	}
	return added
}

func (d *typeDraft) has(attribute string) bool { return slices.Contains(d.attributeNames(), attribute) }

func isKey(a *attributeDraft) bool { return !a.property && (a.namevar || a.name == "name") }

func (s *session) describeType(class *interp.Class) *restype.Type {
	draft := class.Data.(*typeDraft)
	t := &restype.Type{Name: draft.name, Namevars: draft.names(isKey), NotIsomorphic: !interp.Truthy(s.vm.Send(class, "isomorphic?"))}
	if draft.own != nil {
		if len(t.Namevars) > 0 {
			s.vm.Decline("a new namevar for one of Puppet's own types")
		}
		*t = *draft.own
	}
	t.Attributes = draft.attributeNames()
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
	case draft.own == nil && len(t.Namevars) == 0:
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

// autoload runs a module's file, by its path under lib/, unless the autoloader has run it before.
func (s *session) autoload(relative string) { s.autoloadFrom(relative, s.Find(relative)) }

func (s *session) autoloadFrom(relative, path string) {
	if path == "" || s.autoloaded[relative] {
		return
	}
	if s.autoloaded == nil {
		s.autoloaded = map[string]bool{}
	}
	s.autoloaded[relative] = true
	s.agent.loadFile(relative, func() { s.vm.RunOnce(s.Load(path), path) })
}

// resourceType is Puppet::Type.type(name).
func (s *session) resourceType(name string) interp.Value {
	class := s.types[name]
	if class == nil && !strings.ContainsAny(name, ":/") {
		class = s.loadResourceType(name, s.typeFile(name))
	}
	if class == nil {
		return nil
	}
	return class
}

// loadResourceType takes the path of the type's file, or "" for a type of Puppet's. It may return nil.
func (s *session) loadResourceType(name, path string) *interp.Class {
	if path != "" {
		s.autoloadFrom("puppet/type/"+name+".rb", path)
	} else if own := restype.Own(name, s.settings); own != nil {
		draft := s.newTypeClass(name)
		draft.own = own
		s.addOwnAttributes(s.types[name], own)
		s.addOwnProviders(s.types[name], draft)
		s.loadProviders(name)
	}
	if draft, ok := classData[*typeDraft](s.types[name]); ok {
		draft.loaded = true
	}
	return s.types[name]
}

// addOwnAttributes lets modules reopen the classes of a type of Puppet's. We do not know which of its
// attributes are properties, so each has the names of both kinds.
func (s *session) addOwnAttributes(class *interp.Class, own *restype.Type) {
	for _, name := range own.Attributes {
		attribute := s.vm.NewClass(propertyClass)
		attribute.Data = &attributeDraft{name: name, class: attribute}
		s.vm.SetConst(class, constantName(name), attribute)
		s.vm.SetConst(class, "Parameter"+constantName(name), attribute)
	}
}

func (s *session) newTypeClass(name string) *typeDraft {
	class, draft := s.typeClass(name), &typeDraft{name: name}
	class.Data = draft
	if s.types == nil {
		s.types = map[string]*interp.Class{}
	}
	s.types[name] = class
	return draft
}

func constantName(name string) string {
	if name == "" {
		return name
	}
	return strings.ToUpper(name[:1]) + strings.ToLower(name[1:])
}
