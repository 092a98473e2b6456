package exports

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A collector's second run gets the exports that decoys make, and those cost each exporter a second run
// of its own. Most collectors have nothing to hide, so an exporter owes its decoys until one wants them.
// Until then it offers no resources in their place, and all that depends on its exports is hidden.

// DecoysOf returns the name under which a type's exports are offered as decoys made them. No collector asks for it.
func DecoysOf(typeName string) string { return decoyMark + typeName }

const decoyMark = "decoys of "

// AddDecoys adds what takes the place of a type's exports, which depend on a secret. Nil stands for no resources.
func (s *Share) AddDecoys(typeName string, resources []byte) {
	if resources == nil {
		resources = []byte{msgpcode.FixedArrayLow}
	}
	s.Exports[DecoysOf(typeName)] = resources
}

// Owe offers no decoys for any of the share's exports.
func (s *Share) Owe() {
	s.Owes = true
	for _, typeName := range slices.Collect(maps.Keys(s.Exports)) {
		s.AddDecoys(typeName, nil)
	}
}

// Fingerprint stands for all that a share gives to other nodes.
func (s *Share) Fingerprint(seed maphash.Seed) uint64 {
	type given struct {
		typeName string
		query    int
		content  uint64
	}
	sum := maphash.String(seed, s.Certname) + uint64(s.Side)
	for typeName, resources := range s.Exports {
		sum += maphash.Comparable(seed, given{typeName, -1, maphash.Bytes(seed, resources)})
	}
	for index, part := range s.Parts {
		sum += maphash.Comparable(seed, given{"", index, maphash.Bytes(seed, part)})
	}
	return sum
}

// ExportsAny reports whether the share has resources of one of these types.
func (s *Share) ExportsAny(typeNames []string) bool {
	return slices.ContainsFunc(typeNames, func(name string) bool { return s.Exports[name] != nil })
}

// WantedDecoys returns the types whose exporters may not owe in the next round.
func (l *Ledger) WantedDecoys() []string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.wanted)
}

// callInDecoys adds the nodes that owe what is newly wanted to surveyed, and reports whether there are any.
func (l *Ledger) callInDecoys(surveyed map[string]bool) (owing bool) {
	before := len(l.wanted)
	for _, accounts := range l.sides {
		for _, a := range accounts {
			for _, typeName := range a.Collects {
				if a.WantsDecoys && !slices.Contains(l.wanted, typeName) {
					l.wanted = append(l.wanted, typeName)
				}
			}
		}
	}
	for _, accounts := range l.sides {
		for name, a := range accounts {
			if a.Owes && a.ExportsAny(l.wanted[before:]) {
				surveyed[name], owing = true, true
			}
		}
	}
	return owing
}
