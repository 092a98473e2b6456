package plugin

import (
	"hash/maphash"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// automaticKinds are in the order in which the agent adds their relationships.
var automaticKinds = []string{"autorequire", "autosubscribe", "autobefore", "autonotify"}

// needsSearch passes a block over until the catalog is at hand.
const needsSearch = "the catalog"

// relate runs the blocks of the automatic relationships, and returns what one of them raises.
func (r *agentResource) relate(verdict *restype.Verdict) *interp.Exception {
	search := &r.agent.node.search
	r.agent.neighbours.start(r)
	defer r.agent.neighbours.end()
	for _, kind := range automaticKinds {
		if r.vm.MethodOf(r.object, kind) != nil {
			r.passOver("Ruby that troupe lacks (its own " + kind + ")")
			continue
		}
		for _, rule := range r.draft().rules.automatic {
			if rule.kind != kind || !r.isAgentType(rule.typeName) {
				continue
			}
			raised, need := r.attempt(func() { verdict.Relations = append(verdict.Relations, r.relations(rule)...) })
			switch {
			case raised != nil && search.catalog == nil:
				return raised
			case raised != nil: // the other resources are not all that they are on the agent
				r.passOver(needsCatalog)
			case need == needsSearch:
				verdict.Searches = true
			default:
				r.passOver(need)
			}
		}
	}
	return nil
}

// isAgentType is false for a class or a defined type, with which the agent makes no automatic relationship.
func (s *session) isAgentType(name string) bool {
	return !strings.Contains(name, ":") && (restype.Own(name, s.settings) != nil || s.agent.node.moduleType(name) != nil)
}

func (r *agentResource) relations(rule automaticRule) (all []restype.Relation) {
	found := r.vm.InstanceExec(r.object, rule.block, r.object)
	list, ok := found.(*interp.Array)
	if !ok {
		list = interp.NewArray(found)
	}
	for _, item := range list.Elems() {
		relation := restype.Relation{Type: constantName(rule.typeName), Before: rule.kind == "autobefore" || rule.kind == "autonotify"}
		relation.Refreshes = rule.kind == "autosubscribe" || rule.kind == "autonotify"
		if other, ok := interp.DataOf[*agentResource](item); ok {
			other.open()
			relation.Type, relation.Name = strings.Clone(other.source.Type), other.source.Title
		} else if interp.Truthy(item) {
			relation.Name = r.vm.ToS(item)
		} else {
			continue
		}
		relation.Name = strings.Clone(relation.Name)
		all = append(all, relation)
	}
	return all
}

// catalogSearch is the state of the searches in one node's catalog.
type catalogSearch struct {
	catalog restype.Catalog // nil unless a search is running
	mask    *mask           // likewise
	visits  int
	digests map[nodeQuestion]value.Value
}

// maxVisits bounds how many resources the searches of one catalog look at, which grows as a square on the agent.
const maxVisits = 200_000

// searched answers a question about the catalog with a digest, and with nil past the limit.
func (n *nodeAgent) searched(q *nodeQuestion) value.Value {
	search := &n.search
	if q.kind == askOne {
		found, _ := search.catalog.Find(q.typeName, q.name)
		return value.Int(n.digest(found))
	}
	if q.kind == askAll {
		search.visits += len(search.catalog.All(q.typeName))
		if search.visits > maxVisits {
			return nil
		}
	}
	if known := search.digests[*q]; known != nil {
		return known
	}
	var digest uint64
	if q.kind == askTypes {
		for _, name := range search.catalog.Types() {
			digest += maphash.String(fingerprintSeeds[0], name)
		}
	} else {
		for _, r := range search.catalog.All(q.typeName) {
			digest = maphash.Comparable(fingerprintSeeds[0], [2]uint64{digest, n.digest(r)})
		}
	}
	if search.digests == nil {
		search.digests = map[nodeQuestion]value.Value{}
	}
	search.digests[*q] = value.Int(digest)
	return search.digests[*q]
}

// digest covers all that Ruby can learn of another resource.
func (n *nodeAgent) digest(r restype.Resource) uint64 {
	if n.moduleType(r.Type) == nil {
		r.Parameters, r.Sensitive = "", ""
	}
	return maphash.Comparable(fingerprintSeeds[0], r)
}

// neighbours are the other resources of a node, as the Ruby of one session has met them.
type neighbours struct {
	searcher *agentResource // nil unless its relationships are sought
	node     *nodeAgent
	known    map[[2]string]*agentResource
}

func (n *neighbours) start(searcher *agentResource) {
	n.searcher = searcher
	if n.node != searcher.agent.node {
		n.node, n.known = nil, nil
	}
}

func (n *neighbours) end() { n.searcher = nil }

// neighbourhood is the state of a resource that a search has met. It gets its attributes when one is asked for.
type neighbourhood struct {
	closed bool
	lacks  string // what opening it needed
}

func (s *session) neighbour(source restype.Resource) *agentResource {
	n, key := &s.agent.neighbours, [2]string{source.Type, source.Title}
	if own := n.searcher; key == [2]string{own.source.Type, own.source.Title} && !own.mask.hides(theTitle) {
		return own
	} else if known := n.known[key]; known != nil {
		return known
	}
	r := s.newResource(s.typeClass(strings.ToLower(source.Type)), source)
	r.closed = true
	return r
}

// open gives a neighbour its attributes, if its type is a module's.
func (r *agentResource) open() {
	if r.closed {
		r.closed = false
		node, n := r.agent.node, &r.agent.neighbours
		asked, searcher := len(node.record), n.searcher
		n.searcher = nil // it is validated as the agent does, before there is a catalog
		raised, need := r.attempt(r.createNeighbour)
		n.searcher, r.lacks = searcher, need
		if raised != nil {
			r.lacks = needsCatalog
		}
		if len(node.record) == asked { // or the next to use it would have to ask the same
			if n.known == nil {
				n.node, n.known = node, map[[2]string]*agentResource{}
			}
			n.known[[2]string{r.source.Type, r.source.Title}] = r
		}
	}
	if r.lacks != "" {
		panic(passOver(r.lacks))
	}
}

func (r *agentResource) createNeighbour() {
	switch {
	case r.source.Type == restype.Component:
		panic(passOver(needsCatalog))
	case r.agent.node.moduleType(r.source.Type) == nil:
		r.vm.SetIvar(r.object, "@title", r.title())
	default:
		r.loadForAgent(r.draft().name)
		r.readParameters()
		r.create()
	}
}

// nameOfOwn is all that is known of a resource whose type is one of Puppet's.
func (r *agentResource) nameOfOwn(attribute string) interp.Value {
	own := restype.Own(r.draft().name, r.settings)
	if own == nil || r.source.Name == "" || attribute != "name" && !slices.Equal(own.Namevars, []string{attribute}) {
		panic(passOver(needsCatalog))
	}
	return interp.NewString(strings.Clone(r.source.Name))
}

// typeClass returns the class for a type. An agent's session has it before the type is loaded, since most
// searches ask no more of a resource than its class.
func (s *session) typeClass(name string) *interp.Class {
	if s.agent != nil && s.agent.classes[name] != nil {
		return s.agent.classes[name]
	}
	class := s.vm.NewClass(resourceTypeClass)
	class.Data = &typeDraft{name: strings.Clone(name)}
	if name != "file" { // Puppet::Type::File is there already
		s.vm.SetConst(resourceTypeClass, constantName(strings.Clone(name)), class)
	}
	if s.agent != nil {
		s.agent.classes[strings.Clone(name)] = class
	}
	return class
}

var (
	agentCatalogObject   = singleton(unlisted, "Catalog")
	agentResourcesObject = singleton(unlisted, "Resources")
)

// searching returns the session, if its Ruby may look at the catalog.
func searching(c interp.Call) (*session, *nodeAgent) {
	s := agentOf(c)
	switch {
	case s.agent.neighbours.searcher == nil: // the agent then has only a part of it
		panic(passOver(needsCatalog))
	case s.agent.node.search.catalog == nil:
		panic(passOver(needsSearch))
	}
	return s, s.agent.node
}

// askAbout asks about the resources of a type, of which the searcher may be one.
func (s *session) askAbout(q nodeQuestion) value.Value {
	if searcher := s.agent.neighbours.searcher; q.typeName == searcher.source.Type {
		searcher.needUnmasked(theTitle)
	}
	return s.agent.node.ask(q)
}

// scan gives the block the catalog's resources, and keep what it says of each, until that reports false for a type.
// If the block turns one down without opening it, it would do so with all of that type.
func scan(c interp.Call, keep func(r *agentResource, result interp.Value) bool) {
	s, node := searching(c)
	if c.Block == nil {
		panic(passOver(needsCatalog))
	}
	node.ask(nodeQuestion{kind: askTypes})
	for _, typeName := range node.search.catalog.Types() {
		for i, source := range node.search.catalog.All(typeName) {
			r := s.neighbour(source)
			result := c.Yield(r.object)
			if i == 0 && r.closed && !interp.Truthy(result) {
				break
			} else if i == 0 && s.askAbout(nodeQuestion{kind: askAll, typeName: typeName}) == nil {
				panic(passOver("more searches of the catalog than a check makes"))
			}
			if interp.Truthy(result) && !keep(r, result) {
				break
			}
		}
	}
}

func init() {
	catalog, resources := interp.ClassOf(agentCatalogObject), interp.ClassOf(agentResourcesObject)
	catalog.Def("resources vertices", 0, 0, constant(agentResourcesObject))
	catalog.Def("resource", 1, 2, findInCatalog)
	resources.Def("select find_all filter map collect filter_map each", 0, 0, func(c interp.Call) interp.Value {
		kept := interp.NewArray()
		scan(c, func(r *agentResource, result interp.Value) bool {
			if c.Name() == "select" || c.Name() == "find_all" || c.Name() == "filter" {
				result = r.object
			}
			kept.Push(result)
			return true
		})
		if c.Name() == "each" {
			return c.Self
		}
		return kept
	})
	resources.Def("find detect any?", 0, 0, func(c interp.Call) (first interp.Value) {
		scan(c, func(r *agentResource, _ interp.Value) bool {
			if first != nil && c.Name() != "any?" { // a scan goes by type, and not in the catalog's order
				panic(passOver(needsCatalog))
			}
			first = r.object
			return false
		})
		if c.Name() == "any?" {
			return interp.Bool(first != nil)
		}
		return first
	})
}

func findInCatalog(c interp.Call) interp.Value {
	s, node := searching(c)
	typeName, name := c.ToS(c.Args[0]), c.ToS(c.Arg(1))
	if c.Arg(1) == nil {
		typeName, name, _ = strings.Cut(strings.TrimSuffix(typeName, "]"), "[")
	}
	if !s.isAgentType(strings.ToLower(typeName)) {
		panic(passOver(needsCatalog))
	}
	typeName = constantName(typeName)
	s.askAbout(nodeQuestion{askOne, typeName, name})
	if found, ok := node.search.catalog.Find(typeName, name); ok {
		return s.neighbour(found).object
	}
	return nil
}
