package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/erb"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// inlineFile is what Ruby calls the file of an inline template.
const inlineFile = "(erb)"

// Templates see the local variables of the method of Puppet's that renders
// them. So a block can assign to one, and the value is still there after it.
func compileTemplate(content string) (*interp.Program, error) {
	file, err := erb.Parse(content, "result", "string", "template")
	if err != nil {
		return nil, syntaxFailure(err)
	}
	return interp.Compile(file), nil
}

var (
	inlineTemplates = source.NewParser(12, compileTemplate)
	templates       = source.NewParser(12, func(content string) (*interp.Program, error) {
		text, err := source.WithoutMark(content)
		if err != nil {
			return nil, err
		}
		return compileTemplate(text)
	})
)

var (
	templateClass   = interp.DefineClass(parserModule, "TemplateWrapper", interp.ObjectClass).Include(utilModule).Scratch()
	templateNesting = []*interp.Class{templateClass}

	// unavailable stands for an object of Puppet's that we lack. Any use of it declines.
	unavailable = interp.NewSharedObject(interp.DefineClass(puppetModule, "Internals", interp.BasicObjectClass), nil)
)

func (s *session) RenderFile(scope function.Scope, path string) string {
	program, err := templates.Parse(s.compile.Files(), path)
	diag.Check(err)
	return s.render(scope, program, path)
}

func (s *session) RenderText(scope function.Scope, text string) string {
	if value.String(text).IsBytes() {
		text = erb.AsBinary(text)
	}
	program, err := inlineTemplates.ParseText(s.compile.Files(), text)
	if err != nil {
		failure := *diag.From(diag.Compile, err)
		failure.Pos = diag.Pos{} // the line is not one of the manifest's
		panic(&failure)
	}
	return s.render(scope, program, inlineFile)
}

func (s *session) render(scope function.Scope, program *interp.Program, path string) (output string) {
	s.enter(func() {
		t := &template{session: s, scope: scope, path: path, started: len(s.assigned)}
		known, given := s.outcomesOf(program, path), inputs{scope: scope, template: t}
		if result := s.reused(known, given); result != nil {
			output = stringOf(result)
			return
		}
		self := s.vm.NewObject(templateClass, t)
		output = stringOf(s.recorded(known, given, self, func() value.Value {
			return exportString(s.vm.ToStr(s.vm.RunIn(program, interp.Binding{
				File: path, Self: self, Nesting: templateNesting, Method: "result", Locals: []interp.Value{nil, unavailable, unavailable},
			})))
		}))
	})
	return output
}

// template is the self of a template. Its instance variables are the scope's variables.
type template struct {
	session     *session
	scope       function.Scope
	scopeObject interp.Value
	path        string
	started     int // len(session.assigned) then: Puppet binds the variables before it renders
}

func (t *template) Ivar(name string) (interp.Value, bool) {
	if name == "@__scope__" || name == "@__file__" {
		t.session.vm.Decline("a template's %s", name)
	}
	v := t.session.noted(t.scope, read{kind: readIvar, name: name[1:]}, t.variable(name[1:]))
	if value.IsUndef(v) { // Ruby's :undef too
		return nil, v != nil
	}
	return t.session.toRuby(v), true
}

// variable returns the value of @name, or nil.
func (t *template) variable(name string) value.Value {
	v := t.scope.Visible(name)
	if v == nil && strings.Contains(name, "_") {
		if odd, found := t.session.oddVariables()[name]; found {
			v = t.scope.Visible(odd)
		}
	}
	if v == nil || slices.Contains(t.session.assigned[t.started:], name) {
		return nil
	}
	return v
}

func (t *template) IvarNames() []string {
	names := []string{"@__scope__"}
	if t.path != inlineFile {
		names = append(names, "@__file__")
	}
	for _, variable := range t.scope.Variables().Entries() {
		names = append(names, "@"+ivarName(stringOf(variable.Key)))
	}
	return names
}

// oddVariables finds the facts and node parameters whose names a template must spell differently.
func (s *session) oddVariables() map[string]string {
	if s.oddNames == nil {
		s.oddNames = map[string]string{}
		for name := range s.compile.GivenNames() {
			if spelt := ivarName(name); spelt != name {
				s.oddNames[spelt] = name
			}
		}
	}
	return s.oddNames
}

func ivarName(variable string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, variable)
}

func init() {
	define := func(name string, arity int, body func(c interp.Call, t *template) interp.Value) {
		templateClass.Def(name, arity, arity, func(c interp.Call) interp.Value { return body(c, self[*template](c)) })
	}
	templateClass.Def("scope", 0, 0, func(c interp.Call) interp.Value {
		t := selfForReading[*template](c)
		if t.scopeObject == nil {
			t.scopeObject = t.session.scopeObject(t.scope)
		}
		return t.scopeObject
	})
	define("file", 0, func(_ interp.Call, t *template) interp.Value {
		if t.path == inlineFile {
			return nil
		}
		return interp.NewString(t.path)
	})
	define("to_s", 0, func(_ interp.Call, t *template) interp.Value {
		if t.path == inlineFile {
			return interp.NewString("template[inline]")
		}
		return interp.NewString("template[" + t.path + "]")
	})
	templateClass.Def("has_variable?", 1, 1, func(c interp.Call) interp.Value {
		t := selfForReading[*template](c)
		return interp.Bool(!value.IsNil(t.session.variable(t.scope, c.ToS(c.Args[0]))))
	})
	define("classes", 0, func(_ interp.Call, t *template) interp.Value { return interp.NewStrings(t.session.compile.Classes()) })
	define("all_tags", 0, func(_ interp.Call, t *template) interp.Value { return interp.NewStrings(t.session.compile.Tags()) })
	define("tags", 0, func(interp.Call, *template) interp.Value {
		panic(interp.NewException(interp.NotImplementedError, "tags is gone: use all_tags"))
	})
	defineLogMethods(templateClass, (*interp.Class).Def)
	templateClass.Complete("script_line")
	defineWrapper()
}

// defineWrapper lets a function render a template as Puppet's own do.
func defineWrapper() {
	templateClass.DefSingleton("new", 1, 1, func(c interp.Call) interp.Value {
		return c.NewObject(wrapperClass, &template{session: sessionOf(c), scope: argument[function.Scope](c, 0)})
	})
	templateClass.Lacks("result", "file=")
	wrapperClass.Def("file=", 1, 1, func(c interp.Call) interp.Value {
		t := self[*template](c)
		if t.path = t.session.compile.FindTemplate(c.Str(0)); t.path == "" {
			refuse(parseError, "there is no template '%s'", c.Str(0))
		}
		return c.Args[0]
	})
	wrapperClass.Def("file", 0, 0, func(c interp.Call) interp.Value { return stringOrNil(self[*template](c).path) })
	wrapperClass.Def("result", 0, 1, func(c interp.Call) (rendered interp.Value) {
		t := self[*template](c)
		if c.Arg(0) == nil && t.path == "" {
			return c.Unsupported()
		}
		t.session.inPuppet(func() {
			if c.Arg(0) != nil {
				rendered = importString(value.String(t.session.RenderText(t.scope, stringOf(exportString(c.ToStr(c.Args[0]))))))
			} else {
				rendered = importString(value.String(t.session.RenderFile(t.scope, t.path)))
			}
		})
		return rendered
	})
}

// wrapperClass is a TemplateWrapper that Ruby made. The template does not see it, so it takes no variables.
var wrapperClass = interp.DefineClass(parserModule, "TemplateRenderer", interp.ObjectClass).Driven()
