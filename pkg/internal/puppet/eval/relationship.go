package eval

import (
	"cmp"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// relationship is an arrow between two rows of operands. It takes effect when all is declared.
type relationship struct {
	sources, targets []operand
	*arrow
}

// end is a resource at one end of an arrow, with the reference that led to it.
type end struct {
	ref      *value.Ref // nil if none did
	resource *resource  // nil if the reference names nothing
}

func (e *end) reference() *value.Ref {
	if e.ref == nil {
		e.ref = &value.Ref{Type: e.resource.kind.name, Title: e.resource.title, HasTitle: true, Plain: true}
	}
	return e.ref
}

func (c *compile) appendEnds(ends []end, o operand, isSource bool) []end {
	if o.resource != nil {
		return append(ends, o.end)
	} else if o.collector == nil {
		return append(ends, end{o.ref, c.resolve(o.ref)})
	}
	for _, r := range o.collector.collected {
		ends = append(ends, end{resource: r})
	}
	if len(o.collector.collected) == 0 && isSource {
		c.budget.Enter()
		for _, earlier := range o.collector.whenEmpty {
			ends = c.appendEnds(ends, earlier, true)
		}
		c.budget.Leave()
	}
	return ends
}

func (c *compile) applyRelationships() {
	for _, arrow := range c.relationships {
		c.at = &arrow.place
		for _, from := range arrow.sources {
			c.ends = c.appendEnds(c.ends[:0], from, true)
			sources := len(c.ends)
			for _, to := range arrow.targets {
				c.ends = c.appendEnds(c.ends[:sources], to, false)
				for _, source := range c.ends[:sources] {
					c.relate(&arrow, source, c.ends[sources:])
				}
			}
		}
	}
}

// absent returns the error of a relationship with what is not in the catalog. The format is of the words before that.
func (p *place) absent(reference value.Value, format string, args ...any) *diag.Error {
	name := value.Text(reference)
	return p.errorf(format+" %s, which is not in the catalog", append(args, name)...).Coded(diag.UnknownResource, name)
}

func (c *compile) relate(arrow *relationship, source end, targets []end) {
	if len(targets) == 0 {
		return
	}
	if source.resource == nil {
		panic(arrow.place.absent(source.ref, "the arrow to %s starts at", targets[0].reference()))
	}
	current := source.resource.get(arrow.attribute)
	if r := source.resource; current != nil && r.sharing && findParam(r.kept.params, arrow.attribute) != nil {
		r.ownParams()
		current = r.get(arrow.attribute)
	}
	list, ok := current.(*value.Array)
	if !ok {
		r, at := source.resource, &arrow.ownPlace
		list = new(value.Array)
		if !value.IsUndef(current) {
			list.Items, at = []value.Value{current}, &arrow.place
		}
		related := r.related // the arrow adds only what it has resolved
		r.set(param{name: arrow.attribute, value: list, source: r.source, place: at})
		r.related = related
	}
	c.budget.GrowCollection(len(list.Items)+len(targets), len(targets))
	list.Replace(slices.Grow(list.Items, len(targets)))
	for i := range targets {
		target := &targets[i]
		if target.resource == nil {
			panic(arrow.place.absent(target.ref, "the arrow from %s ends at", source.reference()))
		}
		// Puppet appends in place, so resources that share the array all get the relationship.
		list.Items = append(list.Items, target.reference())
	}
}

// Relationship says that one resource comes before another. Both are named by
// their titles, whatever alias the code used.
type Relationship struct {
	First, Then string
	Refresh     bool     // by notify or subscribe
	Pos         diag.Pos // of the arrow or attribute that states it, or else of its resource
}

func (c *compile) listRelationships() (all []Relationship) {
	arrows := c.arrowSites()
	for _, r := range c.resources {
		for _, p := range r.params {
			if r.virtual || !p.name.is(relational) {
				continue
			}
			for _, reference := range slices.DeleteFunc(value.AppendFlat(nil, p.value), value.IsUndef) {
				other := c.resolveValue(reference)
				first, then := r.String(), other.String()
				pos := cmp.Or(arrows[arrowEnds{r, other, p.name}], p.place, r.cause).pos()
				if p.name == requireAttr || p.name == subscribeAttr {
					first, then = then, first
				}
				all = append(all, Relationship{first, then, p.name == notifyAttr || p.name == subscribeAttr, pos})
			}
		}
	}
	return all
}

type arrowEnds struct {
	source, target *resource
	attribute      attr
}

// arrowSites tells apart the arrows that have added to one attribute.
func (c *compile) arrowSites() map[arrowEnds]*place {
	sites := map[arrowEnds]*place{}
	for _, arrow := range c.relationships {
		var targets []end
		for _, to := range arrow.targets {
			targets = c.appendEnds(targets, to, false)
		}
		for _, from := range arrow.sources {
			for _, source := range c.appendEnds(nil, from, true) {
				for _, target := range targets {
					sites[arrowEnds{source.resource, target.resource, arrow.attribute}] = &arrow.place
				}
			}
		}
	}
	return sites
}

func (c *compile) checkRelationships(r *resource) {
	for i := range r.params {
		p := &r.params[i]
		if !p.name.is(relational) {
			continue
		}
		c.at = p.place
		if p.place == nil {
			c.at = r.cause
		}
		references := []value.Value{p.value}
		if array, ok := p.value.(*value.Array); ok && p.place != nil && p.place.resolved {
			continue
		} else if ok {
			references = value.Flatten(array.Items)
		}
		for _, reference := range references {
			c.budget.Tick()
			if !value.IsUndef(reference) && c.resolveValue(reference) == nil {
				panic(c.at.absent(reference, "'%s' of %s names", p.name, r))
			}
		}
	}
}
