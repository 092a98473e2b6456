package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/redact"
	"troupe/pkg/internal/report"
)

// reading is what the fleet read of a change.
type reading struct {
	readers  map[string]int  // of each changed file that any node read, those that were compared
	cutShort map[string]bool // the files that a node read before its new side failed
	whole    map[string]bool // the files that were not only read by their keys
	lookedUp map[string]bool // the changed keys, on the new side
	near     map[string]bool // keys that were looked up, and are near a new one
	blind    bool            // some node does not say what it reads
}

func (r *reading) add(node *Node, compared bool) {
	for _, file := range node.Causes.Seen {
		r.readers[file] += count(compared)
		r.cutShort[file] = r.cutShort[file] || node.ToFailed
	}
	for _, file := range node.Causes.Whole {
		r.whole[file] = true
	}
	for _, key := range node.Causes.Keys {
		r.lookedUp[key] = true
	}
	for _, key := range node.NearKeys {
		r.near[key] = !strings.Contains(key, redact.Mask)
	}
	r.blind = r.blind || node.Causes.Blind
}

func count(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

// effects turns verdicts round: it gathers what each edit does.
type effects struct {
	*Fleet
	byEdit map[Edit]*effect
	traced map[*group]*matter // of the groups of exports
}

type effect struct {
	report.Edit
	nodes, broken, fixed map[string]bool
	suspected            bool
}

func (e *effects) of(edit Edit) *effect {
	if e.byEdit[edit] == nil {
		e.byEdit[edit] = &effect{Edit: report.Edit{File: edit.File, Key: edit.Key}, nodes: map[string]bool{}, broken: map[string]bool{}, fixed: map[string]bool{}}
	}
	return e.byEdit[edit]
}

// blamed is what a matter's verdicts come to.
type blamed struct {
	sure   map[Edit][]string // with the nodes
	unsure map[Edit]int      // with how many
}

// blame follows a collected change to the edits behind the exports, if it is given any.
func (e *effects) blame(m *matter, exports []export) blamed {
	b := blamed{map[Edit][]string{}, map[Edit]int{}}
	others, behind := Edit{Other: report.OtherNodes}, &verdict{}
	for _, export := range exports {
		v := cmp.Or(e.traced[export.group].verdictOn(export.sighting), &verdict{export.read.edits, true})
		behind.unsure = behind.unsure || v.unsure
		if !includes(behind.edits, v.edits) {
			behind.edits = sortedEdits(append(behind.edits, v.edits...))
		}
	}
	for _, s := range m.sightings {
		v := cmp.Or(m.verdictOn(s), &verdict{s.read.edits, true})
		if at := slices.Index(v.edits, others); at >= 0 && behind.edits != nil {
			v = &verdict{sortedEdits(slices.Concat(v.edits[:at], v.edits[at+1:], behind.edits)), v.unsure || behind.unsure}
		}
		for _, edit := range v.edits {
			if edit.File == "" && len(e.reading.readers) == 0 {
				continue // with no edit beside it, it goes without saying
			}
			if nodes := b.sure[edit]; v.unsure {
				b.unsure[edit]++
			} else if len(nodes) == 0 || nodes[len(nodes)-1] != s.name {
				b.sure[edit] = append(nodes, s.name)
			}
		}
	}
	return b
}

func (b blamed) cause() (cause report.Cause) {
	files, keys, counts := map[string]int{}, map[string]int{}, maps.Clone(b.unsure)
	for edit, nodes := range b.sure {
		counts[edit] += len(nodes)
	}
	for edit, nodes := range counts {
		if edit.File == "" {
			cause.Others = append(cause.Others, edit.Other)
			continue
		}
		files[edit.File] = max(files[edit.File], nodes)
		if edit.Key != "" {
			keys[edit.Key] += nodes
		}
	}
	slices.Sort(cause.Others)
	cause.Files, cause.Keys, cause.Unsure = mostFirst(files), mostFirst(keys), len(b.unsure) > 0
	return cause
}

// credit calls add with the effect of each edit that is surely behind a matter, and the nodes on which it is.
func (e *effects) credit(b blamed, add func(to *effect, nodes []string)) report.Cause {
	for edit := range b.unsure {
		e.of(edit).suspected = true
	}
	for edit, nodes := range b.sure {
		add(e.of(edit), nodes)
	}
	return b.cause()
}

func mark(set map[string]bool, names []string) {
	for _, name := range names {
		set[name] = true
	}
}

// entry is a change of a report, with the groups that it was made of.
type entry struct {
	report.Change
	groups []*group
}

// explain gives each change, error and new finding of a report its cause.
func (f *Fleet) explain(r *report.Report, entries map[Section][]entry) *effects {
	e := &effects{Fleet: f, byEdit: map[Edit]*effect{}, traced: map[*group]*matter{}}
	for _, section := range []Section{Exports, Changes, Classes, Minor} {
		for i := range entries[section] {
			e.explainChange(section, i, &entries[section][i])
		}
	}
	for i := range r.Errors {
		group := &r.Errors[i]
		group.Cause = e.credit(e.blame(f.matterOn(group.Nodes, outcomeSymptom), nil), func(to *effect, nodes []string) { mark(to.broken, nodes) })
	}
	for i := range r.Diff.Fixed {
		group := &r.Diff.Fixed[i]
		group.Cause = e.credit(e.blame(f.matterOn(group.Nodes, outcomeSymptom), nil), func(to *effect, nodes []string) { mark(to.fixed, nodes) })
	}
	for i := range r.Findings {
		if finding, symptom := &r.Findings[i], symptomOf(&r.Findings[i].Fault); !finding.Existing && f.faulty[symptom] != nil {
			finding.Cause = e.credit(e.blame(f.matterOn(finding.Nodes, symptom), nil), func(to *effect, nodes []string) {
				to.Findings = append(to.Findings, i)
				mark(to.nodes, nodes)
			})
		}
	}
	return e
}

func (e *effects) explainChange(section Section, index int, c *entry) {
	m, b := matterOf(c.groups), blamed{sure: map[Edit][]string{}, unsure: map[Edit]int{}}
	var exports []export
	for _, g := range c.groups {
		e.traced[g], exports = m, append(exports, g.exports...)
	}
	for _, file := range c.Files { // the file behind a source is the whole cause
		b.sure[Edit{File: file}] = c.Nodes
	}
	if c.Files == nil && (section != Minor || c.Form != report.Random) {
		b = e.blame(m, exports)
	}
	if section == Classes || section == Minor { // no trial is made for their sake
		if len(b.unsure) == 0 {
			c.Cause = b.cause()
		}
		return
	}
	c.Cause = e.credit(b, func(to *effect, nodes []string) {
		mark(to.nodes, nodes)
		if section == Changes {
			to.Changes = append(to.Changes, index)
		} else {
			to.Exports = append(to.Exports, index)
		}
	})
}

// list returns each edit of the files that nodes read or get, and a warning for each new key that no node looks up.
func (e *effects) list(delta *Delta) (edits []report.Edit, unused []report.Fault) {
	e.survey()
	for _, file := range slices.Sorted(maps.Keys(e.reading.readers)) {
		e.of(Edit{File: file}).Readers = e.reading.readers[file]
		if paths.IsData(file) {
			unused = append(unused, e.listKeys(delta, file)...)
		}
	}
	keyed := map[string]bool{}
	for edit := range e.byEdit {
		keyed[edit.File] = keyed[edit.File] || edit.Key != ""
	}
	for edit, found := range e.byEdit {
		found.settle()
		// Where it is no suspect, a folder or a data file says nothing that its files or keys do not.
		saidApart := edit.Key == "" && (keyed[edit.File] || delta.isFolder(edit.File)) && !found.suspected && found.Effect != report.Acts && found.Effect != report.Delivered
		if edit.File != "" && !saidApart {
			edits = append(edits, found.Edit)
		}
	}
	order := []report.Effect{report.Acts, report.UnknownEffect, report.Delivered, report.NoEffect, report.NotLookedUp}
	slices.SortFunc(edits, func(a, b report.Edit) int {
		return cmp.Or(len(b.Broken)-len(a.Broken), slices.Index(order, a.Effect)-slices.Index(order, b.Effect), len(b.Nodes)-len(a.Nodes),
			strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Key, b.Key))
	})
	return edits, unused
}

// survey counts the readers of each edit, and notes what else is known of it than its verdicts.
func (e *effects) survey() {
	for name, m := range e.members {
		for _, edit := range m.own.edits {
			found := e.of(edit)
			found.Readers += count(e.compared[name] != nil)
			found.suspected = found.suspected || e.blind
		}
		for _, file := range m.delivered {
			if found := e.of(Edit{File: file}); found.Effect == report.Delivered || len(found.nodes) == 0 {
				found.Effect, found.nodes[name] = report.Delivered, true
			}
		}
	}
}

func (e *effect) settle() {
	sorted := func(set map[string]bool) []string { return append([]string{}, slices.Sorted(maps.Keys(set))...) }
	e.Nodes, e.Broken, e.Fixed = sorted(e.nodes), sorted(e.broken), sorted(e.fixed)
	switch {
	case len(e.Changes)+len(e.Exports)+len(e.Findings)+len(e.Broken)+len(e.Fixed) > 0:
		e.Effect, e.Unsure = report.Acts, e.suspected
	case e.suspected || e.Effect == "" && e.Readers == 0: // a node that fails hides what else would become of it
		e.Effect, e.Unsure = report.UnknownEffect, true
	case e.Effect == "":
		e.Effect = report.NoEffect
	}
}

// listKeys adds the changed keys of a data file to the edits.
func (e *effects) listKeys(delta *Delta, name string) (unused []report.Fault) {
	file, places, whole, isRead := delta.dataFile(name), delta.keyPlaces(name), e.reading.whole[name], e.reading.readers[name] > 0
	for _, key := range file.changed {
		edit, place := Edit{File: name, Key: key}, places[key]
		_, watched := slices.BinarySearch(e.keys, key)
		if e.byEdit[edit] != nil {
			e.of(edit).Line = place.line
		} else if watched && !whole && !place.anchored && isRead {
			e.of(edit).Line, e.of(edit).Effect = place.line, report.NotLookedUp
		}
		if !watched || !file.gained(key) || e.reading.lookedUp[key] || place.anchored {
			continue
		}
		// Of a file that is read whole, or only by nodes that fail, it takes a slip for another key to tell.
		if nearest := e.nearestKey(key); isRead && !whole || nearest != "" && (!whole || strings.Contains(key, "::")) {
			unused = append(unused, e.unusedKey(key, nearest, name, place.line))
		}
	}
	return unused
}

func (e *effects) nearestKey(key string) (nearest string) {
	for _, keys := range []map[string]bool{e.reading.near, e.reading.lookedUp} {
		for other, shown := range keys {
			if shown && isNear(key, other) && (nearest == "" || cmp.Or(diag.Distance(key, other)-diag.Distance(key, nearest), strings.Compare(other, nearest)) < 0) {
				nearest = other
			}
		}
	}
	return nearest
}

func (e *effects) unusedKey(key, nearest, file string, line int) report.Fault {
	message := "no node looks up the new Hiera key " + key
	if e.reading.cutShort[file] || e.reading.blind {
		message += ", unless it is one of those that failed or went to real Puppet"
	}
	if nearest != "" {
		message += "; the nearest that is looked up is " + nearest
	}
	return report.Fault{Check: report.UnusedCheck, Level: report.WarningLevel, Message: message, File: file, Line: line}
}
