package job

import (
	"fmt"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/snapshot"
)

// allocations counts those of a warm compile that makes so many calls.
func allocations(t *testing.T, calls int, compile func(*Job, Side) *engine.Result) float64 {
	manifest := fmt.Sprintf("function f() {} Integer[1, %d].each |$i| { f() }", calls)
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: fstest.MapFS{"manifests/site.pp": {Data: []byte(manifest)}}})
	if err != nil {
		t.Fatal(err)
	}
	job := &Job{Spec: &Spec{Timeout: time.Minute, TraceLevel: TraceAll, TraceSlow: 1}, executor: New(Config{CacheBytes: 1 << 24})}
	side := Side{Code: code, Options: engine.Options{Code: "/code"}, Node: inventory.Node{Name: "a", Facts: []byte("{}")}}
	// The least of several, as the race detector makes pools forget.
	least := 1e9
	for range 30 {
		least = min(least, testing.AllocsPerRun(1, func() {
			if failure := compile(job, side).Err; failure != nil {
				t.Fatal(failure)
			}
		}))
	}
	return least
}

func TestTracingThatIsOffAllocatesNothing(t *testing.T) {
	hooked := func(job *Job, side Side) *engine.Result { return job.compileNatively(t.Context(), side) }
	bare := func(job *Job, side Side) *engine.Result { return job.runEngine(t.Context(), side) }
	few, many, without := allocations(t, 2, hooked), allocations(t, 200, hooked), allocations(t, 2, bare)
	if few != without || many != few {
		t.Errorf("%v allocations for 2 steps and %v for 200, against %v without the hook", few, many, without)
	}
}
