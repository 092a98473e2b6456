package eval

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// closure is a lambda, a function written in Puppet, or an EPP template.
type closure struct {
	*unit
	name     string // for messages
	place    *place
	required int  // parameters without a default
	rest     bool // the last one takes the remaining arguments
	open     bool // a template without a list of parameters
}

func newClosure(name string, at *place, u *unit) *closure {
	cl := &closure{unit: u, name: name, place: at}
	for i := range u.params {
		param := &u.params[i]
		cl.rest = param.rest
		if !param.initial.exists() && !param.rest {
			cl.required++
		}
	}
	return cl
}

func (t *translator) lambda(node *syntax.Lambda) *closure {
	if node == nil {
		return nil
	}
	cl := newClosure("the lambda", t.place(node), t.unit(node.Params, nil, node.ReturnType, node.Body))
	cl.catchesReturn = false
	return cl
}

func (p *Program) newFunction(declared declaration[*syntax.Function]) *closure {
	t, node := p.translator(declared.file), declared.node
	return newClosure(node.Name+"()", t.place(node), t.unit(node.Params, nil, node.ReturnType, node.Body))
}

// Call runs a function. It sees the top scope's own variables, and no others.
func (cl *closure) Call(call *function.Call) value.Value {
	c := call.Compile.(*compile)
	if call.Block != nil {
		diag.Failf("%s takes no block", cl.name)
	}
	f := c.enter(cl.layout, &c.top.base)
	c.top.match = nil
	return cl.apply(f, call.Args)
}

// ResultTypes implements function.Declared.
func (cl *closure) ResultTypes(in function.Compile) []value.Type {
	if cl.returns == nil {
		return []value.Type{nil}
	}
	return []value.Type{cl.returns.resolve(&in.(*compile).top.base)}
}

// block is a lambda with the frame that it was written in.
type block struct {
	*closure
	outer *frame
}

func (b *block) Call(args []value.Value) value.Value {
	if len(args) > len(b.params) && !b.rest {
		args = args[:len(b.params)] // a lambda ignores the surplus
	}
	return b.apply(b.outer.c.enter(b.layout, b.outer), args)
}
func (b *block) Call1(a value.Value) value.Value    { return b.Call([]value.Value{a}) }
func (b *block) Call2(x, y value.Value) value.Value { return b.Call([]value.Value{x, y}) }
func (b *block) ParamCount() int                    { return len(b.params) }

func (b *block) ParamType(i int) value.Type {
	if b.rest {
		i = min(i, len(b.params)-1)
	}
	if i >= len(b.params) || b.params[i].kind == nil {
		return nil
	}
	t := b.params[i].kind.resolve(b.outer)
	if b.params[i].rest && types.Name(t) == "Array" {
		return types.ElementOf(t)
	}
	return t
}

func (b *block) Arity() (least, most int) {
	if b.rest {
		return b.required, -1
	}
	return b.required, len(b.params)
}

// localFrame is a frame that ends with its call, with what it hides meanwhile.
type localFrame struct {
	frame
	hiddenLocals *frame
	hiddenMatch  *match
	from         *place
}

// enter starts a frame inside outer. Nothing can keep such a frame, so they are reused.
func (c *compile) enter(l *layout, outer *frame) *localFrame {
	c.budget.Enter()
	if c.frameDepth == len(c.frames) {
		c.frames = append(c.frames, &localFrame{})
	}
	f, s := c.frames[c.frameDepth], outer.scope
	c.frameDepth++
	vars := slices.Grow(f.vars[:0], len(l.names))[:len(l.names)]
	clear(vars)
	*f = localFrame{frame{c: c, scope: s, layout: l, vars: vars, up: outer, depth: int32(c.frameDepth)}, s.locals, s.match, c.at}
	s.locals = &f.frame
	return f
}

func (c *compile) leave() {
	c.frameDepth--
	f := c.frames[c.frameDepth]
	f.scope.locals, f.scope.match, c.at = f.hiddenLocals, f.hiddenMatch, f.from
	c.budget.Leave()
}

func (cl *closure) apply(f *localFrame, args []value.Value) value.Value {
	if len(args) == len(cl.params) && !cl.rest {
		copy(f.vars, args)
	} else {
		cl.bindIrregular(f, args)
	}
	for i := range cl.params {
		if param := &cl.params[i]; param.kind != nil {
			cl.checkArgument(f, param, f.vars[i])
		}
	}
	if cl.returns == nil || !cl.catchesReturn {
		return cl.finish(f, cl.run(&f.frame))
	}
	result, returned := cl.runCatching(&f.frame)
	if !returned {
		return cl.finish(f, result)
	}
	f.c.leave() // in Puppet, return() jumps past the check of the result's type
	return value.Bounded(result)
}

func (cl *closure) finish(f *localFrame, result value.Value) value.Value {
	if cl.returns != nil {
		if t := cl.returns.resolve(f.up); !t.Instance(result) {
			panic(types.Wanting(f.from.errorf("the result of %s %s", cl.name, types.Mismatch(t, result)), t, result))
		}
	}
	f.c.leave()
	return value.Bounded(result)
}

func (cl *closure) bindIrregular(f *localFrame, args []value.Value) {
	if len(args) < cl.required || len(args) > len(cl.params) && !cl.rest {
		most := len(cl.params)
		f.from.failf("%s takes %s, got %d", cl.name, function.CountArguments(cl.required, most, cl.rest), len(args))
	}
	f.binding = true
	for i := range cl.params {
		param := &cl.params[i]
		absent := i >= len(args) || param.rest && len(args) == i+1 && value.IsUndef(args[i])
		switch {
		case absent && param.initial.exists():
			f.vars[i] = param.initial.evaluate(&f.frame)
			if param.rest && f.vars[i].Kind() != value.KindArray {
				f.vars[i] = value.NewArray(f.vars[i])
			}
		case param.rest:
			f.vars[i] = &value.Array{Items: slices.Clip(slices.Clone(args[min(i, len(args)):]))}
		case absent:
			param.place.failf("%s needs a value for $%s", cl.name, param.name)
		default:
			f.vars[i] = args[i]
		}
	}
	f.binding = false
}

func (cl *closure) checkArgument(f *localFrame, param *parameter, v value.Value) {
	t, given := param.kind.resolve(f.up), []value.Value{v}
	if param.rest && types.Name(t) != "Array" {
		given = v.(*value.Array).Items
	}
	for _, v := range given {
		if !t.Instance(v) && !f.c.secrets.Excuses(f.from.pos()) {
			panic(types.Wanting(f.from.errorf("%s: parameter '%s' %s", cl.name, param.name, types.Mismatch(t, v)), t, v).
				WithNote(param.place.pos(), "'%s' is declared here", param.name))
		}
	}
}

// jump is the panic of next() and return().
type jump struct {
	isReturn bool
	result   value.Value
}

// AllowsEnsure is part of interp.Departure. No code may run while the compile's one jump is under way.
func (*jump) AllowsEnsure() bool { return false }

func (u *unit) run(f *frame) value.Value {
	if u.catchesNext || u.catchesReturn {
		result, _ := u.runCatching(f)
		return result
	}
	return u.body(f)
}

func (u *unit) runCatching(f *frame) (result value.Value, returned bool) {
	before := f.c.Mark()
	defer func() {
		// Recovering only our own panic spares a failure from being raised anew at every level.
		if pending := f.c.jump; pending != nil && (!pending.isReturn || u.catchesReturn) {
			f.c.jump = nil
			if cause := recover(); cause != any(pending) { // a decline on its way
				panic(cause)
			}
			f.c.Restore(before)
			result, returned = pending.result, pending.isReturn
		}
	}()
	return u.body(f), false
}

func (c *compile) startJump(isReturn bool, result value.Value) value.Value {
	c.jump = &jump{isReturn, result}
	panic(c.jump)
}

func (c *compile) Mark() function.Mark {
	return function.Mark{Calls: c.callDepth, Frames: c.frameDepth, Stack: len(c.stack), Text: len(c.text), Depth: c.budget.Depth()}
}

func (c *compile) Restore(m function.Mark) {
	for c.frameDepth > m.Frames {
		c.leave()
	}
	c.callDepth, c.stack, c.text = m.Calls, c.stack[:m.Stack], c.text[:m.Text]
	c.budget.Unwind(m.Depth)
}
