package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// apiRules is what the Resource API asks of a type's resources, beyond the data types of their attributes.
type apiRules struct {
	// The agent needs these parameters always, and these properties for a change, unless the resource is to be absent.
	parameters, properties []string
	canonicalizes          bool
}

var (
	resourceAPIModule = interp.DefineModule(puppetModule, "ResourceApi")
	apiParameterClass = interp.DefineClass(resourceAPIModule, "Parameter", parameterClass)
	apiPropertyClass  = interp.DefineClass(resourceAPIModule, "Property", propertyClass)
	apiContextObject  = singleton(resourceAPIModule, "PuppetContext")
)

// declareAPI adds to a type what an agent makes of its definition.
func (s *session) declareAPI(draft *typeDraft, definition *interp.Hash) {
	api := &apiRules{canonicalizes: slices.Contains(featureNames(s.vm, option(definition, "features")), "canonicalize")}
	draft.rules.api = api
	for _, a := range draft.attributes {
		a.class = s.vm.NewClass(apiParameterClass)
		a.class.Data = a
	}
	for name, described := range s.vm.ToHash(option(definition, "attributes")).All() {
		s.declareAPIAttribute(api, draft.attribute(s.vm.ToS(name)), s.vm.ToHash(described))
	}
	for _, kind := range automaticKinds {
		targets, _ := option(definition, kind).(*interp.Hash)
		if targets == nil {
			continue
		}
		for typeName, names := range targets.All() {
			draft.rules.automatic = append(draft.rules.automatic, automaticRule{kind, strings.ToLower(s.vm.ToS(typeName)), apiNames(names)})
		}
	}
}

func (s *session) declareAPIAttribute(api *apiRules, a *attributeDraft, described *interp.Hash) {
	behaviour := option(described, "behaviour")
	if behaviour == nil {
		behaviour = option(described, "behavior")
	}
	if a.rules.readOnly = behaviour == interp.Symbol("read_only"); a.property && !a.rules.readOnly {
		a.class = s.vm.NewClass(apiPropertyClass)
		a.class.Data = a
	}
	dataType, err := types.Parse(s.vm.ToS(option(described, "type")), nil)
	if err != nil || strings.Contains(dataType.String(), "TypeReference") {
		a.rules.unsure = true // whether the agent has an alias depends on how it loads its catalog
		return
	}
	a.rules.dataType, a.rules.sensitive = dataType, strings.Contains(dataType.String(), "Sensitive")
	if v := option(described, "default"); v != nil && !a.rules.readOnly {
		s.vm.DefineMethod(a.class, "default", 0, 0, constant(truthAsSymbol(v)))
	}
	switch {
	case a.namevar, a.rules.readOnly, a.name == "ensure" && a.property, types.Name(dataType) == "Optional":
	case a.property:
		api.properties = append(api.properties, a.name)
	default:
		api.parameters = append(api.parameters, a.name)
	}
}

// truthAsSymbol is how the API keeps Puppet from taking false for no value.
func truthAsSymbol(v interp.Value) interp.Value {
	switch v {
	case interp.True:
		return interp.Symbol("true")
	case interp.False:
		return interp.Symbol("false")
	}
	return v
}

// apiNames returns the block of an automatic relationship, where "$name" stands for an attribute's value.
func apiNames(given interp.Value) *interp.Proc {
	return interp.NewProc(1, func(c interp.Call) interp.Value {
		names := interp.NewArray()
		for _, name := range c.Splat(given) {
			if text, ok := name.(*interp.String); ok && strings.HasPrefix(text.Text(), "$") {
				name = c.Send(c.Args[0], "[]", interp.Symbol(text.Text()[1:]))
			}
			names.Push(name)
		}
		return c.Send(names, "flatten")
	})
}

// prepare changes the given values as the API does before Puppet sees them.
func (api *apiRules) prepare(r *agentResource) {
	for _, name := range r.sensitive {
		if v := option(r.given, name); v != nil && unknownNeed(v) == "" {
			r.given.Set(interp.Symbol(name), r.vm.NewObject(sensitiveClass, &value.Sensitive{Value: r.toPuppet(v)}))
		}
	}
	if !api.canonicalizes {
		return
	}
	for _, v := range r.given.All() {
		if need := unknownNeed(v); need != "" {
			panic(passOver(need))
		}
	}
	name := apiClassName(r.draft().name)
	if r.agent.unsure["puppet/provider/"+r.draft().name+"/"+r.draft().name+".rb"] {
		panic(passOver(needsMachine))
	}
	provider := r.vm.NewInstance(r.vm.Const(providerClass, name+"::"+name).(*interp.Class))
	r.given = r.vm.ToHash(r.vm.Send(r.vm.Send(provider, "canonicalize", apiContextObject, interp.NewArray(r.given)), "[]", interp.Int(0)))
}

func (api *apiRules) validate(r *agentResource) {
	isUnset := func(name string) bool { return !r.attributes.Has(interp.Symbol(name)) }
	if at := slices.IndexFunc(api.parameters, isUnset); at >= 0 {
		r.setting = api.parameters[at]
		refuseValue(nil, "be set")
	}
	// The agent misses a property only once it has something to do to the resource.
	if at := slices.IndexFunc(api.properties, isUnset); at >= 0 {
		r.guard(func() {
			if ensure := r.read("ensure", "value"); ensure != nil && ensure != interp.Symbol("absent") {
				r.unset = api.properties[at]
			}
		})
	}
}

// checkedByAPI returns a value as the API keeps it.
func checkedByAPI(c interp.Call, v interp.Value) interp.Value {
	rules := ownRules(c)
	if v == interp.Symbol("true") || v == interp.Symbol("false") {
		v = interp.Bool(v == interp.Symbol("true"))
	}
	switch {
	case rules.readOnly:
		refuseValue(v, "not be set: it can only be read")
	case rules.dataType != nil && !rules.dataType.Instance(agentOf(c).toPuppet(v)):
		refuseValue(v, "be of the type "+rules.dataType.String())
	}
	return v
}

func init() {
	isEnsure := func(c interp.Call) bool { return c.Send(c.Self, "name") == interp.Symbol("ensure") }
	apiParameterClass.Def("value=", 1, 1, func(c interp.Call) interp.Value {
		c.SetIvar(c.Self, "@value", checkedByAPI(c, c.Args[0]))
		return c.Args[0]
	})
	apiPropertyClass.Def("should=", 1, 1, func(c interp.Call) interp.Value {
		v := c.Args[0]
		if isEnsure(c) {
			v = interp.NewString(c.ToS(v))
		}
		c.SetIvar(c.Self, "@value", checkedByAPI(c, v))
		return c.Args[0]
	})
	apiPropertyClass.Def("should", 0, 0, func(c interp.Call) interp.Value {
		if text, ok := ivar(c, "@value").(*interp.String); ok && isEnsure(c) {
			return interp.Symbol(text.Text())
		}
		return truthAsSymbol(ivar(c, "@value"))
	})
	interp.ClassOf(apiContextObject).Def(strings.Join(logLevels, " "), 0, interp.Many, constant(nil))
}
