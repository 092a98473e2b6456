package dispatch_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/embedded"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

func TestEveryJobHasOneResult(t *testing.T) {
	eachPool(t, dispatch.Config{}, worker.Config{}, func(t *testing.T, pool *dispatch.Pool) {
		code := []*snapshot.Snapshot{codeWith(t, "a/x", "old"), codeWith(t, "a/x", "new")}
		var inputs, want []string
		for i := range 300 {
			inputs, want = append(inputs, fmt.Sprintf("say %d\nread /code/a/x", i)), append(want, fmt.Sprintf("%doldnew", i))
		}
		wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(code, inputs...)}), want...)
		wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(code[1:], "read /code/a/x")}), "new")
		wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(code)}))
	})
}

func TestMessagesOfAnySize(t *testing.T) {
	eachPool(t, dispatch.Config{}, worker.Config{}, func(t *testing.T, pool *dispatch.Pool) {
		large := hex.EncodeToString(pooltest.Content("large", 1<<20))
		results := run(t, pool, dispatch.Batch{
			Jobs: scripts(nil, "file 30000000", "say "+large, "ask "+large, "ask secret"),
			Answer: func(_ context.Context, question []byte) ([]byte, error) {
				if string(question) == "secret" {
					return nil, errors.New("no")
				}
				return append(question, '!'), nil
			},
		})
		wantOutcomes(t, results, "", large, large+"!", "error: no")
		if files := results["n0"].Files; len(files) != 1 || !bytes.Equal(files[0].Data, pooltest.Content("n0", 30_000_000)) {
			t.Error("the large file did not arrive as it was made")
		}
	})
}

func TestDeclinedJobsTakeTheOtherLane(t *testing.T) {
	eachPool(t, dispatch.Config{}, worker.Config{Slots: bothLanes}, func(t *testing.T, pool *dispatch.Pool) {
		inputs := slices.Repeat([]string{"decline", "say plain"}, 100)
		wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(nil, inputs...)}), slices.Repeat([]string{"fallback after declined", "plain"}, 100)...)
		wantOutcomes(t, run(t, pool, dispatch.Batch{Lane: proto.Fallback, Jobs: scripts(nil, "decline")}), "fallback after ")
	})
}

func TestDeclineStandsWithoutPuppet(t *testing.T) {
	eachPool(t, dispatch.Config{}, worker.Config{}, func(t *testing.T, pool *dispatch.Pool) {
		results := run(t, pool, dispatch.Batch{Jobs: scripts(nil, "decline")})
		wantOutcomes(t, results, "declined")
		if !results["n0"].Reroute {
			t.Error("the result no longer asks for the other lane")
		}
	})
}

func TestBadJobsFailAlone(t *testing.T) {
	config := worker.Config{JobTimeout: 500 * time.Millisecond, Slots: map[proto.Lane]int{proto.Native: 1}}
	eachPool(t, dispatch.Config{}, config, func(t *testing.T, pool *dispatch.Pool) {
		const late = "timeout: the job took longer than the worker's limit of 500ms"
		wantOutcomes(t, run(t, pool, dispatch.Batch{Jobs: scripts(nil, "panic", "sleep 1h", "hang 1h", "say fine")}),
			"crash: the worker panicked: as the script says", late, late, "fine")
	})
}

func TestErrorsEndTheRun(t *testing.T) {
	eachPool(t, dispatch.Config{}, worker.Config{}, func(t *testing.T, pool *dispatch.Pool) {
		trouble := errors.New("trouble")
		_, err := try(t.Context(), t, pool, dispatch.Batch{
			Jobs:   scripts(nil, slices.Repeat([]string{"say x"}, 1000)...),
			Handle: func(*dispatch.Job, *proto.Result) error { return trouble },
		})
		if err != trouble {
			t.Errorf("a failed handler gave %v", err)
		}
		_, err = try(t.Context(), t, pool, dispatch.Batch{Jobs: func(yield func(*dispatch.Job, error) bool) { yield(nil, trouble) }})
		if err != trouble {
			t.Errorf("a failed source of jobs gave %v", err)
		}
	})
}

// BenchmarkEmbedded measures what the pool adds to a node with 30 KB of facts and a 400 KB catalog.
func BenchmarkEmbedded(b *testing.B) {
	pool := embed(b, dispatch.Config{}, worker.Config{Executor: readyMade{make([]byte, 400_000)}})
	facts := make([]byte, 30_000)
	b.ReportAllocs()
	b.ResetTimer()
	err := pool.Run(b.Context(), &dispatch.Batch{
		Jobs: func(yield func(*dispatch.Job, error) bool) {
			for i := 0; i < b.N && yield(&dispatch.Job{Node: "node", Input: facts}, nil); i++ {
			}
		},
		Handle: func(*dispatch.Job, *proto.Result) error { return nil },
	})
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		pool, err := embedded.Start(dispatch.Config{}, worker.Config{Executor: readyMade{}})
		if err != nil {
			b.Fatal(err)
		}
		wantOutcomes(b, run(b, pool, dispatch.Batch{Jobs: scripts(nil, "")}), "")
		pool.Close()
	}
}

type readyMade struct{ catalog []byte }

func (readyMade) Features() []string         { return nil }
func (readyMade) Caches() []proto.CacheStats { return nil }

func (r readyMade) Execute(context.Context, *worker.Task) (worker.Output, error) {
	return worker.Output{Files: []proto.File{{Name: "catalog", Data: r.catalog}}}, nil
}
