package plugin

import (
	"slices"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// A template or function that only reads gives the same result whenever it gets the same
// answers, on any node. So its reads are recorded in a trace, and kept in a tree of outcomes.
// A later call asks the same questions, and needs no Ruby if it gets the same answers.
//
// Anything else that a call does entangles it (see interp.VM.Isolated), and it is then not
// remembered. That is the default, as a native method reaches the compile through sessionOf,
// self or argument.

const (
	// maxRemembered bounds the bytes in all the trees of an environment.
	maxRemembered = 24 << 20
	programSize   = 4 << 10 // a guess at an inline template, which its tree keeps alive
	// maxElements bounds an answer or result that is kept.
	maxElements = 100_000
	// An answer may have freeElements, and so many more for each value that Ruby was given. A larger
	// one costs more to compare than to use.
	freeElements, elementsPerValue = 400, 16
	maxBranches                    = 2048
)

// outcomes is the tree of one template or function.
type outcomes = reuse.Tree[read, outcome]

// outcome is how a call ended.
type outcome struct {
	result   value.Value // nil if a backend said not_found
	*effects             // or nil
}

// effects is what a call did besides.
type effects struct {
	reads        []source.Read
	missed       bool // a file was absent. What OnAbsent then hears and answers is one compile's own
	filled       []filledFile
	cached       []cacheEntry
	declarations []declaration
}

func (p *plugins) storeFor(in inputs) *reuse.Store {
	if in.backend {
		return &p.backends
	}
	return &p.store
}

// mayReuse is false within a call that is being recorded, where all reads count as that call's.
// It is also false once an outer call has changed a collection, which would not report another change.
func (s *session) mayReuse(known *outcomes) bool {
	return known != nil && !s.settings.NoReuse && s.isUndisturbed()
}

func (s *session) isUndisturbed() bool {
	return !s.vm.Isolated() && !s.trace.consulting && len(s.changed) == 0 && s.vm.Pristine()
}

// reused repeats an earlier call that got the same answers, and returns its result; or else nil.
func (s *session) reused(known *outcomes, in inputs) value.Value {
	if !s.mayReuse(known) {
		return nil
	}
	found := s.recall(known, in)
	if found == nil {
		return nil
	}
	result := function.Missing
	if found.result != nil {
		result = value.Clone(found.result)
	}
	if found.effects == nil {
		s.vouch()
		return result
	}
	files := s.compile.Files()
	if found.missed && files.OnAbsent != nil {
		return nil
	}
	files.Repeat(found.reads)
	found.repeatOnContexts(in.args, result)
	for _, made := range found.declarations {
		args := value.Clone(made.args).(*value.Array).Items
		s.inPuppet(func() { s.compile.CallFunction(in.scope, made.function, args, nil) })
	}
	s.vouch()
	return result
}

// recorded returns what run gives, and keeps that for later calls if it can.
// own is the object, if any, whose instance variables last only as long as the call.
func (s *session) recorded(known *outcomes, in inputs, own interp.Value, run func() value.Value) value.Value {
	recording := s.compile.Recording()
	if recording != nil {
		recording.Refuse()
	}
	// A backend is always followed: its first nodes ask thousands of new keys in a row, and any call may be a miss.
	novel := s.trace.novel
	if !s.mayReuse(known) || !in.backend && (novel || !known.WorthRecording(&s.store)) {
		return run()
	}
	s.trace.start(in)
	for i := 0; in.template == nil && i <= len(in.args); i++ {
		r := read{kind: readArgument, at: int32(i), wide: in.backend && i == 0 && len(in.args) > 2}
		s.trace.add(r, s.ask(&r))
	}
	s.trace.depth = s.depth
	s.vm.Isolate(own)
	defer func() {
		s.vm.Entangle()
		s.compile.Files().Overhear(nil)
	}()
	s.trace.crossed, s.trace.writes = s.crossed, s.writes
	result := run()
	if !novel && !s.storeFor(in).Full() && s.isRepeatable() && s.isFresh(result) {
		if kept := s.keep(known, result); kept && recording != nil && !in.backend {
			recording.Postpone()
		}
	}
	return result
}

// isRepeatable reports whether the trace has all that the call has learnt and done, and is worth following.
func (s *session) isRepeatable() bool {
	t := &s.trace
	return s.vm.Isolated() && len(s.changed) == 0 && s.writes == t.writes &&
		!t.tap.Volatile && (!t.tap.Missed || s.compile.Files().OnAbsent == nil) && t.fits(freeElements+elementsPerValue*(s.crossed-t.crossed))
}

// recall returns the outcome of an earlier call that got the same answers, or nil.
func (s *session) recall(known *outcomes, in inputs) *outcome {
	t := &s.trace
	t.start(in)
	t.vouching = s.compile.Recording() != nil
	defer reuse.Forgive(new(true))
	found, novel := known.Recall(s.storeFor(in), s.node, s.follow)
	t.novel = novel
	if !s.vm.Pristine() { // a question has loaded a file that patches it
		return nil
	}
	return found
}

// follow asks the next question of a path.
func (s *session) follow(r *read) value.Value {
	t, answer := &s.trace, s.ask(r)
	t.answers = append(t.answers, answer)
	if t.vouching {
		t.reads = append(t.reads, *r)
	}
	return r.compared(answer)
}

func (t *trace) steps() []reuse.Step[read] {
	steps := make([]reuse.Step[read], len(t.reads))
	for i, r := range t.reads {
		steps[i] = reuse.Step[read]{Question: r, Answer: r.compared(t.answers[i])}
	}
	return steps
}

func (s *session) keep(known *outcomes, result value.Value) bool {
	t := &s.trace
	return known.Keep(s.storeFor(t.inputs), s.compile.Files(), t.steps(), func(copies *reuse.Copier) (o outcome) {
		if result != function.Missing {
			o.result = copies.Value(result)
		}
		if len(t.tap.Reads)+len(t.filled)+len(t.cached)+len(t.declarations) > 0 {
			o.effects = t.keptEffects(result, copies)
		}
		return o
	})
}

func (t *trace) keptEffects(result value.Value, copies *reuse.Copier) *effects {
	const effectSize = 48
	e := &effects{missed: t.tap.Missed}
	for _, read := range slices.Compact(t.tap.Reads) {
		e.reads = append(e.reads, source.Read{Path: copies.String(read.Path), Aspect: read.Aspect})
	}
	for _, file := range t.filled {
		file.name = copies.String(file.name)
		e.filled = append(e.filled, file)
	}
	for _, entry := range t.cached {
		kept := cacheEntry{context: entry.context, key: copies.Value(entry.key)}
		if !isSameCollection(entry.value, result) {
			kept.value = copies.Value(entry.value)
		}
		e.cached = append(e.cached, kept)
	}
	for _, made := range t.declarations {
		e.declarations = append(e.declarations, declaration{copies.String(made.function), copies.Value(made.args)})
	}
	copies.Count(effectSize * (2 + len(e.reads) + len(e.filled) + len(e.cached) + len(e.declarations)))
	return e
}

func isSameCollection(a, b value.Value) bool {
	return (a.Kind() == value.KindArray || a.Kind() == value.KindHash) && a == b
}

// fits reports whether no answer of the trace is too large to compare.
func (t *trace) fits(most int) bool {
	for i := range t.reads {
		if !reuse.Fits(t.reads[i].compared(t.answers[i]), min(most, maxElements)) {
			return false
		}
	}
	return true
}

// isFresh reports whether copies of result, and of what the call has cached, would serve as well.
// That is not so if they hold a collection of the caller's, or one collection twice.
func (s *session) isFresh(result value.Value) bool {
	made := result
	for _, entry := range s.trace.cached {
		if !isSameCollection(entry.value, result) {
			made = value.NewArray(made, entry.value)
		}
	}
	return everyCollection(made, maxElements, func(collection value.Value, frozen, again bool) bool {
		return !frozen && !again && s.isMade(collection)
	})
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
		if s.settings.NoReuse || s.store.Full() {
			return nil
		}
		entry = s.rendered.LoadOrStore(program, &templateOutcomes{path: path})
		s.store.Grow(s.compile.Files(), programSize)
	}
	if entry.path == path {
		return &entry.outcomes
	}
	return nil
}
