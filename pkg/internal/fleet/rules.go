package fleet

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

// Rule is an assertion on the whole fleet, with the place where it is written.
type Rule struct {
	query.Rule
	Level report.Level
	File  string
	Line  int
}

// ruling is a run's rules. They are put to its first batch, and judged when it finishes.
type ruling struct {
	*inquiry
	rules  []Rule
	isDiff bool
	sides  []code.Side // nil until the batch is sent
}

// newRuling returns nil for no rules.
func newRuling(rules []Rule, isDiff bool) *ruling {
	if len(rules) == 0 {
		return nil
	}
	var texts []string
	for _, rule := range rules {
		texts = append(texts, rule.Text)
	}
	return &ruling{inquiry: newInquiry(texts, true), rules: rules, isDiff: isDiff}
}

func (g *ruling) over(b batch) batch {
	g.sides = b.sides
	return g.inquiry.over(b)
}

// judgeRules adds the findings of nodes to the run, and returns those of the fleet as a whole.
func (r *run) judgeRules() (ofFleet []report.Fault) {
	g := r.rules
	if g == nil || g.sides == nil {
		return nil
	}
	if g.failed {
		r.Note("the rules do not see the nodes that failed")
	}
	environments := make([][]*engine.Environment, len(g.sides))
	for i, side := range g.sides {
		environments[i] = environmentsOf(side)
	}
	for i := range g.rules {
		ofFleet = append(ofFleet, r.unknownNames(&g.rules[i], environments)...)
		ofFleet = append(ofFleet, r.judgeRule(g.rules[i], g.parts[i], g.oldParts[i])...)
		g.parts[i], g.oldParts[i] = nil, nil
	}
	return ofFleet
}

func (rule *Rule) fault(level report.Level, format string, args ...any) report.Fault {
	return report.Fault{Check: report.RuleCheck, Level: level, Message: rule.Name + ": " + fmt.Sprintf(format, args...), File: rule.File, Line: rule.Line}
}

func (r *run) judgeRule(rule Rule, parts, oldParts map[string][]byte) (ofFleet []report.Fault) {
	found, err := rule.Matches(parts)
	if err != nil {
		return []report.Fault{rule.fault(report.ErrorLevel, "%v", err)}
	}
	var old []query.Match
	if r.rules.isDiff {
		old, _ = rule.Matches(oldParts) // then every row is new
	}
	if nodes := &r.request.Nodes; rule.Level == report.ErrorLevel && (rule.ExpectSome && len(found) == 0 || rule.SpansNodes() && len(found) > 0 && !rule.ExpectSome) &&
		nodes.hasFacts() && (len(nodes.Globs) > 0 || !nodes.Site.Filter.IsZero()) {
		rule.Level = report.WarningLevel
		r.Note("a rule about the fleet as a whole only warns where --node, --query or --class leaves nodes out")
	}
	if rule.ExpectSome {
		if len(found) > 0 {
			return nil
		}
		fault := rule.fault(rule.Level, "expected some rows, and there are none")
		fault.Existing = r.rules.isDiff && len(old) == 0
		return []report.Fault{fault}
	}
	before, byNode := map[string]int{}, map[string][]report.Fault{}
	for _, match := range old {
		before[match.Identity]++
	}
	for _, match := range found {
		fault := report.Fault{
			Check: report.RuleCheck, Level: rule.Level, Message: strings.TrimSuffix(rule.Name+": "+match.Description, ": "),
			Resource: match.Resource, File: match.File, Line: match.Line, Existing: before[match.Identity] > 0,
		}
		for _, holder := range match.Holders {
			fault.Holders = append(fault.Holders, report.Holder{Place: report.Place{File: holder.File, Line: holder.Line}, Defined: holder.Defined})
		}
		before[match.Identity]--
		for _, node := range match.Nodes {
			byNode[node] = append(byNode[node], fault)
		}
	}
	for node, faults := range byNode {
		r.AddFindings(node, faults)
	}
	return nil
}

// environmentsOf opens a side's code to look into. What cannot be opened has failed its nodes.
func environmentsOf(side code.Side) (all []*engine.Environment) {
	sides := []code.Side{side}
	if side.Environments != nil {
		sides = side.Environments.Opened()
	}
	for _, one := range sides {
		if environment, err := engine.Open(one.Snapshot, one.Options, engine.Extensions{}, source.NewCache(1<<20)); err == nil {
			all = append(all, environment)
		}
	}
	return all
}

// unknownNames finds the types and classes of a rule that no row can have, so that it would pass for ever.
func (r *run) unknownNames(rule *Rule, sides [][]*engine.Environment) (faults []report.Fault) {
	for i, name := range rule.Names {
		complaint := misnamed(sides[len(sides)-1], name)
		if complaint == "" || slices.Contains(rule.Names[:i], name) {
			continue
		}
		// The rule is the old side's, so the change that takes a name away cannot mend it.
		level := report.ErrorLevel
		if r.request.Sandbox && misnamed(sides[0], name) == "" {
			level = report.WarningLevel
		}
		faults = append(faults, rule.fault(level, "%s", complaint))
	}
	return faults
}

// misnamed says why no row can have a type or a class, or else returns "".
func misnamed(environments []*engine.Environment, name query.Name) string {
	kind, lower := "resource type", strings.ToLower(strings.TrimPrefix(name.Text, "::"))
	if name.IsClass {
		kind = "class"
	}
	lacks, similar := lacking(environments, lower, name.IsClass)
	switch written := value.Capitalize(lower); {
	case lacks:
		return fmt.Sprintf("the code has no %s %q%s", kind, name.Text, diag.DidYouMean(written, similar))
	case name.Text != written && (name.Text != "main" || !name.IsClass):
		return fmt.Sprintf("catalogs write the %s %q as %q", kind, name.Text, written)
	}
	return ""
}

func lacking(environments []*engine.Environment, name string, isClass bool) (lacks bool, similar []string) {
	for _, environment := range environments {
		lacks, others := environment.Lacks(name, isClass)
		if !lacks {
			return false, nil
		}
		for _, other := range others {
			similar = append(similar, value.Capitalize(other))
		}
	}
	return len(environments) > 0, slices.Sorted(slices.Values(similar))
}
