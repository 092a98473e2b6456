package puppetdb

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func answering(status int, requests *atomic.Int32) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(status)
		fmt.Fprint(w, "[]")
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	return server
}

func queryWith(t *testing.T, config Config, times int) (err error) {
	t.Helper()
	config.Timeout = time.Minute
	client, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for range times {
		_, err = client.Query(t.Context(), "nodes {}")
	}
	return err
}

func TestACommonNameCountsOnlyWithoutOtherNames(t *testing.T) {
	// sign makes a certificate. Without a parent it is an authority's.
	sign := func(template x509.Certificate, name string, parent *tls.Certificate) *tls.Certificate {
		public, key, _ := ed25519.GenerateKey(nil)
		template.Subject, template.BasicConstraintsValid, template.IsCA = pkix.Name{CommonName: name}, true, parent == nil
		if template.NotAfter.IsZero() {
			template.NotAfter = time.Now().Add(time.Hour)
		}
		if parent == nil {
			parent = &tls.Certificate{Leaf: &template, PrivateKey: key}
		}
		signed, err := x509.CreateCertificate(rand.Reader, &template, parent.Leaf, public, parent.PrivateKey)
		if err != nil {
			t.Fatal(err)
		}
		leaf, _ := x509.ParseCertificate(signed)
		return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}
	}
	var plain x509.Certificate
	authority, file := sign(plain, "Puppet CA", nil), filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Leaf.Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, certificate := range map[string]*tls.Certificate{
		"<nil>":             sign(plain, "localhost", authority),
		"valid for other":   sign(plain, "other", authority),
		"valid for another": sign(x509.Certificate{DNSNames: []string{"another"}}, "localhost", authority),
		"unknown authority": sign(plain, "localhost", sign(plain, "Puppet CA", nil)),
		"expired":           sign(x509.Certificate{NotAfter: time.Now().Add(-time.Hour)}, "localhost", authority),
	} {
		server := answering(http.StatusOK, new(atomic.Int32))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
		server.StartTLS()
		err := queryWith(t, Config{URL: strings.Replace(server.URL, "127.0.0.1", "localhost", 1), CA: file}, 1)
		server.Close()
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestServersAreTriedInTurn(t *testing.T) {
	var toBroken, toSound atomic.Int32
	broken, sound := answering(http.StatusServiceUnavailable, &toBroken), answering(http.StatusOK, &toSound)
	for _, server := range []*httptest.Server{broken, sound} {
		server.Start()
		defer server.Close()
	}
	list := strings.Replace(broken.URL, "//", "//me:a,b@", 1) + " , " + sound.URL + "/,"
	if err := queryWith(t, Config{URL: list}, 3); err != nil || toBroken.Load() != 1 || toSound.Load() != 3 {
		t.Errorf("got %v after %d and %d requests", err, toBroken.Load(), toSound.Load())
	}
	sound.Close()
	if got := fmt.Sprint(queryWith(t, Config{URL: list}, 1)); !strings.Contains(got, broken.URL+": it answers 503") || !strings.Contains(got, "nor at "+sound.URL) {
		t.Errorf("got %s", got)
	}
}
