package plugin

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"troupe/pkg/internal/puppet/value"
)

// outcomes is the tree of one template or function. The zero value is empty.
type outcomes struct {
	root atomic.Pointer[outcome]
	debt atomic.Int32 // grows with each call that had to run, and shrinks with each that had not
}

// outcome is the rest of one recorded call, from where it parted from the earlier ones.
// Its steps lie in a row, since following them is bound by misses of the cache.
type outcome struct {
	steps        []step
	declarations []declaration
	result       value.Value
}

// step is a read with its answer. Only its branches change.
type step struct {
	read
	answer   value.Value
	branches atomic.Pointer[[]branch] // for other answers, sorted by code
}

type branch struct {
	code   uint64
	answer value.Value
	then   *outcome
}

const (
	// maxBranches ends the growth of a tree where an answer is each node's own, like its name.
	maxBranches = 256
	stepSize    = 48
	outcomeSize = 128

	// From this debt on, only one call in so many is recorded.
	maxDebt, retryEvery = 64, 32
)

// served and worthRecording may lose a count to another compile, which changes no result.
func (known *outcomes) served() {
	if debt := known.debt.Load(); debt > 0 {
		known.debt.Store(max(min(debt, maxDebt)-2, 0))
	}
}

func (known *outcomes) worthRecording() bool {
	debt := known.debt.Load() + 1
	if debt == maxDebt+retryEvery {
		debt = maxDebt
	}
	known.debt.Store(debt)
	return debt <= maxDebt
}

// deadEnd is the digest of an answer for which a step has no branch.
type deadEnd struct {
	at     *step
	answer uint64
}

func (s *step) others() []branch {
	if branches := s.branches.Load(); branches != nil {
		return *branches
	}
	return nil
}

func position(branches []branch, code uint64) int {
	at, _ := slices.BinarySearchFunc(branches, code, func(b branch, code uint64) int { return cmp.Compare(b.code, code) })
	return at
}

// branch returns what followed an answer other than the step's own, or nil.
func (s *step) branch(answer value.Value) *outcome {
	const few = 2 // comparing with so few costs less than a digest
	branches := s.others()
	var code uint64
	sifted := len(branches) > few
	if sifted {
		code = digest(answer)
		branches = branches[position(branches, code):]
	}
	for i := 0; i < len(branches) && (!sifted || branches[i].code == code); i++ {
		if identical(branches[i].answer, answer) {
			return branches[i].then
		}
	}
	return nil
}

// fork returns the step at which a trace leaves the tree, and how many of its reads come before
// the next one. It reports false if there is nothing to add.
func (known *outcomes) fork(t *trace) (last *step, passed int, isNew bool) {
	o := known.root.Load()
	for i := 0; o != nil; passed++ {
		if i == len(o.steps) || passed == len(t.reads) || o.steps[i].read != t.reads[passed] {
			return nil, 0, false
		}
		last = &o.steps[i]
		if answer := last.compared(t.answers[passed]); identical(last.answer, answer) {
			i++
		} else {
			o, i = last.branch(answer), 0
		}
	}
	return last, passed, last == nil || len(last.others()) < maxBranches
}

// keep adds a trace that ended in result, and returns the bytes that this takes.
// If another compile gets there first, the trace is simply dropped.
func (known *outcomes) keep(t *trace, result value.Value, texts *sharedTexts) int {
	fork, passed, isNew := known.fork(t)
	if !isNew {
		return 0
	}
	copies := copier{texts: texts}
	o := &outcome{result: copies.of(result), steps: make([]step, len(t.reads)-passed)}
	for _, made := range t.declarations {
		o.declarations = append(o.declarations, declaration{strings.Clone(made.function), copies.of(made.args)})
	}
	for i := range o.steps {
		r := t.reads[passed+i]
		r.name = stringOf(copies.text(value.String(r.name)))
		o.steps[i].read, o.steps[i].answer = r, copies.ofAnswer(r.compared(t.answers[passed+i]))
	}
	var added bool
	if fork == nil {
		added = !copies.failed && known.root.CompareAndSwap(nil, o)
	} else if answer := copies.ofAnswer(fork.compared(t.answers[passed-1])); !copies.failed {
		added = fork.add(branch{digest(answer), answer, o})
	}
	if !added {
		return copies.shared
	}
	return copies.shared + copies.size + outcomeSize + len(o.steps)*stepSize
}

func (s *step) add(b branch) bool {
	before := s.branches.Load()
	var branches []branch
	if before != nil {
		branches = *before
	}
	at := position(branches, b.code)
	branches = slices.Concat(branches[:at], []branch{b}, branches[at:])
	return s.branches.CompareAndSwap(before, &branches)
}
