package profile

import (
	"cmp"
	"slices"
	"time"

	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/report"
)

// change is what some code cost a node, or a fleet, in two revisions.
type change struct {
	line          int // in the later one
	before, after cost
	slowerOn      int // nodes
}

// slower is the test for one node. It asks more of the host, which is measured only once.
func (c *change) slower(kind observe.Kind) bool {
	growth := c.after.self - c.before.self
	if kind == observe.Host {
		return growth >= 10*time.Millisecond && growth >= c.before.self
	}
	return growth >= time.Millisecond/2 && growth >= c.before.self/2
}

// changes matches frames without their lines, which an edit moves.
func changes(before, after *Profile) map[Frame]*change {
	all := make(map[Frame]*change, len(after.Frames))
	for _, p := range []*Profile{before, after} {
		costs, _ := p.costs()
		for i, frame := range p.Frames {
			if frame.Kind == observe.Phase {
				continue
			}
			line := frame.Line
			frame.Line = 0
			if all[frame] == nil {
				all[frame] = &change{}
			}
			if c := all[frame]; p == before {
				c.before.add(costs[i])
			} else {
				c.line = cmp.Or(c.line, line)
				c.after.add(costs[i])
			}
		}
	}
	return all
}

func (c *cost) add(more cost) {
	c.calls, c.self, c.total = c.calls+more.calls, c.self+more.self, c.total+more.total
}

// Slower reports whether any code seems to take a node longer than it did.
func Slower(before, after *Profile) bool {
	for frame, c := range changes(before, after) {
		if c.slower(frame.Kind) {
			return true
		}
	}
	return false
}

// Comparison sums the profiles of the same nodes in two revisions. The zero Comparison is empty.
type Comparison struct {
	changes map[Frame]*change
	nodes   int
	times   [2]time.Duration
	work    [2]report.Work
}

// Add takes in one node, with the number of resources that it had in each revision.
func (c *Comparison) Add(before, after *Profile, resourcesBefore, resourcesAfter int) {
	c.nodes++
	if c.changes == nil {
		c.changes = map[Frame]*change{}
	}
	for i, p := range []*Profile{before, after} {
		c.times[i] += p.Total()
		c.work[i].Calls += p.Functions
		c.work[i].Lookups += p.Lookups
	}
	c.work[0].Resources += resourcesBefore
	c.work[1].Resources += resourcesAfter
	for frame, more := range changes(before, after) {
		sum := c.changes[frame]
		if sum == nil {
			if !admits(len(c.changes), more.after.self) {
				continue
			}
			sum = &change{}
			c.changes[frame.clone()] = sum
		}
		if more.line != 0 && (sum.line == 0 || more.line < sum.line) {
			sum.line = more.line
		}
		sum.before.add(more.before)
		sum.after.add(more.after)
		if more.slower(frame.Kind) {
			sum.slowerOn++
		}
	}
}

// Report names the code that became slower on some node, or is called more often.
func (c *Comparison) Report(from string) *report.Comparison {
	r := &report.Comparison{
		From: from, Nodes: c.nodes, Slower: []report.Growth{}, MoreCalls: []report.Growth{},
		Before: report.Effort{Milliseconds: Milliseconds(c.times[0]), Work: c.work[0]},
		After:  report.Effort{Milliseconds: Milliseconds(c.times[1]), Work: c.work[1]},
	}
	for frame, sum := range c.changes {
		frame.Line = sum.line
		growth := report.Growth{
			Code: frame.code(), SlowerOn: sum.slowerOn, CallsBefore: sum.before.calls, Calls: sum.after.calls,
			SelfBefore: Milliseconds(sum.before.self), Self: Milliseconds(sum.after.self),
		}
		if sum.slowerOn > 0 && sum.after.self > sum.before.self {
			r.Slower = append(r.Slower, growth)
		}
		if growth.Calls > growth.CallsBefore {
			r.MoreCalls = append(r.MoreCalls, growth)
		}
	}
	slices.SortFunc(r.Slower, func(a, b report.Growth) int {
		return cmp.Or(cmp.Compare(b.Self-b.SelfBefore, a.Self-a.SelfBefore), compareCode(a.Code, b.Code))
	})
	slices.SortFunc(r.MoreCalls, func(a, b report.Growth) int {
		return cmp.Or(cmp.Compare(b.Calls-b.CallsBefore, a.Calls-a.CallsBefore), compareCode(a.Code, b.Code))
	})
	return r
}
