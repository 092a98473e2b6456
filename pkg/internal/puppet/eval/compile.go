package eval

import (
	"fmt"
	"iter"
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// compile is the state of one node's compile. It implements function.Compile.
type compile struct {
	*workspace
	program   *Program
	settings  *settings.Settings
	main      *mainManifest
	mainFile  string // the file of it whose top level is running, if any
	node      *Node
	budget    *budget.Budget
	host      host.Host
	files     *source.Reader
	observer  observe.Observer
	secrets   *secret.Watch
	askingFor *place // the parameter that Hiera is asked for, if there is an observer
	data      function.DataSession
	plugins   function.PluginSession

	ownResourceTypes map[string]*source.Entry[*resourceType] // see once
	ownNativeTypes   map[string]*source.Entry[*restype.Type]

	storeConfigs bool
	reusing      bool
	latest       *passage // that was repeated, or nil
	repeated     int      // statements

	// What is running.
	record         *record // or nil: see reuse.go
	at             *place  // the place of an error that comes without one
	evaluating     *resource
	callDepth      int
	frameDepth     int
	jump           *jump
	defining       map[string]value.Type // the aliases being resolved
	definingHeight int                   // the sum of their heights

	// Variables.
	top       *scope
	nodeScope *scope // the top scope, if there is no node block
	facts     value.Value
	lastRead  *scope // see classScope
	shadowed  bool   // Ruby has set a variable, which may hide one that has a slot

	growing growing

	// The catalog.
	classes []string

	// What waits for the end.
	collectors     []*collector
	retagged       int                  // counts the times that a resource has gained a tag that a collector asks for
	collecting     map[*definition]bool // whose collectors have overridden something
	overrides      []*override
	exporters      map[*resource]string // of collected resources
	aliasesChanged bool

	logged         map[string]struct{}
	absentFacts    map[string]struct{} // nil unless they are recorded
	gaps           function.Gaps       // or nil
	missingKey     function.MissingKey // or nil
	collectedTypes []string
	wantedPuppetDB bool
}

func (c *compile) Settings() *settings.Settings { return c.settings }
func (c *compile) Budget() *budget.Budget       { return c.budget }
func (c *compile) Files() *source.Reader        { return c.files }
func (c *compile) TopScope() function.Scope     { return c.top }
func (c *compile) Position() diag.Pos           { return c.callPlace().pos() }
func (c *compile) Modules() []*function.Module  { return c.program.loader.Modules(c.files) }

// unheard returns c to a method that gives out what no record hears of.
func (c *compile) unheard() *compile {
	c.spoil()
	return c
}

func (c *compile) Host() host.Host        { return c.unheard().host }
func (c *compile) Secrets() *secret.Watch { return c.unheard().secrets }
func (c *compile) NodeName() string       { return c.unheard().node.Name }
func (c *compile) Classes() []string      { return slices.Clone(c.unheard().classes) }
func (c *compile) Tags() []string         { return c.unheard().tags.texts(c.tags.catalog) }

func (c *compile) GivenNames() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, variable := range c.top.base.extra.Entries() {
			if !value.IsUndef(variable.Value) && !yield(value.Text(variable.Key)) {
				return
			}
		}
	}
}

func (c *compile) Getenv(name string) (text string, set bool) {
	text, set, err := c.host.Getenv(name)
	switch {
	case c.record == nil || c.files.Filling():
		c.files.Volatile()
	case set:
		c.record.hear(question{kind: askEnvironment}, subject{name: name}, value.String(text))
	default:
		c.record.hear(question{kind: askEnvironment}, subject{name: name}, nil)
	}
	diag.Check(err)
	return text, set
}

func (c *compile) LibFolders() []string { return c.program.loader.LibFolders(c.files) }

func (c *compile) Module(name string) *function.Module { return c.program.loader.Module(c.files, name) }

func (c *compile) FindFile(name string) string {
	return c.program.loader.FindInModule(c.files, "files", name)
}

func (c *compile) FindTemplate(name string) string {
	return c.program.templatePaths.Get(c.files, name, func() string {
		return c.program.loader.FindInModule(c.files, "templates", name)
	})
}

func (c *compile) PluginSession() function.PluginSession {
	if c.plugins == nil {
		c.plugins = c.program.services.Plugins.Start(c, c.node.Name)
	}
	return c.plugins
}

func (c *compile) DataSession() function.DataSession {
	c.spoil()
	if c.data == nil {
		c.data = c.program.services.Data.Start(c)
	}
	return c.data
}

func (c *compile) Lookup(from function.Scope, key string) value.Value {
	return c.DataSession().Lookup(from, key)
}

func (c *compile) Resource(typeName, title string) function.Resource {
	if r := c.findAsWritten(typeName, title); r != nil {
		return r
	}
	return nil
}

func (c *compile) Resources() iter.Seq[function.Resource] {
	c.spoil()
	return func(yield func(function.Resource) bool) {
		for _, r := range c.resources {
			if !yield(r) {
				return
			}
		}
	}
}

func (c *compile) ResourceCount() int { return len(c.unheard().resources) }

func (c *compile) DeclaredSince(count int, r function.Resource) bool {
	return slices.Contains(c.unheard().resources[count:], r.(*resource))
}

func (c *compile) Stack() []diag.Pos {
	if c.record != nil {
		c.record.readStack()
	}
	var stack []diag.Pos
	var previous *place
	for _, a := range slices.Backward(c.calls[:c.callDepth]) {
		if a.place != previous && a.place != nil {
			stack = append(stack, a.place.pos())
		}
		previous = a.place
	}
	if c.mainFile != "" {
		stack = append(stack, diag.Pos{File: c.mainFile})
	}
	return stack
}

func (c *compile) Log(level diag.Level, message string) {
	c.files.Warn(diag.Warning{Level: level, Pos: c.Position(), Message: message})
}

func (c *compile) LogOnce(key string, level diag.Level, message string) {
	if c.record != nil {
		c.record.ask(question{kind: askLogged}, subject{name: key})
	}
	if _, seen := c.logged[key]; !seen {
		c.logged[key] = struct{}{}
		c.Log(level, message)
	}
}

func (c *compile) Try(body func()) *diag.Error {
	before, at, evaluating := c.Mark(), c.at, c.evaluating
	thrown := true
	defer func() {
		if thrown && c.jump == nil { // Ruby may catch a break() or its own throw, and go on
			c.Restore(before)
			c.at, c.evaluating = at, evaluating
		}
	}()
	err := diag.Catch(body)
	thrown = false
	if err == nil {
		return nil
	}
	c.spoil()
	if err.Kind == diag.Compile || c.evaluating != evaluating { // or Ruby would take a manifest's fault for its own
		err = c.at.locate(err)
	}
	if err.Kind != diag.Compile {
		panic(err)
	}
	if c.evaluating != evaluating { // the classes in between are about to be forgotten
		err = c.withChain(err)
	}
	c.Restore(before)
	c.at, c.evaluating = at, evaluating
	return err
}

// strictly fails, warns or says nothing, as the setting strict has it.
func (c *compile) strictly(at *place, format string, args ...any) {
	switch c.settings.Strict {
	case settings.StrictError:
		panic(at.errorf(format, args...).Coded(diag.Strict, "").WithNote(diag.Pos{}, "with the setting strict=warning this is only a warning"))
	case settings.StrictWarning:
		c.files.WarnOnce(diag.Warning{Level: diag.Warn, Pos: at.pos(), Message: fmt.Sprintf(format, args...)})
	}
}

func (c *compile) noteAbsentFact(name string) {
	if c.record != nil {
		c.record.noteAbsentFact(name)
	}
	if c.absentFacts != nil && !restype.IsMetaparameter(name) { // one of those is a variable only where it is set
		c.absentFacts[name] = struct{}{}
	}
}
