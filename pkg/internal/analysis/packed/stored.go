package packed

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// StoredEdge is an edge as PuppetDB keeps it.
type StoredEdge struct {
	Source, Target Key
	Relationship   string
}

var storedRelationships = []struct {
	parameter, name string
	reversed        bool
}{{"before", "before", false}, {"require", "required-by", true}, {"notify", "notifies", false}, {"subscribe", "subscription-of", true}}

var storedReference = regexp.MustCompile(`(?s)\A[A-Z][a-z0-9_]*(::[A-Z][a-z0-9_]*)*\[.+\]\z`)

// StoredEdges returns the edges that PuppetDB's terminus sends for a catalog, given all its resources in their
// stored form. As the terminus does, it refuses a relationship with a resource that the agent will not have;
// the other edges come with that error.
func StoredEdges(compiled, stored *Catalog) (edges []StoredEdge, refusal error) {
	for _, edge := range compiled.Edges() {
		edges = append(edges, StoredEdge{compiled.Resources[edge.Container].Key, compiled.Resources[edge.Content].Key, "contains"})
	}
	aliases, seen := aliasesOf(stored), map[StoredEdge]bool{}
	for i := range stored.Resources {
		r := &stored.Resources[i]
		if r.UncollectedIn != "" {
			edges = append(edges, StoredEdge{KeyOf(r.UncollectedIn), r.Key, "contains"})
			continue
		}
		for _, kind := range storedRelationships {
			if !r.MayHave(kind.parameter) {
				continue
			}
			for ref := range r.Parameters.Get(kind.parameter).Texts() {
				other, why := stored.related(ref, aliases)
				if other == nil {
					refusal = cmp.Or(refusal, fmt.Errorf("PuppetDB cannot store the relationship %s { %s => %s }, because %s %s", r.Ref(), kind.parameter, ref, ref, why))
					continue
				}
				edge := StoredEdge{r.Key, other.Key, kind.name}
				if kind.reversed {
					edge.Source, edge.Target = edge.Target, edge.Source
				}
				if !seen[edge] {
					seen[edge], edges = true, append(edges, edge)
				}
			}
		}
	}
	return edges, refusal
}

func aliasesOf(stored *Catalog) map[Key]int {
	aliases := map[Key]int{}
	for i := range stored.Resources {
		if r := &stored.Resources[i]; r.MayHave("alias") {
			for name := range r.Parameters.Get("alias").Texts() {
				aliases[Key{r.Type, name}] = i
			}
		}
	}
	return aliases
}

// related returns the resource that a reference names, or why there is none.
func (c *Catalog) related(ref string, aliases map[Key]int) (*Resource, string) {
	key := KeyOf(ref)
	if key.Type == "File" {
		key.Title = strings.TrimRight(key.Title, "/")
	}
	at, aliased := aliases[key]
	if titled := c.Find(key); titled >= 0 {
		at = titled
	} else if !aliased && !storedReference.MatchString(ref) {
		return nil, "is not written as Type[title]"
	} else if !aliased {
		return nil, "is not in the catalog"
	}
	if c.Resources[at].UncollectedIn != "" {
		return nil, "is exported, but not collected"
	}
	return &c.Resources[at], ""
}
