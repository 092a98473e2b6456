package ssldir

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// trust is the site's authorities, with what each has revoked.
type trust struct {
	pool        *x509.CertPool
	authorities []*authority
}

type authority struct {
	certificate *x509.Certificate
	issuer      *authority // nil for a root
	list        *x509.RevocationList
	revoked     map[string]bool // by serial number
}

func loadTrust(authorities, revocations string) (*trust, error) {
	certificates, err := readPEM(authorities, "CERTIFICATE", x509.ParseCertificate)
	if err != nil {
		return nil, err
	}
	lists, err := readPEM(revocations, "X509 CRL", parseList)
	if err != nil {
		return nil, err
	}
	t := &trust{pool: x509.NewCertPool()}
	for _, certificate := range certificates {
		t.pool.AddCert(certificate)
		t.authorities = append(t.authorities, newAuthority(certificate, lists))
	}
	for _, a := range t.authorities {
		if !signedBy(a.certificate, a) {
			if a.issuer = t.issuerOf(a.certificate); a.issuer == nil {
				return nil, fmt.Errorf("%s lacks the authority that signed %q", authorities, a.certificate.Subject.CommonName)
			}
		}
		// Agents that are left to their default ask the same of the file.
		if a.list == nil {
			return nil, fmt.Errorf("%s has no list of revocations from the authority %q", revocations, a.certificate.Subject.CommonName)
		}
	}
	return t, nil
}

func readPEM[T any](file, kind string, parse func([]byte) (T, error)) (all []T, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == kind {
			parsed, err := parse(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			all = append(all, parsed)
		}
	}
	if all == nil {
		return nil, fmt.Errorf("%s holds no %s in PEM form", file, kind)
	}
	return all, nil
}

// parseList also reads version 1, which OpenSSL may write for an outside root, and agents accept.
// Go reads only version 2, which is the same with a number in front.
func parseList(der []byte) (*x509.RevocationList, error) {
	var parts struct{ Signed, Algorithm, Signature asn1.RawValue }
	if _, err := asn1.Unmarshal(der, &parts); err != nil || bytes.HasPrefix(parts.Signed.Bytes, []byte{asn1.TagInteger}) {
		return x509.ParseRevocationList(der)
	}
	signed := parts.Signed.FullBytes
	parts.Signed.FullBytes, parts.Signed.Bytes = nil, append([]byte{asn1.TagInteger, 1, 1}, parts.Signed.Bytes...)
	numbered, err := asn1.Marshal(parts)
	if err != nil {
		return nil, err
	}
	list, err := x509.ParseRevocationList(numbered)
	if err == nil {
		list.RawTBSRevocationList = signed
	}
	return list, err
}

// newAuthority takes the latest of the lists that the certificate signed.
func newAuthority(certificate *x509.Certificate, lists []*x509.RevocationList) *authority {
	a := &authority{certificate: certificate, revoked: map[string]bool{}}
	for _, list := range lists {
		if list.CheckSignatureFrom(certificate) == nil && (a.list == nil || !list.ThisUpdate.Before(a.list.ThisUpdate)) {
			a.list = list
		}
	}
	if a.list != nil {
		for _, entry := range a.list.RevokedCertificateEntries {
			a.revoked[entry.SerialNumber.String()] = true
		}
	}
	return a
}

func signedBy(certificate *x509.Certificate, a *authority) bool {
	return bytes.Equal(certificate.RawIssuer, a.certificate.RawSubject) &&
		a.certificate.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) == nil
}

func (t *trust) issuerOf(certificate *x509.Certificate) *authority {
	return t.find(func(a *authority) bool { return signedBy(certificate, a) })
}

func (t *trust) find(wanted func(*authority) bool) *authority {
	if at := slices.IndexFunc(t.authorities, wanted); at >= 0 {
		return t.authorities[at]
	}
	return nil
}

// chained adds the intermediate authorities to a server's certificate, for agents that have only the root.
func (t *trust) chained(own tls.Certificate) tls.Certificate {
	if len(own.Certificate) == 1 {
		for a := t.issuerOf(own.Leaf); a != nil && a.issuer != nil && len(own.Certificate) <= len(t.authorities); a = a.issuer {
			own.Certificate = append(slices.Clip(own.Certificate), a.certificate.Raw)
		}
	}
	return own
}

// check follows a verified chain from its first certificate up to a root, whatever the client sent of it.
func (t *trust) check(chain []*x509.Certificate, now time.Time) error {
	certificate := chain[0]
	var issuer *authority
	if len(chain) > 1 {
		issuer = t.find(func(a *authority) bool { return a.certificate.Equal(chain[1]) })
	}
	switch {
	case issuer == nil:
		return errors.New("the client certificate is not from an authority of this site")
	case certificate.Subject.CommonName == "":
		return errors.New("the client certificate has no common name")
	}
	for range t.authorities {
		switch name := certificate.Subject.CommonName; {
		case issuer.revoked[certificate.SerialNumber.String()]:
			return fmt.Errorf("the certificate of %q is revoked", name)
		case now.After(certificate.NotAfter):
			return fmt.Errorf("the certificate of %q has expired", name)
		case !issuer.list.NextUpdate.IsZero() && now.After(issuer.list.NextUpdate):
			return fmt.Errorf("the server's list of what %q has revoked has expired", issuer.certificate.Subject.CommonName)
		case issuer.issuer == nil:
			return nil
		}
		certificate, issuer = issuer.certificate, issuer.issuer
	}
	return errors.New("the site's authorities sign each other, and none is a root")
}
