package fleet

import (
	"cmp"
	"encoding/json"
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

// maxMadeUp bounds what crossing makes of the names.
const maxMadeUp = 1_000_000

// variant is one of the ways in which a made-up name is compiled.
type variant struct {
	label      string // for the node's name
	amendments []string
}

// variants returns each combination of the crossed facts' values. Without any, it is one that changes nothing.
func (n *Nodes) variants() ([]variant, error) {
	all := []variant{{}}
	for _, name := range slices.Sorted(maps.Keys(n.Crossed)) {
		path := strings.Split(name, ".")
		if path[0] != "trusted" {
			path = slices.Insert(path, 0, "facts")
		}
		values := strings.Split(n.Crossed[name], ",")
		for i := range values {
			values[i] = strings.TrimSpace(values[i])
		}
		if slices.Contains(values, "") || slices.Contains(path, "") || len(path) == 1 {
			return nil, fmt.Errorf("--each-fact: expected NAME=VALUE,VALUE and got %s=%s", name, n.Crossed[name])
		} else if len(all)*len(values) > maxMadeUp {
			return nil, fmt.Errorf("--each-fact makes more than %d nodes", maxMadeUp)
		}
		var crossed []variant
		for _, earlier := range all {
			for _, text := range slices.Compact(slices.Sorted(slices.Values(values))) {
				amendment, _ := json.Marshal(text) // a string always can be
				for _, key := range slices.Backward(path) {
					quoted, _ := json.Marshal(key)
					amendment = fmt.Appendf(nil, "{%s: %s}", quoted, amendment)
				}
				crossed = append(crossed, variant{earlier.label + "@" + strings.ReplaceAll(text, "/", "-"), append(slices.Clip(earlier.amendments), string(amendment))})
			}
		}
		all = crossed
	}
	return all, nil
}

// makeUpNodes gives each name each variant and each system's facts.
func (r *run) makeUpNodes(wanted *Nodes, overlaid, written []inventory.Amendment, sides []code.Side) (inventory.Source, error) {
	classes, err := r.madeUpNames(wanted, overlaid, written, sides)
	if err != nil {
		return nil, err
	}
	variants, err := wanted.variants()
	if err != nil {
		return nil, err
	} else if len(classes)*len(variants)*max(1, len(wanted.Systems)) > maxMadeUp {
		return nil, fmt.Errorf("that makes more than %d nodes", maxMadeUp)
	}
	agent := agentVersion(sides)
	systemOf := systemsIn(slices.Concat(overlaid, written))
	var nodes inventory.List
	var names []string
	facts, chosen := map[string][]byte{}, inventory.Selection(wanted.Globs).Matcher()
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		for _, variant := range variants {
			systems := slices.Compact(slices.Sorted(slices.Values(wanted.Systems)))
			if own := systemOf(name, name+variant.label); own != "" {
				systems = []string{own}
			} else if len(systems) == 0 {
				return nil, fmt.Errorf("the node %s has no system: give --os, or an os in --nodes", name)
			}
			for _, system := range systems {
				if facts[system] == nil {
					if facts[system], err = r.factsOf(wanted, system, agent); err != nil {
						return nil, err
					}
				}
				node := inventory.Node{
					Name: name + variant.label, Certname: name, Facts: facts[system], YAML: inventory.IsYAML(system), Origin: system,
					Amendments: append([]string{`{"facts": ` + string(inventory.NameFacts(name)) + "}"}, variant.amendments...),
				}
				if len(systems) > 1 {
					node.Name += "@" + systemLabel(system)
				}
				if node.Name != name {
					node.Alias = node.Name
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
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("none of the %d synthetic nodes, such as %q, matches %q", len(classes), slices.Min(slices.Collect(maps.Keys(classes))), wanted.Globs)
	}
	return nodes, wanted.requireEach(names)
}

func agentVersion(sides []code.Side) string {
	if len(sides) > 0 && sides[len(sides)-1].Settings != nil {
		return sides[len(sides)-1].Settings.Version
	}
	return settings.Latest8
}

// systemsIn returns a function that gives the last system that amendments have for any of a node's names, or "".
func systemsIn(amendments []inventory.Amendment) func(names ...string) string {
	var globs []int
	named := map[string]int{} // positions, from 1
	for i, a := range amendments {
		if a.OS != "" && inventory.IsGlob(a.Glob) {
			globs = append(globs, i+1)
		} else if a.OS != "" {
			named[a.Glob] = i + 1
		}
	}
	return func(names ...string) string {
		last := 0
		for _, name := range names {
			last = max(last, named[name])
			for _, position := range globs {
				if (inventory.Selection{amendments[position-1].Glob}).Matches(name) {
					last = max(last, position)
				}
			}
		}
		if last == 0 {
			return ""
		}
		return amendments[last-1].OS
	}
}

func systemLabel(system string) string {
	label := filepath.Base(system)
	for _, extension := range []string{".facts", ".json", ".yaml", ".yml"} {
		label = strings.TrimSuffix(label, extension)
	}
	return label
}

// madeUpNames returns the nodes' names, each with its class if it stands for one.
func (r *run) madeUpNames(wanted *Nodes, overlaid, written []inventory.Amendment, sides []code.Side) (map[string]string, error) {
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
			names[inventory.ClassNode(class)] = class
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	for i, side := range sides {
		if side.Settings == nil || i > 0 && haveSameManifest(&sides[0], &side) {
			continue
		}
		blocks := inventory.NodeBlocks(side.Snapshot, side.Settings.Manifest)
		served := map[int]bool{} // by a name in an overlay, which is truer than one that is made up
		for _, a := range overlaid {
			if name, _, _ := strings.Cut(a.Glob, "@"); !inventory.IsGlob(name) {
				served[inventory.BlockOf(blocks, name)] = true
			}
		}
		var unnamed []string
		for i, block := range blocks {
			switch {
			case block.Pattern != nil && served[i]:
			case block.Name == "":
				unnamed = append(unnamed, "/"+block.Pattern.Source()+"/")
			default:
				names[block.Name] = ""
			}
		}
		if len(unnamed) > 0 {
			r.Note("no name could be made up for these node blocks, so give one in --nodes: " + strings.Join(unnamed, ", "))
		}
	}
	given := slices.Clone(wanted.Globs)
	for _, a := range slices.Concat(overlaid, written) {
		given = append(given, a.Glob)
	}
	for _, name := range given {
		if name, _, _ = strings.Cut(name, "@"); !inventory.IsGlob(name) {
			names[name] = ""
		}
	}
	if len(names) == 0 {
		names[inventory.DefaultNode] = ""
	}
	return names, nil
}

func haveSameManifest(from, to *code.Side) bool {
	return from.Settings != nil && from.Settings.Manifest == to.Settings.Manifest && code.Alike(from, to, to.Settings.Manifest)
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
