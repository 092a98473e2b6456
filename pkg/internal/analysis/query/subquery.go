package query

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
)

func (p *planner) implicitSubquery(outer, inner *entity, condition list) clause {
	columns := list{"certname"}
	if outer == facts && inner == factContents || outer == factContents && inner == facts {
		columns = append(columns, "name")
	}
	if outer == resources && inner != nodes {
		p.unportable("%s { } within resources, where it wants certname in %[1]s[certname] { }", inner.name)
	}
	if len(condition) == 0 {
		p.unportable("a subquery without a condition")
	}
	return p.subquery(outer, columns, list{"extract", columns, append(list{"select_" + inner.name}, condition...)})
}

// inner plans a subquery: a "from", or an "extract" from a "select_ENTITY".
func (p *planner) inner(tree any) *selection {
	negated := p.negated
	p.nested, p.negated = p.nested+1, false // only the rows for which its condition is true matter
	defer func() { p.nested, p.negated = p.nested-1, negated }()
	if operatorOf(tree) == "from" {
		if items := tree.(list); len(items) < 3 || operatorOf(items[2]) != "extract" {
			diag.Failf("a subquery after in needs its columns, as in certname in resources[certname] { ... }")
		}
		return p.from(tree.(list))
	}
	var given parts
	if operatorOf(tree) == "extract" {
		given.extract(tree.(list))
	}
	name, selects := strings.CutPrefix(operatorOf(given.condition), "select_")
	if !selects || len(given.condition) > 2 {
		malformed(tree)
	}
	conditions := given.condition[1:]
	if given.entity, given.condition = entityNamed(name), nil; len(conditions) > 0 {
		given.condition = asList(conditions[0])
	}
	if column := tree.(list)[1]; given.entity == facts && (column == "certname" || column == "environment") {
		given.preferInventory()
	}
	return p.selection(&given)
}

// preferInventory does as PuppetDB's optimizer, which makes name = N and value > V into facts.N > V, though that holds for other types too.
func (given *parts) preferInventory() {
	both := given.condition
	if operatorOf(both) != "and" || len(both) != 3 {
		return
	}
	field, names := compared(both[1])
	value, _ := both[2].(list)
	if operatorOf(both[1]) == "=" && field == "name" && len(names) == 1 && len(value) == 3 && value[0] != "null?" && value[1] == "value" && rank(value[2]) != arrayRank {
		given.entity, given.condition = inventory, list{value[0], "facts." + names[0], value[2]}
	}
}

func (p *planner) subquery(e *entity, columns list, tree any) clause {
	s := p.inner(tree)
	if len(columns) == 0 || len(columns) > len(s.outputs) {
		diag.Failf("in has %d fields on its left, and %d columns on its right", len(columns), len(s.outputs))
	}
	for _, o := range s.outputs {
		if s.aggregates || o.isCall || o.name != o.source || s.shipped[o.at].path != nil {
			p.unportable("a subquery with a function, a group, or a dotted or repeated column")
		}
	}
	c := clause{subqueries: []*selection{s}, spansNodes: true}
	fields, casts := make([]*field, len(columns)), make([]func(any) any, len(columns))
	for i, column := range columns {
		f, o := p.field(e, column), s.outputs[i]
		if f.path != nil {
			p.unportable("%s on the left of in", f.text)
		}
		fields[i], casts[i], c.columns = f, cast(o, f), append(c.columns, f.name)
		// No other node's row can equal one of this node's.
		if f.text == "certname" && o.source == "certname" && s.isPlain() {
			c.spansNodes = false
		}
	}
	for _, part := range s.filter {
		c.needs = append(c.needs, part.needs...)
	}
	c.test = func(e *evaluation, r row) truth {
		tuple := make(list, len(fields))
		for i, f := range fields {
			tuple[i] = f.shown(r)
		}
		return e.set(s, casts).has(tuple)
	}
	return c
}

// cast returns what makes a subquery's column comparable with a field.
func cast(from output, to *field) func(any) any {
	kind := from.kind
	if from.aggregate == "count" {
		kind = numberKind
	}
	switch wanted := to.valueKind(); {
	case kind == wanted, wanted == valueKind && kind == textKind:
		return func(v any) any { return v }
	case kind == valueKind && wanted == numberKind:
		return asNumber
	case kind == valueKind && wanted == textKind:
		return func(v any) any {
			if text, ok := asText(v); ok {
				return text
			}
			return absent
		}
	}
	diag.Failf("%s cannot be compared with %s, which is of another type", to.text, from.source)
	return nil
}

// tupleSet is a subquery's rows.
type tupleSet struct {
	rows []list
	// By the places at which a row has something absent, and then the places that a lookup passes over, the rest of each row.
	indexes map[[2]places]map[string]bool
	gaps    []places
}

// places is a set of a tuple's places: a byte for each.
type places string

func gapsOf(tuple list) places {
	gaps := make([]byte, len(tuple))
	for i, v := range tuple {
		if isAbsent(v) {
			gaps[i] = 1
		}
	}
	return places(gaps)
}

func (e *evaluation) set(s *selection, casts []func(any) any) *tupleSet {
	if known := e.sets[s]; known != nil {
		return known
	}
	var found []shippedRow
	if e.node != nil {
		found = s.filterRows(e)
	} else {
		found = e.received[s.scan]
	}
	set := &tupleSet{indexes: map[[2]places]map[string]bool{}}
	for _, answer := range s.reduce(e, found) {
		tuple := make(list, len(casts))
		for i, cast := range casts {
			tuple[i] = cast(answer.values[i])
		}
		if set.rows = append(set.rows, tuple); !slices.Contains(set.gaps, gapsOf(tuple)) {
			set.gaps = append(set.gaps, gapsOf(tuple))
		}
	}
	if e.sets == nil {
		e.sets = map[*selection]*tupleSet{}
	}
	e.sets[s] = set
	return set
}

// has is SQL's IN: it is unknown if a row is equal wherever both have a value.
func (s *tupleSet) has(tuple list) (result truth) {
	own := gapsOf(tuple)
	for _, theirs := range s.gaps {
		known := func(of list) string {
			var text []byte
			for i, v := range of {
				if own[i]|theirs[i] == 0 {
					text = append(writer{plainNumbers: true}.append(text, v), ',')
				}
			}
			return string(text)
		}
		index := s.indexes[[2]places{theirs, own}]
		if index == nil {
			index = map[string]bool{}
			for _, other := range s.rows {
				if gapsOf(other) == theirs {
					index[known(other)] = true
				}
			}
			s.indexes[[2]places{theirs, own}] = index
		}
		if index[known(tuple)] {
			if !strings.Contains(string(own+theirs), "\x01") {
				return yes
			}
			result = unknown
		}
	}
	return result
}
