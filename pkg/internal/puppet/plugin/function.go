package plugin

import (
	"cmp"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

var (
	functionsModule       = interp.DefineModule(puppetModule, "Functions")
	popsFunctionsModule   = interp.DefineModule(popsModule, "Functions")
	baseFunctionClass     = interp.DefineClass(popsFunctionsModule, "Function", interp.ObjectClass)
	functionClass         = interp.DefineClass(functionsModule, "Function", baseFunctionClass)
	internalFunctionClass = interp.DefineClass(functionsModule, "InternalFunction", functionClass)
	dispatcherObject      = singleton(popsFunctionsModule, "Dispatcher")
)

// modernFunction is a function made by Puppet::Functions.create_function.
type modernFunction struct {
	name, path string
	program    *interp.Program
	dispatches []*dispatch
	outline    interp.Outline
	inert      bool
	outcomes   outcomes
	answers    outcomes // those of its calls as a backend
}

// dispatch is one of a function's signatures, and the method behind it.
type dispatch struct {
	function.Signature
	method     string
	injections []injection
	blockArity [2]int // the block must take all these numbers of arguments; -1 for no bound
	blockTyped bool
	blockType  value.Type // in place of blockArity, for a Variant of Callables
	returns    value.Type
	mismatch   bool // the method returns the message of an error
}

// injection is an argument that the caller does not give.
type injection struct {
	before int // the number of the parameter that follows it
	kind   string
}

func (p *plugins) LoadFunction(c function.Compile, name, path string, legacy bool) function.Function {
	if legacy {
		return p.loadLegacy(c, name, path)
	}
	f := &modernFunction{name: name, path: path}
	p.learn(c, path, func(s *session, parsed *script) {
		if !parsed.validUTF8 { // Puppet searches the text with a regular expression, whatever its encoding comment says
			diag.Failf("%s is not valid UTF-8", path)
		}
		if !parsed.createFunction {
			diag.Failf("%s does not call Puppet::Functions.create_function", path)
		}
		class, _ := s.instantiate(modernInstantiator, parsed.program, path).(*interp.Class)
		draft, ok := classData[*functionDraft](class)
		switch {
		case !ok:
			diag.Failf("%s must end with its call of create_function", path)
		case draft.name != name:
			diag.Failf("%s must define the function '%s', not '%s'", path, name, draft.name)
		}
		f.program, f.inert, f.dispatches, f.outline = parsed.program, parsed.inert, draft.dispatches, interp.OutlineOf(class)
	})
	return f
}

// instance is a modernFunction in one compile.
type instance struct {
	*modernFunction
	session    *session
	object     interp.Value
	customCall *interp.Method // the function's own call method, or nil
	misses     []miss
	usual      bool // it has the methods that its file gives it in a new VM, and no others
}

func (s *session) instance(f *modernFunction) *instance {
	if known := s.instances[f]; known != nil {
		return known
	}
	s.failAgain(f.name)
	class, ok := s.instantiate(modernInstantiator, f.program, f.path).(*interp.Class)
	if !ok {
		s.vm.Decline("a function that is not defined in the same way every time")
	}
	made := &instance{modernFunction: f, session: s, usual: f.outline.Fits(class)}
	made.object = s.vm.NewObject(class, made)
	if initialize := s.vm.MethodOf(made.object, "initialize"); initialize != nil && !initialize.IsNative() {
		s.vm.Invoke(initialize, made.object, nil, nil, loaderObject)
	}
	made.object.(*interp.Object).Outlive()
	if call := s.vm.MethodOf(made.object, "call"); !call.IsNative() {
		made.customCall = call
	}
	if s.instances == nil {
		s.instances = make(map[*modernFunction]*instance, 16)
	}
	s.instances[f] = made
	return made
}

func (f *modernFunction) Call(call *function.Call) (result value.Value) {
	s := running(call.Compile)
	s.enter(func() {
		known, given := &f.outcomes, inputs{scope: call.Scope, args: call.Args, callee: f}
		if claims(f, call.Args) {
			known, given.backend = &f.answers, true
		}
		// The file runs even if the call does not, as other code may use what it defines.
		if !f.inert && !s.instance(f).usual || call.Block != nil {
			known = nil
		}
		if given.backend && known != nil && s.instances[f].missesAgain(given) {
			result = function.Missing
		} else {
			result = s.reused(known, given)
		}
		if result == nil {
			in := s.instance(f)
			result = s.recorded(known, given, nil, func() value.Value { return in.run(call, given.backend) })
		} else if given.backend {
			contextOf(call.Args[len(call.Args)-1]).Unseen()
		}
	})
	return result
}

func (in *instance) run(call *function.Call, backend bool) value.Value {
	s := in.session
	args, block := s.allToRuby(call.Args), s.blockForRuby(call.Block)
	if in.customCall != nil {
		return s.toPuppet(in.call(call.Scope, args, block))
	}
	chosen := in.choose(call.Args, call.Block)
	var given interp.Value
	var missing bool
	if backend && !chosen.mismatch {
		given, missing = in.answer(chosen, call, args)
	} else {
		given = in.invoke(chosen, call.Scope, args, block)
	}
	if missing {
		return function.Missing
	}
	result := s.toPuppet(given)
	in.checkResult(chosen, result)
	return result
}

// answer is invoke for a backend, which may say not_found.
func (in *instance) answer(chosen *dispatch, call *function.Call, args []interp.Value) (given interp.Value, missing bool) {
	s := in.session
	sealed := s.vm.Isolated() && sealable(call.Args)
	if sealed {
		s.vm.Seal(args[0].(*interp.String))
	}
	given, missing = s.vm.SendCatching(notFoundTag, in.object, chosen.method, nil, s.inject(chosen.injections, call.Scope, args)...)
	if sealed {
		in.noteMiss(chosen, missing)
	}
	return given, missing
}

// ResultType implements function.Typed.
func (f *modernFunction) ResultType(_ function.Compile, args []value.Value) (value.Type, bool) {
	for _, d := range f.dispatches {
		if d.Accepts(args, nil) {
			return d.returns, true
		}
	}
	return nil, false
}

// ResultTypes implements function.Declared.
func (f *modernFunction) ResultTypes(function.Compile) []value.Type {
	results := make([]value.Type, len(f.dispatches))
	for i, d := range f.dispatches {
		results[i] = d.returns
	}
	return results
}

// call is how Ruby calls the function.
func (in *instance) call(scope function.Scope, args []interp.Value, block *interp.Proc) interp.Value {
	if in.customCall == nil {
		return in.dispatch(scope, args, block)
	}
	s := in.session
	return s.vm.Invoke(in.customCall, in.object, block, append([]interp.Value{s.scopeObject(scope)}, args...)...)
}

func (in *instance) dispatch(scope function.Scope, args []interp.Value, block *interp.Proc) interp.Value {
	s := in.session
	s.writeThrough()
	chosen := in.choose(s.allToPuppet(args), s.blockForPuppet(block))
	result := in.invoke(chosen, scope, append([]interp.Value(nil), args...), block)
	if chosen.returns != nil {
		in.checkResult(chosen, s.toPuppet(result))
	}
	return result
}

// accepting returns the first dispatch that takes a call, or nil.
func (f *modernFunction) accepting(args []value.Value, block function.Block) *dispatch {
	for _, d := range f.dispatches {
		if d.Accepts(args, block) && d.takesBlock(block) {
			return d
		}
	}
	return nil
}

func (in *instance) choose(args []value.Value, block function.Block) *dispatch {
	if d := in.accepting(args, block); d != nil {
		return d
	}
	var signatures []*function.Signature
	for _, d := range in.dispatches {
		if !d.mismatch {
			signatures = append(signatures, &d.Signature)
		}
	}
	err := function.Mismatch(&function.Call{Name: in.name, Args: args, Block: block}, signatures...)
	exception := interp.FromRuby(interp.ArgumentError, "%s", err.Message)
	exception.Payload = err
	panic(exception)
}

func (d *dispatch) takesBlock(block function.Block) bool {
	if block == nil || !d.blockTyped && d.blockType == nil {
		return true
	}
	least, most := block.Arity()
	if d.blockType != nil {
		var params []value.Value
		for i := range block.ParamCount() {
			params = append(params, cmp.Or(block.ParamType(i), types.Named("Any")))
		}
		params = append(params, value.Int(least), value.Int(most))
		if most < 0 {
			params[len(params)-1] = value.Default
		}
		return types.Assignable(d.blockType, types.Access(types.Named("Callable"), params).(value.Type))
	}
	return least <= d.blockArity[0] && (most < 0 || d.blockArity[1] >= 0 && most >= d.blockArity[1])
}

func (in *instance) invoke(d *dispatch, scope function.Scope, args []interp.Value, block *interp.Proc) interp.Value {
	s := in.session
	result := s.vm.SendBlock(in.object, d.method, block, s.inject(d.injections, scope, args)...)
	if d.mismatch {
		refuse(interp.ArgumentError, "'%s' %s", in.name, s.vm.ToS(result))
	}
	return result
}

func (s *session) inject(injections []injection, scope function.Scope, args []interp.Value) []interp.Value {
	if injections == nil {
		return args
	}
	woven := make([]interp.Value, 0, len(args)+len(injections))
	taken := 0
	for _, injected := range injections {
		upTo := min(injected.before, len(args))
		woven, taken = append(woven, args[taken:upTo]...), upTo
		switch injected.kind {
		case "scope_param":
			woven = append(woven, s.scopeObject(scope))
		case "cache_param":
			woven = append(woven, cacheObject)
		default:
			s.vm.Decline("functions with a %s", injected.kind)
		}
	}
	return append(woven, args[taken:]...)
}

func (in *instance) checkResult(d *dispatch, result value.Value) {
	if d.returns == nil {
		return
	}
	in.session.writeThrough()
	if !d.returns.Instance(result) {
		refuse(typeAssertionError, "the result of %s() %s", in.name, types.Mismatch(d.returns, result))
	}
}

var (
	cacheObject  = singleton(interp.DefineModule(popsModule, "Adapters"), "ObjectIdCacheAdapter")
	loaderObject = singleton(loaderModule, "Loader")
)

// functionCaches is what cache_param holds, for each object that asks.
type functionCaches map[interp.Value]*interp.Hash

func init() {
	baseFunctionClass.Def("initialize", 2, 2, constant(nil))
	baseFunctionClass.Def("loader", 0, 0, constant(loaderObject))
	baseFunctionClass.Def("call", 1, interp.Many, func(c interp.Call) interp.Value {
		return selfForReading[*instance](c).dispatch(argumentForReading[function.Scope](c, 0), c.Args[1:], c.Block)
	})
	baseFunctionClass.Def("closure_scope", 0, 0, func(c interp.Call) interp.Value {
		s := sessionForReading(c)
		return s.scopeObject(s.topScope())
	})
	baseFunctionClass.Def("call_function", 1, interp.Many, func(c interp.Call) interp.Value {
		s := sessionForReading(c)
		return s.callFunction(s.topScope(), c.ToName(c.Args[0]), c.Args[1:], c.Block)
	})
	internalFunctionClass.Def("call_function_with_scope", 2, interp.Many, func(c interp.Call) interp.Value {
		return sessionForReading(c).callFunction(argumentForReading[function.Scope](c, 0), c.ToName(c.Args[1]), c.Args[2:], c.Block)
	})
	baseFunctionClass.Complete("internal_call_function", "signatures")
	functionClass.Complete("builder")
	internalFunctionClass.Complete()

	baseFunctionClass.DefSingleton("loader", 0, 0, constant(loaderObject))
	baseFunctionClass.DefSingleton("dispatcher", 0, 0, constant(dispatcherObject))
	interp.ClassOf(dispatcherObject).Def("dispatch", 3, 3, func(c interp.Call) interp.Value {
		return argumentForReading[*instance](c, 0).dispatch(argumentForReading[function.Scope](c, 1), c.ToAry(c.Args[2]).Elems(), c.Block)
	})
	interp.ClassOf(cacheObject).Def("retrieve", 1, 1, func(c interp.Call) interp.Value {
		caches := interp.State[functionCaches](c.VM)
		if *caches == nil {
			*caches = functionCaches{}
		}
		if (*caches)[c.Args[0]] == nil {
			(*caches)[c.Args[0]] = interp.NewHash(0)
		}
		return (*caches)[c.Args[0]]
	})
	interp.ClassOf(loaderObject).Def("load", 2, 2, loadByName)
	functionHandleClass.Def("call", 1, interp.Many, func(c interp.Call) interp.Value {
		return sessionOf(c).callFunction(argument[function.Scope](c, 0), self[string](c), c.Args[1:], c.Block)
	})
}

// functionHandleClass is a function as the loader gives it. Its Data is the name.
var functionHandleClass = interp.DefineClass(popsFunctionsModule, "Loaded", interp.ObjectClass)

func loadByName(c interp.Call) (found interp.Value) {
	s, kind, name := sessionOf(c), c.ToName(c.Args[0]), c.ToName(c.Args[1])
	s.inPuppet(func() {
		switch {
		case kind == "type":
			found = s.toRuby(s.compile.Type(name))
		case kind != "function":
			c.Unsupported()
		case s.compile.Function(name) != nil:
			found = c.NewObject(functionHandleClass, name)
		}
	})
	return found
}
