package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
)

// Builder gathers nodes as they end, and says each thing once. It is safe for concurrent use.
type Builder struct {
	mu       sync.Mutex
	compiles int
	nodes    []Node
	notes    []string
	errors   groups[*diag.Error]
	warnings groups[diag.Warning]
	declined groups[*diag.Error]
	findings groups[Fault]
}

// Entry is what a Builder learns of one node.
type Entry struct {
	Node     Node // its Error is set from Err
	Compiles int
	Err      *diag.Error
	Declined *diag.Error
	Warnings []diag.Warning
}

// Add takes one node in.
func (b *Builder) Add(entry Entry) {
	name := entry.Node.Name
	// Messages that differ only by the node's own name are one.
	general := func(message string) string { return replaceWord(message, name) }
	entry.Node.Error = ErrorOf(entry.Err)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compiles += entry.Compiles
	b.nodes = append(b.nodes, entry.Node)
	if failure := entry.Err; failure != nil {
		b.errors.add(groupKey{failure.Pos, failure.Own, string(failure.Kind), general(failure.Message)}, name, failure)
	}
	if declined := entry.Declined; declined != nil {
		b.declined.add(groupKey{message: cmp.Or(declined.Feature, declined.Message)}, name, declined)
	}
	for _, warning := range entry.Warnings {
		b.warnings.add(groupKey{pos: warning.Pos, kind: string(warning.Level), message: general(warning.Message)}, name, warning)
	}
}

// replaceWord blanks a name out where it is not part of a longer word.
func replaceWord(text, name string) string {
	isWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
	}
	for from := 0; name != ""; from++ {
		index := strings.Index(text[from:], name)
		if index < 0 {
			break
		}
		if from += index; !isWord(from-1) && !isWord(from+len(name)) {
			text = text[:from] + "\x00" + text[from+len(name):]
		}
	}
	return text
}

// AddCompiles counts compiles that belong to no node's entry, such as those of a second round.
func (b *Builder) AddCompiles(count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compiles += count
}

// Compiles returns how many there have been.
func (b *Builder) Compiles() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.compiles
}

// Note adds a note to the report, once.
func (b *Builder) Note(note string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.notes, note) {
		b.notes = append(b.notes, note)
	}
}

// Report returns all that was gathered.
func (b *Builder) Report(command string) *Report {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := &Report{
		Command: command, Compiles: b.compiles, Nodes: append([]Node{}, b.nodes...), Notes: append([]string{}, b.notes...),
		Errors: []ErrorGroup{}, Warnings: []WarningGroup{}, Declined: []Feature{}, Findings: b.sortedFindings(),
	}
	slices.Sort(r.Notes)
	slices.SortFunc(r.Nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, g := range b.errors.joined(func(e *diag.Error) string { return e.Message }).sorted() {
		r.Errors = append(r.Errors, ErrorGroup{Error: *ErrorOf(g.example), Nodes: g.nodes, Full: g.example})
	}
	for _, g := range b.warnings.joined(func(w diag.Warning) string { return w.Message }).sorted() {
		r.Warnings = append(r.Warnings, WarningGroup{g.example.Level, g.example.Message, g.key.pos.File, g.key.pos.Line, g.nodes})
	}
	for _, g := range b.declined.sorted() {
		r.Declined = append(r.Declined, Feature{g.key.message, g.example.Pos.File, g.example.Pos.Line, g.nodes})
	}
	return r
}

type groupKey struct {
	pos, own      diag.Pos
	kind, message string
}

type group[T any] struct {
	key     groupKey
	nodes   []string
	first   string // the least of the names, whatever the order of arrival
	example T      // that node's
}

type groups[T any] map[groupKey]*group[T]

// add must get all that concerns one node in a row.
func (all *groups[T]) add(key groupKey, node string, example T) {
	if *all == nil {
		*all = groups[T]{}
	}
	switch g := (*all)[key]; {
	case g == nil:
		(*all)[key] = &group[T]{key, []string{node}, node, example}
	case g.nodes[len(g.nodes)-1] != node:
		g.nodes = append(g.nodes, node)
		if node < g.first {
			g.first, g.example = node, example
		}
	}
}

// joined makes one of the groups that read the same. They part when a node's name happens to be a word of the message.
func (all groups[T]) joined(message func(T) string) groups[T] {
	joined := groups[T]{}
	for _, g := range all {
		key := groupKey{g.key.pos, g.key.own, g.key.kind, message(g.example)}
		same := joined[key]
		if same == nil {
			joined[key] = &group[T]{key, slices.Clone(g.nodes), g.first, g.example}
			continue
		}
		same.nodes = append(same.nodes, g.nodes...)
		if g.first < same.first {
			same.first, same.example = g.first, g.example
		}
	}
	return joined
}

func (all groups[T]) sorted() []*group[T] {
	for _, g := range all {
		slices.Sort(g.nodes)
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *group[T]) int {
		x, y := a.key, b.key
		return cmp.Or(len(b.nodes)-len(a.nodes), cmp.Compare(x.pos.File, y.pos.File), x.pos.Line-y.pos.Line,
			x.pos.Column-y.pos.Column, cmp.Compare(x.message, y.message), cmp.Compare(x.kind, y.kind), cmp.Compare(a.first, b.first))
	})
}
