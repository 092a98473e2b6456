package plugin

import (
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/ruby/interp"
)

var (
	resourceTypeClass = interp.DefineClass(puppetModule, "Type", interp.ObjectClass).Include(utilModule)
	parameterClass    = interp.DefineClass(puppetModule, "Parameter", interp.ObjectClass).Include(utilModule)
	propertyClass     = interp.DefineClass(puppetModule, "Property", parameterClass)
	ensureClass       = interp.DefineClass(propertyClass, "Ensure", propertyClass)
)

// These declare what neither a compile nor the loading of a catalog uses. See also forAgent.
const (
	idleTypeMethods      = `desc doc= apply_to_all apply_to_device apply_to_host isomorphic= self_refresh= defaultprovider=`
	idleAttributeMethods = `desc doc= unmanaged`
)

func init() {
	defineParentClasses()
	defineTypeDeclarations()
	defineTypeReaders()

	ignoreDeclarations(resourceTypeClass, idleTypeMethods)
	ignoreDeclarations(parameterClass, idleAttributeMethods)
	for _, class := range []*interp.Class{resourceTypeClass, parameterClass, providerClass} {
		defineLogMethods(class, (*interp.Class).DefSingleton)
	}
	// Puppet gives these to all objects.
	interp.ObjectClass.Def("meta_def", 1, 1, func(c interp.Call) interp.Value { return c.Forward(c.Self, "define_singleton_method", c.Args) })
	interp.ObjectClass.Def("meta_eval", 0, 0, func(c interp.Call) interp.Value { return c.Forward(c.SingletonClass(c.Self), "instance_eval", nil) })
	interp.ObjectClass.Def("class_def", 1, 1, func(c interp.Call) interp.Value { return c.Forward(c.Self, "define_method", c.Args) })
	parameterClass.DefSingleton("isnamevar", 0, 0, func(c interp.Call) interp.Value {
		if draft, ok := classData[*attributeDraft](c.Self); ok {
			draft.namevar = true
		}
		return interp.True
	})
	parameterClass.DefSingleton("name", 0, 0, func(c interp.Call) interp.Value {
		if draft, ok := classData[*attributeDraft](c.Self); ok {
			return interp.Symbol(draft.name)
		}
		return nil
	})
	resourceAPIModule.DefSingleton("register_type", 1, 1, registerType)
}

func ignoreDeclarations(class *interp.Class, names string) {
	class.DefSingleton(names, 0, interp.Many, constant(nil))
}

// defineParentClasses makes the classes and mixins of Puppet's that types build on.
func defineParentClasses() {
	subclasses := func(outer, parent *interp.Class, names string) {
		for name := range strings.FieldsSeq(names) {
			interp.DefineClass(outer, name, parent)
		}
	}
	subclasses(parameterClass, parameterClass, "PackageOptions")
	subclasses(fileTypeClass, propertyClass, "Owner Seluser Selrole Seltype Selrange")
	subclasses(puppetModule, propertyClass, "SELFileContext")
	for name := range strings.FieldsSeq("Checksums Diff Errors Execution Logging SymbolicFileMode Backups POSIX SELinux Warnings Docs") {
		interp.DefineModule(utilModule, name)
	}
}

// drafting returns the draft of the type that a class method was called on.
func drafting(c interp.Call) *typeDraft {
	draft, ok := classData[*typeDraft](c.Self)
	if !ok {
		c.Decline("a resource type that newtype did not make")
	}
	return draft
}

// declaring is drafting for a method that needs the classes of all attributes.
func declaring(c interp.Call) *typeDraft {
	draft := drafting(c)
	if draft.own != nil {
		c.Decline("Puppet::Type.%s on one of Puppet's own types", c.Name())
	}
	return draft
}

func defineTypeDeclarations() {
	resourceTypeClass.DefSingleton("newtype", 1, 2, newType)
	puppetModule.DefSingleton("newtype", 1, 2, newType)
	resourceTypeClass.DefSingleton("type", 1, 1, func(c interp.Call) interp.Value {
		return sessionOf(c).resourceType(strings.ToLower(c.ToS(c.Args[0])))
	})
	resourceTypeClass.DefSingleton("newparam newproperty", 1, 2, func(c interp.Call) interp.Value {
		options, _ := c.Arg(1).(*interp.Hash)
		base := parameterClass
		if c.Name() == "newproperty" {
			base = propertyClass
		}
		return newAttribute(c, c.ToName(c.Args[0]), base, options)
	})
	resourceTypeClass.DefSingleton("ensurable", 0, 0, func(c interp.Call) interp.Value { return newAttribute(c, "ensure", ensureClass, nil) })
}

func newType(c interp.Call) interp.Value {
	s, name := sessionOf(c), c.ToName(c.Args[0])
	draft := s.newTypeClass(name)
	class := s.types[name]
	if c.Block != nil {
		c.ClassExec(class, c.Block, class)
	}
	ensurable := draft.attribute("ensure") == nil
	for _, method := range []string{"exists?", "create", "destroy"} {
		ensurable = ensurable && c.InstanceMethod(class, method) != nil &&
			interp.Truthy(c.Send(class, "public_method_defined?", interp.Symbol(method)))
	}
	if ensurable {
		c.Send(class, "ensurable")
	}
	s.loadProviders(name)
	return class
}

func newAttribute(c interp.Call, name string, base *interp.Class, options *interp.Hash) interp.Value {
	owner := drafting(c)
	if owner.loaded {
		c.Decline("adding an attribute to a resource type that is already loaded")
	} else if owner.own != nil && owner.own.Has(name) {
		c.Decline("replacing an attribute of one of Puppet's own types")
	}
	draft := &attributeDraft{name: name, property: base != parameterClass, namevar: interp.Truthy(option(options, "namevar"))}
	if old := owner.attribute(name); old != nil && old.property == draft.property {
		refuse(devError, "the type %s already has an attribute named %s", owner.name, name)
	}
	if parent, ok := option(options, "parent").(*interp.Class); ok {
		base = parent
	}
	draft.class = c.NewClass(base)
	draft.class.Data = draft
	constant := constantName(name)
	if !draft.property {
		constant = "Parameter" + constant
	}
	c.SetConst(c.Self.(*interp.Class), constant, draft.class)
	owner.attributes = append(owner.attributes, draft)
	sessionOf(c).buildAttribute(c, draft, options)
	return draft.class
}

func defineTypeReaders() {
	resourceTypeClass.DefSingleton("name", 0, 0, func(c interp.Call) interp.Value {
		if draft, ok := classData[*typeDraft](c.Self); ok {
			return interp.Symbol(draft.name)
		}
		return nil
	})
	resourceTypeClass.DefSingleton("isomorphic?", 0, 0, func(c interp.Call) interp.Value {
		if set, found := c.Ivar(c.Self, "@isomorphic"); found {
			return set
		}
		return interp.True
	})
	resourceTypeClass.DefSingleton("title_patterns", 0, 0, func(c interp.Call) interp.Value {
		keys := declaring(c).names(isKey)
		if len(keys) != 1 {
			return c.Unsupported()
		}
		whole := c.NewInstance(interp.RegexpClass, interp.NewString("(.*)"), c.Const(interp.RegexpClass, "MULTILINE"))
		return interp.NewArray(interp.NewArray(whole, interp.NewArray(symbols(keys))))
	})
	for method, keep := range map[string]func(*attributeDraft) bool{
		"key_attributes":  isKey,
		"parameters":      func(a *attributeDraft) bool { return !a.property },
		"validproperties": func(a *attributeDraft) bool { return a.property },
	} {
		resourceTypeClass.DefSingleton(method, 0, 0, func(c interp.Call) interp.Value { return symbols(declaring(c).names(keep)) })
	}
	resourceTypeClass.DefSingleton("metaparams", 0, 0, func(interp.Call) interp.Value {
		return symbols(strings.Fields("noop schedule audit loglevel alias tag require subscribe before notify stage"))
	})
	resourceTypeClass.DefSingleton("attrclass paramclass propertybyname validproperty?", 1, 1, func(c interp.Call) interp.Value {
		if own, name := drafting(c).own, c.ToName(c.Args[0]); own != nil && own.Has(name) && c.Name() == "attrclass" {
			return c.Const(c.Self.(*interp.Class), constantName(name))
		}
		found := declaring(c).attribute(c.ToName(c.Args[0]))
		if found == nil || c.Name() != "attrclass" && found.property == (c.Name() == "paramclass") {
			return nil
		}
		return found.class
	})
}

func symbols(names []string) *interp.Array {
	list := interp.NewArray()
	for _, name := range names {
		list.Push(interp.Symbol(name))
	}
	return list
}

// registerType reads the hash that describes a type of the Resource API.
func registerType(c interp.Call) interp.Value {
	s, definition := sessionOf(c), c.ToHash(c.Args[0])
	attributes, ok := option(definition, "attributes").(*interp.Hash)
	if !ok || option(definition, "name") == nil {
		refuse(devError, "a resource type needs a name and a hash of attributes")
	}
	draft := s.newTypeClass(c.ToS(option(definition, "name")))
	class := s.types[draft.name]
	syncs := false
	for name, described := range attributes.All() {
		checkAPIAttribute(c, name, c.ToHash(described))
		behaviour := option(c.ToHash(described), "behaviour")
		if behaviour == nil {
			behaviour = option(c.ToHash(described), "behavior")
		}
		syncs = syncs || behaviour == nil || behaviour == interp.Symbol("init_only")
		namevar := behaviour == interp.Symbol("namevar")
		draft.attributes = append(draft.attributes, &attributeDraft{
			name: c.ToS(name), namevar: namevar, property: !namevar && behaviour != interp.Symbol("parameter"),
		})
	}
	for _, feature := range c.Splat(option(definition, "features")) {
		if c.ToS(feature) == "custom_insync" && !syncs {
			draft.attributes = append(draft.attributes, &attributeDraft{name: "rsapi_custom_insync_trigger", property: true})
		}
	}
	patterns := interp.NewArray()
	for _, entry := range c.Splat(option(definition, "title_patterns")) {
		re, groups := c.NewInstance(interp.RegexpClass, option(c.ToHash(entry), "pattern")), interp.NewArray()
		for _, name := range c.Splat(c.Send(re, "names")) {
			groups.Push(interp.NewArray(name))
		}
		patterns.Push(interp.NewArray(re, groups))
	}
	if keys := draft.names(isKey); patterns.Len() == 0 && len(keys) > 0 {
		whole := c.NewInstance(interp.RegexpClass, interp.NewString("(.*)"), c.Const(interp.RegexpClass, "MULTILINE"))
		patterns.Push(interp.NewArray(whole, interp.NewArray(symbols(keys[:1]))))
	}
	draft.patterns = patterns
	if s.agent != nil {
		s.declareAPI(draft, definition)
	}
	s.addProviderModule(draft.name)
	s.loadProviders(draft.name)
	return class
}

var (
	// reservedByAPI are the names that no release of the Resource API lets an attribute have.
	reservedByAPI = strings.Fields("title provider alias audit before loglevel noop notify require schedule stage subscribe tag")
	usualEnsure   = regexp.MustCompile(`\bpresent\b.*\babsent\b|\babsent\b.*\bpresent\b`)
)

func checkAPIAttribute(c interp.Call, key interp.Value, described *interp.Hash) {
	name, _ := key.(interp.Symbol)
	switch dataType := option(described, "type"); {
	case dataType == nil:
		refuse(devError, "the attribute %s has no type", c.ToS(key))
	case slices.Contains(reservedByAPI, string(name)):
		refuse(devError, "an attribute cannot be called %s", name)
	case name == "ensure" && !usualEnsure.MatchString(c.ToS(dataType)):
		c.Decline("an ensure of the Resource API whose type is not Enum[present, absent]")
	default:
		if _, err := syntax.Parse(c.ToS(dataType)); err != nil {
			refuse(devError, "the type of the attribute %s cannot be parsed: %s", name, c.ToS(dataType))
		}
	}
}

// addProviderModule makes the module in which the Resource API expects a type's provider.
func (s *session) addProviderModule(typeName string) {
	if name := apiClassName(typeName); !s.vm.HasOwnConst(providerClass, name) {
		s.vm.SetConst(providerClass, name, s.vm.NewModule())
	}
}

func apiClassName(typeName string) (name string) {
	for word := range strings.SplitSeq(typeName, "_") {
		name += constantName(word)
	}
	return name
}
