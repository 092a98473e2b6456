package fleet

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// run is one request's use of a session: any number of batches, then one report.
type run struct {
	report.Builder
	session *Session
	request Request
	started time.Time

	opener   code.Opener
	site     site
	rules    *ruling // or nil
	standIns standInState
}

// newRun checks the request. The caller must close the run.
func (s *Session) newRun(request Request) (*run, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	r := &run{session: s, request: request, started: time.Now()}
	r.opener = code.Opener{StandIns: &r.request.StandIns, Sandbox: request.Sandbox, Keys: &s.keys, Note: r.Note, Version: noVersion}
	if err := r.claimRecording(); err != nil {
		return nil, err
	}
	return r, r.readRecording()
}

// noVersion spares a run that keeps no catalog the environment's config_version.
func noVersion(context.Context, *snapshot.Snapshot, engine.Options) (string, error) {
	return "not asked for", nil
}

// configVersion returns the catalogs' version, or "" to have the worker run config_version.
func (r *run) configVersion(ctx context.Context, files *snapshot.Snapshot, options engine.Options) (string, error) {
	if r.session.config.Server.URL == "" || r.request.Sandbox || r.request.Replay != "" {
		return "", nil
	}
	// A pool's workers run no commands, and lack the repository's history.
	return r.request.runConfigVersion(ctx, files, options)
}

func (r *Request) runConfigVersion(ctx context.Context, files *snapshot.Snapshot, options engine.Options) (string, error) {
	environment, err := engine.Open(files, options, engine.Extensions{}, source.NewCache(1<<20))
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	version, failure := environment.ConfigVersion(ctx, local.User())
	if failure != nil {
		return "", fmt.Errorf("config_version: %s; --set config_version= does without it", failure.Message)
	}
	return cmp.Or(version, " "), nil
}

func (r *run) close() {
	if r.site.puppetDB != nil {
		r.site.puppetDB.Close()
	}
}

// finish makes the run's report, to which complete may add. The report is good even with an error.
func (r *run) finish(command string, complete func(*report.Report)) (*report.Report, error) {
	ofFleet := r.judgeRules()
	summary := r.Report(command)
	summary.AddFindings(ofFleet)
	if len(summary.Nodes) > manyNodes {
		runtime.GC() // so that a large report is written in the memory that the compiles have left
	}
	summary.Seconds = time.Since(r.started).Round(time.Millisecond).Seconds()
	complete(summary)
	report.Ownership(r.opener.IsOwn).Complete(summary)
	r.describeStandIns(summary)
	return summary, r.saveRecording()
}

const manyNodes = 5000
