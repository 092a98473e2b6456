package redact

import (
	"slices"
	"sort"
	"strings"
)

// keepShared masks the words of text that are not in the same order in decoy. Lines stay
// lines, and those of a diff keep their first column.
func keepShared(text, decoy string, isDiff bool) string {
	a := alignment{ours: words(text), theirs: words(decoy)}
	a.partners = slices.Repeat([]int{-1}, len(a.ours))
	a.match(0, len(a.ours), 0, len(a.theirs), 0)
	a.dropChance()

	var lines []string
	var line strings.Builder
	masking := false
	for i, word := range a.ours {
		marksLine := isDiff && line.Len() == 0 && strings.Contains("+- ", word)
		switch {
		case a.partners[i] >= 0 && word != Mask || word == "\n" || marksLine:
			line.WriteString(word)
			masking = false
		case !masking:
			line.WriteString(Mask)
			masking = true
		}
		if word != "\n" && i < len(a.ours)-1 {
			continue
		}
		// The number of a secret's lines would tell its length.
		if made := line.String(); len(lines) == 0 || made != lines[len(lines)-1] || strings.Trim(made, "+- \n") != Mask {
			lines = append(lines, made)
		}
		line.Reset()
	}
	return strings.Join(lines, "")
}

func inWord(b byte) bool { return b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }

// words cuts a text into runs of letters and digits, and single signs. A Mask is one word.
func words(text string) (all []string) {
	for text != "" {
		size := 1
		if strings.HasPrefix(text, Mask) {
			size = len(Mask)
		}
		for inWord(text[0]) && size < len(text) && inWord(text[size]) {
			size++
		}
		all, text = append(all, text[:size]), text[size:]
	}
	return all
}

// alignment is a common subsequence of two texts, found in about linear time. It need not be the longest.
type alignment struct {
	ours, theirs []string
	partners     []int // for each of ours, its place in theirs, or -1
}

const maxRefinements = 8

// match aligns ours[from:to] with theirs[start:end].
func (a *alignment) match(from, to, start, end, depth int) {
	for ; from < to && start < end && a.ours[from] == a.theirs[start]; from, start = from+1, start+1 {
		a.partners[from] = start
	}
	for ; from < to && start < end && a.ours[to-1] == a.theirs[end-1]; to, end = to-1, end-1 {
		a.partners[to-1] = end - 1
	}
	if from == to || start == end || depth == maxRefinements {
		return
	}
	var anchors []anchor
	for i := 0; i < len(anchorings) && len(anchors) == 0; i++ {
		anchors = a.anchors(from, to, start, end, anchorings[i])
	}
	if len(anchors) == 0 {
		return
	}
	for _, anchor := range anchors {
		a.match(from, anchor.ours, start, anchor.theirs, depth+1)
		a.partners[anchor.ours], from, start = anchor.theirs, anchor.ours+1, anchor.theirs+1
	}
	a.match(from, to, start, end, depth+1)
}

// An anchoring says whether a word will do as an anchor, by how often each stretch has it.
type anchoring func(word string, ours, theirs int) bool

// anchorings come with the surest first.
var anchorings = []anchoring{
	func(word string, ours, theirs int) bool { return ours == theirs && (inWord(word[0]) || word == "\n") },
	func(word string, _, _ int) bool { return inWord(word[0]) },
	func(_ string, ours, theirs int) bool { return ours == theirs },
}

type anchor struct{ ours, theirs, previous int }

// anchors pairs in turn the words that both stretches have, and returns the longest rising chain of those pairs.
func (a *alignment) anchors(from, to, start, end int, fits anchoring) (chain []anchor) {
	places, counts := map[string][]int{}, map[string]int{}
	for i := start; i < end; i++ {
		places[a.theirs[i]] = append(places[a.theirs[i]], i)
	}
	for _, word := range a.ours[from:to] {
		counts[word]++
	}
	var all []anchor
	var ends []int // of the best chain of each length
	for i := from; i < to; i++ {
		word := a.ours[i]
		if len(places[word]) == 0 || !fits(word, counts[word], len(places[word])) {
			continue
		}
		next := anchor{i, places[word][0], -1}
		counts[word], places[word] = counts[word]-1, places[word][1:]
		length := sort.Search(len(ends), func(n int) bool { return all[ends[n]].theirs > next.theirs })
		if length > 0 {
			next.previous = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, 0)
		}
		ends[length], all = len(all), append(all, next)
	}
	if len(ends) == 0 {
		return nil
	}
	for at := ends[len(ends)-1]; at >= 0; at = all[at].previous {
		chain = append(chain, all[at])
	}
	slices.Reverse(chain)
	return chain
}

// dropChance forgets the short matches between two hidden stretches of a line, such as one byte of two digests.
func (a *alignment) dropChance() {
	const shortestSure = 5
	for from := 0; from < len(a.ours); from++ {
		if a.partners[from] < 0 {
			continue
		}
		to := from + 1
		for to < len(a.ours) && a.partners[to] >= 0 {
			to++
		}
		if from > 0 && to < len(a.ours) {
			stretch := strings.Join(a.ours[from:to], "")
			if len(stretch) < shortestSure && !strings.Contains(stretch, "\n") {
				copy(a.partners[from:to], slices.Repeat([]int{-1}, to-from))
			}
		}
		from = to
	}
}
