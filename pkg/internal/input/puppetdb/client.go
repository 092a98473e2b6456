// Package puppetdb reads a site's nodes, exports and catalogs from PuppetDB.
//
// Only Client.Submit changes what is stored, and only a server calls it.
package puppetdb

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/sync/semaphore"
)

const (
	queryPath = "/pdb/query/v4"
	maxAnswer = 512 << 20
	// maxRequests stays well within the 25 connections that PuppetDB has to its database.
	maxRequests = 8
	attempts    = 4
	maxPause    = 30 * time.Second
)

// Config says how to reach a PuppetDB.
type Config struct {
	URL           string // or several, with commas between them, as in server_urls of puppetdb.conf
	CA, Cert, Key string // PEM files; without CA the system's authorities are trusted
	Token         string
	Timeout       time.Duration // for one request
	Pause         time.Duration // before the second attempt; each later one waits four times as long
}

// Secure reports whether the URL asks for TLS.
func (c *Config) Secure() bool { return strings.HasPrefix(c.URL, "https:") }

// Client asks one PuppetDB, which may have several servers. It is safe for concurrent use.
type Client struct {
	config   Config
	servers  []server
	current  atomic.Int32 // the server that answered last, which is asked first
	requests *semaphore.Weighted
}

type server struct {
	address string
	name    string // the URL without what may be secret
	http    *http.Client
}

// nextURL is a comma that begins another URL, unlike one in a password.
var nextURL = regexp.MustCompile(`\s*,\s*(https?://|$)`)

// New checks the configuration, and makes no request.
func New(config Config) (*Client, error) {
	if strings.ContainsFunc(config.Token, unicode.IsControl) {
		return nil, errors.New("the token must be one line of text")
	}
	c := &Client{config: config, requests: semaphore.NewWeighted(maxRequests)}
	for address := range strings.SplitSeq(strings.TrimSpace(nextURL.ReplaceAllString(config.URL, "\n$1")), "\n") {
		s, err := config.server(address)
		if err != nil {
			return nil, err
		}
		c.servers = append(c.servers, s)
	}
	return c, nil
}

func (c *Config) server(given string) (server, error) {
	address, err := url.Parse(given)
	if err != nil || address.Host == "" || strings.Contains(address.Host, ",") || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "" {
		return server{}, errors.New("expected a URL such as https://puppetdb.example.com:8081, or several with commas between them")
	}
	if address.Scheme == "http" && c.CA+c.Cert+c.Key != "" {
		return server{}, errors.New("certificates need a URL that begins with https")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxRequests
	if transport.TLSClientConfig, err = c.tls(address.Hostname()); err != nil {
		return server{}, err
	}
	address.Path, address.RawPath, address.Fragment = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), queryPath), "", ""
	s := server{address: address.String()}
	address.User = nil
	s.name = address.String()
	// A redirect would take the token elsewhere.
	s.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return s, nil
}

// Close drops the connections that are kept open.
func (c *Client) Close() {
	for _, s := range c.servers {
		s.http.CloseIdleConnections()
	}
}

// String returns the URL of the server in use, without a user or a password.
func (c *Client) String() string { return c.servers[c.current.Load()].name }

// QueryError says that PuppetDB found fault with a query.
type QueryError struct{ Message string }

func (e *QueryError) Error() string { return "PuppetDB refuses the query: " + e.Message }

// Query returns the JSON array that answers a query in PQL or in its JSON form.
func (c *Client) Query(ctx context.Context, query string) ([]byte, error) {
	if isJSONForm(query) {
		return c.ask(ctx, json.RawMessage(query))
	}
	return c.ask(ctx, query)
}

func isJSONForm(query string) bool {
	return strings.HasPrefix(strings.TrimSpace(query), "[") && json.Valid([]byte(query))
}

// list is a query, or a part of one, in its JSON form.
type list = []any

// rows asks a query, and decodes its answer.
func rows[T any](ctx context.Context, c *Client, query list) ([]T, error) {
	answer, err := c.ask(ctx, query)
	if err != nil {
		return nil, err
	}
	var decoded []T
	if err := json.Unmarshal(answer, &decoded); err != nil {
		return nil, fmt.Errorf("cannot read the answer of PuppetDB at %s: %w", c, err)
	}
	return decoded, nil
}

// passing is a fault after which another attempt may succeed.
type passing struct {
	error
	wait time.Duration // that the server asks for
}

func (c *Client) ask(ctx context.Context, query any) ([]byte, error) {
	body, err := json.Marshal(map[string]any{"query": query})
	if err != nil {
		return nil, err
	}
	return c.exchange(ctx, message{path: queryPath, body: body, opens: "["})
}

// message is a request, with the character that the JSON of its answer opens with.
type message struct {
	path, opens string
	body        []byte
}

// unavailable is the error after all attempts, each of which might have succeeded.
type unavailable struct{ error }

// Lasting reports whether a request would fail again if it were made later.
func Lasting(err error) bool {
	_, mayPass := errors.AsType[unavailable](err)
	return !mayPass
}

func (c *Client) exchange(ctx context.Context, sent message) ([]byte, error) {
	var faults []string // of the last attempt
	pauses := &backoff.ExponentialBackOff{InitialInterval: c.config.Pause, Multiplier: 4, MaxInterval: maxPause}
	answer, err := backoff.Retry(ctx, func() (answer []byte, err error) {
		answer, faults, err = c.askEach(ctx, sent)
		return answer, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(attempts), backoff.WithMaxElapsedTime(0))
	refusal, refused := errors.AsType[*QueryError](err)
	switch {
	case err == nil:
		return answer, nil
	case refused:
		return nil, refusal
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, backoff.ErrExhausted):
		return nil, unavailable{fmt.Errorf("cannot ask PuppetDB, after %d attempts, at %s", attempts, strings.Join(faults, "; nor at "))}
	}
	return nil, fmt.Errorf("cannot ask PuppetDB at %s", strings.Join(faults, "; nor at "))
}

// askEach is one attempt, which tries the servers in turn as Puppet does. Its error tells backoff.Retry how to go on.
func (c *Client) askEach(ctx context.Context, sent message) (answer []byte, faults []string, next error) {
	first := int(c.current.Load())
	for i := range c.servers {
		at := (first + i) % len(c.servers)
		answer, err := c.post(ctx, &c.servers[at], sent)
		if _, refused := errors.AsType[*QueryError](err); err == nil || refused {
			c.current.Store(int32(at))
			return answer, nil, backoff.Permanent(err)
		}
		faults = append(faults, c.servers[at].name+": "+err.Error())
		switch fault, mayPass := errors.AsType[passing](err); {
		case mayPass && fault.wait > 0:
			next = backoff.RetryAfter(min(fault.wait, maxPause), err)
		case mayPass:
			next = err
		case next == nil:
			next = backoff.Permanent(err)
		}
	}
	return nil, faults, next
}

func (c *Client) post(ctx context.Context, s *server, sent message) ([]byte, error) {
	if err := c.requests.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.requests.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, fmt.Errorf("no whole answer within %v", c.config.Timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address+sent.path, bytes.NewReader(sent.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json; charset=UTF-8")
	request.Header.Set("Accept", "application/json")
	if c.config.Token != "" {
		request.Header.Set("X-Authentication", c.config.Token)
	}
	response, err := s.http.Do(request)
	if err != nil {
		return nil, transportFault(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, c.statusFault(response)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case err != nil:
		return nil, passing{error: fmt.Errorf("the answer broke off: %w", err)}
	case len(answer) > maxAnswer:
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxAnswer>>20)
	case !bytes.HasPrefix(bytes.TrimSpace(answer), []byte(sent.opens)) || !json.Valid(answer):
		// PuppetDB sends its status before its rows, so a fault among them shows only here.
		return nil, passing{error: errors.New("the answer is not whole JSON")}
	}
	return answer, nil
}

func transportFault(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	if untrusted || errors.Is(err, http.ErrSchemeMismatch) || operation != nil && operation.Op == "remote error" {
		return err
	}
	return passing{error: err}
}

func (c *Client) statusFault(response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 2000)) // the status says enough
	said := strings.Join(strings.Fields(strings.ToValidUTF8(string(text), "?")), " ")
	if c.config.Token != "" {
		said = strings.ReplaceAll(said, c.config.Token, "[token]")
	}
	err := errors.New(strings.TrimSuffix("it answers "+response.Status+": "+said, ": "))
	switch status := response.StatusCode; {
	case status == http.StatusBadRequest:
		return &QueryError{said}
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // a date counts as none
		return passing{err, time.Duration(seconds) * time.Second}
	}
	return err
}
