package eval

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// includeClasses adds the classes that are not in the catalog, evaluates them, and returns all their resources.
func (c *compile) includeClasses(s *scope, classes []*definition) []*resource {
	resources := c.listArena.make(len(classes))
	for i, class := range classes {
		resources[i] = c.ensureClass(s, class)
	}
	for _, r := range resources {
		c.evaluate(r)
	}
	return resources
}

func (c *compile) ensureClass(s *scope, class *definition) *resource {
	if r := c.find(classType, class.title); r != nil {
		return r
	}
	return c.addClass(s, class, nil, nil)
}

// addClass puts a class into the catalog, after the class that it inherits from.
func (c *compile) addClass(s *scope, class *definition, params []param, at *place) *resource {
	r := c.newResource(s, classType, class.titleValue, params)
	r.definition, r.place = class, at
	if class.parent != "" {
		c.budget.Enter()
		c.ensureClass(s, c.parentOf(class))
		c.budget.Leave()
	}
	c.tags.addToCatalog(r.tags)
	c.add(r)
	return r
}

func (c *compile) parentOf(class *definition) *definition {
	return class.parentClass.Get(c.files, func() *definition { return c.findParent(class) })
}

func (c *compile) findParent(class *definition) *definition {
	parent := c.findClass(class.parent)
	if parent == nil {
		panic(c.unknown("class", class.parent).WithNote(class.place.pos(), "%s inherits from it", class.name))
	}
	for ancestor, steps := parent, 0; ancestor != nil && ancestor.parent != "" && steps < 100; steps++ {
		if ancestor = c.findClass(ancestor.parent); ancestor == class {
			class.place.failf("class %s inherits from itself", class.name)
		}
	}
	return parent
}

// evaluate runs the body of a class, a defined resource or a node block, once.
func (c *compile) evaluate(r *resource) { c.evaluateMatched(r, nil) }

func (c *compile) evaluateMatched(r *resource, nodeMatch *match) {
	if r.evaluated {
		return
	}
	r.evaluated = true
	c.spoil()
	d, at, outer := r.definition, c.at, c.evaluating
	c.budget.Enter()
	c.evaluating = r
	if c.observer != nil {
		defer c.observer.Leave(c.observer.Enter(r.step()))
		c.translateApart(d)
	}
	r.inheritTags(r.scope.resource)
	s := c.openScope(r)
	stray := c.bindGiven(r, s, at)
	c.at = at
	if u := d.code(); u.bindingBody != nil && stray == nil && !u.catchesNext && !u.catchesReturn {
		u.bindingBody.run(&s.base, 0)
	} else {
		c.bindDefaults(&s.base, stray)
		if d.kind == classKind {
			c.addToStage(r)
		}
		s.match = nodeMatch
		u.run(&s.base)
	}
	if nodeMatch != nil {
		s.match = nil
	}
	c.at, c.evaluating = at, outer
	c.budget.Leave()
}

func (c *compile) openScope(r *resource) *scope {
	d := r.definition
	if d.parent == "" {
		return c.newScope(d, r, r.scope)
	}
	parent := c.parentOf(d)
	c.evaluate(c.find(classType, parent.title))
	inherited := c.classScopes[parent.name]
	if inherited == nil {
		diag.Failf("class %s is needed before its parent %s has its parameters", d.name, parent.name)
	}
	s := c.newScope(d, r, inherited)
	s.inherited = inherited
	return s
}

// bindGiven gives the parameters the declaration's values, or Hiera's. It returns the first attribute that is no parameter.
func (c *compile) bindGiven(r *resource, s *scope, at *place) (stray *param) {
	d, u, f := r.definition, r.definition.code(), &s.base
	if len(u.layout.names) < len(u.params)+len(implicitVariables) || u.layout.names[len(u.params)] != implicitVariables[0] ||
		u.layout.names[len(u.params)+1] != implicitVariables[1] {
		at.failf("%s has a parameter with the name of a variable that Puppet sets", r)
	}
	implicit := f.vars[len(u.params):]
	implicit[0], implicit[1] = d.moduleValue(), s.caller.source.moduleValue()
	if d.kind != defineKind {
		c.addClassName(d.name)
	}

	// Until all are known, the values wait on the stack where no code can see them.
	start := len(c.stack)
	c.stack = append(c.stack, make([]value.Value, len(u.params))...)
	stray = c.takeGiven(r, f, start)
	if d.kind == classKind {
		c.lookUpMissing(r, s, start)
	}
	copy(f.vars, c.stack[start:])
	c.secrets.BindAll(f.vars)
	implicit[2], implicit[3] = r.titleAndName()
	if d.kind != defineKind {
		c.classScopes[d.name], c.lastRead = s, nil
	}
	c.stack = c.stack[:start]
	return stray
}

// bindDefaults gives the other parameters their defaults, and checks all.
func (c *compile) bindDefaults(f *frame, stray *param) {
	r, u, at := f.scope.resource, f.scope.source.unit, c.at
	f.binding = true
	for slot := range u.params {
		if p := &u.params[slot]; value.IsUndef(f.vars[slot]) && p.initial.exists() {
			v, present := p.initial.literal, f.vars[slot] != nil
			if v == nil {
				v = p.initial.evaluate(f)
				c.at = p.place
				v = forParameter.convert(v, 0)
			}
			c.at, f.vars[slot] = p.place, c.secrets.Bind(v)
			r.setParameter(p.name, v, present)
		}
	}
	f.binding, c.at = false, at
	if stray != nil {
		panic(at.locate(r.noSuchParameter(stray)))
	}
	c.checkParameters(r, f.vars, at)
}

// takeGiven sorts the declaration's attributes, and returns the first that the definition does not take.
func (c *compile) takeGiven(r *resource, f *frame, start int) (stray *param) {
	for i := range r.params {
		p := &r.params[i]
		if slot := f.layout.paramSlot(p.name); slot >= 0 {
			c.stack[start+slot] = p.value
		} else if p.name.is(metaparameter) {
			f.bind(p.name.String(), p.value)
		} else if stray == nil && p.name != nameAttr {
			stray = p
		}
	}
	return stray
}

func (c *compile) lookUpMissing(r *resource, s *scope, start int) {
	d := r.definition
	for slot := range d.unit.params {
		p, given := &d.unit.params[slot], c.stack[start+slot]
		if !value.IsUndef(given) {
			continue
		}
		if c.observer != nil {
			c.askingFor = p.place
		}
		found := c.DataSession().Parameter(s, d.lookupKeys, slot)
		if found == nil && given == nil {
			found = c.standInFor(d, slot)
		}
		if c.gaps != nil && value.IsUndef(found) {
			found = c.noteUndefParameter(d, slot, found)
		}
		if found != nil && (!p.initial.exists() || !value.IsUndef(found)) {
			c.stack[start+slot] = found
			r.setParameter(p.name, found, given != nil)
		}
	}
	c.askingFor = nil
}

// setParameter records a value from Hiera or a default. An undef is left out,
// as there are hundreds of them and none shows in a catalog.
func (r *resource) setParameter(name attr, v value.Value, present bool) {
	p := param{name: name, value: v, source: r.source}
	if present || name == tagAttr {
		r.set(p)
	} else if !value.IsUndef(v) {
		r.note(&p)
		r.params = r.table.c.paramArena.append(r.params, p)
	}
}

func (r *resource) titleAndName() (title, name value.Value) {
	title = r.definition.nameValue
	if r.definition.kind == defineKind {
		title = r.titleValue
	}
	name = r.get(nameAttr)
	if !value.Truthy(name) {
		return title, title
	}
	if r.definition.kind == classKind {
		name = value.String(className(value.RubyText(name)))
	}
	return title, name
}

func (r *resource) noSuchParameter(p *param) *diag.Error {
	err := diag.Errorf(diag.Compile, "%s has no parameter '%s'", r, p.name)
	if r.definition == nil {
		return suggest(err, p.name.String(), r.kind.native.Attributes)
	}
	err = err.Coded(diag.UnknownParameter, r.definition.name+"::"+p.name.String())
	return suggest(err, p.name.String(), r.definition.code().layout.paramNames())
}

func (c *compile) checkParameters(r *resource, values []value.Value, at *place) {
	params := r.definition.code().params
	for slot := range params {
		p, v := &params[slot], values[slot]
		isInitial := v != nil && p.initial.literal == v
		if isInitial && p.initialFits.Load() {
			continue
		}
		var err *diag.Error
		if v == nil && !p.initial.exists() {
			err = at.errorf("%s needs a value for parameter '%s'", r, p.name).Coded(diag.MissingParameter, r.definition.name+"::"+p.name.String())
		} else if complaint := p.complaint(&c.top.base, v); complaint != "" {
			if c.secrets.Excuses(at.pos()) {
				continue
			}
			err = p.wanting(at.errorf("%s: parameter '%s' %s", r, p.name, complaint), &c.top.base, v)
		}
		if err != nil {
			c.at = at // the first node to resolve a type has moved it there
			panic(err.WithNote(p.place.pos(), "'%s' is declared here", p.name))
		}
		// The reads behind a constant type are among those of its definition: see checkTypes.
		if isInitial && (p.kind == nil || p.kind.constant) {
			p.initialFits.Store(true)
		}
	}
}

func (c *compile) addClassName(name string) {
	c.classes = append(c.classes, name)
	c.tags.addToCatalog(c.tags.addText(nil, name))
}

// stageName returns the stage that a class asks for, or else the one of what declared it.
func (r *resource) stageName() value.Value {
	if name := r.get(stageAttr); value.Truthy(name) {
		return name
	}
	return r.scope.resource.get(stageAttr)
}

func (c *compile) addToStage(class *resource) {
	name, stage := class.stageName(), c.resources[0]
	if value.Truthy(name) {
		if stage = c.findByName("Stage", value.RubyText(name)); stage == nil {
			diag.Failf("%s is to run in the stage %s, which is not declared", class, describe(name))
		}
	}
	if !isMain(stage) && !value.Truthy(class.get(stageAttr)) {
		class.set(param{name: stageAttr, value: value.String(stage.title), source: class.source})
	}
	if !slices.Contains(class.parts().containers, stage) {
		c.addEdge(stage, class)
	}
}
