package faults

import (
	"cmp"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"troupe/pkg/internal/dev/bench/synth"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/pool/queue"
)

var (
	chaosNodes = flag.Int("chaos", 0, "run this many nodes under random faults")
	chaosSeed  = flag.Uint64("seed", 0, "the seed of the faults; by default a new one")
)

// newChaos starts a cluster, and four workers with the given function.
func newChaos(t *testing.T, start func(t testing.TB, url string) *pooltest.Process) *chaos {
	if *chaosNodes == 0 {
		t.Skip("`make chaos` runs this test")
	}
	seed := cmp.Or(*chaosSeed, rand.Uint64())
	t.Logf("seed %d", seed)
	s := newSite(t, 3).init(queue.Limits{AckWait: 5 * time.Second})
	c := &chaos{t: t, site: s, random: rand.New(rand.NewPCG(seed, 0)), start: func() *pooltest.Process { return start(t, s.url) }}
	for range 4 {
		c.workers = append(c.workers, c.start())
	}
	awaitReady(t, c.workers...)
	return c
}

func TestChaosWithScripts(t *testing.T) {
	c := newChaos(t, startWorker)
	struck := make(chan struct{}, 1)
	struck <- struct{}{}
	d := drill{nodes: *chaosNodes, extra: map[int]string{*chaosNodes / 3: "crash", *chaosNodes / 2: "file 30000000"}}
	d.before = func(node int) {
		// One fault at a time: three servers do not outlive the loss of two.
		if node%250 == 100 && len(struck) == 1 {
			<-struck
			go func() {
				defer func() { struck <- struct{}{} }()
				c.strike()
			}()
		}
	}
	defer func() { <-struck }()
	results := d.run(t, c.site)
	if results[*chaosNodes/3].Failure == nil {
		t.Error("the job that crashes did not fail")
	}
	t.Logf("%d nodes have one right result each; %d were started more than once", len(results), repeated(results))
}

// TestChaosWithCompiles wants of the programs, under faults, the catalogs that an undisturbed embedded run gives.
func TestChaosWithCompiles(t *testing.T) {
	c := newChaos(t, func(t testing.TB, url string) *pooltest.Process {
		return pooltest.Start(t, pooltest.Command(t, "real-worker", "--nats", url, "--jobs", "2"))
	})
	nodes, home := max(*chaosNodes/5, 1), filepath.Join(testkit.Root(t), "bench", "fleet")
	fleet := conformance.Fleet{Code: filepath.Join(home, "code"), Facts: t.TempDir(), BaseModulePath: []string{"/usr/share/puppet/modules"}, Puppet: "7"}
	maker, err := synth.NewFleet(filepath.Join(home, "base-facts"))
	if err != nil {
		t.Fatal(err)
	}
	// The classifier paces the run, so that it lasts for many faults on any machine.
	classifier := filepath.Join(t.TempDir(), "classifier")
	if err := errors.Join(maker.WriteFacts(fleet.Facts, 0, nodes), os.WriteFile(classifier, []byte("#!/bin/sh\nsleep 0.2\necho '{}'\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	compile := func(out string, flags ...string) *pooltest.Process {
		args := slices.Concat([]string{"compile", "--engine", "native", "--out", out}, fleet.Flags(), flags)
		return pooltest.Start(t, pooltest.Command(t, "real-dispatcher", args...))
	}
	calm, troubled := t.TempDir(), t.TempDir()
	if status := compile(calm).Wait(); status != 0 {
		t.Fatalf("the undisturbed run exited with %d", status)
	}
	dispatcher := compile(troubled, "--nats", c.site.url, "--wait", "1m", "--enc", classifier, "--enc-jobs", "1")
	pooltest.Eventually(t, "a catalog is written", func() bool {
		written, _ := filepath.Glob(filepath.Join(troubled, "[a-z]*.msgpack"))
		return len(written) > 0
	})
	t.Log("the dispatcher is suspended for longer than its --wait")
	freeze(dispatcher, 70*time.Second)
	for running := true; running; {
		select {
		case <-dispatcher.Exited():
			running = false
		case <-time.After(2 * time.Second):
			c.strike()
		}
	}
	if status := dispatcher.Wait(); status != 0 {
		t.Fatalf("the dispatcher exited with %d", status)
	}
	files, _ := os.ReadDir(fleet.Facts)
	var tally conformance.Tally
	for _, file := range files {
		node := strings.TrimSuffix(file.Name(), filepath.Ext(file.Name()))
		want, wantErr := conformance.ReadAnswer(calm, node)
		got, gotErr := conformance.ReadAnswer(troubled, node)
		if err := errors.Join(wantErr, gotErr); err != nil {
			t.Fatal(err)
		}
		tally.Add(node, want, got)
	}
	if !tally.Agreed() || len(files) != nodes {
		var differences strings.Builder
		tally.Write(&differences, 5, 4)
		t.Fatalf("the two runs differ:\n%s", &differences)
	}
	t.Logf("%d nodes have the catalogs of the undisturbed run", nodes)
}

type chaos struct {
	t       *testing.T
	site    *site
	random  *rand.Rand
	start   func() *pooltest.Process
	workers []*pooltest.Process
}

func (c *chaos) strike() {
	for i, w := range c.workers {
		select {
		case <-w.Exited():
			c.workers[i] = c.start()
			awaitReady(c.t, c.workers[i])
		default:
		}
	}
	victim := c.random.IntN(len(c.workers))
	server := c.site.servers[c.random.IntN(len(c.site.servers))]
	length := time.Duration(1+c.random.IntN(8)) * time.Second
	switch c.random.IntN(7) {
	case 0:
		c.t.Log("a worker is killed")
		c.workers[victim].Kill()
	case 1:
		c.t.Logf("a worker is frozen for %v", length)
		freeze(c.workers[victim], length)
	case 2:
		c.t.Log("all workers are replaced")
		for i, w := range c.workers {
			w.Signal(syscall.SIGTERM)
			c.workers[i] = c.start()
		}
		awaitReady(c.t, c.workers...)
	case 3:
		server = c.site.leader(c.t)
		fallthrough
	case 4:
		c.t.Logf("server %s is killed for %v", server.name, length)
		server.Kill()
		time.Sleep(length)
		c.site.start(server)
	case 5:
		c.t.Logf("server %s is frozen for %v", server.name, length)
		freeze(server.Process, length)
	case 6:
		c.t.Logf("server %s is cut off for %v", server.name, 3*length)
		server.setCutOff(true)
		time.Sleep(3 * length)
		server.setCutOff(false)
	}
	c.site.leader(c.t)
}

func freeze(process *pooltest.Process, length time.Duration) {
	process.Signal(syscall.SIGSTOP)
	time.Sleep(length)
	process.Signal(syscall.SIGCONT)
}
