package doctor

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/puppet/syntax"
)

// index reads the code as it is asked to, and each file once. A file that cannot be read is empty: a compile reports it.
type index struct {
	code.Side
	texts    map[string]string
	trees    map[string]*syntax.File
	uses     map[string]*uses
	keyIn    map[string][]string
	configs  []string               // see hieraConfigs
	assigned map[string]syntax.Node // by the main manifest

	// These follow the side's module path and Hiera's files.
	manifests []string
	mentions  map[string][]string
	levels    []*level
	ranking   []distribution
}

func (x *index) use(side code.Side) {
	if x.texts == nil {
		x.texts, x.trees, x.uses = map[string]string{}, map[string]*syntax.File{}, map[string]*uses{}
	}
	same := x.Settings != nil && side.Settings != nil && slices.Equal(x.Settings.ModulePath, side.Settings.ModulePath) &&
		x.Options.HieraConfig == side.Options.HieraConfig && slices.Equal(x.Stray, side.Stray)
	x.Side = side
	if !same {
		x.manifests, x.levels, x.ranking, x.keyIn, x.mentions = nil, nil, nil, map[string][]string{}, map[string][]string{}
	}
}

func (x *index) text(file string) string {
	text, known := x.texts[file]
	if !known {
		content, _ := x.Snapshot.ReadFile(file)
		text = string(content)
		x.texts[file] = text
	}
	return text
}

// tree returns nil for what is no manifest.
func (x *index) tree(file string) *syntax.File {
	tree, known := x.trees[file]
	if !known && strings.HasSuffix(file, ".pp") {
		if parsed, err := syntax.Parse(x.text(file)); err == nil {
			tree = parsed
		}
		x.trees[file] = tree
	}
	return tree
}

// lines returns those from first to last of a file.
func (x *index) lines(file string, first, last int) string {
	var text strings.Builder
	number := 0
	for line := range strings.Lines(x.text(file)) {
		number++
		if number > last {
			break
		} else if number >= first {
			text.WriteString(line)
		}
	}
	return text.String()
}

func (x *index) line(at diag.Pos) string { return x.lines(at.File, at.Line, at.Line) }

// rubyOf returns the Ruby files that a failure names.
func (x *index) rubyOf(failure *diag.Error) (text string) {
	for _, place := range slices.Concat([]diag.Note{{Pos: failure.Pos}}, failure.Notes, failure.Stack) {
		if strings.HasSuffix(place.Pos.File, ".rb") {
			text += x.text(place.Pos.File)
		}
	}
	return text
}

// shown makes a path in the code relative to it.
func (x *index) shown(name string) string { return strings.TrimPrefix(name, x.Options.Code+"/") }

func (x *index) isFolder(name string) bool {
	info, err := x.Snapshot.Stat(name)
	return err == nil && info.IsDir()
}

func (x *index) exists(name string) bool {
	_, err := x.Snapshot.Stat(name)
	return err == nil
}

// below lists the files at or below a path, but for hidden ones.
func (x *index) below(name string, depth int) (files []string) {
	entries, err := x.Snapshot.ReadDir(name)
	if err != nil && x.exists(name) {
		return []string{name}
	}
	for _, entry := range entries {
		if inner := path.Join(name, entry.Name()); strings.HasPrefix(entry.Name(), ".") {
			continue
		} else if !entry.IsDir() {
			files = append(files, inner)
		} else if depth > 0 {
			files = append(files, x.below(inner, depth-1)...)
		}
	}
	return files
}

// maxDepth also stops the search of a folder that links to itself.
const maxDepth = 10

func (x *index) folders(parent string) (names []string) {
	entries, _ := x.Snapshot.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, path.Join(parent, entry.Name()))
		}
	}
	return names
}

func (x *index) modulePath() []string {
	if x.Settings == nil {
		return nil
	}
	return x.Settings.ModulePath
}

func (x *index) modules() (folders []string) {
	for _, folder := range x.modulePath() {
		folders = append(folders, x.folders(folder)...)
	}
	return folders
}

func (x *index) isModule(folder string) bool {
	return slices.ContainsFunc([]string{"manifests", "metadata.json", "lib/puppet", "functions", "types"}, func(name string) bool { return x.exists(path.Join(folder, name)) })
}

// isPublished tells the modules that anyone may use from the site's own.
func (x *index) isPublished(module string) bool {
	name := path.Base(module)
	return x.exists(module+"/metadata.json") && !strings.Contains(name, "role") && !strings.Contains(name, "profile")
}

// hasModule does not count a folder that is empty, as that of a submodule may be.
func (x *index) hasModule(name string) bool {
	return slices.ContainsFunc(x.modulePath(), func(folder string) bool {
		entries, _ := x.Snapshot.ReadDir(path.Join(folder, name))
		return len(entries) > 0
	})
}

func isManifest(name string) bool { return strings.HasSuffix(name, ".pp") }

func (x *index) mainManifests() []string {
	if x.Settings == nil || x.Settings.Manifest == "" {
		return nil
	}
	return slices.DeleteFunc(x.below(x.Settings.Manifest, maxDepth), func(name string) bool { return !isManifest(name) })
}

func (x *index) allManifests() []string {
	if x.manifests == nil {
		x.manifests = append([]string{}, x.mainManifests()...)
		for _, module := range x.modules() {
			for _, part := range []string{"manifests", "functions"} {
				x.manifests = append(x.manifests, slices.DeleteFunc(x.below(path.Join(module, part), maxDepth), func(name string) bool { return !isManifest(name) })...)
			}
		}
	}
	return x.manifests
}

func (x *index) mentioning(word string) []string {
	if _, known := x.mentions[word]; !known {
		x.mentions[word] = slices.DeleteFunc(slices.Clone(x.allManifests()), func(file string) bool { return !strings.Contains(x.text(file), word) })
	}
	return x.mentions[word]
}

// forTests finds the names of what no server deploys.
var forTests = regexp.MustCompile(`(?i)(^|[/_.-])(specs?|tests?|testing|fixtures?|examples?|vagrant\w*|kitchen|rake|docs?|ci|dev|development|bolt|sandbox)($|[/_.-])`)

func (x *index) follow(name string) string { return code.Follow(x.Snapshot, name) }
