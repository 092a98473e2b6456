package query

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
)

// Table is a query's answer.
type Table struct {
	Columns []string
	Rows    []Row

	selection *selection
}

// Row is one of a Table's.
type Row struct {
	// Nodes are those that it comes from, sorted: one, unless it is a group.
	Nodes []string

	values  list
	shipped *shippedRow // the group's first
}

// Text returns a column's value: a string as it is, "" for null, and else its JSON.
func (r *Row) Text(column int) string {
	text, _ := asText(r.values[column])
	return text
}

// JSON returns the array of rows, as PuppetDB writes it.
func (t *Table) JSON() []byte {
	text := []byte{'['}
	for i, r := range t.Rows {
		var calls, others catalog.Hash
		for at, o := range t.selection.outputs {
			entry := catalog.Entry{Key: o.name, Value: r.values[at]}
			if o.isCall {
				calls = append(calls, entry)
				continue
			}
			if o.source == "value" {
				entry.Value = throughMaps(entry.Value)
			}
			others = append(others, entry)
		}
		text = writer{}.append(writer{}.comma(text, i), asMap(append(calls, others...)))
	}
	return append(text, ']')
}

// throughMaps returns a value that PuppetDB parses on its way out, as it does no other column.
func throughMaps(v any) any {
	switch v := v.(type) {
	case list:
		items := make(list, len(v))
		for i, item := range v {
			items[i] = throughMaps(item)
		}
		return items
	case catalog.Hash:
		hash := slices.Clone(v)
		for i := range hash {
			hash[i].Value = throughMaps(hash[i].Value)
		}
		return asMap(hash)
	}
	return v
}

func (t term) of(r *shippedRow) any {
	if t.format != nil {
		return t.format(r.values[t.at])
	}
	return r.values[t.at]
}

func (s *selection) reduce(e *evaluation, received []shippedRow) (rows []Row) {
	var kept []*shippedRow
	for i := range received {
		if holds(s.residue, e, &received[i]) {
			kept = append(kept, &received[i])
		}
	}
	if s.aggregates {
		for _, group := range s.grouped(kept) {
			rows = append(rows, s.groupRow(group))
		}
	} else {
		rows = make([]Row, len(kept))
		for i, r := range kept {
			rows[i] = s.plainRow(r)
		}
	}
	if s.order != nil {
		slices.SortStableFunc(rows, s.compareRows)
	}
	if rows = rows[min(s.offset, len(rows)):]; s.limit > 0 {
		rows = rows[:min(s.limit, len(rows))]
	}
	return rows
}

func (s *selection) plainRow(r *shippedRow) Row {
	values := make(list, len(s.outputs))
	for i, o := range s.outputs {
		values[i] = o.of(r)
	}
	return Row{[]string{r.node}, values, r}
}

// grouped returns the groups in the order of their values. Without group by there is one, even of no rows.
func (s *selection) grouped(rows []*shippedRow) (groups [][]*shippedRow) {
	if s.groups == nil {
		return [][]*shippedRow{rows}
	}
	places, values := map[string]int{}, make(list, len(s.groups))
	for _, r := range rows {
		for i, by := range s.groups {
			values[i] = by.of(r)
		}
		text := identity(values)
		if _, seen := places[text]; !seen {
			places[text], groups = len(groups), append(groups, nil)
		}
		groups[places[text]] = append(groups[places[text]], r)
	}
	slices.SortFunc(groups, func(a, b []*shippedRow) int {
		return slices.CompareFunc(s.groups, s.groups, func(by, _ term) int { return by.compare(by.of(a[0]), by.of(b[0])) })
	})
	return groups
}

func (s *selection) groupRow(group []*shippedRow) (r Row) {
	for _, member := range group {
		r.Nodes = append(r.Nodes, member.node)
	}
	if r.Nodes = slices.Clone(slices.Compact(r.Nodes)); len(group) > 0 {
		r.shipped = group[0]
	}
	for _, o := range s.outputs {
		if o.aggregate == "" {
			r.values = append(r.values, o.of(r.shipped))
		} else {
			r.values = append(r.values, o.over(group))
		}
	}
	return r
}

// over returns a function's value for a group.
func (o output) over(group []*shippedRow) any {
	var count int64
	extreme, sum, isWhole := absent, new(big.Rat), true
	for _, r := range group {
		var v any
		if o.at >= 0 {
			if v = o.of(r); o.kind == valueKind && (o.aggregate != "count" || r.selection.shipped[o.at].path == nil) {
				v = asNumber(v)
			}
		}
		if isAbsent(v) {
			continue
		}
		switch count += r.count; o.aggregate {
		case "sum", "avg":
			_, isFloat := v.(float64)
			isWhole = isWhole && !isFloat
			sum.Add(sum, new(big.Rat).Mul(exact(v), big.NewRat(r.count, 1)))
		case "min", "max":
			if isAbsent(extreme) || compare(v, extreme) < 0 == (o.aggregate == "min") {
				extreme = v
			}
		}
	}
	switch {
	case o.aggregate == "count":
		return count
	case count == 0 || o.aggregate == "min" || o.aggregate == "max":
		return extreme
	case o.aggregate == "avg":
		sum.Quo(sum, big.NewRat(count, 1))
	case isWhole:
		return sum.Num()
	}
	nearest, _ := sum.Float64()
	return nearest
}

var numeral = regexp.MustCompile(`\A[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?\z`)

// asNumber reads a value's text as a number, so that a string of digits is one.
func asNumber(v any) any {
	text, ok := asText(v)
	switch text = strings.TrimSpace(text); {
	case !ok:
		return absent
	case isNumber(v):
		return v
	case !numeral.MatchString(text):
		diag.Failf("the query takes a value for a number that is a %s and none; narrow it, as with value >= 0", typeNames[rank(v)])
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	real, _ := strconv.ParseFloat(text, 64) // it is a numeral
	return real
}

// compare orders two of the term's values. Tags and paths are SQL's arrays of text, and not JSON's.
func (t term) compare(a, b any) int {
	first, isArray := a.(list)
	if second, ok := b.(list); isArray && ok && t.kind != valueKind {
		return slices.CompareFunc(first, second, func(x, y any) int {
			one, _ := asText(x)
			other, _ := asText(y)
			return strings.Compare(one, other)
		})
	}
	return compare(a, b)
}

func (s *selection) compareRows(a, b Row) (order int) {
	for _, by := range s.order {
		if by.output >= 0 {
			order = s.outputs[by.output].compare(a.values[by.output], b.values[by.output])
		} else {
			order = by.term.compare(by.term.of(a.shipped), by.term.of(b.shipped))
		}
		if order != 0 && by.descending {
			return -order
		} else if order != 0 {
			break
		}
	}
	return order
}
