package source

import (
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
)

// Memo remembers, for all the compiles of one Tree, answers that follow from its
// files alone. A hit replays the reads and the warnings behind the answer. The
// zero Memo is ready, and safe for concurrent use.
type Memo[K comparable, V any] struct {
	entries Table[K, *Fact[V]]
}

// Fact is a remembered answer with what it rests on. Holding one saves even the
// probe of its Memo.
type Fact[V any] struct {
	answer V
	silent bool                  // it has no warnings; beside the answer, so that a hit reads one cache line
	blank  atomic.Pointer[Sieve] // the last sieve that wanted nothing of it
	trail  trail
}

// trail is what was read and said while an answer was worked out.
type trail struct {
	reads    []Read
	keys     []string
	warnings []diag.Warning
	used     []*trail
	warns    bool                    // it or a trail that it used has warnings
	volatile bool                    // it asked the host, so it is not kept
	residue  atomic.Pointer[residue] // for the latest sieve
}

// Get returns the answer for key, from work if it is new. Work must depend on
// nothing of the node. If it unwinds, or reads a file of the host, nothing is
// kept. Two compiles may do the same work at once; both then use the first result.
func (m *Memo[K, V]) Get(r *Reader, key K, work func() V) V {
	return m.Fact(r, key, work).Use(r)
}

// Fact is Get without the replay, which Use does.
func (m *Memo[K, V]) Fact(r *Reader, key K, work func() V) *Fact[V] {
	if known, found := m.entries.Load(key); found {
		return known
	}
	fact := Learn(r, work)
	if !fact.Lasting() {
		return fact
	}
	return m.entries.LoadOrStore(key, fact)
}

// Learn does work, as a Memo would, for a caller that keeps the fact itself.
func Learn[V any](r *Reader, work func() V) *Fact[V] {
	if r.observer != nil && r.filling == nil {
		defer r.observer.Leave(r.observer.Enter(observe.Step{Kind: observe.Parse}))
	}
	fact := &Fact[V]{}
	outer, stamp, finished := r.filling, r.stamp, false
	r.filling, r.stamp = &fact.trail, recording
	defer func() {
		r.filling, r.stamp = outer, stamp
		if !finished {
			r.replay(&fact.trail)
		}
	}()
	fact.answer = work()
	finished, fact.silent = true, !fact.trail.warns && fact.trail.warnings == nil
	if fact.Lasting() {
		r.tree.size.Add(entrySize + int64(len(fact.trail.reads))*32)
	}
	return fact
}

// Lasting reports whether other compiles may use the fact.
func (f *Fact[V]) Lasting() bool { return !f.trail.volatile }

// Use returns the answer, and counts what it rests on as read by r.
func (f *Fact[V]) Use(r *Reader) V {
	if r.stamp != heedless || !f.silent {
		f.replay(r)
	}
	return f.answer
}

func (f *Fact[V]) replay(r *Reader) {
	if r.filling == nil && f.silent && r.reads.sieve != nil {
		if sieve := r.reads.sieve; f.blank.Load() == sieve {
			return
		} else if sieve.residueOf(&f.trail) == nil {
			f.blank.Store(sieve)
			return
		}
	}
	r.replay(&f.trail)
}

// Volatile keeps the answer that is being worked out, if any, from being remembered.
func (r *Reader) Volatile() {
	if r.filling != nil {
		r.filling.volatile = true
	}
}

// Grow adds to the estimated size of what is remembered, for a large answer.
func (r *Reader) Grow(bytes int) { r.tree.size.Add(int64(bytes)) }

func (r *Reader) replay(t *trail) {
	if outer := r.filling; outer != nil {
		outer.used = append(outer.used, t)
		outer.warns = outer.warns || t.warns || t.warnings != nil
		outer.volatile = outer.volatile || t.volatile
		return
	}
	whole := r.reads != nil && r.reads.sieve == nil
	if r.reads != nil && !whole {
		if r.reads.merge(r.reads.sieve.residueOf(t)); !t.warns && t.warnings == nil {
			return
		}
	}
	if _, done := r.replayed[t]; done {
		return
	}
	if r.replayed == nil {
		r.replayed = map[*trail]struct{}{}
	}
	r.replayed[t] = struct{}{}
	for _, used := range t.used {
		if whole || used.warns || used.warnings != nil {
			r.replay(used)
		}
	}
	for _, warning := range t.warnings {
		r.WarnOnce(warning)
	}
	if whole {
		for _, read := range t.reads {
			r.note(read)
		}
		for _, key := range t.keys {
			r.NoteKey(key)
		}
	}
}
