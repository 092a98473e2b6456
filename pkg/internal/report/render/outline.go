package render

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// outlineOf is a report as the Markdown, HTML and JUnit formats lay it out. Its
// texts hold no control characters, but for tabs in a body.
type outline struct {
	Headline string    `json:"headline"` // with no text of a user's
	Sides    []string  `json:"sides"`    // a diff's from and to
	Sections []section `json:"sections"` // what matters most comes first
}

type section struct {
	Title string  `json:"title"`
	Items []*item `json:"items"`
	Minor bool    `json:"minor"` // it is folded away at first
}

// tone is how an item is to be taken.
type tone string

const (
	failure tone = "failure" // it fails the run
	caution tone = "caution"
	change  tone = "change"
	relief  tone = "relief"
	remark  tone = "remark"
)

// item is one thing that a report says.
type item struct {
	Tone  tone     `json:"tone"`
	Label string   `json:"label,omitempty"`
	Title string   `json:"title"`
	Place string   `json:"place,omitempty"`
	Body  []string `json:"body,omitempty"`
	Diff  bool     `json:"diff,omitempty"` // the body is one
	Facts []fact   `json:"facts,omitempty"`
	Nodes []string `json:"-"`
	// Variants part the nodes, where the item is not the same on all.
	Variants []variant `json:"variants,omitempty"`
}

// variant has the place and the facts that stand in for an item's on some of its nodes. A fact without values is absent there.
type variant struct {
	Place string   `json:"place,omitempty"`
	Facts []fact   `json:"facts"`
	Nodes []string `json:"-"`
}

type fact struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

func outlineOf(r *report.Report, s Style) *outline {
	s.Color = false
	o := &outline{Headline: headlineOf(r)}
	add := func(title string, minor bool, items []*item) {
		if len(items) > 0 {
			o.Sections = append(o.Sections, section{title, items, minor})
		}
	}
	findings, unused := splitFindings(r)
	failing := slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return !f.Fails() })
	passing := slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Fails() })
	d, failed := r.Diff, "Newly broken"
	if d == nil {
		d, failed = &report.Diff{}, "Failed"
	} else {
		o.Sides = []string{report.Line(d.From), report.Line(d.To)}
	}
	add("Problems", false, sentences(failure, d.Problems))
	add(failed, false, itemsOf(r.Errors, s.errorItem(failure)))
	isRule := func(f report.Finding) bool { return f.Check == report.RuleCheck }
	add("Would fail on the agent", false, itemsOf(slices.DeleteFunc(slices.Clone(failing), isRule), s.findingItem))
	add("Broken rules", false, itemsOf(slices.DeleteFunc(failing, func(f report.Finding) bool { return !isRule(f) }), s.findingItem))
	add("Differences from real Puppet", false, verificationItems(r))
	add("Not compared", false, s.notComparedItems(d))
	add("Already broken", false, itemsOf(d.StillFailing, s.errorItem(caution)))
	add("Fixed", false, itemsOf(d.Fixed, s.errorItem(relief)))
	if len(d.Empty) > 0 {
		add("Empty catalogs", false, []*item{{Tone: caution, Title: "the catalog has no resources: did anything classify the node?", Nodes: d.Empty}})
	}
	add("Notes", false, sentences(remark, r.Notes))
	add("Changes", false, itemsOf(r.Changes, s.changeItem(change)))
	add("Exported resources", false, itemsOf(d.Exports, s.changeItem(change)))
	add("Changed types and providers", false, itemsOf(d.Plugins, func(p report.Plugin) *item {
		return &item{Tone: change, Title: report.Line(p.Type), Place: s.Path(p.File), Nodes: p.Nodes}
	}))
	add("Changed files that no node read", false, itemsOf(d.Unread, func(file string) *item { return &item{Tone: remark, Title: s.Path(file)} }))
	add("Hidden by ignore rules", false, itemsOf(d.Ignored, func(i report.Ignored) *item {
		return &item{Tone: remark, Label: report.Count(i.Changes, "change") + " on " + report.Count(i.Nodes, "node"), Title: report.Line(i.Rule)}
	}))
	add("Other findings", r.Diff != nil, itemsOf(passing, s.findingItem))
	add("Unused", false, itemsOf(unused, s.findingItem))
	add("Classes", true, itemsOf(d.Classes, s.changeItem(remark)))
	add("Differences that are no change", true, itemsOf(d.Minor, s.changeItem(remark)))
	add("Declined features", true, itemsOf(r.Declined, func(f report.Feature) *item {
		return &item{Tone: remark, Title: report.Line(f.Feature), Place: s.at(f.File, f.Line), Nodes: f.Nodes}
	}))
	add("Warnings", true, itemsOf(r.Warnings, func(w report.WarningGroup) *item {
		it := sentence(remark, w.Message)
		it.Label, it.Place, it.Nodes = report.Line(string(w.Level)), s.at(w.File, w.Line), w.Nodes
		return it
	}))
	return o
}

func headlineOf(r *report.Report) string {
	var text string
	if r.Diff != nil {
		text = opening(r) + "."
		text = strings.ToUpper(text[:1]) + text[1:]
		for _, unseen := range r.Diff.Unseen {
			text += " Not seen: " + unseen + "."
		}
	} else if failed := r.Count(report.Failed); failed > 0 {
		text = fmt.Sprintf("Compiled %d of %s: %d failed.", len(r.Nodes)-failed, report.Count(len(r.Nodes), "node"), failed)
	} else {
		text = fmt.Sprintf("Compiled %d of %s.", len(r.Nodes), report.Count(len(r.Nodes), "node"))
	}
	if r.Command == "check" || r.ChecksFail() {
		text += " " + checkTotal(r)
	}
	if v := r.Verification; v != nil {
		text += fmt.Sprintf(" %d of %d agree with real Puppet.", len(v.Nodes)-v.Differing(), len(v.Nodes))
	}
	return text
}

func itemsOf[T any](list []T, convert func(T) *item) []*item {
	items := make([]*item, len(list))
	for i := range list {
		items[i] = convert(list[i])
	}
	return items
}

func linesOf(text string) []string {
	return strings.Split(strings.TrimRight(report.Printable(text), "\n"), "\n")
}

// sentence makes a text's first line the title, and the rest the body.
func sentence(tone tone, text string) *item {
	lines := linesOf(text)
	return &item{Tone: tone, Title: report.Line(lines[0]), Body: lines[1:]}
}

func sentences(tone tone, texts []string) []*item {
	return itemsOf(texts, func(text string) *item { return sentence(tone, text) })
}

func (s Style) at(file string, line int) string {
	if file == "" {
		return ""
	}
	return s.Pos(diag.Pos{File: file, Line: line})
}

func (s Style) errorItem(tone tone) func(report.ErrorGroup) *item {
	return func(group report.ErrorGroup) *item {
		it := sentence(tone, group.Message)
		it.Label, it.Place, it.Nodes = report.Line(string(group.Kind))+" error", s.at(group.File, group.Line), group.Nodes
		if group.Full != nil {
			it.Body = linesOf(s.Error(group.Full))[1:]
		}
		return it
	}
}

// notComparedItems parts the nodes that fail the run from those that were accepted.
func (s Style) notComparedItems(d *report.Diff) (items []*item) {
	for _, tone := range []tone{failure, caution} {
		for _, group := range d.NotCompared {
			group.Nodes = slices.DeleteFunc(slices.Clone(group.Nodes), func(name string) bool {
				_, accepted := slices.BinarySearch(d.Accepted, name)
				return accepted != (tone == caution)
			})
			if len(group.Nodes) > 0 {
				items = append(items, s.errorItem(tone)(group))
			}
		}
	}
	return items
}

func (s Style) findingItem(f report.Finding) *item {
	it := &item{Tone: caution, Label: labelOf(&f), Title: report.Line(f.Message), Place: s.at(f.File, f.Line), Body: s.steps(&f), Nodes: f.Nodes}
	if f.Fails() {
		it.Tone = failure
	}
	return it
}

func (s Style) changeItem(tone tone) func(report.Change) *item {
	return func(c report.Change) *item {
		it := &item{Tone: tone, Title: report.Line(c.Heading()), Place: s.at(c.File, c.Line), Diff: true, Nodes: c.Nodes}
		// Content comes last, or the parameters after it would read as its lines.
		c.Parameters = slices.Clone(c.Parameters)
		slices.SortStableFunc(c.Parameters, func(a, b report.Detail) int { return min(len(a.Diff), 1) - min(len(b.Diff), 1) })
		for _, line := range c.Body() {
			for i, part := range linesOf(line) {
				if i > 0 {
					part = line[:1] + part
				}
				it.Body = append(it.Body, part)
			}
		}
		add := func(name string, show func(string) string, values ...string) {
			if f := factOf(name, show, values...); len(f.Values) > 0 {
				it.Facts = append(it.Facts, f)
			}
		}
		add("Nodes", report.Line, c.Shared)
		add("Declared by", report.Line, c.Via)
		add("Changed files", s.Path, c.Files...)
		add("Changed keys", report.Line, c.Keys...)
		add("Restarts", report.Line, c.Restarts...)
		for _, v := range c.Variants {
			facts := []fact{factOf("Declared by", report.Line, v.Via), factOf("Restarts", report.Line, v.Restarts...)}
			it.Variants = append(it.Variants, variant{s.at(v.File, v.Line), facts, v.Nodes})
		}
		return it
	}
}

func factOf(name string, show func(string) string, values ...string) fact {
	shown := []string{}
	for _, value := range values {
		if value != "" {
			shown = append(shown, show(value))
		}
	}
	return fact{name, shown}
}

func verificationItems(r *report.Report) (items []*item) {
	if r.Verification == nil {
		return nil
	}
	for _, node := range r.Verification.Nodes {
		add := func(tone tone, title string, lines []string) {
			if len(lines) > 0 {
				items = append(items, &item{Tone: tone, Title: title, Body: linesOf(strings.Join(lines, "\n")), Nodes: []string{node.Name}})
			}
		}
		add(failure, "the catalog differs from real Puppet's", node.Differences)
		add(caution, "values differ between two runs of Puppet itself", node.Unstable)
	}
	return items
}

// clip cuts a line to about so many bytes, and marks the cut.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
