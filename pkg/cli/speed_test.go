package cli_test

import (
	"io"
	"runtime"
	"testing"

	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/source"
)

// Allocations hardly vary between machines, so they can guard speed where a clock cannot.
func TestANodeKeepsToItsAllocationBudget(t *testing.T) {
	const nodes, allowed = 36, 14_000 // the race detector adds up to a thousand, as it drops what is pooled
	fleet := benchFleet(t, 2*nodes)
	environment, err := fleet.Open(source.NewCache(1 << 30))
	if err != nil {
		t.Fatal(err)
	}
	listed, err := fleet.Nodes()
	if err != nil {
		t.Fatal(err)
	}
	// Every other node warms the caches first, so that those counted are new but their code is not.
	// It does so twice, as some things are kept only when they come again.
	var before, after runtime.MemStats
	for _, half := range []int{0, 0, 1} {
		runtime.ReadMemStats(&before)
		position := 0
		for node, err := range listed.Nodes(t.Context()) {
			position++
			if err != nil {
				t.Fatal(err)
			} else if (position-1)%6/3 != half {
				continue
			}
			if result := conformance.Compile(t.Context(), environment, node, nil); result.Err != nil {
				t.Fatal(result.Err)
			}
		}
		runtime.ReadMemStats(&after)
	}
	each := (after.Mallocs - before.Mallocs) / nodes
	t.Logf("%d allocations a node", each)
	if each > allowed {
		t.Errorf("a node makes %d allocations; the budget is %d", each, allowed)
	}
}

// BenchmarkFleet is a whole run in this process. It is the one to profile.
func BenchmarkFleet(b *testing.B) {
	fleet := benchFleet(b, 2000)
	for b.Loop() {
		args := append([]string{"compile", "--engine", "native", "--quiet", "--out", b.TempDir()}, fleet.Flags()...)
		if status := cli.Dispatcher(args, io.Discard, io.Discard); status != 0 {
			b.Fatalf("the run ended with status %d", status)
		}
	}
}
