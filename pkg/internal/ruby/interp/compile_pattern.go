package interp

import (
	"slices"

	"troupe/pkg/internal/ruby/syntax"
)

// pattern tests a value, and binds variables as it goes.
type pattern func(f *frame, v Value) bool

func (c *compiler) caseIn(n *syntax.CaseIn) expr {
	type clause struct {
		matches     pattern
		guard, body expr
	}
	subject, clauses := c.value(n.Subject), make([]clause, len(n.Clauses))
	for i, in := range n.Clauses {
		clauses[i] = clause{c.pattern(in.Pattern), constant(True), c.statement(in.Body)}
		if in.Guard != nil {
			clauses[i].guard = c.value(in.Guard)
		}
	}
	otherwise := c.statement(n.Else)
	return func(f *frame) Value {
		v := subject(f)
		for _, clause := range clauses {
			f.line = int32(n.Pos)
			if clause.matches(f, v) && Truthy(clause.guard(f)) {
				return clause.body(f)
			}
		}
		switch {
		case n.Else != nil:
		case len(clauses) == 1: // Ruby then explains the mismatch, and may choose a subclass
			f.vm.Decline("the error for a single pattern that does not match")
		default:
			Raise(NoMatchingPatternError, "%s", f.vm.Inspect(v))
		}
		return otherwise(f)
	}
}

func (c *compiler) pattern(node syntax.Node) pattern {
	switch n := node.(type) {
	case nil:
		return func(*frame, Value) bool { return true }
	case *syntax.PatternBind:
		inner, store := c.pattern(n.Pattern), c.store(n.Var)
		return func(f *frame, v Value) bool {
			matched := inner(f, v)
			if matched {
				store(f, v)
			}
			return matched
		}
	case *syntax.Splat:
		if variable, ok := n.Value.(*syntax.LocalVar); ok && variable != nil {
			return c.pattern(&syntax.PatternBind{Pos: n.Pos, Var: variable})
		}
		return c.pattern(nil)
	case *syntax.PatternAlt:
		left, right := c.pattern(n.Left), c.pattern(n.Right)
		return func(f *frame, v Value) bool { return left(f, v) || right(f, v) }
	case *syntax.PatternArray:
		return c.arrayPattern(n)
	case *syntax.PatternHash:
		return c.hashPattern(n)
	}
	test := c.readOnly(node)
	return func(f *frame, v Value) bool { return f.vm.CaseEqual(test(f), v) }
}

func matchAll(f *frame, patterns []pattern, values []Value) bool {
	return slices.EqualFunc(patterns, values, func(matches pattern, v Value) bool { return matches(f, v) })
}

func (c *compiler) arrayPattern(n *syntax.PatternArray) pattern {
	class, elems := c.pattern(n.Const), make([]pattern, len(n.Elems))
	var splats []int
	for i, elem := range n.Elems {
		if _, ok := elem.(*syntax.Splat); ok {
			splats = append(splats, i)
		}
		elems[i] = c.pattern(elem)
	}
	return func(f *frame, v Value) bool {
		if !class(f, v) || !f.vm.RespondTo(v, "deconstruct") {
			return false
		}
		array, ok := f.vm.Send(v, "deconstruct").(*Array)
		if !ok {
			Raise(TypeError, "deconstruct must return Array")
		}
		values := slices.Clone(array.Elems())
		part := func(from, to int) Value { return NewArray(slices.Clone(values[from:to])...) }
		spare := len(values) - (len(elems) - len(splats))
		switch {
		case len(splats) == 0 || spare < 0:
			return spare == 0 && matchAll(f, elems, values)
		case len(splats) == 1:
			at := splats[0]
			return matchAll(f, elems[:at], values[:at]) && elems[at](f, part(at, at+spare)) &&
				matchAll(f, elems[at+1:], values[at+spare:])
		}
		sought := elems[1 : len(elems)-1]
		for at := range spare + 1 {
			if end := at + len(sought); matchAll(f, sought, values[at:end]) {
				return elems[0](f, part(0, at)) && elems[len(elems)-1](f, part(end, len(values)))
			}
		}
		return false
	}
}

func (c *compiler) hashPattern(n *syntax.PatternHash) pattern {
	class, keys, values := c.pattern(n.Const), make([]Value, len(n.Pairs)), make([]pattern, len(n.Pairs))
	for i, pair := range n.Pairs {
		keys[i], values[i] = Symbol(pair.Key.(*syntax.Sym).Name), c.pattern(pair.Value)
	}
	var rest store
	if n.Rest != nil {
		rest = c.store(n.Rest)
	}
	return func(f *frame, v Value) bool {
		if !class(f, v) || !f.vm.RespondTo(v, "deconstruct_keys") {
			return false
		}
		var wanted Value
		if rest == nil && len(keys) > 0 {
			wanted = NewArray(slices.Clone(keys)...)
		}
		hash, ok := f.vm.Send(v, "deconstruct_keys", wanted).(*Hash)
		if !ok {
			Raise(TypeError, "deconstruct_keys must return Hash")
		}
		others := hash.Copy()
		for i, key := range keys {
			if value, ok := others.Delete(key); !ok || !values[i](f, value) {
				return false
			}
		}
		if rest != nil {
			rest(f, others)
		}
		return !n.Exact || others.Len() == 0
	}
}
