package doctor

// Hiera's levels, and why they miss a key that the repository has.

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/yaml"
)

// level is one path of a hierarchy.
type level struct {
	datadir   string
	pattern   *regexp.Regexp // over a whole path, with a group for each variable
	variables [][]string     // as gaps' paths
	files     []string
}

var interpolation = regexp.MustCompile(`%\{([^}]*)\}`)

// hierarchy returns the levels of the global layer and of the environment's.
func (x *index) hierarchy() []*level {
	if x.levels == nil && x.Settings != nil {
		x.levels = append([]*level{}, slices.Concat(x.levelsOf(x.Settings.HieraConfig), x.levelsOf(path.Join(x.Options.Code, "hiera.yaml")))...)
		listed := map[string][]string{}
		for _, l := range x.levels {
			if _, known := listed[l.datadir]; !known {
				listed[l.datadir] = x.below(l.datadir, maxDepth)
			}
			l.files = slices.DeleteFunc(slices.Clone(listed[l.datadir]), func(file string) bool { return !l.pattern.MatchString(file) })
		}
	}
	return x.levels
}

func (x *index) document(file string) *yaml.Value {
	content, _ := x.Snapshot.ReadFile(file)
	if document, err := yaml.Parse(content, yaml.Options{}); err == nil && document != nil {
		return document
	}
	return &yaml.Value{}
}

// option returns the first text that some hashes, which may be nil, have for a key.
func option(key string, hashes ...*yaml.Value) string {
	for _, hash := range hashes {
		if hash != nil && hash.Get(key) != nil {
			return hash.Get(key).Text
		}
	}
	return ""
}

func itemsOf(list *yaml.Value) []*yaml.Value {
	if list == nil || list.Kind == yaml.Seq {
		return cmp.Or(list, &yaml.Value{}).Items
	}
	return []*yaml.Value{list}
}

func (x *index) levelsOf(config string) (levels []*level) {
	document := x.document(config)
	defaults := cmp.Or(document.Get("defaults"), document.Get("yaml"), document.Get("eyaml"))
	for _, entry := range itemsOf(document.Get("hierarchy")) {
		var templates []string
		if entry.Kind != yaml.Map { // of version 3
			templates = []string{entry.Text + ".yaml"}
		}
		for _, key := range []string{"path", "paths", "glob", "globs"} {
			for _, item := range itemsOf(entry.Get(key)) {
				templates = append(templates, item.Text)
			}
		}
		if len(templates) == 0 {
			templates = []string{""}
		}
		for _, template := range templates {
			if datadir := cmp.Or(option("datadir", entry, defaults), "data"); path.IsAbs(datadir) {
				template = path.Join(datadir, template)
			} else {
				template = path.Join(path.Dir(config), datadir, template)
			}
			levels = append(levels, newLevel(code.InEnvironment(template, x.Options.Environment)))
		}
	}
	return levels
}

func newLevel(template string) *level {
	fixed, _, _ := strings.Cut(strings.ReplaceAll(template, "*", "%{"), "%{")
	l, pattern := &level{datadir: path.Dir(fixed + "x")}, ""
	texts := interpolation.Split(template, -1)
	for i, found := range interpolation.FindAllStringSubmatch(template, -1) {
		pattern += regexp.QuoteMeta(texts[i]) + "(.*?)"
		l.variables = append(l.variables, gaps.VariablePath(strings.TrimSpace(found[1])))
	}
	pattern = strings.ReplaceAll(pattern+regexp.QuoteMeta(texts[len(texts)-1]), `\*`, `.*`)
	l.pattern = regexp.MustCompile(`^` + strings.ToValidUTF8(pattern, ".") + `$`)
	return l
}

// valuesIn returns what the level's variables are for a path, or nil if that is not the level's.
func (l *level) valuesIn(file string) []string {
	if found := l.pattern.FindStringSubmatch(file); found != nil {
		return found[1:]
	}
	return nil
}

// dataFiles lists all that lies in the datadirs, whether or not a level reaches it.
func (x *index) dataFiles() []string {
	const all = "\x00"
	if _, known := x.keyIn[all]; !known {
		folders, files := map[string]bool{}, map[string]bool{}
		for _, l := range x.hierarchy() {
			folders[l.datadir] = l.datadir != x.Options.Code
		}
		for folder, wanted := range folders {
			for other, otherWanted := range folders {
				wanted = wanted && (other == folder || !otherWanted || !paths.Within(other, folder))
			}
			if wanted {
				for _, file := range x.below(folder, maxDepth) {
					files[file] = true
				}
			}
		}
		x.keyIn[all] = slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !paths.IsData(name) })
	}
	return x.keyIn[all]
}

// holders lists the files that have a key.
func (x *index) holders(key string) []string {
	if _, known := x.keyIn[key]; !known {
		way := strings.Split(key, ".")
		x.keyIn[key] = slices.DeleteFunc(slices.Clone(x.dataFiles()), func(file string) bool {
			if !strings.Contains(x.text(file), way[0]) || !strings.Contains(x.text(file), way[len(way)-1]) {
				return true
			}
			found := x.document(file)
			for _, name := range way {
				if found = found.Get(name); found == nil {
					return true
				}
			}
			return false
		})
	}
	return x.keyIn[key]
}

// isIdentity and isSystem tell the variables that every node has from those that a site adds.
func isIdentity(variable []string) bool {
	return len(variable) > 0 && slices.Contains([]string{"certname", "clientcert", "fqdn", "hostname"}, variable[len(variable)-1])
}

func isSystem(variable []string) bool {
	return len(variable) > 1 && systemFacts.MatchString("$"+variable[1])
}

// cause returns a trial that would lead a patient to keys that were made up for it, or nil.
func (d *doctor) cause(p *patient) *trial {
	holding := map[string][]string{} // file → keys
	for _, key := range slices.Sorted(maps.Keys(p.best.Keys)) {
		for _, file := range d.index.holders(key) {
			if !p.best.Locations[file] {
				holding[file] = append(holding[file], key)
			}
		}
	}
	files := slices.SortedFunc(maps.Keys(holding), func(a, b string) int {
		return cmp.Or(len(holding[b])-len(holding[a]), affinity(b, p.name)-affinity(a, p.name), strings.Compare(a, b))
	})
	for _, file := range files {
		for _, t := range d.waysTo(p, file) {
			// One value is tried for a variable, and for the system one of each family.
			mark := "cause " + t.Kind + t.Name
			if !p.seen[mark] && d.isOpen(p, t) {
				p.seen[mark], t.explains = true, holding[file]
				at := slices.IndexFunc(p.best.Gaps, func(gap gaps.Gap) bool { return gap.Kind == gaps.Key && gap.Path[0] == t.explains[0] })
				if at >= 0 {
					t.Pos = p.best.Gaps[at].Pos
				}
				t.Message = fmt.Sprintf("the key '%s' is in %s, %s", t.explains[0], d.index.shown(file), t.Message)
				return t
			}
		}
	}
	return nil
}

// valuesOf returns the likeliest value that the names of Hiera's files have for a variable, or none.
func (x *index) valuesOf(variable []string, node string) []value.Value {
	for _, l := range x.hierarchy() {
		if at := slices.IndexFunc(l.variables, func(v []string) bool { return slices.Equal(v, variable) }); at >= 0 && len(l.files) > 0 {
			best := slices.MaxFunc(l.files, func(a, b string) int { return affinity(a, node) - affinity(b, node) })
			return []value.Value{value.String(l.valuesIn(best)[at])}
		}
	}
	return nil
}

// affinity is higher for a file that is named as the node is, or after production.
func affinity(file, node string) int {
	switch name := strings.TrimSuffix(path.Base(file), path.Ext(file)); {
	case strings.Contains(node, name):
		return 2
	case strings.HasPrefix(name, "prod"):
		return 1
	case forTests.MatchString(name):
		return -1
	}
	return 0
}

// waysTo lists what would make the hierarchy reach a file: its name, a variable, or another system.
func (d *doctor) waysTo(p *patient, file string) (trials []*trial) {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	for _, tried := range slices.Sorted(maps.Keys(p.best.Locations)) {
		if p.best.Locations[tried] {
			continue
		}
		at, own := d.index.shown(tried), code.Follow(d.site.Snapshot, file)
		if strings.EqualFold(stem(tried), stem(file)) && paths.Within(d.site.Options.Code, own) {
			trials = append(trials, wideTrial(Obstacle{
				Kind: Data, Name: at, Message: "but the hierarchy asks for " + at, Mends: []Mend{{Flag: "mount", Key: at, Value: d.index.shown(own)}},
				Advice: "a server on Linux misses it too, unless it is deployed under that name",
			}))
		}
	}
	for _, l := range d.index.hierarchy() {
		wanted := l.valuesIn(file)
		for _, tried := range slices.Sorted(maps.Keys(p.best.Locations)) {
			if t := d.wayBetween(p, l, l.valuesIn(tried), wanted); t != nil {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

// wayBetween returns a trial that changes the one variable of a level in which a node differs from a file, or nil.
func (d *doctor) wayBetween(p *patient, l *level, has, wanted []string) *trial {
	if has == nil || wanted == nil {
		return nil
	}
	var differing []int
	for i, variable := range l.variables {
		if !strings.EqualFold(has[i], wanted[i]) {
			if isSystem(variable) {
				return d.systemFor(p, wanted[i])
			}
			differing = append(differing, i)
		}
	}
	if len(differing) != 1 || has[differing[0]] != "" {
		return nil
	}
	variable, text := d.index.originOf(l.variables[differing[0]]), wanted[differing[0]]
	if variable == nil || isIdentity(variable) || strings.Contains(text, "/") || d.fleet.isRole(variable) {
		return nil
	}
	t := d.guessTrial(gaps.Gap{Kind: gaps.Fact, Path: variable}, value.String(text), &diag.Error{})
	t.guess.own, t.Message = true, "which the hierarchy reaches by "+t.Name+", and that is absent"
	return t
}
