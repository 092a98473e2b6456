package eval

import (
	"slices"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
)

// question is something that a statement learnt. It is asked of the frame in which the statement runs.
type question struct {
	kind   questionKind
	origin origin
	slot   int32
	about  *subject // or nil
}

type questionKind uint8

const (
	askSlot      questionKind = iota // of that frame
	askFacts                         // $facts
	askVariable                      // $name
	askVisible                       // a template's @name
	askQualified                     // $class::name

	askGlobalIsTop // whether the body runs outside any node block
	askStoreConfigs
	askTitle     // of the body's own resource
	askMainStage // whether the body's class goes into that
	askEvaluated // whether a class has been
	askResource  // the title of the one that goes by a name
	askAttribute // of a resource
	askDefaults  // in force for a type
	askStack     // whether the calls that led to the body are these
	askLogged    // whether LogOnce has seen a key
	askEnvironment
	askPremise
)

// origin is where the search for a variable starts.
type origin uint8

const (
	fromHere origin = iota
	fromTop
	fromGlobal
	// beneathLocals is added if a function or a template hides the variables of lambdas in that scope.
	beneathLocals origin = 4
)

// subject is the rest of a question. Those in a program's trees are equal only if they are the same.
type subject struct {
	class, name string // or a resource's type and title
	attribute   string
	keys        *keyPath // within the answer, which alone count
	definition  *definition
	calls       *callPath
	premise     function.Premise
}

// keyPath is the last key of $hash['a']['b'].
type keyPath struct {
	within *keyPath
	key    string
}

// callPath is the place of the innermost call.
type callPath struct {
	from  *callPath
	place *place
}

// Kept has nothing to do, as seal has kept the subject.
func (q question) Kept(*reuse.Copier) question { return q }

// unanswered is the answer that no tree holds.
var unanswered value.Value = &value.Opaque{}

func (f *frame) ask(q *question) value.Value {
	if q.about == nil && q.kind == askSlot {
		return f.vars[q.slot]
	}
	answer := f.askWhole(q)
	if q.about != nil && q.about.keys != nil {
		return q.about.keys.find(answer)
	}
	return answer
}

func (k *keyPath) find(v value.Value) value.Value {
	if k.within != nil {
		v = k.within.find(v)
	}
	if hash, ok := v.(*value.Hash); ok && !hash.HasDefault {
		return hash.Field(k.key)
	}
	return unanswered
}

func (f *frame) askWhole(q *question) value.Value {
	c, about := f.c, q.about
	switch q.kind {
	case askSlot:
		return f.vars[q.slot]
	case askFacts:
		return c.facts
	case askVariable, askVisible:
		return f.askByName(q)
	case askQualified:
		if s := about.scopeOfSlot(c); s != nil && s.base.vars[q.slot] != nil {
			return s.base.vars[q.slot]
		}
		return c.findQualified(about.class, about.name)
	case askGlobalIsTop:
		return value.Bool(f.scope.global() == c.top)
	case askStoreConfigs:
		return value.Bool(c.storeConfigs)
	case askTitle:
		return value.String(f.scope.resource.title)
	case askMainStage:
		return value.Bool(!value.Truthy(f.scope.resource.stageName()))
	case askEvaluated:
		r := c.find(classType, about.definition.title)
		return value.Bool(r != nil && r.evaluated)
	case askResource:
		if r := c.findNamed(about.class, about.name); r != nil && r.numbered() {
			return value.String(r.title)
		} else if r != nil {
			return r.titleValue
		}
		return nil
	case askAttribute:
		if r := c.findNamed(about.class, about.name); r != nil {
			return r.get(c.attr(about.attribute))
		}
	case askDefaults:
		return f.scope.defaultsInForce(about.class)
	case askStack:
		return value.Bool(about.calls.is(c.calls[:c.callDepth]) && about.name == c.mainFile)
	case askLogged:
		_, seen := c.logged[about.name]
		return value.Bool(seen)
	case askEnvironment:
		if text, set, err := c.host.Getenv(about.name); err == nil && set {
			return value.String(text)
		} else if err == nil {
			return nil
		}
	case askPremise:
		return value.Bool(about.premise.Holds(c))
	}
	return unanswered
}

// scopeOfSlot returns the scope in which a qualified variable had its slot, or nil.
func (about *subject) scopeOfSlot(c *compile) *scope {
	if about.definition != nil {
		if s := c.classScope(about.definition.name); s != nil && s.source == about.definition {
			return s
		}
	}
	return nil
}

func (f *frame) askByName(q *question) value.Value {
	s := f.scope
	switch q.origin &^ beneathLocals {
	case fromTop:
		s = f.c.top
	case fromGlobal:
		s = s.global()
	}
	if q.origin&beneathLocals != 0 {
		defer func(locals *frame) { s.locals = locals }(s.locals)
		s.locals = &s.base
	}
	if q.kind == askVisible {
		return s.findVisible(q.about.name)
	}
	return s.findUnqualified(q.about.name)
}

func (p *callPath) is(calls []*activation) bool {
	for _, a := range slices.Backward(calls) {
		if p == nil || p.place != a.place {
			return false
		}
		p = p.from
	}
	return p == nil
}

// The rest is how a record hears the questions. Each must have the same answer when it is asked
// before the statement, so what the statement itself has made is no question.

// heard is a question with its answer, until its statement is sealed.
type heard struct {
	question
	subject subject
	keys    []string
	answer  value.Value
	settled bool // it follows from the earlier statements of the record, and needs no guard
}

func (r *record) hear(q question, about subject, answer value.Value) {
	const most = 4000
	r.latest, r.heard = len(r.heard), append(r.heard, heard{question: q, subject: about, answer: answer})
	if len(r.heard) > most {
		r.frame.c.spoil()
	}
}

// ask hears a question whose answer the statement cannot have changed.
func (r *record) ask(q question, about subject) {
	asked := q
	asked.about = &about
	r.hear(q, about, r.frame.askWhole(&asked))
}

// isInner reports whether a frame has begun within the statement.
func (r *record) isInner(f *frame) bool { return int(f.depth) > r.frameDepth }

// readSlot hears of a slot that has a value.
func (r *record) readSlot(f *frame, slot int) {
	switch {
	case r.isInner(f):
	case f != r.frame:
		r.readByName(r.frame.scope, f.layout.names[slot], askVariable)
	case r.slots[slot] != emptySlot:
		r.hear(question{kind: askSlot, slot: int32(slot)}, subject{}, f.vars[slot])
		r.heard[r.latest].settled = r.slots[slot] == assignedSlot
	}
}

func (r *record) readByName(s *scope, name string, kind questionKind) {
	here, c, outer := r.frame, r.frame.c, s.locals
	for ; r.isInner(outer); outer = outer.up {
		if outer.own(name) != nil {
			return
		}
	}
	q := question{kind: kind}
	switch {
	case s != c.top && c.frameDepth > r.frameDepth && c.frames[c.frameDepth-1].scope != s:
		c.spoil() // the search may go on through inner frames of another scope
		return
	case outer == here:
		if slot, known := here.layout.slot(name); known && here.vars[slot] != nil {
			r.readSlot(here, slot)
			return
		}
	case s != c.top && s != here.scope.global(), outer != s.locals && outer != &s.base:
		c.spoil()
		return
	default:
		r.ask(question{kind: askGlobalIsTop}, subject{})
		q.origin = fromGlobal
		if s == c.top {
			q.origin = fromTop
		}
		if outer != s.locals {
			q.origin |= beneathLocals
		}
	}
	r.ask(q, subject{name: name})
}

func (r *record) readQualified(class, name string) {
	here, c := r.frame, r.frame.c
	slot, hasSlot := here.layout.slot(name)
	hasSlot = hasSlot && here.vars[slot] != nil
	s := c.classScopes[class]
	if s == here.scope && here == &s.base && hasSlot {
		r.readSlot(here, slot)
		return
	}
	// The search may pass through this scope if the class inherits from it, or may do so on another node.
	mayPass := s == nil && class != ""
	for ; s != nil; s = s.inherited {
		mayPass = mayPass || s == here.scope
	}
	isNew := hasSlot && r.slots[slot] == emptySlot
	for _, inner := range c.frames[r.frameDepth:c.frameDepth] {
		_, known := inner.layout.slot(name)
		isNew = isNew || inner.scope == here.scope && (known || inner.extra != nil)
	}
	if mayPass && isNew {
		c.spoil()
		return
	}
	q, about := question{kind: askQualified}, subject{class: class, name: name}
	if s := c.classScopes[class]; s != nil && s.source != settingsClass {
		if slot, known := s.base.layout.slot(name); known {
			q.slot, about.definition = int32(slot), s.source
		}
	}
	r.ask(q, about)
}

// askCatalog hears a question about the resources of a type.
func (r *record) askCatalog(kind questionKind, about subject) {
	c := r.frame.c
	// The statement's own resources go by the same names wherever they fit, so they hide no other.
	if slices.Contains(c.resources[r.resources:], c.findNamed(about.class, about.name)) || r.binding && about.class == r.frame.scope.resource.kind.name {
		c.spoil()
		return
	}
	r.ask(question{kind: kind}, about)
}

// source returns which question gave v, the value of a variable or of a key of one, or else -1.
// Mark is how many there were before the variable was read. The record may be nil.
func (r *record) source(mark int, v value.Value) int {
	if hash, ok := v.(*value.Hash); r != nil && ok && !hash.HasDefault && r.latest >= mark && r.heard[r.latest].answer == v {
		return r.latest
	}
	return -1
}

// narrow makes only one key of an answer count, since nothing else gets the hash.
func (r *record) narrow(source int, keys ...value.Value) {
	r.latest = -1
	if source < 0 || len(keys) != 1 {
		return
	}
	if key, ok := keys[0].(value.String); ok {
		h := &r.heard[source]
		h.keys, h.answer, r.latest = append(h.keys, string(key)), h.answer.(*value.Hash).Field(string(key)), source
	}
}

// include follows only that of a class which has been evaluated, and so does nothing.
func (r *record) include(class *definition) {
	r.ask(question{kind: askEvaluated}, subject{definition: class})
	if r.heard[r.latest].answer != value.Bool(true) {
		r.frame.c.spoil()
	}
}
