package regex

import (
	"slices"
	"unicode/utf8"
)

// maxExpansion bounds the nodes of a tree once its \g calls are written out.
const maxExpansion = 200_000

// checkTree refuses what Ruby refuses, and replaces each call by the group that it calls.
func (p *parser) checkTree(parsed *tree) {
	visited, recursions := 0, map[int]bool{}
	var visit func(n *node, open []int)
	visit = func(n *node, open []int) {
		visited++
		if visited > maxExpansion {
			decline("so many parts")
		}
		if n.op == opCall {
			if len(n.targets) > 1 {
				p.fail("multiplex definition name <" + n.name + "> call")
			}
			n.subs = []*node{parsed.group(n.targets[0])}
			if slices.Contains(open, n.targets[0]) {
				n.op, n.subs = opRecursion, nil
			}
		}
		if n.op == opRecursion {
			recursions[n.targets[0]] = true
		}
		if n.number > 0 {
			open = append(open, n.number)
		}
		for _, sub := range n.subs {
			visit(sub, open)
		}
		if n.op == opAbsent {
			var body traits
			body.collect(n.subs[0])
			if body.backtracks || body.looksBack || body.lastLineEnd || n.subs[0].mayBeEmpty() {
				decline("(?~) around an anchor, a lookaround, a reference or an empty match")
			}
		}
		if n.op == opBehind && (!n.subs[0].hasFixedBranches() || n.negated && n.captures()) {
			p.fail("invalid pattern in look-behind")
		}
	}
	visit(parsed.root, nil)
	if parsed.root.holds(opRecursion) && parsed.root.judgesRecursion() {
		decline("this kind of recursion")
	}
	for number := range recursions {
		if group := parsed.group(number); group.alwaysRecurs() || group.startsWithRecursion() {
			decline("recursion that may never end") // Ruby refuses most of it
		}
	}
}

// alwaysRecurs reports whether no match of n avoids recursion.
func (n *node) alwaysRecurs() bool {
	switch {
	case n.op == opChoice:
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.alwaysRecurs() })
	case n.op == opRepeat && n.min == 0:
		return false
	}
	return n.op == opRecursion || slices.ContainsFunc(n.subs, (*node).alwaysRecurs)
}

// startsWithRecursion reports whether n may recur before it has taken a character.
func (n *node) startsWithRecursion() bool {
	for _, sub := range n.subs {
		if sub.startsWithRecursion() {
			return true
		} else if n.op == opSequence && !sub.mayBeEmpty() {
			break
		}
	}
	return n.op == opRecursion
}

func (t *tree) group(number int) *node {
	if number == 0 {
		return t.root
	}
	return t.groups[number-1]
}

func (n *node) holds(kind op) bool {
	return n.op == kind || slices.ContainsFunc(n.subs, func(sub *node) bool { return sub.holds(kind) })
}

// judgesRecursion reports whether a recursion that matches too much could make n match less.
func (n *node) judgesRecursion() bool {
	switch n.op {
	case opBackreference, opCondition:
		return true
	case opAtomic, opAhead, opBehind, opAbsent:
		if n.holds(opRecursion) {
			return true
		}
	}
	return slices.ContainsFunc(n.subs, (*node).judgesRecursion)
}

// hasFixedBranches reports whether each outermost alternative has one width, as a look-behind needs.
func (n *node) hasFixedBranches() bool {
	if n.op == opChoice || len(n.subs) == 1 && (n.op == opSequence || n.op == opGroup && n.number == 0) {
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.hasFixedBranches() })
	}
	return n.width() != unbounded
}

func (n *node) captures() bool { return n.number > 0 || slices.ContainsFunc(n.subs, (*node).captures) }

// width is the number of characters in every match of n, or unbounded if that varies.
func (n *node) width() int {
	switch n.op {
	case opSet:
		return 1
	case opBackreference, opCondition, opAhead, opAtomic, opAbsent, opGrapheme, opRecursion:
		return unbounded
	case opBehind:
		return 0
	case opRepeat:
		if each := n.subs[0].width(); each != unbounded && n.min == n.max {
			return min(each*n.min, 1<<30)
		}
		return unbounded
	}
	total := 0
	for i, sub := range n.subs {
		switch width := sub.width(); {
		case width == unbounded, n.op == opChoice && i > 0 && width != total:
			return unbounded
		case n.op == opChoice:
			total = width
		default:
			total += width
		}
	}
	return total
}

func (n *node) mayBeEmpty() bool {
	switch n.op {
	case opSet:
		return false
	case opChoice:
		return slices.ContainsFunc(n.subs, (*node).mayBeEmpty)
	case opRepeat:
		return n.min == 0 || n.subs[0].mayBeEmpty()
	case opSequence, opGroup, opCall:
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.mayBeEmpty() })
	}
	return true
}

// traits are the ways in which Go's regexp may read an expression otherwise than Ruby.
type traits struct {
	backtracks  bool // Go has no such construct
	emptyLoop   bool // Go agrees on whether it matches, but perhaps not on where
	lineStart   bool // Go's ^ also matches after a final newline
	lastLineEnd bool // \Z is Go's \z unless the text ends in a newline
	boundary    bool // Go's \b knows only ASCII
	looksBack   bool // a search cannot start from a slice of the text
}

func (t *traits) collect(n *node) {
	switch n.op {
	case opAtomic, opAhead, opBehind, opSearchStart, opKeep, opBackreference, opCall, opCondition, opAbsent, opGrapheme, opRecursion:
		t.backtracks = true
	case opRepeat:
		t.emptyLoop = t.emptyLoop || n.max != 1 && n.subs[0].mayBeEmpty()
	case opLineStart:
		t.lineStart, t.looksBack = true, true
	case opTextStart:
		t.looksBack = true
	case opLastLineEnd:
		t.lastLineEnd = true
	case opBoundary:
		t.boundary, t.looksBack = true, true
	}
	for _, sub := range n.subs {
		t.collect(sub)
	}
}

func (n *node) isOneCharacter() bool {
	return n.op == opSet && len(n.set) == 1 && n.set[0].lo == n.set[0].hi
}

// literal returns the one text that the tree matches, if it is that simple.
func (t *tree) literal() (string, bool) {
	if len(t.root.subs) != 1 {
		return "", false
	}
	var text []rune
	for _, n := range t.root.subs[0].subs {
		if !n.isOneCharacter() {
			return "", false
		}
		text = append(text, n.set[0].lo)
	}
	return string(text), true
}

// needed returns the longest ASCII text that the tree spells out, outside any group, choice or repeat.
func (t *tree) needed() string {
	if len(t.root.subs) != 1 {
		return ""
	}
	var run, longest []byte
	for _, n := range t.root.subs[0].subs {
		if !n.isOneCharacter() || n.set[0].lo >= utf8.RuneSelf {
			run = nil
			continue
		}
		if run = append(run, byte(n.set[0].lo)); len(run) > len(longest) {
			longest = run
		}
	}
	return string(longest)
}
