package fleet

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
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/output"
)

// smallTrace is the most nodes that are each measured more than once as a matter of course.
const smallTrace = 10

// TraceRequest asks where the time of compiles goes.
type TraceRequest struct {
	Request
	From    string        // a revision or a folder to compare with
	Explain string        // a Hiera key, for one node
	Budget  time.Duration // a node that takes longer fails
	Pprof   string        // a file to write a profile to
}

// profiler gathers the results of a trace.
type profiler struct {
	TraceRequest
	earlier *code.Origin // what From names

	mu          sync.Mutex
	fleet       profile.Fleet
	comparison  profile.Comparison
	explanation string
}

// Trace profiles the compiles of a fleet.
func (s *Session) Trace(ctx context.Context, request TraceRequest) (*report.Report, error) {
	c := &profiler{TraceRequest: request}
	if err := c.check(); err != nil {
		return nil, err
	}
	if err := s.claim("--pprof", c.Pprof, output.Pprof); err != nil {
		return nil, err
	}
	r, err := s.newRun(request.Request)
	if err != nil {
		return nil, err
	}
	defer r.close()
	defer func() { c.earlier.Close() }()
	sides, err := c.openSides(ctx, r)
	if err != nil {
		return nil, err
	}
	nodes, err := r.openNodes(ctx, &c.Nodes, sides...)
	if err != nil {
		return nil, err
	}
	if err := r.requireCode(&c.Nodes, sides[len(sides)-1]); err != nil {
		return nil, err
	}
	if c.Explain != "" && nodes.Len() != 1 {
		return nil, fmt.Errorf("--explain is for one node, and there are %d: choose one with --node", nodes.Len())
	}
	spec := job.ProfileRequest{Budget: c.Budget, Explain: c.Explain, Careful: nodes.Len() <= smallTrace}
	err = r.send(ctx, batch{
		verb: "tracing", sides: sides, nodes: nodes,
		spec:   job.Spec{Work: job.ProfileWork, Detail: job.Encode(&spec)},
		handle: func(result *nodeResult) error { return c.add(r, result) },
	})
	if err != nil {
		return nil, err
	}
	pprofErr := c.writePprof()
	summary, err := r.finish("trace", func(summary *report.Report) {
		c.fleet.Describe(summary)
		summary.Profile.Explanation = c.explanation
		if c.From != "" {
			summary.Profile.Comparison = c.comparison.Report(c.earlier.Label)
		}
	})
	return summary, errors.Join(pprofErr, err)
}

func (c *profiler) check() error {
	switch {
	case c.Budget < 0:
		return errors.New("--budget cannot be negative")
	case c.Engine == job.Puppet:
		return errors.New("trace cannot see inside real Puppet, so it makes no sense with --engine puppet")
	case c.Explain != "" && c.From != "":
		return errors.New("--explain and --from do not go together")
	case c.From != "" && c.Code.EnvironmentPath != "":
		return errors.New("--from is for one environment: give its folder as --code, in place of --environmentpath")
	case c.Pprof != "":
		return paths.WantFolder("--pprof", filepath.Dir(c.Pprof))
	}
	return nil
}

// openSides returns the revision to compare with, if any, and then the code. The caller must close c.earlier.
func (c *profiler) openSides(ctx context.Context, r *run) ([]code.Side, error) {
	latest, err := r.opener.Open(ctx, c.Code)
	if err != nil || c.From == "" {
		return []code.Side{latest}, err
	}
	if c.earlier, err = (&code.Finder{Sandbox: c.Sandbox}).Find(ctx, "--from", c.From, c.Code.Engine().Code, "HEAD"); err != nil {
		return nil, err
	}
	if !c.earlier.IsRevision() && !code.IsEnvironment(c.earlier.Folder) {
		return nil, fmt.Errorf("--from: %s holds no code (manifests, modules or environment.conf)", c.From)
	}
	before, err := r.opener.OpenAt(ctx, c.earlier, c.Code.Engine())
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	return []code.Side{before, latest}, nil
}

func (c *profiler) add(r *run, result *nodeResult) error {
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
	node.Milliseconds = profile.Milliseconds(found.Time)
	if p == nil {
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
	} else if c.From != "" {
		r.Note("a node that fails or is declined in either revision is left out of the comparison")
	}
	return nil
}

func (c *profiler) writePprof() error {
	if c.Pprof == "" {
		return nil
	}
	var encoded bytes.Buffer
	err := c.fleet.WritePprof(&encoded)
	if err == nil {
		err = os.WriteFile(c.Pprof, encoded.Bytes(), 0o600)
	}
	if err != nil {
		return fmt.Errorf("--pprof: %w", err)
	}
	return nil
}
