package source

import (
	"sync"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

func TestATableGivesEveryoneTheFirstValueWhileItGrows(t *testing.T) {
	const keys, writers = 3000, 4
	var table Table[int, int]
	var seen [writers][keys]int
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for key := range keys {
				seen[writer][key] = table.LoadOrStore(key, key*writers+writer)
				if again, found := table.Load(key); !found || again != seen[writer][key] {
					t.Errorf("key %d had %d, and then %d, %v", key, seen[writer][key], again, found)
				}
			}
		})
	}
	group.Wait()
	for writer := range writers {
		for key, got := range seen[writer] {
			if got != seen[0][key] || got/writers != key {
				t.Fatalf("key %d gave %d and %d", key, seen[0][key], got)
			}
		}
	}
	if _, found := table.Load(keys); found {
		t.Error("found a key that nobody stored")
	}
}

// A reader's shortcut through a cell must not serve one that wants more of it.
func TestACellTellsEachReaderWhatItWants(t *testing.T) {
	tree := treeOf(t, NewCache(1<<20), fstest.MapFS{"a": {Data: []byte("text")}})
	wanting := &Sieve{Wants: func(Read) bool { return true }}
	indifferent := &Sieve{Wants: func(Read) bool { return false }}
	readers := []struct {
		reads func() *Reads
		told  bool
	}{
		{func() *Reads { return nil }, false},
		{NewReads, true},
		{func() *Reads { return NewSiftedReads(wanting) }, true},
		{func() *Reads { return NewSiftedReads(indifferent) }, false},
	}
	for warnings := range 2 {
		for order := range 4 * 4 * 4 * 4 {
			var cell Cell[string]
			worked := 0
			for turn := range 4 {
				kind := readers[order>>(2*turn)&3]
				reads := kind.reads()
				r := NewReader(tree, host.None{}, nil, reads)
				got := cell.Get(r, func() string {
					worked++
					for range warnings {
						r.Warn(diag.Warning{Message: "mind"})
					}
					text, _ := r.Read("/code/a")
					return text
				})
				told := reads != nil && reads.Files["/code/a"] != 0
				if got != "text" || worked != 1 || told != kind.told || len(r.Warnings()) != warnings {
					t.Fatalf("order %d, turn %d: %q, worked %d times, told %v, warned %v", order, turn, got, worked, told, r.Warnings())
				}
			}
		}
	}
}
