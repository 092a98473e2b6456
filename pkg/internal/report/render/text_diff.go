package render

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/report"
)

// How much of a diff the text shows.
const (
	shownChanges = 200
	shownLines   = 80 // of one change
	shownCauses  = 5
	shownAsides  = 30
	shownWidth   = 160 // of an aside's values
)

// diff writes a diff's report. It is read from the top, so there the most important comes first.
func (t text) diff() {
	d := t.Diff
	t.printf("%s\nfrom %s to %s\n\n", t.Bold(opening(t.Report)), report.Line(d.From), report.Line(d.To))
	for _, problem := range d.Problems {
		t.printf("%s %s\n\n", t.Red("error:"), report.Line(problem))
	}
	findings, refused, accepted := sortFindings(t.Findings), notCompared(d, false), notCompared(d, true)
	t.errorSection("Newly broken", t.Errors)
	t.findingSection("Checks", findings.failing)
	t.errorSection("Not compared", refused)
	t.changes("Changes", t.Changes)
	t.changes("Exported resources", d.Exports)
	t.plugins()
	t.errorSection("Fixed, and had failed with", d.Fixed)
	t.findingSection("Warnings of the checks", slices.Concat(findings.unused, findings.warning))
	if len(d.Empty) > 0 {
		t.printf("%s the catalog is empty: does anything classify the node?\n", t.Yellow("warning:"))
		t.nodes(d.Empty)
	}
	t.edits()
	t.unread()
	if len(t.Warnings) > 0 {
		t.section("New log messages")
		t.warnings()
	}
	t.asides("Classes", d.Classes)
	t.asides("Not counted as changes", d.Minor)
	t.errorSection("Not compared, as accepted", accepted)
	t.errorSection("Already broken", d.StillFailing)
	t.findingSection("Findings that are not new", findings.existing)
	t.declined()
	for _, rule := range d.Ignored {
		t.printf("ignored: %s hid %s on %s\n", report.Line(rule.Rule), report.Count(rule.Changes, "change"), report.Count(rule.Nodes, "node"))
	}
	t.notes()
	t.diffTotal()
}

func (t text) section(title string) { t.printf("%s\n\n", t.Bold("== "+title)) }

func (t text) errorSection(title string, groups []report.ErrorGroup) {
	if len(groups) > 0 {
		t.section(title)
		t.errors(groups)
	}
}

func (t text) findingSection(title string, findings []report.Finding) {
	if len(findings) > 0 {
		t.section(title)
		t.findings(findings)
	}
}

func (t text) changes(title string, changes []report.Change) {
	if len(changes) == 0 {
		return
	}
	t.section(title)
	shown, rest := head(t, changes, shownChanges, "change")
	for i := range shown {
		t.change(&shown[i])
	}
	rest()
}

func (t text) change(c *report.Change) {
	t.printf("%s, on %s\n", t.Bold(report.Line(c.Heading())), report.Count(len(c.Nodes), "node"))
	body := c.Body()
	for _, line := range body[:min(len(body), shownLines)] {
		switch shown := report.Printable(line); line[0] {
		case '+':
			t.printf("    %s\n", t.Green(shown))
		case '-':
			t.printf("    %s\n", t.Red(shown))
		default:
			t.printf("    %s\n", strings.TrimRight(shown, " "))
		}
	}
	if len(body) > shownLines {
		t.printf("    ... and %s; --report json has them all\n", report.Count(len(body)-shownLines, "more line"))
	}
	t.field("nodes", strings.TrimPrefix(c.Shared+": "+report.Names(c.Nodes), ": "))
	if len(c.Exporters) > 0 {
		t.field("from", report.Count(len(c.Exporters), "exporter")+": "+report.Names(c.Exporters))
	}
	if place, through := t.places(c.OwnCode, c.File, c.Line); place != "" {
		t.field("declared", strings.TrimSuffix(place+", in "+c.Via, ", in "))
		t.field("through", through)
	}
	t.cause(&c.Cause)
	t.field("restarts", c.Restarts...)
	t.printf("\n")
}

func (t text) plugins() {
	if len(t.Diff.Plugins) == 0 {
		return
	}
	t.section("Changed Ruby types and providers")
	shown, rest := head(t, t.Diff.Plugins, shownAsides, "file")
	for _, plugin := range shown {
		t.printf("%s, for the type %s\n", t.Bold(t.Path(plugin.File)), report.Line(plugin.Type))
		t.nodes(plugin.Nodes)
	}
	rest()
}

// asides gives each change one line.
func (t text) asides(title string, changes []report.Change) {
	if len(changes) == 0 {
		return
	}
	t.section(title)
	shown, rest := head(t, changes, shownAsides, "line")
	for i := range shown {
		c := &shown[i]
		line := c.Heading() + ", on " + report.Count(len(c.Nodes), "node")
		if len(c.Nodes) == 1 {
			line = c.Heading() + ", on " + c.Nodes[0]
		}
		detail := c.Summary
		if detail == "" || c.Old+c.New != "" {
			detail = strings.TrimSpace(strings.Join(c.Body(), " "))
		}
		if detail != "" {
			line += ": " + clip(detail, shownWidth)
		}
		t.printf("%s\n", report.Line(line))
	}
	t.printf("\n")
	rest()
}

func (t text) unread() {
	if len(t.Diff.Unread) == 0 {
		return
	}
	t.section("Changed files that no node read")
	shown, rest := head(t, t.Diff.Unread, shownAsides, "file")
	for _, file := range shown {
		t.printf("%s\n", t.Path(file))
	}
	t.printf("\n")
	rest()
}

// diffTotal writes the verdict. It says "No differences" only if no agent would do anything else.
func (t text) diffTotal() {
	d, changed, reserves := t.Diff, t.Count(report.Changed), reservesOf(t.Report)
	line, paint := fmt.Sprintf("%s on %s", report.Count(len(t.Changes), "change"), report.Count(changed, "node")), t.Yellow
	switch {
	case changed > 0:
	case d.Compared == 0:
		line = "No node could be compared"
	case d.Compared < len(t.Nodes) || len(reserves) > 0:
		line = "No change on the " + report.Count(d.Compared, "node") + " compared"
	default:
		line, paint = "No differences", t.Green
	}
	if t.Fails() {
		paint = t.Red
	}
	if unused := len(sortFindings(t.Findings).unused); unused > 0 {
		reserves = append(reserves, report.Count(unused, "new Hiera key")+" that no node looks up")
	}
	t.printf("%s (%s in %.1f s)\n", paint(strings.Join(append([]string{line}, reserves...), "; ")+"."), report.Count(t.Compiles, "compile"), t.Seconds)
}

// reservesOf lists all that the count of changed nodes leaves out.
func reservesOf(r *report.Report) (reserves []string) {
	d := r.Diff
	add := func(count int, noun, what string) {
		if count > 0 {
			reserves = append(reserves, report.Count(count, noun)+" "+what)
		}
	}
	add(r.Count(report.Failed), "node", "newly broken")
	add(r.Count(report.NotCompared)-len(d.Accepted), "node", "not compared")
	add(len(d.Accepted), "node", "not compared, as accepted")
	if r.ChecksFail() {
		reserves = append(reserves, "the checks found new errors")
	}
	add(len(d.Exports), "change", "to exported resources")
	add(len(d.Plugins), "file", "of Ruby types and providers changed")
	if !r.Differs() {
		add(len(d.Empty), "node", "with an empty catalog")
		hidden, reordered := 0, 0
		for _, rule := range d.Ignored {
			hidden += rule.Changes
		}
		for _, minor := range d.Minor {
			if minor.Form == report.Reordered {
				reordered += len(minor.Nodes)
			}
		}
		add(hidden, "change", "hidden by ignore rules")
		add(reordered, "node", "with resources in another order")
	}
	for _, unseen := range d.Unseen {
		reserves = append(reserves, "not seen: "+unseen)
	}
	return reserves
}

// opening is the first sentence of a diff's report, in any format.
func opening(r *report.Report) string {
	text := fmt.Sprintf("compared %d of %s", r.Diff.Compared, report.Count(len(r.Nodes), "node"))
	var counts []string
	for _, kind := range []struct {
		status report.Status
		words  string
	}{{report.Changed, "changed"}, {report.Unchanged, "unchanged"}, {report.Failed, "newly broken"}, {report.NotCompared, "not compared"}, {report.StillFailing, "already broken"}, {report.Fixed, "fixed"}} {
		if count := r.Count(kind.status); count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, kind.words))
		}
	}
	if len(counts) == 0 {
		return text
	}
	return text + ": " + strings.Join(counts, ", ")
}
