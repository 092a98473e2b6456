package engine

import (
	"maps"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/builtin"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/hiera"
	"troupe/pkg/internal/puppet/plugin"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
)

func (e *Environment) services() eval.Services {
	texts := &reuse.Texts{}
	plugins := plugin.New(e.settings, texts)
	if e.extensions.NoPlugins {
		plugins = withoutPlugins{plugins}
	}
	return eval.Services{
		Data: hiera.New(e.settings), Plugins: plugins, Texts: texts, ResourceTypes: e.extensions.Types, Renderer: e.extensions.Renderer, Stub: e.stubOf,
		Function: func(name string) function.Function {
			if added := e.extensions.Functions[name]; added != nil {
				return added
			}
			return builtin.Find(name, e.settings.Major)
		},
		FunctionNames: func() []string {
			return slices.AppendSeq(slices.Clone(builtin.Names(e.settings.Major)), maps.Keys(e.extensions.Functions))
		},
	}
}

// withoutPlugins renders templates, and declines all of a module's Ruby library.
type withoutPlugins struct{ function.Plugins }

func switchedOff(path string) *diag.Error {
	err := diag.Decline("Ruby plugins while they are switched off")
	return err.WithNote(diag.Pos{File: path}, "this plugin is needed")
}

func (withoutPlugins) LoadFunction(_ function.Compile, _, path string, _ bool) function.Function {
	panic(switchedOff(path))
}

func (withoutPlugins) LoadType(c function.Compile, name, path string) *restype.Type {
	if path == "" {
		return restype.Own(name, c.Settings())
	}
	panic(switchedOff(path))
}

func (withoutPlugins) LoadDataType(_ function.Compile, _, path string) value.Type {
	panic(switchedOff(path))
}
