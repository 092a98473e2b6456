package dispatch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/telemetry/export"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

// DefaultWait is the default of Config.Wait.
const DefaultWait = 30 * time.Second

// Config describes a dispatcher.
type Config struct {
	Server queue.Options
	// Wait is how long to go without a server, or without a worker that fits, before giving up.
	Wait time.Duration
	// Product is the release of troupe.
	Product string
	// Notify tells the user why nothing is happening. It is called from any goroutine.
	Notify func(message string)
	Tracer *export.Tracer
	// Secret, if set, says of a file's absolute path whether it must not be sent to a remote pool.
	Secret func(path string) bool
}

func (c Config) withDefaults() Config {
	c.Wait = cmp.Or(c.Wait, DefaultWait)
	if c.Notify == nil {
		c.Notify = func(string) {}
	}
	return c
}

func (c Config) connect(ctx context.Context) (*queue.Conn, error) {
	return queue.Connect(ctx, c.Server, queue.Client{Role: queue.Dispatcher, Wait: c.Wait, Notify: c.Notify})
}

// A Pool runs batches, one after another or at the same time.
type Pool struct {
	config  Config
	conn    *queue.Conn
	roster  *roster
	ackWait time.Duration
	// onClose is run from last to first.
	onClose []func()

	restoring sync.Mutex

	bucket    *queue.Bucket
	uploading sync.Mutex
	uploaded  map[*snapshot.Snapshot]upload
}

// WithOwnWorker returns a pool whose only worker is in this process. Close calls stop.
func WithOwnWorker(config Config, conn *queue.Conn, worker *proto.WorkerStatus, stop func()) *Pool {
	return &Pool{config: config.withDefaults(), conn: conn, roster: fixedRoster(worker), onClose: []func(){stop}}
}

// Connect joins the pool of a NATS server, and sets it up if nobody has.
func Connect(ctx context.Context, config Config) (*Pool, error) {
	config = config.withDefaults()
	conn, err := config.connect(ctx)
	if err != nil {
		return nil, err
	}
	p := &Pool{config: config, conn: conn, bucket: conn.Bucket(), uploaded: map[*snapshot.Snapshot]upload{}, onClose: []func(){conn.Close}}
	if p.ackWait, err = conn.Ensure(ctx, config.Wait); err == nil {
		p.roster, err = newRoster(conn)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Init creates a pool's stream, consumers and bucket, or changes their limits.
func Init(ctx context.Context, config Config, limits queue.Limits) error {
	config = config.withDefaults()
	conn, err := config.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Init(ctx, limits, config.Wait)
}

// Close leaves the pool, and stops it if it is embedded. No batch may be running.
func (p *Pool) Close() {
	for code := range p.uploaded {
		p.Forget(code)
	}
	for _, stop := range slices.Backward(p.onClose) {
		stop()
	}
	p.onClose = nil
}

func (p *Pool) embedded() bool { return p.conn.Shelf != nil }

// retry outlasts elections and restarts, for as long as the user will wait.
func (p *Pool) retry(ctx context.Context, try func(context.Context) error) error {
	return queue.Retry(ctx, p.config.Wait, func(attempt context.Context) error {
		err := try(attempt)
		if err != nil && !queue.Lasting(err) {
			p.restore(ctx)
		}
		return err
	})
}

// restore sets the pool up again, in case the server has lost its storage.
func (p *Pool) restore(ctx context.Context) {
	if p.conn.Connected() && p.restoring.TryLock() {
		defer p.restoring.Unlock()
		// What needs the pool will fail with its own reason.
		_, _ = p.conn.Ensure(ctx, 0)
	}
}
