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
	attribute        attr
	site             *site
}

func (t *translator) relationship(node *syntax.Relationship) expr {
	at, left, right := t.site(node), t.side(node.Left), t.side(node.Right)
	attribute := beforeAttr
	if node.Op == syntax.Notify || node.Op == syntax.Subscribe {
		attribute = notifyAttr
	}
	unused := t.unused[node]
	return func(f *frame) value.Value {
		a := left.code(f)
		b := right.code(f)
		c := f.c
		c.at = at
		lefts, rights := left.operands(c, a), right.operands(c, b)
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

// side is the code at one end of an arrow.
type side struct {
	code     expr
	constant bool
	known    cached[[]operand]
}

func (t *translator) side(node syntax.Node) *side {
	return &side{code: t.expr(node), constant: isConstant(node)}
}

func (s *side) operands(c *compile, v value.Value) []operand {
	if s.constant {
		return s.known.Get(c.files, func() []operand { return slices.Clone(c.operands(v)) })
	}
	return c.operands(v)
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
	ref      *value.Ref // nil if a collector led to it
	resource *resource  // nil if the reference names nothing
}

func (e *end) reference() *value.Ref {
	if e.ref == nil {
		e.ref = &value.Ref{Type: e.resource.kind.name, Title: e.resource.title, HasTitle: true, Plain: true}
	}
	return e.ref
}

func (c *compile) appendEnds(ends []end, o operand, isSource bool) []end {
	if o.collector == nil {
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
		c.at = arrow.site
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

func (c *compile) relate(arrow *relationship, source end, targets []end) {
	if len(targets) == 0 {
		return
	}
	if source.resource == nil {
		arrow.site.failf("the arrow to %s starts at %s, which is not in the catalog", targets[0].reference(), source.ref)
	}
	current := source.resource.get(arrow.attribute)
	list, ok := current.(*value.Array)
	if !ok {
		if list = new(value.Array); !value.IsUndef(current) {
			list.Items = []value.Value{current}
		}
		source.resource.set(param{name: arrow.attribute, value: list, source: source.resource.source, site: arrow.site})
	}
	c.budget.GrowCollection(len(list.Items)+len(targets), len(targets))
	list.Items = slices.Grow(list.Items, len(targets))
	for i := range targets {
		target := &targets[i]
		if target.resource == nil {
			arrow.site.failf("the arrow from %s ends at %s, which is not in the catalog", source.reference(), target.ref)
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
				pos := cmp.Or(arrows[arrowEnds{r, other, p.name}], p.site, r.cause).pos()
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
func (c *compile) arrowSites() map[arrowEnds]*site {
	sites := map[arrowEnds]*site{}
	for _, arrow := range c.relationships {
		var targets []end
		for _, to := range arrow.targets {
			targets = c.appendEnds(targets, to, false)
		}
		for _, from := range arrow.sources {
			for _, source := range c.appendEnds(nil, from, true) {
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
		if !p.name.is(relational) {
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
