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
	if answer := s.askCompile(r, true); answer == value.Value(unanswered) {
		s.vm.Entangle()
	} else {
		s.note(s.trace.scope, r, answer)
	}
}

// askCompile also runs inert files if Ruby is about to call what they define.
func (s *session) askCompile(r read, calling bool) value.Value {
	// A profile counts inner calls, and its counts must not rest on what earlier nodes did.
	if s.compile.Observer() != nil {
		return unanswered
	}
	var answer value.Value = unanswered
	s.trace.consulting = true
	defer func() { s.trace.consulting = false }()
	// The caller meets any failure when it asks for itself.
	s.vm.Apart(func() { _ = s.compile.Try(func() { answer = s.answer(r, calling) }) })
	return answer
}

func (s *session) answer(r read, calling bool) value.Value {
	switch r.kind {
	case readFunction:
		return s.identify(s.compile.Function(r.name), calling)
	case readLegacy:
		defer s.keepFailure(r.name)
		return s.identifyBody(s.autoloadLegacy(r.name))
	case readType:
		_, isResource := s.compile.Type(r.name).(*value.Ref)
		return value.Bool(isResource)
	case readResource:
		if found := s.resourceNamed(r.name); found != nil {
			return value.String(found.Title())
		}
	case readAttribute:
		attribute, name, _ := strings.Cut(r.name, "\x00")
		if found := s.resourceNamed(name); found != nil {
			return attributeOf(found, attribute)
		}
		return unanswered
	case readDefaults:
		return s.trace.scope.DefaultsInForce(r.name)
	case readCaller:
		return value.String(nameOf(s.trace.scope.Resource()))
	case readEnvironment:
		if text, set := s.compile.Getenv(r.name); set {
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

func nameOf(r function.Resource) string { return r.TypeName() + "[" + r.Title() }

func (s *session) resourceNamed(name string) function.Resource {
	typeName, title, _ := strings.Cut(name, "[")
	return s.compile.Resource(typeName, title)
}

// consultAttribute is consult for an attribute of a resource.
func (s *session) consultAttribute(r function.Resource, attribute string) {
	if !s.vm.Isolated() {
		return
	}
	if name := nameOf(r); s.resourceNamed(name) != r || strings.Contains(attribute, "\x00") {
		s.vm.Entangle()
	} else {
		s.consult(readAttribute, attribute+"\x00"+name)
	}
}

// identify loads a function's Ruby, and returns what tells it from another of its name.
func (s *session) identify(f function.Function, calling bool) value.Value {
	switch f := f.(type) {
	case nil:
		return unanswered
	case *modernFunction:
		defer s.keepFailure(f.name)
		if (calling || !f.inert) && !s.instance(f).usual {
			return unanswered
		}
		return s.lasting(f.path, value.Bool(true))
	case *legacyFunction:
		defer s.keepFailure(f.name)
		return s.identifyBody(s.bodyOf(f))
	}
	return nil
}

// failedLoad is how a function's file unwound when a question ran it.
type failedLoad struct {
	function string
	cause    any
}

// keepFailure is deferred by a question that loads a function. The file may do otherwise a second
// time, so failAgain gives the call that follows the first failure.
func (s *session) keepFailure(function string) {
	if cause := recover(); cause != nil {
		s.failedLoad = failedLoad{function, cause}
		panic(cause)
	}
}

func (s *session) failAgain(function string) {
	if failed := s.failedLoad; failed.cause != nil && failed.function == function {
		if !s.trace.consulting {
			s.failedLoad = failedLoad{}
		}
		panic(failed.cause)
	}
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
	if s.server != nil {
		return s.server.getenv(name)
	}
	s.consult(readEnvironment, name)
	return s.compile.Getenv(name)
}
