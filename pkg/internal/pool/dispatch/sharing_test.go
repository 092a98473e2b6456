package dispatch_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

func TestSmallBatchPassesALargeOneAndCancelClearsIt(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t)}
	startWorker(t, config.Server, worker.Config{Slots: bothLanes})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var handled atomic.Int64
	ended := make(chan error)
	large, largeCode := connect(t, config), []*snapshot.Snapshot{codeWith(t, "x", "large")}
	go func() {
		_, err := try(ctx, t, large, dispatch.Batch{
			Jobs: scripts(largeCode, slices.Repeat([]string{"sleep 10ms\nread /code/x"}, 100_000)...),
			Handle: func(_ *dispatch.Job, result *proto.Result) error {
				handled.Add(1)
				if string(result.Outcome) != "large" {
					return errors.New("the large batch read " + string(result.Outcome))
				}
				return nil
			},
		})
		ended <- err
	}()
	pooltest.Eventually(t, "the large batch runs", func() bool { return handled.Load() > 0 })
	small := dispatch.Batch{Jobs: scripts([]*snapshot.Snapshot{codeWith(t, "x", "small")}, slices.Repeat([]string{"read /code/x"}, 10)...)}
	wantOutcomes(t, run(t, connect(t, config), small), slices.Repeat([]string{"small"}, 10)...)
	pooltest.Eventually(t, "the queue holds a window of the large batch alone", func() bool {
		lane := inspect(t, config.Server).Lanes[0]
		return lane.Batches == 1 && lane.Slots == 2 && lane.Waiting+lane.Running > 0 && lane.Waiting <= 64
	})
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the large batch ended with %v", err)
	}
}

func TestCancelRemovesTheJobs(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t)}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pool := connect(t, config)
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := try(ctx, t, pool, dispatch.Batch{Jobs: scripts(nil, "", "", "")}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	pooltest.Eventually(t, "the jobs wait", func() bool { return inspect(t, config.Server).Lanes[0].Waiting == 3 })
	cancel()
	running.Wait()
	if lane := inspect(t, config.Server).Lanes[0]; lane.Waiting != 0 || lane.Batches != 0 {
		t.Errorf("the queue is left as %+v", lane)
	}
}

func TestOnlyChangedPacksAreSent(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t)}
	pooltest.Worker(t, config.Server, worker.Config{Name: "first"})
	large := string(pooltest.Content("large", 3<<20))
	var stored []*dispatch.Status
	for _, text := range []string{"before", "after"} {
		code := []*snapshot.Snapshot{codeWith(t, "large", large, "site.pp", text)}
		wantOutcomes(t, run(t, connect(t, config), dispatch.Batch{Jobs: scripts(code, "read /code/site.pp")}), text)
		stored = append(stored, awaitWorker(t, config.Server, "first"))
	}
	if packs, bytes := stored[1].Packs-stored[0].Packs, stored[1].PackBytes-stored[0].PackBytes; packs != 3 || bytes > 5000 {
		t.Errorf("the change added %d packs of %d bytes", packs, bytes)
	}
	if fetched := stored[1].Workers[0].Caches[0].Bytes; fetched > 100_000 {
		t.Errorf("the worker has fetched %d bytes", fetched)
	}
}

func TestHalfUpgradedPool(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t), Product: "2.0.0", Wait: 3 * time.Second}
	startWorker(t, config.Server, worker.Config{Name: "old", Product: "1.0.0"})
	batch := dispatch.Batch{Features: []string{"novelty"}, Jobs: scripts(nil, slices.Repeat([]string{"say x"}, 30)...)}
	results, err := try(t.Context(), t, connect(t, config), batch)
	const want = "no worker fits: this dispatcher is troupe 2.0.0 (protocol 1), and the workers are troupe 1.0.0 (protocol 1) without novelty; gave up after 3s"
	if len(results) > 0 || err == nil || err.Error() != want {
		t.Errorf("with only an old worker: %d results, %v", len(results), err)
	}
	startWorker(t, config.Server, worker.Config{Name: "new", Executor: pooltest.Executor{Offers: []string{"novelty"}}})
	config.Wait = time.Minute
	results = run(t, connect(t, config), batch)
	wantOutcomes(t, results, slices.Repeat([]string{"x"}, 30)...)
	for node, result := range results {
		if result.Worker != "new" {
			t.Errorf("%s ran on %s", node, result.Worker)
		}
	}
}

func TestWorkerMayComeLate(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t), Wait: time.Minute}
	var told []string
	config.Notify = func(message string) {
		told = append(told, message)
		pooltest.Worker(t, config.Server, worker.Config{})
	}
	wantOutcomes(t, run(t, connect(t, config), dispatch.Batch{Jobs: scripts(nil, "say x")}), "x")
	if want := "no workers are connected to " + config.Server.URL + "; waiting up to 1m0s"; !slices.Equal(told, []string{want}) {
		t.Errorf("the user was told %q", told)
	}
}

func TestGivingUp(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t), Wait: 300 * time.Millisecond}
	_, err := try(t.Context(), t, connect(t, config), dispatch.Batch{Jobs: scripts(nil, "")})
	wantError(t, err, "no workers are connected to "+config.Server.URL+"; gave up after 300ms")

	_, err = try(t.Context(), t, embed(t, config, worker.Config{Executor: pooltest.Executor{}}), dispatch.Batch{Lane: proto.Fallback, Jobs: scripts(nil, "")})
	wantError(t, err, "no workers with Puppet")

	config.Server = queue.Options{URL: pooltest.Server(t, func(o *server.Options) { o.JetStream = false }).ClientURL()}
	_, err = dispatch.Connect(t.Context(), config)
	wantError(t, err, "start it with --jetstream")

	config.Server = queue.Options{URL: pooltest.FreeAddress(t)}
	_, err = dispatch.Connect(t.Context(), config)
	wantError(t, err, "no NATS server answers at "+config.Server.URL)
}

func TestLastingTroubleFailsTheJob(t *testing.T) {
	t.Parallel()
	pool := embed(t, dispatch.Config{}, worker.Config{Executor: pooltest.Executor{}})
	wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(nil, "stumble", "say x")}), "abandoned: gave up after 9 tries: stumbled", "x")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestPuppetMayJoinAfterTheRollCall(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t)}
	pool := connect(t, config)
	pooltest.Worker(t, config.Server, worker.Config{Slots: bothLanes})
	wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(nil, "decline")}), "fallback after declined")
}

func TestDeclineStandsIfPuppetLeaves(t *testing.T) {
	t.Parallel()
	config := dispatch.Config{Server: newServer(t), Wait: 3 * time.Second}
	startWorker(t, config.Server, worker.Config{})
	stop := startWorker(t, config.Server, worker.Config{Name: "puppet", Slots: map[proto.Lane]int{proto.Fallback: 1}})
	pool := connect(t, config)
	wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(nil, "decline")}), "fallback after declined")
	stop()
	wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(nil, slices.Repeat([]string{"decline"}, 20)...)}), slices.Repeat([]string{"declined"}, 20)...)
}
