package regex

import (
	"fmt"
	"slices"
	"strings"
)

type dialect uint8

const (
	goSyntax      dialect = iota
	goASCIISyntax         // for texts of ASCII alone, which keeps Unicode's classes small
	regexp2Syntax
)

// A translator spells a tree so that no option or default of the engine matters.
type translator struct {
	strings.Builder
	dialect  dialect
	tree     *tree
	absences int
	levels   int // of recursion that may still be written out
	cutShort bool
}

// Groups of our own follow Ruby's, at these distances from its last.
const (
	keepGroup     = 1 // where \K stood
	overflowGroup = 2 // set if recursion went deeper than was written out
	absenceGroups = 3 // and onward, one for each (?~)
)

const (
	mostLevels      = 32
	longestUnrolled = 128 << 10
)

func (t *tree) translate(to dialect) string {
	for levels := mostLevels; ; levels = levels * 2 / 3 {
		out := translator{dialect: to, tree: t, levels: levels}
		out.write(t.root)
		if !out.cutShort {
			return out.String()
		}
	}
}

// writeRecursion unrolls a call, since neither engine has any. The deepest level matches
// any text. So no match means none in Ruby, and a match that avoids that level is Ruby's.
func (t *translator) writeRecursion(n *node) {
	switch {
	case t.levels == 0:
		fmt.Fprintf(t, `(?<%d>(?s:.*))`, len(t.tree.groups)+overflowGroup)
	case t.Len() > longestUnrolled:
		t.cutShort = true
	default:
		t.levels--
		t.write(t.tree.group(n.targets[0]))
		t.levels++
		// This always holds. It stops regexp2's optimizer, whose work doubles with each loop that ends in a loop.
		t.WriteString(`(?<![^\s\S])`)
	}
}

func (t *translator) either(forGo, forRegexp2 string) {
	if t.dialect == regexp2Syntax {
		t.WriteString(forRegexp2)
	} else {
		t.WriteString(forGo)
	}
}

func (t *translator) enclose(opening string, n *node) {
	t.WriteString(opening)
	t.write(n.subs[0])
	t.WriteByte(')')
}

func (t *translator) write(n *node) {
	sense := "="
	if n.negated {
		sense = "!"
	}
	switch n.op {
	case opSet:
		t.writeSet(n.set)
	case opSequence, opCall:
		for _, sub := range n.subs {
			t.write(sub)
		}
	case opChoice:
		t.WriteString("(?:")
		t.writeBranches(n)
	case opRepeat:
		t.writeRepeat(n)
	case opGroup:
		switch {
		case n.number == 0:
			t.write(n.subs[0])
		case t.dialect == regexp2Syntax:
			t.enclose(fmt.Sprintf("(?<%d>", n.number), n)
		default:
			t.enclose("(", n)
		}
	case opAtomic:
		t.enclose("(?>", n)
	case opAhead:
		t.enclose("(?"+sense, n)
	case opBehind:
		t.enclose("(?<"+sense, n)
	case opRecursion:
		t.writeRecursion(n)
	case opAbsent:
		t.writeAbsent(n)
	case opGrapheme:
		t.WriteString(`\X`)
	case opLineStart:
		t.either(`(?m:^)`, `(?:\A|(?<=\n)(?!\z))`)
	case opLineEnd:
		t.either(`(?m:$)`, `(?=\n|\z)`)
	case opTextStart:
		t.WriteString(`\A`)
	case opTextEnd:
		t.WriteString(`\z`)
	case opLastLineEnd:
		t.either(`\z`, `(?=\n?\z)`)
	case opSearchStart:
		t.WriteString(`\G`)
	case opBoundary:
		t.writeBoundary(n)
	case opKeep:
		fmt.Fprintf(t, "(?<%d>)", len(t.tree.groups)+keepGroup)
	case opBackreference:
		t.writeBackreference(n)
	case opCondition:
		fmt.Fprintf(t, "(?(%d)", n.targets[0])
		t.writeBranches(n.subs[0])
	}
}

func (t *translator) writeBranches(choice *node) {
	for i, branch := range choice.subs {
		if i > 0 {
			t.WriteByte('|')
		}
		t.write(branch)
	}
	t.WriteByte(')')
}

func (t *translator) writeRepeat(n *node) {
	t.enclose("(?:", n)
	if n.max == unbounded {
		fmt.Fprintf(t, "{%d,}", n.min)
	} else {
		fmt.Fprintf(t, "{%d,%d}", n.min, n.max)
	}
	if n.lazy {
		t.WriteByte('?')
	}
}

// writeAbsent takes characters while no match of the body ends behind them. It first
// captures all that precedes it, so as to ignore matches that begin earlier.
func (t *translator) writeAbsent(n *node) {
	before := len(t.tree.groups) + absenceGroups + t.absences
	t.absences++
	clean := func() { t.enclose(fmt.Sprintf(`(?<!(?<=\A\k<%d>(?s:.*?))`, before), n) }
	fmt.Fprintf(t, `(?<=\A(?<%d>(?s:.*)))`, before)
	clean()
	t.WriteString(`(?:(?s:.)`)
	clean()
	t.WriteString(`)*`)
}

func (t *translator) writeBackreference(n *node) {
	if n.foldCase {
		t.WriteString("(?i:")
	} else {
		t.WriteString("(?:")
	}
	for i, number := range slices.Backward(n.targets) {
		fmt.Fprintf(t, `\k<%d>`, number)
		if i > 0 {
			t.WriteByte('|')
		}
	}
	t.WriteByte(')')
}

func (t *translator) writeBoundary(n *node) {
	if t.dialect != regexp2Syntax {
		if n.negated {
			t.WriteString(`\B`)
		} else {
			t.WriteString(`\b`)
		}
		return
	}
	word := translator{dialect: t.dialect}
	if n.set != nil {
		word.writeSet(n.set)
	} else {
		word.writeSet(posixClasses["word"]())
	}
	shape := `(?:(?<=W)(?!W)|(?<!W)(?=W))`
	if n.negated {
		shape = `(?:(?<=W)(?=W)|(?<!W)(?!W))`
	}
	t.WriteString(strings.ReplaceAll(shape, "W", word.String()))
}

func (t *translator) writeSet(members set) {
	if t.dialect == goASCIISyntax {
		members = members.intersect(asciiRunes)
	}
	if len(members) == 0 {
		t.either(`[^\x00-\x{10FFFF}]`, `(?!)`)
		return
	}
	t.WriteByte('[')
	for _, part := range members {
		fmt.Fprintf(t, `\x{%X}`, part.lo)
		if part.hi > part.lo {
			fmt.Fprintf(t, `-\x{%X}`, part.hi)
		}
	}
	t.WriteByte(']')
}
