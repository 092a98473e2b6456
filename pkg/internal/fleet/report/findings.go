package report

import (
	"cmp"
	"slices"
	"strconv"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/fleet/check"
)

// Finding is what a check found, with the nodes that share it. The wording is the first node's.
type Finding struct {
	check.Finding
	Nodes []string `json:"nodes"` // empty for what is unused
}

// AddFindings takes in all the findings of one node.
func (c *Collector) AddFindings(node string, findings []check.Finding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range findings {
		c.findings.add(groupKey{diag.Pos{File: f.File, Line: f.Line}, strconv.FormatBool(f.Existing), replaceWord(f.Message, node)}, node, f)
	}
}

// sortedFindings puts those that fail the run first, then other errors, then warnings.
func (c *Collector) sortedFindings() []Finding {
	all := []Finding{}
	for _, g := range c.findings.sorted() {
		all = append(all, Finding{g.example, g.nodes})
	}
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(strconv.FormatBool(a.Existing), strconv.FormatBool(b.Existing)))
	})
	return all
}

// ChecksFail reports whether a finding fails the run.
func (r *Report) ChecksFail() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Fails() })
}

// label returns the likes of "error [cycle]".
func (f *Finding) label() string {
	label := string(f.Level) + " [" + string(f.Check) + "]"
	if f.Existing {
		label += ", not new"
	}
	return Line(label)
}

func (s Style) steps(f *Finding) (lines []string) {
	for _, step := range f.Steps {
		lines = append(lines, Line(step.Message))
		if step.File != "" {
			lines[len(lines)-1] += " (" + s.Pos(diag.Pos{File: step.File, Line: step.Line}) + ")"
		}
	}
	return lines
}

// splitFindings sets what is unused apart from what nodes have.
func (r *Report) splitFindings() (ofNodes, unused []Finding) {
	for _, f := range r.Findings {
		if f.Check == check.Unused {
			unused = append(unused, f)
		} else {
			ofNodes = append(ofNodes, f)
		}
	}
	return ofNodes, unused
}

func (t text) findings() {
	ofNodes, unused := t.splitFindings()
	for i := range unused {
		t.finding(&unused[i])
	}
	if len(unused) > 0 {
		t.printf("\n")
	}
	shown, rest := head(t, ofNodes, shownErrors, "finding")
	for i := range shown {
		t.finding(&shown[i])
		t.nodes(shown[i].Nodes)
	}
	rest()
}

func (t text) finding(f *Finding) {
	if f.File != "" {
		t.printf("%s ", t.Bold(t.Pos(diag.Pos{File: f.File, Line: f.Line})+":"))
	}
	paint := t.Yellow
	if f.Fails() {
		paint = t.Red
	}
	t.printf("%s %s\n", paint(f.label()+":"), Line(f.Message))
	for _, step := range t.steps(f) {
		t.printf("    %s\n", step)
	}
}

// checkTotal sums the findings up in a sentence.
func (r *Report) checkTotal() string {
	ofNodes, unused := r.splitFindings()
	errors, failing := 0, map[string]bool{}
	for i := range ofNodes {
		if ofNodes[i].Level == check.Error {
			errors++
			for _, node := range ofNodes[i].Nodes {
				failing[node] = true
			}
		}
	}
	total := "The checks found " + Count(errors, "error")
	if errors > 0 {
		total += ", on " + Count(len(failing), "node") + ","
	}
	total += " and " + Count(len(ofNodes)-errors, "warning")
	if len(unused) > 0 {
		total += "; " + Count(len(unused), "thing") + " unused"
	}
	return total + "."
}
