package dispatch

import (
	"context"
	"sync"
)

// A window bounds how many of a batch's jobs are somewhere at once. Keeping few in the queue is
// what lets a small batch pass a large one, and lets a batch be larger than memory.
type window struct {
	ctx        context.Context
	mu         sync.Mutex
	room       sync.Cond
	used, size int
}

func newWindow(ctx context.Context, size int) *window {
	w := &window{ctx: ctx, size: size}
	w.room.L = &w.mu
	context.AfterFunc(ctx, func() { w.resize(0) })
	return w
}

// enter waits for room, and returns false if the context ends first.
func (w *window) enter() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.used >= w.size && w.ctx.Err() == nil {
		w.room.Wait()
	}
	w.used++
	return w.ctx.Err() == nil
}

func (w *window) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.used--
	w.room.Signal()
}

func (w *window) resize(size int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if size != w.size {
		w.size = size
		w.room.Broadcast()
	}
}
