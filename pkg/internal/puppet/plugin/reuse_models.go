package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
)

// A model is what a backend's cached_file_data made of a file in some compile. Others that make the
// same share it, and a compile that reuses such a call takes its data from it.

// maxModels is how many a file may have. More would mean that the data is each node's own.
const maxModels = 4

type modelKey struct {
	file   string
	number int // which is its mark
}

// findModel gives data that has just been made its model, if it can have one.
func (s *session) findModel(file string, data *function.FileData) {
	for number := range maxModels {
		key := modelKey{file, number}
		model, found := s.models.Load(key)
		if !found {
			if model = s.backends.Model(s.compile.Files(), data.Value); model == nil {
				return
			}
			key.file = strings.Clone(file)
			model = s.models.LoadOrStore(key, model)
		}
		if model.Adopt(data.Value, reuse.Identical) {
			data.Model, data.Mark = model, value.Int(number)
			return
		}
	}
}

// markOf tells which model a compile's data is like. It gives nil if there is no data yet.
func markOf(data *function.FileData) value.Value {
	if data.Model != nil && (data.Value == nil || data.Model.IsAsMade(data.Value)) {
		return data.Mark
	} else if data.Value != nil {
		return unanswered
	}
	return nil
}

// isMade reports whether the call that is being recorded made a collection, and nothing else holds it.
// One that Ruby was given by Puppet counts as the caller's, unless settle knew better.
func (s *session) isMade(collection value.Value) bool {
	if made, settled := s.trace.made[collection]; settled {
		return made
	}
	return s.known(collection) == nil
}

// settle reports whether all collections in v are made by the call, and if so, decides whether they are from now on.
func (s *session) settle(v value.Value, made bool) bool {
	var all []value.Value
	if !everyCollection(v, maxElements, func(collection value.Value, _, _ bool) bool {
		all = append(all, collection)
		return s.isMade(collection)
	}) {
		return false
	}
	if s.trace.made == nil && all != nil {
		s.trace.made = make(map[value.Value]bool, len(all))
	}
	for _, collection := range all {
		s.trace.made[collection] = made
	}
	return true
}

// everyCollection reports whether test holds for each array and hash in v, and there are at most so many.
// It looks only once into one that is held twice.
func everyCollection(v value.Value, most int, test func(collection value.Value, frozen, again bool) bool) bool {
	var seen map[value.Value]bool
	var walk func(v value.Value) bool
	walk = func(v value.Value) bool {
		array, isArray := v.(*value.Array)
		hash, isHash := v.(*value.Hash)
		if !isArray && !isHash {
			return true
		}
		again := seen[v]
		if len(seen) == most || !test(v, isArray && array.Frozen || isHash && hash.Frozen, again) {
			return false
		}
		if seen == nil {
			seen = map[value.Value]bool{}
		}
		seen[v] = true
		if isArray {
			return again || !slices.ContainsFunc(array.Items, func(item value.Value) bool { return !walk(item) })
		}
		return again || !slices.ContainsFunc(hash.Entries(), func(e value.Entry) bool { return !walk(e.Value) })
	}
	return walk(v)
}
