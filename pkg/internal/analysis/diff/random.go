package diff

import (
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
)

const randomMark = "<random>"

// steady decodes a parameter, with a mark for each part that a second compile of its side gave otherwise.
func (c *comparer) steady(again *packed.Catalog, r *packed.Resource, name string, item packed.Value) any {
	if again == nil {
		return item.Decode()
	}
	index := again.Find(r.Key)
	if index < 0 {
		return item.Decode()
	}
	return mask(item.Decode(), again.Resources[index].Parameters.Get(name).Decode())
}

// mask keeps what two samples of a value have in common, so that a real change beside a random part still shows.
func mask(a, b any) any {
	if equal(a, b) {
		return a
	}
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			return maskText(a, b, "\n", " ")
		}
	case []any:
		if b, ok := b.([]any); ok && len(a) == len(b) {
			items := make([]any, len(a))
			for i := range a {
				items[i] = mask(a[i], b[i])
			}
			return items
		}
	case catalog.Hash:
		if b, ok := b.(catalog.Hash); ok && len(a) == len(b) {
			hash := slices.Clone(a)
			for i, entry := range a {
				other, _ := b.Get(entry.Key)
				hash[i].Value = mask(entry.Value, other)
			}
			return hash
		}
	}
	return randomMark
}

func maskText(a, b string, separators ...string) string {
	if a == b {
		return a
	}
	if len(separators) == 0 {
		return randomMark
	}
	parts, others := strings.Split(a, separators[0]), strings.Split(b, separators[0])
	if len(parts) != len(others) {
		return randomMark
	}
	for i := range parts {
		parts[i] = maskText(parts[i], others[i], separators[1:]...)
	}
	return strings.Join(parts, separators[0])
}

// labelRandom notes the parameters that differ between two compiles of the new side.
func (c *comparer) labelRandom(after *packed.Resource) {
	if c.ToAgain == nil || after.IsContainer() {
		return
	}
	index := c.ToAgain.Find(after.Key)
	if index < 0 {
		c.noteRandom(after, "")
		return
	}
	again := c.ToAgain.Resources[index].Parameters
	if again == after.Parameters {
		return
	}
	for name, item := range after.Parameters.Pairs() {
		if !isNoise(name) && !equal(item.Decode(), again.Get(name).Decode()) {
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

// randomTitle reports a resource that seems added or removed because, on both sides, some of its type have random titles.
func (c *comparer) randomTitle(r *packed.Resource, action report.Action) bool {
	if c.FromAgain == nil || c.ToAgain == nil {
		return false
	}
	own, other, otherAgain := c.ToAgain, c.From, c.FromAgain
	if action == report.Removed {
		own, other, otherAgain = c.FromAgain, c.To, c.ToAgain
	}
	random := own.Find(r.Key) < 0 && slices.ContainsFunc(other.Resources, func(candidate packed.Resource) bool {
		return candidate.Type == r.Type && otherAgain.Find(candidate.Key) < 0
	})
	if random && action == report.Added && !r.IsContainer() {
		c.noteRandom(r, "")
	}
	return random
}

// fits reports whether a value could be another sample of a masked one.
func fits(masked, v any) bool {
	return v != nil && equal(masked, mask(masked, v))
}

// Alike reports whether two compiles gave the same resources. The second may be nil.
func Alike(first, second *packed.Catalog) bool {
	return second == nil || slices.Equal(first.Resources, second.Resources)
}
