// Package embedded runs a whole pool inside this process. No other package links the NATS server.
package embedded

import (
	"fmt"
	"os"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
)

// Start starts a server and a worker. Closing the pool stops both.
func Start(config dispatch.Config, workerConfig worker.Config) (*dispatch.Pool, error) {
	server, err := newBroker()
	if err != nil {
		return nil, err
	}
	own, err := worker.Embed(server.conn, workerConfig)
	stop := func() {
		own.Stop()
		server.close()
	}
	if err != nil {
		stop()
		return nil, err
	}
	return dispatch.WithOwnWorker(config, server.conn, own.Status(), stop), nil
}

// A broker is a NATS server inside this process. It listens on no port.
type broker struct {
	nats  *server.Server
	store string
	conn  *queue.Conn
}

// newBroker starts a server that is ready for jobs.
func newBroker() (*broker, error) {
	// JetStream wants a folder even for streams in memory, and its default is shared by all.
	store, err := os.MkdirTemp("", "troupe-nats-")
	if err != nil {
		return nil, fmt.Errorf("the embedded NATS server needs a temporary folder: %w", err)
	}
	s := &broker{store: store}
	if err := s.start(); err != nil {
		s.close()
		return nil, fmt.Errorf("cannot start the embedded NATS server: %w", err)
	}
	return s, nil
}

func (s *broker) start() (err error) {
	s.nats, err = server.NewServer(&server.Options{
		ServerName: "embedded", DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: s.store, JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 20,
		// The process may be suspended, or starved by its own compiles.
		PingInterval: queue.EmbeddedAckWait, WriteDeadline: queue.EmbeddedAckWait, MaxPending: 1 << 30,
	})
	if err != nil {
		return err
	}
	log := &fatalLog{}
	s.nats.SetLogger(log, false, false)
	s.nats.Start()
	if fatal := log.first(); fatal != nil {
		return fatal
	}
	s.conn, err = queue.ConnectInProcess(s.nats)
	return err
}

// close stops the server and removes its folder.
func (s *broker) close() {
	if s.conn != nil {
		s.conn.Close()
	}
	if s.nats != nil {
		// With pulls still waiting, Shutdown would sleep for 50 ms to let their clients know.
		_ = s.nats.GlobalAccount().DisableJetStream()
		s.nats.Shutdown()
	}
	// The folder holds no job and no code.
	_ = os.RemoveAll(s.store)
}

// fatalLog keeps the server's reason for not starting, which it gives in no other way.
type fatalLog struct {
	mu  sync.Mutex
	err error
}

func (l *fatalLog) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = fmt.Errorf(format, args...)
	}
}

func (l *fatalLog) first() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Errorf(string, ...any)  {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}
