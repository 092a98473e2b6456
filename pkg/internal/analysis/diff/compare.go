package diff

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/redact"
	"troupe/pkg/internal/report"
)

// Comparison is of one node's two catalogs.
type Comparison struct {
	From, To *packed.Catalog // one and the same where the second compile was skipped
	// FromAgain and ToAgain come from further compiles with other random numbers.
	FromAgain, ToAgain []*packed.Catalog
	// FromLikeTo takes what is random on the new side to have been so on the old, which is not compiled again.
	FromLikeTo bool
	// SameDraws says that From and To were made of the same random numbers, and of nothing else that varies.
	SameDraws bool
	// Exports says that the catalogs hold what the node exports. FromHome and ToHome are then its own, or nil.
	Exports          bool
	FromHome, ToHome *packed.Catalog
	Delta            *Delta // nil if the old side has no code
	// Arrows is check.Arrows of From or To, with the agent of that side's code.
	Arrows func(*packed.Catalog) []check.Arrow
	// Ask is Delta.Served, of a delta that has the sides' files where they lie.
	Ask   func([]Source) ([][]ServedChange, error)
	Rules []Rule
	// Untrusted says that the new side may try to pass for what a rule hides.
	Untrusted bool
	// Withhold keeps all values out of the result, and Private those texts.
	Withhold bool
	Private  []string
	// ShowValues reveals the values that Puppet would keep out of its logs.
	ShowValues bool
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
	Section Section       `msgpack:"section" redact:"safe"`
	Change  report.Change `msgpack:"change"`
	// General is Change without the node's own names and addresses, or nil if it has none.
	General *report.Change `msgpack:"general,omitempty"`
	// Unseen tells apart differences that read alike, such as two of binary content. It is never of a secret.
	Unseen  string  `msgpack:"unseen,omitempty"`
	Symptom Symptom `msgpack:"symptom,omitempty"`
	// Origin is the same for an export and for all that collecting it brings.
	Origin Symptom `msgpack:"origin,omitempty"`
}

// Nameless implements redact.Recurring.
func (d Difference) Nameless() redact.Recurring {
	if d.General != nil {
		d.Change = *d.General
	}
	return d
}

// MaxDifferences bounds those of one node. Each takes some kilobytes in the dispatcher, which no node may use up.
const MaxDifferences = 100_000

// Result is what a Comparison found.
type Result struct {
	Differences []Difference `msgpack:"differences,omitempty"`
	Hidden      []int        `msgpack:"hidden,omitempty"` // how many each rule hid
	// Served names the changed files behind the node's sources.
	Served []string `msgpack:"served,omitempty" redact:"safe"`
	// UnseenSources says that the node has sources, and the old side no files. OtherMounts
	// says that some lie outside the modules, where only the server knows what it serves.
	UnseenSources bool `msgpack:"unseen_sources,omitempty"`
	OtherMounts   bool `msgpack:"other_mounts,omitempty"`
	// UnseenExports says that the node exports, and the old side has no record of that.
	UnseenExports bool `msgpack:"unseen_exports,omitempty"`
	// Doubtful says that the sides differ in a value with a random part, which FineSamples would tell more of.
	Doubtful bool `msgpack:"-"`
}

type comparer struct {
	*Comparison
	*Result
	from, to *view
	// oldPlaces holds the old side's index of each resource of the new side, or -1. newPlaces is the other way round.
	oldPlaces, newPlaces []int32
	rewired              bool // a container of both sides has other relationships or names
	tooMany              bool
	fetches              []fetch
	redrawn              []redrawn
	scrubber             *strings.Replacer
}

// Add compares the catalogs, and adds to a result.
func (r *Result) Add(comparison *Comparison) error {
	c := &comparer{
		Comparison: comparison, Result: r,
		from: &view{Catalog: comparison.From, home: cmp.Or(comparison.FromHome, comparison.From), again: comparison.FromAgain},
		to:   &view{Catalog: comparison.To, home: cmp.Or(comparison.ToHome, comparison.To), again: comparison.ToAgain},
	}
	c.match()
	c.matchRandomTitles()
	before, after := c.From.Resources, c.To.Resources
	latest, reordered := int32(-1), c.Exports
	for i, place := range c.oldPlaces {
		if place < 0 {
			c.lone(c.to, &after[i], report.Added)
			c.noteFetches(nil, &after[i])
			continue
		}
		c.pair(&before[place], &after[i])
		if !reordered && !after[i].IsContainer() && after[i].Type != "Concat_fragment" {
			if reordered = place < latest; reordered {
				c.reordered(&after[i], &before[latest])
			}
			latest = place
		}
	}
	for i, place := range c.newPlaces {
		if place < 0 {
			c.lone(c.from, &before[i], report.Removed)
			c.noteFetches(&before[i], nil)
		}
	}
	c.relations()
	c.reportRedrawn()
	c.veilClasses()
	err := c.served()
	if c.tooMany {
		*r = Result{}
		return diag.Errorf(diag.Limit, "the node has more than %d differences", MaxDifferences)
	}
	return err
}

// match pairs the resources of the same type and title.
func (c *comparer) match() {
	before, after := c.From.Resources, c.To.Resources
	c.oldPlaces, c.newPlaces = make([]int32, len(after)), slices.Repeat([]int32{-1}, len(before))
	next := 0
	for i := range after {
		// Most resources follow the same one as they did, and need no search.
		place := next
		if place >= len(before) || before[place].Key != after[i].Key {
			place = c.From.Find(after[i].Key)
		}
		c.oldPlaces[i] = int32(place)
		if place >= 0 {
			c.newPlaces[place], next = int32(i), place+1
		}
	}
}

// Changed reports whether the node is changed.
func (r *Result) Changed() bool { return r.Has(Changes) }

// Has reports whether there is a difference in a section.
func (r *Result) Has(section Section) bool {
	return slices.ContainsFunc(r.Differences, func(d Difference) bool { return d.Section == section })
}

func (c *comparer) reordered(moved, passed *packed.Resource) {
	if !c.hidden(c.to, moved, "") {
		detail := report.Detail{Form: report.Reordered, Summary: "resources are declared in another order: this one now follows " + c.scrub(passed.Ref())}
		c.add(Minor, c.to, moved, report.Change{Action: report.Modified, Detail: detail}, "")
	}
}

func isRelationship(parameter string) bool {
	return parameter == "before" || parameter == "require" || parameter == "notify" || parameter == "subscribe"
}

// lone takes a resource that only one side has.
func (c *comparer) lone(side *view, r *packed.Resource, action report.Action) {
	if !c.Exports && (r.IsDefined() || r.Type == "Node") || c.hidden(side, r, "") {
		return
	}
	change, unseen := report.Change{Action: action}, ""
	if !c.Exports && r.IsContainer() {
		c.add(Classes, side, r, change, "")
		return
	}
	for name := range r.Parameters.Pairs() {
		if action == report.Added && (name != "tag" || c.Exports) && !c.hidden(side, r, name) {
			detail, more := c.detail(name, nil, side.sample(r, name).masked(), side.isSecret(r, name))
			change.Parameters, unseen = append(change.Parameters, detail), unseen+more
		}
	}
	slices.SortFunc(change.Parameters, func(a, b report.Detail) int { return strings.Compare(a.Parameter, b.Parameter) })
	c.add(Changes, side, r, change, unseen)
}

// pair takes a resource that both sides have.
func (c *comparer) pair(before, after *packed.Resource) {
	c.noteFetches(before, after)
	c.labelRandom(after)
	if c.Exports && before.Tags != after.Tags {
		c.exportedTags(before, after)
	}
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
		if name != "tag" || c.tagCounts(before, after) {
			c.parameter(before, after, name)
		}
	}
}

// tagCounts reports whether a resource's tag does more than tag it: concat finds fragments by theirs.
func (c *comparer) tagCounts(before, after *packed.Resource) bool {
	if c.Exports {
		return false
	}
	was, now := c.from.fileBuiltBy(before), c.to.fileBuiltBy(after)
	return after.Type == "Concat_file" || (was == nil) != (now == nil) || was != nil && was.Key != now.Key
}

// exportedTags compares all that a collector can choose an export by, the names of the classes around it too.
func (c *comparer) exportedTags(before, after *packed.Resource) {
	lost, gained := without(before.Tags, after.Tags), without(after.Tags, before.Tags)
	if (lost != nil || gained != nil) && !c.hiddenWith(c.to, after, "tag", func() (any, any) { return lost, gained }) {
		detail := describeList(mapTexts(lost, c.scrub), mapTexts(gained, c.scrub))
		detail.Parameter = "tag"
		c.add(Changes, c.to, after, report.Change{Action: report.Modified, Detail: detail}, "")
	}
}

func (c *comparer) parameter(before, after *packed.Resource, name string) {
	oldItem, newItem := before.Parameters.Get(name), after.Parameters.Get(name)
	marked := func(r *packed.Resource) bool { return slices.Contains(slices.Collect(r.Sensitive.Texts()), name) }
	remarked := before.Sensitive != after.Sensitive && marked(before) != marked(after)
	if oldItem == newItem && !remarked {
		return
	}
	c.rewired = c.rewired || after.IsContainer() && (isRelationship(name) || name == "alias" || name == "name")
	// A defined resource shows in the real ones that it declares. Its relationships would not.
	if !c.Exports && before.IsDefined() && after.IsDefined() && !isRelationship(name) {
		return
	}
	oldValue, newValue, resized := without(oldItem, newItem), without(newItem, oldItem), false
	if !isRelationship(name) {
		oldValue, newValue, resized = c.steady(c.from.sample(before, name), c.to.sample(after, name))
	}
	same := equal(oldValue, newValue)
	if same && c.SameDraws && !after.IsContainer() && !isRelationship(name) && !equal(oldItem.Decode(), newItem.Decode()) {
		c.redrawn = append(c.redrawn, redrawn{after, name})
	}
	if same && !remarked && !resized || c.hiddenWith(c.to, after, name, func() (any, any) { return oldValue, newValue }) {
		return
	}
	change, unseen, section := report.Change{Action: report.Modified}, "", Changes
	if after.IsContainer() && !after.IsDefined() {
		section = Classes
	}
	switch {
	case same && resized:
		change.Detail = report.Detail{Parameter: name, Form: report.Random, Summary: "its random part has another length"}
	case same && marked(after):
		change.Detail = report.Detail{Parameter: name, Form: report.Sensitive, Summary: "the same value, now marked Sensitive"}
	case same:
		change.Detail = report.Detail{Parameter: name, Form: report.Sensitive, Summary: "the same value, no longer marked Sensitive"}
	case section == Classes && !isRelationship(name):
		change.Detail, unseen = c.classDetail(name, oldValue, newValue, c.from.isSecret(before, name) || c.to.isSecret(after, name))
	default:
		change.Detail, unseen = c.detail(name, oldValue, newValue, c.from.isSecret(before, name) || c.to.isSecret(after, name))
		oldText, _ := oldValue.(string)
		if newText, _ := newValue.(string); name == "content" {
			change.Detail = labelled(change.Detail, pathOf(after), oldText, newText)
		}
	}
	c.add(section, c.to, after, change, unseen)
}

// steady returns two values without their random parts, and whether those differ in length.
func (c *comparer) steady(before, after sampled) (oldValue, newValue any, resized bool) {
	c.Doubtful = c.Doubtful || before.isRandom() || after.isRandom()
	newValue = after.masked()
	if c.FromLikeTo && after.isRandom() && after.admits(before.value) {
		return newValue, newValue, false
	}
	was, now := before.length(), after.length()
	return before.masked(), newValue, was != now && was > 0 && now > 0
}

// without returns the texts of one list that another lacks, or nil.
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

var sensitiveDetail = report.Detail{Form: report.Sensitive, Summary: "a sensitive value, which is not shown"}

// detail describes two values as far as they may be shown.
func (c *comparer) detail(name string, before, after any, secret bool) (detail report.Detail, unseen string) {
	defer func() { detail.Parameter = name }()
	switch {
	case c.ShowValues:
		before, after = revealed(before), revealed(after)
	case secret:
		return sensitiveDetail, ""
	case c.Withhold && !isRelationship(name):
		return report.Detail{Form: report.Withheld, Summary: "not shown without --show-values"}, ""
	}
	oldShown, newShown := mapTexts(before, c.scrub), mapTexts(after, c.scrub)
	if before != nil && literal(oldShown) == literal(newShown) {
		return sensitiveDetail, ""
	}
	if isRelationship(name) {
		return describeList(oldShown, newShown), ""
	}
	if detail = describe(oldShown, newShown, name == "content"); detail.Form == report.Binary {
		content, _ := bytesOf(newShown)
		digest := sha256.Sum256([]byte(content))
		unseen = string(digest[:])
	}
	return detail, unseen
}

// describeList takes what a list lost and what it gained.
func describeList(before, after any) report.Detail {
	join := func(refs any) string {
		var texts []string
		mapTexts(refs, func(ref string) string { texts = append(texts, ref); return ref })
		return strings.Join(texts, ", ")
	}
	return report.Detail{Form: report.Values, Old: join(before), New: join(after)}
}

// add completes a change from its resource.
func (c *comparer) add(section Section, side *view, r *packed.Resource, change report.Change, unseen string) {
	if len(c.Differences) >= MaxDifferences {
		c.tooMany = true
		return
	}
	change.Resource, change.File, change.Line = r.Type+"["+c.scrub(r.Title)+"]", r.File, r.Line
	var origin Symptom
	if c.Exports {
		change.Resource = "@@" + change.Resource
		if section == Changes {
			holders := side.home.Holders(r)
			section, origin, change.Via, change.Holders = Exports, symptomAt(r.Type, r.Title), c.scrub(definedBy(holders)), check.Holders(holders)
		}
	} else if section == Changes {
		holders := side.home.Holders(r)
		origin, change.Via, change.Holders = originOf(r, holders), c.scrub(definedBy(holders)), check.Holders(holders)
		acts := r
		if file := side.fileBuiltBy(r); file != nil && change.Form != report.Relation {
			change.Builds, acts = "File["+c.scrub(pathOf(file))+"]", c.to.find(file.Key)
		} else if change.Action == report.Removed {
			acts = nil // the agent forgets it, and leaves the machine as it is
		}
		if acts != nil && !isRelationship(change.Parameter) {
			change.Restarts = c.restarts(acts)
		}
	}
	symptom := symptomAt(string(rune(section)), r.Type, r.Title, string(change.Action), change.Parameter)
	c.Differences = append(c.Differences, Difference{Section: section, Change: change, Unseen: unseen, Symptom: symptom, Origin: origin})
}

func (c *comparer) restarts(changed *packed.Resource) (shown []string) {
	refs, more := c.to.restarts(changed)
	for _, ref := range refs {
		shown = append(shown, c.scrub(ref))
	}
	if more {
		shown = append(shown, "others")
	}
	return shown
}
