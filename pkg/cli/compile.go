package cli

import (
	"context"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command.Command{Name: "compile", Summary: "compile the catalogs of a fleet", Define: defineCompile})
}

func defineCompile(f *command.Flags) command.Body {
	request, how := fleet.CompileRequest{Request: fleet.Defaults()}, &runner{}
	defineCompileFlags(f, &request, how)
	return func(ctx context.Context, call *command.Call) error {
		return how.run(call, &request.Request, func(session *fleet.Session) (*report.Report, error) { return session.Compile(ctx, request) })
	}
}

func defineCompileFlags(f *command.Flags, request *fleet.CompileRequest, how *runner) {
	defineCode(f, &request.Code)
	defineNodes(f, &request.Nodes)
	how.define(f, &request.Request)
	defineOut(f, &request.Out)
	f.IntVar(&request.Verify, "verify", 0, "also compile `N` nodes with real Puppet, and fail on any difference")
}
