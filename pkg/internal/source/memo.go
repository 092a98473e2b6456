package source

import (
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
)

// A memo must not be observable: a compile gets the same answer, warnings and record of reads whether
// it did the work or found it done. The diff rests on that, as it skips a node that read nothing
// which changed, and a read that a hit failed to replay would hide a change. So:
//
//   - Work reaches files only through the Reader, and knows nothing of the node. While it runs, all
//     that it reads and says goes to its trail alone, and reaches the compile when the entry is used.
//     The first use is thus the same as any other.
//   - A trail names the trails of the entries that its work used. They form a graph without cycles,
//     since an entry is used only once it is complete, and a reader replays each trail once.
//   - Work that unwinds is not kept, but its trail is replayed: a failure rests on reads too.
//   - Work that asked the host is volatile, as is all work that used it, and none of that is kept.
//   - An entry never changes once it is kept, but for the hints blank and residue. Each holds the
//     sieve that it is true of, so a stale one costs time and nothing else.
//   - A sieve drops only the reads that it does not want, and its wants never change.

// Memo remembers, for all the compiles of one Tree, answers that follow from its
// files alone. The zero Memo is ready, and safe for concurrent use.
type Memo[K comparable, V any] struct {
	entries Table[K, *Entry[V]]
}

// Entry is a remembered answer with what it rests on. Holding one saves even the
// probe of its Memo.
type Entry[V any] struct {
	answer V
	silent bool                  // as its trail is; beside the answer, so that a hit reads one cache line
	blank  atomic.Pointer[Sieve] // the last sieve that wanted nothing of it
	trail  *trail
}

// trail is what was read and said while an answer was worked out.
type trail struct {
	reads    []Read
	keys     []string
	warnings []diag.Warning
	effects  []func(*Reader)
	used     []*trail
	warns    bool                    // a trail that it used is not silent
	volatile bool                    // it asked the host, so it is not kept
	residue  atomic.Pointer[residue] // for the latest sieve
}

func (t *trail) silent() bool { return !t.warns && t.warnings == nil && t.effects == nil }

// noTrail is that of all work which read and said nothing.
var noTrail trail

// shortest returns a trail whose replay does the same. Most work only passes on one other entry, such as a type.
func (t *trail) shortest() *trail {
	switch {
	case t.volatile || t.reads != nil || t.keys != nil || t.warnings != nil || t.effects != nil || len(t.used) > 1:
		return t
	case len(t.used) == 1:
		return t.used[0]
	}
	return &noTrail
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
	made := &trail{}
	outer, stamp, finished := r.filling, r.stamp, false
	r.filling, r.stamp = made, recording
	defer func() {
		r.filling, r.stamp = outer, stamp
		if !finished {
			r.replay(made)
		}
	}()
	entry := &Entry[V]{answer: work(), trail: made.shortest()}
	finished, entry.silent = true, made.silent()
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
	if r.filling == nil && r.recorder == nil && e.silent && r.reads != nil && r.reads.sieve != nil {
		if sieve := r.reads.sieve; e.blank.Load() == sieve {
			return
		} else if sieve.residueOf(e.trail) == nil {
			e.blank.Store(sieve)
			return
		}
	}
	r.replay(e.trail)
}

// Volatile keeps the answer that is being worked out, if any, from being remembered.
func (r *Reader) Volatile() {
	if r.tap != nil {
		r.tap.Volatile = true
	}
	if r.filling != nil {
		r.filling.volatile = true
	} else if r.recorder != nil {
		r.recorder.heard.volatile = true
	}
}

// Effect has each compile run effect when it first uses the answer that is being worked out.
// It is for what loading a file does to Puppet's process, or needs of it. It may unwind.
func (r *Reader) Effect(effect func(*Reader)) {
	if r.filling == nil {
		effect(r)
	} else {
		r.filling.effects = append(r.filling.effects, effect)
	}
}

// NoteStub sets Stubbed. An answer that rests on a stub is not remembered, so that each compile notes its own.
func (r *Reader) NoteStub() {
	r.Stubbed = true
	r.Volatile()
}

// Grow adds to the estimated size of what is remembered, for a large answer.
func (r *Reader) Grow(bytes int) { r.tree.size.Add(int64(bytes)) }

func (r *Reader) replay(t *trail) {
	if t == &noTrail {
		return
	}
	if outer := r.filling; outer != nil {
		if last := len(outer.used) - 1; last < 0 || outer.used[last] != t {
			outer.used = append(outer.used, t)
		}
		outer.warns = outer.warns || !t.silent()
		outer.volatile = outer.volatile || t.volatile
		return
	}
	if r.recorder != nil {
		r.recorder.use(t)
		return
	}
	whole := r.reads != nil && r.reads.sieve == nil
	if r.reads != nil && !whole {
		r.reads.merge(r.reads.sieve.residueOf(t))
		if t.silent() {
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
		if whole || !used.silent() {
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
	for _, effect := range t.effects {
		effect(r)
	}
}
