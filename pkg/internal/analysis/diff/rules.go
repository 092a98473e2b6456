package diff

import (
	"strings"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/wildcard"
)

// Rule hides the changes that match all of its patterns, in which * stands for any text.
// An empty pattern matches anything.
type Rule struct {
	Type      string `msgpack:"type,omitempty"`
	Title     string `msgpack:"title,omitempty"`
	Parameter string `msgpack:"parameter,omitempty"`
	Tag       string `msgpack:"tag,omitempty"`
	// Value matches the lines, items or entries in which a parameter may differ.
	Value string `msgpack:"value,omitempty"`
}

func (r Rule) String() string {
	or := func(pattern string) string {
		if pattern == "" {
			return "*"
		}
		return pattern
	}
	text := strings.TrimSpace(or(r.Type) + "[" + or(r.Title) + "] " + r.Parameter)
	if r.Tag != "" {
		text += " tagged " + r.Tag
	}
	if r.Value != "" {
		text += " like " + quote(r.Value)
	}
	return text
}

// hidden applies the rules to a change that has no values, such as that of a relation.
func (c *comparer) hidden(side *view, r *packed.Resource, parameter string) bool {
	return c.hiddenWith(side, r, parameter, func() (before, after any) { return nil, nil })
}

// hiddenWith applies the rules to one change, and counts it. A rule for a file holds for its fragments too.
func (c *comparer) hiddenWith(side *view, r *packed.Resource, parameter string, values func() (before, after any)) bool {
	for i, rule := range c.Rules {
		file := side.fileBuiltBy(r)
		named := rule.names(r.Key, parameter) && c.isTagged(side, r, rule.Tag) ||
			file != nil && rule.names(packed.Key{Type: "File", Title: pathOf(file)}, "content") && c.isTagged(side, file, rule.Tag)
		if named && rule.Value != "" {
			before, after := values()
			named = differOnlyIn(strings.TrimSpace(rule.Value), before, after)
		}
		if named {
			if c.Hidden == nil {
				c.Hidden = make([]int, len(c.Rules))
			}
			c.Hidden[i]++
			return true
		}
	}
	return false
}

// isTagged wants the tag on each side that has the resource, or a change could hide by adding it.
// For that reason a change that is not trusted cannot vouch for a resource of its own.
func (c *comparer) isTagged(side *view, r *packed.Resource, pattern string) bool {
	if pattern == "" {
		return true
	}
	has := func(r *packed.Resource) bool {
		for tag := range r.Tags.Texts() {
			if matches(strings.ToLower(pattern), tag) {
				return true
			}
		}
		return false
	}
	other := c.from
	if side == c.from {
		other = c.to
	}
	if twin := other.find(r.Key); twin != nil {
		return has(r) && has(twin)
	}
	return has(r) && (side == c.from || !c.Untrusted)
}

// names takes the parameter "" for a whole resource, which only a rule without a parameter names.
func (r Rule) names(key packed.Key, parameter string) bool {
	title := r.Title
	if key.Type == "Class" {
		title, key.Title = strings.ToLower(title), strings.ToLower(key.Title)
	}
	return (parameter != "" || r.Parameter == "") && matches(r.Parameter, parameter) && matches(title, key.Title) &&
		matches(strings.ToLower(r.Type), strings.ToLower(key.Type))
}

// matches takes a pattern that is left out for one that fits all.
func matches(pattern, text string) bool { return pattern == "" || wildcard.MatchStars(pattern, text) }
