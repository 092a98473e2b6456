package diff

// Two catalogs may hold the same resources, and still have the agent apply them in another order, or
// restart others: containment and the relationships of classes and stages decide that. What counts is
// the result, which resource comes before or refreshes which, so a refactoring that keeps it is no change.
//
// A pair of resources can differ only by way of an arrow that one side lacks. It is enough to try the
// resources that are nearest to such arrows at either end, since all other pairs follow from those. The
// smaller of the two sets is traced through both graphs, 64 resources in a pass.

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
)

const (
	maxPairs     = 1 << 16 // with so many found, the search ends
	maxRelations = 20      // the changes of one kind that a node reports
)

// relation is a way in which a pair of resources differs.
type relation uint8

const (
	lostRefresh relation = iota
	newRefresh
	lostOrder
	newOrder
)

// ignoresRefresh names the core types that do nothing with one. Any other type may.
var ignoresRefresh = map[string]bool{
	"File": true, "Filebucket": true, "Group": true, "Notify": true, "Resources": true, "Schedule": true, "Tidy": true, "User": true,
}

func actsOnRefresh(r *packed.Resource) bool {
	if r.Type == "Package" {
		return r.Parameters.Get("reinstall_on_refresh") != ""
	}
	return !ignoresRefresh[r.Type]
}

// mayRelateOtherwise spares most comparisons their graphs. It is false if the resources
// of both sides lie in the same containers, which relate alike.
func (c *comparer) mayRelateOtherwise() bool {
	return c.rewired || c.from.hasLoneBridge(c.newPlaces) || c.to.hasLoneBridge(c.oldPlaces) || !c.From.SameEdges(c.To) && c.movesResources()
}

func (c *comparer) movesResources() bool {
	same := func(now, was int32) bool { return c.oldPlaces[now] == was }
	for i, place := range c.oldPlaces {
		if place >= 0 && !slices.EqualFunc(c.to.containersOf(i), c.from.containersOf(int(place)), same) {
			return true
		}
	}
	return false
}

// hasLoneBridge looks for a container that only one side has, and that may relate others without showing in any resource.
func (v *view) hasLoneBridge(otherPlaces []int32) bool {
	for i, place := range otherPlaces {
		if r := &v.Resources[i]; place < 0 && r.IsContainer() && !v.holdsLoneResource(i, otherPlaces) {
			return true
		}
	}
	return false
}

func (v *view) holdsLoneResource(index int, otherPlaces []int32) bool {
	// Only instances of defined types are searched further: each follows its one container, so the search ends.
	return slices.ContainsFunc(v.contentsOf(index), func(content int32) bool {
		r := &v.Resources[content]
		return otherPlaces[content] < 0 && (!r.IsContainer() || r.IsDefined() && int(content) > index && v.holdsLoneResource(int(content), otherPlaces))
	})
}

// relater compares two graphs. A resource has its number on the new side; those that were removed follow.
type relater struct {
	*comparer
	resources   []*packed.Resource
	isContainer []bool // by vertex, as is isStop
	isStop      []bool // a real resource that both sides have
	// forwards and backwards hold the old side's graph and the new side's.
	forwards, backwards [2]*graph

	pairs   [newOrder + 1]map[int32][]int32 // by vertex: from the first of a pair to those that follow
	count   int
	ignored map[[2]int32]bool
}

// relations reports the changes of order and refresh that no resource's parameters show.
func (c *comparer) relations() {
	if c.Exports || c.From == c.To || !c.mayRelateOtherwise() {
		return
	}
	r := newRelater(c)
	for _, arrows := range r.changedArrows() {
		r.search(arrows)
	}
	for kind := range r.pairs {
		r.report(relation(kind))
	}
}

func newRelater(c *comparer) *relater {
	r := &relater{comparer: c, ignored: map[[2]int32]bool{}}
	for i := range c.To.Resources {
		r.resources = append(r.resources, &c.To.Resources[i])
	}
	numbers := slices.Clone(c.newPlaces)
	for i := range numbers {
		if numbers[i] < 0 {
			numbers[i], r.resources = int32(len(r.resources)), append(r.resources, &c.From.Resources[i])
		}
	}
	vertices := 2 * len(r.resources)
	r.isContainer, r.isStop = make([]bool, vertices), make([]bool, vertices)
	for i, resource := range r.resources {
		r.isContainer[2*i], r.isContainer[2*i+1] = resource.IsContainer(), true
		r.isStop[2*i] = !resource.IsContainer() && r.isKept(int32(2*i))
	}
	before := c.Arrows(c.From)
	for i, arrow := range before {
		before[i].From, before[i].To = 2*numbers[arrow.From/2]+arrow.From%2, 2*numbers[arrow.To/2]+arrow.To%2
	}
	for side, arrows := range [][]check.Arrow{before, c.Arrows(c.To)} {
		r.forwards[side], r.backwards[side] = newGraph(vertices, arrows, false), newGraph(vertices, arrows, true)
	}
	for kind := range r.pairs {
		r.pairs[kind] = map[int32][]int32{}
	}
	return r
}

func (r *relater) isKept(vertex int32) bool {
	return int(vertex/2) < len(r.oldPlaces) && r.oldPlaces[vertex/2] >= 0
}

// isShown reports whether another change accounts for an arrow that one side lacks.
func (r *relater) isShown(arrow check.Arrow) bool {
	switch arrow.Cause {
	case check.ByFirst:
		return !r.isContainer[arrow.From]
	case check.ByThen:
		return !r.isContainer[arrow.To]
	case check.Entering:
		return !r.isContainer[arrow.To] && !r.isKept(arrow.To)
	case check.Leaving:
		return !r.isContainer[arrow.From] && !r.isKept(arrow.From)
	}
	return false
}

// changedArrows lists the arrows that one side lacks, by cause and then by side. Those of
// one cause mostly fan out, or in, so that one of their ends is a small set.
func (r *relater) changedArrows() (changed [check.Crossing + 1][2][]check.Arrow) {
	for side, g := range r.forwards {
		others := make(map[check.Arrow]bool, len(g.arrows))
		for _, arrow := range r.forwards[1-side].arrows {
			others[arrow] = true
		}
		for _, arrow := range g.arrows {
			if !others[arrow] && !r.isShown(arrow) {
				changed[arrow.Cause][side] = append(changed[arrow.Cause][side], arrow)
			}
		}
	}
	return changed
}

// search tries the resources before some arrows against those after them.
func (r *relater) search(arrows [2][]check.Arrow) {
	isFirst, isThen := make([]bool, len(r.isStop)), make([]bool, len(r.isStop))
	for side := range arrows {
		var tails, heads []int32
		for _, arrow := range arrows[side] {
			tails, heads = append(tails, arrow.From), append(heads, arrow.To)
		}
		r.backwards[side].nearest(tails, r.isStop, isFirst)
		r.forwards[side].nearest(heads, r.isStop, isThen)
	}
	starts, ends, graphs := marked(isFirst), marked(isThen), r.forwards
	if len(ends) < len(starts) {
		starts, ends, graphs = ends, starts, r.backwards
	}
	before, after := make(reach, len(r.isStop)), make(reach, len(r.isStop))
	for batch := range slices.Chunk(starts, 64) {
		if r.count >= maxPairs {
			return
		}
		graphs[0].spread(batch, r.isContainer, before)
		graphs[1].spread(batch, r.isContainer, after)
		for _, end := range ends {
			was, now := before[end], after[end]
			for differing := (was.ordered ^ now.ordered) | (was.refreshed ^ now.refreshed); differing != 0; differing &= differing - 1 {
				bit := bits.TrailingZeros64(differing)
				first, then, mask := batch[bit], end, uint64(1)<<bit
				if graphs[0].backwards {
					first, then = then, first
				}
				switch refreshed := (was.refreshed^now.refreshed)&mask != 0 && actsOnRefresh(r.resources[then/2]); {
				case refreshed && was.refreshed&mask != 0:
					r.found(lostRefresh, first, then)
				case refreshed:
					r.found(newRefresh, first, then)
				case was.ordered&^now.ordered&mask != 0:
					r.found(lostOrder, first, then)
				case now.ordered&^was.ordered&mask != 0:
					r.found(newOrder, first, then)
				}
			}
		}
	}
}

func marked(marks []bool) (vertices []int32) {
	for vertex, isMarked := range marks {
		if isMarked {
			vertices = append(vertices, int32(vertex))
		}
	}
	return vertices
}

// parameter names the one that would state a relation, by which ignore rules know it.
func (kind relation) parameter() string {
	if kind <= newRefresh {
		return "notify"
	}
	return "before"
}

func (r *relater) found(kind relation, first, then int32) {
	key := [2]int32{int32(kind), first}
	ignored, known := r.ignored[key]
	if !known {
		ignored = r.hidden(r.to, r.resources[first/2], kind.parameter())
		r.ignored[key] = ignored
	}
	// A resource that comes before itself is in a cycle, which is a check's to report.
	if !ignored && first != then && r.count < maxPairs {
		r.pairs[kind][first] = append(r.pairs[kind][first], then)
		r.count++
	}
}

// report makes one change of the resources that relate otherwise to the same others.
func (r *relater) report(kind relation) {
	type group struct{ firsts, thens []int32 }
	var groups []*group
	byThens := map[string]*group{}
	byName := func(a, b int32) int {
		x, y := r.resources[a/2], r.resources[b/2]
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(x.Type, y.Type), cmp.Compare(x.Title, y.Title))
	}
	for _, first := range slices.SortedFunc(maps.Keys(r.pairs[kind]), byName) {
		thens := slices.Compact(slices.Sorted(slices.Values(r.pairs[kind][first])))
		key := fmt.Sprint(thens)
		if byThens[key] == nil {
			byThens[key] = &group{thens: thens}
			groups = append(groups, byThens[key])
		}
		byThens[key].firsts = append(byThens[key].firsts, first)
	}
	for i, g := range groups[:min(len(groups), maxRelations)] {
		slices.SortFunc(g.thens, byName)
		summary := r.verb(kind, g.thens[0]) + " " + r.names(g.thens)
		if len(g.firsts) > 1 {
			summary += "; likewise " + r.names(g.firsts[1:])
		}
		if i == maxRelations-1 && len(groups) > maxRelations || r.count >= maxPairs {
			summary += "; more such changes are left out"
		}
		detail := report.Detail{Parameter: kind.parameter(), Form: report.Relation, Summary: summary}
		r.add(Changes, r.to, r.resources[g.firsts[0]/2], report.Change{Action: report.Modified, Detail: detail}, "")
	}
}

// rank puts first the resources that say most to a reader.
func rank(r *packed.Resource) int {
	return -slices.Index([]string{"Package", "File", "Exec", "Service"}, r.Type)
}

func (r *relater) verb(kind relation, then int32) string {
	when, what := "now ", "comes before"
	if kind == lostRefresh || kind == lostOrder {
		when = "no longer "
	}
	if kind <= newRefresh && r.resources[then/2].Type == "Service" {
		what = "restarts"
	} else if kind <= newRefresh {
		what = "refreshes"
	}
	return when + what
}

func (r *relater) names(vertices []int32) string {
	const shown = 5
	refs := make([]string, len(vertices)) // the others are only counted
	for i, vertex := range vertices[:min(len(vertices), shown)] {
		refs[i] = r.scrub(r.resources[vertex/2].Ref())
	}
	return report.List(refs, shown)
}
