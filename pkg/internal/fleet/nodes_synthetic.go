package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/settings"
)

func (n *Nodes) hasSystem(amendments []inventory.Amendment) bool {
	return len(n.Systems) > 0 || slices.ContainsFunc(amendments, func(a inventory.Amendment) bool { return a.OS != "" })
}

const defaultNode = "default." + inventory.StockDomain

// makeUpNodes gives each name each system's facts.
func (r *run) makeUpNodes(wanted *Nodes, amendments []inventory.Amendment, sides []code.Side) (inventory.Source, error) {
	classes, err := r.madeUpNames(wanted, amendments, sides)
	if err != nil {
		return nil, err
	}
	agent := settings.Latest8
	if len(sides) > 0 && sides[len(sides)-1].Settings != nil {
		agent = sides[len(sides)-1].Settings.Version
	}
	var nodes inventory.List
	var names []string
	facts, chosen := map[string][]byte{}, inventory.Selection(wanted.Globs).Matcher()
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		systems := slices.Compact(slices.Sorted(slices.Values(wanted.Systems)))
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
				if facts[system], err = r.factsOf(wanted, system, agent); err != nil {
					return nil, err
				}
			}
			node := inventory.Node{
				Name: name, Certname: name, Facts: facts[system], YAML: inventory.IsYAML(system), Origin: system,
				Amendments: []string{`{"facts": ` + string(inventory.NameFacts(name)) + "}"},
			}
			if len(systems) > 1 {
				node.Name += "@" + systemLabel(system)
			}
			if class := classes[name]; class != "" {
				node.Amendments, node.SkipNodeBlocks = append(node.Amendments, fmt.Sprintf(`{"classes": [%q]}`, class)), true
			}
			node.Err = inventory.CheckName(node.Name)
			if chosen(name) || chosen(node.Name) {
				nodes, names = append(nodes, node), append(names, name, node.Name)
			}
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("none of the %d synthetic nodes, such as %q, matches %q", len(classes), slices.Min(slices.Collect(maps.Keys(classes))), wanted.Globs)
	}
	return nodes, wanted.requireEach(names)
}

func systemLabel(system string) string {
	label := filepath.Base(system)
	for _, extension := range []string{".facts", ".json", ".yaml", ".yml"} {
		label = strings.TrimSuffix(label, extension)
	}
	return label
}

// madeUpNames returns the nodes' names, each with its class if it stands for one.
func (r *run) madeUpNames(wanted *Nodes, amendments []inventory.Amendment, sides []code.Side) (map[string]string, error) {
	if err := inventory.Selection(slices.Concat(wanted.Globs, wanted.ClassGlobs)).Check(); err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, glob := range wanted.ClassGlobs {
		var classes []string
		for _, side := range sides {
			if side.Settings != nil {
				classes = append(classes, inventory.Classes(side.Snapshot, side.Settings.ModulePath, glob)...)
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
		if side.Settings == nil {
			continue
		}
		found, unnamed := inventory.NodeBlocks(side.Snapshot, side.Settings.Manifest, defaultNode)
		for _, name := range found {
			names[name] = ""
		}
		if len(unnamed) > 0 {
			r.Note("no name could be made up for these node blocks, so give one in --nodes: " + strings.Join(unnamed, ", "))
		}
	}
	given := slices.Clone(wanted.Globs)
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
func (r *run) factsOf(wanted *Nodes, system, agent string) ([]byte, error) {
	if facts := inventory.StockFacts(system, agent); facts != nil {
		return facts, nil
	}
	file := system
	if !slices.Contains(wanted.Systems, system) {
		home := filepath.Dir(wanted.File)
		if !filepath.IsAbs(system) {
			file = filepath.Join(home, system)
		}
		if r.request.Sandbox && !paths.StaysIn(home, file) {
			return nil, fmt.Errorf("--sandbox: the os %s leads out of the folder of --nodes", system)
		}
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > inventory.MaxFacts {
		return nil, fmt.Errorf("--os: %q is no file of facts and no stock system%s", system, cmp.Or(diag.DidYouMean(system, inventory.StockSystems()), ", which are "+strings.Join(inventory.StockSystems(), ", ")))
	}
	facts, err := os.ReadFile(file)
	return inventory.ToUTF8(facts), err
}
