package regex

import (
	"math/rand/v2"
	"regexp"
	"sync"
	"testing"
)

// The first expression has hundreds of states, and the second more than an automaton may have.
func TestAnAutomatonGrowsWhileOthersWalkIt(t *testing.T) {
	for _, source := range []string{`a[ab]{7}\z`, `a[ab]{11}\z`} {
		re, peer := MustCompile(source, 0), regexp.MustCompile(source)
		var walkers sync.WaitGroup
		for seed := range uint64(4) {
			walkers.Go(func() {
				random, text := rand.New(rand.NewPCG(seed, 1)), make([]byte, 20)
				for range 500 {
					for i := range text {
						text[i] = "ab"[random.IntN(2)]
					}
					if got := re.Match(string(text)); got != peer.Match(text) {
						t.Errorf("/%s/ on %s gave %t", source, text, got)
					}
				}
			})
		}
		walkers.Wait()
	}
}
