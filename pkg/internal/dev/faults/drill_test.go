package faults

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

// A drill is a batch during which something goes wrong.
type drill struct {
	nodes int
	// before is called before each job is given to the pool.
	before func(node int)
	// extra holds more commands for some nodes.
	extra map[int]string
}

// midway calls a fault when the queue is full and every slot is busy, with a third of the jobs to come.
func midway(fault func()) drill {
	return drill{nodes: 150, before: func(node int) {
		if node == 100 {
			fault()
		}
	}}
}

const codeFiles = 200

func fileName(i int) string { return fmt.Sprintf("modules/m%d/init.pp", i%codeFiles) }

// run returns the results, having checked that each node has one, and that it is the one which an
// undisturbed worker gives. Nodes whose extra commands crash are left to the caller.
func (d drill) run(t testing.TB, s *site) []*proto.Result {
	t.Helper()
	results, err := d.try(t, s)
	if err != nil {
		t.Fatal(err)
	}
	for node, got := range results {
		switch {
		case got == nil:
			t.Fatalf("node %d has no result", node)
		case d.extra[node] == "crash":
		case got.Failure != nil:
			t.Errorf("node %d failed: %s", node, got.Failure.Message)
		case string(got.Outcome) != fmt.Sprintf("<node %d>class %s in %s", node, fileName(node), t.Name()):
			t.Errorf("node %d has the outcome %q", node, got.Outcome)
		case len(got.Files) == 0 || !bytes.Equal(got.Files[0].Data, pooltest.Content(fmt.Sprint(node), 20_000)):
			t.Errorf("node %d has the wrong file", node)
		}
	}
	return results
}

func (d drill) try(t testing.TB, s *site) ([]*proto.Result, error) {
	files := fstest.MapFS{}
	for i := range codeFiles {
		files[fileName(i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "class %s in %s", fileName(i), t.Name())}
	}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: files})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute+time.Duration(d.nodes)*100*time.Millisecond)
	defer cancel()
	pool, err := dispatch.Connect(ctx, s.config())
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	var mu sync.Mutex
	results := make([]*proto.Result, d.nodes)
	return results, pool.Run(ctx, &dispatch.Batch{
		Jobs: func(yield func(*dispatch.Job, error) bool) {
			for node := range d.nodes {
				if d.before != nil {
					d.before(node)
				}
				script := fmt.Sprintf("say <node %d>\nsleep 20ms\nread /code/%s\nfile 20000\n%s", node, fileName(node), d.extra[node])
				if !yield(&dispatch.Job{Node: fmt.Sprint(node), Code: []*snapshot.Snapshot{code}, Input: []byte(script)}, nil) {
					return
				}
			}
		},
		Handle: func(job *dispatch.Job, result *proto.Result) error {
			mu.Lock()
			defer mu.Unlock()
			var node int
			if _, err := fmt.Sscan(job.Node, &node); err != nil || results[node] != nil {
				return fmt.Errorf("node %s has a second result", job.Node)
			}
			results[node] = result
			return nil
		},
	})
}

// repeated counts the jobs that were started more than once.
func repeated(results []*proto.Result) (count int) {
	for _, result := range results {
		if result.Attempt > 1 || result.Deliveries > 1 {
			count++
		}
	}
	return count
}
