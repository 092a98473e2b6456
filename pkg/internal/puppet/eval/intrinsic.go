package eval

import (
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// intrinsic is a built-in function that works on the evaluator's insides.
type intrinsic struct {
	signature function.Signature
	run       func(c *compile, s *scope, call *function.Call) value.Value
	result    value.Type // nil unless Puppet declares one
	followed  bool       // a record hears all that it learns and does
}

func (i *intrinsic) Call(call *function.Call) value.Value {
	if !i.signature.Accepts(call.Args, call.Block) {
		panic(function.Mismatch(call, &i.signature))
	}
	return i.run(call.Compile.(*compile), call.Scope.(*scope), call)
}

// Conduct is for function.ConductOf.
func (i *intrinsic) Conduct(args []value.Value) function.Conduct {
	if i == intrinsics["create_resources"] && len(args) > 0 {
		if name, ok := args[0].(value.String); ok && !strings.EqualFold(string(name), "class") {
			return function.Declaring
		}
	}
	return function.Unknown
}

var intrinsics map[string]*intrinsic

var renderedType = types.MustParse("Variant[String, Sensitive[String]]")

// The table refers to the evaluator, which refers to the table.
func init() {
	some := function.Signature{Params: []function.Param{{Name: "values"}}, Required: 1, Repeated: true}
	result := function.Signature{Params: []function.Param{{Name: "value"}}}
	template := function.Signature{Required: 1, Params: []function.Param{
		{Name: "template", Type: types.MustParse("String")},
		{Name: "parameters", Type: types.MustParse(`Hash[Pattern[/^\w+$/], Any]`)},
	}}
	instances := function.Signature{Required: 2, Params: []function.Param{
		{Name: "type", Type: types.MustParse("String")},
		{Name: "resources", Type: types.MustParse("Hash")},
		{Name: "defaults", Type: types.MustParse("Hash")},
	}}
	intrinsics = map[string]*intrinsic{
		"include": {some, include, nil, true}, "contain": {some, contain, nil, false}, "require": {some, require, nil, false},
		"realize": {some, realize, nil, false}, "create_resources": {instances, createResources, nil, true},
		"defined": {some, defined, nil, true}, "tag": {some, tag, nil, false}, "tagged": {some, tagged, nil, false},
		"epp": {template, epp, renderedType, true}, "inline_epp": {template, inlineEPP, renderedType, true},
		"template": {some, erb, nil, true}, "inline_template": {some, inlineERB, nil, true},
		"next": {result, func(c *compile, _ *scope, call *function.Call) value.Value {
			return c.startJump(false, call.Arg(0))
		}, nil, true},
		"return": {result, func(c *compile, _ *scope, call *function.Call) value.Value {
			return c.startJump(true, call.Arg(0))
		}, nil, true},
		"break": {function.Signature{}, func(*compile, *scope, *function.Call) value.Value { panic(function.Break{}) }, nil, true},
	}
}

// FunctionNames lists the built-in functions that the evaluator itself provides.
func FunctionNames() []string { return slices.Sorted(maps.Keys(intrinsics)) }

// legacyArgument is what a function of Puppet's older kind sees of an argument.
func legacyArgument(v value.Value) value.Value {
	if value.IsUndef(v) {
		return value.String("")
	}
	return forLegacy.convert(v, 0)
}

// classesNamed finds the classes that the arguments of include and its kin name.
func (c *compile) classesNamed(args []value.Value) []*definition {
	args = value.Flatten(args)
	classes := c.classArena.make(len(args))
	for i, arg := range args {
		var name string
		switch arg := arg.(type) {
		case value.String:
			name = string(arg)
		case *value.Ref:
			if arg.IsClass() {
				name = arg.Title
			}
		}
		if name == "" {
			diag.Failf("expected the name of a class, got %s", describe(arg))
		}
		if classes[i] = c.findClass(name); classes[i] == nil {
			panic(c.unknown("class", name).Raising("Puppet::Error"))
		}
	}
	return classes
}

func (c *compile) classRefs(classes []*definition) value.Value {
	if c.calls[c.callDepth-1].unused {
		return value.Undef
	}
	refs := make([]value.Value, len(classes))
	for i, class := range classes {
		refs[i] = class.ref
	}
	return &value.Array{Items: refs}
}

func include(c *compile, s *scope, call *function.Call) value.Value {
	classes := c.classesNamed(call.Args)
	for i := 0; i < len(classes) && c.record != nil; i++ {
		c.record.include(classes[i])
	}
	c.includeClasses(s, classes)
	return c.classRefs(classes)
}

func contain(c *compile, s *scope, call *function.Call) value.Value {
	classes := c.classesNamed(call.Args)
	for _, class := range c.includeClasses(s, classes) {
		if !s.resource.contains(class) {
			c.addEdge(s.resource, class)
		}
	}
	return c.classRefs(classes)
}

func require(c *compile, s *scope, call *function.Call) value.Value {
	classes := c.classesNamed(call.Args)
	c.includeClasses(s, classes)
	for _, class := range classes {
		required := c.growing.withRequirement(s.resource.get(requireAttr), class.ref)
		s.resource.set(param{name: requireAttr, value: required, source: s.resource.source})
	}
	return c.classRefs(classes)
}

func createResources(c *compile, s *scope, call *function.Call) value.Value {
	name, form := call.String(0), syntax.Regular
	if rest, found := strings.CutPrefix(name, "@@"); found {
		name, form = rest, syntax.Exported
	} else if rest, found := strings.CutPrefix(name, "@"); found {
		name, form = rest, syntax.Virtual
	}
	if strings.EqualFold(name, "class") && form != syntax.Regular {
		diag.Failf("a class cannot be virtual or exported")
	}
	defaults, _ := legacyArgument(call.Arg(2)).(*value.Hash)
	at := c.callPlace()
	for _, instance := range legacyArgument(call.Args[1]).(*value.Hash).Entries() {
		attributes, ok := instance.Value.(*value.Hash)
		if !ok {
			diag.Failf("the attributes of %s must be a Hash, got %s", describe(instance.Key), value.TypeName(instance.Value))
		}
		var params []param
		if defaults.Len() > 0 {
			attributes = defaults.Merge(attributes)
		}
		for _, entry := range attributes.Entries() {
			attribute := c.attrNamed(entry.Key)
			if entry.Key.Kind() != value.KindString && attributes.Field(attribute.String()) != nil {
				diag.Failf("the attribute '%s' is given both as a string and as a symbol", attribute)
			}
			params = c.paramArena.append(params, param{name: attribute, value: entry.Value, source: s.source})
		}
		c.at = at
		kind := c.declarableType(name)
		for _, title := range operands(instance.Key) {
			if title.Kind() != value.KindString && (title.Kind() != value.KindInt || kind == classType) {
				panic(diag.Decline("a resource title that is %s", withArticle(value.TypeName(title))))
			}
			c.declare(s, kind, title, form, c.paramArena.clone(params), at)
		}
	}
	return value.Undef
}

func defined(c *compile, s *scope, call *function.Call) value.Value {
	for _, arg := range call.Args {
		if arg.Kind() != value.KindString && arg.Kind() != value.KindType {
			diag.Failf("defined() takes Strings and references, got %s", value.TypeName(arg))
		}
	}
	return value.Bool(slices.ContainsFunc(call.Args, func(arg value.Value) bool { return c.isDefined(s, arg) }))
}

func (c *compile) isDefined(s *scope, subject value.Value) bool {
	switch subject := subject.(type) {
	case value.String:
		name := string(subject)
		if variable, ok := strings.CutPrefix(name, "$"); ok && variable != "" {
			return c.variableExists(s, variable)
		}
		return name != "" && (name == "main" || c.resourceType(name) != nil || c.findClass(name) != nil)
	case *value.Ref:
		switch {
		case subject.Plain && subject.IsClass() && c.findClass(className(subject.Title)) != nil:
			return false // Puppet looks for a resource whose type has the class's name
		case subject.Plain && (subject.IsClass() || subject.Title == ""):
			panic(diag.Decline("defined() of a parameter that holds a bare type or an unknown class"))
		case subject.HasTitle:
			return c.resolve(subject) != nil
		}
		if subject.Type == "" || subject.IsClass() {
			diag.Failf("defined() needs a particular class or resource type, got %s", subject)
		}
		return c.resourceType(subject.Type) != nil
	}
	// Type[Class[x]] asks whether the class could be declared.
	ref, ok := types.Described(subject.(value.Type)).(*value.Ref)
	if !ok {
		diag.Failf("defined() takes Strings and references, got %s", subject)
	}
	if ref.IsClass() && ref.HasTitle {
		return c.findClass(ref.Title) != nil
	}
	return c.isDefined(s, ref)
}

func (c *compile) variableExists(s *scope, name string) bool {
	class, leaf, qualified := splitQualified(name)
	switch {
	case class == settingsClass.name && c.setting(leaf) != nil:
		return true
	case class != "":
		s = c.unheard().classScopes[class]
	case qualified:
		s = c.top
	}
	if s == nil {
		return false
	}
	for from := s; from != nil; from = from.next() {
		for f := from.locals; f != nil; f = f.up {
			if _, isParam := f.layout.hasParam(leaf); f.binding && isParam {
				c.spoil()
				return true
			}
		}
	}
	return leaf == "module_name" || leaf == "caller_module_name" || s.Lookup(leaf) != nil
}

func tag(_ *compile, s *scope, call *function.Call) value.Value {
	for _, arg := range call.Args {
		s.resource.addTags(legacyArgument(arg))
	}
	return value.Undef
}

func tagged(c *compile, s *scope, call *function.Call) value.Value {
	for _, arg := range call.Args {
		id := c.tags.intern(value.RubyText(legacyArgument(arg)))
		if !c.tags.known[id].inCatalog && !s.resource.hasTag(id) {
			return value.Bool(false)
		}
	}
	return value.Bool(true)
}
