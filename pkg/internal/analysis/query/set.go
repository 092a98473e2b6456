package query

import (
	"slices"
)

// key is a value that some row of a node has in a field, or a part of such a text.
type key struct {
	entity *entity
	field  *field
	text   string // a value's identity, or the part
	plain  string // the string itself, if it is one
	isPart bool
	// onlyType is that of the resource which has it, if the query says so.
	onlyType string
}

func keyOf(e *entity, f *field, value any) key {
	plain, _ := value.(string)
	return key{entity: e, field: f, text: identity(value), plain: plain}
}

// need is some keys, of which a node must have one.
type need []key

// equalTo returns the needs of a field that equals or contains a value.
func equalTo(e *entity, f *field, value any) []need {
	if rank(value) >= arrayRank {
		return nil
	}
	return []need{{keyOf(e, f, value)}}
}

// Set is queries that are put to every node. Where each node of a fleet has a query of its own, running
// them all on each would be quadratic. So a node's values say which few of them it may have rows for.
type Set struct {
	// Parameters are the only ones that the queries read, or nil if they may read any.
	Parameters []string

	queries []*Query
	always  []int
	probes  map[probeName]*probe
}

type probeName struct {
	entity   *entity
	onlyType string
	field    string
	isPart   bool
}

func (k key) probeName() probeName { return probeName{k.entity, k.onlyType, k.field.text, k.isPart} }

// probe finds queries by one field's values.
type probe struct {
	field   *field
	queries map[string][]int
	lengths []int // of the parts
}

// fewQueries cost less to run than to choose among.
const fewQueries = 32

// NewSet indexes each query by what the fewest others need.
func NewSet(queries []*Query) *Set {
	type keyName struct {
		probeName
		text string
	}
	set, uses := &Set{queries: queries, probes: map[probeName]*probe{}}, map[keyName]int{}
	set.Parameters = parametersOf(queries)
	for _, q := range queries {
		for _, s := range q.scans {
			for _, k := range slices.Concat(s.needs()...) {
				uses[keyName{k.probeName(), k.text}]++
			}
		}
	}
	cost := func(n need) (sum int) {
		for _, k := range n {
			sum += uses[keyName{k.probeName(), k.text}]
		}
		return sum
	}
	for i, q := range queries {
		for _, s := range q.scans {
			if needs := s.needs(); len(needs) > 0 && len(queries) > fewQueries {
				set.index(i, slices.MinFunc(needs, func(a, b need) int { return cost(a) - cost(b) }))
			} else {
				set.always = append(set.always, i)
			}
		}
	}
	return set
}

func parametersOf(queries []*Query) []string {
	names := []string{}
	for _, q := range queries {
		if q.readsAllParameters {
			return nil
		}
		names = append(names, q.parameters...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *selection) needs() (all []need) {
	for _, c := range s.filter {
		all = append(all, c.needs...)
	}
	return all
}

// narrowNeeds gives the keys of a selection's own rows its type. Those of its subqueries are of other rows.
func (s *selection) narrowNeeds() {
	for _, c := range s.filter {
		for i := 0; c.subqueries == nil && i < len(c.needs); i++ {
			for at := range c.needs[i] {
				c.needs[i][at].onlyType = s.onlyType
			}
		}
	}
}

func (s *Set) index(query int, keys need) {
	for _, k := range keys {
		p := s.probes[k.probeName()]
		if p == nil {
			p = &probe{field: k.field, queries: map[string][]int{}}
			s.probes[k.probeName()] = p
		}
		if p.queries[k.text] = append(p.queries[k.text], query); k.isPart && !slices.Contains(p.lengths, len(k.text)) {
			p.lengths = append(p.lengths, len(k.text))
		}
	}
}

// Filter is Query.Filter for each query, by its index. It leaves out those for which the node has no part.
func (s *Set) Filter(node *Node) (map[int][]byte, error) {
	chosen := slices.Clone(s.always)
	for name, p := range s.probes {
		found := map[string]bool{}
		for r := range name.entity.rowsOf(node, name.onlyType) {
			p.look(p.field.of(r), found)
		}
		for text := range found {
			chosen = append(chosen, p.queries[text]...)
		}
	}
	slices.Sort(chosen)
	parts := map[int][]byte{}
	for _, i := range slices.Compact(chosen) {
		part, err := s.queries[i].Filter(node)
		if err != nil {
			return nil, err
		}
		if part != nil {
			parts[i] = part
		}
	}
	return parts, nil
}

// look adds the keys that a value has.
func (p *probe) look(v any, found map[string]bool) {
	note := func(text string) {
		if p.queries[text] != nil {
			found[text] = true
		}
	}
	switch text, _ := v.(string); {
	case isAbsent(v):
	case p.lengths != nil:
		for _, length := range p.lengths {
			for start := 0; start+length <= len(text); start++ {
				note(text[start : start+length])
			}
		}
	case p.field.kind == tagsKind:
		for _, tag := range v.(list) {
			note(identity(tag))
		}
	default:
		note(identity(v))
	}
}
