package eval

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// collector is a <| |> or <<| |>> that has been evaluated, or a call of realize.
// It runs again and again, until the catalog stops growing.
type collector struct {
	site     *site
	scope    *scope
	table    *table // nil for realize
	query    *query // nil takes all
	params   []param
	exported bool
	imported bool // the other nodes' exports have been added

	collected []*resource
	taken     []int32       // their positions in the table, sorted
	wanted    []value.Value // the references that realize has not found yet

	// whenEmpty stands in for it in a chain of arrows, if it collects nothing.
	whenEmpty []operand
}

// query is a comparison, or the "and" or "or" of two queries.
type query struct {
	op          syntax.Op
	left, right *query
	attribute   attr
	value       value.Value
	tags        []tagID // for tag == …
}

func (t *translator) collect(node *syntax.Collect) expr {
	at, list := t.site(node), t.attributes(node.Attributes)
	name := className(node.Type.(*syntax.TypeName).Value)
	makeQuery := func(*frame) *query { return nil }
	if node.Query != nil {
		makeQuery = t.query(node.Query)
	}
	var kind cached[*resourceType]
	return func(f *frame) value.Value {
		c := f.c
		c.at = at
		if name == "class" {
			at.failf("classes cannot be collected")
		}
		table := c.table(kind.Get(c.files, func() *resourceType { return c.declarableType(name) }))
		k := &collector{site: at, scope: f.scope, table: table, exported: node.Exported, params: list.distinct(f, at), query: makeQuery(f)}
		if node.Exported && !c.storeConfigs {
			c.warnNoPuppetDB(at, "no exported resources are collected")
		} else {
			c.collectors = append(c.collectors, k)
			table.collectors++
		}
		return &value.Opaque{Class: "collector", Text: "Catalog-Collector[" + table.kind.name + "]", Payload: k}
	}
}

func (t *translator) query(node syntax.Node) func(f *frame) *query {
	binary, ok := unwrap(node).(*syntax.Binary)
	if !ok {
		at := t.site(node)
		return func(*frame) *query { panic(at.errorf("a query must compare an attribute with a value")) }
	}
	if binary.Op == syntax.And || binary.Op == syntax.Or {
		left, right := t.query(binary.Left), t.query(binary.Right)
		return func(f *frame) *query { return &query{op: binary.Op, left: left(f), right: right(f)} }
	}
	at, attribute, operand := t.site(node), t.term(binary.Left), t.term(binary.Right)
	_, isAccess := unwrap(binary.Right).(*syntax.Access)
	return func(f *frame) *query {
		name := attribute.evaluate(f)
		q := &query{op: binary.Op, value: operand.evaluate(f)}
		f.c.at = at
		if q.attribute = f.c.attrNamed(name); isAccess {
			q.value = forParameter.convert(q.value, 0)
		}
		if q.attribute == tagAttr && q.op == syntax.Equal {
			q.tags = f.c.queryTags(q.value)
		}
		return q
	}
}

func (c *compile) queryTags(v value.Value) []tagID {
	given := []value.Value{v}
	if array, ok := v.(*value.Array); ok {
		given = array.Items
	}
	tags := make([]tagID, len(given))
	for i, tag := range given {
		if _, numeric := value.AsFloat(tag); numeric {
			diag.Failf("a number is not a tag")
		}
		tags[i] = c.tags.intern(value.RubyText(tag))
		c.tags.known[tags[i]].queried = true
	}
	return tags
}

func (q *query) matches(r *resource, s *scope) bool {
	switch {
	case q == nil:
		return true
	case q.op == syntax.And:
		return q.left.matches(r, s) && q.right.matches(r, s)
	case q.op == syntax.Or:
		return q.left.matches(r, s) || q.right.matches(r, s)
	case q.tags != nil:
		return slices.ContainsFunc(q.tags, r.hasTag)
	case q.attribute == titleAttr:
		return value.Equal(r.titleValue, q.value) == (q.op == syntax.Equal)
	}
	actual := value.OrUndef(r.get(q.attribute))
	if q.op == syntax.NotEqual {
		return !value.Equal(actual, q.value)
	}
	if actual.Kind() == value.KindArray {
		return s.includes(actual, q.value)
	}
	return value.Equal(actual, q.value)
}

// runCollectors runs each collector once, and reports whether any found something new.
func (c *compile) runCollectors() (progress bool) {
	for _, t := range c.tables {
		t.forgetIndexes()
	}
	for _, k := range c.collectors {
		c.at = k.site
		progress = c.runCollector(k) || progress
	}
	return progress
}

func (c *compile) runCollector(k *collector) bool {
	if k.table == nil {
		return c.realizeWanted(k)
	}
	if c.observer != nil {
		defer c.observer.Leave(c.observer.Enter(observe.Step{Kind: observe.Collector, Name: k.table.kind.name, Pos: k.site.place()}))
	}
	before := len(k.collected)
	var narrowed bool
	if c.positions, narrowed = k.table.candidates(c.positions[:0], k.query); narrowed {
		slices.Sort(c.positions)
		for _, position := range c.positions {
			k.consider(position)
		}
	} else {
		for position := range int32(len(k.table.resources)) {
			k.consider(position)
		}
	}
	c.budget.Tick()
	if k.exported && !k.imported {
		k.imported = true
		c.importExports(k)
		k.table.forgetIndexes()
	}
	found := k.collected[before:]
	if len(found) > 0 && len(k.params) > 0 && !slices.Contains(c.collecting, k.scope.source) {
		c.collecting = append(c.collecting, k.scope.source)
	}
	for _, r := range found {
		r.virtual = false
		if len(k.params) > 0 {
			// Puppet builds the override as a resource, which takes the defaults of the collector's scope.
			params := k.scope.appendDefaults(slices.Clip(k.params), r.kind)
			c.applyOverride(r, &override{r.kind, r.title, params, k.scope.source, k.site})
			c.noteChanged(k.table, params)
		}
	}
	return len(found) > 0
}

func (k *collector) consider(position int32) {
	_, taken := slices.BinarySearch(k.taken, position)
	if r := k.table.resources[position]; !taken && (!k.exported || r.exported) && k.query.matches(r, k.scope) {
		k.take(position)
	}
}

func (k *collector) take(position int32) {
	c := k.scope.base.c
	at, _ := slices.BinarySearch(k.taken, position)
	k.taken = slices.Insert(c.positionArena.grow(k.taken, 1), at, position)
	k.collected = c.listArena.append(k.collected, k.table.resources[position])
}

func realize(c *compile, s *scope, call *function.Call) value.Value {
	k := &collector{site: c.callSite(), scope: s}
	for _, arg := range call.Args {
		k.wanted = value.AppendFlat(k.wanted, legacyArgument(arg))
	}
	c.collectors = append(c.collectors, k)
	return value.Undef
}

func (c *compile) realizeWanted(k *collector) bool {
	before := len(k.wanted)
	k.wanted = slices.DeleteFunc(k.wanted, func(reference value.Value) bool {
		r := c.resolveValue(reference)
		if r != nil {
			r.virtual = false
		}
		return r != nil
	})
	return len(k.wanted) < before
}

// resolveValue finds what a reference, or a string in its form, names. It fails for other values.
func (c *compile) resolveValue(reference value.Value) *resource {
	if ref, ok := reference.(*value.Ref); ok && ref.Plain {
		return c.resolve(ref)
	}
	r, wellFormed := c.resolveText(value.RubyText(reference))
	if !wellFormed {
		diag.Failf("%s is not a reference to a resource", describe(reference))
	}
	return r
}
