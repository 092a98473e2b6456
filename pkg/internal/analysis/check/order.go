package check

import (
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/puppet/restype"
)

// Arrow is an edge of the graph that an agent builds from a catalog. Resource i is
// vertex 2i. A container starts there, and ends at 2i+1.
type Arrow struct {
	From, To int32
	Cause    Cause
	// Refreshes says that an event at From reaches To.
	Refreshes bool
}

// Cause says why there is an arrow.
type Cause uint8

// The causes.
const (
	ByFirst  Cause = iota // a parameter or an automatic relationship of From's resource
	ByThen                // one of To's
	Entering              // a container starts before its content
	Leaving               // and ends after it
	Crossing              // from an empty container's start to its end
)

var causes = [...]Cause{
	byBefore: ByFirst, byNotify: ByFirst, byAutobefore: ByFirst, byAutonotify: ByFirst,
	byRequire: ByThen, bySubscribe: ByThen, byAutorequire: ByThen, byAutosubscribe: ByThen,
	entering: Entering, leaving: Leaving, crossing: Crossing,
}

// Arrows lists the edges of the agent's graph. Without an agent it lacks the automatic ones of the modules' types.
func Arrows(catalog *packed.Catalog, agent restype.Agent) []Arrow {
	x := newIndex(catalog, agent)
	defer x.release()
	x.graph.reset(2 * len(x.resources))
	x.addRelationships()
	x.addAutomatic()
	x.addContainment()
	arrows := make([]Arrow, len(x.graph.edges))
	for i, e := range x.graph.edges {
		arrows[i] = Arrow{e.from, e.to, causes[e.link], e.link.refreshes()}
	}
	return arrows
}
