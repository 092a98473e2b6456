package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// maxStates bounds the memory of one automaton.
const maxStates = 1000

// A dfa says whether an ASCII text matches, at one table look-up a byte. Go's
// regexp has none, and Pattern types ask this for most parameters of every node.
// States are made when first reached, under the lock; walking them takes none.
type dfa struct {
	// table has a row for each state: the next state for each class, and then whether a text may end there.
	// It is one block because most searches find it outside the processor's cache. A full one is replaced.
	table   atomic.Pointer[[]atomic.Uint32]
	classes uint32
	classOf [utf8.RuneSelf]uint8 // bytes that the program cannot tell apart share a class

	program *syntax.Prog
	// anchored means that a match can begin only at the start of the text.
	anchored bool
	// nextLine is the state after a newline, if a match can begin only at the start of a line.
	nextLine stateID

	mu     sync.Mutex
	states []state
	ids    map[string]stateID
}

// stateID is where a state's row starts, or one of the verdicts that have none.
type stateID = uint32

const (
	unexplored stateID = iota
	matched
	failed
	failedLine
	overflowed
	startState
)

type state struct {
	waiting  []uint32 // instructions, before following those that read nothing
	previous rune     // stands for the last byte: -1, '\n', 'a' or ' '
}

// newDFA returns nil if Go cannot compile the expression.
func newDFA(expression string) *dfa {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil
	}
	d := &dfa{program: program, ids: map[string]stateID{}, anchored: program.StartCond()&syntax.EmptyBeginText != 0}
	d.classifyBytes()
	d.table.Store(new([]atomic.Uint32))
	d.state([]uint32{uint32(program.Start)}, -1)
	if !d.anchored && program.StartCond()&syntax.EmptyBeginLine != 0 {
		d.nextLine = d.state([]uint32{uint32(program.Start)}, '\n')
	}
	return d
}

func (d *dfa) classifyBytes() {
	var opensClass [utf8.RuneSelf]bool
	mark := func(lo, hi rune) {
		for _, edge := range [...]rune{lo, hi + 1} {
			if edge < utf8.RuneSelf {
				opensClass[edge] = true
			}
		}
	}
	mark('\n', '\n')
	for _, part := range asciiWord {
		mark(part.lo, part.hi)
	}
	for _, instruction := range d.program.Inst {
		if runes := instruction.Rune; len(runes) == 1 {
			mark(runes[0], runes[0])
			mark(runes[0]^0x20, runes[0]^0x20) // Go turns [Aa] into one letter of either case
		}
		for i := 1; i < len(instruction.Rune); i += 2 {
			mark(instruction.Rune[i-1], instruction.Rune[i])
		}
	}
	for b := 1; b < utf8.RuneSelf; b++ {
		d.classOf[b] = d.classOf[b-1]
		if opensClass[b] {
			d.classOf[b]++
		}
	}
	d.classes = uint32(d.classOf[utf8.RuneSelf-1]) + 1
}

// match gives up, with known false, on a byte beyond ASCII or when out of states.
func (d *dfa) match(text string) (matches, known bool) {
	current, table := startState, *d.table.Load()
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b >= utf8.RuneSelf {
			return false, false
		}
		next := table[current+uint32(d.classOf[b])].Load()
		if next == current { // the usual case, in which the next byte need not wait for this one
			continue
		}
		if next == unexplored {
			next = d.explore(current, b)
			table = *d.table.Load()
		}
		if next == failedLine {
			skipped := strings.IndexByte(text[i:], '\n')
			if skipped < 0 {
				return false, true
			}
			i, next = i+skipped, d.nextLine
		} else if next < startState {
			return next == matched, next != overflowed
		}
		current = next
	}
	return table[current+d.classes].Load() == matched, true
}

// explore writes only to the newest table, so an older one names no row that it lacks.
func (d *dfa) explore(from stateID, b byte) stateID {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := d.step(d.states[(from-startState)/(d.classes+1)], rune(b))
	(*d.table.Load())[from+uint32(d.classOf[b])].Store(next)
	return next
}

func (d *dfa) step(from state, r rune) stateID {
	readers, matches := d.follow(from.waiting, syntax.EmptyOpContext(from.previous, r))
	if matches {
		return matched
	}
	var waiting []uint32
	if !d.anchored {
		waiting = append(waiting, uint32(d.program.Start))
	}
	for _, reader := range readers {
		if reader.MatchRune(r) {
			waiting = append(waiting, reader.Out)
		}
	}
	if len(waiting) == 0 {
		return failed
	}
	if len(waiting) == 1 && d.nextLine != unexplored { // only the start is left
		return failedLine
	}
	slices.Sort(waiting)
	switch {
	case syntax.IsWordChar(r):
		r = 'a'
	case r != '\n':
		r = ' '
	}
	return d.state(slices.Compact(waiting), r)
}

func (d *dfa) state(waiting []uint32, previous rune) stateID {
	key := []byte{byte(previous)}
	for _, pc := range waiting {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if known, found := d.ids[string(key)]; found {
		return known
	}
	if len(d.states) >= maxStates {
		return overflowed
	}
	id := startState + uint32(len(d.states))*(d.classes+1)
	d.states, d.ids[string(key)] = append(d.states, state{waiting, previous}), id
	atEnd := syntax.EmptyOpContext(previous, -1)
	if previous == '\n' {
		atEnd &^= syntax.EmptyBeginLine // in Ruby no line begins after the final newline
	}
	table := d.tableUpTo(id + d.classes)
	if _, matches := d.follow(waiting, atEnd); matches {
		table[id+d.classes].Store(matched)
	}
	return id
}

func (d *dfa) tableUpTo(last uint32) []atomic.Uint32 {
	table := *d.table.Load()
	if int(last) < len(table) {
		return table
	}
	larger := make([]atomic.Uint32, last+last/2)
	for i := range table {
		larger[i].Store(table[i].Load())
	}
	d.table.Store(&larger)
	return larger
}

// follow finds the instructions that read a character next, and whether a match ends here.
func (d *dfa) follow(waiting []uint32, context syntax.EmptyOp) (readers []*syntax.Inst, matches bool) {
	seen := make([]bool, len(d.program.Inst))
	for stack := slices.Clone(waiting); len(stack) > 0; {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch instruction := &d.program.Inst[pc]; instruction.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^context == 0 {
				stack = append(stack, instruction.Out)
			}
		default:
			readers = append(readers, instruction)
		}
	}
	return readers, false
}
