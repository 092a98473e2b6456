package render

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/report"
)

var otherCauses = map[report.OtherCause]string{
	report.NodeInputs: "the node's facts, classification, environment or Puppet",
	report.OtherNodes: "what other nodes export or hold",
}

const gaveUp = "not narrowed down: these may be more than the causes"

// remarksOn words what a cause says besides its files and keys.
func remarksOn(cause *report.Cause) (remarks []string) {
	for _, other := range cause.Others {
		remarks = append(remarks, otherCauses[other])
	}
	if cause.Unsure {
		remarks = append(remarks, gaveUp)
	}
	return remarks
}

// places returns the place that a reader would edit, and the one that it leads to if that is another.
func (s Style) places(own *report.Place, file string, line int) (first, through string) {
	if own == nil {
		return s.at(file, line), ""
	}
	return s.at(own.File, own.Line), s.at(file, line)
}

func (s Style) causeFacts(through string, cause *report.Cause) []fact {
	return slices.DeleteFunc([]fact{
		factOf("Through", report.Line, through), factOf("Changed files", s.Path, cause.Files...),
		factOf("Changed keys", report.Line, cause.Keys...), factOf("Cause", report.Line, remarksOn(cause)...),
	}, func(f fact) bool { return len(f.Values) == 0 })
}

// effectOf says in a few words what an edit does.
func effectOf(e *report.Edit) string {
	var parts, things []string
	count := func(list *[]string, number int, before, noun string) {
		if number > 0 {
			*list = append(*list, before+report.Count(number, noun))
		}
	}
	switch e.Effect {
	case report.UnknownEffect:
		if e.Readers == 0 {
			return "is read only by nodes that were not compared"
		}
		return "may have an effect on the " + report.Count(e.Readers, "node") + " reading it"
	case report.Delivered:
		return "reaches the agent on " + report.Count(len(e.Nodes), "node")
	case report.NoEffect:
		return "causes no change on the " + report.Count(e.Readers, "node") + " reading it"
	case report.NotLookedUp:
		return "is not looked up by any node that reads the file"
	}
	count(&parts, len(e.Broken), "breaks ", "node")
	count(&parts, len(e.Fixed), "fixes ", "node")
	count(&things, len(e.Changes), "", "change")
	count(&things, len(e.Exports), "", "changed export")
	count(&things, len(e.Findings), "", "new finding")
	count(&parts, len(e.Nodes), strings.Join(things, ", ")+" on ", "node")
	if e.Unsure {
		parts = append(parts, "perhaps more")
	}
	return strings.Join(parts, "; ")
}

// headingsOf names the findings and changes of an edit, each once.
func headingsOf(r *report.Report, e *report.Edit) (headings []string) {
	for _, at := range e.Findings {
		headings = append(headings, report.Line(r.Findings[at].Message))
	}
	for _, at := range e.Changes {
		headings = append(headings, report.Line(r.Changes[at].Heading()))
	}
	for _, at := range e.Exports {
		headings = append(headings, report.Line(r.Diff.Exports[at].Heading()))
	}
	return slices.Compact(headings)
}

// editItem names no nodes: on each, the changes stand for themselves.
func (s Style) editItem(r *report.Report) func(report.Edit) *item {
	return func(e report.Edit) *item {
		it := &item{Tone: remark, Label: effectOf(&e), Title: cmp.Or(report.Line(e.Key), s.Path(e.File)), Body: headingsOf(r, &e)}
		if e.Key != "" {
			it.Place = s.at(e.File, e.Line)
		}
		return it
	}
}

// field writes a line below a change, an error or a finding, unless it has nothing to say.
func (t text) field(name string, texts ...string) {
	if shown := report.List(texts, shownCauses); len(texts) == shownCauses+1 {
		t.printf("  %-9s %s\n", name, report.Line(strings.Join(texts, ", ")))
	} else if shown != "" {
		t.printf("  %-9s %s\n", name, report.Line(shown))
	}
}

func (t text) cause(cause *report.Cause) {
	t.field("files", factOf("", t.Path, cause.Files...).Values...)
	t.field("keys", cause.Keys...)
	t.field("cause", strings.Join(remarksOn(cause), "; "))
}

func (t text) edits() {
	if len(t.Diff.Edits) == 0 {
		return
	}
	t.section("Edits")
	shown, rest := head(t, t.Diff.Edits, shownAsides, "edit")
	for i := range shown {
		e := &shown[i]
		t.printf("%s: %s\n", t.Bold(strings.TrimSpace(t.at(e.File, e.Line)+" "+report.Line(e.Key))), effectOf(e))
		t.someLines(headingsOf(t.Report, e))
	}
	t.printf("\n")
	rest()
}

// someLines writes the first few of the parts of something.
func (t text) someLines(lines []string) {
	for i, line := range lines {
		if i == shownParts && len(lines) > shownParts+1 {
			t.printf("    ... and %d more\n", len(lines)-shownParts)
			return
		}
		t.printf("    %s\n", clip(line, shownWidth))
	}
}
