package serve

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"troupe/pkg/internal/puppet/settings"
)

const (
	probeTime = 3 * time.Second
	// probeLife is how long a change of the upstream's configuration goes unnoticed.
	probeLife = time.Minute
)

// upstream is the Puppet Server that agents are redirected to.
//
// Older agents ask for compression after a redirect too, but then take the compressed bytes
// for the answer. Puppet Server compresses by default, and nothing in a redirect can stop it.
type upstream struct {
	url       string
	clientTLS func() *tls.Config

	mu         sync.Mutex
	probed     time.Time
	compresses bool
}

// unreadable returns an error if the client could not read the upstream's answer to its request.
func (u *upstream) unreadable(request *http.Request) error {
	agent, known := settings.ParseRelease(request.Header.Get("X-Puppet-Version"))
	if !known || agent.Since(8, 6, 0) || agent.Major == 7 && agent.Since(7, 30, 0) {
		return nil
	}
	// Other requests have no answer to speak of, or only the status counts, as for an unchanged CRL.
	if request.Method != http.MethodGet && request.Method != http.MethodPost || !strings.HasPrefix(request.URL.Path, "/puppet/") || !u.probe() {
		return nil
	}
	return fmt.Errorf("%s compresses its answers, which Puppet %s cannot read after a redirect: "+
		"set gzip-enable: false in that server's webserver.conf, or upgrade the agent to 7.30 or 8.6", u.url, agent.Version)
}

// probe reports whether the upstream compresses. One that we cannot reach may still be within the agents' reach.
func (u *upstream) probe() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.probed) < probeLife {
		return u.compresses
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, u.url+"/status/v1/services", nil) // the URL has been checked
	response, err := (&http.Transport{TLSClientConfig: u.clientTLS(), DisableKeepAlives: true}).RoundTrip(request)
	u.probed, u.compresses = time.Now(), false
	if err == nil {
		defer response.Body.Close()
		u.compresses = response.Uncompressed
	}
	return u.compresses
}
