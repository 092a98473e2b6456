package queue

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrFull is the error for a server that has no room for a job or a pack.
var ErrFull = errors.New("the NATS server's storage is full")

var errNoJetStream = errors.New("the NATS server has no JetStream for this account; start it with --jetstream, or on a leaf node name its hub's domain with --js-domain")

// Codes of the server's errors that the client has no name for.
const (
	codeAccountResources jetstream.ErrorCode = 10002
	codeNoPeers          jetstream.ErrorCode = 10005
	codeInvalidConsumer  jetstream.ErrorCode = 10012
	codeServerResources  jetstream.ErrorCode = 10023
	codeMemoryResources  jetstream.ErrorCode = 10028
	codeStorageResources jetstream.ErrorCode = 10047
	codeInvalidStream    jetstream.ErrorCode = 10052
	codeNoReplicas       jetstream.ErrorCode = 10074
	codeStoreFailed      jetstream.ErrorCode = 10077
	codeBytesRequired    jetstream.ErrorCode = 10113
	codeNoTier           jetstream.ErrorCode = 10120
	codeTooManyPending   jetstream.ErrorCode = 10121
	codeBeingStored      jetstream.ErrorCode = 10158
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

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
		switch refusal.ErrorCode {
		case codeInvalidStream, codeInvalidConsumer, codeNoReplicas:
			return true
		}
		return refusal.Code == 400 && refusal.ErrorCode != codeNoPeers
	}
	return errors.Is(err, ErrFull) || errors.Is(err, errNoJetStream) || errors.Is(err, nats.ErrMaxPayload) ||
		errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrConnectionClosed)
}

// Denied reports whether err is the server's refusal of a subject.
func Denied(err error) bool { return errors.Is(err, nats.ErrPermissionViolation) }
