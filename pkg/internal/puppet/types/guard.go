package types

import (
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/value"
)

// guard checks a value against recursive aliases that lead to each other, with
// the caution of Puppet's recursion_guard.rb: once both an alias and a value
// have come up twice, the answer is no. That ends every loop, and also refuses
// some values that fit.
type guard struct {
	aliases trail[*dataType]
	values  trail[int] // by depth, which identifies a value along one path
}

// trail is what has been entered and not yet left.
type trail[T comparable] struct {
	open     []T
	repeated bool
}

// enter reports whether leave must follow.
func (t *trail[T]) enter(item T) bool {
	if t.repeated = t.repeated || slices.Contains(t.open, item); !t.repeated {
		t.open = append(t.open, item)
	}
	return !t.repeated
}

func (t *trail[T]) leave() { t.open, t.repeated = t.open[:len(t.open)-1], false }

func (g *guard) has(t *dataType, v value.Value, depth int) bool {
	budget.CheckNesting(depth)
	switch t.kind {
	case kAlias:
		if !t.recursive {
			return g.has(t.elem, v, depth)
		}
		if g.values.enter(depth) {
			defer g.values.leave()
		}
		if g.aliases.enter(t) {
			defer g.aliases.leave()
		}
		return (!g.values.repeated || !g.aliases.repeated) && g.has(t.elem, v, depth)
	case kVariant:
		return slices.ContainsFunc(t.parts, func(part *dataType) bool { return g.has(part, v, depth) })
	case kOptional, kNotUndef:
		if value.IsUndef(v) || t.elem == nil {
			break
		}
		return g.has(t.elem, v, depth)
	case kArray, kTuple:
		array, ok := v.(*value.Array)
		if !ok || !t.bounds.has(len(array.Items)) || t.elem == nil && t.parts == nil {
			break
		}
		for i, item := range array.Items {
			if t.kind == kArray && !g.has(t.elem, item, depth+1) || t.kind == kTuple && !g.has(t.at(i), item, depth+1) {
				return false
			}
		}
		return true
	case kHash:
		hash, ok := v.(*value.Hash)
		return ok && t.bounds.has(hash.Len()) && every(hash.Entries(), func(entry value.Entry) bool {
			return g.has(t.key, entry.Key, depth+1) && g.has(t.elem, entry.Value, depth+1)
		})
	case kStruct:
		hash, ok := v.(*value.Hash)
		found := 0
		return ok && every(t.fields, func(f field) bool {
			member := hash.Field(f.name)
			if member == nil {
				return f.optional
			}
			found++
			return g.has(f.value, member, depth+1)
		}) && found == hash.Len()
	}
	return t.has(v, depth)
}
