package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
)

// The evaluator reuses whole statements, with the calls in them that were reused. It has heard the
// questions that those put to the compile. What they took from the session becomes premises.
// None of these loads a file: a statement that would runs instead.

// vouch tells the compile's recording, if it has one, that the call of the trace was served.
func (s *session) vouch() {
	to, callee := s.compile.Recording(), s.trace.callee
	if to == nil || s.trace.backend {
		return
	}
	premises := []function.Premise{undisturbed{}}
	if callee != nil {
		premises = append(premises, callee)
	}
	for i, r := range s.trace.reads {
		switch answer := s.trace.answers[i]; r.kind {
		case readArgument, readKey, readWhole, readType, readResource, readAttribute, readDefaults, readCaller, readEnvironment, readStack, warnOnce:
		case readIvar:
			if strings.Contains(r.name, "_") && s.trace.scope.Visible(r.name) == nil {
				premises = append(premises, speltPlainly(r.name))
			}
			fallthrough
		case readVariable, readVisible:
			premises = append(premises, readsInput{})
		case readFunction:
			if isInput(r.name) {
				premises = append(premises, readsInput{})
			}
			switch f := s.compile.Function(r.name).(type) {
			case *modernFunction:
				premises = append(premises, f)
			case *legacyFunction:
				premises = append(premises, legacyIs{f.name, answer})
			}
		case readLegacy:
			if answer == nil && !slices.Contains(logLevels, r.name) && s.legacyFile(r.name) != "" {
				return
			}
			premises = append(premises, legacyIs{r.name, answer})
		default:
			return
		}
	}
	to.Served(premises)
}

// undisturbed holds where a call could be reused.
type undisturbed struct{}

func (undisturbed) Holds(c function.Compile) bool {
	s := running(c)
	if s.depth == 0 {
		s.vm.StartCall()
	}
	return s.isUndisturbed() && s.failedLoad.cause == nil
}

// readsInput always holds, but tells the VM.
type readsInput struct{}

func (readsInput) Holds(c function.Compile) bool {
	running(c).vm.NoteInput()
	return true
}

// speltPlainly is an @name that stands for no other name.
type speltPlainly string

func (name speltPlainly) Holds(c function.Compile) bool {
	_, odd := running(c).oddVariables()[string(name)]
	return !odd
}

// Holds reports whether a call need not load f, and finds it as usual.
func (f *modernFunction) Holds(c function.Compile) bool {
	if f.inert {
		return true
	}
	loaded := running(c).instances[f]
	return loaded != nil && loaded.usual
}

// Holds reports whether a call need not load f, and finds its own block under its name.
func (f *legacyFunction) Holds(c function.Compile) bool {
	return running(c).postpone(f) || legacyIs{f.name, f.place}.Holds(c)
}

// legacyIs says where the block is that has been loaded under a name, or with nil that there is none.
type legacyIs struct {
	name  string
	place value.Value
}

func (l legacyIs) Holds(c function.Compile) bool {
	s := running(c)
	if body := s.legacy[l.name]; body != nil {
		return reuse.Identical(l.place, body.place)
	}
	return l.place == nil && s.firstCalled(l.name) == nil
}
