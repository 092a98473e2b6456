package value

import "troupe/pkg/internal/budget"

// A model is a collection of plain data that compiles share, and that never changes. Code gets only clones of one.
//
//   - A clone knows its model for as long as no collection of that clone has changed. So the two compare
//     by an address, however large they are. Whatever changes a header must call detach.
//   - A cloned hash is folded at first: it has its model's entries, and clones the collections in them
//     only when it gives one out. So reading it changes it, and no two compiles may share a clone.
//   - A large hash stays folded while it gives out its first few, as long as its family has not changed.

// standing is what Settle has found out about a collection.
type standing uint8

const (
	ordinary standing = iota
	flatModel
	nestedModel // it holds collections
)

// descent is where a collection of type T comes from. The zero value is from no model.
type descent[T any] struct {
	model  *T
	family *Family // nil if it was cloned alone
}

// Family stands for the collections of one clone.
type Family struct {
	changed bool
	given   map[*Hash]map[int]Value // what hashes that are still folded have given out, by position
}

func (d *descent[T]) holds() bool { return d.model != nil && (d.family == nil || !d.family.changed) }

func (d *descent[T]) detach() {
	if d.family != nil {
		d.family.changed = true
		for hash := range d.family.given {
			hash.unfold()
		}
	}
	d.model = nil
}

// IsModel reports whether Settle has made a model of v.
func IsModel(v Value) bool {
	switch v := v.(type) {
	case *Array:
		return v.standing != ordinary
	case *Hash:
		return v.standing != ordinary
	}
	return false
}

// ModelOf returns the model that has just the content of v, or nil. All collections within v are of the family, if there is one.
func ModelOf(v Value) (model Value, family *Family) {
	switch v := v.(type) {
	case *Array:
		if v.from.holds() {
			return v.from.model, v.from.family
		}
	case *Hash:
		if v.from.holds() {
			return v.from.model, v.from.family
		}
	}
	return nil, nil
}

// Content is Entries for a reader that keeps no collection of them, and gives none to code. It unfolds nothing.
func (h *Hash) Content() []Entry {
	if h == nil {
		return nil
	}
	return h.entries
}

// Settle makes models of the plain collections in v, which is about to be shared, and returns v. No code may have held them.
func Settle(v Value) Value {
	settle(v, 0)
	return v
}

// settle returns the weight of v, or 0 if it is not plain. It writes only to what is plain and no model yet.
func settle(v Value, depth int) (weight uint32) {
	total, kind, plain := containerWeight, flatModel, true
	add := func(part Value) {
		budget.CheckNesting(depth)
		if isContainer(part) {
			kind = nestedModel
		}
		weight := settle(part, depth+1)
		total, plain = min(total+int(weight), budget.MaxCollection+1), plain && weight > 0
	}
	switch v := v.(type) {
	case String, Int, Bool, UndefValue, Float, DefaultValue, *Regexp, *Ref:
		return 1
	case *Array:
		if v.standing != ordinary {
			return v.weight
		}
		for _, item := range v.Items {
			add(item)
		}
		if plain && !v.Frozen && total <= budget.MaxCollection {
			v.standing, v.weight, v.from = kind, uint32(total), descent[Array]{}
			return v.weight
		}
	case *Hash:
		if v.standing != ordinary {
			return v.weight
		}
		for _, entry := range v.Entries() {
			add(entry.Value)
			plain = plain && entry.Key.Kind() <= KindString
		}
		if plain && !v.Frozen && !v.HasDefault && total <= budget.MaxCollection {
			v.standing, v.weight, v.from = kind, uint32(total), descent[Hash]{}
			return v.weight
		}
	}
	return 0
}

// cloneOfModel makes the clone of a model that may be any value, as one of a family. A root has none yet.
func cloneOfModel(model Value, family *Family) Value {
	switch model := model.(type) {
	case *Array:
		array := &Array{Items: model.Items[:len(model.Items):len(model.Items)], weight: model.weight, from: descent[Array]{model, family}}
		if model.standing == nestedModel {
			array.from.family = orNew(family)
			array.Items = make([]Value, len(model.Items))
			for i, item := range model.Items {
				array.Items[i] = cloneOfModel(item, array.from.family)
			}
		}
		return array
	case *Hash:
		if model.standing == nestedModel {
			family = orNew(family)
		}
		return &Hash{entries: model.entries, index: model.index, weight: model.weight, folded: model.standing == nestedModel, from: descent[Hash]{model, family}}
	}
	return model
}

func orNew(family *Family) *Family {
	if family == nil {
		return &Family{}
	}
	return family
}

// giveOut returns the collection at a position of a folded hash.
func (h *Hash) giveOut(at int) Value {
	const entriesPerPart = 16 // to give out more, one by one, would cost more than to unfold
	family := h.from.family
	given := family.given[h]
	switch {
	case given[at] != nil:
		return given[at]
	case family.changed || len(given) >= len(h.entries)/entriesPerPart:
		return h.Entries()[at].Value
	case family.given == nil:
		family.given = map[*Hash]map[int]Value{}
	}
	if given == nil {
		given = map[int]Value{}
		family.given[h] = given
	}
	given[at] = cloneOfModel(h.entries[at].Value, family)
	return given[at]
}

func (h *Hash) unfold() {
	family, entries := h.from.family, make([]Entry, len(h.entries))
	for i, entry := range h.entries {
		entries[i] = Entry{entry.Key, cloneOfModel(entry.Value, family)}
	}
	for at, part := range family.given[h] {
		entries[at].Value = part
	}
	delete(family.given, h)
	h.entries, h.folded = entries, false
}

// Unfolded returns v once no hash in it is folded, for a clone that may come to be shared.
func Unfolded(v Value) Value {
	switch v := v.(type) {
	case *Array:
		for _, item := range v.Items {
			Unfolded(item)
		}
	case *Hash:
		for _, entry := range v.Entries() {
			Unfolded(entry.Value)
		}
	}
	return v
}
