package diff

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/report"
)

// variants sorts the nodes of a change by what its signature leaves out.
type variants map[variantKey]*report.Variant

type variantKey struct {
	via, file, restarts, holders string
	line                         int
}

func variantOf(c *report.Change) report.Variant {
	return report.Variant{Via: c.Via, File: c.File, Line: c.Line, Holders: c.Holders, Restarts: c.Restarts}
}

func (all *variants) add(v report.Variant, nodes ...string) {
	if *all == nil {
		*all = variants{}
	}
	key := variantKey{v.Via, v.File, strings.Join(v.Restarts, "\x00"), fmt.Sprint(v.Holders), v.Line}
	if (*all)[key] == nil {
		(*all)[key] = &report.Variant{Via: v.Via, File: v.File, Line: v.Line, Holders: v.Holders, Restarts: v.Restarts}
	}
	(*all)[key].Nodes = append((*all)[key].Nodes, nodes...)
}

// variantsOf returns none where all the nodes agree.
func variantsOf(groups []*group) (list []report.Variant) {
	var all variants
	for _, g := range groups {
		for _, v := range g.variants {
			all.add(*v, v.Nodes...)
		}
	}
	if len(all) == 1 {
		return nil
	}
	for _, v := range all {
		v.Nodes = sortedSet(v.Nodes)
		list = append(list, *v)
	}
	slices.SortFunc(list, func(a, b report.Variant) int { return slices.Compare(a.Nodes, b.Nodes) })
	return list
}
