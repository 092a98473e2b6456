package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/fleet/inventory"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/task"
)

// environmentPath is the environments of --environmentpath. Each is opened when
// the first node needs it, as a site may have one for every branch.
type environmentPath struct {
	run     *run
	flags   codeFlags
	folders []string
	opened  map[string]openedEnvironment
}

type openedEnvironment struct {
	side side
	err  error
}

var environmentName = regexp.MustCompile(`\A\w+\z`)

// openEnvironments returns a side that stands for all of them. Its own code is
// that of --environment, or of any other if there is none of that name.
func (r *run) openEnvironments(flags *codeFlags) (side, error) {
	if filepath.Clean(flags.code) != "." {
		return side{}, fmt.Errorf("--environmentpath rules out --code %s", flags.code)
	}
	path := &environmentPath{run: r, flags: *flags, opened: map[string]openedEnvironment{}}
	names := []string{flags.environment}
	for _, folder := range filepath.SplitList(flags.environmentPath) {
		if err := checkPath("--environmentpath", folder, true); err != nil {
			return side{}, err
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return side{}, fmt.Errorf("--environmentpath: %w", err)
		}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		path.folders = append(path.folders, folder)
	}
	index := slices.IndexFunc(names, func(name string) bool { return path.find(name) != "" })
	if index < 0 {
		return side{}, fmt.Errorf("--environmentpath: %s holds no environment", flags.environmentPath)
	}
	all, err := path.open(names[index])
	all.environments = path
	return all, err
}

// find returns the folder of an environment, or "".
func (p *environmentPath) find(name string) string {
	for _, folder := range p.folders {
		if dir := filepath.Join(folder, name); environmentName.MatchString(name) && checkPath("", dir, true) == nil {
			return dir
		}
	}
	return ""
}

func (p *environmentPath) open(name string) (side, error) {
	opened, found := p.opened[name]
	if !found {
		flags := p.flags
		if flags.code, flags.environment, flags.environmentPath = p.find(name), name, ""; flags.code == "" {
			opened.err = fmt.Errorf("the node belongs in the environment %q, which is not in %s", name, p.flags.environmentPath)
		} else if opened.side, opened.err = p.run.openCode(&flags); opened.err != nil {
			opened.err = fmt.Errorf("the environment %s: %w", name, opened.err)
		}
		p.opened[name] = opened
	}
	return opened.side, opened.err
}

// jobFor returns a node's job, in the node's own environment wherever a side has several.
func jobFor(node *inventory.Node, sides []side) (*dispatch.Job, *diag.Error) {
	if node.Err != nil {
		return nil, node.Err
	}
	job, input := &dispatch.Job{Node: node.Name}, task.Input{Node: *node}
	varies := slices.ContainsFunc(sides, func(s side) bool { return s.environments != nil })
	for _, s := range sides {
		if path := s.environments; path != nil {
			name, failure := node.NamedEnvironment()
			if failure != nil {
				return nil, failure
			}
			var err error
			if s, err = path.open(cmp.Or(name, path.flags.environment)); err != nil {
				return nil, diag.Errorf(diag.Input, "%v", err)
			}
		}
		if job.Code = append(job.Code, s.code); varies {
			input.Sides = append(input.Sides, s.options)
		}
	}
	job.Input = task.Encode(&input)
	return job, nil
}
