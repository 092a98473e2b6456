package check

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
)

// Gap says that some resources of a type were not checked, or not in full.
type Gap struct {
	Type string `msgpack:"type" redact:"safe"`
	// Needs completes "it needs".
	Needs  string `msgpack:"needs"`
	Wholly bool   `msgpack:"wholly,omitempty"`
}

// Note words the gap for a report.
func (g Gap) Note() string {
	extent := " is checked only in part"
	if g.Wholly {
		extent = " is not checked"
	}
	return "the type " + strings.ToLower(g.Type) + extent + ", as it needs " + report.Line(g.Needs)
}

func (x *index) noteGap(typeName, needs string, wholly bool) {
	if gap := (Gap{typeName, needs, wholly}); needs != "" && !slices.Contains(x.gaps, gap) {
		gap.Type = strings.Clone(typeName)
		x.gaps = append(x.gaps, gap)
	}
}

// examine has the Ruby of the modules' types judge their resources.
func (x *index) examine(agent restype.Agent) {
	for _, t := range x.inOrder {
		typeName := t.resources[0].Type
		if t.resources[0].container {
			continue
		}
		if t.judge = agent.Judge(typeName); t.judge == nil {
			if rules[typeName] == nil {
				x.noteGap(typeName, "its Ruby, which is not on the module path", true)
			}
			continue
		}
		for _, r := range t.resources {
			r.verdict = t.judge.Examine(r.offered())
			x.noteGap(typeName, r.verdict.Needs, r.verdict.Unjudged)
		}
	}
}

func (r *resource) offered() restype.Resource {
	offer := restype.Resource{Type: r.Type, Title: r.Title, Parameters: string(r.Parameters), Sensitive: string(r.Sensitive)}
	if r.container && r.Type != "Stage" {
		offer.Type = restype.Component
	}
	if r.verdict == nil {
		offer.Name = r.name
	}
	return offer
}

// refusal reports what a module's type has said of a resource.
func (c *checker) refusal(r *resource) {
	if name := r.verdict.Lacks; name != "" {
		c.found(report.ValueCheck, report.WarningLevel, r, name+" is not set, so the agent can neither make nor change it")
	}
	refusal := r.verdict.Refusal
	if refusal == nil {
		return
	}
	message := refusal.Message
	if c.HideValues || refusal.Revealing && !c.ShowValues {
		message = refusal.Discreet
	}
	c.refuse(r, message)
	if refusal.Pos.Known() {
		c.findings[len(c.findings)-1].Steps = []report.Step{{Message: "the type raises the error here", File: refusal.Pos.File, Line: refusal.Pos.Line}}
	}
}

func (x *index) automaticOfModule(r *resource) {
	x.relate(r, r.verdict.Relations)
	if r.verdict.Searches {
		searched := r.table.judge.Search(r.offered(), r.packedParameters, (*searchable)(x))
		x.noteGap(r.Type, searched.Needs, false)
		x.relate(r, searched.Relations)
	}
}

func (r *resource) packedParameters(yield func(name, value string) bool) {
	for _, p := range r.parameters {
		if !yield(p.name, string(p.value)) {
			return
		}
	}
}

func (x *index) relate(r *resource, relations []restype.Relation) {
	for _, relation := range relations {
		switch other := x.findAsAgent(relation.Type, relation.Name); {
		case other == nil:
		case relation.Refreshes && (x.graph.has(r.end(), other.start()) || x.graph.has(other.end(), r.start())):
			// The agent adds no second arrow between two resources, so one that only orders them stays so.
		case relation.Refreshes && relation.Before:
			x.order(r, other, byAutonotify)
		case relation.Refreshes:
			x.order(other, r, byAutosubscribe)
		case relation.Before:
			x.order(r, other, byAutobefore)
		default:
			x.order(other, r, byAutorequire)
		}
	}
}

// findAsAgent is find without the names that only stand in for the namevars of a module's type.
func (x *index) findAsAgent(typeName, name string) *resource {
	if r := x.find(typeName, name); r != nil && r.goesBy(name) {
		return r
	}
	return nil
}

func (r *resource) goesBy(name string) bool {
	return r.verdict == nil || r.Title == name && !r.verdict.LosesTitle || r.verdict.Key == name || slices.Contains(slices.Collect(r.get("alias").Texts()), name)
}

// searchable implements restype.Catalog.
type searchable index

func (s *searchable) Types() []string {
	if s.typeNames == nil {
		for _, t := range s.inOrder {
			if name := t.resources[0].offered().Type; name != restype.Component || !slices.Contains(s.typeNames, name) {
				s.typeNames = append(s.typeNames, name)
			}
		}
	}
	return s.typeNames
}

func (s *searchable) All(typeName string) []restype.Resource {
	t := s.tables[typeName]
	if typeName == restype.Component { // of which Ruby can learn nothing, so one stands for all
		return []restype.Resource{{Type: typeName}}
	} else if t == nil {
		return nil
	}
	if len(t.offers) == 0 {
		for _, r := range t.resources {
			t.offers = append(t.offers, r.offered())
		}
	}
	return t.offers
}

func (s *searchable) Find(typeName, name string) (restype.Resource, bool) {
	if r := (*index)(s).findAsAgent(typeName, name); r != nil {
		return r.offered(), true
	}
	return restype.Resource{}, false
}

// purged judges the type that a resources resource names.
func (c *checker) purged(r *resource) {
	name := value.Capitalize(r.name)
	if r.name != "" && !strings.Contains(r.name, standIn) && rules[name] == nil && !slices.Contains([]string{"Stage", "Whit", restype.Component}, name) &&
		(strings.ContainsAny(name, ":/.") || c.agent.Judge(name) == nil) {
		c.refuse(r, "it names no type of Puppet's or of a module")
	}
}

// provider judges the provider of a type that no module has.
func (c *checker) provider(r *resource) {
	given := firstItem(r.get("provider"))
	if name := word(given); given != "" && !given.IsArray() && !unknown(given) && !c.agent.MayHaveProvider(r.Type, name) {
		c.refuse(r, "provider"+c.shown(r, "provider", name)+" is none that Puppet or a module has")
	}
}
