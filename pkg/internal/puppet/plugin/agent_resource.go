package plugin

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/interp"
)

// agentResource is the Data of an instance of a resource type.
type agentResource struct {
	*session
	source restype.Resource
	class  *interp.Class
	object *interp.Object
	// given holds the catalog's values by their symbol, and attributes, which is @parameters, the objects made of them.
	given, attributes *interp.Hash
	sensitive         []string
	mask              *mask // or nil

	providers []*interp.Class // the agent will have one of them
	provider  interp.Value
	managed   bool

	setting string // the attribute in hand
	need    string // the first that was passed over
	unset   string // for Verdict.Lacks
	// doubtful says that a block was passed over, which may have set other attributes.
	doubtful bool

	neighbourhood
}

func (s *session) newResource(class *interp.Class, source restype.Resource) *agentResource {
	r := &agentResource{session: s, source: source, class: class}
	r.object = s.vm.NewObject(class, r)
	return r
}

func (r *agentResource) draft() *typeDraft { return r.class.Data.(*typeDraft) }

// namevar returns "" unless there is just one.
func (r *agentResource) namevar() string {
	if all := r.draft().inOrder(); len(all) > 0 && isKey(all[0]) && (len(all) == 1 || !isKey(all[1])) {
		return all[0].name
	}
	return ""
}

// create is the type's new. Its initialize may be a module's, which ends in ours.
func (r *agentResource) create() {
	r.attributes = interp.NewHash(0)
	r.vm.Send(r.object, "initialize", r.unknown("Puppet::Resource"))
	r.vm.Send(r.object, "finish")
}

func (r *agentResource) initialize() {
	if r.mask != nil {
		r.applyMask()
	}
	r.readTitle()
	if api := r.draft().rules.api; api != nil {
		api.prepare(r)
	}
	vm := r.vm
	vm.SetIvar(r.object, "@parameters", r.attributes)
	vm.SetIvar(r.object, "@title", r.title())
	vm.SetIvar(r.object, "@original_parameters", r.given)
	vm.SetIvar(r.object, "@catalog", agentCatalogObject)
	if r.providers == nil {
		r.providers = r.draft().providerClasses()
	}
	if r.providers != nil {
		vm.SetIvar(r.object, "@provider", r.unknown(needsProvider))
	}
	var unset []*attributeDraft
	for _, a := range r.draft().inOrder() {
		if v, found := r.given.Get(interp.Symbol(a.name)); found {
			r.setGiven(a, v)
		} else if r.isProvider(a) {
			r.setProvider(nil)
		} else {
			unset = append(unset, a)
		}
	}
	for name := range r.given.All() {
		if text := vm.ToS(name); r.draft().attribute(text) != nil {
			continue
		} else if !restype.IsMetaparameter(text) { // the agent's copy of the type may have it
			r.passOver("an attribute that its Ruby does not declare here")
		}
		r.attributes.Set(name, r.unknown("the value of a metaparameter"))
	}
	r.given.Delete(interp.Symbol(r.namevar()))
	for _, a := range unset {
		r.setDefault(a)
	}
	r.setting = ""
	switch api := r.draft().rules.api; {
	case r.mask != nil: // it was validated whole
	case api != nil:
		api.validate(r)
	case vm.MethodOf(r.object, "validate") != nil:
		// The blocks for its relationships can still run.
		r.guard(func() { vm.Send(r.object, "validate") })
	}
}

// readTitle adds to the given values those that the title stands for.
func (r *agentResource) readTitle() {
	vm, title := r.vm, r.source.Title
	fill := func(name, v interp.Value) {
		if !r.given.Has(name) {
			r.given.Set(name, v)
		}
	}
	if name := r.namevar(); name != "" && name != "name" && r.given.Has(interp.Symbol("name")) {
		v, _ := r.given.Delete(interp.Symbol("name"))
		r.given.Set(interp.Symbol(name), v)
	}
	var patterns interp.Value
	switch {
	case r.draft().patterns != nil:
		patterns = r.draft().patterns
	case vm.MethodOf(r.class, "title_patterns").IsNative():
		fill(interp.Symbol(r.namevar()), r.title())
		return
	default:
		patterns = vm.Send(r.class, "title_patterns")
	}
	for _, entry := range vm.Splat(patterns) {
		pattern, ok := core.RegexpOf(vm.ToAry(entry).At(0))
		if !ok {
			break
		}
		bounds := pattern.Find(title, 0)
		if bounds == nil {
			continue
		}
		for i, group := range vm.Splat(vm.ToAry(entry).At(1)) {
			var captured interp.Value
			if at := 2 * (i + 1); at < len(bounds) && bounds[at] >= 0 {
				captured = interp.NewString(strings.Clone(title[bounds[at]:bounds[at+1]]))
			}
			parts := interp.NewArray(vm.Splat(group)...)
			if parts.At(1) != nil {
				captured = vm.Send(parts.At(1), "call", captured)
			}
			fill(interp.Symbol(vm.ToS(parts.At(0))), captured)
		}
		return
	}
	panic(passOver("a title that one of its patterns matches"))
}

func (r *agentResource) passOver(need string) {
	if r.need == "" || strings.HasPrefix(need, needsUnmasked) {
		r.need = need
	}
}

// guard runs a step that may be passed over, and returns its need if it was.
func (r *agentResource) guard(step func()) string {
	raised, need := r.attempt(step)
	if raised != nil {
		panic(raised)
	}
	r.passOver(need)
	return need
}

func (r *agentResource) setGiven(a *attributeDraft, v interp.Value) {
	r.setting = a.name
	need := unknownNeed(v)
	if need == "" {
		need = r.guard(func() { r.vm.Send(r.object, "[]=", interp.Symbol(a.name), v) })
	}
	if need != "" {
		r.attributes.Set(interp.Symbol(a.name), r.unknown(need))
		munge := r.vm.InstanceMethod(a.class, "unsafe_munge")
		r.doubtful = r.doubtful || !munge.IsNative()
	}
}

// setDefault says nothing of a default that is passed over, unless it is used.
func (r *agentResource) setDefault(a *attributeDraft) {
	name := interp.Symbol(a.name)
	if r.vm.InstanceMethod(a.class, "default") == nil || r.attributes.Has(name) {
		return
	}
	r.setting = a.name
	raised, need := r.attempt(func() {
		attribute := r.newAttribute(a)
		if attribute == nil {
			return
		}
		if v := r.vm.Send(attribute, "default"); interp.Truthy(v) {
			r.vm.Send(attribute, "value=", v)
		} else {
			r.attributes.Delete(name)
		}
	})
	if raised != nil {
		panic(raised)
	} else if need != "" {
		r.attributes.Set(name, r.unknown(need))
	}
}

// newAttribute returns nil if the agent ignores the attribute, as its provider lacks a feature.
func (r *agentResource) newAttribute(a *attributeDraft) interp.Value {
	switch support := r.supports(a.rules.features); {
	case support == never:
		return nil
	case support == perhaps:
		panic(passOver(needsProvider))
	case a.rules.unsure:
		panic(passOver(needsMachine))
	}
	if known := option(r.attributes, a.name); known != nil && unknownNeed(known) == "" {
		return known
	}
	attribute := r.vm.NewObject(a.class, nil)
	if initialize := r.vm.MethodOf(attribute, "initialize"); initialize.IsNative() {
		r.vm.SetIvar(attribute, "@resource", r.object)
	} else {
		options := interp.NewHash(1)
		options.Set(interp.Symbol("resource"), r.object)
		r.vm.SendKeywords(attribute, "initialize", nil, options)
	}
	r.attributes.Set(interp.Symbol(a.name), attribute)
	return attribute
}

// named resolves "name", and fails as the agent does for an attribute that the type lacks.
func (r *agentResource) named(given interp.Value) (name string, a *attributeDraft) {
	if name = r.vm.ToName(given); name == "name" {
		name = cmp.Or(r.namevar(), name)
	}
	if a = r.draft().attribute(name); a == nil && name != "name" && !restype.IsMetaparameter(name) {
		refuse(puppetError, "the type has no attribute named %s", name)
	}
	return name, a
}

func (r *agentResource) set(given, v interp.Value) {
	name, a := r.named(given)
	switch {
	case v == nil:
		refuse(puppetError, "%s has no value", name)
	case a == nil:
		panic(passOver("to set the metaparameter " + name))
	case r.isProvider(a):
		r.setProvider(v)
	default:
		if attribute := r.newAttribute(a); attribute != nil {
			r.vm.Send(attribute, "value=", v)
		}
	}
}

func (r *agentResource) get(given interp.Value) interp.Value {
	if r.attributes == nil {
		return r.nameOfOwn(r.vm.ToName(given))
	}
	name, a := r.named(given)
	if a == nil && name == "loglevel" {
		panic(passOver("the value of a metaparameter"))
	}
	return r.read(name, "value")
}

func (r *agentResource) read(name, method string) interp.Value {
	if attribute := option(r.attributes, name); attribute != nil {
		return r.vm.Send(attribute, method)
	}
	return nil
}

// isManaged reports whether any property has a value.
func (r *agentResource) isManaged() bool {
	var need string
	for _, a := range r.draft().inOrder() {
		if !a.property || a.rules.unmanaged || r.managed || !r.attributes.Has(interp.Symbol(a.name)) {
			continue
		}
		raised, lacked := r.attempt(func() { r.managed = interp.Truthy(r.read(a.name, "should")) })
		need = cmp.Or(need, lacked)
		if raised != nil {
			panic(raised)
		}
	}
	if !r.managed && need != "" {
		panic(passOver(need))
	}
	return r.managed
}

func (r *agentResource) keyValues() *interp.Array {
	values := interp.NewArray()
	for _, name := range slices.Sorted(slices.Values(r.draft().names(isKey))) {
		values.Push(r.vm.Send(r.object, "[]", interp.Symbol(name)))
	}
	return values
}

// resourceOfCall returns the receiver, which has its attributes unless its type is one of Puppet's.
func resourceOfCall(c interp.Call) *agentResource {
	agentOf(c)
	r := self[*agentResource](c)
	r.open()
	return r
}

func init() {
	class := resourceTypeClass
	class.Def("initialize", 1, 1, func(c interp.Call) interp.Value {
		self[*agentResource](c).initialize()
		return nil
	})
	class.Def("type", 0, 0, func(c interp.Call) interp.Value { return c.Send(interp.ClassOf(c.Self), "name") })
	class.Def("catalog", 0, 0, constant(agentCatalogObject))
	class.Def("[]", 1, 1, func(c interp.Call) interp.Value { return resourceOfCall(c).get(c.Args[0]) })
	class.Def("name", 0, 0, func(c interp.Call) interp.Value {
		if resourceOfCall(c).draft().rules.api != nil {
			return c.Send(c.Self, "title")
		}
		return c.Send(c.Self, "[]", interp.Symbol("name"))
	})
	class.Def("title", 0, 0, func(c interp.Call) interp.Value {
		resourceOfCall(c).needUnmasked(theTitle)
		return ivar(c, "@title")
	})
	class.Def("ref to_s", 0, 0, func(c interp.Call) interp.Value {
		return interp.NewString(constantName(resourceOfCall(c).draft().name) + "[" + c.ToS(c.Send(c.Self, "title")) + "]")
	})
	defineAttributeAccess(func(names string, args int, body func(r *agentResource, c interp.Call) interp.Value) {
		class.Def(names, args, args, func(c interp.Call) interp.Value {
			r := resourceOfCall(c)
			if r.attributes == nil {
				panic(passOver(needsCatalog))
			}
			return body(r, c)
		})
	})
}

func defineAttributeAccess(define func(names string, args int, body func(r *agentResource, c interp.Call) interp.Value)) {
	define("[]=", 2, func(r *agentResource, c interp.Call) interp.Value {
		r.set(c.Args[0], c.Args[1])
		return c.Args[1]
	})
	define("value", 1, func(r *agentResource, c interp.Call) interp.Value { return r.read(c.ToName(c.Args[0]), "value") })
	define("parameter property should", 1, func(r *agentResource, c interp.Call) interp.Value {
		attribute := option(r.attributes, c.ToName(c.Args[0]))
		switch need := unknownNeed(attribute); {
		case need != "":
			panic(passOver(need))
		case c.Name() != "parameter" && !interp.IsA(attribute, propertyClass):
			return nil
		case c.Name() == "should":
			return c.Send(attribute, "should")
		}
		return attribute
	})
	define("propertydefined?", 1, func(_ *agentResource, c interp.Call) interp.Value {
		return interp.Bool(c.Send(c.Self, "parameter", c.Args[0]) != nil)
	})
	define("delete", 1, func(r *agentResource, c interp.Call) interp.Value {
		attribute, _ := r.attributes.Delete(interp.Symbol(c.ToName(c.Args[0])))
		return attribute
	})
	define("parameters", 0, func(r *agentResource, _ interp.Call) interp.Value { return r.attributes.Copy() })
	define("original_parameters", 0, func(r *agentResource, _ interp.Call) interp.Value {
		r.needAllUnmasked()
		return r.given
	})
	define("properties", 0, func(r *agentResource, _ interp.Call) interp.Value {
		all := interp.NewArray()
		for _, a := range r.draft().inOrder() {
			if attribute := option(r.attributes, a.name); a.property && attribute != nil {
				all.Push(attribute)
			}
		}
		return all
	})
	define("to_hash", 0, func(r *agentResource, c interp.Call) interp.Value {
		r.needAllUnmasked()
		values := interp.NewHash(0)
		for name, attribute := range r.attributes.All() {
			if unknownNeed(attribute) == "" {
				attribute = c.Send(attribute, "value")
			}
			values.Set(name, attribute)
		}
		return values
	})
	define("managed?", 0, func(r *agentResource, _ interp.Call) interp.Value { return interp.Bool(r.isManaged()) })
	define("deleting?", 0, func(r *agentResource, _ interp.Call) interp.Value {
		return interp.Bool(r.read("ensure", "should") == interp.Symbol("absent"))
	})
	define("provider", 0, func(r *agentResource, _ interp.Call) interp.Value { return r.providerObject() })
	define("uniqueness_key", 0, func(r *agentResource, _ interp.Call) interp.Value { return r.keyValues() })
	define("finish", 0, func(r *agentResource, c interp.Call) interp.Value {
		for _, a := range r.draft().inOrder() {
			if r.attributes.Has(interp.Symbol(a.name)) && a.class != nil && c.InstanceMethod(a.class, "post_compile") != nil {
				r.guard(func() { r.read(a.name, "post_compile") })
			}
		}
		return nil
	})
}
