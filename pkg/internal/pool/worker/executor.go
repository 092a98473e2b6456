// Package worker takes jobs from the queue, hands each to an Executor, and returns the results.
package worker

import (
	"context"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// An Executor gives jobs their meaning. Its methods are called from many goroutines.
type Executor interface {
	// Execute does one job. A node that fails to compile is an Output; an error means a passing
	// fault, and the job is tried again. If the job is traced, ctx holds the worker's span.
	Execute(ctx context.Context, task *Task) (Output, error)
	// Features lists what jobs may need of this executor.
	Features() []string
	// Caches describes the executor's caches, for status and metrics.
	Caches() []proto.CacheStats
}

// A Task is a job with the means to do it.
type Task struct {
	*proto.Job
	// Code holds the snapshots that the job names, in its order. A worker hands out the same pointer
	// for as long as it trusts what was read through it, so state derived from a snapshot must be
	// keyed by the pointer, in a bounded cache.
	Code []*snapshot.Snapshot
	// Ask puts a question to the job's dispatcher. If the dispatcher cannot be reached, the job's
	// output is discarded and the job is tried again, whatever the executor makes of the error.
	Ask func(ctx context.Context, question []byte) ([]byte, error)
}

// Output is what a job produced.
type Output struct {
	Outcome []byte
	Files   []proto.File
	// Reroute asks for the job to be run in the fallback lane, with Outcome as its Previous.
	Reroute bool
}
