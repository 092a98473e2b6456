package eval

import (
	"cmp"
	"slices"

	"troupe/pkg/internal/diag"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// operand is one end of an arrow: a reference or a collector.
type operand struct {
	ref       *value.Ref
	collector *collector
	value     value.Value
}

// relationship is an arrow between two rows of operands. It takes effect when all is declared.
type relationship struct {
	sources, targets []operand
	attribute        string
	site             *site
}

func (t *translator) relationship(node *syntax.Relationship) expr {
	at, left, right := t.site(node), t.expr(node.Left), t.expr(node.Right)
	attribute := "before"
	if node.Op == syntax.Notify || node.Op == syntax.Subscribe {
		attribute = "notify"
	}
	unused := t.unused[node]
	return func(f *frame) value.Value {
		a := left(f)
		b := right(f)
		c := f.c
		c.at = at
		lefts, rights := c.operands(a), c.operands(b)
		arrow := relationship{lefts, rights, attribute, at}
		if node.Op == syntax.Require || node.Op == syntax.Subscribe {
			arrow.sources, arrow.targets = rights, lefts
		}
		c.relationships = append(c.relationships, arrow)
		if len(rights) == 0 {
			rights = lefts
		} else if len(rights) == 1 && rights[0].collector != nil {
			rights[0].collector.whenEmpty = lefts
		}
		if unused {
			return value.Undef
		}
		result := make([]value.Value, len(rights))
		for i, end := range rights {
			result[i] = end.value
		}
		return &value.Array{Items: result}
	}
}

func (c *compile) operands(v value.Value) []operand {
	var room [4]value.Value
	flat := value.AppendFlat(room[:0], v)
	ends := c.operandArena.make(len(flat))[:0]
	var seen map[value.Ref]bool
	if len(flat) > 1 {
		seen = make(map[value.Ref]bool, len(flat))
	}
	for _, item := range flat {
		end := c.operand(item)
		if end.ref != nil && seen != nil {
			if seen[*end.ref] {
				continue
			}
			seen[*end.ref] = true
		}
		ends = append(ends, end)
	}
	return ends
}

func (c *compile) operand(v value.Value) operand {
	given := v
	switch end := v.(type) {
	case *value.Opaque:
		if k, ok := end.Payload.(*collector); ok {
			return operand{collector: k, value: v}
		}
	case value.String:
		v, _ = types.Parse(string(end), c.Type)
	}
	if t, ok := v.(value.Type); ok {
		if _, isRef := v.(*value.Ref); !isRef {
			v = types.Described(t)
		}
	}
	ref, ok := v.(*value.Ref)
	if !ok {
		c.at.failf("an arrow needs resources or a collector on each side, got %s", describe(given))
	}
	plain := ref.AsPlain()
	if ref.Plain {
		ref = value.NewRef(ref.Type, ref.Title)
	}
	return operand{ref: plain, value: ref}
}

// end is a resource at one end of an arrow, with the reference that led to it.
type end struct {
	ref      *value.Ref
	resource *resource // nil if the reference names nothing
}

func (c *compile) ends(o operand, isSource bool) []end {
	if o.collector == nil {
		return []end{{o.ref, c.resolve(o.ref)}}
	}
	var ends []end
	for _, r := range o.collector.collected {
		ends = append(ends, end{&value.Ref{Type: r.kind.name, Title: r.title, HasTitle: true, Plain: true}, r})
	}
	if len(ends) == 0 && isSource {
		c.budget.Enter()
		for _, earlier := range o.collector.whenEmpty {
			ends = append(ends, c.ends(earlier, true)...)
		}
		c.budget.Leave()
	}
	return ends
}

func (c *compile) applyRelationships() {
	for _, arrow := range c.relationships {
		c.at = arrow.site
		for _, from := range arrow.sources {
			sources := c.ends(from, true)
			for _, to := range arrow.targets {
				targets := c.ends(to, false)
				for _, source := range sources {
					c.relate(&arrow, source, targets)
				}
			}
		}
	}
}

func (c *compile) relate(arrow *relationship, source end, targets []end) {
	if len(targets) == 0 {
		return
	}
	if source.resource == nil {
		arrow.site.failf("the arrow to %s starts at %s, which is not in the catalog", targets[0].ref, source.ref)
	}
	current := source.resource.Param(arrow.attribute)
	list, ok := current.(*value.Array)
	if !ok {
		list = &value.Array{Items: slices.DeleteFunc([]value.Value{current}, value.IsUndef)}
		source.resource.set(param{name: arrow.attribute, value: list, source: source.resource.source, site: arrow.site})
	}
	c.budget.GrowCollection(len(list.Items)+len(targets), len(targets))
	for _, target := range targets {
		if target.resource == nil {
			arrow.site.failf("the arrow from %s ends at %s, which is not in the catalog", source.ref, target.ref)
		}
		// Puppet appends in place, so resources that share the array all get the relationship.
		list.Items = append(list.Items, target.ref)
	}
}

func isRelationship(attribute string) bool {
	return attribute == "before" || attribute == "require" || attribute == "notify" || attribute == "subscribe"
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
			if r.virtual || !isRelationship(p.name) {
				continue
			}
			for _, reference := range slices.DeleteFunc(value.AppendFlat(nil, p.value), value.IsUndef) {
				other := c.resolveValue(reference)
				first, then := r.String(), other.String()
				pos := cmp.Or(arrows[arrowEnds{r, other, p.name}], p.site, r.cause).pos()
				if p.name == "require" || p.name == "subscribe" {
					first, then = then, first
				}
				all = append(all, Relationship{first, then, p.name == "notify" || p.name == "subscribe", pos})
			}
		}
	}
	return all
}

type arrowEnds struct {
	source, target *resource
	attribute      string
}

// arrowSites tells apart the arrows that have added to one attribute.
func (c *compile) arrowSites() map[arrowEnds]*site {
	sites := map[arrowEnds]*site{}
	for _, arrow := range c.relationships {
		var targets []end
		for _, to := range arrow.targets {
			targets = append(targets, c.ends(to, false)...)
		}
		for _, from := range arrow.sources {
			for _, source := range c.ends(from, true) {
				for _, target := range targets {
					sites[arrowEnds{source.resource, target.resource, arrow.attribute}] = arrow.site
				}
			}
		}
	}
	return sites
}

func (c *compile) checkRelationships(r *resource) {
	for i := range r.params {
		p := &r.params[i]
		if !isRelationship(p.name) {
			continue
		}
		if c.at = p.site; p.site == nil {
			c.at = r.cause
		}
		references := []value.Value{p.value}
		if array, ok := p.value.(*value.Array); ok {
			references = value.Flatten(array.Items)
		}
		for _, reference := range references {
			if !value.IsUndef(reference) && c.resolveValue(reference) == nil {
				c.at.failf("'%s' of %s names %s, which is not in the catalog", p.name, r, value.Text(reference))
			}
		}
	}
}
