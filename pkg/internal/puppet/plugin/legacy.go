package plugin

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

var (
	legacyModule     = interp.DefineModule(parserModule, "Functions")
	autoloaderObject = singleton(legacyModule, "AutoloaderDelegate")
)

// Puppet's own functions that the legacy API reaches, and those that it knows only to refuse.
var (
	legacyValues = strings.Fields(`digest file fqdn_rand generate inline_template md5 scanf sha1 sha256 shellquote
		sprintf tagged template versioncmp`)
	legacyStatements = append(strings.Fields(`contain create_resources fail include realize require tag`), logLevels...)
	// legacyOwn are written in that API. A call from a manifest loads one, in place of any module's.
	legacyOwn = strings.Fields(`create_resources digest fail file fqdn_rand generate inline_template md5 realize sha1
		sha256 shellquote sprintf tag tagged template`)
	modernOnly = strings.Fields(`assert_type binary_file break defined dig each epp filter find_file hiera hiera_array
		hiera_hash hiera_include inline_epp lest lookup map match new next reduce regsubst return reverse_each slice
		split step strftime then type with`)
)

// legacyFunction is a function made by newfunction.
type legacyFunction struct {
	name, path string
	program    *interp.Program
	place      value.Value // of its block, as in legacyBody
	inert      bool
	outcomes   outcomes
}

// legacyBody is a legacyFunction in one compile.
type legacyBody struct {
	name     string
	file     string
	place    value.Value // the file and line of its block, with its options
	method   *interp.Method
	arity    int // -1 for any number of arguments, -2 for one or more, and so on
	hasValue bool
}

func (p *plugins) loadLegacy(c function.Compile, name, path string) function.Function {
	f := &legacyFunction{name: name, path: path}
	p.learn(c, path, func(s *session, parsed *script) {
		if parsed.firstDef != 0 {
			panic(diag.Errorf(diag.Compile, "a legacy function may not define methods").
				WithNote(diag.Pos{File: path, Line: parsed.firstDef}, "this one does"))
		}
		info, _ := s.instantiate(legacyInstantiator, parsed.program, path).(*interp.Hash)
		if info == nil || !s.vm.Equal(option(info, "name"), interp.NewString("function_"+name)) {
			diag.Failf("%s must end with a call of newfunction(:%s)", path, name)
		}
		if body := s.legacy[name]; body != nil {
			f.place = body.place
		}
		f.program, f.inert = parsed.program, parsed.inert
	})
	return f
}

func (f *legacyFunction) Call(call *function.Call) (result value.Value) {
	s := running(call.Compile)
	s.enter(func() {
		known, given := &f.outcomes, inputs{scope: call.Scope, args: call.Args, callee: f}
		if !s.postpone(f) && !reuse.Identical(f.place, s.bodyOf(f).place) { // another block has taken the name
			known = nil
		}
		if result = s.reused(known, given); result == nil {
			body := s.bodyOf(f)
			if !reuse.Identical(f.place, body.place) {
				known = nil
			}
			result = s.recorded(known, given, nil, func() value.Value { return s.runLegacy(body, call) })
		}
	})
	return result
}

// postpone gives f its name without running its file, if it can.
func (s *session) postpone(f *legacyFunction) bool {
	if !f.inert || s.legacy[f.name] != nil {
		return false
	}
	first := s.firstCalled(f.name)
	if first == nil {
		s.postponed = append(s.postponed, f)
	}
	return first == nil || first == f
}

// firstCalled returns the postponed function that has taken a name, or nil.
func (s *session) firstCalled(name string) *legacyFunction {
	if at := slices.IndexFunc(s.postponed, func(f *legacyFunction) bool { return f.name == name }); at >= 0 {
		return s.postponed[at]
	}
	return nil
}

func (s *session) bodyOf(f *legacyFunction) *legacyBody {
	s.failAgain(f.name)
	body := s.legacy[f.name]
	if body == nil {
		f = cmp.Or(s.firstCalled(f.name), f)
		s.instantiate(legacyInstantiator, f.program, f.path)
		if body = s.legacy[f.name]; body == nil {
			s.vm.Decline("a function that is not defined in the same way every time")
		}
	}
	return body
}

// Defined is part of function.PluginSession.
func (s *session) Defined(name string) function.Function {
	if body := s.legacy[name]; body != nil {
		return body
	}
	return nil
}

func (b *legacyBody) Call(call *function.Call) (result value.Value) {
	s := running(call.Compile)
	s.enter(func() { result = s.runLegacy(b, call) })
	return result
}

func (s *session) runLegacy(body *legacyBody, call *function.Call) value.Value {
	args := make([]interp.Value, len(call.Args))
	for i, arg := range call.Args {
		if args[i] = s.legacyArgument(arg, 0); args[i] == nil {
			args[i] = interp.NewString("")
		}
	}
	self := s.scopeObject(call.Scope)
	result := s.toPuppet(s.invokeLegacy(body, self, interp.NewArray(args...)))
	s.keepScopeObject(call.Scope, self)
	return result
}

// legacyArgument copies collections, and turns rich values into what Puppet 3 had.
func (s *session) legacyArgument(v value.Value, depth int) interp.Value {
	s.crossed++
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *value.Array:
		elems := make([]interp.Value, len(v.Items))
		for i, item := range v.Items {
			elems[i] = s.legacyArgument(item, depth+1)
		}
		return interp.NewArray(elems...)
	case *value.Hash:
		hash := interp.NewHash(v.Len())
		for _, entry := range v.Entries() {
			hash.Set(s.legacyArgument(entry.Key, depth+1), s.legacyArgument(entry.Value, depth+1))
		}
		return hash
	case value.UndefValue:
		return nil
	case *value.Ref:
		return s.toRuby(v.AsPlain())
	case *value.Regexp:
		return interp.NewString(v.Inspect())
	case *value.Iterator:
		refuse(puppetError, "a legacy function cannot take an iterator")
	case *value.Opaque:
		if v.Class == "Integer" {
			refuse(puppetError, "%s is too large for an Integer", v.Text)
		}
	case value.Binary:
		return interp.NewString(value.Text(v))
	case value.Rich:
		switch v.TypeName() {
		case "SemVer", "SemVerRange", "Timestamp", "Timespan":
			return interp.NewString(v.String())
		}
	}
	return s.toRuby(v)
}

func (s *session) invokeLegacy(body *legacyBody, scope interp.Value, args *interp.Array) interp.Value {
	least := max(body.arity, -body.arity-1)
	if count := args.Len(); count < least || body.arity >= 0 && count > least {
		refuse(interp.ArgumentError, "%s() takes %s, got %d", body.name, function.CountArguments(least, least, body.arity < 0), count)
	}
	result := s.vm.Invoke(body.method, scope, nil, args)
	if !body.hasValue {
		return nil
	}
	return legacyResult(result, 0)
}

// legacyResult copies collections, with nil for :undef.
func legacyResult(v interp.Value, depth int) interp.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case interp.Symbol:
		if v == "undef" {
			return nil
		}
	case *interp.Array:
		elems := make([]interp.Value, v.Len())
		for i, elem := range v.Elems() {
			elems[i] = legacyResult(elem, depth+1)
		}
		return interp.NewArray(elems...)
	case *interp.Hash:
		hash := interp.NewHash(v.Len())
		for key, held := range v.All() {
			hash.Set(legacyResult(key, depth+1), legacyResult(held, depth+1))
		}
		return hash
	}
	return v
}

// autoloadLegacy returns a module's legacy function, even if a modern one hides it, or nil.
func (s *session) autoloadLegacy(name string) *legacyBody {
	s.failAgain(name)
	if body := s.legacy[name]; body != nil {
		return body
	}
	if first := s.firstCalled(name); first != nil {
		return s.bodyOf(first)
	}
	if slices.Contains(logLevels, name) {
		return nil
	}
	if path := s.legacyFile(name); path != "" {
		if slices.Contains(legacyOwn, name) {
			s.vm.Decline("function_%s where a module has its own %[1]s, which counts only until a manifest calls Puppet's", name)
		}
		s.vm.Run(s.Load(path), path) // unlike the loaders, the autoloader runs it at the top level
	}
	return s.legacy[name]
}

func (s *session) legacyFile(name string) string {
	return s.legacyFiles.Get(s.compile.Files(), name, func() string { return s.Find("puppet/parser/functions/" + name + ".rb") })
}

// callLegacy is scope.function_NAME(given).
func (s *session) callLegacy(self interp.Value, scope function.Scope, name string, given interp.Value) interp.Value {
	args, isArray := given.(*interp.Array)
	if stub := s.compile.Stub(name); stub != nil && isArray {
		s.vm.Entangle()
		if result := stub(&function.Call{Compile: s.compile, Scope: scope, Name: name, Args: s.allToPuppet(args.Elems())}); result != nil {
			return s.toRuby(result)
		}
	}
	s.consult(readLegacy, name)
	body := s.autoloadLegacy(name)
	switch {
	case body == nil && !isBuiltinLegacy(name):
		refuse(interp.NoMethodError, "there is no legacy function '%s': use call_function", name)
	case !isArray:
		refuse(interp.ArgumentError, "function_%s takes one array, which holds its arguments", name)
	case body != nil:
		return s.invokeLegacy(body, self, args)
	case slices.Contains(modernOnly, name):
		refuse(parseError, "%s() cannot be called as function_%[1]s: use call_function", name)
	case slices.Contains(args.Elems(), interp.Value(interp.Symbol("undef"))) && !slices.Contains(logLevels, name):
		value.UndefSymbol.WantNil() // only a call from a manifest makes it an empty string
	}
	result := s.callFunction(scope, name, args.Elems(), nil)
	if slices.Contains(legacyStatements, name) {
		return nil
	}
	return result
}

func isBuiltinLegacy(name string) bool {
	return slices.Contains(legacyValues, name) || slices.Contains(legacyStatements, name) || slices.Contains(modernOnly, name)
}

func newLegacyFunction(c interp.Call) interp.Value {
	s, body := sessionOf(c), &legacyBody{name: c.ToName(c.Args[0]), arity: -1}
	kind := interp.Value(interp.Symbol("statement"))
	if options, ok := c.Arg(1).(*interp.Hash); ok {
		if arity := option(options, "arity"); arity != nil {
			body.arity = c.ToInt(arity)
		}
		if given := option(options, "type"); given != nil {
			kind = given
		}
	}
	if body.hasValue = kind == interp.Symbol("rvalue"); !body.hasValue && kind != interp.Symbol("statement") {
		refuse(devError, "a function's type must be :rvalue or :statement, not %s", c.Inspect(kind))
	}
	if c.Block == nil {
		refuse(interp.ArgumentError, "newfunction needs a block")
	}
	pos := c.Block.Pos()
	body.file, body.place = pos.File, value.NewArray(value.String(pos.File), value.Int(pos.Line), value.Int(body.arity), value.Bool(body.hasValue))
	holder, name := c.NewModule(), "real_function_"+body.name
	c.DefineProcMethod(holder, name, c.Block)
	body.method = c.InstanceMethod(holder, name)
	if s.legacy == nil {
		s.legacy = make(map[string]*legacyBody, 16)
	}
	s.legacy[body.name] = body

	info := interp.NewHash(3)
	info.Set(interp.Symbol("arity"), interp.Int(body.arity))
	info.Set(interp.Symbol("type"), kind)
	info.Set(interp.Symbol("name"), interp.NewString("function_"+body.name))
	return info
}

func init() {
	exists := func(c interp.Call) bool {
		s, name := sessionForReading(c), c.ToName(c.Args[0])
		s.consult(readLegacy, name)
		return s.autoloadLegacy(name) != nil || isBuiltinLegacy(name)
	}
	legacyModule.DefSingleton("newfunction", 1, 2, newLegacyFunction)
	legacyModule.DefSingleton("function", 1, 2, func(c interp.Call) interp.Value {
		if !exists(c) {
			return interp.False
		}
		return interp.NewString("function_" + c.ToName(c.Args[0]))
	})
	legacyModule.DefSingleton("autoloader", 0, 0, constant(autoloaderObject))
	autoloader := interp.ClassOf(autoloaderObject)
	autoloader.Def("load loaded?", 1, 2, func(c interp.Call) interp.Value { return interp.Bool(exists(c)) })
	autoloader.Def("loadall", 0, 1, constant(nil)) // each is loaded when it is called
}
