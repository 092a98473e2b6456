package diff

import (
	"strings"

	"troupe/pkg/catalog"
)

// differOnlyIn reports whether two values differ, and no longer do without the parts that match a pattern.
func differOnlyIn(pattern string, before, after any) bool {
	return !equal(before, after) && equal(withoutMatches(pattern, before), withoutMatches(pattern, after))
}

// withoutMatches leaves out the lines of a text, the items of an array and the entries of a hash that match.
// It gives nil if that leaves nothing.
func withoutMatches(pattern string, v any) any {
	if text, isText := bytesOf(v); isText {
		return withoutLines(pattern, text)
	}
	switch v := v.(type) {
	case []any:
		var kept []any
		for _, item := range v {
			if rest := withoutMatches(pattern, item); rest != nil || item == nil {
				kept = append(kept, rest)
			}
		}
		if kept == nil && len(v) > 0 {
			return nil
		}
		return kept
	case catalog.Hash:
		var kept catalog.Hash
		for _, entry := range v {
			if rest := withoutMatches(pattern, entry.Value); rest != nil || entry.Value == nil {
				kept = append(kept, catalog.Entry{Key: entry.Key, Value: rest})
			}
		}
		if kept == nil && len(v) > 0 {
			return nil
		}
		return kept
	}
	if v == nil || matches(pattern, literal(v)) {
		return nil
	}
	return v
}

func withoutLines(pattern, text string) any {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !matches(pattern, strings.TrimSpace(line)) {
			kept.WriteString(line)
		}
	}
	if kept.Len() == 0 && text != "" {
		return nil
	}
	return kept.String()
}
