package render

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// labelOf returns the likes of "error [cycle]".
func labelOf(f *report.Finding) string {
	label := string(f.Level) + " [" + string(f.Check) + "]"
	if f.Existing {
		label += ", not new"
	}
	return report.Line(label)
}

func (s Style) steps(f *report.Finding) (lines []string) {
	for _, step := range f.Steps {
		lines = append(lines, report.Line(step.Message))
		if step.File != "" {
			lines[len(lines)-1] += " (" + s.Pos(diag.Pos{File: step.File, Line: step.Line}) + ")"
		}
	}
	return lines
}

// sortedFindings are a report's findings in the sections that all formats give them.
type sortedFindings struct{ failing, warning, unused, existing []report.Finding }

func sortFindings(all []report.Finding) (sorted sortedFindings) {
	for _, f := range all {
		switch {
		case f.Existing:
			sorted.existing = append(sorted.existing, f)
		case f.Fails():
			sorted.failing = append(sorted.failing, f)
		case f.Check == report.UnusedCheck:
			sorted.unused = append(sorted.unused, f)
		default:
			sorted.warning = append(sorted.warning, f)
		}
	}
	return sorted
}

func (t text) findings(all []report.Finding) {
	isUnused := func(f report.Finding) bool { return f.Check == report.UnusedCheck }
	unused := slices.DeleteFunc(slices.Clone(all), func(f report.Finding) bool { return !isUnused(f) })
	shown, rest := head(t, unused, shownUnused, "finding")
	for i := range shown {
		t.finding(&shown[i])
		t.someLines(t.steps(&shown[i]))
	}
	if len(unused) > 0 {
		t.printf("\n")
	}
	rest()
	shown, rest = head(t, slices.DeleteFunc(slices.Clone(all), isUnused), shownErrors, "finding")
	for i := range shown {
		f := &shown[i]
		t.finding(f)
		for _, step := range t.steps(f) {
			t.printf("    %s\n", step)
		}
		_, through := t.places(f.OwnCode, f.File, f.Line)
		t.field("through", through)
		t.cause(&f.Cause)
		if len(f.Nodes) > 0 {
			t.nodes(f.Nodes)
		} else {
			t.printf("\n")
		}
	}
	rest()
}

func (t text) finding(f *report.Finding) {
	if place, _ := t.places(f.OwnCode, f.File, f.Line); place != "" {
		t.printf("%s ", t.Bold(place+":"))
	}
	paint := t.Yellow
	if f.Fails() {
		paint = t.Red
	}
	t.printf("%s %s\n", paint(labelOf(f)+":"), report.Line(f.Message))
}

// checkTotal sums the findings up in a sentence, whose counts are those of the sections.
func checkTotal(r *report.Report) string {
	sorted, failing, fresh := sortFindings(r.Findings), map[string]bool{}, ""
	for _, f := range sorted.failing {
		for _, node := range f.Nodes {
			failing[node] = true
		}
	}
	if r.Diff != nil {
		fresh = "new "
	}
	total := "The checks found " + report.Count(len(sorted.failing), fresh+"error")
	if len(failing) > 0 {
		total += ", on " + report.Count(len(failing), "node")
	}
	if len(sorted.warning) > 0 {
		total += strings.Repeat(",", min(len(failing), 1)) + " and " + report.Count(len(sorted.warning), fresh+"warning")
	}
	if len(sorted.unused) > 0 {
		total += "; " + report.Count(len(sorted.unused), "finding") + " of what is unused"
	}
	return total + "."
}
