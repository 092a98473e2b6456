package regex

import (
	"slices"
	"time"

	"github.com/dlclark/regexp2/v2"

	"troupe/pkg/internal/diag"
)

// SearchTime bounds one search by the backtracking engine.
var SearchTime = 5 * time.Second

// A subject is a text, with what a series of searches in it need work out only once.
type subject struct {
	text    string
	suitsGo bool
	checked bool // by checkFolding
	runes   []rune
	offsets []int // of each rune, and of the end
}

func (in *subject) decode() {
	if in.runes != nil {
		return
	}
	in.runes, in.offsets = make([]rune, 0, len(in.text)), make([]int, 0, len(in.text)+1)
	for offset, r := range in.text {
		in.runes, in.offsets = append(in.runes, r), append(in.offsets, offset)
	}
	in.offsets = append(in.offsets, len(in.text))
}

type backtracker struct {
	re      *Regexp
	engine  *regexp2.Regexp // nil if regexp2 refuses the translation
	numbers []int           // of its groups
}

func newBacktracker(re *Regexp) *backtracker {
	engine, err := regexp2.Compile(re.tree.translate(regexp2Syntax))
	if err != nil {
		return &backtracker{re: re}
	}
	engine.MatchTimeout = SearchTime
	return &backtracker{re, engine, engine.GetGroupNumbers()}
}

func (b *backtracker) search(in *subject, from int) []int {
	if b.engine == nil {
		panic(diag.Decline("the regular expression %s", b.re.Inspect()))
	}
	in.decode()
	start, _ := slices.BinarySearch(in.offsets, from)
	found, err := b.engine.FindRunesMatchStartingAt(in.runes, start)
	if err != nil { // its text would show the subject, which may be a secret
		panic(diag.Errorf(diag.Limit, "the regular expression %s backtracks too much on a text of %d bytes", b.re.Inspect(), len(in.text)))
	}
	if found == nil {
		return nil
	}
	bounds := func(number int) (int, int) {
		if !slices.Contains(b.numbers, number) { // regexp2 may answer for another group
			return -1, -1
		}
		group := found.GroupByNumber(number)
		if len(group.Captures) == 0 {
			return -1, -1
		}
		return in.offsets[group.RuneIndex], in.offsets[group.RuneIndex+group.RuneLength]
	}
	groups := b.re.Groups() + 1
	match := make([]int, 2*groups)
	for number := range groups {
		match[2*number], match[2*number+1] = bounds(number)
	}
	if kept, _ := bounds(b.re.Groups() + keepGroup); kept >= 0 {
		match[0] = min(kept, match[1])
	}
	if overflow, _ := bounds(b.re.Groups() + overflowGroup); overflow >= 0 {
		decline("recursion this deep")
	}
	return match
}
