// Package puppetdb reads a site's nodes, exports and catalogs from PuppetDB.
//
// Every request goes to the query endpoint, so nothing here can change what is stored.
package puppetdb

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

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
	URL           string
	CA, Cert, Key string // PEM files; without CA the system's authorities are trusted
	Token         string
	Timeout       time.Duration // for one request
	Pause         time.Duration // before the second attempt; each later one waits four times as long
}

// Client asks one PuppetDB. It is safe for concurrent use.
type Client struct {
	config   Config
	endpoint string
	name     string // the URL without what may be secret
	http     *http.Client
	requests *semaphore.Weighted
}

// New checks the configuration, and makes no request.
func New(config Config) (*Client, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "" {
		return nil, errors.New("expected a URL such as https://puppetdb.example.com:8081")
	}
	if address.Scheme == "http" && config.CA+config.Cert+config.Key != "" {
		return nil, errors.New("certificates need a URL that begins with https")
	}
	if strings.ContainsFunc(config.Token, unicode.IsControl) {
		return nil, errors.New("the token must be one line of text")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxRequests
	if transport.TLSClientConfig, err = config.tls(); err != nil {
		return nil, err
	}
	address.Path, address.RawPath, address.Fragment = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), queryPath), "", ""
	c := &Client{config: config, endpoint: address.String() + queryPath, requests: semaphore.NewWeighted(maxRequests)}
	address.User = nil
	c.name = address.String()
	// A redirect would take the token elsewhere.
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, nil
}

func (c *Config) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CA != "" {
		text, err := os.ReadFile(c.CA)
		if err != nil {
			return nil, fmt.Errorf("cannot read the authority's certificate: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", c.CA)
		}
	}
	if (c.Cert == "") != (c.Key == "") {
		return nil, errors.New("a client certificate and its key must be given together")
	}
	if c.Cert != "" {
		pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate %s: %w", c.Cert, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Close drops the connections that are kept open.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// String returns the server's URL, without a user or a password.
func (c *Client) String() string { return c.name }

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
	for attempt, pause := 1, c.config.Pause; ; attempt, pause = attempt+1, 4*pause {
		answer, err := c.post(ctx, body)
		fault, mayPass := errors.AsType[passing](err)
		_, refused := errors.AsType[*QueryError](err)
		switch {
		case err == nil || refused:
			return answer, err
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case !mayPass:
			return nil, fmt.Errorf("cannot ask PuppetDB at %s: %w", c, err)
		case attempt == attempts:
			return nil, fmt.Errorf("cannot ask PuppetDB at %s, after %d attempts: %w", c, attempts, fault.error)
		}
		select {
		case <-time.After(min(max(pause, fault.wait), maxPause)):
		case <-ctx.Done():
		}
	}
}

func (c *Client) post(ctx context.Context, body []byte) ([]byte, error) {
	if err := c.requests.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.requests.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, fmt.Errorf("no whole answer within %v", c.config.Timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json; charset=UTF-8")
	request.Header.Set("Accept", "application/json")
	if c.config.Token != "" {
		request.Header.Set("X-Authentication", c.config.Token)
	}
	response, err := c.http.Do(request)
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
	case !bytes.HasPrefix(bytes.TrimSpace(answer), []byte("[")) || !json.Valid(answer):
		// PuppetDB sends its status before its rows, so a fault among them shows only here.
		return nil, passing{error: errors.New("the answer is not a whole JSON array")}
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
