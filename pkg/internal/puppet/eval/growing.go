package eval

import (
	"slices"

	"troupe/pkg/internal/puppet/value"
)

// growing keeps the cost of a value that is built, or searched, a step at a time in proportion to its size.
type growing struct {
	arrays  value.ArrayJoiner
	hashes  value.HashJoiner
	texts   value.TextJoiner
	members value.Finder
	// All that these two have made is flat, and the first's has no undef.
	requirements, additions value.ArrayJoiner
}

// withRequirement is what require() makes of the attribute, which may be nil.
func (g *growing) withRequirement(current value.Value, class *value.Ref) *value.Array {
	if !g.requirements.Made(current) {
		current = value.NewArray(slices.DeleteFunc(value.AppendFlat(nil, value.OrUndef(current)), value.IsUndef)...)
	}
	return g.requirements.Join(current.(*value.Array), []value.Value{class.AsPlain()})
}

// withAddition is what +> makes of an attribute.
func (g *growing) withAddition(current, added value.Value) *value.Array {
	if !g.additions.Made(current) {
		current = value.NewArray(value.AppendFlat(nil, current)...)
	}
	return g.additions.Join(current.(*value.Array), value.AppendFlat(nil, added))
}
