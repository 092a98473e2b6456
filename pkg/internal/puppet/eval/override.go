package eval

import (
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// override is a change to a resource's attributes, made away from its declaration.
type override struct {
	kind   *resourceType
	title  string
	params []param
	source *definition
	place  *place
}

func (t *translator) resourceOverride(node *syntax.ResourceOverride) expr {
	at, targets, list := t.place(node), t.expr(node.Resources), t.attributes(node.Attributes)
	return func(f *frame) value.Value {
		result := targets(f)
		params := list.distinct(f, at)
		f.c.at = at
		for _, target := range value.AppendFlat(nil, result) {
			ref, ok := target.(*value.Ref)
			if !ok || ref.IsClass() || ref.Plain || ref.Type == "" {
				at.failf("only resources can be overridden, got %s", describe(target))
			}
			if !ref.HasTitle {
				at.failf("an override needs a title; %s { … } sets defaults", ref)
			}
			o := &override{f.c.declarableType(ref.Type), ref.Title, params, f.scope.source, at}
			if r := f.c.find(o.kind, o.title); r != nil {
				f.c.applyOverride(r, o)
			} else {
				f.c.overrides = append(f.c.overrides, o)
			}
		}
		return result
	}
}

func (c *compile) applyOverride(r *resource, o *override) {
	if r.source != o.source && !c.mayOverride(o.source, r.source) {
		panic(o.place.errorf("only a class that inherits from the one that declared %s can override it", r).
			WithNote(r.cause.pos(), "%s is declared here", r))
	}
	if r.evaluated {
		c.strictly(o.place, "%s, declared at %s, has been evaluated already, so this override comes too late", r, r.cause.pos())
		r.revised = true
	}
	for _, p := range o.params {
		c.overrideParam(r, p)
	}
}

func (c *compile) overrideParam(r *resource, p param) {
	if p.place != nil && p.place.adds {
		r.ownParams()
	}
	current := findParam(r.params, p.name)
	if current == nil && r.evaluated && r.definition.code().layout.paramSlot(p.name) >= 0 {
		current = &param{name: p.name, value: value.Undef, source: r.source}
	}
	switch {
	case current == nil:
	case r.scope.isDefault(r.kind, p.name, p.value):
		return
	case !c.mayOverride(p.source, current.source) && (p.source != current.source || !r.scope.isDefault(r.kind, p.name, current.value)):
		panic(p.place.errorf("'%s' is set on %s already, and only a collector or an inheriting class can change it", p.name, r).
			WithNote(current.place.pos(), "it is first set here"))
	case p.place.adds:
		p.value = c.growing.withAddition(current.value, p.value)
	}
	c.aliasesChanged = c.aliasesChanged || p.name == aliasAttr
	r.set(p)
}

// mayOverride reports whether code may change what owner has set. Puppet allows
// that to a subclass, and from then on to any code whose collector has overridden something.
func (c *compile) mayOverride(code, owner *definition) bool {
	for code != nil && !c.collecting[code] {
		if code.parent == "" {
			return false
		}
		if code = c.parentOf(code); code == owner {
			return true
		}
	}
	return code != nil
}
