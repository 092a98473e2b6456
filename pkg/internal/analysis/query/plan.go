package query

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
)

// selection is a query or a subquery, split between the nodes and the whole.
type selection struct {
	entity *entity
	scan   int // its place in Query.scans, if it has one

	// A node's row is kept if all of filter holds, and is then cut down to the shipped fields.
	filter   []clause
	onlyType string // of the resources that the filter can hold for, if that is one
	shipped  []*field

	// The rest is done with all nodes' rows.
	residue       []clause
	outputs       []output
	groups        []term // nil without group by
	aggregates    bool
	order         []ordering
	limit, offset int
	isSet         bool // only which rows there are matters, as for "in"
}

// term is a value that a shipped row gives.
type term struct {
	at     int // in selection.shipped; -1 for count()
	kind   kind
	format func(any) any // to_string's, or nil
}

type output struct {
	name string
	term
	aggregate string // the function, if it is one over a group
	isCall    bool
	source    string // as it was written, but for a call's arguments
}

type ordering struct {
	output     int // or -1 for a term
	term       term
	descending bool
}

// isPlain reports whether each row that a node keeps is one of the answer.
func (s *selection) isPlain() bool {
	return s.residue == nil && !s.aggregates && s.limit == 0 && s.offset == 0
}

// ignoresRepeats reports whether a row that stands twice gives the same answer as once.
func (s *selection) ignoresRepeats() bool { return s.isSet && !s.aggregates && s.limit+s.offset == 0 }

func (s *selection) ship(f *field) term {
	at := slices.IndexFunc(s.shipped, func(other *field) bool { return other.text == f.text })
	if at < 0 {
		at, s.shipped = len(s.shipped), append(s.shipped, f)
	}
	return term{at: at, kind: f.valueKind()}
}

// planner turns the JSON form into selections.
type planner struct {
	*Query
	isRule  bool
	depth   int // of conditions
	nested  int // of subqueries
	negated bool
}

// parts is a query, taken apart.
type parts struct {
	entity                     *entity
	columns, condition, groups list
	paging                     map[string]any
}

func operatorOf(v any) string {
	if items, ok := v.(list); ok && len(items) > 0 {
		operator, _ := items[0].(string)
		return operator
	}
	return ""
}

func asList(v any) list {
	if items, ok := v.(list); ok {
		return items
	}
	return list{v}
}

func malformed(tree any) { diag.Failf("%.200s is not a well-formed part of a query", jsonText(tree)) }

func (p *planner) from(tree list) *selection {
	if len(tree) < 2 {
		malformed(tree)
	}
	given := parts{entity: entityNamed(tree[1]), paging: map[string]any{}}
	for i, part := range tree[2:] {
		switch operator := operatorOf(part); {
		case operator == "limit" || operator == "offset" || operator == "order_by":
			if _, twice := given.paging[operator]; twice || len(part.(list)) != 2 {
				diag.Failf("%s must be given once, with one value", strings.ReplaceAll(operator, "_", " "))
			}
			given.paging[operator] = part.(list)[1]
		case i > 0 || operator == "":
			malformed(part)
		case operator == "extract":
			given.extract(part.(list))
		default:
			given.condition = part.(list)
		}
	}
	return p.selection(&given)
}

func (given *parts) extract(tree list) {
	if len(tree) < 2 {
		malformed(tree)
	}
	given.columns = asList(tree[1])
	for i, part := range tree[2:] {
		switch operator := operatorOf(part); {
		case operator == "group_by" && given.groups == nil && len(part.(list)) > 1:
			given.groups = part.(list)[1:]
		case i > 0 || operator == "":
			malformed(part)
		default:
			given.condition = part.(list)
		}
	}
}

func (p *planner) selection(given *parts) *selection {
	s := &selection{entity: given.entity, isSet: p.nested > 0}
	p.ReadsCatalogs = p.ReadsCatalogs || s.entity == resources || s.entity == edges
	p.readsAllParameters = p.readsAllParameters || s.entity == edges
	if given.condition != nil {
		p.where(s, given.condition)
	}
	p.project(s, given)
	p.group(s, given.groups)
	if order, ok := given.paging["order_by"]; ok {
		p.orderBy(s, asList(order))
	}
	s.limit, s.offset = bound(given.paging, "limit", 1), bound(given.paging, "offset", 0)
	return s
}

func bound(paging map[string]any, name string, least int64) int {
	given, ok := paging[name]
	number, isWhole := given.(int64)
	if ok && (!isWhole || number < least) {
		diag.Failf("%s must be a whole number from %d, not %s", name, least, jsonText(given))
	}
	return int(min(number, 1<<30))
}

// where gives the nodes each part of a condition that they can decide alone.
func (p *planner) where(s *selection, condition list) {
	for _, part := range conjuncts(condition, 0) {
		c := p.clause(s.entity, part)
		switch c.tree = part.(list); {
		case c.test == nil:
		case !c.spansNodes:
			s.filter = append(s.filter, c)
			if s.entity == resources && c.tree[0] == "=" && c.tree[1] == "type" {
				s.onlyType, _ = c.tree[2].(string)
			}
		default:
			s.residue = append(s.residue, c)
			for _, name := range c.columns {
				s.ship(p.reading(s.entity.field(name)))
			}
			for _, inner := range c.subqueries {
				p.scan(inner)
			}
		}
	}
	s.narrowNeeds()
	p.noteNames(condition, nil)
}

func conjuncts(condition any, depth int) (all list) {
	if operatorOf(condition) != "and" || len(condition.(list)) == 1 || depth > maxDepth {
		return list{condition}
	}
	for _, part := range condition.(list)[1:] {
		all = append(all, conjuncts(part, depth+1)...)
	}
	return all
}

// field also notes what the query needs.
func (p *planner) field(e *entity, given any) *field {
	f := p.reading(e.field(given))
	p.ReadsCatalogs = p.ReadsCatalogs || strings.HasPrefix(f.name, "catalog_")
	p.ReadsReports = p.ReadsReports || slices.Contains(reportColumns, f.column)
	return f
}

// reading notes which parameters a field rests on.
func (p *planner) reading(f *field) *field {
	if f.name == "parameters" && f.path != nil {
		p.parameters = append(p.parameters, f.path[0].key)
	} else if f.name == "parameters" || f.name == "resource" {
		p.readsAllParameters = true
	}
	return f
}

// shown is a field whose value is shown, grouped or ordered by.
func (p *planner) shown(s *selection, given any) term {
	const longestName = 63 // that PostgreSQL has for a column
	f := p.field(s.entity, given)
	switch {
	case f.hasMatch():
		diag.Failf("match() is for conditions, and %s is in none", f.text)
	case f.hasIndex():
		p.unportable("an index in the column %s", f.text)
	case len(f.text) > longestName:
		p.unportable("a column whose name is longer than %d characters", longestName)
	}
	return s.ship(f)
}

func (p *planner) project(s *selection, given *parts) {
	add := func(o output) {
		o.name = o.source
		for count := 2; slices.ContainsFunc(s.outputs, func(other output) bool { return other.name == o.name }); count++ {
			o.name = fmt.Sprintf("%s_%d", o.source, count)
		}
		s.outputs, s.aggregates = append(s.outputs, o), s.aggregates || o.aggregate != ""
	}
	if len(given.columns) > maxDepth {
		diag.Failf("a query may have %d columns at most", maxDepth)
	}
	for _, column := range given.columns {
		if operatorOf(column) == "function" {
			add(p.call(s, column.(list)))
		} else {
			add(output{term: p.shown(s, column), source: column.(string)})
		}
	}
	var implied []string
	isFinding := p.isRule && p.nested == 0
	switch {
	case len(given.columns) > 0:
	case isFinding:
		implied = append([]string{"certname"}, s.entity.brief...)
	default:
		implied, p.ReadsCatalogs = s.entity.columnNames(), p.ReadsCatalogs || s.entity == nodes
	}
	if isFinding && (s.entity == resources || s.entity == edges) && !s.aggregates && given.groups == nil {
		s.ship(placesField)
		if s.entity == resources {
			implied = append(implied, "type", "title", "file", "line")
		}
	}
	for _, name := range implied {
		if !slices.ContainsFunc(s.outputs, func(o output) bool { return o.name == name }) {
			add(output{term: s.ship(p.reading(s.entity.field(name))), source: name})
		}
	}
}

func (p *planner) call(s *selection, tree list) output {
	if len(tree) < 2 {
		malformed(tree)
	}
	name, arguments := textOf(tree[1], "a function"), tree[2:]
	o := output{term: term{at: -1}, isCall: true, source: name}
	if len(arguments) > 0 {
		if o.term = p.shown(s, arguments[0]); s.shipped[o.at].path != nil {
			p.unportable("a dotted field in %s()", name)
		}
	}
	isNumeric, takesOne := o.kind == numberKind || o.kind == valueKind, len(arguments) == 1
	switch {
	case name == "count" && len(arguments) <= 1,
		(name == "sum" || name == "avg") && takesOne && isNumeric,
		(name == "min" || name == "max") && takesOne && (isNumeric || o.kind == textKind || o.kind == timeKind):
		o.aggregate = name
	case name == "to_string" && len(arguments) == 2 && (isNumeric || o.kind == timeKind):
		o.format, o.kind = formatter(o.kind, textOf(arguments[1], "a format")), textKind
	default:
		diag.Failf("%s(%s) is none of count(), count(field), sum(number), avg(number), min(field), max(field) and to_string(time or number, format)",
			name, strings.Trim(jsonText(arguments), "[]"))
	}
	return o
}

func (p *planner) group(s *selection, groups list) {
	for _, given := range groups {
		name := given
		if operatorOf(given) == "function" && len(given.(list)) > 1 {
			name = given.(list)[1]
		}
		at := slices.IndexFunc(s.outputs, func(o output) bool { return o.name == textOf(name, "a field") && o.aggregate == "" })
		var by term
		if at >= 0 {
			by = s.outputs[at].term
		} else {
			by = p.shown(s, name)
		}
		if f := s.shipped[by.at]; f.kind == pathKind || at < 0 && f.path != nil {
			p.unportable("this group by %s", f.text)
		}
		s.groups, s.aggregates = append(s.groups, by), true
	}
	for _, o := range s.outputs {
		if o.aggregate == "" {
			s.checkGrouped(o.term)
		}
	}
}

func (s *selection) checkGrouped(t term) {
	if s.aggregates && !slices.ContainsFunc(s.groups, func(by term) bool { return by.at == t.at && (by.format == nil || t.format != nil) }) {
		diag.Failf("%s must be in group by, or in a function such as max()", s.shipped[t.at].text)
	}
}

func (p *planner) orderBy(s *selection, order list) {
	for _, given := range order {
		pair := asList(given)
		if len(pair) == 0 || len(pair) > 2 || len(pair) == 2 && pair[1] != "asc" && pair[1] != "desc" {
			malformed(given)
		}
		name := textOf(pair[0], "a field")
		by := ordering{output: slices.IndexFunc(s.outputs, func(o output) bool { return o.name == name }), descending: len(pair) == 2 && pair[1] == "desc"}
		if by.output < 0 {
			by.term = p.shown(s, name)
			s.checkGrouped(by.term)
		}
		if strings.Contains(name, ".") || by.output >= 0 && s.outputs[by.output].isCall {
			p.unportable("order by %s", name)
		}
		s.order = append(s.order, by)
	}
}
