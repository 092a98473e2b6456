// Package awake has a timeout that does not count the time for which the process
// is suspended, so that Ctrl-Z or a paused machine fails no node.
package awake

import (
	"context"
	"errors"
	"sync"
	"time"
)

// step is the most that one suspension takes from a timeout.
const step = time.Second

// WithTimeout is like context.WithTimeout. The context has no deadline of its own, and one
// that is derived from it with its own cancel has DeadlineExceeded only as its cause.
func WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	t := newTimeout(parent, limit)
	t.wait()
	return t, t.stop
}

// WithLaterTimeout is WithTimeout, but the time counts only from the one call of start.
func WithLaterTimeout(parent context.Context, limit time.Duration) (_ context.Context, start func(), _ context.CancelFunc) {
	t := newTimeout(parent, limit)
	return t, t.wait, t.stop
}

func newTimeout(parent context.Context, limit time.Duration) *timeout {
	inner, cancel := context.WithCancelCause(parent)
	return &timeout{Context: inner, cancel: cancel, left: limit}
}

type timeout struct {
	context.Context
	cancel context.CancelCauseFunc

	mu    sync.Mutex
	left  time.Duration
	timer *time.Timer
}

// wait spends the next step, or ends the context if none is left.
func (t *timeout) wait() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left <= 0 {
		t.cancel(context.DeadlineExceeded)
	} else if t.Context.Err() == nil {
		t.timer, t.left = time.AfterFunc(min(t.left, step), t.wait), t.left-step
	}
}

func (t *timeout) stop() {
	t.cancel(nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
	}
}

func (t *timeout) Err() error {
	err := t.Context.Err()
	if err != nil && errors.Is(context.Cause(t.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}
