package diff

import (
	"crypto/sha256"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
)

// Comparison is of one node's two catalogs.
type Comparison struct {
	From, To *packed.Catalog // one and the same where the second compile was skipped
	// FromAgain and ToAgain, if set, come from second compiles with other random numbers.
	FromAgain, ToAgain *packed.Catalog
	// FromLikeTo takes what is random on the new side to have been so on the old, which is not compiled again.
	FromLikeTo bool
	// Exports says that the catalogs hold what the node exports.
	Exports bool
	Delta   *Delta // nil if the old side has no code
	Rules   []Rule
	// Withhold keeps all values out of the result, and Private those texts.
	Withhold bool
	Private  []string
}

// Section is the part of a report that a difference belongs to.
type Section uint8

// The sections. Only the first makes a node changed.
const (
	Changes Section = iota
	Classes
	Exports
	Minor
)

// Difference is a change on one node.
type Difference struct {
	Section Section       `msgpack:"section"`
	Change  report.Change `msgpack:"change"`
	// General is Change without the node's own names and addresses, or nil if it has none.
	General *report.Change `msgpack:"general,omitempty"`
	// Unseen tells apart differences that read alike, such as two of binary content. It is never of a secret.
	Unseen string `msgpack:"unseen,omitempty"`
}

// Result is what a Comparison found.
type Result struct {
	Differences []Difference `msgpack:"differences,omitempty"`
	Hidden      []int        `msgpack:"hidden,omitempty"` // how many each rule hid
	// Served names the changed files behind the node's sources.
	Served []string `msgpack:"served,omitempty"`
}

type comparer struct {
	*Comparison
	*Result
	from, to *view
	secrets  []string
}

// Add compares the catalogs, and adds to a result.
func (r *Result) Add(comparison *Comparison) {
	c := &comparer{Comparison: comparison, Result: r, from: &view{Catalog: comparison.From}, to: &view{Catalog: comparison.To}}
	before, after := c.From.Resources, c.To.Resources
	kept := make([]bool, len(before))
	next, latest, reordered := 0, -1, false
	for i := range after {
		// Most resources follow the same one as they did, and need no search.
		place := next
		if place >= len(before) || before[place].Key != after[i].Key {
			place = c.From.Find(after[i].Key)
		}
		if place < 0 {
			c.lone(c.to, &after[i], report.Added)
			c.served(nil, &after[i])
			continue
		}
		kept[place], next = true, place+1
		c.pair(&before[place], &after[i])
		if !c.Exports && !after[i].IsContainer() && after[i].Type != "Concat_fragment" {
			if place < latest && !reordered {
				reordered = true
				c.reordered(&after[i], &before[latest])
			}
			latest = max(latest, place)
		}
	}
	for i := range before {
		if !kept[i] {
			c.lone(c.from, &before[i], report.Removed)
			c.served(&before[i], nil)
		}
	}
}

// Changed reports whether the node is changed.
func (r *Result) Changed() bool {
	return slices.ContainsFunc(r.Differences, func(d Difference) bool { return d.Section == Changes })
}

func (c *comparer) reordered(moved, passed *packed.Resource) {
	if !c.hidden(c.to, moved, "") {
		detail := report.Detail{Form: report.Reordered, Summary: "resources are declared in another order: this one now follows " + c.scrub(passed.Ref())}
		c.add(Minor, c.to, moved, report.Change{Action: report.Modified, Detail: detail}, "")
	}
}

// isNoise names the parameters that only tag a resource.
func isNoise(parameter string) bool { return parameter == "tag" }

func isRelationship(parameter string) bool {
	return parameter == "before" || parameter == "require" || parameter == "notify" || parameter == "subscribe"
}

// lone takes a resource that only one side has.
func (c *comparer) lone(side *view, r *packed.Resource, action report.Action) {
	if !c.Exports && (isDefined(r) || r.Type == "Node") || c.randomTitle(r, action) || c.hidden(side, r, "") {
		return
	}
	change, unseen := report.Change{Action: action}, ""
	if !c.Exports && r.IsContainer() {
		c.add(Classes, side, r, change, "")
		return
	}
	for name, item := range r.Parameters.Pairs() {
		if action == report.Added && !isNoise(name) && !c.hidden(side, r, name) {
			detail, more := c.detail(name, nil, c.steady(c.ToAgain, r, name, item), side.isSecret(r, name))
			change.Parameters, unseen = append(change.Parameters, detail), unseen+more
		}
	}
	slices.SortFunc(change.Parameters, func(a, b report.Detail) int { return strings.Compare(a.Parameter, b.Parameter) })
	c.add(Changes, side, r, change, unseen)
}

// pair takes a resource that both sides have.
func (c *comparer) pair(before, after *packed.Resource) {
	c.served(before, after)
	c.labelRandom(after)
	if before.Parameters == after.Parameters && before.Sensitive == after.Sensitive {
		return
	}
	var names []string
	for _, r := range []*packed.Resource{before, after} {
		for name := range r.Parameters.Pairs() {
			names = append(names, name)
		}
	}
	for _, name := range sortedSet(names) {
		if !isNoise(name) {
			c.parameter(before, after, name)
		}
	}
}

func (c *comparer) parameter(before, after *packed.Resource, name string) {
	oldItem, newItem := before.Parameters.Get(name), after.Parameters.Get(name)
	marked := func(r *packed.Resource) bool { return slices.Contains(slices.Collect(r.Sensitive.Texts()), name) }
	remarked := before.Sensitive != after.Sensitive && marked(before) != marked(after)
	// A defined resource shows in the real ones that it declares. Its relationships would not.
	folded := !c.Exports && (isDefined(before) || isDefined(after)) && !isRelationship(name)
	if oldItem == newItem && !remarked || folded {
		return
	}
	oldValue, newValue := c.steady(c.FromAgain, before, name, oldItem), c.steady(c.ToAgain, after, name, newItem)
	if c.FromLikeTo && !equal(newValue, newItem.Decode()) && fits(newValue, oldValue) {
		oldValue = newValue
	}
	if isRelationship(name) {
		oldValue, newValue = without(oldItem, newItem), without(newItem, oldItem)
	}
	same := equal(oldValue, newValue)
	if same && !remarked || c.hidden(c.to, after, name) {
		return
	}
	change, unseen, section := report.Change{Action: report.Modified}, "", Changes
	if after.IsContainer() && !isDefined(after) {
		section = Classes
	}
	switch {
	case same && marked(after):
		change.Detail = report.Detail{Parameter: name, Form: report.Sensitive, Summary: "the same value, now marked Sensitive"}
	case same:
		change.Detail = report.Detail{Parameter: name, Form: report.Sensitive, Summary: "the same value, no longer marked Sensitive"}
	case section == Classes && !isRelationship(name):
		change.Parameter = name // its value may be a secret that only the class marks as one
	default:
		secret := c.from.isSecret(before, name) || c.to.isSecret(after, name)
		change.Detail, unseen = c.detail(name, oldValue, newValue, secret)
		oldText, _ := oldValue.(string)
		if newText, _ := newValue.(string); name == "content" && !secret {
			section = c.demote(&change.Detail, after, oldText, newText)
		}
	}
	c.add(section, c.to, after, change, unseen)
}

// without returns the references of one list of relationships that another lacks, or nil.
func without(list, other packed.Value) any {
	others := slices.Sorted(other.Texts())
	var refs []any
	for _, ref := range sortedSet(slices.Collect(list.Texts())) {
		if _, found := slices.BinarySearch(others, ref); !found {
			refs = append(refs, ref)
		}
	}
	if refs == nil {
		return nil
	}
	return refs
}

// demote turns a change of content into a note, if the data in it is the same.
func (c *comparer) demote(detail *report.Detail, r *packed.Resource, before, after string) Section {
	if detail.Form == report.LineEndings {
		return Changes
	}
	format := reformatted(pathOf(r), before, after)
	if format == "" {
		return Changes
	}
	*detail = report.Detail{Parameter: detail.Parameter, Form: report.Reformatted, Summary: "the same " + format + " data, reformatted"}
	return Minor
}

// detail describes two values as far as they may be shown.
func (c *comparer) detail(name string, before, after any, secret bool) (detail report.Detail, unseen string) {
	defer func() { detail.Parameter = name }()
	sensitive := report.Detail{Form: report.Sensitive, Summary: "a sensitive value, which is not shown"}
	switch {
	case secret:
		return sensitive, ""
	case c.Withhold && !isRelationship(name):
		return report.Detail{Form: report.Withheld, Summary: "not shown without --show-values"}, ""
	}
	oldShown, newShown := mapTexts(before, c.scrub), mapTexts(after, c.scrub)
	if before != nil && literal(oldShown) == literal(newShown) {
		return sensitive, ""
	}
	if isRelationship(name) {
		return describeRelationship(oldShown, newShown), ""
	}
	if detail = describe(oldShown, newShown, name == "content"); detail.Form == report.Binary {
		content, _ := bytesOf(newShown)
		digest := sha256.Sum256([]byte(content))
		unseen = string(digest[:])
	}
	return detail, unseen
}

func describeRelationship(before, after any) report.Detail {
	join := func(refs any) string {
		var texts []string
		mapTexts(refs, func(ref string) string { texts = append(texts, ref); return ref })
		return strings.Join(texts, ", ")
	}
	return report.Detail{Form: report.Values, Old: join(before), New: join(after)}
}

// served looks behind a resource's puppet:/// source. Either side may lack the resource.
func (c *comparer) served(before, after *packed.Resource) {
	if c.Delta == nil || c.Exports {
		return
	}
	changesOf := func(r *packed.Resource) (changes []servedChange) {
		if r != nil && r.MayHave("source") && strings.Contains(string(r.Parameters), "puppet://") && !r.IsContainer() {
			changes = c.Delta.servedChanges(r.Parameters.Get("source"), r.Parameters.Get("sourceselect").Text() == "all")
		}
		for _, file := range changes {
			c.Served = append(c.Served, file.names()...)
		}
		return changes
	}
	changes := changesOf(after)
	if before == nil || after == nil || before.Parameters != after.Parameters && before.Parameters.Get("source") != after.Parameters.Get("source") {
		changesOf(before)
		return
	}
	for _, file := range changes {
		if file.inner != "" && !recurses(after) || c.hidden(c.to, after, "source") {
			continue
		}
		oldContent, oldErr := c.Delta.from.ReadFile(file.oldName)
		newContent, newErr := c.Delta.to.ReadFile(file.newName)
		secret := c.from.isSecret(before, "content") || c.to.isSecret(after, "content")
		detail, unseen := c.detail("content", string(oldContent), string(newContent), secret)
		section, what := Changes, "the file behind the source"
		if file.inner != "" {
			what = file.inner + " in the folder behind the source"
		}
		switch {
		case oldErr != nil && len(newContent) == 0 && !secret:
			detail = report.Detail{Form: report.Lines, Summary: what + " is new and empty"}
		case oldErr != nil:
			detail.Summary = strings.TrimSuffix(what+" is new: "+detail.Summary, ": ")
		case newErr != nil:
			detail = report.Detail{Form: report.Lines, Summary: what + " is gone"}
		default:
			if !secret {
				section = c.demote(&detail, after, string(oldContent), string(newContent))
			}
			detail.Summary = strings.TrimSuffix(what+" changed: "+detail.Summary, ": ")
		}
		detail.Parameter = "source"
		c.add(section, c.to, after, report.Change{Action: report.Modified, Detail: detail, Files: file.names()}, unseen)
	}
}

// recurses reports whether the agent fetches what is in a source's folder.
func recurses(r *packed.Resource) bool {
	recurse := r.Parameters.Get("recurse")
	on, known := recurse.Bool()
	return r.Type != "File" || on || !known && recurse != ""
}

// hidden applies the rules to one change, and counts it. A rule for a file holds for its fragments too.
func (c *comparer) hidden(side *view, r *packed.Resource, parameter string) bool {
	for i, rule := range c.Rules {
		file := side.fileBuiltBy(r)
		if rule.hides(r.Key, parameter) || file != nil && rule.hides(packed.Key{Type: "File", Title: pathOf(file)}, "content") {
			if c.Hidden == nil {
				c.Hidden = make([]int, len(c.Rules))
			}
			c.Hidden[i]++
			return true
		}
	}
	return false
}

// add completes a change from its resource.
func (c *comparer) add(section Section, side *view, r *packed.Resource, change report.Change, unseen string) {
	change.Resource, change.File, change.Line = r.Type+"["+c.scrub(r.Title)+"]", r.File, r.Line
	if c.Exports {
		if change.Resource = "@@" + change.Resource; section == Changes {
			section = Exports
		}
	} else if section == Changes || change.Form == report.Reformatted {
		change.Via = c.scrub(side.definedBy(r))
		acts := r
		if file := side.fileBuiltBy(r); file != nil {
			change.Builds, acts = "File["+c.scrub(pathOf(file))+"]", c.to.find(file.Key)
		} else if change.Action == report.Removed {
			acts = nil // the agent forgets it, and leaves the machine as it is
		}
		if acts != nil && !isRelationship(change.Parameter) {
			for _, ref := range c.to.restarts(acts) {
				change.Restarts = append(change.Restarts, c.scrub(ref))
			}
		}
	}
	c.Differences = append(c.Differences, Difference{Section: section, Change: change, Unseen: unseen})
}
