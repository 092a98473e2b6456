package diff

import "troupe/pkg/internal/analysis/check"

// A graph is one side's arrows, read in one direction. Both sides number their vertices alike.
type graph struct {
	arrows    []check.Arrow
	backwards bool
	leaving   links   // the arrows of each vertex
	order     []int32 // all vertices, each before those that it leads to, but for cycles
	cyclic    bool
}

func newGraph(vertices int, arrows []check.Arrow, backwards bool) *graph {
	g := &graph{arrows: arrows, backwards: backwards, order: make([]int32, vertices)}
	g.leaving = newLinks(vertices, len(arrows), func(i int) (int32, int32) {
		if backwards {
			return arrows[i].To, int32(i)
		}
		return arrows[i].From, int32(i)
	})
	const open, placed = 1, 2
	state, last := make([]uint8, vertices), vertices
	var place func(vertex int32)
	place = func(vertex int32) {
		if state[vertex] != 0 {
			g.cyclic = g.cyclic || state[vertex] == open
			return
		}
		state[vertex] = open
		for _, arrow := range g.leaving.of(int(vertex)) {
			place(g.head(arrow))
		}
		last--
		state[vertex], g.order[last] = placed, vertex
	}
	for vertex := range int32(vertices) {
		place(vertex)
	}
	return g
}

func (g *graph) head(arrow int32) int32 {
	if g.backwards {
		return g.arrows[arrow].From
	}
	return g.arrows[arrow].To
}

// nearest marks the stops that some vertices are, or lead to without passing another.
func (g *graph) nearest(vertices []int32, stops, found []bool) {
	seen := make([]bool, len(stops))
	for pending := append([]int32{}, vertices...); len(pending) > 0; {
		vertex := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch {
		case seen[vertex]:
		case stops[vertex]:
			found[vertex] = true
		default:
			seen[vertex] = true
			for _, arrow := range g.leaving.of(int(vertex)) {
				pending = append(pending, g.head(arrow))
			}
		}
	}
}

// reach holds, for each vertex, a bit for each of up to 64 starts that comes before it,
// and for each whose events arrive there with no other resource between.
type reach []struct{ start, ordered, refreshed uint64 }

// spread fills in a reach. Only containers pass an event on.
func (g *graph) spread(starts []int32, isContainer []bool, r reach) {
	clear(r)
	for bit, start := range starts {
		r[start].start = 1 << bit
	}
	for again := true; again; {
		again = false
		for _, vertex := range g.order {
			ordered, refreshed := r[vertex].start|r[vertex].ordered, r[vertex].start
			if ordered == 0 {
				continue
			}
			if isContainer[vertex] {
				refreshed = r[vertex].refreshed
			}
			for _, arrow := range g.leaving.of(int(vertex)) {
				next := &r[g.head(arrow)]
				was := *next
				next.ordered |= ordered
				if g.arrows[arrow].Refreshes {
					next.refreshed |= refreshed
				}
				again = again || g.cyclic && *next != was
			}
		}
	}
}
