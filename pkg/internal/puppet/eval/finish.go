package eval

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// maxRounds is Puppet's own bound on defined types that declare each other.
const maxRounds = 1000

// generate runs the collectors and the defined resources in turn, until neither adds anything.
func (c *compile) generate() {
	for round := 0; ; round++ {
		collected := c.runCollectors()
		if evaluated := c.evaluatePending(); !collected && !evaluated {
			return
		}
		if round >= maxRounds {
			diag.Failf("defined types still declare more of each other after %d rounds", maxRounds)
		}
	}
}

func (c *compile) evaluatePending() (progress bool) {
	ready := c.listArena.make(len(c.unevaluated))[:0]
	c.unevaluated = slices.DeleteFunc(c.unevaluated, func(r *resource) bool {
		if !r.evaluated && !r.virtual {
			ready = append(ready, r)
		}
		return r.evaluated || !r.virtual
	})
	for _, r := range ready {
		c.at = r.cause
		c.evaluate(r)
	}
	return len(ready) > 0
}

// finish makes the changes that wait for the whole catalog, and checks it.
func (c *compile) finish() {
	c.applyRelationships()
	type key struct {
		kind  *resourceType
		title string
	}
	waiting := map[key][]*override{}
	for _, o := range c.overrides {
		waiting[key{o.kind, o.title}] = append(waiting[key{o.kind, o.title}], o)
	}
	for _, r := range c.resources {
		if r.scope == nil {
			continue
		}
		c.budget.Tick()
		if len(waiting) > 0 {
			for _, o := range waiting[key{r.kind, r.title}] {
				c.applyOverride(r, o)
			}
			delete(waiting, key{r.kind, r.title})
		}
		if !r.evaluated {
			r.inheritTags(r.scope.resource)
		}
		c.checkAttributes(r)
	}
	c.passDownFromMain()

	for _, o := range c.overrides {
		if waiting[key{o.kind, o.title}] != nil {
			o.place.failf("%s[%s] is overridden, but is not in the catalog", o.kind.name, o.title)
		}
	}
	for _, k := range c.collectors {
		if len(k.wanted) > 0 {
			k.place.failf("%s cannot be realized, as it is not declared", value.Text(k.wanted[0]))
		}
	}
	for _, r := range c.resources {
		if r.related && !r.virtual {
			c.checkRelationships(r)
		}
	}
	if c.aliasesChanged {
		c.checkAliases()
	}
}

func (c *compile) checkAttributes(r *resource) {
	if r.evaluated && !r.revised || r.definition == nil && !r.doubtful {
		return
	}
	for i := range r.params {
		if p := &r.params[i]; !r.accepts(p.name) {
			err := r.cause.locate(r.noSuchParameter(p))
			if p.place != nil {
				err = err.WithNote(p.place.pos(), "it is set here")
			}
			panic(err)
		}
	}
	if r.definition == nil {
		return
	}
	params := r.definition.code().params
	values := c.slotArena.make(len(params))
	for slot := range params {
		if values[slot] = r.get(params[slot].name); values[slot] == nil && r.evaluated && !params[slot].initial.exists() {
			values[slot] = value.Undef
		}
	}
	c.checkParameters(r, values, r.cause)
}

// passDownFromMain hands tags and metaparameters down the containment edges.
// Puppet starts this at Class[main], not at the stages, so most classes are not reached.
func (c *compile) passDownFromMain() {
	inherited := map[*resource][]param{}
	seen := map[*resource]bool{}
	for queue := []*resource{c.top.resource}; len(queue) > 0; queue = queue[1:] {
		source := queue[0]
		if seen[source] {
			continue
		}
		seen[source] = true
		passed, known := inherited[source]
		if !known {
			passed = inheritable(source)
		}
		for _, target := range source.parts().contents {
			c.budget.Tick()
			if len(passed) > 0 {
				for _, p := range passed {
					if value.IsUndef(target.get(p.name)) {
						target.set(p)
						c.aliasesChanged = c.aliasesChanged || p.name == aliasAttr
					}
				}
				inherited[target] = overlay(passed, inheritable(target))
			}
			target.inheritTags(source)
			if len(target.parts().contents) > 0 {
				queue = append(queue, target)
			}
		}
	}
}

func inheritable(r *resource) (params []param) {
	for _, p := range r.params {
		if p.name.is(passedDown) && !value.IsUndef(p.value) {
			params = append(params, p)
		}
	}
	return params
}

// checkAliases files all aliases anew, as Puppet does when it copies the finished catalog.
func (c *compile) checkAliases() {
	var names catalogNames
	for _, r := range c.resources {
		if r.virtual && !r.exported {
			continue
		}
		c.at = r.cause
		names.insist(r, r.title, r.title)
		names.addAliases(r)
	}
}
