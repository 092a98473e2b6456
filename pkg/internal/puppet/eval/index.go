package eval

import (
	"math/bits"
	"slices"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// index narrows down which of a table's resources can match a query on one
// attribute, so that many collectors do not each look at every resource. It may
// list too many, never too few. It lasts one round, or until the attribute changes.
type index struct {
	attribute attr
	fresh     bool
	latest    []int32 // by the low bits of a key, an entry from 1
	entries   []indexEntry
	others    []int32 // the positions whose value is no text, and may be a pattern
}

// indexEntry files a position in the table under a tag, or under a hash of a text.
type indexEntry struct {
	key               uint32
	position, earlier int32
}

// fewCollectors is how many collectors may scan a table before an index pays.
const fewCollectors = 4

// candidates appends the positions that may match, in no order. It reports false if all may.
func (t *table) candidates(found []int32, q *query) ([]int32, bool) {
	if q == nil || t.collectors <= fewCollectors {
		return found, false
	}
	switch q.op {
	case syntax.And:
		if more, narrowed := t.candidates(found, q.left); narrowed {
			return more, true
		}
		return t.candidates(found, q.right)
	case syntax.Or:
		if more, narrowed := t.candidates(found, q.left); narrowed {
			return t.candidates(more, q.right)
		}
	case syntax.Equal:
		if len(q.tags) == 1 {
			return t.index(tagAttr).appendFiled(found, uint32(q.tags[0])), true
		}
		if text, ok := q.value.(value.String); ok && q.tags == nil {
			x := t.index(q.attribute)
			return append(x.appendFiled(found, foldedHash(string(text))), x.others...), true
		}
	}
	return found, false
}

// foldedHash is the same for texts that Puppet takes for equal. It is FNV-1a over their ends.
func foldedHash(text string) uint32 {
	const enough = 256
	hash := uint32(2166136261)
	for i := max(0, len(text)-enough); i < len(text); i++ {
		hash = (hash ^ uint32(text[i]|0x20)) * 16777619
	}
	return hash ^ hash>>16
}

func (t *table) index(attribute attr) *index {
	at := slices.IndexFunc(t.indexes, func(x index) bool { return x.attribute == attribute })
	if at < 0 {
		// One that an earlier compile left lends its memory.
		at, t.indexes = len(t.indexes), slices.Grow(t.indexes, 1)[:len(t.indexes)+1]
		t.indexes[at].attribute, t.indexes[at].fresh = attribute, false
	}
	x := &t.indexes[at]
	if !x.fresh {
		x.build(t.resources)
	}
	return x
}

func (x *index) build(resources []*resource) {
	size := 2 << bits.Len(uint(len(resources)))
	x.fresh, x.entries, x.others, x.latest = true, x.entries[:0], x.others[:0], append(x.latest[:0], make([]int32, size)...)
	for position, r := range resources {
		if x.attribute == tagAttr {
			x.addTags(r, int32(position))
		} else {
			x.add(r.get(x.attribute), int32(position))
		}
	}
}

func (x *index) file(key uint32, position int32) {
	latest := &x.latest[key&uint32(len(x.latest)-1)]
	x.entries = append(x.entries, indexEntry{key, position, *latest})
	*latest = int32(len(x.entries))
}

func (x *index) appendFiled(found []int32, key uint32) []int32 {
	for at := x.latest[key&uint32(len(x.latest)-1)]; at > 0; at = x.entries[at-1].earlier {
		if entry := x.entries[at-1]; entry.key == key {
			found = append(found, entry.position)
		}
	}
	return found
}

func (x *index) add(v value.Value, position int32) {
	switch v := v.(type) {
	case nil, value.UndefValue, value.Bool, value.Int:
	case value.String:
		x.file(foldedHash(string(v)), position)
	case *value.Array:
		for _, item := range v.Items {
			if item.Kind() != value.KindArray { // no text equals an array
				x.add(item, position)
			}
		}
	default:
		x.others = append(x.others, position)
	}
}

func (x *index) addTags(r *resource, position int32) {
	for ; r != nil; r = r.declarer() {
		for _, id := range r.tags {
			if r.table.c.tags.known[id].queried {
				x.file(uint32(id), position)
			}
		}
	}
}

// forgetIndexes outdates all of a table's indexes.
func (t *table) forgetIndexes() {
	for i := range t.indexes {
		t.indexes[i].fresh = false
	}
}

func (t *table) forgetIndex(attribute attr) {
	for i := range t.indexes {
		t.indexes[i].fresh = t.indexes[i].fresh && t.indexes[i].attribute != attribute
	}
}

// noteChanged outdates the indexes that rest on some attributes.
func (c *compile) noteChanged(t *table, changed []param) {
	for _, p := range changed {
		t.forgetIndex(p.name)
		// A defined resource's tags count for all that it contains.
		if p.name == tagAttr {
			for _, other := range c.tables {
				other.forgetIndex(tagAttr)
			}
		}
	}
}
