package worker

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// listen serves the probes and the metrics until stop is called.
func (w *Worker) listen(address string) (stop func(), err error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	w.metrics = newInstruments(promauto.With(registry), w)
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
