package eval

import (
	"slices"
	"strings"
	"unsafe"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// record is a passage in the making. Each statement is copied into it as soon as it ends,
// since the one that spoils the record may go on to change what the others read and made.
type record struct {
	frame      *frame
	frameDepth int
	callDepth  int
	match      *match
	slots      []slotState
	reads      *source.Recorder
	copies     *reuse.Copier
	guarded    map[question]bool

	passage   passage
	size      int
	postponed bool

	// Of the statement that is running.
	heard         []heard
	latest        int // see source
	resources     int // the catalog's before it
	relationships int
	names         int
	given         []int // how many parameters each of its resources was declared with
	at            *place
	binding       bool  // it gives the parameters their defaults
	replaced      []int // the slots of those that were given undef
	absentFacts   []string
	served        bool                 // see function.Recording
	held          map[value.Value]bool // the collections that it has read or kept
	families      []*value.Family      // those of which it has read any
}

// slotState is that of a slot when the running statement began.
type slotState uint8

const (
	emptySlot    slotState = iota
	assignedSlot           // by an earlier statement of the record, or known by its guards
	givenSlot              // before the record
)

func (c *compile) startRecord(f *frame) *record {
	r := &record{
		frame: f, frameDepth: c.frameDepth, callDepth: c.callDepth, match: f.scope.match, slots: make([]slotState, len(f.vars)),
		reads: c.files.Record(), copies: c.program.store.Copier(), guarded: map[question]bool{}, held: map[value.Value]bool{},
	}
	for slot, v := range f.vars {
		if v != nil {
			r.slots[slot] = givenSlot
		}
	}
	c.record = r
	return r
}

// spoil ends the record, if there is one, before the statement that is running.
func (c *compile) spoil() {
	if c.record != nil {
		c.record.reads.Close()
		c.record = nil
	}
}

func (r *record) end(first *statement) {
	c := r.frame.c
	if c.record == r {
		c.record = nil
	}
	r.reads.Close()
	kept := false
	if len(r.passage.rows) > 0 && !r.postponed {
		kept = first.known.Keep(&c.program.store, c.files, r.passage.guards[:r.passage.rows[0].guards], func(copies *reuse.Copier) *passage {
			copies.Count(r.size)
			return c.program.shelves.put(first, &r.passage)
		})
	}
	first.noteAttempt(kept)
	r.copies.Discard(c.files)
}

func (r *record) open() {
	c := r.frame.c
	r.heard, r.given, r.absentFacts, r.latest = r.heard[:0], r.given[:0], nil, -1
	r.resources, r.relationships, r.names = len(c.resources), len(c.relationships), len(c.names.entries)
	r.at, r.binding = c.at, false
	clear(r.held)
	r.families = r.families[:0]
}

// seal adds the statement that has just ended, or reports false.
func (r *record) seal(result value.Value, valued bool) bool {
	f, c, p := r.frame, r.frame.c, &r.passage
	reads, repeatable := r.reads.Cut()
	if !repeatable {
		return false
	}
	if f.scope.match != r.match || len(c.resources)-r.resources != len(r.given) {
		return false
	}
	if !r.sealGuards() {
		return false
	}
	for slot, v := range f.vars {
		if v != nil && r.slots[slot] == emptySlot {
			isDefault := r.binding && slot < len(f.layout.attrs)
			replaces := isDefault && slices.Contains(r.replaced, slot)
			a := assignment{r.keep(v), int32(slot), isCollection(v), isDefault && (replaces || !value.IsUndef(v) || f.layout.attrs[slot] == tagAttr), replaces}
			r.slots[slot], p.assigned = assignedSlot, append(p.assigned, a)
		}
	}
	r.sealResources()
	made := row{reads: reads}
	if c.at != r.at {
		made.at = c.at
	}
	if len(c.relationships) > r.relationships || r.absentFacts != nil || valued || !reads.Plain() {
		made.rare = &rareEffects{arrows: r.sealArrows(), absentFacts: r.absentFacts}
		r.copies.Count(int(unsafe.Sizeof(*made.rare)))
		if valued {
			made.rare.result = r.keep(result)
		}
	}
	made.extent = extent{int32(len(p.guards)), int32(len(p.assigned)), int32(len(p.resources))}
	r.copies.Count(reads.Size())
	const mostBytes = 512 << 10
	if r.copies.Failed() || r.copies.Size() > mostBytes {
		return false
	}
	p.rows = append(p.rows, made)
	r.size = r.copies.Size() + p.size()
	return true
}

func (r *record) sealGuards() bool {
	for i := range r.heard {
		h := &r.heard[i]
		if left := maxElements; !r.hold(h.answer, &left) {
			return false
		}
	}
	for i := range r.heard {
		h := &r.heard[i]
		if h.settled {
			continue
		}
		// Only the answers about the catalog can change from one statement of a record to the next.
		q := r.keptQuestion(h)
		if r.guarded[q] && q.kind != askResource && q.kind != askAttribute {
			continue
		}
		r.guarded[q] = true
		if q.kind == askSlot && q.about == nil && r.slots[q.slot] == givenSlot {
			r.slots[q.slot] = assignedSlot
		}
		r.passage.guards = append(r.passage.guards, reuse.Step[question]{Question: q, Answer: r.copies.Answer(h.answer)})
	}
	return true
}

// hold notes the collections in a value that was read. It reports false for one that is too large.
func (r *record) hold(v value.Value, left *int) bool {
	*left--
	if *left < 0 {
		return false
	}
	if model, family := value.ModelOf(v); model != nil && family != nil {
		r.families = append(r.families, family)
		return true
	} else if model != nil {
		r.held[v] = true
		return true
	}
	switch v := v.(type) {
	case *value.Array:
		r.held[v] = true
		return !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !r.hold(item, left) })
	case *value.Hash:
		r.held[v] = true
		return !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !r.hold(e.Value, left) })
	}
	return true
}

// keep copies a value of an effect, and fails the copy unless all its collections are the statement's own.
func (r *record) keep(v value.Value) value.Value {
	kept := r.copies.Value(v)
	if !r.copies.Failed() && !r.claim(v) {
		r.copies.Fail()
	}
	return kept
}

func (r *record) claim(v value.Value) bool {
	var frozen bool
	var inner bool
	switch v := v.(type) {
	case *value.Array:
		frozen, inner = v.Frozen, !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !r.claim(item) })
	case *value.Hash:
		frozen, inner = v.Frozen, !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !r.claim(e.Value) })
	default:
		return true
	}
	_, family := value.ModelOf(v)
	taken := r.held[v] || slices.Contains(r.families, family)
	r.held[v] = true
	return inner && !frozen && !taken
}

func isCollection(v value.Value) bool {
	return v.Kind() == value.KindArray || v.Kind() == value.KindHash
}

func (r *record) keptQuestion(h *heard) question {
	q, about, shared := h.question, h.subject, &r.frame.c.program.subjects
	for _, key := range h.keys {
		about.keys = intern(r, &shared.keys, keyPath{about.keys, r.copies.String(key)})
	}
	if about != (subject{}) || q.kind >= askVariable {
		about.class, about.name, about.attribute = r.copies.String(about.class), r.copies.String(about.name), r.copies.String(about.attribute)
		q.about = intern(r, &shared.all, about)
	}
	return q
}

// subjects holds one of each for a program, so that questions compare by their addresses.
type subjects struct {
	all   source.Table[subject, *subject]
	keys  source.Table[keyPath, *keyPath]
	calls source.Table[callPath, *callPath]
}

func intern[T comparable](r *record, table *source.Table[T, *T], key T) *T {
	if kept, found := table.Load(key); found {
		return kept
	}
	c := r.frame.c
	c.program.store.Grow(c.files, 2*int(unsafe.Sizeof(key))+32)
	return table.LoadOrStore(key, new(key))
}

// hearParameters begins the statement that binds them. The title comes first, as it tells most resources apart.
func (r *record) hearParameters() {
	f, params := r.frame, r.frame.scope.source.unit.params
	r.binding = true
	if f.scope.source.kind == defineKind {
		r.readSlot(f, len(params)+slices.Index(implicitVariables, "title"))
	}
	for slot := range params {
		given := f.vars[slot]
		if given == nil {
			continue
		}
		r.readSlot(f, slot)
		if value.IsUndef(given) && params[slot].initial.exists() {
			r.slots[slot], r.replaced = emptySlot, append(r.replaced, slot)
		}
	}
}

// followCall spoils the record unless it hears all that the function learns and does.
func (r *record) followCall(target function.Function) {
	c := r.frame.c
	switch target := target.(type) {
	case *intrinsic:
		if !target.followed {
			c.spoil()
		}
	case *closure, function.Transparent:
	case *rubyFunction: // see checkServed
	default:
		c.spoil()
	}
	if c.budget.Depth() >= maxReusedDepth {
		c.spoil()
	}
}

// checkServed follows each call into Ruby.
func (c *compile) checkServed() {
	if r := c.record; r != nil && r.served {
		r.served = false
	} else {
		c.spoil()
	}
}

// Recording implements function.Compile.
func (c *compile) Recording() function.Recording {
	if c.record == nil {
		return nil
	}
	return c.record
}

func (r *record) Served(premises []function.Premise) {
	r.served = true
	for _, premise := range premises {
		r.ask(question{kind: askPremise}, subject{premise: premise})
		r.served = r.served && r.heard[r.latest].answer == value.Bool(true)
	}
}

func (r *record) Refuse() {
	if c := r.frame.c; c.record == r {
		c.spoil()
	}
}

func (r *record) Postpone() { r.postponed = true }

func (r *record) readStack() {
	c := r.frame.c
	var calls *callPath
	for _, a := range c.calls[:r.callDepth] {
		calls = intern(r, &c.program.subjects.calls, callPath{calls, a.place})
	}
	r.hear(question{kind: askStack}, subject{calls: calls, name: c.mainFile}, value.Bool(true))
}

func (r *record) noteAbsentFact(name string) {
	if !slices.Contains(r.absentFacts, name) {
		r.absentFacts = append(r.absentFacts, strings.Clone(name))
	}
}
