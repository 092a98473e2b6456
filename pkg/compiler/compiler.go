// Package compiler compiles Puppet catalogs, one node at a time, inside your
// program. It has no queue and opens no connection.
//
// A compile is a function of three things: a snapshot of code, a node, and a
// [Host] that stands for all else. [New] takes the snapshot and keeps what it
// learns from it, so make one [Compiler] and use it for every node.
//
// The catalog is Puppet's own, or there is none: code that needs a feature which
// troupe lacks fails with an [Error] of kind [KindDeclined].
//
// Values cross this API as in package catalog: nil, bool, int64, float64, string,
// []any and [catalog.Hash]. Those that you supply may also be int, []string or
// map[string]any, whose keys are then sorted.
package compiler

import (
	"cmp"
	"context"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// DefaultCacheSize is the default of [Options.CacheSize].
const DefaultCacheSize = 256 << 20

// Options describe an environment. Paths are absolute, and the snapshot's.
type Options struct {
	// Code is the environment's folder. It is required.
	Code string
	// Environment is its name. The default is "production".
	Environment    string
	BaseModulePath []string
	// Puppet is the language version: "7", "8", "9" or a release, such as OpenVox's "8.28". The default is "8".
	Puppet string
	// Settings are Puppet's, such as "strict" or "hiera_config".
	Settings    map[string]string
	ServerFacts map[string]string
	// TimeZone is the server's, such as "Europe/Berlin". The default is UTC.
	TimeZone string
	// IPv6 says that the server has such an address, so that Ruby's resolver asks for them.
	IPv6 bool
	// Gems names, as Ruby requires them, the libraries that the server has beyond its package's.
	Gems []string

	// Functions and Types add to the language, and rank above the code's own.
	Functions map[string]Function
	Types     []ResourceType
	// Renderer, if set, renders ERB templates in place of troupe's Ruby.
	Renderer Renderer
	// NoPlugins declines code that needs a module's Ruby functions or types.
	NoPlugins bool

	// CacheSize bounds, in bytes, what is kept between compiles.
	CacheSize int64
}

// Compiler compiles nodes in one environment. It is safe for concurrent use.
type Compiler struct {
	environment *engine.Environment
}

// Node is a machine to compile for.
type Node struct {
	// Name is its certname.
	Name string
	// Facts is a hash. A fact "trusted" gives the extensions of $trusted.
	Facts any
	// Classes and Parameters are what a node classifier would give. Parameters is a hash.
	Classes    []Class
	Parameters any
}

// Class is a class that a classifier gives a node. Parameters is a hash, or nil.
type Class struct {
	Name       string
	Parameters any
}

// New opens the environment at options.Code. The error is an [*Error].
func New(code *snapshot.Snapshot, options Options) (*Compiler, error) {
	environment, err := engine.Open(code, engine.Options{
		Code: options.Code, Environment: options.Environment, BaseModulePath: options.BaseModulePath,
		Puppet: options.Puppet, Settings: options.Settings, ServerFacts: options.ServerFacts, TimeZone: options.TimeZone, IPv6: options.IPv6, Gems: options.Gems,
	}, options.extensions(), source.NewCache(cmp.Or(options.CacheSize, DefaultCacheSize)))
	if err != nil {
		return nil, publicError(diag.From(diag.Input, err), nil)
	}
	return &Compiler{environment}, nil
}

// Compile compiles a node, until ctx ends. The error is an [*Error].
//
// If the program's live heap grows by 768 MiB meanwhile, the compile starts again while all
// others wait, and fails as a limit if that happens again. So host may be asked twice.
func (c *Compiler) Compile(ctx context.Context, node Node, host Host) (result *Result, err error) {
	if ended := budget.Guard(ctx, func(ctx context.Context) { result, err = c.compile(ctx, node, host) }); ended != nil {
		return nil, publicError(diag.From(diag.Limit, ended), nil)
	}
	return result, err
}

func (c *Compiler) compile(ctx context.Context, node Node, host Host) (*Result, error) {
	var prepared *engine.Node
	if failure := diag.Catch(func() { prepared = node.internal() }); failure != nil {
		return nil, publicError(failure, nil)
	}
	compiled := c.environment.Compile(ctx, prepared, engine.Run{
		Host: hostAdapter{given: host}, StoreConfigs: host.Exports != nil, Relationships: true,
	})
	if compiled.Err != nil {
		return nil, publicError(compiled.Err, compiled.Warnings)
	}
	result, err := publicResult(compiled)
	if err != nil {
		return nil, publicError(diag.From(diag.Internal, err), compiled.Warnings)
	}
	return result, nil
}

func (n Node) internal() *engine.Node {
	if n.Name == "" {
		panic(diag.Errorf(diag.Input, "the node has no name"))
	}
	node := &engine.Node{Name: n.Name, Facts: hashFromGo("the facts", n.Facts), Parameters: hashFromGo("the parameters", n.Parameters)}
	for _, class := range n.Classes {
		parameters := hashFromGo("the parameters of class "+class.Name, class.Parameters)
		node.Classes = append(node.Classes, value.Entry{Key: value.String(class.Name), Value: parameters})
	}
	return node
}

// Result is a compiled node.
type Result struct {
	Catalog *catalog.Catalog
	// Edges are the catalog's containment, and then its relationships.
	Edges []Edge
	// Exports are the resources that the node exports.
	Exports  []catalog.Resource
	Warnings []Warning
}

// Edge joins two resources, each given as "Type[title]" by its real title.
type Edge struct {
	Source, Target string
	Kind           EdgeKind
}

// EdgeKind says how the source of an edge relates to its target.
type EdgeKind string

// The kinds of edge.
const (
	Contains EdgeKind = "contains"
	Before   EdgeKind = "before"   // from before, require or ->
	Notifies EdgeKind = "notifies" // from notify, subscribe or ~>
)

func publicResult(compiled *engine.Result) (result *Result, err error) {
	result = &Result{Warnings: publicWarnings(compiled.Warnings)}
	if result.Catalog, err = catalog.Decode(compiled.Catalog); err != nil {
		return nil, err
	}
	if compiled.Exports != nil {
		if result.Exports, err = catalog.DecodeResources(compiled.Exports); err != nil {
			return nil, err
		}
	}
	for _, edge := range result.Catalog.Edges {
		result.Edges = append(result.Edges, Edge{edge.Source, edge.Target, Contains})
	}
	for _, relationship := range compiled.Relationships {
		kind := Before
		if relationship.Refresh {
			kind = Notifies
		}
		result.Edges = append(result.Edges, Edge{relationship.First, relationship.Then, kind})
	}
	return result, nil
}
