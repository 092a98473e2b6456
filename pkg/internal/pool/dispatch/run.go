package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

// leastWindow is a lane's window when the pool has few slots. With more, it is twice their number.
var leastWindow = map[proto.Lane]int{proto.Native: 64, proto.Fallback: 8}

// maxRerouted bounds the jobs that have left the native lane and not yet ended.
const maxRerouted = 1024

// A run is a batch in progress. Each of its jobs has a goroutine, from the time that there is
// room for it until it has been handled.
type run struct {
	*Pool
	batch *Batch
	id    string
	lane  proto.Lane
	span  trace.Span
	ctx   context.Context
	fail  context.CancelCauseFunc

	windows            map[proto.Lane]*window
	rerouted, handlers *window
	firstDecline       sync.Once
	// republished says that an attempt may have been overtaken by a later one, and still be in the queue.
	republished atomic.Bool

	mu      sync.Mutex
	flights map[uint64]*flight
	// progress is when each lane last gave a result.
	progress map[proto.Lane]time.Time
}

// Run returns when every job has been handled, or with the reason why that cannot be. If ctx ends,
// the jobs still in the queue are removed.
func (p *Pool) Run(ctx context.Context, batch *Batch) (err error) {
	r := &run{
		Pool: p, batch: batch, id: rand.Text()[:16], lane: cmp.Or(batch.Lane, proto.Native),
		windows: map[proto.Lane]*window{}, flights: map[uint64]*flight{}, progress: map[proto.Lane]time.Time{},
	}
	r.ctx, r.fail = p.conn.Guard(ctx)
	defer r.fail(nil)
	for lane, size := range leastWindow {
		r.windows[lane] = newWindow(r.ctx, size)
	}
	r.rerouted = newWindow(r.ctx, maxRerouted)
	r.handlers = newWindow(r.ctx, max(4, 2*runtime.GOMAXPROCS(0)))
	r.beginTrace()
	var jobs uint64
	defer func() { r.endTrace(jobs, err) }()

	for subject, handle := range map[string]func([]byte) []byte{
		proto.ResultSubject(r.id): r.receive, proto.QuestionSubject(r.id): r.answer,
	} {
		service, err := p.conn.Serve(subject, handle)
		if err != nil {
			return err
		}
		defer service.Stop()
	}
	var supervisor sync.WaitGroup
	supervisor.Go(r.supervise)
	jobs = r.feed()
	err = context.Cause(r.ctx)
	r.fail(nil)
	supervisor.Wait()
	if err != nil || !p.embedded() && r.republished.Load() {
		r.purge()
	}
	return err
}

// feed starts the jobs, and waits for them all.
func (r *run) feed() (jobs uint64) {
	var flying sync.WaitGroup
	defer flying.Wait()
	for job, err := range r.batch.Jobs {
		var snapshots []string
		if err == nil {
			snapshots, err = r.upload(r.ctx, job.Code)
		}
		if err != nil {
			r.fail(err)
		}
		if err != nil || !r.windows[r.lane].enter() {
			break
		}
		jobs++
		f := r.newFlight(job, jobs, snapshots)
		flying.Go(f.fly)
	}
	return jobs
}

// purge removes what is left of the batch. If it cannot, workers find the dispatcher gone.
func (r *run) purge() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = r.conn.Purge(ctx, r.id)
}

func (r *run) flight(id uint64) *flight {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.flights[id]
}

// The receipts are constant, and cannot fail to encode.
var (
	taken, _   = proto.Marshal(&proto.Receipt{})
	damaged, _ = proto.Marshal(&proto.Receipt{Damaged: true})
)

// receive takes a result. The worker may forget it at once, as a batch dies with its dispatcher.
func (r *run) receive(frame []byte) []byte {
	result := new(proto.Result)
	if err := proto.Unmarshal(frame, result); err != nil {
		return damaged
	}
	if f := r.flight(result.ID); f != nil {
		f.arrive(result)
	}
	return taken
}

func (r *run) answer(frame []byte) []byte {
	var question proto.Question
	if proto.Unmarshal(frame, &question) != nil {
		return nil
	}
	var answer proto.Answer
	var err error
	if question.Job != 0 {
		answer.Body, err = r.wholeJob(question.Job)
	} else if r.batch.Answer != nil {
		answer.Body, err = r.batch.Answer(r.ctx, question.Body)
	} else {
		err = errors.New("the dispatcher answers no questions in this batch")
	}
	if err == nil {
		frame, err = proto.Marshal(&answer)
	}
	if err != nil {
		frame, _ = proto.Marshal(&proto.Answer{Error: err.Error()})
	}
	return frame
}

func (r *run) wholeJob(id uint64) ([]byte, error) {
	f := r.flight(id)
	if f == nil {
		return nil, queue.ErrGone
	}
	return proto.Marshal(f.current())
}
