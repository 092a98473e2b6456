// Package plugin is Puppet's Ruby API on our interpreter: ERB templates,
// functions of both generations, resource types, and the parts of Puppet's
// internals that modules use.
//
// What a file declares (signatures, attribute names) is learnt once, in a
// throwaway VM, and shared as plain data. Each compile that runs Ruby gets a VM
// of its own, which runs the top level of a file when it first needs it.
package plugin

import (
	"errors"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
	_ "troupe/pkg/internal/ruby/stdlib" // Ruby's libraries
	"troupe/pkg/internal/ruby/syntax"
	"troupe/pkg/internal/source"
)

// plugins is what the compiles of one environment share.
type plugins struct {
	settings     *settings.Settings
	rendered     source.Table[*interp.Program, *templateOutcomes]
	store        reuse.Store
	backends     reuse.Store // for the calls that Hiera makes, and the models of their files
	models       source.Table[modelKey, *value.Model]
	found        source.Memo[string, string]     // a path under lib/ → the first module's file, or ""
	havingFolder source.Memo[string, []string]   // see librariesWith
	legacyFiles  source.Memo[string, string]     // the same, by the name of a legacy function
	dataTypes    source.Memo[string, value.Type] // by their text
}

// New returns the Ruby side of an environment.
func New(s *settings.Settings, texts *reuse.Texts) function.Plugins {
	return &plugins{
		settings: s,
		store:    reuse.Store{MaxBytes: maxRemembered, MaxElements: maxElements, MaxBranches: maxBranches, Texts: texts},
		backends: reuse.Store{MaxBytes: maxRemembered, MaxElements: maxElements, MaxBranches: maxBranches, Texts: texts},
	}
}

func (p *plugins) Start(c function.Compile, node string) function.PluginSession {
	s := p.newSession(c)
	s.node = node
	return s
}

func (p *plugins) LoadDataType(_ function.Compile, _, path string) value.Type {
	panic(diag.Decline("data types written in Ruby").At(diag.Pos{File: path, Line: 1}))
}

// script is a compiled Ruby file.
type script struct {
	program        *interp.Program
	createFunction bool // it names Puppet::Functions.create_function
	validUTF8      bool
	inert          bool // see isInert
	firstDef       int  // the line of a legacy function's first def, or 0
}

var scripts = source.NewParser(20, func(content string) (*script, error) {
	file, err := syntax.Parse(content)
	if err != nil {
		return nil, syntaxFailure(err)
	}
	s := &script{program: interp.Compile(file), inert: isInert(file), createFunction: strings.Contains(content, "Puppet::Functions.create_function")}
	s.validUTF8 = utf8.ValidString(content)
	if strings.Contains(content, "newfunction") && strings.Contains(content, "def ") {
		s.firstDef = firstDef(reflect.ValueOf(file.Body), map[uintptr]bool{})
	}
	return s, nil
})

func syntaxFailure(err error) *diag.Error {
	fault, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return diag.From(diag.Internal, err)
	}
	failure := diag.Errorf(diag.Compile, "Ruby syntax error: %s", fault.Message)
	switch {
	case fault.Unsupported:
		failure = diag.Decline("Ruby: %s", fault.Message)
	case fault.Limit:
		failure.Kind = diag.Limit
	}
	failure.Pos.Line = fault.Line
	return failure
}

// firstDef returns the line of the first method definition under v, or 0.
func firstDef(v reflect.Value, seen map[uintptr]bool) (line int) {
	switch v.Kind() {
	case reflect.Interface:
		return firstDef(v.Elem(), seen)
	case reflect.Pointer:
		if v.IsNil() || seen[v.Pointer()] || !v.CanInterface() {
			return 0
		}
		seen[v.Pointer()] = true
		if def, ok := v.Interface().(*syntax.Def); ok {
			return def.Line()
		}
		return firstDef(v.Elem(), seen)
	case reflect.Slice:
		for i := 0; i < v.Len() && line == 0; i++ {
			line = firstDef(v.Index(i), seen)
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && line == 0; i++ {
			line = firstDef(v.Field(i), seen)
		}
	}
	return line
}

// script returns the Ruby file at path, or nil if there is none.
func (s *session) script(path string) *script {
	parsed, err := scripts.Parse(s.compile.Files(), path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	diag.Check(err)
	return parsed
}

// Load is part of interp.Loader.
func (s *session) Load(path string) *interp.Program {
	if parsed := s.script(path); parsed != nil {
		return parsed.program
	}
	return nil
}

// LoadPath is part of interp.Loader.
func (s *session) LoadPath() []string { return s.compile.LibFolders() }

// Find is how Puppet's autoloader finds a file.
func (s *session) Find(relative string) string {
	files := s.compile.Files()
	return s.found.Get(files, relative, func() string {
		for _, library := range s.librariesWith(path.Dir(relative)) {
			if file := library + "/" + relative; files.Kind(file) == source.File {
				return file
			}
		}
		return ""
	})
}

// librariesWith returns the part of LoadPath that has a folder. It spares asking each module for each file.
func (s *session) librariesWith(folder string) []string {
	if folder == "." || folder == "/" {
		return s.LoadPath()
	}
	files := s.compile.Files()
	return s.havingFolder.Get(files, folder, func() []string {
		return slices.DeleteFunc(slices.Clone(s.librariesWith(path.Dir(folder))), func(library string) bool {
			return files.Kind(library+"/"+folder) != source.Folder
		})
	})
}

func init() {
	interp.DefineModule(interp.ObjectClass, "PuppetX").Complete()
	interp.Provide("puppet", "puppet_x", "facter", "semantic_puppet")
}
