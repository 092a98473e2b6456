package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"troupe/proto"
)

// ErrGone is the error for a call that nobody listens for.
var ErrGone = errors.New("the dispatcher is gone")

// forgetAfter is how long half a request, or a long reply, is kept for a silent caller.
const forgetAfter = time.Minute

func (c *Conn) partSize() int { return min(512<<10, c.MaxData()) }

func (c *Conn) piece(whole []byte, offset uint32) []byte {
	rest := whole[min(int(offset), len(whole)):]
	return rest[:min(len(rest), c.partSize())]
}

// Call sends a request of any size and returns the reply. It repeats what gets no answer until ctx
// ends, so the other side may see the request more than once.
func (c *Conn) Call(ctx context.Context, subject string, request []byte) ([]byte, error) {
	id := rand.Uint64()
	from := func(offset uint32) proto.Part {
		return proto.Part{Kind: proto.PartRequest, Call: id, Offset: offset, Size: uint32(len(request)), Data: c.piece(request, offset)}
	}
	next := from(0)
	var reply []byte
	for failures := 0; ; {
		answer, err := c.exchange(ctx, subject, next)
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return nil, ErrGone
		case errors.Is(err, nats.ErrConnectionClosed):
			return nil, err
		case err == nil && answer.Kind == proto.PartContinue && int(answer.Offset) <= len(request):
			next, reply = from(answer.Offset), nil
		case err == nil && answer.Kind == proto.PartReply && int(answer.Offset) == len(reply):
			if reply = append(reply, answer.Data...); len(reply) == int(answer.Size) {
				return reply, nil
			}
			next = proto.Part{Kind: proto.PartFetch, Call: id, Offset: uint32(len(reply)), Size: answer.Size}
		default:
			if err := Sleep(ctx, Backoff(failures)); err != nil {
				return nil, err
			}
			failures++
		}
	}
}

func (c *Conn) exchange(ctx context.Context, subject string, part proto.Part) (proto.Part, error) {
	if c.Shelf == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
	answer, err := c.nc.RequestWithContext(ctx, subject, part.Bytes())
	if err != nil {
		return proto.Part{}, err
	}
	return proto.ParsePart(answer.Data)
}

// A Service answers calls.
type Service struct {
	conn         *Conn
	handle       func(request []byte) []byte
	subscription *nats.Subscription
	running      sync.WaitGroup

	mu      sync.Mutex
	calls   map[uint64]*call
	swept   time.Time
	stopped bool
}

type call struct {
	request  []byte
	handling bool
	// waiting is the caller's latest message; it has given up on any before.
	waiting *nats.Msg
	reply   []byte
	touched time.Time
}

// Serve answers the calls to subject, each in a goroutine. If handle returns nil there is no answer.
func (c *Conn) Serve(subject string, handle func(request []byte) []byte) (*Service, error) {
	s := &Service{conn: c, handle: handle, calls: map[uint64]*call{}, swept: time.Now()}
	var err error
	s.subscription, err = c.nc.Subscribe(subject, s.receive)
	return s, err
}

// Stop takes no more calls, and waits for those in progress.
func (s *Service) Stop() {
	s.mu.Lock()
	s.stopped = true
	s.mu.Unlock()
	// It fails only if the connection is closed.
	_ = s.subscription.Unsubscribe()
	s.running.Wait()
}

func (s *Service) receive(message *nats.Msg) {
	part, err := proto.ParsePart(message.Data)
	if err != nil {
		return
	}
	if answer, ready := s.advance(part, message); ready {
		respond(message, answer)
	}
}

// advance takes in one part, and returns the answer if there is one yet.
func (s *Service) advance(part proto.Part, message *nats.Msg) (answer proto.Part, ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return answer, false
	}
	now := time.Now()
	s.sweep(now)
	c := s.calls[part.Call]
	if c == nil {
		c = &call{}
		s.calls[part.Call] = c
	}
	c.touched = now
	switch {
	case c.handling:
		c.waiting = message
		return answer, false
	case c.reply != nil && part.Kind == proto.PartFetch:
		return s.replyFrom(part.Call, c, part.Offset), true
	case c.reply != nil:
		return s.replyFrom(part.Call, c, 0), true
	case part.Kind == proto.PartRequest && int(part.Offset) == len(c.request):
		if c.request == nil {
			c.request = part.Data
		} else {
			c.request = append(c.request, part.Data...)
		}
		if len(c.request) == int(part.Size) {
			c.handling, c.waiting = true, message
			s.running.Go(func() { s.answer(part.Call, c) })
			return answer, false
		}
	}
	received := uint32(len(c.request))
	return proto.Part{Kind: proto.PartContinue, Call: part.Call, Offset: received, Size: received}, true
}

func (s *Service) answer(id uint64, c *call) {
	reply := s.handle(c.request)
	s.mu.Lock()
	waiting := c.waiting
	*c = call{reply: reply, touched: time.Now()}
	answer := s.replyFrom(id, c, 0)
	s.mu.Unlock()
	if reply != nil {
		respond(waiting, answer)
	}
}

// replyFrom cuts a part from the reply, and forgets the call with its last part.
func (s *Service) replyFrom(id uint64, c *call, offset uint32) proto.Part {
	data := s.conn.piece(c.reply, offset)
	if int(offset)+len(data) >= len(c.reply) {
		delete(s.calls, id)
	}
	return proto.Part{Kind: proto.PartReply, Call: id, Offset: offset, Size: uint32(len(c.reply)), Data: data}
}

func (s *Service) sweep(now time.Time) {
	if now.Sub(s.swept) < forgetAfter {
		return
	}
	s.swept = now
	for id, c := range s.calls {
		if !c.handling && now.Sub(c.touched) > forgetAfter {
			delete(s.calls, id)
		}
	}
}

// respond need not succeed, because the caller repeats itself.
func respond(message *nats.Msg, answer proto.Part) { _ = message.Respond(answer.Bytes()) }
