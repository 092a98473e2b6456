package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

// CheckRequest asks what would fail on the agents.
type CheckRequest struct {
	Request
	Checks check.Options
	Rules  []Rule
	// Unused lists the code and data that no node uses.
	Unused bool
	Out    Out
}

// checker gathers the results of a check.
type checker struct {
	unused bool
	out    *keeper

	mu   sync.Mutex
	used check.Usage
}

// Check compiles a fleet and checks its catalogs.
func (s *Session) Check(ctx context.Context, request CheckRequest) (*report.Report, error) {
	r, err := s.newRun(request.Request)
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.rules = newRuling(request.Rules, false)
	if request.Out.Folder != "" {
		r.opener.Version = r.configVersion
	}
	side, nodes, err := r.openFleet(ctx)
	if err != nil {
		return nil, err
	}
	c := &checker{unused: request.Unused}
	if c.out, err = request.Out.open(r); err != nil {
		return nil, err
	}
	spec := job.CheckSpec{Options: request.Checks}
	if c.unused {
		if spec.Candidates, err = r.candidates(side); err != nil {
			return nil, fmt.Errorf("--unused: %w", err)
		}
	}
	err = r.send(ctx, batch{
		verb: "checking", spec: job.Spec{Work: job.CheckWork, Format: c.out.Format, Detail: job.Encode(&spec)},
		sides: []code.Side{side}, nodes: nodes, handle: func(result *nodeResult) error { return c.take(r, result) },
	})
	if err != nil {
		return nil, err
	}
	c.out.noteLeftovers(r)
	return r.finish("check", func(summary *report.Report) {
		for _, fault := range c.used.Unused(spec.Candidates) {
			summary.Findings = append(summary.Findings, report.Finding{Fault: fault, Nodes: []string{}})
		}
	})
}

func (c *checker) take(r *run, result *nodeResult) error {
	r.record(result, result.status())
	switch {
	case !c.unused:
	case result.Err != nil:
		r.Note("what only the failed nodes use is listed as unused")
	case result.Engine == job.Puppet:
		r.Note("real Puppet does not say what it reads: templates and Hiera keys that only its nodes use are listed as unused")
	}
	if result.Err == nil {
		checked, err := job.Decode[job.Checked](result.Detail)
		if err != nil {
			return fmt.Errorf("cannot read the checks of %s: %w", result.name, err)
		}
		r.AddFindings(result.name, checked.Findings)
		c.mu.Lock()
		c.used.Add(checked.Used)
		c.mu.Unlock()
	}
	return c.out.keep(result)
}

// candidates lists all that may turn out to be unused.
func (r *run) candidates(side code.Side) (all []check.Candidate, err error) {
	if side.Environments != nil {
		return nil, errors.New("it looks at one environment: give --code in place of --environmentpath")
	}
	environment, err := engine.Open(side.Snapshot, side.Options, engine.Extensions{}, source.NewCache(1<<20))
	if err != nil {
		return nil, err
	}
	var unreadable []string
	failure := environment.Inspect(host.None{}, func(modules *loader.Loader, files *source.Reader) {
		all, unreadable = check.Candidates(side.Options.Code, environment.Settings(), modules, files)
	})
	if failure != nil {
		return nil, failure
	}
	for _, name := range unreadable {
		r.Note("--unused passes over " + report.Line(paths.Shown(name)) + ", which cannot be parsed")
	}
	return all, nil
}
