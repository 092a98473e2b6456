package cli

import (
	"context"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command.Command{Name: "facts", Summary: "save a fleet's facts and its classifier's answers", Define: defineFacts})
}

func defineFacts(f *command.Flags) command.Body {
	request, how := fleet.FactsRequest{Nodes: fleet.Defaults().Nodes}, &runner{}
	defineNodes(f, &request.Nodes)
	f.Group("Output")
	f.StringVar(&request.Out, "out", "", "the `DIR` to save them in, which --facts can then read")
	how.defineReport(f)
	f.Mark(command.WritesPath, "out")
	f.FindsConfig()
	return func(ctx context.Context, call *command.Call) error {
		return how.run(call, &fleet.Request{}, func(session *fleet.Session) (*report.Report, error) { return session.SaveFacts(ctx, request) })
	}
}
