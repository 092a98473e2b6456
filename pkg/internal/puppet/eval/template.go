package eval

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// rendering is the output of the EPP templates in progress, the innermost last.
type rendering struct {
	text      []byte
	start     int
	sensitive bool
	bytes     bool // see value.Bytes
}

func renderText(text string) expr {
	return func(f *frame) value.Value {
		out := &f.c.rendering
		f.c.budget.GrowString(len(out.text)-out.start+len(text), len(text))
		out.text = append(out.text, text...)
		out.bytes = out.bytes && value.BytesAfter(true, false, value.String(text))
		return value.Undef
	}
}

func (t *translator) renderExpr(node *syntax.RenderExpr) expr {
	at, code := t.place(node), t.term(node.X)
	return func(f *frame) value.Value {
		v, out := code.evaluate(f), &f.c.rendering
		if secret, ok := v.(*value.Sensitive); ok {
			v, out.sensitive = secret.Value, true
		}
		f.c.at = at
		out.bytes = value.BytesAfter(out.bytes, len(out.text) == out.start, v)
		out.text = f.c.appendText(out.text, out.start, v)
		return value.Undef
	}
}

func (p *Program) newTemplate(manifest *loader.Manifest) *closure {
	if len(manifest.Definitions) > 0 {
		diag.Failf("the template %s holds a definition, which a template may not", manifest.Path)
	}
	// Any name may be given to a template that lists no parameters.
	var mentioned []string
	if !manifest.HasParams {
		walkBody(manifest.Body, func(node syntax.Node) bool {
			if variable, ok := node.(*syntax.Variable); ok && !strings.Contains(variable.Name, "::") {
				mentioned = append(mentioned, variable.Name)
			}
			return true
		})
	}
	t := p.translator(manifest)
	cl := newClosure("the template", &place{file: manifest, line: 1}, t.unit(manifest.Params, mentioned, nil, manifest.Body))
	cl.open, cl.catchesReturn = !manifest.HasParams, false
	return cl
}

func epp(c *compile, s *scope, call *function.Call) value.Value {
	name := call.String(0)
	if !strings.HasSuffix(name, ".epp") && (!strings.HasPrefix(name, "/") || c.FindTemplate(name) == "") {
		name += ".epp"
	}
	path := c.mustFindTemplate(name)
	if c.observer != nil {
		defer c.observer.Leave(c.observer.Enter(templateStep(path)))
	}
	template := c.program.templates.Get(c.files, path, func() *closure {
		return c.program.newTemplate(c.program.loader.Template(c.files, path))
	})
	global := s.global()
	f := c.enter(template.layout, &global.base)
	global.match = nil
	return template.render(f, call.Arg(1))
}

func inlineEPP(c *compile, s *scope, call *function.Call) value.Value {
	if c.observer != nil {
		defer c.observer.Leave(c.observer.Enter(c.inlineStep(call)))
	}
	text := call.String(0)
	template := c.program.inline.Get(c.files, text, func() *closure {
		c.files.Grow(16 * len(text))
		return c.program.newTemplate(c.program.loader.InlineTemplate(c.files, text))
	})
	return template.render(c.enter(template.layout, s.locals), call.Arg(1))
}

func (cl *closure) render(f *localFrame, args value.Value) value.Value {
	given, _ := args.(*value.Hash)
	cl.bindByName(f, given)
	out := &f.c.rendering
	outer := *out
	out.start, out.sensitive, out.bytes = len(out.text), false, false
	defer func() {
		outer.text = out.text[:len(outer.text)]
		*out = outer
	}()

	ended := false
	body := unit{catchesNext: cl.catchesNext, body: func(f *frame) value.Value {
		cl.body(f)
		ended = true
		return value.Undef
	}}
	result := body.run(&f.frame)
	if ended {
		result = value.String(out.text[out.start:])
		if out.bytes {
			result = value.Bytes(value.Text(result))
		}
		if out.sensitive {
			result = &value.Sensitive{Value: result}
		}
	} else if !renderedType.Instance(result) {
		f.from.failf("next() has left the template with %s in place of its text", describe(result))
	}
	return cl.finish(f, result)
}

func (cl *closure) bindByName(f *localFrame, given *value.Hash) {
	for _, entry := range given.Entries() {
		key, _ := entry.Key.(value.String)
		name := string(key)
		switch slot, isParam := cl.layout.hasParam(name); {
		case strings.Contains(name, "::"):
			panic(diag.Decline("a qualified name among a template's arguments"))
		case cl.open:
			f.assign(name, entry.Value)
		case isParam:
			f.vars[slot] = entry.Value
		case !value.IsUndef(entry.Value):
			panic(suggest(diag.Errorf(diag.Compile, "the template has no parameter '%s'", name), name, cl.layout.paramNames()))
		}
	}
	for i := range cl.params {
		if cl.params[i].initial.exists() && value.IsUndef(f.vars[i]) {
			f.vars[i] = nil
		}
	}
	f.binding = true
	for i := range cl.params {
		if initial := &cl.params[i].initial; f.vars[i] == nil && initial.exists() {
			f.vars[i] = initial.evaluate(&f.frame)
		}
	}
	f.binding = false
	for i := range cl.params {
		if param := &cl.params[i]; f.vars[i] == nil {
			panic(f.from.errorf("the template needs a value for parameter '%s'", param.name).
				WithNote(param.place.pos(), "'%s' is declared here", param.name))
		} else if complaint := param.complaint(f.up, f.vars[i]); complaint != "" {
			panic(param.wanting(f.from.errorf("the template's parameter '%s' %s", param.name, complaint), f.up, f.vars[i]).
				WithNote(param.place.pos(), "'%s' is declared here", param.name))
		}
	}
}

func (c *compile) mustFindTemplate(name string) string {
	path := c.FindTemplate(name)
	if path == "" {
		panic(diag.Errorf(diag.Compile, "there is no template '%s'", name).Raising("Puppet::ParseError").Coded(diag.MissingFile, name))
	}
	return path
}

func erb(c *compile, s *scope, call *function.Call) value.Value {
	return c.joinRendered(call, func(name string) string {
		path := c.mustFindTemplate(name)
		if c.observer != nil {
			defer c.observer.Leave(c.observer.Enter(templateStep(path)))
		}
		if render := c.program.services.Renderer; render != nil {
			text, err := c.files.Read(path)
			diag.Check(err)
			text, err = source.WithoutMark(text)
			diag.Check(err)
			return render(s, path, text)
		}
		return c.PluginSession().RenderFile(s, path)
	})
}

func inlineERB(c *compile, s *scope, call *function.Call) value.Value {
	return c.joinRendered(call, func(text string) string {
		if c.observer != nil {
			defer c.observer.Leave(c.observer.Enter(c.inlineStep(call)))
		}
		if render := c.program.services.Renderer; render != nil {
			return render(s, "", text)
		}
		return c.PluginSession().RenderText(s, text)
	})
}

func (c *compile) joinRendered(call *function.Call, render func(string) string) value.Value {
	var joined string
	bytes := false
	for i, arg := range call.Args {
		text, ok := legacyArgument(arg).(value.String)
		if !ok {
			diag.Failf("%s() takes Strings, got %s", call.Name, value.TypeName(arg))
		}
		rendered := render(string(text))
		c.checkServed()
		c.budget.GrowString(len(joined)+len(rendered), len(rendered))
		joined, bytes = joined+rendered, value.BytesAfter(bytes, i == 0, value.String(rendered))
	}
	switch {
	case bytes && joined == "":
		return value.EmptyBytes
	case bytes:
		return value.Bytes(joined)
	case value.String(joined).IsBytes(): // it followed an empty part, whose encoding counts
		joined = strings.Clone(joined)
	}
	return value.String(joined)
}
