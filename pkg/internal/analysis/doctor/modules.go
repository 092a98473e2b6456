package doctor

// Modules that the module path lacks, and where else they may be.

import (
	"encoding/json"
	"fmt"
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
		// Many authors use the same names, so without a Puppetfile's word only Puppet's own modules will do.
		name := path.Base(folder)
		if (name == module || hasPlugin(paths.Exists, folder, module)) && !x.hasModule(name) && ownerOf(folder) == "puppetlabs" &&
			!slices.ContainsFunc(d.setup, func(m Mend) bool { return m.Flag == "module" && m.Key == name }) {
			o := obstacleOf(Module, name, failure, Mend{Flag: "module", Key: name, Value: folder})
			o.Message += ": there is no module '" + name + "' on the module path"
			o.Advice = packagedAdvice
			trials = append(trials, wideTrial(o))
		}
	}
	if name := strings.TrimPrefix(failure.Subject, "::"); failure.Code != diag.UnknownFunction && d.mayHollow() && !strings.HasSuffix(name, "::") {
		o := obstacleOf(Module, name, failure, d.hollowMend(name, failure.Code == diag.UnknownClass))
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

// ownerOf returns the author of a module on this machine, or "".
func ownerOf(folder string) string {
	var metadata struct{ Name string }
	text, _ := os.ReadFile(path.Join(folder, "metadata.json"))
	if json.Unmarshal(text, &metadata) != nil {
		return ""
	}
	owner, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(metadata.Name, "/", "-")), "-")
	return owner
}

// packagedCopy returns the folder in which this machine has a Puppetfile's module, or "". Another author's of that name is none.
func (d *doctor) packagedCopy(module puppetfile.Module) string {
	for _, folder := range d.given.Packaged {
		owner, source := ownerOf(path.Join(folder, module.Name)), strings.ToLower(module.Source)
		if owner != "" && (strings.EqualFold(owner, module.Owner) || module.Kind == puppetfile.Git && strings.HasSuffix(strings.TrimSuffix(source, ".git"), owner+"-"+module.Name)) {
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
