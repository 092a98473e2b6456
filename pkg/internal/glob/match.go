package glob

import (
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
)

// ExpandBraces turns a{b,c} into ab and ac. A brace that is not closed gives nothing.
func ExpandBraces(b *budget.Budget, pattern string) []string { return expandBraces(b, pattern, 0) }

func expandBraces(b *budget.Budget, pattern string, nesting int) (patterns []string) {
	budget.CheckNesting(nesting)
	b.Tick()
	var marks []int // the opening brace and its commas
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
			if depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			depth--
			if depth > 0 {
				continue
			}
			marks = append(marks, i)
			for n, end := range marks[1:] {
				more := expandBraces(b, pattern[:marks[0]]+pattern[marks[n]+1:end]+pattern[i+1:], nesting+1)
				b.GrowCollection(len(patterns)+len(more), len(more))
				patterns = append(patterns, more...)
			}
			return patterns
		}
	}
	if marks != nil {
		return nil
	}
	return []string{pattern}
}

func firstRune(pattern string) (r rune, rest string) {
	if len(pattern) > 1 && pattern[0] == '\\' {
		pattern = pattern[1:]
	}
	r, size := utf8.DecodeRuneInString(pattern)
	return r, pattern[size:]
}

// matchOne matches one character against the start of a pattern that is not a star.
func matchOne(pattern string, r rune) (rest string, matched bool) {
	if pattern[0] == '?' {
		return pattern[1:], true
	}
	if pattern[0] != '[' {
		want, rest := firstRune(pattern)
		return rest, r == want
	}
	rest = pattern[1:]
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	for rest != "" && rest[0] != ']' {
		var low, high rune
		low, rest = firstRune(rest)
		high = low
		if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			high, rest = firstRune(rest[1:])
		}
		matched = matched || r == low || r == high || low < r && r < high
	}
	return strings.TrimPrefix(rest, "]"), rest != "" && matched != negated
}

// Match reports whether a name fits a pattern without braces. Unless dots is set, no wildcard matches a leading dot.
func Match(b *budget.Budget, pattern, name string, dots bool) bool {
	if first, _ := firstRune(pattern); !dots && strings.HasPrefix(name, ".") && first != '.' {
		return false
	}
	var afterStar, skipped string
	for starred := false; name != ""; b.Tick() {
		r, size := utf8.DecodeRuneInString(name)
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			starred, afterStar, skipped = true, pattern, name
			continue
		}
		if pattern != "" {
			if rest, ok := matchOne(pattern, r); ok {
				pattern, name = rest, name[size:]
				continue
			}
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(skipped)
		skipped = skipped[size:]
		pattern, name = afterStar, skipped
	}
	return strings.Trim(pattern, "*") == ""
}
