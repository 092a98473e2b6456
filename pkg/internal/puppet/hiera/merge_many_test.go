package hiera

import (
	"math/rand/v2"
	"testing"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/value"
)

// randomData mostly gives a key the same shape, so that many lists of them may be regrouped.
func randomData(random *rand.Rand, shape, depth int) value.Value {
	usual := []value.Value{value.String("a"), value.String("b"), value.String("c"), value.Int(1), value.Float(1), value.Bool(false)}
	rare := []value.Value{value.String("--a"), value.String("--"), value.Undef, value.NewArray(), hashOf("p", value.Int(2))}
	switch {
	case random.IntN(40) == 0:
		return rare[random.IntN(len(rare))]
	case shape == 0 && depth > 0:
		hash := value.NewHash(0)
		for range random.IntN(3) {
			key := random.IntN(4)
			hash.PutField("pqrs"[key:key+1], randomData(random, key%3, depth-1))
		}
		return hash
	case shape == 1:
		array := value.NewArray()
		for range random.IntN(4) {
			array.Items = append(array.Items, randomData(random, 2, 0))
		}
		return array
	}
	return usual[random.IntN(len(usual))]
}

func TestRegroupedDeepMergeIsTheSame(t *testing.T) {
	random, account, regrouped := rand.New(rand.NewPCG(1, 2)), budget.New(t.Context()), 0
	const rounds = 20_000
	for range rounds {
		options := deepOptions{knockout: "--", hasKnockout: random.IntN(2) == 0, mergeHashArrays: random.IntN(2) == 0, sortArrays: random.IntN(4) == 0}
		values := make([]value.Value, 3+random.IntN(4))
		for i := range values {
			values[i] = randomData(random, 0, 3)
		}
		if m := newDeepMerger(options, account); !m.mayRegroup(values, 0) {
			continue
		}
		regrouped++
		merge := func(higher, lower value.Value) value.Value { return deepMerge(higher, lower, options, account) }
		if got, want := value.Inspect(inHalves(values, merge)), value.Inspect(inTurn(values, merge)); got != want {
			t.Fatalf("%+v of %s\ngot  %s\nwant %s", options, value.Inspect(value.NewArray(values...)), got, want)
		}
	}
	if regrouped < rounds/4 {
		t.Errorf("only %d lists were regrouped", regrouped)
	}
}
