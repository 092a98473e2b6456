package puppetdb_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"troupe/pkg/internal/input/puppetdb"
)

func TestFaults(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "about\n"+r.Header.Get("X-Authentication"), code)
		}
	}
	for _, test := range []struct {
		want     string
		fault    http.HandlerFunc
		attempts int32
	}{
		{"503 Service Unavailable: about [token]", status(503), 4},
		{"429", status(429), 4},
		{"403", status(403), 1},
		{"307", status(307), 1},
		{"refuses the query: about", status(400), 1},
		{"not whole JSON", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"certname": "a"},`) }, 4},
		{"not whole JSON", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `null`) }, 4},
		{"broke off", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "9")
			fmt.Fprint(w, `[]`)
		}, 4},
		{"EOF", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 4},
	} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// After the first query's attempts, only one more fails.
			if n := requests.Add(1); n <= test.attempts || n == 5 {
				test.fault(w, r)
			} else {
				fmt.Fprint(w, "[]")
			}
		}))
		client, err := puppetdb.New(puppetdb.Config{URL: strings.Replace(server.URL, "//", "//me:hush@", 1), Token: "hush-hush", Timeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.Query(t.Context(), "nodes {}")
		contains(t, fmt.Sprint(err), test.want)
		equal(t, "a secret is shown", strings.Contains(fmt.Sprint(err), "hush"), false)
		equal(t, test.want+": attempts", requests.Load(), test.attempts)
		answer, err := client.Query(t.Context(), "nodes {}")
		equal(t, test.want+": the next answer", fmt.Sprint(string(answer), err), "[]<nil>")
		server.Close()
	}
}

func TestAServerThatStalls(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	client, _ := puppetdb.New(puppetdb.Config{URL: server.URL, Timeout: 20 * time.Millisecond})
	_, err := client.Query(t.Context(), "nodes {}")
	contains(t, fmt.Sprint(err), "no whole answer within 20ms")
}

func TestBadConfigurations(t *testing.T) {
	for want, config := range map[string]puppetdb.Config{
		"expected a URL": {URL: "127.0.0.1:8081"},
		"with https":     {URL: "http://127.0.0.1", CA: "ca.pem"},
		"together":       {URL: "https://127.0.0.1", Cert: "client.pem"},
		"no certificate": {URL: "https://127.0.0.1", CA: "testdata/site.pp"},
		"one line":       {URL: "https://127.0.0.1", Token: "a\nb"},
	} {
		_, err := puppetdb.New(config)
		contains(t, fmt.Sprint(err), want)
	}
}
