package plugin

import (
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// scopeView is the origin of what scope.to_hash gives. Templates call that over and
// over to read one variable each time, so the variables, facts and all, are listed
// only if Ruby needs them all, or Puppet is about to run and might add one.
type scopeView struct {
	*session
	scope   function.Scope
	listed  *value.Hash
	expired bool // Ruby has returned to Puppet, so the scope may have changed
}

// scopeHash is scope.to_hash. Each call gives a new hash, as in Puppet.
func (s *session) scopeHash(scope function.Scope) *interp.Hash {
	if len(s.views) == 0 || s.views[len(s.views)-1].scope != scope {
		s.views = append(s.views, &scopeView{session: s, scope: scope})
	}
	return interp.NewForeignHash(s.views[len(s.views)-1])
}

// settleViews fixes the content of the open views, before Puppet code runs.
func (s *session) settleViews() {
	for _, view := range s.views {
		view.variables()
	}
	s.views = s.views[:0]
}

// expireViews is the cheaper end of a view that Ruby has most likely dropped.
func (s *session) expireViews() {
	for _, view := range s.views {
		view.expired = true
	}
	s.views = s.views[:0]
}

func (v *scopeView) variables() *value.Hash {
	v.vm.Entangle()
	if v.listed == nil {
		if v.expired {
			v.vm.Decline("keeping the result of scope.to_hash from one call to the next")
		}
		v.listed = v.scope.Variables()
	}
	return v.listed
}

func (v *scopeView) WillChange(interp.Value) {}
func (v *scopeView) Len() int                { return v.variables().Len() }
func (v *scopeView) Key(i int) interp.Value {
	return v.member(v.variables().Entries()[i].Key, true, false)
}
func (v *scopeView) Value(i int) interp.Value {
	return v.toRuby(v.variables().Entries()[i].Value)
}

func (v *scopeView) Lookup(name string) (interp.Value, bool) {
	if v.listed != nil || v.expired {
		return (&hashOrigin{session: v.session, hash: v.variables()}).Lookup(name)
	}
	found := v.noted(v.scope, read{kind: readVisible, name: name}, v.scope.Visible(name))
	return v.toRuby(found), found != nil
}
