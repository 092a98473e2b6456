package budget

// Only the garbage collector knows what is live, and only for the whole process. So a work is suspect when the
// live heap has grown by the limit since it began. It is then stopped and done again with no other
// beside it, and only what it holds there can fail it.
//
// An ordinary work pays for one reading of the heap's figures, and for another each lookInterval.

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"troupe/pkg/internal/diag"
)

const (
	// lookInterval is too short for a work to touch more than a small part of the limit.
	lookInterval = 25 * time.Millisecond
	// largeText is where a parser's memory begins to count beside the limit.
	largeText = 1 << 20
	allSeats  = math.MaxInt32
)

var (
	seats       = semaphore.NewWeighted(allSeats) // a work takes one, or all to be alone
	memoryLimit atomic.Int64                      // 0 means MaxMemory
	parsing     sync.Mutex

	// measuring stops each work at its next look, since a collection takes all that is made meanwhile for live.
	measuring sync.Mutex
	measured  heap // after the latest collection that was forced
)

// LimitMemory sets what one work may hold, for the whole process. 0 restores MaxMemory.
func LimitMemory(bytes int64) { memoryLimit.Store(bytes) }

func allowedMemory() int64 { return cmp.Or(memoryLimit.Load(), MaxMemory) }

// heap is the garbage collector's figures, in bytes.
type heap struct {
	live      int64 // at the latest collection
	occupied  int64 // now, with the garbage
	allocated int64 // ever
}

func readHeap() heap {
	figures := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(figures)
	return heap{int64(figures[0].Value.Uint64()), int64(figures[1].Value.Uint64()), int64(figures[2].Value.Uint64())}
}

// measure needs the lock measuring.
func measure() {
	runtime.GC()
	measured = readHeap()
}

func measureNow() {
	measuring.Lock()
	defer measuring.Unlock()
	measure()
}

// watch follows the memory of one work, for all of its budgets.
type watch struct {
	alone bool
	pause func()      // see Pausing; or nil
	due   atomic.Bool // the next Tick is to look at the heap
	ended atomic.Bool

	delayed atomic.Bool // it has waited for another's memory
	stopped atomic.Bool // it has failed for what may be another's fault

	start heap // under measuring; live is the least that it has seen
}

type (
	watchKey struct{}
	pauseKey struct{}
)

// Pausing returns a context under which a guarded work calls pause at each look at the heap.
func Pausing(ctx context.Context, pause func()) context.Context {
	return context.WithValue(ctx, pauseKey{}, pause)
}

// unwatched serves the budgets that are made outside of any Guard. It is never due.
var unwatched watch

func watchOf(ctx context.Context) *watch {
	if w, found := ctx.Value(watchKey{}).(*watch); found {
		return w
	}
	return &unwatched
}

// Guard does work, and bounds its live memory: past the limit, the budgets that were made from its
// context unwind. It may do work a second time, and only the results of the last time count.
// The error is that of ctx, if it ends while the work waits for its turn.
func Guard(ctx context.Context, work func(ctx context.Context)) error {
	if watchOf(ctx) != &unwatched {
		work(ctx)
		return nil
	}
	inCompany := &watch{}
	if err := inCompany.run(ctx, 1, work); err != nil || !inCompany.stopped.Load() {
		return err
	}
	return (&watch{alone: true}).run(ctx, allSeats, work)
}

func (w *watch) run(ctx context.Context, needed int64, work func(ctx context.Context)) error {
	if !seats.TryAcquire(needed) {
		if err := seats.Acquire(ctx, needed); err != nil {
			return err
		}
	}
	defer seats.Release(needed)
	if w.alone {
		measureNow()
	}
	w.pause, _ = ctx.Value(pauseKey{}).(func())
	w.start = readHeap()
	began, first := time.Now(), w.start.live
	reminder := time.AfterFunc(lookInterval, w.remind)
	defer func() {
		w.ended.Store(true)
		reminder.Stop()
		// The next work would start from a figure that includes what this one held.
		if time.Since(began) > lookInterval && readHeap().live-first > allowedMemory()/4 {
			measureNow()
		}
	}()
	work(context.WithValue(ctx, watchKey{}, w))
	return nil
}

func (w *watch) remind() {
	if !w.ended.Load() {
		w.due.Store(true)
		time.AfterFunc(lookInterval, w.remind)
	}
}

// lock notes whether the work had to wait.
func (w *watch) lock(mutex *sync.Mutex) {
	asked := time.Now()
	mutex.Lock()
	if time.Since(asked) > lookInterval {
		w.delayed.Store(true)
	}
}

// look unwinds if the live heap has grown by more than the limit.
func (w *watch) look() {
	if w.pause != nil {
		w.pause()
	}
	if w.stopped.Load() || w.isOver() {
		if !w.alone {
			w.stopped.Store(true)
			w.due.Store(true) // its further compiles end at once
		}
		panic(diag.Errorf(diag.Limit, "the compile holds more than %d MiB of memory", allowedMemory()>>20).Coded(diag.OutOfMemory, ""))
	}
}

func (w *watch) isOver() bool {
	w.lock(&measuring)
	defer measuring.Unlock()
	w.due.Store(false)
	now, limit := readHeap(), allowedMemory()
	w.start.live = min(w.start.live, now.live)
	if now.allocated-w.start.allocated <= limit || now.occupied-w.start.live <= limit {
		return false
	}
	// A work that stays just below the limit does not collect at every look. But none fails by an old figure.
	if now.allocated-measured.allocated > limit/8 || w.alone && measured.live-w.start.live > limit {
		measure()
	}
	return measured.live-w.start.live > limit
}

// timedOut gives a work that has lost time to others another try.
func (w *watch) timedOut() {
	if w.delayed.Load() && !w.alone {
		w.stopped.Store(true)
	}
}

// Parsing runs a parser, which no budget interrupts, on a text of size bytes. MaxParts bounds
// the memory of one, and large texts take turns. The budget may be nil.
func (b *Budget) Parsing(size int, parse func()) {
	if b != nil && b.watch != &unwatched && size >= largeText {
		b.watch.lock(&parsing)
		defer parsing.Unlock()
		b.CheckDeadline()
	}
	parse()
}
