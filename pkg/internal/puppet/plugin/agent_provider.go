package plugin

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/ruby/interp"
)

// Which provider an agent picks depends on its machine. So a resource that names none counts on
// only what all of its type's providers have in common.

const anyProvider = -1

// withEachProvider gives what holds whichever of so many providers the agent picks.
func withEachProvider(providers int, examine func(provider int) *restype.Verdict) *restype.Verdict {
	var refusal, common *restype.Verdict
	for provider := range providers {
		switch verdict := examine(provider); {
		case strings.HasPrefix(verdict.Needs, needsUnmasked):
			return verdict
		case verdict.Refusal != nil:
			refusal = cmp.Or(refusal, verdict)
		case common == nil:
			common = verdict
		default:
			shared := slices.DeleteFunc(slices.Clone(common.Relations), func(r restype.Relation) bool { return !slices.Contains(verdict.Relations, r) })
			if len(shared) < max(len(common.Relations), len(verdict.Relations)) {
				common.Needs = needsProvider
			}
			if verdict.Key != common.Key {
				common.Key = ""
			}
			common.Relations, common.Searches, common.Needs = shared, common.Searches || verdict.Searches, cmp.Or(common.Needs, verdict.Needs)
		}
	}
	if refusal != nil && common != nil {
		common.Needs = needsProvider
	}
	return cmp.Or(common, refusal, &restype.Verdict{Needs: needsProvider})
}

func (d *typeDraft) providerClasses() (all []*interp.Class) {
	if d.providers != nil {
		for _, class := range d.providers.All() {
			all = append(all, class.(*interp.Class))
		}
	}
	return all
}

type support uint8

const (
	never support = iota
	perhaps
	always
)

// supports says whether the resource's provider has some features. Without a provider, nothing is ignored.
func (r *agentResource) supports(features []string) support {
	if len(features) == 0 || len(r.providers) == 0 {
		return always
	}
	least, most := always, never
	for _, provider := range r.providers {
		has := always
		for _, feature := range features {
			has = min(has, r.providerSupports(provider, feature))
		}
		least, most = min(least, has), max(most, has)
	}
	if least != most {
		return perhaps
	}
	return least
}

func (r *agentResource) providerSupports(provider *interp.Class, feature string) support {
	rules, methods := providerRulesOf(provider), r.draft().rules.featureMethods[feature]
	lacks := func(method string) bool { return r.vm.InstanceMethod(provider, method) == nil }
	switch test := r.vm.MethodOf(provider, feature+"?"); {
	case test != nil && !test.IsNative():
		return perhaps
	case slices.Contains(rules.features, feature) && test != nil:
		return always
	case rules.unsure:
		return perhaps
	case len(methods) == 0:
		return never
	case slices.ContainsFunc(methods, lacks): // a parent of Puppet's may have them
		return perhaps
	}
	return always
}

// isProvider reports whether an attribute is the one that Puppet adds to a type with providers.
func (r *agentResource) isProvider(a *attributeDraft) bool {
	return a.name == "provider" && a.rules.plain && r.draft().providers != nil
}

// setProvider takes nil for the default.
func (r *agentResource) setProvider(given interp.Value) {
	if list, ok := given.(*interp.Array); ok {
		given = list.At(0)
	}
	if given != nil {
		class, ok := option(r.draft().providers, r.vm.ToS(given)).(*interp.Class)
		if !ok && r.agent.node.MayHaveProvider(r.draft().name, r.vm.ToS(given)) {
			panic(passOver(needsMachine))
		} else if !ok {
			var names []string
			for name := range r.draft().providers.All() {
				names = append(names, r.vm.ToS(name))
			}
			refuseValue(given, "be "+anyOf(names))
		}
		r.providers, r.provider = []*interp.Class{class}, nil
	}
	attribute := r.unknown(needsProvider)
	if len(r.providers) == 1 {
		attribute = r.newAttribute(r.draft().attribute("provider"))
		r.vm.SetIvar(attribute, "@value", r.vm.Send(r.providers[0], "name"))
	}
	r.attributes.Set(interp.Symbol("provider"), attribute)
}

// onlyProvider declines unless there is just one, which has loaded as it does on any machine.
func onlyProvider(candidates []*interp.Class) *interp.Class {
	if len(candidates) != 1 {
		panic(passOver(needsProvider))
	}
	if providerRulesOf(candidates[0]).unsure {
		panic(passOver(needsMachine))
	}
	return candidates[0]
}

// unsureProviderClass is an unknown object of which the class is known.
var unsureProviderClass = interp.DefineClass(unlisted, "Provider", unknownClass)

func (r *agentResource) providerObject() interp.Value {
	switch {
	case r.provider != nil || len(r.providers) == 0:
	case len(r.providers) == 1 && providerRulesOf(r.providers[0]).unsure:
		r.provider = r.vm.NewObject(unsureProviderClass, needsMachine)
		r.vm.SetIvar(r.provider, "@class", r.providers[0])
	default:
		r.provider = r.vm.NewInstance(onlyProvider(r.providers), r.object)
	}
	return r.provider
}

func init() {
	providerClass.DefAttributes("resource")
	providerClass.Def("initialize", 0, 1, func(c interp.Call) interp.Value {
		agentOf(c).vm.SetIvar(c.Self, "@resource", c.Arg(0))
		c.SetIvar(c.Self, "@property_hash", interp.NewHash(0))
		return nil
	})
	resourceTypeClass.DefSingleton("defaultprovider", 0, 0, func(c interp.Call) interp.Value {
		agentOf(c)
		return onlyProvider(drafting(c).providerClasses())
	})
	unsureProviderClass.Def("is_a? kind_of?", 1, 1, func(c interp.Call) interp.Value {
		return c.Send(c.Send(ivar(c, "@class"), "ancestors"), "include?", c.Args[0])
	})
}
