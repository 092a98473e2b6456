package diff

import (
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
)

// originOf names the export that a resource is, or is part of. A collected resource has no place of its own.
func originOf(r *packed.Resource, holders []*packed.Resource) Symptom {
	for _, holder := range append([]*packed.Resource{r}, holders...) {
		if (holder == r || holder.IsDefined()) && (holder.File == "" || holder.Exported) {
			return symptomAt(holder.Type, holder.Title)
		}
	}
	return 0
}

// export is a difference in what a node exports.
type export struct {
	sighting
	group *group
}

// nameExporters ties each change of a collected resource to the nodes that export it. Its general form
// then lacks their names too, so that an edit shows once, however many nodes export it.
func (f *Fleet) nameExporters() {
	for _, g := range f.alike {
		if exports := f.exports[g.example.Origin]; g.section == Changes && exports != nil {
			g.collectFrom(exports)
		}
	}
}

func (g *group) collectFrom(exports []export) {
	d, first := &g.example, slices.MinFunc(exports, func(a, b export) int { return strings.Compare(a.name, b.name) })
	marks := slices.Clone(first.words)
	for i := range marks {
		marks[i].Mark = "<exporter." + marks[i].Mark[1:]
	}
	generalize := func(texts []string) (general []string) {
		for _, text := range texts {
			general = append(general, replaceWords(text, marks))
		}
		return general
	}
	// The way out leads on through the exporter's code, not the collector's.
	exported := &first.group.example.Change
	lead := func(holders []report.Holder) []report.Holder {
		inner := slices.DeleteFunc(slices.Clone(holders), func(h report.Holder) bool { return !h.Defined })
		return slices.Concat(inner, []report.Holder{{Place: report.Place{File: exported.File, Line: exported.Line}, Defined: true}}, exported.Holders)
	}
	g.exports, d.Change.Holders = exports, lead(d.Change.Holders)
	d.General.Holders = d.Change.Holders
	old := g.variants
	g.variants = nil
	for _, v := range old {
		g.variants.add(report.Variant{Via: replaceWords(v.Via, marks), File: v.File, Line: v.Line, Holders: lead(v.Holders), Restarts: generalize(v.Restarts)}, v.Nodes...)
	}
	own, restarts := d.General, g.generalRestarts
	if g.mixed || g.exampleNode == first.name {
		own, restarts = &d.Change, g.restarts
	}
	if general := generalized(own, marks); general != nil {
		d.General, g.general, g.mixed, g.generalRestarts = general, signatureOf(d, general), false, map[string]bool{}
		mark(g.generalRestarts, generalize(slices.Collect(maps.Keys(restarts))))
	}
}

func exportersOf(groups []*group) (names []string) {
	for _, g := range groups {
		for _, e := range g.exports {
			names = append(names, e.name)
		}
	}
	return sortedSet(names)
}
