package ssldir

import (
	"crypto"
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// HandshakeTime is how long a client may take over each of its turns in a handshake.
const HandshakeTime = 10 * time.Second

// longWait is that after which a client may have left the line.
const longWait = time.Second

// pacedSigner has handshakes wait in line for the one costly step. If thousands shared the processor,
// all would run out of time together, and keep the requests in hand from ending too.
type pacedSigner struct {
	crypto.Signer
	turns      chan struct{}
	connection net.Conn
}

func (s pacedSigner) Sign(random io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	came := time.Now()
	s.turns <- struct{}{}
	defer func() { <-s.turns }()
	// If the line were so long that agents gave up, signing for those would keep it so for ever.
	if time.Since(came) > longWait && hasLeft(s.connection) {
		return nil, net.ErrClosed
	}
	// The wait was not the client's fault.
	if err := s.connection.SetDeadline(time.Now().Add(HandshakeTime)); err != nil {
		return nil, err
	}
	return s.Signer.Sign(random, digest, options)
}

// hasLeft is for a client that awaits our answer to its hello, and so has nothing to say.
func hasLeft(connection net.Conn) bool {
	err := connection.SetReadDeadline(time.Now().Add(200 * time.Microsecond))
	if err == nil {
		_, err = connection.Read(make([]byte, 1))
	}
	return !errors.Is(err, os.ErrDeadlineExceeded)
}
