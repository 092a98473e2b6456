package queue_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"troupe/pkg/internal/pool/queue"
)

func TestPatienceIsNotSpentOnASuspension(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, tries, failure := time.Now(), 0, errors.New("no answer")
		err := queue.Retry(t.Context(), 30*time.Second, func(context.Context) error {
			tries++
			if tries == 2 {
				time.Sleep(time.Hour)
			}
			return failure
		})
		if awake := time.Since(started) - time.Hour; !errors.Is(err, failure) || awake < 29*time.Second || awake > 31*time.Second {
			t.Errorf("got %v after %v", err, awake)
		}
	})
}
