package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

const (
	superviseEvery = 250 * time.Millisecond
	// After a lane has been quiet for quietAfter, the stream is asked whether it still has the jobs.
	quietAfter = time.Second
	// tellAfter is how long a lane has no worker before the user hears of it.
	tellAfter = 1500 * time.Millisecond
)

// A laneWatch is what the supervisor remembers of a lane.
type laneWatch struct {
	lane proto.Lane
	// served is when the lane last had a worker or no need of one, and worked when it last had a
	// worker with a job.
	served, worked, checked time.Time
	told                    string
}

// An attempt is a flight as the supervisor saw it.
type attempt struct {
	flight    *flight
	number    int
	published time.Time
}

// supervise looks out for what no message announces: workers that leave, and jobs that vanish.
func (r *run) supervise() {
	var watches []*laneWatch
	var lastTurn time.Time
	for {
		// After a suspension the watches start again, as the workers were not absent all that while.
		if time.Since(lastTurn) > queue.SuspendedAfter {
			watches = nil
			for _, lane := range proto.Lanes {
				watches = append(watches, &laneWatch{lane: lane, served: time.Now(), worked: time.Now()})
			}
		}
		lastTurn = time.Now()
		r.roster.refresh()
		for _, watch := range watches {
			r.watch(watch)
		}
		if queue.Sleep(r.ctx, superviseEvery) != nil {
			return
		}
	}
}

func (r *run) watch(w *laneWatch) {
	slots, busy := r.roster.capacity(w.lane, r.batch.Features)
	r.windows[w.lane].resize(max(leastWindow[w.lane], 2*slots))
	attempts, progress := r.attempts(w.lane)
	now := time.Now()
	quiet := now.Sub(progress) >= quietAfter
	if busy > 0 || slots == 0 || !quiet || len(attempts) == 0 {
		w.worked = now
	}
	if slots > 0 || !quiet || len(attempts) == 0 && w.told == "" {
		w.served, w.told = now, ""
	} else if len(attempts) > 0 {
		r.mindAbsence(w, attempts)
	}
	if r.embedded() || !quiet || len(attempts) == 0 || now.Sub(w.checked) < quietAfter {
		return
	}
	w.checked = now
	// Workers that stay idle beside a waiting job mean a consumer that has lost track of it.
	if overlooked := now.Sub(w.worked) > 3*r.ackWait; overlooked || r.streamHasNone(w.lane) {
		w.worked = now
		for _, a := range attempts {
			if now.Sub(a.published) >= quietAfter {
				a.flight.judge(a.number, lost)
			}
		}
	}
}

func (r *run) attempts(lane proto.Lane) (attempts []attempt, progress time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.flights {
		f.mu.Lock()
		if f.wire.Lane == lane {
			a := attempt{f, f.wire.Attempt, f.published}
			if a.published.IsZero() {
				a.published = time.Now()
			}
			attempts = append(attempts, a)
		}
		f.mu.Unlock()
	}
	return attempts, r.progress[lane]
}

// mindAbsence deals with jobs in a lane that nobody serves.
func (r *run) mindAbsence(w *laneWatch, attempts []attempt) {
	reason := r.whyNobody(w.lane, r.batch.Features)
	switch absent := time.Since(w.served); {
	case r.embedded():
		r.fail(errors.New(reason))
	case absent >= r.config.Wait && w.lane == r.lane:
		r.fail(fmt.Errorf("%s; gave up after %v", reason, r.config.Wait))
	case absent >= r.config.Wait:
		for _, a := range attempts {
			a.flight.judge(a.number, unserved)
		}
	case absent >= tellAfter && reason != w.told:
		w.told = reason
		r.config.Notify(fmt.Sprintf("%s; waiting up to %v", reason, r.config.Wait))
	}
}

func (r *run) streamHasNone(lane proto.Lane) bool {
	ctx, cancel := context.WithTimeout(r.ctx, time.Second)
	defer cancel()
	stored, err := r.conn.Stored(ctx, r.id)
	if queue.Missing(err) {
		r.restore(ctx)
	}
	return err == nil && stored[r.id][lane] == 0
}
