// Package eval evaluates Puppet code into a catalog.
//
// A Program is an environment's code. It translates each class, function and
// template on first use into closures whose variables are slots and whose calls
// and types are resolved, and all compiles share the result. Whatever a compile
// changes lives in its own struct.
package eval

import (
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Services are the parts of the compiler that the evaluator calls on.
type Services struct {
	Data    function.Data
	Plugins function.Plugins
	Texts   *reuse.Texts // those of Plugins too
	// Function returns a function that ranks above the environment's own, or nil.
	Function      func(name string) function.Function
	FunctionNames func() []string
	// Stub, if set, returns what is asked before any function of that name, or nil. That gives nil to pass a call on.
	Stub func(name string) func(*function.Call) value.Value
	// ResourceTypes rank above all others.
	ResourceTypes []*restype.Type
	// Renderer, if set, renders ERB in place of Plugins. Path is "" for an inline template.
	Renderer func(scope function.Scope, path, text string) string
}

// Program is the code of one environment. It is safe for concurrent use.
type Program struct {
	settings *settings.Settings
	loader   *loader.Loader
	services Services

	main          cached[*mainManifest]
	files         source.Memo[string, *file]
	definitions   source.Memo[definitionKey, *definition]
	classes       source.Memo[string, *definition] // by their names as written
	resourceTypes source.Memo[string, *resourceType]
	nativeTypes   source.Memo[string, *restype.Type]
	dataTypes     source.Memo[string, value.Type]
	functions     source.Memo[functionKey, function.Function]
	loaded        source.Memo[string, function.Function] // by path
	templatePaths source.Memo[string, string]
	templates     source.Memo[string, *closure]
	inline        source.Memo[string, *closure]
	texts         texts
	store         reuse.Store // of the statements
	shelves       shelves
	subjects      subjects
	typeCount     atomic.Uint32
}

// texts holds one copy of each short string and each reference in a program's code.
type texts struct {
	strings    *reuse.Texts
	references source.Table[value.Ref, *value.Ref]
}

// builtInTexts is for the definitions that no file has, which all programs share.
var builtInTexts = texts{strings: &reuse.Texts{}}

func (t *texts) value(text value.String) value.Value {
	const short = 48
	if len(text) > short {
		return text
	}
	kept, _ := t.strings.Text(text)
	return kept
}

func (t *texts) reference(ref *value.Ref) *value.Ref { return t.references.LoadOrStore(*ref, ref) }

func (t *texts) text(text string) string { return string(t.value(value.String(text)).(value.String)) }

// NewProgram returns the program of an environment. It reads nothing yet.
func NewProgram(s *settings.Settings, services Services) *Program {
	p := &Program{settings: s, loader: loader.New(s), services: services}
	p.store = reuse.Store{MaxBytes: maxRemembered, MaxElements: maxElements, MaxBranches: maxBranches, Texts: services.Texts, Wary: true}
	p.texts.strings = services.Texts
	return p
}

// cached holds one answer that follows from the files alone.
type cached[T any] = source.Cell[T]

// A place is a position in the code.
type place struct {
	file     *loader.Manifest
	offset   syntax.Pos
	line     int32
	adds     bool // it is that of an attribute with +>
	resolved bool // see arrow.ownPlace
}

func newPlace(file *loader.Manifest, node syntax.Node) *place {
	return &place{file: file, offset: node.Offset(), line: int32(file.Line(node.Offset()))}
}

// pos returns the place, which is unknown for a nil place.
func (s *place) pos() diag.Pos {
	if s == nil {
		return diag.Pos{}
	}
	if s.file.File == nil {
		return diag.Pos{File: s.file.Path, Line: int(s.line)}
	}
	pos := s.file.Position(s.offset)
	pos.File = s.file.Path
	return pos
}

// locate gives err this place, unless it has one.
func (s *place) locate(err *diag.Error) *diag.Error {
	if s == nil || err.Pos.Known() {
		return err
	}
	err = err.At(s.pos())
	if s.file.File != nil {
		err.Source = s.file.LineText(int(s.line))
	}
	return err
}

func (s *place) errorf(format string, args ...any) *diag.Error {
	return s.locate(diag.Errorf(diag.Compile, format, args...))
}

func (s *place) failf(format string, args ...any) { panic(s.errorf(format, args...)) }

func (s *place) decline(format string, args ...any) { panic(s.locate(diag.Decline(format, args...))) }

// Loader returns what finds the program's code.
func (p *Program) Loader() *loader.Loader { return p.loader }
