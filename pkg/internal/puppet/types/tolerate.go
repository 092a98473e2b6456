package types

import (
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/value"
)

// Tolerates reports whether Puppet takes v for a parameter that is given by name.
// It refuses a value that is no instance of t only if it can describe the fault
// (type_mismatch_describer.rb), and it finds none with a bare Optional.
func Tolerates(t value.Type, v value.Value) bool {
	return t.Instance(v) || Unresolved(t) == "" && of(t).tolerates(v, 0)
}

func (t *dataType) tolerates(v value.Value, depth int) bool {
	budget.CheckNesting(depth)
	if t.has(v, 0) {
		return true
	}
	switch t.kind {
	case kAlias:
		return !t.tangled && t.elem.tolerates(v, depth+1)
	case kOptional:
		return t.elem == nil || t.elem.tolerates(v, depth+1)
	case kVariant:
		return slices.ContainsFunc(t.parts, func(part *dataType) bool { return part.tolerates(v, depth+1) })
	case kArray, kTuple:
		array, ok := v.(*value.Array)
		return ok && t.toleratesItems(array.Items, depth+1)
	case kHash, kStruct:
		hash, ok := v.(*value.Hash)
		return ok && t.toleratesEntries(hash, depth+1)
	}
	return false
}

func (t *dataType) toleratesItems(items []value.Value, depth int) bool {
	for i, item := range items {
		elem := t.elem
		if len(t.parts) > 0 {
			elem = t.at(i)
		}
		if elem != nil && !elem.tolerates(item, depth) {
			return false
		}
	}
	return t.bounds.has(len(items))
}

// toleratesEntries looks only into a hash that could be a Struct, as Puppet does.
func (t *dataType) toleratesEntries(hash *value.Hash, depth int) bool {
	for _, entry := range hash.Entries() {
		name, _ := entry.Key.(value.String)
		elem := t.elem
		if t.kind == kStruct {
			f := t.field(string(name))
			if f == nil {
				return false
			}
			elem = f.value
		}
		if name == "" || t.key != nil && !t.key.tolerates(name, depth) || !elem.tolerates(entry.Value, depth) {
			return false
		}
	}
	if t.kind == kHash {
		return t.bounds.has(hash.Len())
	}
	return !slices.ContainsFunc(t.fields, func(f field) bool { return !f.optional && hash.Field(f.name) == nil })
}
