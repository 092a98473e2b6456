package render

import (
	_ "embed"
	"io"

	"troupe/pkg/internal/report"
)

var (
	//go:embed html.css
	fleetStyle string
	//go:embed html_model.js
	modelScript string
	//go:embed html_search.js
	searchScript string
	//go:embed html_items.js
	itemsScript string
	//go:embed html_overview.js
	overviewScript string
	//go:embed html.js
	viewsScript string
)

// pages holds the pages of the commands that have their own.
var pages = map[string]func(*report.Report, Style) page{}

func init() {
	writers["html"] = func(w io.Writer, r *report.Report, style Style) error {
		if own := pages[r.Command]; own != nil {
			return own(r, style).Write(w)
		}
		return fleetPage(r, style).Write(w)
	}
}

type pageData struct {
	*outline
	Command string     `json:"command"`
	Seconds float64    `json:"seconds"`
	Nodes   []pageNode `json:"nodes"`
	// Sets holds the nodes of each item of each section, in order, each followed by those of its variants.
	Sets []nodeSet `json:"sets"`
}

type pageNode struct {
	Name         string        `json:"name"`
	Status       report.Status `json:"status"`
	Engine       string        `json:"engine"`
	Resources    int           `json:"resources"`
	Milliseconds float64       `json:"ms"`
}

// nodeSet is a list of nodes' indexes, or where that would be longer, a bit for each node.
type nodeSet struct {
	List []int  `json:"list,omitempty"`
	Bits []byte `json:"bits,omitempty"`
}

func fleetPage(r *report.Report, style Style) page {
	data := pageData{outline: outlineOf(r, style), Command: r.Command, Seconds: r.Seconds, Nodes: []pageNode{}, Sets: []nodeSet{}}
	indexes := make(map[string]int, len(r.Nodes))
	for i, node := range r.Nodes {
		indexes[node.Name] = i
		data.Nodes = append(data.Nodes, pageNode{report.Line(node.Name), node.Status, report.Line(node.Engine), node.Resources, node.Milliseconds})
	}
	for _, section := range data.Sections {
		for _, it := range section.Items {
			data.Sets = append(data.Sets, newNodeSet(it.Nodes, indexes, len(r.Nodes)))
			for _, v := range it.Variants {
				data.Sets = append(data.Sets, newNodeSet(v.Nodes, indexes, len(r.Nodes)))
			}
		}
	}
	script := modelScript + searchScript + itemsScript + overviewScript + viewsScript
	return page{Title: "troupe " + r.Command + ": " + data.Headline, Style: fleetStyle, Script: script, Data: data}
}

func newNodeSet(names []string, indexes map[string]int, total int) (set nodeSet) {
	// In JSON an index takes about 5 characters, and 6 bits take one.
	if len(names)*30 > total {
		set.Bits = make([]byte, (total+7)/8)
	}
	for _, name := range names {
		switch i, known := indexes[name]; {
		case !known:
		case set.Bits != nil:
			set.Bits[i/8] |= 1 << (i % 8)
		default:
			set.List = append(set.List, i)
		}
	}
	return set
}
