package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// read is a question that a call asked.
type read struct {
	name string
	at   int32 // an argument's number, or that of the earlier read which gave a frozen hash
	kind readKind
	top  bool // it is asked of the top scope, not of the caller's
	wide bool
}

type readKind uint8

const (
	readArgument readKind = iota // nil after the last
	readIvar                     // a template's @name
	readVariable                 // scope[name]
	readVisible                  // scope.to_hash[name]
	readKey                      // one key of a frozen hash
	readWhole                    // all of a frozen hash

	// These are put to the Puppet::LookupContext that is an argument.
	readCacheKey // whether its cache has a key
	readCached
	readFileData // the mark of what cached_file_data has made of a file
	readModule

	// The rest go beyond values: see consult.
	readFunction    // loads a function, and tells which it is
	readLegacy      // the same, as scope.function_NAME finds it
	readType        // whether there is such a resource type
	readResource    // the title of the resource that goes by "Type[name"
	readAttribute   // of a resource; the name is the attribute's, a zero and "Type[title"
	readDefaults    // those in force for a type
	readCaller      // "Type[title" of the scope's resource
	readEnvironment // a variable of the host's
	readStack       // the places of the calls in Puppet code
	warnOnce        // the name is a key and a message
)

const maxReads = 512

func (r read) Kept(copies *reuse.Copier) read {
	r.name = copies.String(r.name)
	return r
}

// IsWide lets a backend have a branch for each key.
func (r read) IsWide() bool { return r.wide }

// opens reports whether only the parts of answer that are read later count. An
// argument counts whole, because its type is checked.
func (r *read) opens(answer value.Value) bool {
	hash, ok := answer.(*value.Hash)
	return ok && hash.Frozen && !hash.HasDefault && r.kind != readArgument && r.kind != readWhole
}

// compared returns what of an answer has to be the same.
func (r *read) compared(answer value.Value) value.Value {
	if r.opens(answer) || r.kind == readArgument && contextOf(answer) != nil {
		return reuse.Opened
	}
	return answer
}

// inputs is what one call can read.
type inputs struct {
	scope    function.Scope
	args     []value.Value
	template *template
	callee   function.Premise // nil for a template
	backend  bool             // Hiera made the call, and takes function.Missing for a result
}

// declaration is a call that adds to the catalog.
type declaration struct {
	function string
	args     value.Value // an array
}

// trace is what the call that is being followed or recorded has done.
type trace struct {
	inputs
	reads   []read
	answers []value.Value
	// declarations are repeated after all the reads: were a later answer to differ, they could not be undone.
	declarations []declaration
	cached       []cacheEntry
	filled       []filledFile
	made         map[value.Value]bool // see isMade
	// The snapshot is the same for all that share a tree. So what a call read of it is no question, but is repeated for diffs.
	tap source.Tap

	crossed, writes int  // the border's counts, when recording began
	vouching        bool // the questions that it follows are wanted, and not just their answers
	depth           int  // the session's, within the call
	resources       int  // how many there were before its declarations

	consulting bool
	novel      bool // it left the tree by an answer that no call gave there before
	strayed    bool // the call has a scope that is the top one on some nodes only
}

func (t *trace) start(in inputs) {
	t.inputs, t.reads, t.answers, t.declarations = in, t.reads[:0], t.answers[:0], t.declarations[:0]
	t.cached, t.filled, t.tap = t.cached[:0], t.filled[:0], source.Tap{Reads: t.tap.Reads[:0]}
	t.made, t.novel, t.strayed = nil, false, false
}

func (t *trace) add(r read, answer value.Value) {
	t.reads, t.answers = append(t.reads, r), append(t.answers, answer)
}

func (s *session) ask(r *read) value.Value {
	t := &s.trace
	scope := t.scope
	if r.top {
		scope = s.compile.TopScope()
	}
	switch r.kind {
	case readArgument:
		if int(r.at) < len(t.args) {
			return t.args[r.at]
		}
		return nil
	case readIvar:
		s.vm.NoteInput()
		return t.template.variable(r.name)
	case readVariable:
		s.vm.NoteInput()
		return scope.Lookup(r.name)
	case readVisible:
		s.vm.NoteInput()
		return scope.Visible(r.name)
	case readFunction:
		s.noteCallee(r.name)
	case readKey:
		hash := t.answers[r.at].(*value.Hash)
		found := hash.Field(r.name)
		if found == nil {
			s.compile.NoteAbsent(hash, value.String(r.name))
		}
		return found
	case readWhole:
		return t.answers[r.at]
	case readCacheKey, readCached, readFileData, readModule:
		return s.askContext(contextOf(t.args[r.at]), r)
	}
	return s.askCompile(*r, false)
}

// noted records the read of a variable, and returns its answer.
func (s *session) noted(scope function.Scope, r read, answer value.Value) value.Value {
	s.vm.NoteInput()
	if s.vm.Isolated() {
		s.note(scope, r, answer)
	}
	return answer
}

// note records a read that was made through scope. Ruby must not have been given its answer yet.
func (s *session) note(scope function.Scope, r read, answer value.Value) {
	t := &s.trace
	r.top = scope != t.scope
	switch {
	case r.top && (scope != s.compile.TopScope() || t.strayed || r.kind == readIvar), len(t.reads) >= maxReads:
		s.vm.Entangle()
	case len(t.declarations) > 0 && !s.isUnmoved(r):
		s.vm.Entangle()
	case slices.Contains(t.reads, r):
	case r.opens(answer) && s.known(answer) != nil: // Ruby has it by another way, and has kept what it read
		s.vm.Entangle()
	default:
		t.add(r, answer)
	}
}

// isUnmoved reports whether a read may be made before the trace's declarations, as a later call will make it.
func (s *session) isUnmoved(r read) bool {
	t := &s.trace
	switch r.kind {
	case readIvar, readVariable, readVisible, readKey, readWhole, readCaller, readAttribute, readDefaults:
		return true
	case readResource:
		// Under the same defaults the declared resources get the same names, and so do not answer to this one.
		typeName, _, _ := strings.Cut(r.name, "[")
		s.consult(readDefaults, value.Capitalize(typeName))
		found := s.resourceNamed(r.name)
		return found == nil || !s.compile.DeclaredSince(t.resources, found)
	}
	return slices.Contains(t.reads, r)
}

// noteInside records a read within hash, if that is an answer which was opened. It counts for
// each read that gave the hash, as those may give different ones in another call.
func (s *session) noteInside(hash *value.Hash, r read) {
	if t := &s.trace; hash.Frozen && s.vm.Isolated() {
		for at, answer := range t.answers {
			if answer == value.Value(hash) && t.reads[at].opens(answer) {
				r.at = int32(at)
				s.note(t.scope, r, s.ask(&r))
			}
		}
	}
}

// topScope and globalScope give Ruby a scope other than its caller's. Where that happens to be
// the caller's all the same, a trace could not tell through which of the two it was read.
func (s *session) topScope() function.Scope { return s.otherScope(s.compile.TopScope()) }

func (s *session) globalScope(of function.Scope) function.Scope {
	s.trace.strayed = true
	return s.otherScope(of.Global())
}

func (s *session) otherScope(scope function.Scope) function.Scope {
	if scope == s.trace.scope {
		s.vm.Entangle()
	}
	return scope
}

// noteCall records a call of a function that is no module's Ruby.
func (s *session) noteCall(scope function.Scope, name string, callee function.Function, args []value.Value) {
	t := &s.trace
	switch conduct := function.ConductOf(callee, args); {
	case !s.vm.Isolated(), conduct == function.Pure:
	// Where Ruby could rescue a failure, it has to run. Each call into Ruby has a Rescue that only passes it on.
	case conduct == function.Declaring && scope == t.scope && s.vm.Guards() == s.depth-t.depth:
		if len(t.declarations) == 0 {
			t.resources = s.compile.ResourceCount()
		}
		t.declarations = append(t.declarations, declaration{name, value.Clone(value.NewArray(args...))})
	default:
		s.vm.Entangle()
	}
}
