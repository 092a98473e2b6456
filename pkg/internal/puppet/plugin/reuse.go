package plugin

import (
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
)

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
	known.served()
	for _, made := range found.declarations {
		args := value.Clone(made.args).(*value.Array).Items
		s.inPuppet(func() { s.compile.CallFunction(in.scope, made.function, args, nil) })
	}
	return value.Clone(found.result)
}

// recorded returns what run gives, and keeps that for later calls if it can.
// own is the object, if any, whose instance variables last only as long as the call.
func (s *session) recorded(known *outcomes, in inputs, own interp.Value, run func() value.Value) value.Value {
	if !s.mayReuse(known) || s.trace.novel || s.remembered.Load() > maxRemembered || !known.worthRecording() {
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
		s.grow(known.keep(&s.trace, result, &s.texts))
	}
	return result
}

// recall returns the outcome of an earlier call that got the same answers, or nil.
func (s *session) recall(known *outcomes, in inputs) *outcome {
	t := &s.trace
	t.start(in)
	o := known.root.Load()
	for i := 0; o != nil && i < len(o.steps); {
		step := &o.steps[i]
		answer := s.ask(&step.read)
		t.answers = append(t.answers, answer)
		if answer = step.compared(answer); identical(step.answer, answer) {
			i++
		} else if o, i = step.branch(answer), 0; o == nil {
			t.novel = !s.deadEnds.Again(deadEnd{step, digest(answer)})
		}
	}
	if !s.vm.Pristine() { // a question has loaded a file that patches it
		return nil
	}
	return o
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
		entry = s.rendered.LoadOrStore(program, &templateOutcomes{path: path})
		s.grow(programSize)
	}
	if entry.path == path {
		return &entry.outcomes
	}
	return nil
}
