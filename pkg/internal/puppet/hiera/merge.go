package hiera

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

type mergeKind uint8

const (
	mergeFirst mergeKind = iota
	mergeUnique
	mergeHash
	mergeDeep
	mergeReverseDeep // Hiera 3's "deep", in which the lower level wins
)

var mergeKinds = map[string]mergeKind{
	"first": mergeFirst, "default": mergeFirst, "unique": mergeUnique, "hash": mergeHash,
	"deep": mergeDeep, "unconstrained_deep": mergeDeep, "reverse_deep": mergeReverseDeep,
}

var mergeNames = [...]string{"first", "unique", "hash", "deep", "reverse_deep"}

// strategy is how the values of several levels become one. The zero value takes the first.
type strategy struct {
	kind mergeKind
	deepOptions
}

func parseStrategy(merge value.Value) (s strategy) {
	if !value.Truthy(merge) {
		return s
	}
	options, isHash := merge.(*value.Hash)
	if isHash {
		if merge = options.Field("strategy"); value.IsUndef(merge) {
			diag.Failf("a merge that is given as a hash needs the key 'strategy'")
		}
	}
	name := value.Text(merge)
	kind, known := mergeKinds[name]
	if !known {
		diag.Failf("there is no merge strategy '%s'; use first, unique, hash or deep", name)
	}
	s.kind = kind
	for _, entry := range options.Entries() {
		option := value.Text(entry.Key)
		if option != "strategy" && (kind < mergeDeep || !s.set(option, entry.Value, name == "deep")) {
			diag.Failf("the merge strategy '%s' has no option %s of type %s", name, option, value.TypeName(entry.Value))
		}
	}
	return s
}

// merger folds the answers of some candidates: the locations of a level, the
// levels of a layer, or the layers. Puppet merges at each of these three steps.
type merger struct {
	session    *session
	strategy   *strategy
	candidates int
	taken      int
	result     *datum
	rest       []*datum // the answers after the first few, which wait for finish
}

// add takes one candidate's answer, and reports whether the result is final.
func (m *merger) add(found *datum) bool {
	if found == nil {
		return false
	}
	m.taken++
	switch {
	case m.taken > fewAnswers:
		m.rest = append(m.rest, found)
	case m.result != nil:
		m.result = m.session.combine(mergeKey{*m.strategy, mergePair, m.result, found})
	case m.strategy.kind != mergeUnique:
		m.result = found
	case m.candidates == 1:
		m.result = m.session.combine(mergeKey{*m.strategy, dropRepeats, found, found})
	default:
		m.result = m.session.combine(mergeKey{*m.strategy, makeFlat, found, found})
	}
	return m.strategy.kind == mergeFirst
}

// finish returns the merged answer, or nil.
func (m *merger) finish() *datum {
	if m.rest == nil {
		return m.result
	}
	return m.session.combineMany(m.strategy, m.result, m.rest)
}

type mergeStep uint8

const (
	mergePair mergeStep = iota
	dropRepeats
	makeFlat
	nameList // see combineMany
	mergeList
)

type mergeKey struct {
	strategy      strategy
	step          mergeStep
	higher, lower *datum
}

// combine does one step of a merge: once for the whole fleet, if its inputs are shared.
func (s *session) combine(step mergeKey) *datum {
	return s.remember(step, func() *datum {
		result := step.apply(s)
		if result == step.higher.value {
			return step.higher
		}
		return &datum{value: result, shared: step.isShared()}
	})
}

func (step mergeKey) isShared() bool { return step.higher.shared && step.lower.shared }

func (s *session) remember(step mergeKey, work func() *datum) *datum {
	if !step.isShared() || s.settings.NoReuse {
		return work()
	}
	return s.data.merges.Get(s.files, step, func() *datum {
		merged := work()
		value.Settle(merged.value)
		s.files.Grow(size(merged.value))
		return merged
	})
}

// size estimates the bytes of v's arrays and hashes.
func size(v value.Value) (bytes int) {
	switch v := v.(type) {
	case *value.Array:
		for _, item := range v.Items {
			bytes += 16 + size(item)
		}
	case *value.Hash:
		for _, entry := range v.Entries() {
			bytes += 48 + size(entry.Value)
		}
	}
	return bytes
}

func (step mergeKey) apply(s *session) value.Value {
	higher, lower := step.higher.value, step.lower.value
	array, isArray := higher.(*value.Array)
	switch {
	case step.step == dropRepeats && isArray:
		return withItems(array, union(array.Items, nil))
	case step.step == dropRepeats:
		return higher
	case step.step == makeFlat && isArray:
		return withItems(array, value.Flatten(array.Items))
	case step.step == makeFlat:
		return value.NewArray(higher)
	}
	return s.mergeTwo(&step.strategy, higher, lower)
}

func (s *session) mergeTwo(how *strategy, higher, lower value.Value) value.Value {
	switch how.kind {
	case mergeUnique:
		return value.NewArray(union(s.uniqueOperand(higher), s.uniqueOperand(lower))...)
	case mergeHash:
		return s.hashOperand(lower).Merge(s.hashOperand(higher))
	case mergeReverseDeep:
		higher, lower = lower, higher
	}
	return deepMerge(higher, lower, how.deepOptions, s.compile.Budget())
}

// withItems returns array itself if it has just these items.
func withItems(array *value.Array, items []value.Value) *value.Array {
	if slices.EqualFunc(array.Items, items, value.Same) {
		return array
	}
	return value.NewArray(items...)
}

// union is Ruby's Array#|.
func union(a, b []value.Value) []value.Value {
	seen, items := value.NewHash(len(a)+len(b)), make([]value.Value, 0, len(a)+len(b))
	for _, part := range [][]value.Value{a, b} {
		for _, item := range part {
			seen.Put(item, item)
			if seen.Len() > len(items) {
				items = append(items, item)
			}
		}
	}
	return items
}

func (s *session) uniqueOperand(v value.Value) []value.Value {
	if _, isArray := v.(*value.Array); isArray && !types.Data.Instance(v) || !isArray && !types.Named("Scalar").Instance(v) {
		diag.Failf("a unique merge of '%s' needs scalars or arrays of plain data, but found a value of type %s", s.currentKey(), value.TypeName(v))
	}
	return value.AppendFlat(nil, v)
}

func (s *session) hashOperand(v value.Value) *value.Hash {
	hash, isHash := v.(*value.Hash)
	if !isHash || !types.Data.Instance(v) {
		diag.Failf("a hash merge of '%s' needs hashes of plain data with strings as keys, but found a value of type %s", s.currentKey(), value.TypeName(v))
	}
	return hash
}
