package worker

import (
	"log/slog"
	"sync"
	"time"

	"troupe/proto"
)

// Status is the worker's answer to a roll call.
func (w *Worker) Status() *proto.WorkerStatus {
	uptime := time.Since(w.started)
	return &proto.WorkerStatus{
		Name:          w.config.Name,
		Instance:      w.started.UnixNano(),
		Product:       w.config.Product,
		Protocol:      proto.Version,
		Features:      w.config.Executor.Features(),
		Slots:         w.config.Slots,
		Busy:          int(w.busy.Load()),
		Draining:      w.draining.Load(),
		Jobs:          w.answered.total(),
		Rate:          w.answered.rate(uptime),
		UptimeSeconds: int64(uptime.Seconds()),
		Caches:        w.caches(),
	}
}

func (w *Worker) caches() []proto.CacheStats {
	return append(w.library.Caches(), w.config.Executor.Caches()...)
}

// account counts and logs a result. An executor's messages may quote secrets, and stay out.
func (w *Worker) account(e errand, result *proto.Result) {
	took := time.Since(e.started)
	w.metrics.record(e.lane, result.Ending(), took)
	level := slog.LevelDebug
	if result.Returned == nil {
		w.answered.add(time.Since(w.started))
	}
	if result.Failure != nil || result.Returned != nil && result.Returned.Reason != proto.Unfit {
		level = slog.LevelWarn
	}
	if w.log.Enabled(w.life, level) {
		w.log.Log(w.life, level, "job ended", "ending", result.Ending(), "node", e.node, "lane", e.lane,
			"batch", e.batch, "job", e.id, "attempt", e.attempt, "seconds", took.Seconds())
	}
}

const meterSeconds = 10

// A meter counts events, in all and in each of the last seconds. Times are since the start.
type meter struct {
	mu      sync.Mutex
	count   uint64
	seconds [meterSeconds]struct{ second, count int64 }
}

func (m *meter) add(now time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	second := int64(now / time.Second)
	bucket := &m.seconds[second%meterSeconds]
	if bucket.second != second {
		bucket.second, bucket.count = second, 0
	}
	bucket.count++
	m.count++
}

func (m *meter) total() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.count
}

func (m *meter) rate(now time.Duration) float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := max(int64(now/time.Second)-meterSeconds+1, 0)
	var count int64
	for _, bucket := range m.seconds {
		if bucket.second >= first {
			count += bucket.count
		}
	}
	return float64(count) / max(now.Seconds()-float64(first), 1)
}
