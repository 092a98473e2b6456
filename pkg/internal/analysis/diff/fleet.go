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

	Empty  bool     `msgpack:"empty,omitempty"`
	Types  []string `msgpack:"types,omitempty" redact:"safe"` // those with changed plugins that it uses
	Traits []string `msgpack:"traits,omitempty" redact:"safe"`
}

// Fleet gathers nodes as they end. It is safe for concurrent use.
type Fleet struct {
	rules   []Rule
	plugins map[string][]string

	mu       sync.Mutex
	compared map[string]*member
	empty    []string
	seen     map[string]bool
	users    map[string][]string // of each type with a changed plugin
	ignored  []report.Ignored
	failures map[report.Status]*report.Collector
	alike    map[signature]*group

	unseenSources, otherMounts, unseenExports int // counts of nodes
}

// member is a node that was compared.
type member struct {
	name                string
	traits, files, keys []string
}

type signature [sha256.Size]byte

// group is a change with the nodes that have it.
type group struct {
	section Section
	members []*member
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

// NewFleet takes the rules that the workers apply, and the result of Delta.Plugins.
func NewFleet(rules []Rule, plugins map[string][]string) *Fleet {
	f := &Fleet{
		rules: rules, plugins: plugins, compared: map[string]*member{}, seen: map[string]bool{},
		users: map[string][]string{}, alike: map[signature]*group{}, ignored: []report.Ignored{},
		failures: map[report.Status]*report.Collector{report.Failed: {}, report.StillFailing: {}, report.Fixed: {}, report.NotCompared: {}},
	}
	for _, rule := range rules {
		f.ignored = append(f.ignored, report.Ignored{Rule: rule.String()})
	}
	return f
}

// Add takes a node in, with the job's error. It returns what Node.Status does.
func (f *Fleet) Add(name string, node *Node, failure *diag.Error) (report.Status, *diag.Error) {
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
	if cause != nil {
		f.failures[status].Add(report.Entry{Node: report.Node{Name: name}, Err: cause})
		return status, cause
	}
	m := &member{name, node.Traits, node.Causes.Files, node.Causes.Keys}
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
	return status, nil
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
	if g.members = append(g.members, m); g.exampleNode == "" || m.name < g.exampleNode {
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
	if write(string(rune(d.Section)), string(change.Form)); change.Form != report.Reordered {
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
func (f *Fleet) Complete(r *report.Report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r.Changes, r.Diff = []report.Change{}, &report.Diff{
		Compared: len(f.compared), Problems: []string{}, Empty: sortedSet(append([]string{}, f.empty...)), Ignored: f.ignored,
		StillFailing: f.errors(report.StillFailing), Fixed: f.errors(report.Fixed), NotCompared: f.errors(report.NotCompared), Accepted: []string{}, Unseen: []string{},
		Classes: []report.Change{}, Exports: []report.Change{}, Minor: []report.Change{}, Plugins: []report.Plugin{}, Unread: []string{},
	}
	r.Errors = f.errors(report.Failed) // the run's own collector has every node's

	lists := map[Section]*[]report.Change{Changes: &r.Changes, Classes: &r.Diff.Classes, Exports: &r.Diff.Exports, Minor: &r.Diff.Minor}
	census := newCensus(f.compared)
	for _, groups := range f.merged() {
		if list := lists[groups[0].section]; list != nil {
			*list = append(*list, changeOf(groups, census))
		}
	}
	for _, list := range lists {
		sortChanges(*list)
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
	if f.otherMounts > 0 && len(unread) > 0 {
		unseen = append(unseen, "the sources of "+report.Count(f.otherMounts, "node")+" on the file server's own mounts, which may serve changed files")
	}
	return unseen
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

func changeOf(groups []*group, census *census) report.Change {
	first := slices.MinFunc(groups, func(a, b *group) int {
		return cmp.Or(strings.Compare(a.exampleNode, b.exampleNode), strings.Compare(a.example.Change.Resource, b.example.Change.Resource))
	})
	change, restarts := first.example.Change, first.restarts
	if len(groups) > 1 {
		change, restarts = *first.example.General, map[string]bool{}
	}
	var members []*member
	for _, g := range groups {
		if members = append(members, g.members...); len(groups) > 1 {
			maps.Copy(restarts, g.generalRestarts)
		}
	}
	slices.SortFunc(members, func(a, b *member) int { return strings.Compare(a.name, b.name) })
	members = slices.Compact(members)
	files, keys := map[string]int{}, map[string]int{}
	for _, m := range members {
		change.Nodes = append(change.Nodes, m.name)
		for _, file := range m.files {
			files[file]++
		}
		for _, key := range m.keys {
			keys[key]++
		}
	}
	if change.Files == nil { // the file behind a source is the whole cause
		change.Files, change.Keys = mostFirst(files), mostFirst(keys)
	}
	change.Restarts, change.Shared = slices.Sorted(maps.Keys(restarts)), census.sumUp(members)
	change.Variants = variantsOf(groups)
	return change
}

func mostFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

// sortChanges puts the most nodes first, and keeps the changes of one resource or file together.
func sortChanges(changes []report.Change) {
	subject := func(c *report.Change) string { return cmp.Or(c.Builds, c.Resource) }
	reach := map[string]int{}
	for i := range changes {
		reach[subject(&changes[i])] = max(reach[subject(&changes[i])], len(changes[i].Nodes))
	}
	slices.SortFunc(changes, func(a, b report.Change) int {
		if order := cmp.Or(reach[subject(&b)]-reach[subject(&a)], strings.Compare(subject(&a), subject(&b)), len(b.Nodes)-len(a.Nodes),
			strings.Compare(a.Heading(), b.Heading()), slices.Compare(a.Nodes, b.Nodes)); order != 0 {
			return order
		}
		return slices.Compare(a.Body(), b.Body())
	})
}
