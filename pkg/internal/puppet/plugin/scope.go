package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// scopeClass is also the class of a legacy function's self.
var scopeClass = interp.DefineClass(parserModule, "Scope", interp.ObjectClass).Driven()

func (s *session) scopeObject(scope function.Scope) interp.Value {
	if kept := s.scopeObjects[scope]; kept != nil {
		return kept
	}
	return s.vm.NewObject(scopeClass, scope)
}

// keepScopeObject lets the next legacy function in a scope see the instance variables that one has set.
func (s *session) keepScopeObject(scope function.Scope, object interp.Value) {
	if s.vm.Isolated() || len(s.vm.IvarNames(object)) == 0 {
		return
	}
	if s.scopeObjects == nil {
		s.scopeObjects = map[function.Scope]interp.Value{}
	}
	s.scopeObjects[scope] = object
}

func (s *session) variable(scope function.Scope, name string) value.Value {
	return s.noted(scope, read{kind: readVariable, name: name}, scope.Lookup(name))
}

func init() {
	define := defineOnScope
	defineReader := func(names string, least, most int, body func(c interp.Call, s *session, scope function.Scope) interp.Value) {
		scopeClass.Def(names, least, most, func(c interp.Call) interp.Value {
			return body(c, sessionForReading(c), selfForReading[function.Scope](c))
		})
	}
	defineReader("lookupvar []", 1, 2, lookupVariable)
	defineReader("include?", 1, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		return interp.Bool(!value.IsNil(s.variable(scope, variableName(c))))
	})
	defineReader("exist?", 1, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		name := variableName(c)
		return interp.Bool(s.variable(scope, name) != nil || isBuiltinVariable(name))
	})
	define("setvar []=", 2, 3, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		name := variableName(c)
		if options, ok := c.Arg(2).(*interp.Hash); ok && (options.Has(interp.Symbol("ephemeral")) || options.Has(interp.Symbol("privileged"))) {
			return c.Unsupported()
		}
		v := s.toPuppet(c.Args[1])
		s.inPuppet(func() { scope.Set(name, v) })
		s.assigned = append(s.assigned, name)
		return c.Args[1]
	})
	defineReader("to_hash", 0, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		if len(c.Args) > 0 && !interp.Truthy(c.Args[0]) {
			c.Entangle()
			return s.toRuby(scope.Locals())
		}
		return s.scopeHash(scope)
	})
	defineReader("call_function", 2, 2, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		return s.callFunction(scope, c.ToName(c.Args[0]), c.Splat(c.Args[1]), c.Block)
	})
	defineReader("method_missing", 1, interp.Many, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		name, isFunction := strings.CutPrefix(c.ToName(c.Args[0]), "function_")
		if !isFunction {
			if strings.HasPrefix(name, "real_function_") {
				c.Decline("calling a legacy function as %s", name)
			}
			c.Entangle()
			return c.Super()
		}
		return s.callLegacy(c.Self, scope, name, c.Arg(1))
	})
	define("respond_to_missing?", 1, 2, func(c interp.Call, _ *session, _ function.Scope) interp.Value {
		if strings.HasPrefix(c.ToName(c.Args[0]), "function_") {
			c.Decline("asking whether a legacy function is loaded")
		}
		return interp.False
	})
	define("bound?", 1, 1, func(c interp.Call, _ *session, scope function.Scope) interp.Value {
		return interp.Bool(scope.Bound(variableName(c)))
	})
	define("is_classscope? is_nodescope?", 0, 0, func(c interp.Call, _ *session, scope function.Scope) interp.Value {
		return interp.Bool(strings.EqualFold("is_"+scope.Resource().TypeName()+"scope?", c.Name()))
	})
	define("fail", 0, interp.Many, func(c interp.Call, _ *session, _ function.Scope) interp.Value {
		class, words := puppetError, c.Args
		if given, ok := c.Arg(0).(*interp.Class); ok {
			class, words = given, words[1:]
		}
		return c.Send(c.Self, "raise", class, c.Send(interp.NewArray(words...), "join", interp.NewString(" ")))
	})
	defineReader("find_global_scope", 0, 0, func(_ interp.Call, s *session, scope function.Scope) interp.Value {
		return s.scopeObject(s.globalScope(scope))
	})
	defineReader("resource", 0, 0, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		s.consult(readCaller, "")
		if scope != s.trace.scope {
			c.Entangle()
		}
		return s.resourceObject(scope.Resource())
	})
	define("source", 0, 0, func(_ interp.Call, s *session, scope function.Scope) interp.Value {
		return s.vm.NewObject(definitionClass, scope)
	})
	define("to_s inspect", 0, 0, func(_ interp.Call, _ *session, scope function.Scope) interp.Value {
		return interp.NewString("Scope(" + reference(scope.Resource()) + ")")
	})
	define("is_topscope?", 0, 0, func(_ interp.Call, s *session, scope function.Scope) interp.Value {
		return interp.Bool(reference(scope.Resource()) == reference(s.compile.TopScope().Resource()))
	})
	define("undef_as", 2, 2, func(c interp.Call, _ *session, _ function.Scope) interp.Value {
		if c.Args[1] == nil || c.Args[1] == interp.Symbol("undef") {
			return c.Args[0]
		}
		return c.Args[1]
	})
	scopeClass.Quoting("fail")
	scopeClass.Def("findresource", 1, 2, findResource)
	scopeClass.Def("catalog", 0, 0, constant(catalogObject))
	scopeClass.Def("compiler", 0, 0, constant(compilerObject))
	scopeClass.Def("environment", 0, 0, constant(environmentObject))
	defineLogMethods(scopeClass, (*interp.Class).Def)
}

func variableName(c interp.Call) string {
	name, ok := c.Args[0].(*interp.String)
	if !ok {
		refuse(parseError, "a variable's name must be a string, not %s", c.Inspect(c.Args[0]))
	}
	return name.Text()
}

func isBuiltinVariable(name string) bool {
	return name == "module_name" || name == "caller_module_name"
}

// lookupVariable differs from $name: an unknown variable is judged by the
// setting strict alone, unless the caller catches :undefined_variable.
func lookupVariable(c interp.Call, s *session, scope function.Scope) interp.Value {
	name := variableName(c)
	if v := s.variable(scope, name); v != nil {
		return s.toRuby(v)
	}
	if isBuiltinVariable(name) || name != "" && strings.Trim(name, "0123456789") == "" {
		return nil
	}
	c.Entangle()
	c.Rescue(func() { c.Send(c.Self, "throw", interp.Symbol("undefined_variable"), s.whyUndefined(scope, name)) })
	if s.compile.Try(func() { scope.Variable(name) }) != nil {
		if strings.Contains(strings.TrimPrefix(name, "::"), "::") {
			refuse(interp.ArgumentError, "unknown variable $%s", name)
		}
		panic(interp.FromRuby(interp.ArgumentError, "Undefined variable '%s'; ", name)) // modules tell this error by its words
	}
	return nil
}

// whyUndefined is what Puppet throws for an unknown variable: nil, or for some qualified names a text.
func (s *session) whyUndefined(scope function.Scope, name string) interp.Value {
	last := strings.LastIndex(name, "::")
	switch {
	case last < 0:
		return nil
	case last > 0 && scope.OfClass(strings.TrimPrefix(name[:last], "::")) == nil:
		return unavailable
	case s.settings.StrictVariables:
		return nil
	}
	return interp.NewString("")
}

// noteCallee tells the VM of a function whose result differs between nodes.
func (s *session) noteCallee(name string) {
	if isInput(name) {
		s.vm.NoteInput()
	}
}

func isInput(name string) bool {
	return looksUp(name) || name == "getvar" || name == "fqdn_rand"
}

func looksUp(name string) bool { return name == "lookup" || strings.HasPrefix(name, "hiera") }

// callFunction calls any function. From one written in Ruby to another, values
// and exceptions stay as they are.
func (s *session) callFunction(scope function.Scope, name string, args []interp.Value, block *interp.Proc) interp.Value {
	s.noteCallee(name)
	s.consult(readFunction, name)
	if block != nil {
		s.vm.Entangle()
	}
	var callee function.Function
	s.inPuppetNoted(func() { callee = s.compile.Function(name) })
	switch callee := callee.(type) {
	case nil:
		if s.legacy[name] == nil {
			refuse(interp.ArgumentError, "there is no function named '%s'", name)
		}
	case *modernFunction:
		if observer := s.compile.Observer(); observer != nil {
			defer observer.Leave(observer.Enter(observe.Step{Kind: observe.Function, Name: name, Pos: diag.Pos{File: callee.path, Line: 1}}))
		}
		return s.instance(callee).call(scope, args, block)
	}
	converted, lambda := s.allToPuppet(args), s.blockForPuppet(block)
	if _, isRuby := callee.(*legacyFunction); !isRuby {
		s.noteCall(scope, name, callee, converted)
	}
	var result value.Value
	s.inFunction(name, callee, func() { result = s.compile.CallFunction(scope, name, converted, lambda) })
	if text, ok := result.(value.String); ok && makesNewString(name) {
		return interp.NewString(string(text))
	}
	if result == value.UndefSymbol && looksUp(name) && slices.Contains(args, interp.Value(interp.Symbol("undef"))) {
		return interp.Symbol("undef") // the default that it was given
	}
	return s.toRuby(result)
}

// makesNewString names the built-in functions whose result nobody else holds,
// so that Ruby may change it.
func makesNewString(name string) bool {
	switch name {
	case "template", "inline_template", "epp", "inline_epp", "file", "generate", "sprintf", "shellquote",
		"regsubst", "join", "md5", "sha1", "sha256", "digest", "strftime":
		return true
	}
	return false
}
