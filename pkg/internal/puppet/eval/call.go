package eval

import (
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

type functionKey struct {
	name, caller string
	own          bool // stubs are passed over
}

// callSite is a call in the code.
type callSite struct {
	args   list
	place  *place
	name   string
	lambda *closure // or nil
	unused bool     // nothing reads its result
	target cached[function.Function]
}

// activation is a call in progress. The compile reuses them, one for each depth.
type activation struct {
	call   function.Call
	block  block
	place  *place
	unused bool
}

func (t *translator) call(node *syntax.Call) expr {
	name, args := "new", slices.Concat([]syntax.Node{node.Func}, node.Args)
	if called, ok := node.Func.(*syntax.Name); ok {
		name, args = className(called.Value), node.Args
	}
	call := &callSite{place: t.place(node), name: t.texts.text(name), args: t.list(args), lambda: t.lambda(node.Lambda), unused: t.unused[node]}
	return func(f *frame) value.Value { return call.run(f, call.args.push(f)) }
}

func (t *translator) methodCall(node *syntax.MethodCall) expr {
	args := t.list(slices.Concat([]syntax.Node{node.Receiver}, node.Args))
	call := &callSite{place: t.place(node), name: className(node.Name), args: args, lambda: t.lambda(node.Lambda)}
	return func(f *frame) value.Value {
		start := args.push(f)
		if start < len(f.c.stack) && f.c.stack[start].Kind() >= value.KindDeferred {
			if member := call.member(f, f.c.stack[start], f.c.stack[start+1:]); member != nil {
				f.c.stack = f.c.stack[:start]
				return member
			}
		}
		return call.run(f, start)
	}
}

// member answers receiver.name where the receiver has members of its own, or gives nil.
func (cs *callSite) member(f *frame, receiver value.Value, args []value.Value) value.Value {
	f.c.at = cs.place
	member, ok := types.Member(receiver, cs.name, args)
	if opaque, isOpaque := receiver.(*value.Opaque); isOpaque {
		if context, isContext := opaque.Payload.(function.LookupContext); isContext {
			f.c.spoil()
			checkCacheKeys(cs.name, args)
			var given function.Block
			if cs.lambda != nil {
				given = &block{cs.lambda, f}
			}
			member, ok = context.Call(cs.name, args, given)
		}
	}
	if !ok {
		return nil
	}
	return member
}

var cacheKeyType = types.MustParse("Optional[Scalar]")

// checkCacheKeys applies the signatures of a LookupContext's methods, which do not bind Ruby.
func checkCacheKeys(method string, args []value.Value) {
	if len(args) == 0 {
		return
	}
	var keys []value.Value
	switch method {
	case "cache", "cache_has_key", "cached_value":
		keys = args[:1]
	case "cache_all":
		entries, _ := args[0].(*value.Hash)
		for _, entry := range entries.Entries() {
			keys = append(keys, entry.Key)
		}
	}
	for _, key := range keys {
		if !cacheKeyType.Instance(key) {
			diag.Failf("%s of a LookupContext takes a Scalar or undef as a key, got %s", method, value.TypeName(key))
		}
	}
}

// run calls the function with the arguments on the stack from start.
func (cs *callSite) run(f *frame, start int) value.Value {
	c := f.c
	c.at = cs.place
	target := cs.target.Get(c.files, func() function.Function { return c.target(cs.name, cs.place.file.Module) })
	a := c.activate(cs.place, f.scope, cs.name, c.stack[start:len(c.stack):len(c.stack)])
	a.unused = cs.unused
	if cs.lambda != nil {
		a.block = block{cs.lambda, f}
		a.call.Block = &a.block
	}
	result := c.invoke(target, a)
	c.stack = c.stack[:start]
	return result
}

func (c *compile) activate(at *place, s *scope, name string, args []value.Value) *activation {
	if c.callDepth == len(c.calls) {
		c.calls = append(c.calls, &activation{})
	}
	a := c.calls[c.callDepth]
	a.place, a.unused = at, false
	a.call = function.Call{Compile: c, Scope: s, Name: name, Args: args}
	return a
}

// invoke makes a call. A function may end early what it called, by break() or
// by Ruby's rescue, so all that lies above the call is dropped afterwards.
func (c *compile) invoke(target function.Function, a *activation) value.Value {
	before := c.Mark()
	c.callDepth++
	c.budget.Enter()
	if c.record != nil {
		c.record.followCall(target)
	}
	if c.observer != nil {
		if step, timed := functionStep(target, a.call.Name); timed {
			defer c.observer.Leave(c.observer.Enter(step))
		} else {
			c.observer.Count(observe.Function)
		}
	}
	var result value.Value
	if c.secrets.ExcusesCalls() {
		result = callExcused(target, &a.call)
	} else {
		result = target.Call(&a.call)
	}
	result = c.secrets.Bind(result)
	c.Restore(before)
	c.at = a.place
	return result
}

// callExcused gives undef for a call that fails on a decoy.
func callExcused(target function.Function, call *function.Call) (result value.Value) {
	switch failure := diag.Catch(func() { result = target.Call(call) }); {
	case failure == nil:
		return result
	case failure.Kind != diag.Compile:
		panic(failure)
	}
	return value.Undef
}

// isDeclaration reports whether a function only leads to classes.
func isDeclaration(name string) bool {
	return name == "include" || name == "contain" || name == "require"
}

// rubyFunction remembers where a plugin came from, for traces.
type rubyFunction struct {
	function.Function
	path string
}

func (f *rubyFunction) Call(call *function.Call) value.Value {
	result := f.Function.Call(call)
	call.Compile.(*compile).checkServed()
	return result
}

// CallFunction implements function.Compile.
func (c *compile) CallFunction(from function.Scope, name string, args []value.Value, given function.Block) value.Value {
	a := c.activate(c.callPlace(), from.(*scope), className(name), args)
	a.call.Block = given
	// Loading a function may itself make calls, which must not take this activation.
	c.callDepth++
	target := c.target(a.call.Name, "")
	c.callDepth--
	return c.invoke(target, a)
}

// callPlace is that of the innermost call, or else of the current expression.
func (c *compile) callPlace() *place {
	if c.callDepth == 0 {
		return c.at
	}
	return c.calls[c.callDepth-1].place
}

// Function implements function.Compile.
func (c *compile) Function(name string) function.Function {
	found := c.findFunction(className(name), "")
	if query, ok := found.(*eitherQuery); ok && !c.storesConfigs() {
		found = query.own
	}
	if plugin, ok := found.(*rubyFunction); ok {
		return plugin.Function
	}
	return found
}

// target returns what a call of name runs.
func (c *compile) target(name, caller string) function.Function {
	if found := c.findFunction(name, caller); found != nil {
		return found
	}
	return unlisted{}
}

// unlisted is a function that no file is named after. Each compile asks its own Ruby for it.
type unlisted struct{}

func (unlisted) Call(call *function.Call) value.Value {
	c, name := call.Compile.(*compile), call.Name
	if c.plugins != nil {
		if found := c.plugins.Defined(name); found != nil {
			return found.Call(call)
		}
	}
	candidates := slices.Concat(c.program.services.FunctionNames(), FunctionNames(), c.program.loader.PluginNames(c.files))
	err := diag.Errorf(diag.Compile, "unknown function '%s'", name).Coded(diag.UnknownFunction, name)
	if module, _, qualified := strings.Cut(name, "::"); qualified && c.Module(module) == nil {
		err = err.WithNote(diag.Pos{}, "there is no module '%s' on the module path", module)
	}
	panic(suggest(err, name, candidates))
}

func (c *compile) findFunction(name, caller string) function.Function {
	return c.findByKey(functionKey{name: name, caller: caller})
}

func (c *compile) findByKey(key functionKey) function.Function {
	name, caller := key.name, key.caller
	return c.program.functions.Get(c.files, key, func() function.Function {
		if answer := c.Stub(name); answer != nil && !key.own {
			return &stubbed{answer, functionKey{name, caller, true}}
		}
		if found := c.program.services.Function(name); found != nil {
			return found
		}
		if name == queryFunctionName {
			return &eitherQuery{c.searchFunction(name, caller)}
		}
		return c.searchFunction(name, caller)
	})
}

func (c *compile) searchFunction(name, caller string) function.Function {
	if found := intrinsics[name]; found != nil {
		return found
	}
	if declared, found := c.mainManifest().functions[name]; found {
		return c.program.newFunction(declared)
	}
	if origin, found := c.program.loader.FindFunction(c.files, name, caller); found {
		return c.program.loaded.Get(c.files, origin.Path, func() function.Function { return c.loadFunction(name, origin) })
	}
	for node, manifest := range c.declaredInManifests(name) {
		if declared, ok := node.(*syntax.Function); ok && className(declared.Name) == name {
			return c.program.newFunction(declaration[*syntax.Function]{declared, manifest})
		}
	}
	return nil
}

func (c *compile) loadFunction(name string, origin loader.Origin) function.Function {
	if origin.Language != loader.Puppet {
		var loaded function.Function
		failure := c.Try(func() {
			loaded = c.program.services.Plugins.LoadFunction(c, name, origin.Path, origin.Language == loader.LegacyRuby)
		})
		if failure != nil && origin.Autoloaded {
			panic(diag.Decline("a faulty legacy function outside any module").At(diag.Pos{File: origin.Path, Line: 1}))
		} else if failure != nil {
			panic(failure)
		}
		if loaded == nil {
			diag.Failf("%s does not define the function '%s'", path.Base(origin.Path), name)
		}
		return &rubyFunction{loaded, origin.Path}
	}
	manifest := c.program.loader.Manifest(c.files, origin.Place)
	declared, ok := onlyDefinition(manifest).(*syntax.Function)
	if !ok || declared.Name != name {
		diag.Failf("%s must define the function '%s', and nothing else", origin.Path, name)
	}
	return c.program.newFunction(declaration[*syntax.Function]{declared, manifest})
}
