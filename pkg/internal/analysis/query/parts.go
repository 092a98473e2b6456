package query

import (
	"maps"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
)

// A node's part of an answer is a msgpack array with an array of rows for each scan.
// A row is the values of the shipped fields, and then how many times it stands.

// shippedRow is a row that has passed a node's filter.
type shippedRow struct {
	selection *selection
	values    list
	count     int64
	node      string
}

func (r *shippedRow) get(column string) any {
	return r.values[slices.IndexFunc(r.selection.shipped, func(f *field) bool { return f.text == column })]
}

func (s *selection) filterRows(e *evaluation) (kept []shippedRow) {
	// Where no row shows for itself, equal ones travel as one.
	var places map[string]int
	for r := range s.entity.rowsOf(e.node, s.onlyType) {
		if !holds(s.filter, e, r) {
			continue
		}
		values := make(list, len(s.shipped), len(s.shipped)+1)
		for i, f := range s.shipped {
			values[i] = f.shown(r)
		}
		if s.aggregates || s.ignoresRepeats() {
			text := jsonText(values)
			if at, seen := places[text]; seen {
				kept[at].count++
				continue
			} else if places == nil {
				places = map[string]int{}
			}
			places[text] = len(kept)
		}
		kept = append(kept, shippedRow{selection: s, values: values, count: 1})
	}
	return s.firstRows(kept)
}

// firstRows drops those of a node's rows that its others would push past the limit.
func (s *selection) firstRows(rows []shippedRow) []shippedRow {
	if s.limit == 0 || s.residue != nil || s.aggregates || len(rows) <= s.limit+s.offset {
		return rows
	}
	slices.SortStableFunc(rows, func(a, b shippedRow) int { return s.compareRows(s.plainRow(&a), s.plainRow(&b)) })
	return rows[:s.limit+s.offset]
}

func (s *selection) pack(rows []shippedRow) list {
	packed := make(list, len(rows))
	for i, r := range rows {
		for at, v := range r.values {
			if isAbsent(v) {
				r.values[at] = nil
			}
		}
		packed[i] = append(r.values, r.count)
	}
	return packed
}

// ranks are those that a column's values may have, beside null.
var ranks = map[kind]int{
	textKind: stringRank, numberKind: numberRank, booleanKind: booleanRank, timeKind: stringRank,
	tagsKind: arrayRank, pathKind: arrayRank, documentKind: objectRank, opaqueKind: objectRank,
}

func (q *Query) unpack(parts map[string][]byte) [][]shippedRow {
	received := make([][]shippedRow, len(q.scans))
	type scanRow struct {
		scan int
		text string
	}
	seen := map[scanRow]bool{}
	for _, node := range slices.Sorted(maps.Keys(parts)) {
		decoded, _ := catalog.DecodeValue(parts[node], catalog.Msgpack) // then there are no scans
		scans, _ := decoded.(list)
		wellFormed := len(scans) == len(q.scans)
		for i := 0; wellFormed && i < len(scans); i++ {
			for _, packed := range asList(scans[i]) {
				r, ok := q.scans[i].unpack(asList(packed))
				r.node, wellFormed = node, wellFormed && ok
				if ok && q.scans[i].ignoresRepeats() { // most nodes give the same rows
					key := scanRow{i, jsonText(r.values)}
					if seen[key] {
						continue
					}
					seen[key] = true
				}
				received[i] = append(received[i], r)
			}
		}
		if !wellFormed {
			panic(diag.Errorf(diag.Internal, "the rows of %s do not fit the query", node))
		}
	}
	return received
}

func (s *selection) unpack(packed list) (r shippedRow, ok bool) {
	if len(packed) != len(s.shipped)+1 {
		return r, false
	}
	r = shippedRow{selection: s, values: packed[:len(s.shipped)]}
	r.count, ok = packed[len(s.shipped)].(int64)
	for i, f := range s.shipped {
		switch kind := f.valueKind(); {
		case f.kind == valueKind: // a fact is never absent, and may be null
		case r.values[i] == nil && kind != tagsKind && kind != pathKind:
			r.values[i] = absent
		case kind != valueKind:
			ok = ok && rank(r.values[i]) == ranks[kind]
		}
	}
	return r, ok
}

// StoredParts has a PuppetDB do for the nodes that it holds what Filter does. It returns their parts by certname.
// Ask gives the JSON rows of a query in the JSON form.
func (q *Query) StoredParts(ask func(query string) ([]byte, error)) (map[string][]byte, error) {
	byNode := map[string]list{}
	for at, s := range q.scans {
		answer, err := ask(s.storedQuery())
		if err != nil {
			return nil, err
		}
		decoded, err := catalog.DecodeValue(answer, catalog.JSON)
		if err != nil {
			return nil, diag.Errorf(diag.Input, "cannot read PuppetDB's answer: %v", err)
		}
		for _, r := range asList(stored(decoded)) {
			node, _ := member(r, "certname").(string)
			for len(byNode[node]) < len(q.scans) {
				byNode[node] = append(byNode[node], list{})
			}
			values := make(list, len(s.shipped))
			for i, f := range s.shipped {
				values[i] = member(r, f.text)
			}
			byNode[node][at] = append(byNode[node][at].(list), s.pack([]shippedRow{{values: values, count: 1}})...)
		}
	}
	parts := make(map[string][]byte, len(byNode))
	for node, scans := range byNode {
		var err error
		if parts[node], err = encodePart(scans); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (s *selection) storedQuery() string {
	columns, all := list{"certname"}, list{"and"}
	for _, f := range s.shipped {
		if f.text != "certname" {
			columns = append(columns, f.text)
		}
	}
	for _, c := range s.filter {
		all = appendGiven(all, c.tree)
	}
	extract := list{"extract", columns}
	if len(all) > 1 {
		extract = append(extract, all)
	}
	return jsonText(list{"from", s.entity.name, extract})
}
