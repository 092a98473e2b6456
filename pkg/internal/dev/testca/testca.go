// Package testca is a certificate authority for tests and benchmarks, with a root and a signing authority as Puppet Server has.
package testca

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Authority signs certificates. Its methods panic, as only a bug can make them fail.
type Authority struct {
	Root, Signer *Identity
}

// Identity is a certificate with its key.
type Identity struct {
	Certificate *x509.Certificate
	key         crypto.Signer
	revoked     []x509.RevocationListEntry
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// QuickKey returns a key that costs next to nothing to make and to use.
func QuickKey() crypto.Signer { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// RSAKey returns the kind of key that Puppet makes; its default has 4096 bits.
func RSAKey(bits int) crypto.Signer { return must(rsa.GenerateKey(rand.Reader, bits)) }

// New returns an authority whose keys newKey makes.
func New(newKey func() crypto.Signer) *Authority {
	template := func(name string) *x509.Certificate {
		return &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign}
	}
	root := sign(template("Root CA"), newKey(), nil)
	return &Authority{root, sign(template("Signing CA"), newKey(), root)}
}

func sign(template *x509.Certificate, key crypto.Signer, issuer *Identity) *Identity {
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0), true
	if issuer == nil {
		issuer = &Identity{Certificate: template, key: key}
	}
	signed := must(x509.CreateCertificate(rand.Reader, template, issuer.Certificate, key.Public(), issuer.key))
	return &Identity{Certificate: must(x509.ParseCertificate(signed)), key: key}
}

// Extension returns one of Puppet's, by the numbers that follow 1.3.6.1.4.1.34380.1.
func Extension(text string, numbers ...int) pkix.Extension {
	return pkix.Extension{Id: slices.Concat(asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 34380, 1}, numbers), Value: must(asn1.MarshalWithParams(text, "utf8"))}
}

// Issue returns a certificate that serves a client, and a server on loopback.
func (a *Authority) Issue(name string, key crypto.Signer, extensions ...pkix.Extension) *Identity {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		ExtraExtensions: extensions,
	}, key, a.Signer)
}

// Revoke adds a certificate to the list of its issuer, i.
func (i *Identity) Revoke(other *Identity) {
	i.revoked = append(i.revoked, x509.RevocationListEntry{SerialNumber: other.Certificate.SerialNumber, RevocationTime: time.Now().Add(-time.Minute)})
}

func encoded(kind string, content []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content})
}

func (i *Identity) pem() []byte { return encoded("CERTIFICATE", i.Certificate.Raw) }

func (i *Identity) list() []byte {
	return encoded("X509 CRL", must(x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number: i.Certificate.SerialNumber, ThisUpdate: time.Now().Add(-time.Hour), NextUpdate: time.Now().AddDate(1, 0, 0), RevokedCertificateEntries: i.revoked,
	}, i.Certificate, i.key)))
}

// WriteSSLDir writes, or rewrites, an identity's folder as Puppet lays it out.
func (a *Authority) WriteSSLDir(folder string, own *Identity) (err error) {
	name := own.Certificate.Subject.CommonName + ".pem"
	for file, content := range map[string][]byte{
		"certs/ca.pem": slices.Concat(a.Signer.pem(), a.Root.pem()), "crl.pem": slices.Concat(a.Signer.list(), a.Root.list()),
		"certs/" + name: own.pem(), "private_keys/" + name: encoded("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(own.key))),
	} {
		file = filepath.Join(folder, file)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file+".new", content, 0o600), os.Rename(file+".new", file))
	}
	return err
}

// Client returns the configuration of a client with an identity, or with nil of an anonymous one.
func (a *Authority) Client(own *Identity) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(a.Root.Certificate)
	config.RootCAs.AddCert(a.Signer.Certificate)
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if own == nil {
			return &tls.Certificate{}, nil
		}
		return &tls.Certificate{Certificate: [][]byte{own.Certificate.Raw}, PrivateKey: own.key}, nil
	}
	return config
}
