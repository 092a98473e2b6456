package proto

// A Job asks a worker to do one node's work. The pool gives no meaning to Spec, Input and Previous.
type Job struct {
	Batch string `msgpack:"batch"`
	// ID counts the batch's jobs from 1.
	ID uint64 `msgpack:"id"`
	// Attempt counts the dispatcher's publications of this job from 1.
	Attempt int    `msgpack:"attempt"`
	Node    string `msgpack:"node"`
	Lane    Lane   `msgpack:"lane"`
	// Features are what a worker must have to run the job.
	Features []string `msgpack:"features,omitempty"`
	// Snapshots name the code, each by the digest of its manifest.
	Snapshots []string `msgpack:"snapshots,omitempty"`
	// Traceparent is the W3C trace context of the node's span. Without it no span is recorded.
	Traceparent string `msgpack:"traceparent,omitempty"`
	// Spec is the same in every job of a batch.
	Spec []byte `msgpack:"spec,omitempty"`
	// Input belongs to the node.
	Input []byte `msgpack:"input,omitempty"`
	// Previous is the outcome of the run that rerouted the job to this lane.
	Previous []byte `msgpack:"previous,omitempty"`
	// Detached says that Spec, Input and Previous did not fit in a message, and that the worker
	// must fetch the whole job from the dispatcher.
	Detached bool `msgpack:"detached,omitempty"`
}

// A Result is a worker's answer to one attempt at a job.
type Result struct {
	ID      uint64 `msgpack:"id"`
	Attempt int    `msgpack:"attempt"`
	// Deliveries counts how often the server handed this attempt to a worker.
	Deliveries int    `msgpack:"deliveries"`
	Worker     string `msgpack:"worker"`
	// Returned says that the job was not run to its end, and should be published again.
	Returned *Return `msgpack:"returned,omitempty"`
	// Failure says that the job cannot be run: there is no outcome.
	Failure *Failure `msgpack:"failure,omitempty"`
	// Reroute asks for the job to be run again in the fallback lane. Outcome and Files stand only
	// if no worker serves that lane.
	Reroute bool   `msgpack:"reroute,omitempty"`
	Outcome []byte `msgpack:"outcome,omitempty"`
	Files   []File `msgpack:"files,omitempty"`
	// Spans is an OTLP TracesData message, in protobuf.
	Spans []byte `msgpack:"spans,omitempty"`
	// DroppedSpans counts the spans that were beyond a job's limit.
	DroppedSpans int `msgpack:"dropped_spans,omitempty"`
	// Started and Finished are the worker's clock in Unix nanoseconds, set if the job is traced.
	Started  int64 `msgpack:"started,omitempty"`
	Finished int64 `msgpack:"finished,omitempty"`
}

// A File is a named piece of a job's output, in its final bytes.
type File struct {
	Name string `msgpack:"name"`
	Data []byte `msgpack:"data"`
}

// A Return says why a worker handed a job back.
type Return struct {
	Reason  ReturnReason `msgpack:"reason"`
	Message string       `msgpack:"message"`
}

// A ReturnReason classifies a Return.
type ReturnReason string

const (
	// Unfit means that the worker lacks a feature, or speaks another version of the protocol.
	Unfit ReturnReason = "unfit"
	// Unreadable means that the job's message was damaged.
	Unreadable ReturnReason = "unreadable"
	// Interrupted means a fault that may pass, such as code that could not be fetched.
	Interrupted ReturnReason = "interrupted"
)

// A Failure is the end of a job that gave no outcome.
type Failure struct {
	Kind    FailureKind `msgpack:"kind"`
	Message string      `msgpack:"message"`
}

// A FailureKind classifies a Failure.
type FailureKind string

const (
	// Crash means that the job panicked, or killed the process that ran it.
	Crash FailureKind = "crash"
	// Timeout means that the job outran the worker's time limit.
	Timeout FailureKind = "timeout"
	// Abandoned means that the job was started too often without ever ending.
	Abandoned FailureKind = "abandoned"
	// Oversized means that the result is larger than any message may be.
	Oversized FailureKind = "oversized"
)

// Ending names in one word how the attempt ended, for logs, metrics and spans.
func (r *Result) Ending() string {
	switch {
	case r.Returned != nil:
		return string(r.Returned.Reason)
	case r.Failure != nil:
		return string(r.Failure.Kind)
	case r.Reroute:
		return "rerouted"
	}
	return "done"
}
