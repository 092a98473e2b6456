package diff

import (
	"strings"

	"troupe/pkg/internal/analysis/packed"
)

// Rule hides the changes that match all of its patterns, in which * stands for any text.
// An empty pattern matches anything.
type Rule struct {
	Type      string `msgpack:"type,omitempty"`
	Title     string `msgpack:"title,omitempty"`
	Parameter string `msgpack:"parameter,omitempty"`
}

func (r Rule) String() string {
	or := func(pattern string) string {
		if pattern == "" {
			return "*"
		}
		return pattern
	}
	return strings.TrimSpace(or(r.Type) + "[" + or(r.Title) + "] " + r.Parameter)
}

// hides takes the parameter "" for a whole resource, which only a rule without a parameter hides.
func (r Rule) hides(key packed.Key, parameter string) bool {
	title := r.Title
	if key.Type == "Class" {
		title, key.Title = strings.ToLower(title), strings.ToLower(key.Title)
	}
	return (parameter != "" || r.Parameter == "") && matches(r.Parameter, parameter) && matches(title, key.Title) &&
		matches(strings.ToLower(r.Type), strings.ToLower(key.Type))
}

func matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == "" || pattern == text
	}
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
