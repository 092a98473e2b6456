package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// census knows how the compared nodes divide by their traits.
type census struct {
	nodes int
	kinds map[string]*kind // by their traits, joined
}

// kind is the nodes that have the same traits.
type kind struct {
	traits []string
	nodes  int
}

func newCensus(members map[string]*member) *census {
	c := &census{nodes: len(members), kinds: map[string]*kind{}}
	for _, m := range members {
		key := strings.Join(m.traits, "\x00")
		if c.kinds[key] == nil {
			c.kinds[key] = &kind{traits: m.traits}
		}
		c.kinds[key].nodes++
	}
	return c
}

// A condition holds for a node with any of some traits of one name.
type condition []string

func (c condition) holds(traits []string) bool {
	return slices.ContainsFunc(c, func(trait string) bool { return slices.Contains(traits, trait) })
}

func (c condition) String() string {
	text := c[0]
	for _, trait := range c[1:] {
		_, alternative, _ := strings.Cut(trait, "=")
		text += " or " + alternative
	}
	return text
}

func (c *census) count(conditions []condition) (nodes int) {
	for _, k := range c.kinds {
		if !slices.ContainsFunc(conditions, func(c condition) bool { return !c.holds(k.traits) }) {
			nodes += k.nodes
		}
	}
	return nodes
}

// sumUp finds the few conditions that best single some nodes out.
func (c *census) sumUp(members []*member) string {
	const maxConditions = 3
	if len(members) < 2 {
		return ""
	}
	if len(members) == c.nodes {
		return "all that were compared"
	}
	candidates, matching := conditionsOf(members), c.nodes
	var chosen []condition
	for len(chosen) < maxConditions && matching > len(members) {
		var best condition
		for _, candidate := range candidates {
			if count := c.count(append(chosen, candidate)); count < matching {
				best, matching = candidate, count
			}
		}
		if best == nil {
			break
		}
		chosen = append(chosen, best)
	}
	var texts []string
	for _, condition := range chosen {
		texts = append(texts, condition.String())
	}
	switch {
	case chosen == nil:
		return ""
	case matching == len(members):
		return "all with " + strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%d of the %d with %s", len(members), matching, strings.Join(texts, ", "))
}

// conditionsOf lists what holds for each of some nodes, the simplest and most telling first.
func conditionsOf(members []*member) (conditions []condition) {
	const maxAlternatives = 3
	counts := map[string]int{}
	for _, m := range members {
		for _, trait := range m.traits {
			counts[trait]++
		}
	}
	byName := map[string]condition{}
	for _, trait := range slices.Sorted(maps.Keys(counts)) {
		if name, _, _ := strings.Cut(trait, "="); counts[trait] == len(members) {
			conditions = append(conditions, condition{trait})
		} else {
			byName[name] = append(byName[name], trait)
		}
	}
	for _, c := range byName {
		// Alternatives for as many nodes would only list them.
		if len(c) <= maxAlternatives && len(c) < len(members) && !slices.ContainsFunc(members, func(m *member) bool { return !c.holds(m.traits) }) {
			conditions = append(conditions, c)
		}
	}
	rank := func(c condition) uint {
		name, _, _ := strings.Cut(c[0], "=")
		return uint(slices.Index(traitNames, name)) // a class, which is not listed, comes last
	}
	slices.SortFunc(conditions, func(a, b condition) int {
		return cmp.Or(len(a)-len(b), cmp.Compare(rank(a), rank(b)), slices.Compare(a, b))
	})
	return conditions
}
