package eval

import (
	"slices"
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// expr is translated code. Its result is never nil.
type expr func(f *frame) value.Value

// unit is a translated body with its parameters.
type unit struct {
	layout  *layout
	params  []parameter
	body    expr
	returns *typeExpr
	// bindingBody, if there is one, is body after the binding of defaults.
	bindingBody *reusedBlock
	// Catching a jump costs a deferred call, so only bodies that make one pay.
	catchesNext, catchesReturn bool
}

// parameter is a translated parameter. Its slot is its position.
type parameter struct {
	name    attr
	initial term      // see exists
	kind    *typeExpr // nil takes anything
	place   *place
	// initialFits is set once a constant type has taken a literal default, as it then always will.
	initialFits atomic.Bool
	rest        bool
}

// translator turns the syntax of one file into closures.
type translator struct {
	file    *loader.Manifest
	texts   *texts
	sites   []place              // allocated together, since the collector pays for each object
	layouts []*layout            // of the bodies around the code, innermost last
	unused  map[syntax.Node]bool // the expressions whose value nothing reads
	last    map[syntax.Node]bool // the statements with which a class, a defined type or a node block may end
	reusing bool                 // its blocks are those of a class or a defined type
	depth   int                  // of the expression being translated
}

// The variables that Puppet gives every class, defined type and node, in the
// slots that follow the parameters.
var implicitVariables = []string{"module_name", "caller_module_name", "title", "name"}

func isImplicit(name string) bool { return slices.Contains(implicitVariables, name) }

func translateDefinition(d *definition) *unit {
	t := &translator{texts: &builtInTexts}
	if d.file != nil {
		t = d.file.translator()
	}
	t.discard(d.body)
	t.last = map[syntax.Node]bool{}
	t.noteLast(d.body)
	t.reusing = d.file != nil && d.kind != nodeKind && !d.file.program.settings.NoReuse
	u := t.unit(d.params, implicitVariables, nil, d.body)
	if d.kind == nodeKind {
		u.catchesNext, u.catchesReturn = false, false
	}
	return u
}

func (p *Program) translator(file *loader.Manifest) *translator {
	return &translator{file: file, texts: &p.texts}
}

func (f *file) translator() *translator { return f.program.translator(f.Manifest) }

func (p *Program) translateMain(files []*file) *unit {
	u := &unit{layout: p.translator(nil).layout(nil, implicitVariables)}
	var bodies []expr
	for _, f := range files {
		f.translator().addAssigned(u.layout, f.Body)
	}
	for _, f := range files {
		t := f.translator()
		t.layouts = []*layout{u.layout}
		body, path := t.block(f.Body), f.Path
		bodies = append(bodies, func(top *frame) value.Value {
			top.c.mainFile = path
			defer func() { top.c.mainFile = "" }()
			return body(top)
		})
	}
	u.body = sequence(bodies)
	return u
}

func (t *translator) layout(params []*syntax.Param, others []string) *layout {
	l := &layout{}
	for _, param := range params {
		l.add(t.texts.text(param.Name))
		l.attrs = append(l.attrs, newAttr(param.Name))
	}
	for _, name := range others {
		l.add(t.texts.text(name))
	}
	return l
}

func (t *translator) unit(params []*syntax.Param, others []string, returns syntax.Node, body []syntax.Node) *unit {
	u := &unit{layout: t.layout(params, others), params: make([]parameter, len(params)), returns: t.typeExpr(returns)}
	t.addAssigned(u.layout, body)
	for i, param := range params {
		u.params[i] = parameter{name: u.layout.attrs[i], place: t.place(param), kind: t.typeExpr(param.Type), rest: param.Rest}
	}
	t.layouts = append(t.layouts, u.layout)
	reusing := t.reusing
	t.reusing = false // defaults run while the frame is binding
	for i, param := range params {
		if param.Default != nil && mayMatch(param.Default) {
			u.params[i].initial = termOf(t.guarded(t.expr(param.Default), param.Default))
		} else if param.Default != nil {
			u.params[i].initial = t.term(param.Default)
		}
	}
	t.reusing = reusing
	if reusing && others != nil && len(params) > 0 {
		t.reusedBody(u, body)
	} else {
		u.body = t.block(body)
	}
	t.layouts = t.layouts[:len(t.layouts)-1]
	u.catchesNext, u.catchesReturn = calls(body, "next"), calls(body, "return")
	return u
}

// walkBody visits the nodes of a body, but not those of the definitions in it.
func walkBody(body []syntax.Node, visit func(syntax.Node) bool) {
	for _, statement := range body {
		syntax.Walk(statement, func(node syntax.Node) bool { return !isDefinition(node) && visit(node) })
	}
}

func isDefinition(node syntax.Node) bool {
	switch node.(type) {
	case *syntax.Class, *syntax.Define, *syntax.NodeDef, *syntax.Function, *syntax.TypeAlias, *syntax.TypeMapping:
		return true
	}
	return false
}

func (t *translator) addAssigned(l *layout, body []syntax.Node) {
	walkBody(body, func(node syntax.Node) bool {
		if assign, ok := node.(*syntax.Assign); ok {
			syntax.Walk(assign.Target, func(target syntax.Node) bool {
				if variable, ok := target.(*syntax.Variable); ok {
					l.add(t.texts.text(variable.Name))
				}
				return true
			})
		}
		_, nested := node.(*syntax.Lambda)
		return !nested
	})
}

// calls reports whether a body, or a lambda in it, calls the function name.
func calls(body []syntax.Node, name string) (found bool) {
	walkBody(body, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Call:
			called, ok := node.Func.(*syntax.Name)
			found = found || ok && className(called.Value) == name
		case *syntax.MethodCall:
			found = found || node.Name == name
		}
		return !found
	})
	return found
}

func (t *translator) place(node syntax.Node) *place {
	if len(t.sites) == cap(t.sites) {
		t.sites = make([]place, 0, min(4+2*cap(t.sites), 64))
	}
	t.sites = append(t.sites, *newPlace(t.file, node))
	return &t.sites[len(t.sites)-1]
}

func (t *translator) block(statements []syntax.Node) expr {
	t.discard(statements[:max(len(statements)-1, 0)])
	if t.reusing && worthReusing(statements) {
		return t.reused(statements)
	}
	return sequence(t.exprs(statements))
}

// discard notes that nothing reads the values of some statements.
func (t *translator) discard(statements []syntax.Node) {
	for _, statement := range statements {
		if t.unused == nil {
			t.unused = map[syntax.Node]bool{}
		}
		t.unused[statement] = true
		for _, branch := range branchesOf(statement) {
			t.discard(branch[max(len(branch)-1, 0):])
		}
	}
}

// branchesOf returns the blocks of which one gives a statement its value.
func branchesOf(statement syntax.Node) (branches [][]syntax.Node) {
	switch node := statement.(type) {
	case *syntax.If:
		return [][]syntax.Node{node.Then, node.Else}
	case *syntax.Case:
		for _, option := range node.Options {
			branches = append(branches, option.Body)
		}
	}
	return branches
}

// noteLast finds the statements that may give a body an Iterator for its value.
func (t *translator) noteLast(block []syntax.Node) {
	for _, statement := range block[max(len(block)-1, 0):] {
		switch statement.(type) {
		case *syntax.Call, *syntax.MethodCall, *syntax.Assign:
			t.last[statement] = true
		}
		for _, branch := range branchesOf(statement) {
			t.noteLast(branch)
		}
	}
}

// endingBody fails where Puppet does, which converts a body's value though nothing reads it.
func (t *translator) endingBody(node syntax.Node, code expr) expr {
	at := t.place(node)
	return func(f *frame) value.Value {
		result := code(f)
		if _, isIterator := result.(*value.Iterator); isIterator {
			at.failf("a class, a defined type or a node block cannot end with an Iterator")
		}
		return result
	}
}

func (t *translator) exprs(nodes []syntax.Node) []expr {
	translated := make([]expr, len(nodes))
	for i, node := range nodes {
		translated[i] = t.expr(node)
	}
	return translated
}

func sequence(steps []expr) expr {
	switch len(steps) {
	case 0:
		return always(value.Undef)
	case 1:
		return steps[0]
	}
	return func(f *frame) (result value.Value) {
		for _, step := range steps {
			result = step(f)
		}
		return result
	}
}

func always(v value.Value) expr { return func(*frame) value.Value { return v } }

// failing is code that Puppet refuses only when it runs.
func failing(at *place, err *diag.Error) expr {
	return func(*frame) value.Value { panic(at.locate(err)) }
}

// levelsPerCall is how many levels of an expression count as one call. Recursion from deep
// inside an expression would else take more of Go's stack than there is.
const levelsPerCall = 64

func (t *translator) expr(node syntax.Node) expr {
	t.depth++
	code := t.anyExpr(node)
	if !isFollowed(node) && types.Scalar(node) == nil {
		code = spoiling(code)
	}
	if t.last[node] {
		code = t.endingBody(node, code)
	}
	t.depth--
	if (t.depth+1)%levelsPerCall != 0 {
		return code
	}
	return func(f *frame) value.Value {
		f.c.budget.Enter()
		result := code(f)
		f.c.budget.Leave()
		return result
	}
}

func (t *translator) anyExpr(node syntax.Node) expr {
	if v := t.literal(node); v != nil {
		return always(v)
	}
	switch node := node.(type) {
	case *syntax.Regexp:
		return t.regexp(node)
	case *syntax.TypeName:
		return t.typeName(node)
	case *syntax.Variable:
		return t.variable(node)
	case *syntax.Interpolation:
		return t.interpolation(node)
	case *syntax.Heredoc:
		return t.heredoc(node)
	case *syntax.Array:
		return t.array(node)
	case *syntax.Hash:
		return t.hash(node)
	case *syntax.Paren:
		return t.expr(node.X)
	case *syntax.Unary:
		return t.unary(node)
	case *syntax.Binary:
		return t.binary(node)
	case *syntax.Assign:
		return t.assignment(node)
	case *syntax.Access:
		return t.access(node)
	case *syntax.Call:
		return t.call(node)
	case *syntax.MethodCall:
		return t.methodCall(node)
	case *syntax.Block:
		return t.block(node.Body)
	case *syntax.If:
		return t.guarded(t.conditional(node), node)
	case *syntax.Case:
		return t.guarded(t.caseOf(node), node)
	case *syntax.Selector:
		return t.guarded(t.selector(node), node)
	case *syntax.Resource:
		return t.resource(node)
	case *syntax.ResourceDefaults:
		return t.resourceDefaults(node)
	case *syntax.ResourceOverride:
		return t.resourceOverride(node)
	case *syntax.Collect:
		return t.collect(node)
	case *syntax.Relationship:
		return t.relationship(node)
	case *syntax.RenderText:
		return renderText(node.Text)
	case *syntax.RenderExpr:
		return t.renderExpr(node)
	}
	if isDefinition(node) {
		return always(value.Undef)
	}
	return failing(t.place(node), diag.Decline("the expression %T", node))
}

// isConstant reports whether an expression has the same value in every compile.
func isConstant(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Regexp, *syntax.TypeName:
		return true
	case *syntax.Paren:
		return isConstant(node.X)
	case *syntax.Unary:
		_, isInt := node.X.(*syntax.Int)
		_, isFloat := node.X.(*syntax.Float)
		return node.Op == syntax.Negate && (isInt || isFloat)
	case *syntax.Array:
		return allConstant(node.Elements)
	case *syntax.Hash:
		return !slices.ContainsFunc(node.Entries, func(e *syntax.Entry) bool { return !isConstant(e.Key) || !isConstant(e.Value) })
	case *syntax.Access:
		_, ofType := node.X.(*syntax.TypeName)
		return ofType && allConstant(node.Keys)
	}
	return types.Scalar(node) != nil
}

func allConstant(nodes []syntax.Node) bool {
	return !slices.ContainsFunc(nodes, func(node syntax.Node) bool { return !isConstant(node) })
}

// shared evaluates a constant expression once for all compiles.
func shared(constant expr) expr {
	var known cached[value.Value]
	return func(f *frame) value.Value {
		own := value.Clone(known.Get(f.c.files, func() value.Value {
			v := constant(f)
			if ref, ok := v.(*value.Ref); ok {
				return f.c.program.texts.reference(ref)
			}
			return value.Settle(v)
		}))
		if f.c.files.Filling() { // a type, say, may keep it
			return value.Unfolded(own)
		}
		return own
	}
}

// typeExpr is the declared type of a parameter or a result.
type typeExpr struct {
	known    cached[value.Type]
	constant bool
	place    *place
	code     expr
}

func (t *translator) typeExpr(node syntax.Node) *typeExpr {
	if node == nil {
		return nil
	}
	// It runs in whatever scope the body is called in, so its variables have no slots.
	return &typeExpr{place: t.place(node), code: (&translator{file: t.file, texts: t.texts}).expr(node), constant: isConstant(node)}
}

func (e *typeExpr) resolve(f *frame) value.Type {
	if e.constant {
		return e.known.Get(f.c.files, func() value.Type { return e.evaluate(f) })
	}
	return e.evaluate(f)
}

func (e *typeExpr) evaluate(f *frame) value.Type {
	result := e.code(f)
	t, ok := result.(value.Type)
	if !ok {
		e.place.failf("expected a type, got %s", value.TypeName(result))
	}
	return t
}
