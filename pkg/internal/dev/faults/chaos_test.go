package faults

import (
	"flag"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/queue"
)

var (
	chaosNodes = flag.Int("chaos", 0, "run this many nodes under random faults")
	chaosSeed  = flag.Uint64("seed", 0, "the seed of the faults; by default a new one")
)

func TestChaos(t *testing.T) {
	if *chaosNodes == 0 {
		t.Skip("`make chaos` runs this test")
	}
	seed := *chaosSeed
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("seed %d", seed)
	s := newSite(t, 3).init(queue.Limits{AckWait: 5 * time.Second})
	c := &chaos{t: t, site: s, random: rand.New(rand.NewPCG(seed, 0)), workers: startWorkers(t, s.url, 4)}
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
	results := d.run(t, s)
	if results[*chaosNodes/3].Failure == nil {
		t.Error("the job that crashes did not fail")
	}
	t.Logf("%d nodes have one right result each; %d were started more than once", len(results), repeated(results))
}

type chaos struct {
	t       *testing.T
	site    *site
	random  *rand.Rand
	workers []*pooltest.Process
}

func (c *chaos) strike() {
	for i, w := range c.workers {
		select {
		case <-w.Exited():
			c.workers[i] = startWorkers(c.t, c.site.url, 1)[0]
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
			c.workers[i] = startWorker(c.t, c.site.url)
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
