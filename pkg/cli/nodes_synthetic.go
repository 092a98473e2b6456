package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/settings"
)

// madeUpFlags describe nodes that have no facts, and add to those that have.
type madeUpFlags struct {
	systems, classGlobs []string
	file                string
	added               valuePairs
}

func (m *madeUpFlags) define(f *flagSet) {
	f.StringArrayVar(&m.systems, "os", nil, "without real facts, make up nodes with those of this `SYSTEM`, such as debian-12, or of a FacterDB file; repeatable")
	f.StringArrayVar(&m.classGlobs, "each-class", nil, "make up a node for each class that matches this `GLOB`; repeatable")
	f.StringVar(&m.file, "nodes", "", "a `FILE` of classes, parameters, trusted data and facts, by node or by glob")
	f.Var(&m.added, "fact", "a fact of every node, as `NAME=YAML`, with dots in NAME for one inside another; repeatable")
	f.mark(readsPath, "nodes")
	f.mark(wordOrPath, "os")
}

func (m *madeUpFlags) amendments() (all []inventory.Amendment, err error) {
	for _, name := range slices.Sorted(maps.Keys(m.added.pairs)) {
		text := m.added.pairs[name]
		for _, key := range slices.Backward(strings.Split("facts."+name, ".")) {
			quoted, _ := json.Marshal(key) // a string always can be
			text = fmt.Sprintf("{%s: %s}", quoted, text)
		}
		all = append(all, inventory.Amendment{Glob: "*", JSON: text})
	}
	if m.file == "" {
		return all, nil
	}
	text, err := os.ReadFile(m.file)
	if err != nil {
		return nil, fmt.Errorf("--nodes: %w", err)
	}
	listed, err := inventory.ParseAmendments(m.file, text)
	return append(all, listed...), err
}

func (m *madeUpFlags) hasSystem(amendments []inventory.Amendment) bool {
	return len(m.systems) > 0 || slices.ContainsFunc(amendments, func(a inventory.Amendment) bool { return a.OS != "" })
}

const defaultNode = "default." + inventory.StockDomain

// makeUpNodes gives each name each system's facts.
func (r *run) makeUpNodes(flags *nodeFlags, amendments []inventory.Amendment, sides []side) (inventory.Source, error) {
	classes, err := r.madeUpNames(flags, amendments, sides)
	if err != nil {
		return nil, err
	}
	agent := settings.Latest8
	if len(sides) > 0 && sides[len(sides)-1].settings != nil {
		agent = sides[len(sides)-1].settings.Version
	}
	var nodes inventory.List
	facts := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		systems := slices.Compact(slices.Sorted(slices.Values(flags.madeUp.systems)))
		for _, a := range amendments {
			if a.OS != "" && (inventory.Selection{a.Glob}).Matches(name) {
				systems = []string{a.OS}
			}
		}
		if len(systems) == 0 {
			return nil, fmt.Errorf("the node %s has no system: give --os, or an os in --nodes", name)
		}
		for _, system := range systems {
			if facts[system] == nil {
				if facts[system], err = r.factsOf(flags, system, agent); err != nil {
					return nil, err
				}
			}
			node := inventory.Node{
				Name: name, Certname: name, Facts: facts[system], YAML: strings.HasSuffix(system, ".yaml"), Origin: system,
				Amendments: []string{`{"facts": ` + string(inventory.NameFacts(name)) + "}"},
			}
			if len(systems) > 1 {
				node.Name += "@" + systemLabel(system)
			}
			if class := classes[name]; class != "" {
				node.Amendments, node.SkipNodeBlocks = append(node.Amendments, fmt.Sprintf(`{"classes": [%q]}`, class)), true
			}
			node.Err = inventory.CheckName(node.Name)
			if len(flags.globs) == 0 || inventory.Selection(flags.globs).Matches(name) || inventory.Selection(flags.globs).Matches(node.Name) {
				nodes = append(nodes, node)
			}
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("none of the %d synthetic nodes, such as %q, matches %q", len(classes), slices.Min(slices.Collect(maps.Keys(classes))), flags.globs)
	}
	return nodes, nil
}

func systemLabel(system string) string {
	label := filepath.Base(system)
	for _, extension := range []string{".facts", ".json", ".yaml"} {
		label = strings.TrimSuffix(label, extension)
	}
	return label
}

// madeUpNames returns the nodes' names, each with its class if it stands for one.
func (r *run) madeUpNames(flags *nodeFlags, amendments []inventory.Amendment, sides []side) (map[string]string, error) {
	if err := inventory.Selection(slices.Concat(flags.globs, flags.madeUp.classGlobs)).Check(); err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, glob := range flags.madeUp.classGlobs {
		var classes []string
		for _, side := range sides {
			if side.settings != nil {
				classes = append(classes, inventory.Classes(side.code, side.settings.ModulePath, glob)...)
			}
		}
		if len(classes) == 0 {
			return nil, fmt.Errorf("--each-class: no class on the module path matches %q", glob)
		}
		for _, class := range classes {
			names[strings.ReplaceAll(class, "::", "-")+"."+inventory.StockDomain] = class
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	for _, side := range sides {
		if side.settings == nil {
			continue
		}
		found, unnamed := inventory.NodeBlocks(side.code, side.settings.Manifest, defaultNode)
		for _, name := range found {
			names[name] = ""
		}
		if len(unnamed) > 0 {
			r.Note("no name could be made up for these node blocks, so give one in --nodes: " + strings.Join(unnamed, ", "))
		}
	}
	given := slices.Clone(flags.globs)
	for _, a := range amendments {
		given = append(given, a.Glob)
	}
	for _, name := range given {
		if name, _, _ = strings.Cut(name, "@"); !inventory.IsGlob(name) {
			names[name] = ""
		}
	}
	if len(names) == 0 {
		names[defaultNode] = ""
	}
	return names, nil
}

// factsOf returns the facts of a stock system, or of a file. One that --nodes names lies in that file's folder.
func (r *run) factsOf(flags *nodeFlags, system, agent string) ([]byte, error) {
	if facts := inventory.StockFacts(system, agent); facts != nil {
		return facts, nil
	}
	file := system
	if !slices.Contains(flags.madeUp.systems, system) {
		home := filepath.Dir(flags.madeUp.file)
		if file = filepath.Join(home, system); r.flags.sandbox && !staysIn(home, file) {
			return nil, fmt.Errorf("--sandbox: the os %s leads out of the folder of --nodes", system)
		}
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > inventory.MaxFacts {
		return nil, fmt.Errorf("--os: %q is no file of facts and no stock system%s", system, cmp.Or(suggest(system, inventory.StockSystems()), ", which are "+strings.Join(inventory.StockSystems(), ", ")))
	}
	facts, err := os.ReadFile(file)
	return inventory.ToUTF8(facts), err
}
