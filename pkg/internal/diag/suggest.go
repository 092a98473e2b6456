package diag

import (
	"fmt"
	"iter"
	"slices"
)

// Nearest returns the candidate that name is most likely a misspelling of, or "".
func Nearest(name string, candidates iter.Seq[string]) string {
	best, bestDistance := "", min(len(name)/3, 3)+1
	for candidate := range candidates {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > bestDistance {
			continue
		}
		distance := Distance(name, candidate)
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Distance counts insertions, deletions, replacements and swaps of neighbours.
func Distance(a, b string) int {
	before, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		before, previous, row = previous, row, before
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(previous[j]+1, row[j-1]+1, replace)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

// DidYouMean returns a question about the nearest name, or "".
func DidYouMean(name string, names []string) string {
	if near := Nearest(name, slices.Values(slices.Sorted(slices.Values(names)))); near != "" {
		return fmt.Sprintf(" (did you mean %s?)", near)
	}
	return ""
}
