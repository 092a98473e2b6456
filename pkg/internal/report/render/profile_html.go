package render

import (
	_ "embed"
	"math"
	"strconv"

	"troupe/pkg/internal/report"
)

var (
	//go:embed profile.css
	profileStyle string
	//go:embed profile.js
	profileScript string
)

func init() { pages["trace"] = tracePage }

// What the page leaves out, to stay small.
const (
	pageRows   = 5000
	flameShare = 1e-5 // of all the time
)

// flame is a Call as the page's script takes it.
type flame struct {
	Kind, Name, Place string
	Calls             int
	Self, Total       float64
	Children          []flame `json:",omitempty"`
}

func flamesOf(calls []*report.Call, least float64, style Style) (flames []flame) {
	for _, call := range calls {
		if call.Total >= least {
			flames = append(flames, flame{
				call.Kind, call.Name, style.place(call.Code), call.Calls, call.Self, call.Total, flamesOf(call.Children, least, style),
			})
		}
	}
	return flames
}

func tracePage(r *report.Report, style Style) page {
	p, style := r.Profile, Style{Root: style.Root}
	data := struct {
		Summary, Notes            []string
		Explanation               string
		Times                     []float64
		Flame                     flame
		Failures, Nodes, FirstUse profileTable
		Hotspots                  profileTable
		Comparison                []profileTable
	}{
		Summary: profileSummary(p, len(r.Nodes)), Notes: r.Notes, Explanation: p.Explanation, Times: []float64{},
		Flame: flame{Name: "all", Calls: p.Nodes}, Nodes: nodeTable(r, math.MaxInt), FirstUse: firstUseTable(p, pageRows, style),
		Hotspots: hotspotTable("Hot spots", r.Hotspots, pageRows, style),
		Failures: tableOf("Failures", r.Errors, pageRows, 1, []string{"nodes", "error", "place", "on"}, func(g report.ErrorGroup) []string {
			return []string{strconv.Itoa(len(g.Nodes)), g.Message, style.place(report.Code{File: g.File, Line: g.Line}), report.Names(g.Nodes)}
		}),
	}
	for _, node := range r.Nodes {
		data.Times = append(data.Times, node.Milliseconds)
	}
	for _, phase := range p.Flame {
		data.Flame.Total += phase.Total
	}
	data.Flame.Children = flamesOf(p.Flame, flameShare*data.Flame.Total, style)
	if p.Comparison != nil {
		data.Comparison = comparisonTables(p.Comparison, pageRows, style)
	}
	return page{Title: "Trace of " + report.Count(len(r.Nodes), "node"), Style: profileStyle, Script: profileScript, Data: data}
}
