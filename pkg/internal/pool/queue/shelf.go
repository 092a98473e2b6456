package queue

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// EmbeddedAckWait is long because an embedded worker cannot die alone, so a job never has to be taken from it.
const EmbeddedAckWait = 24 * time.Hour

// ConnectInProcess sets a pool up on a server inside this process. The dispatcher and the worker share the connection.
func ConnectInProcess(server nats.InProcessConnProvider) (*Conn, error) {
	conn, err := dial(Options{}, Client{Role: Dispatcher, Notify: func(string) {}},
		nats.InProcessServer(server), nats.Timeout(time.Minute),
		nats.PingInterval(EmbeddedAckWait), nats.FlusherTimeout(EmbeddedAckWait))
	if err != nil {
		return nil, err
	}
	conn.Shelf = &Shelf{}
	if err := conn.Init(context.Background(), Limits{AckWait: EmbeddedAckWait, JobAge: 30 * EmbeddedAckWait}, time.Minute); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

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
