// Package realpuppet compiles nodes with real Puppet, in long-lived Ruby processes.
//
// Real Puppet has no sandbox: the code that it compiles can do all that the user can.
package realpuppet

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/snapshot"
)

// Environment is what one Puppet process is started for.
type Environment struct {
	Code         *snapshot.Snapshot
	Dir          string // the environment's folder, in Code
	Name         string
	Version      string            // of Puppet: see settings.ParseRelease
	Settings     map[string]string // paths in them are paths in Code
	ServerFacts  map[string]string
	TimeZone     string // default UTC
	IPv6         bool
	Stubs        map[string]string // functions, each with its value in JSON
	MissingData  map[string]string // likewise, the keys whose lookup would fail
	Eyaml        Eyaml
	PrivatePaths []string // secret files and folders outside Code
	// TemporaryVardir keeps what the code writes below vardir off the machine, and from other nodes.
	TemporaryVardir bool
}

// Eyaml says how secrets are decrypted. The zero value follows hiera.yaml.
type Eyaml struct {
	Placeholder bool   `json:"placeholder"`
	PrivateKey  string `json:"private_key"`
	PublicKey   string `json:"public_key"`
}

func (e *Environment) equal(other *Environment) bool {
	a, b := *e, *other
	a.Code, b.Code = nil, nil
	return e.Code == other.Code && reflect.DeepEqual(a, b)
}

// Result is Puppet's answer for one node.
type Result struct {
	Version  string // of the Puppet that gave it
	Catalog  []byte // JSON; nil on failure
	Exports  []byte // JSON; nil if the node exports nothing
	Stored   []byte // JSON; see Outside.Store
	Err      *diag.Error
	Warnings []diag.Warning
	CPU      time.Duration // that the compile took
	// StandInSecrets says that a placeholder took the place of a secret.
	StandInSecrets bool
	Collected      []string // the types whose exported resources it asked for
	NoPuppetDB     bool     // it collected or made a query, and there was no source
	// Vardir is Outside.Vardir after the compile. It is nil if that is not known.
	Vardir local.Files
}

// Answer returns the result in the form that is compared.
func (r *Result) Answer() agree.Answer {
	if r.Err != nil {
		return agree.Answer{Error: r.Err.Message}
	}
	return agree.Answer{Catalog: r.Catalog}
}

// Pool keeps Puppet processes between compiles. It is safe for concurrent use.
type Pool struct {
	installs   func() []Install
	namespaces func() (namespaces, error)
	slots      chan struct{}

	mu       sync.Mutex
	idle     []*server      // the one used last comes last
	busy     []*Environment // of each process that is starting or compiling
	returned chan struct{}  // closed and replaced when one of those is done
	closed   bool
}

// New returns a pool of at most size processes, which start when they are first
// needed. Libraries are folders that may hold a puppet.rb, besides Ruby's own.
func New(size int, libraries ...string) *Pool {
	return &Pool{
		installs:   sync.OnceValue(func() []Install { return findInstalls(libraries) }),
		namespaces: sync.OnceValues(findNamespaces),
		slots:      make(chan struct{}, max(1, size)),
		returned:   make(chan struct{}),
	}
}

// Size returns the most processes that the pool keeps.
func (p *Pool) Size() int { return cap(p.slots) }

// Compile has Puppet compile a node within a time limit, which does not count
// the wait for a process or its start. A process that dies or overruns is replaced.
// What goes wrong for this node is in the result; an error means that no Puppet
// could be started, or that ctx has ended.
func (p *Pool) Compile(ctx context.Context, environment Environment, node *inventory.Node, limit time.Duration) (*Result, error) {
	return p.CompileWith(ctx, Outside{Host: host.None{}}, environment, node, limit)
}

// CompileWith is Compile with an outside, which answers collectors and queries if storeconfigs is set.
func (p *Pool) CompileWith(ctx context.Context, outside Outside, environment Environment, node *inventory.Node, limit time.Duration) (*Result, error) {
	install, err := p.Find(environment.Version)
	if err != nil {
		return nil, err
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for {
		server, err := p.take(ctx, &environment)
		if err != nil {
			return nil, err
		}
		if server != nil && outside.Afresh {
			server.stop()
			server = nil
		}
		fresh := server == nil
		if fresh {
			if server, err = p.start(ctx, install, environment); err != nil {
				p.put(&environment, nil)
				return nil, err
			}
		}
		result, err := server.compile(ctx, outside, node, limit)
		if err == nil {
			p.put(&environment, server)
			return result, nil
		}
		server.stop()
		p.put(&environment, nil)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(err, errOverran):
			return &Result{Version: install.Version, Err: diag.Errorf(diag.Limit, "Puppet took more than %v", limit).Coded(diag.OutOfTime, "")}, nil
		case fresh: // an older process may have died of something else than this node
			return &Result{Version: install.Version, Err: diag.Errorf(diag.Internal, "Puppet's process died: %s", server.lastWords())}, nil
		}
	}
}

// Close ends the idle processes now, and the others when their compiles end.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.idle {
		s.stop()
	}
	p.idle, p.closed = nil, true
}
