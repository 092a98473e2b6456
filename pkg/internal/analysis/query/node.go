package query

import (
	"crypto/sha1"
	"encoding/hex"
	"iter"
	"slices"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
)

// Node is what PuppetDB would hold of one node. It is not safe for concurrent use.
type Node struct {
	Certname, Environment string
	Time                  time.Time // at which all of it was stored
	// Facts returns them with "trusted" among them, and gives them up. It is called only if a query reads them.
	Facts func() catalog.Hash
	// Catalog is nil for a node that has none.
	Catalog *packed.Catalog
	// Stored holds resources as PuppetDB would keep them: the exported ones, and any that storing
	// changes by more than the order of keys. They take the place of the catalog's.
	Stored *packed.Catalog
	// Veil, if set, keeps the node's secrets out of the answer.
	Veil *Veil

	facts     catalog.Hash
	resources []resource
	byType    map[string][]*resource
	edges     []edge
}

// row is one of an entity's.
type row interface {
	get(column string) any
}

// get gives the columns of nodes and inventory, and those that all entities share.
func (n *Node) get(column string) any {
	switch column {
	case "certname":
		return n.Certname
	case "environment", "facts_environment":
		return n.Environment
	case "timestamp", "facts_timestamp", "producer_timestamp":
		return n.Time.UTC().Format(timeLayout)
	case "catalog_environment", "catalog_timestamp":
		if n.Catalog != nil {
			return n.get(column[len("catalog_"):])
		}
	case "facts":
		return n.storedFacts()
	case "trusted":
		return member(n.storedFacts(), "trusted")
	}
	return absent
}

func (n *Node) storedFacts() catalog.Hash {
	if n.facts == nil {
		n.facts = stored(n.Facts()).(catalog.Hash)
	}
	return n.facts
}

func (n *Node) ownRow() iter.Seq[row] { return slices.Values([]row{n}) }

type factset struct{ *Node }

func (n *Node) factset() iter.Seq[row] { return slices.Values([]row{factset{n}}) }

func (s factset) get(column string) any {
	switch column {
	case "facts":
		data := list{}
		for _, fact := range s.storedFacts() {
			data = append(data, catalog.Hash{{Key: "name", Value: fact.Key}, {Key: "value", Value: fact.Value}})
		}
		return catalog.Hash{{Key: "data", Value: data}, {Key: "href", Value: "/pdb/query/v4/factsets/" + s.Certname + "/facts"}}
	case "hash":
		return digest(catalog.Hash{{Key: "certname", Value: s.Certname}, {Key: "environment", Value: s.Environment}, {Key: "values", Value: s.storedFacts()}})
	}
	return s.Node.get(column)
}

func digest(v any) string {
	sum := sha1.Sum([]byte(serialized(v)))
	return hex.EncodeToString(sum[:])
}

// fact is a row of facts or of fact_contents. It lasts until the next one is yielded.
type fact struct {
	*Node
	path  list
	value any
}

func (f *fact) get(column string) any {
	switch column {
	case "name":
		return f.path[0]
	case "path":
		return slices.Clone(f.path)
	case "value":
		return f.value
	}
	return f.Node.get(column)
}

func (n *Node) factRows() iter.Seq[row] {
	return func(yield func(row) bool) {
		current := &fact{Node: n, path: list{nil}}
		for _, entry := range n.storedFacts() {
			if current.path[0], current.value = entry.Key, entry.Value; !yield(current) {
				return
			}
		}
	}
}

func (n *Node) factLeaves() iter.Seq[row] {
	return func(yield func(row) bool) {
		current := &fact{Node: n}
		for path, value := range descend(n.storedFacts()) {
			if current.path, current.value = path, value; rank(value) < arrayRank && !yield(current) {
				return
			}
		}
	}
}

// descend yields all that lies in a value, at any depth, with a path that lasts until the next one.
func descend(top any) iter.Seq2[list, any] {
	return func(yield func(list, any) bool) {
		var visit func(path list, v any) bool
		visit = func(path list, v any) bool {
			goOn := len(path) == 0 || yield(path, v)
			items, _ := v.(list)
			for i := 0; goOn && i < len(items); i++ {
				goOn = visit(append(path, int64(i)), items[i])
			}
			hash, _ := v.(catalog.Hash)
			for i := 0; goOn && i < len(hash); i++ {
				goOn = visit(append(path, hash[i].Key), hash[i].Value)
			}
			return goOn
		}
		visit(make(list, 0, 8), top)
	}
}
