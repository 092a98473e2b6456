package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/internal/pool/packs"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/telemetry"
	"troupe/proto"
)

// run does a job in this process.
func (w *Worker) run(job *proto.Job, deliveries int) *proto.Result {
	ctx, cancel := context.WithTimeout(w.life, w.config.JobTimeout)
	defer cancel()
	if job.Traceparent == "" {
		return w.execute(ctx, job)
	}
	started := time.Now()
	ctx, recording := telemetry.Record(ctx, w.resource, job.Traceparent, "process "+string(job.Lane),
		trace.WithSpanKind(trace.SpanKindConsumer), trace.WithTimestamp(started), trace.WithAttributes(
			attribute.String("messaging.system", "nats"),
			attribute.String("messaging.operation.name", "process"),
			attribute.String("messaging.operation.type", "process"),
			attribute.String("messaging.destination.name", proto.JobSubject(job.Lane, job.Batch)),
			attribute.String("messaging.consumer.group.name", string(job.Lane)),
			attribute.String("messaging.message.id", proto.MessageID(job.Batch, job.ID, job.Attempt)),
			attribute.Int("troupe.deliveries", deliveries),
			attribute.String("troupe.node", job.Node),
			attribute.String("troupe.worker", w.config.Name)))
	result := w.execute(ctx, job)
	if result.Failure != nil || result.Returned != nil {
		span := trace.SpanFromContext(ctx)
		span.SetStatus(codes.Error, "")
		span.SetAttributes(attribute.String("error.type", result.Ending()))
	}
	result.Spans, result.DroppedSpans = recording.Finish()
	result.Started, result.Finished = started.UnixNano(), time.Now().UnixNano()
	return result
}

func (w *Worker) execute(ctx context.Context, job *proto.Job) (result *proto.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			// The cause may hold a secret, so it goes to the job's owner and not to the log.
			w.log.Error("a job panicked", "node", job.Node, "stack", string(debug.Stack()))
			result = failed(proto.Crash, fmt.Sprintf("the worker panicked: %v", cause))
		}
	}()
	task, revisions, err := w.prepare(ctx, job)
	if err != nil {
		return returned(proto.Interrupted, err.Error())
	}
	var unanswered atomic.Pointer[error]
	task.Ask = func(ctx context.Context, question []byte) ([]byte, error) {
		asked := time.Now()
		answer, err := w.ask(ctx, job.Batch, &proto.Question{Body: question})
		switch {
		// A job that ran out of time while its dispatcher was suspended is not at fault.
		case err != nil && (ctx.Err() == nil || time.Since(asked) > queue.SuspendedAfter):
			unanswered.Store(&err)
		case err == nil && answer.Error != "":
			err = errors.New(answer.Error)
		}
		return answer.Body, err
	}
	output, err := w.config.Executor.Execute(ctx, task)
	for _, revision := range revisions {
		if fault := revision.Fault(); fault != nil {
			return returned(proto.Interrupted, fault.Error())
		}
	}
	switch fault := unanswered.Load(); {
	case fault != nil:
		return returned(proto.Interrupted, "a question got no answer: "+(*fault).Error())
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return w.timedOut()
	case err != nil:
		return returned(proto.Interrupted, err.Error())
	}
	return &proto.Result{Outcome: output.Outcome, Files: output.Files, Reroute: output.Reroute}
}

// prepare fetches what the job's message only names.
func (w *Worker) prepare(ctx context.Context, job *proto.Job) (*Task, []*packs.Revision, error) {
	if w.conn.Shelf != nil {
		parcel := w.conn.Shelf.Get(job.Batch, job.ID)
		if parcel == nil {
			return nil, nil, queue.ErrGone
		}
		return &Task{Job: attach(job, parcel.Job), Code: parcel.Code}, nil, nil
	}
	task := &Task{Job: job}
	if job.Detached {
		answer, err := w.ask(ctx, job.Batch, &proto.Question{Job: job.ID})
		var whole proto.Job
		if err == nil {
			err = proto.Unmarshal(answer.Body, &whole)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("cannot fetch the job: %w", err)
		}
		attach(job, &whole)
	}
	var revisions []*packs.Revision
	for _, id := range job.Snapshots {
		revision, err := w.library.Open(id)
		if err != nil {
			return nil, nil, err
		}
		revisions, task.Code = append(revisions, revision), append(task.Code, revision.Snapshot)
	}
	return task, revisions, nil
}

func attach(job, whole *proto.Job) *proto.Job {
	job.Spec, job.Input, job.Previous, job.Detached = whole.Spec, whole.Input, whole.Previous, false
	return job
}

func (w *Worker) ask(ctx context.Context, batch string, question *proto.Question) (answer proto.Answer, err error) {
	frame, err := proto.Marshal(question)
	if err == nil {
		frame, err = w.conn.Call(ctx, proto.QuestionSubject(batch), frame)
	}
	if err == nil {
		err = proto.Unmarshal(frame, &answer)
	}
	return answer, err
}

// A codeSource fetches packs through the worker's connection.
type codeSource struct {
	worker *Worker
	bucket atomic.Pointer[queue.Bucket]
}

// fetchTimeout is short, because a dispatcher can stand in for a bucket that does not answer.
const fetchTimeout = 3 * time.Second

func (s *codeSource) open() *queue.Bucket {
	if s.bucket.Load() == nil {
		s.bucket.CompareAndSwap(nil, s.worker.conn.Bucket())
	}
	return s.bucket.Load()
}

func (s *codeSource) Get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	return s.open().Get(ctx, key)
}

func (s *codeSource) Repair(ctx context.Context, snapshot, key string) ([]byte, error) {
	s.worker.log.Warn("asking the dispatcher for a pack that is lost or damaged", "pack", key)
	ctx, cancel := context.WithTimeout(ctx, 3*fetchTimeout)
	defer cancel()
	return s.open().Repair(ctx, snapshot, key)
}
