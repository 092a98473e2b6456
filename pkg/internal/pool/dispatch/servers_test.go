package dispatch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/snapshot"
)

// configured starts a server from the text of its configuration. JetStream is on if that has a block for it.
func configured(t *testing.T, text string) *server.Server {
	return pooltest.Server(t, func(options *server.Options) {
		file := filepath.Join(t.TempDir(), "nats.conf")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		options.JetStream = false
		if err := options.ProcessConfigFile(file); err != nil {
			t.Fatal(err)
		}
	})
}

func wantAPoolThatWorks(t *testing.T, ofDispatcher, ofWorker queue.Options) {
	t.Helper()
	startWorker(t, ofWorker, worker.Config{})
	if err := dispatch.Init(t.Context(), dispatch.Config{Server: ofDispatcher}, queue.Limits{}); err != nil {
		t.Fatal(err)
	}
	large := string(pooltest.Content("large", 600_000))
	code := []*snapshot.Snapshot{codeWith(t, "a", "text", "b", large)}
	results := run(t, connect(t, dispatch.Config{Server: ofDispatcher}), dispatch.Batch{Jobs: scripts(code, "read /code/a", "read /code/b")})
	wantOutcomes(t, results, "text", large)
	if inspect(t, ofDispatcher).Packs == 0 {
		t.Error("the bucket has no code")
	}
}

func TestServersWithLimitsOfTheirOwn(t *testing.T) {
	for name, text := range map[string]string{
		"server":    "max_payload: 64KB\njetstream { limits { max_ack_pending: 100, duplicate_window: 10s, max_request_batch: 1 } }",
		"account":   "jetstream {}\nno_auth_user: u\naccounts { A { users: [{user: u, password: p}], jetstream { max_bytes_required: true, max_file: 40MB, max_ack_pending: 50, max_streams: 2 } } }",
		"lone leaf": fmt.Sprintf("server_name: a\njetstream {}\nleafnodes { remotes: [{url: 'nats://%s'}] }", pooltest.FreeAddress(t)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := queue.Options{URL: configured(t, text).ClientURL()}
			wantAPoolThatWorks(t, options, options)
		})
	}
}

func TestLeafNodes(t *testing.T) {
	for name, own := range map[string]string{"without JetStream": "", "with a domain of its own": "jetstream { domain: edge }"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := pooltest.FreeAddress(t)
			hub := configured(t, fmt.Sprintf("jetstream { domain: hub }\nleafnodes { listen: '%s' }", address))
			leaf := configured(t, fmt.Sprintf("server_name: leaf\n%s\nleafnodes { remotes: [{url: 'nats://%s'}] }", own, address))
			pooltest.Eventually(t, "the leaf has joined", func() bool { return hub.NumLeafNodes() == 1 })
			near, far := queue.Options{URL: hub.ClientURL()}, queue.Options{URL: leaf.ClientURL(), Domain: "hub"}
			if own == "" {
				wantAPoolThatWorks(t, far, near)
			} else {
				wantAPoolThatWorks(t, near, far)
			}
		})
	}
}
