package queue

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// SuspendedAfter is longer than any request. A loop of requests that takes so long for
// one turn was suspended, by Ctrl-Z or with its machine, and has not been kept waiting.
const SuspendedAfter = 15 * time.Second

const firstPause, longestPause = 20 * time.Millisecond, time.Second

// Retry calls try until it succeeds, fails for good or has failed for the length of patience.
func Retry(ctx context.Context, patience time.Duration, try func(context.Context) error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: longestPause}
	_, err := retry(ctx, pauses, patience, func() (none struct{}, err error) {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if err = try(attempt); Lasting(err) {
			err = backoff.Permanent(err)
		}
		return none, err
	})
	return err
}

// retry fails with try's last error, or with the cause of ctx's end. A negative patience never ends.
func retry[T any](ctx context.Context, pauses backoff.BackOff, patience time.Duration, try backoff.Operation[T], options ...backoff.RetryOption) (T, error) {
	if patience >= 0 {
		pauses = &patient{BackOff: pauses, left: patience, last: time.Now()}
	}
	result, err := backoff.Retry(ctx, try, append(options, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))...)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	}
	return result, backoff.AsRetryError(err).LastErr
}

// patient stops when its time is spent. Unlike the library's own limit, it does not count a suspension.
type patient struct {
	backoff.BackOff
	left time.Duration
	last time.Time
}

func (p *patient) NextBackOff() time.Duration {
	turn := time.Since(p.last)
	if turn > SuspendedAfter {
		turn = longestPause
	}
	if p.left, p.last = p.left-turn, time.Now(); p.left <= 0 {
		return backoff.Stop
	}
	return p.BackOff.NextBackOff()
}

// Backoff is Retry's pause after some failures, for a loop that does more than try again.
func Backoff(failures int) time.Duration { return min(firstPause<<min(failures, 6), longestPause) }

// Sleep waits for a while, or returns the cause of ctx's end.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
