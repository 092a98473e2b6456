package faults

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/workercli"
	"troupe/proto"
)

func TestMain(m *testing.M) {
	pooltest.Main(m, map[string]func([]string) int{
		"worker":          scriptWorker,
		"real-worker":     func(args []string) int { return workercli.Main(args, os.Stdout, os.Stderr) },
		"real-dispatcher": func(args []string) int { return cli.Dispatcher(args, os.Stdout, os.Stderr) },
	})
}

// scriptWorker takes a URL and a number of slots.
func scriptWorker(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	slots, _ := strconv.Atoi(args[1])
	err := worker.Serve(ctx, queue.Options{URL: args[0]}, worker.Config{
		Executor: pooltest.Executor{}, Slots: map[proto.Lane]int{proto.Native: slots},
		Log: slog.New(slog.NewTextHandler(os.Stderr, nil)), Isolate: os.Args,
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// ackWait is short, so that a lost worker's jobs come back soon.
const ackWait = 2 * time.Second

// A site is one NATS server, or a cluster whose routes pass through links.
type site struct {
	t       testing.TB
	servers []*natsServer
	url     string
}

type natsServer struct {
	*pooltest.Process
	name, address, config, store string
	routes                       []*link
}

func newSite(t testing.TB, size int) *site {
	s := &site{t: t}
	var urls, routeAddresses []string
	for i := range size {
		folder := t.TempDir()
		s.servers = append(s.servers, &natsServer{
			name: fmt.Sprint("s", i), address: pooltest.FreeAddress(t),
			config: filepath.Join(folder, "nats.conf"), store: filepath.Join(folder, "store"),
		})
		urls, routeAddresses = append(urls, "nats://"+s.servers[i].address), append(routeAddresses, pooltest.FreeAddress(t))
	}
	s.url = strings.Join(urls, ",")
	var links []*link
	var routes []string
	for i, address := range routeAddresses {
		links = append(links, newLink(t, address))
		routes = append(routes, strconv.Quote("nats://"+links[i].address))
	}
	for i, server := range s.servers {
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream { store_dir: %q }\n", server.name, server.address, server.store)
		server.routes = links
		if size > 1 {
			config += fmt.Sprintf("cluster { name: test, listen: %q, advertise: %q, no_advertise: true, routes: [%s] }\n",
				routeAddresses[i], links[i].address, strings.Join(slices.Delete(slices.Clone(routes), i, i+1), ","))
		}
		if err := os.WriteFile(server.config, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, server := range s.servers {
		s.start(server)
	}
	return s
}

func (s *site) start(server *natsServer) {
	server.Process = pooltest.Start(s.t, pooltest.Command(s.t, pooltest.NATSServer, "--config", server.config))
}

func (server *natsServer) setCutOff(cut bool) {
	for _, route := range server.routes {
		route.setCutFor(server.name, cut)
	}
}

func (s *site) config() dispatch.Config {
	return dispatch.Config{Server: queue.Options{URL: s.url}, Wait: 2 * time.Minute}
}

func (s *site) init(limits queue.Limits) *site {
	s.t.Helper()
	if err := dispatch.Init(s.t.Context(), s.config(), limits); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// startWorker returns at once. The worker has two slots.
func startWorker(t testing.TB, url string) *pooltest.Process {
	return pooltest.Start(t, pooltest.Command(t, "worker", url, "2"))
}

func startWorkers(t testing.TB, url string, count int) (workers []*pooltest.Process) {
	for range count {
		workers = append(workers, startWorker(t, url))
	}
	awaitReady(t, workers...)
	return workers
}

func awaitReady(t testing.TB, workers ...*pooltest.Process) {
	for _, w := range workers {
		pooltest.Eventually(t, "a worker is ready", func() bool { return strings.Contains(w.Output(), "msg=ready") })
	}
}

// dismiss stops workers in good order. Killed ones would leave pulls behind for the next test.
func dismiss(t testing.TB, workers ...*pooltest.Process) {
	for _, w := range workers {
		w.Signal(syscall.SIGTERM)
	}
	for _, w := range workers {
		if status := w.Wait(); status != 0 {
			t.Errorf("a worker that was told to stop exited with %d", status)
		}
	}
}

func (s *site) jetStream(t testing.TB) jetstream.JetStream {
	conn, err := nats.Connect(s.url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	if err != nil {
		t.Fatal(err)
	}
	return js
}

// leader waits until every server has all of the stream, and returns the one that leads it.
func (s *site) leader(t testing.TB) (leader *natsServer) {
	js := s.jetStream(t)
	defer js.Conn().Close()
	pooltest.Eventually(t, "the cluster is whole", func() bool {
		stream, err := js.Stream(context.Background(), proto.JobStream)
		if err != nil {
			return false
		}
		cluster := stream.CachedInfo().Cluster
		for _, replica := range cluster.Replicas {
			if replica.Offline || !replica.Current {
				return false
			}
		}
		for _, server := range s.servers {
			if server.name == cluster.Leader {
				leader = server
			}
		}
		return leader != nil && len(cluster.Replicas) == len(s.servers)-1
	})
	return leader
}
