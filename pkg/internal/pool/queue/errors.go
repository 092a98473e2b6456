package queue

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrFull is the error for a server that has no room for a job or a pack.
var ErrFull = errors.New("the NATS server's storage is full")

var errNoJetStream = errors.New("the NATS server has no JetStream for this account; start it with --jetstream")

// Codes of the server's errors that the client has no name for.
const (
	codeAccountResources jetstream.ErrorCode = 10002
	codeNoPeers          jetstream.ErrorCode = 10005
	codeServerResources  jetstream.ErrorCode = 10023
	codeMemoryResources  jetstream.ErrorCode = 10028
	codeStorageResources jetstream.ErrorCode = 10047
	codeStoreFailed      jetstream.ErrorCode = 10077
)

// explain marks the errors that mean a lack of room.
func explain(err error) error {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return err
	}
	switch refusal.ErrorCode {
	case codeStoreFailed:
		// A store also fails while its server shuts down.
		if !strings.Contains(refusal.Description, "maximum") && !strings.Contains(refusal.Description, "no space") {
			return err
		}
	case codeAccountResources, codeServerResources, codeMemoryResources, codeStorageResources:
	default:
		return err
	}
	return fmt.Errorf("%w (%s)", ErrFull, refusal.Description)
}

// Lasting reports whether trying again would be of no use.
func Lasting(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		passing := refusal.Code == 503 || refusal.Code == 404 || refusal.Code == 429 || refusal.ErrorCode == codeNoPeers
		return !passing
	}
	return errors.Is(err, ErrFull) || errors.Is(err, errNoJetStream) || errors.Is(err, nats.ErrMaxPayload) ||
		errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrConnectionClosed)
}

// Denied reports whether err is the server's refusal of a subject.
func Denied(err error) bool { return errors.Is(err, nats.ErrPermissionViolation) }
