package reuse

import (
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

// Wide is for a Question that may have thousands of answers which many nodes share, such as the key of a lookup.
type Wide interface{ IsWide() bool }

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
	branches atomic.Pointer[branches[Q, R]] // for other answers
}

// branches is a list while it is short. The rest are found by the digests of their answers.
type branches[Q, R any] struct {
	count atomic.Int32
	few   [2]atomic.Pointer[branch[Q, R]] // comparing with so few costs less than a digest
	more  source.Table[uint64, *branch[Q, R]]
}

type branch[Q, R any] struct {
	answer value.Value
	then   path[Q, R]
	next   atomic.Pointer[branch[Q, R]] // with the same digest
}

// From this debt on, only one run in so many is recorded.
const maxDebt, retryEvery = 64, 32

// Recall returns the result of earlier work that got the same answers, which must not be changed.
// If there is none, novel says that an answer has come from no other node. Such work is best not
// recorded, which keeps out what is one node's own. Without a node, each call counts as another's.
func (t *Tree[Q, R]) Recall(s *Store, node string, ask func(*Q) value.Value) (result *R, novel bool) {
	p := t.root.Load()
	if p == nil {
		return nil, false
	}
	for i := 0; i < len(p.steps); {
		at := &p.steps[i]
		if answer := ask(&at.Question); Identical(at.Answer, answer) {
			i++
		} else if p, i = at.branch(answer), 0; p == nil {
			return nil, s.isNovel(deadEnd{&at.Answer, digest(answer)}, node)
		}
	}
	t.Served()
	return &p.result, false
}

// Served counts a use of one of the tree's results. This and WorthRecording may lose a count
// to another compile, which changes no result.
func (t *Tree[Q, R]) Served() {
	if debt := t.debt.Load(); debt > 0 {
		t.debt.Store(max(min(debt, maxDebt)-2, 0))
	}
}

// WorthRecalling is false as long as a tree seldom has a result, for work that costs little more than its questions.
func (t *Tree[Q, R]) WorthRecalling() bool {
	debt := t.debt.Load()
	return debt <= maxDebt || debt == maxDebt+retryEvery-1
}

// IsEmpty reports whether nothing has been kept.
func (t *Tree[Q, R]) IsEmpty() bool { return t.root.Load() == nil }

// WorthRecording is asked before work runs. It is mostly false for a tree that seldom has a result.
func (t *Tree[Q, R]) WorthRecording(s *Store) bool {
	debt := t.debt.Load() + 1
	if debt == maxDebt+retryEvery {
		debt = maxDebt
	}
	t.debt.Store(debt)
	return debt <= maxDebt && !s.Full()
}

// Keep adds the record of some work, whose result copies all that it holds through the Copier.
// The record is simply dropped if a copy fails, or another compile gets there first.
func (t *Tree[Q, R]) Keep(s *Store, files *source.Reader, record []Step[Q], result func(*Copier) R) (added bool) {
	fork, passed, isNew := t.fork(record, s.MaxBranches)
	if !isNew {
		return false
	}
	copies := s.Copier()
	defer copies.Discard(files)
	b := &branch[Q, R]{then: path[Q, R]{result: result(copies), steps: make([]step[Q, R], len(record)-passed)}}
	p := &b.then
	for i, taken := range record[passed:] {
		p.steps[i].Step = Step[Q]{taken.Question.Kept(copies), copies.Answer(taken.Answer)}
	}
	if fork == nil {
		added = !copies.failed && t.root.CompareAndSwap(nil, p)
	} else {
		b.answer = copies.Answer(record[passed-1].Answer)
		added = !copies.failed
		if added {
			fork.add(b)
		}
	}
	if added {
		s.Grow(files, copies.size+int(unsafe.Sizeof(*b))+len(p.steps)*int(unsafe.Sizeof(*fork)))
	}
	return added
}

// fork returns the step at which a record leaves the tree, and how many of its steps come before
// the next one. It reports false if there is nothing to add.
func (t *Tree[Q, R]) fork(record []Step[Q], maxBranches int) (last *step[Q, R], passed int, isNew bool) {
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
	return last, passed, last == nil || last.hasRoom(maxBranches)
}

func (s *step[Q, R]) hasRoom(maxBranches int) bool {
	if others := s.branches.Load(); others == nil || int(others.count.Load()) < maxBranches {
		return true
	}
	wide, ok := any(s.Question).(Wide)
	return ok && wide.IsWide()
}

// branch returns what followed an answer other than the step's own, or nil.
func (s *step[Q, R]) branch(answer value.Value) *path[Q, R] {
	others := s.branches.Load()
	if others == nil {
		return nil
	}
	for i := range others.few {
		if b := others.few[i].Load(); b == nil {
			return nil
		} else if Identical(b.answer, answer) {
			return &b.then
		}
	}
	for b, _ := others.more.Load(digest(answer)); b != nil; b = b.next.Load() {
		if Identical(b.answer, answer) {
			return &b.then
		}
	}
	return nil
}

// add may give an answer a second branch, if two compiles race. Only the first is ever taken.
func (s *step[Q, R]) add(b *branch[Q, R]) {
	if s.branches.Load() == nil {
		s.branches.CompareAndSwap(nil, &branches[Q, R]{})
	}
	others := s.branches.Load()
	others.count.Add(1)
	for i := range others.few {
		if others.few[i].CompareAndSwap(nil, b) {
			return
		}
	}
	last := others.more.LoadOrStore(digest(b.answer), b)
	for last != b && !last.next.CompareAndSwap(nil, b) {
		last = last.next.Load()
	}
}
