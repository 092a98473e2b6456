// Package reuse remembers work by the questions that it asked. Work that only learns of its node
// through questions does the same whenever it gets the same answers. So each piece of code has a
// Tree, whose paths are questions with their answers, and whose leaves are what the work gave.
//
// The package keeps the trees. Whoever owns one must see to it that:
//
//   - All that the work can learn of its node is an answer. Work that learns or does anything
//     else is not kept, and that is the default for whatever nobody has thought about.
//   - Each question follows from the answers before it.
//   - Asking does no harm, and asking twice no more than asking once: work that finds no leaf
//     has been asked some questions on the way, and then runs from its start.
//   - What is kept holds nothing of a node's memory and never changes, as all compiles share it.
//     A Copier makes such values, and value.Clone gives them to a compile.
//
// Which work is kept depends on the order of nodes and on races between compiles. No result may.
package reuse

import (
	"strings"
	"sync/atomic"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Store is what the trees of one kind share in an environment. It is safe for concurrent use.
type Store struct {
	// MaxBytes is the size at which its trees stop growing.
	MaxBytes int64
	// MaxElements bounds each value that is kept. It also ends a walk through one that holds itself.
	MaxElements int
	// MaxBranches ends the growth of a tree where an answer is each node's own, like its name.
	MaxBranches int
	// Texts is where its trees have their strings.
	Texts *Texts
	// Wary keeps an answer novel until it comes a third time, for work that costs several times as much to record as to do.
	Wary bool

	size     atomic.Int64
	deadEnds source.Sightings[deadEnd]
}

// deadEnd is the digest of an answer for which a step has no branch.
type deadEnd struct {
	at     *value.Value // the step's own answer
	answer uint64
}

func (s *Store) isNovel(end deadEnd, node string) bool {
	if !s.deadEnds.AgainFrom(end, node) {
		return true
	}
	return s.Wary && !s.deadEnds.AgainFrom(deadEnd{end.at, ^end.answer}, node)
}

// Copier returns one for values that must be copied before Keep. End with its Discard.
func (s *Store) Copier() *Copier { return &Copier{store: s} }

// Texts holds one copy of each string for the code and all the stores of an environment. What one piece of
// work gives is mostly an answer for the next, and the two then compare by their addresses. The zero value is ready.
type Texts struct {
	all source.Table[value.String, value.Value]
}

// Text returns the one copy of a string.
func (t *Texts) Text(text value.String) (kept value.Value, isNew bool) {
	if kept, found := t.all.Load(text); found {
		return kept, false
	}
	text = value.String(strings.Clone(string(text)))
	return t.all.LoadOrStore(text, text), true
}

// Forgive is deferred around questions. One may fail, as by reading a parameter that has no value
// yet. That counts as a miss, and the work meets the failure itself, in its true place.
func Forgive(asking *bool) {
	if !*asking {
		return
	}
	cause := recover()
	if failure, ok := cause.(*diag.Error); cause != nil && (!ok || failure.Kind == diag.Limit) {
		panic(cause)
	}
}

// Full reports whether the trees have stopped growing.
func (s *Store) Full() bool { return s.size.Load() > s.MaxBytes }

// Grow counts bytes toward the store's limit, and toward the size of the environment.
func (s *Store) Grow(files *source.Reader, bytes int) {
	s.size.Add(int64(bytes))
	files.Grow(bytes)
}
