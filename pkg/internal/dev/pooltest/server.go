package pooltest

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
)

// Server starts an empty JetStream server on loopback, in this process, until the test ends.
func Server(t testing.TB, adjust ...func(*server.Options)) *server.Server {
	t.Helper()
	options := &server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true}
	for _, change := range adjust {
		change(options)
	}
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server does not start")
	}
	return s
}

// Worker serves a pool from this process, by default with Executor, until stop is called or the
// test ends. Stop drains it.
func Worker(t testing.TB, options queue.Options, config worker.Config) (stop func()) {
	if config.Executor == nil {
		config.Executor = Executor{}
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := worker.Serve(ctx, options, config); err != nil {
			t.Errorf("the worker failed: %v", err)
		}
	}()
	stop = func() {
		cancel()
		<-ended
	}
	t.Cleanup(stop)
	return stop
}

// Eventually waits for a condition, and fails the test if it does not come about.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
