package puppetdb_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// writeCertificates writes NAME.pem and NAME.key for ca, server and client.
func writeCertificates(dir string) error {
	var authority *x509.Certificate
	var authorityKey *rsa.PrivateKey
	for _, name := range []string{"ca", "server", "client"} {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		if err != nil {
			return err
		}
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
			IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, BasicConstraintsValid: true, IsCA: authority == nil,
		}
		if authority == nil {
			template.KeyUsage, authority, authorityKey = x509.KeyUsageCertSign, template, key
		}
		signed, err := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), authorityKey)
		if err != nil {
			return err
		}
		write := func(extension, kind string, content []byte) error {
			return os.WriteFile(filepath.Join(dir, name+extension), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600)
		}
		if err := errors.Join(write(".pem", "CERTIFICATE", signed), write(".key", "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))); err != nil {
			return err
		}
	}
	return nil
}
