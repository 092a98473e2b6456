// Package exports lets the nodes of a batch collect what the others export, and query their facts and catalogs.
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

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/query"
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

	// Asks lists the queries that it put to the fleet.
	Asks []string `msgpack:"asks,omitempty"`
	// SawStoredRows says that PuppetDB had rows for some of those.
	SawStoredRows bool `msgpack:"saw_stored_rows,omitempty"`
	// Parts holds its own parts of the answers to Ledger.Queries, by their index.
	Parts map[int][]byte `msgpack:"parts,omitempty"`
	// DecoyParts holds, for those that depend on a secret, what decoys make of them. That may be nothing.
	DecoyParts map[int][]byte `msgpack:"decoy_parts,omitempty"`
	// Owes says that it met a secret, but has not worked out what decoys make of its exports. It offers none in their place.
	Owes bool `msgpack:"owes,omitempty"`
	// WantsDecoys says that something of it was hidden, perhaps only because another node owes.
	WantsDecoys bool `msgpack:"wants_decoys,omitempty"`
	// Sketch tells whether it may have a part in a query that has yet to be asked.
	Sketch query.Sketch `msgpack:"sketch,omitempty"`
}

// Depends reports whether the compile asked anything of other nodes.
func (s *Share) Depends() bool { return len(s.Collects)+len(s.Asks) > 0 }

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
		resource.File, resource.Line = "", 0
		if resource.Exported {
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
	mu     sync.RWMutex
	sides  []map[string]*account // by the node's name
	wanted []string              // see WantedDecoys
	queries
	crowd crowd
}

type account struct {
	Share
	known    bool // Exports stand for the node, in place of those in PuppetDB
	compiled bool // it has compiled on this side, in some round
}

// NewLedger returns a ledger before the first round.
func NewLedger(sides int) *Ledger {
	l := &Ledger{sides: make([]map[string]*account, sides), queries: queries{places: map[string]int{}}}
	for i := range l.sides {
		l.sides[i], l.parts = map[string]*account{}, append(l.parts, map[int]map[string][]byte{})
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

// Next is what another round must do. With neither kind of node, the rounds have ended.
type Next struct {
	// Stale nodes saw exports or answers that have since changed.
	Stale []string
	// Surveyed nodes may have rows for a query that the round was the first to ask, or owe decoys that it was the first to want.
	Surveyed []string
	// Waiting nodes asked such a query, and become stale if it has rows. Or they are stale, and put off until a few others have settled.
	Waiting []string
	// Discovering says that the round asked a new query, was the survey for one, wanted more decoys, or puts nodes off.
	Discovering bool
}

// Close takes a round in. The lists that it returns are sorted.
func (l *Ledger) Close(round Round) Next {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasSurveyed := l.surveyed
	l.surveyed = len(l.texts)
	fresh := l.addQueries(round)
	causes, surveyed, waiting := map[string][]cause{}, map[string]bool{}, map[string]bool{}
	changed := make([]changes, len(l.sides))
	for side, accounts := range l.sides {
		changed[side] = changes{byType: map[string]*changers{}, answers: map[int]bool{}}
		for name, shares := range round {
			before, after := accounts[name], l.next(side, name, shares)
			changed[side].note(before, after)
			l.replaceParts(side, name, before, after, changed[side].answers)
			accounts[name] = after
		}
		for name, a := range accounts {
			if slices.ContainsFunc(fresh, func(q *query.Query) bool { return q.MayMatch(a.Certname, a.Sketch) }) {
				surveyed[name] = true
			}
		}
	}
	if len(surveyed) == 0 {
		l.surveyed = len(l.texts) // no node has rows for them
	}
	for side, accounts := range l.sides {
		for name, a := range accounts {
			answers, waits := l.answersChanged(a, &changed[side], wasSurveyed)
			for _, subject := range slices.Concat(answers, changed[side].concerning(a)) {
				causes[name] = append(causes[name], cause{side, subject})
			}
			if waits {
				waiting[name] = true
			}
		}
	}
	owing := l.callInDecoys(surveyed)
	stale := l.due(causes, surveyed)
	maps.Copy(waiting, l.crowd.putOff)
	maps.DeleteFunc(waiting, func(name string, _ bool) bool { return stale[name] })
	sorted := func(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }
	return Next{sorted(stale), sorted(surveyed), sorted(waiting), wasSurveyed < len(l.texts) || owing || len(l.crowd.putOff) > 0}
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
		next.Parts, next.DecoyParts = before.Parts, before.DecoyParts
	case side > 0:
		earlier := l.sides[side-1][name]
		next.Exports, next.known = earlier.Exports, earlier.known
		if earlier.known {
			next.Parts, next.DecoyParts = earlier.Parts, earlier.DecoyParts
		}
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
	byType  map[string]*changers
	answers map[int]bool // by the query's index
	known   *changers    // those whose stored exports no longer count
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

// concerning returns the types of which a node would now collect other exports.
func (c *changes) concerning(a *account) (typeNames []string) {
	for _, name := range a.Collects {
		if a.SawStored && c.known.besides(a.Certname) || c.byType[name].besides(a.Certname) || c.byType[DecoysOf(name)].besides(a.Certname) {
			typeNames = append(typeNames, name)
		}
	}
	return typeNames
}

// Doubts returns, for each node that depends on others, the sorted nodes that failed and may export what it
// collects or have rows that it asks for. Stored tells what a node has exported to PuppetDB; it is nil without one.
func (l *Ledger) Doubts(stored func(certname, typeName string) bool) map[string][]string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	failed := make([][]string, len(l.sides))
	for side, accounts := range l.sides {
		for name, a := range accounts {
			if a.Failed {
				failed[side] = append(failed[side], name)
			}
		}
	}
	// Most nodes ask alike, and share one list.
	doubts, byQuestions := map[string][]string{}, map[string][]string{}
	for name := range l.sides[0] {
		var questions []any
		for _, accounts := range l.sides {
			questions = append(questions, accounts[name].Collects, l.catalogQueries(accounts[name]))
		}
		key := fmt.Sprint(questions...)
		suspects, done := byQuestions[key]
		if !done {
			for side, accounts := range l.sides {
				suspects = append(suspects, l.suspects(accounts, accounts[name], failed[side], stored)...)
			}
			suspects = slices.Compact(slices.Sorted(slices.Values(suspects)))
			byQuestions[key] = suspects
		}
		if at, found := slices.BinarySearch(suspects, name); found {
			suspects = slices.Concat(suspects[:at], suspects[at+1:])
		}
		if len(suspects) > 0 {
			doubts[name] = suspects
		}
	}
	return doubts
}

func (l *Ledger) suspects(accounts map[string]*account, asker *account, failed []string, stored func(certname, typeName string) bool) (names []string) {
	asked := l.catalogQueries(asker)
	for _, name := range failed {
		// Of a node that never compiled, anything is possible.
		onAnySide := func(has func(*account) bool) bool {
			return slices.ContainsFunc(l.sides, func(side map[string]*account) bool { return has(side[name]) })
		}
		known := onAnySide(func(a *account) bool { return a.known })
		mayExport := func(typeName string) bool {
			return !known && stored == nil || stored != nil && stored(accounts[name].Certname, typeName) ||
				onAnySide(func(a *account) bool { return a.Exports[typeName] != nil })
		}
		mayHaveRows := func(index int) bool {
			return !known || onAnySide(func(a *account) bool { return a.Parts[index] != nil })
		}
		if slices.ContainsFunc(asker.Collects, mayExport) || slices.ContainsFunc(asked, mayHaveRows) {
			names = append(names, name)
		}
	}
	return names
}
