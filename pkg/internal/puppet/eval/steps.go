package eval

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/function"
)

// Observer implements function.Compile.
func (c *compile) Observer() observe.Observer {
	if c.observer == nil {
		return nil
	}
	return (*placing)(c)
}

// placing is the observer of Hiera, Ruby and the host, which do not know what code they work for.
type placing compile

func (p *placing) Leave(depth int)         { p.observer.Leave(depth) }
func (p *placing) Count(kind observe.Kind) { p.observer.Count(kind) }

func (p *placing) Enter(step observe.Step) int {
	c := (*compile)(p)
	switch {
	case step.Pos.Known():
	case c.askingFor != nil:
		step.Pos = c.askingFor.stepPos()
	default:
		step.Pos = c.callPlace().stepPos()
		if step.Kind == observe.Host && c.callDepth > 0 {
			if innermost := &c.calls[c.callDepth-1].call; innermost.Block == nil && !isDeclaration(innermost.Name) {
				step.Name = innermost.Name + ": " + step.Name
			}
		}
	}
	return c.observer.Enter(step)
}

// place is pos without the column, which takes time to find.
func (s *place) stepPos() diag.Pos {
	if s == nil {
		return diag.Pos{}
	}
	return diag.Pos{File: s.file.Path, Line: int(s.line)}
}

func (r *resource) step() observe.Step {
	d := r.definition
	switch d.kind {
	case defineKind:
		return observe.Step{Kind: observe.Define, Name: d.name, Title: r.title, Pos: d.place.stepPos()}
	case nodeKind:
		return observe.Step{Kind: observe.Class, Name: "node " + d.nodeName(), Pos: d.place.stepPos()}
	}
	return observe.Step{Kind: observe.Class, Name: d.name, Pos: d.place.stepPos()}
}

// functionStep gives no step for a built-in function. Its time belongs to the
// code that calls it, or every slow loop would be blamed on each().
func functionStep(target function.Function, name string) (step observe.Step, timed bool) {
	switch target := target.(type) {
	case *closure:
		return observe.Step{Kind: observe.Function, Name: name, Pos: target.place.stepPos()}, true
	case *rubyFunction:
		return observe.Step{Kind: observe.Function, Name: name, Pos: diag.Pos{File: target.path, Line: 1}}, true
	}
	return step, false
}

func templateStep(path string) observe.Step {
	name := path
	if before, after, found := strings.Cut(path, "/templates/"); found {
		name = before[strings.LastIndexByte(before, '/')+1:] + "/" + after
	}
	return observe.Step{Kind: observe.Template, Name: name, Pos: diag.Pos{File: path, Line: 1}}
}

// inlineStep stands for a template that has no file. Its text may hold any value.
func (c *compile) inlineStep(call *function.Call) observe.Step {
	return observe.Step{Kind: observe.Template, Name: call.Name, Pos: c.callPlace().stepPos()}
}

// translateApart makes the translation of d, if that is still to do, a step of first use.
func (c *compile) translateApart(d *definition) {
	if !d.ready.Load() {
		defer c.observer.Leave(c.observer.Enter(observe.Step{Kind: observe.Parse, Name: d.place.stepPos().File}))
		d.code()
	}
}

func (c *compile) runMain() {
	if c.observer != nil {
		step := observe.Step{Kind: observe.Class, Name: "main"}
		if len(c.main.files) > 0 {
			step.Pos = diag.Pos{File: c.main.files[0].Path, Line: 1}
		}
		defer c.observer.Leave(c.observer.Enter(step))
	}
	c.main.class.unit.body(&c.top.base)
}

// nodeName is that of a node block as it is written.
func (d *definition) nodeName() string {
	if d.pattern != nil {
		return "/" + d.pattern.Source() + "/"
	}
	return d.name
}
