package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/exports"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

const (
	// maxRounds ends the search for exports that no longer change. A real site needs an agent run for each.
	maxRounds = 12
	// maxDiscoveries bounds the further rounds that ask a new query, or find its rows. Code that
	// cannot go on without one answer shows its next query only once it has that.
	maxDiscoveries = 100
	// maxHeld is how many bytes of the collectors' results wait in memory. Those beyond it are compiled once more.
	maxHeld = 1 << 30
)

// send runs a batch to its end. Under --exports fleet, a run's first batch is
// repeated for the collectors, and later batches see the exports that it ended with.
func (r *run) send(ctx context.Context, b batch) error {
	if r.rules != nil && r.rules.sides == nil {
		b = r.rules.over(b)
	}
	first := r.site.fleet && r.site.ledger == nil
	if !first {
		b.spec.Site = r.site.spec(b.sides)
		return r.sendRound(ctx, b)
	}
	r.site.ledger, r.site.sides = exports.NewLedger(len(b.sides)), b.sides
	s := &settlement{run: r, batch: b, held: map[string]*nodeResult{}, passed: map[string]bool{}, room: maxHeld}
	return s.settle(ctx)
}

// settlement is the rounds of a batch whose nodes collect from each other, or query each other. Either kind is a collector here.
type settlement struct {
	run   *run
	batch batch

	mu     sync.Mutex
	round  exports.Round
	held   map[string]*nodeResult // the collectors' last results; nil for one that found no room
	passed map[string]bool        // the nodes whose results are handed over
	room   int
}

func (s *settlement) settle(ctx context.Context) error {
	site, next := &s.run.site, s.batch
	next.handle = s.take
	var due exports.Next
	for rounds, discoveries := 0, 0; rounds < maxRounds && discoveries < maxDiscoveries; {
		s.round, next.spec.Site = exports.Round{}, site.spec(next.sides)
		next.spec.Site.Share = true
		if err := s.run.sendRound(ctx, next); err != nil {
			return err
		}
		due = site.ledger.Close(s.round)
		site.rounds++
		if due.Discovering {
			discoveries++
		} else {
			rounds++
		}
		again := slices.Concat(due.Stale, due.Surveyed)
		if len(again) == 0 {
			break
		}
		next.verb, next.nodes = "collecting", inventory.Only(s.batch.nodes, again)
	}
	var stored func(certname, typeName string) bool
	if site.memo != nil {
		stored = site.memo.Exported
	}
	return s.release(ctx, slices.Sorted(slices.Values(slices.Concat(due.Stale, due.Waiting))), site.ledger.Doubts(stored))
}

// take passes on the result of a node that collects nothing, and holds a collector's.
func (s *settlement) take(result *nodeResult) error {
	collects := slices.ContainsFunc(result.Shares, func(share exports.Share) bool { return share.Depends() })
	s.mu.Lock()
	s.round[result.name], result.Shares = result.Shares, nil
	if s.passed[result.name] { // it was compiled again only for its rows
		s.mu.Unlock()
		s.run.AddCompiles(result.Compiles)
		return nil
	}
	if earlier := s.held[result.name]; earlier != nil {
		s.room += earlier.size()
		s.run.AddCompiles(earlier.Compiles)
	}
	switch {
	case !collects:
		delete(s.held, result.name)
		s.passed[result.name] = true
	case result.size() <= s.room:
		s.held[result.name], s.room = result, s.room-result.size()
	default:
		s.held[result.name] = nil
		s.run.AddCompiles(result.Compiles)
	}
	s.mu.Unlock()
	if collects {
		return nil
	}
	return s.batch.handle(result)
}

func (n *nodeResult) size() int {
	size := len(n.Detail) + n.Answers.Size() + n.OldAnswers.Size()
	for _, file := range n.files {
		size += len(file.Data)
	}
	return size
}

// release hands over the collectors' results.
func (s *settlement) release(ctx context.Context, unsettled []string, doubts map[string][]string) error {
	last := s.batch
	last.handle = func(result *nodeResult) error {
		if failed := doubts[result.name]; failed != nil {
			message := "the collected exports or the answers to queries may be out of date or incomplete, as " + someNodes(failed) + " did not compile"
			s.run.AddFindings(result.name, []report.Fault{{Check: "exports", Level: report.WarningLevel, Message: message}})
		}
		if _, found := slices.BinarySearch(unsettled, result.name); found {
			failure := diag.Errorf(diag.Limit, "the fleet's exports never settle: what this node collects or queries still changes after %d rounds", s.run.site.rounds).
				WithNote(diag.Pos{}, "look for an export or a queried value that is random, or that depends on what its own node collects, on %s", someNodes(slices.Sorted(maps.Keys(s.round))))
			result.Outcome, result.files = &job.Outcome{Engine: result.Engine, Compiles: result.Compiles, Warnings: result.Warnings, Err: failure}, nil
		}
		return s.batch.handle(result)
	}
	var again []string
	for _, name := range slices.Sorted(maps.Keys(s.held)) {
		if s.held[name] == nil {
			again = append(again, name)
		} else if err := last.handle(s.held[name]); err != nil {
			return err
		}
		delete(s.held, name)
	}
	if len(again) == 0 {
		return nil
	}
	last.nodes = inventory.Only(last.nodes, again)
	return s.run.send(ctx, last)
}
