package doctor

// No mend may change the catalog of a node that compiled without it. Keys and facts cannot: a key stands in
// only where a compile would fail, and such a node is given no fact. The rest is tried.

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"troupe/pkg/internal/report"
)

// guard compiles the healthy nodes again. If one has changed, it bans the mend that did it.
func (d *doctor) guard(ctx context.Context, kept int) (harmful bool, err error) {
	if len(d.healthy) == 0 || len(d.setup) == kept {
		return false, nil
	}
	all := d.setup
	defer func() { d.setup = all }()
	changedBy := func(mends []Mend, names []string, same func(a, b *Result) bool) (changed []string) {
		visit := Visit{Cases: map[string]Case{}, Fallback: true}
		for _, name := range names {
			visit.Cases[name] = Case{}
		}
		var results map[string]*Result
		d.setup = mends
		if err == nil {
			err = d.open(ctx)
		}
		if err == nil {
			results, err = d.clinic.Examine(ctx, visit)
		}
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return results[name] == nil || results[name].Err == nil && same(results[name], d.healthy[name])
		})
	}
	wholly := func(a, b *Result) bool { return a.Whole == b.Whole }
	inOutline := func(a, b *Result) bool { return a.Outline == b.Outline }
	d.clinic.Tell(fmt.Sprintf("checking that the %s that compiled stay as they are", report.Count(len(d.healthy), "node")))
	changed := changedBy(all, slices.Sorted(maps.Keys(d.healthy)), wholly)
	if len(changed) == 0 {
		return false, err
	}
	// What differs from one compile to the next, such as a password, is no change.
	same, unsteady := wholly, changedBy(all[:kept], changed, wholly)
	if changed = slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(unsteady, name) }); len(changed) == 0 {
		unsteadier := changedBy(all[:kept], unsteady, inOutline)
		if unsteady = slices.DeleteFunc(unsteady, func(name string) bool { return slices.Contains(unsteadier, name) }); len(unsteady) > 0 {
			same, changed = inOutline, changedBy(all, unsteady, inOutline)
		}
	}
	if len(changed) == 0 {
		return false, err
	}
	harmless, harming := kept, len(all) // lengths of all's beginning
	for harming-harmless > 1 {
		if middle := (harmless + harming) / 2; len(changedBy(all[:middle], changed[:1], same)) > 0 {
			harming = middle
		} else {
			harmless = middle
		}
	}
	culprit := all[harming-1]
	d.banned = append(d.banned, culprit)
	d.harmed = append(d.harmed, changed[0])
	return true, err
}

// withhold reports whether an obstacle has a banned mend, and then makes all its mends a mere suggestion.
func (d *doctor) withhold(obstacle *Obstacle) bool {
	at := slices.IndexFunc(d.banned, func(banned Mend) bool { return slices.Contains(obstacle.Mends, banned) })
	if at < 0 {
		return false
	}
	obstacle.Advice = "this is left to you, as it changes the catalog of " + d.harmed[at] + ", which compiles without it"
	obstacle.Mends = slices.Clone(obstacle.Mends)
	for i := range obstacle.Mends {
		obstacle.Mends[i].Untried = true
	}
	return true
}
