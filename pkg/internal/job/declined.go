package job

import (
	"bytes"
	"path"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
)

// Real Puppet compiles a declined node from its start, so nothing that the native engine did
// before it declined may show in that answer. Its changes to the scratch vardir are taken back.
// Others cannot be, as another node may rest on them by now.

// lastingEffect returns what keeps a declined compile from being made again, or nil.
func (j *Job) lastingEffect(used *engine.HostUse) *diag.Error {
	const consequence = "so real Puppet's answer could show that"
	if i := slices.IndexFunc(used.Changed, func(name string) bool { return !j.scratch.Holds(name) }); i >= 0 {
		return diag.Errorf(diag.Declined, "the code had changed %s by then, %s", used.Changed[i], consequence).Coded(diag.PuppetTooLate, "")
	}
	if j.Outcome.Commands != nil {
		return nil // the job was rerouted for an earlier compile
	}
	// A job is done again in the fallback lane, which shows whether its commands can be repeated.
	j.Outcome.Commands = []Ran{}
	var before []Ran
	if previous, err := Decode[Outcome](j.task.Previous); err == nil {
		before = previous.Commands
	}
	for _, run := range used.Ran {
		if j.scratch.Serves(run.Command) {
			continue
		}
		ran := Ran{Program: path.Base(run.Command.Args[0]), Output: run.Output[:]}
		if i := len(j.Outcome.Commands); i < len(before) && !bytes.Equal(before[i].Output, ran.Output) {
			return diag.Errorf(diag.Declined, "the code had run %s by then, which answers otherwise each time, %s", before[i].Program, consequence).Coded(diag.PuppetTooLate, "")
		}
		j.Outcome.Commands = append(j.Outcome.Commands, ran)
	}
	return nil
}

// Ran is a command that a compile ran before it declined.
type Ran struct {
	Program string `msgpack:"program"`
	Output  []byte `msgpack:"output"` // a digest
}
