package profile

import (
	"testing"
	"time"

	"troupe/pkg/internal/observe"
)

// A sleep is to a step what another process's turn on the core is.
func TestOnlyWaitingIsChargedForTimeOffTheCore(t *testing.T) {
	const pause, work = 50 * time.Millisecond, 4 * time.Millisecond
	r := NewRecorder()
	step := func(s observe.Step, run func()) {
		defer r.Leave(r.Enter(s))
		run()
	}
	step(observe.Step{Kind: observe.Class}, func() {
		time.Sleep(pause)
		step(observe.Step{Kind: observe.Host, Waits: true}, func() { time.Sleep(pause) })
		step(observe.Step{Kind: observe.Function}, func() {
			for end := threadTime() + work; threadTime() < end; {
			}
		})
		time.Sleep(pause)
	})
	calls := r.Finish().Calls
	if interrupted, host, busy := calls[0].Self, calls[1].Self, calls[2].Self; interrupted >= pause/2 || host < pause || busy < work/2 || busy >= pause {
		t.Errorf("the step that was interrupted took %v, the host %v, and the one that worked %v", interrupted, host, busy)
	}
}

func TestAnInterruptedCompileIsCrowded(t *testing.T) {
	for _, waits := range []bool{false, true} {
		r := NewRecorder()
		depth := r.Enter(observe.Step{Kind: observe.Host, Waits: waits})
		r.clock = startClock() // so that nothing before the step counts
		time.Sleep(10 * time.Millisecond)
		r.Leave(depth)
		if r.Crowded() == waits {
			t.Errorf("a step that waits: %v, crowded: %v", waits, r.Crowded())
		}
		r.Finish()
	}
}
