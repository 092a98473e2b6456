package conformance

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/analysis/agree"
)

// Tally compares a fleet's answers with Puppet's, and groups the nodes that
// differ by cause. It is safe for concurrent use.
type Tally struct {
	mu                   sync.Mutex
	nodes, agreed, wrong int
	causes               map[string]*cause
}

type cause struct {
	name, node, example string // the example is that of the first node by name
	nodes               int
}

// Add compares one node.
func (t *Tally) Add(node string, want, got agree.Answer) {
	differences := agree.Compare(want, got)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.nodes++
	if len(differences) == 0 {
		t.agreed++
		return
	}
	if differences[0].Wrong {
		t.wrong++
	}
	name, example := causeOf(differences[0], want, got), got.Error
	if got.Catalog != nil || want.Catalog == nil {
		for _, difference := range differences[:min(4, len(differences))] {
			difference.Sensitive = false
			example += difference.String() + "\n"
		}
	}
	if t.causes == nil {
		t.causes = map[string]*cause{}
	}
	group := t.causes[name]
	if group == nil {
		group = &cause{name: name, node: node}
		t.causes[name] = group
	}
	group.nodes++
	if node <= group.node {
		group.node, group.example = node, example
	}
}

// particular matches what differs between the nodes that share a cause.
var particular = regexp.MustCompile(`\[[^\]]*\]| on node \S+`)

func causeOf(first agree.Difference, want, got agree.Answer) string {
	switch {
	case got.Catalog != nil:
		return "WRONG " + particular.ReplaceAllString(first.Where(), "")
	case strings.HasPrefix(got.Error, "declined"), strings.HasPrefix(got.Error, "internal"):
		kind, _, _ := strings.Cut(got.Error, " ")
		_, message, _ := strings.Cut(firstLine(got.Error), "error: ")
		return kind + " " + message
	case want.Catalog == nil:
		return "both fail, but " + first.Where()
	}
	return particular.ReplaceAllString(firstLine(got.Error), "")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// Agreed reports whether there were nodes, and all of them agreed.
func (t *Tally) Agreed() bool { return t.nodes > 0 && t.agreed == t.nodes }

// Write prints the commonest causes, each with some lines of an example, and the total.
func (t *Tally) Write(w io.Writer, causes, lines int) {
	sorted := slices.SortedFunc(maps.Values(t.causes), func(a, b *cause) int {
		return cmp.Or(b.nodes-a.nodes, cmp.Compare(a.name, b.name))
	})
	for _, group := range sorted[:min(causes, len(sorted))] {
		fmt.Fprintf(w, "%5d  %.200s  (%s)\n", group.nodes, group.name, group.node)
		example := slices.Collect(strings.Lines(group.example))
		for _, line := range example[:min(lines, len(example))] {
			fmt.Fprintf(w, "         %.600s\n", strings.TrimRight(line, "\n"))
		}
	}
	if len(sorted) > causes {
		fmt.Fprintf(w, "and %d more causes\n", len(sorted)-causes)
	}
	fmt.Fprintf(w, "%d/%d nodes agree, %d wrong catalogs\n", t.agreed, t.nodes, t.wrong)
}
