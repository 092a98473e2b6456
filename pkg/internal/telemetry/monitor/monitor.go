// Package monitor serves a long-running program's probes and metrics.
package monitor

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// NewRegistry returns a registry with the metrics of Go and of the process.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// A Probe returns what is wrong, or "".
type Probe func() string

func (p Probe) ServeHTTP(response http.ResponseWriter, _ *http.Request) {
	if trouble := p(); trouble != "" {
		http.Error(response, trouble, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(response, "ok")
}

// Serve answers /metrics, /livez and /readyz until stop is called.
func Serve(address string, registry *prometheus.Registry, live, ready Probe, log *slog.Logger) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.Handle("GET /livez", live)
	routes.Handle("GET /readyz", ready)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("probes and metrics have stopped", "reason", err.Error())
		}
	}()
	log.Info("listening", "address", listener.Addr().String())
	return func() { server.Close() }, nil
}
