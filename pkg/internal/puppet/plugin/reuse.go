package plugin

import (
	"slices"
	"sync/atomic"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// A template or function that only reads its arguments and variables gives the same
// result whenever it gets the same answers, on any node. So each keeps a tree: a node
// is the next thing that it read, an edge is an answer, and a leaf is the result.
//
// Anything else that a call does entangles it (see interp.VM.Isolated), and it is then
// not remembered: logging, changing a value, a file, the host, the catalog, another
// function. That is the default, as every native method reaches the compile through
// sessionOf, self or argument.

// read is a question that a call asked.
type read struct {
	kind readKind
	name string
	at   int // an argument's number, or that of the earlier read which gave a frozen hash
}

type readKind uint8

const (
	readArgument readKind = iota // nil after the last
	readIvar                     // a template's @name
	readVariable                 // scope[name]
	readVisible                  // scope.to_hash[name]
	readKey                      // one key of a frozen hash
	readWhole                    // all of a frozen hash
)

// opened stands for a frozen hash, such as the facts, of which only what is read counts.
var opened = &value.Opaque{}

// outcome is a node of the tree. Only its edges change.
type outcome struct {
	next   read
	edges  atomic.Pointer[[]edge]
	result value.Value // set in a leaf
}

type edge struct {
	code   uint64
	answer value.Value
	then   *outcome
}

// outcomes is the tree of one template or function. The zero value is empty.
type outcomes struct{ root atomic.Pointer[outcome] }

const (
	// maxEdges ends the growth of a tree where an answer is each node's own, like its name.
	maxEdges = 256
	maxReads = 512
	// maxRemembered bounds the bytes in all the trees of an environment.
	maxRemembered = 24 << 20
	outcomeSize   = 160
	programSize   = 4 << 10 // a guess at an inline template, which its tree keeps alive
)

// inputs is what one call can read.
type inputs struct {
	scope    function.Scope
	args     []value.Value
	template *template
}

// trace is the reads of the call that is being followed or recorded.
type trace struct {
	inputs
	reads   []read
	answers []value.Value
}

func (t *trace) start(in inputs) { t.inputs, t.reads, t.answers = in, t.reads[:0], t.answers[:0] }

func (t *trace) add(r read, answer value.Value) {
	t.reads, t.answers = append(t.reads, r), append(t.answers, answer)
}

func (t *trace) ask(r read) value.Value {
	switch r.kind {
	case readArgument:
		if r.at < len(t.args) {
			return t.args[r.at]
		}
		return nil
	case readIvar:
		return t.template.variable(r.name)
	case readVariable:
		return t.scope.Lookup(r.name)
	case readVisible:
		return t.scope.Visible(r.name)
	case readKey:
		return t.answers[r.at].(*value.Hash).Field(r.name)
	}
	return t.answers[r.at]
}

// opens reports whether only the parts of answer that are read later count. An
// argument counts whole, because its type is checked.
func (r read) opens(answer value.Value) bool {
	hash, ok := answer.(*value.Hash)
	return ok && hash.Frozen && r.kind != readArgument && r.kind != readWhole
}

// compared returns what of an answer has to be the same.
func (r read) compared(answer value.Value) value.Value {
	if r.opens(answer) {
		return opened
	}
	return answer
}

func (o *outcome) follow(answer value.Value) *outcome {
	const fewEdges = 4 // comparing with so few costs less than a digest
	edges := *o.edges.Load()
	var code uint64
	if len(edges) > fewEdges {
		code = digest(answer)
	}
	for i := range edges {
		if e := &edges[i]; (len(edges) <= fewEdges || e.code == code) && identical(e.answer, answer) {
			return e.then
		}
	}
	return nil
}

// recall returns the result of an earlier call that got the same answers, or nil.
func (s *session) recall(known *outcomes, in inputs) value.Value {
	if known == nil || s.vm.Patched() {
		return nil
	}
	s.trace.start(in)
	for o := known.root.Load(); o != nil; {
		if o.result != nil {
			return value.Clone(o.result)
		}
		answer := s.trace.ask(o.next)
		s.trace.answers = append(s.trace.answers, answer)
		o = o.follow(o.next.compared(answer))
	}
	return nil
}

// reusing returns what run gives, but does not call it if an earlier result holds.
// own is the object, if any, whose instance variables last only as long as the call.
func (s *session) reusing(known *outcomes, in inputs, own interp.Value, run func() value.Value) value.Value {
	if s.settings.NoReuse {
		return run()
	}
	if result := s.recall(known, in); result != nil {
		return result
	}
	// A collection that an outer call has changed would not report another change.
	if known == nil || len(s.changed) > 0 || s.remembered.Load() > maxRemembered {
		return run()
	}
	s.trace.start(in)
	for i := 0; in.template == nil && i <= len(in.args); i++ {
		r := read{kind: readArgument, at: i}
		s.trace.add(r, s.trace.ask(r))
	}
	s.vm.Isolate(own)
	defer s.vm.Entangle()
	result := run()
	if s.vm.Isolated() && len(s.changed) == 0 && s.isFresh(result) {
		s.keep(known, result)
	}
	return result
}

// noted records a read that was made through scope, and returns its answer, which
// Ruby must not have been given yet.
func (s *session) noted(scope function.Scope, r read, answer value.Value) value.Value {
	s.vm.NoteInput()
	switch t := &s.trace; {
	case !s.vm.Isolated():
	case scope != t.scope || len(t.reads) == maxReads:
		s.vm.Entangle()
	case slices.Contains(t.reads, r):
	case r.opens(answer) && s.known(answer) != nil: // Ruby has it by another way, and has kept what it read
		s.vm.Entangle()
	default:
		t.add(r, answer)
	}
	return answer
}

// noteInside records a read within hash, if that is an answer which was opened.
func (s *session) noteInside(hash *value.Hash, r read) {
	if t := &s.trace; hash.Frozen && s.vm.Isolated() {
		for at, answer := range t.answers {
			if answer == value.Value(hash) && t.reads[at].opens(answer) {
				r.at = at
				s.noted(t.scope, r, t.ask(r))
				return
			}
		}
	}
}

// keep adds the trace, which ended in result, to the tree.
func (s *session) keep(known *outcomes, result value.Value) {
	t, from := &s.trace, 0
	var fork *outcome
	for o := known.root.Load(); o != nil; from++ {
		if o.result != nil || from == len(t.reads) || o.next != t.reads[from] {
			return
		}
		fork, o = o, o.follow(o.next.compared(t.answers[from]))
	}
	var siblings *[]edge
	if fork != nil {
		if siblings = fork.edges.Load(); len(*siblings) >= maxEdges {
			return
		}
	}
	var copies copier
	branch := &outcome{result: copies.of(result)}
	edgeTo := func(then *outcome, i int) edge {
		answer := copies.of(t.reads[i].compared(t.answers[i]))
		return edge{digest(answer), answer, then}
	}
	for i := len(t.reads) - 1; i >= from && !copies.failed; i-- {
		edges := []edge{edgeTo(branch, i)}
		branch = &outcome{next: t.reads[i]}
		branch.edges.Store(&edges)
	}
	var added bool // if another compile got there first, this result is simply dropped
	if fork == nil {
		added = !copies.failed && known.root.CompareAndSwap(nil, branch)
	} else if first := edgeTo(branch, from-1); !copies.failed {
		edges := append((*siblings)[:len(*siblings):len(*siblings)], first)
		added = fork.edges.CompareAndSwap(siblings, &edges)
	}
	if added {
		s.grow(copies.size + (len(t.reads)-from+1)*outcomeSize)
	}
}

func (s *session) grow(bytes int) {
	s.remembered.Add(int64(bytes))
	s.compile.Files().Grow(bytes)
}

// templateOutcomes is the tree of a template. Files with the same content share a
// program, and a template can see its path.
type templateOutcomes struct {
	outcomes
	path string
}

func (s *session) outcomesOf(program *interp.Program, path string) *outcomes {
	entry, found := s.rendered.Load(program)
	if !found {
		if s.settings.NoReuse || s.remembered.Load() > maxRemembered {
			return nil
		}
		entry, _ = s.rendered.LoadOrStore(program, &templateOutcomes{path: path})
		s.grow(programSize)
	}
	if known := entry.(*templateOutcomes); known.path == path {
		return &known.outcomes
	}
	return nil
}
