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
	entries Table[K, *Entry[V]]
}

// Entry is a remembered answer with what it rests on. Holding one saves even the
// probe of its Memo.
type Entry[V any] struct {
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
	return m.Entry(r, key, work).Use(r)
}

// Entry is Get without the replay, which Use does.
func (m *Memo[K, V]) Entry(r *Reader, key K, work func() V) *Entry[V] {
	if known, found := m.entries.Load(key); found {
		return known
	}
	entry := Learn(r, work)
	if !entry.Lasting() {
		return entry
	}
	return m.entries.LoadOrStore(key, entry)
}

// Learn does work, as a Memo would, for a caller that keeps the entry itself.
func Learn[V any](r *Reader, work func() V) *Entry[V] {
	if r.observer != nil && r.filling == nil {
		defer r.observer.Leave(r.observer.Enter(observe.Step{Kind: observe.Parse}))
	}
	entry := &Entry[V]{}
	outer, stamp, finished := r.filling, r.stamp, false
	r.filling, r.stamp = &entry.trail, recording
	defer func() {
		r.filling, r.stamp = outer, stamp
		if !finished {
			r.replay(&entry.trail)
		}
	}()
	entry.answer = work()
	finished, entry.silent = true, !entry.trail.warns && entry.trail.warnings == nil
	if entry.Lasting() {
		r.tree.size.Add(entrySize + int64(len(entry.trail.reads))*32)
	}
	return entry
}

// Lasting reports whether other compiles may use the entry.
func (e *Entry[V]) Lasting() bool { return !e.trail.volatile }

// Use returns the answer, and counts what it rests on as read by r.
func (e *Entry[V]) Use(r *Reader) V {
	if r.stamp != heedless || !e.silent {
		e.replay(r)
	}
	return e.answer
}

func (e *Entry[V]) replay(r *Reader) {
	if r.filling == nil && e.silent && r.reads.sieve != nil {
		if sieve := r.reads.sieve; e.blank.Load() == sieve {
			return
		} else if sieve.residueOf(&e.trail) == nil {
			e.blank.Store(sieve)
			return
		}
	}
	r.replay(&e.trail)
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
