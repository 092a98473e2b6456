package inventory

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/regex"
	"troupe/pkg/snapshot"
)

// maxFolderDepth stops the search of a folder that links to itself.
const maxFolderDepth = 16

// manifests lists the .pp files at or below a path.
func manifests(code *snapshot.Snapshot, name string, depth int) (files []string) {
	entries, err := code.ReadDir(name)
	if err != nil && strings.HasSuffix(name, ".pp") {
		return []string{name}
	}
	for _, entry := range entries {
		if depth < maxFolderDepth && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, manifests(code, path.Join(name, entry.Name()), depth+1)...)
		}
	}
	return files
}

// mainManifests lists the files that the setting manifest stands for. As in Puppet, that of one file may lack ".pp".
func mainManifests(code *snapshot.Snapshot, setting string) []string {
	info, err := code.Stat(setting)
	if errors.Is(err, fs.ErrNotExist) {
		setting = strings.TrimSuffix(setting, ".pp") + ".pp"
		info, err = code.Stat(setting)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || !info.IsDir():
		return []string{setting}
	}
	return manifests(code, setting, 0)
}

// HasManifests reports whether there is a main manifest at a path.
func HasManifests(code *snapshot.Snapshot, manifest string) bool {
	return len(mainManifests(code, manifest)) > 0
}

// definitions gives nothing for a file that is broken, which a compile will report.
func definitions(code *snapshot.Snapshot, file string) (found []syntax.Node, parsed bool) {
	text, err := code.ReadFile(file)
	if err != nil {
		return nil, false
	}
	tree, err := syntax.Parse(string(text))
	if err != nil {
		return nil, false
	}
	found = append(found, tree.Definitions...)
	return found, true
}

// DefaultNode is the made-up node of the default block.
const DefaultNode = "default." + StockDomain

// ClassNode names the made-up node of a class.
func ClassNode(class string) string { return strings.ReplaceAll(class, "::", "-") + "." + StockDomain }

// NodeBlock is one host of a node block.
type NodeBlock struct {
	// Name is that of a node for it, or "" for a Pattern that none could be made up for.
	Name    string
	Pattern *regex.Regexp // or nil
	Body    []syntax.Node
}

// IsDefault reports whether the block is for the nodes that have no other.
func (b NodeBlock) IsDefault() bool { return b.Name == DefaultNode && b.Pattern == nil }

// NodeBlocks lists those of the main manifest, in its order.
func NodeBlocks(code *snapshot.Snapshot, manifest string) (blocks []NodeBlock) {
	if manifest == "" {
		return nil
	}
	for _, file := range mainManifests(code, manifest) {
		found, _ := definitions(code, file)
		for _, definition := range found {
			written, isBlock := definition.(*syntax.NodeDef)
			if !isBlock {
				continue
			}
			for _, host := range written.Hosts {
				block := NodeBlock{Name: DefaultNode, Body: written.Body}
				switch host := host.(type) {
				case *syntax.String:
					if host.Value != "default" {
						block.Name = strings.ToLower(host.Value)
					}
				case *syntax.Regexp:
					pattern, err := regex.Compile(host.Source, 0)
					if err != nil {
						continue // each compile says so
					}
					block.Name, block.Pattern = nameMatching(pattern), pattern
				}
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

// BlockOf returns the index of the block that Puppet would choose for a node, or -1.
func BlockOf(blocks []NodeBlock, name string) int {
	for _, fits := range []func(NodeBlock) bool{
		func(b NodeBlock) bool { return b.Pattern == nil && b.Name == name },
		func(b NodeBlock) bool { return b.Pattern != nil && b.Pattern.Match(name) },
		NodeBlock.IsDefault,
	} {
		if at := slices.IndexFunc(blocks, fits); at >= 0 {
			return at
		}
	}
	return -1
}

// nameMatching makes up a node's name that a regular expression matches, or gives "".
func nameMatching(real *regex.Regexp) string {
	name := strings.ToLower(regex.Example(real.Source()))
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "-") {
		name = "node" + name
	}
	for _, candidate := range []string{name, name + "example.com", name + "1"} {
		whole := !strings.HasSuffix(candidate, ".") && (!strings.HasSuffix(name, "-") || candidate == name+"1")
		if whole && CheckName(candidate) == nil && real.Match(candidate) {
			return candidate
		}
	}
	return ""
}

// Classes lists the classes on a module path whose names match a glob, such as role::*.
func Classes(code *snapshot.Snapshot, modulePath []string, glob string) (names []string) {
	moduleGlob, _, _ := strings.Cut(glob, "::")
	seen := map[string]bool{}
	for _, folder := range modulePath {
		modules, _ := code.ReadDir(folder) // Puppet passes over a folder that is not there
		for _, module := range modules {
			if seen[module.Name()] || !(Selection{moduleGlob}).Matches(module.Name()) {
				continue
			}
			seen[module.Name()] = true
			root := path.Join(folder, module.Name(), "manifests")
			for _, file := range manifests(code, root, 0) {
				name := module.Name() + strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(file, root), ".pp"), "/", "::")
				if file == root+"/init.pp" {
					name = module.Name()
				}
				if (Selection{glob}).Matches(name) && holdsClass(code, file, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// holdsClass counts a broken file in, so that its node fails and is not left out.
func holdsClass(code *snapshot.Snapshot, file, name string) bool {
	found, parsed := definitions(code, file)
	return !parsed || slices.ContainsFunc(found, func(definition syntax.Node) bool {
		class, isClass := definition.(*syntax.Class)
		return isClass && strings.TrimPrefix(class.Name, "::") == name
	})
}
