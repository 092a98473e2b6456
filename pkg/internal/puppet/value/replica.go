package value

import (
	"slices"

	"troupe/pkg/internal/budget"
)

// Replica is Clone where Ruby must see no difference at all: what is frozen stays so, and a
// collection that is held twice stays one. It looks only into the values of arrays and hashes.
func Replica(v Value) Value { return replicas{}.of(v, 0) }

type replicas map[Value]Value

func (made replicas) of(v Value, depth int) Value {
	if !isContainer(v) {
		return v
	}
	if known := made[v]; known != nil {
		return known
	}
	budget.CheckNesting(depth)
	replica := v
	switch v := v.(type) {
	case *Array:
		array := &Array{Items: slices.Clip(v.Items), Frozen: v.Frozen}
		if slices.ContainsFunc(v.Items, isContainer) {
			array.Items = make([]Value, len(v.Items))
			for i, item := range v.Items {
				array.Items[i] = made.of(item, depth+1)
			}
		}
		replica = array
	case *Hash:
		hash := &Hash{entries: v.entries, index: v.index, Frozen: v.Frozen, HasDefault: v.HasDefault}
		if slices.ContainsFunc(v.entries, func(entry Entry) bool { return isContainer(entry.Value) }) {
			hash.entries = make([]Entry, len(v.entries))
			for i, entry := range v.entries {
				hash.entries[i] = Entry{entry.Key, made.of(entry.Value, depth+1)}
			}
		}
		replica = hash
	}
	made[v] = replica
	return replica
}
