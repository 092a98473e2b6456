package reuse

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"unsafe"

	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Opened is the answer that stands for a hash of which only the keys that are read later count.
var Opened value.Value = &value.Opaque{}

// Copier copies plain data for keeping, so that nothing of a node's memory is held.
type Copier struct {
	store         *Store
	answer        bool                        // it is only compared, so a data type may be kept by its address
	copied        map[value.Value]value.Value // if set, a collection that is held twice is copied once
	twins, frozen bool                        // it has met such a collection
	size          int
	shared        int  // bytes that the store's texts have gained, whatever becomes of the copies
	failed        bool // a value was too large, or not plain data
}

// Value returns a copy of v, which is of no use if the record is dropped for it.
func (c *Copier) Value(v value.Value) value.Value {
	left := c.store.MaxElements
	copied := c.copy(v, &left)
	if c.failed || c.answer {
		return copied
	}
	return value.Settle(copied)
}

// Model returns a copy of v that compiles may share, or else nil.
func (s *Store) Model(files *source.Reader, v value.Value) *value.Model {
	if s.Full() {
		return nil
	}
	copies := &Copier{store: s, copied: map[value.Value]value.Value{}}
	left := s.MaxElements
	root := copies.copy(v, &left)
	s.Grow(files, copies.shared)
	if copies.failed || copies.frozen {
		return nil
	}
	model := value.NewModel(root, len(copies.copied), copies.twins)
	if model != nil {
		s.Grow(files, copies.size)
	}
	return model
}

// String returns a copy of text.
func (c *Copier) String(text string) string { return string(c.text(value.String(text)).(value.String)) }

// Count adds to the size of the record.
func (c *Copier) Count(bytes int) { c.size += bytes }

// Fail drops the record.
func (c *Copier) Fail() { c.failed = true }

// Failed reports whether a copy has.
func (c *Copier) Failed() bool { return c.failed }

// Size estimates the bytes of the copies, without the strings that the store shares.
func (c *Copier) Size() int { return c.size }

// Discard counts the strings that the store has gained, whatever becomes of the copies.
func (c *Copier) Discard(files *source.Reader) { c.store.Grow(files, c.shared) }

// Answer is Value for one that is only compared, and never handed to another compile.
func (c *Copier) Answer(v value.Value) value.Value {
	c.answer = true
	defer func() { c.answer = false }()
	return c.Value(v)
}

func (c *Copier) text(v value.String) value.Value {
	const longestShared = 64 << 10
	if len(v) > longestShared || v.IsBytes() {
		c.size += len(v)
		return v.Derived(strings.Clone(string(v)))
	}
	kept, isNew := c.store.Texts.Text(v)
	if isNew {
		const entrySize = 96
		c.shared += entrySize + len(v)
	}
	return kept
}

// pinned is an answer too large to compare, so only a clone of its model is identical.
type pinned struct{ model value.Value }

func (*pinned) Kind() value.Kind { return value.KindOpaque }

// comparedWhole is how many elements a model may have without being pinned.
const comparedWhole = 400

// Fits reports whether v has at most so many elements, and none that cannot be compared. A clone of a model counts as one.
func Fits(v value.Value, most int) bool { return fits(v, &most) }

func fits(v value.Value, left *int) bool {
	*left--
	if model, _ := value.ModelOf(v); model != nil || *left < 0 {
		return *left >= 0
	}
	switch v := v.(type) {
	case value.Rich:
		return false
	case *value.Array:
		return !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !fits(item, left) })
	case *value.Hash:
		return !slices.ContainsFunc(v.Entries(), func(entry value.Entry) bool { return !fits(entry.Value, left) })
	}
	return true
}

func (c *Copier) copy(v value.Value, left *int) value.Value {
	if model, _ := value.ModelOf(v); model != nil && c.copied == nil {
		if c.answer && !Fits(model, comparedWhole) {
			return &pinned{model}
		}
		return model
	}
	if c.copied == nil || v.Kind() != value.KindArray && v.Kind() != value.KindHash {
		return c.copyAnew(v, left)
	}
	if c.copied[v] == nil {
		c.copied[v] = c.copyAnew(v, left)
	} else {
		c.twins = true
	}
	return c.copied[v]
}

func (c *Copier) copyAnew(v value.Value, left *int) value.Value {
	*left--
	if *left < 0 || c.failed {
		c.failed = true
		return nil
	}
	switch v := v.(type) {
	case nil, value.UndefValue, value.DefaultValue, value.Bool, value.Int, value.Float, *value.Regexp, *pinned:
	case value.String:
		return c.text(v)
	case *value.Ref:
		copied := *v
		copied.Type, copied.Title = c.String(v.Type), c.String(v.Title)
		c.size += int(unsafe.Sizeof(copied))
		return &copied
	case value.Type:
		c.failed = !c.answer
	case *value.Array:
		c.size += int(unsafe.Sizeof(*v) + unsafe.Sizeof(v.Items[0])*uintptr(len(v.Items)))
		c.frozen = c.frozen || v.Frozen
		copied := &value.Array{Frozen: v.Frozen, Items: make([]value.Value, 0, min(len(v.Items), *left))}
		for i := 0; i < len(v.Items) && !c.failed; i++ {
			copied.Items = append(copied.Items, c.copy(v.Items[i], left))
		}
		return copied
	case *value.Hash:
		c.failed, c.frozen = v.HasDefault, c.frozen || v.Frozen
		c.size += int(unsafe.Sizeof(*v) + unsafe.Sizeof(value.Entry{})*uintptr(v.Len()))
		entries := make([]value.Entry, 0, min(v.Len(), *left))
		for _, entry := range v.Entries() {
			c.failed = c.failed || entry.Key.Kind() > value.KindString
			entries = append(entries, value.Entry{Key: c.copy(entry.Key, left), Value: c.copy(entry.Value, left)})
			if c.failed {
				return nil
			}
		}
		copied := value.HashOf(entries)
		copied.Frozen = v.Frozen
		return copied
	default:
		c.failed = c.failed || v != Opened
	}
	return v
}

// Identical reports whether no code could tell the content of v from that of kept, which a Copier made.
func Identical(kept, v value.Value) bool {
	// Most are the very same value, and this sees so without reading it.
	type words [2]unsafe.Pointer
	return *(*words)(unsafe.Pointer(&kept)) == *(*words)(unsafe.Pointer(&v)) || identical(kept, v)
}

func identical(kept, v value.Value) bool {
	switch kept := kept.(type) {
	case value.String:
		v, ok := v.(value.String)
		return ok && kept == v && kept.IsBytes() == v.IsBytes()
	case *value.Ref:
		v, ok := v.(*value.Ref)
		return ok && *kept == *v
	case *value.Regexp:
		v, ok := v.(*value.Regexp)
		return ok && kept.Source() == v.Source() && kept.Flags() == v.Flags()
	case value.Float:
		v, ok := v.(value.Float)
		return ok && math.Float64bits(float64(kept)) == math.Float64bits(float64(v))
	case *value.Array:
		v, ok := v.(*value.Array)
		return ok && (isCloneOf(kept, v) || kept.Frozen == v.Frozen && slices.EqualFunc(kept.Items, v.Items, Identical))
	case *pinned:
		other, isPinned := v.(*pinned)
		return isCloneOf(kept.model, v) || isPinned && other.model == kept.model
	case *value.Hash:
		v, ok := v.(*value.Hash)
		return ok && (isCloneOf(kept, v) || kept.Frozen == v.Frozen && !v.HasDefault && slices.EqualFunc(kept.Content(), v.Content(), identicalEntries))
	}
	return kept == v
}

func identicalEntries(kept, entry value.Entry) bool {
	return Identical(kept.Key, entry.Key) && Identical(kept.Value, entry.Value)
}

func isCloneOf(kept, v value.Value) bool {
	model, _ := value.ModelOf(v)
	return model == kept
}

var digestSeed = maphash.MakeSeed()

// digest is the same for values that are identical.
func digest(v value.Value) uint64 {
	left := 400 // the rest is left to Identical
	return digestSome(v, &left)
}

func digestSome(v value.Value, left *int) (code uint64) {
	const prime = 0x9e3779b97f4a7c15
	*left--
	switch v := v.(type) {
	case nil:
	case *pinned:
		*left++
		return digestSome(v.model, left)
	case value.String:
		return maphash.String(digestSeed, string(v))
	case *value.Ref:
		return maphash.String(digestSeed, v.Title)
	case value.Int:
		return uint64(v)
	case *value.Array:
		for i := 0; i < len(v.Items) && *left > 0; i++ {
			code = (code+1)*prime + digestSome(v.Items[i], left)
		}
	case *value.Hash:
		for i := 0; i < v.Len() && *left > 0; i++ {
			code = (code+1)*prime + digestSome(v.Content()[i].Value, left)
		}
	default:
		return uint64(v.Kind())
	}
	return code
}
