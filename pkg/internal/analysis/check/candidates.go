package check

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/source"
	"troupe/pkg/internal/yaml"
)

// maxDepth ends a walk that links lead in a circle.
const maxDepth = 12

type survey struct {
	files      *source.Reader
	modulePath []string
	found      map[Candidate]struct{}
	unreadable []string
}

// Candidates lists what the repository in the folder code defines, and names the
// files that cannot be parsed. Modules from elsewhere are left out, as are those
// that a Puppetfile installs: nobody expects to use all of them.
func Candidates(code string, s *settings.Settings, modules *loader.Loader, files *source.Reader) (all []Candidate, unreadable []string) {
	v := &survey{files: files, modulePath: s.ModulePath, found: map[Candidate]struct{}{}}
	for _, name := range modules.MainFiles(files) {
		v.manifest(name)
	}
	v.data(s.HieraConfig)
	v.data(path.Join(code, "hiera.yaml"))
	installed := installFolder(code, files)
	for _, module := range modules.Modules(files) {
		if !strings.HasPrefix(module.Path, code+"/") || path.Dir(module.Path) == installed {
			continue
		}
		v.walk(path.Join(module.Path, "manifests"), 0, v.manifest)
		templates := path.Join(module.Path, "templates")
		v.walk(templates, 0, func(name string) { v.add(Template, module.Name+strings.TrimPrefix(name, templates), name, 0) })
		v.data(path.Join(module.Path, "hiera.yaml"))
	}
	return slices.SortedFunc(maps.Keys(v.found), func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	}), v.unreadable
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

func (v *survey) add(kind Kind, name, file string, line int) {
	v.found[Candidate{Kind: kind, Name: name, File: file, Line: line}] = struct{}{}
}

func (v *survey) walk(folder string, depth int, visit func(name string)) {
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

func (v *survey) manifest(name string) {
	if path.Ext(name) != ".pp" {
		return
	}
	text, readErr := v.files.Read(name)
	file, err := syntax.Parse(text)
	if readErr != nil || err != nil {
		v.unreadable = append(v.unreadable, name)
		return
	}
	for _, definition := range file.Definitions {
		switch d := definition.(type) {
		case *syntax.Class:
			v.add(Class, capitalize(strings.TrimPrefix(d.Name, "::")), name, file.Line(d.Pos))
		case *syntax.Define:
			v.add(DefinedType, capitalize(strings.TrimPrefix(d.Name, "::")), name, file.Line(d.Pos))
		}
	}
}

// parse reads YAML, or JSON as YAML. It never returns nil.
func (v *survey) parse(name string) *yaml.Value {
	text, readErr := v.files.Read(name)
	document, err := yaml.Parse([]byte(text), yaml.Options{})
	if readErr != nil || err != nil {
		v.unreadable = append(v.unreadable, name)
	}
	return cmp.Or(document, &yaml.Value{})
}

// data adds the keys in the data folders of one hiera.yaml.
func (v *survey) data(config string) {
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
			if name == config || !slices.Contains([]string{".yaml", ".yml", ".eyaml", ".json"}, path.Ext(name)) {
				return
			}
			for _, pair := range v.parse(name).Pairs {
				// A key with an anchor may be there only to be aliased.
				if key := pair.Key.Text; key != "" && key != "lookup_options" && !pair.Value.Anchored {
					v.add(HieraKey, key, name, pair.Key.Line)
				}
			}
		})
	}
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
