package hiera

import (
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// A glob may have a file for each user or host. Puppet copies all that it has merged so far for each
// further file. Where the grouping cannot change the result, merging halves gives it without that square.

// fewAnswers is how many are merged as they come. Nodes that differ only in the later ones share that work.
const fewAnswers = 8

// combineMany merges the rest into first. Of the steps, only the last is remembered.
func (s *session) combineMany(how *strategy, first *datum, rest []*datum) *datum {
	list := first // has no value of its own, but an address that stands for the answers so far
	for _, answer := range rest {
		step := mergeKey{step: nameList, higher: list, lower: answer}
		list = s.remember(step, func() *datum { return &datum{shared: step.isShared()} })
	}
	return s.remember(mergeKey{*how, mergeList, list, list}, func() *datum {
		values := []value.Value{first.value}
		for _, answer := range rest {
			values = append(values, answer.value)
		}
		fold := inTurn
		if s.mayRegroup(how, values) {
			fold = inHalves
		}
		return &datum{shared: list.shared, value: fold(values, func(higher, lower value.Value) value.Value {
			s.compile.Budget().CheckDeadline()
			return s.mergeTwo(how, higher, lower)
		})}
	})
}

func inTurn(values []value.Value, merge func(higher, lower value.Value) value.Value) value.Value {
	merged := values[0]
	for _, lower := range values[1:] {
		merged = merge(merged, lower)
	}
	return merged
}

func inHalves(values []value.Value, merge func(higher, lower value.Value) value.Value) value.Value {
	if half := len(values) / 2; half > 0 {
		return merge(inHalves(values[:half], merge), inHalves(values[half:], merge))
	}
	return values[0]
}

// mayRegroup reports whether the merge of these values is associative.
func (s *session) mayRegroup(how *strategy, values []value.Value) bool {
	switch {
	case how.kind == mergeHash || how.kind == mergeUnique:
		return types.Data.Instance(value.NewArray(values...))
	case how.kind == mergeReverseDeep || how.overwriteArrays || how.extendArrays || how.keepUnlikes:
		return false
	}
	m := newDeepMerger(how.deepOptions, s.compile.Budget())
	return m.mayRegroup(values, 0)
}

// mayRegroup holds if, at each path, hashes meet only hashes, arrays only arrays and undef only undef,
// and the options have nothing to do but to sort strings.
func (m *deepMerger) mayRegroup(values []value.Value, depth int) bool {
	budget.CheckNesting(depth)
	var byKey [][]value.Value
	var positions value.Hash // in byKey
	for _, v := range values {
		m.budget.Tick()
		if shapeOf(v) != shapeOf(values[0]) || m.knockedOut(v) {
			return false
		}
		if array, ok := v.(*value.Array); ok && slices.ContainsFunc(array.Items, m.isSpecialItem) {
			return false
		}
		hash, _ := v.(*value.Hash)
		for _, entry := range hash.Entries() {
			at := positions.Find(entry.Key)
			if at < 0 {
				at, byKey = len(byKey), append(byKey, nil)
				positions.Put(entry.Key, value.Undef)
			}
			byKey[at] = append(byKey[at], entry.Value)
		}
	}
	return !slices.ContainsFunc(byKey, func(met []value.Value) bool { return !m.mayRegroup(met, depth+1) })
}

// shapeOf gives all other values the kind of a string.
func shapeOf(v value.Value) value.Kind {
	if kind := v.Kind(); kind == value.KindHash || kind == value.KindArray || kind == value.KindUndef {
		return kind
	}
	return value.KindString
}

func (m *deepMerger) isSpecialItem(item value.Value) bool {
	return m.knockedOut(item) || m.hasKnockout && item == value.String(m.knockout) ||
		m.mergeHashArrays && item.Kind() == value.KindHash || m.sortArrays && item.Kind() != value.KindString
}
