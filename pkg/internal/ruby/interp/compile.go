package interp

import (
	"troupe/pkg/internal/ruby/syntax"
)

// compiler turns a syntax tree into closures. They hold nothing of any VM.
type compiler struct {
	frozenStrings bool
	encoding      Encoding // of literals
	unit          *unit
	emitted       *int // bytes of plain text in a template
}

func newCompiler(file *syntax.File) *compiler {
	c := &compiler{frozenStrings: file.FrozenStrings, emitted: new(int)}
	if file.Binary {
		c.encoding = Binary
	}
	return c
}

// unit is the code that is being compiled.
type unit struct {
	code   *code
	outer  *unit          // set for a block
	params *syntax.Params // set for a method
	// jumps counts the jumps so far that a statement may return, and thrown those
	// that had to become panics because they stand inside an expression.
	jumps, thrown int
	loops         int
	values        int  // how many expressions around the current one use its result
	breaks        bool // the block has a break of its own
	evaluated     bool // it is the code of a string
}

func (c *compiler) code(line int, scope *syntax.Scope, params *syntax.Params, body syntax.Node) *code {
	return c.compileUnit(&unit{params: params}, line, scope, params, body)
}

func (c *compiler) block(block *syntax.Block) *unit {
	u := &unit{outer: c.unit}
	c.compileUnit(u, block.Line(), block.Scope, &block.Params, block.Body)
	return u
}

func (c *compiler) compileUnit(u *unit, line int, scope *syntax.Scope, params *syntax.Params, body syntax.Node) *code {
	u.code = &code{line: int32(line), names: scope.Names, slots: len(scope.Names)}
	outer := c.unit
	c.unit = u
	u.code.params.plain = true
	if params != nil {
		u.code.params = c.params(params)
	}
	u.code.body = c.catchingJumps(body)
	c.unit = outer
	return u.code
}

// value compiles a node whose result is used, so that it cannot return a jump.
func (c *compiler) value(node syntax.Node) expr {
	before := c.unit.jumps
	c.unit.values++
	e := c.statement(node)
	c.unit.values--
	if c.unit.jumps == before {
		return e
	}
	c.unit.jumps = before
	c.unit.thrown++
	return func(f *frame) Value {
		v := e(f)
		if jump, ok := v.(*jump); ok {
			panic(&unwind{target: (*jumpTarget)(f), jump: jump, value: f.vm.jumpValue})
		}
		return v
	}
}

// jumpTarget tells a jump within a frame from a return to it out of a block.
type jumpTarget frame

// catchingJumps compiles a statement that returns every jump in it, even the thrown ones.
func (c *compiler) catchingJumps(node syntax.Node) expr {
	before := c.unit.thrown
	e := c.statement(node)
	if c.unit.thrown == before {
		return e
	}
	c.unit.thrown = before
	c.unit.jumps++
	return func(f *frame) Value { return f.vm.catch((*jumpTarget)(f), func() Value { return e(f) }) }
}

func constant(v Value) expr { return func(*frame) Value { return v } }

var nilExpr = constant(nil)

func declining(node syntax.Node, feature string) expr {
	line := int32(node.Line())
	return func(f *frame) Value {
		f.line = line
		panic(f.vm.Declined("%s", feature))
	}
}

// statement compiles any node. Its caller must pass on a jump.
func (c *compiler) statement(node syntax.Node) expr {
	switch n := node.(type) {
	case nil, *syntax.Nil:
		return nilExpr
	case *syntax.Self:
		return func(f *frame) Value { return f.self }
	case *syntax.Bool:
		return constant(Bool(n.Value))
	case *syntax.Int:
		if n.Big != nil {
			return constant(NewInteger(n.Big))
		}
		return constant(Int(n.Value))
	case *syntax.Float:
		return constant(Float(n.Value))
	case *syntax.Sym:
		return constant(Symbol(n.Name))
	case *syntax.Rational:
		return c.rational(n)
	case *syntax.Str:
		return c.str(n)
	case *syntax.Interp:
		return c.interpolation(n.Pos, n.Parts)
	case *syntax.InterpSym:
		text := c.interpolation(n.Pos, n.Parts)
		return func(f *frame) Value { return Symbol(text(f).(*String).text) }
	case *syntax.Regexp:
		given, _ := c.regexp(n)
		return given
	case *syntax.Array:
		return c.array(n)
	case *syntax.Hash:
		return c.hash(n)
	case *syntax.Range:
		return c.rangeLiteral(n)
	case *syntax.CurrentFile:
		return func(f *frame) Value { return NewString(f.scope.file) }
	case *syntax.CurrentEncoding:
		return func(f *frame) Value { return f.vm.Const(ObjectClass, "Encoding::UTF_8") }
	case *syntax.LocalVar:
		return localVar(n)
	case *syntax.InstanceVar:
		return instanceVar(n)
	case *syntax.ClassVar:
		return classVar(n)
	case *syntax.GlobalVar:
		return globalVar(n)
	case *syntax.NthRef:
		return nthRef(n)
	case *syntax.Const:
		return c.constant(n)
	case *syntax.Assign:
		return c.assign(n)
	case *syntax.OpAssign:
		return c.opAssign(n)
	case *syntax.MatchAssign:
		return c.matchAssign(n)
	case *syntax.Call:
		return c.call(n)
	case *syntax.Super:
		return c.super(n)
	case *syntax.Yield:
		return c.yield(n)
	case *syntax.Splat:
		return c.statement(&syntax.Array{Pos: n.Pos, Elems: []syntax.Node{n}})
	case *syntax.Lambda:
		code := c.block(n.Block).code
		return func(f *frame) Value { return &Proc{code: code, parent: f.keep(), lambda: true} }
	case *syntax.Defined:
		return c.defined(n.Expr)
	case *syntax.Emit:
		return c.emit(n)
	case *syntax.Seq:
		return c.sequence(n)
	case *syntax.And:
		return c.and(n)
	case *syntax.Or:
		return c.or(n)
	case *syntax.If:
		return c.thawing(n, c.conditional(n))
	case *syntax.While:
		return c.while(n)
	case *syntax.For:
		return c.forLoop(n)
	case *syntax.Case:
		return c.caseWhen(n)
	case *syntax.CaseIn:
		return c.caseIn(n)
	case *syntax.Begin:
		return c.begin(n)
	case *syntax.Return:
		if c.inString() {
			return declining(n, "return in a string of code")
		}
		for u := c.unit.outer; u != nil; u = u.outer {
			u.code.innerReturn = true
		}
		return c.jump(jumpReturn, n.Pos, n.Value)
	case *syntax.Break:
		c.unit.breaks = c.unit.breaks || c.unit.loops == 0
		return c.jump(jumpBreak, n.Pos, n.Value)
	case *syntax.Next:
		return c.jump(jumpNext, n.Pos, n.Value)
	case *syntax.Redo:
		return c.jump(jumpRedo, n.Pos, nil)
	case *syntax.Retry:
		return c.jump(jumpRetry, n.Pos, nil)
	case *syntax.Def:
		return c.def(n)
	case *syntax.Class:
		return c.class(n)
	case *syntax.Module:
		return c.module(n)
	case *syntax.SingletonClass:
		return c.singletonClass(n)
	case *syntax.Alias:
		return c.alias(n)
	case *syntax.Undef:
		return c.undef(n)
	case *syntax.XStr:
		return c.call(&syntax.Call{Pos: n.Pos, Name: "`", Args: []syntax.Node{&syntax.Interp{Pos: n.Pos, Parts: n.Parts}}})
	case *syntax.Imaginary:
		return declining(n, "complex numbers")
	case *syntax.FlipFlop:
		return declining(n, "a range as a condition")
	case *syntax.Hook:
		return declining(n, "BEGIN and END")
	}
	return declining(node, "this kind of expression")
}

func (c *compiler) params(p *syntax.Params) params {
	variable := func(v *syntax.LocalVar) *param {
		if v == nil {
			return nil
		}
		return &param{name: v.Name, slot: v.Index}
	}
	required := func(nodes []syntax.Node) (list []param) {
		for _, node := range nodes {
			if v, ok := node.(*syntax.LocalVar); ok {
				list = append(list, *variable(v))
			} else {
				list = append(list, param{slot: -1, pattern: c.store(node)})
			}
		}
		return list
	}
	defaulted := func(defaults []syntax.Default) (list []param) {
		for _, d := range defaults {
			one := param{name: d.Var.Name, slot: d.Var.Index, key: Symbol(d.Var.Name)}
			if d.Value != nil {
				thrown := c.unit.thrown
				one.fallback = c.value(d.Value)
				if c.unit.thrown > thrown {
					one.fallback = declining(d.Value, "a jump in a parameter's default")
				}
			}
			list = append(list, one)
		}
		return list
	}
	compiled := params{
		required: len(p.Required) + len(p.Post), leading: required(p.Required), optional: defaulted(p.Optional),
		rest: variable(p.Rest), trailing: required(p.Post), keywords: defaulted(p.Keywords),
		keyRest: variable(p.KeywordRest), block: variable(p.BlockParam), noKeywords: p.NoKeywords,
	}
	named := compiled.required + len(p.Optional)
	alone := named == 1 && p.Rest == nil && !compiled.takesKeywords() && !p.TrailingComma
	compiled.spreads = len(p.Optional) > 1 || compiled.required > 0 && !alone
	compiled.plain = named == len(p.Required) && p.Rest == nil && p.BlockParam == nil &&
		!compiled.takesKeywords() && !p.NoKeywords && !p.TrailingComma
	for i, leading := range compiled.leading {
		compiled.plain = compiled.plain && leading.slot == i
	}
	return compiled
}
