// Package exports lets the nodes of a batch collect what the others export.
//
// The batch is compiled in rounds. Each round sees what the earlier ones exported
// and nothing of its own, so the outcome does not depend on the order of the jobs.
package exports

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/host"
)

// Share is a compile's part in the exchange of exports.
type Share struct {
	Side     int    `msgpack:"side"`
	Certname string `msgpack:"certname"`
	Failed   bool   `msgpack:"failed,omitempty"`
	// Exports holds a msgpack array of resources for each type.
	Exports map[string][]byte `msgpack:"exports,omitempty"`
	// Collects lists the types whose exports it asked for.
	Collects []string `msgpack:"collects,omitempty"`
	// SawStored says that PuppetDB had some of those.
	SawStored bool `msgpack:"saw_stored,omitempty"`
}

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

// ByType picks the exported ones from a compile's stored resources. It drops their places, which no collector sees.
func ByType(packed []byte) (map[string][]byte, error) {
	if packed == nil {
		return nil, nil
	}
	resources, err := catalog.DecodeResources(packed)
	if err != nil {
		return nil, err
	}
	grouped := map[string][]catalog.Resource{}
	for _, resource := range resources {
		if resource.File, resource.Line = "", 0; resource.Exported {
			grouped[resource.Type] = append(grouped[resource.Type], resource)
		}
	}
	split := make(map[string][]byte, len(grouped))
	for name, group := range grouped {
		if split[name], err = catalog.Encode(group, catalog.Msgpack); err != nil {
			return nil, err
		}
	}
	return split, nil
}

// Offer is what the batch exports of one type.
type Offer struct {
	// ByNode has each node whose exports are known, with its resources or with nil.
	ByNode map[string][]byte `msgpack:"by_node"`
	// HasDecoys says that decoys were asked for, and that some node has them. Without any the offer is empty.
	HasDecoys bool `msgpack:"has_decoys,omitempty"`
}

// Over returns the offer's exports, and the stored ones of all other nodes.
func (o *Offer) Over(stored []host.Export) ([]host.Export, error) {
	all := slices.DeleteFunc(slices.Clone(stored), func(export host.Export) bool {
		_, replaced := o.ByNode[export.Node]
		return replaced
	})
	for node, packed := range o.ByNode {
		if packed == nil {
			continue
		}
		resources, err := catalog.DecodeResources(packed)
		if err != nil {
			return nil, fmt.Errorf("cannot read the exports of %s: %w", node, err)
		}
		for _, resource := range resources {
			all = append(all, host.Export{Node: node, Resource: resource})
		}
	}
	return all, nil
}

// Ledger holds what each node of a batch exports and collects, on each side.
// It is safe for concurrent use.
type Ledger struct {
	mu    sync.RWMutex
	sides []map[string]*account // by the node's name
}

type account struct {
	Share
	known    bool // Exports stand for the node, in place of those in PuppetDB
	compiled bool // it has compiled on this side, in some round
}

// NewLedger returns a ledger before the first round.
func NewLedger(sides int) *Ledger {
	l := &Ledger{sides: make([]map[string]*account, sides)}
	for i := range l.sides {
		l.sides[i] = map[string]*account{}
	}
	return l
}

// Offer returns the exports of a type, as of the last round that was closed.
func (l *Ledger) Offer(side int, typeName string) *Offer {
	l.mu.RLock()
	defer l.mu.RUnlock()
	offer, accounts := &Offer{ByNode: map[string][]byte{}}, l.sides[side]
	plain, wantsDecoys := strings.CutPrefix(typeName, decoyMark)
	// A node that is compiled with several sets of facts exports what it does with the first.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(accounts))) {
		if a := accounts[name]; a.known {
			offer.ByNode[a.Certname] = a.Exports[plain]
			if decoys := a.Exports[typeName]; wantsDecoys && decoys != nil {
				offer.ByNode[a.Certname], offer.HasDecoys = decoys, true
			}
		}
	}
	if wantsDecoys && !offer.HasDecoys {
		return &Offer{}
	}
	return offer
}

// Round is the shares of the nodes that were compiled in one round, by name.
// A node that has none failed before it could be compiled.
type Round map[string][]Share

// Close takes a round in. It returns, sorted, the nodes that must be compiled again
// because what they collect has changed.
func (l *Ledger) Close(round Round) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	stale := map[string]bool{}
	for side, accounts := range l.sides {
		changed := changes{byType: map[string]*changers{}}
		for name, shares := range round {
			before, after := accounts[name], l.next(side, name, shares)
			changed.note(before, after)
			accounts[name] = after
		}
		for name, a := range accounts {
			if changed.concern(a) {
				stale[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(stale))
}

func (l *Ledger) next(side int, name string, shares []Share) *account {
	next := &account{Share: Share{Certname: name, Failed: true}}
	// A side that was not compiled is known to be like the one before it.
	for at := side; at >= 0; at-- {
		if index := slices.IndexFunc(shares, func(share Share) bool { return share.Side == at }); index >= 0 {
			next.Share = shares[index]
			break
		}
	}
	// On a real site, a node that fails keeps what it exported last.
	switch before := l.sides[side][name]; {
	case !next.Failed:
		next.known, next.compiled = true, true
	case before != nil && before.compiled:
		next.Exports, next.known, next.compiled = before.Exports, true, true
	case side > 0:
		earlier := l.sides[side-1][name]
		next.Exports, next.known = earlier.Exports, earlier.known
	}
	return next
}

// changers is a set of nodes, of which it only matters whether it holds another than a given one.
type changers struct {
	first string
	more  bool
}

func (c *changers) with(certname string) *changers {
	if c == nil {
		return &changers{first: certname}
	}
	c.more = c.more || c.first != certname
	return c
}

func (c *changers) besides(certname string) bool { return c != nil && (c.more || c.first != certname) }

// changes is what a round changed on one side.
type changes struct {
	byType map[string]*changers
	known  *changers // those whose stored exports no longer count
}

func (c *changes) note(before, after *account) {
	if before == nil {
		before = &account{}
	}
	if after.known != before.known {
		c.known = c.known.with(after.Certname)
	}
	for _, exports := range []map[string][]byte{before.Exports, after.Exports} {
		for name := range exports {
			if !bytes.Equal(before.Exports[name], after.Exports[name]) {
				c.byType[name] = c.byType[name].with(after.Certname)
			}
		}
	}
}

func (c *changes) concern(a *account) bool {
	return a.SawStored && c.known.besides(a.Certname) ||
		slices.ContainsFunc(a.Collects, func(name string) bool { return c.byType[name].besides(a.Certname) })
}

// Doubts returns, for each collector, the sorted nodes that failed and may export what it collects.
// Stored tells what a node has exported to PuppetDB; it is nil without one.
func (l *Ledger) Doubts(stored func(certname, typeName string) bool) map[string][]string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	doubts := map[string][]string{}
	for _, accounts := range l.sides {
		suspects := map[string][]string{} // by type
		for name, collector := range accounts {
			for _, typeName := range collector.Collects {
				if _, done := suspects[typeName]; !done {
					suspects[typeName] = l.suspects(accounts, typeName, stored)
				}
				for _, suspect := range suspects[typeName] {
					if suspect != name {
						doubts[name] = append(doubts[name], suspect)
					}
				}
			}
		}
	}
	for name, failed := range doubts {
		slices.Sort(failed)
		doubts[name] = slices.Compact(failed)
	}
	return doubts
}

func (l *Ledger) suspects(accounts map[string]*account, typeName string, stored func(certname, typeName string) bool) (names []string) {
	for name, a := range accounts {
		if !a.Failed {
			continue
		}
		// Of a node that never compiled, anything is possible.
		known, exported := stored != nil, stored != nil && stored(a.Certname, typeName)
		for _, side := range l.sides {
			known, exported = known || side[name].known, exported || side[name].Exports[typeName] != nil
		}
		if exported || !known {
			names = append(names, name)
		}
	}
	return names
}
