package report

import (
	_ "embed"
	"math"
	"strconv"

	"troupe/pkg/internal/fleet/page"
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

func flamesOf(calls []*Call, least float64, style Style) (flames []flame) {
	for _, call := range calls {
		if call.Total >= least {
			flames = append(flames, flame{
				call.Kind, call.Name, style.place(call.Code), call.Calls, call.Self, call.Total, flamesOf(call.Children, least, style),
			})
		}
	}
	return flames
}

func tracePage(r *Report, style Style) page.Page {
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
		Summary: p.summary(len(r.Nodes)), Notes: r.Notes, Explanation: p.Explanation, Times: []float64{},
		Flame: flame{Name: "all", Calls: p.Nodes}, Nodes: r.nodeTable(math.MaxInt), FirstUse: p.firstUseTable(pageRows, style),
		Hotspots: hotspotTable("Hot spots", r.Hotspots, pageRows, style),
		Failures: tableOf("Failures", r.Errors, pageRows, 1, []string{"nodes", "error", "place", "on"}, func(g ErrorGroup) []string {
			return []string{strconv.Itoa(len(g.Nodes)), g.Message, style.place(Code{File: g.File, Line: g.Line}), Names(g.Nodes)}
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
		data.Comparison = p.Comparison.tables(pageRows, style)
	}
	return page.Page{Title: "Trace of " + Count(len(r.Nodes), "node"), Style: profileStyle, Script: profileScript, Data: data}
}
