package cli

import (
	"context"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command.Command{Name: "check", Summary: "compile, then find what would fail on the agents", Define: defineCheck})
}

func defineCheck(f *command.Flags) command.Body {
	request, how := fleet.CheckRequest{Request: fleet.Defaults()}, &runner{}
	defineCode(f, &request.Code)
	defineNodes(f, &request.Nodes)
	checks := defineChecks(f)
	f.BoolVar(&request.Unused, "unused", false, "list the classes, defined types, templates and Hiera keys that no node uses")
	how.define(f, &request.Request)
	defineOut(f, &request.Out)
	return func(ctx context.Context, call *command.Call) (err error) {
		if request.Checks, err = checks.options(); err != nil {
			return err
		}
		if request.Rules, err = checks.rules(call); err != nil {
			return err
		}
		return how.run(call, &request.Request, func(session *fleet.Session) (*report.Report, error) { return session.Check(ctx, request) })
	}
}
