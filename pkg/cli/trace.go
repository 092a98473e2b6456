package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"troupe/pkg/internal/analysis/profile"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command{name: "trace", summary: "find where the time of compiles goes", define: func(f *flagSet) body {
		c := &traceCommand{}
		c.code.define(f)
		c.nodes.define(f)
		f.group("Tracing")
		f.StringVar(&c.from, "from", "", "name what became slower since this `REV` of git, or folder")
		f.DurationVar(&c.budget, "budget", 0, "fail the nodes that take longer than this")
		f.StringVar(&c.explain, "explain", "", "show how one node's lookup of this Hiera `KEY` is answered")
		c.how.define(f)
		f.StringVar(&c.pprof, "pprof", "", "write a profile to this `FILE`, for go tool pprof")
		f.mark(writesPath, "pprof")
		return c.run
	}})
}

// smallTrace is the most nodes that are each measured more than once as a matter of course.
const smallTrace = 10

type traceCommand struct {
	code                 codeFlags
	nodes                nodeFlags
	how                  runFlags
	from, explain, pprof string
	budget               time.Duration
	earlier              *origin // what --from names

	mu          sync.Mutex
	fleet       profile.Fleet
	comparison  profile.Comparison
	explanation string
}

func (c *traceCommand) run(ctx context.Context, s *session) error {
	if err := c.check(); err != nil {
		return err
	}
	r, err := s.newRun(&c.how)
	if err != nil {
		return err
	}
	defer r.close() //nolint:errcheck // finish reports it
	defer func() { c.earlier.close() }()
	sides, err := c.openSides(ctx, r)
	if err != nil {
		return err
	}
	nodes, err := r.openNodes(ctx, &c.nodes, sides...)
	if err != nil {
		return err
	}
	if c.explain != "" && nodes.Len() != 1 {
		return fmt.Errorf("--explain is for one node, and there are %d: choose one with --node", nodes.Len())
	}
	request := job.ProfileRequest{Budget: c.budget, Explain: c.explain, Careful: nodes.Len() <= smallTrace}
	err = r.send(ctx, batch{
		verb: "tracing", sides: sides, nodes: nodes,
		spec:   job.Spec{Work: job.ProfileWork, Detail: job.Encode(&request)},
		handle: func(result *nodeResult) error { return c.add(r, result) },
	})
	if err != nil {
		return err
	}
	pprofErr := c.writePprof()
	err = r.finish(func(summary *report.Report) bool {
		c.fleet.Describe(summary)
		if summary.Profile.Explanation = c.explanation; c.from != "" {
			summary.Profile.Comparison = c.comparison.Report(c.earlier.label)
		}
		return summary.Count(report.Failed) > 0
	})
	if pprofErr != nil {
		return pprofErr
	}
	return err
}

func (c *traceCommand) check() error {
	switch {
	case c.budget < 0:
		return errors.New("--budget cannot be negative")
	case c.how.engine == job.Puppet:
		return errors.New("trace cannot see inside real Puppet, so it makes no sense with --engine puppet")
	case c.explain != "" && c.from != "":
		return errors.New("--explain and --from do not go together")
	case c.from != "" && c.code.environmentPath != "":
		return errors.New("--from is for one environment: give its folder as --code, in place of --environmentpath")
	case c.pprof != "":
		return checkPath("--pprof", filepath.Dir(c.pprof), true)
	}
	return nil
}

// openSides returns the revision to compare with, if any, and then the code. The caller must close c.earlier.
func (c *traceCommand) openSides(ctx context.Context, r *run) ([]side, error) {
	code, err := r.openCode(&c.code)
	if err != nil || c.from == "" {
		return []side{code}, err
	}
	if c.earlier, err = r.originOf(ctx, "--from", c.from, absolute(filepath.Clean(c.code.code)), "HEAD"); err != nil {
		return nil, err
	}
	if c.earlier.revision == nil && !holdsCode(c.earlier.folder) {
		return nil, fmt.Errorf("--from: %s holds no code (manifests, modules or environment.conf)", c.from)
	}
	before, err := r.openSideAt(c.earlier, c.code.options())
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	return []side{before, code}, nil
}

func (c *traceCommand) add(r *run, result *nodeResult) error {
	entry := r.entry(result, result.status())
	if result.Detail == nil {
		r.Add(entry)
		return nil
	}
	found, err := job.Decode[job.Profiled](result.Detail)
	if err != nil {
		return fmt.Errorf("cannot read the profile of %s: %w", result.name, err)
	}
	node, p := &entry.Node, found.Profile
	if node.Milliseconds = profile.Milliseconds(found.Time); p == nil {
		r.Note("a node that real Puppet compiled has a time, but no profile and no explanation")
		r.Add(entry)
		return nil
	}
	node.Calls, node.Lookups = p.Functions, p.Lookups
	if worst := p.Costliest(); worst.Kind != "" {
		node.Costliest = string(worst.Kind) + " " + worst.Name
	}
	r.Add(entry)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.fleet.Add(p)
	c.explanation = found.Explanation
	if found.Before != nil {
		c.comparison.Add(found.Before, p, found.ResourcesBefore, result.Resources)
	} else if c.from != "" {
		r.Note("a node that fails or is declined in either revision is left out of the comparison")
	}
	return nil
}

func (c *traceCommand) writePprof() error {
	if c.pprof == "" {
		return nil
	}
	var encoded bytes.Buffer
	err := c.fleet.WritePprof(&encoded)
	if err == nil {
		err = os.WriteFile(c.pprof, encoded.Bytes(), 0o600)
	}
	if err != nil {
		return fmt.Errorf("--pprof: %w", err)
	}
	return nil
}
