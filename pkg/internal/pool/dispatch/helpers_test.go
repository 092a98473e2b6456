package dispatch_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/embedded"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

var bothLanes = map[proto.Lane]int{proto.Native: 2, proto.Fallback: 1}

// eachPool runs a test on an embedded pool, and on one with a server between.
func eachPool(t *testing.T, config dispatch.Config, workerConfig worker.Config, test func(*testing.T, *dispatch.Pool)) {
	t.Parallel()
	workerConfig.Executor = pooltest.Executor{}
	t.Run("embedded", func(t *testing.T) { test(t, embed(t, config, workerConfig)) })
	t.Run("remote", func(t *testing.T) {
		config.Server = newServer(t)
		startWorker(t, config.Server, workerConfig)
		test(t, connect(t, config))
	})
}

func embed(t testing.TB, config dispatch.Config, workerConfig worker.Config) *dispatch.Pool {
	t.Helper()
	pool, err := embedded.Start(config, workerConfig)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

func newServer(t testing.TB) queue.Options { return queue.Options{URL: pooltest.Server(t).ClientURL()} }

// startWorker returns once the worker answers roll calls.
func startWorker(t testing.TB, server queue.Options, config worker.Config) (stop func()) {
	t.Helper()
	if config.Name == "" {
		config.Name = "first"
	}
	stop = pooltest.Worker(t, server, config)
	awaitWorker(t, server, config.Name)
	return stop
}

// awaitWorker returns a status that has the worker, which may be late for any one roll call.
func awaitWorker(t testing.TB, server queue.Options, name string) (status *dispatch.Status) {
	t.Helper()
	pooltest.Eventually(t, "the worker is there", func() bool {
		status = inspect(t, server)
		return slices.ContainsFunc(status.Workers, func(w *proto.WorkerStatus) bool { return w.Name == name })
	})
	return status
}

func inspect(t testing.TB, server queue.Options) *dispatch.Status {
	t.Helper()
	status, err := dispatch.Inspect(t.Context(), dispatch.Config{Server: server})
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func connect(t testing.TB, config dispatch.Config) *dispatch.Pool {
	t.Helper()
	pool, err := dispatch.Connect(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

// codeWith returns a snapshot at /code, from names and contents in turn.
func codeWith(t testing.TB, files ...string) *snapshot.Snapshot {
	t.Helper()
	fsys := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		fsys[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: fsys})
	if err != nil {
		t.Fatal(err)
	}
	return code
}

// scripts gives each script a job, whose nodes are named n0, n1 and so on.
func scripts(code []*snapshot.Snapshot, scripts ...string) iter.Seq2[*dispatch.Job, error] {
	return func(yield func(*dispatch.Job, error) bool) {
		for i, script := range scripts {
			if !yield(&dispatch.Job{Node: fmt.Sprint("n", i), Code: code, Input: []byte(script)}, nil) {
				return
			}
		}
	}
}

// try runs a batch and returns its results by node. It fails the test if a node has two.
func try(ctx context.Context, t testing.TB, pool *dispatch.Pool, batch dispatch.Batch) (map[string]*proto.Result, error) {
	var mu sync.Mutex
	results := map[string]*proto.Result{}
	handle := batch.Handle
	batch.Handle = func(job *dispatch.Job, result *proto.Result) error {
		mu.Lock()
		defer mu.Unlock()
		if results[job.Node] != nil {
			t.Errorf("%s has two results", job.Node)
		}
		if results[job.Node] = result; handle != nil {
			return handle(job, result)
		}
		return nil
	}
	return results, pool.Run(ctx, &batch)
}

func run(t testing.TB, pool *dispatch.Pool, batch dispatch.Batch) map[string]*proto.Result {
	t.Helper()
	results, err := try(t.Context(), t, pool, batch)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func wantOutcomes(t testing.TB, results map[string]*proto.Result, want ...string) {
	t.Helper()
	if len(results) != len(want) {
		t.Fatalf("got %d results, want %d", len(results), len(want))
	}
	for i, outcome := range want {
		result := results[fmt.Sprint("n", i)]
		got := string(result.Outcome)
		if result.Failure != nil {
			got = fmt.Sprintf("%s: %s", result.Failure.Kind, result.Failure.Message)
		}
		if got != outcome {
			t.Errorf("n%d: got %.200q, want %.200q", i, got, outcome)
		}
	}
}
