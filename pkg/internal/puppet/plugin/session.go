package plugin

import (
	"cmp"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// session is the Ruby side of one compile, or of the loading of one file.
type session struct {
	*plugins
	border
	compile function.Compile
	node    string // see reuse.Tree.Recall
	vm      *interp.VM
	depth   int // of calls from Puppet into Ruby

	instances      map[*modernFunction]*instance
	legacy         map[string]*legacyBody
	postponed      []*legacyFunction        // called, but their inert files have not had to run
	types          map[string]*interp.Class // resource types; nil for an unknown name
	learning       bool                     // the session only finds out what a file declares
	assumed        []string                 // the folders that it takes to be on $LOAD_PATH
	server         *imaginedServer          // nil unless a type is being learnt
	autoloaded     map[string]bool          // the types, providers and features that have run, by their path under lib/
	ownProviders   bool                     // code has required one of Puppet's providers or types
	hasResourceAPI bool                     // code has required it
	features       map[string]*feature
	agent          *agentSide // nil unless the session stands for an agent

	assigned   []string          // the variables that Ruby has set, in order
	oddNames   map[string]string // top-scope variables such as a-b, by their name in templates
	views      []*scopeView
	trace      trace
	failedLoad failedLoad
	lastRaised raised

	extended     map[value.Value]interp.Value    // the collections that have a singleton class
	scopeObjects map[function.Scope]interp.Value // those that have instance variables
}

// raised pairs an exception with the error that it left Ruby as.
type raised struct {
	exception *interp.Exception
	message   string
}

func (p *plugins) newSession(c function.Compile) *session {
	s := &session{plugins: p, compile: c, border: border{strings: ofPuppet}}
	s.vm = interp.New(interp.Config{Budget: c.Budget(), Embedder: s, Loader: s})
	return s
}

// sessionOf is how a native method reaches the compile, so it ends any hope of reuse.
func sessionOf(c interp.Call) *session {
	c.Entangle()
	return sessionForReading(c)
}

// sessionForReading is sessionOf for a method whose trace has all that it reads and does.
func sessionForReading(c interp.Call) *session { return c.Embedder.(*session) }

func running(c function.Compile) *session { return c.PluginSession().(*session) }

// enter runs Ruby for Puppet. An exception becomes an error without a place, so
// that it gets that of the call, as in Puppet.
func (s *session) enter(body func()) { s.enterAs(false, body) }

// enterAs is enter for a block too, which may keep what it is given in the variables of an outer call.
func (s *session) enterAs(isBlock bool, body func()) {
	s.depth++
	if s.depth == 1 {
		s.vm.StartCall()
	}
	defer s.leave(len(s.few) == 0 && !isBlock, len(s.changed))
	if exception := s.vm.Rescue(body); exception != nil {
		panic(s.failure(exception))
	}
	s.checkMixins()
}

// leave ends a call. It is alone if no outer call has a stand-in, as under a function that only includes classes.
func (s *session) leave(alone bool, changedBefore int) {
	s.writeThrough()
	s.expireViews()
	s.endChanges(changedBefore)
	s.depth--
	if alone || s.depth == 0 {
		s.forget(s.vm.Pristine())
	}
	if s.depth == 0 && !s.learning {
		s.shareLoadPath()
	}
}

// failure returns what an exception unwinds as, outside Ruby.
func (s *session) failure(exception *interp.Exception) any {
	if exception.Payload != nil {
		return exception.Payload
	}
	if exception.Is(interp.UncaughtThrowError) && strings.Contains(s.vm.Message(exception), ":"+function.NotFoundTag) {
		return function.NotFound{}
	}
	if s.server != nil {
		s.declineIfDefinedElsewhere(exception)
	}
	message := interp.ClassOf(exception.Object).Name()
	s.vm.Rescue(func() { message = s.vm.Message(exception) })
	s.lastRaised = raised{exception, message}
	err := diag.Errorf(diag.Compile, "%s", message)
	switch feature := missingFeature(exception); {
	case feature == "":
	case s.Find(feature+".rb") != "":
		err = err.Coded(diag.MissingLibrary, feature)
		err.Message += ": the lib folders of modules are not on $LOAD_PATH, so use require_relative"
	case !strings.HasPrefix(feature, "puppet/") && !strings.HasPrefix(feature, "puppet_x/"):
		err = err.Coded(diag.MissingGem, feature)
	}
	if exception.Pos.Known() {
		err = err.WithNote(exception.Pos, "Ruby raised %s here", interp.ClassOf(exception.Object).Name())
	}
	return err
}

// inPuppet runs Puppet for Ruby. Its errors become exceptions that Ruby can rescue.
func (s *session) inPuppet(body func()) {
	s.vm.Entangle()
	s.inPuppetNoted(body)
}

// inPuppetNoted is inPuppet where the trace has all that body reads and does.
func (s *session) inPuppetNoted(body func()) { s.inFunction("", nil, body) }

// inFunction is inPuppetNoted for a body that is one call of a function.
func (s *session) inFunction(name string, callee function.Function, body func()) {
	s.writeThrough()
	s.settleViews()
	var err *diag.Error
	if function.Iterate(func() { err = s.compile.Try(body) }) {
		stop := interp.NewException(interp.StopIteration, "break() from a lambda")
		stop.Payload = function.Break{}
		panic(stop)
	}
	if err == nil {
		return
	}
	class := s.exceptionClass(err)
	exception := interp.FromRuby(cmp.Or(class, parseError), "%s", err.Message)
	exception.Payload, exception.Vague, exception.Paraphrased = err, class == nil, !s.hasPuppetsWords(err, name, callee)
	panic(exception)
}

// hasPuppetsWords judges the error of a function that Ruby called. Any Puppet code between would add to it.
func (s *session) hasPuppetsWords(err *diag.Error, name string, callee function.Function) bool {
	switch _, isRuby := callee.(*legacyFunction); {
	case isRuby:
		last := s.lastRaised
		return last.exception != nil && last.message == err.Message && !last.exception.Paraphrased && !inTemplate(last.exception.Pos)
	case name == "fail":
		return err.RubyClass == "Puppet::ParseError"
	}
	return err.RubyClass == "Puppet::DataBinding::LookupError" && looksUp(name)
}

// exceptionClass returns the class that Puppet raises for err, or nil if we do not know it.
func (s *session) exceptionClass(err *diag.Error) *interp.Class {
	if last := s.lastRaised; last.exception != nil && last.message == err.Message {
		if class := interp.ClassOf(last.exception.Object); !inTemplate(last.exception.Pos) {
			return class
		}
		return parseError
	}
	if err.RubyClass != "" {
		return s.vm.Const(interp.ObjectClass, err.RubyClass).(*interp.Class)
	}
	return nil
}

func inTemplate(pos diag.Pos) bool { return !strings.HasSuffix(pos.File, ".rb") }

// learn runs the top level of a file in a VM of its own.
func (p *plugins) learn(c function.Compile, path string, inspect func(s *session, parsed *script)) {
	err := p.apart(c, func(s *session) {
		parsed := s.script(path)
		if parsed == nil {
			diag.Failf("%s does not exist", path)
		}
		inspect(s, parsed)
	})
	if err != nil {
		panic(err)
	}
}

// Files and Host are the world of Ruby's standard library.
func (s *session) Files() *source.Reader {
	s.agent.reachOut()
	files := s.compile.Files()
	if s.vm.Isolated() {
		files.Overhear(&s.trace.tap)
	}
	return files
}

func (s *session) Host() host.Host {
	s.vm.Entangle()
	s.agent.askMachine()
	return s.compile.Host()
}

// Assumed is how the interpreter says that it went on by a guess.
func (s *session) Assumed(message string) {
	s.compile.Files().WarnOnce(diag.Warning{Level: diag.Warn, Pos: s.vm.Pos(), Message: message})
}
