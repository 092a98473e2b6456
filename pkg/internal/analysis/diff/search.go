package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// The search for causes goes in rounds, once all nodes are in. A node that read one edit needs none. Of the
// others, one is tried for all that share a change and read its causes. Nodes are chosen by their
// names and trials are counted, not timed, so the same input gives the same report.

// allowance is what the search may cost, in compiles like the diff's own. A small diff gets more, as it is soon done anyway.
func allowance(compiles int) int { return max(compiles/6, 32*newPartCost-compiles/2) }

const (
	// A part's first trial starts with nothing worked out. The costs are measured on the fleet in bench.
	newPartCost, knownPartCost = 20, 3
	// maxAssigned bounds the symptoms that a job names.
	maxAssigned = 2000
	maxRounds   = 8
)

// suspects are the edits that a node read, sorted. Nodes that read the same share them.
type suspects struct{ edits []Edit }

func (f *Fleet) suspectsOf(edits []Edit) *suspects {
	key := fmt.Sprintf("%q", edits)
	if f.suspects[key] == nil {
		f.suspects[key] = &suspects{edits}
	}
	return f.suspects[key]
}

func includes(edits, others []Edit) bool {
	return !slices.ContainsFunc(others, func(e Edit) bool {
		_, found := slices.BinarySearchFunc(edits, e, Edit.compare)
		return !found
	})
}

// sighting is a symptom on one node.
type sighting struct {
	*member
	symptom Symptom
}

// verdict is the edits behind a sighting. An unsure one may hold others too.
type verdict struct {
	edits  []Edit
	unsure bool
}

// matter is the sightings of one thing that a report says: a change, an error or a finding.
type matter struct {
	sightings []sighting
	// known holds the verdicts that follow from those of the tried, or nil while they are open. Both last for a round.
	known map[*suspects]*verdict
	tried []sighting
}

// verdictOn gives nil while the causes are open.
func (m *matter) verdictOn(s sighting) *verdict {
	if len(s.read.edits) <= 1 {
		return &verdict{edits: s.read.edits}
	}
	own := s.verdicts[s.symptom]
	if own != nil && !own.unsure {
		return own
	}
	if m.known == nil {
		m.known, m.tried = map[*suspects]*verdict{}, slices.DeleteFunc(slices.Clone(m.sightings), func(s sighting) bool { return s.verdicts == nil })
	}
	if _, done := m.known[s.read]; !done {
		m.known[s.read] = m.infer(s.read)
	}
	return m.known[s.read]
}

// infer takes a verdict over from a tried node, best from one that read the same edits.
func (m *matter) infer(read *suspects) (found *verdict) {
	for _, tried := range m.tried {
		v := tried.verdicts[tried.symptom]
		switch sure := v != nil && !v.unsure; {
		case sure && tried.read == read:
			return v
		case sure && (found == nil || found.unsure) && includes(read.edits, v.edits) && !read.mayOverride(v, tried.read):
			found = v
		case found == nil && tried.read == read: // another try would fare no better
			found = cmp.Or(v, &verdict{read.edits, true})
		}
	}
	return found
}

// mayOverride reports whether a key of a verdict is edited in a further file, which the node that was tried did not read.
func (s *suspects) mayOverride(v *verdict, tried *suspects) bool {
	return slices.ContainsFunc(s.edits, func(e Edit) bool {
		return e.Key != "" && slices.ContainsFunc(v.edits, func(cause Edit) bool { return cause.Key == e.Key }) && !includes(tried.edits, []Edit{e})
	})
}

func matterOf(groups []*group) *matter {
	m := &matter{}
	for _, g := range groups {
		m.sightings = append(m.sightings, g.sightings...)
	}
	slices.SortFunc(m.sightings, func(a, b sighting) int {
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.symptom, b.symptom))
	})
	return m
}

func (f *Fleet) matterOn(names []string, symptom Symptom) *matter {
	m := &matter{}
	for _, name := range names {
		if node := f.members[name]; node != nil {
			m.sightings = append(m.sightings, sighting{node, symptom})
		}
	}
	return m
}

// Search plans the trials of a fleet. It is safe for concurrent use.
type Search struct {
	fleet        *Fleet
	matters      []*matter       // the most important first
	left, rounds int             // of the allowance, and those that were made
	parts        map[string]bool // that have been tried
}

// Search ends the adding of nodes, which took so many compiles. SeesOthers tells whether
// what a node collects or queries of the fleet differs between the sides.
func (f *Fleet) Search(compiles int, seesOthers func(node string) bool) *Search {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.suspectOthers(seesOthers)
	f.nameExporters()
	s := &Search{fleet: f, left: allowance(compiles), parts: map[string]bool{}}
	for _, broken := range f.errors(report.Failed) {
		if broken.Full.Code != diag.OutOfTime { // each trial might take as long
			s.matters = append(s.matters, f.matterOn(broken.Nodes, outcomeSymptom))
		}
	}
	for _, symptom := range slices.Sorted(maps.Keys(f.faulty)) {
		s.matters = append(s.matters, f.matterOn(sortedSet(f.faulty[symptom]), symptom))
	}
	failing := len(s.matters)
	for _, groups := range f.merged() {
		if d := &groups[0].example; (d.Section == Changes || d.Section == Exports) && d.Change.Files == nil {
			s.matters = append(s.matters, matterOf(groups))
		}
	}
	slices.SortFunc(s.matters[failing:], func(a, b *matter) int {
		x, y := a.sightings[0], b.sightings[0]
		return cmp.Or(len(b.sightings)-len(a.sightings), strings.Compare(x.name, y.name), cmp.Compare(x.symptom, y.symptom))
	})
	for _, fixed := range f.errors(report.Fixed) {
		s.matters = append(s.matters, f.matterOn(fixed.Nodes, outcomeSymptom))
	}
	return s
}

// suspectOthers adds the other nodes to the suspects of those that see them change. If the whole fleet read one edit, that is behind it.
func (f *Fleet) suspectOthers(seesOthers func(node string) bool) {
	var all []Edit
	for _, read := range f.suspects {
		all = sortedEdits(append(all, read.edits...))
	}
	for name, m := range f.members {
		switch {
		case m.blind || !seesOthers(name):
		case len(all) == 1 && !f.blind:
			m.read = f.suspectsOf(all)
		default:
			m.read = f.suspectsOf(sortedEdits(append(slices.Clone(m.read.edits), Edit{Other: report.OtherNodes})))
		}
	}
}

// Next returns the nodes of a round, by name. With none the search has ended.
func (s *Search) Next() map[string]*Assignment {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	s.rounds++
	if s.rounds > maxRounds {
		return nil
	}
	waiting, open := s.survey()
	round := map[string]*Assignment{}
	for _, members := range waiting {
		for members = unanswered(members, round); len(members) > 0; members = unanswered(members, round) {
			// One that read most, and shows most, answers for most.
			best := slices.MaxFunc(members, func(a, b *member) int {
				return cmp.Or(len(a.read.edits)-len(b.read.edits), len(open[a])-len(open[b]))
			})
			wanted, afforded := trialsFor(len(best.read.edits)), s.left/newPartCost
			if afforded < 2 || afforded < wanted && len(round) > 0 {
				return round
			}
			given := &Assignment{open[best][:min(len(open[best]), maxAssigned)], min(wanted, afforded), best.read.edits}
			round[best.name], best.verdicts, s.left = given, map[Symptom]*verdict{}, s.left-given.Trials*newPartCost
		}
	}
	return round
}

// survey drops the matters that are settled. It returns the nodes on which each of the others is open, and the open symptoms of those.
func (s *Search) survey() (waiting [][]*member, open map[*member][]Symptom) {
	open = map[*member][]Symptom{}
	s.matters = slices.DeleteFunc(s.matters, func(m *matter) bool {
		var members []*member
		m.known = nil
		for _, seen := range m.sightings {
			if m.verdictOn(seen) == nil {
				members, open[seen.member] = append(members, seen.member), append(open[seen.member], seen.symptom)
			}
		}
		waiting = append(waiting, members)
		return members == nil
	})
	return waiting, open
}

// unanswered leaves out those of a matter's nodes for which one that is in the round may answer.
func unanswered(members []*member, round map[string]*Assignment) []*member {
	chosen := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return round[m.name] == nil })
	return slices.DeleteFunc(members, func(m *member) bool {
		return slices.ContainsFunc(chosen, func(other *member) bool {
			return slices.ContainsFunc(m.read.edits, func(e Edit) bool { return includes(other.read.edits, []Edit{e}) })
		})
	})
}

// trialsFor is as many as a node may need: a few edits have only so many parts.
func trialsFor(edits int) int { return min(1<<min(edits, 16)-2, 4*edits) }

// Take takes in what a node of the round found. One that gives nothing keeps all its suspects.
func (s *Search) Take(name string, given *Assignment, traced *Traced) {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	isGiven := func(part []int) bool {
		return !slices.ContainsFunc(part, func(at int) bool { return at < 0 || at >= len(given.Edits) })
	}
	s.left += given.Trials*newPartCost - knownPartCost // for its two sides
	for _, part := range traced.Parts {
		if !isGiven(part) {
			continue
		}
		key, cost := fmt.Sprintf("%q", pick(given.Edits, part)), newPartCost
		if s.parts[key] {
			cost = knownPartCost
		}
		s.parts[key], s.left = true, s.left-cost
	}
	for _, blame := range traced.Blames {
		if isGiven(blame.Edits) {
			s.fleet.members[name].verdicts[blame.Symptom] = &verdict{pick(given.Edits, blame.Edits), blame.Unsure}
		}
	}
}
