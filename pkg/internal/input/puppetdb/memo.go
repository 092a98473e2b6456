package puppetdb

import (
	"context"
	"encoding/json"
	"sync"
)

// Memo asks each distinct question once, so that all the compiles of a run see
// one state of PuppetDB. A failure is an answer too: otherwise each node of a
// fleet would wait out the same retries. It is safe for concurrent use.
type Memo struct {
	client  *Client
	mu      sync.Mutex
	answers map[question]*answer
}

type question struct {
	exports bool
	text    string
}

type answer struct {
	done chan struct{}
	text []byte
	err  error

	exporters func() map[string]bool
}

// NewMemo returns a memo that knows nothing yet.
func NewMemo(client *Client) *Memo { return &Memo{client: client, answers: map[question]*answer{}} }

// Query is Client.Query. The answer is shared.
func (m *Memo) Query(ctx context.Context, query string) ([]byte, error) {
	return m.once(ctx, question{text: query}, m.client.Query)
}

// Exports is Client.Exports. The answer is shared.
func (m *Memo) Exports(ctx context.Context, typeName string) ([]byte, error) {
	return m.once(ctx, question{exports: true, text: typeName}, m.client.Exports)
}

func (m *Memo) once(ctx context.Context, q question, ask func(context.Context, string) ([]byte, error)) ([]byte, error) {
	m.mu.Lock()
	a := m.answers[q]
	if a == nil {
		a = &answer{done: make(chan struct{})}
		a.exporters = sync.OnceValue(a.certnames)
		m.answers[q] = a
		go func() {
			defer close(a.done)
			// Others may wait for it after the first to ask has given up. The client has its own time limit.
			a.text, a.err = ask(context.WithoutCancel(ctx), q.text)
		}()
	}
	m.mu.Unlock()
	select {
	case <-a.done:
		return a.text, a.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Exported reports whether Exports has given a resource of a type that a node exports.
func (m *Memo) Exported(certname, typeName string) bool {
	m.mu.Lock()
	a := m.answers[question{exports: true, text: typeName}]
	m.mu.Unlock()
	if a == nil {
		return false
	}
	select {
	case <-a.done:
		return a.exporters()[certname]
	default:
		return false
	}
}

func (a *answer) certnames() map[string]bool {
	var found []struct{ Certname string }
	_ = json.Unmarshal(a.text, &found) // whoever collects them reports rows that are bad
	names := map[string]bool{}
	for _, row := range found {
		names[row.Certname] = true
	}
	return names
}
