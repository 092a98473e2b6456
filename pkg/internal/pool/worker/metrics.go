package worker

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"troupe/proto"
)

// instruments is nil when nobody listens.
type instruments struct {
	jobs     *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newInstruments(add promauto.Factory, w *Worker) *instruments {
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_worker_busy", Help: "Jobs that are running."}, func() float64 { return float64(w.busy.Load()) })
	slots := add.NewGaugeVec(prometheus.GaugeOpts{Name: "troupe_worker_slots", Help: "Jobs that the worker can run at once."}, []string{"lane"})
	for lane, count := range w.config.Slots {
		slots.WithLabelValues(string(lane)).Set(float64(count))
	}
	for i, cache := range w.caches() {
		labels := prometheus.Labels{"cache": cache.Name}
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_cache_size_bytes", Help: "What a cache holds.", ConstLabels: labels},
			func() float64 { return float64(w.caches()[i].Bytes) })
		add.NewCounterFunc(prometheus.CounterOpts{Name: "troupe_cache_hits_total", Help: "Reads that a cache answered.", ConstLabels: labels},
			func() float64 { return float64(w.caches()[i].Hits) })
		add.NewCounterFunc(prometheus.CounterOpts{Name: "troupe_cache_misses_total", Help: "Reads that a cache could not answer.", ConstLabels: labels},
			func() float64 { return float64(w.caches()[i].Misses) })
	}
	return &instruments{
		jobs: add.NewCounterVec(prometheus.CounterOpts{Name: "troupe_worker_jobs_total", Help: "Jobs taken, by how they ended."}, []string{"lane", "ending"}),
		duration: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "troupe_worker_job_duration_seconds", Help: "Time from taking a job to having its result.",
			Buckets: []float64{.002, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30, 120},
		}, []string{"lane"}),
	}
}

func (m *instruments) record(lane proto.Lane, ending string, took time.Duration) {
	if m != nil {
		m.jobs.WithLabelValues(string(lane), ending).Inc()
		m.duration.WithLabelValues(string(lane)).Observe(took.Seconds())
	}
}
