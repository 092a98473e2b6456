package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/redact"
	"troupe/pkg/internal/report"
)

// standInState is what a run knows of its stand-ins.
type standInState struct {
	modules *puppetfile.Cache
	// missing, if not nil, gathers the modules that cannot be had, which otherwise end the run.
	missing   map[string]puppetfile.Got
	private   []string
	synthetic bool // the nodes' facts are made up
	amended   bool // --nodes or --fact adds to the facts
	replayed  []recording.Read

	mu       sync.Mutex
	recorded []recording.Read
	absent   map[string]map[string]bool // fact → nodes
}

// readRecording reads the recording.
func (r *run) readRecording() error {
	flags := &r.flags.standIns
	if flags.replay == "" {
		return nil
	}
	text, err := os.ReadFile(flags.replay)
	if errors.Is(err, fs.ErrNotExist) && flags.record != "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("--replay: %w", err)
	}
	r.standIns.replayed, err = recording.Parse(flags.replay, text)
	r.Note("commands, DNS and PuppetDB are answered from " + flags.replay)
	return err
}

// standIn completes a batch's spec.
func (r *run) standIn(spec *job.Spec, first side) {
	flags := &r.flags.standIns
	spec.Private = r.standIns.private
	spec.Host = job.HostStandIns{Replay: flags.replay != "" || r.standIns.replayed != nil, Reads: r.standIns.replayed, Record: flags.record != ""}
	if _, named := first.options.Settings["vardir"]; !named && first.settings != nil {
		spec.Host.Vardir = value.Text(first.settings.Get("vardir"))
	}
	for i := range spec.Sides {
		if options := &spec.Sides[i]; (r.standIns.synthetic || r.standIns.amended) && !slices.Contains(options.StandIns, "facts") {
			options.StandIns = append(slices.Clip(options.StandIns), "facts")
		}
	}
}

// learn keeps what a node's compiles learnt of the site.
func (r *run) learn(result *nodeResult) {
	if result.UsedScratch {
		r.Note("code wrote to a scratch vardir, so what it keeps there, such as passwords, is not the server's; --set vardir=DIR keeps it")
	}
	if r.flags.standIns.record != "" && result.Engine == job.Puppet {
		r.Note("what real Puppet asked of the host is not recorded")
	}
	known := &r.standIns
	known.mu.Lock()
	defer known.mu.Unlock()
	known.recorded = append(known.recorded, result.HostReads...)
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

// describeStandIns adds the stand-ins to a report, and takes the private values out.
func (r *run) describeStandIns(summary *report.Report) {
	note := func(format string, args ...any) { summary.Notes = append(summary.Notes, fmt.Sprintf(format, args...)) }
	summary.AbsentFacts, summary.Stubs = []report.AbsentFact{}, append([]string{}, slices.Sorted(maps.Keys(r.flags.standIns.stubs.pairs))...)
	absent := slices.Sorted(maps.Keys(r.standIns.absent))
	for _, fact := range absent {
		summary.AbsentFacts = append(summary.AbsentFacts, report.AbsentFact{Fact: fact, Nodes: slices.Sorted(maps.Keys(r.standIns.absent[fact]))})
	}
	if len(absent) > 0 {
		note("facts that were read and absent: %s", listOf(absent, 20))
	}
	if len(summary.Stubs) > 0 {
		note("stubs in force: %s", strings.Join(summary.Stubs, ", "))
	}
	if r.standIns.synthetic {
		note("the nodes are synthetic: their facts are made up, so do not deploy these catalogs")
		for i := range summary.Nodes {
			summary.Nodes[i].Synthetic = true
		}
	}
	if len(r.standIns.private) > 0 {
		redact.NewHider(r.standIns.private).Scrub(summary)
	}
}

func listOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// saveRecording writes the file of --record, for its owner alone, as answers may be secrets.
func (r *run) saveRecording() error {
	file := r.flags.standIns.record
	if file == "" {
		return nil
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".recording-")
	if err == nil {
		defer os.Remove(draft.Name())
		_, err = draft.Write(recording.Format(slices.Concat(r.standIns.replayed, r.standIns.recorded)))
		if err = errors.Join(err, draft.Close()); err == nil {
			err = os.Rename(draft.Name(), file)
		}
	}
	if err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	return nil
}

// lifetime ends when the command is interrupted.
func (s *session) lifetime() context.Context {
	if s.interrupted == nil {
		return context.Background()
	}
	return s.interrupted
}
