package plugin

import (
	"slices"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
)

// Most lookups miss, and a backend whose options name the node shares no answer with another. But if
// it has only asked whether some hashes have its key, then it lacks every key that they lack. So the
// key is sealed (see interp.VM.Seal), and one miss answers for the rest of that compile's.

// miss is a call of a backend that said not_found, had no effect, and kept its seal.
type miss struct {
	chosen *dispatch
	steps  []reuse.Step[read] // all but the key. Their answers are the compile's own, and hold until it writes to one
	lacked []*value.Hash
	writes int
}

// maxMisses is how many a backend keeps: about one for each location.
const maxMisses = 8

// sealable reports whether the arguments are those of a lookup_key function.
func sealable(args []value.Value) bool {
	key, isText := args[0].(value.String)
	return len(args) == 3 && isText && !key.IsBytes()
}

// noteMiss follows a call that was sealed.
func (in *instance) noteMiss(chosen *dispatch, missing bool) {
	s, t := in.session, &in.session.trace
	origins, held := s.vm.Unseal()
	if !held || !missing || !s.isRepeatable() || len(t.filled)+len(t.cached)+len(t.declarations) > 0 {
		return
	}
	noted := miss{chosen: chosen, steps: t.steps()[1:], writes: s.writes}
	for _, origin := range origins {
		// A frozen hash may stand for another in the next call.
		own, ok := origin.(*hashOrigin)
		if !ok || own.hash.Frozen {
			return
		}
		noted.lacked = append(noted.lacked, own.hash)
	}
	if len(in.misses) == maxMisses {
		in.misses = slices.Delete(in.misses, 0, 1)
	}
	in.misses = append(in.misses, noted)
}

// missesAgain reports whether a call would do just as one that has missed.
func (in *instance) missesAgain(given inputs) bool {
	if in == nil || len(in.misses) == 0 || !in.session.mayReuse(&in.answers) || !sealable(given.args) {
		return false
	}
	s, key := in.session, given.args[0]
	repeats := func(m miss) bool {
		if m.writes != s.writes || slices.ContainsFunc(m.lacked, func(hash *value.Hash) bool { return hash.Find(key) >= 0 }) {
			return false
		}
		s.trace.start(given)
		s.trace.answers = append(s.trace.answers, key)
		for i := range m.steps {
			if !reuse.Identical(m.steps[i].Answer, s.follow(&m.steps[i].Question)) {
				return false
			}
		}
		return s.vm.Pristine() && in.accepting(given.args, nil) == m.chosen
	}
	return contextOf(given.args[2]).Cached(key) == nil && slices.ContainsFunc(in.misses, repeats)
}

// claims reports whether Hiera has called f as a backend.
func claims(f function.Function, args []value.Value) bool {
	if len(args) < 2 {
		return false
	}
	context := contextOf(args[len(args)-1])
	return context != nil && context.Claim(f)
}
