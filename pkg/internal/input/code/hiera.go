package code

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/yaml"
	"troupe/pkg/snapshot"
)

// addGlobalLayer mounts a global hiera.yaml with its data, and not the whole of its
// folder, which on a server holds the keys.
func (m *mounter) addGlobalLayer(config string) {
	m.add(config)
	if m.err != nil || config == "" {
		return
	}
	home := path.Dir(config)
	for _, folder := range append(HieraOption(m.code, config, "datadir"), "data") {
		if fixed, _, varies := strings.Cut(folder, "%{"); varies {
			folder, _ = path.Split(fixed)
		}
		if !path.IsAbs(folder) {
			folder = path.Join(home, folder)
		}
		_, belowHome := paths.Inside(home, folder)
		_, holdsHome := paths.Inside(folder, home)
		if !holdsHome && (belowHome || !m.sandbox) {
			m.add(path.Clean(folder))
		}
	}
}

// HieraOption returns every value that a hiera.yaml has for a key, at any level.
func HieraOption(code *snapshot.Snapshot, config, key string) (values []string) {
	content, _ := code.ReadFile(config) // the compile reports a file that is bad
	document, _ := yaml.Parse(content, yaml.Options{})
	var visit func(node *yaml.Value)
	visit = func(node *yaml.Value) {
		if found := node.Get(key); found != nil {
			values = append(values, found.Text)
		}
		for _, item := range node.Items {
			visit(item)
		}
		for _, pair := range node.Pairs {
			visit(pair.Value)
		}
	}
	if document != nil {
		visit(document)
	}
	return values
}

// StrayData is a datadir that a side does not hold.
type StrayData struct {
	Config, Folder string
	Missing        bool // or else it is outside the code
}

// InEnvironment fills the environment's name into a path of a hiera.yaml.
func InEnvironment(name, environment string) string {
	return strings.NewReplacer("%{environment}", environment, "%{::environment}", environment, "%{server_facts.environment}", environment).Replace(name)
}

// findStrayData checks the folders that a hiera.yaml names, as far as they are the same for all nodes.
func (m *mounter) findStrayData(config string, options *engine.Options) (stray []StrayData) {
	for _, folder := range HieraOption(m.code, config, "datadir") {
		folder = InEnvironment(folder, options.Environment)
		if fixed, _, varies := strings.Cut(folder, "%{"); varies {
			folder, _ = path.Split(fixed)
		}
		if !path.IsAbs(folder) {
			folder = path.Join(path.Dir(config), folder)
		}
		found := StrayData{config, path.Clean(folder), !m.has(folder) && (m.sandbox || m.code.Covers(folder) || !paths.Exists(folder))}
		if (found.Missing || !paths.Within(options.Code, Follow(m.code, found.Folder))) && !slices.Contains(stray, found) {
			stray = append(stray, found)
		}
	}
	return stray
}

func (s StrayData) String() string {
	if s.Missing {
		return fmt.Sprintf("warning: the datadir %s of %s does not exist; --mount or --overlay can supply it", s.Folder, s.Config)
	}
	return fmt.Sprintf("warning: the datadir %s of %s lies outside the revision, so a diff sees no change to it; see --mount", s.Folder, s.Config)
}
