package budget

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"troupe/pkg/internal/diag"
)

const testLimit = 16 << 20

// guarded returns how the last run of some work failed, and how many runs there were.
func guarded(t *testing.T, work func(b *Budget, run int)) (failure *diag.Error, runs int) {
	err := Guard(t.Context(), func(ctx context.Context) {
		runs++
		failure = diag.Catch(func() { work(New(ctx), runs) })
	})
	if err != nil {
		t.Error(err)
	}
	return failure, runs
}

func limitForTest(t *testing.T) {
	measureNow()
	LimitMemory(testLimit)
	t.Cleanup(func() { LimitMemory(0) })
}

// hold allocates in pieces that no budget hears of, and keeps them until the heap has been looked at.
func hold(b *Budget, bytes int) {
	var kept [][]byte
	for range bytes / 1024 {
		kept = append(kept, make([]byte, 1024))
	}
	awaitLook(b)
	runtime.KeepAlive(kept)
}

func awaitLook(b *Budget) {
	for !b.watch.due.Load() {
		time.Sleep(time.Millisecond)
	}
	b.Tick()
}

func TestOnlyLiveMemoryCounts(t *testing.T) {
	limitForTest(t)
	failure, runs := guarded(t, func(b *Budget, _ int) {
		for range 6 {
			hold(b, testLimit/2)
		}
	})
	if failure != nil || runs != 1 {
		t.Errorf("garbage gave %v after %d runs", failure, runs)
	}
	failure, _ = guarded(t, func(b *Budget, _ int) { hold(b, 2*testLimit) })
	if failure == nil || failure.Kind != diag.Limit || failure.Code != diag.OutOfMemory {
		t.Errorf("twice the limit gave %v", failure)
	}
}

func TestAWorkDoesNotFailForItsNeighbour(t *testing.T) {
	limitForTest(t)
	began, filled, seen := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var guilty sync.WaitGroup
	guilty.Go(func() {
		<-began
		failure, _ := guarded(t, func(b *Budget, run int) {
			kept := make([]byte, 2*testLimit)
			if run == 1 {
				close(filled)
				<-seen
			}
			awaitLook(b)
			runtime.KeepAlive(kept)
		})
		if failure == nil {
			t.Error("the guilty work passed")
		}
	})
	failure, runs := guarded(t, func(b *Budget, run int) {
		if run == 1 {
			close(began)
			<-filled
			defer close(seen)
		}
		hold(b, testLimit/2)
	})
	guilty.Wait()
	if failure != nil || runs != 2 {
		t.Errorf("the innocent work gave %v after %d runs", failure, runs)
	}
}

// In a diff, one side may mend what the other has wrong.
func TestACompileDoesNotFailForTheOneBefore(t *testing.T) {
	limitForTest(t)
	var first *diag.Error
	second, _ := guarded(t, func(b *Budget, _ int) {
		first = diag.Catch(func() { hold(b, 2*testLimit) })
		hold(New(b.Context()), 1024)
	})
	if first == nil || second != nil {
		t.Errorf("the first gave %v, and the second %v", first, second)
	}
}
