package eval

import (
	"iter"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

// What only Ruby asks of a scope.

func (s *scope) Bound(name string) bool { return s.unheard().locals.own(name) != nil }
func (s *scope) Global() function.Scope { return s.unheard().global() }

func (s *scope) Parent() function.Scope    { return s.unheard().caller.orNil() }
func (s *scope) Enclosing() function.Scope { return s.unheard().enclosing.orNil() }
func (s *scope) Inherited() function.Scope { return s.unheard().inherited.orNil() }
func (s *scope) OfClass(name string) function.Scope {
	return s.unheard().base.c.classScopes[name].orNil()
}
func (s *scope) Local(name string) value.Value { return s.unheard().local(name) }

// unheard is as that of the compile.
func (s *scope) unheard() *scope {
	s.base.c.spoil()
	return s
}

func (s *scope) orNil() function.Scope {
	if s == nil {
		return nil
	}
	return s
}

func (s *scope) With(variables *value.Hash, body func()) {
	s.base.c.spoil()
	defer func(locals *frame, match *match) { s.locals, s.match = locals, match }(s.locals, s.match)
	if variables == nil {
		s.locals, s.match = &s.base, nil
	} else {
		s.locals = &frame{c: s.base.c, scope: s, layout: &layout{}, extra: variables, up: s.locals}
	}
	body()
}

func (s *scope) Defaults(typeName string) iter.Seq[function.Attribute] {
	s.base.c.spoil()
	return func(yield func(function.Attribute) bool) {
		for _, table := range s.defaults {
			for _, p := range table.params {
				if table.typeName == typeName && !yield(function.Attribute{Name: p.name.String(), Value: p.value, Pos: p.place.pos()}) {
					return
				}
			}
		}
	}
}

func (s *scope) DefaultsInForce(typeName string) *value.Hash {
	if r := s.base.c.record; r != nil && s == r.frame.scope {
		r.ask(question{kind: askDefaults}, subject{class: typeName})
		return s.defaultsInForce(typeName)
	}
	return s.unheard().defaultsInForce(typeName)
}

func (s *scope) defaultsInForce(typeName string) *value.Hash {
	all := value.NewHash(0)
	for _, p := range s.appendDefaults(nil, &resourceType{name: typeName}) {
		all.PutField(p.name.String(), p.value)
	}
	return all
}

func (s *scope) Locals() *value.Hash {
	locals := value.NewHash(0)
	s.unheard().locals.addVariables(locals)
	return locals
}
