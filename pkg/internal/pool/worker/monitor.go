package worker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"troupe/proto"
)

// listen serves the probes and the metrics until stop is called.
func (w *Worker) listen(address string) (stop func(), err error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	meter := sdkmetric.NewMeterProvider(sdkmetric.WithReader(exporter), sdkmetric.WithResource(w.resource)).Meter("troupe")
	if w.metrics, err = newMetrics(meter, w); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.Handle("GET /livez", probe(w.whyNotLive))
	routes.Handle("GET /readyz", probe(w.whyNotReady))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			w.log.Error("probes and metrics have stopped", "reason", err.Error())
		}
	}()
	w.log.Info("listening", "address", listener.Addr().String())
	return func() { server.Close() }, nil
}

// A probe returns "" if all is well.
type probe func() string

func (p probe) ServeHTTP(response http.ResponseWriter, _ *http.Request) {
	if trouble := p(); trouble != "" {
		http.Error(response, trouble, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(response, "ok")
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

// metrics is nil when nobody listens.
type metrics struct {
	jobs     metric.Int64Counter
	duration metric.Float64Histogram
}

func newMetrics(meter metric.Meter, w *Worker) (*metrics, error) {
	var failures []error
	gauge := func(name, unit, description string) metric.Int64Observable {
		instrument, err := meter.Int64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
		failures = append(failures, err)
		return instrument
	}
	counter := func(name, description string) metric.Int64Observable {
		instrument, err := meter.Int64ObservableCounter(name, metric.WithDescription(description))
		failures = append(failures, err)
		return instrument
	}
	slots := gauge("troupe.worker.slots", "{job}", "Jobs that the worker can run at once.")
	busy := gauge("troupe.worker.busy", "{job}", "Jobs that are running.")
	size := gauge("troupe.cache.size", "By", "What a cache holds.")
	hits := counter("troupe.cache.hits", "Reads that a cache answered.")
	misses := counter("troupe.cache.misses", "Reads that a cache could not answer.")
	_, err := meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		observer.ObserveInt64(busy, w.busy.Load())
		for lane, count := range w.config.Slots {
			observer.ObserveInt64(slots, int64(count), metric.WithAttributes(attribute.String("lane", string(lane))))
		}
		for _, cache := range w.caches() {
			name := metric.WithAttributes(attribute.String("cache", cache.Name))
			observer.ObserveInt64(size, cache.Bytes, name)
			observer.ObserveInt64(hits, int64(cache.Hits), name)
			observer.ObserveInt64(misses, int64(cache.Misses), name)
		}
		return nil
	}, slots, busy, size, hits, misses)
	jobs, jobsErr := meter.Int64Counter("troupe.worker.jobs", metric.WithDescription("Jobs taken, by how they ended."))
	duration, durationErr := meter.Float64Histogram("troupe.worker.job.duration", metric.WithUnit("s"),
		metric.WithDescription("Time from taking a job to having its result."),
		metric.WithExplicitBucketBoundaries(.002, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30, 120))
	return &metrics{jobs, duration}, errors.Join(append(failures, err, jobsErr, durationErr)...)
}

func (m *metrics) record(lane proto.Lane, ending string, took time.Duration) {
	if m == nil {
		return
	}
	inLane := attribute.String("lane", string(lane))
	m.jobs.Add(context.Background(), 1, metric.WithAttributes(inLane, attribute.String("ending", ending)))
	m.duration.Record(context.Background(), took.Seconds(), metric.WithAttributes(inLane))
}
