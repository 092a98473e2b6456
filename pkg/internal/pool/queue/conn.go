// Package queue is the pool's use of NATS: connections, the stream of jobs, the bucket of code,
// calls of any size, and the server that a dispatcher embeds.
package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Role is a kind of client. Each has its own prefix for replies, so that permissions can keep
// one from reading what is meant for the other.
type Role string

// The roles.
const (
	Dispatcher Role = "dispatcher"
	Worker     Role = "worker"
)

const inboxPrefix = "_INBOX_"

// A Client says who connects.
type Client struct {
	Role Role
	// Wait is how long to try for a first connection; less than zero means for ever.
	Wait time.Duration
	// Notify is told of trouble with the connection, from any goroutine.
	Notify func(message string)
}

// A Conn is a connection to a pool's server. It reconnects until it is closed.
type Conn struct {
	// Shelf is set if the server, the dispatcher and the worker are in this process.
	Shelf *Shelf

	nc      *nats.Conn
	js      jetstream.JetStream
	address string
	api     string // begins the subjects of JetStream's API
	role    Role
	notify  func(string)

	// closed ends when the connection is closed for good.
	closed       context.Context
	deniedAnswer sync.Once

	mu sync.Mutex
	// refused ends when the server denies something. Otherwise a denial would look like a timeout.
	refused context.Context
	refuse  context.CancelCauseFunc
	// failingSince and lastFailure span an unbroken series of failures of JetStream.
	failingSince, lastFailure time.Time
}

// requestTimeout bounds one request. An election in a cluster can take longer, so callers retry.
const requestTimeout = 4 * time.Second

// Connect reaches a server. It retries while none answers, but not if one turns it away.
func Connect(ctx context.Context, options Options, client Client) (*Conn, error) {
	security, err := options.security()
	if err != nil {
		return nil, err
	}
	waiting := fmt.Sprintf("no NATS server answers at %s; waiting", options.Address())
	if client.Wait > 0 {
		waiting += fmt.Sprintf(" up to %v", client.Wait)
	}
	tell := sync.OnceFunc(func() { client.Notify(waiting) })
	conn, err := retry(ctx, backoff.NewConstantBackOff(250*time.Millisecond), client.Wait, func() (*Conn, error) {
		conn, err := dial(options, client, security...)
		if !unreachable(err) {
			err = backoff.Permanent(err)
		}
		return conn, err
	}, backoff.WithNotify(func(error, time.Duration) { tell() }))
	switch _, malformed := errors.AsType[*url.Error](err); {
	case err == nil || ctx.Err() != nil:
		return conn, err
	case malformed: // the parser's error would quote the password
		return nil, fmt.Errorf("--nats: %q is not a URL such as nats://host:4222", options.Address())
	case unreachable(err):
		return nil, fmt.Errorf("no NATS server answers at %s: %w", options.Address(), err)
	}
	return nil, fmt.Errorf("cannot connect to %s: %w", options.Address(), err)
}

func unreachable(err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Op == "dial" || failed.Timeout()
	}
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF)
}

func dial(server Options, client Client, more ...nats.Option) (*Conn, error) {
	address := cmp.Or(server.Address(), "the embedded server")
	c := &Conn{address: address, api: server.apiPrefix(), role: client.Role, notify: client.Notify}
	c.refused, c.refuse = context.WithCancelCause(context.Background())
	closed, markClosed := context.WithCancelCause(context.Background())
	c.closed = closed
	options := append([]nats.Option{
		nats.Name("troupe " + string(client.Role)),
		nats.SyncQueueLen(pullQueueLength),
		nats.CustomInboxPrefix(inboxPrefix + string(client.Role)),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 250*time.Millisecond),
		// Whatever is sent is also retried, and a buffer would send it twice.
		nats.ReconnectBufSize(-1),
		// A silent partition shows only as pings without answers.
		nats.PingInterval(3 * time.Second),
		nats.MaxPingsOutstanding(3),
		nats.FlusherTimeout(10 * time.Second),
		nats.ErrorHandler(c.onError),
		nats.DisconnectErrHandler(func(nc *nats.Conn, _ error) {
			if !nc.IsClosed() {
				c.notify("lost the connection to " + address + "; reconnecting")
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { c.notify("connected to " + address + " again") }),
		nats.ClosedHandler(func(nc *nats.Conn) {
			cause := nc.LastError()
			if cause == nil {
				cause = nats.ErrConnectionClosed
			}
			markClosed(fmt.Errorf("the connection to %s has ended: %w", address, cause))
		}),
	}, more...)
	var err error
	if c.nc, err = nats.Connect(server.URL, options...); err != nil {
		return nil, err
	}
	c.js, err = jetstream.NewWithAPIPrefix(c.nc, c.api, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		c.nc.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if !errors.Is(err, nats.ErrPermissionViolation) {
		c.notify(err.Error())
		return
	}
	if strings.Contains(err.Error(), `Publish to "`+inboxPrefix) {
		// The right to answer a request is lost with the connection, and the request will come again.
		c.deniedAnswer.Do(func() { c.notify("the server refused an answer; if that goes on, the user lacks allow_responses") })
		return
	}
	if c.role == Worker {
		// A worker carries on, so that only its log can tell.
		c.notify(err.Error())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refuse(err)
	c.refused, c.refuse = context.WithCancelCause(context.Background())
}

// Guard returns a context that also ends, with the cause, when the server denies this connection
// anything or the connection is closed for good.
func (c *Conn) Guard(parent context.Context) (context.Context, context.CancelCauseFunc) {
	c.mu.Lock()
	refused := c.refused
	c.mu.Unlock()
	ctx, cancel := context.WithCancelCause(parent)
	stopRefused := context.AfterFunc(refused, func() { cancel(context.Cause(refused)) })
	stopClosed := context.AfterFunc(c.closed, func() { cancel(context.Cause(c.closed)) })
	return ctx, func(cause error) {
		stopRefused()
		stopClosed()
		cancel(cause)
	}
}

// Closed returns a context that ends, with the cause, when the connection has ended for good.
func (c *Conn) Closed() context.Context { return c.closed }

// Address names the server, without secrets.
func (c *Conn) Address() string { return c.address }

// Connected reports whether a server is reached at this moment.
func (c *Conn) Connected() bool { return c.nc.IsConnected() }

// MaxData is the most bytes that one message can carry beside its headers.
func (c *Conn) MaxData() int { return max(int(c.nc.MaxPayload())-1<<10, 1<<10) }

// Flush waits a little for the server to have all that was sent.
func (c *Conn) Flush() {
	// What does not arrive is made up for by redelivery.
	_ = c.nc.FlushTimeout(time.Second)
}

// Close ends the connection.
func (c *Conn) Close() { c.nc.Close() }
