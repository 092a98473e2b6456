package value

import (
	"slices"

	"troupe/pkg/internal/diag"
)

// Model is a settled value in which a collection may be held twice, as after a YAML alias. Ruby can tell that.
type Model struct {
	root        Value
	collections int // each counts once
	twins       bool
}

// NewModel takes over root, which is plain data. It gives nil if that is too large to walk, as twins can make a small value.
func NewModel(root Value, collections int, twins bool) *Model {
	if diag.Catch(func() { Bounded(root) }) != nil {
		return nil
	}
	return &Model{Settle(root), collections, twins}
}

// Replica is Clone where a collection that is held twice stays one.
func (m *Model) Replica() Value {
	if !m.twins {
		return Clone(m.root)
	}
	made, family := make(map[Value]Value, m.collections), &Family{}
	var replica func(model Value) Value
	replica = func(model Value) Value {
		if !isContainer(model) {
			return model
		}
		if made[model] != nil {
			return made[model]
		}
		switch model := model.(type) {
		case *Array:
			array := &Array{Items: make([]Value, len(model.Items)), from: descent[Array]{model, family}}
			for i, item := range model.Items {
				array.Items[i] = replica(item)
			}
			made[model] = array
		case *Hash:
			hash := model.WithValues(func(entry Entry) Value { return replica(entry.Value) })
			hash.from, made[model] = descent[Hash]{model, family}, hash
		}
		return made[model]
	}
	return replica(m.root)
}

// Adopt reports whether v is just what Replica gives, and then lets it pass for that. Same compares scalars.
func (m *Model) Adopt(v Value, same func(model, v Value) bool) bool {
	a := adoption{family: &Family{}, same: same}
	a.family.changed = !a.adopt(m.root, v) || a.collections != m.collections
	return !a.family.changed
}

// IsAsMade reports whether a replica, or a value that was adopted, has not changed since.
func (m *Model) IsAsMade(v Value) bool {
	model, _ := ModelOf(v)
	return model == m.root || !isContainer(m.root)
}

type adoption struct {
	family      *Family
	same        func(model, v Value) bool
	collections int
}

// adopt writes to no frozen header, which others may be reading.
func (a *adoption) adopt(model, v Value) bool {
	switch model := model.(type) {
	case *Array:
		v, ok := v.(*Array)
		if !ok || v.Frozen || v.from.family == a.family {
			return ok && v.from == descent[Array]{model, a.family}
		}
		v.from.detach()
		v.from, a.collections = descent[Array]{model, a.family}, a.collections+1
		return slices.EqualFunc(model.Items, v.Items, a.adopt)
	case *Hash:
		v, ok := v.(*Hash)
		if !ok || v.Frozen || v.HasDefault || v.from.family == a.family {
			return ok && v.from == descent[Hash]{model, a.family}
		}
		entries := v.Entries()
		v.from.detach()
		v.from, a.collections = descent[Hash]{model, a.family}, a.collections+1
		return slices.EqualFunc(model.entries, entries, func(kept, entry Entry) bool { return a.same(kept.Key, entry.Key) && a.adopt(kept.Value, entry.Value) })
	}
	return a.same(model, v)
}
