package ssldir

import (
	"crypto"
	"crypto/rand"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"troupe/pkg/internal/dev/testca"
)

func TestNothingIsSignedForAClientThatLeftTheLine(t *testing.T) {
	for _, leaves := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			signer := pacedSigner{testca.QuickKey(), make(chan struct{}, 1), ours}
			signer.turns <- struct{}{}
			time.AfterFunc(2*time.Minute, func() {
				if leaves {
					theirs.Close()
				}
				<-signer.turns
			})
			if signature, err := signer.Sign(rand.Reader, make([]byte, 32), crypto.SHA256); (signature == nil) != leaves {
				t.Errorf("that the client left is %v, and signing gives %v", leaves, err)
			}
		})
	}
}
