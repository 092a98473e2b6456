package types

import (
	"hash/maphash"
	"sync/atomic"
	"weak"

	"troupe/pkg/internal/puppet/value"
)

// Code checks one large value of Hiera's against one type again and again, as in a defined type's lookup.
// Neither a model nor a type ever changes, so the latest matches are remembered for all compiles.

// worthRemembering is the least number of elements.
const worthRemembering = 64

// match keeps nothing alive, as it may outlast its environment.
type match struct {
	of    weak.Pointer[dataType]
	array weak.Pointer[value.Array]
	hash  weak.Pointer[value.Hash]
}

var (
	matches   [256]atomic.Pointer[match]
	matchSeed = maphash.MakeSeed()
)

// hasLarge is hasElements, done once for all the clones of a model.
func (t *dataType) hasLarge(collection value.Value, depth int) bool {
	model := collection
	if !value.IsModel(model) {
		model, _ = value.ModelOf(collection)
	}
	if model == nil {
		return t.hasElements(collection, depth)
	}
	array, _ := model.(*value.Array)
	hash, _ := model.(*value.Hash)
	sought := match{weak.Make(t), weak.Make(array), weak.Make(hash)}
	slot := &matches[maphash.Comparable(matchSeed, sought)%uint64(len(matches))]
	if known := slot.Load(); known != nil && *known == sought {
		return true
	}
	if !t.hasElements(model, depth) {
		return false
	}
	slot.Store(new(sought))
	return true
}

func (t *dataType) hasElements(collection value.Value, depth int) bool {
	if array, ok := collection.(*value.Array); ok {
		return t.hasItems(array.Items, depth)
	}
	return t.hasEntries(collection.(*value.Hash).Content(), depth)
}
