package query

import (
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
)

// matching is a comparison of facts whose path has a match(). PuppetDB makes one pattern of the whole
// path, finds all the paths in the fleet that it matches anywhere, and compares each of them.
//
// A path that only other nodes have cannot make the comparison true, but it can make it unknown in place
// of false. That shows only under a "not", so only there are the other nodes asked for their paths.
func (p *planner) matching(f *field, operator string, value any) clause {
	if operator == "~>" {
		diag.Failf("%s does not allow the operator %s", f.text, operator)
	}
	var parts []string
	for _, s := range f.path {
		if parts = append(parts, s.key); s.index >= 0 {
			parts = append(parts, strconv.Itoa(s.index))
		}
	}
	wanted := compilePattern(strings.Join(parts, pathSeparator))
	// One test for each path would compile the pattern as often.
	var check func(any) truth
	if operator != "=" {
		check = leafTest(operator, value)
	}
	compare := func(paths []*field, r row) (result truth) {
		for _, path := range paths {
			if check != nil {
				result = max(result, belowTop(path, r, check))
			} else {
				result = max(result, inDocument(inventory, path, operator, value).test(nil, r))
			}
		}
		return result
	}
	if !p.negated {
		return clause{test: func(_ *evaluation, r row) truth {
			var own []*field
			for path := range descend(r.get("facts")) {
				own = appendIfMatched(own, path, wanted)
			}
			return compare(own, r)
		}}
	}
	all := pathsMatching(wanted)
	return clause{
		spansNodes: true, subqueries: []*selection{all},
		test: func(e *evaluation, r row) truth { return compare(e.fleetPaths(all, wanted), r) },
		guard: func(e *evaluation, r row) bool {
			paths := e.fleetPaths(all, wanted)
			return len(paths) != 1 || check == nil || !isAbsent(paths[0].top(r))
		},
	}
}

const pathSeparator = "#~"

func appendIfMatched(fields []*field, path list, wanted pattern) []*field {
	keys := make([]string, len(path))
	for i, part := range path {
		keys[i], _ = asText(part)
	}
	joined := strings.Join(keys, pathSeparator)
	if !wanted.matches(joined) {
		return fields
	}
	f := &field{column: column{"facts", documentKind}, text: joined}
	for _, key := range keys {
		f.path = append(f.path, step{key: key, index: -1})
	}
	return append(fields, f)
}

// matchedAbove returns the matches among a path and those that lead to it.
func matchedAbove(path list, wanted pattern) (fields []*field) {
	for end := range path {
		fields = appendIfMatched(fields, path[:end+1], wanted)
	}
	return fields
}

// pathsMatching selects the facts that lie at or below a match.
func pathsMatching(wanted pattern) *selection {
	s := &selection{entity: factContents, isSet: true}
	s.ship(factContents.field("path"))
	s.filter = []clause{{test: func(_ *evaluation, r row) truth { return truthOf(matchedAbove(r.get("path").(list), wanted) != nil) }}}
	return s
}

func (e *evaluation) fleetPaths(s *selection, wanted pattern) []*field {
	if known, ok := e.paths[s]; ok {
		return known
	}
	var fields []*field
	seen := map[string]bool{}
	for _, received := range e.received[s.scan] {
		for _, f := range matchedAbove(received.values[0].(list), wanted) {
			if !seen[f.text] {
				seen[f.text], fields = true, append(fields, f)
			}
		}
	}
	if e.paths == nil {
		e.paths = map[*selection][]*field{}
	}
	e.paths[s] = fields
	return fields
}
