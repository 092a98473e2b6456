package worker

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

// isolatedVariable makes Serve run one job from its standard input and write the result to its
// standard output. Its value is the count of the job's deliveries.
const isolatedVariable = "TROUPE_ISOLATED_JOB"

// begun is the child's first byte of output. Until then, a failure is not the job's doing.
const begun = '>'

// runIsolated does a job in a child process, where a crash costs no other job anything.
func (w *Worker) runIsolated(job *proto.Job, deliveries int) *proto.Result {
	w.log.Info("running a job apart, as it was begun before", "node", job.Node, "deliveries", deliveries)
	ctx, cancel := context.WithTimeout(w.life, w.config.JobTimeout+w.grace()/2)
	defer cancel()
	var output bytes.Buffer
	var diagnostics head
	child := exec.CommandContext(ctx, w.config.Isolate[0], w.config.Isolate[1:]...)
	child.Env = append(os.Environ(), isolatedVariable+"="+strconv.Itoa(deliveries))
	child.Stdout, child.Stderr, child.WaitDelay = &output, &diagnostics, time.Second
	err := feed(child, job)
	frame, began := bytes.CutPrefix(output.Bytes(), []byte{begun})
	var result proto.Result
	switch {
	case began && proto.Unmarshal(frame, &result) == nil:
		return &result
	case !began:
		return returned(proto.Interrupted, fmt.Sprintf("cannot start a process for the job: %v", err))
	case ctx.Err() != nil:
		return w.timedOut()
	}
	return failed(proto.Crash, "this job crashes the process that runs it: "+crashReason(diagnostics.String(), err))
}

// feed runs the child on a job. The child's input stays open, so that it can tell when we die.
func feed(child *exec.Cmd, job *proto.Job) error {
	frame, err := proto.Marshal(job)
	if err != nil {
		return err
	}
	input, err := child.StdinPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	// If the child does not read, Wait says why.
	_, _ = input.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
	return child.Wait()
}

func crashReason(diagnostics string, exit error) string {
	for line := range strings.Lines(diagnostics) {
		if strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ") {
			return strings.TrimSpace(line)
		}
	}
	if exit == nil {
		return "it ended without a result"
	}
	return exit.Error()
}

// head keeps the start of what is written to it.
type head struct{ strings.Builder }

func (h *head) Write(data []byte) (int, error) {
	h.Builder.Write(data[:min(len(data), max(16<<10-h.Len(), 0))])
	return len(data), nil
}

// serveIsolated is the child's side of runIsolated.
func (w *Worker) serveIsolated(server queue.Options) error {
	// A signal to the whole group means "finish and stop", and there is only this job to finish.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	var size uint32
	if err := binary.Read(os.Stdin, binary.BigEndian, &size); err != nil || size > proto.MaxMessage {
		return errors.New(isolatedVariable + " is set, and there is no job on the standard input")
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, frame); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var job proto.Job
	err := proto.Unmarshal(frame, &job)
	if err != nil {
		return err
	}
	if w.conn, err = queue.Connect(w.life, server, w.client(5*time.Second)); err != nil {
		return err
	}
	defer w.conn.Close()
	if _, err := os.Stdout.Write([]byte{begun}); err != nil {
		return err
	}
	deliveries, _ := strconv.Atoi(os.Getenv(isolatedVariable))
	if frame, err = proto.Marshal(w.run(&job, deliveries)); err != nil {
		return err
	}
	_, err = os.Stdout.Write(frame)
	return err
}
