package plugin

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// maxElements bounds an answer or result that is kept: a larger one costs about as
// much to compare as to use. It also ends a walk through a value that holds itself.
const maxElements = 400

// copier copies plain data for keeping, so that nothing of a node's memory is held.
type copier struct {
	texts  *sharedTexts
	types  bool // a data type may be kept, by its address
	size   int
	shared int  // bytes that texts has gained, whatever becomes of the copies
	failed bool // a value was too large, or not plain data
}

func (c *copier) of(v value.Value) value.Value {
	left := maxElements
	return c.copy(v, &left)
}

// ofAnswer is of for a value that is only compared, and never handed to another compile.
func (c *copier) ofAnswer(v value.Value) value.Value {
	c.types = true
	defer func() { c.types = false }()
	return c.of(v)
}

// sharedTexts holds one copy of each short string in the trees, which keeps the common ones in the cache.
type sharedTexts = source.Table[value.String, value.Value]

func (c *copier) text(v value.String) value.Value {
	const short = 64
	if len(v) > short || v.IsBytes() {
		c.size += len(v)
		return v.Derived(strings.Clone(string(v)))
	}
	kept, found := c.texts.Load(v)
	if !found {
		v = value.String(strings.Clone(string(v)))
		kept = c.texts.LoadOrStore(v, v)
		c.shared += 2 * short
	}
	return kept
}

func (c *copier) copy(v value.Value, left *int) value.Value {
	const valueSize = 32
	c.size += valueSize
	if *left--; *left < 0 || c.failed {
		c.failed = true
		return nil
	}
	switch v := v.(type) {
	case nil, value.UndefValue, value.DefaultValue, value.Bool, value.Int, value.Float:
	case value.String:
		return c.text(v)
	case *value.Ref:
		copied := *v
		copied.Type, copied.Title = strings.Clone(v.Type), strings.Clone(v.Title)
		c.size += len(v.Type) + len(v.Title)
		return &copied
	case value.Type:
		c.failed = !c.types
	case *value.Array:
		copied := &value.Array{Frozen: v.Frozen, Items: make([]value.Value, 0, min(len(v.Items), *left))}
		for i := 0; i < len(v.Items) && !c.failed; i++ {
			copied.Items = append(copied.Items, c.copy(v.Items[i], left))
		}
		return copied
	case *value.Hash:
		c.failed = v.HasDefault
		entries := make([]value.Entry, 0, min(v.Len(), *left))
		for _, entry := range v.Entries() {
			c.failed = c.failed || entry.Key.Kind() > value.KindString
			if entries = append(entries, value.Entry{Key: c.copy(entry.Key, left), Value: c.copy(entry.Value, left)}); c.failed {
				return nil
			}
		}
		copied := value.HashOf(entries)
		copied.Frozen = v.Frozen
		return copied
	default:
		c.failed = c.failed || v != value.Value(opened)
	}
	return v
}

// identical reports whether Ruby could not tell v from kept, which a copier made.
func identical(kept, v value.Value) bool {
	switch kept := kept.(type) {
	case value.String:
		v, ok := v.(value.String)
		return ok && kept == v && kept.IsBytes() == v.IsBytes()
	case *value.Ref:
		v, ok := v.(*value.Ref)
		return ok && *kept == *v
	case value.Float:
		v, ok := v.(value.Float)
		return ok && math.Float64bits(float64(kept)) == math.Float64bits(float64(v))
	case *value.Array:
		v, ok := v.(*value.Array)
		return ok && kept.Frozen == v.Frozen && slices.EqualFunc(kept.Items, v.Items, identical)
	case *value.Hash:
		v, ok := v.(*value.Hash)
		return ok && kept.Frozen == v.Frozen && !v.HasDefault && slices.EqualFunc(kept.Entries(), v.Entries(), func(a, b value.Entry) bool {
			return identical(a.Key, b.Key) && identical(a.Value, b.Value)
		})
	}
	return kept == v
}

var digestSeed = maphash.MakeSeed()

// digest is the same for values that are identical.
func digest(v value.Value) uint64 {
	left := maxElements
	return digestSome(v, &left)
}

func digestSome(v value.Value, left *int) (code uint64) {
	const prime = 0x9e3779b97f4a7c15
	*left--
	switch v := v.(type) {
	case nil:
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
			code = (code+1)*prime + digestSome(v.Entries()[i].Value, left)
		}
	default:
		return uint64(v.Kind())
	}
	return code
}

// isFresh reports whether a copy of result would serve as well. That is not so if
// it holds a collection of the caller's, or one collection twice.
func (s *session) isFresh(result value.Value) bool {
	var seen []value.Value
	var fresh func(v value.Value) bool
	first := func(v value.Value, frozen bool) bool {
		if frozen || len(seen) == maxElements || s.known(v) != nil || slices.Contains(seen, v) {
			return false
		}
		seen = append(seen, v)
		return true
	}
	fresh = func(v value.Value) bool {
		switch v := v.(type) {
		case *value.Array:
			return first(v, v.Frozen) && !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !fresh(item) })
		case *value.Hash:
			return first(v, v.Frozen) && !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !fresh(e.Value) })
		}
		return true
	}
	return fresh(result)
}
