package hiera

import (
	"strings"
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/source"
)

var (
	optionsKey   = parseKey("lookup_options")
	optionsMerge = strategy{kind: mergeHash}
)

// optionTable is a value of lookup_options, ready for use. Nil is the empty table.
type optionTable struct {
	source   *datum
	exact    map[string]*keyOptions
	patterns []*keyOptions
	matcher  regex.List                        // their expressions
	matched  source.Table[string, *keyOptions] // what the patterns give, by key
	matches  atomic.Int64
	faulty   bool // some entry fails each lookup that it applies to
	// module is the name that all keys and patterns start with, if there is one.
	module string
}

type keyOptions struct {
	merge      strategy
	convertTo  []value.Value // a type or its name, and more arguments for new
	fault      *diag.Error
	mergeFault *diag.Error // fails only a lookup that brings no merge of its own
}

var noOptions keyOptions

func (t *optionTable) find(root string) *keyOptions {
	if t == nil {
		return &noOptions
	}
	if found := t.exact[root]; found != nil {
		return found
	}
	if len(t.patterns) == 0 {
		return &noOptions
	}
	options, known := t.matched.Load(root)
	if !known {
		const mostMatched = 2000 // keys may be each node's own
		options = t.match(root)
		if t.source.shared && t.matches.Add(1) <= mostMatched {
			t.matched.LoadOrStore(strings.Clone(root), options)
		}
	}
	return options
}

func (t *optionTable) match(root string) *keyOptions {
	if at := t.matcher.First(root); at >= 0 {
		return t.patterns[at]
	}
	return &noOptions
}

// tableOf returns the table of a value of lookup_options, which may be nil.
func (s *session) tableOf(found *datum) *optionTable {
	if found == nil || value.IsUndef(found.value) {
		return nil
	}
	if table := found.options.Load(); table != nil {
		return table
	}
	hash, isHash := found.value.(*value.Hash)
	if !isHash {
		diag.Failf("lookup_options must be a hash, not a value of type %s", value.TypeName(found.value))
	}
	table := &optionTable{source: found, exact: make(map[string]*keyOptions, hash.Len())}
	for i, entry := range hash.Entries() {
		table.add(entry, i == 0)
	}
	if found.shared {
		s.files.Grow(hash.Len() * 160)
	}
	found.options.Store(table)
	return table
}

func (t *optionTable) add(entry value.Entry, first bool) {
	text, isText := entry.Key.(value.String)
	if !isText {
		diag.Failf("the keys of lookup_options must be strings")
	}
	name, isPattern := strings.CutPrefix(string(text), "^")
	if module, _, qualified := strings.Cut(name, "::"); qualified && first {
		t.module = module
	} else if !qualified || module != t.module {
		t.module = ""
	}
	options := &keyOptions{}
	switch given := asOptions(entry.Value).(type) {
	case *value.Hash:
		options.mergeFault = diag.Catch(func() { options.merge = parseStrategy(given.Field("merge")) })
		convertTo := given.Field("convert_to")
		if options.convertTo = list(convertTo); len(options.convertTo) == 0 && !value.IsUndef(convertTo) {
			options.convertTo = []value.Value{value.Undef} // an empty list names no type, which new refuses
		}
	default:
		if value.Truthy(given) {
			options.fault = diag.Errorf(diag.Compile, "the lookup_options of '%s' must be a hash", text)
		}
	}
	t.faulty = t.faulty || options.fault != nil || options.mergeFault != nil
	if isPattern {
		pattern, err := regex.Compile(string(text), 0)
		diag.Check(err)
		t.patterns = append(t.patterns, options)
		t.matcher.Add(pattern)
	} else if !value.IsUndef(entry.Value) {
		t.exact[name] = options
	}
}

// asOptions turns a string, such as "merge:deep" without its space, into the hash that it is to
// Puppet: indexing a string gives the index itself if that is part of it.
func asOptions(v value.Value) value.Value {
	text, isText := v.(value.String)
	if !isText {
		return v
	}
	options := value.NewHash(0)
	for _, name := range [...]string{"merge", "convert_to"} {
		if strings.Contains(string(text), name) {
			options.PutField(name, value.String(name))
		}
	}
	return options
}

// optionsFor returns the lookup_options that apply to a module's keys. As in
// Puppet, a compile settles them at its first such lookup.
func (s *session) optionsFor(q *query, module string) *optionTable {
	if table, known := s.options[module]; known {
		return table
	}
	meta := &query{scope: q.scope, legacy: q.legacy, version3: q.version3}
	table := s.layerOptions(meta, s.layer(globalLayer), nil)
	if !q.globalOnly {
		table = s.layerOptions(meta, s.layer(environmentLayer), table)
		if module != "" {
			table = s.layerOptions(meta, s.layer(module), table)
		}
	}
	s.options[module] = table
	return table
}

// layerOptions returns a layer's lookup_options, under those of the layers above it.
func (s *session) layerOptions(meta *query, l *layer, above *optionTable) *optionTable {
	if l.optionsKnown || l.config == nil {
		return firstTable(l.options, above)
	}
	l.optionsKnown = l.name == globalLayer // only there may lookup_options interpolate a lookup
	found := s.searchLayer(meta, l, &optionsKey, &optionsMerge)
	own := s.checkedTable(l, found)
	if found != nil && own == nil && l.config.module != "" {
		above = nil // in Puppet, a module's lookup_options of null drop all others for its keys
	}
	l.options = firstTable(own, above)
	if own != nil && above != nil {
		s.push(optionsKey.text)
		l.options = s.tableOf(s.combine(mergeKey{optionsMerge, mergePair, above.source, own.source}))
		s.pop()
	}
	l.optionsKnown = true
	return l.options
}

func firstTable(a, b *optionTable) *optionTable {
	if a != nil {
		return a
	}
	return b
}

func (s *session) checkedTable(l *layer, found *datum) *optionTable {
	table := s.tableOf(found)
	if module := l.config.module; table != nil && module != "" && table.module != module && table.source.value.(*value.Hash).Len() > 0 {
		diag.Failf("in the lookup_options of the module %s, each key and pattern must start with '%[1]s::'", module)
	}
	return table
}

// convert applies convert_to.
func (s *session) convert(q *query, name string, v value.Value, convertTo []value.Value) value.Value {
	failure := s.compile.Try(func() {
		target := convertTo[0]
		if text, isText := target.(value.String); isText {
			parsed, err := types.Parse(string(text), s.compile.Type)
			diag.Check(err)
			target = parsed
		}
		v = s.compile.CallFunction(q.scope, "new", append([]value.Value{target, v}, convertTo[1:]...), nil)
	})
	if failure != nil {
		panic(failure.WithNote(diag.Pos{}, "in the convert_to of the lookup_options for '%s'", name))
	}
	return v
}
