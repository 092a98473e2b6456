package code

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
)

// Environments are those of an environment path. Each is opened when
// the first node needs it, as a site may have one for every branch.
type Environments struct {
	label    string
	fallback string // the environment of a node for which none is named
	openAt   func(name, dir string) (Side, error)

	mu     sync.Mutex
	byName map[string]*environment
}

type environment struct {
	dir    string
	opened bool
	code   Side
	err    error
}

var environmentName = regexp.MustCompile(`\A\w+\z`)

// openEnvironments lists the environments in the folders of a path on the disk.
func (o *Opener) openEnvironments(ctx context.Context, options Options) (Side, error) {
	if filepath.Clean(options.Folder) != "." {
		return Side{}, fmt.Errorf("--environmentpath rules out --code %s", options.Folder)
	}
	environments := &Environments{
		label: options.EnvironmentPath, fallback: options.Environment,
		openAt: func(name, dir string) (Side, error) {
			own := options
			own.Folder, own.Environment, own.EnvironmentPath = dir, name, ""
			return o.Open(ctx, own)
		},
	}
	for _, folder := range filepath.SplitList(options.EnvironmentPath) {
		if err := paths.WantFolder("--environmentpath", folder); err != nil {
			return Side{}, err
		}
		if err := environments.list(os.DirFS(folder), paths.Absolute(folder)); err != nil {
			return Side{}, err
		}
	}
	return environments.all()
}

// OpenEnvironmentsAt is OpenAt for an origin whose code is a folder of environments.
func (o *Opener) OpenEnvironmentsAt(ctx context.Context, at *Origin, options engine.Options) (Side, error) {
	mount, err := at.mount(at.Code)
	if err != nil {
		return Side{}, err
	}
	environments := &Environments{
		label: at.Label, fallback: options.Environment,
		openAt: func(name, dir string) (Side, error) {
			own := options
			own.Code, own.Environment = dir, name
			return o.OpenAt(ctx, at, own)
		},
	}
	if err := environments.list(mount.FS, path.Clean(at.Code)); err != nil {
		return Side{}, err
	}
	return environments.all()
}

// list adds the environments of a folder, below those that are known.
func (p *Environments) list(folder fs.FS, at string) error {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return fmt.Errorf("--environmentpath: %s: %w", at, err)
	}
	if p.byName == nil {
		p.byName = map[string]*environment{}
	}
	for _, entry := range entries {
		name := entry.Name()
		if info, err := fs.Stat(folder, name); err == nil && info.IsDir() && environmentName.MatchString(name) && p.byName[name] == nil {
			p.byName[name] = &environment{dir: path.Join(at, name)}
		}
	}
	return nil
}

// all returns a side that stands for all the environments. Its own code is the fallback's, or else the first one's.
func (p *Environments) all() (Side, error) {
	name := p.fallback
	if len(p.byName) == 0 {
		return Side{}, fmt.Errorf("--environmentpath: %s holds no environment", p.label)
	} else if p.byName[name] == nil {
		name = slices.Min(slices.Collect(maps.Keys(p.byName)))
	}
	all, err := p.Named(name)
	all.Environments = p
	return all, err
}

// Named returns an environment. It is safe for concurrent use.
func (p *Environments) Named(name string) (Side, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.byName[name]
	if e == nil {
		return Side{}, fmt.Errorf("the node belongs in the environment %q, which is not in %s", name, p.label)
	}
	if !e.opened {
		e.opened = true
		if e.code, e.err = p.openAt(name, e.dir); e.err != nil {
			e.err = fmt.Errorf("the environment %s: %w", name, e.err)
		}
	}
	return e.code, e.err
}

// Opened returns those that nodes have needed so far.
func (p *Environments) Opened() (sides []Side) {
	for _, e := range p.byName {
		if e.opened && e.err == nil {
			sides = append(sides, e.code)
		}
	}
	return sides
}

// Of returns a node's own environment.
func (p *Environments) Of(node *inventory.Node) (Side, *diag.Error) {
	name, failure := node.NamedEnvironment()
	if failure != nil {
		return Side{}, failure
	}
	own, err := p.Named(cmp.Or(name, p.fallback))
	if err != nil {
		return Side{}, diag.Errorf(diag.Input, "%v", err)
	}
	return own, nil
}
