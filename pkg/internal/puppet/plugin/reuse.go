package plugin

import (
	"slices"

	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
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
	// maxElements bounds an answer or result that is kept: a larger one costs about as much to compare as to use.
	maxElements = 400
)

// outcomes is the tree of one template or function.
type outcomes = reuse.Tree[read, outcome]

// outcome is how a call ended.
type outcome struct {
	declarations []declaration
	result       value.Value
}

// mayReuse is false within a call that is being recorded, where all reads count as that call's.
// It is also false once an outer call has changed a collection, which would not report another change.
func (s *session) mayReuse(known *outcomes) bool {
	return known != nil && !s.settings.NoReuse && !s.vm.Isolated() && !s.trace.consulting && len(s.changed) == 0 && s.vm.Pristine()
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
	for _, made := range found.declarations {
		args := value.Clone(made.args).(*value.Array).Items
		s.inPuppet(func() { s.compile.CallFunction(in.scope, made.function, args, nil) })
	}
	return value.Clone(found.result)
}

// recorded returns what run gives, and keeps that for later calls if it can.
// own is the object, if any, whose instance variables last only as long as the call.
func (s *session) recorded(known *outcomes, in inputs, own interp.Value, run func() value.Value) value.Value {
	if !s.mayReuse(known) || s.trace.novel || !known.WorthRecording(&s.store) {
		return run()
	}
	s.trace.start(in)
	for i := 0; in.template == nil && i <= len(in.args); i++ {
		r := read{kind: readArgument, at: int32(i)}
		s.trace.add(r, s.ask(&r))
	}
	s.vm.Isolate(own)
	defer s.vm.Entangle()
	result := run()
	if s.vm.Isolated() && len(s.changed) == 0 && s.isFresh(result) {
		s.keep(known, result)
	}
	return result
}

// recall returns the outcome of an earlier call that got the same answers, or nil.
func (s *session) recall(known *outcomes, in inputs) *outcome {
	t := &s.trace
	t.start(in)
	found, novel := known.Recall(&s.store, func(r *read) value.Value {
		answer := s.ask(r)
		t.answers = append(t.answers, answer)
		return r.compared(answer)
	})
	t.novel = novel
	if !s.vm.Pristine() { // a question has loaded a file that patches it
		return nil
	}
	return found
}

func (s *session) keep(known *outcomes, result value.Value) {
	t := &s.trace
	record := make([]reuse.Step[read], len(t.reads))
	for i, r := range t.reads {
		record[i] = reuse.Step[read]{Question: r, Answer: r.compared(t.answers[i])}
	}
	known.Keep(&s.store, s.compile.Files(), record, func(copies *reuse.Copier) outcome {
		o := outcome{result: copies.Value(result)}
		for _, made := range t.declarations {
			o.declarations = append(o.declarations, declaration{copies.String(made.function), copies.Value(made.args)})
		}
		return o
	})
}

// isFresh reports whether a copy of result would serve as well. That is not so if
// it holds a collection of the caller's, or one collection twice.
func (s *session) isFresh(result value.Value) bool {
	var seen []value.Value
	var fresh func(v value.Value) bool
	first := func(v value.Value, frozen bool) bool {
		if frozen || len(seen) == maxElements || s.known(v) != nil || slices.Contains(seen, v) {
			return false
		}
		seen = append(seen, v)
		return true
	}
	fresh = func(v value.Value) bool {
		switch v := v.(type) {
		case *value.Array:
			return first(v, v.Frozen) && !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !fresh(item) })
		case *value.Hash:
			return first(v, v.Frozen) && !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !fresh(e.Value) })
		}
		return true
	}
	return fresh(result)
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
