package faults

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/packs"
	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

type scenario struct {
	name string
	run  func(*testing.T, *site)
}

// inCluster runs scenarios one after another, as a cluster takes a while to start.
func inCluster(t *testing.T, scenarios ...scenario) {
	t.Parallel()
	s := newSite(t, 3).init(queue.Limits{AckWait: ackWait})
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) { scenario.run(t, s) })
	}
}

func TestWorkerFaults(t *testing.T) {
	inCluster(t,
		scenario{"all replaced", allReplaced},
		scenario{"large result and slow job", largeAndSlow},
		scenario{"corrupt packs", corruptPacks},
		scenario{"corrupt messages", corruptMessages},
		scenario{"killed, frozen and cut off", workersLost},
		scenario{"crashed by a job", poisonJob})
}

func TestServerFaults(t *testing.T) {
	inCluster(t, scenario{"leader killed", leaderKilled}, scenario{"leader cut off", leaderCutOff})
}

func allReplaced(t *testing.T, s *site) {
	workers := startWorkers(t, s.url, 2)
	results := midway(func() {
		dismiss(t, workers...)
		workers = startWorkers(t, s.url, 2)
	}).run(t, s)
	if count := repeated(results); count > 0 {
		t.Errorf("%d jobs ran twice, though their workers were stopped in good order", count)
	}
	dismiss(t, workers...)
}

func largeAndSlow(t *testing.T, s *site) {
	defer dismiss(t, startWorkers(t, s.url, 2)...)
	results := drill{nodes: 20, extra: map[int]string{0: "sleep " + (ackWait * 3 / 2).String(), 1: "file 30000000"}}.run(t, s)
	if !bytes.Equal(results[1].Files[1].Data, pooltest.Content("1", 30_000_000)) {
		t.Error("the large file did not arrive as it was made")
	}
	if results[0].Deliveries > 1 {
		t.Error("the slow job was taken from its worker")
	}
}

func corruptPacks(t *testing.T, s *site) {
	bucket, err := s.jetStream(t).KeyValue(t.Context(), proto.CodeBucket)
	if err != nil {
		t.Fatal(err)
	}
	var workers []*pooltest.Process
	drill{nodes: 40, before: func(node int) {
		if node != 1 {
			return
		}
		keys, err := bucket.Keys(t.Context())
		for i, key := range keys {
			_, putErr := bucket.Put(t.Context(), key, [][]byte{[]byte("noise"), packs.Seal([]byte("other code"))}[i%2])
			err = errors.Join(err, putErr)
		}
		if err != nil {
			t.Error(err)
		}
		workers = startWorkers(t, s.url, 1)
	}}.run(t, s)
	dismiss(t, workers...)
	if !strings.Contains(workers[0].Output(), "lost or damaged") {
		t.Error("the worker met no damaged pack")
	}
}

func corruptMessages(t *testing.T, s *site) {
	network := newLink(t, s.servers[0].address)
	defer dismiss(t, startWorkers(t, network.address, 1)...)
	// The first is in a job. The second is in a result, as the job has a line end after the ">".
	network.setGarble("say <node 3>", "<node 30>class")
	results := drill{nodes: 40}.run(t, s)
	if left := network.setGarble(); len(left) > 0 || repeated(results[3:4]) == 0 {
		t.Errorf("%q passed unharmed, and the damaged job took %d attempts", left, results[3].Attempt)
	}
}

func workersLost(t *testing.T, s *site) {
	network := newLink(t, s.servers[0].address)
	workers := append(startWorkers(t, s.url, 3), startWorkers(t, network.address, 1)...)
	healed := make(chan struct{})
	d := midway(func() {
		workers[0].Kill()
		workers[1].Signal(syscall.SIGSTOP)
		network.setCut(true)
		time.AfterFunc(ackWait+time.Second, func() {
			workers[1].Signal(syscall.SIGCONT)
			network.setCut(false)
			close(healed)
		})
	})
	// The batch outlasts the fault, so that it gets the late results as well.
	d.extra = map[int]string{149: "sleep " + ackWait.String()}
	if repeated(d.run(t, s)) == 0 {
		t.Error("no job was lost with the workers")
	}
	<-healed
	dismiss(t, workers[2])
	t.Run("afterwards", func(t *testing.T) { drill{nodes: 20}.run(t, s) })
	dismiss(t, workers[1], workers[3])
}

func poisonJob(t *testing.T, s *site) {
	startWorkers(t, s.url, 2)
	failure := drill{nodes: 60, extra: map[int]string{20: "crash"}}.run(t, s)[20].Failure
	if failure == nil || failure.Kind != proto.Crash || !strings.Contains(failure.Message, "fatal error: as the script says") {
		t.Errorf("the job that crashes ended with %+v", failure)
	}
}

func leaderKilled(t *testing.T, s *site) {
	startWorkers(t, s.url, 2)
	leader := s.leader(t)
	midway(leader.Kill).run(t, s)
	s.start(leader)
}

func leaderCutOff(t *testing.T, s *site) {
	leader := s.leader(t)
	startWorkers(t, s.url, 1)
	startWorkers(t, leader.address, 1)
	heal := time.AfterFunc(time.Hour, func() { leader.setCutOff(false) })
	defer heal.Stop()
	midway(func() {
		leader.setCutOff(true)
		heal.Reset(10 * time.Second)
	}).run(t, s)
}

func TestLoneServerRestarted(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1).init(queue.Limits{AckWait: ackWait})
	startWorkers(t, s.url, 2)
	server := s.servers[0]
	t.Run("with its storage", func(t *testing.T) {
		midway(func() {
			server.Kill()
			s.start(server)
		}).run(t, s)
	})
	t.Run("without its storage", func(t *testing.T) {
		results := midway(func() {
			server.Kill()
			if err := os.RemoveAll(server.store); err != nil {
				t.Error(err)
			}
			s.start(server)
			// This one has to get all of the code after the bucket is gone.
			startWorker(t, s.url)
		}).run(t, s)
		if repeated(results) == 0 {
			t.Error("no job was lost with the storage")
		}
	})
}

func TestStorageFull(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	for name, limits := range map[string]queue.Limits{"code": {CodeBytes: 2000}, "jobs": {JobBytes: 2000}} {
		t.Run(name, func(t *testing.T) {
			if _, err := (drill{nodes: 100}).try(t, s.init(limits)); !errors.Is(err, queue.ErrFull) {
				t.Errorf("got %v", err)
			}
		})
	}
}
