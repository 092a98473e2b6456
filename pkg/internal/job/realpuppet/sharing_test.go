package realpuppet

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/snapshot"
)

func TestTheSidesOfADiffKeepTheirProcesses(t *testing.T) {
	pool := New(2)
	defer pool.Close()
	if !pool.Installed() {
		testkit.Missing(t, "Puppet")
	}
	files := fstest.MapFS{"manifests/site.pp": {Data: []byte(`notify { 'process': message => inline_template('<%= Process.pid %>') }`)}}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: files})
	if err != nil {
		t.Fatal(err)
	}
	var jobs sync.WaitGroup
	var processes sync.Map
	for range 2 {
		jobs.Go(func() {
			for _, side := range []string{"from", "to", "from", "to", "from", "to"} {
				environment := Environment{Code: code, Dir: "/code", Name: side, Version: pool.installs()[0].Version}
				result, err := pool.Compile(t.Context(), environment, &inventory.Node{Name: "n", Facts: []byte("{}")}, time.Minute)
				if err != nil {
					t.Error(err)
					return
				}
				compiled, err := catalog.Decode(result.Catalog)
				if err != nil || compiled.Environment != side {
					t.Errorf("no catalog of %s: %v, %v", side, err, result.Err)
					return
				}
				processes.Store(compiled.Resource("Notify", "process").Parameters[0].Value, side)
			}
		})
	}
	jobs.Wait()
	started := 0
	for range processes.Range {
		started++
	}
	// Both jobs begin on one side, so one of its two processes is replaced.
	if started > 3 {
		t.Errorf("%d processes were started", started)
	}
}

func TestOnlyAnAbandonedProcessIsReplacedWhileOursIsBusy(t *testing.T) {
	pool, ours := New(2), Environment{Name: "ours"}
	theirs := &server{environment: Environment{Name: "theirs"}, stage: &stage{scratch: t.TempDir()}, lastUsed: time.Now()}
	pool.busy, pool.idle = []*Environment{{Name: "ours"}}, []*server{theirs}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := pool.take(ended, &ours); !errors.Is(err, context.Canceled) || len(pool.idle) != 1 {
		t.Fatalf("it did not wait: %v", err)
	}
	theirs.lastUsed = time.Now().Add(-2 * abandonedAfter)
	if taken, err := pool.take(ended, &ours); taken != nil || err != nil || len(pool.idle) != 0 {
		t.Errorf("it made no room: %v, %v", taken, err)
	}
}
