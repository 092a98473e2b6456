package dispatch

import (
	"context"
	"fmt"
	"sync"
	"time"

	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

// A job that workers have handed back maxSetbacks times, for other reasons than being unfit, fails.
const maxSetbacks = 8

// A flight is a job on its way to a result.
type flight struct {
	run *run
	job *Job
	// news wakes the flight's goroutine.
	news chan struct{}

	mu sync.Mutex
	// wire is the current attempt. Only the flight's goroutine replaces it.
	wire *proto.Job
	// firstInLane is the earliest attempt whose result still counts.
	firstInLane int
	// published is when the stream took the current attempt, and zero if none is waiting there.
	published time.Time
	result    *proto.Result
	verdict   verdict
}

// A verdict is the supervisor's finding about an attempt without a result.
type verdict string

const (
	lost     verdict = "lost"
	unserved verdict = "unserved"
)

func (r *run) newFlight(job *Job, id uint64, snapshots []string) *flight {
	f := &flight{run: r, job: job, news: make(chan struct{}, 1), wire: &proto.Job{
		Batch: r.id, ID: id, Node: job.Node, Lane: r.lane, Features: r.batch.Features,
		Snapshots: snapshots, Spec: r.batch.Spec, Input: job.Input,
	}}
	f.beginTrace()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flights[id] = f
	return f
}

// fly sees the job through. The caller has entered the window of the batch's lane for it.
func (f *flight) fly() {
	r := f.run
	defer f.forget()
	result := f.inLane(r.lane, nil)
	occupied := r.windows[r.lane]
	if result != nil && result.Reroute && r.lane == proto.Native && r.fallbackIsServed(result.Worker) && r.rerouted.enter() {
		// Puppet is a thousand times slower, and must not keep the other nodes waiting.
		occupied.leave()
		occupied = r.rerouted
		result = f.reroute(result)
	}
	defer occupied.leave()
	if result == nil || !r.handlers.enter() {
		f.traceCancelled()
		return
	}
	defer r.handlers.leave()
	if err := r.batch.Handle(f.job, result); err != nil {
		r.fail(err)
	}
	f.traceEnd(result)
}

func (f *flight) forget() {
	if shelf := f.run.conn.Shelf; shelf != nil {
		shelf.Remove(f.wire.Batch, f.wire.ID)
	}
	f.run.mu.Lock()
	defer f.run.mu.Unlock()
	delete(f.run.flights, f.wire.ID)
}

// fallbackIsServed is asked when the named worker has declined a job.
func (r *run) fallbackIsServed(worker string) bool {
	served := func() bool { return r.served(proto.Fallback) }
	// Workers may have joined since the last roll call, and one that we do not know certainly has.
	r.firstDecline.Do(func() { r.roster.await(r.ctx, answerWithin, served) })
	r.roster.await(r.ctx, absentAfter*rollCallEvery, func() bool { return served() || r.roster.knows(worker) })
	if served() {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Workers that served the lane a moment ago are probably being replaced.
	return time.Since(r.progress[proto.Fallback]) < r.config.Wait
}

// reroute returns the fallback lane's result, or the first one if that lane's workers have left.
func (f *flight) reroute(first *proto.Result) *proto.Result {
	window := f.run.windows[proto.Fallback]
	if !window.enter() {
		return nil
	}
	defer window.leave()
	if !f.run.fallbackIsServed(first.Worker) {
		return first
	}
	f.traceHandover()
	if second := f.inLane(proto.Fallback, first.Outcome); second != nil {
		return second
	}
	return first
}

// inLane publishes the job until it has a result. It returns nil if the run has ended, or if
// nobody serves the lane.
func (f *flight) inLane(lane proto.Lane, previous []byte) *proto.Result {
	r := f.run
	f.mu.Lock()
	f.firstInLane, f.result = f.wire.Attempt+1, nil
	f.mu.Unlock()
	for setbacks, refusals := 0, 0; ; {
		began := time.Now()
		if err := f.publish(lane, previous); err != nil {
			r.fail(err)
			return nil
		}
		result, verdict := f.await()
		f.traceAttempt(began, result, verdict)
		var pause time.Duration
		switch {
		case verdict == lost:
		case result == nil:
			return nil
		case result.Returned == nil:
			return f.accept(result)
		case result.Returned.Reason == proto.Unfit:
			// In a pool that is half upgraded, the next worker may well fit.
			refusals++
			if r.served(lane) {
				refusals = 0
			}
			pause = queue.Backoff(refusals)
		case setbacks < maxSetbacks:
			pause = queue.Backoff(setbacks)
			setbacks++
		default:
			message := fmt.Sprintf("gave up after %d tries: %s", setbacks+1, result.Returned.Message)
			result.Returned, result.Failure = nil, &proto.Failure{Kind: proto.Abandoned, Message: message}
			return f.accept(result)
		}
		if queue.Sleep(r.ctx, pause) != nil {
			return nil
		}
	}
}

func (r *run) served(lane proto.Lane) bool {
	slots, _ := r.roster.capacity(lane, r.batch.Features)
	return slots > 0
}

func (f *flight) accept(result *proto.Result) *proto.Result {
	r := f.run
	if r.embedded() {
		result.Files = r.conn.Shelf.Get(r.id, result.ID).Files()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress[f.wire.Lane] = time.Now()
	return result
}

// publish puts a new attempt in the stream.
func (f *flight) publish(lane proto.Lane, previous []byte) error {
	r := f.run
	next := *f.wire
	next.Attempt, next.Lane, next.Previous = next.Attempt+1, lane, previous
	if next.Attempt > 1 {
		r.republished.Store(true)
	}
	f.mu.Lock()
	f.wire = &next
	f.mu.Unlock()
	frame, err := f.encode()
	if err == nil {
		err = r.retry(r.ctx, func(ctx context.Context) error { return r.conn.Publish(ctx, &next, frame) })
	}
	if err != nil {
		return fmt.Errorf("cannot queue the job of %s at %s: %w", f.job.Node, r.conn.Address(), err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.published = time.Now()
	return nil
}

// encode frames the current attempt, without its bulk if that goes another way.
func (f *flight) encode() ([]byte, error) {
	conn := f.run.conn
	if conn.Shelf != nil {
		conn.Shelf.Put(&queue.Parcel{Job: f.wire, Code: f.job.Code})
	} else if frame, err := proto.Marshal(f.wire); err != nil || len(frame) <= conn.MaxData() {
		return frame, err
	}
	slim := *f.wire
	slim.Spec, slim.Input, slim.Previous, slim.Detached = nil, nil, nil, true
	return proto.Marshal(&slim)
}

// await returns a result, or a verdict, or neither if the run has ended.
func (f *flight) await() (*proto.Result, verdict) {
	for {
		select {
		case <-f.run.ctx.Done():
			return nil, ""
		case <-f.news:
		}
		f.mu.Lock()
		result, verdict := f.result, f.verdict
		if result != nil || verdict != "" {
			f.result, f.verdict, f.published = nil, "", time.Time{}
		}
		f.mu.Unlock()
		if result != nil {
			return result, ""
		} else if verdict != "" {
			return nil, verdict
		}
	}
}

// arrive offers a result. Any attempt in the current lane can end the job, but only the current
// one can be handed back.
func (f *flight) arrive(result *proto.Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	stale := result.Attempt < f.firstInLane || result.Returned != nil && result.Attempt != f.wire.Attempt
	if !stale && (f.result == nil || f.result.Returned != nil) {
		f.result = result
		f.wake()
	}
}

// judge passes a verdict on an attempt, unless the flight has moved on.
func (f *flight) judge(attempt int, verdict verdict) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.wire.Attempt == attempt && !f.published.IsZero() {
		f.verdict = verdict
		f.wake()
	}
}

func (f *flight) wake() {
	select {
	case f.news <- struct{}{}:
	default:
	}
}

func (f *flight) current() *proto.Job {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.wire
}
