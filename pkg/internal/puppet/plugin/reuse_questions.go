package plugin

import (
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

// unanswered is the answer that no tree holds.
var unanswered = &value.Opaque{}

// consult records a question to the compile, which the caller is about to ask for itself. Asking
// twice must do no more than asking once: a call that misses has asked some on its way down the tree.
func (s *session) consult(kind readKind, name string) {
	if !s.vm.Isolated() {
		return
	}
	r := read{kind: kind, name: name}
	if answer := s.askCompile(&r); answer == value.Value(unanswered) {
		s.vm.Entangle()
	} else {
		s.noted(s.trace.scope, r, answer)
	}
}

func (s *session) askCompile(r *read) value.Value {
	// A profile counts inner calls, and its counts must not rest on what earlier nodes did.
	if s.compile.Observer() != nil {
		return unanswered
	}
	var answer value.Value = unanswered
	s.trace.consulting = true
	defer func() { s.trace.consulting = false }()
	s.vm.Apart(func() { s.compile.Try(func() { answer = s.answer(r) }) })
	return answer
}

func (s *session) answer(r *read) value.Value {
	switch r.kind {
	case readFunction:
		return s.identify(s.compile.Function(r.name))
	case readLegacy:
		return s.identifyBody(s.autoloadLegacy(r.name))
	case readType:
		_, isResource := s.compile.Type(r.name).(*value.Ref)
		return value.Bool(isResource)
	case readResource:
		typeName, title, _ := strings.Cut(r.name, "[")
		return value.Bool(s.compile.Resource(typeName, title) != nil)
	case readEnvironment:
		if text, set := s.getenv(r.name); set {
			return value.String(text)
		}
	case readStack:
		var places []byte
		for _, pos := range s.compile.Stack() {
			places = append(strconv.AppendInt(append(append(places, pos.File...), 0), int64(pos.Line), 10), 0)
		}
		return value.String(places)
	case warnOnce:
		key, message, _ := strings.Cut(r.name, "\x00")
		s.log(key, diag.Warn, message)
	}
	return nil
}

// identify loads a function's Ruby, and returns what tells it from another of its name.
func (s *session) identify(f function.Function) value.Value {
	switch f := f.(type) {
	case nil:
		return unanswered
	case *modernFunction:
		return s.lasting(s.instance(f).path, value.Bool(true))
	case *legacyFunction:
		return s.identifyBody(s.bodyOf(f))
	}
	return nil
}

func (s *session) identifyBody(b *legacyBody) value.Value {
	if b == nil {
		return nil
	}
	return s.lasting(b.file, b.place)
}

// lasting withholds an answer about a file of the host's, which may change.
func (s *session) lasting(file string, answer value.Value) value.Value {
	if !s.compile.Files().Covers(file) {
		return unanswered
	}
	return answer
}

// warnOnce writes to the node's log, unless key was seen.
func (s *session) warnOnce(key, message string) {
	if strings.Contains(key, "\x00") {
		s.vm.Entangle()
	} else if s.vm.Isolated() {
		s.consult(warnOnce, key+"\x00"+message)
	}
	s.log(key, diag.Warn, message)
}

// Getenv is how Ruby reads ENV.
func (s *session) Getenv(name string) (text string, set bool) {
	s.consult(readEnvironment, name)
	return s.getenv(name)
}

func (s *session) getenv(name string) (text string, set bool) {
	s.compile.Files().Volatile()
	text, set, err := s.compile.Host().Getenv(name)
	diag.Check(err)
	return text, set
}
