package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// How many of each kind the text shows. The JSON report has them all.
const (
	shownErrors      = 50
	shownWarnings    = 20
	shownUnused      = 100
	shownFeatures    = 10
	shownDifferences = 5
	shownParts       = 5 // of an edit's changes, or of what is unused in a module
)

func init() { writers["text"] = writeText }

// text writes a report's parts. What matters most comes last, where a terminal leaves it.
type text struct {
	*bufio.Writer
	Style
	*report.Report
}

func writeText(w io.Writer, r *report.Report, style Style) error {
	t := text{bufio.NewWriter(w), style, r}
	if r.Diff != nil {
		t.diff()
		return t.Flush()
	}
	if r.Doctor != nil {
		t.findings(t.Findings)
		t.obstacles() // they stand for the errors
	} else {
		t.warnings()
		t.profile()
		t.findings(t.Findings)
		t.errors(t.Errors)
		t.declined()
	}
	t.verification()
	t.notes()
	t.total()
	t.prognosis()
	if r.Command == "check" {
		t.printf("%s\n", checkTotal(r))
	}
	return t.Flush()
}

func (t text) printf(format string, args ...any) { fmt.Fprintf(t.Writer, format, args...) }

func (t text) nodes(names []string) {
	t.printf("  on %s: %s\n\n", report.Count(len(names), "node"), report.Names(names))
}

// head returns the part of a list that is shown, and the function that says what was left out.
func head[T any](t text, list []T, most int, noun string) (shown []T, rest func()) {
	return list[:min(most, len(list))], func() {
		if len(list) > most {
			t.printf("... and %s; --report json has them all\n\n", report.Count(len(list)-most, "more "+noun))
		}
	}
}

func (t text) warnings() {
	shown, rest := head(t, t.Warnings, shownWarnings, "warning")
	for _, warning := range shown {
		if pos := (diag.Pos{File: warning.File, Line: warning.Line}); pos.Known() {
			t.printf("%s ", t.Bold(t.Pos(pos)+":"))
		}
		t.printf("%s %s\n", t.Yellow(report.Line(string(warning.Level))+":"), indent(report.Printable(warning.Message)))
		t.nodes(warning.Nodes)
	}
	rest()
}

func (t text) errors(groups []report.ErrorGroup) {
	shown, rest := head(t, groups, shownErrors, "error")
	for _, group := range shown {
		if group.Kind != diag.Compile {
			t.printf("%s ", t.Red(report.Line(string(group.Kind))))
		}
		t.printf("%s", t.Error(group.Full))
		t.cause(&group.Cause)
		t.nodes(group.Nodes)
	}
	rest()
}

func (t text) declined() {
	if len(t.Declined) == 0 {
		return
	}
	t.printf("%s\n", t.Bold("Declined features, by the nodes that they cost:"))
	shown, rest := head(t, t.Declined, shownFeatures, "feature")
	for _, feature := range shown {
		t.printf("%7d  %s", len(feature.Nodes), report.Line(feature.Feature))
		if feature.File != "" {
			t.printf(" (%s)", t.Pos(diag.Pos{File: feature.File, Line: feature.Line}))
		}
		t.printf("\n")
	}
	t.printf("\n")
	rest()
}

func (t text) verification() {
	v := t.Verification
	if v == nil {
		return
	}
	list := func(heading string, lines []string) {
		if len(lines) == 0 {
			return
		}
		t.printf("%s\n", heading)
		shown, rest := head(t, lines, shownDifferences, "value")
		for _, line := range shown {
			t.printf("  %s\n", report.Line(line))
		}
		t.printf("\n")
		rest()
	}
	for _, node := range v.Nodes {
		list(t.Yellow(report.Line(node.Name)+" has values that differ between two runs of Puppet itself:"), node.Unstable)
		list(t.Red(report.Line(node.Name)+" differs from real Puppet:"), node.Differences)
	}
	t.printf("Verified with real Puppet: %d of %s agree, covering %d of %d classes.\n",
		len(v.Nodes)-v.Differing(), report.Count(len(v.Nodes), "node"), v.ClassesCovered, v.Classes)
}

func (t text) notes() {
	for _, note := range t.Notes {
		t.printf("note: %s\n", indent(report.Printable(note)))
	}
}

func (t text) total() {
	failed := t.Count(report.Failed)
	verb := "Compiled"
	switch t.Command {
	case "facts":
		verb = "Saved"
	case "query": // which may need no compile
		verb = "Queried"
	}
	line := fmt.Sprintf("%s %d of %s in %.1f s", verb, len(t.Nodes)-failed, report.Count(len(t.Nodes), "node"), t.Seconds)
	var details []string
	byPuppet := slices.DeleteFunc(slices.Clone(t.Nodes), func(n report.Node) bool { return n.Engine != "puppet" || n.Status == report.Failed })
	if len(byPuppet) > 0 {
		details = append(details, fmt.Sprintf("%d by real Puppet", len(byPuppet)))
	}
	paint := t.Green
	if failed > 0 {
		details, paint = append(details, fmt.Sprintf("%d failed", failed)), t.Red
	}
	if len(details) > 0 {
		line += ": " + strings.Join(details, ", ")
	}
	t.printf("%s\n", paint(line+"."))
}
