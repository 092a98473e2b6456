package eval

import (
	"maps"
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Node is what a compile starts from. The compile takes over its values.
type Node struct {
	Name                        string
	Facts, Trusted, ServerFacts *value.Hash
	Variables                   *value.Hash   // of the top scope: the classifier's, the facts and the server's
	Classes                     []value.Entry // the classifier's, each with its parameters or undef
	SkipNodeBlocks              bool
}

// Run is the surroundings of one compile.
type Run struct {
	Budget  *budget.Budget
	Host    host.Host
	Files   *source.Reader
	Secrets *secret.Watch // or nil
	// Phases sees the phases, and Steps all that is finer. Either may be nil.
	Phases, Steps observe.Observer
	NoteAbsent    bool
	StoreConfigs  bool // whatever the setting says
	Relationships bool // fill Outcome.Relationships
	Store         Storing
	StoreOnly     []string            // unless nil, the parameters that count for StoreAltered
	Gaps          function.Gaps       // or nil
	MissingKey    function.MissingKey // or nil
	// Started, if set, is called before any code runs.
	Started func(c function.Compile)
	// Header is called once the code has run, with the node's scope.
	Header func(c function.Compile, node function.Scope) Header
	Buffer []byte
}

// Outcome is what a compile made, as far as it got.
type Outcome struct {
	Catalog, Exports []byte // msgpack
	Stored           []byte // see Run.Store
	Resources        int
	Classes          []string
	Relationships    []Relationship
	Err              *diag.Error
	Repeated         int // the statements for which an earlier record stood in
	Declared         int // the resources that there were at Err

	AbsentFacts    []string
	ExportedIn     []string // the container of each export
	Collected      []string // the types whose exports it asked for
	WantedPuppetDB bool
}

// Compile makes one node's catalog. It never panics.
func (p *Program) Compile(node *Node, run Run) (outcome Outcome) {
	c := &compile{
		program: p, settings: p.settings, node: node, facts: node.Facts,
		budget: run.Budget, host: run.Host, files: run.Files, observer: run.Steps, secrets: run.Secrets,
		storeConfigs: run.StoreConfigs || p.settings.StoreConfigs,
		workspace:    workspaces.Get().(*workspace), logged: map[string]struct{}{},
	}
	defer c.release()
	c.files.Budget = c.budget
	c.watchGaps(&run)
	c.reusing = run.Steps == nil && run.Gaps == nil && run.Secrets.Shape() == 0
	if run.NoteAbsent {
		c.absentFacts = map[string]struct{}{}
	}
	defer func() {
		if cause := recover(); cause != nil {
			outcome = Outcome{Err: c.explain(cause), Declared: len(c.resources)}
			c.noteFailedCall()
		}
		outcome.Repeated = c.repeated
		outcome.AbsentFacts = slices.Sorted(maps.Keys(c.absentFacts))
		outcome.Classes, outcome.Collected, outcome.WantedPuppetDB = c.classes, c.collectedTypes, c.wantedPuppetDB
	}()
	phase := func(name string, work func()) {
		if run.Phases != nil {
			defer run.Phases.Leave(run.Phases.Enter(observe.Step{Kind: observe.Phase, Name: name}))
		}
		work()
	}
	phase("load", c.start)
	if run.Started != nil {
		run.Started(c)
	}
	phase("evaluate", c.evaluateNode)
	phase("generate", c.generate)
	phase("finish", c.finish)
	phase("encode", func() { outcome = c.encode(run.Header(c, c.nodeScope), run.Buffer) })
	if run.Store != StoreNothing {
		outcome.Stored = c.encodeStored(run.Store, run.StoreOnly)
	}
	if run.Relationships {
		outcome.Relationships = c.listRelationships()
	}
	return outcome
}

// start sets up what every catalog begins with: the main stage, the settings and the top scope.
func (c *compile) start() {
	c.program.loader.CheckMetadata(c.files)
	c.main = c.mainManifest()
	stage := c.addImplicit(c.resourceType("stage"), "main", nil)
	for _, class := range c.node.Classes {
		c.addClassName(value.Text(class.Key))
	}
	settings := c.addImplicit(classType, settingsClass.title, settingsClass)
	main := c.addImplicit(classType, "main", c.main.class)
	c.addEdge(stage, settings)
	c.addEdge(stage, main)
	c.addClassName(settingsClass.name)

	c.top = c.newScope(c.main.class, main, nil)
	main.source = c.main.class
	top := &c.top.base
	top.extra = c.node.Variables
	for _, name := range []string{"facts", "server_facts", "module_name", "title", "name"} {
		if top.extra.Field(name) != nil {
			diag.Failf("the node has a fact or a parameter called '%s', a variable that Puppet sets itself", name)
		}
	}
	top.bind("trusted", c.node.Trusted)
	top.bind("server_facts", c.node.ServerFacts)
	top.bind("facts", c.node.Facts)
	top.bind("module_name", value.String(""))
	top.bind("title", value.String("main"))
	top.bind("name", value.String("main"))
	c.classScopes[settingsClass.name] = c.newScope(settingsClass, settings, c.top)
	for _, f := range c.main.files {
		f.checkTypes(c)
	}
}

func (c *compile) addImplicit(kind *resourceType, title string, d *definition) *resource {
	r := c.newResource(nil, kind, value.String(title), nil)
	r.definition, r.evaluated, c.resources = d, true, append(c.resources, r)
	c.names.claim(r, title)
	return r
}

// evaluateNode runs the main manifest and the node's block, and declares the classifier's classes.
func (c *compile) evaluateNode() {
	c.runMain()
	c.at = nil
	c.nodeScope = c.top
	if c.main.hasNodes && !c.node.SkipNodeBlocks {
		block, matched := c.main.nodeBlock(c.node.Name)
		r := c.newResource(c.top, nodeType, block.nameValue, nil)
		r.definition = block
		c.tags.addToCatalog(r.tags)
		c.add(r)
		c.evaluateMatched(r, matched)
		c.nodeScope = c.classScopes[block.name]
	}
	for _, withParameters := range []bool{true, false} {
		for _, entry := range c.node.Classes {
			if given, _ := entry.Value.(*value.Hash); (given.Len() > 0) == withParameters {
				c.declareClassified(c.nodeScope, value.Text(entry.Key), given)
			}
		}
	}
}

func (c *compile) declareClassified(s *scope, name string, given *value.Hash) {
	class := c.findClass(name)
	if class == nil {
		panic(c.unknown("class", name).WithNote(diag.Pos{}, "the node's classifier asks for it"))
	}
	if given.Len() == 0 {
		c.ensureClass(s, class)
		return
	}
	var params []param
	// Puppet looks the parameters up by the class's own name, so "::name" loses them.
	if name == class.name {
		for _, entry := range given.Entries() {
			params = append(params, param{name: c.attrNamed(entry.Key), value: entry.Value, source: class})
		}
	}
	c.addClass(s, class, params, nil).source = class
}
