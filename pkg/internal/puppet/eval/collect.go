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
	place    *place
	scope    *scope
	table    *table // nil for realize
	query    *query // nil takes all
	params   []param
	exported bool
	imported bool // the other nodes' exports have been added

	collected []*resource
	taken     []int32 // their positions in the table, sorted
	// considered is how many of the table's resources it has seen, since the compile's retagged was as here.
	considered, retagged int
	wanted               []value.Value // the references that realize has not found yet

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

// collectExpr is Type <| query |> { attributes }.
type collectExpr struct {
	place      *place
	name       string
	exported   bool
	kind       cached[*resourceType]
	attributes attributes
	query      queryExpr // with no place if there is none
}

// queryExpr is the code of a query.
type queryExpr struct {
	place              *place
	op                 syntax.Op
	wellFormed         bool
	isAccess           bool       // the operand is
	left, right        *queryExpr // of "and" and "or"
	attribute, operand term
}

func (t *translator) collect(node *syntax.Collect) expr {
	e := &collectExpr{
		place: t.place(node), name: t.texts.text(className(node.Type.(*syntax.TypeName).Value)),
		exported: node.Exported, attributes: t.attributes(node.Attributes),
	}
	if node.Query != nil {
		t.query(&e.query, node.Query)
	}
	if t.unused[node] {
		return func(f *frame) value.Value {
			e.evaluate(f)
			return value.Undef
		}
	}
	sort := "Catalog"
	if node.Exported {
		sort = "Exported"
	}
	return func(f *frame) value.Value {
		k := e.evaluate(f)
		return &value.Opaque{Class: "Puppet::Pops::Evaluator::Collectors::" + sort + "Collector", Text: sort + "-Collector[" + k.table.kind.name + "]", Payload: k}
	}
}

func (e *collectExpr) evaluate(f *frame) *collector {
	c := f.c
	c.at = e.place
	if e.name == "class" {
		e.place.failf("classes cannot be collected")
	}
	table := c.table(e.kind.Get(c.files, func() *resourceType { return c.declarableType(e.name) }))
	k := &collector{place: e.place, scope: f.scope, table: table, exported: e.exported, params: e.attributes.distinct(f, e.place)}
	if e.query.place != nil {
		k.query = e.query.evaluate(f)
	}
	if e.exported && !c.storeConfigs {
		c.warnNoPuppetDB(e.place, "no exported resources are collected")
		c.noteCollected(table.kind.name)
	} else {
		c.collectors = append(c.collectors, k)
		table.collectors++
	}
	return k
}

func (t *translator) query(e *queryExpr, node syntax.Node) *queryExpr {
	e.place = t.place(node)
	binary, ok := unwrap(node).(*syntax.Binary)
	if !ok {
		return e
	}
	if e.wellFormed, e.op = true, binary.Op; e.op == syntax.And || e.op == syntax.Or {
		e.left, e.right = t.query(new(queryExpr), binary.Left), t.query(new(queryExpr), binary.Right)
		return e
	}
	e.attribute, e.operand = t.queryOperand(binary.Left), t.queryOperand(binary.Right)
	_, e.isAccess = unwrap(binary.Right).(*syntax.Access)
	return e
}

// queryOperand takes the few kinds of expression that Puppet does, which refuses the others only once it gets there.
func (t *translator) queryOperand(node syntax.Node) term {
	at := t.place(node)
	switch operand := unwrap(node).(type) {
	case *syntax.Name, *syntax.String, *syntax.Interpolation, *syntax.Int, *syntax.Float, *syntax.Bool, *syntax.Undef, *syntax.Variable, *syntax.Access:
		return t.term(node)
	case *syntax.Binary:
		if slices.Contains([]syntax.Op{syntax.And, syntax.Or, syntax.Equal, syntax.NotEqual, syntax.Less, syntax.LessEqual, syntax.Greater, syntax.GreaterEqual}, operand.Op) {
			return termOf(func(*frame) value.Value { panic(diag.Decline("a query that compares with another query").At(at.pos())) })
		}
	}
	return termOf(func(*frame) value.Value {
		panic(at.errorf("a collector's query can compare only words, strings, numbers, booleans, undef, variables and references").
			WithNote(diag.Pos{}, "give a variable this value, and use that"))
	})
}

func (e *queryExpr) evaluate(f *frame) *query {
	if !e.wellFormed {
		e.place.failf("a query must compare an attribute with a value")
	}
	if e.left != nil {
		return &query{op: e.op, left: e.left.evaluate(f), right: e.right.evaluate(f)}
	}
	name := e.attribute.evaluate(f)
	q := &query{op: e.op, value: e.operand.evaluate(f)}
	f.c.at = e.place
	q.attribute = f.c.attrNamed(name)
	if e.isAccess {
		q.value = forParameter.convert(q.value, 0)
	}
	if q.attribute == tagAttr && q.op == syntax.Equal {
		q.tags = f.c.queryTags(q.value)
	}
	return q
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
		c.at = k.place
		progress = c.runCollector(k) || progress
	}
	return progress
}

func (c *compile) runCollector(k *collector) bool {
	if k.table == nil {
		return c.realizeWanted(k)
	}
	if c.observer != nil {
		defer c.observer.Leave(c.observer.Enter(observe.Step{Kind: observe.Collector, Name: k.table.kind.name, Pos: k.place.stepPos()}))
	}
	c.justTaken = c.justTaken[:0]
	k.search()
	c.budget.Tick()
	if k.exported && !k.imported {
		k.imported = true
		c.importExports(k)
	}
	found := c.justTaken
	if len(found) > 0 && len(k.params) > 0 {
		if c.collecting == nil {
			c.collecting = map[*definition]bool{}
		}
		c.collecting[k.scope.source] = true
	}
	for _, position := range found {
		r := k.table.resources[position]
		r.virtual = false
		if len(k.params) > 0 {
			// Puppet builds the override as a resource, which takes the defaults of the collector's scope.
			params := k.scope.appendDefaults(slices.Clip(k.params), r.kind)
			c.applyOverride(r, &override{r.kind, r.title, params, k.scope.source, k.place})
			c.noteChanged(k.table, position, params)
		}
	}
	return len(found) > 0
}

// search looks only at new resources, unless an old one may have come to match.
func (k *collector) search() {
	c, first := k.table.c, 0
	if k.retagged == c.retagged && k.query.isOfTagsAndTitles() {
		first = k.considered
	}
	k.considered, k.retagged = len(k.table.resources), c.retagged
	if first == k.considered {
		return
	}
	var narrowed bool
	if c.positions, narrowed = k.table.candidates(c.positions[:0], k.query); narrowed {
		slices.Sort(c.positions)
		for _, position := range c.positions {
			k.consider(position)
		}
		return
	}
	for position := first; position < k.considered; position++ {
		k.consider(int32(position))
	}
}

func (q *query) isOfTagsAndTitles() bool {
	switch {
	case q == nil:
		return true
	case q.left != nil:
		return q.left.isOfTagsAndTitles() && q.right.isOfTagsAndTitles()
	}
	return q.tags != nil || q.attribute == titleAttr && q.value.Kind() == value.KindString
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
	c.justTaken = append(c.justTaken, position)
	k.collected = c.listArena.append(k.collected, k.table.resources[position])
}

func realize(c *compile, s *scope, call *function.Call) value.Value {
	k := &collector{place: c.callPlace(), scope: s}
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
