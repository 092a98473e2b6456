// Package dispatch feeds batches of jobs to a pool of workers, and sees to it that every job ends
// with exactly one result.
package dispatch

import (
	"context"
	"iter"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// A Batch is one round of jobs.
type Batch struct {
	// Name names the spans of the batch and its nodes, and Attributes go on them all.
	Name       string
	Attributes []attribute.KeyValue
	// Nested puts the nodes' spans in the batch's own trace, which suits a batch of one.
	Nested bool
	// Spec is sent with every job.
	Spec []byte
	// Features are what a worker must have to run the jobs.
	Features []string
	// Lane is where the jobs start. The default is proto.Native.
	Lane proto.Lane
	// Jobs is read as the pool has room, from one goroutine. An error ends the run.
	Jobs iter.Seq2[*Job, error]
	// Handle is called exactly once for each job, from several goroutines. An error ends the run.
	// The result has either a Failure or an Outcome; Reroute is still set if no worker served the
	// fallback lane. Run does not return while a call is in progress.
	Handle func(*Job, *proto.Result) error
	// Answer replies to a running task's question, from several goroutines. The task gets an error
	// as text. The same question may come twice.
	Answer func(ctx context.Context, question []byte) ([]byte, error)
}

// A Job is one node's share of a batch.
type Job struct {
	Node string
	// Code is what the job reads. A snapshot is sent to a remote pool when a job first names it.
	Code  []*snapshot.Snapshot
	Input []byte

	span trace.Span
}

// Span returns the span of the node, for Handle to describe the outcome on. It is never nil.
func (j *Job) Span() trace.Span {
	if j.span == nil {
		return trace.SpanFromContext(context.Background())
	}
	return j.span
}
