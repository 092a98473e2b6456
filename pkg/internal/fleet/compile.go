package fleet

import (
	"context"

	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

// CompileRequest asks for every node's catalog.
type CompileRequest struct {
	Request
	Out Out
	// Verify is how many nodes real Puppet compiles as well.
	Verify int
}

// Compile compiles a fleet.
func (s *Session) Compile(ctx context.Context, request CompileRequest) (*report.Report, error) {
	return s.compile(ctx, request, "compile", func(b batch) batch { return b }, func(*run, code.Side) {})
}

// compile lets a command adapt the batch, and look at the code once that is done.
func (s *Session) compile(ctx context.Context, request CompileRequest, command string, adapt func(batch) batch, after func(*run, code.Side)) (*report.Report, error) {
	r, err := s.newRun(request.Request)
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.opener.Version = r.configVersion
	side, nodes, err := r.openFleet(ctx)
	if err != nil {
		return nil, err
	}
	verifier := &verifier{count: request.Verify}
	if err := verifier.check(r, side); err != nil {
		return nil, err
	}
	out, err := request.Out.open(r)
	if err != nil {
		return nil, err
	}
	err = r.send(ctx, adapt(batch{
		verb: "compiling", spec: job.Spec{Work: job.CompileWork, Format: out.Format, Classes: verifier.wanted()},
		sides: []code.Side{side}, nodes: nodes,
		handle: func(result *nodeResult) error {
			r.record(result, result.status())
			verifier.consider(result)
			return out.keep(result)
		},
	}))
	if err != nil {
		return nil, err
	}
	out.noteLeftovers(r)
	after(r, side)
	verification, err := verifier.verify(ctx, r, side, nodes)
	if err != nil {
		return nil, err
	}
	return r.finish(command, func(summary *report.Report) { summary.Verification = verification })
}
