package doctor

// Empty classes and defined types, for a module that cannot be had.

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
)

// mayHollow reports whether stand-ins for modules are worth having. With most of the Puppetfile missing they are not.
func (d *doctor) mayHollow() bool {
	const few = 3
	skipped := 0
	for _, mend := range d.setup {
		if mend.Flag == "module" && mend.Value == "skip" {
			skipped++
		}
	}
	return skipped <= few || d.index.hasModule("stdlib") && !d.isHollow("stdlib")
}

func (d *doctor) hollowFolder() string {
	for _, folder := range slices.Backward(d.index.modulePath()) {
		if paths.Within(d.site.Options.Code, folder) {
			return d.index.shown(folder)
		}
	}
	return "modules"
}

func (d *doctor) isHollow(module string) bool {
	return slices.ContainsFunc(d.setup, func(m Mend) bool {
		return m.Flag == "stand-in-file" && strings.HasPrefix(m.Key, path.Join(d.hollowFolder(), module)+"/") && isManifest(m.Key)
	})
}

func (d *doctor) hollowMend(name string, isClass bool) Mend {
	module, _, _ := strings.Cut(strings.ToLower(name), "::")
	file, text := d.index.hollow(name, isClass)
	return Mend{Flag: "stand-in-file", Key: path.Join(d.hollowFolder(), module, file), Value: text}
}

// hollow writes a definition that takes all that the code gives it, has all that the code reads of it, and does nothing.
func (x *index) hollow(name string, isClass bool) (file, text string) {
	parameters, variables, declared := map[string]bool{}, map[string]bool{}, false
	take := func(attributes []*syntax.Attribute) {
		for _, attribute := range attributes {
			parameters[attribute.Name] = true
		}
	}
	isNamed := func(node syntax.Node) bool {
		written := literalText(node)
		if typeName, ok := node.(*syntax.TypeName); ok {
			written = typeName.Value
		}
		return strings.EqualFold(strings.TrimPrefix(written, "::"), name)
	}
	for _, manifest := range x.allManifests() {
		if !strings.Contains(strings.ToLower(x.text(manifest)), name) {
			continue
		}
		walk(x.tree(manifest), func(node syntax.Node) {
			switch node := node.(type) {
			case *syntax.Resource:
				for _, body := range node.Bodies {
					if isNamed(node.Type) && !isClass || isClass && literalText(node.Type) == "class" && isNamed(body.Title) {
						take(body.Attributes)
						declared = true
					}
				}
			case *syntax.ResourceDefaults:
				if isNamed(node.Type) {
					take(node.Attributes)
					declared = true
				}
			case *syntax.Collect:
				if isNamed(node.Type) {
					take(node.Attributes)
					declared = true
				}
			case *syntax.Call:
				declared = declared || len(node.Args) > 0 && isNamed(node.Args[0]) && strings.Contains(literalText(node.Func), "resource")
			case *syntax.Variable:
				if leaf, inside := strings.CutPrefix(strings.TrimPrefix(node.Name, "::"), name+"::"); inside && !strings.Contains(leaf, "::") {
					variables[leaf] = true
				}
			}
		})
	}
	_, inner, qualified := strings.Cut(name, "::")
	inner = strings.ReplaceAll(inner, "::", "/")
	switch {
	case !isClass && !declared && qualified:
		words := strings.Split(name, "::")
		for i, word := range words {
			words[i] = strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
		}
		return "types/" + inner + ".pp", "type " + strings.Join(words, "::") + " = Any\n"
	case !qualified:
		inner = "init"
	}
	text = "define " + name + " (\n"
	if isClass {
		text = "class " + name + " (\n"
	}
	maps.Copy(parameters, variables)
	for _, parameter := range slices.Sorted(maps.Keys(parameters)) {
		switch {
		case parameter == "*" || parameter == "name" || parameter == "title" || restype.IsMetaparameter(parameter):
		case variables[parameter]:
			text += fmt.Sprintf("  $%s = '%s',\n", parameter, types.ExampleTexts(name + "::" + parameter)[0])
		default:
			text += fmt.Sprintf("  $%s = undef,\n", parameter)
		}
	}
	return "manifests/" + inner + ".pp", text + ") {\n}\n"
}

var (
	hollowName = regexp.MustCompile(`^(?:class|define) ([\w:]+) \(\n`)
	plainName  = regexp.MustCompile(`^[a-z_]\w*$`)
	plainRef   = regexp.MustCompile(`^([\w:]+)\[([\w:./@ -]+)\]$`)
)

// hollowRemedies give an empty definition what the code turns out to need of it: a
// parameter that it passes in a hash, or a resource that is named after the module.
func (d *doctor) hollowRemedies(failure *diag.Error) (trials []*trial) {
	for _, mend := range d.setup {
		head := hollowName.FindStringSubmatch(mend.Value)
		if mend.Flag != "stand-in-file" || head == nil {
			continue
		}
		module, _, _ := strings.Cut(head[1], "::")
		parameter, isOwn := strings.CutPrefix(failure.Subject, head[1]+"::")
		var more []Mend
		ref := plainRef.FindStringSubmatch(failure.Subject)
		switch {
		case failure.Code == diag.UnknownParameter && isOwn && plainName.MatchString(parameter):
			mend.Value = head[0] + "  $" + parameter + " = undef,\n" + mend.Value[len(head[0]):]
		case failure.Code == diag.UnknownResource && ref != nil && strings.Contains(letters(failure.Subject), letters(module)):
			declaration := fmt.Sprintf("unless defined(%s['%s']) { %s { '%[2]s': } }", ref[1], ref[2], strings.ToLower(ref[1]))
			if class := strings.ToLower(ref[2]); ref[1] == "Class" {
				if !strings.HasPrefix(class, module+"::") {
					continue
				}
				declaration = "include " + class
				if inner := d.hollowMend(class, true); !d.index.exists(path.Join(d.site.Options.Code, inner.Key)) {
					more = []Mend{inner}
				}
			}
			if strings.Contains(mend.Value, declaration) {
				continue
			}
			mend.Value = strings.TrimSuffix(mend.Value, "}\n") + "  " + declaration + "\n}\n"
		default:
			continue
		}
		o := obstacleOf(Module, failure.Subject, failure, append(more, mend)...)
		o.Advice = "the stand-in for " + head[1] + " needs this too"
		trials = append(trials, wideTrial(o))
	}
	return trials
}

func letters(name string) string {
	return strings.Join(word.FindAllString(strings.ToLower(name), -1), "")
}
