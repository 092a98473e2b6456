package hiera

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// session is the Hiera side of one compile.
type session struct {
	data     *Data
	compile  function.Compile
	files    *source.Reader
	settings *settings.Settings

	layers  map[string]*layer
	options map[string]*optionTable // by module
	active  []string                // the keys and interpolations under way, outermost first
	aliased int                     // the size of what interpolated lookups have given to the outermost
	calling legacy                  // of the lookup that is calling a backend

	// filters are those of all the data that the parameters of class can be in.
	class   *function.ClassKeys
	filters []keyFilter

	fileData    map[string]*function.FileData // of cached_file_data
	lastKey     value.Value                   // that a backend was given, which the next location mostly gets too
	spareCall   *backendCall                  // or nil
	decryptors  map[keySource]*decryptor
	stores      map[string]bool // the backends that have read something of the host
	standIns    bool
	inSecret    bool         // what is being interpolated must not be logged
	explanation *Explanation // that is being made
	watched     string       // the key whose lookups are explained
	explained   []*Explanation
}

// query is what one lookup passes down to those that it leads to.
type query struct {
	scope               function.Scope
	overrides, defaults *value.Hash
	version3            bool // variables are seen as in Hiera 3
	legacy
}

// legacy is what hiera() and its kin change about a lookup.
type legacy struct {
	hieraCall  bool
	globalOnly bool
	extraPaths []string // that come before those of a version 3 hierarchy
}

func (s *session) push(name string) {
	if slices.Contains(s.active, name) {
		diag.Failf("the Hiera data is circular: %s -> %s", strings.Join(s.active, " -> "), name)
	}
	s.compile.Budget().Enter()
	s.active = append(s.active, name)
}

func (s *session) pop() {
	s.compile.Budget().Leave()
	s.active = s.active[:len(s.active)-1]
}

func (s *session) currentKey() string {
	if len(s.active) == 0 {
		return ""
	}
	return s.active[len(s.active)-1]
}

// Lookup answers key with its configured merge, or gives nil.
func (s *session) Lookup(scope function.Scope, key string) value.Value {
	return s.search(&query{scope: scope, legacy: s.calling}, key, nil)
}

// Parameter is Lookup, but quick to miss. No variable may be assigned between
// the calls for the parameters of one class.
func (s *session) Parameter(scope function.Scope, class *function.ClassKeys, position int) value.Value {
	if class != s.class {
		s.gatherFilters(&query{scope: scope, legacy: s.calling}, class)
	}
	for _, filter := range s.filters {
		if filter.mayHold(class.Hashes[position]) {
			return s.Lookup(scope, class.Keys[position])
		}
	}
	if observer := s.compile.Observer(); observer != nil {
		observer.Count(observe.Lookup)
	}
	s.files.NoteKey(class.Keys[position])
	return nil
}

// gatherFilters loads nothing that Puppet would not: a file that no lookup has
// reached yet has a filter that lets every key through.
func (s *session) gatherFilters(q *query, class *function.ClassKeys) {
	module, depth := class.Module, len(s.active)
	defer func() { s.active = s.active[:depth] }()
	table := s.optionsFor(q, module)
	s.filters = s.filters[:0]
	if table != nil && table.faulty || depth > 0 {
		s.filters = append(s.filters, anyKey)
	}
	for _, name := range [...]string{globalLayer, environmentLayer, module} {
		l := s.layer(name)
		if l.config == nil {
			continue
		}
		q.version3 = l.config.version == 3
		if !l.resolved || slices.ContainsFunc(l.variables, q.changed) || l.defaultOptions != nil && l.defaultOptions.faulty {
			s.filters = append(s.filters, anyKey)
		}
		s.addFilters(l.levels, class)
		s.addFilters(l.defaults, class)
	}
	s.class = class
	if slices.ContainsFunc(s.filters, func(f keyFilter) bool { return &f[0] == &anyKey[0] }) {
		s.class = nil // the lookup will load more, so gather again after it
	}
}

func (s *session) addFilters(levels []resolvedLevel, class *function.ClassKeys) {
	for i := range levels {
		for j := range levels[i].locations {
			switch place := &levels[i].locations[j]; {
			case !place.exists:
			case place.document == nil:
				s.filters = append(s.filters, anyKey)
			case place.document.filter.mayHold(class.PrefixHash):
				s.filters = append(s.filters, place.document.filter)
			}
		}
	}
}

// search returns the compile's own copy of the answer for name, or nil. A nil
// merge leaves the choice to lookup_options.
func (s *session) search(q *query, name string, merge value.Value) value.Value {
	if rest, reserved := strings.CutPrefix(name, optionsKey.text); reserved && (rest == "" || rest[0] == '.') {
		return nil
	}
	if observer := s.compile.Observer(); observer != nil {
		defer observer.Leave(observer.Enter(observe.Step{Kind: observe.Lookup, Name: name}))
	}
	if name == s.watched && name != "" && s.explanation == nil && len(s.active) == 0 {
		return s.explain(q, name, merge)
	}
	return s.find(q, name, merge)
}

func (s *session) find(q *query, name string, merge value.Value) value.Value {
	depth := len(s.active)
	defer func() { s.active = s.active[:depth] }()
	if depth == 0 {
		s.aliased = 0
	}

	k := parseKey(name)
	options := s.optionsFor(q, k.module).find(k.root)
	how := options.strategy(merge)
	s.explanation.noteOptions(depth, how, options)
	found := s.searchLayers(q, &k, how).copyAt(k.path, name)
	if found == nil && !q.globalOnly && k.module != "" {
		found = s.searchDefaults(q, &k).copyAt(k.path, name)
	}
	if found == nil {
		return nil
	}
	found = s.compile.Secrets().Bind(found)
	if len(options.convertTo) > 0 {
		return s.convert(q, name, found, options.convertTo)
	}
	return found
}

func (o *keyOptions) strategy(merge value.Value) *strategy {
	switch {
	case o.fault != nil:
		panic(o.fault)
	case !value.IsUndef(merge):
		given := parseStrategy(merge)
		return &given
	case o.mergeFault != nil:
		panic(o.mergeFault)
	}
	return &o.merge
}

// copyAt returns the compile's own copy of what a path leads to, or nil.
func (d *datum) copyAt(path []Segment, key string) value.Value {
	if d == nil {
		return nil
	}
	return value.Clone(dig(d.value, path, key))
}

func (s *session) searchLayers(q *query, k *key, how *strategy) *datum {
	if q.globalOnly {
		return s.searchLayer(q, s.layer(globalLayer), k, how)
	}
	m := merger{session: s, strategy: how, candidates: 3}
	for _, name := range [...]string{globalLayer, environmentLayer, k.module} {
		if name == "" {
			break
		}
		found := s.searchLayer(q, s.layer(name), k, how)
		s.active = append(s.active, k.text) // for the message of a merge that fails
		final := m.add(found)
		s.active = s.active[:len(s.active)-1]
		if final {
			break
		}
	}
	return m.finish()
}

func (s *session) searchLayer(q *query, l *layer, k *key, how *strategy) *datum {
	if l.config == nil {
		return nil
	} else if l.config.version == 3 {
		return s.searchVersion3(*q, l, k, how)
	}
	s.resolve(l, q)
	return s.searchLevels(q, l.levels, k, how)
}

func (s *session) searchVersion3(q query, l *layer, k *key, how *strategy) *datum {
	q.version3, q.globalOnly = true, q.globalOnly || !s.hasEnvironmentData()
	if q.hieraCall && how.kind == mergeHash && l.config.merge != nil {
		how = l.config.merge
	}
	s.resolve(l, &q)
	levels := l.levels
	if q.extraPaths != nil {
		levels = s.withExtraPaths(&q, l)
	}
	found := s.searchLevels(&q, levels, k, how)
	switch {
	case found == nil || !q.hieraCall:
	case how.kind >= mergeHash && found.value.Kind() != value.KindHash:
		diag.Failf("the value of '%s' must be a hash, but is of type %s", k.text, value.TypeName(found.value))
	case len(k.path) > 0 && (how.kind == mergeHash || how.kind == mergeUnique):
		diag.Failf("Hiera 3 cannot merge the values of a dotted key, such as '%s'", k.text)
	}
	return found
}

func (s *session) withExtraPaths(q *query, l *layer) []resolvedLevel {
	levels := slices.Clone(l.levels)
	in := interpolator{session: s, query: q, layer: &layer{config: l.config}}
	for i, level := range levels {
		var extra []location
		for _, name := range q.extraPaths {
			extra = append(extra, s.file(&resolvedLevel{level: level.withExtension("." + level.name), datadir: level.datadir}, in.text(name)))
		}
		levels[i].locations = append(extra, level.locations...)
	}
	return levels
}

func (l level) withExtension(extension string) *level {
	l.extension = extension
	return &l
}

func (s *session) hasEnvironmentData() bool {
	config := s.layer(environmentLayer).config
	return config != nil && config.version >= 5
}

// searchDefaults searches a module's default_hierarchy, where only its own lookup_options choose the merge.
func (s *session) searchDefaults(q *query, k *key) *datum {
	l := s.layer(k.module)
	if l.config == nil || len(l.config.defaults) == 0 {
		return nil
	}
	s.resolve(l, q)
	if !l.defaultOptionsKnown {
		meta := &query{scope: q.scope, legacy: q.legacy}
		l.defaultOptions, l.defaultOptionsKnown = s.checkedTable(l, s.searchLevels(meta, l.defaults, &optionsKey, &optionsMerge)), true
	}
	return s.searchLevels(q, l.defaults, k, l.defaultOptions.find(k.root).strategy(nil))
}

func (s *session) searchLevels(q *query, levels []resolvedLevel, k *key, how *strategy) *datum {
	s.push(k.text)
	s.files.NoteKey(k.root)
	all := merger{session: s, strategy: how, candidates: len(levels)}
	for i := range levels {
		l := &levels[i]
		one := merger{session: s, strategy: how, candidates: len(l.locations)}
		for j := range l.locations {
			found := s.ask(q, l, &l.locations[j], k)
			if s.explanation != nil && len(s.active) == 1 && k != &optionsKey {
				s.explanation.noteAnswer(l, &l.locations[j], found)
			}
			if one.add(found) {
				break
			}
		}
		if all.add(one.finish()) {
			break
		}
	}
	merged := all.finish()
	s.pop()
	return merged
}
