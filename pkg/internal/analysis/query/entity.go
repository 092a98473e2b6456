package query

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
)

// kind is a column's type, which decides what the operators mean.
type kind uint8

const (
	textKind kind = iota
	numberKind
	booleanKind
	timeKind     // a string in timeLayout
	tagsKind     // an array of strings
	pathKind     // an array of keys and indexes
	valueKind    // any JSON
	documentKind // a hash, into which a dotted path may lead
	opaqueKind   // it can only be shown
)

const timeLayout = "2006-01-02T15:04:05.000Z"

type column struct {
	name string
	kind kind
}

// entity is one of PuppetDB's tables. Each row belongs to one node.
type entity struct {
	name    string
	columns []column
	// brief is what tells a row from the node's others. A rule shows no more unless it asks to.
	brief []string
	rows  func(*Node) iter.Seq[row]
}

var (
	certname    = column{"certname", textKind}
	environment = column{"environment", textKind}

	// reportColumns come from the agents' runs, and are null here.
	reportColumns = []column{
		{"report_environment", textKind}, {"report_timestamp", timeKind}, {"cached_catalog_status", textKind},
		{"latest_report_hash", textKind}, {"latest_report_status", textKind}, {"latest_report_job_id", textKind},
		{"latest_report_noop", booleanKind}, {"latest_report_noop_pending", booleanKind}, {"latest_report_corrective_change", booleanKind},
	}

	nodes = &entity{name: "nodes", rows: (*Node).ownRow, columns: append([]column{
		certname, {"facts_environment", textKind}, {"catalog_environment", textKind}, {"facts_timestamp", timeKind},
		{"catalog_timestamp", timeKind}, {"deactivated", timeKind}, {"expired", timeKind},
	}, reportColumns...)}
	inventory = &entity{name: "inventory", rows: (*Node).ownRow, columns: []column{
		certname, {"timestamp", timeKind}, environment, {"facts", documentKind}, {"trusted", documentKind},
	}}
	factsets = &entity{name: "factsets", rows: (*Node).factset, columns: []column{
		{"timestamp", timeKind}, {"facts", opaqueKind}, certname, {"hash", textKind}, {"producer_timestamp", timeKind}, {"producer", textKind}, environment,
	}}
	facts = &entity{name: "facts", rows: (*Node).factRows, brief: []string{"name", "value"}, columns: []column{
		certname, environment, {"name", textKind}, {"value", valueKind},
	}}
	factContents = &entity{name: "fact_contents", rows: (*Node).factLeaves, brief: []string{"path", "value"}, columns: []column{
		certname, environment, {"path", pathKind}, {"name", textKind}, {"value", valueKind},
	}}
	resources = &entity{name: "resources", rows: (*Node).resourceRows, brief: []string{"type", "title"}, columns: []column{
		certname, {"type", textKind}, {"title", textKind}, {"exported", booleanKind}, {"file", textKind}, {"line", numberKind},
		environment, {"resource", textKind}, {"tags", tagsKind}, {"parameters", documentKind},
	}}
	edges = &entity{name: "edges", rows: (*Node).edgeRows, brief: []string{"source_type", "source_title", "relationship", "target_type", "target_title"}, columns: []column{
		certname, {"relationship", textKind}, {"source_title", textKind}, {"source_type", textKind}, {"target_title", textKind}, {"target_type", textKind},
	}}

	entities = map[string]*entity{
		"nodes": nodes, "inventory": inventory, "factsets": factsets, "facts": facts, "fact_contents": factContents, "resources": resources, "edges": edges,
	}
	otherEntities = strings.Fields(`reports events event_counts aggregate_event_counts catalogs catalog_inputs catalog_input_contents
		packages package_inventory environments producers fact_paths fact_names`)
)

// rowsOf returns a node's rows, or only its resources of a type if that is given.
func (e *entity) rowsOf(n *Node, onlyType string) iter.Seq[row] {
	if onlyType != "" {
		return n.resourcesOf(onlyType)
	}
	return e.rows(n)
}

func entityNamed(given any) *entity {
	name := strings.ReplaceAll(textOf(given, "an entity"), "-", "_")
	if found := entities[name]; found != nil {
		return found
	}
	known := slices.Sorted(maps.Keys(entities))
	if slices.Contains(otherEntities, name) {
		panic(diag.Errorf(diag.Compile, "only a PuppetDB can answer a query on %s; a fleet's own facts and catalogs give %s", name, strings.Join(known, ", ")).
			Coded(diag.OnlyInPuppetDB, name))
	}
	panic(diag.Errorf(diag.Compile, "there is no entity %q%s", name, diag.DidYouMean(name, known)))
}

func textOf(v any, what string) string {
	text, ok := v.(string)
	if !ok {
		diag.Failf("expected %s as a string, found %.60s", what, jsonText(v))
	}
	return text
}

// field is a column, or a dotted path into one.
type field struct {
	column
	text string // as it was written
	path []step
}

// step is a key, with an index if it is not negative; or else the pattern of a match().
type step struct {
	key     string
	index   int
	isMatch bool
}

var pathStep = regexp.MustCompile(`(?s)\A\.(?:match\("(.*?[^\\])"\)|"(.*?[^\\])"|([^.]+))(\.|\z)`)
var indexedKey = regexp.MustCompile(`(?s)\A(.+)\[(\d{1,9})\]\z`)

func (e *entity) field(given any) *field {
	text := textOf(given, "a field")
	name, _, dotted := strings.Cut(text, ".")
	at := slices.IndexFunc(e.columns, func(c column) bool { return c.name == name })
	if at < 0 || dotted && e.columns[at].kind != documentKind {
		names := e.columnNames()
		diag.Failf("%s has no field %q%s; it has %s", e.name, text, diag.DidYouMean(name, names), strings.Join(names, ", "))
	}
	f := &field{column: e.columns[at], text: text}
	for rest := text[len(name):]; rest != ""; {
		parts := pathStep.FindStringSubmatch(rest)
		if parts == nil {
			diag.Failf("the field %q has an empty key", text)
		}
		next := step{key: parts[1] + parts[2] + parts[3], index: -1, isMatch: parts[1] != ""}
		if indexed := indexedKey.FindStringSubmatch(next.key); indexed != nil && !next.isMatch {
			next.key = indexed[1]
			next.index, _ = strconv.Atoi(indexed[2]) // nine digits fit
		}
		f.path, rest = append(f.path, next), rest[len(parts[0])-len(parts[4]):]
	}
	return f
}

func (e *entity) columnNames() []string {
	names := make([]string, len(e.columns))
	for i, c := range e.columns {
		names[i] = c.name
	}
	return names
}

func (f *field) hasMatch() bool {
	return slices.ContainsFunc(f.path, func(s step) bool { return s.isMatch })
}
func (f *field) hasIndex() bool {
	return slices.ContainsFunc(f.path, func(s step) bool { return s.index >= 0 })
}

// valueKind is the kind of what the field gives.
func (f *field) valueKind() kind {
	if f.path != nil {
		return valueKind
	}
	return f.kind
}

// top returns the value of the path's first key.
func (f *field) top(r row) any {
	if resource, ok := r.(*resource); ok {
		return resource.parameter(f.path[0].key) // without decoding the others
	}
	return member(r.get(f.name), f.path[0].key)
}

// below follows the path from what top gives.
func (f *field) below(v any) any {
	for i, s := range f.path {
		if i > 0 {
			v = member(v, s.key)
		}
		if s.index >= 0 {
			v = element(v, s.index)
		}
	}
	return v
}

func (f *field) of(r row) any {
	if f.path == nil {
		return r.get(f.name)
	}
	return f.below(f.top(r))
}
