package diff

import (
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// A Symptom names something that a change does to a node, by where it shows. It holds no value, and no report shows it.
type Symptom uint64

// outcomeSymptom is that the node broke, or was fixed.
const outcomeSymptom Symptom = 1

func symptomAt(place ...string) Symptom {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(strings.Join(place, "\x00"))) // a hash takes all
	return Symptom(hash.Sum64())
}

func symptomOf(f *report.Fault) Symptom {
	return symptomAt(string(f.Check), f.File, strconv.Itoa(f.Line))
}

// Signs are all that a compile shows beside the old side's, values included.
type Signs map[Symptom][]signature

// SignsOf takes the error of a compile, or else its differences and findings.
func SignsOf(failure *diag.Error, differences []Difference, findings []report.Fault) Signs {
	signs := Signs{outcomeSymptom: {{}}}
	if failure != nil {
		signs[outcomeSymptom][0] = sha256.Sum256([]byte(failure.Pos.File + "\x00" + failure.Message))
	}
	for i := range differences {
		d := &differences[i]
		signs[d.Symptom] = append(signs[d.Symptom], signatureOf(d, &d.Change))
	}
	for i := range findings {
		symptom := symptomOf(&findings[i])
		signs[symptom] = append(signs[symptom], sha256.Sum256([]byte(findings[i].Message)))
	}
	return signs
}

// Assignment is what one node is to find out.
type Assignment struct {
	// Symptoms are worth trials, the first most. Any other gets what those tell of it.
	Symptoms []Symptom `msgpack:"symptoms"`
	Trials   int       `msgpack:"trials"` // at most
	Edits    []Edit    `msgpack:"edits"`
}

// Traced is the answer to an Assignment. It holds no text, so nothing of a trial can reach a report.
type Traced struct {
	Parts  [][]int `msgpack:"parts"` // that were tried
	Blames []Blame `msgpack:"blames"`
}

// Blame is the edits that give a symptom, by their place in the Assignment. Unless it is Unsure, none is idle.
type Blame struct {
	Symptom Symptom `msgpack:"symptom"`
	Edits   []int   `msgpack:"edits"`
	Unsure  bool    `msgpack:"unsure,omitempty"`
}

// Trace finds, for each symptom of the whole change, the least part of it that gives the old side that symptom.
// Try compiles a part, and gives nil if it cannot tell what that does. Unsteady says that no part may show what the whole did.
func (a *Assignment) Trace(whole Signs, unsteady bool, try func(part []Edit) Signs) *Traced {
	t := &tracer{Assignment: a, try: try, allowed: a.Trials, byPart: map[string]*trial{}}
	all := make([]int, len(a.Edits))
	for i := range all {
		all[i] = i
	}
	for _, piece := range divide(all, firstPieces(len(all))) {
		t.trial(piece)
	}
	traced, left := &Traced{}, maps.Clone(whole)
	blame := func(symptom Symptom) {
		if signs := left[symptom]; signs != nil {
			edits, unsure := t.blame(all, signs)
			traced.Blames = append(traced.Blames, Blame{symptom, edits, unsure || unsteady && len(edits) == len(all)})
			delete(left, symptom)
		}
	}
	for _, symptom := range a.Symptoms {
		blame(symptom)
	}
	for _, made := range t.trials {
		traced.Parts = append(traced.Parts, made.part)
	}
	t.allowed = 0
	for _, symptom := range slices.Sorted(maps.Keys(left)) {
		blame(symptom)
	}
	return traced
}

// tracer shrinks a change as Zeller's delta debugging does. Its symptoms share their trials.
type tracer struct {
	*Assignment
	try     func(part []Edit) Signs
	allowed int
	trials  []*trial
	byPart  map[string]*trial
	doubt   bool // a trial was wanted, and not made or of no use
}

type trial struct {
	part  []int
	shown map[signature]bool // nil if it is of no use
}

func (t *trial) shows(signs []signature) bool {
	return t != nil && !slices.ContainsFunc(signs, func(sign signature) bool { return !t.shown[sign] })
}

// trial gives nil if it is one too many.
func (t *tracer) trial(part []int) *trial {
	key := fmt.Sprint(part)
	if t.byPart[key] != nil || len(t.trials) >= t.allowed {
		return t.byPart[key]
	}
	made := &trial{part: part}
	if signs := t.try(pick(t.Edits, part)); signs != nil {
		made.shown = map[signature]bool{}
		for _, sign := range slices.Concat(slices.Collect(maps.Values(signs))...) {
			made.shown[sign] = true
		}
	}
	t.byPart[key], t.trials = made, append(t.trials, made)
	return made
}

func pick(edits []Edit, part []int) []Edit {
	picked := make([]Edit, len(part))
	for i, at := range part {
		picked[i] = edits[at]
	}
	return picked
}

// blame also takes in the other parts that are known to be enough by themselves.
func (t *tracer) blame(all []int, signs []signature) (edits []int, unsure bool) {
	enough := slices.DeleteFunc(slices.Clone(t.trials), func(made *trial) bool { return !made.shows(signs) })
	slices.SortStableFunc(enough, func(a, b *trial) int { return len(a.part) - len(b.part) })
	for _, made := range append(enough, &trial{part: all}) {
		if !slices.ContainsFunc(made.part, func(at int) bool { return slices.Contains(edits, at) }) {
			t.doubt = false
			least := t.shrink(made.part, signs)
			edits, unsure = append(edits, least...), unsure || t.doubt && len(least) > 1
		}
	}
	slices.Sort(edits)
	return edits, unsure
}

// shrink takes edits out of a part for as long as the rest shows the signs.
func (t *tracer) shrink(part []int, signs []signature) []int {
	shows := func(smaller []int) bool {
		made := t.trial(smaller)
		t.doubt = t.doubt || made == nil || made.shown == nil
		return made.shows(signs)
	}
	for count := firstPieces(len(part)); len(part) > 1; {
		pieces := divide(part, count)
		without := func(piece []int) []int {
			return slices.DeleteFunc(slices.Clone(part), func(at int) bool { return at >= piece[0] && at <= piece[len(piece)-1] })
		}
		if at := slices.IndexFunc(pieces, shows); at >= 0 {
			part, count = pieces[at], firstPieces(len(pieces[at]))
		} else if at := slices.IndexFunc(pieces, func(piece []int) bool { return shows(without(piece)) }); at >= 0 {
			part, count = without(pieces[at]), max(count-1, 2)
		} else if count < len(part) && len(t.trials) < t.allowed {
			count = min(2*count, len(part))
		} else {
			t.doubt = t.doubt || count < len(part)
			break
		}
	}
	return part
}

// firstPieces has a few edits tried one by one, as most are a cause by themselves. Many are halved.
func firstPieces(edits int) int {
	if edits <= 5 {
		return edits
	}
	return 2
}

func divide(part []int, count int) [][]int {
	pieces := make([][]int, count)
	for i := range pieces {
		pieces[i] = part[i*len(part)/count : (i+1)*len(part)/count]
	}
	return pieces
}
