package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/wildcard"
)

// Rule is a query whose rows are findings, or else one that must have rows.
type Rule struct {
	*Query
	Name, Text string
	ExpectSome bool

	exceptions []func(*Match) bool
}

// Match is one of a rule's rows.
type Match struct {
	Nodes []string
	// Description tells the row from its node's others.
	Description string
	// Identity is the same on both sides of a diff, though the row's code has moved.
	Identity string

	Resource, File string // where the row has them
	Line           int
	// Holders are the places of what the resource lies in, innermost first.
	Holders []Place

	row *Row
}

// glob returns the test of a pattern in which * stands for any text.
func glob(pattern string) func(string) bool {
	return func(text string) bool { return wildcard.Match(pattern, text) }
}

func (m *Match) isOnlyOn(matches func(string) bool) bool {
	return !slices.ContainsFunc(m.Nodes, func(node string) bool { return !matches(node) })
}

// ExceptName passes over the rows of the nodes, or of the resources, that a pattern such as "db*" or "File[/tmp/*]" names.
func (r *Rule) ExceptName(pattern string) {
	matches := glob(pattern)
	if strings.Contains(pattern, "[") {
		r.exceptions = append(r.exceptions, func(m *Match) bool { return matches(m.Resource) })
	} else {
		r.exceptions = append(r.exceptions, func(m *Match) bool { return m.isOnlyOn(matches) })
	}
}

// ExceptRow passes over the rows that match a pattern in each of some columns.
func (r *Rule) ExceptRow(patterns map[string]string) error {
	var tests []func(*Match) bool
	for name, pattern := range patterns {
		switch at, matches := slices.Index(r.Columns(), name), glob(pattern); {
		case at >= 0:
			tests = append(tests, func(m *Match) bool { return matches(m.row.Text(at)) })
		case name == "certname":
			tests = append(tests, func(m *Match) bool { return m.isOnlyOn(matches) })
		default:
			return fmt.Errorf("the rule's rows have no column %q%s; they have %s", name, diag.DidYouMean(name, r.Columns()), strings.Join(r.Columns(), ", "))
		}
	}
	r.exceptions = append(r.exceptions, func(m *Match) bool {
		return !slices.ContainsFunc(tests, func(holds func(*Match) bool) bool { return !holds(m) })
	})
	return nil
}

// Matches is Reduce, less the exceptions.
func (r *Rule) Matches(parts map[string][]byte) (matches []Match, err error) {
	table, err := r.Reduce(parts)
	if err != nil {
		return nil, err
	}
	for i := range table.Rows {
		m := table.match(&table.Rows[i])
		// A count of no rows is a row of no node.
		if len(m.Nodes) > 0 && !slices.ContainsFunc(r.exceptions, func(excepts func(*Match) bool) bool { return excepts(&m) }) {
			matches = append(matches, m)
		}
	}
	return matches, nil
}

func (t *Table) match(r *Row) Match {
	m, told := Match{Nodes: r.Nodes, row: r}, []string{"certname", "file", "line"}
	text := func(column string) string {
		if at := slices.Index(t.Columns, column); at >= 0 {
			return r.Text(at)
		}
		return ""
	}
	m.File = text("file")
	m.Line, _ = strconv.Atoi(text("line")) // or it has none
	if places := r.places(); places != nil {
		m.File, m.Line, m.Holders = places[0].File, places[0].Line, places[1:]
	}
	var words []string
	reference := func(prefix string) string {
		if text(prefix+"type") == "" || !slices.Contains(t.Columns, prefix+"title") {
			return ""
		}
		told, words = append(told, prefix+"type", prefix+"title"), append(words, text(prefix+"type")+"["+text(prefix+"title")+"]")
		return words[len(words)-1]
	}
	if m.Resource = reference(""); reference("source_") != "" && text("relationship") != "" {
		told, words = append(told, "relationship"), append(words, text("relationship"))
	}
	reference("target_")
	var same list
	if !t.selection.aggregates {
		same = list{r.Nodes[0]}
	}
	for at, column := range t.Columns {
		if column != "file" && column != "line" {
			same = append(same, r.values[at])
		}
		if !slices.Contains(told, column) {
			words = append(words, fmt.Sprintf("%s = %s", column, clipped(jsonText(r.values[at]))))
		}
	}
	m.Description, m.Identity = strings.Join(words, " "), identity(same)
	return m
}

func clipped(text string) string {
	const longest = 200
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		return short + "..."
	}
	return text
}
