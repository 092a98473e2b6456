package queue

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// An embedded worker cannot die alone, so a job never has to be taken from it.
const embeddedAckWait = 24 * time.Hour

// A Server is a NATS server inside this process. It listens on no port.
type Server struct {
	nats  *server.Server
	store string
	// Conn is shared by the dispatcher and the worker.
	Conn *Conn
}

// Embed starts a server that is ready for jobs.
func Embed() (*Server, error) {
	// JetStream wants a folder even for streams in memory, and its default is shared by all.
	store, err := os.MkdirTemp("", "troupe-nats-")
	if err != nil {
		return nil, fmt.Errorf("the embedded NATS server needs a temporary folder: %w", err)
	}
	s := &Server{store: store}
	if err := s.start(); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot start the embedded NATS server: %w", err)
	}
	return s, nil
}

func (s *Server) start() (err error) {
	s.nats, err = server.NewServer(&server.Options{
		ServerName: "embedded", DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: s.store, JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 20,
		// The process may be suspended, or starved by its own compiles.
		PingInterval: embeddedAckWait, WriteDeadline: embeddedAckWait, MaxPending: 1 << 30,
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
	s.Conn, err = dial("", "the embedded server", Client{Role: Dispatcher, Notify: func(string) {}},
		nats.InProcessServer(s.nats), nats.Timeout(time.Minute),
		nats.PingInterval(embeddedAckWait), nats.FlusherTimeout(embeddedAckWait))
	if err != nil {
		return err
	}
	s.Conn.Shelf = &Shelf{}
	return s.Conn.Init(context.Background(), Limits{AckWait: embeddedAckWait, JobAge: 30 * embeddedAckWait}, time.Minute)
}

// Close stops the server and removes its folder.
func (s *Server) Close() {
	if s.Conn != nil {
		s.Conn.Close()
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

// A Shelf passes the bulk of jobs and results by reference between a dispatcher and the worker in
// its process. The messages themselves take the same way as in a cluster.
type Shelf struct{ parcels sync.Map }

// A Parcel is what lies on the shelf for one job.
type Parcel struct {
	Job  *proto.Job
	Code []*snapshot.Snapshot

	mu    sync.Mutex
	files []proto.File
}

type parcelKey struct {
	batch string
	id    uint64
}

// Put shelves a job, in place of any earlier attempt.
func (s *Shelf) Put(parcel *Parcel) {
	s.parcels.Store(parcelKey{parcel.Job.Batch, parcel.Job.ID}, parcel)
}

// Get returns a job's parcel, or nil if the job has ended.
func (s *Shelf) Get(batch string, id uint64) *Parcel {
	found, _ := s.parcels.Load(parcelKey{batch, id})
	parcel, _ := found.(*Parcel)
	return parcel
}

// Remove forgets a job.
func (s *Shelf) Remove(batch string, id uint64) { s.parcels.Delete(parcelKey{batch, id}) }

// SetFiles leaves a result's files for the dispatcher.
func (p *Parcel) SetFiles(files []proto.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files = files
}

// Files returns what the worker left.
func (p *Parcel) Files() []proto.File {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.files
}
