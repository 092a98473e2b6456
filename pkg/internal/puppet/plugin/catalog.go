package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

var (
	// referenceClass holds a plain *value.Ref, and its subclass a function.Resource.
	referenceClass  = interp.DefineClass(puppetModule, "Resource", interp.ObjectClass).Driven()
	resourceClass   = interp.DefineClass(parserModule, "Resource", referenceClass).Driven()
	definitionClass = interp.DefineClass(referenceClass, "Type", interp.ObjectClass).Driven()

	catalogObject     = singleton(referenceClass, "Catalog")
	compilerObject    = singleton(parserModule, "Compiler")
	nodeObject        = singleton(puppetModule, "Node")
	environmentObject = singleton(interp.ClassOf(nodeObject), "Environment")
	nodeFactsObject   = singleton(interp.ClassOf(nodeObject), "Facts")
)

func resourceOf(v interp.Value) (function.Resource, bool) { return interp.DataOf[function.Resource](v) }

func reference(r function.Resource) string { return r.TypeName() + "[" + r.Title() + "]" }

func (s *session) resourceObject(r function.Resource) interp.Value {
	if r == nil {
		return nil
	}
	return s.vm.NewObject(resourceClass, r)
}

// typeAndTitle reads ("Type[title]") or (type, title).
func typeAndTitle(c interp.Call) (typeName, title string) {
	typeName, title = c.ToS(c.Args[0]), c.ToS(c.Arg(1))
	if c.Args[0] == nil && c.Arg(1) != nil && !strings.HasSuffix(title, "]") {
		typeName = "Class"
	} else if c.Arg(1) == nil || c.Args[0] == nil {
		whole := typeName + title
		var found bool
		typeName, title, found = strings.Cut(whole, "[")
		if !found || typeName == "" || strings.Contains(typeName, "]") || len(title) < 2 || !strings.HasSuffix(title, "]") {
			refuse(interp.ArgumentError, "'%s' is not a resource reference such as File[/etc/motd]", whole)
		}
		title = title[:len(title)-1]
	}
	if typeName = value.Capitalize(strings.TrimPrefix(typeName, "::")); typeName == "Class" {
		title = value.ClassTitle(strings.TrimPrefix(title, "::"))
	}
	return typeName, title
}

func findResource(c interp.Call) interp.Value {
	s := sessionForReading(c)
	typeName, title := typeAndTitle(c)
	if strings.Contains(typeName, "[") {
		c.Entangle()
	} else if c.Isolated() {
		s.consult(readResource, typeName+"["+title)
	}
	var found function.Resource
	s.inPuppetNoted(func() { found = s.compile.Resource(typeName, title) })
	return s.resourceObject(found)
}

func init() {
	defineReferences()
	defineResources()
	defineCompile()

	// A definition is that of a scope.
	definitionClass.Def("name", 0, 0, func(c interp.Call) interp.Value {
		switch r := self[function.Scope](c).Resource(); {
		case reference(r) == "Class[main]":
			return interp.NewString("")
		case r.TypeName() == "Class" || r.TypeName() == "Node":
			return interp.NewString(strings.ToLower(r.Title()))
		default:
			return interp.NewString(strings.ToLower(r.TypeName()))
		}
	})
	definitionClass.Def("type", 0, 0, func(c interp.Call) interp.Value {
		switch self[function.Scope](c).Resource().TypeName() {
		case "Class":
			return interp.Symbol("hostclass")
		case "Node":
			return interp.Symbol("node")
		}
		return interp.Symbol("definition")
	})
	definitionClass.Def("module_name", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(self[function.Scope](c).ModuleName()) })

	support := interp.DefineModule(interp.DefineModule(popsModule, "Evaluator"), "Runtime3ResourceSupport")
	support.DefSingleton("find_resource_type find_resource_type_or_class", 2, 2, findTypeByName)
}

// knownTypeClass is what Puppet finds for a type's name. Modules hand it back to findresource.
var knownTypeClass = interp.DefineClass(referenceClass, "KnownType", interp.ObjectClass)

func findTypeByName(c interp.Call) interp.Value {
	s, name := sessionForReading(c), c.ToS(c.Args[1])
	s.consult(readType, name)
	var found value.Type
	s.inPuppetNoted(func() { found = s.compile.Type(name) })
	if _, isResource := found.(*value.Ref); !isResource {
		if s.callFunction(s.compile.TopScope(), "defined", []interp.Value{interp.NewString(name)}, nil) == interp.False {
			return nil
		}
		c.Decline("%s for a name that is not a resource type's", c.Name())
	}
	return c.NewObject(knownTypeClass, name)
}

func defineReferences() {
	knownTypeClass.Def("to_s", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(selfForReading[string](c)) })
	referenceClass.DefSingleton("type_and_title", 2, 2, func(c interp.Call) interp.Value {
		typeName, title := typeAndTitle(c)
		return interp.NewStrings([]string{typeName, title})
	})
	referenceClass.DefSingleton("new", 1, 2, func(c interp.Call) interp.Value {
		if c.Self != referenceClass {
			return c.Unsupported()
		}
		return c.NewObject(referenceClass, value.NewRef(typeAndTitle(c)).AsPlain())
	})
	ref := func(c interp.Call) *value.Ref {
		if r, ok := resourceOf(c.Self); ok {
			return &value.Ref{Type: r.TypeName(), Title: r.Title(), HasTitle: true, Plain: true}
		}
		return selfForReading[*value.Ref](c)
	}
	referenceClass.Def("type", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(ref(c).Type) })
	referenceClass.Def("title", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(ref(c).Title) })
	referenceClass.Def("name", 0, 0, func(c interp.Call) interp.Value {
		if r, ok := resourceOf(c.Self); ok {
			c.Entangle()
			if name := attributeOf(r, "name"); !value.IsUndef(name) {
				return sessionOf(c).toRuby(name)
			}
			return interp.NewString(r.Title())
		}
		return interp.NewString(ref(c).Type + "/" + ref(c).Title)
	})
	referenceClass.Def("to_s ref", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(ref(c).String()) })
	referenceClass.Def("inspect", 0, 0, func(c interp.Call) interp.Value {
		return interp.NewString(self[*value.Ref](c).String() + `{:name=>` + c.Inspect(interp.NewString(ref(c).Title)) + "}")
	})
	referenceClass.Def("class?", 0, 0, func(c interp.Call) interp.Value { return interp.Bool(ref(c).IsClass()) })
	referenceClass.Def("==", 1, 1, func(c interp.Call) interp.Value {
		return interp.Bool(interp.IsA(c.Args[0], referenceClass) && c.ToS(c.Args[0]) == ref(c).String())
	})
}

func defineResources() {
	define := func(names string, least, most int, body func(c interp.Call, s *session, r function.Resource) interp.Value) {
		resourceClass.Def(names, least, most, func(c interp.Call) interp.Value { return body(c, sessionOf(c), self[function.Resource](c)) })
	}
	parameter := func(c interp.Call) string { return c.ToName(c.Args[0]) }
	resourceClass.Def("[]", 1, 1, func(c interp.Call) interp.Value {
		s, r, name := sessionForReading(c), selfForReading[function.Resource](c), parameter(c)
		s.consultAttribute(r, name)
		return s.toRuby(attributeOf(r, name))
	})
	define("[]= set_parameter", 2, 2, func(c interp.Call, s *session, r function.Resource) interp.Value {
		name, v := parameter(c), s.toPuppet(c.Args[1])
		s.inPuppet(func() { r.SetParam(name, v) })
		return c.Args[1]
	})
	define("include? has_key?", 1, 1, func(c interp.Call, _ *session, r function.Resource) interp.Value {
		return interp.Bool(r.Param(parameter(c)) != nil)
	})
	define("to_hash", 0, 0, func(_ interp.Call, s *session, r function.Resource) interp.Value {
		hash := interp.NewHash(0)
		hash.Set(interp.Symbol(s.titleAttribute(r)), interp.NewString(r.Title()))
		for _, entry := range r.Params().Entries() {
			if !value.IsUndef(entry.Value) {
				hash.Set(interp.Symbol(stringOf(entry.Key)), s.toRuby(entry.Value))
			}
		}
		return hash
	})
	define("virtual? virtual", 0, 0, func(_ interp.Call, _ *session, r function.Resource) interp.Value { return interp.Bool(r.Virtual()) })
	define("exported? exported", 0, 0, func(_ interp.Call, _ *session, r function.Resource) interp.Value { return interp.Bool(r.Exported()) })
	define("file", 0, 0, func(_ interp.Call, _ *session, r function.Resource) interp.Value { return stringOrNil(r.Pos().File) })
	define("line", 0, 0, func(_ interp.Call, _ *session, r function.Resource) interp.Value {
		if r.Pos().Line == 0 {
			return nil
		}
		return interp.Int(r.Pos().Line)
	})
	define("tags", 0, 0, func(_ interp.Call, _ *session, r function.Resource) interp.Value { return interp.NewStrings(r.Tags()) })
	define("tagged?", 0, interp.Many, func(c interp.Call, _ *session, r function.Resource) interp.Value { return tagged(c, r.Tags()) })
	define("tag", 0, interp.Many, func(c interp.Call, s *session, r function.Resource) interp.Value {
		for _, tag := range value.Flatten(s.allToPuppet(c.Args)) {
			s.inPuppet(func() { r.AddTag(value.Text(tag)) })
		}
		return nil
	})
}

// attributeOf reads an attribute as Ruby does, where name does not stand for the namevar.
func attributeOf(r function.Resource, name string) value.Value {
	switch name {
	case "title":
		return value.String(r.Title())
	case "name":
		return r.Params().Field(name)
	}
	return r.Param(name)
}

// titleAttribute returns the one attribute that takes a resource's title.
func (s *session) titleAttribute(r function.Resource) string {
	name := strings.ToLower(r.TypeName())
	t := s.LoadType(s.compile, name, s.typeFile(name))
	switch {
	case t == nil || name == "package":
		return "name"
	case name == "file" && !strings.HasSuffix(r.Title(), "/"), t.TitlePatterns == nil && len(t.Namevars) == 1:
		return t.Namevars[0]
	}
	panic(s.vm.Declined("to_hash on a resource with title patterns"))
}

// resourceList is the compiler's own list, which we cannot let Ruby change.
type resourceList struct{ *interp.Array }

func (resourceList) WillChange(interp.Value) {
	panic(diag.Decline("Ruby: changing the compiler's list of resources"))
}

func tagged(c interp.Call, tags []string) interp.Value {
	return interp.Bool(slices.ContainsFunc(value.Flatten(sessionOf(c).allToPuppet(c.Args)), func(tag value.Value) bool {
		return slices.Contains(tags, rubyfmt.Downcase(value.Text(tag)))
	}))
}

func defineCompile() {
	reader := func(object *interp.Object, names string, read func(s *session) interp.Value) {
		interp.ClassOf(object).Def(names, 0, 0, func(c interp.Call) interp.Value { return read(sessionOf(c)) })
	}
	nodeName := func(s *session) interp.Value { return interp.NewString(s.compile.NodeName()) }
	environmentName := func(s *session) interp.Value { return interp.NewString(s.settings.Environment) }
	resources := func(s *session) interp.Value {
		all := interp.NewArray()
		for r := range s.compile.Resources() {
			all.Push(s.resourceObject(r))
		}
		return all
	}
	catalog, compiler, node := interp.ClassOf(catalogObject), interp.ClassOf(compilerObject), interp.ClassOf(nodeObject)

	catalog.Def("resource", 1, 2, findResource)
	catalog.Def("tagged?", 0, interp.Many, func(c interp.Call) interp.Value { return tagged(c, sessionOf(c).compile.Tags()) })
	reader(catalogObject, "resources", resources)
	reader(catalogObject, "name", nodeName)
	reader(catalogObject, "environment", environmentName)
	reader(catalogObject, "classes", func(s *session) interp.Value { return interp.NewStrings(s.compile.Classes()) })
	reader(catalogObject, "tags", func(s *session) interp.Value { return interp.NewStrings(s.compile.Tags()) })

	compiler.Def("findresource", 1, 2, findResource)
	compiler.Def("catalog", 0, 0, constant(catalogObject))
	compiler.Def("node", 0, 0, constant(nodeObject))
	compiler.Def("environment", 0, 0, constant(environmentObject))
	reader(compilerObject, "resources", func(s *session) interp.Value {
		return interp.NewForeignArray(resourceList{resources(s).(*interp.Array)})
	})
	loaders := singleton(popsModule, "Loaders")
	compiler.Def("loaders", 0, 0, constant(loaders))
	interp.ClassOf(loaders).Def("private_environment_loader public_environment_loader", 0, 0, constant(loaderObject))
	reader(compilerObject, "topscope", func(s *session) interp.Value { return s.scopeObject(s.compile.TopScope()) })

	node.Def("environment", 0, 0, constant(environmentObject))
	node.Def("facts", 0, 0, constant(nodeFactsObject))
	reader(nodeObject, "name", nodeName)
	reader(nodeFactsObject, "values", func(s *session) interp.Value { return s.toRuby(s.compile.TopScope().Lookup("facts")) })

	reader(environmentObject, "to_s", environmentName)
	reader(environmentObject, "name to_sym", func(s *session) interp.Value { return interp.Symbol(s.settings.Environment) })
	reader(environmentObject, "modulepath full_modulepath", func(s *session) interp.Value { return interp.NewStrings(s.settings.ModulePath) })
	reader(environmentObject, "modules", func(s *session) interp.Value {
		all := interp.NewArray()
		for _, module := range s.compile.Modules() {
			all.Push(s.vm.NewObject(moduleClass, module))
		}
		return all
	})
	interp.ClassOf(environmentObject).Def("module", 1, 1, func(c interp.Call) interp.Value { return sessionOf(c).moduleObject(c.ToS(c.Args[0])) })
}
