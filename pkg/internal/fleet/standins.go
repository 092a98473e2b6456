package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/redact"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/output"
)

// standInState is what a run knows of its stand-ins.
type standInState struct {
	synthetic bool // the nodes' facts are made up
	amended   bool // --nodes or --fact adds to the facts
	replayed  []recording.Read

	mu       sync.Mutex
	recorded []recording.Read
	stubbed  bool
	absent   map[string]map[string]bool // fact → nodes
}

func (r *run) readRecording() error {
	if r.request.Replay == "" {
		return nil
	}
	text, err := os.ReadFile(r.request.Replay)
	if errors.Is(err, fs.ErrNotExist) && r.request.Record != "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("--replay: %w", err)
	}
	r.standIns.replayed, err = recording.Parse(r.request.Replay, text)
	return err
}

// standIn completes a batch's spec.
func (r *run) standIn(spec *job.Spec, first code.Side) {
	spec.PrivatePaths = r.opener.PrivateOnHost
	if r.request.ShowValues {
		spec.Secrets = job.ShowSecrets
	}
	spec.Host = job.HostStandIns{Replay: r.request.Replay != "" || r.standIns.replayed != nil, Reads: r.standIns.replayed, Record: r.request.Record != ""}
	if _, named := first.Options.Settings["vardir"]; !named && first.Settings != nil {
		spec.Host.Vardir = value.Text(first.Settings.Get("vardir"))
	}
	for i := range spec.Sides {
		if options := &spec.Sides[i]; (r.standIns.synthetic || r.standIns.amended) && !slices.Contains(options.StandIns, "facts") {
			options.StandIns = append(slices.Clip(options.StandIns), "facts")
		}
	}
}

// learn keeps what a node's compiles learnt of the site.
func (r *run) learn(result *nodeResult) {
	if result.Redacted {
		r.Note("what depends on a secret reads " + redact.Mask + "; --show-values shows it")
	}
	if result.UsedPlaceholders {
		r.Note("eyaml secrets are stand-ins: do not deploy these catalogs")
	}
	if result.UsedHost && r.request.Replay != "" {
		r.Note("commands, DNS and PuppetDB are answered from " + r.request.Replay)
	}
	if result.UsedScratch {
		r.Note("code wrote to a scratch vardir, so what it keeps there, such as passwords, is not the server's; --set vardir=DIR keeps it")
	}
	if r.request.Record != "" && result.Engine == job.Puppet {
		r.Note("what real Puppet asked of the host is not recorded")
	}
	known := &r.standIns
	known.mu.Lock()
	defer known.mu.Unlock()
	known.recorded, known.stubbed = append(known.recorded, result.HostReads...), known.stubbed || result.UsedStubs
	for _, fact := range result.AbsentFacts {
		if known.absent == nil {
			known.absent = map[string]map[string]bool{}
		}
		if known.absent[fact] == nil {
			known.absent[fact] = map[string]bool{}
		}
		known.absent[fact][result.name] = true
	}
}

// describeStandIns adds the stand-ins to a report.
func (r *run) describeStandIns(summary *report.Report) {
	note := func(format string, args ...any) { summary.Notes = append(summary.Notes, fmt.Sprintf(format, args...)) }
	summary.AbsentFacts, summary.Stubs = []report.AbsentFact{}, append([]string{}, slices.Sorted(maps.Keys(r.request.StandIns.Stubs))...)
	absent := slices.Sorted(maps.Keys(r.standIns.absent))
	for _, fact := range absent {
		summary.AbsentFacts = append(summary.AbsentFacts, report.AbsentFact{Fact: fact, Nodes: slices.Sorted(maps.Keys(r.standIns.absent[fact]))})
	}
	if len(absent) > 0 {
		note("facts that were read and absent: %s", report.List(absent, 20))
	}
	if len(summary.Stubs) > 0 && r.standIns.stubbed {
		note("stubs in force: %s", strings.Join(summary.Stubs, ", "))
	}
	if r.standIns.synthetic {
		note("the nodes are synthetic: their facts are made up, so do not deploy these catalogs")
		for i := range summary.Nodes {
			summary.Nodes[i].Synthetic = true
		}
	}
}

// saveRecording writes the file of --record, for its owner alone, as answers may be secrets.
func (r *run) saveRecording() error {
	file := r.request.Record
	if file == "" {
		return nil
	}
	if err := output.WriteFile(file, recording.Format(slices.Concat(r.standIns.replayed, r.standIns.recorded))); err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	return nil
}
