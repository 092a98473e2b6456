package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

const (
	rollCallEvery = time.Second
	// answerWithin is the time that workers have to answer a roll call.
	answerWithin = 500 * time.Millisecond
	// A worker that has missed absentAfter roll calls is taken to be gone.
	absentAfter = 3
)

// A roster knows which workers are there.
type roster struct {
	call func()

	mu      sync.Mutex
	workers map[workerKey]sighting
	// calls counts the roll calls, and last is the time of the latest.
	calls int
	last  time.Time
}

type workerKey struct {
	name     string
	instance int64
}

type sighting struct {
	status *proto.WorkerStatus
	call   int
}

func newRoster(conn *queue.Conn) (r *roster, err error) {
	r = &roster{workers: map[workerKey]sighting{}}
	if r.call, err = conn.RollCaller(r.heard); err == nil {
		r.refresh()
	}
	return r, err
}

func fixedRoster(only *proto.WorkerStatus) *roster {
	return &roster{workers: map[workerKey]sighting{{}: {status: only}}}
}

func (r *roster) heard(status *proto.WorkerStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.workers[workerKey{status.Name, status.Instance}] = sighting{status, r.calls}
}

// refresh calls the roll, if it is time.
func (r *roster) refresh() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.call == nil || time.Since(r.last) < rollCallEvery {
		return
	}
	for key, seen := range r.workers {
		if r.calls-seen.call >= absentAfter {
			delete(r.workers, key)
		}
	}
	r.calls, r.last = r.calls+1, time.Now()
	r.call()
}

// await calls the roll out of turn, and waits a while for answers that make a condition true.
func (r *roster) await(ctx context.Context, patience time.Duration, holds func() bool) {
	if r.call == nil || holds() {
		return
	}
	r.call()
	for until := time.Now().Add(patience); time.Now().Before(until); {
		if queue.Sleep(ctx, 10*time.Millisecond) != nil || holds() {
			return
		}
	}
}

func (r *roster) knows(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, seen := range r.workers {
		if seen.status.Name == name {
			return true
		}
	}
	return false
}

func (r *roster) all() []*proto.WorkerStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := []*proto.WorkerStatus{}
	for _, seen := range r.workers {
		all = append(all, seen.status)
	}
	slices.SortFunc(all, func(a, b *proto.WorkerStatus) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Instance, b.Instance))
	})
	return all
}

// capacity counts the slots of the workers that can run a lane's jobs, and those workers' jobs.
func (r *roster) capacity(lane proto.Lane, features []string) (slots, busy int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, seen := range r.workers {
		if s := seen.status; s.Slots[lane] > 0 && s.Protocol == proto.Version && len(proto.Lacking(features, s.Features)) == 0 {
			slots, busy = slots+s.Slots[lane], busy+s.Busy
		}
	}
	return slots, busy
}

// whyNobody explains a capacity of zero.
func (p *Pool) whyNobody(lane proto.Lane, features []string) string {
	if !p.conn.Connected() {
		return "no NATS server answers at " + p.conn.Address()
	}
	var misfits []string
	for _, status := range p.roster.all() {
		if status.Slots[lane] == 0 {
			continue
		}
		misfit := fmt.Sprintf("troupe %s (protocol %d)", printable(status.Product), status.Protocol)
		if lacking := proto.Lacking(features, status.Features); len(lacking) > 0 {
			misfit += " without " + strings.Join(lacking, ", ")
		}
		if !slices.Contains(misfits, misfit) {
			misfits = append(misfits, misfit)
		}
	}
	switch {
	case len(misfits) > 0:
		return fmt.Sprintf("no worker fits: this dispatcher is troupe %s (protocol %d), and the workers are %s",
			p.config.Product, proto.Version, strings.Join(misfits, "; "))
	case lane == proto.Fallback:
		return "no workers with Puppet are connected to " + p.conn.Address()
	}
	return "no workers are connected to " + p.conn.Address()
}

// printable keeps another program's text from steering the terminal.
func printable(text string) string {
	quoted := fmt.Sprintf("%q", text)
	return quoted[1 : len(quoted)-1]
}
