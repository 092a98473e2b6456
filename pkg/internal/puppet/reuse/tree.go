package reuse

import (
	"cmp"
	"slices"
	"sync/atomic"
	"unsafe"

	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Question is what work can ask.
type Question[Q any] interface {
	comparable
	// Kept returns an equal question that holds nothing of a node's memory.
	Kept(*Copier) Q
}

// Step is a question with its answer, which may be nil.
type Step[Q any] struct {
	Question Q
	Answer   value.Value
}

// Tree holds the results, of type R, that one piece of code has given. The zero Tree is empty,
// and safe for concurrent use.
type Tree[Q Question[Q], R any] struct {
	root atomic.Pointer[path[Q, R]]
	debt atomic.Int32 // grows each time that the work has to run, and shrinks each time that it has not
}

// path is the rest of one record, from where it parted from the earlier ones.
// Its steps lie in a row, since following them is bound by misses of the cache.
type path[Q, R any] struct {
	steps  []step[Q, R]
	result R
}

// step is a Step in a tree. Only its branches change.
type step[Q, R any] struct {
	Step[Q]
	branches atomic.Pointer[[]branch[Q, R]] // for other answers, sorted by code
}

type branch[Q, R any] struct {
	code   uint64
	answer value.Value
	then   *path[Q, R]
}

const (
	// maxBranches ends the growth of a tree where an answer is each node's own, like its name.
	maxBranches = 256

	// From this debt on, only one run in so many is recorded.
	maxDebt, retryEvery = 64, 32
)

// Recall returns the result of earlier work that got the same answers, which must not be changed.
// If there is none, novel says that an answer came for the first time. Such work is best not
// recorded, which keeps out what is one node's own.
func (t *Tree[Q, R]) Recall(s *Store, ask func(*Q) value.Value) (result *R, novel bool) {
	p := t.root.Load()
	if p == nil {
		return nil, false
	}
	for i := 0; i < len(p.steps); {
		at := &p.steps[i]
		if answer := ask(&at.Question); Identical(at.Answer, answer) {
			i++
		} else if p, i = at.branch(answer), 0; p == nil {
			return nil, !s.deadEnds.Again(deadEnd{&at.Answer, digest(answer)})
		}
	}
	// This and WorthRecording may lose a count to another compile, which changes no result.
	if debt := t.debt.Load(); debt > 0 {
		t.debt.Store(max(min(debt, maxDebt)-2, 0))
	}
	return &p.result, false
}

// WorthRecording is asked before work runs. It is mostly false for a tree that seldom has a result.
func (t *Tree[Q, R]) WorthRecording(s *Store) bool {
	if s.Full() {
		return false
	}
	debt := t.debt.Load() + 1
	if debt == maxDebt+retryEvery {
		debt = maxDebt
	}
	t.debt.Store(debt)
	return debt <= maxDebt
}

// Keep adds the record of some work, whose result copies all that it holds through the Copier.
// The record is simply dropped if a copy fails, or another compile gets there first.
func (t *Tree[Q, R]) Keep(s *Store, files *source.Reader, record []Step[Q], result func(*Copier) R) {
	fork, passed, isNew := t.fork(record)
	if !isNew {
		return
	}
	copies := &Copier{store: s}
	p := &path[Q, R]{result: result(copies), steps: make([]step[Q, R], len(record)-passed)}
	for i, taken := range record[passed:] {
		p.steps[i].Step = Step[Q]{taken.Question.Kept(copies), copies.answer(taken.Answer)}
	}
	var added bool
	if fork == nil {
		added = !copies.failed && t.root.CompareAndSwap(nil, p)
	} else if answer := copies.answer(record[passed-1].Answer); !copies.failed {
		added = fork.add(branch[Q, R]{digest(answer), answer, p})
	}
	if added {
		s.Grow(files, copies.size+int(unsafe.Sizeof(*p))+len(p.steps)*int(unsafe.Sizeof(*fork)))
	}
	s.Grow(files, copies.shared)
}

// fork returns the step at which a record leaves the tree, and how many of its steps come before
// the next one. It reports false if there is nothing to add.
func (t *Tree[Q, R]) fork(record []Step[Q]) (last *step[Q, R], passed int, isNew bool) {
	p := t.root.Load()
	for i := 0; p != nil; passed++ {
		if i == len(p.steps) || passed == len(record) || p.steps[i].Question != record[passed].Question {
			return nil, 0, false
		}
		last = &p.steps[i]
		if answer := record[passed].Answer; Identical(last.Answer, answer) {
			i++
		} else {
			p, i = last.branch(answer), 0
		}
	}
	return last, passed, last == nil || len(last.others()) < maxBranches
}

func (s *step[Q, R]) others() []branch[Q, R] {
	if branches := s.branches.Load(); branches != nil {
		return *branches
	}
	return nil
}

func position[Q, R any](branches []branch[Q, R], code uint64) int {
	at, _ := slices.BinarySearchFunc(branches, code, func(b branch[Q, R], code uint64) int { return cmp.Compare(b.code, code) })
	return at
}

// branch returns what followed an answer other than the step's own, or nil.
func (s *step[Q, R]) branch(answer value.Value) *path[Q, R] {
	const few = 2 // comparing with so few costs less than a digest
	branches := s.others()
	var code uint64
	sifted := len(branches) > few
	if sifted {
		code = digest(answer)
		branches = branches[position(branches, code):]
	}
	for i := 0; i < len(branches) && (!sifted || branches[i].code == code); i++ {
		if Identical(branches[i].answer, answer) {
			return branches[i].then
		}
	}
	return nil
}

func (s *step[Q, R]) add(b branch[Q, R]) bool {
	before := s.branches.Load()
	var branches []branch[Q, R]
	if before != nil {
		branches = *before
	}
	at := position(branches, b.code)
	branches = slices.Concat(branches[:at], []branch[Q, R]{b}, branches[at:])
	return s.branches.CompareAndSwap(before, &branches)
}
