package eval

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

// tagID is a tag's number within one compile.
type tagID int32

// tagSet only grows at its end, so a copy of the slice is a snapshot.
type tagSet []tagID

type tagTable struct {
	index    hashIndex
	known    []tagInfo
	packed   packer  // all tags, as a catalog has them
	segments []tagID // of all qualified tags
	catalog  tagSet  // the catalog's own tags
	stamp    uint32
	arena    arena[tagID]
	scratch  []byte
}

type tagInfo struct {
	start, text, end          uint32 // in packed
	firstSegment, lastSegment uint32 // in segments; both 0 until it is first added to a set
	stamp                     uint32 // for merging in linear time
	qualified, inCatalog      bool
	late                      bool // some resource has gained it after its evaluation began
	queried                   bool // by a collector
}

func (t *tagTable) reset() {
	t.index.reset()
	t.arena.reset()
	t.known, t.packed, t.segments, t.catalog, t.stamp = t.known[:0], t.packed[:0], t.segments[:0], t.catalog[:0], 0
}

func (t *tagTable) name(id tagID) []byte { return t.packed[t.known[id].text:t.known[id].end] }

// intern returns the number of a tag, which it takes in lower case.
func (t *tagTable) intern(name string) tagID {
	t.scratch = append(t.scratch[:0], name...)
	for i, c := range t.scratch {
		if c >= utf8.RuneSelf {
			return t.internLower([]byte(rubyfmt.Downcase(name)))
		} else if 'A' <= c && c <= 'Z' {
			t.scratch[i] = c | 0x20
		}
	}
	return t.internLower(t.scratch)
}

var separator = []byte("::")

func (t *tagTable) internLower(name []byte) tagID {
	return t.internHashed(name, uint32(maphash.Bytes(nameSeed, name)))
}

func (t *tagTable) internHashed(name []byte, hash uint32) tagID {
	if id := t.index.find(hash, func(id int32) bool { return bytes.Equal(t.name(tagID(id)), name) }); id >= 0 {
		return tagID(id)
	}
	start := len(t.packed)
	t.packed.textHeader(len(name))
	t.packed = append(t.packed, name...)
	t.index.add(hash)
	t.known = append(t.known, tagInfo{
		start: uint32(start), text: uint32(len(t.packed) - len(name)), end: uint32(len(t.packed)), qualified: bytes.Contains(name, separator),
	})
	return tagID(len(t.known) - 1)
}

// add adds a valid tag and, if it is qualified, each of its segments.
func (t *tagTable) add(set tagSet, name string) tagSet {
	id := t.intern(name)
	if slices.Contains(set, id) {
		return set
	}
	set = t.arena.append(set, id)
	if !t.known[id].qualified {
		return set
	}
	if t.known[id].lastSegment == 0 {
		t.split(id)
	}
	return t.merge(set, t.segments[t.known[id].firstSegment:t.known[id].lastSegment])
}

func (t *tagTable) split(id tagID) {
	first := len(t.segments)
	// As in Ruby's split, empty segments at the end do not count.
	for rest := t.name(id); bytes.Count(rest, separator)*2 < len(rest); {
		var segment []byte
		segment, rest, _ = bytes.Cut(rest, separator)
		if inner := t.internLower(segment); !slices.Contains(t.segments[first:], inner) {
			t.segments = append(t.segments, inner)
		}
	}
	t.known[id].firstSegment, t.known[id].lastSegment = uint32(first), uint32(len(t.segments))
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

// splatted is Ruby's * on the value of the parameter tag. A reference stands for its parameters, and has none.
func splatted(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Ref:
		return value.Undef
	case *value.Hash:
		parts := value.NewArray()
		for _, entry := range v.Entries() {
			parts.Items = append(parts.Items, entry.Key, entry.Value)
		}
		return parts
	}
	return v
}

func (t *tagTable) addText(set tagSet, tag string) tagSet {
	if !validTag(rubyfmt.Downcase(tag)) { // unlike a title, which Puppet judges as it is written
		diag.Failf("%s is not a valid tag", describe(value.String(tag)))
	}
	return t.add(set, tag)
}

func (t *tagTable) addToCatalog(set tagSet) {
	for _, id := range set {
		if !t.known[id].inCatalog {
			t.known[id].inCatalog, t.catalog = true, append(t.catalog, id)
		}
	}
}

func (t *tagTable) merge(set, other tagSet) tagSet {
	if len(set) == 0 || len(other) == 0 {
		return append(t.arena.grow(set, len(other)), other...)
	}
	return t.appendNew(t.arena.grow(set, len(other)), other)
}

// appendNew appends those of other that set lacks.
func (t *tagTable) appendNew(set, other tagSet) tagSet {
	const few = 8 // searching so few costs less than marking them
	if own := set; len(own) <= few {
		for _, id := range other {
			if !slices.Contains(own, id) {
				set = append(set, id)
			}
		}
		return set
	}
	t.stamp++
	for _, id := range set {
		t.known[id].stamp = t.stamp
	}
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
		texts[i] = string(t.name(id))
	}
	return texts
}

// pack writes a set as an array. Nearly all tags are short, and a copy of fixed size needs no call.
func (t *tagTable) pack(out *packer, set tagSet) {
	const block = 32
	out.array(len(set))
	t.packed = slices.Grow(t.packed, block)
	to, from := *out, t.packed[:len(t.packed)+block]
	for _, id := range set {
		start, size := int(t.known[id].start), int(t.known[id].end-t.known[id].start)
		if size > block || cap(to)-len(to) < block {
			to = append(to, from[start:start+size]...)
			continue
		}
		*(*[block]byte)(to[len(to) : len(to)+block]) = [block]byte(from[start:])
		to = to[:len(to)+size]
	}
	*out = to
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
