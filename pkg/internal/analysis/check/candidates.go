package check

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/internal/yaml"
)

// maxDepth ends a walk that links lead in a circle.
const maxDepth = 12

// Survey is what a repository defines.
type Survey struct {
	Candidates []Candidate
	Unreadable []string // files that cannot be parsed

	moduleOf map[Candidate]string // of all but keys, and what the main manifest defines
	// texts holds the code or the values behind each name of a candidate or a function, as code writes it.
	texts   map[string][]string
	isKey   map[string]bool
	foreign map[string]bool // the modules that are left out
	main    []passage
}

type surveyor struct {
	Survey
	files      *source.Reader
	modulePath []string
	standIns   []string
	module     string // that is being surveyed
}

// NewSurvey looks through the repository in the folder code. Modules from elsewhere are left out, as are
// those that a Puppetfile installs: nobody expects to use all of them. So is all at or below the standIns.
func NewSurvey(code string, standIns []string, s *settings.Settings, modules *loader.Loader, files *source.Reader) *Survey {
	v := &surveyor{files: files, modulePath: s.ModulePath, standIns: standIns, Survey: Survey{
		moduleOf: map[Candidate]string{}, texts: map[string][]string{}, isKey: map[string]bool{}, foreign: map[string]bool{},
	}}
	for _, name := range modules.MainFiles(files) {
		v.manifest(name)
	}
	v.data(s.HieraConfig)
	v.data(path.Join(code, "hiera.yaml"))
	installed := installFolder(code, files)
	for _, module := range modules.Modules(files) {
		v.module = module.Name
		if !strings.HasPrefix(module.Path, code+"/") || path.Dir(module.Path) == installed {
			v.foreign[module.Name] = true
			continue
		}
		v.walk(path.Join(module.Path, "manifests"), 0, v.manifest)
		templates := path.Join(module.Path, "templates")
		v.walk(templates, 0, func(name string) {
			v.add(Candidate{Kind: Template, Name: module.Name + strings.TrimPrefix(name, templates), File: name}, v.text(name))
		})
		v.functions(path.Join(module.Path, "functions"), module.Name+"/")
		v.functions(path.Join(module.Path, "lib/puppet/functions"), "")
		v.data(path.Join(module.Path, "hiera.yaml"))
	}
	v.Candidates = slices.SortedFunc(maps.Keys(v.moduleOf), func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return &v.Survey
}

// installFolder returns where a Puppetfile puts its modules, or "" if there is none.
func installFolder(code string, files *source.Reader) string {
	text, err := files.Read(path.Join(code, "Puppetfile"))
	if err != nil {
		return ""
	}
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), "moduledir"); found {
			rest, _, _ = strings.Cut(rest, "#")
			return path.Join(code, strings.Trim(rest, ` ()'"`))
		}
	}
	return path.Join(code, "modules")
}

func (v *surveyor) add(candidate Candidate, texts ...string) {
	name := candidate.written()
	v.texts[name] = append(v.texts[name], texts...)
	if slices.ContainsFunc(v.standIns, func(place string) bool { return paths.Within(place, candidate.File) }) {
		return
	}
	v.moduleOf[candidate] = v.module
	if candidate.Kind == HieraKey {
		v.moduleOf[candidate], v.isKey[name] = "", true
	}
}

func (v *surveyor) text(name string) string {
	text, _ := v.files.Read(name) // what cannot be read names nothing
	return text
}

func (v *surveyor) functions(folder, namespace string) {
	v.walk(folder, 0, func(file string) {
		name := strings.ReplaceAll(namespace+strings.TrimSuffix(file[len(folder)+1:], path.Ext(file)), "/", "::")
		v.texts[name] = append(v.texts[name], v.text(file))
	})
}

func (v *surveyor) walk(folder string, depth int, visit func(name string)) {
	if depth > maxDepth || !v.files.Covers(folder) || slices.Contains(v.modulePath, folder) {
		return
	}
	entries, _ := v.files.List(folder) // a module need not have the folder
	for _, entry := range entries {
		switch name := path.Join(folder, entry.Name); {
		case strings.HasPrefix(entry.Name, "."):
		case entry.Kind == source.Folder:
			v.walk(name, depth+1, visit)
		case entry.Kind == source.File:
			visit(name)
		}
	}
}

func (v *surveyor) manifest(name string) {
	if path.Ext(name) != ".pp" {
		return
	}
	text, readErr := v.files.Read(name)
	file, err := syntax.Parse(text)
	if readErr != nil || err != nil {
		v.Unreadable = append(v.Unreadable, name)
		return
	}
	for _, definition := range file.Definitions {
		switch d := definition.(type) {
		case *syntax.Class:
			v.add(Candidate{Kind: Class, Name: value.Capitalize(strings.TrimPrefix(d.Name, "::")), File: name, Line: file.Line(d.Pos)}, v.unlessMain(text))
		case *syntax.Define:
			v.add(Candidate{Kind: DefinedType, Name: value.Capitalize(strings.TrimPrefix(d.Name, "::")), File: name, Line: file.Line(d.Pos)}, v.unlessMain(text))
		}
	}
	if v.module == "" {
		v.main = append(v.main, passagesOf(name, text, file)...)
	}
}

// unlessMain keeps a class of the main manifest from naming all that its node blocks do.
func (v *surveyor) unlessMain(text string) string {
	if v.module == "" {
		return ""
	}
	return text
}

// passagesOf takes a node block to end at the first line that starts with a brace. Any other text is in a passage that is no node's.
func passagesOf(name, text string, file *syntax.File) (passages []passage) {
	lines, next := strings.SplitAfter(text, "\n"), 1
	add := func(last int, isNode bool) {
		passages, next = append(passages, passage{name, next, last, strings.Join(lines[next-1:last], ""), isNode}), last+1
	}
	for _, definition := range file.Definitions {
		if block, isNode := definition.(*syntax.NodeDef); isNode && file.Line(block.Pos) >= next {
			add(file.Line(block.Pos)-1, false)
			add(min(len(lines), next+max(0, slices.IndexFunc(lines[next-1:], endsBlock))), true)
		}
	}
	add(len(lines), false)
	return passages
}

func endsBlock(line string) bool {
	return strings.HasPrefix(line, "}") || strings.HasPrefix(line, "node") && strings.HasSuffix(strings.TrimSpace(line), "}")
}

// parse reads YAML, or JSON as YAML. It never returns nil.
func (v *surveyor) parse(name string) *yaml.Value {
	text, readErr := v.files.Read(name)
	document, err := yaml.Parse([]byte(text), yaml.Options{})
	if readErr != nil || err != nil {
		v.Unreadable = append(v.Unreadable, name)
	}
	return cmp.Or(document, &yaml.Value{})
}

// data adds the keys in the data folders of one hiera.yaml.
func (v *surveyor) data(config string) {
	if config == "" || !v.files.Covers(config) || v.files.Kind(config) != source.File {
		return
	}
	for _, folder := range dataFolders(v.parse(config)) {
		if fixed, _, varies := strings.Cut(folder, "%{"); varies {
			folder = path.Dir(fixed + "_")
		}
		if !path.IsAbs(folder) {
			folder = path.Join(path.Dir(config), folder)
		}
		v.walk(path.Clean(folder), 0, func(name string) {
			if name == config || !paths.IsData(name) {
				return
			}
			for _, pair := range v.parse(name).Pairs {
				// A key with an anchor may be there only to be aliased.
				if key := pair.Key.Text; key != "" && key != "lookup_options" && !pair.Value.Anchored {
					v.add(Candidate{Kind: HieraKey, Name: key, File: name, Line: pair.Key.Line}, scalarsOf(nil, pair.Value)...)
				}
			}
		})
	}
}

func scalarsOf(texts []string, v *yaml.Value) []string {
	texts = append(texts, v.Text)
	for _, item := range v.Items {
		texts = scalarsOf(texts, item)
	}
	for _, pair := range v.Pairs {
		texts = scalarsOf(append(texts, pair.Key.Text), pair.Value)
	}
	return texts
}

func dataFolders(config *yaml.Value) []string {
	datadir := func(section *yaml.Value) string {
		if section == nil || section.Get("datadir") == nil {
			return ""
		}
		return section.Get("datadir").Text
	}
	folders := []string{cmp.Or(datadir(config.Get("defaults")), datadir(config), "data")}
	for _, pair := range config.Pairs {
		for _, level := range pair.Value.Items {
			folders = append(folders, datadir(level))
		}
		// Version 3 has a section for each backend, whose keys are symbols.
		for _, option := range pair.Value.Pairs {
			if strings.TrimPrefix(option.Key.Text, ":") == "datadir" {
				folders = append(folders, option.Value.Text)
			}
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool { return folder == "" })
}
