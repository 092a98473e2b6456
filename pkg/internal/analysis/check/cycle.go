package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

func (r *resource) start() int32 { return 2 * r.id }

func (r *resource) end() int32 {
	if r.container {
		return 2*r.id + 1
	}
	return 2 * r.id
}

func (x *index) at(vertex int32) *resource { return &x.resources[vertex/2] }

func (c *checker) cycles() {
	g := &c.graph
	g.reset(2 * len(c.resources))
	c.addRelationships()
	c.addAutomatic()
	c.addContainment()
	if g.drain() {
		return
	}
	finder, first := newLoopFinder(g), len(c.findings)
	for _, tangle := range g.tangles() {
		// By name, so that nodes with the same cycle show the same loop.
		slices.SortFunc(tangle, func(v, w int32) int {
			a, b := c.at(v), c.at(w)
			return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Title, b.Title), int(v-w))
		})
		finding := c.describe(finder.shortest(tangle))
		for _, v := range tangle {
			finding.tangle = append(finding.tangle, c.at(v).Key)
		}
		c.findings = append(c.findings, finding)
	}
	slices.SortFunc(c.findings[first:], func(a, b Finding) int { return cmp.Compare(a.Message, b.Message) })
}

func (x *index) addRelationships() {
	for i := range x.resources {
		r := &x.resources[i]
		for _, p := range r.parameters {
			var why link
			switch p.name {
			case "before":
				why = byBefore
			case "notify":
				why = byNotify
			case "require":
				why = byRequire
			case "subscribe":
				why = bySubscribe
			default:
				continue
			}
			for ref := range p.value.Texts() {
				switch other := x.resolve(ref); {
				case other == nil:
				case why <= byNotify:
					x.graph.add(r.end(), other.start(), why)
				default:
					x.graph.add(other.end(), r.start(), why)
				}
			}
		}
	}
}

func (x *index) addContainment() {
	for _, edge := range x.catalog.Edges() {
		if container, content := &x.resources[edge.Container], &x.resources[edge.Content]; container.container {
			x.graph.add(container.start(), content.start(), entering)
			x.graph.add(content.end(), container.end(), leaving)
		}
	}
	for i := range x.resources {
		if r := &x.resources[i]; r.container && x.graph.first[r.start()] == none {
			x.graph.add(r.start(), r.end(), crossing)
		}
	}
}

// maxNamed is how many of a loop's resources its message names. The steps have them all.
const maxNamed = 12

func (c *checker) describe(loop []edge) Finding {
	f := Finding{Fault: report.Fault{Check: report.CycleCheck, Level: report.ErrorLevel}}
	var names []string
	for _, e := range loop {
		if e.link == crossing {
			continue
		}
		from, to := c.at(e.from), c.at(e.to)
		step := c.step(from, to, e.link)
		f.Steps, f.loop, names = append(f.Steps, step), append(f.loop, from.Key), append(names, from.Ref())
		if f.File == "" && e.link <= bySubscribe {
			f.File, f.Line = step.File, step.Line
		} else if e.link <= bySubscribe { // the user may have written another of its arrows
			f.Holders = append(f.Holders, report.Holder{Place: report.Place{File: step.File, Line: step.Line}})
		}
	}
	f.Resource = names[0]
	if f.File == "" {
		f.File, f.Line = f.Steps[0].File, f.Steps[0].Line
	}
	if len(names) > maxNamed {
		names = append(names[:maxNamed-1], fmt.Sprintf("(%d more)", len(names)-maxNamed+1))
	}
	f.Message = "dependency cycle: " + strings.Join(append(names, f.Resource), " -> ")
	return f
}

// steps words each link, in the order of the work, and says which end's declaration is behind it.
var steps = [...]struct {
	verb     string
	byTarget bool
}{
	byBefore: {"comes before", false}, byNotify: {"notifies", false},
	byRequire: {"is required by", true}, bySubscribe: {"is subscribed to by", true},
	byAutorequire: {"is automatically required by", true}, byAutobefore: {"automatically comes before", false},
	byAutosubscribe: {"is automatically subscribed to by", true}, byAutonotify: {"automatically notifies", false},
	entering: {"contains", true}, leaving: {"is contained in", false},
}

func (c *checker) step(from, to *resource, why link) report.Step {
	owner := from
	if steps[why].byTarget {
		owner = to
	}
	pos := diag.Pos{File: owner.File, Line: owner.Line}
	if why <= bySubscribe {
		pos = cmp.Or(c.code.Place(from.Ref(), to.Ref()), pos)
	}
	return report.Step{Message: from.Ref() + " " + steps[why].verb + " " + to.Ref(), File: pos.File, Line: pos.Line}
}
