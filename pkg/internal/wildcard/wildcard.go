// Package wildcard matches globs over text that is no path, such as a command line or a query.
package wildcard

import "unicode/utf8"

// Match reports whether the whole text fits a glob, in which * is any run of characters and ? any one.
func Match(glob, text string) bool { return match(glob, text, true) }

// MatchStars is Match for a glob in which ? stands for itself, as it may in a resource's title.
func MatchStars(glob, text string) bool { return match(glob, text, false) }

func match(glob, text string, questionMarks bool) bool {
	g, t := 0, 0
	afterStar, taken := -1, 0 // the last star, and how far it reaches
	for t < len(text) {
		switch {
		case g < len(glob) && glob[g] == '*':
			g++
			afterStar, taken = g, t
		case g < len(glob) && glob[g] == '?' && questionMarks:
			_, size := utf8.DecodeRuneInString(text[t:])
			g, t = g+1, t+size
		case g < len(glob) && glob[g] == text[t]:
			g, t = g+1, t+1
		case afterStar < 0:
			return false
		default:
			_, size := utf8.DecodeRuneInString(text[taken:])
			taken += size
			g, t = afterStar, taken
		}
	}
	for g < len(glob) && glob[g] == '*' {
		g++
	}
	return g == len(glob)
}
