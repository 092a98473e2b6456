package plugin

import (
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// A module that Ruby mixes into one of Puppet's collections stays with it, from one call to the next.

func (o *arrayOrigin) Extended(v interp.Value) { o.noteExtended(o.array, v) }
func (o *hashOrigin) Extended(v interp.Value)  { o.noteExtended(o.hash, v) }

func (s *session) noteExtended(puppet value.Value, ruby interp.Value) {
	if s.extended == nil {
		s.extended = map[value.Value]interp.Value{}
	}
	s.extended[puppet] = ruby
}

// withMixins gives a new stand-in the singleton class of an earlier one.
func (s *session) withMixins(puppet value.Value, ruby interp.Value) interp.Value {
	if earlier := s.extended[puppet]; earlier != nil {
		s.vm.ShareSingleton(earlier, ruby)
	}
	return ruby
}

// checkMixins declines if Puppet, which calls each_pair, would see a hash in another order.
func (s *session) checkMixins() {
	for _, ruby := range s.extended {
		if hash, ok := ruby.(*interp.Hash); ok && !s.vm.IteratesPlainly(hash) {
			s.vm.Decline("giving one of Puppet's hashes an each_pair of its own")
		}
	}
}
