package doctor

// Modules that the module path lacks: where the repository has them, and empty ones where it has not.

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
)

// absentModule returns the module that would hold what a failure does not know, if that is not on the path; or "".
func (d *doctor) absentModule(failure *diag.Error) string {
	module, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(failure.Subject, "::")), "::")
	known := []diag.Code{diag.UnknownClass, diag.UnknownType, diag.UnknownFunction}
	if !slices.Contains(known, failure.Code) || module == "" || d.index.hasModule(module) && !d.isHollow(module) {
		return ""
	}
	return module
}

// strayFolders lists the folders of the code that hold modules and are not on the module path.
func (x *index) strayFolders() []string {
	return slices.DeleteFunc(x.nearFolders(), func(folder string) bool {
		return slices.Contains(x.modulePath(), folder) || x.isModule(folder) || !slices.ContainsFunc(x.folders(folder), x.isModule)
	})
}

// findModulePath drops a pattern that leads out of the code, as what it would find is the server's alone.
func (d *doctor) findModulePath() {
	x := d.index
	conf := path.Join(x.Options.Code, "environment.conf")
	found := modulePathLine.FindStringSubmatch(x.text(conf))
	if _, set := x.Options.Settings["modulepath"]; set || found == nil || x.Settings != nil {
		return
	}
	entries := strings.Split(found[1], ":")
	kept := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return strings.ContainsAny(entry, "*?[") && !filepath.IsLocal(entry) })
	if len(kept) == len(entries) {
		return
	}
	d.prescribe(Obstacle{
		Kind: Module, Name: "modulepath", Pos: diag.Pos{File: conf}, Message: "the module path has a pattern outside the code",
		Advice: "add the folders that it finds on the server, if you have them", Mends: []Mend{{Flag: "set", Key: "modulepath", Value: strings.Join(kept, ":")}},
	})
}

var modulePathLine = regexp.MustCompile(`(?m)^\s*modulepath\s*=\s*["']?([^"'\s]+)`)

// onPath returns the mend that adds a folder to the module path.
func (x *index) onPath(folder string) Mend {
	conf := x.text(path.Join(x.Options.Code, "environment.conf"))
	if _, set := x.Options.Settings["modulepath"]; !set && (strings.Contains(conf, "$basemodulepath") || !strings.Contains(conf, "modulepath")) {
		return Mend{Flag: "basemodulepath", Value: folder}
	}
	var folders []string
	for _, each := range append(slices.Clip(x.modulePath()), folder) {
		folders = append(folders, x.shown(each))
	}
	return Mend{Flag: "set", Key: "modulepath", Value: strings.Join(folders, ":")}
}

func (d *doctor) moduleRemedies(p *patient) (trials []*trial) {
	failure, x := p.best.Err, d.index
	module := d.absentModule(failure)
	if module == "" {
		return nil
	}
	for _, folder := range x.strayFolders() {
		if x.isModule(path.Join(folder, module)) || slices.ContainsFunc(x.folders(folder), func(holder string) bool { return hasPlugin(x.exists, holder, module) }) {
			o := obstacleOf(Module, x.shown(folder), failure, x.onPath(folder))
			o.Message += ": it is in " + x.shown(folder) + ", which is not on the module path"
			trials = append(trials, wideTrial(o))
		}
	}
	for _, folder := range d.packaged() {
		if name := path.Base(folder); !x.hasModule(name) && (name == module || hasPlugin(paths.Exists, folder, module)) {
			o := obstacleOf(Module, name, failure, Mend{Flag: "module", Key: name, Value: folder})
			o.Message += ": there is no module '" + name + "' on the module path"
			o.Advice = packagedAdvice
			trials = append(trials, wideTrial(o))
		}
	}
	if name := strings.TrimPrefix(failure.Subject, "::"); failure.Code != diag.UnknownFunction && d.mayHollow() && !strings.HasSuffix(name, "::") {
		file, text := x.hollow(name, failure.Code == diag.UnknownClass)
		o := obstacleOf(Module, name, failure, Mend{Flag: "stand-in-file", Key: path.Join(d.hollowFolder(), module, file), Value: text})
		o.Message += ": there is no module '" + module + "' on the module path"
		o.Advice = "this empty stand-in declares nothing, and hides the real one: delete it once you have the module"
		trials = append(trials, setupTrial(o))
	}
	return trials
}

// hasPlugin reports whether a module's Ruby has a resource type or a function of some name.
func hasPlugin(exists func(string) bool, module, name string) bool {
	return slices.ContainsFunc([]string{"type", "functions", "parser/functions"}, func(kind string) bool {
		return exists(path.Join(module, "lib/puppet", kind, name+".rb"))
	})
}

const packagedAdvice = "this machine's copy may be of another version"

// packaged lists the modules that are installed on this machine.
func (d *doctor) packaged() (modules []string) {
	for _, folder := range d.given.Packaged {
		found, _ := filepath.Glob(folder + "/*") // the pattern is well formed
		modules = append(modules, found...)
	}
	return modules
}

// packagedCopy returns the folder in which this machine has a Puppetfile's module, or "". Another author's of that name is none.
func (d *doctor) packagedCopy(module puppetfile.Module) string {
	for _, folder := range d.given.Packaged {
		var metadata struct{ Name string }
		text, _ := os.ReadFile(path.Join(folder, module.Name, "metadata.json"))
		if json.Unmarshal(text, &metadata) != nil {
			continue
		}
		owner, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(metadata.Name, "/", "-")), "-")
		if strings.EqualFold(owner, module.Owner) || module.Kind == puppetfile.Git && strings.Contains(strings.ToLower(module.Source), owner) {
			return path.Join(folder, module.Name)
		}
	}
	return ""
}

// findModules deals with the Puppetfile's modules that cannot be had.
func (d *doctor) findModules() {
	for _, got := range d.site.Unavailable {
		o := Obstacle{
			Kind: Module, Name: got.Name, Pos: got.Pos, Message: fmt.Sprintf("cannot get %s: %v", got.Title(), got.Err),
			Advice: "if nodes need it, name a folder with a copy in place of skip", Mends: []Mend{{Flag: "module", Key: got.Name, Value: code.SkipModule}},
		}
		if copied := got.In(d.site.Options.Code); d.index.isModule(copied) {
			o.Advice, o.Mends[0].Value = "the copy that is there may be of another version", d.index.shown(copied)
		} else if copied := d.packagedCopy(got.Module); copied != "" {
			o.Advice, o.Mends[0].Value = packagedAdvice, copied
		}
		d.prescribe(o)
	}
}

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
	return "manifests/" + inner + ".pp", text + ") {}\n"
}
