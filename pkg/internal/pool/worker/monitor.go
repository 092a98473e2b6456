package worker

import (
	"fmt"

	"troupe/pkg/internal/telemetry/monitor"

	"github.com/prometheus/client_golang/prometheus/promauto"
)

// listen serves the probes and the metrics until stop is called.
func (w *Worker) listen(address string) (stop func(), err error) {
	registry := monitor.NewRegistry()
	w.metrics = newInstruments(promauto.With(registry), w)
	if stop, err = monitor.Serve(address, registry, w.whyNotLive, w.whyNotReady, w.log); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return stop, nil
}

// whyNotLive names only what a restart would cure, which a missing server is not.
func (w *Worker) whyNotLive() string {
	if w.stuck.Load() > 0 {
		return "a job has outrun its time and does not stop"
	}
	return ""
}

func (w *Worker) whyNotReady() string {
	switch {
	case w.draining.Load():
		return "draining"
	case !w.ready.Load():
		return "the queue is not available"
	case !w.conn.Connected():
		return "not connected"
	}
	return ""
}
