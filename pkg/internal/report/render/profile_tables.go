package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// A profileTable is a part of a trace's report, for any format to lay out.
type profileTable struct {
	Title   string
	Columns []string
	Numbers int // how many columns, from the left, hold numbers
	Rows    [][]string
	Omitted int
}

func tableOf[T any](title string, list []T, most, numbers int, columns []string, row func(T) []string) profileTable {
	table := profileTable{Title: title, Columns: columns, Numbers: numbers, Omitted: max(len(list)-most, 0)}
	for _, item := range list[:len(list)-table.Omitted] {
		table.Rows = append(table.Rows, row(item))
	}
	return table
}

func ms(milliseconds float64) string { return strconv.FormatFloat(milliseconds, 'f', 2, 64) }

func (s Style) place(code report.Code) string {
	if code.File == "" {
		return ""
	}
	return s.Pos(diag.Pos{File: code.File, Line: code.Line})
}

func nodeTable(r *report.Report, most int) profileTable {
	nodes := slices.Clone(r.Nodes)
	slices.SortStableFunc(nodes, func(a, b report.Node) int { return cmp.Compare(b.Milliseconds, a.Milliseconds) })
	columns := []string{"ms", "calls", "lookups", "resources", "node", "costliest step"}
	return tableOf("Slowest nodes", nodes, most, 4, columns, func(n report.Node) []string {
		costliest := n.Costliest
		if n.Engine == "puppet" {
			costliest = "(real Puppet)"
		}
		return []string{ms(n.Milliseconds), strconv.Itoa(n.Calls), strconv.Itoa(n.Lookups), strconv.Itoa(n.Resources), report.Line(n.Name), report.Line(costliest)}
	})
}

func hotspotTable(title string, spots []report.Hotspot, most int, style Style) profileTable {
	return tableOf(title, spots, most, 4, []string{"self ms", "total ms", "calls", "nodes", "kind", "name", "place"}, func(h report.Hotspot) []string {
		return []string{ms(h.Self), ms(h.Total), strconv.Itoa(h.Calls), strconv.Itoa(h.Nodes), report.Line(h.Kind), report.Line(h.Name), style.place(h.Code)}
	})
}

func hotspotsByTotal(r *report.Report) []report.Hotspot {
	spots := slices.Clone(r.Hotspots)
	slices.SortStableFunc(spots, func(a, b report.Hotspot) int { return cmp.Compare(b.Total, a.Total) })
	return spots
}

func firstUseTable(p *report.Profile, most int, style Style) profileTable {
	title := fmt.Sprintf("First use: %s ms, which is in no other time here", ms(p.FirstUse.Milliseconds))
	return tableOf(title, p.FirstUse.Files, most, 1, []string{"ms", "file"}, func(file report.Timed) []string {
		return []string{ms(file.Milliseconds), style.Path(file.Name)}
	})
}

func comparisonTables(c *report.Comparison, most int, style Style) []profileTable {
	columns := []string{"self ms before", "self ms", "calls before", "calls", "nodes slower", "kind", "name", "place"}
	row := func(g report.Growth) []string {
		return []string{
			ms(g.SelfBefore), ms(g.Self), strconv.Itoa(g.CallsBefore), strconv.Itoa(g.Calls), strconv.Itoa(g.SlowerOn),
			report.Line(g.Kind), report.Line(g.Name), style.place(g.Code),
		}
	}
	return []profileTable{
		tableOf("Slower than "+report.Line(c.From), c.Slower, most, 5, columns, row),
		tableOf("Called more often than in "+report.Line(c.From), c.MoreCalls, most, 5, columns, row),
	}
}

// profileSummary returns the sentences that sum a trace up.
func profileSummary(p *report.Profile, nodes int) (lines []string) {
	if s := p.Spread; nodes > 1 {
		lines = append(lines, fmt.Sprintf("A node takes %s ms at least, %s at the median, %s at 90%%, %s at 99%% and %s at most.",
			ms(s.Min), ms(s.Median), ms(s.P90), ms(s.P99), ms(s.Max)))
	}
	if p.Nodes == 0 {
		return lines
	}
	var phases []string
	for _, phase := range p.Phases {
		phases = append(phases, report.Line(phase.Name)+" "+ms(phase.Milliseconds))
	}
	lines = append(lines, "Phases, in ms: "+strings.Join(phases, ", ")+".",
		fmt.Sprintf("Work: %s, %s, %s.", report.Count(p.Work.Calls, "call"), report.Count(p.Work.Lookups, "lookup"), report.Count(p.Work.Resources, "resource")))
	if p.Folded > 0 {
		lines = append(lines, fmt.Sprintf("The call tree had no room for %s, and gives their time to their callers.", report.Count(p.Folded, "cheap call")))
	}
	if c := p.Comparison; c != nil {
		lines = append(lines, fmt.Sprintf("Since %s, on %s: %s → %s ms, %d → %d calls, %d → %d lookups, %d → %d resources.",
			report.Line(c.From), report.Count(c.Nodes, "node"), ms(c.Before.Milliseconds), ms(c.After.Milliseconds),
			c.Before.Calls, c.After.Calls, c.Before.Lookups, c.After.Lookups, c.Before.Resources, c.After.Resources))
		if len(c.Slower) == 0 && c.Nodes > 0 {
			lines = append(lines, "Nothing became slower.")
		}
	}
	return lines
}
