package diff

import (
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
)

const randomMark = "<random>"

// FineSamples is how many further compiles of a side it takes to tell random letters from fixed ones
// within a word. With fewer they would agree by chance, so whole words are masked.
const FineSamples = 7

// samplesOf finds a resource in the side's other compiles. One whose title is random is known by its place.
func (v *view) samplesOf(r *packed.Resource) (samples []*packed.Resource) {
	for _, again := range v.again {
		index := again.Find(r.Key)
		if place := v.Find(r.Key); index < 0 && len(again.Resources) == len(v.Resources) && again.Resources[place].Type == r.Type {
			index = place
		}
		if index >= 0 {
			samples = append(samples, &again.Resources[index])
		}
	}
	return samples
}

// sampled is a parameter's value, with the values that other compiles of its side gave.
type sampled struct {
	value  any
	others []any
}

func (v *view) sample(r *packed.Resource, name string) sampled {
	s := sampled{value: r.Parameters.Get(name).Decode()}
	for _, other := range v.samplesOf(r) {
		s.others = append(s.others, other.Parameters.Get(name).Decode())
	}
	return s
}

func (s sampled) isRandom() bool {
	return slices.ContainsFunc(s.others, func(other any) bool { return !equal(s.value, other) })
}

// masked has a mark for each part that is random, so that a real change beside one still shows.
func (s sampled) masked() any { return mask(s.value, s.others, len(s.others) >= FineSamples) }

// admits reports whether a value could be one more sample.
func (s sampled) admits(v any) bool {
	fine := len(s.others) >= FineSamples
	if v == nil || !equal(s.masked(), mask(s.value, append(slices.Clip(s.others), v), fine)) {
		return false
	}
	// A mask takes in whatever stands next to it, so the value must also divide as all the samples do.
	for _, separator := range []string{`\n`, " ", ",", `"`} {
		count := func(v any) int { return strings.Count(literal(v), separator) }
		if own, steady := s.measure(count); steady && own != count(v) {
			return false
		}
	}
	return true
}

// length is that of all the samples, or 0 if they differ in it or are too few to tell.
func (s sampled) length() int {
	length, steady := s.measure(func(v any) int { text, _ := v.(string); return len(text) })
	if !steady || len(s.others) < FineSamples {
		return 0
	}
	return length
}

// measure also reports whether the other samples measure the same.
func (s sampled) measure(of func(any) int) (own int, steady bool) {
	own = of(s.value)
	return own, !slices.ContainsFunc(s.others, func(other any) bool { return of(other) != own })
}

// alike returns the others as values of v's own kind, if all of them are.
func alike[T any](others []any, fits func(T) bool) (typed []T, all bool) {
	for _, other := range others {
		one, ok := other.(T)
		if !ok || !fits(one) {
			return nil, false
		}
		typed = append(typed, one)
	}
	return typed, true
}

func mask(v any, others []any, fine bool) any {
	if !(sampled{v, others}).isRandom() {
		return v
	}
	inner := make([]any, len(others))
	switch v := v.(type) {
	case string:
		if texts, all := alike(others, func(string) bool { return true }); all {
			return maskText(v, texts, fine)
		}
	case []any:
		if lists, all := alike(others, func(other []any) bool { return len(other) == len(v) }); all {
			items := make([]any, len(v))
			for i := range v {
				for j, list := range lists {
					inner[j] = list[i]
				}
				items[i] = mask(v[i], inner, fine)
			}
			return items
		}
	case catalog.Hash:
		if hashes, all := alike(others, func(other catalog.Hash) bool { return len(other) == len(v) }); all {
			hash, keys := slices.Clone(v), make([]any, len(others))
			for i := range v {
				for j, other := range hashes {
					keys[j], inner[j] = other[i].Key, other[i].Value
				}
				hash[i].Key, _ = mask(v[i].Key, keys, fine).(string)
				hash[i].Value = mask(v[i].Value, inner, fine)
			}
			return hash
		}
	}
	return randomMark
}

// labelRandom notes the parameters that differ between compiles of the new side.
func (c *comparer) labelRandom(after *packed.Resource) {
	if len(c.ToAgain) == 0 || after.IsContainer() {
		return
	}
	index := c.ToAgain[0].Find(after.Key)
	if index < 0 {
		c.noteRandom(after, "")
		return
	}
	again := c.ToAgain[0].Resources[index].Parameters
	if again == after.Parameters {
		return
	}
	for name, item := range after.Parameters.Pairs() {
		if name != "tag" && !equal(item.Decode(), again.Get(name).Decode()) {
			c.noteRandom(after, name)
		}
	}
}

// noteRandom takes the parameter "" for the title.
func (c *comparer) noteRandom(r *packed.Resource, parameter string) {
	if c.hidden(c.to, r, parameter) {
		return
	}
	detail := report.Detail{Parameter: parameter, Form: report.Random, Summary: "random: it differs on every compile"}
	if parameter == "" {
		r = &packed.Resource{Key: packed.Key{Type: r.Type, Title: randomMark}, File: r.File, Line: r.Line}
	}
	c.add(Minor, c.to, r, report.Change{Action: report.Modified, Detail: detail}, "")
}

// randomKey returns a resource's key with its title masked, if that is random.
func (v *view) randomKey(r *packed.Resource) (key packed.Key, random bool) {
	title := sampled{value: r.Title}
	for _, other := range v.samplesOf(r) {
		title.others = append(title.others, other.Title)
	}
	masked, _ := title.masked().(string)
	return packed.Key{Type: r.Type, Title: masked}, title.isRandom()
}

// matchRandomTitles pairs, in their order, the resources that seem added and removed only because their titles are random.
func (c *comparer) matchRandomTitles() {
	if len(c.FromAgain) == 0 || len(c.ToAgain) == 0 {
		return
	}
	waiting := map[packed.Key][]int32{}
	for i, place := range c.newPlaces {
		if place >= 0 {
			continue
		}
		if key, random := c.from.randomKey(&c.From.Resources[i]); random {
			waiting[key] = append(waiting[key], int32(i))
		}
	}
	for i, place := range c.oldPlaces {
		if place >= 0 {
			continue
		}
		key, random := c.to.randomKey(&c.To.Resources[i])
		c.Doubtful = c.Doubtful || random
		if random && len(waiting[key]) > 0 {
			c.oldPlaces[i], waiting[key] = waiting[key][0], waiting[key][1:]
			c.newPlaces[c.oldPlaces[i]] = int32(i)
		}
	}
}

// Alike reports whether other compiles gave the same resources as the first.
func Alike(first *packed.Catalog, others []*packed.Catalog) bool {
	return !slices.ContainsFunc(others, func(other *packed.Catalog) bool { return !slices.Equal(first.Resources, other.Resources) })
}

// redrawn is a parameter whose sides differ only in their random parts.
type redrawn struct {
	resource  *packed.Resource
	parameter string
}

// reportRedrawn finds a change within a random part, such as another item in a list that is shuffled. The same numbers
// give the same value, unless the node draws more of them or in another order, which other differences would show.
func (c *comparer) reportRedrawn() {
	if c.Changed() || c.Hidden != nil || slices.ContainsFunc(c.Differences, func(d Difference) bool { return d.Change.Form == report.Reordered }) {
		return
	}
	for _, r := range c.redrawn {
		if !c.hidden(c.to, r.resource, r.parameter) {
			detail := report.Detail{Parameter: r.parameter, Form: report.Random, Summary: "its random part is drawn in another way, or from other values"}
			c.add(Changes, c.to, r.resource, report.Change{Action: report.Modified, Detail: detail}, "")
		}
	}
}
