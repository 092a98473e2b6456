// Package hiera looks up data as Hiera 5 does, with the configurations of
// Hiera 3 and 4 as well. Its model is pops/lookup in Puppet's source.
//
// A layer (global, environment or module) has a config, whose levels resolve
// for each node to locations. All compiles share the configs, the parsed files,
// large values that they interpolate alike, and the merges of what they share;
// each gets its own copy of an answer, since Ruby may change it.
package hiera

import (
	"path"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Data is what the compiles of one environment, in one snapshot, share.
type Data struct {
	settings  *settings.Settings
	configs   source.Memo[string, *config] // by layer
	globs     source.Memo[string, []string]
	documents source.Memo[documentKey, *document]
	merges    source.Memo[mergeKey, *datum]
	forms     source.Table[*datum, *form]
	keyring   keyring
}

// New returns the Hiera of an environment. It reads nothing until it is asked.
func New(s *settings.Settings) *Data { return &Data{settings: s} }

// Start returns the state of one compile.
func (d *Data) Start(c function.Compile) function.DataSession {
	return &session{data: d, compile: c, files: c.Files(), settings: d.settings, layers: map[string]*layer{}, options: map[string]*optionTable{}, stores: map[string]bool{}}
}

// The names of the layers that are no module's.
const (
	globalLayer      = "global layer"
	environmentLayer = "environment layer"
)

// layer returns a layer by its name, or a module's by that of the module. It has no config if there is none.
func (s *session) layer(name string) *layer {
	l := s.layers[name]
	if l == nil {
		l = &layer{name: name, config: s.data.configs.Get(s.files, name, func() *config { return s.loadConfig(name) })}
		s.layers[name] = l
	}
	return l
}

func (s *session) loadConfig(layer string) *config {
	r := configReader{config: &config{}, files: s.files, settings: s.settings}
	var provider string // how Puppet 4 switched a layer on
	switch layer {
	case globalLayer:
		if s.settings.HieraConfig == "" {
			return nil
		}
		r.global, r.root, provider = true, path.Dir(s.settings.HieraConfig), "hiera"
	case environmentLayer:
		r.root, provider = s.settings.EnvironmentDir, field(s.settings.All(), "environment_data_provider")
	default:
		module := s.compile.Module(layer)
		if module == nil {
			return nil
		}
		r.module, r.root, provider = layer, module.Path, s.moduleProvider(module)
	}
	file := r.root + "/hiera.yaml"
	if r.global {
		file = s.settings.HieraConfig
	}
	if s.files.Kind(file) != source.Absent {
		r.path = file
		r.read()
		if r.global || r.version == 5 {
			return r.config
		}
	}
	return r.withProvider(provider)
}

func (s *session) moduleProvider(module *function.Module) string {
	content, err := s.files.Read(module.Path + "/metadata.json")
	if err != nil || !strings.Contains(content, "data_provider") {
		return ""
	}
	metadata, _ := decode.JSON(content) // the loader reports a broken one
	hash, _ := metadata.(*value.Hash)
	return field(hash, "data_provider")
}

// withProvider returns the config of a layer that has no hiera.yaml of version 5.
func (r configReader) withProvider(provider string) *config {
	if r.version == 3 {
		if r.settings.Strict == settings.StrictError {
			r.fail(0, "only the global layer may use version 3 of hiera.yaml")
		}
		r.warn("this hiera.yaml is ignored: only the global layer may use version 3")
	}
	switch {
	case provider == "function":
		name := "environment::data"
		if r.module != "" {
			name = r.module + "::data"
		}
		r.deprecate("the data provider " + name + " is deprecated; use a hiera.yaml")
		return &config{module: r.module, version: 5, levels: []level{{name: name, kind: v4DataHash, function: name}}}
	case provider != "" && provider != "hiera" && provider != "none":
		diag.Failf("%s names the data provider '%s', which does not exist", r.root, provider)
	case provider == "hiera" && r.path == "":
		r.read()
		return r.config
	case provider != "none" && r.version == 4:
		return r.config
	}
	return nil
}
