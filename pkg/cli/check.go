package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

func init() {
	register(&command{name: "check", summary: "compile, then find what would fail on the agents", define: func(f *flagSet) body {
		c := &checkCommand{}
		c.code.define(f)
		c.nodes.define(f)
		c.checks.define(f)
		f.BoolVar(&c.unused, "unused", false, "list the classes, defined types, templates and Hiera keys that no node uses")
		c.how.define(f)
		c.out.define(f)
		return c.run
	}})
}

type checkCommand struct {
	code   codeFlags
	nodes  nodeFlags
	checks checkFlags
	how    runFlags
	out    outFlags
	unused bool

	mu   sync.Mutex
	used check.Usage
}

func (c *checkCommand) run(ctx context.Context, s *session) error {
	options, err := c.checks.options()
	if err != nil {
		return err
	}
	r, err := s.newRun(&c.how)
	if err != nil {
		return err
	}
	defer r.close() //nolint:errcheck // finish reports it
	code, nodes, err := r.openFleet(ctx, &c.code, &c.nodes)
	if err != nil {
		return err
	}
	format, err := c.out.open(c.nodes.facts)
	if err != nil {
		return err
	}
	spec := job.CheckSpec{Options: options}
	if c.unused {
		if spec.Candidates, err = r.candidates(code); err != nil {
			return fmt.Errorf("--unused: %w", err)
		}
	}
	err = r.send(ctx, batch{
		verb: "checking", spec: job.Spec{Work: job.CheckWork, Format: format, Detail: job.Encode(&spec)},
		sides: []side{code}, nodes: nodes, handle: func(result *nodeResult) error { return c.take(r, result) },
	})
	if err != nil {
		return err
	}
	return r.finish(func(summary *report.Report) bool {
		for _, finding := range c.used.Unused(spec.Candidates) {
			summary.Findings = append(summary.Findings, report.Finding{Fault: finding, Nodes: []string{}})
		}
		return summary.Count(report.Failed) > 0 || summary.ChecksFail()
	})
}

func (c *checkCommand) take(r *run, result *nodeResult) error {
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
func (r *run) candidates(code side) (all []check.Candidate, err error) {
	if code.environments != nil {
		return nil, errors.New("it looks at one environment: give --code in place of --environmentpath")
	}
	environment, err := engine.Open(code.code, code.options, engine.Extensions{}, source.NewCache(1<<20))
	if err != nil {
		return nil, err
	}
	var unreadable []string
	failure := environment.Inspect(host.None{}, func(modules *loader.Loader, files *source.Reader) {
		all, unreadable = check.Candidates(code.options.Code, environment.Settings(), modules, files)
	})
	if failure != nil {
		return nil, failure
	}
	for _, name := range unreadable {
		r.Note("--unused passes over " + r.style().Path(name) + ", which cannot be parsed")
	}
	return all, nil
}
