package eval

import (
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

// layout gives a slot to each variable that a body can assign. Parameters come first.
type layout struct {
	slots  map[string]int
	names  []string
	attrs  []attr    // of the parameters
	filter [4]uint64 // most lookups by name miss, and this settles them without hashing
}

func filterBit(name string) (word, bit uint64) {
	if name == "" {
		return 0, 1
	}
	mixed := uint64(len(name))*29 + uint64(name[0])*7 + uint64(name[len(name)/2])*3 + uint64(name[len(name)-1])*53
	return mixed >> 6 & 3, 1 << (mixed & 63)
}

func (l *layout) slot(name string) (slot int, known bool) {
	if word, bit := filterBit(name); l.filter[word]&bit != 0 {
		slot, known = l.slots[name]
	}
	return slot, known
}

func (l *layout) add(name string) int {
	slot, known := l.slots[name]
	if !known {
		if l.slots == nil {
			l.slots = map[string]int{}
		}
		word, bit := filterBit(name)
		l.filter[word] |= bit
		slot = len(l.names)
		l.slots[name], l.names = slot, append(l.names, name)
	}
	return slot
}

// paramSlot returns the slot of a parameter, or -1.
func (l *layout) paramSlot(name attr) int { return slices.Index(l.attrs, name) }

func (l *layout) hasParam(name string) (slot int, has bool) {
	slot, has = l.slots[name]
	return slot, has && slot < len(l.attrs)
}

func (l *layout) paramNames() []string { return l.names[:len(l.attrs)] }

// frame holds the variables of one run of a body.
type frame struct {
	c      *compile
	scope  *scope
	layout *layout
	vars   []value.Value // nil while unassigned
	extra  *value.Hash   // the variables that have no slot, such as facts
	up     *frame        // around a lambda or a template; nil for a scope's own

	// binding is set while the parameters' defaults are evaluated.
	binding bool
	depth   int32 // among the compile's frames, from 1; 0 for a scope's own
}

// own returns a variable of this frame alone, or nil.
func (f *frame) own(name string) value.Value {
	slot, known := f.layout.slot(name)
	if known && f.vars[slot] != nil {
		return f.vars[slot]
	}
	if known && f.binding && slot < len(f.layout.attrs) {
		diag.Failf("a default value uses $%s, which has no value yet", name)
	}
	return f.extra.Field(name)
}

func (f *frame) assign(name string, v value.Value) {
	switch {
	case isReserved(name):
		diag.Failf("$%s is reserved, and cannot be assigned", name)
	case f.binding:
		diag.Failf("a default value cannot assign $%s", name)
	case f.own(name) != nil:
		diag.Failf("$%s has a value already, and cannot be assigned again", name)
	}
	f.bind(name, v)
}

func (f *frame) bind(name string, v value.Value) {
	if slot, known := f.layout.slots[name]; known {
		f.vars[slot] = v
		return
	}
	if f.extra == nil {
		f.extra = value.NewHash(2)
	}
	f.extra.PutField(name, v)
}

func isReserved(name string) bool {
	return name == "facts" || name == "trusted" || name == "server_facts"
}

// match is the last successful match of a regular expression.
type match struct {
	subject string
	pattern *regex.Regexp
	record  *record // during which it was made
	groups  []int   // nil until a group is read, which most code never does
}

func (m *match) group(number int) value.Value {
	if m.groups == nil {
		m.groups = m.pattern.Find(m.subject, 0)
	}
	if number >= len(m.groups)/2 || m.groups[2*number] < 0 {
		return value.Undef
	}
	return value.String(m.subject).Derived(m.subject[m.groups[2*number]:m.groups[2*number+1]])
}

// scope is one evaluation of a class, a defined type, a node block or the main manifest.
type scope struct {
	base   frame
	locals *frame // the innermost frame that is running in this scope
	match  *match

	source   *definition
	resource *resource
	defaults []defaults

	caller    *scope // where resource defaults come from: the parent class, or else the declaring scope
	inherited *scope // of the parent class
	enclosing *scope // the node's scope or the top scope; nil for the top scope
}

func (c *compile) newScope(d *definition, r *resource, caller *scope) *scope {
	layout := d.code().layout
	s := c.scopeArena.new()
	s.source, s.resource, s.caller = d, r, caller
	s.base = frame{c: c, scope: s, layout: layout, vars: c.slotArena.make(len(layout.names))}
	s.locals = &s.base
	if caller != nil {
		s.enclosing = caller.global()
	}
	return s
}

// global returns the nearest scope that is the node's or the top one.
func (s *scope) global() *scope {
	if s.enclosing == nil || s.source.kind == nodeKind {
		return s
	}
	return s.enclosing
}

func (s *scope) next() *scope {
	if s.inherited != nil {
		return s.inherited
	}
	return s.enclosing
}

func (s *scope) local(name string) value.Value {
	for f := s.locals; f != nil; f = f.up {
		if v := f.own(name); v != nil {
			return v
		}
	}
	return nil
}

func (s *scope) unqualified(name string) value.Value {
	if r := s.base.c.record; r != nil {
		r.readByName(s, name, askVariable)
	}
	return s.findUnqualified(name)
}

func (s *scope) findUnqualified(name string) value.Value {
	for ; s != nil; s = s.next() {
		if v := s.local(name); v != nil {
			return v
		}
	}
	return nil
}

func (s *scope) group(number int) value.Value {
	if c := s.base.c; s.match == nil || s.match.record != c.record {
		c.spoil()
	}
	for ; s != nil; s = s.next() {
		if s.match != nil {
			return s.match.group(number)
		}
	}
	return nil
}

// qualified returns $class::name, or nil. The class "" is the top scope.
func (c *compile) qualified(class, name string) value.Value {
	if c.record != nil {
		c.record.readQualified(class, name)
	}
	return c.findQualified(class, name)
}

func (c *compile) findQualified(class, name string) value.Value {
	switch class {
	case "":
		return c.top.base.own(name)
	case settingsClass.name:
		if setting := c.setting(name); setting != nil {
			return setting
		}
	}
	for s := c.classScopes[class]; s != nil; s = s.inherited {
		if v := s.base.own(name); v != nil {
			return v
		}
		if v := s.local(name); v != nil {
			return v
		}
	}
	// A classifier can give a variable any name.
	return c.top.base.extra.Field(class + "::" + name)
}

func (c *compile) setting(name string) value.Value {
	switch name {
	case "storeconfigs":
		return value.Bool(c.storeConfigs)
	case "all_local":
		all := value.Clone(c.settings.All()).(*value.Hash).Copy(0)
		all.Delete(value.String("name"))
		all.PutField("storeconfigs", value.Bool(c.storeConfigs))
		return all
	}
	if setting := c.settings.All().Field(name); setting != nil && name != "name" {
		return value.Clone(setting)
	}
	return nil
}

// splitQualified splits "::a::b::c" into "a::b" and "c".
func splitQualified(name string) (class, leaf string, qualified bool) {
	at := strings.LastIndex(name, "::")
	if at < 0 {
		return "", name, false
	}
	return className(name[:at]), name[at+2:], true
}

func groupNumber(name string) (int, bool) {
	if name == "" || name[0] < '0' || name[0] > '9' {
		return 0, false
	}
	number, err := strconv.Atoi(name)
	return number, err == nil
}

// Lookup implements function.Scope.
func (s *scope) Lookup(name string) value.Value {
	if class, leaf, qualified := splitQualified(name); qualified {
		return s.base.c.qualified(class, leaf)
	}
	if number, numeric := groupNumber(name); numeric {
		return s.group(number)
	}
	return s.unqualified(name)
}

// Variable implements function.Scope. Unlike $name it heeds only the setting
// strict, as Puppet's scope does when Ruby asks.
func (s *scope) Variable(name string) value.Value {
	if v := s.Lookup(name); v != nil {
		return v
	}
	c := s.base.c
	return c.unknownVariable(s, name, c.settings.Strict)
}

func (c *compile) unknownVariable(s *scope, name string, strictness settings.Strictness) value.Value {
	if _, numeric := groupNumber(name); numeric || name == "module_name" || name == "caller_module_name" {
		return value.Undef
	}
	class, leaf, qualified := splitQualified(name)
	if class == "" {
		c.noteAbsentFact(leaf)
		c.NoteAbsentVariable(leaf)
	}
	switch strictness {
	case settings.StrictWarning:
		c.files.WarnOnce(diag.Warning{Level: diag.Warn, Pos: c.at.pos(), Message: "unknown variable $" + name})
	case settings.StrictError:
		err := diag.Errorf(diag.Compile, "unknown variable $%s", name).Coded(diag.UnknownVariable, name)
		if class != "" && c.classScopes[class] == nil {
			panic(err.WithNote(diag.Pos{}, "class %s has not been evaluated", class))
		} else if class != "" {
			s = c.classScopes[class]
		} else if qualified {
			s = c.top
		}
		var names []string
		for _, entry := range s.Variables().Entries() {
			names = append(names, value.Text(entry.Key))
		}
		panic(suggest(err, leaf, names))
	}
	return value.Undef
}

// Visible implements function.Scope.
func (s *scope) Visible(name string) value.Value {
	if r := s.base.c.record; r != nil {
		r.readByName(s, name, askVisible)
	}
	return s.findVisible(name)
}

func (s *scope) findVisible(name string) value.Value {
	if v := s.local(name); v != nil {
		if value.IsUndef(v) {
			return nil
		}
		return v
	}
	if s.inherited != nil {
		if v := s.inherited.findVisible(name); v != nil {
			return v
		}
	}
	if s.enclosing != nil {
		return s.enclosing.findVisible(name)
	}
	s.base.c.NoteAbsentVariable(name)
	return nil
}

// Variables implements function.Scope.
func (s *scope) Variables() *value.Hash {
	s.base.c.spoil()
	all := value.NewHash(0)
	if s.enclosing != nil {
		all = s.enclosing.Variables()
	}
	if s.inherited != nil {
		all = all.Merge(s.inherited.Variables())
	}
	s.locals.addVariables(all)
	return all
}

func (f *frame) addVariables(all *value.Hash) {
	if f.up != nil {
		f.up.addVariables(all)
	}
	add := func(name, v value.Value) {
		if value.IsUndef(v) {
			all.Delete(name)
		} else {
			all.Put(name, v)
		}
	}
	for _, entry := range f.extra.Entries() {
		add(entry.Key, entry.Value)
	}
	// Puppet assigns the variables that every scope has before the parameters.
	for _, implicit := range []bool{true, false} {
		for slot, name := range f.layout.names {
			if f.vars[slot] != nil && isImplicit(name) == implicit {
				add(value.String(name), f.vars[slot])
			}
		}
	}
}

// Set implements function.Scope.
func (s *scope) Set(name string, v value.Value) {
	if _, numeric := groupNumber(name); numeric {
		diag.Failf("$%s is a regex group, and cannot be assigned", name)
	}
	if strings.Contains(name, "::") {
		panic(diag.Decline("setting a variable with a qualified name"))
	}
	s.unheard().locals.assign(name, v)
	s.base.c.shadowed = true
}

// Compile implements function.Scope.
func (s *scope) Compile() function.Compile { return s.base.c }

// Resource implements function.Scope.
func (s *scope) Resource() function.Resource {
	if r := s.base.c.record; r != nil && s == r.frame.scope {
		r.ask(question{kind: askTitle}, subject{})
		return s.resource
	}
	return s.unheard().resource
}

// ModuleName implements function.Scope.
func (s *scope) ModuleName() string { return s.unheard().source.moduleName() }
