package job

import (
	"slices"

	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/host/recording"
)

// HostStandIns say what takes the place of the server's surroundings.
type HostStandIns struct {
	// Vardir, if set, is a folder whose changes last only as long as the job.
	Vardir string `msgpack:"vardir,omitempty"`
	// Replay says that commands, DNS and PuppetDB are answered from Reads.
	Replay bool             `msgpack:"replay,omitempty"`
	Reads  []recording.Read `msgpack:"reads,omitempty"`
	// Record asks the host what Reads lacks, for Outcome.HostReads.
	Record bool `msgpack:"record,omitempty"`
}

// replaysPuppetDB reports whether the recording is of a site with a PuppetDB.
func (h *HostStandIns) replaysPuppetDB() bool {
	return slices.ContainsFunc(h.Reads, func(r recording.Read) bool { return r.Exports+r.Query != "" && r.Error == "" })
}

// useStandIns wraps the job's host, for all of its compiles. The result ends that.
func (j *Job) useStandIns() (end func()) {
	wanted := &j.Spec.Host
	var recorder *recording.Host
	if wanted.Vardir != "" && !j.Spec.Sandbox {
		j.scratch = local.NewScratch(j.Host, wanted.Vardir)
		j.Host = j.scratch
	}
	if wanted.Replay || wanted.Record {
		recorder = &recording.Host{Host: j.Host, Known: wanted.Reads, Record: wanted.Record, Code: j.Spec.Sides[0].Code}
		recorder.Fleet = j.Spec.Site != nil && len(j.Spec.Site.Fleet) > 0
		j.Host = recorder
	}
	return func() {
		j.Outcome.UsedScratch = j.scratch != nil && j.scratch.Close()
		if recorder != nil {
			j.Outcome.HostReads = recorder.Added()
		}
	}
}
