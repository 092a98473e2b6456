package value

import (
	"slices"

	"troupe/pkg/internal/budget"
)

// Clone returns v with a fresh identity for each array and hash in it, so that
// a change made in Ruby reaches no other holder. Storage that holds no further
// container is shared, not copied. The result is not frozen.
func Clone(v Value) Value { return clone(v, 0) }

func clone(v Value, depth int) Value {
	if model, _ := ModelOf(v); model != nil {
		return cloneOfModel(model, nil)
	}
	switch v := v.(type) {
	case *Array:
		if v.standing != ordinary {
			return cloneOfModel(v, nil)
		}
		budget.CheckNesting(depth)
		items := v.Items
		if slices.ContainsFunc(items, isContainer) {
			items = make([]Value, len(items))
			for i, item := range v.Items {
				items[i] = clone(item, depth+1)
			}
		}
		return &Array{Items: slices.Clip(items)}
	case *Hash:
		if v.standing != ordinary {
			return cloneOfModel(v, nil)
		}
		budget.CheckNesting(depth)
		entries := v.entries
		if slices.ContainsFunc(entries, func(entry Entry) bool { return isContainer(entry.Value) }) {
			entries = make([]Entry, len(entries))
			for i, entry := range v.entries {
				entries[i] = Entry{entry.Key, clone(entry.Value, depth+1)}
			}
		}
		return &Hash{entries: entries, index: v.index}
	case *Sensitive:
		if isContainer(v.Value) {
			return &Sensitive{clone(v.Value, depth+1)}
		}
	}
	return v
}

func isContainer(v Value) bool {
	switch v.(type) {
	case *Array, *Hash, *Sensitive:
		return true
	}
	return false
}

// Freeze marks every array and hash in v as frozen. The caller must own them.
func Freeze(v Value) {
	switch v := v.(type) {
	case *Array:
		if !v.Frozen {
			v.from.detach()
			v.Frozen = true
			for _, item := range v.Items {
				Freeze(item)
			}
		}
	case *Hash:
		if !v.Frozen {
			v.from.detach()
			v.Frozen = true
			for _, entry := range v.Entries() {
				Freeze(entry.Value)
			}
		}
	}
}
