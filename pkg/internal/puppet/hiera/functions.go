package hiera

import (
	"maps"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// Request is a call of lookup(). All but Names may be unset.
type Request struct {
	Names               value.Value // a string, or an array of them
	Type                value.Type
	Merge               value.Value
	Default             value.Value
	Overrides, Defaults *value.Hash
}

func sessionOf(c function.Compile) *session { return c.DataSession().(*session) }

// Lookup is the function lookup.
func Lookup(c *function.Call, r Request) value.Value {
	s := sessionOf(c.Compile)
	return s.answer(&query{scope: c.Scope, overrides: r.Overrides, defaults: r.Defaults, legacy: s.calling}, r, c.Block)
}

// LegacyLookup is hiera() and its kin. ExtraPaths is their override argument.
func LegacyLookup(c *function.Call, r Request, extraPaths value.Value) value.Value {
	s := sessionOf(c.Compile)
	q := &query{scope: c.Scope, legacy: s.calling}
	q.hieraCall, q.globalOnly = true, q.globalOnly || !s.hasEnvironmentData()
	if paths := texts(value.NewArray(value.Flatten(list(extraPaths))...)); paths != nil {
		q.extraPaths = paths
	}
	return s.answer(q, r, c.Block)
}

func (s *session) answer(q *query, r Request, block function.Block) value.Value {
	names := []value.Value{r.Names}
	if array, ok := r.Names.(*value.Array); ok {
		names = array.Items
	}
	for _, name := range names {
		found := q.overrides.Get(name)
		if found == nil {
			found = s.search(q, value.Text(name), r.Merge)
		}
		if found != nil {
			return r.checked("the value", name, s.noted(&r, name, found))
		}
	}
	for _, name := range names {
		if fallback := q.defaults.Get(name); fallback != nil {
			return r.checked("the default", name, fallback)
		}
	}
	if block != nil {
		return r.checked("the default", r.Names, block.Call1(r.Names))
	} else if r.Default != nil {
		return r.checked("the default", r.Names, s.noted(&r, r.Names, r.Default))
	}
	if standIn := s.compile.StandIn(texts(r.Names), r.wanted()); standIn != nil {
		return r.checked("the stand-in", r.Names, standIn)
	}
	panic(s.notFound(q, texts(r.Names)).Raising("Puppet::DataBinding::LookupError"))
}

// noted tells the compile of an answer that is undef, and returns the one to go on with.
func (s *session) noted(r *Request, name, answer value.Value) value.Value {
	if key, single := name.(value.String); single && value.IsUndef(answer) && answer != value.UndefSymbol {
		return s.compile.NoteUndef(string(key), r.wanted())
	}
	return answer
}

// wanted returns the type that the request names, or else the one that its merge gives, or nil.
func (r *Request) wanted() value.Type {
	switch {
	case r.Type != nil:
		return r.Type
	case r.Merge == value.String("unique"):
		return types.Named("Array")
	case r.Merge == value.String("hash"):
		return types.Named("Hash")
	}
	return nil
}

func (r *Request) checked(what string, name, v value.Value) value.Value {
	if r.Type != nil && !r.Type.Instance(v) {
		panic(types.Wanting(diag.Errorf(diag.Compile, "%s of '%s' has the wrong type: the lookup %s", what, value.Text(name), types.Mismatch(r.Type, v)), r.Type, v))
	}
	return v
}

// notFound lists the files that were tried, and suggests a key of theirs.
func (s *session) notFound(q *query, names []string) *diag.Error {
	// The words are Puppet's, since Ruby can rescue the error and read them.
	failure := diag.Errorf(diag.Compile, "Function lookup() did not find a value for any of the names ['%s']", strings.Join(names, "', '"))
	if len(names) == 1 {
		failure.Message = "Function lookup() did not find a value for the name '" + names[0] + "'"
	}
	failure.Code, failure.Subject = diag.MissingKey, strings.Join(names[:min(1, len(names))], "")
	note := func(message string) { failure.Notes = append(failure.Notes, diag.Note{Message: message}) }
	keys, seen := map[string]*datum{}, map[string]bool{}
	for _, name := range names {
		for i, layerName := range [...]string{globalLayer, environmentLayer, parseKey(name).module} {
			l := s.layers[layerName]
			if l == nil || seen[layerName] || q.globalOnly && i > 0 {
				continue
			}
			seen[layerName] = true
			for _, level := range append(l.levels[:len(l.levels):len(l.levels)], l.defaults...) {
				for _, place := range level.locations {
					note("tried " + level.describe(&place) + map[bool]string{false: ", which does not exist"}[place.exists])
					if place.document != nil {
						maps.Copy(keys, place.document.data)
					}
				}
			}
		}
	}
	if failure.Notes == nil {
		note("no hiera.yaml applies to this lookup")
	} else if near := diag.Nearest(names[0], maps.Keys(keys)); near != "" {
		note("did you mean '" + near + "'?")
	}
	return failure
}

// Locations lists the paths that a compile's global and environment layers had at its end, with whether each exists.
func Locations(data function.DataSession) map[string]bool {
	exists := map[string]bool{}
	for _, name := range [...]string{globalLayer, environmentLayer} {
		if l := data.(*session).layers[name]; l != nil {
			for _, level := range l.levels {
				for _, place := range level.locations {
					if level.describe(&place) == place.name {
						exists[place.name] = place.exists
					}
				}
			}
		}
	}
	return exists
}

// describe names a location. It leaves out a URI, which may hold a password.
func (l *resolvedLevel) describe(place *location) string {
	if l.locator == "" || strings.HasPrefix(l.locator, "uri") {
		return "the backend " + l.function
	}
	return place.name
}

// ReadData is the function that name gives, such as yaml_data, when a backend calls it.
func ReadData(c *function.Call, name, file string) value.Value {
	root := sessionOf(c.Compile).readWhole(name, file).root
	if root.Kind() != value.KindHash {
		return value.NewHash(0)
	}
	return value.Clone(root)
}

// readWhole loads a data file of which any key may matter.
func (s *session) readWhole(name, file string) *document {
	_, err := s.files.Read(file)
	diag.Check(err)
	return s.document(documentKey{path: file, function: name})
}

// ReadSecret is the function eyaml_lookup_key, when a backend calls it.
func ReadSecret(name string, options *value.Hash, context *value.Opaque) value.Value {
	c, file := context.Payload.(*lookupContext), field(options, "path")
	if cached := c.state.cache.Field(name); cached != nil {
		return cached
	}
	if file == "" {
		diag.Failf("%s needs the option path", eyamlFunction)
	}
	found := c.readWhole(eyamlFunction, file).data[name]
	if found == nil {
		panic(function.NotFound{})
	}
	v := c.decrypt(found.value, options, diag.Pos{File: file, Line: found.line}, 0)
	c.state.cache.PutField(name, v)
	return v
}
