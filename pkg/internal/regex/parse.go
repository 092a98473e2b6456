package regex

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

type op uint8

const (
	opSet op = iota
	opSequence
	opChoice
	opRepeat
	opGroup // captures if it has a number
	opAtomic
	opAhead
	opBehind
	opAbsent   // (?~), any text that holds no match of its body
	opGrapheme // \X
	opLineStart
	opLineEnd
	opTextStart
	opTextEnd
	opLastLineEnd // \Z
	opSearchStart // \G
	opBoundary
	opKeep // \K
	opBackreference
	opCall      // \g<name>
	opRecursion // a call from within the group that it calls
	opCondition // (?(name)yes|no)
)

const (
	unbounded = -1
	maxRepeat = 100_000 // Ruby's own limit
)

type node struct {
	op       op
	subs     []*node
	set      set // the characters of opSet; what counts as a word for opBoundary
	min, max int
	lazy     bool
	negated  bool
	foldCase bool
	number   int    // of a group
	name     string // of a group, or of the one referred to
	targets  []int  // the groups referred to
}

// A tree is a parsed expression.
type tree struct {
	root        *node
	groups      []*node // by number, less one
	names       []string
	ignoresCase bool // of some letter that it spells out
}

type parser struct {
	source      string
	at          int
	depth       int
	options     options
	groups      []*node
	references  []*node
	ignoresCase bool
}

type options struct {
	Flags
	charset byte // 'a' or 'u' after (?a) or (?u)
}

func parse(source string, flags Flags) (*tree, *diag.Error) {
	p := &parser{source: source, options: options{Flags: flags}}
	parsed := &tree{}
	defer func() { parsed.ignoresCase = p.ignoresCase }()
	failure := diag.Catch(func() {
		if !utf8.ValidString(source) {
			p.fail("invalid multibyte character")
		}
		parsed.root = p.choice()
		if p.more() {
			p.fail("unmatched close parenthesis")
		}
		p.numberGroups(parsed)
		p.checkTree(parsed)
	})
	return parsed, failure
}

// fail uses Ruby's wording, since a rescued RegexpError shows it to the caller.
func (p *parser) fail(cause string) { diag.Failf("%s: /%s/", cause, p.source) }

func decline(construct string) { panic(diag.Decline("%s in a regular expression", construct)) }

func (p *parser) more() bool   { return p.at < len(p.source) }
func (p *parser) rest() string { return p.source[p.at:] }

func (p *parser) looking(prefix string) bool { return strings.HasPrefix(p.rest(), prefix) }

func (p *parser) take(prefix string) bool {
	found := p.looking(prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

func (p *parser) next(atEnd string) rune {
	if !p.more() {
		p.fail(atEnd)
	}
	r, size := utf8.DecodeRuneInString(p.rest())
	p.at += size
	return r
}

// until takes the text before end, and end.
func (p *parser) until(end, ifMissing string) string {
	text, _, found := strings.Cut(p.rest(), end)
	if !found {
		p.fail(ifMissing)
	}
	p.at += len(text) + len(end)
	return text
}

func (p *parser) descend() {
	p.depth++
	budget.CheckNesting(p.depth)
}

func (p *parser) choice() *node {
	p.descend()
	choice := &node{op: opChoice, subs: []*node{p.sequence()}}
	for p.take("|") {
		choice.subs = append(choice.subs, p.sequence())
	}
	p.depth--
	return choice
}

func (p *parser) sequence() *node {
	sequence := &node{op: opSequence}
	for p.skipComments(); p.more() && !p.looking("|") && !p.looking(")"); p.skipComments() {
		sequence.subs = append(sequence.subs, p.repeated(p.atom()))
	}
	return sequence
}

func (p *parser) skipComments() {
	for p.more() {
		switch extended := p.options.Flags&Extended != 0; {
		case p.take("(?#"):
			for !p.take(")") {
				p.take(`\`)
				p.next("end pattern in group")
			}
		case extended && strings.IndexByte(" \t\n\r\f", p.source[p.at]) >= 0:
			p.at++
		case extended && p.take("#"):
			for p.more() && !p.take("\n") {
				p.at++
			}
		default:
			return
		}
	}
}

func (p *parser) repeated(target *node) *node {
	for nesting := p.depth; ; nesting++ {
		budget.CheckNesting(nesting)
		p.skipComments()
		repeat := &node{op: opRepeat, max: unbounded}
		braces, exact, possessive := false, false, false
		switch {
		case p.take("*"):
		case p.take("+"):
			repeat.min = 1
		case p.take("?"):
			repeat.max = 1
		default:
			if exact, braces = p.interval(repeat); !braces {
				return target
			}
		}
		if repeat.max != unbounded && repeat.min > repeat.max {
			p.fail("upper is smaller than lower in repeat range")
		}
		if repeat.lazy = !exact && p.take("?"); !repeat.lazy && !braces {
			possessive = p.take("+")
		}
		repeat.subs = []*node{target}
		target = repeat
		if possessive {
			target = &node{op: opAtomic, subs: []*node{repeat}}
		}
	}
}

// interval reads {n}, {n,}, {,m} or {n,m}. Any other brace is a plain character.
func (p *parser) interval(repeat *node) (exact, found bool) {
	start := p.at
	if !p.take("{") {
		return false, false
	}
	low := p.count()
	high := low
	if exact = !p.take(","); !exact {
		high = p.count()
	}
	if low == unbounded && high == unbounded || !p.take("}") {
		p.at = start
		return false, false
	}
	repeat.min, repeat.max = max(low, 0), high
	return exact, true
}

func (p *parser) count() int {
	count, digits := p.digits(10, 9)
	if count > maxRepeat {
		p.fail("too big number for repeat range")
	}
	if digits == 0 {
		return unbounded
	}
	return count
}

func (p *parser) digits(base, most int) (value, count int) {
	for ; count < most && p.more(); count++ {
		digit, err := strconv.ParseUint(p.source[p.at:p.at+1], base, 8)
		if err != nil {
			break
		}
		value = value*base + int(digit)
		p.at++
	}
	return value, count
}

func (p *parser) atom() *node {
	if _, found := p.interval(&node{}); found {
		p.fail("target of repeat operator is not specified")
	}
	r := p.next("")
	switch r {
	case '*', '+', '?':
		p.fail("target of repeat operator is not specified")
	case '(':
		return p.group()
	case '[':
		return &node{op: opSet, set: p.class()}
	case '\\':
		return p.escape()
	case '^':
		return &node{op: opLineStart}
	case '$':
		return &node{op: opLineEnd}
	case '.':
		if p.options.Flags&Multiline != 0 {
			return &node{op: opSet, set: anyRune}
		}
		return &node{op: opSet, set: notNewline}
	}
	return p.literal(r)
}

// plainCharacters are most of all trees' nodes, so the trees share them.
var plainCharacters = func() (nodes [utf8.RuneSelf]node) {
	for r := range rune(len(nodes)) {
		nodes[r] = node{op: opSet, set: set{{r, r}}}
	}
	return nodes
}()

func (p *parser) literal(r rune) *node {
	if 0 <= r && r < utf8.RuneSelf && p.options.Flags&IgnoreCase == 0 {
		return &plainCharacters[r]
	}
	members := set{{r, r}}
	if p.options.Flags&IgnoreCase != 0 {
		p.ignoresCase = true
		if foldsToSeveral(r) {
			decline("ignoring the case of " + string(r))
		}
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if bothKnown(r, other) {
				members = members.union(set{{other, other}})
			}
		}
	}
	return &node{op: opSet, set: members}
}

func foldsToSeveral(r rune) bool {
	return r == 'ß' || r == 'ẞ' || r == 'İ' || r == 'ŉ' || r >= 0x1F80 && r <= 0x1FFC || r >= 0xFB00 && r <= 0xFB17
}

const unclosedGroup = "end pattern with unmatched parenthesis"

func (p *parser) group() *node {
	outer := p.options
	defer func() { p.options = outer }()
	group := &node{op: opGroup}
	switch {
	case !p.take("?"):
		p.groups = append(p.groups, group)
	case p.take(":"):
	case p.take(">"):
		group.op = opAtomic
	case p.take("="), p.take("!"):
		group.op, group.negated = opAhead, p.source[p.at-1] == '!'
	case p.take("<="), p.take("<!"):
		group.op, group.negated = opBehind, p.source[p.at-1] == '!'
	case p.looking("<"), p.looking("'"):
		group.name, _ = p.quotedName()
		if first, _ := utf8.DecodeRuneInString(group.name); unicode.IsDigit(first) || first == '-' {
			p.fail("invalid group name <" + group.name + ">")
		}
		p.groups = append(p.groups, group)
	case p.take("~"):
		group.op = opAbsent
	case p.take("("):
		group = p.reference(opCondition, strings.Trim(p.until(")", unclosedGroup), "<>'"))
	default:
		if !p.groupOptions() {
			return p.choice() // (?i) reaches to the end of the enclosing group, across any "|"
		}
	}
	group.subs = []*node{p.choice()}
	if !p.take(")") {
		p.fail(unclosedGroup)
	}
	if group.op == opCondition && len(group.subs[0].subs) > 2 {
		p.fail("invalid condition pattern")
	}
	return group
}

// groupOptions reads "imx-imx" and reports whether a colon and a body follow.
func (p *parser) groupOptions() bool {
	for off, first := false, true; ; first = false {
		letter := p.next("end pattern in group")
		switch flag := flagOf(letter); {
		case flag != 0 && off:
			p.options.Flags &^= flag
		case flag != 0:
			p.options.Flags |= flag
		case letter == '-':
			off = true
		case !off && (letter == 'a' || letter == 'd' || letter == 'u'):
			p.options.charset = byte(letter)
		case !first && (letter == ':' || letter == ')'):
			return letter == ':'
		default:
			p.fail("undefined group option")
		}
	}
}

func (p *parser) quotedName() (name string, found bool) {
	switch {
	case p.take("<"):
		name = p.until(">", "invalid group name <"+p.rest()+">")
	case p.take("'"):
		name = p.until("'", "invalid group name <"+p.rest()+">")
	default:
		return "", false
	}
	if name == "" {
		p.fail("group name is empty")
	}
	return name, true
}

// reference makes a node that names a group, or gives its absolute or relative number.
func (p *parser) reference(kind op, name string) *node {
	reference := &node{op: kind, foldCase: p.options.Flags&IgnoreCase != 0}
	switch number, err := strconv.Atoi(name); {
	case err != nil && kind == opBackreference && strings.ContainsAny(name, "+-"):
		decline("a backreference with a nesting level")
	case err != nil:
		reference.name = name
	case name == "0" && kind == opCall:
		return &node{op: opRecursion, targets: []int{0}}
	case number < 0:
		reference.targets = []int{len(p.groups) + 1 + number}
	case name[0] == '+':
		reference.targets = []int{len(p.groups) + number}
	default:
		reference.targets = []int{number}
	}
	p.references = append(p.references, reference)
	return reference
}

// numberGroups applies Ruby's rule that once a group has a name, those without do not capture.
func (p *parser) numberGroups(parsed *tree) {
	named := slices.ContainsFunc(p.groups, func(group *node) bool { return group.name != "" })
	for _, group := range p.groups {
		if named && group.name == "" {
			continue
		}
		parsed.groups = append(parsed.groups, group)
		group.number = len(parsed.groups)
		if named && !slices.Contains(parsed.names, group.name) {
			parsed.names = append(parsed.names, group.name)
		}
	}
	for _, reference := range p.references {
		switch {
		case reference.targets == nil:
			if reference.targets = parsed.numbers(reference.name); reference.targets == nil {
				p.fail("undefined name <" + reference.name + "> reference")
			}
		case named:
			p.fail("numbered backref/call is not allowed. (use name)")
		case reference.targets[0] < 1 || reference.targets[0] > len(parsed.groups):
			p.fail("invalid backref number/name")
		}
	}
}

func (t *tree) numbers(name string) (numbers []int) {
	for _, group := range t.groups {
		if group.name == name && name != "" {
			numbers = append(numbers, group.number)
		}
	}
	return numbers
}
