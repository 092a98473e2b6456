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
	survey *check.Survey // nil unless what is unused is asked for
	out    *keeper

	mu    sync.Mutex
	used  check.Usage
	doubt check.Doubt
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
	c := &checker{}
	if c.out, err = request.Out.open(r); err != nil {
		return nil, err
	}
	spec := job.CheckSpec{Options: request.Checks}
	if request.Unused {
		if c.survey, err = r.survey(side); err != nil {
			return nil, fmt.Errorf("--unused: %w", err)
		}
		spec.Candidates = c.survey.Candidates
	}
	err = r.send(ctx, batch{
		verb: "checking", spec: job.Spec{Work: job.CheckWork, Format: c.out.Format, Detail: job.Encode(&spec)},
		sides: []code.Side{side}, nodes: nodes, handle: func(result *nodeResult) error { return c.take(r, result) },
	})
	if err != nil {
		return nil, err
	}
	c.out.noteLeftovers(r)
	return r.finish("check", c.addUnused)
}

func (c *checker) take(r *run, result *nodeResult) (err error) {
	r.record(result, result.status())
	checked := &job.Checked{}
	if result.Detail != nil {
		if checked, err = job.Decode[job.Checked](result.Detail); err != nil {
			return fmt.Errorf("cannot read the checks of %s: %w", result.name, err)
		}
	}
	r.AddFindings(result.name, checked.Findings)
	r.noteGaps(checked.Gaps)
	if c.survey != nil {
		c.mu.Lock()
		if result.Err == nil {
			c.used.Add(checked.Used)
		}
		if result.Err != nil || result.Engine == job.Puppet {
			c.doubt.Add(c.survey, checked.Used, result.Err)
		}
		c.mu.Unlock()
	}
	return c.out.keep(result)
}

func (c *checker) addUnused(summary *report.Report) {
	if c.survey == nil {
		return
	}
	known := c.used.Count()
	c.used.Add(c.doubt.Spared(c.survey))
	if spared := c.used.Count() - known; spared > 0 {
		summary.Notes = append(summary.Notes, "--unused leaves out "+report.Count(spared, "thing")+" that may be used by the nodes which failed or went to real Puppet")
	}
	for _, fault := range c.survey.Unused(c.used) {
		summary.Findings = append(summary.Findings, report.Finding{Fault: fault, Nodes: []string{}})
	}
}

func (r *run) noteGaps(gaps []check.Gap) {
	for _, gap := range gaps {
		r.Note(gap.Note())
	}
}

// survey lists all that may turn out to be unused.
func (r *run) survey(side code.Side) (survey *check.Survey, err error) {
	if side.Environments != nil {
		return nil, errors.New("it looks at one environment: give --code in place of --environmentpath")
	}
	environment, err := engine.Open(side.Snapshot, side.Options, engine.Extensions{}, source.NewCache(1<<20))
	if err != nil {
		return nil, err
	}
	failure := environment.Inspect(host.None{}, func(modules *loader.Loader, files *source.Reader) {
		survey = check.NewSurvey(side.Options.Code, side.StandInPaths, environment.Settings(), modules, files)
	})
	if failure != nil {
		return nil, failure
	}
	for _, name := range survey.Unreadable {
		r.Note("--unused passes over " + report.Line(paths.Shown(name)) + ", which cannot be parsed")
	}
	return survey, nil
}
