package profile

import (
	"cmp"
	"slices"
	"time"

	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/report"
)

// Milliseconds is a time as reports hold it.
func Milliseconds(spent time.Duration) float64 {
	return float64(spent.Round(time.Microsecond).Microseconds()) / 1000
}

func (f Frame) code() report.Code {
	return report.Code{Kind: string(f.Kind), Name: f.Name, File: f.File, Line: f.Line}
}

func compareCode(a, b report.Code) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.File, b.File), a.Line-b.Line)
}

// Describe sets a report's Hotspots and Profile. The report must have its nodes.
func (f *Fleet) Describe(r *report.Report) {
	p := &report.Profile{Nodes: f.nodes, Spread: spreadOf(r.Nodes), Phases: []report.Timed{}, Flame: f.tree()}
	p.Work = report.Work{Calls: f.functions, Lookups: f.lookups}
	for _, node := range r.Nodes {
		p.Work.Resources += node.Resources
	}
	if len(r.Nodes) == 1 {
		p.Tree = p.Flame
	}
	r.Profile, r.Hotspots = p, []report.Hotspot{}
	for _, s := range f.spots {
		if s.Kind == observe.Phase {
			p.Phases = append(p.Phases, report.Timed{Name: s.Name, Milliseconds: Milliseconds(s.total)})
			continue
		}
		r.Hotspots = append(r.Hotspots, report.Hotspot{
			Code: s.code(), Calls: s.calls, Nodes: s.nodes, Self: Milliseconds(s.self), Total: Milliseconds(s.total),
		})
	}
	slices.SortFunc(r.Hotspots, func(a, b report.Hotspot) int { return cmp.Or(cmp.Compare(b.Self, a.Self), compareCode(a.Code, b.Code)) })

	var firstUse time.Duration
	p.FirstUse.Files = []report.Timed{}
	for file, spent := range f.firstUse {
		firstUse += spent
		if file != "" {
			p.FirstUse.Files = append(p.FirstUse.Files, report.Timed{Name: file, Milliseconds: Milliseconds(spent)})
		}
	}
	p.FirstUse.Milliseconds = Milliseconds(firstUse)
	slices.SortFunc(p.FirstUse.Files, func(a, b report.Timed) int {
		return cmp.Or(cmp.Compare(b.Milliseconds, a.Milliseconds), cmp.Compare(a.Name, b.Name))
	})
	p.Folded = f.folded
}

func spreadOf(nodes []report.Node) report.Spread {
	times := make([]float64, len(nodes))
	for i, node := range nodes {
		times[i] = node.Milliseconds
	}
	slices.Sort(times)
	if len(times) == 0 {
		return report.Spread{}
	}
	rank := func(percent int) float64 { return times[(len(times)*percent+99)/100-1] }
	return report.Spread{Min: times[0], Median: rank(50), P90: rank(90), P99: rank(99), Max: rank(100)}
}

// tree returns the phases in their order, and below them the costliest calls first.
func (f *Fleet) tree() []*report.Call {
	roots := []*report.Call{}
	calls, totals := make([]report.Call, len(f.calls)), make([]time.Duration, len(f.calls))
	for i, call := range slices.Backward(f.calls) {
		totals[i] += call.Self
		made := &calls[i]
		made.Code, made.Calls, made.Self, made.Total = f.spots[call.Frame].code(), call.Count, Milliseconds(call.Self), Milliseconds(totals[i])
		slices.SortFunc(made.Children, func(a, b *report.Call) int { return cmp.Or(cmp.Compare(b.Total, a.Total), compareCode(a.Code, b.Code)) })
		if call.Parent < 0 {
			roots = append(roots, made)
			continue
		}
		totals[call.Parent] += totals[i]
		calls[call.Parent].Children = append(calls[call.Parent].Children, made)
	}
	slices.Reverse(roots)
	return roots
}
