package queue

// A server does not announce its limits, and a lone leaf node passes for a cluster.
// So the pool asks for what it would like, and then for less of what is refused.

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"troupe/proto"
)

const defaultReplicas = 3

// fitStream creates a stream. It changes only the replicas and the size, and only if they are zero.
func (c *Conn) fitStream(ctx context.Context, config jetstream.StreamConfig, create func(context.Context, jetstream.StreamConfig) (jetstream.Stream, error)) error {
	anyReplicas := config.Replicas == 0
	if anyReplicas {
		config.Replicas = defaultReplicas
	}
	for {
		_, err := create(ctx, config)
		switch {
		case anyReplicas && hasCode(err, codeNoReplicas, codeNoTier):
			config.Replicas, anyReplicas = 1, false
		case config.MaxBytes == 0 && hasCode(err, codeBytesRequired):
			if config.MaxBytes, err = c.share(ctx, config.Replicas); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

// share is the size of a stream in an account that wants each to have one. Such room is reserved, so half stays free.
func (c *Conn) share(ctx context.Context, replicas int) (int64, error) {
	account, err := c.js.AccountInfo(ctx)
	if err != nil {
		return 0, err
	}
	limits, size := account.Limits, int64(512<<20)
	if tier, found := account.Tiers[fmt.Sprint("R", replicas)]; found {
		limits = tier.Limits
	}
	for _, limit := range []int64{limits.MaxStore / int64(4*replicas), limits.StoreMaxStreamBytes} {
		if limit > 0 {
			size = min(size, limit)
		}
	}
	return size, nil
}

func fitConsumer(ctx context.Context, config jetstream.ConsumerConfig, create func(context.Context, string, jetstream.ConsumerConfig) (jetstream.Consumer, error)) (jetstream.Consumer, error) {
	consumer, err := create(ctx, proto.JobStream, config)
	if hasCode(err, codeTooManyPending) {
		config.MaxAckPending = 0 // the server's default, which is within its limit
		return create(ctx, proto.JobStream, config)
	}
	return consumer, err
}
