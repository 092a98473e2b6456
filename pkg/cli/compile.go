package cli

import (
	"context"

	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command{name: "compile", summary: "compile the catalogs of a fleet", define: func(f *flagSet) body {
		c := &compileCommand{}
		c.code.define(f)
		c.nodes.define(f)
		c.how.define(f)
		c.out.define(f)
		c.verifier.define(f)
		return c.run
	}})
}

type compileCommand struct {
	code     codeFlags
	nodes    nodeFlags
	how      runFlags
	out      outFlags
	verifier verifier
}

func (c *compileCommand) run(ctx context.Context, s *session) error {
	r, err := s.newRun(&c.how)
	if err != nil {
		return err
	}
	defer r.close() //nolint:errcheck // finish reports it
	code, nodes, err := r.openFleet(ctx, &c.code, &c.nodes)
	if err != nil {
		return err
	}
	if err := c.verifier.check(r, code); err != nil {
		return err
	}
	format, err := c.out.open(c.nodes.facts)
	if err != nil {
		return err
	}
	err = r.send(ctx, batch{
		verb: "compiling", spec: job.Spec{Work: job.CompileWork, Format: format, Classes: c.verifier.wanted()},
		sides: []side{code}, nodes: nodes,
		handle: func(result *nodeResult) error {
			r.record(result, result.status())
			c.verifier.consider(result)
			return c.out.keep(result)
		},
	})
	if err != nil {
		return err
	}
	verification, err := c.verifier.verify(ctx, r, code, nodes)
	if err != nil {
		return err
	}
	return r.finish(func(summary *report.Report) bool {
		summary.Verification = verification
		return summary.Count(report.Failed) > 0 || verification != nil && verification.Differing() > 0
	})
}
