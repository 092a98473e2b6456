package job

import (
	"context"
	"errors"
	"path"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/redact"
)

// privatePaths are the secret files and folders of the host.
type privatePaths []string

func (p privatePaths) has(name string) bool {
	return slices.ContainsFunc(p, func(private string) bool { return paths.Within(private, name) })
}

// witness is the host of a job's first run. It keeps the answers for the second.
type witness struct {
	*host.Tape
	secrets *secret.Watch
	private privatePaths
	said    map[string]host.Output // by each program, last
}

func newWitness(outside host.Host, secrets *secret.Watch, private privatePaths) *witness {
	return &witness{Tape: host.NewTape(outside), secrets: secrets, private: private}
}

func (w *witness) ReadFile(name string) ([]byte, error) {
	w.secrets.Met = w.secrets.Met || w.private.has(name)
	return w.Tape.ReadFile(name)
}

func (w *witness) Run(ctx context.Context, command host.Command) (host.Output, error) {
	output, err := w.Tape.Run(ctx, command)
	if w.said == nil {
		w.said = map[string]host.Output{}
	}
	w.said[command.Args[0]] = output
	return output, err
}

func (w *witness) replay(shape redact.Shape) host.Host {
	return &decoyHost{Host: w.Replay(), first: w, shape: shape, written: map[string][]byte{}}
}

// decoyHost is the host of a second run. It runs nothing and changes nothing, so no decoy is left behind.
type decoyHost struct {
	host.Host
	first   *witness
	shape   redact.Shape
	written map[string][]byte
}

func (h *decoyHost) Change(change host.Change) error {
	switch name := path.Clean(change.Path); change.Op {
	case host.Write:
		h.written[name] = slices.Clone(change.Content)
	case host.Append:
		h.written[name] = append(h.written[name], change.Content...)
	default:
	}
	return nil
}

func (h *decoyHost) ReadFile(name string) ([]byte, error) {
	if content, found := h.written[name]; found {
		return slices.Clone(content), nil
	}
	content, err := h.Host.ReadFile(name)
	if err == nil && h.first.private.has(name) {
		content = h.shape.File(name, content)
	}
	return content, err
}

// Run answers a command that holds a decoy with a decoy of what that program said.
func (h *decoyHost) Run(ctx context.Context, command host.Command) (host.Output, error) {
	output, err := h.Host.Run(ctx, command)
	said, ran := h.first.said[command.Args[0]]
	if refusal, refused := errors.AsType[*diag.Error](err); !ran || !refused || refusal.Code != "" {
		return output, err
	}
	return host.Output{Stdout: []byte(h.shape.Text(string(said.Stdout))), Stderr: []byte(h.shape.Text(string(said.Stderr))), Status: said.Status}, nil
}
