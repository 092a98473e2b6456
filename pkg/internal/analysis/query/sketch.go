package query

import (
	"iter"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"troupe/pkg/internal/analysis/packed"
)

// Sketch is a Bloom filter of the types and titles of a node's resources. It tells which
// nodes need not be compiled again for a query that comes after their catalogs are gone.
type Sketch []byte

// These give about one false hit in a hundred.
const (
	sketchBitsPerResource = 12
	sketchProbes          = 4
)

// Sketch returns nil for a node without a catalog.
func (n *Node) Sketch() Sketch {
	if n.Catalog == nil {
		return nil
	}
	sketch := make(Sketch, 16+(len(n.Catalog.Resources)+len(n.Stored.Resources))*sketchBitsPerResource/8)
	for _, all := range [][]packed.Resource{n.Catalog.Resources, n.Stored.Resources} {
		for i := range all {
			for _, text := range [...]string{all[i].Type, all[i].Title} {
				for bit := range sketch.bits(xxhash.Sum64String(text)) {
					sketch[bit/8] |= 1 << (bit % 8)
				}
			}
		}
	}
	return sketch
}

func (s Sketch) bits(hash uint64) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i := uint32(0); i < sketchProbes && yield((uint32(hash)+i*uint32(hash>>32))%uint32(8*len(s))); i++ {
		}
	}
}

func (s Sketch) mayHave(hash uint64) bool {
	if len(s) == 0 {
		return false
	}
	for bit := range s.bits(hash) {
		if s[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// sketchedNeed is a need's keys, as tests of what is known of a node.
type sketchedNeed []func(certname string, sketch Sketch) bool

func (s *selection) sketchedNeeds() (all []sketchedNeed) {
	for _, keys := range s.needs() {
		var tests sketchedNeed
		for _, k := range keys {
			hash := xxhash.Sum64String(k.plain)
			switch {
			case k.field.text == "certname":
				tests = append(tests, func(certname string, _ Sketch) bool {
					return certname == k.plain || k.isPart && strings.Contains(certname, k.plain)
				})
			case k.entity == resources && !k.isPart && (k.field.text == "type" || k.field.text == "title"):
				tests = append(tests, func(_ string, sketch Sketch) bool { return sketch.mayHave(hash) })
			}
		}
		if len(tests) == len(keys) {
			all = append(all, tests)
		}
	}
	return all
}

// MayMatch is false only if Filter would give no part for a node.
func (q *Query) MayMatch(certname string, sketch Sketch) bool {
	isUnmet := func(tests sketchedNeed) bool {
		return !slices.ContainsFunc(tests, func(has func(string, Sketch) bool) bool { return has(certname, sketch) })
	}
	return slices.ContainsFunc(q.sketched, func(needs []sketchedNeed) bool { return !slices.ContainsFunc(needs, isUnmet) })
}
