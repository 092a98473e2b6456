package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

// Puppet loads a type's providers with it, though only the agent uses them. A compile sees whether they
// load, and what they add to the type. So their classes are made, and a compile never runs their methods.

var (
	providerClass   = interp.DefineClass(puppetModule, "Provider", interp.ObjectClass).Include(utilModule)
	parsedFileClass = interp.DefineClass(providerClass, "ParsedFile", providerClass)
	packageClass    = interp.DefineClass(providerClass, "Package", providerClass)
	// ownProviderClass stands between providerClass and Puppet's own providers, whose methods we do not know.
	ownProviderClass = interp.DefineClass(providerClass, "OfPuppet", providerClass)
)

// bundledProviders are those of the types of the agent's packages, and one of Puppet's that is not named as its file is.
var bundledProviders = map[string]string{
	"augeas": "augeas", "cron": "crontab", "host": "parsed", "mount": "parsed", "scheduled_task": "taskscheduler_api2 win32_taskscheduler",
	"selboolean": "getsetsebool", "selmodule": "semodule", "ssh_authorized_key": "parsed", "sshkey": "parsed", "yumrepo": "inifile",
	"zfs": "zfs", "zone": "solaris", "zpool": "zpool", "user": "hpuxuseradd",
}

// providerFiles lists the modules' providers of a type by their path under lib/, in the autoloader's order.
func (s *session) providerFiles(typeName string) (relative []string) {
	files, folder := s.compile.Files(), "puppet/provider/"+typeName
	for _, library := range s.librariesWith(folder) {
		entries, _ := files.List(library + "/" + folder)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name, ".rb") && entry.Name[0] != '.' {
				relative = append(relative, folder+"/"+entry.Name)
			}
		}
	}
	return relative
}

func (s *session) loadProviders(typeName string) {
	for _, file := range s.providerFiles(typeName) {
		if s.Find(file) == "" {
			refuse(puppetError, "cannot load the provider %s, which is no file", file)
		}
		s.autoload(file)
	}
}

func ownProviders(typeName string) []string {
	return slices.Concat(puppetFilesIn("puppet/provider/"+typeName), strings.Fields(bundledProviders[typeName]))
}

// addOwnProviders gives one of Puppet's types the providers that Puppet has for it.
func (s *session) addOwnProviders(class *interp.Class, draft *typeDraft) {
	for _, name := range ownProviders(draft.name) {
		parent := ownProviderClass
		if draft.name == "package" {
			parent = packageClass
		} else if name == "parsed" || name == "crontab" {
			parent = parsedFileClass
		}
		draft.setProvider(name, s.newProvider(class, name, parent))
	}
}

func (s *session) newProvider(resourceType *interp.Class, name string, parent interp.Value) *interp.Class {
	class := s.vm.Subclass(parent)
	s.vm.SetIvar(class, "@name", interp.Symbol(name))
	s.vm.SetIvar(class, "@resource_type", resourceType)
	s.vm.SetConst(resourceType, "Provider"+constantName(name), class)
	return class
}

func (d *typeDraft) setProvider(name string, class *interp.Class) {
	if d.providers == nil {
		d.providers = interp.NewHash(0)
	}
	d.providers.Set(interp.Symbol(name), class)
}

// provider is Puppet::Type.provider(name).
func (s *session) provider(draft *typeDraft, name string) interp.Value {
	if option(draft.providers, name) == nil {
		s.autoload("puppet/provider/" + draft.name + "/" + name + ".rb")
	}
	return option(draft.providers, name)
}

// provide makes a provider's class in the steps of Puppet's util/classgen.rb.
func provide(c interp.Call) interp.Value {
	s, draft, name := sessionOf(c), drafting(c), strings.ToLower(c.ToName(c.Args[0]))
	options := interp.NewHash(0)
	if len(c.Args) > 1 {
		options = c.ToHash(c.Args[1])
	}
	parent := option(options, "parent")
	if _, isClass := parent.(*interp.Class); parent == nil {
		parent = providerClass
	} else if !isClass {
		parentName := c.ToName(parent)
		if parent = s.provider(draft, parentName); parent == nil {
			interp.Raise(devError, "Could not find parent provider %s of %s", parentName, name)
		}
	}
	providify(c)
	class := s.newProvider(c.Self.(*interp.Class), name, parent)
	offer := func(method string, args ...interp.Value) {
		if c.MethodOf(class, method) != nil {
			c.Send(class, method, args...)
		}
	}
	for _, name := range draft.features {
		defineAgentMethods(c.VM, class, name+"?")
	}
	offer("initvars")
	for key, given := range options.All() {
		if key != interp.Symbol("parent") {
			offer(c.ToS(key)+"=", given)
		}
	}
	if option(options, "resource_type") == nil {
		offer("resource_type=", c.Self)
	}
	offer("preinit")
	if c.Block != nil {
		c.ClassExec(class, c.Block, class)
	}
	offer("postinit")
	s.agent.noteProvider(class)
	draft.setProvider(name, class)
	return class
}

func providify(c interp.Call) interp.Value {
	if draft := drafting(c); !draft.has("provider") {
		newAttribute(interp.Call{VM: c.VM, Self: c.Self}, "provider", parameterClass, nil)
	}
	return nil
}

func init() {
	resourceTypeClass.DefSingleton("provide", 1, 2, provide)
	resourceTypeClass.DefSingleton("feature", 2, 3, func(c interp.Call) interp.Value {
		draft := drafting(c)
		draft.features = append(draft.features, c.ToName(c.Args[0]))
		draft.rules.noteFeature(c)
		return nil
	})
	resourceTypeClass.DefSingleton("providify", 0, 0, providify)
	resourceTypeClass.DefSingleton("provider", 1, 1, func(c interp.Call) interp.Value {
		return sessionOf(c).provider(drafting(c), c.ToName(c.Args[0]))
	})
	resourceTypeClass.DefSingleton("providers", 0, 0, func(c interp.Call) interp.Value {
		if providers := drafting(c).providers; providers != nil {
			return c.Send(providers, "keys")
		}
		return interp.NewArray()
	})
	defineProviderDeclarations()
	defineProviderParents()
}

// defineAgentMethod gives a class a method that can be aliased, hidden and asked for, but not run.
func defineAgentMethod(vm *interp.VM, class *interp.Class, name string) {
	vm.DefineMethod(class, name, 0, interp.Many, func(c interp.Call) interp.Value {
		panic(c.Declined("running a provider's %s", name))
	})
}

// defineAgentMethods gives both a class and its instances such a method, unless they have one.
func defineAgentMethods(vm *interp.VM, class *interp.Class, name string) {
	for _, owner := range []*interp.Class{vm.SingletonClass(class), class} {
		if vm.InstanceMethod(owner, name) == nil {
			defineAgentMethod(vm, owner, name)
		}
	}
}

func defineProviderDeclarations() {
	ignoreDeclarations(providerClass, "desc doc= defaultfor notdefaultfor")
	providerClass.DefSingleton("confine", 1, 1, func(c interp.Call) interp.Value {
		if !c.RespondTo(c.Args[0], "include?") || !c.RespondTo(c.Args[0], "each") {
			refuse(interp.NoMethodError, "confine takes a hash")
		}
		return nil
	})
	providerClass.DefSingletonAttributes("name resource_type source")
	providerClass.DefSingleton("command", 1, 1, which)
	providerClass.DefSingleton("initvars", 0, 0, func(c interp.Call) interp.Value {
		c.SetIvar(c.Self, "@defaults", interp.NewArray())
		c.SetIvar(c.Self, "@notdefaults", interp.NewArray())
		c.SetIvar(c.Self, "@commands", interp.NewHash(0))
		return nil
	})
	addCommand := func(c interp.Call, name interp.Value) {
		defineAgentMethods(c.VM, c.Self.(*interp.Class), c.ToName(name))
	}
	providerClass.DefSingleton("has_command", 2, 2, func(c interp.Call) interp.Value {
		addCommand(c, c.Args[0])
		return nil
	})
	providerClass.DefSingleton("commands optional_commands", 1, 1, func(c interp.Call) interp.Value {
		for name := range c.ToHash(c.Args[0]).All() {
			addCommand(c, name)
		}
		return c.Args[0]
	})
	providerClass.DefSingleton("mk_resource_methods", 0, 0, func(c interp.Call) interp.Value {
		draft, ok := classData[*typeDraft](c.Send(c.Self, "resource_type"))
		if !ok {
			return c.Unsupported()
		}
		for _, name := range draft.attributeNames() {
			if name != "name" {
				defineAgentMethod(c.VM, c.Self.(*interp.Class), name)
				defineAgentMethod(c.VM, c.Self.(*interp.Class), name+"=")
			}
		}
		return nil
	})
}

// loadedWith is for a class that Puppet loads only with some of its types. Unless
// the code sees to that, the class is there or not by what the server has compiled so far.
func loadedWith(name, types string) func(*interp.VM) bool {
	return func(vm *interp.VM) bool {
		vm.Entangle()
		s := vm.Embedder.(*session)
		if s.agent == nil && !s.ownProviders && !slices.ContainsFunc(strings.Fields(types), func(name string) bool { return s.types[name] != nil }) {
			vm.Decline("using Puppet::Provider::%s without requiring its file", name)
		}
		return true
	}
}

// defineProviderParents makes the classes of Puppet's that providers build on.
func defineProviderParents() {
	interp.DefineClass(providerClass, "Exec", providerClass)
	interp.DefineClass(packageClass, "Targetable", packageClass)
	nameService := interp.DefineClass(providerClass, "NameService", providerClass)
	interp.DefineClass(nameService, "ObjectAdd", nameService)
	ignoreDeclarations(nameService, "options verify")

	for name, types := range map[string]string{"Exec": "exec", "NameService": "user group", "ParsedFile": "cron host mount ssh_authorized_key sshkey"} {
		providerClass.ConstOnlyIf(name, loadedWith(name, types))
	}
	packageClass.ConstOnlyIf("Targetable", loadedWith("Package::Targetable", "package"))

	record := interp.DefineClass(interp.DefineModule(utilModule, "FileParsing"), "FileRecord", interp.ObjectClass)
	parsedFileClass.DefSingletonAttributes("default_target target line_separator trailing_separator raise_prefetch_errors")
	ignoreDeclarations(parsedFileClass, "filetype=")
	parsedFileClass.DefSingleton("text_line record_line", 1, 2, func(c interp.Call) interp.Value { return c.NewObject(record, nil) })

	fileType := interp.DefineClass(utilModule, "FileType", interp.ObjectClass)
	fileType.DefSingleton("newfiletype", 1, 1, func(c interp.Call) interp.Value {
		known, _ := c.Ivar(c.Self, "@filetypes")
		if known == nil {
			known = interp.NewHash(0)
			c.SetIvar(c.Self, "@filetypes", known)
		}
		class := c.Subclass(c.Self)
		c.ToHash(known).Set(c.Args[0], class)
		c.SetConst(c.Self.(*interp.Class), "FileType"+constantName(c.ToName(c.Args[0])), class)
		c.ClassExec(class, c.Block, class)
		return class
	})
	fileType.DefPrivate("initialize", 1, 2, constant(nil))
	fileType.DefSingleton("filetype", 1, 1, func(c interp.Call) interp.Value { return c.Subclass(c.Self) })

	ini := interp.DefineModule(utilModule, "IniConfig")
	for name := range strings.FieldsSeq("Section PhysicalFile FileCollection") {
		interp.DefineClass(ini, name, interp.ObjectClass)
	}
	// On other systems than Windows these are empty.
	windows := interp.DefineModule(utilModule, "Windows")
	for name := range strings.FieldsSeq("ADSI File Registry SID") {
		interp.DefineModule(windows, name)
	}

	interp.DefineClass(resourceAPIModule, "SimpleProvider", interp.ObjectClass)
	puppetModule.ConstOnlyIf("ResourceApi", func(vm *interp.VM) bool { // it is there once any type has required it
		vm.Entangle()
		if s := vm.Embedder.(*session); s.agent == nil && !s.hasResourceAPI {
			vm.Decline("using Puppet::ResourceApi without requiring its file")
		}
		return true
	})
}
