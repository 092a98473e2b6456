package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"troupe/proto"
)

// Publish stores an attempt at a job, whose frame is given, in the stream.
func (c *Conn) Publish(ctx context.Context, job *proto.Job, frame []byte) error {
	message := &nats.Msg{
		Subject: proto.JobSubject(job.Lane, job.Batch),
		Header:  nats.Header{jetstream.MsgIDHeader: {proto.MessageID(job.Batch, job.ID, job.Attempt)}},
		Data:    frame,
	}
	if c.Shelf != nil {
		// Nothing is lost inside a process, so the receipt would only cost time.
		return c.nc.PublishMsg(message)
	}
	_, err := c.js.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0))
	if hasCode(err, codeBeingStored) {
		// An earlier try is on its way. If it never arrives, it is a lost job like any other.
		return nil
	}
	return explain(err)
}

// Stored counts, by batch and lane, the jobs that wait or run. The batch may be "*".
func (c *Conn) Stored(ctx context.Context, batch string) (map[string]map[proto.Lane]uint64, error) {
	stream, err := c.js.Stream(ctx, proto.JobStream)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(proto.JobSubject("*", batch)))
	if err != nil {
		return nil, err
	}
	stored := map[string]map[proto.Lane]uint64{}
	for subject, count := range info.State.Subjects {
		tokens := strings.Split(subject, ".")
		lane, batch := proto.Lane(tokens[len(tokens)-2]), tokens[len(tokens)-1]
		if stored[batch] == nil {
			stored[batch] = map[proto.Lane]uint64{}
		}
		stored[batch][lane] = count
	}
	return stored, nil
}

// Depth counts a lane's jobs that wait for a worker, and those that a worker has.
func (c *Conn) Depth(ctx context.Context, lane proto.Lane) (waiting, running int, err error) {
	consumer, err := c.js.Consumer(ctx, proto.JobStream, string(lane))
	if err != nil {
		return 0, 0, c.setupError("consumer "+string(lane), err)
	}
	info := consumer.CachedInfo()
	return int(info.NumPending), info.NumAckPending, nil
}

// Missing reports whether err says that the pool's stream, consumers or bucket do not exist.
func Missing(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) ||
		errors.Is(err, jetstream.ErrBucketNotFound)
}

// Purge removes a batch's jobs.
func (c *Conn) Purge(ctx context.Context, batch string) error {
	stream, err := c.js.Stream(ctx, proto.JobStream)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(proto.JobSubject("*", batch)))
}

// A Puller takes a lane's jobs one at a time, so that none waits in a busy worker. Unlike the
// client's own Next it keeps its subscription, which a cluster would otherwise have to spread to
// every server for every job.
type Puller struct {
	conn    *Conn
	subject string
	inbox   *nats.Subscription
}

const (
	pullWait = time.Second
	// pullQueueLength is ample for pulls of one job each. The default would take half a megabyte a slot.
	pullQueueLength = 256
)

var pullRequest = fmt.Appendf(nil, `{"batch":1,"expires":%d}`, pullWait)

// NewPuller returns a puller for one goroutine.
func (c *Conn) NewPuller(lane proto.Lane) (*Puller, error) {
	inbox, err := c.nc.SubscribeSync(c.nc.NewInbox())
	return &Puller{c, c.api + "CONSUMER.MSG.NEXT." + proto.JobStream + "." + string(lane), inbox}, err
}

// Next returns a job, or nil if none came within a moment.
func (p *Puller) Next() (*Delivery, error) {
	// The answer to a pull that was given up may have come since.
	if late, _, _ := p.inbox.Pending(); late == 0 {
		if err := p.conn.nc.PublishRequest(p.subject, p.inbox.Subject, pullRequest); err != nil {
			return nil, err
		}
	}
	message, err := p.inbox.NextMsg(2 * pullWait)
	if err != nil {
		return nil, err
	}
	switch status := message.Header.Get("Status"); {
	case message.Reply != "":
	case status == "408":
		return nil, nil
	default:
		return nil, fmt.Errorf("the server gave no job: %s %s", status, message.Header.Get("Description"))
	}
	metadata, err := message.Metadata()
	if err != nil {
		return nil, err
	}
	return &Delivery{
		MessageID: message.Header.Get(jetstream.MsgIDHeader),
		Frame:     message.Data,
		Count:     int(metadata.NumDelivered),
		conn:      p.conn,
		reply:     message.Reply,
	}, nil
}

// Close ends the puller.
func (p *Puller) Close() {
	// It fails only if the connection is closed.
	_ = p.inbox.Unsubscribe()
}

// A Delivery is a job in a worker's hands. If a signal about it is lost, it is delivered again.
type Delivery struct {
	MessageID string
	Frame     []byte
	// Count is 1 the first time that the server hands out this message.
	Count int

	conn  *Conn
	reply string
}

// InProgress keeps the job from being given to another worker.
func (d *Delivery) InProgress() { d.signal("+WPI") }

// Done removes the job from the stream.
func (d *Delivery) Done() { d.signal("+ACK") }

func (d *Delivery) signal(word string) { _ = d.conn.nc.Publish(d.reply, []byte(word)) }
