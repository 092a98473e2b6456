package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command.Command{Name: "diff", Summary: "show what a change does to every node", Define: defineDiff})
}

func defineDiff(f *command.Flags) command.Body {
	request, how := fleet.DiffRequest{Request: fleet.Defaults()}, &runner{}
	f.Group("Sides")
	f.StringVar(&request.From, "from", "", "the old side: a git `REVISION`, a folder of code, saved catalogs, or puppetdb")
	f.StringVar(&request.To, "to", "", "the new side: a git `REVISION` or a folder (default --code)")
	f.StringVar(&request.ToPuppet, "to-puppet", "", "the language's `VERSION` on the new side")
	f.Var((*command.Pairs)(&request.ToFacts), "to-fact", "a fact on the new side, such as os.release.major=13; repeatable")
	f.StringVar(&request.ToEnvironment, "to-environment", "", "the environment's `NAME` on the new side")
	f.Var((*command.Pairs)(&request.StandIns.ToMounts), "to-mount", "another folder for a --mount on the new side, as `SERVER_PATH=FOLDER`; repeatable")
	f.Mark(command.PairPath, "to-mount")
	f.BoolVar(&request.NoSkip, "no-skip", false, "compile the new side even where the old one read nothing that changed")
	f.BoolVar(&request.NoSearch, "no-search", false, "compile no part of the change to find which edit is behind what")
	f.Mark(command.ChoosesSide, "from", "to", "to-environment", "to-mount")
	request.Code.Eyaml = code.Placeholder
	defineCode(f, &request.Code)
	defineNodes(f, &request.Nodes)
	checks := defineChecks(f)
	how.define(f, &request.Request)
	var least fleet.Quorum
	f.Var((*quorum)(&least), "min-compared", "accept the nodes that cannot be compared if so many can, such as 400 or 95%, and fail otherwise")
	f.StringArrayVar((*[]string)(&request.Accepted), "accept-uncompared", nil, "pass although the nodes that match this `GLOB` cannot be compared; repeatable")
	exitCode := f.Bool("exit-code", false, "exit with 3 if there are changes and nothing failed")
	f.ReviewsChange(func(ctx context.Context, file string) ([]byte, bool, error) {
		request.CodeImplied = !f.Changed("code")
		return request.OldVersion(ctx, file)
	})
	return func(ctx context.Context, call *command.Call) (err error) {
		if request.Checks, err = checks.options(); err != nil {
			return err
		}
		if request.Assertions, err = checks.rules(call); err != nil {
			return err
		}
		if f.Changed("min-compared") {
			request.MinCompared = &least
		}
		if request.Rules, err = ignoreRules(call.Config); err != nil {
			return err
		}
		request.CodeImplied, request.Notes = !f.Changed("code"), call.Notes
		var summary *report.Report
		err = how.run(call, &request.Request, func(session *fleet.Session) (_ *report.Report, err error) {
			summary, err = session.Diff(ctx, request)
			return summary, err
		})
		if err == nil && *exitCode && summary.Differs() {
			return exitChanged
		}
		return err
	}
}

const exitChanged command.ExitStatus = 3

// quorum is a flag such as 400 or 95%.
type quorum fleet.Quorum

func (q *quorum) Type() string { return "N" }

func (q *quorum) String() string {
	if q.Percent {
		return strconv.Itoa(q.Number) + "%"
	}
	return strconv.Itoa(q.Number)
}

func (q *quorum) Set(text string) (err error) {
	text, q.Percent = strings.CutSuffix(text, "%")
	if q.Number, err = strconv.Atoi(text); err != nil || q.Number < 0 || q.Percent && q.Number > 100 {
		return errors.New("expected a number of nodes, or a share such as 95%")
	}
	return nil
}
