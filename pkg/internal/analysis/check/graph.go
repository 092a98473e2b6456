package check

import "slices"

// link says why one thing comes before another.
type link uint8

const (
	byBefore link = iota
	byNotify
	byRequire
	bySubscribe
	byAutorequire
	byAutobefore
	byAutosubscribe
	byAutonotify
	entering // a container starts before its content
	leaving  // and ends after it
	crossing // from an empty container's start to its end
)

func (l link) refreshes() bool {
	return l == byNotify || l == bySubscribe || l == byAutosubscribe || l == byAutonotify || l == entering || l == leaving
}

const none = -1

type edge struct {
	from, to int32
	next     int32 // among the edges from that vertex
	link     link
}

// graph is the order in which an agent must work. Resource i is vertex 2i, and a container ends at 2i+1.
type graph struct {
	first   []int32 // by vertex
	edges   []edge
	waiting []int32 // by vertex, the edges into it
	ready   []int32
}

func (g *graph) reset(vertices int) {
	g.first, g.edges = slices.Grow(g.first[:0], vertices)[:vertices], g.edges[:0]
	for i := range g.first {
		g.first[i] = none
	}
	g.waiting = append(g.waiting[:0], make([]int32, vertices)...)
}

func (g *graph) add(from, to int32, why link) {
	g.edges = append(g.edges, edge{from, to, g.first[from], why})
	g.first[from] = int32(len(g.edges) - 1)
	g.waiting[to]++
}

func (g *graph) has(from, to int32) bool {
	for e := g.first[from]; e != none; e = g.edges[e].next {
		if g.edges[e].to == to {
			return true
		}
	}
	return false
}

// drain does all the work that can be done, and reports whether that was all.
func (g *graph) drain() bool {
	g.ready = g.ready[:0]
	for v, count := range g.waiting {
		if count == 0 {
			g.ready = append(g.ready, int32(v))
		}
	}
	for done := 0; done < len(g.ready); done++ {
		for e := g.first[g.ready[done]]; e != none; e = g.edges[e].next {
			to := g.edges[e].to
			g.waiting[to]--
			if g.waiting[to] == 0 {
				g.ready = append(g.ready, to)
			}
		}
	}
	return len(g.ready) == len(g.first)
}

// tangles returns the strongly connected components that hold a loop. It is
// Tarjan's algorithm without recursion, since a chain may be as long as the catalog.
func (g *graph) tangles() (all [][]int32) {
	type visit struct{ vertex, edge, depth int32 }
	const placed = 1 << 30
	var (
		low    = make([]int32, len(g.first)) // 0 if unseen, else the least depth in open that it reaches
		open   []int32
		visits []visit
	)
	enter := func(v int32) {
		open = append(open, v)
		low[v] = int32(len(open))
		visits = append(visits, visit{v, g.first[v], low[v]})
	}
	for root := range low {
		if low[root] == 0 && g.waiting[root] > 0 {
			enter(int32(root))
		}
		for len(visits) > 0 {
			at := &visits[len(visits)-1]
			if at.edge != none {
				if e := g.edges[at.edge]; low[e.to] == 0 {
					enter(e.to)
				} else {
					low[at.vertex], at.edge = min(low[at.vertex], low[e.to]), e.next
				}
				continue
			}
			if low[at.vertex] == at.depth {
				component := open[at.depth-1:]
				if len(component) > 1 || g.has(at.vertex, at.vertex) {
					all = append(all, slices.Clone(component))
				}
				for _, v := range component {
					low[v] = placed
				}
				open = open[:at.depth-1]
			}
			visits = visits[:len(visits)-1]
		}
	}
	return all
}

// searchBudget bounds the edges that are tried for a shorter loop, which is quadratic work at worst.
const searchBudget = 20_000_000

// loopFinder holds what the searches of one graph share.
type loopFinder struct {
	*graph
	inside        []bool
	seenBy        []int32 // the start of the search that last saw a vertex, plus one
	arrival, hops []int32
}

func newLoopFinder(g *graph) *loopFinder {
	size := len(g.first)
	return &loopFinder{g, make([]bool, size), make([]int32, size), make([]int32, size), make([]int32, size)}
}

// shortest returns a shortest loop in a tangle. Of equals, it starts at the earliest of the vertices.
func (f *loopFinder) shortest(tangle []int32) (best []edge) {
	for _, v := range tangle {
		f.inside[v] = true
	}
	work := 0
	for _, start := range tangle {
		queue := append(f.ready[:0], start)
		f.seenBy[start], f.hops[start] = start+1, 0
		for i := 0; i < len(queue) && (best == nil || int(f.hops[queue[i]])+1 < len(best) && work < searchBudget); i++ {
			for e := f.first[queue[i]]; e != none; e = f.edges[e].next {
				work++
				if to := f.edges[e].to; to == start {
					best = f.trace(start, e)
				} else if f.inside[to] && f.seenBy[to] != start+1 {
					f.seenBy[to], f.arrival[to], f.hops[to] = start+1, e, f.hops[queue[i]]+1
					queue = append(queue, to)
				}
			}
		}
		f.ready, f.inside[start] = queue, false // no loop through it is left to find
	}
	return best
}

func (f *loopFinder) trace(start, last int32) []edge {
	loop := []edge{f.edges[last]}
	for at := loop[0].from; at != start; at = loop[len(loop)-1].from {
		loop = append(loop, f.edges[f.arrival[at]])
	}
	slices.Reverse(loop)
	return loop
}
