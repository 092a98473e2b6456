package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/puppet/engine"
)

// environmentPath is the environments of --environmentpath. Each is opened when
// the first node needs it, as a site may have one for every branch.
type environmentPath struct {
	label    string
	fallback string // the environment of a node for which none is named
	openAt   func(name, dir string) (side, error)
	byName   map[string]*environment
}

type environment struct {
	dir    string
	opened bool
	side   side
	err    error
}

var environmentName = regexp.MustCompile(`\A\w+\z`)

func (r *run) openEnvironments(flags *codeFlags) (side, error) {
	if filepath.Clean(flags.code) != "." {
		return side{}, fmt.Errorf("--environmentpath rules out --code %s", flags.code)
	}
	environments := &environmentPath{
		label: flags.environmentPath, fallback: flags.environment,
		openAt: func(name, dir string) (side, error) {
			own := *flags
			own.code, own.environment, own.environmentPath = dir, name, ""
			return r.openCode(&own)
		},
	}
	for _, folder := range filepath.SplitList(flags.environmentPath) {
		if err := checkPath("--environmentpath", folder, true); err != nil {
			return side{}, err
		}
		if err := environments.list(os.DirFS(folder), absolute(folder)); err != nil {
			return side{}, err
		}
	}
	return environments.side()
}

// list adds the environments of a folder, below those that are known.
func (p *environmentPath) list(folder fs.FS, at string) error {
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

// side returns one that stands for all the environments. Its own code is the fallback's, or else the first one's.
func (p *environmentPath) side() (side, error) {
	name := p.fallback
	if len(p.byName) == 0 {
		return side{}, fmt.Errorf("--environmentpath: %s holds no environment", p.label)
	} else if p.byName[name] == nil {
		name = slices.Min(slices.Collect(maps.Keys(p.byName)))
	}
	all, err := p.open(name)
	all.environments = p
	return all, err
}

func (p *environmentPath) open(name string) (side, error) {
	e := p.byName[name]
	if e == nil {
		return side{}, fmt.Errorf("the node belongs in the environment %q, which is not in %s", name, p.label)
	}
	if !e.opened {
		e.opened = true
		if e.side, e.err = p.openAt(name, e.dir); e.err != nil {
			e.err = fmt.Errorf("the environment %s: %w", name, e.err)
		}
	}
	return e.side, e.err
}

// of returns a node's own environment.
func (p *environmentPath) of(node *inventory.Node) (side, *diag.Error) {
	name, failure := node.NamedEnvironment()
	if failure != nil {
		return side{}, failure
	}
	own, err := p.open(cmp.Or(name, p.fallback))
	if err != nil {
		return side{}, diag.Errorf(diag.Input, "%v", err)
	}
	return own, nil
}

// jobFor returns a node's next, in the node's own environment wherever a side has several.
// Shared holds the batch's options for each side.
func jobFor(node *inventory.Node, sides []side, shared []engine.Options) (*dispatch.Job, *diag.Error) {
	if node.Err != nil {
		return nil, node.Err
	}
	next, input := &dispatch.Job{Node: node.Name}, job.Input{Node: *node}
	for i, s := range sides {
		seen := node
		if i < len(sides)-1 {
			seen = node.OnOldSide()
		}
		if s.environments != nil && seen.Err == nil {
			var failure *diag.Error
			if s, failure = s.environments.of(seen); failure != nil {
				return nil, failure
			}
			if input.Sides == nil {
				input.Sides = slices.Clone(shared)
			}
			input.Sides[i], input.Sides[i].StandIns = s.options, shared[i].StandIns
		}
		next.Code = append(next.Code, s.code)
	}
	next.Input = job.Encode(&input)
	return next, nil
}
