// Package ssldir reads a server's certificates from a folder that is laid out as Puppet's, and
// says who a client is. Files that change are read again, so a revocation needs no restart.
package ssldir

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Files names what a server needs of an ssldir.
type Files struct{ Authorities, Revocations, Certificate, Key string }

// In returns the files of a certname.
func In(folder, certname string) Files {
	return Files{
		Authorities: filepath.Join(folder, "certs", "ca.pem"), Revocations: filepath.Join(folder, "crl.pem"),
		Certificate: filepath.Join(folder, "certs", certname+".pem"), Key: filepath.Join(folder, "private_keys", certname+".pem"),
	}
}

// Dir is an open ssldir. It is safe for concurrent use.
type Dir struct {
	files   Files
	report  func(error)
	signing chan struct{}

	mu     sync.Mutex
	stamps []os.FileInfo
	own    *tls.Certificate
	trust  *trust
	config *tls.Config
}

// Open reads the files. Report hears of each later attempt to read them again, with nil if it succeeded.
func Open(files Files, signers int, report func(error)) (*Dir, error) {
	d := &Dir{files: files, report: report, signing: make(chan struct{}, signers)}
	d.stamps = d.stat()
	return d, d.load()
}

func (d *Dir) stat() (stamps []os.FileInfo) {
	for _, name := range []string{d.files.Authorities, d.files.Revocations, d.files.Certificate, d.files.Key} {
		info, _ := os.Stat(name) // loading tells why
		stamps = append(stamps, info)
	}
	return stamps
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// load keeps the earlier half of whichever it cannot read, so that a renewal that is half done holds up no revocation.
func (d *Dir) load() error {
	trusted, trustErr := loadTrust(d.files.Authorities, d.files.Revocations)
	if trustErr == nil {
		d.trust = trusted
	}
	own, ownErr := tls.LoadX509KeyPair(d.files.Certificate, d.files.Key)
	if ownErr == nil {
		d.own = &own
	} else {
		ownErr = fmt.Errorf("cannot use the certificate %s with the key %s: %w", d.files.Certificate, d.files.Key, ownErr)
	}
	if d.trust != nil && d.own != nil {
		d.config = d.newConfig(d.trust.chained(*d.own))
	}
	return errors.Join(trustErr, ownErr)
}

func (d *Dir) newConfig(own tls.Certificate) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: d.trust.pool,
		SessionTicketsDisabled: true, // each run of an agent is a new process
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			paced := own
			paced.PrivateKey = pacedSigner{own.PrivateKey.(crypto.Signer), d.signing, hello.Conn}
			return &paced, nil
		},
	}
}

func (d *Dir) current() (*trust, *tls.Config) {
	stamps := d.stat()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.EqualFunc(stamps, d.stamps, unchanged) {
		d.stamps = d.stat()
		d.report(d.load())
	}
	return d.trust, d.config
}

// ServerConfig asks clients for a certificate, and checks that one of the authorities signed it. Identify checks the rest.
func (d *Dir) ServerConfig() *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		_, config := d.current()
		return config, nil
	}}
}

// ClientConfig trusts the servers of the site's authorities, and shows no certificate.
func (d *Dir) ClientConfig() *tls.Config {
	trusted, _ := d.current()
	return &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: trusted.pool}
}

// ErrAnonymous is the error for a client without a certificate.
var ErrAnonymous = errors.New("the request has no client certificate")

// Identify returns a client's certificate, if that is good now. It is for each request, as connections outlast revocations.
func (d *Dir) Identify(connection *tls.ConnectionState) (*x509.Certificate, error) {
	if connection == nil || len(connection.VerifiedChains) == 0 {
		return nil, ErrAnonymous
	}
	trusted, _ := d.current()
	chain := connection.VerifiedChains[0]
	if err := trusted.check(chain, time.Now()); err != nil {
		return nil, err
	}
	return chain[0], nil
}
