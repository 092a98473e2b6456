package eval

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// tagID is a tag's number within one compile.
type tagID int32

// tagSet only grows at its end, so a copy of the slice is a snapshot.
type tagSet []tagID

type tagTable struct {
	ids     map[string]tagID
	known   []tagInfo
	catalog tagSet // the catalog's own tags
	stamp   uint32
	arena   arena[tagID]
	scratch []byte
}

type tagInfo struct {
	name      string
	segments  tagSet // of a qualified tag
	stamp     uint32 // for merging in linear time
	inCatalog bool
	queried   bool // by a collector
}

func (t *tagTable) reset() {
	clear(t.ids)
	clear(t.known)
	t.known, t.catalog, t.stamp = t.known[:0], t.catalog[:0], 0
	t.arena.reset()
}

func (t *tagTable) intern(name string) tagID {
	id, known := t.ids[name]
	if !known {
		id = tagID(len(t.known))
		t.ids[name], t.known = id, append(t.known, tagInfo{name: name})
	}
	return id
}

// lower is strings.ToLower, without a new string for a tag that is known.
func (t *tagTable) lower(name string) string {
	t.scratch = append(t.scratch[:0], name...)
	changed := false
	for i, c := range t.scratch {
		if c >= utf8.RuneSelf {
			return strings.ToLower(name)
		} else if 'A' <= c && c <= 'Z' {
			t.scratch[i], changed = c|0x20, true
		}
	}
	if !changed {
		return name
	}
	if id, known := t.ids[string(t.scratch)]; known {
		return t.known[id].name
	}
	return string(t.scratch)
}

// add adds a valid tag in lower case and, if it is qualified, each of its segments.
func (t *tagTable) add(set tagSet, name string) tagSet {
	id := t.intern(name)
	if slices.Contains(set, id) {
		return set
	}
	if t.known[id].segments == nil && strings.Contains(name, "::") {
		var segments tagSet
		// As in Ruby's split, empty segments at the end do not count.
		for rest := name; strings.Count(rest, "::")*2 < len(rest); {
			var segment string
			segment, rest, _ = strings.Cut(rest, "::")
			if inner := t.intern(segment); !slices.Contains(segments, inner) {
				segments = t.arena.append(segments, inner)
			}
		}
		t.known[id].segments = segments
	}
	return t.merge(t.arena.append(set, id), t.known[id].segments)
}

// addValue adds the tags that code gave, and fails for one that is not valid.
func (t *tagTable) addValue(set tagSet, tags value.Value) tagSet {
	var room [4]value.Value
	for _, tag := range value.AppendFlat(room[:0], tags) {
		if !value.IsUndef(tag) {
			set = t.addText(set, value.RubyText(tag))
		}
	}
	return set
}

func (t *tagTable) addText(set tagSet, tag string) tagSet {
	if !validTag(tag) {
		diag.Failf("%s is not a valid tag", describe(value.String(tag)))
	}
	return t.add(set, t.lower(tag))
}

func (t *tagTable) addToCatalog(set tagSet) {
	for _, id := range set {
		if !t.known[id].inCatalog {
			t.known[id].inCatalog, t.catalog = true, append(t.catalog, id)
		}
	}
}

func (t *tagTable) merge(set, other tagSet) tagSet {
	if len(other) == 0 {
		return set
	}
	t.stamp++
	for _, id := range set {
		t.known[id].stamp = t.stamp
	}
	set = t.arena.grow(set, len(other))
	for _, id := range other {
		if t.known[id].stamp != t.stamp {
			set = append(set, id)
		}
	}
	return set
}

func (t *tagTable) texts(set tagSet) []string {
	texts := make([]string, len(set))
	for i, id := range set {
		texts[i] = t.known[id].name
	}
	return texts
}

func validTag(name string) bool {
	name = strings.TrimSuffix(name, "\n")
	for i, r := range name {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '_':
		case r == ':' || r == '.' || r == '-':
			if i == 0 {
				return false
			}
		case r < utf8.RuneSelf || !unicode.In(r, unicode.Letter, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic):
			return false
		}
	}
	return name != ""
}
