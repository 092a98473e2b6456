package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/interp"
)

// typeRules is what a type declares for the agent alone.
type typeRules struct {
	automatic []automaticRule
	// featureMethods holds, by feature, the methods with which a provider has it unsaid.
	featureMethods map[string][]string
	api            *apiRules // or nil
	inOrder        []*attributeDraft
}

// automaticRule is one autorequire, or one of its kin.
type automaticRule struct {
	kind, typeName string
	block          *interp.Proc
}

// attributeRules is what a parameter or a property declares for the agent alone.
type attributeRules struct {
	allowed  []*allowedValue
	features []string // without which the agent ignores it
	dataType value.Type

	matchAll, unmanaged, acceptsArrays, required, sensitive, readOnly bool

	plain  bool // it has no block
	unsure bool // its block asked about the machine
}

// allowedValue is a word or a pattern of newvalues.
type allowedValue struct {
	words    []string // the first, and its aliases
	pattern  interp.Value
	features []string
}

// providerRules is the Data of a provider's class.
type providerRules struct {
	features []string // those that it declared before it asked about the machine
	unsure   bool     // it or its parent did ask
}

// forAgent defines class methods that a compile ignores.
func forAgent(class *interp.Class, names string, declare func(c interp.Call)) {
	class.DefSingleton(names, 0, interp.Many, func(c interp.Call) interp.Value {
		if sessionForReading(c).agent != nil {
			declare(c)
		}
		return nil
	})
}

// defineByBlock makes a declaration's block, or else its argument, the body of a method.
func defineByBlock(class *interp.Class, declaration, method string) {
	forAgent(class, declaration, func(c interp.Call) {
		if c.Block != nil {
			c.DefineProcMethod(c.Self.(*interp.Class), method, c.Block)
		} else {
			c.DefineMethod(c.Self.(*interp.Class), method, 0, 0, constant(c.Arg(0)))
		}
	})
}

func init() {
	declareForTypes()
	declareForAttributes()
	forAgent(providerClass, "has_feature has_features", func(c interp.Call) {
		if !sessionOf(c).agent.asked {
			rules := providerRulesOf(c.Self.(*interp.Class))
			rules.features = append(rules.features, featureNames(c.VM, c.Args...)...)
		}
	})
}

func declareForTypes() {
	defineByBlock(resourceTypeClass, "validate", "validate")
	forAgent(resourceTypeClass, "autorequire autosubscribe autobefore autonotify", func(c interp.Call) {
		rules, added := &drafting(c).rules, automaticRule{c.Name(), strings.ToLower(c.ToS(c.Arg(0))), c.Block}
		rules.automatic = append(slices.DeleteFunc(rules.automatic, func(old automaticRule) bool {
			return old.kind == added.kind && old.typeName == added.typeName
		}), added)
	})
}

func declareForAttributes() {
	defineByBlock(parameterClass, "validate", "unsafe_validate")
	defineByBlock(parameterClass, "munge", "unsafe_munge")
	defineByBlock(parameterClass, "unmunge", "unsafe_unmunge")
	defineByBlock(parameterClass, "defaultto", "default")
	forAgent(parameterClass, "initvars", func(interp.Call) {})
	forAgent(parameterClass, "nodefault", func(c interp.Call) { c.DefineMethod(c.Self.(*interp.Class), "default", 0, 0, constant(nil)) })

	// Puppet keeps these in the class that says them, and no subclass inherits them.
	declare := func(names string, note func(c interp.Call, rules *attributeRules)) {
		forAgent(parameterClass, names, func(c interp.Call) { note(c, rulesOf(c.Self)) })
	}
	declare("newvalues", func(c interp.Call, rules *attributeRules) {
		for _, allowed := range c.Args {
			rules.allow(c.VM, allowed)
		}
	})
	declare("newvalue", func(c interp.Call, rules *attributeRules) {
		options, _ := c.Arg(1).(*interp.Hash)
		rules.allow(c.VM, c.Arg(0)).features = featureNames(c.VM, option(options, "required_features"))
	})
	declare("defaultvalues", func(_ interp.Call, rules *attributeRules) { rules.allowWords("present", "absent") })
	declare("aliasvalue", func(c interp.Call, rules *attributeRules) {
		if allowed := rules.match(c.VM, c.Arg(1)); allowed != nil && allowed.pattern == nil {
			allowed.words = append(allowed.words, c.ToS(c.Args[0]))
		}
	})
	declare("required_features=", func(c interp.Call, rules *attributeRules) { rules.features = featureNames(c.VM, c.Args...) })
	declare("array_matching=", func(c interp.Call, rules *attributeRules) { rules.matchAll = c.ToS(c.Arg(0)) == "all" })
	declare("unmanaged=", func(c interp.Call, rules *attributeRules) { rules.unmanaged = interp.Truthy(c.Arg(0)) })
	declare("accept_arrays", func(c interp.Call, rules *attributeRules) {
		rules.acceptsArrays = len(c.Args) == 0 || interp.Truthy(c.Args[0])
	})
	declare("isrequired", func(_ interp.Call, rules *attributeRules) { rules.required = true })
	declare("sensitive", func(c interp.Call, rules *attributeRules) {
		rules.sensitive = c.Block != nil || interp.Truthy(c.Arg(0))
	})
}

// rulesOf returns those of an attribute's class. A class that is only a parent has none that count.
func rulesOf(class interp.Value) *attributeRules {
	if draft, ok := classData[*attributeDraft](class); ok {
		return &draft.rules
	}
	return &attributeRules{}
}

func providerRulesOf(class *interp.Class) *providerRules {
	if class.Data == nil && !class.IsNative() {
		class.Data = &providerRules{}
	}
	if rules, ok := class.Data.(*providerRules); ok {
		return rules
	}
	return &providerRules{}
}

func featureNames(vm *interp.VM, given ...interp.Value) (names []string) {
	for _, list := range given {
		for _, name := range vm.Splat(list) {
			names = append(names, strings.ToLower(vm.ToS(name)))
		}
	}
	return names
}

func (r *attributeRules) allow(vm *interp.VM, v interp.Value) *allowedValue {
	allowed := &allowedValue{pattern: v}
	if _, isPattern := core.RegexpOf(v); !isPattern {
		allowed = &allowedValue{words: []string{vm.ToS(v)}}
	}
	r.allowed = append(r.allowed, allowed)
	return allowed
}

func (r *attributeRules) allowWords(words ...string) {
	for _, word := range words {
		r.allowed = append(r.allowed, &allowedValue{words: []string{word}})
	}
}

// match tries the words before the patterns. It may return nil.
func (r *attributeRules) match(vm *interp.VM, v interp.Value) *allowedValue {
	if len(r.allowed) == 0 {
		return nil
	}
	text := vm.ToS(v)
	for _, allowed := range r.allowed {
		if slices.Contains(allowed.words, text) {
			return allowed
		}
	}
	for _, allowed := range r.allowed {
		if allowed.pattern != nil && interp.Truthy(vm.Send(allowed.pattern, "match?", interp.NewString(text))) {
			return allowed
		}
	}
	return nil
}

// wanted completes "must".
func (r *attributeRules) wanted(vm *interp.VM) string {
	var words, patterns, ways []string
	for _, allowed := range r.allowed {
		if allowed.pattern != nil {
			patterns = append(patterns, vm.Inspect(allowed.pattern))
		} else if !slices.Contains(words, allowed.words[0]) {
			words = append(words, allowed.words[0])
		}
	}
	if words != nil {
		ways = append(ways, "be "+anyOf(words))
	}
	if patterns != nil {
		ways = append(ways, "match "+anyOf(patterns))
	}
	return strings.Join(ways, ", or ")
}

func anyOf(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// buildAttribute runs the block of newparam, newproperty or ensurable.
func (s *session) buildAttribute(c interp.Call, draft *attributeDraft, options *interp.Hash) {
	draft.rules.plain = c.Block == nil
	draft.rules.unsure = s.agent.load(func() {
		if s.agent != nil {
			s.applyOptions(c.Self.(*interp.Class), draft, options)
		}
		if c.Block != nil {
			c.ClassExec(draft.class, c.Block, draft.class)
		} else if draft.class.Super() == ensureClass && options == nil {
			draft.rules.allowWords("present", "absent")
		}
	})
}

func (s *session) applyOptions(owner *interp.Class, draft *attributeDraft, options *interp.Hash) {
	s.vm.Send(draft.class, "initvars")
	if draft.class.Inherits(booleanParameterClass) {
		draft.rules.allowWords("true", "false", "yes", "no")
	}
	draft.rules.features = featureNames(s.vm, option(options, "required_features"))
	if !draft.property && interp.Truthy(option(options, "boolean")) {
		s.vm.DefineMethod(owner, draft.name+"?", 0, 0, func(c interp.Call) interp.Value {
			if v := c.Send(c.Self, "[]", interp.Symbol(draft.name)); v != interp.True && v != interp.Symbol("true") {
				return nil
			}
			return interp.True
		})
	}
	if !draft.property {
		options, _ = option(options, "attributes").(*interp.Hash)
	}
	if options == nil {
		return
	}
	for key, given := range options.All() {
		if setter := s.vm.ToS(key) + "="; s.vm.MethodOf(draft.class, setter) != nil {
			s.vm.Send(draft.class, setter, given)
		}
	}
}

func (r *typeRules) noteFeature(c interp.Call) {
	options, _ := c.Arg(2).(*interp.Hash)
	if r.featureMethods == nil {
		r.featureMethods = map[string][]string{}
	}
	r.featureMethods[c.ToName(c.Args[0])] = featureNames(c.VM, option(options, "methods"))
}

// noteProvider ends the making of a provider's class.
func (a *agentSide) noteProvider(class *interp.Class) {
	if a != nil {
		providerRulesOf(class).unsure = a.asked || providerRulesOf(class.Super()).unsure
	}
}

// inOrder lists a type's attributes as the agent sets them: namevars, provider, ensure, properties, parameters.
func (d *typeDraft) inOrder() []*attributeDraft {
	rank := func(a *attributeDraft) int {
		return slices.Index([]bool{isKey(a), a.name == "provider", a.property && a.name == "ensure", a.property, true}, true)
	}
	if len(d.rules.inOrder) != len(d.attributes) {
		d.rules.inOrder = slices.SortedStableFunc(slices.Values(d.attributes), func(a, b *attributeDraft) int { return rank(a) - rank(b) })
	}
	return d.rules.inOrder
}
