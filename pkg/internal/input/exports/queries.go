package exports

import (
	"bytes"
	"maps"
	"slices"

	"troupe/pkg/internal/analysis/query"
)

// A query takes three rounds at most: one in which it is first asked, one in which the nodes that may
// have rows for it are surveyed, and one in which it is answered. From then on, every compile gives its part.

// queries is the ledger's record of what nodes have asked of the fleet.
type queries struct {
	texts         []string // it only grows, so an index keeps its meaning
	places        map[string]int
	readsCatalogs []bool
	surveyed      int                         // for so many of them, all nodes' parts are in
	parts         []map[int]map[string][]byte // by side, query and the node's name
}

// Queries returns those for which the next round's compiles give their parts.
func (l *Ledger) Queries() []string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.texts)
}

// addQueries returns those that no earlier round has asked.
func (l *queries) addQueries(round Round) (fresh []*query.Query) {
	asked := map[string]bool{}
	for _, shares := range round {
		for _, share := range shares {
			for _, text := range share.Asks {
				if _, known := l.places[text]; !known {
					asked[text] = true
				}
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(asked)) {
		if parsed, err := query.Parse(text); err == nil { // a worker lists no other
			l.places[text], l.texts = len(l.texts), append(l.texts, text)
			l.readsCatalogs, fresh = append(l.readsCatalogs, parsed.ReadsCatalogs), append(fresh, parsed)
		}
	}
	return fresh
}

func (l *queries) replaceParts(side int, name string, before, after *account, changed map[int]bool) {
	if before == nil {
		before = &account{}
	}
	byQuery := l.parts[side]
	for index, part := range before.Parts {
		delete(byQuery[index], name)
		changed[index] = changed[index] || !bytes.Equal(part, after.Parts[index]) || before.hasDecoy(index) != after.hasDecoy(index)
	}
	for index, part := range after.Parts {
		if byQuery[index] == nil {
			byQuery[index] = map[string][]byte{}
		}
		byQuery[index][name] = part
		changed[index] = changed[index] || before.Parts[index] == nil
	}
}

// AddDecoyParts notes which of the share's parts differ from those that decoys make.
func (s *Share) AddDecoyParts(decoys map[int][]byte) {
	s.DecoyParts = map[int][]byte{}
	for index, part := range s.Parts {
		if !bytes.Equal(part, decoys[index]) {
			s.DecoyParts[index] = decoys[index]
		}
	}
}

func (s *Share) hasDecoy(index int) bool {
	_, found := s.DecoyParts[index]
	return found
}

// answersChanged returns the queries to which a node would now get another answer, and whether one awaits its survey.
// Unlike its exports, a node's own rows count.
func (l *queries) answersChanged(a *account, changed *changes, wasSurveyed int) (texts []string, waits bool) {
	for _, text := range a.Asks {
		switch index, known := l.places[text]; {
		case !known:
		case index >= l.surveyed:
			waits = true
		case changed.answers[index], a.SawStoredRows && (index >= wasSurveyed || changed.known != nil):
			texts = append(texts, text)
		}
	}
	return texts, waits
}

// catalogQueries returns the indexes of a node's queries that facts alone do not answer.
func (l *queries) catalogQueries(a *account) (indexes []int) {
	for _, text := range a.Asks {
		if index, known := l.places[text]; known && l.readsCatalogs[index] {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// Answer is what the batch has for one query.
type Answer struct {
	// Surveyed is false while the parts are not in. Until then, all that PuppetDB has stands.
	Surveyed bool `msgpack:"surveyed"`
	// ByNode holds the parts of the nodes that have one, by certname.
	ByNode map[string][]byte `msgpack:"by_node"`
	// Uncompiled is like ByNode for the nodes that never compiled. They have only their facts to give.
	Uncompiled map[string][]byte `msgpack:"uncompiled"`
	// Decoys take the place of those of ByNode that depend on a secret, in a job's second run. An empty one stands for no rows.
	Decoys map[string][]byte `msgpack:"decoys"`
}

// Answer returns the parts of a query's answer, as of the last round that was closed.
func (l *Ledger) Answer(side int, text string) *Answer {
	l.mu.RLock()
	defer l.mu.RUnlock()
	index, known := l.places[text]
	answer := &Answer{Surveyed: known && index < l.surveyed, ByNode: map[string][]byte{}, Uncompiled: map[string][]byte{}, Decoys: map[string][]byte{}}
	if !answer.Surveyed {
		return answer
	}
	parts := l.parts[side][index]
	// Of a node that is compiled with several sets of facts, the first that has a part counts.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(parts))) {
		a := l.sides[side][name]
		if a.known {
			answer.ByNode[a.Certname] = parts[name]
		} else {
			answer.Uncompiled[a.Certname] = parts[name]
		}
		if a.hasDecoy(index) {
			answer.Decoys[a.Certname] = a.DecoyParts[index]
		}
	}
	return answer
}

// Known returns the certnames of the nodes for which PuppetDB's rows no longer count.
func (l *Ledger) Known(side int) map[string]bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	known := map[string]bool{}
	for _, a := range l.sides[side] {
		if a.known {
			known[a.Certname] = true
		}
	}
	return known
}
