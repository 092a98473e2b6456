package diff

import (
	"cmp"
	"crypto/sha256"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// Node is what a worker found out about one node. The new side's error is the job's own.
type Node struct {
	Result `msgpack:"result"`
	Causes Causes `msgpack:"causes" redact:"safe"`
	// FromErr is the old side's error, and Unknown says that it had no catalog of the node at all.
	FromErr *diag.Error `msgpack:"from_error,omitempty"`
	Unknown bool        `msgpack:"unknown,omitempty"`
	// ToFailed says that the job's error is the new side's, and not one of the comparison itself.
	ToFailed bool `msgpack:"to_failed,omitempty"`
	// FromStandIn and ToStandIn name something that a side's failed compile read in place of the server's own.
	FromStandIn string `msgpack:"from_stand_in,omitempty" redact:"safe"`
	ToStandIn   string `msgpack:"to_stand_in,omitempty" redact:"safe"`
	// FromAbsent and ToAbsent are the files for want of which both sides may have failed.
	FromAbsent []Absence `msgpack:"from_absent,omitempty" redact:"safe"`
	ToAbsent   []Absence `msgpack:"to_absent,omitempty" redact:"safe"`
	// Uncollected says that the node read the change, and had no source for what it collects or queries.
	Uncollected bool `msgpack:"uncollected,omitempty"`
	// Defers says that its agent calls functions.
	Defers bool `msgpack:"defers,omitempty"`

	Empty  bool     `msgpack:"empty,omitempty"`
	Types  []string `msgpack:"types,omitempty" redact:"safe"` // those with changed plugins that it uses
	Traits []string `msgpack:"traits,omitempty" redact:"safe"`
	// Words are set if its exports differ. They are taken out of texts, and never shown.
	Words []Word `msgpack:"words,omitempty" redact:"safe"`
	// NearKeys were looked up, and are near a new key. Code may have made them of a secret.
	NearKeys []string `msgpack:"near_keys,omitempty"`
}

// Fleet gathers nodes as they end. It is safe for concurrent use.
type Fleet struct {
	rules   []Rule
	plugins map[string][]string
	keys    []string

	mu                sync.Mutex
	members, compared map[string]*member
	empty             []string
	seen              map[string]bool
	users             map[string][]string // of each type with a changed plugin
	ignored           []report.Ignored
	failures          map[report.Status]*report.Builder
	alike             map[signature]*group
	exports           map[Symptom][]export // by their Origin
	faulty            map[Symptom][]string // the nodes with each new finding
	suspects          map[string]*suspects
	reading           reading
	blind             bool // real Puppet compiled a node that changed or broke, so any edit may be behind that

	unseenSources, otherMounts, unseenExports, uncollected, deferring int // counts of nodes
}

// member is what is kept of a node.
type member struct {
	name      string
	traits    []string
	words     []Word
	delivered []string // the changed files that its agent gets
	blind     bool
	// own are the edits that it read, and read also has those that reach it through other nodes.
	own, read *suspects
	verdicts  map[Symptom]*verdict // nil unless it was tried
}

type signature [sha256.Size]byte

// group is a change with the nodes that have it.
type group struct {
	section   Section
	sightings []sighting
	exports   []export // those that it is collected from
	// example is that of the least name, whatever the order of arrival.
	example     Difference
	exampleNode string
	restarts    map[string]bool
	variants    variants
	// general is the signature without the nodes' own names. It is mixed if they do not agree on it,
	// as when every node is given the name of one of them.
	general         signature
	mixed           bool
	generalRestarts map[string]bool
}

// NewFleet takes the rules that the workers apply, and the results of Delta.Plugins and Delta.ChangedKeys.
func NewFleet(rules []Rule, plugins map[string][]string, keys []string) *Fleet {
	f := &Fleet{
		rules: rules, plugins: plugins, keys: keys, members: map[string]*member{}, compared: map[string]*member{}, seen: map[string]bool{},
		exports: map[Symptom][]export{}, faulty: map[Symptom][]string{}, suspects: map[string]*suspects{},
		reading: reading{readers: map[string]int{}, cutShort: map[string]bool{}, whole: map[string]bool{}, lookedUp: map[string]bool{}, near: map[string]bool{}},
		users:   map[string][]string{}, alike: map[signature]*group{}, ignored: []report.Ignored{},
		failures: map[report.Status]*report.Builder{report.Failed: {}, report.StillFailing: {}, report.Fixed: {}, report.NotCompared: {}},
	}
	for _, rule := range rules {
		f.ignored = append(f.ignored, report.Ignored{Rule: rule.String()})
	}
	return f
}

// Add takes a node in, with its findings and the job's error. It returns what Node.Status does.
func (f *Fleet) Add(name string, node *Node, findings []report.Fault, failure *diag.Error) (report.Status, *diag.Error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, file := range slices.Concat(node.Causes.Seen, node.Served) {
		f.seen[file] = true
	}
	for _, typeName := range node.Types {
		f.users[typeName] = append(f.users[typeName], name)
	}
	if node.Empty {
		f.empty = append(f.empty, name)
	}
	status, cause := node.Status(failure)
	m := f.enrol(name, node, status)
	f.reading.add(node, cause == nil)
	for i := range findings {
		if symptom := symptomOf(&findings[i]); !findings[i].Existing && status != report.Fixed {
			f.faulty[symptom] = append(f.faulty[symptom], name)
		}
	}
	if cause != nil {
		f.failures[status].Add(report.Entry{Node: report.Node{Name: name}, Err: cause})
		return status, cause
	}
	f.compared[name] = m
	for i, count := range node.Hidden[:min(len(node.Hidden), len(f.ignored))] {
		f.ignored[i].Changes += count
		f.ignored[i].Nodes += min(count, 1)
	}
	for _, difference := range node.Differences {
		f.join(m, difference)
	}
	if node.UnseenSources {
		f.unseenSources++
	} else if node.OtherMounts {
		f.otherMounts++
	}
	if node.UnseenExports {
		f.unseenExports++
	}
	if node.Uncollected {
		f.uncollected++
	}
	if node.Defers {
		f.deferring++
	}
	return status, nil
}

func (f *Fleet) enrol(name string, node *Node, status report.Status) *member {
	m := &member{name: name, traits: node.Traits, words: node.Words, delivered: node.Served, blind: node.Causes.Blind}
	for _, typeName := range node.Types {
		m.delivered = append(m.delivered, f.plugins[typeName]...)
	}
	m.own = f.suspectsOf(node.Causes.Edits)
	m.read, f.members[name] = m.own, m
	f.blind = f.blind || m.blind && (len(node.Differences) > 0 || status == report.Failed || status == report.Fixed)
	return m
}

func (f *Fleet) join(m *member, d Difference) {
	if d.General == nil {
		d.General = &d.Change
	}
	exact, general := signatureOf(&d, &d.Change), signatureOf(&d, d.General)
	g := f.alike[exact]
	if g == nil {
		g = &group{section: d.Section, general: general, restarts: map[string]bool{}, generalRestarts: map[string]bool{}}
		f.alike[exact] = g
	}
	seen := sighting{m, d.Symptom}
	if d.Section == Exports && d.Origin != 0 {
		f.exports[d.Origin] = append(f.exports[d.Origin], export{seen, g})
	}
	g.sightings = append(g.sightings, seen)
	if g.exampleNode == "" || m.name < g.exampleNode {
		g.example, g.exampleNode = d, m.name
	}
	g.variants.add(variantOf(&d.Change), m.name)
	g.mixed = g.mixed || g.general != general
	for i, ref := range d.Change.Restarts {
		g.restarts[ref], g.generalRestarts[d.General.Restarts[i]] = true, true
	}
}

// signatureOf leaves out a diff's context and line numbers, which differ between nodes that get the same edit.
func signatureOf(d *Difference, change *report.Change) (sum signature) {
	hash := sha256.New()
	write := func(texts ...string) {
		for _, text := range texts {
			_, _ = io.WriteString(hash, text+"\x00") // a hash takes all
		}
	}
	write(string(rune(d.Section)), string(change.Form))
	if change.Form != report.Reordered {
		write(change.Resource, string(change.Action), change.Builds, d.Unseen)
		for _, detail := range append([]report.Detail{change.Detail}, change.Parameters...) {
			write(detail.Parameter, detail.Old, detail.New, detail.Summary)
			for line := range strings.Lines(detail.Diff) {
				if line[0] == '+' || line[0] == '-' {
					write(line)
				}
			}
		}
	}
	return signature(hash.Sum(nil))
}

// Seen returns the changed files that some node read or uses, sorted.
func (f *Fleet) Seen() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	seen := slices.Collect(maps.Keys(f.seen))
	for typeName := range f.users {
		seen = append(seen, f.plugins[typeName]...)
	}
	return sortedSet(seen)
}

// Complete fills in a report's Changes, and its Diff but for the sides' names and the unread files.
// It follows the Search. Delta is nil if the old side has no code.
func (f *Fleet) Complete(r *report.Report, delta *Delta) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r.Changes, r.Diff = []report.Change{}, &report.Diff{
		Compared: len(f.compared), Problems: []string{}, Empty: sortedSet(append([]string{}, f.empty...)), Ignored: f.ignored,
		StillFailing: f.errors(report.StillFailing), Fixed: f.errors(report.Fixed), NotCompared: f.errors(report.NotCompared), Accepted: []string{}, Unseen: []string{},
		Classes: []report.Change{}, Exports: []report.Change{}, Minor: []report.Change{}, Plugins: []report.Plugin{}, Unread: []string{}, Edits: []report.Edit{},
	}
	r.Errors = f.errors(report.Failed) // the run's own collector has every node's

	lists := map[Section]*[]report.Change{Changes: &r.Changes, Classes: &r.Diff.Classes, Exports: &r.Diff.Exports, Minor: &r.Diff.Minor}
	census, entries := newCensus(f.compared), map[Section][]entry{}
	for _, groups := range f.merged() {
		entries[groups[0].section] = append(entries[groups[0].section], entry{changeOf(groups, census), groups})
	}
	for _, list := range entries {
		sortChanges(list)
	}
	if delta != nil {
		var unused []report.Fault
		r.Diff.Edits, unused = f.explain(r, entries).list(delta)
		r.AddFindings(unused) // after all that an edit has the index of
	}
	for section, list := range lists {
		for _, e := range entries[section] {
			*list = append(*list, e.Change)
		}
	}
	for _, typeName := range slices.Sorted(maps.Keys(f.users)) {
		for _, file := range f.plugins[typeName] {
			r.Diff.Plugins = append(r.Diff.Plugins, report.Plugin{Type: typeName, File: file, Nodes: sortedSet(f.users[typeName])})
		}
	}
}

func (f *Fleet) errors(status report.Status) []report.ErrorGroup {
	return f.failures[status].Report("").Errors
}

// Unseen says what the sides could not show of the nodes that were compared. Unread are the changed files that no node read.
func (f *Fleet) Unseen(unread []string) (unseen []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unseenSources > 0 {
		unseen = append(unseen, "the files behind the sources of "+report.Count(f.unseenSources, "node")+", which the old side's catalogs do not hold")
	}
	if f.unseenExports > 0 {
		unseen = append(unseen, "the exports of "+report.Count(f.unseenExports, "node")+", which were not saved")
	}
	if f.uncollected > 0 {
		unseen = append(unseen, "what is collected or queried by "+report.Count(f.uncollected, "node")+" that read the change, as there was no PuppetDB")
	}
	if f.otherMounts > 0 && len(unread) > 0 {
		unseen = append(unseen, "the sources of "+report.Count(f.otherMounts, "node")+" on the file server's own mounts, which may serve changed files")
	}
	return unseen
}

// Defers reports whether the agent of some node that was compared calls functions.
func (f *Fleet) Defers() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.deferring > 0
}

// merged brings together the groups that differ only by their nodes' own names.
func (f *Fleet) merged() map[signature][]*group {
	merged := map[signature][]*group{}
	for exact, g := range f.alike {
		key := g.general
		if g.mixed {
			key = exact
		}
		merged[key] = append(merged[key], g)
	}
	return merged
}

func compareGroups(a, b *group) int {
	return cmp.Or(strings.Compare(a.exampleNode, b.exampleNode), strings.Compare(a.example.Change.Resource, b.example.Change.Resource))
}

func changeOf(groups []*group, census *census) report.Change {
	first := slices.MinFunc(groups, compareGroups)
	change, restarts := first.example.Change, first.restarts
	if len(groups) > 1 {
		change, restarts = *first.example.General, map[string]bool{}
	}
	var members []*member
	for _, g := range groups {
		for _, seen := range g.sightings {
			members = append(members, seen.member)
		}
		if len(groups) > 1 {
			maps.Copy(restarts, g.generalRestarts)
		}
	}
	slices.SortFunc(members, func(a, b *member) int { return strings.Compare(a.name, b.name) })
	members = slices.Compact(members)
	for _, m := range members {
		change.Nodes = append(change.Nodes, m.name)
	}
	change.Exporters = exportersOf(groups)
	change.Restarts, change.Shared = slices.Sorted(maps.Keys(restarts)), census.sumUp(members)
	change.Variants = variantsOf(groups)
	return change
}

func mostFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

// sortChanges puts the most nodes first, and keeps the changes of one resource or file together.
func sortChanges(changes []entry) {
	subject := func(c *entry) string { return cmp.Or(c.Builds, c.Resource) }
	reach := map[string]int{}
	for i := range changes {
		reach[subject(&changes[i])] = max(reach[subject(&changes[i])], len(changes[i].Nodes))
	}
	slices.SortFunc(changes, func(a, b entry) int {
		if order := cmp.Or(reach[subject(&b)]-reach[subject(&a)], strings.Compare(subject(&a), subject(&b)), len(b.Nodes)-len(a.Nodes),
			strings.Compare(a.Heading(), b.Heading()), slices.Compare(a.Nodes, b.Nodes)); order != 0 {
			return order
		}
		return slices.Compare(a.Body(), b.Body())
	})
}
