// Package query answers PuppetDB's queries, in PQL or in its JSON form, from a fleet's own facts and catalogs.
//
// A query is answered in two steps, so that no catalog has to travel. Filter runs where a node was
// compiled: it decides all that depends on that node alone, subqueries by certname included, and
// keeps only the columns that are still needed. Reduce takes all nodes' parts, and does what
// needs them all: other subqueries, groups, order and limits.
//
// The answers are PuppetDB's, oddities included; testdata/answers.jsonl records them.
package query

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
)

const (
	maxDepth  = 100
	maxLength = 1 << 20
)

// Query is a valid query. It never changes, and is safe for concurrent use.
type Query struct {
	// Unportable, unless it is empty, names something in the query that has a plain meaning, but that PuppetDB refuses.
	Unportable string
	// Names are the resource types and the classes that its conditions name.
	Names []Name
	// ReadsCatalogs is false if the nodes' facts answer it.
	ReadsCatalogs bool
	// ReadsReports says that it names a column that only the agents' runs fill.
	ReadsReports bool

	parameters         []string // that it names
	readsAllParameters bool

	// scans are the selections for which each node gives rows. The last is the query's own.
	scans []*selection
	// sketched holds, for each scan, those of its needs that a Sketch can rule out.
	sketched [][]sketchedNeed
}

// Name is a resource type, or else a class, as a query writes it.
type Name struct {
	Text    string
	IsClass bool
}

// Parse reads a query. Its error is a *diag.Error.
func Parse(text string) (*Query, error) { return parse(text, false) }

// ParseRule is Parse for a query whose rows are findings. Without columns of its own it gives those that
// name a row, and a resource's row has its type, title, file and line in any case.
func ParseRule(text string) (*Query, error) { return parse(text, true) }

func parse(text string, isRule bool) (*Query, error) {
	q := &Query{}
	err := catch(func() {
		tree, _ := q.tree(text).(list)
		if len(tree) == 0 || tree[0] != "from" {
			diag.Failf(`a query in the JSON form must start with "from"`)
		}
		q.scan((&planner{Query: q, isRule: isRule}).from(tree))
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (q *Query) tree(text string) any {
	if len(text) > maxLength {
		diag.Failf("the query is longer than %d MiB", maxLength>>20)
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "[") {
		return (&parser{Query: q, text: strings.ToValidUTF8(text, "\uFFFD")}).whole()
	}
	tree, err := catalog.DecodeValue([]byte(text), catalog.JSON)
	if err != nil {
		diag.Failf("the query starts as JSON does, but is not: %v", err)
	}
	return stored(tree)
}

func catch(work func()) error {
	if failure := diag.Catch(work); failure != nil {
		return failure
	}
	return nil
}

func (q *Query) unportable(format string, args ...any) {
	if q.Unportable == "" {
		q.Unportable = fmt.Sprintf(format, args...)
	}
}

// scan has every node give its rows for a selection.
func (q *Query) scan(s *selection) {
	s.scan, q.scans, q.sketched = len(q.scans), append(q.scans, s), append(q.sketched, s.sketchedNeeds())
}

func (q *Query) top() *selection { return q.scans[len(q.scans)-1] }

// Columns names those of the answer.
func (q *Query) Columns() []string {
	var names []string
	for _, o := range q.top().outputs {
		names = append(names, o.name)
	}
	return names
}

// SpansNodes reports whether a node's rows depend on which other nodes there are.
func (q *Query) SpansNodes() bool { return len(q.scans) > 1 || !q.top().isPlain() }

// Filter returns a node's part of the answer, or nil if it has none.
func (q *Query) Filter(node *Node) (part []byte, err error) {
	var scans list
	err = catch(func() {
		e := &evaluation{node: node}
		for _, s := range q.scans {
			scans = append(scans, s.pack(s.filterRows(e)))
		}
	})
	if err != nil {
		return nil, err
	}
	return encodePart(scans)
}

func encodePart(scans list) ([]byte, error) {
	if !slices.ContainsFunc(scans, func(rows any) bool { return len(rows.(list)) > 0 }) {
		return nil, nil
	}
	return catalog.Encode(scans, catalog.Msgpack)
}

// Reduce makes the answer of the parts that Filter gave, by node. Rows that the query leaves in no order come by node.
func (q *Query) Reduce(parts map[string][]byte) (table *Table, err error) {
	err = catch(func() {
		e := &evaluation{received: q.unpack(parts)}
		table = &Table{Columns: q.Columns(), Rows: q.top().reduce(e, e.received[q.top().scan]), selection: q.top()}
	})
	return table, err
}
