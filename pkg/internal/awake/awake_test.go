package awake

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestATimeoutEndsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, limit := range []time.Duration{0, time.Millisecond, step, 2500 * time.Millisecond} {
			started := time.Now()
			ctx, cancel := WithTimeout(t.Context(), limit)
			<-ctx.Done()
			cancel()
			if time.Since(started) != limit || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				t.Errorf("%v: got %v after %v", limit, ctx.Err(), time.Since(started))
			}
		}
		ctx, cancel := WithTimeout(t.Context(), time.Hour)
		cancel()
		if !errors.Is(ctx.Err(), context.Canceled) {
			t.Errorf("got %v", ctx.Err())
		}
	})
}
