package render

import (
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

// splitFindings sets what is unused apart from what nodes have.
func splitFindings(r *report.Report) (ofNodes, unused []report.Finding) {
	for _, f := range r.Findings {
		if f.Check == report.UnusedCheck {
			unused = append(unused, f)
		} else {
			ofNodes = append(ofNodes, f)
		}
	}
	return ofNodes, unused
}

func (t text) findings() {
	ofNodes, unused := splitFindings(t.Report)
	for i := range unused {
		t.finding(&unused[i])
	}
	if len(unused) > 0 {
		t.printf("\n")
	}
	shown, rest := head(t, ofNodes, shownErrors, "finding")
	for i := range shown {
		t.finding(&shown[i])
		if len(shown[i].Nodes) > 0 {
			t.nodes(shown[i].Nodes)
		} else {
			t.printf("\n")
		}
	}
	rest()
}

func (t text) finding(f *report.Finding) {
	if f.File != "" {
		t.printf("%s ", t.Bold(t.Pos(diag.Pos{File: f.File, Line: f.Line})+":"))
	}
	paint := t.Yellow
	if f.Fails() {
		paint = t.Red
	}
	t.printf("%s %s\n", paint(labelOf(f)+":"), report.Line(f.Message))
	for _, step := range t.steps(f) {
		t.printf("    %s\n", step)
	}
}

// checkTotal sums the findings up in a sentence.
func checkTotal(r *report.Report) string {
	ofNodes, unused := splitFindings(r)
	errors, failing := 0, map[string]bool{}
	for i := range ofNodes {
		if ofNodes[i].Level == report.ErrorLevel {
			errors++
			for _, node := range ofNodes[i].Nodes {
				failing[node] = true
			}
		}
	}
	total := "The checks found " + report.Count(errors, "error")
	if len(failing) > 0 {
		total += ", on " + report.Count(len(failing), "node") + ","
	}
	total += " and " + report.Count(len(ofNodes)-errors, "warning")
	if len(unused) > 0 {
		total += "; " + report.Count(len(unused), "thing") + " unused"
	}
	return total + "."
}
