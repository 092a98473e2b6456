package eval

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// index narrows down which of a table's resources can match a query on one
// attribute, so that many collectors do not each look at every resource. It may
// list too many, never too few. It lasts one round, or until the attribute changes.
type index struct {
	byText map[string][]int // positions in the table, by value in lower case
	byTag  map[tagID][]int
	others []int // whose value is no text, and may be a pattern
}

// fewCollectors is how many collectors may scan a table before an index pays.
const fewCollectors = 4

// candidates returns the positions that may match, in order. It reports false if all may.
func (t *table) candidates(q *query) ([]int, bool) {
	if q == nil || t.collectors <= fewCollectors {
		return nil, false
	}
	switch q.op {
	case syntax.And:
		if positions, narrowed := t.candidates(q.left); narrowed {
			return positions, true
		}
		return t.candidates(q.right)
	case syntax.Or:
		left, leftNarrowed := t.candidates(q.left)
		right, rightNarrowed := t.candidates(q.right)
		return union(left, right), leftNarrowed && rightNarrowed
	case syntax.Equal:
		if len(q.tags) == 1 {
			return t.index("tag").byTag[q.tags[0]], true
		}
		if text, ok := q.value.(value.String); ok && q.tags == nil {
			found := t.index(q.attribute)
			return union(found.byText[strings.ToLower(string(text))], found.others), true
		}
	}
	return nil, false
}

func union(a, b []int) []int {
	if len(b) == 0 {
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return both
}

func (t *table) index(attribute string) *index {
	if known := t.indexes[attribute]; known != nil {
		return known
	}
	built := &index{byText: map[string][]int{}, byTag: map[tagID][]int{}}
	for position, r := range t.resources {
		if attribute == "tag" {
			built.addTags(r, position)
		} else {
			built.add(r.Param(attribute), position)
		}
	}
	if t.indexes == nil {
		t.indexes = map[string]*index{}
	}
	t.indexes[attribute] = built
	return built
}

func (x *index) add(v value.Value, position int) {
	switch v := v.(type) {
	case nil, value.UndefValue, value.Bool, value.Int:
	case value.String:
		text := strings.ToLower(string(v))
		x.byText[text] = append(x.byText[text], position)
	case *value.Array:
		for _, item := range v.Items {
			if item.Kind() == value.KindArray {
				continue // no text equals an array
			}
			x.add(item, position)
		}
	default:
		x.others = append(x.others, position)
	}
}

func (x *index) addTags(r *resource, position int) {
	for {
		for _, id := range r.tags {
			if !r.c.tags.known[id].queried {
				continue
			}
			if listed := x.byTag[id]; len(listed) == 0 || listed[len(listed)-1] != position {
				x.byTag[id] = append(listed, position)
			}
		}
		if r.scope == nil || r.scope.resource == r {
			return
		}
		r = r.scope.resource
	}
}

// forgetIndexes drops the indexes that a change of some attributes has outdated.
func (c *compile) forgetIndexes(t *table, changed []param) {
	for _, p := range changed {
		delete(t.indexes, p.name)
		// A defined resource's tags count for all that it contains.
		if p.name == "tag" {
			for _, other := range c.tables {
				delete(other.indexes, "tag")
			}
		}
	}
}
