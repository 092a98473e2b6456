package value

import (
	"slices"

	"troupe/pkg/internal/budget"
)

// A model is plain data that compiles share, and that never changes. A collection that was cloned from
// one knows its model for as long as neither it nor any other of that clone has changed. So the two
// compare by an address, however large they are. Whatever changes a header must call detach.

// descent is where a collection of type T comes from. The zero value is from no model.
type descent[T any] struct {
	model  *T
	family *Family // nil if it was cloned alone
}

// Family stands for the collections of one clone.
type Family struct{ changed bool }

func (d *descent[T]) holds() bool { return d.model != nil && (d.family == nil || !d.family.changed) }

func (d *descent[T]) detach() {
	if d.family != nil {
		d.family.changed = true
	}
	d.model = nil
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

// Clone returns v with a fresh identity for each array and hash in it, so that
// a change made in Ruby reaches no other holder. Storage that holds no further
// container is shared, not copied. The result is not frozen.
func Clone(v Value) Value {
	var c cloner
	cloned, _ := c.clone(v, 0)
	return cloned
}

// CloneModel is Clone for a value that will never change.
func CloneModel(model Value) Value {
	c := cloner{ofModel: true}
	cloned, _ := c.clone(model, 0)
	return cloned
}

type cloner struct {
	ofModel bool
	family  *Family
	made    map[Value]Value // if set, a collection that is held twice is cloned once. All must be plain
	arrays  slab[Array]
	hashes  slab[Hash]
}

// clone also reports whether v is plain data, which alone can be a model.
func (c *cloner) clone(v Value, depth int) (cloned Value, plain bool) {
	if c.made == nil {
		return c.cloneAnew(v, depth)
	}
	if c.made[v] == nil {
		c.made[v], _ = c.cloneAnew(v, depth)
	}
	return c.made[v], true
}

func (c *cloner) cloneAnew(v Value, depth int) (cloned Value, plain bool) {
	switch v := v.(type) {
	case *Array:
		return c.array(v, depth)
	case *Hash:
		return c.hash(v, depth)
	case *Sensitive:
		if isContainer(v.Value) {
			inner, _ := c.clone(v.Value, depth+1)
			return &Sensitive{inner}, false
		}
	}
	return v, isPlainScalar(v)
}

func (c *cloner) array(v *Array, depth int) (*Array, bool) {
	budget.CheckNesting(depth)
	made, plain, nested := c.arrays.new(), !v.Frozen, false
	made.Items = slices.Clip(v.Items)
	for i, item := range v.Items {
		if !isContainer(item) {
			plain = plain && isPlainScalar(item)
			continue
		}
		if !nested {
			made.Items, nested = slices.Clip(slices.Clone(v.Items)), true
		}
		cloned, isPlain := c.clone(item, depth+1)
		made.Items[i], plain = cloned, plain && isPlain
	}
	if plain {
		made.from = descend(c, v, v.from, nested || depth > 0)
	}
	return made, plain
}

func (c *cloner) hash(v *Hash, depth int) (*Hash, bool) {
	budget.CheckNesting(depth)
	made, plain, nested := c.hashes.new(), !v.Frozen && !v.HasDefault, false
	made.entries, made.index = v.entries, v.index
	for i, entry := range v.entries {
		plain = plain && isPlainScalar(entry.Key)
		if !isContainer(entry.Value) {
			plain = plain && isPlainScalar(entry.Value)
			continue
		}
		if !nested {
			made.entries, nested = slices.Clip(slices.Clone(v.entries)), true
		}
		cloned, isPlain := c.clone(entry.Value, depth+1)
		made.entries[i].Value, plain = cloned, plain && isPlain
	}
	if plain {
		made.from = descend(c, v, v.from, nested || depth > 0)
	}
	return made, plain
}

func descend[T any](c *cloner, original *T, from descent[T], hasKin bool) descent[T] {
	switch {
	case from.holds():
		original = from.model
	case !c.ofModel:
		return descent[T]{}
	}
	if hasKin && c.family == nil {
		c.family = &Family{}
	}
	return descent[T]{original, c.family}
}

// slab makes the headers of a large clone many at a time.
type slab[T any] struct {
	free []T
	made int
}

func (s *slab[T]) new() *T {
	const most = 64
	if len(s.free) == 0 {
		s.free = make([]T, 1+min(s.made/4, most))
	}
	header := &s.free[0]
	s.free, s.made = s.free[1:], s.made+1
	return header
}

func isContainer(v Value) bool {
	switch v.(type) {
	case *Array, *Hash, *Sensitive:
		return true
	}
	return false
}

func isPlainScalar(v Value) bool {
	switch v.(type) {
	case String, Int, Bool, UndefValue, Float, DefaultValue, *Regexp, *Ref:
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
			for _, entry := range v.entries {
				Freeze(entry.Value)
			}
		}
	}
}
