package interp

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/ruby/syntax"
)

func (c *compiler) sequence(n *syntax.Seq) expr {
	list := make([]expr, len(n.List))
	for i, node := range n.List {
		list[i] = c.statement(node)
	}
	return func(f *frame) (v Value) {
		for _, statement := range list {
			if v = statement(f); isJump(v) {
				break
			}
		}
		return v
	}
}

func (c *compiler) and(n *syntax.And) expr {
	left, right := c.value(n.Left), c.statement(n.Right)
	return func(f *frame) Value {
		if v := left(f); !Truthy(v) {
			return v
		}
		return right(f)
	}
}

func (c *compiler) or(n *syntax.Or) expr {
	left, right := c.value(n.Left), c.statement(n.Right)
	return func(f *frame) Value {
		if v := left(f); Truthy(v) {
			return v
		}
		return right(f)
	}
}

func (c *compiler) conditional(n *syntax.If) expr {
	cond, then, otherwise := c.value(n.Cond), c.statement(n.Then), c.statement(n.Else)
	return func(f *frame) Value {
		if Truthy(cond(f)) {
			return then(f)
		}
		return otherwise(f)
	}
}

func (c *compiler) jump(kind *jump, line syntax.Pos, node syntax.Node) expr {
	value := c.statement(node)
	c.unit.jumps++
	return func(f *frame) Value {
		v := value(f)
		if isJump(v) {
			return v
		}
		f.vm.jumpValue, f.line = v, int32(line)
		return kind
	}
}

// loopBody compiles the body of a loop. It returns nil to go on, or a jump that ends the loop.
func (c *compiler) loopBody(node syntax.Node) func(f *frame) *jump {
	c.unit.loops++
	body := c.catchingJumps(node)
	c.unit.loops--
	return func(f *frame) *jump {
		for {
			f.vm.Budget.Tick()
			switch jump, _ := body(f).(*jump); jump {
			case jumpRedo:
			case jumpNext:
				return nil
			default:
				return jump
			}
		}
	}
}

func (c *compiler) while(n *syntax.While) expr {
	c.unit.loops++
	cond := c.catchingJumps(n.Cond)
	c.unit.loops--
	body, until, bodyFirst := c.loopBody(n.Body), n.Until, n.BodyFirst
	return func(f *frame) Value {
		var exit *jump
		if bodyFirst {
			exit = body(f)
		}
		for exit == nil || exit == jumpNext {
			v := cond(f)
			if exit, _ = v.(*jump); exit != nil {
				f.vm.Budget.Tick()
			} else if Truthy(v) == until {
				return nil
			} else {
				exit = body(f)
			}
		}
		if exit == jumpBreak {
			return f.vm.jumpValue
		}
		return exit
	}
}

func (c *compiler) forLoop(n *syntax.For) expr {
	iter, store, body := c.value(n.Iter), c.store(n.Target), c.loopBody(n.Body)
	_, several := n.Target.(*syntax.Targets)
	each := &callSite{selector: newSelector("each"), line: int32(n.Pos)}
	return func(f *frame) Value {
		f.keep()
		block := NewProc(1, nil)
		block.fn = func(c Call) Value {
			caller := c.frame
			c.frame = f
			if several && len(c.Args) > 1 {
				store(f, ArrayOf(c.Args...))
			} else {
				store(f, c.Arg(0))
			}
			exit := body(f)
			switch c.frame = caller; exit {
			case nil:
				return nil
			case jumpBreak:
				exit = nil
			}
			panic(&unwind{target: block, jump: exit, value: c.jumpValue})
		}
		collection := iter(f)
		return f.vm.catch(block, func() Value { return each.call(f, collection, nil, block, false) })
	}
}

// anyOf compiles the tests of a when or rescue clause, which are evaluated only as
// far as the first that matches.
func (c *compiler) anyOf(nodes []syntax.Node, matches func(vm *VM, test, subject Value) bool) func(f *frame, subject Value) bool {
	type test struct {
		value expr
		splat bool
		line  int32
	}
	tests := make([]test, len(nodes))
	for i, node := range nodes {
		if splat, ok := node.(*syntax.Splat); ok {
			node, tests[i].splat = splat.Value, true
		}
		tests[i].value, tests[i].line = c.readOnly(node), int32(node.Line())
	}
	return func(f *frame, subject Value) bool {
		for _, t := range tests {
			v := t.value(f)
			f.line = t.line
			if !t.splat && matches(f.vm, v, subject) ||
				t.splat && slices.ContainsFunc(f.vm.Splat(v), func(v Value) bool { return matches(f.vm, v, subject) }) {
				return true
			}
		}
		return false
	}
}

func (c *compiler) caseWhen(n *syntax.Case) expr {
	type when struct {
		matches func(f *frame, subject Value) bool
		body    expr
	}
	test := (*VM).CaseEqual
	if n.Subject == nil {
		test = func(_ *VM, cond, _ Value) bool { return Truthy(cond) }
	}
	subject, whens, otherwise := c.value(n.Subject), make([]when, len(n.Whens)), c.statement(n.Else)
	for i, w := range n.Whens {
		whens[i] = when{c.anyOf(w.Tests, test), c.statement(w.Body)}
	}
	return func(f *frame) Value {
		v := subject(f)
		for _, w := range whens {
			if w.matches(f, v) {
				return w.body(f)
			}
		}
		return otherwise(f)
	}
}

func (c *compiler) begin(n *syntax.Begin) expr {
	body := c.statement(n.Body)
	if len(n.Rescues) > 0 {
		body = c.rescuing(body, n)
	}
	if n.Ensure == nil {
		return body
	}
	ensure := c.statement(n.Ensure)
	return func(f *frame) (result Value) {
		vm := f.vm
		cause := vm.attempt(func() { result = body(f) })
		carried, handling := vm.jumpValue, vm.handling
		switch cause := cause.(type) {
		case *diag.Error:
			panic(cause)
		case Departure:
			if !cause.AllowsEnsure() {
				vm.Decline("ensure when a lambda of Puppet's returns")
			}
		case *Exception:
			vm.handling = cause
		}
		last := ensure(f)
		vm.handling = handling
		if isJump(last) {
			return last
		}
		if cause != nil {
			panic(cause)
		}
		vm.jumpValue = carried
		return result
	}
}

type rescueClause struct {
	matches func(f *frame, exception Value) bool
	store   store
	body    expr
}

func (c *compiler) rescueClause(r syntax.Rescue) rescueClause {
	clause := rescueClause{
		matches: func(_ *frame, exception Value) bool { return IsA(exception, StandardError) },
		store:   func(*frame, Value) {},
		body:    c.catchingJumps(r.Body),
	}
	if len(r.Classes) > 0 {
		clause.matches = c.anyOf(r.Classes, func(vm *VM, class, exception Value) bool {
			if _, ok := class.(*Class); !ok {
				Raise(TypeError, "class or module required for rescue clause")
			}
			return vm.CaseEqual(class, exception)
		})
	}
	if r.Target != nil {
		clause.store = c.store(r.Target)
	}
	return clause
}

func (c *compiler) rescuing(body expr, n *syntax.Begin) expr {
	clauses := make([]rescueClause, len(n.Rescues))
	for i, r := range n.Rescues {
		clauses[i] = c.rescueClause(r)
	}
	handle := func(f *frame, e *Exception) Value {
		for _, clause := range clauses {
			if e.Vague && !clause.matches(f, newException(StandardError, nil).Object) {
				f.vm.Decline("rescuing this error of Puppet's by its class")
			}
			if clause.matches(f, e.Object) {
				clause.store(f, e.Object)
				return clause.body(f)
			}
		}
		panic(e)
	}
	otherwise, hasElse := c.statement(n.Else), n.Else != nil
	return func(f *frame) (result Value) {
		for vm := f.vm; ; vm.Budget.Tick() {
			e := vm.Rescue(func() { result = body(f) })
			if e == nil {
				if hasElse && !isJump(result) {
					return otherwise(f)
				}
				return result
			}
			handling := vm.handling
			vm.handling = e
			result = handle(f, e)
			vm.handling = handling
			if jump, _ := result.(*jump); jump != jumpRetry {
				return result
			}
		}
	}
}
