package hiera

import (
	"net/url"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/glob"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// layer is a config as one compile sees it.
type layer struct {
	name   string
	config *config

	resolved         bool
	levels, defaults []resolvedLevel
	variables        []variable // that the levels rest on, and that may yet change

	// options is lookup_options up to this layer, once optionsKnown.
	options, defaultOptions           *optionTable
	optionsKnown, defaultOptionsKnown bool
}

type variable struct {
	name  string
	value value.Value
}

type resolvedLevel struct {
	*level
	layer     *layer
	datadir   string
	options   *value.Hash
	locations []location
	callee    function.Function // once it has been called
}

// location is one file or URI of a level, or the level itself if it names none.
type location struct {
	name     string
	exists   bool
	document *document // once it is loaded
	backend  *backendState
}

// resolve brings the layer's levels up to date. Puppet interpolates a hierarchy
// in the scope of each lookup, so a local variable can change it.
func (s *session) resolve(l *layer, q *query) {
	if l.resolved && !slices.ContainsFunc(l.variables, q.changed) {
		return
	}
	l.resolved, l.variables, s.class = false, l.variables[:0], nil
	in := interpolator{session: s, query: &query{scope: q.scope, version3: q.version3}, layer: l}
	l.levels, l.defaults = in.levels(l.config.levels), in.levels(l.config.defaults)
	l.resolved = true
}

func (q *query) changed(v variable) bool {
	now := q.variable(v.name)
	return now != v.value && (now == nil || v.value == nil || !value.Same(now, v.value))
}

func (l *layer) watch(name string, v value.Value) {
	settled := strings.HasPrefix(name, "::") && !value.IsUndef(v)
	if !settled && !slices.ContainsFunc(l.variables, func(known variable) bool { return known.name == name }) {
		l.variables = append(l.variables, variable{name, v})
	}
}

func (in interpolator) levels(levels []level) []resolvedLevel {
	resolved, version := make([]resolvedLevel, len(levels)), in.layer.config.version
	for i := range levels {
		l := &resolved[i]
		l.level, l.layer, l.datadir = &levels[i], in.layer, levels[i].datadir
		if l.kind == hiera3 {
			panic(diag.Decline("the Hiera 3 backend %s", l.function).At(diag.Pos{File: in.layer.config.path}))
		}
		if version != 4 {
			l.datadir = in.text(l.datadir)
		}
		if !strings.HasPrefix(l.datadir, "/") && l.locator != "" {
			panic(diag.Decline("a Hiera 3 datadir that is not absolute").At(diag.Pos{File: in.layer.config.path}))
		}
		paths := in
		paths.lenient = version == 5 && in.settings.Major >= 8
		l.locations = paths.locations(l)
		if l.level.options != nil {
			l.options = in.value(l.level.options, 0).(*value.Hash)
		}
	}
	return resolved
}

func (in interpolator) locations(l *resolvedLevel) (found []location) {
	switch l.locator {
	case "":
		return []location{{exists: true}}
	case "mapped_paths":
		return in.mappedPaths(l)
	}
	for _, declared := range l.level.locations {
		switch name := in.text(declared); l.locator {
		case "path", "paths":
			if file := in.file(l, name); file.exists || in.layer.config.path != "" {
				found = append(found, file)
			}
		case "glob", "globs":
			pattern := join(l.datadir, name)
			for _, file := range in.data.globs.Get(in.files, pattern, func() []string { return in.globFiles(pattern) }) {
				found = append(found, location{name: file, exists: true})
			}
		default:
			if _, err := url.Parse(name); strings.ContainsAny(name, " \"<>\\^`{|}") && !strings.Contains(name, "?") || err != nil && strings.Contains(name, "%") {
				diag.Failf("the level '%s' of %s has an invalid URI", l.name, in.layer.config.path)
			}
			found = append(found, location{name: name, exists: true})
		}
	}
	return found
}

// globFiles leaves out folders, but not a broken link, which fails the lookup that reaches it.
func (s *session) globFiles(pattern string) []string {
	found := glob.Find(s.files, s.compile.Budget(), "/", pattern[1:])
	return slices.DeleteFunc(found, func(name string) bool { return s.files.Kind(name) == source.Folder })
}

func (s *session) file(l *resolvedLevel, name string) location {
	if !strings.HasSuffix(name, l.extension) {
		name += l.extension
	}
	file := join(l.datadir, name)
	return location{name: file, exists: s.files.Exists(file)}
}

func (in interpolator) mappedPaths(l *resolvedLevel) (found []location) {
	collection, name, template := l.level.locations[0], l.level.locations[1], l.level.locations[2]
	var items []value.Value
	switch v := in.variable(collection).(type) {
	case nil, value.UndefValue:
	case value.String:
		if v != "" {
			items = list(v)
		}
	case *value.Array:
		items = v.Items
	case *value.Hash:
		for _, entry := range v.Entries() {
			items = append(items, value.NewArray(entry.Key, entry.Value))
		}
	default:
		diag.Failf("the level '%s' of %s maps over %s, which is of type %s", l.name, in.layer.config.path, collection, value.TypeName(v))
	}
	for _, item := range items {
		in.local = variable{name, item}
		found = append(found, in.file(l, in.text(template)))
	}
	return found
}
