package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/report"
)

// How much of a trace the text shows.
const (
	shownNodes    = 10
	shownHotspots = 15
	shownTotals   = 10
	shownFiles    = 3
	shownDepth    = 24
	shownShare    = 0.01 // of the node's time, for a call of its tree
)

// profileTables returns the tables of the formats that cannot be sorted or searched.
func profileTables(r *report.Report, style Style) []profileTable {
	p := r.Profile
	tables := []profileTable{
		nodeTable(r, shownNodes), hotspotTable("Hot spots by self time", r.Hotspots, shownHotspots, style),
		hotspotTable("Hot spots by total time", hotspotsByTotal(r), shownTotals, style), treeTable(p, style), firstUseTable(p, shownFiles, style),
	}
	if p.Comparison != nil {
		tables = append(tables, comparisonTables(p.Comparison, shownHotspots, style)...)
	}
	return tables
}

func (t text) profile() {
	switch p := t.Profile; {
	case p == nil:
	case p.Explanation != "":
		t.printf("%s\n", report.Printable(p.Explanation))
	default:
		for _, table := range profileTables(t.Report, t.Style) {
			t.profileTable(table)
		}
		for _, line := range profileSummary(p, len(t.Nodes)) {
			t.printf("%s\n", line)
		}
		t.printf("\n")
	}
}

func treeTable(p *report.Profile, style Style) profileTable {
	title := fmt.Sprintf("Call tree, down to %g%% of the time", 100*shownShare)
	table := profileTable{Title: title, Columns: []string{"total ms", "self ms", "calls", "step", "place"}, Numbers: 3}
	var add func(calls []*report.Call, depth int)
	add = func(calls []*report.Call, depth int) {
		for _, call := range calls {
			if depth == 0 || depth < shownDepth && call.Total >= shownShare*p.Spread.Max {
				step := strings.Repeat("· ", depth) + report.Line(call.Kind+" "+call.Name)
				table.Rows = append(table.Rows, []string{ms(call.Total), ms(call.Self), strconv.Itoa(call.Calls), step, style.place(call.Code)})
				add(call.Children, depth+1)
			}
		}
	}
	add(p.Tree, 0)
	return table
}

func (t text) profileTable(table profileTable) {
	if len(table.Rows) == 0 {
		return
	}
	rows := append([][]string{table.Columns}, table.Rows...)
	widths := make([]int, len(table.Columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	t.printf("%s\n", t.Bold(table.Title))
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if i < table.Numbers {
				fmt.Fprintf(&line, "  %*s", widths[i], cell)
			} else {
				fmt.Fprintf(&line, "  %-*s", min(widths[i], 60), cell)
			}
		}
		t.printf("%s\n", strings.TrimRight(line.String(), " "))
	}
	if table.Omitted > 0 {
		t.printf("  ... and %d more\n", table.Omitted)
	}
	t.printf("\n")
}
