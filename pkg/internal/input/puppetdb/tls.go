package puppetdb

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
)

func (c *Config) tls(host string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CA != "" {
		text, err := os.ReadFile(c.CA)
		if err != nil {
			return nil, fmt.Errorf("cannot read the authority's certificate: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", c.CA)
		}
		// Go's own check knows no common names, so verify stands in for all of it.
		config.InsecureSkipVerify = true //nolint:gosec // see above
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if err := verify(state.PeerCertificates, config.RootCAs, host); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
			}
			return nil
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
		// A server outlives its certificate. While that is being replaced, the first may still be good.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			if renewed, err := tls.LoadX509KeyPair(c.Cert, c.Key); err == nil {
				return &renewed, nil
			}
			return &pair, nil
		}
	}
	return config, nil
}

// verify checks a server's chain as Puppet does, through Ruby's verify_certificate_identity: the common
// name counts if no alternative name is of a host. Older Puppet CAs signed certificates without any.
func verify(chain []*x509.Certificate, roots *x509.CertPool, host string) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	leaf := *chain[0]
	if len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 {
		if address := net.ParseIP(leaf.Subject.CommonName); address != nil {
			leaf.IPAddresses = []net.IP{address}
		} else {
			leaf.DNSNames = []string{leaf.Subject.CommonName}
		}
	}
	// With the name in its place, the authorities' constraints on names hold for it too.
	options.DNSName = host
	_, err := leaf.Verify(options)
	return err
}
