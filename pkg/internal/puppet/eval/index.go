package eval

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// index narrows down which of a table's resources can match a query on one
// attribute, so that many collectors do not each look at every resource. It may
// list too many, never too few. It lasts one round.
type index struct {
	attribute attr
	fresh     bool
	covered   int     // how many of the table's resources it has
	latest    []int32 // by the low bits of a key, an entry from 1
	entries   []indexEntry
	others    []int32 // the positions whose value is no text or integer, and may be a pattern
}

// indexEntry files a position in the table under a tag, or under the key of a value.
type indexEntry struct {
	key               uint32
	position, earlier int32
	count             int32 // of this entry and the earlier ones
}

// fewCollectors is how many collectors may scan a table before an index pays.
const fewCollectors = 4

// candidates appends the positions that may match, in no order. It reports false if all may.
func (t *table) candidates(found []int32, q *query) ([]int32, bool) {
	if q == nil || t.collectors <= fewCollectors || t.estimate(q) >= len(t.resources) {
		return found, false
	}
	return t.appendCandidates(found, q), true
}

// estimate is at least the number of candidates, and at least the size of the table if no index helps.
func (t *table) estimate(q *query) int {
	switch q.op {
	case syntax.And:
		return min(t.estimate(q.left), t.estimate(q.right))
	case syntax.Or:
		return t.estimate(q.left) + t.estimate(q.right)
	}
	key, indexed := q.key()
	if !indexed {
		return len(t.resources)
	}
	x := t.index(q.attribute)
	return int(x.countAt(*x.bucket(key))) + len(x.others)
}

func (t *table) appendCandidates(found []int32, q *query) []int32 {
	switch {
	case q.op == syntax.Or:
		return t.appendCandidates(t.appendCandidates(found, q.left), q.right)
	case q.op == syntax.And && t.estimate(q.left) <= t.estimate(q.right):
		return t.appendCandidates(found, q.left)
	case q.op == syntax.And:
		return t.appendCandidates(found, q.right)
	}
	key, _ := q.key()
	x := t.index(q.attribute)
	return append(x.appendFiled(found, key), x.others...)
}

// key returns what the matches of a comparison are filed under, if they are.
func (q *query) key() (key uint32, indexed bool) {
	switch {
	case q.op != syntax.Equal:
		return 0, false
	case len(q.tags) == 1:
		return uint32(q.tags[0]), true
	case q.tags != nil, q.attribute == titleAttr && q.value.Kind() == value.KindInt: // a numbered title is filed as its text
		return 0, false
	}
	return indexKey(q.value)
}

func indexKey(v value.Value) (key uint32, indexed bool) {
	switch v := v.(type) {
	case value.String:
		return foldedHash(string(v)), true
	case value.Int:
		return uint32(maphash.Comparable(nameSeed, v)), true
	}
	return 0, false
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
	if !x.fresh || len(t.resources) > len(x.latest) {
		size := 2 << bits.Len(uint(len(t.resources)))
		x.fresh, x.covered, x.entries, x.others, x.latest = true, 0, x.entries[:0], x.others[:0], append(x.latest[:0], make([]int32, size)...)
	}
	for ; x.covered < len(t.resources); x.covered++ {
		x.addResource(t.resources[x.covered], int32(x.covered))
	}
	return x
}

func (x *index) addResource(r *resource, position int32) {
	if x.attribute == tagAttr {
		x.addTags(r, position)
	} else {
		x.add(r.get(x.attribute), position)
	}
}

func (x *index) bucket(key uint32) *int32 { return &x.latest[key&uint32(len(x.latest)-1)] }

func (x *index) countAt(entry int32) int32 {
	if entry == 0 {
		return 0
	}
	return x.entries[entry-1].count
}

func (x *index) file(key uint32, position int32) {
	latest := x.bucket(key)
	x.entries = append(x.entries, indexEntry{key, position, *latest, x.countAt(*latest) + 1})
	*latest = int32(len(x.entries))
}

func (x *index) appendFiled(found []int32, key uint32) []int32 {
	for at := *x.bucket(key); at > 0; at = x.entries[at-1].earlier {
		if entry := x.entries[at-1]; entry.key == key {
			found = append(found, entry.position)
		}
	}
	return found
}

func (x *index) add(v value.Value, position int32) {
	switch v := v.(type) {
	case nil, value.UndefValue, value.Bool:
	case value.String, value.Int:
		key, _ := indexKey(v)
		x.file(key, position)
	case *value.Array:
		for _, item := range v.Items {
			if item.Kind() != value.KindArray { // no text or integer equals an array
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

// noteChanged files the resource at a position again, for some attributes.
func (c *compile) noteChanged(t *table, position int32, changed []param) {
	r := t.resources[position]
	for i := range t.indexes {
		if x := &t.indexes[i]; x.fresh && findParam(changed, x.attribute) != nil {
			x.addResource(r, position)
			x.fresh = len(x.entries)+len(x.others) <= mostRefiled*len(x.latest)
		}
	}
	// A defined resource's tags count for all that it contains.
	if r.evaluated && findParam(changed, tagAttr) != nil {
		for _, other := range c.tables {
			other.forgetIndex(tagAttr)
		}
	}
}

// mostRefiled bounds the outdated entries of an index, for each of its buckets.
const mostRefiled = 8
