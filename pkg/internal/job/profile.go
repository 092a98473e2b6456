package job

import (
	"context"
	"time"

	"troupe/pkg/internal/analysis/profile"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

// ProfileWork finds where each node's time goes. The spec's Detail is a ProfileRequest,
// and the outcome's a Profiled. Of two sides, the first is an earlier revision, to compare with.
const ProfileWork = "profile"

// ProfileRequest is what a ProfileWork is asked.
type ProfileRequest struct {
	Budget  time.Duration `msgpack:"budget,omitempty"`  // a node that takes longer fails
	Explain string        `msgpack:"explain,omitempty"` // a Hiera key
	// Careful has every quick compile measured again. In a small run there are no other nodes to even out chance.
	Careful bool `msgpack:"careful,omitempty"`
}

// Profiled is where one node's time went.
type Profiled struct {
	Time    time.Duration    `msgpack:"time"`              // without first use
	Profile *profile.Profile `msgpack:"profile,omitempty"` // nil if real Puppet compiled the node
	// Before is set only if the native engine compiled the node in both revisions.
	Before          *profile.Profile `msgpack:"before,omitempty"`
	ResourcesBefore int              `msgpack:"resources_before,omitempty"`
	Explanation     string           `msgpack:"explanation,omitempty"`
}

const (
	// maxRepeats is how often a node is measured again before its time is held against it.
	maxRepeats   = 2
	quickCompile = time.Second
)

func init() { works[ProfileWork] = profileNode }

func profileNode(ctx context.Context, job *Job) error {
	request, err := Decode[ProfileRequest](job.Spec.Detail)
	if err != nil {
		job.Outcome.Err = diag.Errorf(diag.Internal, "the worker cannot read the job: %v", err)
		return nil
	}
	now := measure(ctx, job, len(job.Spec.Sides)-1, request.Explain)
	job.Keep(now.compiled)
	if job.reroute {
		return nil
	}
	overBudget := func() bool { return request.Budget > 0 && now.compiled.Err == nil && now.time() > request.Budget }
	for i := 0; i < maxRepeats && (overBudget() || (request.Careful || now.crowded) && now.time() < quickCompile); i++ {
		now.repeat(ctx)
	}
	answer := Profiled{Profile: now.profile, Explanation: now.compiled.Explanation}
	if len(job.Spec.Sides) > 1 {
		// A side that only real Puppet can compile has nothing to compare.
		defer func(asked Engine) { job.Spec.Engine = asked }(job.Spec.Engine)
		job.Spec.Engine = Native
		if before := measure(ctx, job, 0, ""); before.whole() && now.whole() {
			for i := 0; i < maxRepeats && profile.Slower(before.profile, now.profile); i++ {
				now.repeat(ctx)
				before.repeat(ctx)
			}
			answer.Before, answer.ResourcesBefore = before.profile, before.compiled.Resources
		}
	}
	answer.Time, job.Detail = now.time(), &answer
	if overBudget() {
		job.afterHiding = append(job.afterHiding, func() { job.Outcome.Err = job.Detail.(*Profiled).overBudget(request.Budget) })
	}
	return nil
}

// measurement is a compile that can be made again, to time it better.
type measurement struct {
	job      *Job
	side     Side
	tape     *host.Tape
	compiled *Compiled
	profile  *profile.Profile
	elapsed  time.Duration
	crowded  bool // no compile so far has had a core to itself
}

func measure(ctx context.Context, job *Job, index int, explain string) *measurement {
	side, recorder, began := job.Side(index), profile.NewRecorder(), time.Now()
	// With reuse, what a node costs would depend on the nodes that its worker had before.
	side.Options.NoReuse = true
	m := &measurement{job: job, side: side, tape: host.NewTape(side.Run.Host)}
	side.Run.Host, side.Run.Observer, side.Run.Explain = m.tape, recorder, explain
	m.compiled = job.Compile(ctx, side)
	m.elapsed, m.crowded = time.Since(began), recorder.Crowded()
	m.profile = recorder.Finish()
	if m.compiled.Engine != Native {
		m.profile = nil
	} else if m.profile.FirstUseTotal() > m.profile.Total()/10 {
		// Not all of first use can be told apart: Ruby's methods and regular expressions are prepared as they run.
		m.repeat(ctx)
	}
	return m
}

func (m *measurement) whole() bool { return m.profile != nil && m.compiled.Err == nil }

func (m *measurement) time() time.Duration {
	if m.profile == nil {
		return m.elapsed
	}
	return m.profile.Total()
}

func (m *measurement) repeat(ctx context.Context) {
	if !m.whole() || m.job.secrets.Shape() != 0 { // the times of a run with decoys are of no use
		return
	}
	side, recorder := m.side, profile.NewRecorder()
	side.Run.Host, side.Run.Observer = m.tape.Replay(), recorder
	m.job.runEngine(ctx, side)
	m.crowded = m.crowded && recorder.Crowded()
	m.profile.Refine(recorder.Finish())
}

// overBudget leaves the node's own time out of the message, so that nodes share it.
func (p *Profiled) overBudget(budget time.Duration) *diag.Error {
	if p.Profile != nil {
		if worst := p.Profile.Costliest(); worst.Kind != "" {
			return diag.Errorf(diag.Limit, "the compile takes longer than its budget of %v; the costliest step is %s %s", budget, worst.Kind, worst.Name).
				At(diag.Pos{File: worst.File, Line: worst.Line})
		}
	}
	return diag.Errorf(diag.Limit, "the compile takes longer than its budget of %v", budget)
}
