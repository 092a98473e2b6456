package serve_test

import (
	"compress/gzip"
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

func TestAnAgentIsNotSentWhereItCannotReadTheAnswer(t *testing.T) {
	s := newSite(t)
	own, err := tls.LoadX509KeyPair(filepath.Join(s.dir, "ssl/certs/puppet.pem"), filepath.Join(s.dir, "ssl/private_keys/puppet.pem"))
	s.check(err)
	for _, compresses := range []bool{true, false} {
		other := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if compresses {
				w.Header().Set("Content-Encoding", "gzip")
				_ = gzip.NewWriter(w).Close()
			}
		}))
		other.TLS = &tls.Config{Certificates: []tls.Certificate{own}}
		other.StartTLS()
		defer other.Close()
		client := s.start("--upstream", other.URL, "--node", "canary").agent("web1")
		for version, reads := range map[string]bool{"7.23.0": false, "7.30.0": true, "8.5.1": false, "8.6.0": true, "9.0.0": true, "": true} {
			got := client.do(http.MethodGet, "/puppet/v3/node/web1?environment=production", "", "X-Puppet-Version", version)
			if compresses && !reads {
				got.is(http.StatusBadGateway, "gzip-enable: false", version)
			} else {
				got.is(http.StatusTemporaryRedirect)
			}
			client.do(http.MethodPut, "/puppet/v3/report/web1?environment=production", "", "X-Puppet-Version", version).is(http.StatusTemporaryRedirect)
		}
	}
}
