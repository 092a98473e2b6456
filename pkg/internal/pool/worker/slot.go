package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

const (
	// A job that was started maxDeliveries times and never ended is not started again.
	maxDeliveries = 5
	// deliveryPatience is how long a result waits for a dispatcher that is there and silent.
	deliveryPatience = 2 * time.Minute
)

// startSlot starts a goroutine that runs a lane's jobs one after another.
func (w *Worker) startSlot(lane proto.Lane) {
	w.work.Add(1)
	go func() {
		puller, err := w.conn.NewPuller(lane)
		if err != nil {
			// Only a closed connection refuses, and that ends the worker.
			w.work.Done()
			return
		}
		defer puller.Close()
		for failures := 0; !w.draining.Load() && w.life.Err() == nil; {
			delivery, err := puller.Next()
			if err != nil {
				w.recoverQueue(failures)
				failures++
				continue
			}
			failures = 0
			w.ready.Store(true)
			if delivery != nil && !w.take(lane, delivery) {
				return
			}
		}
		w.work.Done()
	}()
}

// recoverQueue follows a pull that failed. A server that lost its storage has no stream either.
func (w *Worker) recoverQueue(failures int) {
	if queue.Sleep(w.life, queue.Backoff(failures)) != nil || w.draining.Load() || !w.conn.Connected() || !w.recovering.TryLock() {
		return
	}
	defer w.recovering.Unlock()
	_, err := w.conn.Ensure(w.life, 0)
	if wasReady := w.ready.Swap(err == nil); wasReady && err != nil {
		w.log.Warn("the queue is not available", "reason", err.Error())
	}
}

// An errand is one delivery of a job.
type errand struct {
	delivery *queue.Delivery
	lane     proto.Lane
	batch    string
	id       uint64
	attempt  int
	node     string
	started  time.Time
}

// take sees a delivery through. It returns false if the job ran so long that another slot has
// taken this one's place.
func (w *Worker) take(lane proto.Lane, delivery *queue.Delivery) (stillServing bool) {
	e := errand{delivery: delivery, lane: lane, started: time.Now()}
	var named bool
	if e.batch, e.id, e.attempt, named = proto.ParseMessageID(delivery.MessageID); !named {
		w.log.Warn("dropped a message that is not a job", "lane", lane)
		delivery.Done()
		return true
	}
	w.hold(delivery)
	job, result := w.admit(e)
	if job == nil {
		w.send(e, result)
		return true
	}
	e.node = job.Node
	// Go cannot stop a goroutine, so one that ignores its context is left behind.
	watchdog := time.AfterFunc(w.config.JobTimeout+w.grace(), func() {
		w.stuck.Add(1)
		w.send(e, w.timedOut())
		w.startSlot(lane)
		w.work.Done()
	})
	w.busy.Add(1)
	if delivery.Count > 1 && w.config.Isolate != nil {
		result = w.runIsolated(job, delivery.Count)
	} else {
		result = w.run(job, delivery.Count)
	}
	w.busy.Add(-1)
	if !watchdog.Stop() {
		w.stuck.Add(-1)
		return false
	}
	w.send(e, result)
	return true
}

// grace is the time that a job has to stop after its context has ended.
func (w *Worker) grace() time.Duration { return min(w.config.JobTimeout, 10*time.Second) }

func (w *Worker) timedOut() *proto.Result {
	return failed(proto.Timeout, fmt.Sprintf("the job took longer than the worker's limit of %v", w.config.JobTimeout))
}

// admit returns either a job to run, or the result of one that is not to be run.
func (w *Worker) admit(e errand) (*proto.Job, *proto.Result) {
	job := new(proto.Job)
	err := proto.Unmarshal(e.delivery.Frame, job)
	if version, ok := errors.AsType[*proto.VersionError](err); ok {
		return nil, returned(proto.Unfit, fmt.Sprintf("%s cannot read protocol %d", w.describe(), version.Version))
	}
	if err != nil || job.Batch != e.batch || job.ID != e.id {
		return nil, returned(proto.Unreadable, proto.ErrDamaged.Error())
	}
	if lacking := proto.Lacking(job.Features, w.config.Executor.Features()); len(lacking) > 0 {
		return nil, returned(proto.Unfit, fmt.Sprintf("%s lacks %q", w.describe(), lacking))
	}
	if e.delivery.Count > maxDeliveries {
		return nil, failed(proto.Abandoned, fmt.Sprintf("%d workers began this job and none finished it", maxDeliveries))
	}
	// The slot decides the lane: a job must not reach Puppet by claiming to be in its queue.
	job.Lane = e.lane
	return job, nil
}

func (w *Worker) describe() string {
	return fmt.Sprintf("worker %s (troupe %s, protocol %d)", w.config.Name, w.config.Product, proto.Version)
}

// send passes a result to its dispatcher in the background, so that a slow dispatcher does not
// keep the slot from the jobs of others.
func (w *Worker) send(e errand, result *proto.Result) {
	w.account(e, result)
	if w.conn.Shelf != nil {
		if parcel := w.conn.Shelf.Get(e.batch, e.id); parcel != nil {
			parcel.SetFiles(result.Files)
		}
		result.Files = nil
	}
	encode := func(result *proto.Result) ([]byte, error) {
		result.ID, result.Attempt, result.Deliveries, result.Worker = e.id, e.attempt, e.delivery.Count, w.config.Name
		return proto.Marshal(result)
	}
	frame, err := encode(result)
	if err != nil {
		// This one is too small to fail.
		frame, _ = encode(failed(proto.Oversized, "the result cannot be sent: "+err.Error()))
	}
	weight := min(int64(cap(frame)), outboxBytes)
	if w.outbox.Acquire(w.life, weight) != nil {
		return
	}
	w.work.Go(func() {
		defer w.outbox.Release(weight)
		if err := w.deliver(e.batch, frame); err != nil {
			w.log.Debug("dropped a result", "batch", e.batch, "job", e.id, "reason", err.Error())
		}
		// Even so the job is done here. A dispatcher that still wants it will find it gone from the
		// stream, and publish it again.
		e.delivery.Done()
		w.release(e.delivery)
	})
}

func (w *Worker) deliver(batch string, frame []byte) error {
	ctx := w.life
	if w.conn.Shelf == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, deliveryPatience)
		defer cancel()
	}
	for range 3 {
		reply, err := w.conn.Call(ctx, proto.ResultSubject(batch), frame)
		if err != nil {
			return err
		}
		var receipt proto.Receipt
		if proto.Unmarshal(reply, &receipt) != proto.ErrDamaged && !receipt.Damaged {
			return nil
		}
	}
	return proto.ErrDamaged
}

func failed(kind proto.FailureKind, message string) *proto.Result {
	return &proto.Result{Failure: &proto.Failure{Kind: kind, Message: message}}
}

func returned(reason proto.ReturnReason, message string) *proto.Result {
	return &proto.Result{Returned: &proto.Return{Reason: reason, Message: message}}
}
