package plugin

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// agentSide is the state of a session that stands for an agent. It is nil in any other.
type agentSide struct {
	typeName string
	node     *nodeAgent // whose resource is in hand

	// While a file or an attribute's block loads, the machine is an imagined one, since the VM is
	// to serve all nodes. What has asked about it is not relied on.
	loading     int
	asked       bool
	unsure      map[string]bool // the files that did, by their path under lib/
	tookForUnix bool            // Ruby has asked whether it runs on Windows
	broken      string          // what loading the session's type would need

	classes    map[string]*interp.Class // of types, which may not be loaded yet
	neighbours neighbours
}

// What a step may need, and be passed over for.
const (
	needsMachine  = "to look at the agent's machine"
	needsProvider = "to know which provider the agent picks"
	needsValue    = "a value that only the agent has"
	needsCatalog  = "more of the catalog than troupe gives it"
	needsWindows  = "Ruby on Windows"
)

// agentsOwn is the code of a decline whose Subject is a need.
const agentsOwn = "agents-own"

func passOver(need string) *diag.Error { return diag.Decline("%s", need).Coded(agentsOwn, need) }

// needOf completes "it needs".
func needOf(failure *diag.Error) string {
	switch {
	case failure.Code == agentsOwn:
		return failure.Subject
	case failure.Kind == diag.Refused:
		return needsMachine
	case failure.Kind == diag.Limit:
		return "more time or memory than a check has"
	case failure.Feature != "":
		return "Ruby that troupe lacks (" + strings.TrimPrefix(failure.Feature, "Ruby: ") + ")"
	}
	return "Ruby that fails in troupe"
}

func (a *Agents) newSession(typeName string) *session {
	world := &agentWorld{modules: a.modules, files: a.reader()}
	s := &session{plugins: a.plugins, compile: world, learning: true, server: bareServer()}
	s.agent = &agentSide{typeName: typeName, unsure: map[string]bool{}, classes: map[string]*interp.Class{}}
	s.vm = interp.New(interp.Config{Embedder: s, Loader: s, OnlyLoads: true})
	// An agent copies the modules' libraries into one folder, which is on its $LOAD_PATH.
	s.assumed, s.server.agent, s.strings = world.LibFolders(), s.agent, ofCatalog
	return s
}

// agentWorld is the part of a compile that an agent has too. Ruby that reaches for the rest fails
// as troupe's own faults do, and is passed over.
type agentWorld struct {
	function.Compile
	modules *loader.Loader
	files   *source.Reader
}

func (w *agentWorld) Files() *source.Reader             { return w.files }
func (w *agentWorld) LibFolders() []string              { return w.modules.LibFolders(w.files) }
func (*agentWorld) Secrets() *secret.Watch              { return nil }
func (*agentWorld) NoteAbsent(*value.Hash, value.Value) {}
func (*agentWorld) Try(body func()) *diag.Error {
	failure := diag.Catch(body)
	if failure != nil && failure.Kind != diag.Compile {
		panic(failure)
	}
	return failure
}

// judging reports whether Ruby runs for a resource, and not to load a file.
func (a *agentSide) judging() bool { return a != nil && a.loading == 0 }

// askMachine comes before any answer about the machine.
func (a *agentSide) askMachine() {
	a.reachOut()
	if a != nil {
		a.asked = true
	}
}

// reachOut comes before any use of files, which are the code's only while that loads.
func (a *agentSide) reachOut() {
	if a.judging() {
		panic(passOver(needsMachine))
	}
}

// onUnix is the body of a method that answers otherwise on Windows.
func onUnix(answer interp.Value) interp.Func {
	return func(c interp.Call) interp.Value {
		if agent := sessionForReading(c).agent; agent != nil {
			agent.tookForUnix = true
		}
		return answer
	}
}

// load runs a file or an attribute's block, and reports whether that asked about the machine.
func (a *agentSide) load(body func()) (asked bool) {
	if a == nil {
		body()
		return false
	}
	outer := a.asked
	a.asked = false
	a.loading++
	defer func() {
		a.asked = outer
		a.loading--
	}()
	body()
	return a.asked
}

func (a *agentSide) loadFile(relative string, body func()) {
	if a.load(body) {
		a.unsure[relative] = true
	}
}

// fact is Facter.value for a resource. A fact that the node has not sent may still be one on its machine.
func (a *agentSide) fact(name string) value.Value {
	fact := a.node.ask(nodeQuestion{kind: askFact, name: strings.ToLower(name)})
	if fact == nil || fact == value.Undef {
		panic(passOver("the fact " + name))
	}
	return fact
}

// attempt runs a step. It returns what that raised, or else what it needed, if it was passed over.
func (s *session) attempt(step func()) (raised *interp.Exception, need string) {
	failure := diag.Catch(func() { raised = s.vm.Rescue(step) })
	switch {
	case failure != nil && (failure.Kind == diag.Limit || failure.Kind == diag.Internal):
		panic(failure)
	case failure != nil:
		return nil, needOf(failure)
	case raised != nil && mayBeOurs(raised):
		return nil, "Ruby that is not in its own files"
	}
	return raised, ""
}

// mayBeOurs reports whether an agent, which has gems and loads all plugins into one process, may have what was missing.
func mayBeOurs(raised *interp.Exception) bool {
	if !raised.Is(interp.NoMethodError) {
		return raised.Is(interp.NameError) || !raised.Is(interp.StandardError)
	}
	switch raised.Detail("receiver").(type) {
	case *interp.Class, *interp.Object:
		return true
	}
	return false
}

// unlisted holds the classes that Puppet does not have, where no Ruby can name them.
var unlisted = new(interp.Class)

// unknownClass stands for a value or an attribute that only the agent has. Any use of it declines. Its Data is the need.
var unknownClass = interp.DefineClass(unlisted, "Unknown", interp.BasicObjectClass)

func init() {
	unknownClass.Def("method_missing respond_to? == != !", 0, interp.Many, func(c interp.Call) interp.Value {
		panic(passOver(self[string](c)))
	})
}

func (s *session) unknown(need string) interp.Value { return s.vm.NewObject(unknownClass, need) }

// unknownNeed returns "" for any other value than an unknown one.
func unknownNeed(v interp.Value) string {
	if object, ok := v.(*interp.Object); ok && interp.ClassOf(object) == unknownClass {
		return object.Data.(string)
	}
	return ""
}

// agentOf is how a method that only an agent runs reaches its session.
func agentOf(c interp.Call) *session {
	s := sessionOf(c)
	if s.agent == nil {
		c.Decline("%s, which only an agent runs", c.Name())
	}
	return s
}
