package ssldir

import (
	"crypto"
	"io"
	"net"
	"time"
)

// HandshakeTime is how long a client may take over each of its turns in a handshake.
const HandshakeTime = 10 * time.Second

// pacedSigner has handshakes wait in line for the one costly step. If thousands shared the processor,
// all would run out of time together, and keep the requests in hand from ending too.
type pacedSigner struct {
	crypto.Signer
	turns      chan struct{}
	connection net.Conn
}

func (s pacedSigner) Sign(random io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	s.turns <- struct{}{}
	defer func() { <-s.turns }()
	// The wait was not the client's fault.
	if err := s.connection.SetDeadline(time.Now().Add(HandshakeTime)); err != nil {
		return nil, err
	}
	return s.Signer.Sign(random, digest, options)
}
