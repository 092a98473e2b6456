package regex

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/rubyfmt"
)

// A List finds the first of many expressions that matches a text. It files each under a literal
// that its matches hold, and tries only those whose literal the text has. The zero List is
// empty. After the last Add it is safe for concurrent use.
type List struct {
	all []*Regexp

	indexed sync.Once
	filed   map[string][]int // by a literal in lower case
	lengths []int            // of those literals
	unfiled []int
}

// shortList is tried faster than a text is looked up.
const shortList = 16

// Add puts re at the end.
func (l *List) Add(re *Regexp) { l.all = append(l.all, re) }

// First returns the position of the first expression that matches s, or -1.
func (l *List) First(s string) int {
	if len(l.all) <= shortList || !rubyfmt.IsASCII(s) {
		return slices.IndexFunc(l.all, func(re *Regexp) bool { return re.Match(s) })
	}
	l.indexed.Do(l.index)
	candidates, lower := slices.Clone(l.unfiled), strings.ToLower(s)
	for _, length := range l.lengths {
		for start := 0; start+length <= len(lower); start++ {
			candidates = append(candidates, l.filed[lower[start:start+length]]...)
		}
	}
	slices.Sort(candidates)
	for _, position := range slices.Compact(candidates) {
		if l.all[position].Match(s) {
			return position
		}
	}
	return -1
}

// A clue is some literals, one of which is in every match within an ASCII text, but for case.
type clue []string

// index takes of each expression the clue that the fewest others share.
func (l *List) index() {
	clues, uses := make([][]clue, len(l.all)), map[string]int{}
	for i, re := range l.all {
		if re.tree.root != nil {
			clues[i] = re.tree.root.clues()
		}
		for _, literal := range slices.Concat(clues[i]...) {
			uses[literal]++
		}
	}
	shared := func(c clue) (count int) {
		for _, literal := range c {
			count += uses[literal]
		}
		return count
	}
	l.filed = map[string][]int{}
	for i := range l.all {
		if len(clues[i]) == 0 {
			l.unfiled = append(l.unfiled, i)
			continue
		}
		for _, literal := range slices.MinFunc(clues[i], func(a, b clue) int { return cmp.Or(shared(a)-shared(b), len(b[0])-len(a[0])) }) {
			l.filed[literal], l.lengths = append(l.filed[literal], i), append(l.lengths, len(literal))
		}
	}
	slices.Sort(l.lengths)
	l.lengths = slices.Compact(l.lengths)
}

func (n *node) clues() (all []clue) {
	switch {
	case n.op == opSequence:
		return cluesInRow(n.subs)
	case n.op == opGroup, n.op == opAtomic, n.op == opRepeat && n.min > 0, n.op == opChoice && len(n.subs) == 1:
		return n.subs[0].clues()
	case n.op != opChoice:
		return nil
	}
	// Branches are mostly built alike, so their clues go together by rank.
	for i, branch := range n.subs {
		own := branch.clues()
		if len(own) == 0 {
			return nil
		}
		if i == 0 {
			all = make([]clue, len(own))
		}
		for rank := range all {
			all[rank] = append(all[rank], own[min(rank, len(own)-1)]...)
		}
	}
	return all
}

func cluesInRow(row []*node) (all []clue) {
	var literal []byte
	flush := func() {
		if len(literal) > 0 {
			all, literal = append(all, clue{string(literal)}), nil
		}
	}
	for _, n := range row {
		if letter, only := n.letter(); only {
			literal = append(literal, letter)
		} else {
			flush()
			all = append(all, n.clues()...)
		}
	}
	flush()
	return all
}

// letter returns the one ASCII character that n matches, but for case.
func (n *node) letter() (letter byte, only bool) {
	if n.op != opSet {
		return 0, false
	}
	for _, part := range n.set {
		for r := part.lo; r <= part.hi && r < utf8.RuneSelf; r++ {
			lower := byte(unicode.ToLower(r))
			if only && lower != letter {
				return 0, false
			}
			letter, only = lower, true
		}
	}
	return letter, only
}
