package dispatch

import (
	"context"
	"fmt"

	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

// Status is a pool at one moment.
type Status struct {
	// Workers are sorted by name.
	Workers []*proto.WorkerStatus `json:"workers"`
	Lanes   []LaneStatus          `json:"lanes"`
	// Packs and PackBytes measure the stored code.
	Packs     uint64 `json:"packs"`
	PackBytes uint64 `json:"pack_bytes"`
}

// LaneStatus is the state of one lane's queue.
type LaneStatus struct {
	Lane    proto.Lane `json:"lane"`
	Slots   int        `json:"slots"`
	Waiting int        `json:"waiting"`
	Running int        `json:"running"`
	Batches int        `json:"batches"`
}

// Inspect reports on the pool of a NATS server, and changes nothing there.
func Inspect(ctx context.Context, config Config) (*Status, error) {
	config = config.withDefaults()
	conn, err := config.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	ctx, cancel := conn.Guard(ctx)
	defer cancel(nil)
	roster, err := newRoster(conn)
	if err == nil {
		err = queue.Sleep(ctx, answerWithin)
	}
	if err != nil {
		return nil, err
	}
	status := &Status{Workers: roster.all()}
	err = queue.Retry(ctx, config.Wait, func(ctx context.Context) error {
		if err := status.readQueue(ctx, conn); !queue.Missing(err) {
			return err
		}
		// Nothing has used this server yet, so its queue is empty.
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the queue at %s: %w", conn.Address(), err)
	}
	return status, nil
}

func (s *Status) readQueue(ctx context.Context, conn *queue.Conn) (err error) {
	s.Lanes = make([]LaneStatus, len(proto.Lanes))
	for i, lane := range proto.Lanes {
		s.Lanes[i].Lane = lane
		for _, worker := range s.Workers {
			s.Lanes[i].Slots += worker.Slots[lane]
		}
	}
	for i, lane := range proto.Lanes {
		if s.Lanes[i].Waiting, s.Lanes[i].Running, err = conn.Depth(ctx, lane); err != nil {
			return err
		}
	}
	stored, err := conn.Stored(ctx, "*")
	if err != nil {
		return err
	}
	for _, batch := range stored {
		for i, lane := range proto.Lanes {
			if batch[lane] > 0 {
				s.Lanes[i].Batches++
			}
		}
	}
	s.Packs, s.PackBytes, err = conn.Bucket().Usage(ctx)
	return err
}
