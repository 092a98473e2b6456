package serve

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"troupe/pkg/internal/telemetry/monitor"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newMetrics(s *Server) *metrics {
	registry := monitor.NewRegistry()
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_serve_queue", Help: "Shares of the queue that are taken, of " + strconv.Itoa(allShares) + "."},
		func() float64 { return float64(s.admission.inHand()) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_serve_generations", Help: "Generations of code that are current or in use."},
		func() float64 { return float64(s.environments.alive.Load()) })
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "troupe_serve_requests_total", Help: "Requests, by their answers' status."}, []string{"route", "status"}),
		duration: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "troupe_serve_request_duration_seconds", Help: "Time from a request's header to the end of its answer.",
			Buckets: []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30, 120},
		}, []string{"route"}),
	}
}

func (m *metrics) answered(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.duration.WithLabelValues(route).Observe(took.Seconds())
}

// monitor serves the probes and the metrics. A lost pool or PuppetDB is every server's alike,
// so neither makes one unready: agents are better told to come back than left with no server.
func (s *Server) monitor(address string) (stop func(), err error) {
	live := func() string { return "" }
	ready := func() string {
		if s.draining.Load() {
			return "draining"
		}
		return ""
	}
	return monitor.Serve(address, s.metrics.registry, live, ready, s.config.Log)
}
