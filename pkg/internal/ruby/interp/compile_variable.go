package interp

import (
	"troupe/pkg/internal/ruby/syntax"
)

func (f *frame) outer(depth int) *frame {
	for range depth {
		f = f.parent
	}
	if f.done {
		f.vm.Entangle() // the variable may be older than the isolated code
	}
	return f
}

// variableReader compiles the reading of a local variable.
type variableReader func(depth, slot int) expr

// shared makes all code use the same closures for the usual places, so that those stay in the processor's cache.
func (compile variableReader) shared() func(n *syntax.LocalVar) expr {
	var usual [4][16]expr
	for depth := range usual {
		for slot := range usual[depth] {
			usual[depth][slot] = compile(depth, slot)
		}
	}
	return func(n *syntax.LocalVar) expr {
		if n.Depth < len(usual) && n.Index < len(usual[0]) {
			return usual[n.Depth][n.Index]
		}
		return compile(n.Depth, n.Index)
	}
}

var localVar, unbrokenVar = variableReader(readLocal).shared(), variableReader(readUnbroken).shared()

func readLocal(depth, slot int) expr {
	if depth == 0 {
		return func(f *frame) Value {
			v := f.locals[slot]
			f.vm.BreakSeal(v)
			return v
		}
	}
	return func(f *frame) Value {
		v := f.outer(depth).locals[slot]
		f.vm.BreakSeal(v)
		return v
	}
}

func instanceVar(n *syntax.InstanceVar) expr {
	name, line := n.Name, int32(n.Pos)
	return func(f *frame) Value {
		f.line = line
		value, _ := f.vm.Ivar(f.self, name)
		return value
	}
}

func classVar(n *syntax.ClassVar) expr {
	return func(f *frame) Value {
		f.line = int32(n.Pos)
		return f.vm.mustClassVar(f.scope.classVarScope(), n.Name)
	}
}

func globalVar(n *syntax.GlobalVar) expr {
	return func(f *frame) Value {
		f.line = int32(n.Pos)
		value, _ := f.vm.global(n.Name)
		return value
	}
}

func nthRef(n *syntax.NthRef) expr {
	number := n.N
	return func(f *frame) Value {
		if match := f.lastMatch(); match != nil {
			return match.found.Group(number)
		}
		return nil
	}
}

// constantOwner compiles the Scope of Scope::Name. It gives nil for a lone name.
func (c *compiler) constantOwner(n *syntax.Const) func(f *frame) *Class {
	switch {
	case n.Top:
		return func(*frame) *Class { return ObjectClass }
	case n.Scope == nil:
		return nil
	}
	scope, line := c.value(n.Scope), int32(n.Pos)
	return func(f *frame) *Class {
		owner := scope(f)
		f.line = line
		return f.vm.toModule(owner)
	}
}

func (c *compiler) constant(n *syntax.Const) expr {
	search := c.constantSearch(n)
	value, first := nativePath(n)
	if value == nil {
		return search
	}
	rooted, hidable := first.Top, nestedConstants[first.Name]
	return func(f *frame) Value {
		if vm := f.vm; !vm.shadows && vm.mixedInto == nil && (rooted || vm.reachesObject(f.scope, hidable)) {
			return value
		}
		return search(f)
	}
}

// nativePath returns what a constant such as File::Stat is if all its names are native, or nil, and the first of the names.
func nativePath(n *syntax.Const) (value Value, first *syntax.Const) {
	owner, first := ObjectClass, n
	if n.Scope != nil {
		scope, ok := n.Scope.(*syntax.Const)
		if !ok {
			return nil, nil
		}
		value, first = nativePath(scope)
		if owner, ok = value.(*Class); !ok {
			return nil, nil
		}
	}
	value = owner.nativeConstants[n.Name]
	switch value.(type) {
	case *lazyConstant, *optionalConstant:
		return nil, nil
	}
	return value, first
}

func (c *compiler) constantSearch(n *syntax.Const) expr {
	name, line, owner := n.Name, int32(n.Pos), c.constantOwner(n)
	if owner == nil {
		return func(f *frame) Value {
			f.line = line
			if value, ok := f.vm.lexicalConstant(f.scope, name); ok {
				return value
			}
			return f.vm.constMissing(f.scope.innermost(), name)
		}
	}
	return func(f *frame) Value {
		f.line = line
		class := owner(f)
		if value, ok := f.vm.scopedConstant(class, name, false); ok {
			f.vm.checkPublicConstant(class, name)
			return value
		}
		return f.vm.constMissing(class, name)
	}
}

// constantHome is constantOwner for a definition, where a lone name has an owner too.
func (c *compiler) constantHome(n *syntax.Const) func(f *frame) *Class {
	if owner := c.constantOwner(n); owner != nil {
		return owner
	}
	return func(f *frame) *Class { return f.scope.innermost() }
}

func (c *compiler) store(target syntax.Node) store {
	line := int32(target.Line())
	switch n := target.(type) {
	case *syntax.LocalVar:
		depth, slot := n.Depth, n.Index
		return func(f *frame, v Value) { f.outer(depth).locals[slot] = v }
	case *syntax.InstanceVar:
		return func(f *frame, v Value) {
			f.line = line
			f.vm.SetIvar(f.self, n.Name, v)
		}
	case *syntax.ClassVar:
		return func(f *frame, v Value) {
			f.line = line
			f.vm.setClassVar(f.scope.classVarScope(), n.Name, v)
		}
	case *syntax.GlobalVar:
		return func(f *frame, v Value) {
			f.line = line
			f.vm.setGlobal(n.Name, v)
		}
	case *syntax.Const:
		home := c.constantHome(n)
		return func(f *frame, v Value) {
			f.line = line
			f.vm.SetConst(home(f), n.Name, v)
		}
	case *syntax.Targets:
		return c.spread(n)
	case *syntax.Call:
		place := c.place(n)
		return func(f *frame, v Value) {
			if recv, mark := place.recv(f), f.vm.top; recv != nil || !place.safe {
				place.write(f, mark, recv, place.args(f), v)
			}
		}
	}
	decline := declining(target, "assigning to this kind of expression")
	return func(f *frame, _ Value) { decline(f) }
}

func (c *compiler) spread(n *syntax.Targets) store {
	stores, splat := make([]store, len(n.List)), -1
	for i, target := range n.List {
		if s, ok := target.(*syntax.Splat); ok {
			target, splat = s.Value, i
		}
		stores[i] = func(*frame, Value) {}
		if target != nil {
			stores[i] = c.store(target)
		}
	}
	return func(f *frame, v Value) {
		var values []Value
		mark := f.vm.top
		if array, ok := f.vm.TryAry(v); ok {
			values = f.vm.pushAll(array.Elems()) // a target may be an element of array
		} else {
			values = f.vm.pushAll([]Value{v})
		}
		for i, store := range stores {
			switch {
			case i == splat:
				count := max(len(values)-(len(stores)-i-1), 0)
				store(f, ArrayOf(values[:count]...))
				values = values[count:]
			case len(values) == 0:
				store(f, nil)
			default:
				store(f, values[0])
				values = values[1:]
			}
		}
		f.vm.release(mark, nil)
	}
}

// place is x.attr or x[args], as the target of an assignment.
type place struct {
	recv           expr
	args           func(f *frame) []Value
	reader, writer *callSite
	safe           bool
}

func (c *compiler) place(n *syntax.Call) *place {
	return &place{
		recv: c.value(n.Recv), args: c.list(n.Args), safe: n.Safe,
		reader: newCallSite(n, n.Name), writer: newCallSite(n, n.Name+"="),
	}
}

// write assigns v, and releases the stack down to mark.
func (p *place) write(f *frame, mark int, recv Value, args []Value, v Value) Value {
	all := f.vm.push(len(args) + 1)
	all[copy(all, args)] = v
	p.writer.call(f, recv, all, nil, false)
	return f.vm.release(mark, v)
}

func (c *compiler) assign(n *syntax.Assign) expr {
	if call, ok := n.Target.(*syntax.Call); ok {
		place, value := c.place(call), c.value(n.Value)
		return func(f *frame) Value {
			recv := place.recv(f)
			if recv == nil && place.safe {
				return nil
			}
			mark := f.vm.top
			return place.write(f, mark, recv, place.args(f), value(f))
		}
	}
	if variable, ok := n.Target.(*syntax.LocalVar); ok && variable.Depth == 0 {
		slot, value := variable.Index, c.statement(n.Value)
		return func(f *frame) Value {
			v := value(f)
			if !isJump(v) {
				f.outer(0).locals[slot] = v
			}
			return v
		}
	}
	store, value := c.store(n.Target), c.statement(n.Value)
	return func(f *frame) Value {
		v := value(f)
		if !isJump(v) {
			store(f, v)
		}
		return v
	}
}

// update compiles the right side of an OpAssign. It reports whether to store the result.
func (c *compiler) update(n *syntax.OpAssign) func(f *frame, old Value) (Value, bool) {
	value := c.value(n.Value)
	if n.Op == "||" || n.Op == "&&" {
		keeps := n.Op == "||"
		return func(f *frame, old Value) (Value, bool) {
			if Truthy(old) == keeps {
				return old, false
			}
			return value(f), true
		}
	}
	site, op := &callSite{selector: newSelector(n.Op), line: int32(n.Pos)}, operators[n.Op]
	return func(f *frame, old Value) (Value, bool) { return site.operate(f, op, old, value(f)), true }
}

func (c *compiler) opAssign(n *syntax.OpAssign) expr {
	update := c.update(n)
	if call, ok := n.Target.(*syntax.Call); ok {
		place := c.place(call)
		return func(f *frame) Value {
			recv := place.recv(f)
			if recv == nil && place.safe {
				return nil
			}
			mark := f.vm.top
			args := place.args(f)
			v, changed := update(f, place.reader.call(f, recv, f.vm.pushAll(args), nil, false))
			if changed {
				return place.write(f, mark, recv, args, v)
			}
			return f.vm.release(mark, v)
		}
	}
	read, store := c.value(n.Target), c.store(n.Target)
	switch n.Target.(type) {
	case *syntax.Const, *syntax.ClassVar:
		if n.Op == "||" {
			read = c.value(&syntax.And{Pos: n.Pos, Left: &syntax.Defined{Pos: n.Pos, Expr: n.Target}, Right: n.Target})
		}
	}
	return func(f *frame) Value {
		v, changed := update(f, read(f))
		if changed {
			store(f, v)
		}
		return v
	}
}

func (c *compiler) matchAssign(n *syntax.MatchAssign) expr {
	match, stores := c.value(n.Call), make([]store, len(n.Vars))
	for i, v := range n.Vars {
		stores[i] = c.store(v)
	}
	return func(f *frame) Value {
		result := match(f)
		for i, store := range stores {
			if result == nil {
				store(f, nil)
			} else {
				store(f, f.vm.Send(f.home.matchValue(), "[]", Symbol(n.Vars[i].Name)))
			}
		}
		return result
	}
}
