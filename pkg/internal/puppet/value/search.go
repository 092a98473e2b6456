package value

import (
	"slices"
	"unsafe"
)

// Without returns the items that are not RubyEqual to one of removed.
func Without(items, removed []Value, tick func()) []Value {
	rivals := func(Value) []Value { return removed }
	if min(len(items), len(removed)) > smallHash && !slices.ContainsFunc(removed, defiesHashing) && !slices.ContainsFunc(items, defiesHashing) {
		byCode := make(map[uint64][]Value, len(removed))
		for _, v := range removed {
			code := hashCode(v, 0)
			byCode[code] = append(byCode[code], v)
		}
		rivals = func(item Value) []Value { return byCode[hashCode(item, 0)] }
	}
	return slices.Clip(slices.DeleteFunc(slices.Clone(items), func(item Value) bool {
		tick()
		return slices.ContainsFunc(rivals(item), func(other Value) bool { return RubyEqual(item, other) })
	}))
}

// defiesHashing finds a time, which may equal a number, and a bare type, whose comparison declines.
func defiesHashing(v Value) bool { return holdsOddity(v, 0) }

func holdsOddity(v Value, depth int) bool {
	switch v := v.(type) {
	case *Array:
		return depth < hashDepth && slices.ContainsFunc(v.Items, func(item Value) bool { return holdsOddity(item, depth+1) })
	case *Hash:
		return depth < hashDepth && slices.ContainsFunc(v.entries, func(entry Entry) bool { return holdsOddity(entry.Value, depth+1) })
	case *Ref:
		return v.Plain && v.Title == ""
	case Rich:
		return isTime(v)
	}
	return false
}

// A Finder answers the operator "in" for long collections that one compile searches again and again.
// The zero value is ready.
type Finder struct{ searched recent[searched] }

// searched is some storage. Collections that start there agree as far as both go, so they share its index.
type searched struct {
	storage   unsafe.Pointer
	scans     int
	positions map[Value]int // the first of each folded member
	covered   int           // it ends at a member that is no string or integer, and may be a pattern
}

// scansPerIndex is about how many scans cost as much as making an index.
const scansPerIndex = 16

// Has reports whether an array has an element, or a hash a key, that is Equal to sought.
// Unless the answer is known, the caller must look for itself.
func (f *Finder) Has(collection, sought Value) (found, known bool) {
	switch whole := collection.(type) {
	case *Array:
		if len(whole.Items) >= longList {
			return f.has(unsafe.Pointer(&whole.Items[0]), len(whole.Items), func(i int) Value { return whole.Items[i] }, sought)
		}
	case *Hash:
		if whole.Len() >= longList {
			return f.has(unsafe.Pointer(&whole.entries[0]), whole.Len(), func(i int) Value { return whole.entries[i].Key }, sought)
		}
	}
	return false, false
}

func (f *Finder) has(storage unsafe.Pointer, size int, member func(int) Value, sought Value) (found, known bool) {
	if sought = folded(sought); sought == nil {
		return false, false
	}
	at := slices.IndexFunc(f.searched.slots[:], func(s searched) bool { return s.storage == storage })
	if at < 0 {
		f.searched.keep(searched{storage: storage}, size*int(unsafe.Sizeof(Entry{})))
		return false, false
	}
	s := &f.searched.slots[at]
	s.scans++
	if s.scans < scansPerIndex {
		return false, false
	}
	if s.positions == nil {
		s.positions = make(map[Value]int, size)
	}
	for ; s.covered < size; s.covered++ {
		key := folded(member(s.covered))
		if key == nil {
			return false, false
		}
		if _, repeated := s.positions[key]; !repeated {
			s.positions[key] = s.covered
		}
	}
	position, filed := s.positions[sought]
	return filed && position < size, true
}

// folded is the same for strings and for integers that are Equal, and nil for other values.
func folded(v Value) Value {
	switch text := v.(type) {
	case Int:
		return v
	case String:
		for i := range len(text) {
			if lower(text[i]) != text[i] {
				bytes := []byte(text)
				for ; i < len(bytes); i++ {
					bytes[i] = lower(bytes[i])
				}
				return String(bytes)
			}
		}
		return v
	}
	return nil
}
