package plugin

import (
	"regexp"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// The methods of a scope that show how it is built: its neighbours, its layers of variables, and its defaults.

// attributeClass holds a function.Attribute.
var attributeClass = interp.DefineClass(resourceClass, "Param", interp.ObjectClass).Driven()

func defineOnScope(names string, least, most int, body func(c interp.Call, s *session, scope function.Scope) interp.Value) {
	scopeClass.Def(names, least, most, func(c interp.Call) interp.Value { return body(c, sessionOf(c), self[function.Scope](c)) })
}

func (s *session) scopeOrNil(scope function.Scope) interp.Value {
	if scope == nil {
		return nil
	}
	return s.scopeObject(scope)
}

func init() {
	defineScopeNeighbours()
	defineScopeLayers()
	defineScopeDefaults()
	scopeClass.Def("find_resource_type find_builtin_resource_type find_defined_resource_type resolve_type_and_titles", 1, 2,
		func(c interp.Call) interp.Value {
			panic(interp.Paraphrase(devError, "Scope#%s is gone: use Puppet::Pops::Evaluator::Runtime3ResourceSupport", c.Name()))
		})
	scopeClass.DefSingleton("true?", 1, 1, func(c interp.Call) interp.Value {
		text, isText := c.Args[0].(*interp.String)
		return interp.Bool(interp.Truthy(c.Args[0]) && c.Args[0] != interp.Symbol("undef") && (!isText || text.Text() != ""))
	})
	scopeClass.DefSingleton("number?", 1, 1, scopeNumber)
	defineOnScope("transform_and_assert_classnames", 1, 1, func(c interp.Call, _ *session, _ function.Scope) interp.Value {
		names := interp.NewArray()
		for _, given := range c.ToAry(c.Args[0]).Elems() {
			name, isText := given.(*interp.String)
			if !isText || name.Text() == "" {
				return c.Unsupported()
			}
			prefix := "::"
			if name.Text()[0] == ':' {
				prefix = ""
			}
			names.Push(interp.NewString(prefix + strings.ToLower(name.Text())))
		}
		return names
	})
}

// numberForms are the texts that Scope.number? takes, in its order. A base of 0 stands for a float.
var numberForms = []struct {
	form *regexp.Regexp
	base int
}{
	{regexp.MustCompile(`(?m)^-?\d+(:?\.\d+|(:?\.\d+)?e\d+)$`), 0},
	{regexp.MustCompile(`(?mi)^0x[0-9a-f]+$`), 16},
	{regexp.MustCompile(`(?m)^0[0-7]+$`), 8},
	{regexp.MustCompile(`(?m)^-?\d+$`), 10},
}

func scopeNumber(c interp.Call) interp.Value {
	text, isText := c.Args[0].(*interp.String)
	if interp.IsA(c.Args[0], interp.NumericClass) {
		return c.Args[0]
	} else if _, isSymbol := c.Args[0].(interp.Symbol); isSymbol {
		return c.Unsupported()
	}
	for _, number := range numberForms {
		switch {
		case !isText || !number.form.MatchString(text.Text()):
		case number.base == 0:
			return c.Send(text, "to_f")
		default:
			return c.Send(text, "to_i", interp.Int(number.base))
		}
	}
	return nil
}

func defineScopeNeighbours() {
	for name, neighbour := range map[string]func(function.Scope) function.Scope{
		"parent": function.Scope.Parent, "enclosing_scope": function.Scope.Enclosing, "inherited_scope": function.Scope.Inherited,
	} {
		defineOnScope(name, 0, 0, func(_ interp.Call, s *session, scope function.Scope) interp.Value {
			return s.scopeOrNil(neighbour(scope))
		})
	}
	defineOnScope("class_scope", 1, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		name := c.Args[0]
		if _, isText := name.(*interp.String); !isText {
			name = c.Send(name, "name")
		}
		return s.scopeOrNil(scope.OfClass(c.ToS(name)))
	})
	defineOnScope("find_hostclass", 1, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		name := strings.ToLower(strings.TrimPrefix(c.Str(0), "::"))
		if evaluated := scope.OfClass(name); evaluated != nil {
			return c.NewObject(definitionClass, evaluated)
		}
		if name == "" || interp.Truthy(s.callFunction(scope, "defined", []interp.Value{interp.NewString(name)}, nil)) {
			c.Decline("the definition of a class that has not been evaluated")
		}
		return nil
	})
	defineOnScope("parent_module_name", 0, 0, func(_ interp.Call, _ *session, scope function.Scope) interp.Value {
		if scope.Parent() == nil {
			return nil
		}
		return interp.NewString(scope.Parent().ModuleName())
	})
	defineOnScope("== equal?", 1, 1, func(c interp.Call, _ *session, scope function.Scope) interp.Value {
		other, _ := interp.DataOf[function.Scope](c.Args[0])
		return interp.Bool(other == scope && interp.ClassOf(c.Args[0]) == scopeClass)
	})
}

func defineScopeLayers() {
	defineOnScope("has_local_variable?", 1, 1, func(c interp.Call, _ *session, scope function.Scope) interp.Value {
		if scope.Local(variableName(c)) == nil {
			return nil
		}
		return interp.True
	})
	defineOnScope("get_local_variable", 1, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		return s.toRuby(scope.Local(variableName(c)))
	})
	defineOnScope("lookup_qualified_variable", 2, 2, func(c interp.Call, _ *session, _ function.Scope) interp.Value {
		return c.Send(c.Self, "lookupvar", interp.NewString("::"+variableName(c)))
	})
	defineOnScope("with_guarded_scope", 0, 0, func(c interp.Call, _ *session, _ function.Scope) interp.Value { return c.Yield() })
	with := func(c interp.Call, s *session, scope function.Scope, variables *value.Hash) (result interp.Value) {
		s.settleViews()
		scope.With(variables, func() {
			defer s.settleViews()
			result = c.Yield(s.scopeObject(scope))
		})
		return result
	}
	defineOnScope("with_local_scope", 1, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		return with(c, s, scope, s.exportEntries(c.ToHash(c.Args[0]), 0))
	})
	defineOnScope("without_ephemeral_scopes", 0, 0, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		return with(c, s, scope, nil)
	})
	defineOnScope("with_global_scope", 0, 0, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		return with(c, s, scope.Global(), nil)
	})
}

func (s *session) addDefaults(to *interp.Hash, scope function.Scope, typeName string) *interp.Hash {
	if parent := scope.Parent(); parent != nil {
		s.addDefaults(to, parent, typeName)
	}
	for attribute := range scope.Defaults(typeName) {
		to.Set(interp.Symbol(attribute.Name), s.vm.NewObject(attributeClass, attribute))
	}
	return to
}

func defineScopeDefaults() {
	// Defaults are filed under a string, so any other name finds none.
	typeName := func(c interp.Call) string {
		if name, isText := c.Args[0].(*interp.String); isText {
			return name.Text()
		}
		return ""
	}
	defineOnScope("lookupdefaults", 1, 1, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		return s.addDefaults(interp.NewHash(0), scope, typeName(c))
	})
	defineOnScope("is_default?", 3, 3, func(c interp.Call, s *session, scope function.Scope) interp.Value {
		for ; scope != nil; scope = scope.Parent() {
			for attribute := range scope.Defaults(typeName(c)) {
				if c.Args[1] == interp.Symbol(attribute.Name) && c.Equal(c.Args[2], s.toRuby(attribute.Value)) {
					return interp.True
				}
			}
		}
		return interp.False
	})
	attributeClass.Def("name value file line to_s", 0, 0, func(c interp.Call) interp.Value {
		s, attribute := sessionOf(c), self[function.Attribute](c)
		switch c.Name() {
		case "name":
			return interp.Symbol(attribute.Name)
		case "value":
			return s.toRuby(attribute.Value)
		case "file":
			return stringOrNil(attribute.Pos.File)
		case "line":
			return interp.Int(attribute.Pos.Line)
		}
		return interp.NewString(attribute.Name + " => " + c.ToS(s.toRuby(attribute.Value)))
	})
}
