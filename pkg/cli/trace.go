package cli

import (
	"context"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command.Command{Name: "trace", Summary: "find where the time of compiles goes", Define: defineTrace})
}

func defineTrace(f *command.Flags) command.Body {
	request, how := fleet.TraceRequest{Request: fleet.Defaults()}, &runner{}
	defineCode(f, &request.Code)
	defineNodes(f, &request.Nodes)
	f.Group("Tracing")
	f.StringVar(&request.From, "from", "", "name what became slower since this `REV` of git, or folder")
	f.DurationVar(&request.Budget, "budget", 0, "fail the nodes that take longer than this")
	f.StringVar(&request.Explain, "explain", "", "show how one node's lookup of this Hiera `KEY` is answered")
	f.Mark(command.ChoosesSide, "from")
	how.define(f, &request.Request)
	f.StringVar(&request.Pprof, "pprof", "", "write a profile to this `FILE`, for go tool pprof")
	f.Mark(command.WritesPath, "pprof")
	return func(ctx context.Context, call *command.Call) error {
		return how.run(call, &request.Request, func(session *fleet.Session) (*report.Report, error) { return session.Trace(ctx, request) })
	}
}
