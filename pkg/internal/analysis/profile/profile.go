// Package profile finds where compiles spend their time. A worker records each
// compile as a Profile, and the dispatcher sums those in a Fleet.
package profile

import (
	"slices"
	"time"

	"troupe/pkg/internal/observe"
)

// Frame is a piece of code: all the steps of one kind, name and place.
type Frame struct {
	Kind observe.Kind `redact:"safe"`
	Name string
	File string `redact:"safe"`
	Line int    `redact:"safe"`
}

// Call is all the steps of one frame that were reached by the same chain of frames.
type Call struct {
	Parent int // an earlier call, or -1
	Frame  int
	Count  int
	Self   time.Duration
}

// Profile is the call tree of one compile. Its roots are the phases. First use is
// no part of the tree, so a node has the same calls whether it comes first or last.
type Profile struct {
	Frames []Frame
	Calls  []Call `redact:"safe"`
	// Functions and Lookups also count the work that is too small to be a step.
	Functions, Lookups int
	// FirstUse is by file. What belongs to none, such as the resolving of names, is under "".
	FirstUse map[string]time.Duration `redact:"safe"`
}

// Total is the time of the compile, without first use.
func (p *Profile) Total() (total time.Duration) {
	for i := range p.Calls {
		total += p.Calls[i].Self
	}
	return total
}

// FirstUseTotal is the time that later nodes are spared.
func (p *Profile) FirstUseTotal() (total time.Duration) {
	for _, spent := range p.FirstUse {
		total += spent
	}
	return total
}

// Refine takes each call's time from a repeat of the compile, where it is less: a cold
// cache or the garbage collector only ever adds time. The repeat had the host's answers from a
// tape, so the host's calls keep theirs. A repeat that went another way is ignored.
func (p *Profile) Refine(repeat *Profile) {
	sameCall := func(a, b Call) bool { return a.Parent == b.Parent && a.Frame == b.Frame && a.Count == b.Count }
	if !slices.Equal(p.Frames, repeat.Frames) || !slices.EqualFunc(p.Calls, repeat.Calls, sameCall) {
		return
	}
	for i := range p.Calls {
		if call := &p.Calls[i]; p.Frames[call.Frame].Kind != observe.Host {
			call.Self = min(call.Self, repeat.Calls[i].Self)
		}
	}
}

// cost is what a frame took, wherever it was called from.
type cost struct {
	calls       int
	self, total time.Duration
}

// costs returns the cost of each frame, and the total time of each call.
func (p *Profile) costs() (frames []cost, totals []time.Duration) {
	frames, totals = make([]cost, len(p.Frames)), make([]time.Duration, len(p.Calls))
	for i, call := range slices.Backward(p.Calls) {
		totals[i] += call.Self
		if call.Parent >= 0 {
			totals[call.Parent] += totals[i]
		}
		frame := &frames[call.Frame]
		frame.calls, frame.self = frame.calls+call.Count, frame.self+call.Self
		if !p.recursive(call) {
			frame.total += totals[i]
		}
	}
	return frames, totals
}

// recursive reports whether a call lies inside another of its frame, whose total includes it.
func (p *Profile) recursive(call Call) bool {
	for above := call.Parent; above >= 0; above = p.Calls[above].Parent {
		if p.Calls[above].Frame == call.Frame {
			return true
		}
	}
	return false
}

// Costliest returns the code with the most time of its own. It has no Kind if no code ran.
func (p *Profile) Costliest() (costliest Frame) {
	costs, _ := p.costs()
	most := time.Duration(-1)
	for i, frame := range p.Frames {
		if frame.Kind != observe.Phase && costs[i].self > most {
			costliest, most = frame, costs[i].self
		}
	}
	return costliest
}
