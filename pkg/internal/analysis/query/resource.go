package query

import (
	"iter"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/redact"
)

// resource is a row of resources. Its values are decoded only when they are read.
type resource struct {
	*packed.Resource
	node     *Node
	at       int // in the node's Catalog, or else -1
	storedAt int // in its Stored, or else -1
}

// allResources lists the catalog's in their order, and then the exported ones that it lacks.
func (n *Node) allResources() []resource {
	if n.resources != nil || n.Catalog == nil {
		return n.resources
	}
	n.resources = make([]resource, len(n.Catalog.Resources), len(n.Catalog.Resources)+len(n.Stored.Resources))
	for i := range n.resources {
		n.resources[i] = resource{&n.Catalog.Resources[i], n, i, -1}
	}
	for i := range n.Stored.Resources {
		r := &n.Stored.Resources[i]
		if at := n.Catalog.Find(r.Key); at >= 0 {
			n.resources[at] = resource{r, n, at, i}
		} else if r.Exported {
			n.resources = append(n.resources, resource{r, n, -1, i})
		}
	}
	return n.resources
}

func (n *Node) resourceRows() iter.Seq[row] {
	return func(yield func(row) bool) {
		for i := range n.allResources() {
			if !yield(&n.resources[i]) {
				return
			}
		}
	}
}

// resourcesOf is the part of resourceRows that has one type.
func (n *Node) resourcesOf(typeName string) iter.Seq[row] {
	if n.byType == nil {
		n.byType = map[string][]*resource{}
	}
	chosen, known := n.byType[typeName]
	if !known {
		for i := range n.allResources() {
			if r := &n.resources[i]; r.Type == typeName {
				chosen = append(chosen, r)
			}
		}
		n.byType[typeName] = chosen
	}
	return func(yield func(row) bool) {
		for _, r := range chosen {
			if !yield(r) {
				return
			}
		}
	}
}

func (r *resource) get(column string) any {
	switch column {
	case "type":
		return r.Type
	case "title":
		return r.Title
	case "exported":
		return r.Exported
	case "tags":
		return r.tags()
	case "parameters":
		return r.parameters()
	case "resource":
		return digest(list{r.Type, r.Title, r.parameters()})
	case placesField.name:
		return r.places()
	case "file":
		if r.File != "" {
			return r.File
		}
	case "line":
		if r.Line != 0 {
			return int64(r.Line)
		}
	}
	return r.node.get(column)
}

func (r *resource) tags() list {
	tags := list{}
	for tag := range r.Tags.Texts() {
		tags = append(tags, tag)
	}
	return inTrieOrder(tags, func(tag any) uint32 { return stringHash(tag.(string)) })
}

// hasTag spares a search the cost of PuppetDB's order.
func (r *resource) hasTag(wanted string) bool {
	for tag := range r.Tags.Texts() {
		if tag == wanted {
			return true
		}
	}
	return false
}

func (r *resource) parameter(name string) any {
	if !r.MayHave(name) {
		return absent
	}
	return r.decode(name, r.Parameters.Get(name))
}

func (r *resource) parameters() catalog.Hash {
	all := catalog.Hash{}
	for name, encoded := range r.Parameters.Pairs() {
		if value := r.decode(name, encoded); !isAbsent(value) {
			all = append(all, catalog.Entry{Key: name, Value: value})
		}
	}
	slices.SortFunc(all, storedOrder)
	return all
}

func (r *resource) decode(name string, encoded packed.Value) any {
	if encoded == "" || r.Sensitive != "" && slices.Contains(slices.Collect(r.Sensitive.Texts()), name) {
		return absent
	}
	if veil := r.node.Veil; veil != nil && veil.IsSecret != nil && veil.IsSecret(r.Resource, name) {
		return redact.Mask
	}
	return stored(encoded.Decode())
}

// edge is a row of edges.
type edge struct {
	source, target *resource
	relationship   string
}

func (e *edge) get(column string) any {
	switch column {
	case "relationship":
		return e.relationship
	case placesField.name:
		return e.places()
	case "source_type", "source_title":
		return e.source.get(column[len("source_"):])
	case "target_type", "target_title":
		return e.target.get(column[len("target_"):])
	}
	return e.source.node.get(column)
}

func (n *Node) edgeRows() iter.Seq[row] {
	if n.edges == nil && n.Catalog != nil {
		n.findEdges()
	}
	return func(yield func(row) bool) {
		for i := range n.edges {
			if !yield(&n.edges[i]) {
				return
			}
		}
	}
}

func (n *Node) findEdges() {
	all, whole := n.allResources(), &packed.Catalog{}
	for i := range all {
		whole.Resources = append(whole.Resources, *all[i].Resource)
	}
	// A relationship that leads nowhere is for a compile or a check to report.
	found, _ := packed.StoredEdges(n.Catalog, whole)
	for _, e := range found {
		if source, target := whole.Find(e.Source), whole.Find(e.Target); source >= 0 && target >= 0 {
			n.edges = append(n.edges, edge{&all[source], &all[target], e.Relationship})
		}
	}
}
