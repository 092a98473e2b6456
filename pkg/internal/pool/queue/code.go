package queue

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"troupe/proto"
)

// ErrNoPack is the error for a key that the bucket does not have.
var ErrNoPack = errors.New("the pack is not in the bucket")

// A Bucket holds packs of code.
type Bucket struct {
	conn *Conn
	mu   sync.Mutex
	kv   jetstream.KeyValue
}

// Bucket returns the pool's bucket.
func (c *Conn) Bucket() *Bucket { return &Bucket{conn: c} }

func (b *Bucket) open(ctx context.Context) (kv jetstream.KeyValue, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.kv == nil {
		b.kv, err = b.conn.js.KeyValue(ctx, proto.CodeBucket)
	}
	return b.kv, err
}

// Keys lists the packs that are stored.
func (b *Bucket) Keys(ctx context.Context) (map[string]bool, error) {
	stream, err := b.conn.js.Stream(ctx, codeStream)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(codePrefix+">"))
	if err != nil {
		return nil, err
	}
	keys := make(map[string]bool, len(info.State.Subjects))
	for subject := range info.State.Subjects {
		keys[strings.TrimPrefix(subject, codePrefix)] = true
	}
	return keys, nil
}

// Usage counts the packs and their bytes.
func (b *Bucket) Usage(ctx context.Context) (packs, bytes uint64, err error) {
	stream, err := b.conn.js.Stream(ctx, codeStream)
	if err != nil {
		return 0, 0, err
	}
	state := stream.CachedInfo().State
	return state.Msgs, state.Bytes, nil
}

// Put stores a pack.
func (b *Bucket) Put(ctx context.Context, key string, pack []byte) error {
	kv, err := b.open(ctx)
	if err == nil {
		_, err = kv.Put(ctx, key, pack)
	}
	return explain(err)
}

// Get returns a pack as it is stored.
func (b *Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	kv, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := kv.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, ErrNoPack
	} else if err != nil {
		return nil, err
	}
	return entry.Value(), nil
}

// Repair gets a pack of a snapshot from a dispatcher that uses it.
func (b *Bucket) Repair(ctx context.Context, snapshot, key string) ([]byte, error) {
	reply, err := b.conn.nc.RequestWithContext(ctx, proto.RepairSubject(snapshot), []byte(key))
	if errors.Is(err, nats.ErrNoResponders) || err == nil && len(reply.Data) == 0 {
		return nil, ErrNoPack
	} else if err != nil {
		return nil, err
	}
	return reply.Data, nil
}

// OfferRepairs answers Repair for a snapshot until stop is called. The function returns nil for a
// pack that it cannot supply.
func (b *Bucket) OfferRepairs(snapshot string, supply func(key string) []byte) (stop func(), err error) {
	subscription, err := b.conn.nc.QueueSubscribe(proto.RepairSubject(snapshot), "dispatchers", func(request *nats.Msg) {
		// A worker that hears nothing asks again.
		_ = request.Respond(supply(string(request.Data)))
	})
	return func() { _ = subscription.Unsubscribe() }, err
}
