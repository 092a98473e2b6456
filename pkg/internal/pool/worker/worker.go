package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/sdk/resource"
	"golang.org/x/sync/semaphore"

	"troupe/pkg/internal/pool/packs"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/telemetry"
	"troupe/proto"
)

// Config describes a worker. Only Executor is required.
type Config struct {
	Executor Executor
	// Name tells workers apart. The default is the host's name and the process's number.
	Name string
	// Product is the release of troupe.
	Product string
	// Slots says how many jobs of each lane run at once. The default is DefaultSlots native ones.
	Slots map[proto.Lane]int
	// JobTimeout ends a job's context. The default is DefaultJobTimeout.
	JobTimeout time.Duration
	// CacheBytes bounds the code that is kept as it was fetched.
	CacheBytes int64
	Log        *slog.Logger
	// Listen is the address for probes and metrics, which are off without it.
	Listen string
	// Isolate is a command that calls Serve as this process did. It runs each job that an earlier
	// worker did not finish, in case the job was the reason. Without it, those run here.
	Isolate []string
}

// DefaultJobTimeout is the default of Config.JobTimeout.
const DefaultJobTimeout = 10 * time.Minute

// outboxBytes bounds the results that wait for their dispatchers.
const outboxBytes = 64 << 20

// A Worker is a running set of slots.
type Worker struct {
	config   Config
	log      *slog.Logger
	resource *resource.Resource
	started  time.Time
	metrics  *instruments

	conn    *queue.Conn
	library *packs.Library
	// life ends when the jobs in hand are to be given up.
	life   context.Context
	end    context.CancelFunc
	work   sync.WaitGroup
	outbox *semaphore.Weighted

	ready, draining atomic.Bool
	// stuck counts the jobs that have outrun their time and still will not stop.
	busy, stuck atomic.Int64
	answered    meter
	recovering  sync.Mutex

	mu   sync.Mutex
	held map[*queue.Delivery]struct{}
}

func newWorker(config Config) *Worker {
	if config.Name == "" {
		host, _ := os.Hostname()
		config.Name = fmt.Sprintf("%s-%d", cmp.Or(host, "worker"), os.Getpid())
	}
	if config.Slots == nil {
		config.Slots = map[proto.Lane]int{proto.Native: DefaultSlots()}
	}
	fitNodes()
	config.JobTimeout = cmp.Or(config.JobTimeout, DefaultJobTimeout)
	config.CacheBytes = cmp.Or(config.CacheBytes, DefaultCacheBytes()/4)
	w := &Worker{
		config:   config,
		log:      cmp.Or(config.Log, slog.New(slog.DiscardHandler)).With("worker", config.Name),
		resource: telemetry.WorkerResource(config.Name, config.Product),
		started:  time.Now(),
		outbox:   semaphore.NewWeighted(outboxBytes),
		held:     map[*queue.Delivery]struct{}{},
	}
	w.library = packs.NewLibrary(&codeSource{worker: w}, config.CacheBytes)
	w.life, w.end = context.WithCancel(context.Background())
	return w
}

// Embed starts a worker on the connection of an embedded server.
func Embed(conn *queue.Conn, config Config) (*Worker, error) {
	w := newWorker(config)
	w.conn = conn
	return w, w.start()
}

// Serve runs a worker in a pool. When ctx ends, it finishes the jobs in hand and returns nil.
func Serve(ctx context.Context, server queue.Options, config Config) error {
	w := newWorker(config)
	defer w.end()
	if os.Getenv(isolatedVariable) != "" {
		return w.serveIsolated(server)
	}
	limitMemory()
	AskForHugePages()
	if config.Listen != "" {
		stop, err := w.listen(config.Listen)
		if err != nil {
			return err
		}
		defer stop()
	}
	ackWait, err := w.join(ctx, server)
	if w.conn != nil {
		defer w.conn.Close()
	}
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	if err := w.start(); err != nil {
		return err
	}
	go w.keepJobs(ackWait / 5)
	w.log.Info("ready", "server", w.conn.Address(), "product", config.Product, "protocol", proto.Version,
		"native_slots", w.config.Slots[proto.Native], "fallback_slots", w.config.Slots[proto.Fallback])
	select {
	case <-w.conn.Closed().Done():
		return context.Cause(w.conn.Closed())
	case <-ctx.Done():
	}
	w.draining.Store(true)
	w.log.Info("draining", "busy", w.busy.Load())
	w.work.Wait()
	w.conn.Flush()
	w.log.Info("stopped", "jobs", w.answered.total())
	return nil
}

// join waits for a server and for the pool to exist, because pods start in any order.
func (w *Worker) join(ctx context.Context, server queue.Options) (ackWait time.Duration, err error) {
	if w.conn, err = queue.Connect(ctx, server, w.client(-1)); err != nil {
		return 0, err
	}
	for {
		ackWait, err = w.conn.Ensure(ctx, 10*time.Second)
		if err == nil || ctx.Err() != nil || queue.Lasting(err) && !queue.Denied(err) {
			return ackWait, err
		}
		w.log.Warn("waiting for the pool", "reason", err.Error())
		if err := queue.Sleep(ctx, 2*time.Second); err != nil {
			return 0, err
		}
	}
}

func (w *Worker) client(wait time.Duration) queue.Client {
	return queue.Client{Role: queue.Worker, Wait: wait, Notify: func(message string) { w.log.Warn(message) }}
}

func (w *Worker) start() error {
	if err := w.conn.AnswerRollCalls(w.Status); err != nil {
		return err
	}
	for lane, slots := range w.config.Slots {
		for range slots {
			w.startSlot(lane)
		}
	}
	w.ready.Store(true)
	return nil
}

// Stop gives up the jobs in hand, and waits a little for them to end. It closes the connection.
func (w *Worker) Stop() {
	w.draining.Store(true)
	w.end()
	w.conn.Close()
	ended := make(chan struct{})
	go func() {
		w.work.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(2 * time.Second):
	}
}

// keepJobs tells the server, again and again, that the jobs in hand are being worked on.
func (w *Worker) keepJobs(every time.Duration) {
	for queue.Sleep(w.life, max(every, 10*time.Millisecond)) == nil {
		w.mu.Lock()
		held := make([]*queue.Delivery, 0, len(w.held))
		for delivery := range w.held {
			held = append(held, delivery)
		}
		w.mu.Unlock()
		for _, delivery := range held {
			delivery.InProgress()
		}
	}
}

func (w *Worker) hold(delivery *queue.Delivery) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held[delivery] = struct{}{}
}

func (w *Worker) release(delivery *queue.Delivery) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.held, delivery)
}
