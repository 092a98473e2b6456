package stdlib

import (
	"errors"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
	"troupe/pkg/internal/timefmt"
	"troupe/pkg/internal/yaml"
)

var (
	psychModule    = module("Psych")
	psychException = interp.DefineClass(psychModule, "Exception", interp.RuntimeError)
	psychSyntax    = interp.DefineClass(psychModule, "SyntaxError", psychException)
)

// splitYAMLRegexp reads /source/letters.
func splitYAMLRegexp(text string) (source, letters string, ok bool) {
	end := strings.LastIndexByte(text, '/')
	if end < 1 || text[0] != '/' {
		return "", "", false
	}
	letters = strings.TrimSuffix(text[end+1:], "\n")
	return text[1:end], letters, strings.Trim(letters, "ixm") == ""
}

// yamlLoader turns documents into Ruby values.
type yamlLoader struct {
	vm                *interp.VM
	symbolize, freeze bool
	anchored          map[*yaml.Value]value
}

func (l *yamlLoader) convert(node *yaml.Value) value {
	if node.Anchored {
		if known, ok := l.anchored[node]; ok {
			return known
		}
	}
	l.vm.Budget.Tick()
	result := l.build(node)
	if l.freeze {
		interp.Freeze(result)
	}
	if node.Anchored {
		l.anchored[node] = result
	}
	return result
}

func (l *yamlLoader) build(node *yaml.Value) value {
	switch node.Kind {
	case yaml.Null:
		return nil
	case yaml.Bool:
		return interp.Bool(node.Bool)
	case yaml.Int:
		return interp.Int(node.Int)
	case yaml.BigInt:
		return interp.NewInteger(node.Big)
	case yaml.Float:
		return interp.Float(node.Float)
	case yaml.String:
		return str(node.Text)
	case yaml.Binary:
		return binary(node.Text)
	case yaml.Symbol:
		return interp.Symbol(node.Text)
	case yaml.Date:
		return newDate(l.vm, *node.Time)
	case yaml.Time:
		if node.Time.Location() == timefmt.Local {
			return newTime(l.vm, node.Time.In(localZone(l.vm)))
		}
		return newTime(l.vm, *node.Time)
	case yaml.Seq:
		items := make([]value, len(node.Items))
		for i, item := range node.Items {
			items[i] = l.convert(item)
		}
		return interp.NewArray(items...)
	case yaml.Map:
		hash := interp.NewHash(len(node.Pairs))
		for _, pair := range node.Pairs {
			key := l.convert(pair.Key)
			if name, ok := key.(*interp.String); ok && l.symbolize {
				key = interp.Symbol(name.Text())
			} else if ok && !pair.Key.Anchored {
				interp.Freeze(name) // spares the hash a copy
			}
			hash.Set(key, l.convert(pair.Value))
		}
		return hash
	}
	if source, letters, ok := splitYAMLRegexp(node.Text); ok && node.Class == "Regexp" {
		var options interp.Int
		for _, letter := range letters {
			options |= 1 << strings.IndexRune("ixm", letter)
		}
		return l.vm.NewInstance(interp.RegexpClass, str(source), options)
	}
	panic(l.vm.Declined("loading a %s from YAML", node.Class))
}

func raiseYAML(vm *interp.VM, err error) {
	if err == nil {
		return
	}
	refusal, ok := errors.AsType[*yaml.Error](err)
	if !ok {
		unplaced := *diag.From(diag.Internal, err)
		unplaced.Pos = diag.Pos{} // a place in the document would be taken for one in the Ruby file
		panic(&unplaced)
	}
	class := vm.Const(interp.ObjectClass, refusal.Class).(*interp.Class)
	if cause := refusal.Cause; class == psychSyntax {
		panic(interp.Paraphrase(class, "(<unknown>): %s at line %d column %d", cause.Message, cause.Pos.Line, cause.Pos.Column))
	}
	interp.Raise(class, "%s", refusal.Cause.Message)
}

// loadYAML serves load, safe_load and unsafe_load, and the same with _file.
func loadYAML(c call) value {
	method, fromFile := strings.CutSuffix(c.Name(), "_file")
	options := c.Options("permitted_classes", "permitted_symbols", "aliases", "filename", "fallback", "symbolize_names", "freeze")
	arity(c, 1, 1)
	var text string
	if fromFile {
		text = strings.TrimPrefix(readFile(c.VM, pathOf(c.VM, c.Args[0])), "\ufeff")
	} else {
		text = c.ToStr(textOrRead(c.VM, c.Args[0])).Text()
	}
	var limits yaml.Options
	if method != "unsafe_load" {
		limits = yamlLimits(c, options, method == "load")
	}
	c.Budget.String(len(text))
	root, err := parseYAML(c.VM, text, limits)
	raiseYAML(c.VM, err)
	if root != nil {
		return newYAMLLoader(c.VM, options).convert(root)
	}
	if fallback, given := options["fallback"]; given || method != "unsafe_load" {
		return fallback
	}
	return interp.False
}

// sharedYAML is a document that all compiles may load, with what it needs leave for.
type sharedYAML struct {
	root    *yaml.Value
	classes []string
	aliases bool
}

// minSharedYAML keeps out the scraps that code makes for one node.
const minSharedYAML = 512

var yamlDocuments = source.NewParser(12, func(text string) (document sharedYAML, err error) {
	anything := yaml.Options{NoAliases: true, Permit: func(class string) bool {
		if !slices.Contains(document.classes, class) {
			document.classes = append(document.classes, class)
		}
		return true
	}}
	if document.root, err = yaml.Parse([]byte(text), anything); err != nil {
		anything.NoAliases, document.aliases = false, true
		document.root, err = yaml.Parse([]byte(text), anything)
	}
	return document, err
})

// parseYAML leaves a document that fails, or that the limits refuse, to a parse of its own, for the error.
func parseYAML(vm *interp.VM, text string, limits yaml.Options) (root *yaml.Value, err error) {
	if world, ok := vm.Embedder.(World); ok && len(text) >= minSharedYAML {
		shared, err := yamlDocuments.ParseText(world.Files(), text)
		refused := func(class string) bool { return limits.Permit != nil && !limits.Permit(class) }
		if err == nil && (!shared.aliases || !limits.NoAliases) && !slices.ContainsFunc(shared.classes, refused) {
			return shared.root, nil
		}
	}
	vm.Budget.Parsing(len(text), func() { root, err = yaml.Parse([]byte(text), limits) })
	return root, err
}

func newYAMLLoader(vm *interp.VM, options map[string]value) *yamlLoader {
	return &yamlLoader{vm, interp.Truthy(options["symbolize_names"]), interp.Truthy(options["freeze"]), map[*yaml.Value]value{}}
}

func yamlLimits(c call, options map[string]value, symbolsByDefault bool) yaml.Options {
	if len(c.Splat(options["permitted_symbols"])) > 0 {
		c.Unsupported()
	}
	var permitted []string
	if classes, given := options["permitted_classes"]; given {
		each(c.VM, classes, func(class value) { permitted = append(permitted, c.ToS(class)) })
	} else if symbolsByDefault {
		permitted = []string{"Symbol"}
	}
	return yaml.Options{
		Permit:    func(class string) bool { return slices.Contains(permitted, class) },
		NoAliases: !interp.Truthy(options["aliases"]),
	}
}

func init() {
	interp.DefineClass(psychModule, "BadAlias", psychException)
	interp.DefineClass(psychModule, "DisallowedClass", psychException)
	interp.ObjectClass.DefConst("YAML", psychModule)
	psychModule.DefConst("VERSION", str("4.0.3"))
	psychModule.DefSingleton("load safe_load unsafe_load load_file safe_load_file unsafe_load_file", 1, many, loadYAML)
	psychModule.DefSingleton("load_stream", 1, 2, func(c call) value {
		options := c.Options("filename", "symbolize_names", "freeze")
		arity(c, 1, 1)
		if c.Block != nil {
			return c.Unsupported()
		}
		roots, err := yaml.ParseAll([]byte(c.ToStr(textOrRead(c.VM, c.Args[0])).Text()), yaml.Options{})
		raiseYAML(c.VM, err)
		return newYAMLLoader(c.VM, options).convert(&yaml.Value{Kind: yaml.Seq, Items: roots})
	})
}
