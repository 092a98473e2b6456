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
	findings := sortFindings(r.Findings)
	d, failed := r.Diff, "Newly broken"
	if d == nil {
		d, failed = &report.Diff{}, "Failed"
	} else {
		o.Sides = []string{report.Line(d.From), report.Line(d.To)}
	}
	add("Problems", false, sentences(failure, d.Problems))
	add(failed, false, itemsOf(r.Errors, s.errorItem(failure)))
	isRule := func(f report.Finding) bool { return f.Check == report.RuleCheck }
	add("Would fail on the agent", false, itemsOf(slices.DeleteFunc(slices.Clone(findings.failing), isRule), s.findingItem))
	add("Broken rules", false, itemsOf(slices.DeleteFunc(findings.failing, func(f report.Finding) bool { return !isRule(f) }), s.findingItem))
	add("Differences from real Puppet", false, verificationItems(r))
	add("Not compared", false, itemsOf(notCompared(d, false), s.errorItem(failure)))
	add("Changes", false, itemsOf(r.Changes, s.changeItem(change)))
	add("Exported resources", false, itemsOf(d.Exports, s.changeItem(change)))
	add("Changed types and providers", false, itemsOf(d.Plugins, func(p report.Plugin) *item {
		return &item{Tone: change, Title: report.Line(p.Type), Place: s.Path(p.File), Nodes: p.Nodes}
	}))
	add("Fixed", false, itemsOf(d.Fixed, s.errorItem(relief)))
	add("Warnings of the checks", false, itemsOf(findings.warning, s.findingItem))
	add("Unused", false, itemsOf(findings.unused, s.findingItem))
	if len(d.Empty) > 0 {
		add("Empty catalogs", false, []*item{{Tone: caution, Title: "the catalog has no resources: did anything classify the node?", Nodes: d.Empty}})
	}
	add("Edits", false, itemsOf(d.Edits, s.editItem(r)))
	add("Changed files that no node read", false, itemsOf(d.Unread, func(file string) *item { return &item{Tone: remark, Title: s.Path(file)} }))
	add("Log messages", true, itemsOf(r.Warnings, func(w report.WarningGroup) *item {
		it := sentence(remark, w.Message)
		it.Label, it.Place, it.Nodes = report.Line(string(w.Level)), s.at(w.File, w.Line), w.Nodes
		return it
	}))
	add("Classes", true, itemsOf(d.Classes, s.changeItem(remark)))
	add("Differences that are no change", true, itemsOf(d.Minor, s.changeItem(remark)))
	add("Not compared, as accepted", false, itemsOf(notCompared(d, true), s.errorItem(caution)))
	add("Already broken", false, itemsOf(d.StillFailing, s.errorItem(caution)))
	add("Findings that are not new", true, itemsOf(findings.existing, s.findingItem))
	add("Declined features", true, itemsOf(r.Declined, func(f report.Feature) *item {
		return &item{Tone: remark, Title: report.Line(f.Feature), Place: s.at(f.File, f.Line), Nodes: f.Nodes}
	}))
	add("Hidden by ignore rules", false, itemsOf(d.Ignored, func(i report.Ignored) *item {
		return &item{Tone: remark, Label: report.Count(i.Changes, "change") + " on " + report.Count(i.Nodes, "node"), Title: report.Line(i.Rule)}
	}))
	add("Notes", false, sentences(remark, r.Notes))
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
		it.Label, it.Facts, it.Nodes = report.Line(string(group.Kind))+" error", s.causeFacts("", &group.Cause), group.Nodes
		it.Place, _ = s.places(group.OwnCode, group.File, group.Line) // the body has the other
		if group.Full != nil {
			it.Body = linesOf(s.Error(group.Full))[1:]
		}
		return it
	}
}

// notCompared returns the causes of the nodes that were accepted, or else of those that fail the run.
func notCompared(d *report.Diff, accepted bool) (groups []report.ErrorGroup) {
	for _, group := range d.NotCompared {
		group.Nodes = slices.DeleteFunc(slices.Clone(group.Nodes), func(name string) bool {
			_, found := slices.BinarySearch(d.Accepted, name)
			return found != accepted
		})
		if len(group.Nodes) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func (s Style) findingItem(f report.Finding) *item {
	place, through := s.places(f.OwnCode, f.File, f.Line)
	it := &item{Tone: caution, Label: labelOf(&f), Title: report.Line(f.Message), Place: place, Body: s.steps(&f), Facts: s.causeFacts(through, &f.Cause), Nodes: f.Nodes}
	if f.Fails() {
		it.Tone = failure
	}
	return it
}

func (s Style) changeItem(tone tone) func(report.Change) *item {
	return func(c report.Change) *item {
		place, through := s.places(c.OwnCode, c.File, c.Line)
		it := &item{Tone: tone, Title: report.Line(c.Heading()), Place: place, Diff: true, Nodes: c.Nodes}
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
		if len(c.Exporters) > 0 {
			add("Collected from", report.Line, report.Count(len(c.Exporters), "node")+": "+report.Names(c.Exporters))
		}
		it.Facts = append(it.Facts, s.causeFacts(through, &c.Cause)...)
		add("Restarts", report.Line, c.Restarts...)
		for _, v := range c.Variants {
			place, through := s.places(v.OwnCode, v.File, v.Line)
			facts := []fact{factOf("Declared by", report.Line, v.Via), factOf("Through", report.Line, through), factOf("Restarts", report.Line, v.Restarts...)}
			it.Variants = append(it.Variants, variant{place, facts, v.Nodes})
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
