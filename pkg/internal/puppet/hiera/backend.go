package hiera

import (
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

const (
	yamlFunction  = "yaml_data"
	jsonFunction  = "json_data"
	hoconFunction = "hocon_data"
	eyamlFunction = "eyaml_lookup_key"
)

// readers has the functions that read a file of data.
var readers = map[string]func(*source.Reader, string) (*document, error){
	yamlFunction: yamlParser.ParseData, eyamlFunction: yamlParser.ParseData, jsonFunction: jsonParser.ParseData, hoconFunction: hoconParser.Parse,
}

// backendState is what a compile keeps for one location of a backend.
type backendState struct {
	answers map[string]*datum
	cache   *value.Hash // the backend's own
	options *value.Hash // with the location's name
}

func (place *location) state() *backendState {
	if place.backend == nil {
		place.backend = &backendState{answers: map[string]*datum{}, cache: value.NewHash(0)}
	}
	return place.backend
}

// ask returns what one location has for k, or nil.
func (s *session) ask(q *query, l *resolvedLevel, place *location, k *key) *datum {
	switch {
	case !place.exists:
		return nil
	case place.document != nil:
	case l.kind == dataDig || l.kind == lookupKey && l.function != eyamlFunction:
		return s.askBackend(q, l, place, k)
	default:
		if place.document = s.loadLocation(q, l, place); place.document == nil {
			return nil
		}
	}
	found := place.document.find(k)
	if found != nil && !found.shared && s.isSecret(l, k) {
		found = &datum{value: s.compile.Secrets().Enter(found.value), traits: found.traits}
	}
	if found == nil || found.traits == 0 {
		return found
	}
	found.traits.check(k.root, diag.Pos{File: place.name, Line: found.line})
	in := interpolator{session: s, query: q}
	if l.function != eyamlFunction {
		if found.traits&interpolated == 0 {
			return found
		}
		return in.datum(found)
	}
	// Puppet keeps what a lookup_key function gave, even if it interpolated local variables.
	answers := place.state().answers
	if answers[k.root] == nil {
		answers[k.root] = private(in.decrypt(found.value, l.options, diag.Pos{File: place.name, Line: found.line}, 0))
	}
	return answers[k.root]
}

// loadLocation returns the data of a location that gives all its keys at once.
// It gives nil if the backend says not_found.
func (s *session) loadLocation(q *query, l *resolvedLevel, place *location) *document {
	module := l.layer.config.module
	switch {
	case l.kind == lookupKey || l.kind == dataHash && l.function != eyamlFunction && readers[l.function] != nil:
		if l.locator == "" || strings.HasPrefix(l.locator, "uri") || l.kind == dataHash && l.options.Len() > 0 {
			diag.Failf("the level '%s' of %s uses %s, which needs a path, a glob or mapped_paths%s",
				l.name, l.layer.config.path, l.function, map[string]string{dataHash: ", and takes no options"}[l.kind])
		}
		if l.kind == lookupKey {
			module = ""
		}
		return s.document(documentKey{place.name, module, l.function})
	case l.kind == v4DataHash:
		return s.checkedDocument(s.callBackend(q, l, nil, nil), l)
	}
	return s.checkedDocument(s.callBackend(q, l, place, nil), l)
}

type documentKey struct{ path, module, function string }

func (s *session) document(key documentKey) *document {
	return s.data.documents.Get(s.files, key, func() *document {
		at := diag.Pos{File: key.path}
		d, err := readers[key.function](s.files, key.path)
		diag.Check(err)
		if hash, isHash := d.root.(*value.Hash); isHash {
			s.checkModuleKeys(hash, key.module, at)
			return d
		}
		if key.function == jsonFunction || s.settings.Strict == settings.StrictError && value.Truthy(d.root) {
			failAt(at, "a Hiera data file must hold a hash, but this holds a value of type %s", value.TypeName(d.root))
		}
		s.files.WarnOnce(diag.Warning{Level: diag.Warn, Pos: at, Message: "this Hiera data file holds no hash"})
		return d
	})
}

func (s *session) checkedDocument(result value.Value, l *resolvedLevel) *document {
	if result == nil {
		return nil
	}
	hash, isHash := result.(*value.Hash)
	if !isHash {
		diag.Failf("the Hiera backend %s must return a hash, not a value of type %s", l.function, value.TypeName(result))
	}
	s.checkModuleKeys(hash, l.layer.config.module, diag.Pos{File: l.layer.config.path})
	return newDocument(hash, false)
}

func (s *session) checkModuleKeys(hash *value.Hash, module string, at diag.Pos) {
	if module == "" {
		return
	}
	prefix := module + "::"
	for _, entry := range hash.Entries() {
		name, isText := entry.Key.(value.String)
		if _, isRubys := entry.Key.(*value.Opaque); isRubys {
			panic(diag.Decline("a symbol as a key of a module's data").At(at))
		} else if !isText {
			failAt(at, "the keys of a module's data must be strings")
		}
		if string(name) != optionsKey.text && !strings.HasPrefix(string(name), prefix) {
			s.files.WarnOnce(diag.Warning{Level: diag.Warn, Pos: at, Message: "the key '" + string(name) + "' is never found, as it does not start with '" + prefix + "'"})
		}
	}
}

// askBackend asks a lookup_key or a data_dig function.
func (s *session) askBackend(q *query, l *resolvedLevel, place *location, k *key) *datum {
	if s.lastKey != value.Value(value.String(k.root)) {
		s.lastKey = value.String(k.root)
	}
	name, argument := k.root, s.lastKey
	if l.kind == dataDig {
		segments := []value.Value{argument}
		for _, segment := range k.path {
			segments = append(segments, segment.Value())
		}
		name, argument = k.text, value.NewArray(segments...)
	}
	answers := place.state().answers
	if known := answers[name]; known != nil {
		return known
	}
	result := s.callBackend(q, l, place, argument)
	if result == nil {
		return nil
	}
	traitsOf(result, 0).check(name, diag.Pos{})
	if s.isSecret(l, k) {
		result = s.compile.Secrets().Enter(result)
	}
	if l.kind == dataDig {
		result = undig(result, k.path)
	}
	found := private(result)
	answers[name] = found
	return found
}

// isSecret reports whether an answer of a site's own backend is from a secret store: one that
// has an address in place of a file, or nothing of either, or that has reached beyond the code.
func (s *session) isSecret(l *resolvedLevel, k *key) bool {
	return k.root != optionsKey.root && (s.stores[l.function] || strings.HasPrefix(l.locator, "uri") || l.locator == "" && (l.kind == lookupKey || l.kind == dataDig))
}

// undig wraps v in the hashes and arrays that path leads through.
func undig(v value.Value, path []Segment) value.Value {
	for _, segment := range slices.Backward(path) {
		if !segment.IsIndex {
			v = hashOf(segment.Text, v)
			continue
		}
		if segment.Index < 0 {
			diag.Failf("a key for a data_dig backend cannot have a negative index")
		}
		budget.CheckCollection(int(segment.Index))
		v = value.NewArray(append(slices.Repeat([]value.Value{value.Undef}, int(segment.Index)), v)...)
	}
	return v
}

// backendCall is the memory of one call's arguments. A node makes thousands of calls.
type backendCall struct {
	args    [3]value.Value
	options value.Hash // a header of its own, as Ruby may change it
	opaque  value.Opaque
	context lookupContext
	query   query
}

// backendArguments returns the key if there is one, the options and the context.
func (s *session) backendArguments(q *query, l *resolvedLevel, place *location, key value.Value, callee function.Function) []value.Value {
	state := place.state()
	if state.options == nil {
		state.options = l.options.Copy(1)
		if strings.HasPrefix(l.locator, "uri") {
			state.options.PutField("uri", value.String(place.name))
		} else if l.locator != "" {
			state.options.PutField("path", value.String(place.name))
		}
	}
	given := s.spareCall
	if given == nil {
		given = new(backendCall)
	}
	s.spareCall, given.options, given.query = nil, *state.options, *q
	given.context = lookupContext{interpolator{session: s, query: &given.query}, state, l.layer.config.module, callee, given}
	given.opaque = value.Opaque{Class: types.LookupContextClass, Text: "#<" + types.LookupContextClass + ">", Payload: &given.context}
	given.args = [...]value.Value{key, &given.options, &given.opaque}
	if key == nil {
		return given.args[1:]
	}
	return given.args[:]
}

var dataHashType = types.MustParse("Hash[RichDataKey, RichData]")

// checkResultTypes refuses a backend that says it may return more than Hiera can hold.
// Puppet looks no further than the first signature that says nothing.
func (s *session) checkResultTypes(l *resolvedLevel, backend function.Function) {
	declared, ok := backend.(function.Declared)
	if !ok {
		return
	}
	allowed := dataHashType
	if l.kind == lookupKey || l.kind == dataDig {
		allowed = types.RichData
	}
	for _, result := range declared.ResultTypes(s.compile) {
		if result == nil || types.Name(result) == "Any" {
			return
		}
		switch {
		case types.Assignable(allowed, result):
		case types.HoldsRecursiveAlias(result): // once it has met one twice, Puppet may pass the rest unseen
			panic(diag.Decline("a Hiera backend whose return type is wider than %s and holds a recursive alias", allowed))
		default:
			diag.Failf("the Hiera backend %s has the return type %s, but may have only %s or a narrower one", l.function, result, allowed)
		}
	}
}

// callBackend gives nil if the function says not_found. Without a place it passes no arguments, and key may be nil.
func (s *session) callBackend(q *query, l *resolvedLevel, place *location, key value.Value) value.Value {
	if l.callee == nil {
		found := s.compile.Function(l.function)
		s.checkResultTypes(l, found)
		l.callee = found
	}
	callee := l.callee
	if callee == nil {
		panic(diag.Errorf(diag.Compile, "the level '%s' has %s as its %s, but there is no such function", l.name, l.function, l.kind).
			At(diag.Pos{File: l.layer.config.path}).Coded(diag.UnknownFunction, l.function))
	}
	if hears := s.files.OnAbsent; hears != nil { // a backend looks for many files that need not be there
		s.files.OnAbsent = nil
		defer func() { s.files.OnAbsent = hears }()
	}
	calling, before := s.calling, s.compile.Mark()
	s.calling = q.legacy
	reached := s.compile.Secrets().Reached()
	defer func() {
		s.calling = calling
		if s.compile.Secrets().Reached() > reached {
			s.stores[l.function] = true
		}
		switch cause := recover().(type) {
		case nil:
		case function.NotFound:
			s.compile.Restore(before)
		case interface{ Thrown() string }: // toward a backend further out
			if cause.Thrown() != function.NotFoundTag {
				panic(cause)
			}
			s.compile.Restore(before)
		default:
			panic(cause)
		}
	}()
	var args []value.Value
	if place != nil {
		args = s.backendArguments(q, l, place, key, callee)
	}
	if result := s.compile.CallFunction(q.scope, l.function, args, nil); result != function.Missing {
		return result
	}
	return nil
}
