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
	ids   map[string]tagID
	names []string
	// expansions holds, for a tag that is known to be valid, itself and its segments.
	expansions []tagSet
	stamps     []uint32 // for merging in linear time
	stamp      uint32
}

func (t *tagTable) intern(name string) tagID {
	id, known := t.ids[name]
	if !known {
		id = tagID(len(t.names))
		t.ids[name] = id
		t.names, t.expansions, t.stamps = append(t.names, name), append(t.expansions, nil), append(t.stamps, 0)
	}
	return id
}

// add adds a valid tag in lower case and, if it is qualified, each of its segments.
func (t *tagTable) add(set tagSet, name string) tagSet {
	id := t.intern(name)
	if slices.Contains(set, id) {
		return set
	}
	set = append(set, id)
	if t.expansions[id] == nil && strings.Contains(name, "::") {
		segments := strings.Split(name, "::")
		for len(segments) > 0 && segments[len(segments)-1] == "" {
			segments = segments[:len(segments)-1]
		}
		expansion := make(tagSet, len(segments))
		for i, segment := range segments {
			expansion[i] = t.intern(segment)
		}
		t.expansions[id] = expansion
	}
	for _, segment := range t.expansions[id] {
		if !slices.Contains(set, segment) {
			set = append(set, segment)
		}
	}
	return set
}

// addValue adds the tags that code gave, and fails for one that is not valid.
func (t *tagTable) addValue(set tagSet, tags value.Value) tagSet {
	var room [4]value.Value
	for _, tag := range value.AppendFlat(room[:0], tags) {
		if value.IsUndef(tag) {
			continue
		}
		name := strings.ToLower(value.RubyText(tag))
		if !validTag(name) {
			diag.Failf("%s is not a valid tag", describe(value.String(name)))
		}
		set = t.add(set, name)
	}
	return set
}

func (t *tagTable) merge(set, other tagSet) tagSet {
	t.stamp++
	for _, id := range set {
		t.stamps[id] = t.stamp
	}
	set = slices.Grow(set, len(other))
	for _, id := range other {
		if t.stamps[id] != t.stamp {
			set = append(set, id)
		}
	}
	return set
}

func (t *tagTable) texts(set tagSet) []string {
	texts := make([]string, len(set))
	for i, id := range set {
		texts[i] = t.names[id]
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
