package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"troupe/pkg/internal/puppet/value"
)

// Each symptom needs some edits, and some edits fail the compile without another.
func TestTracingFindsTheLeastPartOrSaysThatItGaveUp(t *testing.T) {
	random, sure := rand.New(rand.NewPCG(20, 1)), 0
	for range 300 {
		a := &Assignment{Trials: 2 + random.IntN(200)}
		for i := range 2 + random.IntN(14) {
			a.Edits = append(a.Edits, Edit{File: fmt.Sprint(i)})
		}
		dependant, needed, causes := 1+random.IntN(len(a.Edits)-1), 0, map[Symptom][]int{}
		for symptom := range Symptom(3) {
			cause := random.Perm(len(a.Edits))[:1+random.IntN(2)]
			if slices.Contains(cause, dependant) {
				cause = append(cause, needed)
			}
			causes[symptom], a.Symptoms = slices.Compact(slices.Sorted(slices.Values(cause))), append(a.Symptoms, symptom)
		}
		tried := 0
		try := func(part []Edit) Signs {
			tried++
			lacks, signs := func(at int) bool { return !slices.Contains(part, a.Edits[at]) }, Signs{}
			for symptom, cause := range causes {
				if !slices.ContainsFunc(cause, lacks) && (lacks(dependant) || !lacks(needed)) {
					signs[symptom] = []signature{{byte(symptom)}}
				}
			}
			return signs
		}
		traced := a.Trace(try(a.Edits), false, try)
		if len(traced.Parts) != tried-1 || len(traced.Parts) > a.Trials || len(traced.Blames) != len(causes) {
			t.Fatalf("%d trials of %d, counted as %d, gave %v", tried-1, a.Trials, len(traced.Parts), traced.Blames)
		}
		for _, blame := range traced.Blames {
			cause := causes[blame.Symptom]
			missed := slices.ContainsFunc(cause, func(at int) bool { return !slices.Contains(blame.Edits, at) })
			if missed || !blame.Unsure && !slices.Equal(blame.Edits, cause) || blame.Unsure && len(traced.Parts) < a.Trials {
				t.Fatalf("of %d edits, with %d needing %d: got %+v, want %v", len(a.Edits), dependant, needed, blame, cause)
			}
			if !blame.Unsure {
				sure++
			}
		}
	}
	if sure < 700 || sure == 900 {
		t.Errorf("%d of 900 blames are sure, so this shows little", sure)
	}
}

// searchOf has 1,000 nodes that read a common edit and one of their own, and returns how many trials they get.
func searchOf(difference func(node int) Difference) (trials int) {
	fleet := NewFleet(nil, nil, nil)
	for i := range 1000 {
		node := Node{Causes: Causes{Edits: []Edit{{File: "/common"}, {File: fmt.Sprint("/own", i)}}}}
		node.Differences = []Difference{difference(i)}
		_, _ = fleet.Add(fmt.Sprint(i), &node, nil, nil)
	}
	search := fleet.Search(2000, func(string) bool { return false })
	for round := search.Next(); len(round) > 0; round = search.Next() {
		for name, assignment := range round {
			trials += 2
			search.Take(name, assignment, &Traced{Parts: [][]int{{0}, {1}}, Blames: []Blame{{Edits: []int{0}}}})
		}
	}
	return trials
}

func TestOneNodeAnswersForItsGroup(t *testing.T) {
	if trials := searchOf(func(int) Difference { return Difference{} }); trials != 2 {
		t.Errorf("%d trials, want 2", trials)
	}
}

func TestTheSearchIsBounded(t *testing.T) {
	trials := searchOf(func(node int) Difference { return Difference{Unseen: fmt.Sprint(node)} })
	if cost := trials / 2 * (newPartCost + knownPartCost); cost > 2000/5 || cost < 2000/10 {
		t.Errorf("%d trials cost as much as %d compiles, beside 2,000", trials, cost)
	}
}

func TestAMixedDataFileKeepsItsValues(t *testing.T) {
	for name, content := range map[string]string{
		"a.yaml": "kept: [~, on, '1', 1, 1.0, 1.0e+300, -.inf, .inf, 0o7, 123456789012345678901234567890, !ruby/symbol name, ':name', \"\\e<é😀\\n\", {80: {}, ? [a] : b}]\nswapped: 1\ngone: 1",
		"a.json": `{"kept": [null, true, 1.0, 1e300, "\u00e9"], "swapped": 1, "gone": 1}`,
	} {
		mixed, ok := withKeys(name, parseHash(name, []byte(content)), parseHash(name, []byte(`{"swapped": 2}`)), []string{"swapped", "gone"})
		if again := parseHash(name, mixed); !ok || again.Len() != 2 || again.Field("swapped") != value.Int(2) {
			t.Errorf("%s became %s", name, mixed)
		}
	}
}
