package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"troupe/proto"
)

// Limits shape a pool's stream, consumers and bucket. A zero field takes its default.
type Limits struct {
	// Replicas is by default 3 in a cluster, and otherwise 1.
	Replicas int
	// JobBytes and CodeBytes are by default bounded only by the server's own limit.
	JobBytes, CodeBytes int64
	// JobAge and CodeAge say how long a job and a pack are kept.
	JobAge, CodeAge time.Duration
	// AckWait is how long a silent worker keeps its job.
	AckWait time.Duration
}

// The defaults of Limits.
const (
	DefaultJobAge  = time.Hour
	DefaultCodeAge = 24 * time.Hour
	// DefaultAckWait outlasts an election in a cluster, which takes 4 to 9 seconds.
	DefaultAckWait = 15 * time.Second
)

// maxSlots bounds the slots of a lane in the whole pool. A consumer's bound cannot be raised later.
const maxSlots = 20_000

const (
	codeStream = "KV_" + proto.CodeBucket
	codePrefix = "$KV." + proto.CodeBucket + "."
)

func (c *Conn) streamConfig(limits Limits) jetstream.StreamConfig {
	// The window for duplicates is left to the server, which may have a limit for it.
	config := jetstream.StreamConfig{
		Name:      proto.JobStream,
		Subjects:  []string{proto.JobSubject("*", "*")},
		Retention: jetstream.WorkQueuePolicy,
		// The default would accept a job and drop an older one in silence.
		Discard:  jetstream.DiscardNew,
		MaxBytes: limits.JobBytes,
		MaxAge:   cmp.Or(limits.JobAge, DefaultJobAge),
		Replicas: limits.Replicas,
	}
	if c.Shelf != nil {
		config.Storage, config.Replicas, config.Duplicates = jetstream.MemoryStorage, 1, 30*time.Second
	}
	return config
}

func consumerConfig(lane proto.Lane, limits Limits) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable:       string(lane),
		FilterSubject: proto.JobSubject(lane, "*"),
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       cmp.Or(limits.AckWait, DefaultAckWait),
		MaxDeliver:    -1,
		MaxAckPending: maxSlots,
		MaxWaiting:    maxSlots,
	}
}

// bucketConfig is the stream behind a bucket. The client's own would insist on its window for duplicates.
func bucketConfig(limits Limits) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:              codeStream,
		Subjects:          []string{codePrefix + ">"},
		MaxMsgsPerSubject: 1,
		Discard:           jetstream.DiscardNew,
		AllowRollup:       true,
		DenyDelete:        true,
		AllowDirect:       true,
		MaxBytes:          limits.CodeBytes,
		MaxAge:            cmp.Or(limits.CodeAge, DefaultCodeAge),
		Replicas:          limits.Replicas,
	}
}

// Init creates the stream, the consumers and the bucket, or changes their limits.
func (c *Conn) Init(ctx context.Context, limits Limits, patience time.Duration) error {
	ctx, cancel := c.Guard(ctx)
	defer cancel(nil)
	return Retry(ctx, patience, func(ctx context.Context) error {
		if err := c.fitStream(ctx, c.streamConfig(limits), c.js.CreateOrUpdateStream); err != nil {
			return c.setupError("stream "+proto.JobStream, err)
		}
		for _, lane := range proto.Lanes {
			if _, err := fitConsumer(ctx, consumerConfig(lane, limits), c.js.CreateOrUpdateConsumer); err != nil {
				return c.setupError("consumer "+string(lane), err)
			}
		}
		if c.Shelf != nil {
			return nil
		}
		return c.setupError("bucket "+proto.CodeBucket, c.fitStream(ctx, bucketConfig(limits), c.js.CreateOrUpdateStream))
	})
}

// Ensure creates what the pool lacks and changes nothing that it has. It returns how long a silent
// worker keeps its job.
func (c *Conn) Ensure(ctx context.Context, patience time.Duration) (ackWait time.Duration, err error) {
	if c.Shelf != nil {
		return EmbeddedAckWait, nil
	}
	ctx, cancel := c.Guard(ctx)
	defer cancel(nil)
	err = Retry(ctx, patience, func(ctx context.Context) (err error) {
		ackWait, err = c.ensure(ctx)
		c.leaveIfCutOff(err)
		return err
	})
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		err = fmt.Errorf("%w; if the pool is new, run `dispatcher init` as a user who may create streams", err)
	case err != nil && ctx.Err() == nil && !Lasting(err):
		err = fmt.Errorf("JetStream at %s is not ready: %w", c.address, err)
	}
	return ackWait, err
}

// cutOffAfter outlasts an election.
const cutOffAfter = 12 * time.Second

// leaveIfCutOff moves to another server of the cluster if JetStream keeps failing on this one,
// which may be on the wrong side of a partition.
func (c *Conn) leaveIfCutOff(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	switch {
	case err == nil || Lasting(err) || c.nc.ConnectedClusterName() == "":
		c.failingSince = time.Time{}
	case c.failingSince.IsZero() || now.Sub(c.lastFailure) > cutOffAfter:
		c.failingSince = now
	case now.Sub(c.failingSince) > cutOffAfter:
		c.failingSince = time.Time{}
		// It fails only if the connection is closed.
		_ = c.nc.ForceReconnect()
	}
	c.lastFailure = now
}

func (c *Conn) ensure(ctx context.Context) (time.Duration, error) {
	var ackWait time.Duration
	for _, lane := range proto.Lanes {
		consumer, err := c.js.Consumer(ctx, proto.JobStream, string(lane))
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			if err = c.fitStream(ctx, c.streamConfig(Limits{}), c.js.CreateStream); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
				return 0, c.setupError("stream "+proto.JobStream, err)
			}
			err = jetstream.ErrConsumerNotFound
		}
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			consumer, err = fitConsumer(ctx, consumerConfig(lane, Limits{}), c.js.CreateConsumer)
		}
		if errors.Is(err, jetstream.ErrConsumerExists) {
			consumer, err = c.js.Consumer(ctx, proto.JobStream, string(lane))
		}
		if err != nil {
			return 0, c.setupError("consumer "+string(lane), err)
		}
		wait := consumer.CachedInfo().Config.AckWait
		ackWait = min(cmp.Or(ackWait, wait), wait)
	}
	_, err := c.js.Stream(ctx, codeStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if err = c.fitStream(ctx, bucketConfig(Limits{}), c.js.CreateStream); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			err = nil
		}
	}
	return ackWait, c.setupError("bucket "+proto.CodeBucket, err)
}

func (c *Conn) setupError(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errNoJetStream
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		if enabled, _ := c.nc.ConnectedServerJetStream(); !enabled && c.Connected() && c.nc.ConnectedClusterName() == "" && c.api == jetstream.DefaultAPIPrefix {
			return errNoJetStream
		}
		err = fmt.Errorf("%w; behind a leaf node, check --js-domain", err)
	case hasCode(err, codeNoPeers):
		err = fmt.Errorf("%w; a cluster of fewer than %d servers needs `dispatcher init --replicas 1`", err, defaultReplicas)
	}
	return fmt.Errorf("%s: %w", what, explain(err))
}
