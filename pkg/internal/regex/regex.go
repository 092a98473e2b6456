// Package regex implements Ruby's regular expressions, which are also Puppet's.
//
// An expression is parsed and checked by Ruby's rules when it is compiled. On
// first use it is translated for the cheapest engine that gives Ruby's answer
// on the text at hand: a string search, a DFA, Go's regexp, or regexp2.
package regex

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/rubyfmt"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Flags are an expression's options. The values are those of Regexp#options.
type Flags uint8

// The options.
const (
	IgnoreCase    Flags = 1  // i
	Extended      Flags = 2  // x
	Multiline     Flags = 4  // m: a dot matches a newline
	FixedEncoding Flags = 16 // u
	NoEncoding    Flags = 32 // n: \x80 to \xff stand for U+0080 to U+00FF
)

func flagOf(letter rune) Flags {
	switch letter {
	case 'i':
		return IgnoreCase
	case 'x':
		return Extended
	case 'm':
		return Multiline
	}
	return 0
}

// Regexp is a compiled expression. It is safe for concurrent use. A search
// that backtracks for too long unwinds with a diag.Limit error.
type Regexp struct {
	// All that Match usually reads comes first, in one line of the processor's cache.
	traits
	isLiteral   bool
	ignoresCase bool                // in any part
	dfa         atomic.Pointer[dfa] // once buildDFA has made one
	needed      string              // every match holds it
	key
	literal string
	tree    *tree

	buildDFA     func() *dfa
	linear       func() *regexp.Regexp
	linearAfter  func() *regexp.Regexp // skips one character of context, then captures the match
	backtracking func() *backtracker
}

type key struct {
	source string
	flags  Flags
}

const (
	cacheEntries    = 4096
	maxCachedSource = 16 << 10
	shortText       = 256
)

var cache, _ = lru.New[key, *Regexp](cacheEntries) // fails only for a size below one

// recent stands before the cache, for code that builds its expressions in a loop. It takes no lock.
var (
	recent [cacheEntries / 2]atomic.Pointer[Regexp]
	seed   = maphash.MakeSeed()
)

// Compile parses source, the text between the slashes. Its error is a
// *diag.Error, of kind Declined for a construct that we lack. It hashes the source,
// so callers keep the result where they can.
func Compile(source string, flags Flags) (*Regexp, error) {
	slot := &recent[(maphash.String(seed, source)+uint64(flags))%uint64(len(recent))]
	if known := slot.Load(); known != nil && known.flags == flags && known.source == source {
		return known, nil
	}
	if known, found := cache.Peek(key{source, flags}); found { // Get would make compiles wait for each other
		slot.Store(known)
		return known, nil
	}
	source = strings.Clone(source) // the cache must not pin the file that it came from
	parsed, failure := parse(source, flags)
	if failure != nil {
		return nil, failure
	}
	re := &Regexp{key: key{source, flags}, tree: parsed, ignoresCase: parsed.ignoresCase}
	re.collect(parsed.root)
	re.literal, re.isLiteral = parsed.literal()
	re.needed = parsed.needed()
	re.buildDFA = sync.OnceValue(func() *dfa { return newDFA(parsed.translate(goASCIISyntax)) })
	re.linear = linearEngine(parsed, "", "")
	re.linearAfter = linearEngine(parsed, `\A(?s:..*?)(`, ")")
	re.backtracking = sync.OnceValue(func() *backtracker { return newBacktracker(re) })
	if len(source) <= maxCachedSource {
		cache.Add(re.key, re)
	}
	return re, nil
}

// Check returns the error that Compile would, and keeps nothing.
func Check(source string, flags Flags) *diag.Error {
	_, failure := parse(source, flags)
	return failure
}

// MustCompile is Compile for expressions that are part of troupe.
func MustCompile(source string, flags Flags) *Regexp {
	re, err := Compile(source, flags)
	if err != nil {
		panic("regex: " + err.Error())
	}
	return re
}

// Literal returns an expression that matches just the bytes of text. It is cheap, and not cached.
func Literal(text string) *Regexp {
	return &Regexp{key: key{source: Escape(text)}, tree: &tree{}, literal: text, isLiteral: true}
}

// linearEngine gives nil for what Go refuses, such as a count above 1,000.
func linearEngine(parsed *tree, before, after string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		engine, _ := regexp.Compile(before + parsed.translate(goSyntax) + after)
		return engine
	})
}

// Source returns the text that re was compiled from.
func (re *Regexp) Source() string { return re.source }

// Flags returns the options that re was compiled with.
func (re *Regexp) Flags() Flags { return re.flags }

// MovesStart reports whether a match may start after the place at which it was found, through \K.
func (re *Regexp) MovesStart() bool { return re.backtracks && re.tree.root.holds(opKeep) }

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return len(re.tree.groups) }

// Names returns the distinct names of groups, in order. The caller must not change it.
func (re *Regexp) Names() []string { return re.tree.names }

// Numbers returns the numbers of all groups called name.
func (re *Regexp) Numbers(name string) []int { return re.tree.numbers(name) }

// Named returns the number of the group that name means in a match: the last
// of that name that took part. It returns -1 if there is no such name.
func (re *Regexp) Named(name string, match []int) int {
	numbers := re.Numbers(name)
	for _, number := range slices.Backward(numbers) {
		if match[2*number] >= 0 {
			return number
		}
	}
	if len(numbers) == 0 {
		return -1
	}
	return numbers[len(numbers)-1]
}

// Match reports whether re matches anywhere in s.
func (re *Regexp) Match(s string) bool {
	if re.isLiteral {
		return strings.Contains(s, re.literal)
	}
	if matches, known := re.quickMatch(s); known {
		return matches
	}
	if re.emptyLoop && re.suitsGo(s) && (!re.lineStart || !endsLine(s)) && re.linear() != nil {
		return re.linear().MatchString(s)
	}
	return re.search(&subject{text: s}, 0) != nil
}

func (re *Regexp) quickMatch(s string) (matches, known bool) {
	re.checkFolding(s)
	// Most searches end here, and many an expression never needs an engine. In a long text an anchor may tell sooner.
	if len(s) <= shortText && !strings.Contains(s, re.needed) {
		return false, true
	}
	if re.backtracks || re.lastLineEnd && endsLine(s) {
		return false, false
	}
	automaton := re.dfa.Load()
	if automaton == nil {
		if automaton = re.buildDFA(); automaton == nil {
			return false, false
		}
		re.dfa.Store(automaton)
	}
	return automaton.match(s)
}

// Find returns the first match that starts at or after the byte offset from, or
// nil. A match is the start and end offsets of the whole and then of each
// group, or -1 for a group that took no part.
func (re *Regexp) Find(s string, from int) []int {
	if from == 0 && !re.isLiteral {
		if matches, known := re.quickMatch(s); known && !matches {
			return nil
		}
	}
	return re.search(&subject{text: s}, from)
}

// FindLast returns the match that starts last, but not after from, or nil.
func (re *Regexp) FindLast(s string, from int) []int {
	in := &subject{text: s}
	for at := min(from, len(s)); at >= 0; at-- {
		if at == len(s) || utf8.RuneStart(s[at]) {
			if match := re.search(in, at); match != nil && match[0] <= from {
				return match
			}
		}
	}
	return nil
}

// checkFolding declines a text in which Ruby may match one letter with two of the expression's, as ß with /ss/i.
func (re *Regexp) checkFolding(s string) {
	if !re.ignoresCase || rubyfmt.IsASCII(s) {
		return
	}
	seen := map[rune]bool{}
	for _, r := range s {
		if r < 'ß' || seen[r] || !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Armenian) {
			continue
		}
		seen[r] = true
		if several := rubyfmt.Fold(string(r)); utf8.RuneCountInString(several) > 1 && strings.Contains(rubyfmt.Fold(re.source), several) {
			panic(diag.Decline("a regular expression that ignores the case of %c", r))
		}
	}
}

func endsLine(s string) bool { return strings.HasSuffix(s, "\n") }

func (re *Regexp) suitsGo(s string) bool {
	return !re.backtracks && (!re.lastLineEnd || !endsLine(s)) && (!re.boundary || rubyfmt.IsASCII(s))
}

func (re *Regexp) search(in *subject, from int) []int {
	s := in.text
	if from < 0 || from > len(s) {
		return nil
	}
	if re.isLiteral {
		if at := strings.Index(s[from:], re.literal); at >= 0 {
			return []int{from + at, from + at + len(re.literal)}
		}
		return nil
	}
	if !in.checked {
		re.checkFolding(s)
		in.checked = true
	}
	if in.runes == nil && !re.emptyLoop && (in.suitsGo || re.suitsGo(s)) {
		in.suitsGo = true
		match, known := re.searchLinear(s, from)
		// Only a match that reaches the end can have used Go's ^ after a final newline.
		if known && (match == nil || match[1] < len(s) || !re.lineStart || !endsLine(s)) {
			return match
		}
	}
	return re.backtracking().search(in, from)
}

func (re *Regexp) searchLinear(s string, from int) (match []int, known bool) {
	compiled, skipped := re.linear, 0
	if re.looksBack && from > 0 {
		_, size := utf8.DecodeLastRuneInString(s[:from])
		compiled, from, skipped = re.linearAfter, from-size, 2
	}
	engine := compiled()
	if engine == nil {
		return nil, false
	}
	if match = engine.FindStringSubmatchIndex(s[from:]); match == nil {
		return nil, true
	}
	for i, offset := range match {
		if offset >= 0 {
			match[i] += from
		}
	}
	return match[skipped:], true
}
