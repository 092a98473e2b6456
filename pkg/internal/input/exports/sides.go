package exports

import (
	"bytes"
	"maps"
	"slices"
)

// SidesDiffer returns what tells whether a node gets other exports or answers on a diff's new side. That is for one goroutine.
func (l *Ledger) SidesDiffer() func(node string) bool {
	remembered := func(parts func(side int, subject string) map[string][]byte) func(string) bool {
		known := map[string]bool{}
		return func(subject string) bool {
			if _, found := known[subject]; !found {
				known[subject] = !maps.EqualFunc(parts(0, subject), parts(len(l.sides)-1, subject), bytes.Equal)
			}
			return known[subject]
		}
	}
	typeDiffers := remembered(func(side int, typeName string) map[string][]byte { return l.Offer(side, typeName).ByNode })
	answerDiffers := remembered(func(side int, text string) map[string][]byte { return l.Answer(side, text).ByNode })
	return func(node string) bool {
		return slices.ContainsFunc(l.sides, func(side map[string]*account) bool {
			a := side[node]
			return a != nil && (slices.ContainsFunc(a.Collects, typeDiffers) || slices.ContainsFunc(a.Asks, answerDiffers))
		})
	}
}
