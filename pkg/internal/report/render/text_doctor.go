package render

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// maxOfAKind is how many obstacles of one kind are shown. Errors are what is left to do, and are all shown.
const maxOfAKind = 10

func (t text) obstacles() {
	counts, kinds := map[string]int{}, []string{}
	defer func() {
		for _, kind := range kinds {
			t.printf("%s %d more, which --report json lists\n\n", t.Red(report.Line(kind)+":"), counts[kind]-maxOfAKind)
		}
	}()
	for _, o := range t.Doctor.Obstacles {
		if o.Config != "" {
			counts[o.Kind]++
		}
		if counts[o.Kind] > maxOfAKind && o.Config != "" {
			if !slices.Contains(kinds, o.Kind) {
				kinds = append(kinds, o.Kind)
			}
			continue
		}
		if o.File != "" {
			t.printf("%s ", t.Bold(t.Pos(diag.Pos{File: o.File, Line: o.Line})+":"))
		}
		t.printf("%s %s\n", t.Red(report.Line(o.Kind)+":"), indent(report.Printable(o.Message)))
		if len(o.Nodes) > 0 {
			t.printf("  blocks %s: %s\n", report.Count(len(o.Nodes), "node"), report.Names(o.Nodes))
		}
		if o.Advice != "" {
			t.printf("  %s\n", indent(report.Printable(o.Advice)))
		}
		for line := range strings.Lines(o.Config) {
			t.printf("      %s\n", t.Green(report.Line(strings.TrimRight(line, "\n"))))
		}
		t.printf("\n")
	}
}

func (t text) prognosis() {
	switch {
	case t.Doctor == nil:
	case len(t.Doctor.Obstacles) == 0:
		t.printf("Nothing stands in the way.\n")
	case t.Doctor.Config == "":
		t.printf("Found %s.\n", report.Count(len(t.Doctor.Obstacles), "obstacle"))
	default:
		t.printf("Found %s. With these lines in troupe.yaml, which --write puts there, %d of %s compile.\n",
			report.Count(len(t.Doctor.Obstacles), "obstacle"), t.Doctor.Mended, report.Count(len(t.Nodes)-t.Doctor.Alike, "node"))
		if t.Doctor.Alike > 0 {
			t.printf("The other %d have the same node block as one of those, and get the same stand-ins.\n", t.Doctor.Alike)
		}
	}
}
