package profile

import (
	"runtime"
	"sync"
	"time"

	"troupe/pkg/internal/observe"
)

// Recorder is the observer that makes a Profile.
type Recorder struct {
	profile *Profile
	clock   clock
	open    []openStep
	loading int // how many of the open steps are first use

	frames map[Frame]int
	calls  map[[2]int32]int // by parent and frame
}

type openStep struct {
	call          int    // -1 for first use
	file          string // of first use
	began, inside time.Duration
	waits         bool
}

// A compile has thousands of frames, and growing their tables anew would cost more than filling them.
var recorders = sync.Pool{New: func() any { return &Recorder{frames: map[Frame]int{}, calls: map[[2]int32]int{}} }}

// NewRecorder returns a recorder for one compile, which the same goroutine must make and Finish.
func NewRecorder() *Recorder {
	r := recorders.Get().(*Recorder)
	runtime.LockOSThread()
	r.profile, r.clock = &Profile{}, startClock()
	return r
}

// Crowded reports whether the compile has so far lacked a core for most of its time.
// Even its own time is then too long, as others have emptied its caches.
func (r *Recorder) Crowded() bool { return 2*r.clock.lost > r.clock.last }

// Finish returns the profile. The recorder must not be used again.
func (r *Recorder) Finish() *Profile {
	r.Leave(0)
	runtime.UnlockOSThread()
	profile := r.profile
	r.profile = nil
	clear(r.frames)
	clear(r.calls)
	recorders.Put(r)
	return profile
}

// Enter implements observe.Observer.
func (r *Recorder) Enter(step observe.Step) int {
	depth, next := len(r.open), openStep{call: -1, waits: step.Waits}
	switch {
	case step.Kind == observe.Parse:
		r.loading++
		next.file = step.Name
	case r.loading > 0:
		return depth // code that runs to load something is not run for later nodes
	default:
		r.Count(step.Kind)
		next.call = r.call(Frame{step.Kind, step.Name, step.Pos.File, step.Pos.Line})
		r.profile.Calls[next.call].Count++
	}
	next.began = r.now()
	r.open = append(r.open, next)
	return depth
}

func (r *Recorder) now() time.Duration {
	return r.clock.read(len(r.open) > 0 && r.open[len(r.open)-1].waits)
}

func (r *Recorder) call(frame Frame) int {
	p, parent := r.profile, -1
	if len(r.open) > 0 {
		parent = r.open[len(r.open)-1].call
	}
	index, known := r.frames[frame]
	if !known {
		index = len(p.Frames)
		r.frames[frame], p.Frames = index, append(p.Frames, frame)
	}
	key := [2]int32{int32(parent), int32(index)}
	call, known := r.calls[key]
	if !known {
		call = len(p.Calls)
		r.calls[key], p.Calls = call, append(p.Calls, Call{Parent: parent, Frame: index})
	}
	return call
}

// Leave implements observe.Observer.
func (r *Recorder) Leave(depth int) {
	now := r.now()
	for len(r.open) > depth {
		last := len(r.open) - 1
		step := r.open[last]
		r.open = r.open[:last]
		if last > 0 {
			r.open[last-1].inside += now - step.began
		}
		self := now - step.began - step.inside
		if step.call >= 0 {
			r.profile.Calls[step.call].Self += self
			continue
		}
		r.loading--
		if r.profile.FirstUse == nil {
			r.profile.FirstUse = map[string]time.Duration{}
		}
		r.profile.FirstUse[step.file] += self
	}
}

// Count implements observe.Observer.
func (r *Recorder) Count(kind observe.Kind) {
	switch {
	case r.loading > 0:
	case kind == observe.Function:
		r.profile.Functions++
	case kind == observe.Lookup:
		r.profile.Lookups++
	}
}
