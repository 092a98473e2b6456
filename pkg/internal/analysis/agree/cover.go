package agree

import (
	"cmp"
	"maps"
	"math/big"
	"math/bits"
	"slices"
	"sync"
)

// A Cover chooses the few nodes of a fleet that have the most classes between them.
// It is safe for concurrent use.
type Cover struct {
	mu      sync.Mutex
	classes map[string]int
	kinds   map[string]*kind // by the bytes of the set
}

// kind is the nodes that have the very same classes.
type kind struct {
	classes *big.Int // a set of indexes
	nodes   []string
}

// Add makes a node a candidate.
func (c *Cover) Add(node string, classes []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.classes == nil {
		c.classes, c.kinds = map[string]int{}, map[string]*kind{}
	}
	set := new(big.Int)
	for _, class := range classes {
		index, known := c.classes[class]
		if !known {
			index = len(c.classes)
			c.classes[class] = index
		}
		set.SetBit(set, index, 1)
	}
	key := string(set.Bytes())
	if c.kinds[key] == nil {
		c.kinds[key] = &kind{classes: set}
	}
	c.kinds[key].nodes = append(c.kinds[key].nodes, node)
}

// Choose returns up to count nodes, with how many of all the classes they have.
// Each adds as many classes as any could; once none adds any, they are spread
// over the kinds of node. The choice does not depend on the order of Add.
func (c *Cover) Choose(count int) (nodes []string, covered, classes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kinds := slices.Collect(maps.Values(c.kinds))
	for _, k := range kinds {
		slices.Sort(k.nodes)
	}
	slices.SortFunc(kinds, func(a, b *kind) int { return cmp.Compare(a.nodes[0], b.nodes[0]) })
	have, fresh, taken := new(big.Int), new(big.Int), map[*kind]int{}
	for len(nodes) < count {
		var best *kind
		bestGain := -1
		for _, k := range kinds {
			gain := size(fresh.AndNot(k.classes, have))
			if taken[k] < len(k.nodes) && (gain > bestGain || gain == bestGain && taken[k] < taken[best]) {
				best, bestGain = k, gain
			}
		}
		if best == nil {
			break
		}
		nodes = append(nodes, best.nodes[taken[best]])
		taken[best]++
		have.Or(have, best.classes)
	}
	return nodes, size(have), len(c.classes)
}

func size(set *big.Int) (count int) {
	for _, word := range set.Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}
