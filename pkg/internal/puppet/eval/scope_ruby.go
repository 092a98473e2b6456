package eval

import (
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

// What only Ruby asks of a scope.

func (s *scope) Bound(name string) bool { return s.locals.own(name) != nil }
func (s *scope) Global() function.Scope { return s.global() }

func (s *scope) Locals() *value.Hash {
	locals := value.NewHash(0)
	s.locals.addVariables(locals)
	return locals
}
