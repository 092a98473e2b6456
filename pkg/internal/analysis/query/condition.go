package query

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
)

// truth is SQL's: a comparison with what is absent is unknown, and so is its opposite.
// In this order "and" is the least of its parts, and "or" the greatest.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

type test func(*evaluation, row) truth

// clause is a condition, ready to run.
type clause struct {
	test test // nil for one that PuppetDB drops, such as type = "any"
	tree list // its JSON form, for the clauses of a selection
	// guard, if set, must hold for the opposite too. PuppetDB writes "x and the first key exists"
	// without parentheses, so that a "not" before it takes only the x.
	guard func(*evaluation, row) bool

	spansNodes bool // it needs other nodes' rows
	columns    []string
	subqueries []*selection // its own, and not theirs
	needs      []need       // each of which a node meets if the clause holds for one of its rows
}

// evaluation is one run of a query: over a node, or else over what all nodes gave.
type evaluation struct {
	node     *Node
	received [][]shippedRow // by scan
	sets     map[*selection]*tupleSet
	paths    map[*selection][]*field
}

func (p *planner) clause(e *entity, condition any) clause {
	p.depth++
	if p.depth > maxDepth {
		diag.Failf("the query is nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	operator := operatorOf(condition)
	if operator == "" {
		malformed(condition)
	}
	switch operands := condition.(list)[1:]; {
	case operator == "or" && isEitherState(operands):
		return clause{}
	case (operator == "and" || operator == "or") && len(operands) > 0:
		parts := make([]clause, len(operands))
		for i, operand := range operands {
			parts[i] = p.clause(e, operand)
		}
		return join(operator == "and", parts)
	case operator == "not" && len(operands) == 1:
		p.negated = !p.negated
		defer func() { p.negated = !p.negated }()
		return opposite(p.clause(e, operands[0]))
	case operator == "subquery" && (len(operands) == 1 || len(operands) == 2):
		return p.implicitSubquery(e, entityNamed(operands[0]), operands[1:])
	case len(operands) != 2:
	case operator == "in" && operatorOf(operands[1]) != "array":
		return p.subquery(e, asList(operands[0]), operands[1])
	case slices.Contains(strings.Fields("= ~ < <= > >= ~> null? in"), operator):
		return p.comparison(e, operator, operands[0], operands[1])
	}
	malformed(condition)
	return clause{}
}

func isEitherState(operands list) bool {
	const active, inactive = `["=",["node","active"],true]`, `["=",["node","active"],false]`
	if len(operands) != 2 || operatorOf(operands[0]) != "=" || operatorOf(operands[1]) != "=" {
		return false
	}
	both := identity(operands)
	return both == "["+active+","+inactive+"]" || both == "["+inactive+","+active+"]"
}

func join(all bool, parts []clause) (joined clause) {
	parts = slices.DeleteFunc(parts, func(c clause) bool { return c.test == nil })
	if len(parts) == 0 {
		return joined
	}
	var either need
	for _, part := range parts {
		joined.spansNodes = joined.spansNodes || part.spansNodes
		joined.columns, joined.subqueries = append(joined.columns, part.columns...), append(joined.subqueries, part.subqueries...)
		if all {
			joined.needs = append(joined.needs, part.needs...)
		} else if len(part.needs) > 0 {
			either = append(either, part.needs[len(part.needs)-1]...)
		}
	}
	if all {
		joined.test = func(e *evaluation, r row) truth { return allOf(parts, e, r) }
		return joined
	}
	if !slices.ContainsFunc(parts, func(c clause) bool { return len(c.needs) == 0 }) {
		joined.needs = []need{either}
	}
	joined.test = func(e *evaluation, r row) (result truth) {
		for i := 0; i < len(parts) && result != yes; i++ {
			result = max(result, parts[i].test(e, r))
		}
		return result
	}
	return joined
}

func allOf(parts []clause, e *evaluation, r row) truth {
	result := yes
	for i := 0; i < len(parts) && result != no; i++ {
		result = min(result, parts[i].test(e, r))
	}
	return result
}

// holds is allOf where unknown is as good as no.
func holds(parts []clause, e *evaluation, r row) bool {
	for i := range parts {
		if parts[i].test(e, r) != yes {
			return false
		}
	}
	return true
}

func opposite(c clause) clause {
	inner, guard := c.test, c.guard
	if inner == nil {
		return c
	}
	c.needs, c.test = nil, func(e *evaluation, r row) truth {
		if guard != nil && !guard(e, r) {
			return no
		}
		return yes - inner(e, r)
	}
	return c
}

func constant(result truth) clause {
	return clause{test: func(*evaluation, row) truth { return result }}
}
