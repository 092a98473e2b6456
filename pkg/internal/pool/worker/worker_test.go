package worker_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/packs"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

// A sender plays a dispatcher, one message at a time.
type sender struct {
	t       *testing.T
	conn    *queue.Conn
	results chan *proto.Result
	sent    uint64
	code    []string // the snapshots that its jobs name
}

func newSender(t *testing.T, server queue.Options) *sender {
	conn, err := queue.Connect(t.Context(), server, queue.Client{Role: queue.Dispatcher, Notify: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	s := &sender{t: t, conn: conn, results: make(chan *proto.Result, 10)}
	if _, err = conn.Ensure(t.Context(), time.Minute); err == nil {
		_, err = conn.Serve(proto.ResultSubject("B"), func(frame []byte) []byte {
			var result proto.Result
			receipt, _ := proto.Marshal(&proto.Receipt{Damaged: proto.Unmarshal(frame, &result) != nil})
			s.results <- &result
			return receipt
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *sender) send(batch, script string, alter ...func(frame []byte)) {
	s.sent++
	job := &proto.Job{Batch: batch, ID: s.sent, Attempt: 1, Node: "web", Lane: proto.Native, Snapshots: s.code, Input: []byte(script)}
	frame, err := proto.Marshal(job)
	for _, change := range alter {
		change(frame)
	}
	if err == nil {
		err = s.conn.Publish(s.t.Context(), job, frame)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *sender) awaitEmptyQueue() {
	pooltest.Eventually(s.t, "the queue is empty", func() bool {
		stored, err := s.conn.Stored(context.Background(), "*")
		return err == nil && len(stored) == 0
	})
}

func newServer(t *testing.T) queue.Options { return queue.Options{URL: pooltest.Server(t).ClientURL()} }

func TestJobsThatAreNotRun(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	pooltest.Worker(t, server, worker.Config{Name: "w", Product: "1.0.0"})
	s := newSender(t, server)
	s.send("B", "panic", func(frame []byte) {
		frame[1] = proto.Version + 1
		covered := append(bytes.Clone(frame[:3]), frame[7:]...)
		binary.BigEndian.PutUint32(frame[3:], crc32.Checksum(covered, crc32.MakeTable(crc32.Castagnoli)))
	})
	want := proto.Return{Reason: proto.Unfit, Message: "worker w (troupe 1.0.0, protocol 1) cannot read protocol 2"}
	if result := <-s.results; result.Returned == nil || *result.Returned != want {
		t.Errorf("a job of the next protocol gives %+v", result.Returned)
	}
	s.send("orphan", "say x")
	s.send("not-a-batch", "say x")
	s.awaitEmptyQueue()
}

// The executor goes on after a read that fails, as a module's code may.
func TestAJobThatMissedSomeCodeHasNoOutcome(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	pooltest.Worker(t, server, worker.Config{})
	s, all := newSender(t, server), map[string][]byte{}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: fstest.MapFS{"site.pp": {Data: []byte("include a")}}})
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	packed, err := packs.Build(code, 1<<20, nil, func(key string, content []byte) error {
		keys, all[key] = append(keys, key), packs.Seal(content)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	s.code = []string{packed.ID}
	// The manifest comes back first, then the index, and at last the file.
	for _, key := range slices.Backward(keys) {
		s.send("B", "read /code/site.pp")
		if result := <-s.results; result.Ending() != string(proto.Interrupted) || result.Outcome != nil {
			t.Errorf("without the pack %s the result is %+v", key, result)
		}
		if err := s.conn.Bucket().Put(t.Context(), key, all[key]); err != nil {
			t.Fatal(err)
		}
	}
	s.send("B", "read /code/site.pp")
	if result := <-s.results; string(result.Outcome) != "include a" {
		t.Errorf("with all its packs the result is %+v", result)
	}
}

func TestJobThatNobodyFinishes(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	s := newSender(t, server)
	if err := s.conn.Init(t.Context(), queue.Limits{AckWait: 100 * time.Millisecond}, time.Minute); err != nil {
		t.Fatal(err)
	}
	s.send("B", "say x")
	puller, err := s.conn.NewPuller(proto.Native)
	for taken := 0; taken < 5 && err == nil; {
		var delivery *queue.Delivery
		if delivery, err = puller.Next(); delivery != nil {
			taken++
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	pooltest.Worker(t, server, worker.Config{})
	if result := <-s.results; result.Ending() != string(proto.Abandoned) {
		t.Errorf("got %+v", result)
	}
}

func TestProbesMetricsAndLogs(t *testing.T) {
	t.Parallel()
	server, address := newServer(t), pooltest.FreeAddress(t)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	await := func(path string, status int, want string) {
		t.Helper()
		pooltest.Eventually(t, path+" has "+want, func() bool {
			response, err := http.Get("http://" + address + path)
			if err != nil {
				return false
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return response.StatusCode == status && strings.Contains(string(body), want)
		})
	}
	stop := pooltest.Worker(t, queue.Options{URL: pooltest.FreeAddress(t)}, worker.Config{Listen: address})
	await("/livez", 200, "ok")
	await("/readyz", 503, "not available")
	stop()

	stop = pooltest.Worker(t, server, worker.Config{
		Listen: address, JobTimeout: time.Second, Slots: map[proto.Lane]int{proto.Native: 3},
		Log: slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	await("/readyz", 200, "ok")
	s := newSender(t, server)
	s.send("B", "say hunter2")
	await("/metrics", 200, `troupe_worker_jobs_total{ending="done",lane="native"} 1`)
	await("/metrics", 200, `troupe_worker_slots{lane="native"} 3`)
	await("/metrics", 200, `troupe_worker_job_duration_seconds_count{lane="native"} 1`)
	await("/metrics", 200, `troupe_cache_size_bytes{cache="packs"} 0`)
	s.send("B", "hang 1h")
	await("/livez", 503, "does not stop")
	stop()
	text, _ := os.ReadFile(log.Name())
	if !bytes.Contains(text, []byte(`"ending":"timeout","node":"web"`)) || bytes.Contains(text, []byte("hunter2")) {
		t.Errorf("the log is:\n%s", text)
	}
}
