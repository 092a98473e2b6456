package exports

import (
	"maps"
	"slices"
)

// Often all nodes ask one thing, such as for each other's SSH keys, and a few ask much more. Those few may need
// several rounds to compile at all, and each one that does changes everybody's answer. So the crowd waits for them.

// maxPutOffs bounds the rounds for which a crowd waits, as the few may never settle.
const maxPutOffs = 24

// cause is a query or a collected type whose change makes a node stale.
type cause struct {
	side    int
	subject string
}

type crowd struct {
	putOff map[string]bool // stale nodes that the next round leaves out
	rounds int             // that have left any out
}

// due returns the stale nodes to compile next, beside the surveyed ones, and puts off the rest.
func (l *Ledger) due(causes map[string][]cause, surveyed map[string]bool) map[string]bool {
	stale, concerned := map[string]bool{}, map[cause]int{}
	maps.Copy(stale, l.crowd.putOff)
	for name, own := range causes {
		stale[name] = true
		for _, c := range own {
			concerned[c]++
		}
	}
	isRare := func(c cause) bool { return 2*concerned[c] <= len(stale) }
	putOff, few := map[string]bool{}, maps.Clone(surveyed)
	for name := range stale {
		failed := slices.ContainsFunc(l.sides, func(side map[string]*account) bool { return side[name].Failed })
		if surveyed[name] || failed || slices.ContainsFunc(causes[name], isRare) {
			few[name] = true
		} else {
			putOff[name] = true
		}
	}
	l.crowd.putOff = nil
	if len(few) > 0 && len(putOff) > len(few) && l.crowd.rounds < maxPutOffs {
		l.crowd = crowd{putOff, l.crowd.rounds + 1}
		maps.DeleteFunc(stale, func(name string, _ bool) bool { return putOff[name] })
	}
	return stale
}
